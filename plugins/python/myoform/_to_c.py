"""Descriptions as the library's structs, each of which keeps its arrays alive."""

import ctypes as c
from collections.abc import Sequence
from typing import Any

import numpy as np

from . import _abi
from . import _descriptions as d
from ._arrays import affine, check_shape, fixed, packed, pointer, rows
from ._library import Error, choice, index, listed, new, text
from ._transforms import transforms

INFLUENCE = np.dtype(_abi.myo_influence)
SKIN_JOINT = np.dtype(_abi.myo_skin_joint)
NODE_VECTORS = {"pre_rotation": 4, "post_rotation": 4} | dict.fromkeys(
    ["rotation_pivot", "rotation_offset", "scale_pivot", "scale_offset"], 3
)


def _array(values: d.Values, kind: Any, name: str, *shape: int | None) -> Any:
    return None if values is None else pointer(packed(values, np.dtype(kind), name, *shape), kind)


def _node(node: d.Node) -> _abi.myo_node:
    parts = {
        name: [values]
        for name in ("translation", "rotation", "scale", "matrix")
        if (values := getattr(node, name)) is not None
    }
    transform = transforms(1, rotation_form=node.rotation_form, matrix_space=node.matrix_space, **parts)
    return new(
        _abi.myo_node,
        name=text(node.name),
        parent=index(node.parent),
        kind=choice(node.kind, d.NODE_KINDS, "kind"),
        inherit=choice(node.inherit, d.INHERITS, "inherit"),
        transform=_abi.myo_transform.from_buffer_copy(transform.tobytes()),
        **{name: fixed(getattr(node, name), name, length) for name, length in NODE_VECTORS.items()},
    )


def nodes(given: Sequence[d.Node]) -> tuple[Any, int]:
    return listed(_abi.myo_node, [_node(node) for node in given]), len(given)


def _target(target: d.Target) -> _abi.myo_target:
    count = len(target.vertices)
    return _abi.myo_target(
        at_weight=target.at_weight,
        count=count,
        vertices=_array(target.vertices, c.c_uint32, "vertices", count),
        point_deltas=_array(target.point_deltas, c.c_float, "point_deltas", count, 3),
        normal_deltas=_array(target.normal_deltas, c.c_float, "normal_deltas", count, 3),
    )


def _shape(shape: d.Shape) -> _abi.myo_shape:
    try:
        targets = listed(_abi.myo_target, [_target(target) for target in shape.targets])
    except Error as error:
        raise Error(f"shape {shape.name!r}, {error}") from None
    return new(_abi.myo_shape, name=text(shape.name), weight=shape.weight, target_count=len(targets), targets=targets)


def shapes(given: Sequence[d.Shape]) -> tuple[Any, int]:
    return listed(_abi.myo_shape, [_shape(shape) for shape in given]), len(given)


def weights(given: d.Weights) -> _abi.myo_weights:
    influences = np.empty(len(given.joints), INFLUENCE)
    influences["joint"] = packed(given.joints, np.uint32, "joints", None)
    influences["weight"] = packed(given.weights, np.float32, "weights", len(influences))
    return new(
        _abi.myo_weights,
        joint_count=index(given.joint_count),
        vertex_count=len(given.ends),
        ends=_array(given.ends, c.c_size_t, "ends", None),
        influence_count=len(influences),
        influences=pointer(influences, _abi.myo_influence),
        dqs_shares=_array(given.dqs_shares, c.c_float, "dqs_shares", len(given.ends)),
    )


def skin_joints(nodes: d.Values, inverse_binds: d.Values, count: int) -> Any:
    joints = np.empty(count, SKIN_JOINT)
    joints["node"] = packed(nodes, np.uintp, "nodes", count)
    if count:
        joints["inverse_bind"] = check_shape(
            affine(np.asarray(inverse_binds), "inverse_binds"), "inverse_binds", count, 3, 4
        )
    return pointer(joints, _abi.myo_skin_joint)


