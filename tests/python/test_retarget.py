"""Motion from one skeleton on another."""

import myoform
import numpy as np
import pytest
from myoform import Instance, Rig, Scene
from support import ROOT

ARM = ROOT / "tests/data/formats/arm.bvh"


def positions(scene, clip, time):
    instance = Instance(Rig(scene))
    instance.sample(time, clip)
    instance.evaluate()
    return instance.world_matrices()[:, :3, 3]


@pytest.fixture
def doubled():
    nodes, scene = Scene.load(ARM).nodes(), Scene()
    for node in nodes:
        node.translation = [2 * x for x in node.translation]
    scene.add_nodes(nodes)
    return scene


def test_a_skeleton_of_twice_the_size_moves_twice_as_far(doubled):
    motion = Scene.load(ARM)
    result = doubled.retarget(motion)
    assert (result.clip, result.map, result.quality) == (0, {0: 0, 1: 1, 2: 2}, None)
    assert result.scale == pytest.approx(2)
    np.testing.assert_allclose(positions(doubled, 0, 0.08), 2 * positions(motion, 0, 0.08), atol=1e-5)


def test_a_map_overrides_the_matching_and_a_bad_one_adds_no_clip(doubled):
    motion = Scene.load(ARM)
    with pytest.raises(myoform.Error, match="knee"):
        doubled.retarget(motion, joint_map={"format": "myoform-map-1", "joints": {"knee": "elbow"}})
    assert not doubled.names("clip")
    assert doubled.retarget(motion, joint_map={"format": "myoform-map-1", "joints": {"wrist": None}}).map == {
        0: 0,
        1: 1,
    }


def test_a_humanoid_is_cleaned_and_measured(figure):
    scene = Scene.load(figure)
    before, after = scene.retarget(Scene.load(figure)).quality
    # The figure's own clip is clean already, and pinning its soles may sink a sphere by a fraction of a millimetre.
    assert before.penetration < 1e-3 and after.penetration < 1e-3 and after.planted > 0.8
    assert scene.retarget(Scene.load(figure), clean=False).quality is None


def test_a_humanoid_is_recognised_and_its_first_frame_can_be_dropped(figure, doubled):
    scene = Scene.load(figure)
    found = scene.humanoid()
    assert (found.basis, found.up, doubled.humanoid()) == ("names", (0, 1, 0), None)
    assert scene.nodes()[found.parts["leftHand"]].parent == found.parts["leftLowerArm"]
    kept, dropped = (scene.retarget(Scene.load(figure), clean=False, first_frame=what) for what in ("keep", "drop"))
    assert (kept.skipped_calibration, dropped.skipped_calibration) == (False, True)
    assert scene.clip(kept.clip).end - scene.clip(dropped.clip).end == pytest.approx(scene.clip(0).frame_time)
    assert "not both humanoids" in doubled.retarget(Scene.load(ARM)).notes[0]
