"""Transfer, beside the same papers in SciPy and libigl. Ours is the whole call through Python, from loaded scenes."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import igl
import myoform
import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.sparse.linalg import splu

from .worker import Timing, best_of, external, nanoseconds

Array = NDArray[Any]
ICT, MAKEHUMAN = "data/faces/ict_face.glb", "data/gltf/makehuman_arkit52.glb"
# The ICT head's skin comes first.
SKIN = 14062


def factorised(matrix: Any) -> Any:
    """With the settings that suit a positive definite matrix, which are faster than SuperLU's defaults."""
    return splu(matrix.tocsc(), "MMD_AT_PLUS_A", diag_pivot_thresh=0, options={"SymmetricMode": True})


def arrays(mesh: myoform.Mesh) -> tuple[Array, Array]:
    return np.asarray(mesh.points, float), np.asarray(mesh.corners, np.int64).reshape(-1, 3)


def dense(mesh: myoform.Mesh) -> Array:
    deltas = np.zeros((len(mesh.shapes), len(mesh.points), 3))
    for own, shape in zip(deltas, mesh.shapes, strict=True):
        own[shape.targets[0].vertices] = shape.targets[0].point_deltas
    return deltas


def scene_of(points: Array, faces: Array, deltas: Any = ()) -> myoform.Scene:
    scene, shapes = myoform.Scene(), [myoform.Shape.from_dense(str(name), own) for name, own in enumerate(deltas)]
    scene.add_mesh(myoform.Mesh("", points, face_sizes=[3] * len(faces), corners=faces.ravel(), shapes=shapes))
    return scene


def frames(points: Array, faces: Array) -> Array:
    """Each triangle's two edges and its scaled normal, as rows."""
    found, first = np.empty((len(faces), 3, 3)), points[faces[:, 0]]
    found[:, 0], found[:, 1] = points[faces[:, 1]] - first, points[faces[:, 2]] - first
    normals = np.cross(found[:, 0], found[:, 1])
    found[:, 2] = normals / (np.einsum("ij,ij->i", normals, normals)[:, None] ** 0.25 + 1e-30)
    return found


def deformation_transfer(source: Array, faces: Array, deltas: Array, target: Array) -> Array:
    """Sumner and Popović in Botsch's form, with one factorisation and one solve for all shapes.

    Vertices that never move are held, and so is one of each loose part, at the source's delta.
    """
    own, count = frames(target, faces), len(faces)
    areas = np.repeat(np.einsum("ij,ij->i", own[:, 2], own[:, 2]), 3)
    slopes = np.linalg.inv(own)[:, :, :2]
    slopes = np.concatenate([-slopes.sum(axis=2, keepdims=True), slopes], axis=2)
    columns, starts = np.repeat(faces, 3, axis=0).ravel(), np.arange(0, 9 * count + 1, 3)
    gradient = sparse.csr_matrix((slopes.ravel(), columns, starts), (3 * count, len(target)))
    divergence = (gradient.T @ sparse.diags(areas)).tocsr()
    laplacian = divergence @ gradient
    is_held = np.asarray(~deltas.any(axis=(0, 2)))
    parts = connected_components(laplacian, directed=False)[1]
    is_held[np.unique(parts, return_index=True)[1][np.bincount(parts, is_held) == 0]] = True
    rest, rows = frames(source, faces), laplacian[~is_held]
    # The inverse of the source's frames is folded into the divergence, so a shape costs one sparse product.
    inverses = sparse.bsr_matrix((np.linalg.inv(rest), np.arange(count), np.arange(count + 1)))
    gather, border = divergence[~is_held] @ inverses.tocsr(), rows[:, is_held]
    right = [gather @ (frames(source + own, faces) - rest).reshape(-1, 3) - border @ own[is_held] for own in deltas]
    solved, result = factorised(rows[:, ~is_held]).solve(np.hstack(right)), deltas.copy()
    result[:, ~is_held] = solved.reshape(len(solved), -1, 3).swapaxes(0, 1)
    return result


def heads() -> tuple[Array, Array, Array, Array]:
    """The ICT face's points, triangles and deltas, and another identity's points."""
    mesh = myoform.Scene.load(external(ICT)).mesh()
    other = myoform.Scene.load(external("data/faces/ict_identity_000.obj")).mesh()
    return *arrays(mesh), dense(mesh), np.asarray(other.points, float)


def race(ours: Callable[[], object], peer: Callable[[], object]) -> tuple[float, float]:
    best = best_of({"ours": partial(nanoseconds, ours), "peer": partial(nanoseconds, peer)})
    return best["ours"], best["peer"]


def shapes(_: str, __: Path) -> Timing:
    points, faces, deltas, other = heads()
    ours = partial(myoform.transfer, scene_of(points, faces, deltas), scene_of(other, faces))
    peer = partial(deformation_transfer, points, faces, deltas, other)
    # The peer keeps no contacts and lets still skin drift, so the two agree only so far.
    apart = np.linalg.norm((dense(ours().scene.mesh()) - peer())[:, :SKIN]) / np.linalg.norm(deltas[:, :SKIN])
    if not apart < 0.1:
        raise SystemExit(f"SciPy's shapes differ from ours by {apart:.0%} of the motion")
    return Timing(*race(ours, peer), f"they differ by {apart:.1%} of the motion")


