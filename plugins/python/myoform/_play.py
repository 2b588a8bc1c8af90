"""Poses for a game: compiled clips, blending, root motion, look-at and two-bone IK."""

import ctypes
from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from . import _abi
from ._arrays import Array, Layout, buffer, fixed, matrices_out, packed, pointer
from ._backend import Backend
from ._library import Error, Handle, choice, constants, described, index, lib, listed, new, optional, result
from ._rig import Instance, Rig
from ._scene import Scene

RootPart = Literal["travel", "height", "heading"]
Reference = Literal["first_frame", "stored_pose"]
Blend = Literal["mix", "override", "add"]
ROOT_PARTS = constants(RootPart, "MYO_ROOT_")
REFERENCES = constants(Reference, "MYO_REFERENCE_")
BLENDS = {"mix": 0, "override": _abi.MYO_LAYER_OVERRIDE, "add": _abi.MYO_LAYER_ADD}

# A node's transform in its parent's frame, as engines have it.
LOCAL = np.dtype([("translation", np.float32, 3), ("rotation", np.float32, 4), ("scale", np.float32, 3)])


class Animation(Handle):
    """A clip of `scene`, compiled for `rig` and bound to it by names.

    No node or skin is further than `tolerance` from the clip, a millimetre by default; `error` is the most that was
    found. `root_motion` is taken out of the node `root`, for `advance` to return.
    """

    def __init__(
        self,
        rig: Rig,
        scene: Scene,
        clip: int | str = 0,
        *,
        tolerance: float | None = None,
        root_motion: RootPart | Sequence[RootPart] = (),
        root: int | str | None = None,
        reference: Reference = "first_frame",
    ) -> None:
        if tolerance == 0:
            raise Error("tolerance: must be above 0")
        parts = [root_motion] if isinstance(root_motion, str) else root_motion
        options = new(
            _abi.myo_animation_options,
            tolerance=tolerance or 0.0,
            root=_abi.MYO_NONE if root is None else rig._names["node"].find(root),
            root_motion=sum({choice(part, ROOT_PARTS, "root_motion") for part in parts}),
            reference=choice(reference, REFERENCES, "reference"),
        )
        with scene._lock:
            self._create(
                lib.myo_animation_create, lib.myo_animation_destroy, rig, scene, scene._find("clip", clip), options
            )
        info = described(_abi.myo_animation_info, lib.myo_animation_get_info, self)
        self.duration: float = info.duration
        self.error: float = info.error
        self.key_count: int = info.key_count
        self.bytes: int = info.bytes
        self.root = optional(info.root)
        self.warnings: list[str] = info.warnings.decode().split("\n")[:-1]


class Mask(Handle):
    """A weight from 0 to 1 for each node and slider: all from an array, or some by name and the rest 0.

    `shapes` is the weight of all the shapes that clips key directly.
    """

    def __init__(
        self,
        rig: Rig,
        nodes: ArrayLike | Mapping[str, float] | None = None,
        sliders: ArrayLike | Mapping[str, float] | None = None,
        shapes: float = 0.0,
    ) -> None:
        arguments: list[object] = []
        for names, given in [(rig._names["node"], nodes), (rig._names["slider"], sliders)]:
            weights = np.zeros(names.count, np.float32)
            if isinstance(given, Mapping):
                weights[[names.find(name) for name in given]] = list(given.values())
            elif given is not None:
                weights = packed(given, np.float32, f"{names.kind} weights", names.count)
            arguments += [pointer(weights, ctypes.c_float), len(weights)]
        self._create(lib.myo_mask_create, lib.myo_mask_destroy, rig, *arguments, shapes)


@dataclass
class Layer:
    """One animation in a pose. Layers that mix come first, and then the others in their order."""

    animation: Animation
    time: float = 0.0
    weight: float = 1.0
    _: KW_ONLY
    mask: Mask | None = None
    blend: Blend = "mix"
    loop: bool = True
    in_phase: bool = False


@dataclass
class Look:
    """Turns a node so that its own direction `forward`, seen from its own point `eye`, points at `target`."""

    node: int | str
    target: ArrayLike
    forward: ArrayLike
    _: KW_ONLY
    eye: ArrayLike = (0, 0, 0)
    max_angle: float | None = None
    weight: float = 1.0


@dataclass
class Reach:
    """Two-bone IK on an upper, a middle and an end joint.

    A `relative` target is an offset from where the pose has the end. With `rotation`, the end keeps its orientation,
    turned by that quaternion.
    """

    joints: tuple[int | str, int | str, int | str]
    target: ArrayLike
    _: KW_ONLY
    relative: bool = False
    pole: ArrayLike | None = None
    rotation: ArrayLike | None = None
    soft: float = 0.0
    weight: float = 1.0


@dataclass
class Actor:
    """What poses one character. `base` is an array of `LOCAL` to blend over, and `instance` takes the result."""

    layers: Sequence[Layer] = ()
    _: KW_ONLY
    looks: Sequence[Look] = ()
    reaches: Sequence[Reach] = ()
    base: Array | None = None
    instance: Instance | None = None


@dataclass(frozen=True)
class Played:
    """Arrays with a row for each actor, in single precision and in the character's own space."""

    locals: Array
    model_matrices: Array
    sliders: Array
    skin_matrices: dict[int | str, Array] = field(default_factory=dict)
    shape_weights: dict[int | str, Array] = field(default_factory=dict)


