"""Pose-space correctives, and the pose interpolator alone."""

import ctypes
import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from . import _abi
from ._arrays import Array, buffer, packed, pointer
from ._library import Handle, blob, choice, constants, lib, result, text
from ._scene import Scene

Measure = Literal["both", "swing", "twist"]
MEASURES = constants(Measure, "MYO_MEASURE_")
# For each joint, its turn from the stored pose about its own axes, as x, y, z, w.
Turns = Mapping[int | str, ArrayLike]


class Interpolator(Handle):
    """Gives each example pose a weight: 1 in that pose, and 0 at rest and in the others.

    `poses` has the shape (poses, joints, 4). Each rotation is a joint's `relative_rotation` to its parent, as are
    `rests`. `axes` has each bone's direction in its joint's frame.
    """

    def __init__(self, poses: ArrayLike, *, rests: ArrayLike, axes: ArrayLike, by: Measure = "both") -> None:
        at_rest = packed(rests, np.float64, "rests", None, 4)
        examples = packed(poses, np.float64, "poses", None, len(at_rest), 4)
        self.pose_count, self.joint_count = len(examples), len(at_rest)
        bones = packed(axes, np.float64, "axes", self.joint_count, 3)
        joints = pointer(bones, ctypes.c_double), pointer(at_rest, ctypes.c_double), self.joint_count
        arguments = choice(by, MEASURES, "by"), *joints, pointer(examples, ctypes.c_double), self.pose_count
        self._create(lib.myo_interpolator_create, lib.myo_interpolator_destroy, *arguments)

    def solve(self, rotations: ArrayLike) -> Array:
        """A weight for every example, from a rotation for every joint."""
        joints, weights = packed(rotations, np.float64, "rotations", self.joint_count, 4), np.empty(self.pose_count)
        lib.myo_interpolator_solve(
            self, pointer(joints, ctypes.c_double), len(joints), pointer(weights, ctypes.c_double), len(weights)
        )
        return weights


@dataclass(frozen=True)
class Corrective:
    """An example pose: the turn of each node, and the meshes that have a shape for it."""

    name: str
    by: Measure
    turns: dict[int, tuple[float, ...]]
    meshes: tuple[int, ...]


class Correctives:
    """Changes a scene's correctives. Each change keeps all the others hit, and one that fails changes nothing."""

    def __init__(self, scene: Scene) -> None:
        self.scene = scene

    def _pose(self, turns: Turns) -> tuple[Any, Any, int]:
        nodes = (ctypes.c_size_t * len(turns))(*(self.scene._find("node", node) for node in turns))
        rotations = packed(
            np.array([*turns.values()]) if turns else np.empty((0, 4)), np.float64, "turns", len(turns), 4
        )
        return nodes, pointer(rotations, ctypes.c_double), len(turns)

    def extract(self, turns: Turns, mesh: int | str = 0) -> Array:
        """Returns a mesh in the world in this pose, to sculpt on."""
        with self.scene._lock:
            found = self.scene._find("mesh", mesh)
            points = np.empty((self.scene._mesh(found)[0].vertex_count, 3), np.float32)
            lib.myo_corrective_extract(self.scene, *self._pose(turns), found, buffer(_abi.myo_output, points))
            return points

    def add(
        self, name: str, turns: Turns, points: ArrayLike | None = None, mesh: int | str = 0, *, by: Measure = "both"
    ) -> None:
        """Has the mesh be `points` in this pose. With no points it adds the pose alone, for a slider or a drive."""
        array = None if points is None else packed(points, np.float32, "points", None, 3)
        with self.scene._lock:
            sculpt = (0, None) if array is None else (self.scene._find("mesh", mesh), buffer(_abi.myo_input, array))
            lib.myo_corrective_add(self.scene, text(name), choice(by, MEASURES, "by"), *self._pose(turns), *sculpt)

    def remove(self, name: str) -> None:
        """Removes a pose, with its shapes and its drives."""
        with self.scene._lock:
            lib.myo_corrective_remove(self.scene, text(name))

    def mirror(self, name: str, new_name: str | None = None, *, axis: Literal["x", "y", "z"] = "x") -> None:
        """Adds a corrective's mirror image. By default its name has left and right exchanged."""
        across, other = choice(axis, {"x": 0, "y": 1, "z": 2}, "axis"), None if new_name is None else text(new_name)
        with self.scene._lock:
            lib.myo_corrective_mirror(self.scene, text(name), other, across)

    def list(self) -> list[Corrective]:
        with self.scene._lock:
            found = json.loads(blob(lib.myo_corrective_list, self.scene))
        return [
            Corrective(
                own["name"],
                own["by"],
                dict(zip(own["nodes"], map(tuple, own["turns"]), strict=True)),
                (*own["meshes"],),
            )
            for own in found
        ]

    def propose_twists(self) -> int:
        """Drives the twist joints of a recognised body, and returns the number of twists."""
        with self.scene._lock:
            return int(result(ctypes.c_size_t, lib.myo_scene_propose_twists, self.scene).value)
