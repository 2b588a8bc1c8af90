"""A mesh's vertex groups and its armature, as the library's skin. Each joint of a bendy bone is a joint of its own."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from bpy.types import Object

from ..base import arrays
from ..base.library import Array, myoform
from ..base.vertex_groups import VertexGroups
from . import stack

# Bendy bones and delta mush depend on where the vertices are, so a sculpt is approached in steps, until what is
# left is this share of the mesh's size.
_INVERSIONS, _ROUNDING = 20, 1e-6


@cache
def threads() -> myoform.Backend:
    return myoform.Backend()


def bone_signature(armature: Object) -> list[Any]:
    """It changes when a `Skin` must be made again."""
    bones = armature.data.bones
    fields = [("use_deform", 1, bool), ("bbone_segments", 1, np.int32), ("matrix_local", 16, np.float32)]
    return [armature.pose.bones.keys(), *(arrays.read(bones, *field).tobytes() for field in fields)]


def to_armature(obj: Object, armature: Object) -> Array:
    return np.array(armature.matrix_world.inverted_safe() @ obj.matrix_world, np.float64)


def transformed(matrix: Array, points: Array) -> Array:
    return np.asarray(points @ matrix[:3, :3].T + matrix[:3, 3], np.float32)


def _is_identity(matrix: Array) -> bool:
    return bool(np.abs(matrix - np.eye(4)).max() < 1e-7)


@dataclass
class Bone:
    name: str
    # Among the pose bones, and of its first joint.
    place: int
    first: int
    joint_count: int
    rest: Array
    length: float
    is_curved: bool


class Skin:
    """Skins as the Armature modifier does: in the armature's space. It holds nothing of Blender's."""

    def __init__(self, obj: Object, rest: Array, groups: VertexGroups) -> None:
        """By the deformer's settings, or else by the Armature modifier's."""
        own = obj.myoform.mesh
        armature = own.armature or (modifier := stack.check_skinning(obj)).object
        self.method: Any = (own.method if own.armature else stack.method_of(modifier)).lower()
        self.mush = self._musher = None
        if own.armature and own.use_mush:
            mask = groups.painted(own.mush_group) if own.mush_group else None
            self.mush = myoform.Mush(own.mush_iterations, strength=own.mush_strength, mask=mask)
            self._musher = myoform.Musher(myoform.Mesh(obj.name, rest, **arrays.faces(obj.data)), self.mush)
        self.signature = bone_signature(armature)
        self.bones: list[Bone] = []
        vertices, group_indices, weights = groups.entries
        bone_of_group = np.full(max(len(obj.vertex_groups), group_indices.max(initial=0) + 1), -1)
        is_used = np.bincount(group_indices[weights > 0], minlength=len(bone_of_group)) > 0
        self.joint_count = 0
        for group in obj.vertex_groups:
            bone = armature.data.bones.get(group.name)
            if bone and bone.use_deform and is_used[group.index]:
                bone_of_group[group.index] = len(self.bones)
                count = bone.bbone_segments + (bone.bbone_segments > 1)
                shape = np.array(bone.matrix_local), bone.length, bone.bbone_mapping_mode == "CURVED"
                self.bones.append(Bone(bone.name, armature.pose.bones.find(bone.name), self.joint_count, count, *shape))
                self.joint_count += count

        is_kept = (bone_of_group[group_indices] >= 0) & (weights > 0)
        self._vertices, self._weights = vertices[is_kept], weights[is_kept]
        self._bones = bone_of_group[group_indices[is_kept]]
        self._counts = np.array([bone.joint_count for bone in self.bones], int)
        self._places = np.repeat(np.array([bone.place for bone in self.bones], int), self._counts)
        self.rests = np.repeat(np.array([bone.rest for bone in self.bones]).reshape(-1, 4, 4), self._counts, axis=0)
        self._inverse_rests = np.linalg.inv(self.rests)
        self._bendy_bones = [bone for bone in self.bones if bone.joint_count > 1]
        self._bendy_vertices = np.unique(self._vertices[self._counts[self._bones] > 1])
        self._shares = groups.painted(own.blend_group) if self.method == "blended" and own.blend_group else None
        self._rest = rest
        self._space: Array | None = None
        self._unbent: tuple[bytes, Array] = b"", np.empty(0)

    def joint_rests(self, armature: Object) -> Array:
        """Each joint's matrix in the rest pose. The armature must be evaluated."""
        rests = self.rests.copy()
        rests[self._is_segment()] @= self._segments(armature, rest=True)
        return rests

    def _is_segment(self) -> Array:
        return np.repeat(self._counts > 1, self._counts)

    def _segments(self, armature: Object, *, rest: bool) -> Array:
        bones = armature.pose.bones[:]
        calls = [(bones[bone.place].bbone_segment_matrix, bone.joint_count) for bone in self._bendy_bones]
        return arrays.stacked(call(joint, rest=rest) for call, count in calls for joint in range(count))

    def matrices(self, armature: Object) -> Array:
        """For each joint, from the rest pose to this one. The armature must be evaluated."""
        matrices: Array = arrays.read_matrices(armature.pose.bones, "matrix_channel")[self._places].astype(np.float64)
        if self._bendy_bones:
            is_segment = self._is_segment()
            # Rigs drive the ease of the bones themselves, which changes their rest shape.
            eases = b"".join(arrays.read(armature.data.bones, f"bbone_ease{end}").tobytes() for end in ("in", "out"))
            if eases != self._unbent[0]:
                self._unbent = eases, np.linalg.inv(self.joint_rests(armature)[is_segment])
            poses = arrays.read_matrices(armature.pose.bones, "matrix")[self._places[is_segment]]
            matrices[is_segment] = poses @ self._segments(armature, rest=False) @ self._unbent[1]
        return matrices

    def weights(self, armature: Object, points: Array, vertices: Array | None = None) -> myoform.Weights:
        """For all vertices or for some, in rising order, with a point in the armature's space for each."""
        chosen: Any = slice(None) if vertices is None else np.isin(self._vertices, vertices)
        owners, bones, weights = self._vertices[chosen], self._bones[chosen], self._weights[chosen]
        if vertices is not None:
            owners = np.searchsorted(vertices, owners)
        joints, onward = np.array([bone.first for bone in self.bones], int)[bones], np.zeros(len(bones))
        for index in np.unique(bones[self._counts[bones] > 1]):
            own = np.flatnonzero(bones == index)
            segments, onward[own] = _segments_at(armature, self.bones[index], points[owners[own]])
            joints[own] += segments
        is_used = np.column_stack([onward < 1, onward > 0])
        return myoform.Weights(
            max(self.joint_count, 1),
            np.bincount(owners, is_used.sum(axis=1), len(points)).cumsum().astype(int),
            np.column_stack([joints, joints + 1])[is_used],
            (np.column_stack([1 - onward, onward]) * weights[:, None])[is_used],
            dqs_shares=self._shares if self._shares is None or vertices is None else self._shares[vertices],
        )

    def _compile(self, armature: Object, points: Array, vertices: Array | None = None) -> myoform.Skinner:
        return myoform.Skinner(self.weights(armature, points, vertices), inverse_binds=self._inverse_rests)

    def _apply(self, skinner: myoform.Skinner, matrices: Array, points: Array, out: Array | None = None) -> Array:
        return skinner.deform(matrices, points, method=self.method, convention="blender", out=out, backend=threads())

    def _bind(self, armature: Object, space: Array) -> None:
        if self._space is None or (self._bendy_bones and np.abs(space - self._space).max() > 1e-6):
            self._skinner = self._compile(armature, transformed(space, self._rest))
            self._space = space
            self._rebound: tuple[bytes, Array, myoform.Skinner | None] = b"", np.empty(0, int), None

    def deform(self, armature: Object, matrices: Array, space: Array, points: Array, out: Array | None = None) -> Array:
        """`space` leads from the mesh to the armature."""
        if not self.joint_count:
            return points
        self._bind(armature, space)
        is_aligned = _is_identity(space)
        placed = points if is_aligned else transformed(space, points)
        out = self._apply(self._skinner, matrices, placed, out)
        if self._bendy_bones and points is not self._rest:
            # A shape slides a vertex along a bendy bone, and Blender then gives it to other segments.
            shaped = points[self._bendy_vertices]
            if shaped.tobytes() != self._rebound[0]:
                moved = self._bendy_vertices[(shaped != self._rest[self._bendy_vertices]).any(axis=1)]
                skinner = self._compile(armature, placed[moved], moved) if len(moved) else None
                self._rebound = shaped.tobytes(), moved, skinner
            _, moved, skinner = self._rebound
            if skinner:
                out[moved] = self._apply(skinner, matrices, placed[moved])
        if self._musher:
            is_mirrored = bool(np.linalg.det(matrices[:, :3, :3]).sum() < 0)
            self._musher.deform(placed, out, mirrored=is_mirrored, out=out, backend=threads())
        return out if is_aligned else transformed(np.linalg.pinv(space), out)

    def slide(self, armature: Object, matrices: Array, rest: Array, shaped: Array) -> tuple[Array, Array]:
        """The vertices that shapes have moved on bendy bones, and what must be added to them for the weights of `rest`
        to skin them as Blender does. Both are in the armature's space."""
        moved = self._bendy_vertices[(shaped != rest)[self._bendy_vertices].any(axis=1)]
        start = shaped[moved]
        if not len(moved):
            return moved, start
        posed = self._apply(self._compile(armature, start, moved), matrices, start)
        fixed = self._compile(armature, rest[moved], moved)
        return moved, fixed.invert(matrices, start, posed, method=self.method, convention="blender") - start

    def change_for(self, armature: Object, matrices: Array, space: Array, before: Array, stroke: Array) -> Array:
        """What must be added to `before` to move the skinned mesh by `stroke`."""
        if not self.joint_count:
            return stroke
        wanted, change = self.deform(armature, matrices, space, before) + stroke, np.zeros_like(before)
        tolerance = _ROUNDING * np.abs(wanted).max(initial=0)
        for _ in range(_INVERSIONS):
            moved = np.flatnonzero(np.abs(stroke).max(axis=1) > tolerance)
            if not len(moved):
                break
            start = transformed(space, (before + change)[moved])
            skinner = self._compile(armature, start, moved)
            posed = self._apply(skinner, matrices, start) + stroke[moved] @ space[:3, :3].T
            found = skinner.invert(matrices, start, posed, method=self.method, convention="blender")
            change[moved] += (found - start) @ np.linalg.pinv(space)[:3, :3].T
            stroke = wanted - self.deform(armature, matrices, space, before + change)
        return change


def _segments_at(armature: Object, bone: Bone, points: Array) -> tuple[Array, Array]:
    """What `bbone_segment_index` gives for each point: a joint, and the share of the next one."""
    if bone.is_curved:
        find = armature.pose.bones[bone.place].bbone_segment_index
        found = np.array([find(point) for point in points.tolist()])
        return found[:, 0].astype(int), found[:, 1]
    segment_count = bone.joint_count - 1
    along = np.clip((points - bone.rest[:3, 3]) @ bone.rest[:3, 1] / bone.length, 0, 1) * segment_count
    segments = np.minimum(along.astype(int), segment_count - 1)
    return segments, along - segments