def binding(skin: d.Skin) -> _abi.myo_binding:
    joints = skin_joints(skin.nodes, skin.inverse_binds, index(skin.weights.joint_count))
    struct = new(_abi.myo_binding, joints=joints, placement_node=index(skin.placement_node))
    if skin.placement_inverse_bind is not None:
        struct.placement_inverse_bind = rows(skin.placement_inverse_bind, "placement_inverse_bind")
    return struct


def skin_options(method: d.SkinMethod, convention: d.Convention, envelope: float) -> _abi.myo_skin_options:
    return new(
        _abi.myo_skin_options,
        method=choice(method, d.SKIN_METHODS, "method"),
        convention=choice(convention, d.CONVENTIONS, "convention"),
        envelope=envelope,
    )


def mush(given: d.Mush) -> _abi.myo_mush_options:
    return new(
        _abi.myo_mush_options,
        iterations=index(given.iterations),
        strength=given.strength,
        mask_count=0 if given.mask is None else len(given.mask),
        mask=_array(given.mask, c.c_float, "mask", None),
    )


def mesh(given: d.Mesh) -> _abi.myo_mesh:
    count, corner_count = len(given.points), len(given.corners)
    return new(
        _abi.myo_mesh,
        name=text(given.name),
        node=index(given.node),
        vertex_count=count,
        points=_array(given.points, c.c_float, "points", count, 3),
        normals=_array(given.normals, c.c_float, "normals", count, 3),
        tangents=_array(given.tangents, c.c_float, "tangents", count, 4),
        weld=_array(given.weld, c.c_uint32, "weld", count),
        face_count=len(given.face_sizes),
        face_sizes=_array(given.face_sizes, c.c_uint32, "face_sizes", None),
        corner_count=corner_count,
        corners=_array(given.corners, c.c_uint32, "corners", None),
        uv_count=len(given.uvs),
        uvs=_array(given.uvs, c.c_float, "uvs", None, 2),
        uv_corners=_array(given.uv_corners, c.c_uint32, "uv_corners", corner_count if len(given.uvs) else 0),
    )


def _channel(channel: d.Channel) -> _abi.myo_channel:
    values = np.atleast_1d(np.asarray(channel.values, np.float32))
    groups = len(values) * (3 if channel.interpolation == "cubic" else 1)
    return _abi.myo_channel(
        keyed=choice(channel.keyed, d.KEYED, "keyed"),
        interpolation=choice(channel.interpolation, d.INTERPOLATIONS, "interpolation"),
        index=index(channel.index),
        first=index(channel.first),
        count=values.size // max(groups, 1),
        key_count=len(values),
        times=_array(channel.times, c.c_double, "times", len(values)),
        value_count=values.size,
        values=_array(values.ravel(), c.c_float, "values", None),
    )


def clip(given: d.Clip) -> _abi.myo_clip:
    channels = listed(_abi.myo_channel, [_channel(channel) for channel in given.channels])
    times = {"start": given.start, "end": given.end, "frame_time": given.frame_time or 0.0}
    return new(_abi.myo_clip, name=text(given.name), channel_count=len(channels), channels=channels, **times)


def level(given: d.Level) -> _abi.myo_level:
    skipped = sum({choice(stage, d.STAGES, "skipped") for stage in given.skipped})
    struct = new(_abi.myo_level, name=text(given.name), skipped=skipped)
    if given.meshes is not None:
        struct.mesh_count, struct.meshes = len(given.meshes), _array(given.meshes, c.c_size_t, "meshes", None)
    if given.nodes is not None:
        struct.node_count, struct.nodes = len(given.nodes), _array(given.nodes, c.c_size_t, "nodes", None)
    if given.shapes is not None:
        struct.shape_count, struct.shapes = (
            len(given.shapes),
            (c.c_char_p * len(given.shapes))(*map(text, given.shapes)),
        )
    return struct
