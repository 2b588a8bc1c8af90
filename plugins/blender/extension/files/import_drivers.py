"""Brings a rig's drivers into Blender. What cannot play there is baked into the clips, and kept for an export."""

from __future__ import annotations

import json
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from bpy.types import Context, Object
from mathutils import Quaternion

from ..base.library import Array, myoform
from ..shapes import examples
from ..skin import drives

# The armature's custom property with the twists and drives that Blender does not play, as JSON with bones for nodes.
KEPT = "myoform_drivers"


def _matrix(xyzw: list[float]) -> Array:
    return np.array(Quaternion((xyzw[3], *xyzw[:3])).to_matrix().to_4x4(), np.float64)


class Drivers:
    """A scene's drivers. It gives the scene a slider of its definition for each pose, as Blender has them."""

    def __init__(self, scene: myoform.Scene) -> None:
        self.given, self._names = json.loads(scene.drivers()), scene.names("node")
        poses = [pose["name"] for each in self.given["interpolators"] for pose in each["poses"]]
        defined = myoform.Scene()
        if text := scene.simplex():
            defined.set_simplex(text)
        known = defined.names("slider")
        added = [name for name in dict.fromkeys([*self.given["sliders"], *poses]) if name not in known]
        for name in added:
            myoform.Author(defined).add("slider", name)
        if added:
            scene.set_simplex(defined.simplex() or "")
        # Blender's own drivers see a slider's property, and nothing that the extension adds to it or makes of it.
        plain = set(scene.names("slider")).difference(poses, scene.names("reader"))
        self.live = [drive for drive in self.given["drives"] if drive["weight"] in plain]
        self.baked = [drive for drive in self.given["drives"] if drive["weight"] not in plain]

    def index(self, node: str | int) -> int:
        return node if isinstance(node, int) else self._names.index(node)

    def nodes(self) -> set[int]:
        """Those that must become bones."""
        parts = [joint for each in self.given["interpolators"] + self.given["drives"] for joint in each["joints"]]
        parts += [part for twist in self.given["twists"] for part in (twist, twist["source"])]
        return {self.index(part["node"]) for part in parts}

    def install(
        self,
        context: Context,
        armature: Object,
        system: Object | None,
        bones: Mapping[int, str],
        parent_frame: Callable[[int], Array],
    ) -> list[str]:
        """Returns notes. `parent_frame` maps from the frame of a node's parent to that of its bone's parent."""

        def names(node: str | int) -> tuple[str, str]:
            bone = armature.data.bones[bones[self.index(node)]]
            return bone.name, bone.parent.name if bone.parent else ""

        def read(joint: dict[str, Any], turn: list[float]) -> examples.Input:
            rest = parent_frame(self.index(joint["node"])) @ _matrix(joint["rest"])
            start, target = (myoform.relative_rotation(each).tolist() for each in (rest, rest @ _matrix(turn)))
            return examples.Input(*names(joint["node"]), start, target, joint["axis"])

        def moved(joint: dict[str, Any]) -> dict[str, Any]:
            translation = parent_frame(self.index(joint["node"]))[:3, :3] @ joint.get("translation", np.zeros(3))
            return joint | {"node": names(joint["node"])[0], "translation": translation.tolist()}

        notes = []
        for each in self.given["interpolators"] if system else ():
            for pose in each["poses"]:
                slider = system and system.myoform.system.sliders[pose["name"]]
                if not slider or slider.armature:
                    notes.append(f'Dropped: the pose "{pose["name"]}", because a pose reader has its slider')
                    continue
                inputs = [read(*pair) for pair in zip(each["joints"], pose["turns"], strict=True)]
                examples.store(slider, armature, each["by"].upper(), inputs)

        offsets: drives.Offsets = {}
        for weight, joint in [(drive["weight"], each) for drive in self.live for each in drive["joints"]]:
            bone, parent = names(joint["node"])
            location = drives.rest_axes(armature, bone, parent).T @ moved(joint)["translation"]
            numbers = [*location, *np.radians(joint.get("rotation", [0] * 3)), *joint.get("scale", [0] * 3)]
            own = offsets.setdefault(bone, {})
            own[weight] = own.get(weight, 0) + np.array(numbers)
        if offsets and system:
            drives.write(context, armature, system, offsets)

        kept = [drive | {"joints": []} for drive in self.live if drive["outputs"]]
        kept += [drive | {"joints": [*map(moved, drive["joints"])]} for drive in self.baked]
        twists = [
            twist | {"node": names(twist["node"])[0], "source": names(twist["source"]["node"])[0]}
            for twist in self.given["twists"]
        ]
        if kept or twists:
            armature[KEPT] = json.dumps({"twists": twists, "drives": kept})
        notes += [
            f'Baked: what "{each["weight"]}" does to bones, into the clips' for each in self.baked if each["joints"]
        ]
        return notes + ["Baked: the twist joints, into the clips"] * bool(twists)
