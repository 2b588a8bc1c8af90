"""The deformer against Blender's own Armature modifier."""

import bpy
import numpy as np
import pytest
from figures import turn
from scenes import (
    activate,
    bump,
    coordinates,
    distance,
    film,
    ops,
    panel_text,
    sculpt,
    shown,
    slide,
    users_data,
)

FRAMES = [10, 1, 7, 6, 3]


def armature_modifier(body):
    return next(each for each in body.modifiers if each.type == "ARMATURE")


def take_over_and_compare(body, method):
    armature_modifier(body).use_deform_preserve_volume = method == "DQS"
    expected, before = film(body, FRAMES), users_data(body)
    assert distance(expected[0], expected[1]) > 0.05
    ops.add_deformer()
    assert body.myoform.mesh.method == method and armature_modifier(body).object is None
    assert distance(film(body, FRAMES), expected) < 1e-5
    assert users_data(body) == before


@pytest.mark.parametrize("method", ["LBS", "DQS"])
def test_human_with_scaled_and_bendy_bones_and_transformed_objects(human, method):
    rig = human.parent
    for name in ("LeftForeArm", "Spine1"):
        rig.data.bones[name].bbone_segments = 5
    rig.data.bones["Spine1"].bbone_curveinx = 0.02
    rig.data.bones["Spine1"].bbone_mapping_mode = "CURVED"
    rig.pose.bones["LeftShoulder"].scale = 1.3, 1.3, 1.3
    rig.pose.bones["LeftHand"].scale = 0.7, 1.4, 1.1
    rig.location, rig.rotation_mode, rig.rotation_euler, rig.scale = (1, 0.5, 0), "XYZ", (0.3, 0, 1), (1.1, 1.1, 1.1)
    human.location, human.rotation_mode, human.rotation_euler, human.scale = (
        (0.02, 0, 0),
        "XYZ",
        (0, 0.05, 0),
        (1, 1.1, 0.95),
    )
    take_over_and_compare(human, method)


@pytest.mark.parametrize("method", ["LBS", "DQS"])
@pytest.mark.parametrize("scale", [(0.7, 1.4, 1.1), (-1, 1, 1)])
def test_sheared_and_mirrored_bones(tube, method, scale):
    tube.parent.pose.bones["upper"].scale = scale
    take_over_and_compare(tube, method)


@pytest.mark.parametrize("method", ["LBS", "DQS"])
def test_rigify_after_applying_mirror(rigify, method):
    rig = rigify.parent
    with pytest.raises(RuntimeError, match=r'"Mirror" changes the mesh before "Armature"\. Press Apply Mirror'):
        ops.add_deformer()
    assert "Apply Mirror" in panel_text().splitlines()
    expected = film(rigify, FRAMES)
    ops.apply_mirror()
    assert distance(film(rigify, FRAMES), expected) < 1e-5
    bpy.context.scene.frame_set(10)
    assert rigify.data.shape_keys.key_blocks["biceps"].value > 0.9

    rig.pose.bones["hand_ik.R"].location.x = -0.15
    rig.pose.bones["head"].scale = 1.2, 1.2, 1.2
    rig.location, rig.rotation_euler = (0.3, 0, 0), (0, 0, 0.5)
    take_over_and_compare(rigify, method)


def test_a_painted_blend_mixes_the_two(tube):
    linear = shown(tube, 10)
    armature_modifier(tube).use_deform_preserve_volume = True
    dual, shares = shown(tube), np.linspace(0, 1, len(linear))
    group = tube.vertex_groups.new(name="share")
    for vertex, share in enumerate(shares):
        group.add([vertex], share, "REPLACE")
    ops.add_deformer()
    tube.myoform.mesh.method, tube.myoform.mesh.blend_group = "BLENDED", "share"
    assert distance(linear, dual) > 0.01
    assert distance(shown(tube), linear + shares[:, None] * (dual - linear)) < 1e-5
    group.name = "renamed"
    assert distance(shown(tube), linear + shares[:, None] * (dual - linear)) < 1e-5
    tube.vertex_groups.remove(group)
    assert 'no vertex group "renamed"' in panel_text()


