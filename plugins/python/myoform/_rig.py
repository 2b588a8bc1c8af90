"""The whole rig, and its characters."""

import ctypes
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from . import _abi, _ik, _to_c
from ._arrays import Array, Layout, buffer, matrices_out, packed, pointer, writable
from ._backend import Backend
from ._descriptions import Convention, SkinMethod
from ._ik import Goal, IkMode, IkOutcome, Obstacle
from ._library import Error, Handle, NotFoundError, index, lib, lines, listed, new
from ._scene import KINDS, Kind, Scene
from ._transforms import TRANSFORM, checked


class _Names:
    def __init__(self, kind: str, names: list[str]) -> None:
        self.kind, self.count = kind, len(names)
        self.first = {name: place for place, name in reversed(list(enumerate(names)))}

    def find(self, which: int | str) -> int:
        if isinstance(which, str):
            if which not in self.first:
                raise NotFoundError(f"{self.kind} {which!r}: there is none of that name")
            return self.first[which]
        if index(which) >= self.count:
            raise Error(f"{self.kind} {which}: does not exist; there are {self.count}, counted from 0")
        return index(which)


@dataclass(frozen=True)
class _Mesh:
    index: int
    vertex_count: int
    joint_count: int
    shapes: _Names


class Rig(Handle):
    """A scene, checked and packed. It never changes. Its parts go by the scene's indices, or by name."""

    def __init__(self, scene: Scene) -> None:
        with scene._lock:
            self._create(lib.myo_rig_create, lib.myo_rig_destroy, scene)
            self._names: dict[Kind, _Names] = {kind: _Names(kind, scene.names(kind)) for kind in KINDS}
            self._meshes = []
            for mesh in range(self._names["mesh"].count):
                surface, shapes = scene._mesh(mesh)
                names = _Names("shape", [shape.name.decode() for shape in shapes])
                self._meshes.append(_Mesh(mesh, surface.vertex_count, surface.joint_count, names))
        self.warnings = lines(lib.myo_rig_get_warnings, self)

    def _mesh(self, mesh: int | str | None) -> _Mesh:
        if mesh is None:
            return _Mesh(_abi.MYO_NONE, 0, 0, self._names["simplex_shape"])
        return self._meshes[self._names["mesh"].find(mesh)]


