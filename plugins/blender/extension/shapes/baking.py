"""Turns live meshes into shape-key animation that needs no add-on, and back."""

import json
from collections.abc import Sequence

import numpy as np
from bpy.types import Context, Depsgraph, Object

from ..base import animation, frames, settings, shape_keys
from ..base.library import Array, Refusal
from ..base.shape_keys import value_path
from ..skin import carrier, stack
from . import adoption, authoring, deformation
from . import system as systems

# Blender's bound on the value of a shape key.
_MAX_WEIGHT = 10


def needs_frame_keys(obj: Object) -> bool:
    """Whether the Armature modifier cannot do what the deformer does."""
    own = obj.myoform.mesh
    return bool(own.armature and (own.method == "BLENDED" or own.use_mush))


def check(objects: Sequence[Object]) -> None:
    for obj in objects:
        authoring.check_member(obj)
        shapes = systems.Sliders(system).definition.shapes[1:] if (system := obj.myoform.mesh.system) else []
        for name in adoption.in_use(obj).intersection(map(shape_keys.key_name, shapes)):
            raise Refusal(f'Baking would overwrite shape key "{name}". Clear its value, its keyframes and its driver.')
        adoption.check_own_action(obj)


class _Recording:
    def __init__(self, obj: Object, every_frame: bool) -> None:
        own = obj.myoform.mesh
        self.obj, self.sliders = obj, systems.Sliders(own.system) if own.system else None
        self.every_frame = bool(own.armature) and (every_frame or needs_frame_keys(obj))
        definition = self.sliders.definition if self.sliders else None
        self.compiled = deformation.Deformation(obj, definition, is_absolute=self.every_frame)
        self.weights: list[Array] = []
        self.skinning: list[Array] = []

    def record(self, depsgraph: Depsgraph) -> None:
        values = self.sliders.values(self.obj.myoform.mesh.system, depsgraph) if self.sliders else None
        self.weights.append(self.compiled.combined(values))
        if np.abs(self.weights[-1]).max(initial=0) > _MAX_WEIGHT:
            name = self.compiled.names[np.abs(self.weights[-1]).argmax()]
            raise Refusal(f'Shape key "{name}" would need a value beyond ±{_MAX_WEIGHT}, which Blender forbids.')
        if self.every_frame:
            self.compiled.forget_inputs()
            skinned = np.array(self.compiled.points(self.obj, depsgraph, values))
            self.skinning.append(skinned - self.compiled.shaped(self.compiled.weights(self.obj, depsgraph, values)))

    def write(self, numbers: Sequence[int]) -> None:
        obj, keys, ranges, added = self.obj, shape_keys.by_name(self.obj), {}, []
        for name, weights in zip(self.compiled.names, np.array(self.weights).T, strict=True):
            if weights.any():
                key = keys[name]
                ranges[name] = key.slider_min, key.slider_max
                # Spline in-betweens go below 0 and above 1.
                key.slider_min = min(key.slider_min, np.floor(weights.min()))
                key.slider_max = max(key.slider_max, np.ceil(weights.max()))
                animation.write(key.id_data, value_path(key), numbers, weights)
        for frame, deltas in zip(numbers, self.skinning, strict=False):
            key = shape_keys.add(obj, f"Frame {frame}")
            shape_keys.set_points(key, self.compiled.rest + deltas)
            near = [each for each in (frame - 1, frame, frame + 1) if each in numbers]
            animation.write(key.id_data, value_path(key), near, np.equal(near, frame).astype(float))
            added.append(key.name)
        carrier.detach(obj)
        if obj.myoform.mesh.armature and not self.every_frame:
            stack.unpark(obj).use_deform_preserve_volume = obj.myoform.mesh.method == "DQS"
        obj.myoform.mesh.baked = json.dumps({"ranges": ranges, "added": added})
        obj.data.update()


def bake(context: Context, objects: Sequence[Object], numbers: range, *, every_frame: bool) -> None:
    """Keys the meshes' shape keys on each frame. Call `check` first.

    With `every_frame`, the deformer's skinning becomes a shape key for each frame.
    """
    recordings = [_Recording(obj, every_frame) for obj in objects]
    with stack.turned_off(stack.subdivisions(objects)), frames.playing(context, numbers) as depsgraphs:
        for depsgraph in depsgraphs:
            for recording in recordings:
                recording.record(depsgraph)
        for recording in recordings:
            recording.write(numbers)


def go_live(obj: Object) -> None:
    """Takes back a bake, and mends whatever of the set-up was removed by hand."""
    own = obj.myoform.mesh
    settings.check_editable(obj, obj.data)
    if own.system:
        definition = systems.definition_of(own.system)
        if not (own.system.library or own.system.override_library):
            authoring.store(own.system, definition, {})
        authoring.note_keys(obj, definition)
    if own.baked:
        baked, keys = json.loads(own.baked), shape_keys.by_name(obj)
        for name in keys.keys() & {*baked["ranges"], *baked["added"]}:
            key = keys[name]
            animation.clear(key.id_data, value_path(key))
            key.value = 0
            if name in baked["ranges"]:
                key.slider_min, key.slider_max = baked["ranges"][name]
            else:
                obj.shape_key_remove(key)
        own.baked = ""
    stack.arrange(obj)
