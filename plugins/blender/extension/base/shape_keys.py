"""Shape keys as the library's shapes, and back. A key's delta honours its relative key, its mask and its mute."""

from __future__ import annotations

import json
import zlib
from collections.abc import Iterable

import bpy
import numpy as np
from bpy.types import Object, ShapeKey
from bpy.utils import escape_identifier

from . import arrays
from .library import Array, Refusal, myoform
from .vertex_groups import VertexGroups

MAX_NAME_BYTES = 63
# A key's deltas are divided by its mask only where the mask is at least this. A lower value keeps more masks, but puts
# the key's points far outside the mesh.
_MIN_MASK = 0.01


def key_name(shape: str) -> str:
    """The name of a shape's key. Long names get a hash, because Blender would cut off the end that differs."""
    encoded = shape.encode()
    if len(encoded) <= MAX_NAME_BYTES:
        return shape
    return f"{encoded[: MAX_NAME_BYTES - 9].decode(errors='ignore')}~{zlib.crc32(encoded):08x}"


def path_of(name: str) -> str:
    return f'key_blocks["{escape_identifier(name)}"]'


def value_path(key: ShapeKey) -> str:
    return f"{path_of(key.name)}.value"


def former_names(obj: Object) -> dict[str, str]:
    return dict(json.loads(obj.myoform.mesh.former_names or "{}"))


def by_name(obj: Object) -> dict[str, ShapeKey]:
    """A mesh's shape keys without the basis. One that was renamed goes by its former name, until another takes that."""
    keys = obj.data.shape_keys
    if keys and not keys.use_relative:
        raise Refusal(f'"{obj.name}" has absolute shape keys, which are not supported. Turn on Relative.')
    found, former = dict(keys.key_blocks.items()[1:]) if keys else {}, former_names(obj)
    former = {name: old for name, old in former.items() if old not in found or old in former}
    return {former.get(name, name): key for name, key in found.items()}


def points_of(key: ShapeKey) -> Array:
    return arrays.read(key.points, "co", 3)


def set_points(key: ShapeKey, points: Array) -> None:
    key.points.foreach_set("co", np.ascontiguousarray(points, np.float32).ravel())


def basis(obj: Object) -> Array:
    keys = obj.data.shape_keys
    return points_of(keys.reference_key) if keys else arrays.positions(obj.data)


def add(obj: Object, name: str) -> ShapeKey:
    if not obj.data.shape_keys:
        obj.shape_key_add(name="Basis", from_mix=False)
    key = obj.shape_key_add(name=name, from_mix=False)
    key.value = 0
    set_points(key, basis(obj))
    return key


def checksum(key: ShapeKey) -> int:
    return zlib.crc32(points_of(key).tobytes())


def keep_copy(obj: Object, key: ShapeKey) -> ShapeKey:
    """Adds an idle copy of a key that is about to be replaced."""
    copy = add(obj, key_name(f"{key.name}.old"))
    copy.vertex_group, copy.relative_key = key.vertex_group, key.relative_key
    set_points(copy, points_of(key))
    return copy


def clear_copy(obj: Object) -> None:
    """Removes the shape keys from a mesh that was copied.

    Blender counts one user too many for copied keys, so `shape_key_clear` would orphan them and saving would fail.
    """
    bpy.data.batch_remove([obj.data.shape_keys] if obj.data.shape_keys else [])


def _mask(obj: Object, key: ShapeKey, groups: VertexGroups) -> Array | None:
    return groups.painted(key.vertex_group) if key.vertex_group in obj.vertex_groups else None


def read(
    obj: Object, keys: Iterable[tuple[str, ShapeKey]], groups: VertexGroups, *, unmuted: bool = False
) -> list[myoform.Shape]:
    """Converts each pair of a name and a shape key to a sparse shape of that name."""
    rest, shapes = basis(obj), []
    for name, key in keys:
        origin = rest if key.relative_key == key.id_data.reference_key else points_of(key.relative_key)
        points = origin if key.mute and not unmuted else points_of(key)
        moved = np.unique(np.flatnonzero(points != origin) // 3)
        deltas, mask = points[moved] - origin[moved], _mask(obj, key, groups)
        shapes.append(
            myoform.Shape(name, [myoform.Target(moved, deltas if mask is None else deltas * mask[moved, None])])
        )
    return shapes


def dense(shape: myoform.Shape | None, vertex_count: int) -> Array:
    deltas = np.zeros((vertex_count, 3), np.float32)
    for target in shape.targets if shape else ():
        np.add.at(deltas, target.vertices, target.point_deltas)
    return deltas


def write(obj: Object, key: ShapeKey, deltas: Array, groups: VertexGroups) -> None:
    """Gives a key these deltas. Keys that are relative to it keep theirs, and it keeps its mask if it can."""
    if key.relative_key == key:
        key.relative_key = key.id_data.reference_key
    before, origin, mask = points_of(key), points_of(key.relative_key), _mask(obj, key, groups)
    after = origin + deltas
    if mask is not None:
        is_free = mask >= _MIN_MASK
        if np.allclose(((before - origin) * mask[:, None])[~is_free], deltas[~is_free], rtol=1e-4, atol=1e-7):
            after = before.copy()
            after[is_free] = origin[is_free] + deltas[is_free] / mask[is_free, None]
        else:
            key.vertex_group = ""
    set_points(key, after)
    followers = [key]
    for leader in followers:
        for other in key.id_data.key_blocks[1:]:
            if other.relative_key == leader and other not in followers:
                set_points(other, points_of(other) + (after - before))
                followers.append(other)
    obj.data.update()
