"""F-curves and drivers, in the plain actions of Blender 4.2 and in the slotted ones from 4.4 on."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import bpy
import numpy as np
from bpy.types import ID, Action, FCurve

from . import arrays
from .library import Array, Refusal

_IS_SLOTTED = bpy.app.version >= (4, 4)
_LINEAR = 1
# Stands for the slot that a later Blender gives an action from before slots.
_ONLY_SLOT = -1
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
    return curves_of(player.action, _slot(player)) if player and player.action else ()


def _slot(player: Any) -> int:
    """The handle of a player's slot, which outlasts a rename and a copy. It is 0 for none."""
    return int(player.action_slot_handle) if _IS_SLOTTED else _ONLY_SLOT


def slots(action: Action) -> list[int]:
    return [slot.handle for slot in action.slots] if _IS_SLOTTED else [_ONLY_SLOT]


def _handle(action: Action, slot: int) -> int:
    return next(iter(slots(action)), 0) if slot == _ONLY_SLOT else slot


def slots_played(owner: ID, action: Action) -> set[int]:
    """The slots of an action that the owner plays in the NLA, or that are named after it."""
    named = {slot.handle for slot in action.slots if slot.name_display == owner.name} if _IS_SLOTTED else set()
    return named | {_slot(player) for player in _players(owner) if player.action == action}


def curves_of(action: Action, slot: int) -> Any:
    if not _IS_SLOTTED:
        return action.fcurves
    bags = (bag for layer in action.layers for strip in layer.strips for bag in strip.channelbags)
    return next((bag.fcurves for bag in bags if bag.slot_handle == _handle(action, slot)), ())


def find(player: Any, path: str, index: int = 0) -> FCurve | None:
    return _find(curves(player), path, index)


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
    """Whether the action's only slot fits this owner, and has neither curves nor another user."""
    slot = action.slots[0]
    is_free = not curves_of(action, slot.handle) and all(user == owner for user in slot.users())
    return is_free and bool(slot.target_id_type == owner.id_type)


def _active(owner: ID) -> Any:
    data = owner.animation_data_create()
    if not data.action:
        data.action = bpy.data.actions.new(f"{owner.name}Action")
    return data


def check_not_tweaking(owner: ID | None) -> None:
    if owner and owner.animation_data and owner.animation_data.use_tweak_mode:
        raise Refusal(f'"{owner.name}" is tweaking an NLA strip. Leave Tweak Mode first.')


def assigned(owner: ID) -> tuple[Action | None, int]:
    """The owner's action and its slot, as `assign` takes them."""
    data = owner.animation_data
    return (data.action, _slot(data)) if data else (None, 0)


def assign(owner: ID, action: Action | None, slot: int | None = None) -> None:
    """Without a `slot`, Blender chooses, or else the first that fits is taken."""
    data = owner.animation_data_create()
    data.action = action
    if not (_IS_SLOTTED and action):
        return
    if slot is not None:
        data.action_slot = next((each for each in action.slots if each.handle == _handle(action, slot)), None)
    elif not data.action_slot and data.action_suitable_slots:
        data.action_slot = data.action_suitable_slots[0]


def copy_action(action: Action, slot: int) -> Action:
    """A local copy of one slot of an action."""
    copy = action.copy()
    copy.use_fake_user = False
    for other in [each for each in copy.slots if each.handle != _handle(action, slot)] if _IS_SLOTTED else ():
        copy.slots.remove(other)
    return copy


def make_single_user(owner: ID) -> None:
    action, slot = assigned(owner)
    if action and not owner.animation_data.use_tweak_mode:
        assign(owner, copy_action(action, slot), slot)


def actions(owner: ID) -> set[Action]:
    return {player.action for player in _players(owner) if player.action}


def clear_if_empty(owner: ID) -> None:
    if (data := owner.animation_data) and not (data.action or len(data.drivers) or len(data.nla_tracks)):
        owner.animation_data_clear()


def renamed(path: str, prefixes: Mapping[str, str]) -> str:
    return next((new + path.removeprefix(old) for old, new in prefixes.items() if path.startswith(old)), path)


def is_corner(values: Array) -> Array:
    """Which values need a key: all but those that equal both their neighbours."""
    is_needed = np.ones(len(values), bool)
    is_needed[1:-1] = (values[1:-1] != values[:-2]) | (values[1:-1] != values[2:])
    return is_needed


def add_keys(curve: FCurve, frames: Array, values: Array) -> None:
    """Adds linear keys, on frames that have none."""
    points, count = curve.keyframe_points, len(curve.keyframe_points)
    points.add(len(frames))
    places, kinds = arrays.read(points, "co", 2), arrays.read(points, "interpolation", 1, np.int32)
    places[count:], kinds[count:] = np.column_stack([frames, values]), _LINEAR
    points.foreach_set("co", places.ravel())
    points.foreach_set("interpolation", kinds)
    curve.update()


def write(
    owner: ID, path: str, frames: Any, values: Array, index: int = 0, group: str = "", *, is_dense: bool = False
) -> None:
    """Writes a curve of linear keys into the owner's action. Unless it `is_dense`, needless keys are left out."""
    is_kept = is_corner(values) | is_dense
    add_keys(_new_curve(owner, _active(owner), path, index, group), np.array(frames)[is_kept], values[is_kept])


def copy_curve(curve: FCurve, owner: ID) -> None:
    """Puts a copy of a curve in the owner's action."""
    group = curve.group.name if curve.group else ""
    _copy_keys(curve, _new_curve(owner, _active(owner), curve.data_path, curve.array_index, group))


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


def shares_action(owner: ID) -> bool:
    """Whether other shape keys, or other objects, play the same curves."""
    own = {(player.action, _slot(player)) for player in _players(owner) if len(curves(player))}
    kin = bpy.data.shape_keys if isinstance(owner, bpy.types.Key) else bpy.data.objects
    others = (player for other in kin if own and other != owner and other.users for player in _players(other))
    return any((player.action, _slot(player)) in own for player in others)


def retarget_drivers(owner: ID, counterparts: Mapping[ID, ID]) -> None:
    for curve in owner.animation_data.drivers if owner.animation_data else ():
        for target in _targets(curve):
            if target.id in counterparts:
                target.id = counterparts[target.id]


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
    slot = f" {player.action_slot.name_display}" if len(slots(source)) > 1 else ""
    name = f"{source.name.removesuffix(f' ({owner.name})')}{slot} ({destination.name})"
    # Strips that play one action go on doing so.
    action = next((each for each in actions(destination) if each.name == name and not each.library), None)
    if not actions(destination):
        data.use_nla = own.use_nla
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


def clear_keys(owner: ID, path: str) -> None:
    for player in _players(owner):
        if curve := _find(curves(player), path):
            curves(player).remove(curve)


def clear(owner: ID, path: str) -> None:
    clear_keys(owner, path)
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
