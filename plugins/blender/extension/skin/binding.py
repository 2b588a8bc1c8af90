"""Reads a mesh's vertex groups and its armature for the library's `ArmatureDeformer`."""

from __future__ import annotations

from copy import copy
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

import numpy as np
from bpy.types import Object
from mathutils import Matrix, Vector

from ..base import arrays
from ..base.library import Array, myoform
from ..base.vertex_groups import VertexGroups
from . import stack


@cache
def threads() -> myoform.Backend:
    return myoform.Backend()


def bone_signature(armature: Object) -> list[Any]:
    """A value that changes when a `Skin` must be made again."""
    bones = armature.data.bones
    fields = [("use_deform", 1, bool), ("bbone_segments", 1, np.int32), ("matrix_local", 16, np.float32)]
    return [armature.pose.bones.keys(), bones.keys(), *(arrays.read(bones, *field).tobytes() for field in fields)]


def to_armature(obj: Object, armature: Object) -> Array:
    return np.array(armature.matrix_world.inverted_safe() @ obj.matrix_world, np.float64)


def transformed(matrix: Array, points: Array) -> Array:
    return np.asarray(points @ matrix[:3, :3].T + matrix[:3, 3], np.float32)


@dataclass
class Bone:
    """A deforming bone that has weights."""

    name: str
    # Its index among the pose bones, and that of its first joint in the skin.
    place: int
    first_joint: int
    joint_count: int
    rest: Array


def _weighted_bones(obj: Object, armature: Object, groups: VertexGroups) -> dict[int, Bone]:
    """The bones that deform a mesh, by the index of their vertex group."""
    _, group_indices, weights = groups.entries
    used, found, first_joint = set(np.unique(group_indices[weights > 0]).tolist()), {}, 0
    for group in obj.vertex_groups:
        bone = armature.data.bones.get(group.name)
        if bone and bone.use_deform and group.index in used:
            count, place = bone.bbone_segments + (bone.bbone_segments > 1), armature.pose.bones.find(bone.name)
            found[group.index] = Bone(bone.name, place, first_joint, count, np.array(bone.matrix_local))
            first_joint += count
    return found


def _weights(groups: VertexGroups, bones: dict[int, Bone], vertex_count: int) -> myoform.Weights:
    """The vertex groups as weights, each on the first joint of its bone."""
    vertices, group_indices, weights = groups.entries
    joint_of_group = np.full(group_indices.max(initial=0) + 1, -1)
    joint_of_group[list(bones)] = [bone.first_joint for bone in bones.values()]
    joints = joint_of_group[group_indices]
    is_kept = (joints >= 0) & (weights > 0)
    ends = np.bincount(vertices[is_kept], minlength=vertex_count).cumsum()
    return myoform.Weights(sum(bone.joint_count for bone in bones.values()), ends, joints[is_kept], weights[is_kept])


def _bendy(armature: Object, bone: Bone) -> myoform.BendyBone:
    data = armature.data.bones[bone.name]
    head, tail = (data.matrix_local @ Vector((0, along, 0)) for along in (0, data.length))
    is_curved = data.bbone_mapping_mode == "CURVED"
    return myoform.BendyBone(bone.first_joint, bone.joint_count - 1, head[:], tail[:], is_curved=is_curved)


