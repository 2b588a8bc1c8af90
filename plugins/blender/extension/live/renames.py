"""Follows the renaming of bones, vertex groups and shape keys. Blender knows nothing of our links to them.

An item keeps its address when it is renamed, even a pose bone through Edit Mode.
"""

from __future__ import annotations

import json
from typing import Any

from bpy.types import Object
from bpy.utils import escape_identifier

from ..base import animation, baked_actions, shape_keys
from ..ik import document
from ..skin import stack

Names = dict[str, str]


class Watcher:
    def __init__(self) -> None:
        self._seen: dict[tuple[int, str], tuple[list[str], list[int]]] = {}

    def _renamed(self, uid: int, kind: str, items: Any) -> Names:
        """Maps the former name of each item that was renamed since the last call to its new name."""
        names, (former, addresses) = items.keys(), self._seen.get((uid, kind), ([], []))
        # The first address shows whether Blender has replaced them all, as it does for an override.
        if names == former and addresses[:1] == [each.as_pointer() for each in items[:1]]:
            return {}
        self._seen[uid, kind] = _, now = names, [each.as_pointer() for each in items]
        pairs = zip(former, map(dict(zip(now, names, strict=True)).get, addresses), strict=True)
        return {old: new for old, new in pairs if new and new != old}

    def follow(self, objects: list[Object]) -> list[Object]:
        """Mends the links of these meshes and armatures. Returns the meshes that must be compiled again."""
        meshes, changed = [obj for obj in objects if obj.type == "MESH"], []
        systems = {obj.myoform.mesh.system for obj in meshes} - {None}
        sliders = [each for system in systems for each in system.myoform.system.sliders if each.armature]
        armatures = {obj.myoform.mesh.armature if obj.type == "MESH" else obj for obj in objects}
        for armature in (armatures | {each.armature for each in sliders}) - {None}:
            if armature.pose and (names := self._renamed(armature.session_uid, "bones", armature.pose.bones)):
                _follow_in_ik(armature, names)
                for slider in (each for each in sliders if each.armature == armature):
                    slider.bone, slider.reference = (names.get(each, each) for each in (slider.bone, slider.reference))
                    more = json.loads(slider.more_bones or "[]")
                    more = [own | {key: names.get(own[key], own[key]) for key in ("bone", "reference")} for own in more]
                    slider.more_bones = json.dumps(more) if more else ""
                for obj in (each for each in meshes if each.myoform.mesh.armature == armature):
                    _rename_groups(obj, armature, names)
                    changed.append(obj)
        for obj in meshes:
            own, keys = obj.myoform.mesh, obj.data.shape_keys
            if names := self._renamed(obj.session_uid, "groups", obj.vertex_groups):
                own.blend_group, own.mush_group = (names.get(each, each) for each in (own.blend_group, own.mush_group))
            if keys and (names := self._renamed(obj.session_uid, "keys", keys.key_blocks)):
                _follow_keys(obj, names)
                changed.append(obj)
        return changed


def _follow_in_ik(armature: Object, names: Names) -> None:
    if not (ik := armature.myoform.ik).setup:
        return
    ik.setup = json.dumps(document.renamed(json.loads(ik.setup), names))
    for goal in ik.goals:
        goal.name = names.get(goal.name, goal.name)
    for own in (sphere.myoform for sphere in document.spheres_of(armature)):
        own.ignores = json.dumps(document.renamed(json.loads(own.ignores or "[]"), names, "ignores"))
    if ik.baked:
        paths = {_bone_path(old): _bone_path(new) for old, new in names.items()}
        ik.baked = json.dumps({animation.renamed(path, paths): value for path, value in json.loads(ik.baked).items()})
        baked_actions.follow_renames(armature, ik.source_action, paths)


def _bone_path(name: str) -> str:
    return f'pose.bones["{escape_identifier(name)}"]'


def _rename_groups(obj: Object, armature: Object, names: Names) -> None:
    # Blender does this itself for the armature of an Armature modifier.
    if obj.data.library or any(each.object == armature for each in stack.armature_modifiers(obj)):
        return
    groups = obj.vertex_groups
    pairs = [(groups[old], new) for old, new in names.items() if old in groups and (new not in groups or new in names)]
    # The second round gives each the name that another still had in the first.
    for group, name in pairs * 2:
        group.name = name


def _follow_keys(obj: Object, names: Names) -> None:
    own, former = obj.myoform.mesh, shape_keys.former_names(obj)
    linked = {*json.loads(own.driven_keys), *json.loads(own.baked or "{}").get("added", ())}
    now = {name: old for name, old in former.items() if name not in names}
    now |= {new: former.get(old, old) for old, new in names.items()}
    own.former_names = json.dumps({name: old for name, old in now.items() if old in linked and old != name})
    if own.baked:
        paths = {shape_keys.path_of(old): shape_keys.path_of(new) for old, new in names.items()}
        baked_actions.follow_renames(obj.data.shape_keys, None if own.source_mesh else own.source_action, paths)
