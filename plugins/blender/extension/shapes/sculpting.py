"""Sculpting a combination on a copy of the posed mesh, and taking the corrective out of that."""

from __future__ import annotations

import json
from typing import Any

import bpy
import numpy as np
from bpy.types import Context, Object

from ..base import animation, arrays, settings, shape_keys
from ..base.library import Array, Refusal, myoform
from ..base.vertex_groups import VertexGroups
from ..skin import binding, stack
from . import authoring, deformation
from . import system as systems

_UNPOSED, _POSED = ".myoform_unposed", ".myoform_posed"
# Slider values are rounded to whole percent, because that is how the names of shapes give them.
_DIGITS = 2


def _skin(obj: Object) -> tuple[Object, binding.Skin] | None:
    armature = stack.armature_of(obj)
    return (armature, binding.Skin(obj, shape_keys.basis(obj), VertexGroups(obj))) if armature else None


def begin(context: Context, obj: Object, shape: str) -> Object:
    """Makes a posed copy of a mesh to sculpt on. With no `shape`, the sliders that are not 0 choose the shape."""
    authoring.check_member(obj)
    system, depsgraph = obj.myoform.mesh.system, context.evaluated_depsgraph_get()
    sliders = systems.Sliders(system)
    values = sliders.values(system, depsgraph)
    pose: dict[str, Any] = {
        "shape": shape,
        "sliders": dict(zip(sliders.definition.sliders, values.tolist(), strict=True)),
    }
    if not values.round(_DIGITS).any():
        raise Refusal("Every slider is at 0. Pose the sliders that the sculpt is for.")
    if shape and shape not in sliders.definition.shapes[1:]:
        raise Refusal(f'The system has no shape "{shape}".')
    compiled = deformation.Deformation(obj, sliders.definition, is_absolute=True)
    posed = unposed = compiled.shaped(compiled.combined(values) + deformation.key_values(obj, depsgraph)[1:])
    if skinned := _skin(obj):
        armature, skin = skinned[0].evaluated_get(depsgraph), skinned[1]
        matrices, space = skin.matrices(armature), binding.to_armature(obj, armature)
        posed = skin.deform(armature, matrices, space, unposed)
        pose |= {"matrices": matrices.tolist(), "space": space.tolist()}

    copy = bpy.data.objects.new(f"{obj.name} Sculpt", obj.data.copy())
    shape_keys.clear_copy(copy)
    copy.matrix_world = obj.matrix_world
    arrays.set_positions(copy.data, posed)
    for name, points in [(_UNPOSED, unposed), (_POSED, posed)]:
        copy.data.attributes.new(name, "FLOAT_VECTOR", "POINT").data.foreach_set("vector", points.ravel())
    for modifier in obj.modifiers:
        if modifier.type == "SUBSURF":
            animation.copy_fields(modifier, copy.modifiers.new(modifier.name, modifier.type))
    settings.stamp(copy)
    copy.myoform.sculpt.source, copy.myoform.sculpt.pose = obj, json.dumps(pose)
    context.scene.collection.objects.link(copy)
    _swap(context, obj, copy)
    return copy


def _leave_mode(context: Context) -> None:
    if context.mode != "OBJECT":
        bpy.ops.object.mode_set(mode="OBJECT")
        # Undo steps made in Sculpt or Edit Mode restore no objects. This step lets undo bring back the copy.
        bpy.ops.ed.undo_push(message="Object Mode")


def _swap(context: Context, hidden: Object, shown: Object | None) -> None:
    _leave_mode(context)
    hidden.hide_set(True)
    if shown and shown.name in context.view_layer.objects:
        shown.hide_set(False)
        shown.select_set(True)
        context.view_layer.objects.active = shown


def end(context: Context, copy: Object) -> None:
    _swap(context, copy, copy.myoform.sculpt.source)
    bpy.data.batch_remove([copy, copy.data])


def _change(context: Context, copy: Object, pose: dict[str, Any]) -> Array:
    """How far the sculpt moves each vertex before skinning."""
    obj, attributes = copy.myoform.sculpt.source, copy.data.attributes
    if len(copy.data.vertices) != len(obj.data.vertices) or _POSED not in attributes:
        raise Refusal(
            f'The sculpt must keep the {len(obj.data.vertices)} vertices of "{obj.name}". Undo the remeshing.'
        )
    unposed, posed = (arrays.read(attributes[name].data, "vector", 3) for name in (_UNPOSED, _POSED))
    stroke = arrays.positions(copy.data) - posed
    if "matrices" not in pose:
        return stroke
    skinned, matrices = _skin(obj), np.array(pose["matrices"])
    if not skinned or skinned[1].joint_count != len(matrices):
        raise Refusal(f'The bones of "{obj.name}" have changed since the sculpt began. Undo that, or cancel.')
    armature, skin = skinned[0].evaluated_get(context.evaluated_depsgraph_get()), skinned[1]
    start = armature, matrices, np.array(pose["space"]), unposed
    # The stroke is added to the skin as it is now, in case its weights were edited during the sculpt.
    return np.asarray(skin.invert(*start, skin.deform(*start) + stroke) - unposed)


def _shape_at(author: myoform.Author, sliders: dict[str, float]) -> str:
    """The shape of this pose. It is added if there is none: an in-between, a combo or a floater."""
    pose = {name: rounded for name, value in sliders.items() if (rounded := round(value, _DIGITS))}
    if len(pose) > 1:
        # A combo is at full strength beyond its targets, which cannot exceed 1.
        pose = {name: max(-1, min(1, value)) for name, value in pose.items()}
    return author.find_or_add_shape(pose, tolerance=0.5 * 10**-_DIGITS)


def commit(context: Context, copy: Object, **reach: Any) -> tuple[str, myoform.Sculpted, list[str]]:
    """Puts the sculpt into its shape, and removes the copy. Returns the shape, what else it touched, and warnings."""
    _leave_mode(context)
    obj, pose = copy.myoform.sculpt.source, json.loads(copy.myoform.sculpt.pose)
    if not obj.myoform.mesh.system:
        raise Refusal(f'"{obj.name}" has left its system. Undo that, or cancel.')
    change, sliders = _change(context, copy, pose), pose["sliders"]
    with authoring.editing(context, obj.myoform.mesh.system, obj, unmuted=False) as draft:
        points = draft.author.extract(sliders) + change
        shape: str = pose["shape"] or _shape_at(draft.author, sliders)
        key = shape_keys.by_name(obj).get(shape_keys.key_name(shape))
        if key and key.mute:
            raise Refusal(f'Shape key "{key.name}" is muted, so it cannot hold the sculpt.')
        done = draft.author.sculpt({shape: points}, made_at=sliders, **reach)
    end(context, copy)
    return shape, done, draft.warnings()