class Skin:
    """A mesh's skin, by the deformer's settings or else by the Armature modifier's.

    It keeps no reference to Blender's data, which undo would invalidate. Each method takes the evaluated armature, and
    `space` is the matrix from the mesh's space to the armature's.
    """

    def __init__(self, obj: Object, rest: Array, groups: VertexGroups) -> None:
        own = obj.myoform.mesh
        armature = own.armature or (modifier := stack.check_skinning(obj)).object
        self.method: Any = (own.method if own.armature else stack.method_of(modifier)).lower()
        self.signature = bone_signature(armature)
        by_group = _weighted_bones(obj, armature, groups)
        self.bones = list(by_group.values())
        self.bendy_bones = [bone for bone in self.bones if bone.joint_count > 1]

        counts = np.array([bone.joint_count for bone in self.bones], int)
        self.joint_count, self._is_segment = int(counts.sum()), np.repeat(counts > 1, counts)
        self._places = np.repeat(np.array([bone.place for bone in self.bones], int), counts)
        self._rests = np.repeat(np.array([bone.rest for bone in self.bones]).reshape(-1, 4, 4), counts, axis=0)
        self.inverse_binds = np.linalg.inv(self._rests)
        self._identities = np.tile(np.eye(4), (int(self._is_segment.sum()), 1, 1))
        # The bones' ease settings, and the segments' inverse bind matrices that were read for them.
        self._segment_binds: tuple[bytes, Array] = b"", np.empty(0)

        self._mesh, self._weights = myoform.Mesh(obj.name, rest), _weights(groups, by_group, len(rest))
        if own.armature and own.use_mush:
            mask = groups.painted(own.mush_group) if own.mush_group else None
            mush = myoform.Mush(own.mush_iterations, strength=own.mush_strength, mask=mask)
            self._mesh = myoform.Mesh(obj.name, rest, mush=mush, **arrays.faces(obj.data))
        self.mush = self._mesh.mush
        if self.method == "blended" and own.blend_group:
            self._weights.dqs_shares = groups.painted(own.blend_group)
        self._bendy = [_bendy(armature, bone) for bone in self.bendy_bones]
        self._deformer = self._compile(self._mesh)

    def _compile(self, mesh: myoform.Mesh) -> myoform.ArmatureDeformer:
        return myoform.ArmatureDeformer(
            mesh, self._weights, self.inverse_binds, bendy_bones=self._bendy, method=self.method
        )

    def in_armature_space(self, space: Array) -> Skin:
        """The same skin without its mush, for points that are in the armature's space already."""
        other = copy(self)
        other._mesh, other.mush = myoform.Mesh("", transformed(space, self._mesh.points)), None
        other._deformer = self._compile(other._mesh)
        return other

    def _segments(self, bones: Any, *, rest: bool) -> Array:
        """The matrix of each segment's joint, in the space of its bone."""
        found: list[Matrix] = []
        for bone in self.bendy_bones:
            call = bones[bone.place].bbone_segment_matrix
            found += map(partial(call, rest=True) if rest else call, range(bone.joint_count))
        matrices = self._identities.copy()
        matrices[:, :3] = arrays.stacked(found)
        return matrices

    def matrices(self, armature: Object) -> Array:
        """For each joint, the matrix from the rest pose to this one."""
        bones = armature.pose.bones
        matrices: Array = arrays.read_matrices(bones, "matrix_channel")[self._places].astype(np.float64)
        if self.bendy_bones:
            is_segment, listed = self._is_segment, bones[:]
            # Rigs drive the ease of the bones themselves, which changes their rest shape.
            eases = b"".join(arrays.read(armature.data.bones, f"bbone_ease{end}").tobytes() for end in ("in", "out"))
            if eases != self._segment_binds[0]:
                self._segment_binds = eases, np.linalg.inv(self._rests[is_segment] @ self._segments(listed, rest=True))
            poses = arrays.read_matrices(bones, "matrix")[self._places[is_segment]]
            matrices[is_segment] = poses @ self._segments(listed, rest=False) @ self._segment_binds[1]
        return matrices

    def _placement(self, armature: Object, space: Array) -> dict[str, Any]:
        """The library's arguments for where the mesh is, and for asking Blender where points are on curved bones."""

        def locate(bone: int, points: Array) -> list[float]:
            find = armature.pose.bones[self.bendy_bones[bone].place].bbone_segment_index
            return [sum(find(point)) for point in points.tolist()]

        return {"to_armature": space, "locate": locate if self.bendy_bones else None}

    def weights(self, armature: Object, space: Array) -> myoform.Weights:
        """Fixed weights for a rig file, in which each segment of a bendy bone has joints of its own."""
        return self._deformer.rest_weights(**self._placement(armature, space))

    def deform(self, armature: Object, matrices: Array, space: Array, points: Array, out: Array | None = None) -> Array:
        if not self.joint_count:
            return points
        return self._deformer.deform(matrices, points, out=out, backend=threads(), **self._placement(armature, space))

    def invert(self, armature: Object, matrices: Array, space: Array, before: Array, posed: Array) -> Array:
        """The points that deform to `posed`, a sculpt of the deformed `before`."""
        if not self.joint_count:
            return posed
        return self._deformer.invert(matrices, before, posed, backend=threads(), **self._placement(armature, space))
