"""Copies of a character work, and are independent of it. Renaming keeps its links, and Remove leaves nothing."""

import bpy
import pytest
from scenes import (
    activate,
    blocks,
    bump,
    distance,
    film,
    ik_goal,
    keyframes,
    linked,
    ops,
    override,
    panel_text,
    reopen,
    sculpt,
    shown,
    slide,
)

FRAMES = [10, 3, 6]


def _duplicate(*objects):
    activate(*objects)
    bpy.ops.object.duplicate()
    return bpy.context.object


def mesh_and_armature(body, _):
    return _duplicate(body, body.parent)


def everything(body, _):
    return _duplicate(body, *(obj for obj in bpy.context.view_layer.objects if obj.visible_get()))


def full_copy(body, _):
    bpy.ops.scene.new(type="FULL_COPY")
    return next(obj for obj in bpy.context.scene.objects if obj.type == "MESH")


def appended(body, folder):
    bpy.ops.wm.save_as_mainfile(filepath=str(folder / "source.blend"), copy=True)
    bpy.ops.wm.append(directory=f"{folder}/source.blend/Object/", filename="Body")
    return bpy.data.objects["Body.001"]


def film_in_its_scene(name):
    body = bpy.data.objects[name]
    bpy.context.window.scene = body.users_scene[0]
    return film(body, FRAMES)


@pytest.mark.parametrize("make", [mesh_and_armature, everything, full_copy, appended])
def test_a_copy_works_by_itself(actor, make, tmp_path):
    expected = film(actor, FRAMES)
    copy = make(actor, tmp_path)
    assert distance(film(copy, FRAMES), expected) < 1e-5
    visible = [obj for obj in bpy.context.scene.objects if obj.visible_get()]
    assert not any("carrier" in obj.name or "Sphere" in obj.name for obj in visible)
    assert not any("carrier" in obj.name for scene in bpy.data.scenes for obj in scene.objects)

    activate(copy)
    slide(copy, lean=1)
    ik_goal(copy.parent, "tip").keyframe_delete("location", frame=10)
    copy.myoform.mesh.system.keyframe_delete('["swell"]', frame=1)
    ops.rename(kind="SLIDER", name="swell", new_name="puff")
    copy.parent.data.bones["lower"].name = "forearm"
    changed, name = film(copy, FRAMES), copy.name
    assert distance(changed, expected) > 0.1
    for _ in range(2):
        assert distance(film_in_its_scene("Body"), expected) < 1e-5
        assert distance(film_in_its_scene(name), changed) < 1e-5
        reopen(tmp_path / "scene.blend", save=True)
    film_in_its_scene("Body")
    activate(bpy.data.objects["Body"])
    ops.remove_ik()
    ops.remove_combinations()
    assert distance(film_in_its_scene(name), changed) < 1e-5


def test_a_duplicate_of_a_baked_character_goes_live_by_itself(actor):
    expected = film(actor, FRAMES)
    ops.bake()
    copy = mesh_and_armature(actor, None)
    activate(copy)
    ops.go_live()
    assert actor.myoform.mesh.baked and distance(film(copy, FRAMES), expected) < 2e-5
    slide(copy, lean=1)
    copy.parent.keyframe_delete('pose.bones["lower"].rotation_quaternion', frame=10)
    activate(actor)
    ops.go_live()
    assert distance(film(actor, FRAMES), expected) < 2e-5 < distance(film(copy, FRAMES), expected)


def test_a_duplicate_of_the_mesh_follows_the_armature_and_a_linked_one_the_sliders_too(actor):
    expected = film(actor, FRAMES)
    alone = _duplicate(actor)
    activate(actor)
    bpy.ops.object.duplicate(linked=True)
    instance = bpy.context.object
    assert max(distance(film(obj, FRAMES), expected) for obj in (alone, instance)) < 1e-5
    slide(actor, lean=1)
    assert distance(film(alone, FRAMES), expected) < 1e-5
    assert distance(film(instance, FRAMES), film(actor, FRAMES)) == 0 < distance(film(actor, FRAMES), expected)


