"""F-curves and drivers, in the plain actions of Blender 4.2 and in the slotted ones from 4.4 on."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import bpy
import numpy as np
from bpy.types import ID, Action, FCurve

from . import arrays
from .library import Array

_IS_SLOTTED = bpy.app.version >= (4, 4)
_LINEAR = 1
# The settings to copy, in order. Blender clamps each end of a strip to the other, so the ends are set twice.
_STRIP_FIELDS = [
    *("action_frame_end", "action_frame_start", "action_frame_end", "repeat", "scale"),
    *("frame_end_raw", "frame_start_raw", "frame_end_raw", "use_sync_length", "use_auto_blend", "blend_in"),
    *("blend_out", "blend_type", "extrapolation", "use_reverse", "mute", "use_animated_influence", "influence"),
    *("use_animated_time", "use_animated_time_cyclic"),
]


def copy_fields(source: Any, destination: Any, skipped: Sequence[str] = ()) -> None:
    for field in source.bl_rna.properties:
        if not source.is_property_readonly(field.identifier) and field.identifier not in skipped:
            setattr(destination, field.identifier, getattr(source, field.identifier))


def curves(player: Any) -> Any:
    """The F-curves that a player plays. In this module a player is an ID's animation data, or one of its NLA strips."""
    if not (player and player.action):
        return ()
    if not _IS_SLOTTED:
        return player.action.fcurves
    strips = [strip for layer in player.action.layers for strip in layer.strips] if player.action_slot else []
    bag = strips[0].channelbag(player.action_slot) if strips else None
    return bag.fcurves if bag else ()


def all_curves(action: Action) -> list[FCurve]:
    if not _IS_SLOTTED:
        return list(action.fcurves)
    bags = (bag for layer in action.layers for strip in layer.strips for bag in strip.channelbags)
    return [curve for bag in bags for curve in bag.fcurves]


def _find(fcurves: Any, path: str, index: int = 0) -> FCurve | None:
    return fcurves.find(path, index=index) if fcurves else None


def _new_curve(owner: ID, player: Any, path: str, index: int = 0, group: str = "") -> FCurve:
    """Adds an empty F-curve to a player's action, in place of any curve with the same path."""
    action = player.action
    if old := _find(curves(player), path, index):
        curves(player).remove(old)
    if not _IS_SLOTTED:
        return action.fcurves.new(path, index=index, action_group=group)
    if not player.action_slot:
        player.action_slot = action.slots[0] if len(action.slots) == 1 and _is_idle(action, owner) else None
    if not player.action_slot:
        player.action_slot = action.slots.new(owner.id_type, owner.name)
    layer = action.layers[0] if action.layers else action.layers.new("Layer")
    strip = layer.strips[0] if layer.strips else layer.strips.new(type="KEYFRAME")
    bag = strip.channelbag(player.action_slot, ensure=True)
    curve = bag.fcurves.new(path, index=index)
    if group:
        curve.group = bag.groups.get(group) or bag.groups.new(group)
    return curve


def _is_idle(action: Action, owner: ID) -> bool:
    """Whether the action's only slot fits this owner, and no other ID uses it."""
    return action.slots[0].target_id_type == owner.id_type and all(user == owner for user in action.slots[0].users())


def _active(owner: ID) -> Any:
    data = owner.animation_data_create()
    if not data.action:
        data.action = bpy.data.actions.new(f"{owner.name}Action")
    return data


def assign(owner: ID, action: Action | None) -> None:
    data = owner.animation_data_create()
    data.action = action
    if _IS_SLOTTED and action and not data.action_slot and data.action_suitable_slots:
        data.action_slot = data.action_suitable_slots[0]


def write(owner: ID, path: str, frames: Sequence[float], values: Array, index: int = 0, group: str = "") -> None:
    """Writes linear keys into the owner's action. A key that equals both its neighbours is left out."""
    is_kept = np.ones(len(values), bool)
    is_kept[1:-1] = (values[1:-1] != values[:-2]) | (values[1:-1] != values[2:])
    curve = _new_curve(owner, _active(owner), path, index, group)
    curve.keyframe_points.add(int(is_kept.sum()))
    curve.keyframe_points.foreach_set("co", np.column_stack([frames, values])[is_kept].astype(np.float32).ravel())
    curve.keyframe_points.foreach_set("interpolation", [_LINEAR] * len(curve.keyframe_points))
    curve.update()


def _players(owner: ID) -> Iterator[Any]:
    if data := owner.animation_data:
        yield data
        yield from (strip for track in data.nla_tracks for strip in track.strips)


def _driver(owner: ID, path: str) -> FCurve | None:
    return _find(owner.animation_data and owner.animation_data.drivers, path)


def moving_paths(owner: ID) -> set[str]:
    """The paths that are driven, or keyed to anything but 0, in the action or in the NLA."""
    drivers = owner.animation_data.drivers[:] if owner.animation_data else []
    keyed = [curve for player in _players(owner) for curve in curves(player) if _moves(curve)]
    return {curve.data_path for curve in drivers + keyed}


def _moves(curve: FCurve) -> bool:
    return bool(curve.modifiers or arrays.read(curve.keyframe_points, "co", 2)[:, 1].any())


