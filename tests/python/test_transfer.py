import myoform
import numpy as np
import pytest


def dome(cells, scale=1.0, shift=(0, 0, 0)):
    """A sheet with a nose, and the lift of one cheek."""
    x, y = (axis.ravel() for axis in np.meshgrid(*[np.linspace(-1, 1, cells + 1)] * 2))
    points = np.stack([x, y, 0.4 * np.exp(-9 * x * x - 9 * (y - 0.3) ** 2) - 0.3 * x * x], axis=1)
    first = np.arange(len(x)).reshape(cells + 1, -1)[:-1, :-1].ravel()
    corners = np.stack([first, first + 1, first + cells + 2, first + cells + 1], axis=1).ravel()
    lift = np.maximum(1 - (x - 0.2) ** 2 - y * y, 0)[:, None] ** 2 * (0, 0, 0.1)
    return myoform.Mesh("dome", points * scale + shift, face_sizes=[4] * len(first), corners=corners), lift * scale


def scene_of(mesh):
    scene = myoform.Scene()
    scene.add_mesh(mesh)
    return scene


@pytest.fixture
def source():
    mesh, lift = dome(30)
    mesh.shapes = [myoform.Shape.from_dense("lift", lift)]
    return scene_of(mesh)


@pytest.mark.parametrize("landmarks", [np.array([[0, 0], [30, 20], [960, 440]]), "0 0\n30 20\n960 440 # a corner"])
def test_shapes_go_to_another_topology_by_landmarks(source, landmarks):
    mesh, lift = dome(20, 5, (40, 0, 0))
    target = scene_of(mesh)
    done = myoform.transfer(source, target, landmarks=landmarks)
    assert (done.method, done.meshes, done.warnings) == ("fit", (myoform.TransferredMesh("dome", 1, 0, 0, []),), ())
    assert done.scale == pytest.approx(5, rel=0.02) and not target.mesh().shapes
    moved = done.scene.mesh().shapes[0].targets[0]
    assert np.abs(moved.point_deltas - lift[moved.vertices]).max() < 0.02 and len(moved.vertices) > 250


def test_what_is_wrong_is_named(source):
    for options, phrase in [
        ({"carry": "weights"}, "no skin weights"),
        ({"carry": "all"}, "unknown variant"),
        ({"landmarks": "0 99999"}, "line 1"),
    ]:
        with pytest.raises(myoform.Error, match=phrase):
            myoform.transfer(source, source, **options)
