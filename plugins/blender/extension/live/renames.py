"""Follows the renaming of bones. Blender does that for an Armature modifier, but knows nothing of our links."""

import json
from collections.abc import Iterable

from bpy.types import Object

from ..base import arrays
from ..ik import document


class Watcher:
    def __init__(self) -> None:
        self._seen: dict[int, tuple[list[str], bytes]] = {}

    def renamed(self, armature: Object) -> dict[str, str]:
        """Maps the former name of each bone that was renamed since the last call to its new name."""
        bones = armature.data.bones
        names, heads = bones.keys(), arrays.read(bones, "head_local", 3).tobytes()
        former, former_heads = self._seen.get(armature.session_uid, (names, heads))
        self._seen[armature.session_uid] = names, heads
        if former == names or former_heads != heads:
            return {}
        return {old: new for old, new in zip(former, names, strict=True) if old not in bones}


def follow(armature: Object, names: dict[str, str], meshes: Iterable[Object]) -> None:
    if (ik := armature.myoform.ik).setup:
        ik.setup = json.dumps(document.renamed(json.loads(ik.setup), names))
        for goal in ik.goals:
            goal.name = names.get(goal.name, goal.name)
        for own in (sphere.myoform for sphere in document.spheres_of(armature)):
            own.ignores = json.dumps(document.renamed(json.loads(own.ignores or "[]"), names, "ignores"))
    for obj in meshes:
        own = obj.myoform.mesh
        for group in obj.vertex_groups if own.armature == armature else ():
            if group.name in names and names[group.name] not in obj.vertex_groups:
                group.name = names[group.name]
        for slider in own.system.myoform.system.sliders if own.system else ():
            if slider.armature == armature:
                slider.bone, slider.reference = (names.get(name, name) for name in (slider.bone, slider.reference))