def skirt(around: int, rings: int) -> tuple[Array, Array]:
    """From MakeHuman's waist to below its knees."""
    angle, down = (axis.ravel() for axis in np.meshgrid(np.arange(around) / around, np.linspace(0, 1, rings)))
    x, z = (0.15 + 0.13 * down**0.5) * np.sin(2 * np.pi * angle), (0.11 + 0.09 * down**0.5) * np.cos(2 * np.pi * angle)
    here = np.arange(around * (rings - 1))
    beside = here - here % around + (here + 1) % around
    faces = np.stack([here, here + around, beside + around, here, beside + around, beside], axis=1).reshape(-1, 3)
    return np.stack([x, 1 - 0.6 * down, z + 0.015], axis=1), faces


def table(mesh: myoform.Mesh) -> Array:
    """A row of weights for each vertex."""
    assert mesh.skin
    own, found = mesh.skin.weights, np.zeros((len(mesh.points), mesh.skin.weights.joint_count))
    np.add.at(found, (np.repeat(range(len(found)), np.diff(own.ends, prepend=0).astype(int)), own.joints), own.weights)
    return found


def inpainted(body: Array, triangles: Array, weights: Array, points: Array, faces: Array) -> Array:
    """Abdrashitov and others, with their thresholds and without their smoothing. Unused joints are not solved for."""
    squared, nearest, closest = igl.point_mesh_squared_distance(points, body, triangles)
    corners = triangles[nearest]
    shares = igl.barycentric_coordinates(closest, *(body[corners[:, corner]] for corner in range(3)))
    normals = np.einsum("ij,ijk->ik", shares, igl.per_vertex_normals(body, triangles)[corners])
    cosines = np.einsum("ij,ij->i", normals, igl.per_vertex_normals(points, faces)) / np.linalg.norm(normals, axis=1)
    is_matched = (squared < (0.05 * np.linalg.norm(np.ptp(points, axis=0))) ** 2) & (cosines > np.cos(np.radians(30)))
    found = np.zeros((len(points), weights.shape[1]))
    found[is_matched] = np.einsum("ij,ijk->ik", shares[is_matched], weights[corners[is_matched]])
    laplacian, masses = -igl.cotmatrix(points, faces), igl.massmatrix(points, faces).diagonal()
    rows, used = (laplacian + laplacian @ sparse.diags(1 / masses) @ laplacian).tocsr()[~is_matched], found.any(axis=0)
    right = -rows[:, is_matched] @ found[np.ix_(is_matched, used)]
    found[np.ix_(~is_matched, used)] = factorised(rows[:, ~is_matched]).solve(right)
    found = np.maximum(found, 0)
    found[found < np.partition(found, -4, axis=1)[:, -4, None]] = 0
    return np.asarray(found / found.sum(axis=1, keepdims=True))


def weights(_: str, __: Path) -> Timing:
    body, garment = myoform.Scene.load(external(MAKEHUMAN)), skirt(200, 100)
    ours = partial(myoform.transfer, body, scene_of(*garment), carry="weights")
    peer = partial(inpainted, *arrays(body.mesh()), table(body.mesh()), *garment)
    apart = np.abs(table(ours().scene.mesh()) - peer()).sum(axis=1).mean() / 2
    if not apart < 0.25:
        raise SystemExit(f"libigl's weights differ from ours by {apart:.2f} on average")
    return Timing(*race(ours, peer), f"they differ by {apart:.2f} of a vertex's weight")


def finer(points: Array, faces: Array, deltas: Any = ()) -> tuple[Array, Array, list[Array]]:
    """With 16 times the triangles."""
    for _ in range(2):
        matrix, faces = igl.upsample_matrix(faces, len(points))
        points, deltas = matrix @ points, [matrix @ own for own in deltas]
    return points, faces, deltas


def growth(case: str, _: Path) -> Timing:
    """A larger job, beside the usual one done as many times as it is larger."""
    (points, faces, deltas, other), body = heads(), myoform.Scene.load(external(MAKEHUMAN))
    source, target, options = scene_of(points, faces, deltas), scene_of(other, faces), dict[str, Any]()
    if case.endswith("shapes"):
        more = (own * scale for scale in np.linspace(0.55, 1, 10) for own in deltas)
        times, larger = 10, (scene_of(points, faces, more), target)
    elif case.endswith("vertices"):
        times, larger = 16, (scene_of(*finer(points, faces, deltas)), scene_of(*finer(other, faces)))
    elif case.endswith("fit"):
        target = scene_of(*arrays(body.mesh()))
        source = scene_of(points / 100, faces, deltas / 100)
        times, larger = 16, (source, scene_of(*finer(*arrays(body.mesh()))))
    else:
        source, target, options = body, scene_of(*skirt(200, 100)), {"carry": "weights"}
        times, larger = 10, (body, scene_of(*skirt(632, 316)))
    usual = min(nanoseconds(partial(myoform.transfer, source, target, **options)) for _ in range(5))
    large = min(nanoseconds(partial(myoform.transfer, *larger, **options)) for _ in range(2))
    return Timing(large, times * usual, f"{times} times the work takes {large / usual:.1f} times {usual / 1e6:.0f} ms")
