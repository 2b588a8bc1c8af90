"""A scene through undo, files, libraries and accidents."""

import os
import subprocess
import sys
from pathlib import Path

import bmesh
import bpy
import numpy as np
import pytest
from figures import turn
from scenes import (
    activate,
    animate,
    distance,
    extension,
    film,
    linked,
    ops,
    override,
    panel_text,
    reopen,
    shown,
    slide,
    users_data,
)

FRAMES = [10, 3, 6]


@pytest.fixture(params=["tube", "human", "rigify"])
def figure(request):
    return make_live(request.getfixturevalue(request.param))


@pytest.fixture
def live(tube):
    return make_live(tube)


def make_live(body):
    """Rigify keeps its Mirror, and so its Armature modifier."""
    animate(body.data.shape_keys.key_blocks[2], "value", {1: 0.0, 10: 1.0})
    ops.build()
    if "Mirror" not in body.modifiers:
        ops.add_deformer()
    return body


def body():
    return bpy.data.objects["Body"]


def test_every_operator_that_changes_the_scene_can_be_undone():
    lacking = {each.bl_idname for each in extension().panels.operators.CLASSES if "UNDO" not in each.bl_options}
    assert all(name.startswith(("myoform.export_", "myoform.audit")) for name in lacking)


def test_undo_and_redo(tube):
    animate(tube.data.shape_keys.key_blocks["swell"], "value", {1: 0.0, 10: 1.0})
    expected = film(tube, FRAMES)
    bpy.ops.ed.undo_push()
    for step in (ops.build, ops.add_deformer, lambda: body().vertex_groups["tip"].add(range(99), 1, "REPLACE")):
        step()
        bpy.context.view_layer.update()
        bpy.ops.ed.undo_push()
    painted = film(tube, FRAMES)
    assert distance(painted, expected) > 0.01
    for modifiers in (2, 2, 1):
        bpy.ops.ed.undo()
        assert distance(film(body(), FRAMES), expected) < 1e-5 and len(body().modifiers) == modifiers
    assert "Body Sliders" not in bpy.data.objects
    for _ in range(3):
        bpy.ops.ed.redo()
    assert distance(film(body(), FRAMES), painted) == 0


def test_renaming_duplicating_and_reopening(figure, tmp_path):
    expected, rig, system = film(figure, FRAMES), figure.parent, figure.myoform.mesh.system
    for block in (rig, rig.data, system, figure.data, figure.modifiers["Myoform"], figure):
        block.name = f'"{block.name}" 2'
    next(bone for bone in rig.data.bones if bone.name in ("lower", "LeftArm", "DEF-forearm.L")).name = "renamed.L"
    if "DEF-forearm.R" in rig.data.bones:
        rig.data.bones["DEF-forearm.R"].name = "renamed.R"
    assert distance(shown(figure), expected[-1]) < 1e-6
    assert distance(film(figure, FRAMES), expected) < 1e-6

    activate(figure, rig, system)
    bpy.ops.object.duplicate()
    figure.name, bpy.context.object.name = "Body", "Duplicate"
    duplicate = bpy.context.object
    for obj in (duplicate.parent, duplicate.myoform.mesh.system):
        obj.animation_data.action = None
        obj.animation_data.use_nla = False
    for _ in range(2):
        assert distance(film(body(), FRAMES), expected) < 1e-6
        assert distance(film(bpy.data.objects["Duplicate"], FRAMES), [expected[-1]] * 3) < 1e-6
        reopen(tmp_path / "scene.blend", save=True)


def test_two_overrides_of_one_rig(figure, tmp_path):
    expected, slider = film(figure, FRAMES), figure.myoform.mesh.system.myoform.system.sliders[0].name
    hero = linked(tmp_path / "hero.blend")
    activate(hero.objects["Body"])
    assert "Make a library override" in panel_text()
    first, second = override(hero), override(hero)
    bone = next(bone for bone in second.parent.pose.bones if bone.name in ("tip", "RightArm", "head"))
    bone.rotation_quaternion = turn(1, 0, 0)
    slide(second, **{each.name: 0.5 for each in second.myoform.mesh.system.myoform.system.sliders})
    changed, names = film(second, FRAMES), [(first.name, None), (second.name, None)]
    assert distance(changed, expected) > 0.05
    for _ in range(2):
        first, second = (bpy.data.objects[name] for name in names)
        assert distance(film(first, FRAMES), expected) < 1e-6
        assert distance(film(second, FRAMES), changed) < 1e-6
        reopen(tmp_path / "shot.blend", save=True)
    activate(bpy.data.objects[names[0]])
    with pytest.raises(RuntimeError, match="comes from a library"):
        ops.add_slider(name=f"{slider}2")


