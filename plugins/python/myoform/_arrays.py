"""NumPy arrays as the library's pointers and buffers."""

import ctypes
from typing import Any, Literal, TypeVar

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from . import _abi
from ._library import Error, choice, constants

Array = NDArray[Any]
Buffer = TypeVar("Buffer", _abi.myo_input, _abi.myo_output)
Layout = Literal["3x4", "4x4", "dual_quaternion"]
# The library writes the top three rows of a 4x4 matrix, with a stride.
_LAYOUTS = constants(Layout, "MYO_LAYOUT_", **{"3x4": "ROWS_3X4", "4x4": "ROWS_3X4"})
_ELEMENT_SHAPES = {"3x4": (3, 4), "4x4": (4, 4), "dual_quaternion": (2, 4)}


def check_shape(array: Array, name: str, *shape: int | None) -> Array:
    """Returns the array if it has this shape, in which `None` stands for any length."""
    if array.ndim != len(shape) or any(want not in (None, have) for want, have in zip(shape, array.shape, strict=True)):
        expected = ", ".join("n" if length is None else str(length) for length in shape)
        raise Error(f"{name}: its shape is {array.shape}, not ({expected}{',' * (len(shape) == 1)})")
    return array


def packed(values: ArrayLike, dtype: DTypeLike, name: str, *shape: int | None) -> Array:
    """Returns the values as a contiguous, aligned array of this type and shape. It copies only if it must."""
    given = np.asarray(values)
    if given.size == 0 and given.ndim == 1:
        given = given.reshape(0, *(length or 0 for length in shape[1:]))
    # A cast would turn -1 or 1.5 into some other index.
    is_cast_to_index = np.dtype(dtype).kind == "u" and given.size and given.dtype != dtype
    if is_cast_to_index and (given.dtype.kind not in "iu" or not np.array_equal(given, abs(given).astype(dtype))):
        raise Error(f"{name}: they must be whole numbers from 0")
    return check_shape(np.require(given, dtype, ["C", "A"]), name, *shape)


def pointer(array: Array | None, kind: Any) -> Any:
    """A pointer to an array's data. The pointer keeps the array alive, as does any struct that it is put in."""
    if array is None or array.size == 0:
        return None
    return ctypes.cast(ctypes.pointer(_anchor(array)), ctypes.POINTER(kind))


def _anchor(array: Array) -> Any:
    anchor = (ctypes.c_char * 0).from_address(array.ctypes.data)
    anchor.array = array  # type: ignore[attr-defined]
    return anchor


def copied(start: Any, dtype: DTypeLike, *shape: int) -> Array:
    """Copies an array that the library owns, because that lasts only until its scene changes."""
    array = np.empty(shape, dtype)
    if array.size:
        ctypes.memmove(array.ctypes.data, start, array.nbytes)
    return array


def fixed(values: ArrayLike, name: str, length: int) -> tuple[float, ...]:
    return tuple(packed(values, np.float64, name, length))


def rows(matrix: ArrayLike, name: str) -> tuple[tuple[float, ...], ...]:
    """The top three rows of a 3x4 or 4x4 matrix."""
    return tuple(map(tuple, affine(np.asarray(matrix, np.float64)[None], name)[0]))


def affine(matrices: Array, name: str) -> Array:
    """A view of the top three rows of each 3x4 or 4x4 matrix."""
    if matrices.shape[1:] == (4, 4):
        if np.abs(matrices[:, 3, :3]).max(initial=0) > 1e-4:
            raise Error(f"{name}: the last row must be 0, 0, 0, 1; transpose a matrix that acts on row vectors")
        return matrices[:, :3]
    return check_shape(matrices, name, None, 3, 4)


def _is_direct(array: Array) -> bool:
    """Whether the library can use the array where it is."""
    if array.dtype not in (np.float32, np.float64) or not array.flags.aligned:
        return False
    return len(array) == 0 or (
        array[:1].flags.c_contiguous and (len(array) == 1 or array.strides[0] >= array[0].nbytes)
    )


def readable(values: ArrayLike) -> Array:
    array = np.atleast_1d(values)
    return (
        array
        if _is_direct(array)
        else np.require(array, np.float32 if array.dtype == np.float32 else np.float64, ["C", "A"])
    )


def writable(out: Array | None, dtype: DTypeLike, name: str, *shape: int) -> Array:
    if out is None:
        return np.empty(shape, dtype)
    if not (isinstance(out, np.ndarray) and _is_direct(check_shape(out, name, *shape)) and out.flags.writeable):
        raise Error(f"{name}: it must be a writable array of float32 or float64, with each element's numbers together")
    return out


def buffer(kind: type[Buffer], array: Array | None) -> Buffer:
    """Describes an array as one of the library's strided buffers. The caller must keep the array alive."""
    if array is None or len(array) == 0:
        return kind()
    scalar = _abi.MYO_DOUBLE if array.dtype == np.float64 else _abi.MYO_FLOAT
    return kind(array.ctypes.data, len(array), array.strides[0] if len(array) > 1 else 0, scalar)


def matrices_out(
    out: Array | None, layout: Layout, name: str, *counts: int, dtype: DTypeLike = np.float64
) -> tuple[Array, Array, int]:
    """Prepares an output of matrices: the whole array, the view that the library writes, and its layout."""
    value, shape = choice(layout, _LAYOUTS, "layout"), _ELEMENT_SHAPES[layout]
    whole = writable(out, dtype, name, *counts, *shape)
    if layout == "4x4":
        whole[..., 3, :] = 0, 0, 0, 1
    return whole, whole[..., :3, :], value
