"""Correctives for poses of the bones, and sliders that move bones."""

import json
import os

import bpy
import numpy as np
import pytest
from mathutils import Euler
from scenes import (
    activate,
    animate,
    bump,
    coordinates,
    distance,
    extension,
    film,
    ops,
    panel_text,
    sculpt,
    shown,
    slide,
)
from support import external, run

POSES = {"forward": (1.3, 0, 0), "near": (1.13, 0, 0), "diagonal": (0.9, 0, 0.9), "twisted": (0, 1.2, 0)}


@pytest.fixture
def still(tube):
    tube.parent.animation_data_clear()
    pose(tube)
    return tube


def pose(body, **angles):
    for bone in body.parent.pose.bones:
        if bone.bone.use_deform:
            bone.matrix_basis = Euler(angles.get(bone.name, (0, 0, 0))).to_matrix().to_4x4()
    return shown(body)


def sculpt_pose(body, push, **options):
    before = shown(body)
    ops.sculpt_pose(**options)
    copy = bpy.context.object
    assert distance(shown(copy), before) < 1e-5
    points = coordinates(copy.data.vertices)
    copy.data.vertices.foreach_set("co", (points + bump((0, 0, 0.6), 0.4, push)(points)).astype(np.float32).ravel())
    copy.data.update()
    wanted = shown(copy)
    ops.commit_sculpt()
    return wanted


def command(*words):
    program = os.environ.get("MYOFORM_COMMAND") or pytest.skip("it needs the command of an SDK")
    return run(program, *words)


def test_each_sculpted_pose_holds_and_goes_out_to_the_rig(still, tmp_path):
    rest, sculpts = shown(still), {}
    assert "Sculpt This Pose" in panel_text()
    with pytest.raises(RuntimeError, match="Every bone is at rest"):
        ops.sculpt_pose()
    for number, (name, angles) in enumerate([*POSES.items(), ("forward", POSES["forward"])]):
        pose(still, lower=angles)
        sculpts[name] = sculpt_pose(still, np.roll((0.05, 0, 0), number), name=name * (name not in sculpts))
        assert all(distance(pose(still, lower=POSES[name]), wanted) < 1e-5 for name, wanted in sculpts.items())
    assert still.myoform.mesh.system.myoform.system.sliders.keys() == list(POSES)
    assert distance(pose(still), rest) < 1e-6
    pose(still, lower=(1.305, 0, 0))
    with pytest.raises(RuntimeError, match='"forward"'):
        ops.sculpt_pose()
    pose(still, lower=(0.5, 0, 0), upper=(0.5, 0, 0))
    with pytest.raises(RuntimeError, match="poses of lower alone"):
        ops.sculpt_pose(bones="lower, upper")

    pose(still)
    ops.export_rig(filepath=str(tmp_path / "rig.myo"))
    between = json.loads(command("eval", tmp_path / "rig.myo", "--json", "--rotate", "lower=60,10,25"))
    assert distance(pose(still, lower=np.radians((60, 10, 25))), between["meshes"][0]["positions"]) < 1e-5


def test_a_second_slider_on_a_bone_leaves_the_first_sculpt(still):
    sculpts = {}
    for name in ("forward", "diagonal"):
        pose(still, lower=POSES[name])
        ops.add_slider(name=name)
        ops.drive_from_bone(name=name, bone="lower")
        sculpts[name] = sculpt(bump((0, 0, 0.6), 0.4, (0.05, 0, 0)), shape=name)
    assert distance(pose(still, lower=POSES["forward"]), sculpts["forward"]) < 1e-5


def test_a_pose_of_two_bones_follows_their_new_names(still):
    pose(still, lower=(1, 0, 0), upper=(0, 0, 0.5))
    wanted = sculpt_pose(still, (0.05, 0, 0), bones="lower, upper")
    still.parent.data.bones["upper"].name = "top"
    assert distance(shown(still), wanted) < 1e-5
    assert distance(pose(still, lower=(1, 0, 0), top=(0, 0, 0.5)), wanted) < 1e-5


def test_blender_shows_the_command_lines_correctives(reference_data, tmp_path):
    rig, myoform = tmp_path / "rig.myo", extension().base.library.myoform
    scene = myoform.Scene.load(external("data/fbx/maya_kenney_character_7700_binary.fbx"))
    correctives = myoform.Correctives(scene)
    for number, angles in enumerate(POSES.values()):
        turn = Euler(angles).to_quaternion()
        points = correctives.extract(turns := {"LeftArm": (*turn[1:], turn.w)})
        points[number::5] += 0.01 * np.ptp(points)
        correctives.add(f"arm{number}", turns, points)
    scene.save(rig)
    ops.import_rig(filepath=str(rig))
    armature = next(obj for obj in bpy.data.objects if obj.type == "ARMATURE")
    body = next(obj for obj in armature.children if obj.type == "MESH")
    bpy.context.scene.frame_set(4)
    armature.animation_data_clear()
    turned, metres = armature.pose.bones["LeftArm"], scene.space[0]
    played, when = turned.matrix_basis.copy(), ["--time", 4 / bpy.context.scene.render.fps]
    for degrees in [(70, 0, 0), (50, 30, 40), (120, -20, 0)]:
        turned.matrix_basis = played @ Euler(np.radians(degrees)).to_matrix().to_4x4()
        found = json.loads(command("eval", rig, *when, "--json", "--rotate", "LeftArm={},{},{}".format(*degrees)))
        expected = np.array(found["meshes"][0]["positions"])[:, [0, 2, 1]] * (metres, -metres, metres)
        assert distance(shown(body), expected) < 5e-5 * np.ptp(expected)


