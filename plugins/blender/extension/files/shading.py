"""Normals, further UV maps and materials, to a rig file and back.

A rig file holds materials as glTF does, so Blender's own glTF add-on converts them, on one triangle for each.
"""

from __future__ import annotations

import json
import struct
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from bpy.types import Context, Image, Material, Mesh, NodeTree, Object

from ..base import arrays
from ..base.library import Array, myoform
from .surfaces import Surface

# As `myoform.Scene.set_shading` takes it.
Document = dict[str, Any]
# Unit normals that differ by less are the same. Blender stores custom ones in 16 bits.
_SAME_NORMAL = 1e-3
_NO_GLTF = "Dropped: the materials, because the glTF add-on is turned off"


def _mend_context() -> None:
    """In Blender 4.2, whoever reads the tool settings makes the scene the owner of the context, even once that scene
    is freed. The glTF add-on then writes to it. Reading them again makes the present scene the owner.
    """
    _ = bpy.context.tool_settings


def _unit(vectors: Array) -> Array:
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
    return np.where(lengths > 0, vectors / np.maximum(lengths, 1e-30), (0, 0, 1)).astype(np.float32)


def _turned(normals: Any, matrix: Array) -> Array:
    return _unit(np.reshape(normals, (-1, 3)) @ np.linalg.pinv(matrix[:3, :3]))


def describe(data: Mesh, mesh: myoform.Mesh, space: Array) -> Document:
    """Gives `mesh` its normals, in `space`, and returns the rest of its shading, with the index of each face's slot."""
    if not data.loops:
        return {"materials": []}
    corners, sums = _turned(arrays.read(data.corner_normals, "vector", 3), space), np.zeros_like(mesh.points)
    np.add.at(sums, mesh.corners, corners)
    mesh.normals = _unit(sums)
    is_hard = np.abs(mesh.normals[mesh.corners] - corners).max() > _SAME_NORMAL
    return {
        "normals": corners if is_hard else [],
        "uv_sets": [arrays.read(layer.uv, "vector", 2) for layer in arrays.uv_layers(data)[1:]],
        "materials": arrays.read(data.polygons, "material_index", 1, np.int32).tolist(),
    }


def _images(tree: NodeTree | None) -> Iterator[Image]:
    for node in tree.nodes if tree else ():
        if any(output.is_linked for output in node.outputs):
            yield from filter(None, [getattr(node, "image", None)])
            yield from _images(getattr(node, "node_tree", None))


def dropped(obj: Object) -> list[str]:
    found = [f'modifier "{each.name}"' for each in obj.modifiers if each.type in ("NORMAL_EDIT", "WEIGHTED_NORMAL")]
    found += [f'colour attribute "{each.name}"' for each in obj.data.color_attributes]
    trees = [slot.material.node_tree for slot in obj.material_slots if slot.material]
    found += sorted({f'missing image "{each.name}"' for tree in trees for each in _images(tree) if not any(each.size)})
    return [f'Dropped: {each} of "{obj.name}"' for each in found]


def add(context: Context, scene: myoform.Scene, parts: Sequence[tuple[Object, Document]], notes: list[str]) -> None:
    """Gives the scene's meshes their shading, and the scene the materials of their objects."""
    slots = [(obj, at) for obj, _ in parts for at, slot in enumerate(obj.material_slots) if slot.material]
    indices: dict[tuple[Object, int], int | None] = {}
    if slots and "gltf" not in dir(bpy.ops.export_scene):
        notes.append(_NO_GLTF)
    elif slots:
        glb, found = _export(context, slots)
        scene.set_materials(glb)
        indices = dict(zip(slots, found, strict=True))
        notes.append("Converted: the materials, as Blender's glTF exporter does")
    for index, (obj, shaded) in enumerate(parts):
        by_slot = [indices.get((obj, at)) for at in range(len(obj.material_slots))]
        faces = [by_slot[min(at, len(by_slot) - 1)] for at in shaded["materials"]] if by_slot and indices else []
        scene.set_shading(index, shaded | {"materials": faces})


def _export(context: Context, slots: Sequence[tuple[Object, int]]) -> tuple[bytes, list[int | None]]:
    """Returns a GLB with the materials of these slots, and the index of each in it."""
    collection, mode, swatches = bpy.data.collections.new("Myoform Materials"), context.object.mode, []
    context.scene.collection.children.link(collection)
    _mend_context()
    try:
        for obj, at in slots:
            swatches.append(swatch := bpy.data.objects.new("Swatch", bpy.data.meshes.new("Swatch")))
            swatch.data.from_pydata(np.eye(3).tolist(), [], [(0, 1, 2)])
            swatch.data.materials.append(obj.material_slots[at].material)
            for layer in arrays.uv_layers(obj.data):
                swatch.data.uv_layers.new(name=layer.name)
            collection.objects.link(swatch)
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder) / "materials.glb"
            options = {"export_animations": False, "export_current_frame": True, "use_active_scene": True}
            bpy.ops.export_scene.gltf(filepath=str(path), collection=collection.name, **options)
            glb = path.read_bytes()
        document = _document(glb)
        meshes = {node["name"]: document["meshes"][node["mesh"]] for node in document["nodes"] if "mesh" in node}
        return glb, [meshes[each.name]["primitives"][0].get("material") for each in swatches]
    finally:
        bpy.data.batch_remove([collection, *swatches, *(each.data for each in swatches)])
        if context.object.mode != mode:
            bpy.ops.object.mode_set(mode=mode)


def _document(glb: bytes) -> Any:
    (length,) = struct.unpack_from("<I", glb, 12)
    return json.loads(glb[20 : 20 + length])


def import_materials(context: Context, scene: myoform.Scene, notes: list[str]) -> dict[int, Material]:
    """Makes the scene's materials, and returns them by their indices."""
    if not _document(glb := scene.materials()).get("materials"):
        return {}
    if "gltf" not in dir(bpy.ops.import_scene):
        notes.append(_NO_GLTF)
        return {}
    before = set(bpy.data.objects)
    _mend_context()
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder) / "materials.glb").write_bytes(glb)
        bpy.ops.import_scene.gltf(filepath=str(path))
    swatches = set(bpy.data.objects) - before
    found = {int(each.name.partition(".")[0]): each.data.materials[0] for each in swatches}
    bpy.data.batch_remove([*swatches, *(each.data for each in swatches)])
    context.view_layer.update()
    return found


def apply(surface: Surface, mesh: myoform.Mesh, shaded: Document, space: Array, materials: dict[int, Material]) -> None:
    """Shades a mesh that was made from `mesh`, whose normals `space` brings into its own."""
    data = surface.data
    data.shade_smooth()
    if not data.loops:
        return
    for values in shaded["uv_sets"]:
        if layer := data.uv_layers.new():
            layer.uv.foreach_set("vector", np.reshape(np.float32(values), (-1, 2))[surface.corners].ravel())
    if materials and shaded["materials"]:
        slots = {index: at for at, index in enumerate(dict.fromkeys(shaded["materials"]))}
        for index in slots:
            data.materials.append(materials.get(index))
        data.polygons.foreach_set("material_index", [slots[shaded["materials"][face]] for face in surface.faces])
    has_normals = mesh.normals is not None and len(mesh.normals)
    if shaded["normals"] or has_normals:
        normals = _turned(shaded["normals"] or mesh.normals[mesh.corners], space)[surface.corners]
        if np.abs(arrays.read(data.corner_normals, "vector", 3) - normals).max() > _SAME_NORMAL:
            data.normals_split_custom_set(normals.tolist())
