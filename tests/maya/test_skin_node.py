import json
from concurrent.futures import ThreadPoolExecutor

import nodes
import numpy as np
import pytest
from nodes import Node
from numpy.linalg import inv
from numpy.testing import assert_allclose, assert_array_equal
from reference import apply, linear_skin, random_matrix
from support import external

RECORDED = ["dq_weights_10", "dq_weights_18", "dual_quaternion", "dual_quaternion_scale"]
RECORDED += ["kenney_character_4", "mixed_inherit_mode_4"]
INFLUENCES = [2, 3, 40, 1000]


@pytest.mark.parametrize("name", RECORDED)
def test_it_reproduces_mayas_own_results(name):
    case = json.loads(external(f"data/fbx/flat/maya_{name}.json").read_text())
    random = np.random.default_rng(1)
    bound_at = random_matrix(random)
    method = ["Linear", "DualQuaternion", "BlendedDqLinear"].index(case["method"])
    node = Node("myoSkin", {"skinningMethod": method, "geomMatrix": bound_at})
    for joint, rows in enumerate(case["skin_matrices_3x4_row_major"]):
        bind = random_matrix(random)
        node.set(f"bindPreMatrix[{3 * joint + 1}]", bind)
        node.set(f"matrix[{3 * joint + 1}]", np.reshape([*rows, 0, 0, 0, 1], (4, 4)) @ inv(bind))
    for vertex, pairs in enumerate(case["weights_joint_weight_pairs"]):
        for joint, weight in zip(pairs[::2], pairs[1::2], strict=True):
            node.set(f"weightList[{vertex}].weights[{3 * joint + 1}]", weight)
    for vertex, share in enumerate(case["dq_blend"] or ()):
        if share:
            node.set(f"blendWeights[{vertex}]", share)

    expected = np.array(case["maya_positions"])
    rest = apply(inv(bound_at), np.array(case["rest_positions"]))
    error = np.linalg.norm(apply(bound_at, node.deform(rest)) - expected, axis=1).max()
    assert error < 1e-6 * np.ptp(expected, axis=0).max()


class Limb:
    """A myoSkin with gaps between its influences."""

    def __init__(self, count=37):
        random = self.random = np.random.default_rng(2)
        self.points = random.uniform(-2, 2, (count, 3))
        self.weights = random.uniform(0, 1, (count, 4)) * (random.uniform(size=(count, 4)) < 0.6)
        self.weights[:, 0] += 0.1
        self.binds, self.worlds = ([random_matrix(random) for _ in INFLUENCES] for _ in range(2))
        self.node = Node("myoSkin")
        for index, bind, world in zip(INFLUENCES, self.binds, self.worlds, strict=True):
            self.node.set(f"bindPreMatrix[{index}]", bind)
            self.node.set(f"matrix[{index}]", world)
        for vertex, column in zip(*self.weights.nonzero(), strict=True):
            self.node.set(f"weightList[{vertex}].weights[{INFLUENCES[column]}]", self.weights[vertex, column])

    def expected(self):
        return linear_skin(self.points, self.weights, np.matmul(self.worlds, self.binds))

    def check(self):
        assert_allclose(self.node.deform(self.points), self.expected(), atol=2e-5)


def test_a_driven_bind_matrix_is_read_every_time():
    limb = Limb()
    limb.check()
    limb.binds[2] = random_matrix(limb.random)
    limb.node.set("bindPreMatrix[40]", limb.binds[2], notice=None)
    limb.check()


@pytest.mark.parametrize("is_mesh", [True, False])
def test_a_subset_takes_its_weights_by_vertex(is_mesh):
    limb, members = Limb(), [30, 3, 4, 17, 36]
    expected = limb.points.copy()
    expected[members] = limb.expected()[members]
    assert_allclose(limb.node.deform(limb.points, members, is_mesh=is_mesh), expected, atol=2e-5)
    assert_array_equal(limb.node.deform(limb.points, [], is_mesh=is_mesh), limb.points)


@pytest.mark.parametrize("envelope", [0.25, -0.5, 1.5])
def test_a_transformed_mesh_returns_to_its_own_space(envelope):
    limb = Limb()
    bound_at = random_matrix(limb.random)
    limb.node.set("geomMatrix", bound_at)
    limb.node.set("envelope", envelope)
    limb.weights[5] = 1
    for index in INFLUENCES:
        limb.node.set(f"weightList[5].weights[{index}]", 0)
    skinned = linear_skin(limb.points, limb.weights, inv(bound_at) @ np.matmul(limb.worlds, limb.binds) @ bound_at)
    skinned[5] = limb.points[5]
    found = limb.node.deform(limb.points)
    assert_allclose(found, limb.points + envelope * (skinned - limb.points), atol=1e-4)
    assert_array_equal(found[5], limb.points[5])


def test_envelope_zero_and_a_new_node_are_exact():
    limb = Limb()
    limb.node.set("envelope", 0)
    assert_array_equal(limb.node.deform(limb.points), limb.points)
    assert_array_equal(Node("myoSkin").deform(limb.points), limb.points)


