"""A bake keys a copy of an ID's action. Taking it back returns to the original, and keeps what was keyed since.

The copy holds a checksum of each curve, by which such polish is found.
"""

from __future__ import annotations

import json
import zlib
from collections.abc import Iterable, Mapping
from typing import Any

import bpy
import numpy as np
from bpy.types import ID, Action, FCurve, FModifier

from . import animation, arrays
from .library import Refusal

# JSON: the "slot" of the original; by curve, the checksums of those that were "copied" and of those "baked".
_MARK = "myoform_baked"
# The interpolations after this one are easings, which have settings of their own.
_BEZIER = 2
_EASING_FIELDS = [("easing", np.int32), ("back", np.float32), ("amplitude", np.float32), ("period", np.float32)]


def _name(curve: FCurve) -> str:
    return f"{curve.data_path} {curve.array_index}"


def _settings(modifier: FModifier) -> list[Any]:
    """What has been set in a modifier. Defaults are left out, because later Blenders add settings."""
    found: list[Any] = [(point.frame, point.min, point.max) for point in getattr(modifier, "control_points", ())]
    for field in modifier.bl_rna.properties:
        if not field.is_readonly and field.identifier not in ("name", "active", "show_expanded", "use_legacy_noise"):
            value = getattr(modifier, field.identifier)
            if getattr(field, "is_array", False):
                found.append(value[:])
            elif value != field.default:
                found.append((field.identifier, value))
    return [modifier.type, sorted(map(repr, found))]


def _checksum(curve: FCurve) -> int:
    points = curve.keyframe_points
    parts = [arrays.read(points, name, 2) for name in ("co", "handle_left", "handle_right")]
    parts.append(kinds := arrays.read(points, "interpolation", 1, np.int32))
    if (kinds > _BEZIER).any():
        parts += [arrays.read(points, name, 1, kind) for name, kind in _EASING_FIELDS]
    settings = repr((curve.mute, curve.extrapolation, [*map(_settings, curve.modifiers)]))
    return zlib.crc32(b"".join(part.tobytes() for part in parts) + settings.encode())


def _checksums(owner: ID) -> dict[str, int]:
    return {_name(curve): _checksum(curve) for curve in animation.curves(owner.animation_data)}


def playing(owner: ID | None) -> Action | None:
    """The owner's action, if a bake made it."""
    action = owner and owner.animation_data and owner.animation_data.action
    return action if action and _MARK in action else None


class Bake:
    """Gives an ID a copy of its action to key. It must end in `keep` or `discard`."""

    def __init__(self, owner: ID, *, goes_on: bool = False) -> None:
        """With `goes_on`, this adds to the bake that the owner plays."""
        self._owner, self._had_data = owner, owner.animation_data is not None
        self.former: Any
        self.former, self._slot = animation.assigned(owner)
        self._polish, self._goes_on = {*map(_name, _polished(owner)[1] if goes_on else ())}, goes_on
        self._record: dict[str, Any] = {"slot": self._slot, "copied": _checksums(owner), "baked": {}}
        if goes_on:
            self._record = json.loads(self.former[_MARK])
        self._name = self.former.name if goes_on else f"{(self.former or owner).name} Baked"
        self._action = animation.copy_action(self.former, self._slot) if self.former else bpy.data.actions.new("Baked")
        animation.assign(owner, self._action, self._slot)

    def keep(self, paths: Iterable[str]) -> None:
        """`paths` are those that the bake keyed."""
        keyed = set(paths)
        found = (curve for curve in animation.curves(self._owner.animation_data) if curve.data_path in keyed)
        self._record["baked"] |= {_name(curve): _checksum(curve) for curve in found}
        # Polish in a baked curve must still count as such when the bake is taken back.
        mixed = self._polish.intersection(self._record["baked"])
        self._record["baked"] |= dict.fromkeys(mixed)
        if self._goes_on:
            _retire(self.former, is_polished=bool(mixed))
        self._action[_MARK], self._action.name = json.dumps(self._record), self._name

    def discard(self) -> None:
        animation.assign(self._owner, self.former, self._slot)
        bpy.data.actions.remove(self._action)
        if not self._had_data:
            self._owner.animation_data_clear()


def _retire(action: Action, *, is_polished: bool) -> None:
    del action[_MARK]
    if is_polished:
        action.name, action.use_fake_user = f"{action.name} Polish", True
    elif not action.users:
        bpy.data.actions.remove(action)


def _polished(owner: ID) -> tuple[dict[str, Any], list[FCurve]]:
    """The record of the bake that the owner plays, and the curves that were added or changed since."""
    record = json.loads(owner.animation_data.action[_MARK])
    known = record["copied"] | record["baked"]
    return record, [
        each for each in animation.curves(owner.animation_data) if known.get(_name(each)) != _checksum(each)
    ]


def _markers(action: Action | None) -> set[tuple[str, int]]:
    return {(each.name, each.frame) for each in action.pose_markers} if action else set()


def stranded(owner: ID | None) -> list[str]:
    """The paths whose baked curves were edited. Those edits cannot play once the bake is taken back."""
    if not playing(owner):
        return []
    record, curves = _polished(owner)
    return sorted({curve.data_path for curve in curves if _name(curve) in record["baked"]})


def check_can_take_back(owner: ID | None) -> None:
    animation.check_not_tweaking(owner)
    if not (owner and owner.animation_data):
        return
    for track in owner.animation_data.nla_tracks:
        for strip in track.strips:
            if strip.action and _MARK in strip.action and not (track.mute or strip.mute):
                raise Refusal(f'The bake of "{owner.name}" plays in NLA track "{track.name}". Mute that first.')


def take_back(owner: ID, source: Action | None, *, may_merge: bool = True) -> list[str]:
    """Returns the owner to its original action, with the polish of the curves that were not baked.

    An action with any polish stays in the file. Returns a warning if some of it no longer plays.
    """
    if not (baked := playing(owner)):
        # The artist has chosen another action since.
        if source and not source.library and source != animation.assigned(owner)[0]:
            source.use_fake_user = True
            return [f'"{owner.name}" no longer plays its bake, and keeps its action. "{source.name}" stays in the file']
        return []
    record, polished = _polished(owner)
    # The original has the only keys of a deleted curve, so it keeps them.
    left = len(record["copied"].keys() - record["baked"].keys() - _checksums(owner).keys())
    animation.assign(owner, source, record["slot"])
    now = _checksums(owner)
    left += len(_markers(baked) - _markers(source))
    may_merge &= not (source and source.library)
    for curve in polished:
        name = _name(curve)
        if may_merge and name not in record["baked"] and now.get(name) == record["copied"].get(name):
            animation.copy_curve(curve, owner)
        else:
            left += 1
    animation.clear_if_empty(owner)
    _retire(baked, is_polished=bool(left))
    return [f'Some polish no longer plays. It is kept in action "{baked.name}"'] if left else []


def forget(owner: ID) -> None:
    """Makes a bake the artist's own action."""
    if action := playing(owner):
        del action[_MARK]


def follow_renames(owner: ID, source: Action | None, prefixes: Mapping[str, str]) -> None:
    """Renames the beginnings of paths in the original action, which Blender does only in actions that play."""
    if not (baked := playing(owner)):
        return
    record = json.loads(baked[_MARK])
    for kind in ("copied", "baked"):
        record[kind] = {animation.renamed(name, prefixes): checksum for name, checksum in record[kind].items()}
    baked[_MARK] = json.dumps(record)
    for curve in animation.curves_of(source, record["slot"]) if source and not source.library else ():
        curve.data_path = animation.renamed(curve.data_path, prefixes)
