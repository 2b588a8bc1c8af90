"""Turns live meshes into shape-key animation that needs no add-on, and back."""

import json
import uuid
import zlib
from collections.abc import Sequence
from contextlib import ExitStack
from typing import Any

import bpy
import numpy as np
from bpy.types import Context, Depsgraph, Mesh, Object

from ..base import animation, arrays, baked_actions, frames, keying, settings, shape_keys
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
        stack.check_live(obj)
        shapes = systems.Sliders(system).definition.shapes[1:] if (system := obj.myoform.mesh.system) else []
        for name in adoption.in_use(obj).intersection(map(shape_keys.key_name, shapes)):
            raise Refusal(f'Baking would overwrite shape key "{name}". Clear its value, its keyframes and its driver.')
        keying.check(obj.data.shape_keys)


def _checksum(mesh: Mesh) -> int:
    keys = mesh.shape_keys.key_blocks if mesh.shape_keys else ()
    return zlib.crc32(arrays.positions(mesh).tobytes() + repr([*map(shape_keys.checksum, keys)]).encode())


def _remove(mesh: Mesh) -> None:
    bpy.data.batch_remove([each for each in (mesh.shape_keys, mesh) if each])


class _Recording:
    def __init__(self, obj: Object, every_frame: bool) -> None:
        own = obj.myoform.mesh
        self.obj, self.sliders = obj, systems.Sliders(own.system) if own.system else None
        self.every_frame = bool(own.armature) and (every_frame or needs_frame_keys(obj))
        definition = self.sliders.definition if self.sliders else None
        self.compiled = deformation.Deformation(obj, definition, is_absolute=self.every_frame)
        self.weights: list[Array] = []
        # What skinning adds to the points, each with the frames in a row on which it does.
        self.skinning: list[tuple[Array, list[int]]] = []
        self.bounded = keying.bounded_paths(obj.data.shape_keys)
        self.played: list[dict[str, Array]] = []
        self.record: dict[str, Any] = {"id": uuid.uuid4().hex, "ranges": {}, "added": [], "checksums": {}}
        self.bake: baked_actions.Bake | None = None
        self.keyed: set[str] = set()
        self.source: Mesh = obj.data

    def sample(self, depsgraph: Depsgraph) -> None:
        obj = self.obj
        values = self.sliders.values(obj.myoform.mesh.system, depsgraph) if self.sliders else None
        self.weights.append(self.compiled.combined(values))
        if np.abs(self.weights[-1]).max(initial=0) > _MAX_WEIGHT:
            name = self.compiled.names[np.abs(self.weights[-1]).argmax()]
            raise Refusal(f'Shape key "{name}" would need a value beyond ±{_MAX_WEIGHT}, which Blender forbids.')
        self.played.append(keying.read(obj.data.shape_keys, self.bounded))
        if self.every_frame:
            if (skinned := self.compiled.points(obj, depsgraph, values)) is not None:
                self.skinning.append(
                    (skinned - self.compiled.shaped(self.compiled.weights(obj, depsgraph, values)), [])
                )
            self.skinning[-1][1].append(depsgraph.scene.frame_current)

    def write(self, numbers: range, undo: ExitStack) -> None:
        """Adds the keys and their animation. `undo` gets what takes that back."""
        obj, source = self.obj, self.source
        if not (np.any(self.weights) or self.skinning):
            return
        if source.library or source.override_library or source.users - source.use_fake_user > 1:
            obj.data = source.copy().make_local(clear_liboverride=True)
            obj.data.name, obj.data.use_fake_user = f"{source.name} Baked", False
            undo.callback(_remove, obj.data)
            undo.callback(setattr, obj, "data", source)
        if not obj.data.shape_keys:
            self.record["basis"] = obj.shape_key_add(name="Basis", from_mix=False).name
            undo.callback(obj.shape_key_clear)
        keys, owner = shape_keys.by_name(obj), obj.data.shape_keys
        self.bake = baked_actions.Bake(owner)
        undo.callback(self.bake.discard)

        values = {}
        for name, weights in zip(self.compiled.names, np.array(self.weights).T, strict=True):
            if weights.any():
                key = keys[name]
                self.record["ranges"][name] = key.slider_min, key.slider_max
                undo.callback(_set_range, key, key.slider_min, key.slider_max)
                # Spline in-betweens go below 0 and above 1.
                key.slider_min = min(key.slider_min, np.floor(weights.min()))
                key.slider_max = max(key.slider_max, np.ceil(weights.max()))
                values[value_path(key)] = weights[:, None]
        for deltas, shown in self.skinning:
            key = shape_keys.add(obj, f"Frame {shown[0]}")
            undo.callback(obj.shape_key_remove, key)
            shape_keys.set_points(key, self.compiled.rest + deltas)
            values[value_path(key)] = np.isin(numbers, shown).astype(float)[:, None]
            self.record["added"].append(key.name)
            self.record["checksums"][key.name] = shape_keys.checksum(key)
        wanted = dict.fromkeys(values, np.ones(len(numbers), bool))
        played = {path: np.array([each[path] for each in self.played]) for path in self.bounded}
        self.keyed = keying.write(owner, numbers, played | values, wanted)

    def finish(self) -> None:
        obj, own = self.obj, self.obj.myoform.mesh
        if self.bake:
            own.source_action = self.bake.former
            self.bake.keep(self.keyed)
        if obj.data != self.source:
            own.source_mesh, self.record["mesh"] = self.source, _checksum(obj.data)
        carrier.detach(obj)
        if own.armature and not self.every_frame:
            stack.unpark(obj).use_deform_preserve_volume = own.method == "DQS"
        settings.stamp(obj)
        # Blender resets an override that is not editable when it resyncs it.
        if obj.override_library:
            obj.override_library.is_system_override = False
        own.baked = json.dumps(self.record)
        obj.data.update()


