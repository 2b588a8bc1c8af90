"""Each stage alone. Any number of threads may use one at once."""

import ctypes
import json
from collections.abc import Sequence
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from . import _abi, _ik, _to_c
from ._arrays import Array, Layout, affine, buffer, check_shape, matrices_out, packed, pointer, readable, writable
from ._backend import Backend
from ._descriptions import Convention, Mesh, Mush, Node, Shape, SkinMethod, Weights
from ._ik import Contact, Goal, IkHistory, IkMode, IkOutcome, Obstacle
from ._library import Error, Handle, blob, choice, constants, index, lib, lines, listed, new
from ._scene import Json, json_text
from ._transforms import TRANSFORM, checked

SolveMode = Literal["exact", "smooth", "soft"]
SOLVE_MODES = constants(SolveMode, "MYO_SOLVE_")


class Simplex(Handle):
    """The combination solver. `mode` overrides the definition's."""

    def __init__(self, definition: Json, *, mode: SolveMode | None = None) -> None:
        chosen = choice(mode, {None: _abi.MYO_SOLVE_AS_STORED} | SOLVE_MODES, "mode")
        self._create(lib.myo_simplex_create, lib.myo_simplex_destroy, json_text(definition), chosen)
        sliders, shapes = ctypes.c_size_t(), ctypes.c_size_t()
        lib.myo_simplex_get_counts(self, sliders, shapes)
        self.slider_count, self.shape_count = sliders.value, shapes.value
        self.warnings = lines(lib.myo_simplex_get_warnings, self)

    def solve(self, sliders: ArrayLike, *, out: Array | None = None) -> Array:
        """A weight for every shape, the rest shape first, from a value for every slider."""
        values = packed(sliders, np.float64, "sliders", None)
        weights = writable(out, np.float64, "out", self.shape_count)
        if weights.dtype != np.float64 or not weights.flags.c_contiguous:
            raise Error("out: it must be a contiguous array of float64")
        lib.myo_simplex_solve(
            self, pointer(values, ctypes.c_double), len(values), pointer(weights, ctypes.c_double), len(weights)
        )
        return weights


class _Vertices:
    """The buffers of a deformer's call, and the arrays that they point into."""

    def __init__(
        self,
        points: ArrayLike,
        out: Array | None,
        normals: tuple[ArrayLike | None, Array | None],
        tangents: tuple[ArrayLike | None, Array | None],
        first: int | None,
        vertex_count: int,
    ) -> None:
        self.points = check_shape(readable(points), "points", None, 3)
        if first is None and len(self.points) != vertex_count:
            raise Error(f"points: found {len(self.points)}, expected {vertex_count}; give `first` for a range")
        self.out = writable(out, self.points.dtype, "out", len(self.points), 3)
        self.struct = new(
            _abi.myo_vertices,
            first_vertex=index(first or 0),
            points=buffer(_abi.myo_input, self.points),
            deformed_points=buffer(_abi.myo_output, self.out),
        )
        self.directions: list[Array] = []
        for name, (given, written) in {"normals": normals, "tangents": tangents}.items():
            if (given is None) != (written is None):
                raise Error(f"{name}: give both `{name}` and `{name}_out`, which may be one array")
            if given is not None:
                self.directions.append(check_shape(readable(given), name, len(self.points), 3))
                output = writable(written, np.float32, f"{name}_out", len(self.points), 3)
                setattr(self.struct, name, buffer(_abi.myo_input, self.directions[-1]))
                setattr(self.struct, f"deformed_{name}", buffer(_abi.myo_output, output))


class Blendshapes(Handle):
    """The shapes of one mesh."""

    def __init__(self, shapes: Sequence[Shape], vertex_count: int) -> None:
        self.vertex_count = index(vertex_count)
        self._create(lib.myo_blendshapes_create, lib.myo_blendshapes_destroy, *_to_c.shapes(shapes), self.vertex_count)

    def deform(
        self,
        weights: ArrayLike,
        points: ArrayLike,
        *,
        out: Array | None = None,
        normals: ArrayLike | None = None,
        normals_out: Array | None = None,
        tangents: ArrayLike | None = None,
        tangents_out: Array | None = None,
        first: int | None = None,
        backend: Backend | None = None,
    ) -> Array:
        """The points with the shapes added. `out` may be `points`; with `first`, they are a range of the mesh."""
        values = packed(weights, np.float64, "weights", None)
        vertices = _Vertices(points, out, (normals, normals_out), (tangents, tangents_out), first, self.vertex_count)
        lib.myo_blendshapes_deform(self, pointer(values, ctypes.c_double), len(values), vertices.struct, backend)
        return vertices.out


