"""Building, sculpting and editing systems."""

import json

import bpy
import numpy as np
import pytest
from scenes import (
    ROOT,
    activate,
    add_key,
    animate,
    bump,
    coordinates,
    distance,
    drive,
    film,
    keyframes,
    link,
    ops,
    panel_text,
    sculpt,
    shown,
    slide,
    users_data,
)

FRAMES = [1, 4, 10, 7]
STROKE = bump((0, -0.15, 1.0), 0.3, (0.02, -0.05, 0.01))


def definition(body):
    return json.loads(body.myoform.mesh.system.myoform.system.definition)


def names(body, kind):
    return [each["name"] for each in definition(body)[kind]]


def deltas(body, name):
    keys = body.data.shape_keys.key_blocks
    return coordinates(keys[name].data) - coordinates(keys[0].data)


def test_names_give_in_betweens_negative_sides_and_combos(tube):
    for index, name in enumerate(["swell_50", "lean_n100", "swell_lean"]):
        add_key(tube, name, bump((0.15, 0, 0.3 + 0.5 * index), 0.2, (0.1, 0, 0)))
    rest = shown(tube)
    ops.build()
    assert names(tube, "sliders") == ["lean", "swell"]
    for values, shapes in [
        ((0.5, 0), ["swell_50"]),
        ((0, -1), ["lean_n100"]),
        ((1, 1), ["swell", "lean", "swell_lean"]),
    ]:
        slide(tube, swell=values[0], lean=values[1])
        assert distance(shown(tube), rest + sum(deltas(tube, name) for name in shapes)) < 1e-6
        assert set(shapes) < set(panel_text().splitlines())


def test_whole_sculpts_become_correctives(tube):
    sculpted = coordinates(add_key(tube, "swell_lean", STROKE).data)
    ops.build(are_sculpts=True)
    slide(tube, swell=1, lean=1)
    assert distance(shown(tube), sculpted) < 1e-5


def test_an_unclear_name_is_asked_about(tube):
    add_key(tube, "swell_wide", STROKE)
    with pytest.raises(RuntimeError, match="swell_wide"):
        ops.build()
    assert not tube.myoform.mesh.system and len(tube.modifiers) == 1
    ops.build(sliders="swell_wide")
    assert "swell_wide" in names(tube, "sliders")


@pytest.mark.parametrize("takes_over", [False, True])
def test_adopting_keys_and_giving_them_back_changes_nothing(tube, takes_over):
    owner, rig = tube.data.shape_keys, tube.parent
    awkward = 'a "quoted" \\ é'
    for index, name in enumerate(
        ["masked", "relative", "muted", "ranged", "held", awkward, "stripped", "mine", "swell_lean"]
    ):
        add_key(tube, name, bump((0.15, 0, 0.2 * index), 0.3, (0.1, 0.02 * index, 0)))
    keys = owner.key_blocks
    animate(keys["stripped"], "value", {1: 0.0, 4: 1.0})
    strip = owner.animation_data.nla_tracks.new().strips.new("strip", 3, owner.animation_data.action)
    strip.scale, owner.animation_data.action = 2, None
    keys["masked"].vertex_group, keys["relative"].relative_key, keys["muted"].mute = "upper", keys["swell"], True
    keys["held"].value, keys["ranged"].slider_min, keys["ranged"].slider_max = 0.4, -0.5, 1.5
    for name in ("swell", "masked", "relative", "muted", awkward):
        animate(keys[name], "value", {1: 0.1, 10: 0.9})
    drive(keys["ranged"], "6 * var - 1", rig, 'pose.bones["lower"].rotation_quaternion[3]')
    drive(keys["mine"], "var * var", owner, 'key_blocks["ranged"].value')
    drive(keys["lean"], "1 - var", tube.data, 'shape_keys.key_blocks["swell"].value')
    drive(keys["swell_lean"], "var / 2", owner, 'key_blocks["swell"].value')
    expected, before, curves = film(tube, FRAMES), users_data(tube), keyframes(owner)

    ops.build(pattern="[!m]*")
    for name in ("masked", "muted"):
        ops.add_slider(name=name)
    if takes_over:
        ops.add_deformer()
    assert distance(film(tube, FRAMES), expected) < 2e-6
    assert users_data(tube) == before
    assert {key.name for key in keys[1:] if key.value} == {"mine", "swell_lean"}
    assert not keyframes(owner) and len(keyframes(tube.myoform.mesh.system)) == 5

    ops.remove_combinations()
    assert distance(film(tube, FRAMES), expected) < 2e-6
    assert keyframes(owner) == curves and "Body Sliders" not in bpy.data.objects


