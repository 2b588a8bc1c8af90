"""Each stage alone, against NumPy."""

import json
import tracemalloc

import myoform
import numpy as np
import pytest
from myoform import Goal, Node
from support import ROOT

COUNT = 60_001


@pytest.fixture(scope="module")
def body():
    rng = np.random.default_rng(1)
    dense = rng.random((COUNT, 6)) * (rng.random((COUNT, 6)) < 0.5) + np.eye(6)[0] * 0.1
    matrices = np.tile(np.eye(4), (6, 1, 1))
    matrices[:, :3] += rng.normal(0, 0.2, (6, 3, 4))
    normals = rng.normal(size=(COUNT, 3))
    normals /= np.linalg.norm(normals, axis=1, keepdims=True)
    skinner = myoform.Skinner(myoform.Weights.from_dense(dense))
    return skinner, dense, matrices, rng.random((COUNT, 3), np.float32), normals.astype(np.float32)


def test_linear_skinning_is_the_weighted_sum_of_the_matrices(body):
    skinner, dense, matrices, points, _ = body
    blended = np.einsum("vj,jab->vab", dense / dense.sum(axis=1, keepdims=True), matrices)
    expected = np.einsum("vab,vb->va", blended[:, :3, :3], points) + blended[:, :3, 3]
    for given in (matrices, matrices[:, :3].astype(np.float32), matrices.tolist()):
        np.testing.assert_allclose(skinner.deform(given, points), expected, atol=3e-6)
    assert np.array_equal(skinner.deform(matrices, points, envelope=0), points)


@pytest.mark.parametrize("stage", ["skin", "shapes"])
@pytest.mark.parametrize("threads", [1, 3])
def test_every_form_of_buffer_gives_the_same_bits(body, stage, threads):
    skinner, _, matrices, points, normals = body
    target = myoform.Target(np.arange(0, COUNT, 2), points[::2], normal_deltas=normals[::-2] / 4)
    shapes, backend = myoform.Blendshapes([myoform.Shape("a", [target])], COUNT), myoform.Backend(threads)

    def deform(points, **options):
        if stage == "skin":
            return skinner.deform(matrices, points, method="dqs", backend=backend, **options)
        return shapes.deform([0.7], points, backend=backend, **options)

    turned = np.empty_like(normals)
    moved = deform(points, normals=normals, normals_out=turned)
    assert not np.array_equal(moved, points) and not np.array_equal(turned, normals)
    for dtype in (np.float32, np.float64):
        interleaved = np.hstack([points, np.full((COUNT, 1), 7), normals]).astype(dtype)
        own_points, own_normals = interleaved[:, :3], interleaved[:, 4:]
        assert deform(own_points, out=own_points, normals=own_normals, normals_out=own_normals) is own_points
        assert np.array_equal(interleaved, np.hstack([moved, np.full((COUNT, 1), 7), turned]))
        for first, end in [(0, 1), (4090, 4100), (33, 50_000), (COUNT - 5, COUNT)]:
            part = points[first:end].astype(dtype)
            deform(part, out=part, normals=normals[first:end], normals_out=np.empty_like(part), first=first)
            assert np.array_equal(part, moved[first:end])


def test_arrays_are_not_copied(body):
    skinner, _, matrices, points, _ = body
    wide = np.ones((COUNT, 4))
    tracemalloc.start()
    skinner.deform(matrices, points, out=wide[:, :3])
    skinner.deform(matrices, wide[:, :3], out=wide[:, :3])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < points.nbytes / 20


