"""Poses: structured arrays with the library's own layout."""

from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from . import _abi
from ._arrays import Array, affine, check_shape, packed
from ._library import Error, choice, constants, new

# An Euler order, named as in Maya, or a quaternion.
RotationForm = Literal["quaternion", "xyz", "yzx", "zxy", "xzy", "yxz", "zyx"]
MatrixSpace = Literal["local", "world"]
ROTATION_FORMS = constants(RotationForm, "MYO_ROTATION_")
MATRIX_SPACES = constants(MatrixSpace, "MYO_MATRIX_")

TRANSFORM = np.dtype(_abi.myo_transform)
_IDENTITY = np.frombuffer(bytes(new(_abi.myo_node).transform), TRANSFORM)


def transforms(
    count: int,
    *,
    translation: ArrayLike | None = None,
    rotation: ArrayLike | None = None,
    rotation_form: RotationForm = "quaternion",
    scale: ArrayLike | None = None,
    matrix: ArrayLike | None = None,
    matrix_space: MatrixSpace = "local",
) -> Array:
    """Builds an array of `TRANSFORM` from arrays with a row for each node. What is left out is the identity.

    A rotation is x, y, z, w, or radians about x, y and z. A matrix takes the place of all the rest.
    """
    result = np.repeat(_IDENTITY, count)
    result["rotation_form"] = choice(rotation_form, ROTATION_FORMS, "rotation_form")
    turns = 4 if rotation_form == "quaternion" else 3
    result["rotation"][:, turns:] = 0
    for name, values, width in [("translation", translation, 3), ("rotation", rotation, turns), ("scale", scale, 3)]:
        if values is not None:
            result[name][:, :width] = packed(values, np.float64, name, count, width)
    if matrix is not None:
        result["matrix"] = check_shape(affine(np.asarray(matrix, np.float64), "matrix"), "matrix", count, 3, 4)
        result["matrix_use"] = choice(matrix_space, MATRIX_SPACES, "matrix_space")
    return result


def checked(pose: Array, name: str, count: int | None = None) -> Array:
    if getattr(pose, "dtype", None) != TRANSFORM:
        raise Error(f"{name}: it must be an array of myoform.TRANSFORM; see myoform.transforms")
    return packed(pose, TRANSFORM, name, count)
