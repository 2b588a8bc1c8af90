"""Keys sampled values into an ID's action, so that they play as sampled and its other frames stay as they are."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from typing import Any

import bpy
import numpy as np
from bpy.types import ID, FCurve

from . import animation
from .library import Array, Refusal

# A curve is keyed again on a frame where it has moved by more than this. It is a little above single precision.
_TOLERANCE = 2e-6


def check(owner: ID | None) -> None:
    """Refuses an ID whose action would not play, or cannot be replaced."""
    animation.check_not_tweaking(owner)
    if owner and _has_strips(owner):
        for track in (track for track in owner.animation_data.nla_tracks if track.is_solo):
            raise Refusal(f'NLA track "{track.name}" of "{owner.name}" is solo, so new keys would not play. End that.')


def _has_strips(owner: ID) -> bool:
    data = owner.animation_data
    return bool(data and data.use_nla and len(data.nla_tracks))


def bounded_paths(owner: ID | None) -> set[str]:
    """The keyed paths of an action that gives way to the NLA outside its own frames.

    New keys make the action longer, so these must be keyed on the added frames too.
    """
    if not (owner and _has_strips(owner) and owner.animation_data.action_extrapolation != "HOLD"):
        return set()
    return {curve.data_path for curve in animation.curves(owner.animation_data) if curve.is_valid}


def read(owner: ID, paths: Iterable[str]) -> dict[str, Array]:
    return {path: np.array(owner.path_resolve(path), np.float64, ndmin=1) for path in paths}


def _holder(owner: ID, path: str) -> tuple[Any, str]:
    """The struct that has a property, and the property's path within that."""
    at = path.rindex('["') if path.endswith('"]') else path.rfind(".") + 1
    return owner.path_resolve(path[:at].removesuffix(".")) if at else owner, path[at:]


def set_path(owner: ID, path: str, value: Any) -> None:
    former = owner.path_resolve(path)
    if isinstance(former, bool | int | float):
        number = float(np.ravel(value)[0])
        value = number if isinstance(former, float) else type(former)(round(number))
    holder, name = _holder(owner, path)
    if name.startswith("["):
        holder[bpy.utils.unescape_identifier(name[2:-2])] = value
    else:
        setattr(holder, name, value)
    owner.update_tag()


def write(owner: ID, frames: range, values: Mapping[str, Array], wanted: Mapping[str, Array] | None = None) -> set[str]:
    """Keys each path's values, which have a row for each frame. Returns the paths that it keyed.

    `wanted` says on which frames a path is to be keyed, by default all. On the others its values must be those that
    play now, and a curve that is there keeps its keys.
    """
    data, numbers = owner.animation_data_create(), np.array(frames)
    is_blended = _has_strips(owner) and (data.action_blend_type != "REPLACE" or data.action_influence < 1)
    is_added = np.zeros(len(numbers), bool)
    if bounded_paths(owner):
        first, last = data.action.frame_range
        is_added = (numbers < first) | (numbers > last) & (data.action_extrapolation == "NOTHING")
    keyed = {}
    for path, rows in values.items():
        is_keyed = np.ones(len(numbers), bool) if wanted is None else is_added | wanted.get(path, False)
        if not is_keyed.any():
            continue
        found = [animation.find(data, path, index) for index in range(rows.shape[1])]
        keyed[path] = is_keyed = is_keyed | (not all(curve and not curve.mute for curve in found))
        for index, curve in enumerate(found):
            if curve and not curve.mute:
                _splice(curve, numbers, rows[:, index], is_keyed, is_dense=is_blended)
            else:
                animation.write(owner, path, numbers, rows[:, index], index, _group(path), is_dense=is_blended)
    for path, is_keyed in keyed.items() if is_blended else ():
        _unblend(owner, path, numbers[is_keyed], values[path][is_keyed])
    return set(keyed)


def _group(path: str) -> str:
    """The name of the bone that a path leads through, if any."""
    found = re.match(r'pose\.bones\["(.*?[^\\])"\]', path)
    return str(bpy.utils.unescape_identifier(found[1])) if found else ""


def _unblend(owner: ID, path: str, frames: Array, rows: Array) -> None:
    """Has Blender find the keys that give these values once the action is blended with the NLA below it."""
    if bpy.app.version[:2] == (4, 3) and path.startswith("pose."):
        raise Refusal(
            f'Blender 4.3 cannot key the bones of "{owner.name}" through a blend mode or an influence. Set its action '
            "to Replace at full influence, or use another Blender."
        )
    former = read(owner, [path])[path]
    try:
        for frame, row in zip(frames.tolist(), rows, strict=True):
            set_path(owner, path, row)
            try:
                is_keyed = owner.keyframe_insert(path, frame=frame)
            except RuntimeError:
                is_keyed = False
            if not is_keyed:
                raise Refusal(
                    f'No key of "{owner.name}" gives {path} its value on frame {frame}, with the blend mode and the '
                    "influence of its action. Change those in the NLA editor."
                )
    finally:
        set_path(owner, path, former)


def _splice(curve: FCurve, frames: Array, values: Array, is_keyed: Array, *, is_dense: bool) -> None:
    """Replaces a curve's keys on some frames by linear ones, and keeps its values on the rest."""
    points, inside = curve.keyframe_points, set(frames[is_keyed].tolist())
    times = [point.co.x for point in points] or [frames[0]]
    first, last = min(frames[0], *times), max(frames[-1], *times)
    outside = (frame for frame in range(int(np.floor(first)), int(np.ceil(last)) + 1) if frame not in inside)
    kept = {frame: curve.evaluate(frame) for frame in outside}
    # Automatic handles would follow their new neighbours.
    for point in points:
        point.handle_left_type = point.handle_right_type = "FREE"
    while curve.modifiers:
        curve.modifiers.remove(curve.modifiers[0])
    for frame in kept:
        if frame not in times and (frame - 1 in inside or frame + 1 in inside):
            # Blender divides a Bézier segment without changing its shape.
            point = points.insert(frame, curve.evaluate(frame))
            point.handle_left_type = point.handle_right_type = "FREE"
    for index in reversed(range(len(points))):
        if np.floor(time := points[index].co.x) in inside or np.ceil(time) in inside:
            points.remove(points[index], fast=True)
    for point in points:
        if point.co.x + 1 in inside:
            point.interpolation = "LINEAR"
    is_border = ~(np.roll(is_keyed, 1) & np.roll(is_keyed, -1))
    is_needed = is_keyed & (is_dense | is_border | animation.is_corner(values))
    animation.add_keys(curve, frames[is_needed], values[is_needed])
    # What cannot be divided, such as an easing or a modifier, is sampled.
    while moved := [frame for frame, value in kept.items() if abs(curve.evaluate(frame) - value) > _allowed(value)]:
        for frame in moved:
            points.insert(frame, kept.pop(frame), options={"FAST"}).interpolation = "LINEAR"
        curve.update()


def _allowed(value: float) -> float:
    return _TOLERANCE * max(1.0, abs(value))
