"""Whether anything in the viewport shows an object: the object itself, or one that uses it."""

from __future__ import annotations

from typing import Any

import bpy
from bpy.types import Object, Scene

from ..base import settings
from ..ik import document, solver


class Users:
    """Finds the objects that may show a hidden one. Make a new one whenever Blender's relations change."""

    def __init__(self) -> None:
        self._found: dict[int, list[tuple[str, str | None]]] = {}

    def is_seen(self, obj: Object, scene: Scene) -> bool:
        layers = scene.view_layers[:]
        if scene.background_set or _is_visible(obj, layers):
            return True
        if obj.session_uid not in self._found:
            self._found[obj.session_uid] = [(each.name, each.library and each.library.filepath) for each in _users(obj)]
        users = map(bpy.data.objects.get, self._found[obj.session_uid])
        return any(not each or each == scene.camera or _is_visible(each, layers) for each in users)


def _is_visible(obj: Object, layers: list[Any]) -> bool:
    return any(obj.visible_get(view_layer=layer) for layer in layers)


def _users(obj: Object) -> list[Object]:
    """The objects that depend on one, directly or not, without our own controls."""
    users, found = bpy.data.user_map(), [obj]
    # A scene uses all its objects, and a metarig's armature names the rig that it generated.
    seen, ends = {obj}, bpy.types.Scene | bpy.types.Armature | bpy.types.WindowManager | bpy.types.Screen
    controls = set(solver.helpers(obj)) if obj.type == "ARMATURE" else set()
    if obj.type == "ARMATURE" and obj.myoform.ik.spheres and obj.myoform.ik.spheres.hide_viewport:
        controls.update(document.spheres_of(obj))
    for block in found:
        fresh = [each for each in users.get(block, ()) if each not in seen and not isinstance(each, ends)]
        seen.update(fresh)
        found += fresh
    objects = (each for each in found[1:] if isinstance(each, Object) and each not in controls)
    return [each for each in objects if not (settings.exist(each) and each.myoform.system.definition)]
