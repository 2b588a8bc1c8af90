"""Holds: the Limit constraints that keep bones where the solver put them.

They need no target object, so a duplicate of a rig gets holds that are independent of the original's.
"""

from collections.abc import Iterable, Mapping

from bpy.types import Object
from mathutils import Matrix

from ..base import writing

# Scale is held too, because moving a shoulder makes the rig's own IK stretch the arm.
_KINDS = {"Myoform Scale": "LIMIT_SCALE", "Myoform Rotation": "LIMIT_ROTATION", "Myoform Location": "LIMIT_LOCATION"}
NAMES = tuple(_KINDS)
_FIELDS = ("min_x", "min_y", "min_z", "max_x", "max_y", "max_z", "influence")


def add(armature: Object, bones: Iterable[str]) -> None:
    """Adds any missing holds, as after Rigify's Generate, and moves them to the end of each bone's constraints."""
    for constraints in (armature.pose.bones[name].constraints for name in bones):
        if tuple(constraints.keys()[-len(NAMES) :]) == NAMES:
            continue
        for name, kind in _KINDS.items():
            if name in constraints:
                constraints.move(constraints.find(name), len(constraints) - 1)
                continue
            hold = constraints.new(kind)
            hold.name, hold.owner_space, hold.influence, hold.show_expanded = name, "POSE", 0, False
            for flag in ("use_limit",) if kind == "LIMIT_ROTATION" else ("use_min", "use_max"):
                for axis in "xyz":
                    setattr(hold, f"{flag}_{axis}", True)


def remove(armature: Object) -> None:
    for bone in armature.pose.bones:
        for hold in filter(None, map(bone.constraints.get, NAMES)):
            # An override cannot lose a constraint that it got from its library.
            if armature.override_library and hold.is_override_data:
                hold.influence = 0
            else:
                bone.constraints.remove(hold)


def held(armature: Object) -> list[str]:
    return [bone.name for bone in armature.pose.bones if any(map(bone.constraints.get, NAMES))]


def engage(armature: Object, matrices: Mapping[str, Matrix]) -> None:
    writing.call(lambda: _engage(armature, matrices))


def _engage(armature: Object, matrices: Mapping[str, Matrix]) -> None:
    for name, matrix in matrices.items():
        found = scale, rotation, location = [*map(armature.pose.bones[name].constraints.get, NAMES)]
        if not (scale and rotation and location):
            continue
        place, turn, size = matrix.decompose()
        # Euler angles lose precision near gimbal lock, and one of these two orders is always far from it.
        rotation.euler_order = order = "XYZ" if abs(turn.to_matrix()[2][0]) < 0.7 else "XZY"
        for hold, values in zip(found, ([*map(abs, size)], turn.to_euler(order), place), strict=True):
            for field, value in zip(_FIELDS, (*values, *values, 1), strict=True):
                # A write costs many times as much as a read.
                if getattr(hold, field) != value:
                    setattr(hold, field, value)


def release(armature: Object, bones: Iterable[str]) -> bool:
    """Turns off the holds of these bones, and returns whether any was on."""
    found = filter(None, map(armature.pose.bones.get, bones))
    engaged = [hold for bone in found for hold in map(bone.constraints.get, NAMES) if hold and hold.influence]
    for hold in engaged:
        writing.set_property(hold, "influence", 0)
    return bool(engaged)