def test_edit_mode_and_another_vertex_count(figure):
    before = shown(figure, 10)
    bpy.ops.object.mode_set(mode="EDIT")
    editable = bmesh.from_edit_mesh(figure.data)
    bmesh.ops.subdivide_edges(editable, edges=editable.edges[:][200:260], cuts=1)
    bmesh.update_edit_mesh(figure.data)
    bpy.context.scene.frame_set(5)
    assert not ops.bake.poll()
    bpy.ops.object.mode_set(mode="OBJECT")
    after = film(figure, FRAMES)
    assert after.shape[1] > len(before)
    if figure.myoform.mesh.armature:
        ops.remove_deformer()
    ops.remove_combinations()
    assert distance(film(figure, FRAMES), after) < 1e-5


@pytest.mark.parametrize(
    ("accident", "words"),
    [
        (lambda obj: obj.modifiers.remove(obj.modifiers["Myoform"]), "modifier was removed"),
        (lambda obj: obj.modifiers.move(0, 1), "must be first"),
        (lambda obj: obj.myoform.mesh.system.pop("swell"), 'lost its custom property "swell"'),
        (lambda obj: obj.shape_key_remove(obj.data.shape_keys.key_blocks["swell"]), 'Shape key "swell" is gone'),
    ],
)
def test_an_accident_is_explained_and_mended(live, accident, words):
    expected = film(live, FRAMES)
    accident(live)
    live.update_tag()
    assert words in panel_text()
    ops.go_live()
    assert words not in panel_text()
    assert distance(film(live, FRAMES), expected) < 1e-6


@pytest.mark.parametrize(
    ("damage", "words"),
    [
        (lambda system: setattr(system.myoform.system, "definition", '{"shapes": ['), "cannot be read"),
        (lambda system: setattr(system.myoform, "version", 99), "newer Myoform"),
    ],
)
def test_a_definition_that_cannot_be_used_shows_and_harms_nothing(live, damage, words):
    expected, before = film(live, FRAMES), users_data(live)
    damage(live.myoform.mesh.system)
    live.update_tag()
    assert words in panel_text()
    with pytest.raises(RuntimeError, match=words):
        ops.bake()
    ops.remove_combinations()
    assert users_data(live) == before and distance(film(live, FRAMES), expected) < 1e-6


def test_a_deleted_system_is_named(live):
    bpy.data.objects.remove(live.myoform.mesh.system)
    assert "Its system is gone" in panel_text() and "Remove Combinations" in panel_text().splitlines()
    ops.remove_combinations()
    assert "is gone" not in panel_text()


def test_a_missing_library_shows_and_harms_nothing(live, tmp_path):
    np.save(tmp_path / "expected.npy", film(live, FRAMES))
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "scene.blend"))
    script = f"""
import bpy, numpy
from scenes import *
bpy.ops.preferences.addon_enable(module=MODULE)
try:
    reopen({str(tmp_path / "scene.blend")!r})
    body = bpy.data.objects["Body"]
    before = users_data(body)
    film(body, [2, 9])
    assert "library cannot be loaded" in panel_text() and not ops.bake.poll()
    ops.remove_deformer()
    ops.remove_combinations()
    assert users_data(body) == before
    assert distance(film(body, {FRAMES}), numpy.load({str(tmp_path / "expected.npy")!r})) < 1e-5
    print("unharmed")
finally:
    bpy.ops.preferences.addon_disable(module=MODULE)
"""
    environment = os.environ | {"MYOFORM_LIBRARY": str(tmp_path / "absent.so")}
    done = subprocess.run(
        [sys.executable, "-c", script],
        cwd=Path(__file__).parent,
        env=environment,
        capture_output=True,
        text=True,
        timeout=60,
    )
    assert "unharmed" in done.stdout and "Traceback" not in done.stderr, done.stderr