def test_a_mistake_raises_and_leaves_the_output_alone(body):
    skinner, _, matrices, points, _ = body
    out = np.zeros_like(points)
    for changes, message in [
        ({"matrices": matrices[:5]}, "matrices: found 5, expected 6"),
        (
            {"matrices": matrices * np.where(np.arange(6) == 2, np.nan, 1)[:, None, None]},
            "skin matrix 2: is not finite",
        ),
        ({"matrices": matrices.transpose(0, 2, 1)}, "transpose"),
        ({"points": points[1:]}, "give `first` for a range"),
        ({"points": points.T}, r"not \(n, 3\)"),
        ({"first": 1}, "60001 from index 1"),
        ({"first": -1}, "not an index"),
        ({"method": "linear"}, "not one of 'lbs', 'dqs', 'blended'"),
        ({"normals": points}, "both"),
        ({"out": np.zeros((3, COUNT), np.float32).T}, "each element's numbers together"),
        ({"out": np.broadcast_to(out, out.shape)}, "writable"),
    ]:
        with pytest.raises(myoform.Error, match=message):
            skinner.deform(**{"matrices": matrices, "points": points, "out": out} | changes)
    assert not out.any()
    for joints in ([-1], [0.5], [2**32]):
        with pytest.raises(myoform.Error, match="whole numbers"):
            myoform.Skinner(myoform.Weights(1, [1], joints, [1]))


def test_shapes_add_their_deltas():
    deltas = np.random.default_rng(2).normal(size=(3, 100, 3)) * (np.arange(100) % 3 == 0)[:, None]
    shapes = myoform.Blendshapes([myoform.Shape.from_dense("", dense) for dense in deltas], 100)
    expected = 1 + np.einsum("s,svx->vx", [0.5, -2, 0], deltas)
    np.testing.assert_allclose(shapes.deform([0.5, -2, 0], np.ones((100, 3))), expected, atol=1e-5)


def test_the_simplex_solver_gives_the_reference_weights():
    folder = ROOT / "tests/data/simplex"
    for run in json.loads((folder / "cases.json").read_text())["runs"]:
        solver = myoform.Simplex((folder / "rig.json").read_text(), mode="exact" if run["exact"] else "smooth")
        for sliders, listed in zip(run["inputs"], run["outputs"], strict=True):
            expected = [dict(listed).get(shape, 0) for shape in range(solver.shape_count)]
            np.testing.assert_allclose(solver.solve(sliders), expected, atol=1e-9, rtol=0)
    with pytest.raises(myoform.FileError, match="the simplex definition: line 1"):
        myoform.Simplex("{")


def arm():
    elbow = Node("elbow", 0, (1, 0, 0), rotation=(0, 0, 0.2), rotation_form="xyz")
    return myoform.Skeleton([Node("shoulder"), elbow, Node("hand", 1, (1, 0, 0))])


def test_forward_kinematics_in_each_layout():
    skeleton = arm()
    pose = skeleton.pose()
    pose["rotation"][1, 2] = np.pi / 2
    hand = np.array([[0, -1, 0, 1], [1, 0, 0, 1], [0, 0, 1, 0], [0, 0, 0, 1]])
    np.testing.assert_allclose(skeleton.forward(pose)[2], hand, atol=1e-12)
    np.testing.assert_allclose(
        skeleton.forward(pose, layout="3x4", out=np.empty((3, 3, 4), np.float32))[2], hand[:3], atol=1e-7
    )
    dual = np.sqrt(0.5) * np.array([[0, 0, 1, 1], [1, 0, 0, 0]])
    np.testing.assert_allclose(skeleton.forward(pose, layout="dual_quaternion")[2], dual, atol=1e-12)
    assert np.array_equal(skeleton.forward(myoform.transforms(3, matrix=[hand] * 3, matrix_space="world")), [hand] * 3)