def _set_range(key: Any, minimum: float, maximum: float) -> None:
    key.value, key.slider_min, key.slider_max = 0, minimum, maximum


def bake(context: Context, objects: Sequence[Object], numbers: range, *, every_frame: bool) -> None:
    """Keys the meshes' shape keys on each frame, or refuses and changes nothing. Call `check` first.

    With `every_frame`, the deformer's skinning becomes a shape key for each frame.
    """
    recordings = [_Recording(obj, every_frame) for obj in objects]
    with stack.turned_off(stack.subdivisions(objects)), frames.playing(context, numbers) as depsgraphs:
        for depsgraph in depsgraphs:
            for recording in recordings:
                recording.sample(depsgraph)
        with ExitStack() as undo:
            for recording in recordings:
                recording.write(numbers, undo)
            undo.pop_all()
        for recording in recordings:
            recording.finish()


def check_can_go_live(obj: Object) -> None:
    settings.check_overridable(obj)
    shape_keys.by_name(obj)
    if obj.myoform.mesh.system:
        systems.definition_of(obj.myoform.mesh.system)
    if obj.myoform.mesh.baked:
        # Blender would let the library's shape keys be changed, but not save that.
        record = json.loads(obj.myoform.mesh.baked)
        if (obj.data.library or obj.data.override_library) and (record["ranges"] or record["added"]):
            raise Refusal(f'"{obj.name}" was baked in the file that it is linked from. Go Live there.')
        baked_actions.check_can_take_back(obj.data.shape_keys)


def go_live(obj: Object) -> list[str]:
    """Takes back a bake, and mends whatever of the set-up was removed by hand. Returns warnings."""
    own = obj.myoform.mesh
    warnings = _take_back(obj) if own.baked else []
    if own.system:
        definition = systems.definition_of(own.system)
        if not (own.system.library or own.system.override_library):
            authoring.store(own.system, definition, {})
        authoring.note_keys(obj, definition)
    stack.arrange(obj)
    return warnings


def _take_back(obj: Object) -> list[str]:
    own, keys, owner = obj.myoform.mesh, shape_keys.by_name(obj), obj.data.shape_keys
    baked, warnings = json.loads(own.baked), []
    ours = [name for name in (*baked["ranges"], *baked["added"]) if name in keys]
    is_copy_kept = bool(own.source_mesh) and baked["mesh"] != _checksum(obj.data)
    if "checksums" not in baked and ours and (action := animation.assigned(owner)[0]):
        # A bake of version 1 keyed the action itself, and cannot tell what was polished since.
        copy = action.copy()
        copy.name, copy.use_fake_user = f"{action.name} Baked", True
        warnings.append(f'The baked keys are kept in action "{copy.name}"')
        for name in ours:
            animation.clear_keys(owner, value_path(keys[name]))
    elif owner:
        warnings += baked_actions.take_back(owner, own.source_action, may_merge=not own.source_mesh)
    for name in ours:
        key = keys[name]
        key.value = 0
        if name in baked["ranges"]:
            _set_range(key, *baked["ranges"][name])
        elif baked.get("checksums", {}).get(name) in (None, shape_keys.checksum(key)):
            obj.shape_key_remove(key)
        else:
            warnings.append(f'Shape key "{key.name}" was edited after the bake, and stays as an idle key')
    if "basis" in baked and owner and len(owner.key_blocks) == 1:
        obj.shape_key_clear()
    if own.source_mesh:
        copy, obj.data = obj.data, own.source_mesh
        if is_copy_kept:
            copy.use_fake_user = True
            warnings.append(f'Mesh "{copy.name}" was edited after the bake, and stays in the file')
        elif not copy.users:
            _remove(copy)
    former = shape_keys.former_names(obj)
    own.former_names = json.dumps({name: old for name, old in former.items() if old not in baked["added"]})
    own.baked, own.source_action, own.source_mesh = "", None, None
    return warnings
