"""A system's definition as JSON, and with one mesh's shapes as .smpx."""

from __future__ import annotations

import os
from dataclasses import replace
from pathlib import Path

import bpy
import numpy as np
from bpy.types import Context, Object
from bpy_extras.io_utils import axis_conversion
from mathutils import Matrix

from ..base import arrays
from ..base.library import Array, Refusal, myoform
from ..shapes import authoring
from ..shapes import system as systems
from . import surfaces

# A .smpx file states no axes. Such files come from Maya, in which y is up.
_FROM_Y_UP = Matrix(((1, 0, 0, 0), (0, 0, -1, 0), (0, 1, 0, 0), (0, 0, 0, 1)))


def load(context: Context, path: str, obj: Object | None) -> list[str]:
    """Imports a definition into the system of `obj`, or with no `obj` as a new mesh. Returns the warnings."""
    if Path(path).suffix.lower() not in (".json", ".smpx"):
        raise Refusal(f"{path}: expected a .json or a .smpx file.")
    face = myoform.Scene.load(path)
    if (text := face.simplex()) is None:
        raise Refusal(f"{path} holds no shape combinations.")
    has_mesh, is_new, warnings = bool(face.names("mesh")), obj is None, face.warnings
    if obj is None:
        if not has_mesh:
            raise Refusal("A JSON definition has no shapes. Select the mesh that has them as shape keys.")
        surface = surfaces.new(face.mesh())
        obj, warnings = bpy.data.objects.new(Path(path).stem, surface.data), warnings + surface.warnings
        obj.matrix_world = _FROM_Y_UP
        context.collection.objects.link(obj)
    try:
        with authoring.editing(context, obj.myoform.mesh.system, obj, replacing=True) as draft:
            if is_new:
                draft.author = myoform.Author(face)
            elif has_mesh:
                draft.author.attach(face)
            else:
                draft.author.scene.set_simplex(text)
    except Exception:
        if is_new:
            bpy.data.batch_remove([obj, obj.data])
        raise
    context.view_layer.objects.active = obj
    return warnings + draft.warnings()


def _to_y_up(obj: Object) -> Array:
    """The quarter or half turn that takes whichever axis of the mesh points up in the scene to y."""
    heights = np.array(obj.matrix_world.to_3x3().normalized())[2]
    axis = int(np.abs(heights).argmax())
    up = "-" * bool(heights[axis] < 0) + "XYZ"[axis]
    return np.array(axis_conversion("-Z" if axis == 1 else "Y", up, "-Z", "Y"), np.float32)


def save(path: str, obj: Object, system: Object) -> None:
    definition = systems.definition_of(system)
    if Path(path).suffix.lower() == ".json":
        unfinished = Path(f"{path}.{os.getpid()}.part")
        try:
            unfinished.write_text(definition.text, encoding="utf-8")
            unfinished.replace(path)
        finally:
            unfinished.unlink(missing_ok=True)
        return
    if obj.type != "MESH" or obj.data.is_editmode:
        raise Refusal("A .smpx file holds one mesh. Select it, in Object Mode.")
    scene = myoform.Scene()
    scene.set_simplex(definition.text)
    mesh, turn = authoring.described(obj, definition.shapes[1:], unmuted=False), _to_y_up(obj)
    for target in (shape.targets[0] for shape in mesh.shapes):
        target.point_deltas = target.point_deltas @ turn.T
    scene.add_mesh(replace(mesh, points=mesh.points @ turn.T, **arrays.uvs(obj.data)))
    scene.save_smpx(path)
