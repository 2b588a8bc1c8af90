"""Maya's conventions as its documentation gives them, in NumPy, and things to test on."""

import myoform
import numpy as np

ORDERS = ["xyz", "yzx", "zxy", "xzy", "yxz", "zyx"]


def translation(offset):
    matrix = np.eye(4)
    matrix[:3, 3] = offset
    return matrix


def scaling(factors):
    return np.diag([*np.broadcast_to(factors, 3), 1.0])


def rotation(angles, order=0):
    result = np.eye(4)
    for axis in map("xyz".index, ORDERS[order]):
        turn, (i, j) = np.eye(4), ((axis + 1) % 3, (axis + 2) % 3)
        turn[i, i] = turn[j, j] = np.cos(angles[axis])
        turn[j, i], turn[i, j] = np.sin(angles[axis]), -np.sin(angles[axis])
        result = turn @ result
    return result


def joint_matrix(translate, rotate, scale, orient, axis, order, parent_scale):
    turn = rotation(orient) @ rotation(rotate, order) @ rotation(axis)
    return translation(translate) @ scaling(1 / np.asarray(parent_scale)) @ turn @ scaling(scale)


def random_matrix(random, scale=(0.5, 2)):
    return (
        translation(random.uniform(-3, 3, 3)) @ rotation(random.uniform(-3, 3, 3)) @ scaling(random.uniform(*scale, 3))
    )


def apply(matrix, points):
    return points @ matrix[:3, :3].T + matrix[:3, 3]


def linear_skin(points, weights, matrices):
    """`weights` has a row for each point and a column for each matrix."""
    moved = np.array([apply(matrix, points) for matrix in matrices])
    return np.einsum("vj,jvk->vk", weights / weights.sum(axis=1, keepdims=True), moved)


def tube(rings=7, sides=6):
    """Along y, from 0 to 12."""
    turns = np.arange(sides) * 2 * np.pi / sides
    points = [(np.cos(turn), 12 * ring / (rings - 1), -np.sin(turn)) for ring in range(rings) for turn in turns]
    corners = [
        (ring + up) * sides + (side + along) % sides
        for ring in range(rings - 1)
        for side in range(sides)
        for up, along in [(0, 0), (0, 1), (1, 1), (1, 0)]
    ]
    return myoform.Mesh("tube", np.float32(points), face_sizes=[4] * (len(corners) // 4), corners=corners)


def face(shapes=("smile", "smile_50", "jaw", "brow", "jaw_smile", "brow_jaw_smile")):
    """A scene of the tube with a random sculpt for each shape, and those sculpts."""
    scene, mesh, random = myoform.Scene(), tube(), np.random.default_rng(5)
    scene.add_mesh(mesh)
    author = myoform.Author(scene)
    author.infer(shapes)
    sculpts = {name: mesh.points + random.normal(0, 0.3, mesh.points.shape) for name in shapes}
    author.set_sculpts(sculpts)
    return scene, sculpts
