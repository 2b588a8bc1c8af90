"""Threads and instruction sets."""

import ctypes
from typing import Literal

from . import _abi
from ._library import Handle, choice, constants, index, lib, meaning, new, result

Simd = Literal["best", "portable", "avx2", "avx512", "neon"]
SIMD_SETS = constants(Simd, "MYO_SIMD_")


class Backend(Handle):
    """Threads for large meshes and crowds: 0 for one per core. Without one, work runs on the calling thread."""

    def __init__(self, threads: int = 0, *, simd: Simd = "best") -> None:
        options = new(_abi.myo_backend_options, threads=min(index(threads), 2**32 - 1))
        options.simd = choice(simd, SIMD_SETS, "simd")
        self._create(lib.myo_backend_create, lib.myo_backend_destroy, options)

    @property
    def simd(self) -> Simd:
        """The instruction set in use."""
        found: Simd = meaning(result(ctypes.c_uint32, lib.myo_backend_get_simd, self).value, SIMD_SETS)
        return found
