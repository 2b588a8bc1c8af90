"""One mesh, compiled for the library, and its points on a frame."""

from __future__ import annotations

import json
from typing import Any

import numpy as np
from bpy.types import Depsgraph, Object

from ..base import arrays, settings, shape_keys
from ..base.library import Array, myoform
from ..base.vertex_groups import VertexGroups
from ..skin import binding
from .system import Definition


def signature(obj: Object) -> tuple[Any, ...]:
    """The settings that a `Deformation` is compiled from. It must be compiled again when they change."""
    own = obj.myoform.mesh
    armature = own.armature and own.armature.session_uid
    mush = own.use_mush, own.mush_iterations, own.mush_strength, own.mush_group
    # Counting a thousand keys takes a tenth of a frame, so it is done only for the deformer, which reads them all.
    counts = len(obj.data.vertices), len(keys.key_blocks) if own.armature and (keys := obj.data.shape_keys) else 0
    return obj.data.session_uid, *counts, armature, own.method, own.blend_group, mush, obj.vertex_groups.keys()


def key_values(obj: Object, depsgraph: Depsgraph) -> Array:
    """The weight that Blender itself gives each shape key, the basis included."""
    keys = obj.data.shape_keys
    if not keys:
        return np.zeros(1)
    if obj.show_only_shape_key:
        return np.asarray(np.arange(len(keys.key_blocks)) == obj.active_shape_key_index, np.float64)
    return arrays.read(keys.evaluated_get(depsgraph).key_blocks, "value").astype(np.float64)


class Deformation:
    """Gives the offsets of a mesh's combinations or, with `is_absolute`, its final points, with all keys and the skin.

    It keeps no reference to Blender's data, which undo would invalidate.
    """

    def __init__(self, obj: Object, definition: Definition | None, *, is_absolute: bool) -> None:
        settings.check_version(obj)
        own, groups, keys = obj.myoform.mesh, VertexGroups(obj), shape_keys.by_name(obj)
        self.signature, self.definition, self.is_absolute = signature(obj), definition, is_absolute
        outputs = {
            shape_keys.key_name(name): at for at, name in enumerate(definition.shapes if definition else ()) if at
        }
        self.missing = [name for name in json.loads(own.driven_keys) if name not in keys] if definition else []
        self.names = [name for name in keys if is_absolute or name in outputs]
        # A key that the system does not drive reads output 0, the rest shape's, which `combined` sets to 0.
        self._outputs = np.array([outputs.get(name, 0) for name in self.names], int)

        self.rest = shape_keys.basis(obj)
        shapes = shape_keys.read(obj, ((name, keys[name]) for name in self.names), groups)
        self._shapes = myoform.Blendshapes(shapes, len(self.rest))
        self._origin = self.rest if is_absolute else np.zeros_like(self.rest)
        self._shaped, self._skinned = np.empty_like(self.rest), np.empty_like(self.rest)
        self.skin = None
        if is_absolute and own.armature:
            self.skin = binding.Skin(obj, self.rest, groups)
        self._inputs: list[bytes] | None = None

    def combined(self, sliders: Array | None) -> Array:
        """The weight that the system gives each of `names`."""
        if self.definition is None or sliders is None:
            return np.zeros(len(self.names))
        weights = self.definition.solver.solve(sliders)
        weights[0] = 0
        return np.asarray(weights[self._outputs])

    def weights(self, obj: Object, depsgraph: Depsgraph, sliders: Array | None) -> Array:
        weights = self.combined(None if obj.show_only_shape_key else sliders)
        return weights + key_values(obj, depsgraph)[1:] if self.is_absolute else weights

    def shaped(self, weights: Array) -> Array:
        """The points with the shapes added. The next call overwrites the array."""
        return self._shapes.deform(weights, self._origin, out=self._shaped) if weights.any() else self._origin

    def points(self, obj: Object, depsgraph: Depsgraph, sliders: Array | None) -> Array | None:
        """The points on the evaluated frame, or `None` if no input has changed since the last call."""
        inputs = [self.weights(obj, depsgraph, sliders)]
        if self.skin:
            armature = obj.myoform.mesh.armature.evaluated_get(depsgraph)
            inputs += [self.skin.matrices(armature), binding.to_armature(obj.evaluated_get(depsgraph), armature)]
        seen = [array.tobytes() for array in inputs]
        if seen == self._inputs:
            return None
        points = self.shaped(inputs[0])
        if self.skin:
            points = self.skin.deform(armature, inputs[1], inputs[2], points, self._skinned)
        self._inputs = seen
        return points

    def forget_inputs(self) -> None:
        self._inputs = None
