import json

import nodes
import numpy as np
import pytest
from nodes import Node
from numpy.linalg import norm
from numpy.testing import assert_allclose, assert_array_equal
from reference import joint_matrix, random_matrix, rotation, scaling, translation

# Children come before their parents, with gaps.
JOINTS = [9, 4, 2]


class Arm:
    """Its own forward kinematics is Maya's formula, not the library's."""

    def __init__(self, seed=0, *, is_plain=False, **setup):
        random = np.random.default_rng(seed)
        amount = 0 if is_plain else 1
        self.parent = np.eye(4) if is_plain else random_matrix(random, scale=(3, 3))
        self.translates = [(0, 0, 0), (4, 0, 0), (4, 0, 0)]
        self.rotates = np.array([(0, 0, -0.5), (0, 0, 1), (0, 0, 0)])
        self.scales = [(1 + amount / 2,) * 3, (1, 1, 1), (1, 1, 1)]
        self.orients, self.axes = amount * random.uniform(-0.3, 0.3, (2, 3, 3))
        self.orders = [amount * (seed + joint) % 6 for joint in range(3)]
        setup = {"format": "myoform-ik-1", "handles": [{"node": "wrist"}]} | setup
        self.node = Node("myoIk", {"setup": json.dumps(setup), "parentMatrix": self.parent})
        for rank, (index, name) in enumerate(zip(JOINTS, ["shoulder", "elbow", "wrist"], strict=True)):
            values = {"jointName": name, "jointParent": [-1, *JOINTS][rank], "jointRotateOrder": self.orders[rank]}
            values |= {"jointOrient": self.orients[rank], "jointRotateAxis": self.axes[rank]}
            values |= {
                "restTranslate": self.translates[rank],
                "restRotate": self.rotates[rank],
                "restScale": self.scales[rank],
            }
            for attribute, value in values.items():
                self.node.set(f"joints[{index}].{attribute}", value)

    def solved(self):
        return np.array([self.node.get(f"outRotate[{index}]") for index in JOINTS])

    def worlds(self, rotates=None):
        rotates, worlds = self.solved() if rotates is None else rotates, [self.parent]
        fields = self.translates, rotates, self.scales, self.orients, self.axes, self.orders, [(1, 1, 1), *self.scales]
        for joint in zip(*fields, strict=False):
            worlds.append(worlds[-1] @ joint_matrix(*joint))
        return np.array(worlds[1:])

    def positions(self):
        return self.worlds()[:, :3, 3]


@pytest.mark.parametrize("seed", range(6))
def test_the_rotations_reach_the_goal_in_every_rotate_order(seed):
    arm = Arm(seed)
    goal = arm.worlds(arm.rotates + np.random.default_rng(seed).uniform(-0.4, 0.4, (3, 3)))[2]
    arm.node.set("goals[0].goalMatrix", goal)
    arm.node.set("goals[0].goalUseOrientation", True)
    assert_allclose(arm.worlds()[2], goal, atol=2e-3)
    assert np.abs(arm.solved() - arm.rotates).max() < 1.5
    assert_allclose(arm.node.get("outTranslate[4]"), (4, 0, 0))


def test_without_a_goal_the_input_pose_comes_back_exactly():
    arm, turned = Arm(1), (7.0, 0.2, -0.3)
    arm.node.set("pose[4].poseRotate", turned)
    arm.node.set("pose[4].poseTranslate", (4, 0, 0))
    assert_array_equal(arm.solved(), [arm.rotates[0], turned, arm.rotates[2]])
    arm.node.set("goals[0].goalBlend", 0)
    assert_array_equal(arm.solved(), [arm.rotates[0], turned, arm.rotates[2]])


def test_the_elbow_faces_the_pole():
    arm = Arm(is_plain=True)
    for plug, value in {"Matrix": translation((6, 0, 0)), "PoleMatrix": translation((3, -1, 9)), "UsePole": 1}.items():
        arm.node.set(f"goals[0].goal{plug}", value)
    elbow = arm.positions()[1, 1:]
    assert elbow @ (-1, 9) / norm(elbow) / norm((-1, 9)) > 0.99


