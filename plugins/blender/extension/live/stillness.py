"""Whether a character is the same on two frames, as it is in a held pose or after its last key.

Blender evaluates whatever has keys, even if they hold still. So the curves of all that the character depends on are
compared instead. Anything that might change with time in another way makes it count as moving.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import bpy
from bpy.types import ID, Object

from ..base import animation
from ..ik import playback
from . import inputs

# The constraints that read a clip, a cache or a curve's own time.
_TIMED = {"CAMERA_SOLVER", "FOLLOW_TRACK", "OBJECT_SOLVER", "TRANSFORM_CACHE"}


class Sources:
    """What each character depends on. It holds references, so make a new one after every edit."""

    def __init__(self) -> None:
        self._animated: dict[int, list[ID] | None] = {}

    def is_still(self, obj: Object, before: float, now: float) -> bool:
        if obj.session_uid not in self._animated:
            self._animated[obj.session_uid] = _animated(obj)
        if (blocks := self._animated[obj.session_uid]) is None:
            return False
        curves = (curve for block in blocks for curve in animation.curves(block.animation_data))
        return all(curve.evaluate(before) == curve.evaluate(now) for curve in curves)


def _animated(root: Object) -> list[ID] | None:
    """The IDs with an action on which a live object depends, or `None` if it may change in any other way."""
    found = [root, root.data, *inputs.of(root), getattr(root.data, "shape_keys", None)]
    found = list(dict.fromkeys(filter(None, found)))
    for block in found:
        for source in _sources(block):
            if source not in found:
                if not _is_plain(source):
                    return None
                found.append(source)
    return [block for block in found if animation.assigned(block)[0]]


def _is_plain(block: Any) -> bool:
    """Whether only its keys, drivers, constraints and parent change it."""
    return isinstance(block, bpy.types.Armature) or (isinstance(block, Object) and block.type in ("ARMATURE", "EMPTY"))


def _sources(block: ID) -> Iterator[Any]:
    """The IDs that one reads. `None` stands for time itself."""
    if data := block.animation_data:
        if data.use_nla and len(data.nla_tracks):
            yield None
        for driver in (curve.driver for curve in data.drivers):
            if driver.type == "SCRIPTED" and (not driver.is_simple_expression or "frame" in driver.expression):
                yield None
            for variable in driver.variables:
                yield from (None if variable.type == "CONTEXT_PROP" else each.id for each in variable.targets)
    if not isinstance(block, Object):
        return
    if block.rigid_body:
        yield None
    constraints = [
        *block.constraints,
        *(each for bone in (block.pose.bones if block.pose else ()) for each in bone.constraints),
    ]
    for constraint in constraints:
        if constraint.type in _TIMED:
            yield None
        targets = [getattr(constraint, name, None) for name in ("target", "pole_target", "space_object")]
        yield from filter(None, (*targets, *(each.target for each in getattr(constraint, "targets", ()))))
    yield from filter(None, (block.parent, block.data))
    if playback.is_live(block):
        yield from inputs.of(block)
        # IK starts and stops at the ends of a bake.
        if block.myoform.ik.baked:
            yield None
