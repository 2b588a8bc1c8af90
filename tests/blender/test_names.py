"""Names as real files have them, and the shape keys that an artist has modelled under them."""

import numpy as np
import pytest
from mathutils import Matrix
from scenes import add_key, animate, bump, coordinates, distance, extension, keyframes, ops, sculpt, shown, slide

LEFT, STROKE = bump((0.15, 0, 1), 0.2, (0.05, 0.01, 0)), bump((0, -0.15, 1.0), 0.3, (0.02, -0.05, 0.01))


def points(body, name):
    return coordinates(body.data.shape_keys.key_blocks[name].data)


@pytest.mark.parametrize(
    ("left", "right"), [("blink.L", "blink.R"), ("blink_L", "blink_R"), ("eyeBlinkLeft", "eyeBlinkRight")]
)
def test_sides_mirror_and_a_modelled_side_is_kept_once(tube, left, right, capfd):
    add_key(tube, left, LEFT)
    modelled = coordinates(add_key(tube, right, STROKE).data)
    ops.build()
    ops.mirror(side="LEFT")
    rest = coordinates(tube.data.vertices)
    assert distance(points(tube, right), rest + LEFT(rest * (-1, 1, 1)) * (-1, 1, 1)) < 1e-6
    assert distance(points(tube, f"{right}.old"), modelled) == 0 and f"{right}.old" in capfd.readouterr().out
    with pytest.raises(RuntimeError, match="Nothing to mirror"):
        ops.mirror(side="LEFT")
    slide(tube, **{left: 1})
    sculpt(STROKE)
    ops.mirror(side="LEFT")
    assert len(tube.data.shape_keys.key_blocks) == 6


def test_numbered_variants_are_asked_about_and_the_reading_is_shown(tube):
    for name in ("swell_50", "lean_2", "lean_3", "swell_lean"):
        add_key(tube, name, STROKE)
    with pytest.raises(RuntimeError, match=r"lean_2.*numbered variant"):
        ops.build()
    assert extension().shapes.inference.read(tube, "*", "*_?").lines() == [
        "4 sliders, and 2 in-betweens, negative sides and combos",
        "swell_50: swell at 50%",
        "swell_lean: lean at 100% and swell at 100%",
    ]
    ops.build(sliders="*_?")
    assert "lean_2" in tube.myoform.mesh.system


def test_new_shapes_spare_the_keys_that_were_modelled_since(tube):
    ops.build()
    modelled = [coordinates(add_key(tube, name, LEFT).data) for name in ("swell_50", "lean_swell")]
    ops.add_in_between(kind="SLIDER", name="swell", position=0.5)
    slide(tube, swell=0.5)
    assert distance(shown(tube), modelled[0]) < 1e-6
    slide(tube, swell=1, lean=1)
    assert distance(sculpt(STROKE), shown(tube)) < 1e-5
    assert distance([points(tube, "swell_50"), points(tube, "lean_swell.old")], modelled) == 0


def test_an_import_spares_modelled_keys_and_animated_sliders(tube, tmp_path):
    ops.build(pattern="swell")
    ops.export_combinations(filepath=str(tmp_path / "face.smpx"))
    ops.add_slider(name="lean")
    system, exported = tube.myoform.mesh.system, points(tube, "swell")
    animate(system, '["lean"]', {1: 0.0, 10: 1.0})
    tube.data.shape_keys.key_blocks["swell"].data[0].co.x += 0.1
    modelled, keys = points(tube, "swell"), keyframes(system)
    ops.import_combinations(filepath=str(tmp_path / "face.smpx"))
    assert distance([points(tube, "swell"), points(tube, "swell.old")], [exported, modelled]) < 1e-6
    assert keyframes(system) == keys and system.myoform.system.sliders.keys() == ["swell"]


@pytest.mark.parametrize("scale", [1, 0.01])
def test_the_width_of_a_split_is_in_the_scenes_units(tube, scale):
    tube.data.shape_keys.key_blocks["swell"].name = "swell_X"
    tube.data.transform(Matrix.Scale(1 / scale, 4), shape_keys=True)
    tube.scale = (scale,) * 3
    ops.build()
    ops.split(width=0.2)
    rest = coordinates(tube.data.vertices)
    whole, left = (np.linalg.norm(points(tube, name) - rest, axis=1) for name in ("swell_X", "swell_L"))
    moved = whole > 0.01 * whole.max()
    sides, shares = rest[moved, 0] * scale, left[moved] / whole[moved]
    assert np.array_equal((shares > 1e-3) & (shares < 0.999), np.abs(sides) < 0.1)
