"""Posing and keying joints through the bones that an animator would use."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from bpy.types import Context, Object, PoseBone
from mathutils import Matrix, Quaternion

from ..base import keying
from ..base.library import Array
from ..skin import skeleton
from . import holds

_MECHANISM = ("ORG-", "MCH-", "DEF-")
# A control's parent may follow another control, so posing is repeated until nothing moves. Each pass settles one more
# such link, and costs an evaluation of the rig.
_MAX_PASSES = 12
# Smaller differences are single-precision rounding. A lower value would use up the passes and key idle channels.
TOLERANCE = 2e-6


def _copied(bone: PoseBone) -> list[Any]:
    return [each for each in bone.constraints if each.type == "COPY_TRANSFORMS" and each.target == bone.id_data]


def of(armature: Object, joint: str) -> str | None:
    """The bone with which an animator poses a joint: on Rigify its FK or tweak control, if any; else itself."""
    bone, seen = armature.pose.bones[joint], set()
    while skeleton.is_rigify(armature) and bone.name.startswith(_MECHANISM):
        seen.add(bone.name)
        copied = _copied(bone)
        bone = armature.pose.bones.get(copied[0].subtarget) if copied else bone.parent
        if not bone or bone.name in seen or (not copied and bone.name.startswith(_MECHANISM)):
            return None
    return str(bone.name)


def has_switch(armature: Object, joint: str) -> bool:
    """Whether Rigify blends the joint between an FK and an IK chain."""
    return skeleton.is_rigify(armature) and len(_copied(armature.pose.bones[joint])) > 1


def switches(armature: Object, joints: Iterable[str]) -> dict[str, float]:
    """The properties to set, by path, so that only their controls move these joints: Rigify's IK/FK, or constraints."""
    found: dict[str, float] = {}
    for bone in (armature.pose.bones[name] for name in joints):
        if not skeleton.is_rigify(armature):
            found |= {each.path_from_id("enabled"): 0 for each in bone.constraints if each.name not in holds.NAMES}
        elif has_switch(armature, bone.name) and armature.animation_data:
            curve = armature.animation_data.drivers.find(_copied(bone)[1].path_from_id("influence"))
            found |= {variable.targets[0].data_path: 1.0 for variable in curve.driver.variables} if curve else {}
    return found


def set_switches(armature: Object, values: Mapping[str, float]) -> None:
    for path, value in values.items():
        keying.set_path(armature, path, value)


def _rotation_channel(bone: PoseBone) -> str:
    modes = {"QUATERNION": "rotation_quaternion", "AXIS_ANGLE": "rotation_axis_angle"}
    return modes.get(bone.rotation_mode, "rotation_euler")


def channels(bone: PoseBone) -> dict[str, tuple[float, ...]]:
    return {name: getattr(bone, name)[:] for name in ("location", _rotation_channel(bone), "scale")}


def paths(armature: Object, bones: Iterable[str]) -> list[str]:
    return [bone.path_from_id(channel) for bone in map(armature.pose.bones.get, bones) for channel in channels(bone)]


def set_basis(bone: PoseBone, basis: Matrix, near: Sequence[float] | None = None) -> None:
    """Sets a bone's channels. Of the equivalent values for its rotation, it takes those nearest to `near`, which by
    default are the bone's own.
    """
    bone.location, turn, bone.scale = basis.decompose()
    if near is not None:
        setattr(bone, _rotation_channel(bone), near)
    if bone.rotation_mode == "QUATERNION":
        bone.rotation_quaternion = turn if turn.dot(bone.rotation_quaternion) >= 0 else Quaternion(-np.array(turn))
    elif bone.rotation_mode == "AXIS_ANGLE":
        bone.rotation_axis_angle = turn.angle, *turn.axis
    else:
        bone.rotation_euler = turn.to_euler(bone.rotation_mode, bone.rotation_euler)


def basis_for(bone: PoseBone, matrix: Matrix, parent: Matrix | None) -> Matrix:
    above = {"parent_matrix": parent, "parent_matrix_local": bone.parent.bone.matrix_local} if bone.parent else {}
    return bone.bone.convert_local_to_pose(matrix, bone.bone.matrix_local, invert=True, **above)


def pose(
    context: Context, armature: Object, matrices: Mapping[str, Matrix], near: Mapping[str, Sequence[float]]
) -> None:
    """Puts bones at these matrices, in the armature's space."""
    bones, size = armature.pose.bones, max(1.0, *(matrix.translation.length for matrix in matrices.values()))
    evaluated = armature.evaluated_get(context.evaluated_depsgraph_get()).pose.bones
    for _ in range(_MAX_PASSES):
        for name, matrix in matrices.items():
            parent = bones[name].parent
            above = parent and matrices.get(parent.name, evaluated[parent.name].matrix)
            set_basis(bones[name], basis_for(bones[name], matrix, above), near.get(name))
        evaluated = armature.evaluated_get(context.evaluated_depsgraph_get()).pose.bones
        if (
            max(np.abs(np.array(evaluated[name].matrix - each)).max() for name, each in matrices.items())
            < TOLERANCE * size
        ):
            return


class Take:
    """Collects the channels of some bones, frame after frame, to be keyed."""

    def __init__(self, armature: Object, bones: Iterable[str]) -> None:
        self._armature = armature
        self._values: dict[str, list[dict[str, tuple[float, ...]]]] = {name: [] for name in bones}
        self._changed: set[tuple[str, str]] = set()

    def current(self) -> dict[str, dict[str, tuple[float, ...]]]:
        return {name: channels(self._armature.pose.bones[name]) for name in self._values}

    def last_rotations(self) -> dict[str, Sequence[float]]:
        return {name: list(frames[-1].values())[1] for name, frames in self._values.items() if frames}

    def record(self, before: Mapping[str, Mapping[str, Sequence[float]]] | None = None) -> None:
        """Records a frame. A channel that equals its value in `before` on every frame will not be keyed."""
        for name, values in self.current().items():
            self._values[name].append(values)
            for channel, value in values.items():
                if before is None or np.abs(np.subtract(value, before[name][channel])).max() > TOLERANCE:
                    self._changed.add((name, channel))

    def tracks(self) -> dict[str, Array]:
        """The channels to key, by their paths, each with a row for each frame."""
        bones = self._armature.pose.bones
        return {
            bones[name].path_from_id(channel): np.array([each[channel] for each in self._values[name]])
            for name, channel in sorted(self._changed)
        }
