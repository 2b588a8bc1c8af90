"""Blender's collections as NumPy arrays."""

import struct
from collections.abc import Iterable
from typing import Any

import numpy as np
from mathutils import Matrix
from numpy.typing import DTypeLike

from .library import Array

_ROWS = struct.Struct("12f")


def read(items: Any, attribute: str, width: int = 1, dtype: DTypeLike = np.float32) -> Array:
    values = np.empty(len(items) * width, dtype)
    items.foreach_get(attribute, values)
    return values.reshape(-1, width) if width > 1 else values


def read_matrices(items: Any, attribute: str) -> Array:
    return read(items, attribute, 16).reshape(-1, 4, 4).transpose(0, 2, 1)


def stacked(matrices: Iterable[Matrix]) -> Array:
    """The top three rows of each matrix. NumPy's own conversion takes several times as long."""
    rows = [_ROWS.pack(*each[0].to_tuple(), *each[1].to_tuple(), *each[2].to_tuple()) for each in matrices]
    return np.frombuffer(b"".join(rows), np.float32).reshape(-1, 3, 4)


def positions(mesh: Any) -> Array:
    return read(mesh.attributes["position"].data, "vector", 3) if len(mesh.vertices) else np.empty((0, 3), np.float32)


def set_positions(mesh: Any, points: Array) -> None:
    if len(points):
        mesh.attributes["position"].data.foreach_set("vector", np.ascontiguousarray(points, np.float32).ravel())
    mesh.update_tag()


def faces(mesh: Any) -> dict[str, Any]:
    """A mesh's polygons, as keyword arguments for `myoform.Mesh`."""
    sizes, corners = read(mesh.polygons, "loop_total", 1, np.int32), read(mesh.loops, "vertex_index", 1, np.int32)
    return {"face_sizes": sizes, "corners": corners}


def uv_layers(mesh: Any) -> list[Any]:
    """A mesh's UV maps, with the one that renders first."""
    return sorted(mesh.uv_layers, key=lambda layer: not layer.active_render)


def uvs(mesh: Any) -> dict[str, Any]:
    """A mesh's first UV map, as keyword arguments for `myoform.Mesh`."""
    if not (mesh.uv_layers and mesh.loops):
        return {}
    values, corners = np.unique(read(uv_layers(mesh)[0].uv, "vector", 2), axis=0, return_inverse=True)
    return {"uvs": values, "uv_corners": corners.ravel()}
