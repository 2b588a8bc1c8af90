"""Describes an exported character's example poses, driven bones, twist joints and outputs."""

from __future__ import annotations

import json
from collections.abc import Sequence
from typing import Any

import numpy as np
from bpy.types import Object
from mathutils import Quaternion

from ..base.library import Array, myoform
from ..shapes import examples
from ..skin import drives
from ..skin.skeleton import Joints
from .import_drivers import KEPT


def _quaternion(xyzw: Sequence[float]) -> Quaternion:
    return Quaternion((xyzw[3], *xyzw[:3]))


def _between(start: Sequence[float], end: Sequence[float]) -> Quaternion:
    return _quaternion(start).conjugated() @ _quaternion(end)


def _xyzw(turn: Quaternion) -> list[float]:
    return [*turn[1:], turn.w]


class Drivers:
    """`baked_sliders` are the example poses that a rig cannot read, so that their weights must be keyed."""

    def __init__(self, armature: Object | None, joints: Joints, system: Object | None, notes: list[str]) -> None:
        self._joints, self._notes = joints, notes
        self.baked_sliders: list[str] = []
        self._interpolators: list[dict[str, Any]] = []
        for group in examples.groups(system) if system else ():
            if system and system.myoform.system.sliders[group.names[0]].armature == armature:
                self._add(group)
        self._kept = json.loads(armature.get(KEPT, "{}")) if armature else {}
        self._drives: list[dict[str, Any]] = self._kept.get("drives", [])
        for bone, offsets in drives.read(armature).items() if armature else ():
            axes = drives.rest_axes(armature, bone, joints.parents.get(bone, ""))
            for slider, numbers in offsets.items():
                parts = {"translation": axes @ numbers[:3], "rotation": np.degrees(numbers[3:6]), "scale": numbers[6:]}
                drive = next((each for each in self._drives if each["weight"] == slider), None)
                if drive is None:
                    self._drives.append(drive := {"weight": slider, "joints": [], "outputs": {}})
                drive["joints"].append({"node": bone} | parts)

    def _joint(self, read: examples.Input) -> int | None:
        """The node that turns against its parent as the bone does against its reference."""
        joint = self._joints.joint_of.get(read.bone, "")
        is_same = joint.removeprefix("ORG-") == read.bone.removeprefix("DEF-").removeprefix("ORG-")
        return (
            self._joints.nodes[joint] if joint and is_same and self._joints.parents[joint] == read.reference else None
        )

    def _add(self, group: examples.Group) -> None:
        nodes = [self._joint(each) for each in group.inputs]
        if None in nodes or group.has_twins:
            cause = "shares its pose with another" if group.has_twins else "does not read a joint against its parent"
            self.baked_sliders += group.names
            self._notes += [f'Baked: slider "{name}", whose interpolator {cause}' for name in group.names]
            return
        joints = [
            {"node": node, "rest": own.rest, "axis": own.axis} for node, own in zip(nodes, group.inputs, strict=True)
        ]
        poses = [
            {"name": name, "turns": [_xyzw(_between(own.rest, to)) for own, to in zip(group.inputs, pose, strict=True)]}
            for name, pose in zip(group.names, group.targets, strict=True)
        ]
        self._interpolators.append({"joints": joints, "by": group.part.lower(), "poses": poses})

    def _note(self, text: str) -> None:
        self._notes += [text] * (text not in self._notes)

    def _has(self, *bones: str) -> bool:
        for bone in set(bones).difference(self._joints.nodes):
            self._note(f'Dropped: the drivers of bone "{bone}", which is no joint of the rig')
        return all(bone in self._joints.nodes for bone in bones)

    def add_to(self, scene: myoform.Scene, weights: set[str], *, with_twists: bool) -> bool:
        """Gives the scene the drivers whose weights it has. Returns whether any of them moves a joint."""
        nodes, kept = self._joints.nodes, []
        for drive in self._drives:
            if drive["weight"] in weights:
                joints = [each | {"node": nodes[each["node"]]} for each in drive["joints"] if self._has(each["node"])]
                kept.append(drive | {"joints": joints})
            else:
                self._note(f'Dropped: what "{drive["weight"]}" drives, since the rig has no weight of that name')
        twists = [
            each | {end: nodes[each[end]] for end in ("node", "source")}
            for each in self._kept.get("twists", [])
            if with_twists and self._has(each["node"], each["source"])
        ]
        lists = {"twists": twists, "interpolators": self._interpolators, "drives": kept}
        scene.set_drivers({"format": "myoform-drivers-1"} | lists)
        return any(drive["joints"] for drive in kept)


def undriven(instance: myoform.Instance, shown: Array) -> Array:
    """The pose to key, for the instance to show this one once its drives are added. Its weights must be set."""
    pose = shown.copy()
    # The second round is for a driven joint that an interpolator reads too.
    for _ in range(2):
        instance.set_nodes(pose)
        instance.evaluate()
        driven = instance.nodes()[: len(pose)]
        pose["translation"] += shown["translation"] - driven["translation"]
        pose["scale"] *= np.divide(shown["scale"], driven["scale"], np.ones((len(pose), 3)), where=driven["scale"] != 0)
        for node in np.flatnonzero((driven["rotation"] != pose["rotation"]).any(axis=1)):
            back = _between(driven["rotation"][node], pose["rotation"][node])
            pose["rotation"][node] = _xyzw(_quaternion(shown["rotation"][node]) @ back)
    return pose
