"""A GLB that carries the rig, and binding an engine's copy of it."""

import myoform
import numpy as np
import pytest
from support import FORMAT_1


def test_a_saved_glb_is_the_whole_rig(tmp_path):
    scene = myoform.Scene.load(FORMAT_1)
    notes = scene.save(tmp_path / "rig.GLB")
    assert any("the rig inside it is exact" in note for note in notes)
    assert myoform.Scene.load(tmp_path / "rig.GLB").to_bytes() == scene.to_bytes()
    assert scene.save(tmp_path / "rig.myo") == []


def test_poses_weights_and_vertices_reach_an_engine_and_come_back():
    scene = myoform.Scene.load(FORMAT_1)
    rig, adapter = myoform.Rig(scene), myoform.Adapter(scene)
    pose, values = myoform.sample_clip(rig, 0.5)
    assert values[:4].tolist() == [0, 0.5, 0.125, 0.5]
    nodes = adapter.to_gltf(pose)
    assert nodes["rotation"][2] != pytest.approx(pose["rotation"][2], abs=0.1)
    np.testing.assert_allclose(adapter.to_rig(nodes)["rotation"][1:7], pose["rotation"][1:7], atol=1e-5)
    assert adapter.target_weights([0.625, -0.5]).tolist() == [0.75, 0.25, 0.5]

    # Vertices 0 and 4 are in one place.
    myoform.split_hard_edges(scene)
    points = scene.mesh().points[[2, 3, 4, 0, 1]]
    assert myoform.match_vertices(scene, points, [[2, 1, 0], [3, 4, 0]]).tolist() == [2, 3, 4, 0, 1]
