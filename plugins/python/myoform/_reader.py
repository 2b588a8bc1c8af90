"""Pose readers."""

import ctypes
from dataclasses import KW_ONLY, dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from . import _abi
from ._arrays import Array, fixed, pointer, rows
from ._descriptions import Values
from ._library import choice, constants, index, lib, meaning, new, optional, result, text

Part = Literal["swing", "twist"]
PARTS = constants(Part, "MYO_READ_")


def _matrices(joint: ArrayLike, reference: ArrayLike | None) -> list[Any]:
    given = {"joint": joint, "reference": np.eye(4) if reference is None else reference}
    return [pointer(np.array(rows(matrix, name)), ctypes.c_double) for name, matrix in given.items()]


def relative_rotation(joint: ArrayLike, reference: ArrayLike | None = None) -> Array:
    """The rotation of a joint in the frame of another, as x, y, z, w, from world matrices that may scale and shear."""
    rotation = np.empty(4)
    lib.myo_relative_rotation(*_matrices(joint, reference), pointer(rotation, ctypes.c_double))
    return rotation


@dataclass(eq=False)
class PoseReader:
    """Drives a slider from a joint's swing or twist about `axis`, the bone's direction in the joint's frame.

    It reads 0 where the `relative_rotation` of `node` to `reference` is `rest`, and 1 where it is `target`.
    """

    slider: str
    part: Part
    target: Values
    _: KW_ONLY
    rest: Values = (0.0, 0.0, 0.0, 1.0)
    axis: Values = (1.0, 0.0, 0.0)
    range: Values = (0.0, 1.0)
    node: int = 0
    reference: int | None = None

    def read(self, joint: ArrayLike, reference: ArrayLike | None = None) -> float:
        """Returns the reader's value for the world matrices of a joint and its reference."""
        return float(result(ctypes.c_double, lib.myo_reader_read, to_c(self), *_matrices(joint, reference)).value)


_LENGTHS = {"target": 4, "rest": 4, "axis": 3, "range": 2}


def to_c(reader: PoseReader) -> _abi.myo_reader:
    return new(
        _abi.myo_reader,
        slider=text(reader.slider),
        part=choice(reader.part, PARTS, "part"),
        node=index(reader.node),
        reference=index(reader.reference),
        **{name: fixed(getattr(reader, name), name, length) for name, length in _LENGTHS.items()},
    )


def from_c(struct: _abi.myo_reader) -> PoseReader:
    vectors = {name: np.array(getattr(struct, name)) for name in _LENGTHS}
    part = meaning(struct.part, PARTS)
    return PoseReader(struct.slider.decode(), part, node=struct.node, reference=optional(struct.reference), **vectors)
