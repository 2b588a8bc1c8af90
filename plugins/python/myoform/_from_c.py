"""The library's structs as descriptions. Everything is copied, since the structs point into a scene."""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from . import _abi
from . import _descriptions as d
from ._arrays import Array, copied
from ._library import meaning, optional
from ._to_c import INFLUENCE, NODE_VECTORS, SKIN_JOINT
from ._transforms import ROTATION_FORMS


def _unless_null(start: Any, dtype: DTypeLike, *shape: int) -> Array | None:
    return copied(start, dtype, *shape) if start else None


def node(struct: _abi.myo_node) -> d.Node:
    transform = struct.transform
    return d.Node(
        struct.name.decode(),
        optional(struct.parent),
        np.array(transform.translation),
        rotation=np.array(transform.rotation[: 4 if transform.rotation_form == _abi.MYO_ROTATION_QUATERNION else 3]),
        rotation_form=meaning(transform.rotation_form, ROTATION_FORMS),
        scale=np.array(transform.scale),
        matrix=np.array(transform.matrix) if transform.matrix_use != _abi.MYO_MATRIX_UNUSED else None,
        matrix_space="world" if transform.matrix_use == _abi.MYO_MATRIX_WORLD else "local",
        kind=meaning(struct.kind, d.NODE_KINDS),
        inherit=meaning(struct.inherit, d.INHERITS),
        **{name: np.array(getattr(struct, name)) for name in NODE_VECTORS},
    )


def _target(struct: _abi.myo_target) -> d.Target:
    return d.Target(
        copied(struct.vertices, np.uint32, struct.count),
        copied(struct.point_deltas, np.float32, struct.count, 3),
        normal_deltas=_unless_null(struct.normal_deltas, np.float32, struct.count, 3),
        at_weight=struct.at_weight,
    )


def shape(struct: _abi.myo_shape) -> d.Shape:
    targets = [_target(struct.targets[target]) for target in range(struct.target_count)]
    return d.Shape(struct.name.decode(), targets, weight=struct.weight)


def skin(weights: _abi.myo_weights, binding: _abi.myo_binding, options: _abi.myo_skin_options) -> d.Skin:
    influences = copied(weights.influences, INFLUENCE, weights.influence_count)
    joints = copied(binding.joints, SKIN_JOINT, weights.joint_count)
    placement = optional(binding.placement_node)
    return d.Skin(
        d.Weights(
            weights.joint_count,
            copied(weights.ends, np.intp, weights.vertex_count),
            influences["joint"],
            influences["weight"],
            dqs_shares=_unless_null(weights.dqs_shares, np.float32, weights.vertex_count),
        ),
        joints["node"].astype(np.intp),
        joints["inverse_bind"],
        method=meaning(options.method, d.SKIN_METHODS),
        convention=meaning(options.convention, d.CONVENTIONS),
        envelope=options.envelope,
        placement_node=placement,
        placement_inverse_bind=None if placement is None else np.array(binding.placement_inverse_bind),
    )


def mush(struct: _abi.myo_mush_options) -> d.Mush:
    mask = _unless_null(struct.mask, np.float32, struct.mask_count)
    return d.Mush(struct.iterations, strength=struct.strength, mask=mask)


def mesh(struct: _abi.myo_mesh) -> d.Mesh:
    return d.Mesh(
        struct.name.decode(),
        copied(struct.points, np.float32, struct.vertex_count, 3),
        normals=_unless_null(struct.normals, np.float32, struct.vertex_count, 3),
        tangents=_unless_null(struct.tangents, np.float32, struct.vertex_count, 4),
        face_sizes=copied(struct.face_sizes, np.uint32, struct.face_count),
        corners=copied(struct.corners, np.uint32, struct.corner_count),
        uvs=copied(struct.uvs, np.float32, struct.uv_count, 2),
        uv_corners=copied(struct.uv_corners, np.uint32, struct.corner_count if struct.uv_count else 0),
        weld=_unless_null(struct.weld, np.uint32, struct.vertex_count),
        node=optional(struct.node),
    )


def _channel(struct: _abi.myo_channel) -> d.Channel:
    groups = [3] if struct.interpolation == _abi.MYO_KEYS_CUBIC else []
    return d.Channel(
        meaning(struct.keyed, d.KEYED),
        struct.index,
        copied(struct.values, np.float32, struct.value_count).reshape(struct.key_count, *groups, -1),
        times=_unless_null(struct.times, np.float64, struct.key_count),
        interpolation=meaning(struct.interpolation, d.INTERPOLATIONS),
        first=struct.first,
    )


def clip(struct: _abi.myo_clip) -> d.Clip:
    channels = [_channel(struct.channels[channel]) for channel in range(struct.channel_count)]
    frame_time = struct.frame_time or None
    return d.Clip(struct.name.decode(), channels, start=struct.start, end=struct.end, frame_time=frame_time)


def level(struct: _abi.myo_level) -> d.Level:
    def items(start: Any, count: int) -> list[Any] | None:
        return None if count == _abi.MYO_ALL else [start[item] for item in range(count)]

    shapes = items(struct.shapes, struct.shape_count)
    return d.Level(
        struct.name.decode(),
        meshes=items(struct.meshes, struct.mesh_count),
        nodes=items(struct.nodes, struct.node_count),
        shapes=shapes and [name.decode() for name in shapes],
        skipped=tuple(stage for stage, flag in d.STAGES.items() if struct.skipped & flag),
    )
