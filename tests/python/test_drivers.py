"""Drivers and correctives through the package. The interpolator is compared with NumPy, from the manual's formula."""

import json
import os
import re
import sys

import myoform
import numpy as np
import pytest
from support import PREFIX, ROOT, code_blocks, run

IDENTITY, AXIS = np.array([0, 0, 0, 1.0]), np.array([0, 0.6, 0.8])


def turn(*degrees):
    angle = np.linalg.norm(degrees)
    return np.append(np.array(degrees) / (angle or 1) * np.sin(np.radians(angle) / 2), np.cos(np.radians(angle) / 2))


def angle_between(first, second, by):
    if by == "both":
        return 2 * np.arccos(min(1, abs(first @ second)))
    if by == "twist":
        return 2 * (np.arctan2(first[:3] @ AXIS, first[3]) - np.arctan2(second[:3] @ AXIS, second[3]))
    bones = [AXIS + 2 * np.cross(q[:3], np.cross(q[:3], AXIS) + q[3] * AXIS) for q in (first, second)]
    return np.arccos(min(1, bones[0] @ bones[1]))


def reference(examples, pose, by):
    def distances(pose):
        chords = [[2 * np.sin(angle_between(a, b, by) / 2) for a, b in zip(pose, own, strict=True)] for own in centres]
        return np.linalg.norm(chords, axis=1)

    centres = [[IDENTITY] * len(pose), *examples]
    apart, count = np.array([distances(centre) for centre in centres]), len(centres)
    tip = apart[~np.eye(count, dtype=bool)].min() / 4
    system = np.block([[np.hypot(apart, tip), np.ones((count, 1))], [np.ones(count), 0]])
    weights = np.linalg.solve(system, [*np.hypot(distances(pose), tip), 1])[1:count]
    inside = np.clip((1 - (distances(pose)[1:] / np.maximum(apart[0, 1:], np.sqrt(2))) ** 2) / 0.75, 0, 1)
    return weights * inside**2 * (3 - 2 * inside)


def poses(rng, count, joints, degrees):
    return np.array([[turn(*rng.uniform(-degrees, degrees, 3)) for _ in range(joints)] for _ in range(count)])


def spread(rng, twists, joints):
    """Poses that twist by about these angles, and swing at random."""
    return [[turn(*AXIS * twist + np.cross(AXIS, rng.uniform(-60, 60, 3))) for _ in range(joints)] for twist in twists]


@pytest.mark.parametrize("by", ["both", "swing", "twist"])
@pytest.mark.parametrize("joints", [1, 3])
def test_the_weights_agree_with_numpy(by, joints):
    rng = np.random.default_rng(3)
    examples = spread(rng, [-90, -60, -30, 20, 45, 70, 100], joints)
    solver = myoform.Interpolator(examples, rests=[IDENTITY] * joints, axes=[AXIS] * joints, by=by)
    assert np.allclose([solver.solve(example) for example in examples], np.eye(7), atol=1e-9)
    assert not solver.solve([IDENTITY] * joints).any()
    for pose in poses(rng, 50, joints, 85):
        assert np.allclose(solver.solve(pose), reference(examples, pose, by), atol=1e-6)


@pytest.mark.parametrize("by", ["both", "swing", "twist"])
@pytest.mark.parametrize("gap", [1.5, 10])
def test_the_weights_are_bounded_and_continuous_however_close_two_examples_are(by, gap):
    rng = np.random.default_rng(5)
    along = AXIS if by == "twist" else np.array([1, 0, 0])
    examples = [*spread(rng, [-100, -40, 20, 110], 1), [turn(*along * 50)], [turn(*along * (50 + gap))]]
    solver = myoform.Interpolator(examples, rests=[IDENTITY], axes=[AXIS], by=by)
    for direction in [along, *rng.normal(size=(3, 3))]:
        sweep = np.linspace(0, 360, 3601)[:, None] * direction / np.linalg.norm(direction)
        weights = np.array([solver.solve([turn(*degrees)]) for degrees in sweep])
        assert weights.min() > -0.25 and weights.max() < 1.25
        assert np.abs(np.diff(weights, axis=0)).max() < 0.15 / gap


def test_a_slider_drives_a_joint_and_an_output():
    scene = myoform.Scene()
    scene.add_nodes([myoform.Node("jaw")])
    drive = {"weight": "open", "joints": [{"node": "jaw", "rotation": [30, 0, 0]}], "outputs": {"chin": 2}}
    scene.set_drivers({"format": "myoform-drivers-1", "sliders": ["open"], "drives": [drive]})
    assert json.loads(scene.drivers())["drives"][0]["outputs"] == {"chin": 2}
    instance = myoform.Instance(myoform.Rig(myoform.Scene.from_bytes(scene.to_bytes())))
    instance.set_sliders({"open": 0.5})
    instance.evaluate()
    assert instance.outputs() == {"chin": 1}
    assert np.allclose(instance.nodes()["rotation"][0], turn(15, 0, 0))
    with pytest.raises(myoform.Error, match=r'drives\[0\].joints\[0\].node.*"chin"'):
        scene.set_drivers({"format": "myoform-drivers-1", "drives": [drive | {"joints": [{"node": "chin"}]}]})


def test_correctives_are_added_listed_and_removed(figure):
    scene = myoform.Scene.load(figure)
    correctives, joint = myoform.Correctives(scene), scene.humanoid().parts["leftLowerArm"]
    sculpts = {}
    for name, pose in {"bent": {joint: turn(0, 80, 0)}, "half": {joint: turn(0, 45, 10)}}.items():
        points = correctives.extract(pose)
        points[::7] += 0.01
        correctives.add(name, pose, points)
        sculpts[name] = pose, points
    assert all(np.allclose(correctives.extract(pose), points, atol=5e-5) for pose, points in sculpts.values())
    correctives.remove("bent")
    (left,) = correctives.list()
    assert (left.name, left.by, left.meshes) == ("half", "both", (0,))
    assert np.allclose(correctives.extract(left.turns), sculpts["half"][1], atol=5e-5)


def test_the_manual_runs(tmp_path):
    script = "\n".join(code_blocks("drivers.md", "sh"))
    printed = run("bash", "-euc", script, cwd=tmp_path, PATH=f"{PREFIX}/bin:{os.environ['PATH']}")
    assert re.search(r"elbow_L: \d{3,} vertices move, by up to 0.0100", printed)
    run(sys.executable, "-c", *code_blocks("drivers.md", "python"), cwd=tmp_path, PYTHONPATH=ROOT / "plugins/python")
    scene = myoform.Scene.load(tmp_path / "demo/figure.myo")
    scene.set_drivers(*code_blocks("drivers.md", "json"))
    assert myoform.Rig(scene).warnings == []
