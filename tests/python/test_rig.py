"""Scenes, rigs and instances."""

import copy
import dataclasses
import gc
import json
import os
import signal

import myoform
import numpy as np
import pytest
from myoform import Goal, Instance, Level, Rig, Scene
from support import FORMAT_1, ROOT


def plain(value):
    if dataclasses.is_dataclass(value):
        return {name: plain(field) for name, field in vars(value).items()}
    return [plain(item) for item in value] if isinstance(value, list | tuple | np.ndarray) else value


def parts(scene):
    meshes, clips, levels, readers = (
        [getattr(scene, kind)(item) for item in range(len(scene.names(kind)))]
        for kind in ("mesh", "clip", "level", "reader")
    )
    return scene.nodes(), meshes, clips, levels, readers, scene.simplex(), scene.ik(), scene.space


def test_a_rig_is_read_back_and_built_again_whole(tmp_path):
    source, built = Scene.load(FORMAT_1), Scene()
    nodes, meshes, clips, levels, readers, simplex, ik, built.space = parts(source)
    assert (nodes[0].name, nodes[2].rotation_form, nodes[8].matrix_space) == ('腰 "root"', "yzx", "world")
    assert meshes[0].skin.inverse_binds[0, 0].tolist() == [1, 0.25, 0, 3]
    assert meshes[0].shapes[0].targets[0].vertices.tolist() == [3, 1]
    assert levels[0] == Level("far", meshes=[0, 2], nodes=[1], shapes=["open"], skipped=("ik", "simplex"))
    assert built.space == (0.01, "-z")

    assert built.add_nodes(nodes) == range(9)
    for add, items in [
        (built.add_mesh, meshes),
        (built.add_clip, clips),
        (built.add_level, levels),
        (built.add_reader, readers),
    ]:
        assert list(map(add, items)) == list(range(len(items)))
    built.set_simplex(json.loads(simplex))
    built.set_ik(ik)
    built.save(tmp_path / "é 腰.myo")
    for reopened in (Scene.load(tmp_path / "é 腰.myo"), Scene.from_bytes(built.to_bytes())):
        assert plain(parts(reopened)) == plain(parts(source))


def test_a_refusal_has_the_cores_message_and_changes_nothing(tmp_path):
    scene = Scene.load(FORMAT_1)
    before, mesh = scene.to_bytes(), scene.mesh()
    mesh.shapes[1].targets[0].vertices[0] = 5
    with pytest.raises(myoform.Error, match=r"shapes\[1\], targets\[0\], vertex 5: does not exist"):
        scene.add_mesh(mesh)
    with pytest.raises(myoform.NotFoundError, match="walk"):
        scene.clip("walk")
    with pytest.raises(myoform.FileError, match=r"absent\.glb: there is no such file"):
        Scene.load(tmp_path / "absent.glb")
    with pytest.raises(myoform.Error, match="NUL"):
        scene.save("a.myo\0.myo")
    with pytest.raises(TypeError, match="cannot be copied"):
        copy.copy(scene)
    assert scene.to_bytes() == before

    (tmp_path / "old.myo").write_bytes(before)
    scene.add_level(Level("broken", nodes=[99]))
    with pytest.raises(myoform.Error, match='level 2 "broken", node 99'):
        scene.save(tmp_path / "old.myo")
    assert (tmp_path / "old.myo").read_bytes() == before


def test_fbx_is_read_and_warnings_are_kept():
    assert Scene.load(ROOT / "tests/data/formats/blender.fbx").mesh().skin is not None
    [warning] = Scene.load(ROOT / "tests/data/quirks/more_rows_than_declared.bvh").warnings
    assert "more_rows_than_declared.bvh" in warning


def test_skinning_elsewhere_from_the_weights_and_matrices_gives_the_mesh(figure):
    scene = Scene.load(figure)
    instance = Instance(Rig(scene))
    gc.collect()
    instance.sample(0.6, "greeting")
    instance.evaluate()
    body, face = scene.mesh(0), scene.mesh(1)
    matrices = instance.skin_matrices()
    skinned = myoform.Skinner(body.skin.weights).deform(matrices, body.points, method=body.skin.method)
    assert np.array_equal(skinned, instance.points())
    reversed_joints = body.skin.nodes[::-1], body.skin.inverse_binds[::-1]
    assert np.array_equal(instance.skin_matrices(joints=reversed_joints), matrices[::-1])

    weights, head = instance.shape_weights(1), instance.world_matrices()[face.node]
    shaped = myoform.Blendshapes(face.shapes, len(face.points)).deform(weights, face.points)
    np.testing.assert_allclose(shaped @ head[:3, :3].T + head[:3, 3], instance.points(1), atol=1e-6)
    shapes, largest = instance.largest_shape_weights(3, 1)
    assert shapes.tolist() == np.argsort(-abs(weights), kind="stable")[:3].tolist()
    assert np.array_equal(largest, weights[shapes])
    assert len(instance.largest_shape_weights(99, 1)[0]) == np.count_nonzero(weights)


def test_a_rig_without_meshes_gives_weights_and_matrices():
    scene = Scene.load(ROOT / "examples/arkit52.json")
    scene.add_nodes([myoform.Node("head", None, (0, 2, 0))])
    instance = Instance(Rig(scene))
    instance.set_sliders({"jaw": 0.5, "smileLeft": -0.25})
    instance.evaluate()
    shapes, weights = instance.largest_shape_weights(8, None)
    assert [scene.names("simplex_shape")[shape] for shape in shapes] == ["jawOpen", "mouthFrownLeft"]
    assert weights.tolist() == [0.5, 0.25]
    assert instance.skin_matrices(joints=([0], [np.eye(4)]), layout="3x4")[0, 1].tolist() == [0, 1, 0, 2]


