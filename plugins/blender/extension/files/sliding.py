"""Shapes that make a rig file's fixed weights match Blender's bendy bones.

When a shape slides a vertex along a bendy bone, Blender gives its weight to other segments. A file cannot do that, so
further shapes, keyed in its clips, make up the difference.
"""

from __future__ import annotations

import numpy as np
from bpy.types import Object

from ..base.library import Array, myoform
from ..skin import binding
from .names import unique

# The error that may be left, as a fraction of the mesh's size. A lower value adds more shapes to the file.
_TOLERANCE = 3e-5


class Slides:
    """Collects the corrections that one mesh needs, frame after frame. All is in the armature's space."""

    def __init__(self, mesh: myoform.Mesh, fixed: myoform.Skin, live: binding.Skin) -> None:
        self._mesh, self._live = mesh, live
        self._shapes = myoform.Blendshapes(mesh.shapes, len(mesh.points))
        self._fixed = myoform.Skinner(fixed.weights, inverse_binds=live.inverse_binds)
        # For each frame, the vertices that need a correction, and their deltas.
        self._frames: list[tuple[Array, Array]] = []

    def record(self, armature: Object, matrices: Array, shape_weights: Array) -> None:
        """Finds the deltas with which the fixed weights give what Blender's do."""
        shaped = self._shapes.deform(shape_weights, self._mesh.points)
        posed = self._live.deform(armature, matrices, np.eye(4), shaped)
        deltas = self._fixed.invert(matrices, shaped, posed, method=self._live.method, convention="blender") - shaped
        moved = np.flatnonzero(deltas.any(axis=1))
        self._frames.append((moved, deltas[moved]))

    def as_shapes(self) -> list[tuple[myoform.Shape, Array]]:
        """Approximates the corrections by a few shapes, each with its weight on each frame."""
        tolerance = _TOLERANCE * float(np.ptp(self._mesh.points, axis=0).max())
        vertices = np.unique(
            np.concatenate([moved[np.linalg.norm(deltas, axis=1) > tolerance] for moved, deltas in self._frames])
        )
        frames = np.zeros((len(self._frames), len(vertices), 3), np.float32)
        for frame, (moved, deltas) in zip(frames, self._frames, strict=True):
            frame[np.isin(vertices, moved)] = deltas[np.isin(moved, vertices)]
        taken, found = {shape.name for shape in self._mesh.shapes}, list[tuple[myoform.Shape, Array]]()
        for deltas, weights in zip(*myoform.shapes_from_frames(frames, tolerance), strict=True):
            name = unique(f"Bendy Bones {len(found) + 1}", taken)
            found.append((myoform.Shape(name, [myoform.Target(vertices, deltas)]), weights))
        return found
