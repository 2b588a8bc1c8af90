"""For an engine whose own importer has made the nodes and meshes, from a GLB that carries the rig."""

import ctypes

import numpy as np
from numpy.typing import ArrayLike

from . import _abi
from ._arrays import Array, buffer, packed, pointer
from ._library import Error, Handle, lib
from ._rig import Rig
from ._scene import Scene
from ._transforms import TRANSFORM, checked

GLTF_TRANSFORM = np.dtype(_abi.myo_gltf_transform)


class Adapter(Handle):
    """Converts between a rig and the nodes and morph targets of its GLB."""

    def __init__(self, scene: Scene) -> None:
        with scene._lock:
            self._create(lib.myo_adapter_create, lib.myo_adapter_destroy, scene)
            self._meshes = scene.names("mesh")
            shapes = (scene._mesh(mesh)[1] for mesh in range(len(self._meshes)))
            self._target_counts = [sum(shape.target_count for shape in own) for own in shapes]

    def to_gltf(self, pose: Array) -> Array:
        """Turns an array of `TRANSFORM` into one of `GLTF_TRANSFORM`."""
        pose = checked(pose, "pose")
        nodes = np.empty(len(pose), GLTF_TRANSFORM)
        given = pointer(pose, _abi.myo_transform)
        lib.myo_adapter_to_gltf(self, given, pointer(nodes, _abi.myo_gltf_transform), len(pose))
        return nodes

    def to_rig(self, nodes: Array) -> Array:
        """The inverse of `to_gltf`."""
        if getattr(nodes, "dtype", None) != GLTF_TRANSFORM:
            raise Error("nodes: it must be an array of myoform.GLTF_TRANSFORM")
        nodes = packed(nodes, GLTF_TRANSFORM, "nodes", None)
        pose = np.empty(len(nodes), TRANSFORM)
        given = pointer(nodes, _abi.myo_gltf_transform)
        lib.myo_adapter_to_rig(self, given, pointer(pose, _abi.myo_transform), len(pose))
        return pose

    def target_weights(self, shape_weights: ArrayLike, mesh: int = 0) -> Array:
        """The weights of a mesh's morph targets, of which an in-between has its own."""
        if not 0 <= mesh < len(self._meshes):
            raise Error(f"mesh {mesh}: does not exist; there are {len(self._meshes)}, counted from 0")
        shapes, targets = packed(shape_weights, np.float64, "shape_weights", None), np.empty(self._target_counts[mesh])
        given, found = pointer(shapes, ctypes.c_double), pointer(targets, ctypes.c_double)
        lib.myo_adapter_get_target_weights(self, mesh, given, len(shapes), found, len(targets))
        return targets


def sample_clip(rig: Rig, time: float, clip: int | str | None = 0) -> tuple[Array, Array]:
    """What a clip gives the rig, before IK, drivers and combinations. `None` gives the stored pose.

    Returns the nodes' transforms, and the sliders followed by the shape weights of mesh after mesh.
    """
    pose = np.empty(rig._names["node"].count, TRANSFORM)
    values = np.empty(rig._names["slider"].count + sum(mesh.shapes.count for mesh in rig._meshes))
    found = _abi.MYO_NONE if clip is None else rig._names["clip"].find(clip)
    nodes = pointer(pose, _abi.myo_transform), len(pose)
    lib.myo_rig_sample(rig, found, time, *nodes, pointer(values, ctypes.c_double), len(values))
    return pose, values


def split_hard_edges(scene: Scene) -> None:
    """Appends to each mesh a copy of a vertex for each further normal that it has.

    A mesh with faces and no normals gets smooth ones.
    """
    with scene._lock:
        lib.myo_scene_split_hard_edges(scene)


def match_vertices(scene: Scene, points: ArrayLike, triangles: ArrayLike, mesh: int | str = 0) -> Array:
    """The vertex of a mesh that each of `points` copies, by its rest position and its counter-clockwise `triangles`."""
    given, corners = packed(points, np.float32, "points", None, 3), packed(triangles, np.uint32, "triangles", None, 3)
    vertices = np.empty(len(given), np.uint32)
    with scene._lock:
        surface = buffer(_abi.myo_input, given), pointer(corners, ctypes.c_uint32), corners.size
        lib.myo_scene_match_vertices(scene, scene._find("mesh", mesh), *surface, pointer(vertices, ctypes.c_uint32))
    return vertices