def _layers(layers: Sequence[Layer]) -> "ctypes.Array[_abi.myo_layer]":
    def convert(layer: Layer) -> _abi.myo_layer:
        flags = choice(layer.blend, BLENDS, "blend")
        flags |= _abi.MYO_LAYER_LOOP * bool(layer.loop) | _abi.MYO_LAYER_IN_PHASE * bool(layer.in_phase)
        if not isinstance(layer.animation, Animation) or not isinstance(layer.mask, Mask | None):
            raise TypeError("a layer needs an Animation, and a Mask or None")
        mask = layer.mask and layer.mask._as_parameter_
        return _abi.myo_layer(layer.animation._as_parameter_, mask, layer.time, layer.weight, flags)

    return listed(_abi.myo_layer, [convert(layer) for layer in layers])


def _look(look: Look, rig: Rig) -> _abi.myo_look:
    vectors = (fixed(getattr(look, name), name, 3) for name in ("target", "forward", "eye"))
    # To the library, an angle of 0 is no limit.
    weight = 0.0 if look.max_angle == 0 else look.weight
    return _abi.myo_look(rig._names["node"].find(look.node), *vectors, look.max_angle or 0.0, weight)


def _reach(reach: Reach, rig: Rig) -> _abi.myo_reach:
    upper, middle, end = map(rig._names["node"].find, reach.joints)
    struct = _abi.myo_reach(upper, middle, end, fixed(reach.target, "target", 3), soft=reach.soft, weight=reach.weight)
    struct.flags = _abi.MYO_REACH_RELATIVE * bool(reach.relative)
    if reach.pole is not None:
        struct.pole, struct.flags = fixed(reach.pole, "pole", 3), struct.flags | _abi.MYO_REACH_POLE
    if reach.rotation is not None:
        struct.rotation, struct.flags = fixed(reach.rotation, "rotation", 4), struct.flags | _abi.MYO_REACH_ROTATION
    return struct


def advance(layers: Sequence[Layer], seconds: float) -> tuple[Array, float]:
    """Moves the time of one character's layers on, and returns its root motion in that step.

    That is a translation along the character's own axes, and then a turn about the up axis.
    """
    structs = _layers(layers)
    motion = result(_abi.myo_motion, lib.myo_layers_advance, structs, len(structs), seconds)
    for layer, struct in zip(layers, structs, strict=True):
        layer.time = struct.time
    return np.array(motion.translation), motion.turn


def play(
    rig: Rig,
    actors: Sequence[Actor],
    *,
    meshes: Sequence[int | str] = (),
    layout: Layout = "4x4",
    backend: Backend | None = None,
) -> Played:
    """Poses many characters of one rig in one call. Each of `meshes` gets skin matrices and keyed shape weights.

    If any actor is bad, it raises and returns nothing.
    """
    count, node_count = len(actors), rig._names["node"].count

    def matrices(length: int) -> tuple[Array, Array, int]:
        return matrices_out(None, layout, "matrices", count, length, dtype=np.float32)

    model, written, value = matrices(node_count)
    played = Played(
        np.empty((count, node_count), LOCAL), model, np.empty((count, rig._names["slider"].count), np.float32)
    )
    skins = []
    for mesh in meshes:
        found = rig._mesh(mesh)
        played.skin_matrices[mesh], rows, _ = matrices(found.joint_count)
        played.shape_weights[mesh] = np.empty((count, found.shapes.count), np.float32)
        skins.append((index(found.index), rows, played.shape_weights[mesh]))

    def frame(member: int, actor: Actor) -> _abi.myo_frame:
        base = None if actor.base is None else np.ascontiguousarray(actor.base)
        if base is not None and (base.dtype, base.shape) != (LOCAL, (node_count,)):
            raise Error(f"base: it must be an array of LOCAL with an entry for each of the {node_count} nodes")
        if not isinstance(actor.instance, Instance | None):
            raise TypeError("instance: it must be an Instance or None")
        wanted = [
            _abi.myo_mesh_outputs(mesh, buffer(_abi.myo_output, rows[member]), buffer(_abi.myo_output, weights[member]))
            for mesh, rows, weights in skins
        ]
        return new(
            _abi.myo_frame,
            node_count=node_count,
            base=pointer(base, _abi.myo_local),
            layer_count=len(actor.layers),
            layers=_layers(actor.layers),
            look_count=len(actor.looks),
            looks=listed(_abi.myo_look, [_look(look, rig) for look in actor.looks]),
            reach_count=len(actor.reaches),
            reaches=listed(_abi.myo_reach, [_reach(reach, rig) for reach in actor.reaches]),
            locals=pointer(played.locals[member], _abi.myo_local),
            model_matrices=buffer(_abi.myo_output, written[member]),
            sliders=buffer(_abi.myo_output, played.sliders[member]),
            mesh_count=len(wanted),
            meshes=listed(_abi.myo_mesh_outputs, wanted),
            instance=actor.instance and actor.instance._as_parameter_,
            model_layout=value,
            skin_layout=value,
        )

    frames = [frame(member, actor) for member, actor in enumerate(actors)]
    lib.myo_play(rig, listed(_abi.myo_frame, frames), count, backend)
    return played