def test_a_slider_moves_bones_and_the_drives_go_out_and_come_back(tube, tmp_path):
    myoform, rig, path = extension().base.library.myoform, tube.parent, tmp_path / "rig.myo"
    ops.build()
    bpy.context.scene.frame_set(1)
    _disconnect(rig, tube)
    tip = rig.pose.bones["tip"]
    tip.matrix_basis = Euler((0.5, 0.2, 0)).to_matrix().to_4x4()
    tip.location, tip.scale = (0.1, 0, 0.05), (1.2, 1.2, 1.2)
    rig.pose.bones["upper"].matrix_basis = Euler((0.1, -0.4, 0.3)).to_matrix().to_4x4()
    rig.pose.bones["upper"].location = (0.1, 0.2, 0.3)
    slide(tube, swell=1)
    wanted = shown(tube)
    ops.drive_bones(name="swell", bones="tip, upper")
    assert distance(shown(tube), wanted) < 1e-5
    ops.rename(kind="SLIDER", name="swell", new_name="open")
    animate(tube.myoform.mesh.system, '["open"]', {1: 0.0, 10: 1.0})
    expected = film(tube, [1, 6, 10])

    ops.export_rig(filepath=str(path))
    scene = myoform.Scene.load(path)
    drivers = json.loads(scene.drivers())
    assert [(each["weight"], len(each["joints"])) for each in drivers["drives"]] == [("open", 2)]
    drivers["drives"][0]["outputs"] = {"crease": 2}
    drivers["interpolators"] = [{"joints": ["lower"], "poses": [{"name": "bent", "turns": [[40, 0, 60]]}]}]
    drivers["drives"].append({"weight": "bent", "joints": [{"node": "upper", "translation": [0, 0.1, 0]}]})
    assert distance(played(scene), expected) < 1e-5
    scene.set_drivers(drivers)
    scene.save(path)
    assert distance(expected := played(scene), film(tube, [1, 6, 10])) > 0.01

    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.context.scene.frame_end = 10
    ops.import_rig(filepath=str(path))
    body = activate(next(obj for obj in bpy.data.objects if obj.vertex_groups))
    assert distance(film(body, [1, 6, 10]), expected) < 1e-5
    ops.export_rig(filepath=str(path))
    again = myoform.Scene.load(path)
    assert distance(played(again), expected) < 1e-5
    assert {each["weight"]: len(each["joints"]) for each in json.loads(again.drivers())["drives"]} == {
        "open": 2,
        "bent": 1,
    }
    assert again.names("output") == ["crease"]


def _disconnect(rig, body):
    activate(rig)
    bpy.ops.object.mode_set(mode="EDIT")
    rig.data.edit_bones["tip"].use_connect = False
    bpy.ops.object.mode_set(mode="OBJECT")
    activate(body)


def played(scene):
    myoform = extension().base.library.myoform
    instance, found = myoform.Instance(myoform.Rig(scene)), []
    for frame in (1, 6, 10):
        instance.sample(frame / bpy.context.scene.render.fps)
        instance.evaluate()
        found.append(instance.points())
    return np.array(found)


def test_a_pose_reader_comes_in_and_goes_out_as_it_is(tube, tmp_path):
    myoform, path = extension().base.library.myoform, tmp_path / "rig.myo"
    ops.build()
    ops.export_rig(filepath=str(path))
    scene = myoform.Scene.load(path)
    lower, upper = map(scene.names("node").index, ("lower", "upper"))
    scene.add_reader(
        myoform.PoseReader("swell", "swing", (0, 0, 0.3, 0.9), axis=(0, 1, 0), node=lower, reference=upper)
    )
    scene.save(path)
    assert distance(played(scene), film(tube, [1, 6, 10])) > 0.01

    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.context.scene.frame_end = 10
    ops.import_rig(filepath=str(path))
    body = activate(next(obj for obj in bpy.data.objects if obj.vertex_groups))
    assert distance(film(body, [1, 6, 10]), played(scene)) < 1e-5
    ops.export_rig(filepath=str(path))
    assert myoform.Scene.load(path).names("reader") == ["swell"]
