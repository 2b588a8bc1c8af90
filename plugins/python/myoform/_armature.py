"""Skinning as Blender's Armature modifier does it."""

import ctypes
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from . import _abi, _to_c
from ._arrays import Array, affine, buffer, check_shape, copied, fixed, packed, pointer, readable, rows, writable
from ._backend import Backend
from ._descriptions import Mesh, SkinMethod, Weights
from ._library import Handle, index, lib, listed, new

# Given a curved bone's index among the bendy bones, and points in the armature's space, it returns each point's
# position along the bone, from 0 to its number of segments. The answers are cached.
Locate = Callable[[int, Array], ArrayLike]


@dataclass(eq=False)
class BendyBone:
    """A bone that is cut into segments, with a joint at each end of each, from `first_joint` on.

    The whole bone's weights are given to `first_joint`. Points are projected onto the line from `head` to `tail`, which
    are in the armature's space, unless the bone `is_curved`.
    """

    first_joint: int
    segment_count: int
    head: ArrayLike
    tail: ArrayLike
    _: KW_ONLY
    is_curved: bool = False


def _bone(bone: BendyBone) -> _abi.myo_bendy_bone:
    ends = fixed(bone.head, "head", 3), fixed(bone.tail, "tail", 3)
    return _abi.myo_bendy_bone(index(bone.first_joint), index(bone.segment_count), *ends, bool(bone.is_curved))


@contextmanager
def _space(to_armature: ArrayLike | None, locate: Locate | None) -> Iterator[_abi.myo_armature_space]:
    """The struct for one call. An exception cannot pass through C, so one from `locate` is raised after the call."""
    space, raised = new(_abi.myo_armature_space), list[BaseException]()
    if to_armature is not None:
        space.to_armature = rows(to_armature, "to_armature")
    if locate:

        def call(_: Any, bone: int, points: Any, count: int, positions: Any) -> None:
            try:
                found = packed(locate(bone, copied(points, np.float32, count, 3)), np.float64, "positions", count)
                ctypes.memmove(positions, found.ctypes.data, found.nbytes)
            except BaseException as error:
                raised.append(error)

        space.locate = _abi.myo_locate(call)
    try:
        yield space
    finally:
        if raised:
            raise raised[0] from None


class ArmatureDeformer(Handle):
    """Skins a mesh as Blender's Armature modifier does, with bendy bones, and then applies any `mesh.mush`.

    Points are in the mesh's space, and matrices in the armature's. `to_armature` leads from the first to the second,
    and is the identity by default. Only curved bones need `locate`.
    """

    def __init__(
        self,
        mesh: Mesh,
        weights: Weights,
        inverse_binds: ArrayLike,
        *,
        bendy_bones: Sequence[BendyBone] = (),
        method: SkinMethod = "lbs",
    ) -> None:
        binds, bones = _matrices(inverse_binds, "inverse_binds"), [_bone(bone) for bone in bendy_bones]
        self._options = _to_c.skin_options(method, "blender", 1.0)
        self._create(
            lib.myo_armature_create,
            lib.myo_armature_destroy,
            _to_c.mesh(mesh),
            _to_c.weights(weights),
            buffer(_abi.myo_input, binds),
            _abi.MYO_LAYOUT_ROWS_3X4,
            listed(_abi.myo_bendy_bone, bones),
            len(bones),
            mesh.mush and _to_c.mush(mesh.mush),
        )
        self.vertex_count, self.joint_count = len(weights.ends), weights.joint_count
        self._max_influences = 2 * len(weights.joints)
        self._dqs_shares = None if weights.dqs_shares is None else np.array(weights.dqs_shares, np.float32)

    def _run(
        self, function: Any, matrices: ArrayLike, space: Any, inputs: list[Array], out: Array, backend: Backend | None
    ) -> None:
        joints = _matrices(matrices, "matrices")
        pose = buffer(_abi.myo_input, joints), _abi.MYO_LAYOUT_ROWS_3X4, self._options, space
        function(self, *pose, *(buffer(_abi.myo_input, each) for each in inputs), buffer(_abi.myo_output, out), backend)

    def deform(
        self,
        matrices: ArrayLike,
        points: ArrayLike,
        *,
        to_armature: ArrayLike | None = None,
        locate: Locate | None = None,
        out: Array | None = None,
        backend: Backend | None = None,
    ) -> Array:
        """Deforms the whole mesh, with each joint's matrix times its inverse bind matrix. `out` may be `points`."""
        shaped = _points(points, "points")
        out = writable(out, shaped.dtype, "out", len(shaped), 3)
        with _space(to_armature, locate) as space:
            self._run(lib.myo_armature_deform, matrices, space, [shaped], out, backend)
        return out

    def invert(
        self,
        matrices: ArrayLike,
        before: ArrayLike,
        posed: ArrayLike,
        *,
        to_armature: ArrayLike | None = None,
        locate: Locate | None = None,
        backend: Backend | None = None,
    ) -> Array:
        """Returns the points that deform to `posed`, a sculpt of the deformed `before`."""
        inputs, out = [_points(before, "before"), _points(posed, "posed")], np.empty((self.vertex_count, 3), np.float32)
        with _space(to_armature, locate) as space:
            self._run(lib.myo_armature_invert, matrices, space, inputs, out, backend)
        return out

    def rest_weights(self, *, to_armature: ArrayLike | None = None, locate: Locate | None = None) -> Weights:
        """Fixed weights for a plain skin, with each bendy bone divided among its joints as for the rest points."""
        ends, influences = np.empty(self.vertex_count, np.uintp), np.empty(self._max_influences, _to_c.INFLUENCE)
        outputs = pointer(ends, ctypes.c_size_t), len(ends), pointer(influences, _abi.myo_influence), len(influences)
        with _space(to_armature, locate) as space:
            lib.myo_armature_get_weights(self, space, *outputs)
        used = influences[: ends.max(initial=0)]
        return Weights(
            self.joint_count, ends.astype(np.intp), used["joint"], used["weight"], dqs_shares=self._dqs_shares
        )


def _matrices(matrices: ArrayLike, name: str) -> Array:
    return readable(affine(np.asarray(matrices), name))


def _points(points: ArrayLike, name: str) -> Array:
    return check_shape(readable(points), name, None, 3)