def describe(owner: ID, path: str) -> list[Any]:
    """Summarises a property's keys and driver. Two properties that are animated alike give equal results."""
    found = [_find(curves(player), path) for player in _players(owner)]
    parts: list[Any] = [
        arrays.read(curve.keyframe_points, "co", 2).tobytes() for curve in found if curve and _moves(curve)
    ]
    if curve := _driver(owner, path):
        parts += [curve.driver.type, curve.driver.expression]
        parts += [(each.id, each.data_path, each.bone_target, each.transform_type) for each in _targets(curve)]
    return parts


def follows_only(owner: ID, path: str, leader: ID) -> bool:
    """Whether a property is driven, and by nothing but `leader`."""
    curve = _driver(owner, path)
    return curve is not None and {target.id for target in _targets(curve)} == {leader}


def shares_action(key: ID) -> bool:
    """Whether other shape keys play the same curves."""
    own = [curves(player) for player in _players(key) if len(curves(player))]
    others = (player for other in bpy.data.shape_keys if other != key and other.users for player in _players(other))
    return any(len(theirs := curves(player)) and theirs[0] == fcurves[0] for player in others for fcurves in own)


def _targets(curve: FCurve) -> list[Any]:
    return [target for variable in curve.driver.variables for target in variable.targets]


def _copy_keys(source: FCurve, destination: FCurve) -> None:
    destination.keyframe_points.add(len(source.keyframe_points))
    for own, copy in zip(source.keyframe_points, destination.keyframe_points, strict=True):
        copy_fields(own, copy, ["co_ui"])
    for modifier in source.modifiers:
        copy = destination.modifiers.new(modifier.type)
        copy_fields(modifier, copy)
        for point in getattr(modifier, "control_points", ()):
            copy_fields(point, copy.control_points.add(point.frame))
    copy_fields(source, destination, ["data_path", "array_index", "group", "is_valid"])


def _matching_player(owner: ID, player: Any, destination: ID) -> Any:
    """Finds or makes the player on `destination` that has the same place and timing as `player` on `owner`."""
    if owner == destination:
        return player
    data, own = destination.animation_data_create(), owner.animation_data
    source = player.action
    name = f"{source.name.removesuffix(f' ({owner.name})')} ({destination.name})"
    action = bpy.data.actions.get((name, None)) if any(player.action for player in _players(destination)) else None
    if not isinstance(player, bpy.types.NlaStrip):
        if not data.action:
            data.action = action or bpy.data.actions.new(name)
            for field in ("action_blend_type", "action_extrapolation", "action_influence"):
                setattr(data, field, getattr(own, field))
        return data
    source_track = next(track for track in own.nla_tracks if player in track.strips[:])
    track = data.nla_tracks.get(source_track.name)
    if not track:
        track = data.nla_tracks.new()
        track.name, track.mute = source_track.name, source_track.mute
        if source_track.is_solo:
            track.is_solo = True
    for strip in track.strips:
        if abs(strip.frame_start - player.frame_start) < 1e-3:
            return strip
    # Strips may not overlap, so the new one starts after the others until it is given its own range.
    start = int(max([strip.frame_end for strip in track.strips] + [player.frame_start])) + 1
    strip = track.strips.new(player.name, start, action or bpy.data.actions.new(name))
    for field in _STRIP_FIELDS:
        setattr(strip, field, getattr(player, field))
    for curve in player.fcurves:
        if copy := strip.fcurves.find(curve.data_path):
            copy.keyframe_points.clear()
            _copy_keys(curve, copy)
    return strip


def copy(owner: ID, path: str, destination: ID, new_path: str) -> None:
    """Gives a property the keys and the driver of another."""
    for player in list(_players(owner)):
        if curve := _find(curves(player), path):
            copied = _matching_player(owner, player, destination)
            _copy_keys(curve, _new_curve(destination, copied, new_path))
    if curve := _driver(owner, path):
        copied = destination.animation_data_create().drivers.from_existing(src_driver=curve)
        copied.data_path = new_path


def uses_self(owner: ID, path: str) -> bool:
    curve = _driver(owner, path)
    return curve is not None and bool(curve.driver.use_self)


def clear(owner: ID, path: str) -> None:
    for player in _players(owner):
        if curve := _find(curves(player), path):
            curves(player).remove(curve)
    if curve := _driver(owner, path):
        owner.animation_data.drivers.remove(curve)


def redirect_drivers(owner: ID, paths: Mapping[str, str], destination: ID) -> None:
    """Makes each driver that reads one of the owner's `paths` read its counterpart."""
    # Shape keys can also be reached through their mesh and its objects.
    prefixes = {owner: ""}
    if isinstance(owner, bpy.types.Key):
        prefixes[owner.user] = "shape_keys."
        prefixes |= {obj: "data.shape_keys." for obj in bpy.data.objects if obj.data == owner.user}
    users = set(prefixes).union(*bpy.data.user_map(subset=list(prefixes)).values())
    for user in users | {tree for user in users if (tree := getattr(user, "node_tree", None))}:
        data = None if user.library else getattr(user, "animation_data", None)
        for target in (target for curve in (data.drivers if data else ()) for target in _targets(curve)):
            if target.id in prefixes and (path := paths.get(target.data_path.removeprefix(prefixes[target.id]))):
                target.id_type = destination.id_type
                target.id, target.data_path = destination, path