def test_an_override_lets_the_animator_move_goals_and_sliders(actor, tmp_path):
    body = override(linked(tmp_path / "hero.blend"), is_editable=False)
    controls = body.myoform.mesh.system, ik_goal(body.parent, "tip")
    assert not any(each.override_library.is_system_override for each in controls)
    assert bpy.context.scene.render.use_lock_interface


def test_renaming_while_bones_are_added_and_moved(actor):
    rig = actor.parent
    bpy.context.scene.frame_set(10)
    ops.drive_from_bone(name="lean", bone="lower")
    expected = film(actor, FRAMES)
    activate(rig)
    bpy.ops.object.mode_set(mode="EDIT")
    bones = rig.data.edit_bones
    for old, new in [("lower", "swapped"), ("upper", "lower"), ("swapped", "upper"), ("tip", "hand")]:
        bones[old].name = new
    prop = bones.new("a prop")
    prop.head, prop.tail, prop.use_deform = (1, 0, 0), (1, 0, 1), False
    bpy.ops.object.mode_set(mode="OBJECT")
    assert distance(film(actor, FRAMES), expected) < 1e-5
    assert actor.vertex_groups.keys() == ["lower", "upper", "hand"] and rig.myoform.ik.goals.keys() == ["hand"]


def test_a_renamed_key_keeps_its_slider(actor, tmp_path):
    expected, keys = film(actor, FRAMES), actor.data.shape_keys.key_blocks
    keys["swell"].name = "first"
    bpy.context.view_layer.update()
    keys["first"].name, keys["lean"].name = "bulge", "swell"
    assert distance(film(actor, FRAMES), expected) < 1e-6 and "is gone" not in panel_text()
    reopen(tmp_path / "scene.blend", save=True)
    body = bpy.data.objects["Body"]
    assert distance(film(body, FRAMES), expected) < 1e-6
    assert distance(sculpt(bump((0, -0.15, 0.6), 0.3, (0.02, 0, 0)), shape="swell"), shown(body)) < 1e-5
    expected = film(body, FRAMES)
    ops.remove_combinations()
    assert body.data.shape_keys.key_blocks.keys() == ["Basis", "bulge", "swell"]
    assert distance(film(body, FRAMES), expected) < 1e-5


def test_remove_leaves_nothing_behind(tube):
    scene, rig, keys = bpy.context.scene, tube.parent, tube.data.shape_keys
    keys.key_blocks["swell"].keyframe_insert("value", frame=1)
    keys.key_blocks["swell"].value = 1
    keys.key_blocks["swell"].keyframe_insert("value", frame=10)

    def state():
        stacks = [each.name for each in tube.modifiers], [len(bone.constraints) for bone in rig.pose.bones]
        stored = [(*each.keys(), each.is_property_set("myoform", ghost=False)) for each in (tube, rig)]
        return blocks(), stacks, stored, list(scene.keys()), scene.animation_data, keyframes(keys), keyframes(rig)

    before = state()
    for step in (ops.build, ops.add_deformer, ops.set_up_ik, ops.add_obstacle, ops.bake, ops.go_live):
        step()
    for step in (ops.remove_ik, ops.remove_deformer, ops.remove_combinations):
        step()
    assert state() == before


def test_removing_ik_keeps_the_goals_keys_and_what_hangs_on_a_goal(actor, tmp_path):
    name = ik_goal(actor.parent, "tip").animation_data.action.name
    ops.add_obstacle(kind="SPHERE")
    prop = bpy.data.objects.new("Prop", None)
    bpy.context.scene.collection.objects.link(prop)
    prop.parent = actor.parent.myoform.ik.obstacles[0].object
    ops.remove_ik()
    reopen(tmp_path / "scene.blend", save=True)
    assert name in bpy.data.actions and "tip Goal" not in bpy.data.objects and bpy.data.objects["Prop"].parent
