"""Where the extension is missing or fails, Blender skins the mesh, and marks it if that is not all of it."""

import bpy
import numpy as np
import pytest
from figures import turn
from scenes import (
    animate,
    distance,
    film,
    is_marked,
    linked,
    ops,
    override,
    panel_text,
    render,
    reopen,
    without_extension,
)

FRAMES = [10, 3, 6]


def body():
    return next(obj for obj in bpy.context.scene.objects if obj.vertex_groups)


def keyed_slider(obj):
    animate(obj.myoform.mesh.system, '["swell"]', {1: 0.0, 10: 1.0})


def mush(obj):
    obj.myoform.mesh.use_mush = True


def goal(obj):
    ops.set_up_ik()
    ops.switch_to_ik()


@pytest.mark.parametrize("is_override", [False, True])
@pytest.mark.parametrize("more", [None, keyed_slider, mush, goal])
def test_a_file_without_the_extension(tube, more, is_override, tmp_path):
    tube.modifiers["Armature"].use_deform_preserve_volume = True
    tip = tube.parent.pose.bones["tip"]
    tip.rotation_quaternion = turn(0, 0.3, 0)
    skinned = film(tube, FRAMES)
    ops.build()
    ops.add_deformer()
    if more:
        more(tube)
    live = film(tube, FRAMES)
    if is_override:
        # Only the override has this pose.
        tip.rotation_quaternion = turn(0, 0, 0)
        override(linked(tmp_path / "hero.blend")).parent.pose.bones["tip"].rotation_quaternion = turn(0, 0.3, 0)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "scene.blend"))
    assert distance(film(body(), FRAMES), live) < 1e-6 and not is_marked(body())
    with without_extension():
        for _ in range(2):
            assert distance(film(body(), FRAMES), skinned) < 1e-5 and is_marked(body()) == bool(more)
            reopen(tmp_path / "scene.blend", save=True)
    assert distance(film(body(), FRAMES), live) < 1e-6 and not is_marked(body())
    reopen(tmp_path / "scene.blend")
    assert distance(film(body(), FRAMES), live) < 1e-6 and not is_marked(body())


def test_the_mark_shows_in_a_render(actor, tmp_path):
    def colour():
        render(tmp_path, [5], blur=False)
        pixels = np.reshape(bpy.data.images.load(str(tmp_path / "5.png")).pixels[:], (-1, 4))
        return pixels[pixels[:, 3] == 1, :3].mean(axis=0)

    assert colour().max() < 0.1
    with without_extension():
        red, green, blue = colour()
    assert min(red, blue) > green + 0.2


def test_a_failure_falls_back_until_it_is_mended(tube):
    skinned = film(tube, FRAMES)
    ops.add_deformer()
    own = tube.myoform.mesh
    own.use_mush, own.mush_group = True, "absent"
    assert distance(film(tube, FRAMES), skinned) < 1e-6 and is_marked(tube) and "absent" in panel_text()
    own.mush_group = ""
    assert 1e-3 < distance(film(tube, FRAMES), skinned) < 0.1 and not is_marked(tube)


@pytest.mark.parametrize("more", [None, keyed_slider])
def test_a_linked_character_without_an_override(tube, more, tmp_path):
    skinned = film(tube, FRAMES)
    ops.build()
    ops.add_deformer()
    if more:
        more(tube)
    linked(tmp_path / "hero.blend")
    assert distance(film(body(), FRAMES), skinned) < 1e-6 and is_marked(body()) == bool(more)
