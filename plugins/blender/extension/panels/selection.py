"""Finds the mesh and the armature that the user has selected."""

from typing import Any

import bpy
from bpy.types import Context, Object

from ..base import settings
from ..shapes import system as systems
from ..skin import stack


def active_mesh(context: Context) -> Any:
    obj = context.object
    return obj if obj and obj.type == "MESH" and not obj.myoform.sculpt.pose else None


def armature_in(context: Context) -> Object | None:
    """The armature to work on: one that is active or selected, skins the active mesh, or owns the active IK empty."""
    obj = context.object
    if obj and obj.type == "ARMATURE":
        return obj
    for armature in (
        (each for each in bpy.data.objects if each.type == "ARMATURE" and settings.exist(each))
        if obj and obj.type == "EMPTY"
        else ()
    ):
        own = armature.myoform.ik
        if {own.collection, own.spheres}.intersection(obj.users_collection):
            return armature
    system = systems.of(obj)
    meshes = [obj] if obj and obj.type == "MESH" else systems.members(system) if system else []
    found = [*map(stack.armature_of, meshes), *(each for each in context.selected_objects if each.type == "ARMATURE")]
    return next(filter(None, found), None)
