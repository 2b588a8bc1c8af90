"""Applies a Mirror modifier to a mesh with shape keys, which Blender refuses to do."""

from collections.abc import Iterator
from contextlib import contextmanager

import bmesh
import bpy
import numpy as np
from bpy.types import Context, Modifier, Object

from ..base import arrays, shape_keys
from ..base.library import Array, Refusal
from . import carrier, stack

_SOURCE = "myoform_source"


@contextmanager
def scratch_copy(context: Context, obj: Object) -> Iterator[Object]:
    """Gives a temporary copy of an object, with its own mesh. It is in the scene, so that Blender evaluates it."""
    copy = obj.copy()
    copy.data = obj.data.copy()
    copy.hide_viewport = False
    carrier.detach(copy)
    context.scene.collection.objects.link(copy)
    try:
        yield copy
    finally:
        shape_keys.clear_copy(copy)
        bpy.data.batch_remove([copy, copy.data])


def _check(obj: Object, modifier: Modifier) -> None:
    if obj.data.users - obj.data.use_fake_user > 1:
        raise Refusal(f'Other objects share the mesh of "{obj.name}". Make it single-user first.')
    if any(modifier.use_bisect_axis):
        raise Refusal(f'Modifier "{modifier.name}" bisects, so each shape key could give other vertices.')
    for key in shape_keys.by_name(obj).values():
        flipped = bpy.utils.flip_name(key.vertex_group)
        if modifier.use_mirror_vertex_groups and flipped != key.vertex_group and flipped in obj.vertex_groups:
            raise Refusal(f'Shape key "{key.name}" is masked by the one-sided group "{key.vertex_group}". Rename that.')


def apply(context: Context, obj: Object) -> None:
    """Applies the first modifier ahead of the Armature modifier, which must be a Mirror, or else the first Mirror.

    Shape keys keep their drivers and animation.
    """
    candidates = stack.ahead_of_armature(obj) or [each for each in obj.modifiers if each.type == "MIRROR"]
    if not candidates or candidates[0].type != "MIRROR":
        raise Refusal(f'A Mirror modifier must be the first that changes "{obj.name}".')
    modifier = candidates[0]
    _check(obj, modifier)
    keys = obj.data.shape_keys.key_blocks[:] if obj.data.shape_keys else []
    rest = shape_keys.basis(obj)

    with scratch_copy(context, obj) as half:
        shape_keys.clear_copy(half)
        for other in [each for each in half.modifiers if each.name != modifier.name]:
            half.modifiers.remove(other)
        half.modifiers[0].show_viewport = True
        half.data.attributes.new(_SOURCE, "INT", "POINT").data.foreach_set("value", np.arange(len(rest), dtype="i"))

        def evaluated(points: Array) -> Object:
            arrays.set_positions(half.data, points)
            return half.evaluated_get(context.evaluated_depsgraph_get())

        whole = bpy.data.meshes.new_from_object(
            evaluated(rest), preserve_all_data_layers=True, depsgraph=context.evaluated_depsgraph_get()
        )
        sources, merged = arrays.read(whole.attributes[_SOURCE].data, "value", 1, np.int32), arrays.positions(whole)
        whole.attributes.remove(whole.attributes[_SOURCE])
        # A key could part the seam, so keys are mirrored unmerged, and each vertex takes the mean of its copies.
        half.modifiers[0].use_mirror_merge = False

        def copies(points: Array) -> Array:
            return arrays.positions(evaluated(points).data).reshape(-1, len(rest), 3)[:, sources]

        at_rest = copies(rest)
        if modifier.use_mirror_merge:
            distances = np.linalg.norm(at_rest - merged, axis=2, keepdims=True)
            is_own = distances <= distances.min(axis=0) + 0.5 * modifier.merge_threshold
        else:
            is_own = np.arange(len(at_rest))[:, None, None] == (np.arange(len(merged)) // len(rest))[:, None]
        shaped = [merged + (copies(shape_keys.points_of(key)) - at_rest).mean(axis=0, where=is_own) for key in keys]

    editable = bmesh.new()
    editable.from_mesh(whole)
    editable.to_mesh(obj.data)
    editable.free()
    bpy.data.meshes.remove(whole)
    for key, points in zip(keys, shaped, strict=True):
        shape_keys.set_points(key, points)
    arrays.set_positions(obj.data, merged)
    obj.modifiers.remove(modifier)
