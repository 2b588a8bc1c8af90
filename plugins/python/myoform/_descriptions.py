"""The parts of a scene, as plain data. Their fields are those of myoform.h. Any array-like will do for an array."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from ._arrays import check_shape
from ._library import constants
from ._transforms import MatrixSpace, RotationForm

# Any array-like when it is given, and a NumPy array when it is read back. No single annotation says both.
Values = Any
NodeKind = Literal["joint", "end_site", "other"]
Inherit = Literal["full", "ignore_parent_scale", "componentwise"]
SkinMethod = Literal["lbs", "dqs", "blended"]
Convention = Literal["maya", "blender"]
Keyed = Literal[
    "translation",
    "scale",
    "quaternion",
    "angles",
    "translation_axis",
    "angle_axis",
    "scale_axis",
    "shapes",
    "slider",
    "matrix",
]
Interpolation = Literal["step", "linear", "cubic"]
Stage = Literal["ik", "fk", "simplex", "shapes", "skin", "mush"]

NODE_KINDS = constants(NodeKind, "MYO_NODE_")
INHERITS = constants(Inherit, "MYO_INHERIT_")
SKIN_METHODS = constants(SkinMethod, "MYO_SKIN_", lbs="LINEAR", dqs="DUAL_QUATERNION")
CONVENTIONS = constants(Convention, "MYO_CONVENTION_")
KEYED = constants(Keyed, "MYO_KEYED_")
INTERPOLATIONS = constants(Interpolation, "MYO_KEYS_")
STAGES = constants(Stage, "MYO_STAGE_")


@dataclass(eq=False)
class Node:
    """A joint, or anything else that has a transform. `rotation` and `matrix` are as in `transforms`."""

    name: str = ""
    parent: int | None = None
    translation: Values = (0.0, 0.0, 0.0)
    _: KW_ONLY
    rotation: Values = None
    rotation_form: RotationForm = "quaternion"
    scale: Values = (1.0, 1.0, 1.0)
    matrix: Values = None
    matrix_space: MatrixSpace = "local"
    kind: NodeKind = "joint"
    inherit: Inherit = "full"
    pre_rotation: Values = (0.0, 0.0, 0.0, 1.0)
    post_rotation: Values = (0.0, 0.0, 0.0, 1.0)
    rotation_pivot: Values = (0.0, 0.0, 0.0)
    rotation_offset: Values = (0.0, 0.0, 0.0)
    scale_pivot: Values = (0.0, 0.0, 0.0)
    scale_offset: Values = (0.0, 0.0, 0.0)


@dataclass(eq=False)
class Target:
    """Deltas of shape (n, 3) for n vertices, which apply in full at one weight of their shape."""

    vertices: Values
    point_deltas: Values
    _: KW_ONLY
    normal_deltas: Values = None
    at_weight: float = 1.0


@dataclass(eq=False)
class Shape:
    """A named change to a mesh. More than one target makes in-betweens."""

    name: str
    targets: Sequence[Target]
    _: KW_ONLY
    weight: float = 0.0

    @classmethod
    def from_dense(cls, name: str, deltas: ArrayLike) -> "Shape":
        """From a delta for every vertex."""
        dense = check_shape(np.asarray(deltas), "deltas", None, 3)
        moved = np.flatnonzero(dense.any(axis=1))
        return cls(name, [Target(moved, dense[moved])])


@dataclass(eq=False)
class Weights:
    """Skin weights. `joints` and `weights` list the influences vertex by vertex, and `ends` says where each vertex's
    end.

    For the blended method, `dqs_shares` has each vertex's weight for dual-quaternion skinning.
    """

    joint_count: int
    ends: Values
    joints: Values
    weights: Values
    _: KW_ONLY
    dqs_shares: Values = None

    @classmethod
    def from_dense(cls, weights: ArrayLike) -> "Weights":
        """From a row for every vertex with a column for every joint."""
        dense = check_shape(np.asarray(weights), "weights", None, None)
        used = dense != 0
        return cls(dense.shape[1], used.sum(axis=1).cumsum(), used.nonzero()[1], dense[used])


@dataclass(eq=False)
class Skin:
    """Binds a mesh: for each joint of the weights, its node and a 3x4 or 4x4 inverse bind matrix."""

    weights: Weights
    nodes: Values
    inverse_binds: Values
    _: KW_ONLY
    method: SkinMethod = "lbs"
    convention: Convention = "maya"
    envelope: float = 1.0
    placement_node: int | None = None
    placement_inverse_bind: Values = None


@dataclass(eq=False)
class Mush:
    """Delta mush. `mask` has a weight from 0 to 1 for each vertex."""

    iterations: int = 10
    _: KW_ONLY
    strength: float = 0.5
    mask: Values = None


@dataclass(eq=False)
class Mesh:
    """A surface. It is moved by its `skin`, or rigidly by one `node`, or not at all."""

    name: str
    points: Values
    _: KW_ONLY
    normals: Values = None
    tangents: Values = None
    face_sizes: Values = ()
    corners: Values = ()
    uvs: Values = ()
    uv_corners: Values = ()
    weld: Values = None
    shapes: Sequence[Shape] = ()
    skin: Skin | None = None
    node: int | None = None
    mush: Mush | None = None


@dataclass(eq=False)
class Channel:
    """The keys of one value of the node, mesh or slider `index`: a row of `values` for each.

    Without `times`, there is a key on each frame. `first` is the axis or the first shape, where `keyed` has one.
    """

    keyed: Keyed
    index: int
    values: Values
    _: KW_ONLY
    times: Values = None
    interpolation: Interpolation = "linear"
    first: int = 0


@dataclass(eq=False)
class Clip:
    """An animation. Times are in seconds."""

    name: str
    channels: Sequence[Channel]
    _: KW_ONLY
    start: float = 0.0
    end: float = 0.0
    frame_time: float | None = None


@dataclass
class Level:
    """A level of detail. `None` keeps every mesh, node or shape."""

    name: str
    _: KW_ONLY
    meshes: Sequence[int] | None = None
    nodes: Sequence[int] | None = None
    shapes: Sequence[str] | None = None
    skipped: Sequence[Stage] = ()
