"""Keeping up a face, playing a take on it, and auditing it."""

import bpy
import numpy as np
import pytest
from scenes import activate, add_key, bump, coordinates, distance, link, ops, panel_text, sculpt, shown, slide

STROKE = bump((0, -0.15, 1.0), 0.3, (0.02, -0.05, 0.01))


def copy_of(obj, name, points):
    """A loose mesh with these points, which stands elsewhere."""
    mesh = bpy.data.meshes.new(name)
    mesh.from_pydata(points.tolist(), [], [polygon.vertices[:] for polygon in obj.data.polygons])
    copy = link(name, mesh)
    copy.location.x = 3
    return copy


@pytest.mark.parametrize("carry_through", [False, True])
def test_a_combo_keeps_its_sculpt_or_takes_the_change(tube, carry_through):
    ops.build()
    slide(tube, swell=1, lean=1)
    combo = sculpt(STROKE)
    slide(tube, lean=0)
    before = shown(tube)
    ops.sculpt()
    bpy.context.object.data.vertices[5].co.x += 0.1
    ops.commit_sculpt(carry_through=carry_through)
    change = shown(tube) - before
    slide(tube, lean=1)
    assert np.abs(change).max() == pytest.approx(0.1)
    assert distance(shown(tube), combo + change * carry_through) < 1e-5


def test_selected_meshes_become_sculpts_and_the_neutral(tube):
    ops.build()
    rest, mine = coordinates(tube.data.vertices), add_key(tube, "mine", STROKE)
    sculpts = {name: rest + size * STROKE(rest) for name, size in [("swell", 1), ("pout", 2), ("pout_swell", -1)]}
    activate(tube, *(copy_of(tube, name, points) for name, points in sculpts.items()))
    ops.add_sculpts()
    activate(tube, copy_of(tube, "older", rest * (1.1, 1, 1)))
    ops.set_neutral()
    for name, points in sculpts.items():
        slide(tube, swell="swell" in name, pout="pout" in name)
        assert distance(shown(tube), points + rest * (0.1, 0, 0)) < 1e-5
    assert distance(coordinates(mine.data) - coordinates(tube.data.vertices), STROKE(rest)) < 1e-6


def test_a_click_on_a_finding_poses_the_face_and_starts_the_sculpt(tube):
    for name in ("dent", "poke"):
        add_key(tube, name, bump((0, -0.15, 1.0), 0.25, (0, 0.25, 0)))
    ops.build()
    ops.audit()
    assert "dent_poke" in panel_text().splitlines()
    ops.fix_finding(index=0)
    system, copy = tube.myoform.mesh.system, bpy.context.object
    assert (system["dent"], system["poke"], system["swell"], copy.myoform.sculpt.source) == (1, 1, 0, tube)
    copy.data.vertices.foreach_set("co", coordinates(tube.data.shape_keys.key_blocks["dent"].data).ravel())
    ops.commit_sculpt()
    ops.audit()
    assert "dent_poke" not in panel_text().split("Audit")[-1]


def test_a_take_keys_the_sliders_and_the_head_unless_the_body_is_animated(human, tmp_path):
    ops.build()
    rig, system, path = human.parent, human.myoform.mesh.system, tmp_path / "take.csv"
    path.write_text("Time,JawOpen,HeadYaw\n0,0,0\n1,1,0.5\n")
    bpy.context.scene.render.fps, head = 10, rig.pose.bones["Head"]
    bpy.context.scene.frame_set(6)
    animated = head.matrix.copy()
    ops.import_take(filepath=str(path))
    bpy.context.scene.frame_set(6)
    assert system["jawOpen"] == pytest.approx(0.5) and head.matrix == animated

    rig.animation_data_clear()
    for bone in rig.pose.bones:
        bone.matrix_basis.identity()
    ops.import_take(filepath=str(path), frame_start=11)
    bpy.context.scene.frame_set(21)
    turn = (rig.matrix_world @ head.matrix @ (rig.matrix_world @ head.bone.matrix_local).inverted()).to_euler()
    assert turn[:] == pytest.approx((0, 0, 0.5), abs=1e-4)