def test_the_humans_52_keys_and_a_json_definition(human, tmp_path):
    frames = [0, 12, 30, 21]
    expected = film(human, frames)
    ops.build()
    assert len(names(human, "sliders")) == 52 and any(key.value == 0 for key in human.data.shape_keys.key_blocks)
    assert distance(film(human, frames), expected) < 2e-6
    ops.remove_combinations()
    human.data.shape_keys.animation_data_clear()
    for obj in (human.parent, human):
        obj.animation_data_clear()
    human.parent.data.pose_position = "REST"
    for key in human.data.shape_keys.key_blocks:
        key.value = 0

    rest = shown(human)
    ops.import_combinations(filepath=str(ROOT / "examples/arkit52.json"))
    slide(human, jaw=1, seal=1, lidLeft=-1)
    shapes = set(panel_text().splitlines()).intersection(human.data.shape_keys.key_blocks.keys())
    assert {"jawOpen", "mouthClose"} < shapes
    assert distance(shown(human), rest + sum(deltas(human, name) for name in shapes)) < 2e-6
    ops.export_combinations(filepath=str(tmp_path / "face.json"))
    assert json.loads((tmp_path / "face.json").read_text()) == definition(human)


def test_smpx_goes_out_and_comes_back(tube, tmp_path):
    long = "swell" * 12
    add_key(tube, long, STROKE)
    ops.build()
    slide(tube, swell=1, lean=1, **{long: 1})
    wanted, path = sculpt(STROKE), str(tmp_path / "face.smpx")
    ops.export_combinations(filepath=path)
    ops.remove_combinations()
    tube.shape_key_clear()
    for target in (tube, None):
        tube.select_set(target is not None)
        ops.import_combinations(filepath=path)
        body = bpy.context.object
        assert (body == tube) == (target is not None)
        slide(body, swell=1, lean=1, **{long: 1})
        assert distance(shown(body), wanted) < 1e-5


@pytest.mark.parametrize("content", ["{", '{"shapes": 3}', ""])
def test_a_bad_file_is_named_and_changes_nothing(tube, tmp_path, content):
    (tmp_path / "bad.json").write_text(content)
    with pytest.raises(RuntimeError, match=r"bad\.json"):
        ops.import_combinations(filepath=str(tmp_path / "bad.json"))
    assert len(bpy.data.objects) == 2 and len(tube.modifiers) == 1


@pytest.mark.parametrize("preserve_volume", [False, True])
def test_every_sculpt_is_hit_on_the_posed_body_in_every_mode(tube, preserve_volume):
    tube.modifiers["Armature"].use_deform_preserve_volume = preserve_volume
    tube.data.shape_keys.key_blocks["swell"].vertex_group = "lower"
    follower = add_key(tube, "follower", STROKE)
    follower.relative_key, follower.value = tube.data.shape_keys.key_blocks["swell"], 0.5
    ops.build(pattern="[sl]*")
    bpy.context.scene.frame_set(10)
    sculpts = {}
    for index, pose in enumerate([(1, 1), (0.5, 0), (0.4, 0.7), (0, -1), (1, 0), (1, 1)]):
        slide(tube, swell=pose[0], lean=pose[1])
        sculpts[pose] = sculpt(bump((0, -0.15, 0.3 + 0.1 * index), 0.3, (0.03, -0.04, 0.01)))
    assert names(tube, "combos") == ["lean_swell", "lean_70_swell_40"]
    assert {"swell_50", "lean_n100"} < set(names(tube, "shapes"))

    slide(tube, swell=1, lean=0)
    ops.add_traversal(name="along", slider="lean")
    slide(tube, swell=1, lean=0.5)
    sculpts[1, 0.5] = sculpt(STROKE)
    assert "along_50" in tube.data.shape_keys.key_blocks

    between = []
    for mode in ("SOFT", "SMOOTH", "EXACT"):
        ops.set_mode(mode=mode)
        for pose, wanted in sculpts.items():
            slide(tube, swell=pose[0], lean=pose[1])
            assert distance(shown(tube), wanted) < 2e-5
        slide(tube, swell=0.8, lean=0.8)
        between.append(shown(tube))
    assert min(distance(between[0], between[1]), distance(between[0], between[2])) > 1e-4
    assert bpy.context.object == tube and tube.visible_get() and "Body Sculpt" not in bpy.data.objects