def test_a_crowd_is_its_members_each_at_its_level(figure):
    scene = Scene.load(figure)
    scene.add_level(Level("far", meshes=[0], nodes=range(5)))
    rig = Rig(scene)
    crowd = [Instance(rig) for _ in range(6)]
    for member, instance in enumerate(crowd):
        instance.set_level("far" if member % 2 else None)
        instance.sample(member / 4)
    points = {mesh: np.full((6, len(scene.mesh(mesh).points), 3), np.nan, np.float32) for mesh in (0, 1)}
    myoform.evaluate_crowd(crowd, points, backend=myoform.Backend(2))
    for member, instance in enumerate(crowd):
        instance.evaluate()
        assert all(np.array_equal(instance.points(mesh), points[mesh][member], equal_nan=True) for mesh in points)
        assert np.isnan(points[1][member]).all() == bool(member % 2)


def test_a_tracking_instance_carries_its_own_history(figure):
    scene = Scene.load(figure)
    assert scene.propose_ik().coverage > 0.8
    skeleton = myoform.Skeleton(scene.nodes())
    instance, solver, pose = Instance(Rig(scene)), myoform.IkSolver(skeleton, scene.ik()), skeleton.pose()
    history = myoform.IkHistory()
    for step in range(8):
        goal = Goal((-0.5 + step / 20, 1.1, 0.3))
        instance.set_ik("tracking")
        instance.set_goal("RightHand", goal)
        instance.evaluate()
        solved, _ = solver.solve(pose, [goal], mode="tracking", history=history)
        np.testing.assert_allclose(skeleton.forward(solved), instance.world_matrices(), atol=1e-9)
        # The history is a copy.
        solved["translation"] = 0
    assert instance.ik_outcome().status == "reached"
    assert not np.allclose(skeleton.forward(solver.solve(pose, [goal])[0]), instance.world_matrices(), atol=1e-6)
    instance.reset()
    instance.evaluate()
    assert np.array_equal(instance.nodes(), pose)


def twisted_flap():
    """A triangle that faces +z, bound evenly to two joints, and a shape that tips it over to face -y."""
    scene = Scene()
    scene.add_nodes([myoform.Node("root"), myoform.Node("tip", parent=0)])
    weights = myoform.Weights.from_dense([[0.5, 0.5]] * 3)
    skin = myoform.Skin(weights, nodes=[0, 1], inverse_binds=np.array([np.eye(4)] * 2))
    tip = myoform.Shape.from_dense("tip", [[0, 0, 0], [0, 0, 0], [0, -1, 1]])
    points, faces = [[0, 0, 0], [1, 0, 0], [0, 1, 0]], {"face_sizes": [3], "corners": [0, 1, 2]}
    scene.add_mesh(myoform.Mesh("flap", points, normals=[[0, 0, 1]] * 3, shapes=[tip], skin=skin, **faces))
    return scene


def test_the_normals_of_a_loaded_rig_follow_its_shapes():
    described = twisted_flap()
    loaded = Scene.from_bytes(described.to_bytes())
    for scene, normal in [(described, [0, 0, 1]), (loaded, [0, -1, 0])]:
        instance = Instance(Rig(scene))
        instance.set_shape_weights([1])
        instance.evaluate()
        normals = np.empty((3, 3), np.float32)
        instance.points(normals_out=normals)
        assert np.allclose(normals, [normal] * 3, atol=1e-6)
    assert loaded.to_bytes() == described.to_bytes()


def test_an_instance_switches_its_skinning_method():
    instance = Instance(Rig(twisted_flap()))
    instance.set_nodes(myoform.transforms(1, rotation=[(0, 0, np.pi / 2)], rotation_form="xyz"), first="tip")
    half = np.sqrt(0.5)
    for method, expected in [("dqs", [half, half, 0]), (None, [0.5, 0.5, 0])]:
        instance.set_skinning(method, "flap")
        instance.evaluate()
        assert np.allclose(instance.points()[1], expected, atol=1e-6)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="there is no fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_threaded_backend_works_in_a_forked_child():
    rig = Rig(Scene.from_bytes(b"v 1 2 3", "a.obj"))
    backend, crowd = myoform.Backend(threads=2), [Instance(rig) for _ in range(8)]
    points = np.zeros((8, 1, 3), np.float32)
    if (child := os.fork()) == 0:
        try:
            signal.alarm(20)
            myoform.evaluate_crowd(crowd, {0: points}, backend=backend)
            del backend
            os._exit(int(points.sum()))
        finally:
            os._exit(1)
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 8 * 6


def test_a_texture_in_another_folder_is_kept_only_if_that_is_allowed(tmp_path):
    (tmp_path / "skin.png").write_bytes(b"\x89PNG\r\n\x1a\n")
    (tmp_path / "models").mkdir()
    model = tmp_path / "models/a.gltf"
    model.write_text('{"asset": {"version": "2.0"}, "images": [{"uri": "../skin.png"}]}')
    assert b"\x89PNG" not in Scene.load(model).to_bytes()
    assert b"\x89PNG" in Scene.load(model, allow_folders=[tmp_path]).to_bytes()