@pytest.mark.parametrize("notice", ["dirty", "pre-evaluation"])
def test_weights_are_read_again_only_when_they_change(notice):
    limb = Limb()
    for _ in range(3):
        limb.worlds[0] = random_matrix(limb.random)
        limb.node.set("matrix[2]", limb.worlds[0], notice)
        limb.check()
    assert limb.node.reads("weightList") == 1
    limb.weights[7, 3] = 5
    limb.node.set("weightList[7].weights[1000]", 5, notice)
    limb.check()
    limb.check()
    assert limb.node.reads("weightList") == 2


@pytest.mark.parametrize(
    ("plug", "value", "count", "message"),
    [
        ("boundVertexCount", 37, 38, "the mesh has 38 vertices, but was bound with 37"),
        ("boundVertexCount", 0, 30, "the mesh has 30 vertices, but vertex 36 has weights"),
        ("weightList[4000000000].weights[2]", 1, 37, "vertex 4000000000 has weights"),
        ("weightList[3].weights[9]", 1, 37, "matrix[9] has weights, but no joint"),
        ("weightList[3].weights[2]", np.nan, 37, "weightList[3].weights[2] is negative or not finite"),
        ("matrix[40]", np.full((4, 4), np.inf), 37, "finite"),
        ("geomMatrix", np.zeros((4, 4)), 37, "geomMatrix has no inverse"),
        ("skinningMethod", 9, 37, "method"),
    ],
)
def test_bad_input_warns_once_and_passes_through(plug, value, count, message):
    limb = Limb()
    limb.check()
    limb.node.set(plug, value)
    points = limb.random.uniform(size=(count, 3))
    for frame in range(3):
        assert_array_equal(limb.node.deform(points), points)
        assert limb.node.was_dirty == (frame == 0)
    [warning] = nodes.messages()
    assert message in warning


def test_it_recovers_and_warns_of_the_next_fault():
    limb = Limb()
    for _ in range(2):
        limb.node.deform(limb.points[:9])
        assert len(nodes.messages()) == 1
        limb.check()


def test_frames_in_any_order_and_context_give_the_same_bits():
    limb = Limb(200)
    limb.node.set("skinningMethod", 1)
    limb.node.connect("weightList[0].weights[3]")
    frames = [(random_matrix(limb.random), limb.random.uniform(1, 9)) for _ in range(24)]

    def evaluate(node, frame):
        # As in the background of cached playback, where nothing tells the node of an animated weight.
        node.set("matrix[3]", frames[frame][0], notice=None)
        node.set("weightList[0].weights[3]", frames[frame][1], notice=None)
        return node.deform(limb.points)

    in_order = [evaluate(limb.node, frame) for frame in range(24)]
    shuffled = limb.random.permutation(24)
    with ThreadPoolExecutor(4) as threads:
        found = list(threads.map(evaluate, [limb.node.background() for _ in shuffled], shuffled))
    assert_array_equal(found, np.array(in_order)[shuffled])

    limb.node.connect("weightList[0].weights[3]", False)
    reads = limb.node.reads("weightList")
    for _ in range(3):
        limb.node.deform(limb.points)
    assert limb.node.reads("weightList") == reads + 1


def entries(vertices, influences, weights):
    listed = np.empty(len(vertices), nodes.WEIGHT)
    listed["vertex"], listed["influence"], listed["weight"] = vertices, influences, weights
    return listed.tobytes().hex()


@pytest.mark.parametrize(("array", "influences"), [("weightList", [2, 40, 3]), ("blendWeights", 0)])
def test_one_command_sets_weights_exactly_and_can_be_undone(array, influences):
    node, vertices, weights = Node("myoSkin"), [1, 7, 70000], [0.1, 1 / 3, 1e-300]
    assert node.run("myoSetWeights", f"node.{array}", entries(vertices, influences, weights)) == ""
    assert node.get("weightList[7].weights[40]" if influences else "blendWeights[7]") == 1 / 3
    for is_redo in (False, True):
        assert nodes.double.undo(node, is_redo)
        assert node.run("myoGetWeights", f"node.{array}") == entries(
            vertices, influences, np.multiply(weights, is_redo)
        )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["node.weightList"], "expected 2 arguments"),
        (["node.envelope", ""], "is not an array plug"),
        (["node.absent", ""], "is not an array plug"),
        (["node.weightList", "0" * 33], "32 hexadecimal digits"),
        (["node.weightList", "0" * 63 + "g"], "32 hexadecimal digits"),
    ],
)
def test_a_bad_command_sets_nothing(arguments, message):
    node = Node("myoSkin")
    assert node.run("myoSetWeights", *arguments) is None
    assert message in nodes.messages()[0]
    assert node.run("myoGetWeights", "node.weightList") == ""


@pytest.mark.parametrize("method", [0, 1])
def test_mayas_threads_give_the_bits_of_one(method):
    random, count = np.random.default_rng(4), 40_001
    node = Node("myoSkin", {"skinningMethod": method} | {f"matrix[{at}]": random_matrix(random) for at in range(4)})
    weights = entries(
        np.arange(2 * count) // 2, random.integers(0, 2, 2 * count) * 2 + [0, 1] * count, random.random(2 * count)
    )
    node.run("myoSetWeights", "node.weightList", weights)
    points = random.normal(size=(count, 3))
    assert np.abs(nodes.on_any_threads(lambda: node.deform(points)) - points).min() > 0