def test_a_bone_driven_corrective_on_rigify_behind_its_mirror(rigify):
    rigify.modifiers["Subdivision"].show_viewport = False
    expected = film(rigify, FRAMES)
    ops.build()
    assert [each.name for each in rigify.modifiers] == ["Myoform", "Mirror", "Armature", "Subdivision"]
    assert distance(film(rigify, FRAMES), expected) < 2e-6

    ops.add_slider(name="elbow")
    bpy.context.scene.frame_set(1)
    with pytest.raises(RuntimeError, match="Pose it where the slider is 1"):
        ops.drive_from_bone(name="elbow", bone="DEF-forearm.L")
    bpy.context.scene.frame_set(10)
    ops.drive_from_bone(name="elbow", bone="DEF-forearm.L")
    bpy.context.scene.frame_set(8)
    wanted = sculpt(bump(rigify.parent.pose.bones["ORG-forearm.L"].head, 0.12, (0.02, 0.02, 0)), shape="elbow")
    assert distance(shown(rigify)[: len(wanted)], wanted) < 1e-5
    assert distance(shown(rigify, 1), expected[0]) < 1e-5
    assert distance(shown(rigify, 10), expected[2]) > 0.01


def test_a_sculpt_is_kept_through_scrubbing_and_can_be_cancelled(tube):
    ops.build()
    with pytest.raises(RuntimeError, match="Every slider is at 0"):
        ops.sculpt()
    slide(tube, swell=1, lean=1)
    before = shown(tube, 10), users_data(tube), definition(tube)
    ops.sculpt()
    assert "Sculpting the mesh at lean 1.00, swell 1.00" in panel_text()
    bpy.context.object.data.vertices.add(1)
    with pytest.raises(RuntimeError, match="must keep the 372 vertices"):
        ops.commit_sculpt()
    ops.cancel_sculpt()
    assert (users_data(tube), definition(tube)) == before[1:]

    ops.sculpt()
    bpy.context.object.data.vertices[200].co.x += 0.1
    wanted = shown(bpy.context.object, 3)
    ops.commit_sculpt()
    assert distance(shown(tube, 10), wanted) < 1e-5


def test_split_mirror_rename_group_and_delete(tube):
    keys = tube.data.shape_keys.key_blocks
    keys["swell"].name = "swell_X"
    animate(keys["swell_X"], "value", {1: 0.0, 10: 1.0})
    ops.build()
    slide(tube, lean=1)
    bpy.context.scene.frame_set(10)
    sculpt(STROKE)
    expected, system = film(tube, FRAMES), tube.myoform.mesh.system

    ops.split(width=0.1)
    assert set(system.myoform.system.sliders.keys()) == {"lean", "swell_L", "swell_R"}
    assert distance(film(tube, FRAMES), expected) < 1e-5
    sides = coordinates(tube.data.vertices)[:, 0]
    assert not deltas(tube, "swell_L")[sides < -0.05].any() and deltas(tube, "swell_L")[sides > 0.05].any()

    ops.rename(kind="SLIDER", name="lean", new_name="bow")
    ops.rename(kind="SLIDER", name="swell_L", new_name="puff_L")
    assert "bow_puff_L" in keys and "lean" not in system
    assert distance(film(tube, FRAMES), expected) < 1e-5

    ops.mirror(side="LEFT")
    assert np.allclose(deltas(tube, "puff_R").sum(axis=0), deltas(tube, "puff_L").sum(axis=0) * (-1, 1, 1), atol=1e-5)
    ops.set_group(pattern="puff_*", group="Cheeks")
    assert {each.name for each in system.myoform.system.sliders if each.group == "Cheeks"} == {"puff_L", "puff_R"}
    ops.add_in_between(kind="COMBO", name="bow_puff_L", position=0.5)
    ops.pose_sliders(shape="bow_puff_L_50")
    assert (system["bow"], system["puff_L"], system["puff_R"]) == (0.5, 0.5, 0)

    before = users_data(tube)
    ops.delete(kind="SLIDER", name="bow")
    assert not names(tube, "combos") and "bow" not in system and users_data(tube)[2].keys() == before[2].keys()


def test_one_system_drives_several_meshes(tube):
    teeth = link("Teeth", tube.data.copy())
    drive(teeth.data.shape_keys.key_blocks["swell"], "var", tube.data.shape_keys, 'key_blocks["swell"].value')
    animate(tube.data.shape_keys.key_blocks["swell"], "value", {1: 0.0, 10: 1.0})
    expected = film(teeth, FRAMES)
    ops.build()
    activate(tube, teeth)
    ops.join()
    assert teeth.myoform.mesh.system == tube.myoform.mesh.system and not teeth.data.shape_keys.animation_data.drivers
    assert distance(film(teeth, FRAMES), expected) < 1e-6
    slide(tube, lean=1)
    body = shown(tube, 10)
    activate(teeth)
    assert distance(sculpt(STROKE, alone=True), shown(teeth)) < 1e-5
    assert distance(shown(tube), body) < 1e-6
