"""Scenes that earlier releases saved must go on playing. Never replace one: add another, with --save-scene.

Save it in the oldest Blender, so that every later one opens it. With "baked" in its name, it is baked first.
"""

import json
from pathlib import Path

import bpy
from scenes import ROOT, animate, blocks, bump, distance, film, ik_goal, ops, panel_text, reopen, sculpt, shown, slide

FOLDER = ROOT / "tests/data/blender"
# IK is off on the first of these, and a better solver may move the second a little.
FRAMES, TOLERANCES = [5, 10], [1e-5, 5e-3]


def save(body, path, *, is_baked):
    ops.build()
    ops.add_deformer()
    own, rig = body.myoform.mesh, body.parent
    own.method, own.blend_group, own.use_mush, own.mush_group = "BLENDED", "upper", True, "lower"
    for values in [{"swell": 0.5}, {"swell": 1, "lean": 1}]:
        slide(body, **values)
        sculpt(bump((0, -0.15, 1.0), 0.3, (0.02, -0.05, 0.01)))
    animate(own.system, '["swell"]', {1: 0.0, 10: 1.0})
    slide(body, lean=0)
    bpy.context.scene.frame_set(10)
    ops.drive_from_bone(name="lean", bone="lower")
    ops.set_up_ik()
    ops.add_obstacle(kind="SPHERE")
    goal = ik_goal(rig, "tip")
    goal.location = (0.5, -0.6, 1.2)
    rig.myoform.ik.obstacles[0].object.location = (0.55, -0.7, 1.2)
    for frame, blend in [(5, 0), (10, 1)]:
        goal.myoform.goal.blend = blend
        goal.keyframe_insert("myoform.goal.blend", frame=frame)
    bpy.data.texts.new("Expected").write(json.dumps(film(body, FRAMES).round(6).tolist()))
    if is_baked:
        ops.bake()
    bpy.context.scene.frame_set(1)
    bpy.ops.wm.save_as_mainfile(filepath=str(Path(path).resolve()), compress=True)


def test_saved_scenes_play_and_can_be_worked_on(request):
    if path := request.config.getoption("--save-scene"):
        save(request.getfixturevalue("tube"), path, is_baked="baked" in Path(path).name)
    paths = list(FOLDER.glob("*.blend"))
    assert paths
    for path in paths:
        reopen(path)
        body, expected = bpy.data.objects["Body"], json.loads(bpy.data.texts["Expected"].as_string())
        for _ in range(2):
            for frame, points, tolerance in zip(FRAMES, expected, TOLERANCES, strict=True):
                assert distance(shown(body, frame), points) < tolerance, path.name
            ops.go_live()
        assert not any("Baked" in name for name in blocks()["actions"])
        assert "pressing against Sphere" in panel_text()
        assert distance(sculpt(bump((0, -0.15, 0.5), 0.3, (0, -0.02, 0)), shape="swell"), shown(body)) < 1e-4
