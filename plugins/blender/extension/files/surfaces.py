"""A file's mesh as Blender's, which cannot hold a face that repeats a vertex or another face."""

from __future__ import annotations

from dataclasses import dataclass

import bpy
import numpy as np

from ..base import arrays
from ..base.library import Array, myoform

_INDEX = "myoform_index"


@dataclass
class Surface:
    data: bpy.types.Mesh
    # For each of its faces and corners, the index in the file.
    faces: Array
    corners: Array
    warnings: list[str]


def new(mesh: myoform.Mesh) -> Surface:
    data, corners = bpy.data.meshes.new(mesh.name or "Mesh"), np.asarray(mesh.corners)
    if not len(corners):
        data.from_pydata(mesh.points.tolist(), [], [])
        return Surface(data, corners, corners, [])
    ends = np.cumsum(mesh.face_sizes)
    data.from_pydata(mesh.points.tolist(), [], [face.tolist() for face in np.split(corners, ends[:-1])])
    if len(mesh.uvs):
        data.uv_layers.new().uv.foreach_set("vector", mesh.uvs[mesh.uv_corners].ravel())
    data.attributes.new(_INDEX, "INT", "CORNER").data.foreach_set("value", np.arange(len(corners), dtype=np.int32))
    data.validate()
    kept = arrays.read(data.attributes[_INDEX].data, "value", 1, np.int32)
    data.attributes.remove(data.attributes[_INDEX])
    faces = np.searchsorted(ends, kept[arrays.read(data.polygons, "loop_start", 1, np.int32)], side="right")
    dropped = len(ends) - len(faces)
    warning = f'Dropped: faces of "{data.name}" that repeat a vertex or another face ({dropped})'
    return Surface(data, faces, kept, [warning] if dropped else [])
