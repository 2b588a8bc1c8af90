"""Chooses the joints of an armature: the bones that give the body's pose, whatever controls drive them.

On a plain armature those are the deforming bones and their ancestors. On Rigify's they are the ORG bones, and the
hierarchy is that of the DEF bones, because the parents of ORG bones are helpers of the rig.
"""

from __future__ import annotations

import sys
from collections.abc import Mapping

import numpy as np
from bpy.types import Bone, Depsgraph, Object
from mathutils import Matrix, Quaternion, Vector

from ..base.library import Array, myoform


def is_rigify(armature: Object) -> bool:
    return "rig_id" in armature.data


def is_rigify_generating() -> bool:
    module = sys.modules.get("rigify.base_generate")
    return bool(module and module.BaseGenerator.instance)


def _joints(armature: Object) -> set[str]:
    bones = armature.data.bones
    deforming = [bone for bone in bones if bone.use_deform]
    if is_rigify(armature):
        return {name for bone in deforming if (name := "ORG-" + bone.name.removeprefix("DEF-")) in bones}
    return {each.name for bone in deforming for each in (bone, *bone.parent_recursive)}


def _nearest_joint(bone: Bone | None, joints: set[str], skipped: str = "") -> str:
    while bone:
        for name in (bone.name, "ORG-" + bone.name.removeprefix("DEF-")):
            if name in joints and name != skipped:
                return str(name)
        bone = bone.parent
    return ""


class Joints:
    """An armature's joints. `names` lists parents first, and `parents` gives "" for a root.

    As the library's nodes, the armature's object is node 0 and the joints follow. A joint's scale is made uniform, so
    that it cannot shear its children.
    """

    def __init__(self, armature: Object | None) -> None:
        bones, joints = (armature.data.bones, _joints(armature)) if armature else ({}, set())
        self.parents: dict[str, str] = {}
        for name in (name for name in bones.keys() if name in joints):  # noqa: SIM118
            deforming = bones.get("DEF-" + name.removeprefix("ORG-")) if is_rigify(armature) else None
            self.parents[name] = _nearest_joint((deforming or bones[name]).parent, joints, name)
            # The ORG and DEF hierarchies may disagree, which must not make a cycle.
            if name in self.chain_to_root(self.parents[name], name):
                self.parents[name] = ""
        self.names = sorted(self.parents, key=lambda name: len(self.chain_to_root(name)))
        self.nodes = {name: place + 1 for place, name in enumerate(self.names)}
        # For every bone, the joint that it moves with.
        self.joint_of = {bone.name: _nearest_joint(bone, joints) for bone in bones.values()}

    def chain_to_root(self, name: str, last: str = "") -> list[str]:
        """The joint, its parent, and so on."""
        found: list[str] = []
        while name and last not in found:
            found.append(name)
            name = self.parents.get(name, "")
        return found

    def pose(self, bones: Mapping[str, Matrix], world: Matrix) -> Array:
        """The nodes' local transforms, from the armature's matrix and those of the joints in its space."""
        placed = {"": (Vector(), Quaternion(), 1.0)}
        location, turn, scale = world.decompose()
        rows = [(*location, *turn[1:], turn.w, *scale)]
        for name in self.names:
            location, turn, scale = bones[name].decompose()
            placed[name] = location, turn, float(np.cbrt(scale.x * scale.y * scale.z)) or 1.0
            origin, axes, size = placed[self.parents[name]]
            location, turn = axes.conjugated() @ (location - origin) / size, axes.conjugated() @ turn
            rows.append((*location, *turn[1:], turn.w, *[placed[name][2] / size] * 3))
        table = np.array(rows)
        table[:, 3:7] /= np.linalg.norm(table[:, 3:7], axis=1, keepdims=True)
        return myoform.transforms(len(rows), translation=table[:, :3], rotation=table[:, 3:7], scale=table[:, 7:])

    def evaluated_pose(self, armature: Object | None, depsgraph: Depsgraph) -> Array:
        if not armature:
            return self.pose({}, Matrix())
        evaluated = armature.evaluated_get(depsgraph)
        return self.pose({bone.name: bone.matrix for bone in evaluated.pose.bones}, evaluated.matrix_world)

    def described(self, armature: Object | None, world: Matrix) -> list[myoform.Node]:
        """The library's nodes for the armature and its joints, in the rest pose."""
        rest = self.pose({bone.name: bone.matrix_local for bone in armature.data.bones} if armature else {}, world)
        names = ["" if not armature or armature.name in self.nodes else armature.name, *self.names]
        parents = [None, *(self.nodes.get(self.parents[name], 0) for name in self.names)]
        return [
            myoform.Node(
                name,
                parent,
                each["translation"],
                rotation=each["rotation"],
                scale=each["scale"],
                kind="other" if parent is None else "joint",
            )
            for name, parent, each in zip(names, parents, rest, strict=True)
        ]


def joint_above(armature: Object, bone: str) -> str:
    joints, parent = Joints(armature), armature.data.bones[bone].parent
    if joints.joint_of[bone].removeprefix("ORG-") == bone.removeprefix("DEF-").removeprefix("ORG-"):
        return joints.parents[joints.joint_of[bone]]
    return str(parent.name) if parent else ""
