"""A character that is hidden or still costs no solve, and is right again as soon as anything shows it."""

from contextlib import contextmanager

import bpy
import pytest
from scenes import activate, animate, differing_pixels, distance, extension, film, ik_goal, link, ops, render, shown

FRAMES = [10, 3, 6]


@contextmanager
def no_work(monkeypatch):
    parts, calls = extension(), []
    bpy.context.view_layer.update()
    with monkeypatch.context() as patch:
        for owner, name in [(parts.ik.solver.Solver, "solve"), (parts.shapes.deformation.Deformation, "points")]:
            patch.setattr(owner, name, lambda *_, name=name: calls.append(name))
        yield
    assert not calls


def disable(obj, is_hidden):
    obj.hide_viewport = is_hidden


def hide(obj, is_hidden):
    obj.hide_set(is_hidden)


@pytest.mark.parametrize("way", [disable, hide])
def test_a_hidden_character(actor, way, monkeypatch, tmp_path):
    expected, pictures = film(actor, FRAMES), render(tmp_path, [5, 6], blur=False)
    for obj in (actor, actor.parent):
        way(obj, True)
    for _ in range(2):
        with no_work(monkeypatch):
            film(actor, FRAMES)
        assert "myoform_inputs" not in bpy.context.scene
        assert differing_pixels(render(tmp_path, [5, 6], blur=False), pictures) == 0
    bpy.context.scene.frame_set(FRAMES[0])
    way(actor, False)
    assert distance(shown(actor), expected[0]) < 1e-6 and distance(film(actor, FRAMES), expected) < 1e-6


@pytest.mark.parametrize("way", [disable, hide])
def test_a_hidden_mesh_that_a_visible_one_follows(actor, way):
    cloth = link("Cloth", actor.data.copy())
    for obj in (actor, actor.parent):
        way(obj, True)
    film(actor, FRAMES)
    cloth.modifiers.new("Wrap", "SHRINKWRAP").target = actor
    hidden = film(cloth, FRAMES)
    way(actor, False)
    assert distance(hidden, film(cloth, FRAMES)) < 1e-6 < distance(hidden[0], hidden[1])


def test_keyed_visibility(actor):
    expected = film(actor, FRAMES)
    actor.parent.hide_viewport = True
    animate(actor, "hide_viewport", {1: True, 3: False, 4: True, 6: False})
    for frame, points in zip(FRAMES, expected, strict=True):
        bpy.context.scene.frame_set(5)
        assert distance(shown(actor, frame), points) < 1e-6


def test_a_hidden_mesh_is_exported_as_it_moves(actor, tmp_path, capfd):
    actor.hide_set(True)
    activate(actor.parent)
    ops.export_rig(filepath=str(tmp_path / "rig.myo"))
    assert "The worst vertex is 0.00" in capfd.readouterr().out


def test_a_still_character_beside_a_moving_object(actor, monkeypatch):
    expected = shown(actor, 6)
    for obj in bpy.data.objects:
        obj.animation_data_clear()
    animate(link("Ball"), "location", {1: (0, 0, 0), 10: (1, 0, 0)})
    film(actor, [1, 2])
    with no_work(monkeypatch):
        assert distance(film(actor, FRAMES), [expected] * 3) < 1e-6


def test_a_character_after_its_last_key(actor, monkeypatch):
    moving, last = shown(actor, 6), shown(actor, 10)
    with no_work(monkeypatch):
        assert distance(film(actor, [11, 30, 12]), [last] * 3) == 0
    assert distance(shown(actor, 6), moving) == 0


def by_a_constraint(body):
    ball = link("Ball")
    animate(ball, "rotation_euler", {20: (0, 0, 0), 30: (1, 0, 0)})
    body.parent.pose.bones["upper"].constraints.new("COPY_ROTATION").target = ball


def by_a_driver(body):
    body.myoform.mesh.system.driver_add('["lean"]').driver.expression = "frame / 40"


def by_a_new_key(body):
    animate(ik_goal(body.parent, "tip"), "location", {30: (-0.5, 0, 1.2)})


@pytest.mark.parametrize("move", [by_a_constraint, by_a_driver, by_a_new_key])
def test_a_character_that_is_moved_after_its_last_key(actor, move):
    film(actor, [11, 12])
    move(actor)
    played = film(actor, [20, 25, 30])
    assert distance(played[0], played[2]) > 0.01
    for frame, points in zip([20, 25, 30], played, strict=True):
        bpy.context.scene.frame_set(1)
        assert distance(shown(actor, frame), points) < 1e-6


def test_a_change_of_frame_takes_back_what_was_not_keyed(actor):
    keyed = shown(actor, 11)
    ik_goal(actor.parent, "tip").location.x -= 0.5
    assert distance(shown(actor), keyed) > 0.1
    assert distance(shown(actor, 12), keyed) < 1e-6