def test_limits_hold_and_the_miss_is_reported():
    hinge = {"node": "elbow", "euler": {"order": "xyz", "x": [0, 0], "y": [0, 0], "z": [0, 90]}}
    arm = Arm(is_plain=True, joints=[hinge])
    arm.node.set("goals[0].goalMatrix", translation((2, 0, 0)))
    assert_allclose(arm.solved()[1], (0, 0, np.pi / 2), atol=1e-6)
    assert arm.node.get("residual") == pytest.approx(norm(arm.positions()[2] - (2, 0, 0)))


@pytest.mark.parametrize(
    ("kind", "matrix", "clearance"),
    [
        (0, translation((6, 2, 0)) @ scaling(1.2), lambda point: norm(point - (6, 2, 0)) - 1.2),
        (
            1,
            translation((6, 2, -3)) @ rotation((np.pi / 2, 0, 0)) @ scaling((1.2, 5, 1.2)),
            lambda p: norm(p[:2] - (6, 2)) - 1.2,
        ),
        (2, translation((0, 1, 0)) @ rotation((np.pi, 0, 0)) @ scaling(4), lambda point: 1 - point[1]),
    ],
)
def test_a_sphere_stops_at_an_obstacle(kind, matrix, clearance):
    arm = Arm(is_plain=True, spheres=[{"node": "wrist", "radius": 0.5}])
    arm.node.set("goals[0].goalMatrix", translation((6, 1.5, 0)))
    assert clearance(arm.positions()[2]) < 0
    arm.node.set("obstacles[3].obstacleType", kind)
    arm.node.set("obstacles[3].obstacleMatrix", matrix)
    assert clearance(arm.positions()[2]) == pytest.approx(0.5, abs=5e-3)


def test_push_out_needs_no_goal():
    arm = Arm(is_plain=True, spheres=[{"node": "wrist", "radius": 0.5}])
    arm.node.set("obstacles[0].obstacleType", 2)
    assert arm.positions()[2, 1] < 0.1
    arm.node.set("pushOut", True)
    assert arm.positions()[2, 1] > 0.499


def test_a_drag_swings_the_elbow_round_smoothly_until_the_time_changes():
    arm = Arm(is_plain=True)
    arm.node.set("goals[0].goalMatrix", translation((6, 0, 0)))
    arm.node.set("goals[0].goalUsePole", True)

    def elbow(height):
        arm.node.set("goals[0].goalPoleMatrix", translation((3, height, 0.01)))
        return arm.positions()[1]

    dragged = np.array([elbow(height) for height in np.linspace(-0.5, 0.5, 11)])
    assert norm(np.diff(dragged, axis=0), axis=1).max() < 0.31
    assert dragged[0, 1] < -2.5 and dragged[-1, 1] < 1
    nodes.double.set_frame(-1)
    assert elbow(0.5)[1] > 2.5


def test_frames_in_any_order_give_the_same_bits():
    arm, random = Arm(2), np.random.default_rng(7)
    goals = [arm.worlds(arm.rotates + random.uniform(-1, 1, (3, 3)))[2] for _ in range(10)]

    def evaluate(frame):
        nodes.double.set_frame(int(frame))
        arm.node.set("goals[0].goalMatrix", goals[frame], "pre-evaluation")
        return arm.solved()

    in_order = np.array([evaluate(frame) for frame in range(10)])
    assert arm.node.reads("joints") == 1
    arm.node, shuffled = arm.node.background(), random.permutation(10)
    assert_array_equal([evaluate(frame) for frame in shuffled], in_order[shuffled])


@pytest.mark.parametrize(
    ("plug", "value", "message"),
    [
        ("setup", '{"format": "myoform-ik-1", "handles": [{"node": "toe"}]}', "toe"),
        ("setup", "[", "line"),
        ("joints[4].jointParent", 5, "joints[4]: its parent 5 is missing"),
        ("joints[9].jointParent", 2, "node"),
        ("goals[1].goalBlend", 1, "goals[1] has no handle: the set-up has 1"),
        ("goals[0].goalMatrix", translation((np.nan, 0, 0)), "finite"),
    ],
)
def test_bad_input_warns_once_and_passes_the_pose_through(plug, value, message):
    arm = Arm()
    arm.node.set("goals[0].goalMatrix", translation((1, 2, 3)))
    assert np.abs(arm.solved() - arm.rotates).max() > 0.1
    arm.node.set(plug, value)
    for frame in range(3):
        arm.node.set("goals[0].goalWeight", 1 + frame)
        assert_array_equal(arm.solved(), arm.rotates)
    [warning] = nodes.messages()
    assert message in warning
