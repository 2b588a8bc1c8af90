"""A GLB that carries its rig is an ordinary GLB to readers that know nothing of that."""

import json
from pathlib import Path

import bpy
import numpy as np
import pytest
from baking import errors_of, myoform, public
from support import ROOT, run
from test_round_trip import gap, import_glb, shown_points, without_animation


@pytest.mark.parametrize(
    "name", ["gltf/makehuman_arkit52.glb", "gltf/Fox.glb", "fbx/maya_blend_inbetween_7500_ascii.fbx"]
)
def test_other_readers_show_it_and_we_read_the_rig_back(name, tmp_path):
    parts = [ROOT / "examples/arkit52.json"] * ("arkit" in name)
    whole, baked = tmp_path / "rig.glb", tmp_path / "baked.glb"
    for output in (whole, tmp_path / "rig.myo"):
        myoform("compile", public(name), *parts, "-o", output)
    myoform("compile", whole, "-o", tmp_path / "back.myo")
    assert (tmp_path / "back.myo").read_bytes() == (tmp_path / "rig.myo").read_bytes()
    assert errors_of(whole) == []

    myoform("bake", tmp_path / "rig.myo", "-o", baked)
    assert b"MYOFORM_rig" in whole.read_bytes() and b"MYOFORM_rig" not in baked.read_bytes()
    command = ["node", Path(__file__).with_name("compare.cjs"), baked, whole]
    found = json.loads(run(*command))
    # The fox has no normals, so it gets smooth ones.
    smooth = [each.replace('["flatShading",true]', '["flatShading",false]') for each in found["surfaces"][0]]
    assert smooth and found["surfaces"][1] == smooth
    assert (found["position"], found["normal"], found["clips"][1]) == (0, 0, found["clips"][0])

    expected = np.concatenate([mesh["positions"] for mesh in json.loads(myoform("eval", whole, "--json"))["meshes"]])
    # Blender's Z is up, and Maya's file is in centimetres.
    shown = (
        shown_points(import_glb(without_animation(whole)))[:, [0, 2, 1]] * [1, 1, -1] * (100 if "fbx" in name else 1)
    )
    assert gap(shown, expected) < 1e-4 * np.ptp(expected, axis=0).max()
    assert "Fox" not in name or len(bpy.data.images) == 1


def test_the_stored_file_is_valid():
    assert errors_of(ROOT / "tests/data/rigs/extension-1.glb") == []