class Instance(Handle):
    """One character. Set its pose, call `evaluate`, and then ask for the results that you need.

    The pose stays as it is set. Each result is written straight into `out`, if that is given.
    """

    def __init__(self, rig: Rig) -> None:
        self._create(lib.myo_instance_create, lib.myo_instance_destroy, rig)
        self._rig, self._names = rig, rig._names

    def reset(self) -> None:
        """Goes back to the stored pose of the whole rig, with no goals and no history."""
        lib.myo_instance_reset(self)

    def set_level(self, level: int | str | None) -> None:
        """Switches to a level of detail, or to the whole rig. Do it before sampling a clip."""
        lib.myo_instance_set_level(self, _abi.MYO_NONE if level is None else self._names["level"].find(level))

    def sample(self, time: float, clip: int | str = 0) -> None:
        """Sets every node, slider and shape weight from a clip, so set your own values afterwards. Goals stay."""
        lib.myo_instance_sample(self, self._names["clip"].find(clip), time)

    def set_nodes(self, pose: Array, *, first: int | str = 0) -> None:
        """Sets the local transforms of consecutive nodes, from an array of `TRANSFORM`."""
        pose = checked(pose, "pose")
        lib.myo_instance_set_nodes(self, self._names["node"].find(first), pointer(pose, _abi.myo_transform), len(pose))

    def set_sliders(self, values: ArrayLike | Mapping[str, float]) -> None:
        """Sets every slider from an array, or some of them from a mapping by name."""
        for first, numbers in _runs(values, self._names["slider"]):
            lib.myo_instance_set_sliders(self, first, pointer(numbers, ctypes.c_double), len(numbers))

    def set_shape_weights(self, weights: ArrayLike | Mapping[str, float], mesh: int | str = 0) -> None:
        """Sets a mesh's shape weights: all from an array, or some by name. The sliders' weights are added to them."""
        found = self._rig._mesh(mesh)
        for first, numbers in _runs(weights, found.shapes):
            lib.myo_instance_set_shape_weights(
                self, found.index, first, pointer(numbers, ctypes.c_double), len(numbers)
            )

    def set_skinning(
        self, method: SkinMethod | None, mesh: int | str = 0, *, convention: Convention = "maya", envelope: float = 1.0
    ) -> None:
        """Skins a mesh in this way from now on, without compiling again. `None` goes back to the mesh's own way."""
        options = None if method is None else _to_c.skin_options(method, convention, envelope)
        lib.myo_instance_set_skin_options(self, self._rig._mesh(mesh).index, options)

    def set_goal(self, handle: int | str, goal: Goal | None) -> None:
        """Sets or clears the goal of an IK handle. A handle has the name of its node."""
        lib.myo_instance_set_goal(self, self._names["handle"].find(handle), _ik.goal(goal))

    def set_ik(self, mode: IkMode = "cold", *, obstacles: Sequence[Obstacle] = (), push_out: bool = False) -> None:
        """Sets how IK solves. In the tracking mode each evaluation goes on from the last; any other mode forgets it."""
        lib.myo_instance_set_ik(self, _ik.request(mode, (), obstacles, push_out))

    def evaluate(self) -> None:
        """Solves IK, the nodes and the shape weights. Vertices are deformed when they are asked for."""
        lib.myo_instance_evaluate(self, None, 0, None)

    def _write(self, backend: Backend | None = None, **wanted: object) -> None:
        lib.myo_instance_write(self, new(_abi.myo_outputs, **wanted), 1, backend)

    def points(
        self,
        mesh: int | str = 0,
        *,
        out: Array | None = None,
        normals_out: Array | None = None,
        tangents_out: Array | None = None,
        quick_normals: bool = False,
        backend: Backend | None = None,
    ) -> Array:
        """The deformed mesh, in the world.

        If the level of detail leaves the mesh out, `out` is untouched and a new array holds NaN. With `quick_normals`,
        normals and tangents may come out at any length.
        """
        found = self._rig._mesh(mesh)
        points = _points_out(out, found.vertex_count, 3)
        directions = {
            name: buffer(_abi.myo_output, writable(given, np.float32, f"{name}_out", len(points), 3))
            for name, given in {"normals": normals_out, "tangents": tangents_out}.items()
            if given is not None
        }
        flags = _abi.MYO_VERTICES_QUICK_NORMALS * quick_normals
        self._write(backend, mesh=found.index, points=buffer(_abi.myo_output, points), vertex_flags=flags, **directions)
        return points

    def shape_weights(self, mesh: int | str | None = 0, *, out: Array | None = None) -> Array:
        """A weight for each shape of a mesh, or with `None` of the simplex definition, whose rest shape gets 0."""
        found = self._rig._mesh(mesh)
        weights = writable(out, np.float64, "out", found.shapes.count)
        self._write(mesh=found.index, shape_weights=buffer(_abi.myo_output, weights))
        return weights

    def largest_shape_weights(self, count: int, mesh: int | str | None = 0) -> tuple[Array, Array]:
        """The indices and weights of up to `count` active shapes, greatest magnitude first."""
        shapes, weights = np.empty(index(count), np.uint32), np.empty(count)
        wanted = {"shape_weights": buffer(_abi.myo_output, weights), "shape_indices": pointer(shapes, ctypes.c_uint32)}
        self._write(None, mesh=self._rig._mesh(mesh).index, **wanted)
        return shapes[weights != 0], weights[weights != 0]

    def skin_matrices(
        self,
        mesh: int | str = 0,
        *,
        joints: tuple[ArrayLike, ArrayLike] | None = None,
        layout: Layout = "4x4",
        out: Array | None = None,
    ) -> Array:
        """Returns a skinning matrix for each joint of a mesh's skin.

        For joints in your own order, give `joints`: their nodes and their inverse bind matrices.
        """
        found = self._rig._mesh(mesh if joints is None else None)
        count = found.joint_count if joints is None else np.size(joints[0])
        whole, written, value = matrices_out(out, layout, "out", count)
        own = None if joints is None else _to_c.skin_joints(*joints, count)
        self._write(
            mesh=found.index, skin_matrices=buffer(_abi.myo_output, written), skin_layout=value, skin_joints=own
        )
        return whole

    def world_matrices(self, *, layout: Layout = "4x4", out: Array | None = None) -> Array:
        """Returns each node's world matrix."""
        whole, written, value = matrices_out(out, layout, "out", self._names["node"].count)
        self._write(mesh=_abi.MYO_NONE, world_matrices=buffer(_abi.myo_output, written), world_layout=value)
        return whole

    def nodes(self) -> Array:
        """Each node's local transform after IK and the drivers, as a new array of `TRANSFORM`."""
        pose = np.empty(self._names["node"].count, TRANSFORM)
        lib.myo_instance_get_nodes(self, 0, pointer(pose, _abi.myo_transform), len(pose))
        return pose

    def sliders(self) -> Array:
        """The value of each slider, with what the pose readers and interpolators added."""
        values = np.empty(self._names["slider"].count)
        lib.myo_instance_get_sliders(self, 0, pointer(values, ctypes.c_double), len(values))
        return values

    def outputs(self) -> dict[str, float]:
        """The value of each named output."""
        names = self._names["output"]
        values = np.empty(names.count)
        lib.myo_instance_get_named_outputs(self, 0, pointer(values, ctypes.c_double), len(values))
        return {name: float(values[place]) for name, place in reversed(names.first.items())}

    def ik_outcome(self) -> IkOutcome:
        report = _ik.Report(self._names["handle"].count)
        lib.myo_instance_get_ik_outcome(self, *report.arguments)
        return report.outcome()