@pytest.mark.parametrize("method", ["tikhonov", "pinv", "kernel", "constrained", "two-bone"])
def test_each_ik_method_reaches_a_goal_and_reports_a_miss(method):
    skeleton = arm()
    solver = myoform.IkSolver(skeleton, {"format": "myoform-ik-1", "method": method, "handles": [{"node": "hand"}]})
    pose, outcome = solver.solve(skeleton.pose(), [Goal((1.5, 0.7, 0))])
    assert outcome.status == "reached"
    np.testing.assert_allclose(skeleton.forward(pose)[2, :3, 3], (1.5, 0.7, 0), atol=1e-3)
    _, outcome = solver.solve(skeleton.pose(), [Goal((5, 0, 0))], mode="tracking", previous=pose)
    assert outcome.status == "short" and 2.99 < outcome.distances[0] == outcome.residual < 3.7
    assert np.array_equal(solver.solve(pose, [None])[0], pose)


@pytest.mark.parametrize("method", ["constrained", "two-bone"])
def test_a_drag_holds_back_an_arm_that_would_swing_far_for_a_small_move(method):
    skeleton, history = arm(), myoform.IkHistory()
    solver = myoform.IkSolver(skeleton, {"format": "myoform-ik-1", "method": method, "handles": [{"node": "hand"}]})
    goals = [[Goal((1.2, 0, 0), pole=(0.6, 0.03, 0))], [Goal((1.2, 0, 0), pole=(0.6, -0.03, 0))]]
    plain = [solver.solve(skeleton.pose(), each, mode="live")[0] for each in goals]
    (first, _, was_settled), (second, _, is_settled) = (solver.drag(skeleton.pose(), each, history) for each in goals)
    assert np.array_equal(first, plain[0]) and was_settled and not is_settled

    def swing(pose):
        return np.linalg.norm(skeleton.forward(pose)[1, :3, 3] - skeleton.forward(first)[1, :3, 3])

    assert swing(second) < swing(plain[1]) / 5 and np.array_equal(history.result, second)


@pytest.mark.parametrize(
    "obstacle",
    [myoform.Floor((0, 1, 0), -0.5), myoform.Ball((1, -2.5, 0), 2), myoform.Capsule((-5, -2.5, 0), (5, -2.5, 0), 2)],
)
def test_an_obstacle_stops_the_hand(obstacle):
    skeleton = arm()
    setup = {
        "format": "myoform-ik-1",
        "handles": [{"node": 2}],
        "spheres": [{"node": 2, "offset": [0, 0, 0], "radius": 0.1}],
    }
    _, outcome = myoform.IkSolver(skeleton, setup).solve(skeleton.pose(), [Goal((1, -1, 0))], obstacles=[obstacle])
    assert (outcome.status, outcome.residual) == ("short", pytest.approx(0.6, abs=0.02))


def test_the_mush_alone_and_in_a_saved_rig_agree_and_follow_the_mask():
    side = 9
    grid = np.arange(side * side).reshape(side, side)
    corners = np.stack([grid[:-1, :-1], grid[:-1, 1:], grid[1:, 1:], grid[1:, :-1]], -1).ravel()
    x, y = grid.ravel() % side, grid.ravel() // side
    points = np.stack([x, y, 0.2 * np.sin(x * y)], -1).astype(np.float32)
    weights = myoform.Weights.from_dense(np.stack([x < 4, x >= 4], -1).astype(float))
    mush = myoform.Mush(6, strength=0.75, mask=y < 5)
    skin = myoform.Skin(weights, [0, 1], [np.eye(4)] * 2)
    mesh = myoform.Mesh("sheet", points, face_sizes=[4] * 64, corners=corners, skin=skin, mush=mush)
    scene = myoform.Scene()
    scene.add_nodes([myoform.Node("still"), myoform.Node("raised", translation=(0, 0, 1))])
    scene.add_mesh(mesh)
    scene = myoform.Scene.from_bytes(scene.to_bytes())
    stored = scene.mesh().mush
    assert (stored.iterations, stored.strength, stored.mask.tolist()) == (6, 0.75, mush.mask.tolist())

    skinned = points + np.float32([0, 0, 1]) * (x >= 4)[:, None]
    alone = myoform.Musher(mesh, mush).deform(points, skinned)
    assert np.array_equal(alone[y >= 5], skinned[y >= 5]) and np.abs(alone - skinned).max() > 0.2
    instance = myoform.Instance(myoform.Rig(scene))
    instance.evaluate()
    np.testing.assert_allclose(instance.points(), alone, atol=1e-5)
    scene.set_mush(0, None)
    assert scene.mesh().mush is None