def shapes_from_frames(deltas: ArrayLike, tolerance: float, *, most: int = 64) -> tuple[Array, Array]:
    """Approximates `deltas[frame, vertex]` by at most `most` shapes, with a greedy low-rank approximation.

    Returns the shapes' `deltas[shape, vertex]` and their `weights[shape, frame]`.
    """
    frames = packed(deltas, np.float32, "deltas", None, None, 3)
    room, found, rows = min(index(most), len(frames)), ctypes.c_size_t(), frames.reshape(-1, 3)
    shapes, weights = np.empty((room, *frames.shape[1:]), np.float32), np.empty((room, len(frames)))
    outputs = pointer(shapes, ctypes.c_float), pointer(weights, ctypes.c_double)
    lib.myo_shapes_from_frames(buffer(_abi.myo_input, rows), len(frames), tolerance, room, *outputs, found)
    return shapes[: found.value], weights[: found.value]


class Skinner(Handle):
    """The skin weights of one mesh. Blender's convention needs `inverse_binds` for sheared or mirrored joints."""

    def __init__(self, weights: Weights, *, inverse_binds: ArrayLike | None = None) -> None:
        self.vertex_count = len(weights.ends)
        if inverse_binds is None:
            self._create(lib.myo_skin_create, lib.myo_skin_destroy, _to_c.weights(weights))
        else:
            rows = readable(affine(np.asarray(inverse_binds), "inverse_binds"))
            binds = buffer(_abi.myo_input, rows), _abi.MYO_LAYOUT_ROWS_3X4
            self._create(lib.myo_skin_create_bound, lib.myo_skin_destroy, _to_c.weights(weights), *binds)

    def deform(
        self,
        matrices: ArrayLike,
        points: ArrayLike,
        *,
        method: SkinMethod = "lbs",
        convention: Convention = "maya",
        envelope: float = 1.0,
        quick_normals: bool = False,
        out: Array | None = None,
        normals: ArrayLike | None = None,
        normals_out: Array | None = None,
        tangents: ArrayLike | None = None,
        tangents_out: Array | None = None,
        first: int | None = None,
        backend: Backend | None = None,
    ) -> Array:
        """The points, skinned with a 3x4 or 4x4 matrix for each joint: its world matrix times its inverse bind.

        `out` may be `points`; with `first`, they are a range of the mesh. With `quick_normals`, normals and tangents
        may come out at any length.
        """
        rows = readable(affine(np.asarray(matrices), "matrices"))
        vertices = _Vertices(points, out, (normals, normals_out), (tangents, tangents_out), first, self.vertex_count)
        vertices.struct.flags = _abi.MYO_VERTICES_QUICK_NORMALS * quick_normals
        options = _to_c.skin_options(method, convention, envelope)
        lib.myo_skin_deform(
            self, buffer(_abi.myo_input, rows), _abi.MYO_LAYOUT_ROWS_3X4, options, vertices.struct, backend
        )
        return vertices.out

    def invert(
        self,
        matrices: ArrayLike,
        before: ArrayLike,
        posed: ArrayLike,
        *,
        method: SkinMethod = "lbs",
        convention: Convention = "maya",
        envelope: float = 1.0,
    ) -> Array:
        """Returns the points that skin to `posed`, a sculpt of the skinned `before`. Unsculpted ones stay exact."""
        rows = readable(affine(np.asarray(matrices), "matrices"))
        given = [check_shape(readable(points), "points", None, 3) for points in (before, posed)]
        points, options = np.empty(given[0].shape, np.float32), _to_c.skin_options(method, convention, envelope)
        inputs = (buffer(_abi.myo_input, array) for array in given)
        lib.myo_skin_invert(
            self,
            buffer(_abi.myo_input, rows),
            _abi.MYO_LAYOUT_ROWS_3X4,
            options,
            *inputs,
            buffer(_abi.myo_output, points),
        )
        return points


class Musher(Handle):
    """Delta mush for the polygons of one mesh."""

    def __init__(self, mesh: Mesh, mush: Mush | None = None) -> None:
        self._create(lib.myo_mush_create, lib.myo_mush_destroy, _to_c.mesh(mesh), mush and _to_c.mush(mush))

    def deform(
        self,
        shaped: ArrayLike,
        skinned: ArrayLike,
        *,
        envelope: float = 1.0,
        mirrored: bool = False,
        out: Array | None = None,
        backend: Backend | None = None,
    ) -> Array:
        """The `skinned` points, smoothed, with the detail of `shaped`: the same mesh before skinning.

        `mirrored` says that the skin turns the mesh inside out. `out` may be either input.
        """
        before, after = (check_shape(readable(points), "points", None, 3) for points in (shaped, skinned))
        points = writable(out, after.dtype, "out", len(after), 3)
        inputs = (buffer(_abi.myo_input, array) for array in (before, after))
        lib.myo_mush_deform(self, *inputs, envelope, mirrored, buffer(_abi.myo_output, points), backend)
        return points


