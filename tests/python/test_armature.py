"""The armature deformer, against NumPy."""

import myoform
import numpy as np
import pytest

SEGMENTS = 3
SPACE = np.array([[0, -1.1, 0, 1], [1.1, 0, 0, 0.2], [0, 0, 0.9, 0], [0, 0, 0, 1]])


@pytest.fixture
def rod():
    rng = np.random.default_rng(5)
    matrices = np.tile(np.eye(4), (SEGMENTS + 1, 1, 1))
    matrices[:, :3] += rng.normal(0, 0.05, (SEGMENTS + 1, 3, 4))
    return matrices, rng.uniform(-1, 3, (200, 3)).astype(np.float32)


def deformer(points, *, is_curved=False):
    weights = myoform.Weights.from_dense(np.eye(SEGMENTS + 1)[[0] * len(points)])
    bone = myoform.BendyBone(0, SEGMENTS, (0, 0, 0), (0, 2, 0), is_curved=is_curved)
    return myoform.ArmatureDeformer(myoform.Mesh("", points), weights, [np.eye(4)] * (SEGMENTS + 1), bendy_bones=[bone])


def straight(placed):
    return SEGMENTS * np.clip(placed[:, 1] / 2, 0, 1)


def curved(placed):
    return SEGMENTS * np.sin(placed[:, 0]) ** 2


def expected(matrices, points, along):
    placed = np.column_stack([points, np.ones(len(points))]) @ SPACE.T
    weights = np.maximum(1 - np.abs(along(placed)[:, None] - np.arange(SEGMENTS + 1)), 0)
    return (np.einsum("vj,jab,vb->va", weights, matrices, placed) @ np.linalg.inv(SPACE).T)[:, :3]


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("along", [straight, curved])
def test_a_shaped_mesh_is_skinned_by_where_it_is_and_can_be_inverted(rod, along, dtype):
    matrices, rest = rod
    skin, shaped = deformer(rest, is_curved=along is curved), (rest + 0.1 * (rest > 1)).astype(dtype)
    where = {"to_armature": SPACE, "locate": (lambda _, points: curved(points)) if along is curved else None}
    posed = skin.deform(matrices, shaped, **where)
    np.testing.assert_allclose(posed, expected(matrices, shaped, along), atol=1e-5)
    if along is straight:
        np.testing.assert_allclose(skin.invert(matrices, rest, posed, **where), shaped, atol=1e-4)
    assert skin.deform(matrices, shaped, out=shaped, **where) is shaped and np.array_equal(shaped, posed)


def test_the_rest_weights_serve_a_plain_skinner(rod):
    matrices, rest = rod
    skinner, placed = myoform.Skinner(deformer(rest).rest_weights(to_armature=SPACE)), rest @ SPACE[:3, :3].T
    wanted = expected(matrices, rest, straight) @ SPACE[:3, :3].T + SPACE[:3, 3]
    np.testing.assert_allclose(skinner.deform(matrices, placed + SPACE[:3, 3]), wanted, atol=1e-5)


def test_a_failure_to_locate_is_raised_and_not_remembered(rod):
    matrices, rest = rod
    skin = deformer(rest, is_curved=True)
    with pytest.raises(ZeroDivisionError):
        skin.deform(matrices, rest, locate=lambda *_: 1 / 0)
    for locate, words in [(None, "it is curved"), (lambda *_: [0], "shape"), (lambda _, each: each[:, 0], "position")]:
        with pytest.raises(myoform.Error, match=words):
            skin.deform(matrices, rest, locate=locate)
    posed = skin.deform(matrices, rest, to_armature=SPACE, locate=lambda _, points: curved(points))
    np.testing.assert_allclose(posed, expected(matrices, rest, curved), atol=1e-5)