def test_contacts_name_what_a_sphere_presses_against():
    nodes = [myoform.Node(name, parent, (x, 0, 0)) for name, parent, x in [("a", None, 0), ("b", 0, 1), ("c", 1, 1)]]
    skeleton = myoform.Skeleton(nodes)
    spheres = [{"node": name, "radius": 0.25} for name in "ac"]
    solver = myoform.IkSolver(skeleton, {"format": "myoform-ik-1", "handles": [{"node": "c"}], "spheres": spheres})
    obstacles = [myoform.Floor((0, 1, 0), -5), myoform.Ball((2, 0.5, 0), 0.25)]
    assert solver.contacts(skeleton.pose(), obstacles=obstacles) == [myoform.Contact(2, obstacle=1)]
    folded, outcome = solver.solve(skeleton.pose(), [myoform.Goal((0, 0.1, 0))])
    assert outcome.status == "short" and solver.contacts(folded) == [myoform.Contact(0, other_node=2)]


def test_a_matrix_channel_holds_shear():
    scene, sheared = myoform.Scene(), np.array([[1, 0.5, 0, 2], [0, 1, 0, 0], [0, 0, 1, 0]])
    scene.add_nodes([myoform.Node("node")])
    scene.add_clip(myoform.Clip("", [myoform.Channel("matrix", 0, [np.eye(4)[:3], sheared])], end=1, frame_time=1))
    scene = myoform.Scene.from_bytes(scene.to_bytes())
    assert scene.clip().channels[0].keyed == "matrix"
    instance = myoform.Instance(myoform.Rig(scene))
    instance.sample(0.5)
    instance.evaluate()
    assert np.array_equal(instance.world_matrices(layout="3x4")[0], (np.eye(4)[:3] + sheared) / 2)


def test_frames_become_as_few_shapes_as_made_them():
    random = np.random.default_rng(1)
    frames = np.einsum("sf,svx->fvx", random.normal(size=(3, 40)), random.normal(size=(3, 25, 3)))
    shapes, weights = myoform.shapes_from_frames(frames, 1e-4)
    assert len(shapes) == np.linalg.matrix_rank(frames.reshape(40, -1)) == 3
    assert np.linalg.norm(np.einsum("sf,svx->fvx", weights, shapes) - frames, axis=2).max() < 1e-4
    assert len(myoform.shapes_from_frames(frames, 1e-4, most=2)[0]) == 2
    for still in (frames * 1e-6, frames[:0], frames[:, :0]):
        assert len(myoform.shapes_from_frames(still, 1e-4)[0]) == 0


def test_interleaved_vertices_with_tangents_are_skinned_where_they_lie():
    count, turn = 100, np.array([[[0, -2, 0, 5], [2, 0, 0, 0], [0, 0, 2, 0]]], np.float32)
    skinner = myoform.Skinner(myoform.Weights.from_dense(np.ones((count, 1))))
    for quick, length in [(False, 1), (True, 2)]:
        vertices = np.tile(np.array([1, 2, 3, 1, 0, 0, 9, 9, 0, 1, 0, -1], np.float32), (count, 1))
        points, normals, tangents = vertices[:, :3], vertices[:, 3:6], vertices[:, 8:11]
        directions = {"normals": normals, "normals_out": normals, "tangents": tangents, "tangents_out": tangents}
        skinner.deform(turn, points, out=points, quick_normals=quick, **directions)
        assert np.allclose(vertices, [1, 2, 6, 0, length, 0, 9, 9, -length, 0, 0, -1], atol=1e-6)