class Skeleton(Handle):
    """Forward kinematics."""

    def __init__(self, nodes: Sequence[Node]) -> None:
        structs, count = _to_c.nodes(nodes)
        self._create(lib.myo_skeleton_create, lib.myo_skeleton_destroy, structs, count)
        self._stored = b"".join(bytes(struct.transform) for struct in structs)

    def pose(self) -> Array:
        """The nodes' stored transforms, as a new array of `TRANSFORM`."""
        return np.frombuffer(self._stored, TRANSFORM).copy()

    def forward(self, pose: Array, *, layout: Layout = "4x4", out: Array | None = None) -> Array:
        """Each node's world matrix."""
        pose = checked(pose, "pose")
        whole, written, value = matrices_out(out, layout, "out", len(pose))
        lib.myo_skeleton_forward(
            self, pointer(pose, _abi.myo_transform), len(pose), buffer(_abi.myo_output, written), value
        )
        return whole


class IkSolver(Handle):
    """Inverse kinematics, by whichever method the set-up names."""

    def __init__(self, skeleton: Skeleton, setup: Json) -> None:
        self._create(lib.myo_ik_create, lib.myo_ik_destroy, skeleton, json_text(setup))

    def solve(
        self,
        pose: Array,
        goals: Sequence[Goal | None],
        *,
        mode: IkMode = "cold",
        obstacles: Sequence[Obstacle] = (),
        push_out: bool = False,
        history: IkHistory | None = None,
        previous: Array | None = None,
        previous_input: Array | None = None,
        previous_residual: float = 0.0,
    ) -> tuple[Array, IkOutcome]:
        """Returns the solved pose and the outcome, given a goal or `None` for each handle.

        The tracking mode goes on from `history`, and a solve in any mode updates it. Without a `history`, the
        `previous` arguments give the last frame's result, its input and its residual, as in `myo_ik_request`.
        """
        solved, report = checked(pose, "pose").copy(), _ik.Report(len(goals))
        request = _ik.request(mode, goals, obstacles, push_out)
        (history or IkHistory(previous, previous_input, previous_residual))._write_to(request, len(solved))
        lib.myo_ik_solve(self, request, pointer(solved, _abi.myo_transform), len(solved), *report.arguments)
        outcome = report.outcome()
        if history:
            history._record(request, pose, solved, outcome.residual)
        return solved, outcome

    def drag(
        self,
        pose: Array,
        goals: Sequence[Goal | None],
        history: IkHistory,
        *,
        mode: IkMode = "live",
        obstacles: Sequence[Obstacle] = (),
        push_out: bool = False,
    ) -> tuple[Array, IkOutcome, bool]:
        """As `solve`, while a user drags a goal: a limb that would pop goes on from `history` instead.

        The last result says whether the pose has settled. If not, show the pose of `solve` when the drag ends; or, in
        the tracking mode, call again until it has.
        """
        solved, report, is_settled = checked(pose, "pose").copy(), _ik.Report(len(goals)), ctypes.c_uint32()
        request = _ik.request(mode, goals, obstacles, push_out)
        history._write_to(request, len(solved))
        # The library reads one for each handle, which it checks the new goals against.
        previous_goals = listed(_abi.myo_goal, history._goals) if 0 < len(goals) == len(history._goals) else None
        transforms = pointer(solved, _abi.myo_transform), len(solved)
        lib.myo_ik_drag(self, request, previous_goals, *transforms, *report.arguments, is_settled)
        outcome = report.outcome()
        history._record(request, pose, solved, outcome.residual)
        return solved, outcome, bool(is_settled.value)

    def contacts(self, pose: Array, *, obstacles: Sequence[Obstacle] = ()) -> list[Contact]:
        """Lists the collision spheres that touch each other or an obstacle in a pose."""
        pose, request = checked(pose, "pose"), _ik.request("cold", (), obstacles, False)
        found = blob(lib.myo_ik_find_contacts, self, request, pointer(pose, _abi.myo_transform), len(pose))
        return [Contact(**fields) for fields in json.loads(found)]