def test_posing_and_edits_show_at_once_and_remove_restores(tube):
    duplicate = tube.copy()
    bpy.context.scene.collection.objects.link(duplicate)
    stack = [(each.name, each.object, each.show_viewport) for each in tube.modifiers]
    activate(tube)
    ops.add_deformer()
    keys, bones = tube.data.shape_keys.key_blocks, tube.parent.pose.bones
    bones["lower"].bbone_curveinx = 0.1
    for edit in [
        lambda: setattr(bones["tip"], "rotation_quaternion", turn(1, 0, 0)),
        lambda: tube.vertex_groups["tip"].add(range(100), 0.7, "REPLACE"),
        lambda: setattr(keys["swell"], "value", 0.8),
        lambda: setattr(keys["swell"].data[125], "co", (0.3, 0.1, 0.5)),
        lambda: setattr(keys["swell"], "vertex_group", "lower"),
        lambda: setattr(bones["lower"].bone, "bbone_segments", 4),
        lambda: setattr(bones["lower"].bone, "use_deform", False),
        lambda: setattr(tube.parent.data, "pose_position", "REST"),
    ]:
        before = shown(duplicate)
        edit()
        assert distance(shown(tube), shown(duplicate)) < 1e-5
        assert distance(shown(duplicate), before) > 1e-3
    ops.remove_deformer()
    assert [(each.name, each.object, each.show_viewport) for each in tube.modifiers] == stack
    assert not any("carrier" in obj.name for obj in bpy.data.objects)
    assert "myoform_inputs" not in bpy.context.scene


def test_weight_paint_mode_finds_the_armature(tube):
    ops.add_deformer()
    expected = shown(tube, 10)
    bpy.ops.object.mode_set(mode="WEIGHT_PAINT")
    assert distance(shown(tube), expected) == 0 and armature_modifier(tube).object == tube.parent
    bpy.ops.object.mode_set(mode="OBJECT")
    assert distance(shown(tube), expected) == 0 and armature_modifier(tube).object is None


def _put_first(body, kind):
    body.modifiers.new("Mine", kind)
    body.modifiers.move(1, 0)


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda body: setattr(body.modifiers[0], "use_bone_envelopes", True), "Bone Envelopes"),
        (lambda body: setattr(body.modifiers[0], "vertex_group", "tip"), 'mask, vertex group "tip"'),
        (lambda body: setattr(body.parent.data.bones[1], "use_envelope_multiply", True), 'Multiply, on bone "lower"'),
        (lambda body: setattr(body.modifiers.new("Again", "ARMATURE"), "object", body.parent), 'second.*"Again"'),
        (lambda body: setattr(body.data.shape_keys, "use_relative", False), "absolute shape keys"),
        (lambda body: body.modifiers.new("Mine", "MULTIRES"), '"Mine" cannot follow'),
        (lambda body: _put_first(body, "SMOOTH"), '"Mine" changes the mesh before'),
        (lambda body: body.modifiers.clear(), "no Armature modifier"),
    ],
)
def test_what_cannot_be_matched_is_refused_by_name(tube, spoil, words):
    spoil(tube)
    modifiers, objects = tube.modifiers[:], bpy.data.objects[:]
    with pytest.raises(RuntimeError, match=words):
        ops.add_deformer()
    assert tube.modifiers[:] == modifiers and bpy.data.objects[:] == objects and not tube.myoform.mesh.armature


def roughness(points, edges):
    return np.linalg.norm(points[edges[:, 0]] - points[edges[:, 1]], axis=1).std()


def test_delta_mush_hides_rough_weights_within_its_mask(tube):
    smooth, edges = shown(tube, 10), np.array([edge.vertices for edge in tube.data.edges])
    heights = coordinates(tube.data.vertices)[:, 2]
    tube.vertex_groups["tip"].add(np.flatnonzero(heights < 1)[::7].tolist(), 0.3, "REPLACE")
    ops.add_deformer()
    ops.build()
    rough, own = shown(tube), tube.myoform.mesh
    own.use_mush = True
    mushed = shown(tube)
    assert roughness(mushed, edges) - roughness(smooth, edges) < 0.25 * (
        roughness(rough, edges) - roughness(smooth, edges)
    )

    tube.vertex_groups.new(name="mask").add(np.flatnonzero(heights > 0.5).tolist(), 1, "REPLACE")
    own.mush_group = "mask"
    assert distance(shown(tube)[heights < 0.5], rough[heights < 0.5]) < 1e-6
    assert distance(shown(tube)[heights > 0.5], rough[heights > 0.5]) > 0.01

    slide(tube, swell=1)
    assert distance(shown(tube, 1), coordinates(tube.data.shape_keys.key_blocks["swell"].data)) < 1e-5
    bpy.context.scene.frame_set(10)
    assert distance(sculpt(bump((0, -0.2, 0.6), 0.2, (0.01, -0.02, 0))), shown(tube)) < 1e-4
