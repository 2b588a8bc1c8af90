"""The shared library, its errors and its handles."""

import ctypes
import operator
import os
import sys
import weakref
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, NoReturn, TypeVar, get_args

from . import _abi

Struct = TypeVar("Struct", bound=ctypes.Structure)


class Error(Exception):
    """An input cannot be used. The message names the place and the cause."""


class FileError(Error):
    """A file or a JSON text cannot be read, or a file cannot be written."""


class NotFoundError(Error, LookupError):
    """Nothing has that name."""


def _load() -> ctypes.CDLL:
    name = {"win32": "myoform.dll", "darwin": "libmyoform.dylib"}.get(sys.platform, "libmyoform.so")
    path = os.environ.get("MYOFORM_LIBRARY") or str(Path(__file__).with_name(name))
    try:
        library = ctypes.CDLL(path)
        major, minor = divmod(library.myo_abi_version(), 65536)
    except (OSError, AttributeError) as error:
        raise ImportError(f"Myoform's library cannot be loaded: {error}") from error
    if major != _abi.MYO_ABI_MAJOR or minor < _abi.MYO_ABI_MINOR:
        needed = f"{_abi.MYO_ABI_MAJOR}.{_abi.MYO_ABI_MINOR}"
        raise ImportError(f"{path} has ABI {major}.{minor}, but this package needs {needed}")

    def raise_on_failure(status: Any, *_: Any) -> Any:
        if status != _abi.MYO_OK:
            kinds = {_abi.MYO_ERROR_FILE: FileError, _abi.MYO_ERROR_NOT_FOUND: NotFoundError}
            raise kinds.get(status, Error)(library.myo_last_error().decode())

    for name, (result, *parameters) in _abi.FUNCTIONS.items():
        function = getattr(library, name)
        function.restype, function.argtypes = result, parameters
        if result is ctypes.c_int32:
            function.errcheck = raise_on_failure
    return library


lib = _load()
VERSION: str = lib.myo_version().decode()


class Handle:
    """Owns one of the library's handles. ctypes accepts the object wherever the handle is expected."""

    def _create(self, create: Callable[..., object], destroy: Callable[..., object], *arguments: object) -> None:
        self._as_parameter_ = result(ctypes.c_void_p, create, *arguments)
        # The handle is not freed at exit, when a daemon thread may still be using it.
        weakref.finalize(self, destroy, self._as_parameter_).atexit = False

    def __reduce__(self) -> NoReturn:
        raise TypeError(f"a {type(self).__name__} cannot be copied or pickled; see Scene.to_bytes")


def result(kind: Any, function: Callable[..., object], *arguments: object) -> Any:
    """What `function` writes to its last parameter."""
    value = kind()
    function(*arguments, ctypes.byref(value))
    return value


def new(kind: type[Struct], /, **fields: object) -> Struct:
    """A struct with its defaults."""
    struct = kind()
    getattr(lib, f"{kind.__name__}_init")(struct, ctypes.sizeof(struct))
    for name, value in fields.items():
        setattr(struct, name, value)
    return struct


def described(kind: type[Struct], function: Callable[..., object], *arguments: object) -> Struct:
    struct = new(kind)
    function(*arguments, struct)
    return struct


def listed(kind: type[Struct], structs: Sequence[Struct]) -> "ctypes.Array[Struct]":
    return (kind * len(structs))(*structs)


def blob(function: Callable[..., object], *arguments: object) -> bytes:
    found = result(_abi.myo_blob, function, *arguments)
    try:
        # Through the field itself, ctypes would stop at the first NUL.
        return ctypes.string_at(ctypes.c_void_p.from_buffer(found), found.size)
    finally:
        lib.myo_blob_free(found)


def lines(function: Callable[..., object], handle: Handle) -> list[str]:
    text: str = result(ctypes.c_char_p, function, handle).value.decode()
    return text.split("\n")[:-1]


def text(value: str) -> bytes:
    if "\0" in value:
        raise Error(f"{value[:60]!r}: text cannot hold NUL")
    return value.encode(errors="surrogateescape")


def index(value: int | None) -> int:
    """Checks an index or a count, because ctypes would silently wrap a negative or huge number around."""
    if value is None:
        return _abi.MYO_NONE
    if not 0 <= operator.index(value) < _abi.MYO_NONE:
        raise Error(f"{value} is not an index or a count; those run from 0")
    return operator.index(value)


def optional(value: int) -> int | None:
    return None if value == _abi.MYO_NONE else value


def constants(literal: object, prefix: str, **spellings: str) -> dict[Any, int]:
    """Maps each string of a `Literal` to the header's constant that is named by `prefix` and that string in capitals.

    `spellings` gives the end of the constant's name where it differs from the string.
    """
    return {word: getattr(_abi, prefix + spellings.get(word, word.upper())) for word in get_args(literal)}


def choice(word: object, table: Mapping[Any, int], name: str) -> int:
    """The library's constant for a word of `table`. `name` is the argument's, for the error."""
    if word not in list(table):
        raise Error(f"{name}: {word!r} is not one of {', '.join(map(repr, table))}")
    return table[word]


def meaning(constant: int, table: Mapping[Any, int]) -> Any:
    """The word of `table` for one of the library's constants."""
    return next(word for word, value in table.items() if value == constant)