def _points_out(out: Array | None, *shape: int) -> Array:
    return np.full(shape, np.nan, np.float32) if out is None else writable(out, np.float32, "out", *shape)


def _runs(values: ArrayLike | Mapping[str, float], names: _Names) -> list[tuple[int, Array]]:
    """Splits values into runs of consecutive items, each as its first index and its numbers."""
    if isinstance(values, Mapping):
        return [(names.find(name), np.array([value], np.float64)) for name, value in values.items()]
    return [(0, packed(values, np.float64, f"{names.kind} values", names.count))]


def evaluate_crowd(
    instances: Sequence[Instance], points: Mapping[int | str, Array] | None = None, *, backend: Backend | None = None
) -> None:
    """Evaluates many instances in one call. The backend's threads each take whole instances.

    `points` gives, for each mesh that is wanted, an array of shape (instances, vertices, 3) to fill.
    """
    outputs = []
    for mesh, array in (points or {}).items():
        if len(array) != len(instances):
            raise Error(f"points of mesh {mesh!r}: found {len(array)} meshes for {len(instances)} instances")
    for member, instance in enumerate(instances):
        for mesh, array in (points or {}).items():
            found = instance._rig._mesh(mesh)
            written = writable(array[member], np.float32, "points", found.vertex_count, 3)
            outputs.append(new(_abi.myo_outputs, mesh=found.index, points=buffer(_abi.myo_output, written)))
    handles = (ctypes.c_void_p * len(instances))(*(instance._as_parameter_ for instance in instances))
    lib.myo_crowd_evaluate(handles, len(handles), listed(_abi.myo_outputs, outputs), len(points or {}), backend)
