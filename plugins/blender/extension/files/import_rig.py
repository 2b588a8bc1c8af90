"""Builds a scene from a rig file."""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from bpy.types import Collection, Context, Object
from bpy_extras.io_utils import axis_conversion
from mathutils import Matrix, Vector

from ..base import animation, frames, keying, shape_keys, vertex_groups
from ..base.library import Array, myoform
from ..ik import controls, document
from ..ik import setup as ik_setup
from ..shapes import authoring
from ..shapes import system as systems
from ..skin import binding, carrier, description, stack
from . import import_drivers, shading, surfaces


def _rigid(matrix: Array) -> Array:
    location, turn, _ = Matrix(matrix).decompose()
    return np.array(Matrix.LocRotScale(location, turn, None), np.float64)


def _square(rows: Array) -> Array:
    return np.vstack([rows[:3], [0, 0, 0, 1]])


def _to_world(context: Context, scene: myoform.Scene) -> Array:
    metres, up = scene.space
    forward = "-Z" if up in ("y", "-y") else "Y"
    turn = axis_conversion(from_forward=forward, from_up=(up or "z").upper()).to_4x4()
    return np.array(Matrix.Scale(metres / context.scene.unit_settings.scale_length if metres else 1, 4) @ turn)


@dataclass
class _Bone:
    name: str
    rest: Array
    # The bone's frame relative to its node's. They differ by any scale that the node was bound with.
    frame: Array


class _Import:
    def __init__(self, context: Context, scene: myoform.Scene, collection: Collection) -> None:
        self.context, self.scene, self.collection = context, scene, collection
        self.nodes, self.meshes = scene.nodes(), [scene.mesh(index) for index in range(len(scene.names("mesh")))]
        self.to_world, self.notes = _to_world(context, scene), list(scene.warnings)
        self.drivers = import_drivers.Drivers(scene)
        self.instance = myoform.Instance(myoform.Rig(scene))
        self.instance.evaluate()
        self.stored = self.instance.world_matrices()
        self.binds: dict[int, Array] = {}
        for bound in filter(None, (mesh.skin for mesh in self.meshes)):
            self.binds = dict(zip(map(int, bound.nodes), map(_square, bound.inverse_binds), strict=True)) | self.binds
        first = min(self.binds, default=None)
        placement = np.eye(4) if first is None else self.stored[first] @ self.binds[first]
        location, turn, _ = (placed := Matrix(placement)).decompose()
        self.placement = np.array(Matrix.LocRotScale(location, turn, [placed.median_scale or 1] * 3), np.float64)
        self.to_armature = np.linalg.inv(self.placement)
        self.bones: dict[int, _Bone] = {}
        self.materials = shading.import_materials(context, scene, self.notes)
        self.armature = self._armature()
        self.objects = [self._mesh(mesh, scene.shading(index)) for index, mesh in enumerate(self.meshes)]
        self.system: Object | None = None
        # The farthest that a vertex has been found from the file's.
        self.error = 0.0

    def _link(self, name: str, data: Any) -> Object:
        obj = bpy.data.objects.new(name, data)
        self.collection.objects.link(obj)
        obj.matrix_world = Matrix(self.to_world @ self.placement)
        return obj

    def _chain_to_root(self, node: int | None) -> list[int]:
        found = []
        while node is not None:
            found.append(node)
            node = self.nodes[node].parent
        return found

    def _armature(self) -> Object:
        armature = self._link(self.collection.name, bpy.data.armatures.new(self.collection.name))
        deforming = self.binds.keys() | {mesh.node for mesh in self.meshes if mesh.node is not None}
        readers = [self.scene.reader(index) for index in range(len(self.scene.names("reader")))]
        used = deforming | {node for each in readers for node in (each.node, each.reference) if node is not None}
        used |= self.drivers.nodes()
        kept = [index for index, node in enumerate(self.nodes) if node.kind == "joint" or index in used]
        rests = {
            node: _rigid(
                np.linalg.pinv(self.binds[node]) if node in self.binds else self.to_armature @ self.stored[node]
            )
            for node in kept
        }
        parents = {node: next((each for each in self._chain_to_root(node)[1:] if each in rests), None) for node in kept}
        size = float(np.ptp([rest[:3, 3] for rest in rests.values()], axis=0).max()) if rests else 0.0

        self.context.view_layer.objects.active = armature
        bpy.ops.object.mode_set(mode="EDIT")
        made = {node: armature.data.edit_bones.new(self.nodes[node].name or "Bone") for node in kept}
        lengths = dict.fromkeys(kept, 0.02 * size or 0.1)
        for node, parent in parents.items():
            if parent is not None and self.nodes[node].kind == "joint":
                lengths[parent] = max(lengths[parent], (np.linalg.inv(rests[parent]) @ rests[node])[1, 3])
        for node, bone in made.items():
            bone.tail, bone.parent, bone.use_deform = (0, lengths[node], 0), made.get(parents[node]), node in deforming  # type: ignore[arg-type]
            bone.matrix = Matrix(rests[node])
            # A bone's channels cannot undo shear, so it inherits a uniform scale, which causes none.
            bone.inherit_scale = "AVERAGE"
        names = {node: bone.name for node, bone in made.items()}
        bpy.ops.object.mode_set(mode="OBJECT")
        for node, name in names.items():
            rest = np.array(armature.data.bones[name].matrix_local, np.float64)
            bind = self.binds[node] if node in self.binds else np.linalg.pinv(self.to_armature @ self.stored[node])
            self.bones[node] = _Bone(name, rest, bind @ rest)
        helpers = armature.data.collections.new("Followers")
        helpers.is_visible = False
        for node in (node for node in kept if self.nodes[node].kind != "joint"):
            helpers.assign(armature.data.bones[names[node]])
        return armature

    def _mesh(self, mesh: myoform.Mesh, shaded: shading.Document) -> Object:
        count, space = len(mesh.points), self.to_armature
        if mesh.node is not None and not mesh.skin:
            rigid = myoform.Weights(1, np.arange(count) + 1, np.zeros(count, int), np.ones(count))
            mesh.skin = myoform.Skin(rigid, [mesh.node], [np.eye(4)])
        if bound := mesh.skin:
            first = self.bones[int(bound.nodes[0])]
            space = first.rest @ np.linalg.pinv(first.frame) @ _square(bound.inverse_binds[0])
        mesh.points = binding.transformed(space, mesh.points)
        surface = surfaces.new(mesh)
        obj = self._link(mesh.name or "Mesh", surface.data)
        self.notes += surface.warnings
        shading.apply(surface, mesh, shaded, space, self.materials)
        obj.parent, obj.matrix_basis = self.armature, Matrix()
        for shape in mesh.shapes:
            if len(shape.targets) > 1:
                self.notes.append(f'Dropped: the in-betweens of shape "{shape.name}"')
                shape.targets = shape.targets[-1:]
            key = shape_keys.add(obj, shape_keys.key_name(shape.name))
            deltas = shape_keys.dense(shape, count) / (shape.targets[0].at_weight if shape.targets else 1)
            shape_keys.set_points(key, mesh.points + deltas @ space[:3, :3].T)
        if bound:
            weights = bound.weights
            owners = np.repeat(np.arange(count), np.diff(weights.ends.astype(int), prepend=0))
            # Blender clamps weights to 1, so larger sums are normalised first.
            normalised = weights.weights / np.maximum(np.bincount(owners, weights.weights, count), 1)[owners]
            for joint, node in enumerate(bound.nodes):
                is_own = weights.joints == joint
                name = self.bones[int(node)].name
                vertex_groups.paint(obj, name, owners[is_own], normalised[is_own])
            modifier = obj.modifiers.new("Armature", "ARMATURE")
            modifier.object, modifier.use_deform_preserve_volume = self.armature, bound.method == "dqs"
            if bound.method == "blended" or mesh.mush:
                self._deformer(obj, bound, mesh.mush)
        return obj

    def _deformer(self, obj: Object, bound: myoform.Skin, mush: myoform.Mush | None) -> None:
        def painted(name: str, weights: Array | None) -> str:
            return (
                ""
                if weights is None
                else vertex_groups.paint(obj, name, np.flatnonzero(weights), weights[weights != 0])
            )

        stack.take_over(obj)
        own = obj.myoform.mesh
        own.method, own.blend_group = bound.method.upper(), painted("Dual Quaternion", bound.weights.dqs_shares)
        if mush and mush.iterations:
            own.use_mush, own.mush_iterations, own.mush_strength = True, mush.iterations, mush.strength
            own.mush_group = painted("Delta Mush", mush.mask)

    def add_system(self) -> None:
        if not (text := self.scene.simplex()):
            return
        shapes = set(self.scene.names("simplex_shape")[1:])
        members = [
            obj
            for obj, mesh in zip(self.objects, self.meshes, strict=True)
            if shapes & {each.name for each in mesh.shapes}
        ]
        for obj in members or self.objects[:1]:
            with authoring.editing(self.context, self.system, obj) as draft:
                if not self.system:
                    draft.author.scene.set_simplex(text)
            self.system = obj.myoform.mesh.system
        for index in range(len(self.scene.names("reader")) if self.system else 0):
            reader = self.scene.reader(index)
            slider = self.system and self.system.myoform.system.sliders[reader.slider]
            if not slider or slider.armature:
                self.notes.append(f'Dropped: a second pose reader of slider "{reader.slider}"')
                continue
            slider.armature, slider.bone, slider.part = self.armature, self.bones[reader.node].name, reader.part.upper()
            slider.reference = self.bones[reader.reference].name if reader.reference is not None else ""
            slider.rest, slider.target, slider.axis, slider.range = (
                reader.rest,
                reader.target,
                reader.axis,
                reader.range,
            )

    def add_drivers(self) -> None:
        def parent_frame(node: int) -> Array:
            above = self._chain_to_root(node)[1:]
            bone = next((each for each in above if each in self.bones), None)
            frame = np.eye(4) if bone is None else self.to_armature @ self.stored[bone] @ self.bones[bone].frame
            return np.asarray(
                np.linalg.pinv(frame) @ self.to_armature @ (self.stored[above[0]] if above else np.eye(4))
            )

        names = {node: bone.name for node, bone in self.bones.items()}
        self.notes += self.drivers.install(self.context, self.armature, self.system, names, parent_frame)

    def add_ik(self) -> None:
        given = json.loads(self.scene.ik())
        if not (given["handles"] or given["spheres"]):
            return
        nodes = {self.nodes[node].name: node for node in self.bones} | {node: node for node in self.bones}
        for part in given["handles"] + given["spheres"]:
            if part["node"] in nodes:
                to_bone = Matrix(np.linalg.pinv(self.bones[nodes[part["node"]]].frame))
                part["offset"] = (to_bone @ Vector(part.get("offset", (0, 0, 0))))[:]
                part |= {"radius": part["radius"] * to_bone.median_scale} if "radius" in part else {}
        given = document.renamed(given, {name: self.bones[node].name for name, node in nodes.items()})
        ik_setup.install(self.context, self.armature, document.within(given, self.armature))
        self.armature.myoform.ik.use_spine = True
        for each in given["obstacles"]:
            ends = [Vector(each.get(key, each.get("centre", (0, 0, 0)))) for key in ("from", "to")]
            radius, axis, middle = each.get("radius", 0.3), ends[1] - ends[0], ends[0].lerp(ends[1], 0.5)
            scale = radius, radius, radius + axis.length / 2
            if each["type"] == "floor":
                axis = Vector(each["up"]).normalized()
                middle = axis * each.get("height", 0)
            matrix = Matrix.LocRotScale(middle, axis.to_track_quat("Z", "Y"), scale)
            ik_setup.add_obstacle(self.armature, each["type"].upper(), Matrix(self.to_world) @ matrix)

    def pose(
        self, driven: myoform.Instance, instance: myoform.Instance, near: dict[str, Any]
    ) -> dict[tuple[Any, str], float]:
        """Poses the bones as `driven`. Returns the other's sliders and shape keys, by their owner and path."""
        driven.evaluate()
        instance.evaluate()
        world, bones = self.to_armature @ driven.world_matrices(), self.armature.pose.bones
        matrices = {bone.name: Matrix(world[node] @ bone.frame) for node, bone in self.bones.items()}
        for name, matrix in matrices.items():
            bone = bones[name]
            controls.set_basis(
                bone, controls.basis_for(bone, matrix, bone.parent and matrices[bone.parent.name]), near.get(name)
            )
        values, combined = {}, {}
        if self.system:
            sliders = zip(self.scene.names("slider"), instance.sliders(), strict=True)
            values = {(self.system, systems.slider_path(name)): value for name, value in sliders}
            combined = dict(zip(self.scene.names("simplex_shape"), instance.shape_weights(None), strict=True))
        for index, (obj, mesh) in enumerate(zip(self.objects, self.meshes, strict=True)):
            for key, shape, weight in zip(
                shape_keys.by_name(obj).values(), mesh.shapes, instance.shape_weights(index), strict=True
            ):
                values[key.id_data, shape_keys.value_path(key)] = weight - combined.get(shape.name, 0)
        return values

    def compare(self, clip: int | None, numbers: Sequence[int]) -> None:
        """Plays what is assigned, beside the file's clip or else its stored pose."""
        with frames.playing(self.context, numbers) as depsgraphs:
            for frame, depsgraph in zip(numbers, depsgraphs, strict=True):
                if clip is not None:
                    self.instance.sample(frame * frames.seconds_per_frame(self.context.scene), clip)
                self.error = max(self.error, description.error(self.instance, self.objects, depsgraph, self.to_world))

    def add_clips(self) -> None:
        """Turns each clip into actions of its name, compares them with it, and leaves those of the first assigned."""
        # What pose readers, interpolators and live drives add is not keyed, because Blender adds it again.
        bare = myoform.Scene.from_bytes(self.scene.to_bytes())
        bare.set_drivers(self.drivers.given | {"drives": self.drivers.baked})
        driven = myoform.Instance(myoform.Rig(bare))
        bare.set_drivers({"format": self.drivers.given["format"]})
        for _ in bare.names("reader"):
            bare.remove_reader(0)
        instance, step = myoform.Instance(myoform.Rig(bare)), frames.seconds_per_frame(self.context.scene)
        stored = self.pose(driven, instance, {})
        for (owner, path), value in stored.items():
            _widen(owner, path, np.array([value]))
            keying.set_path(owner, path, value)
        owners = {self.armature, *(owner for owner, _ in stored)}
        at_rest = controls.Take(self.armature, [bone.name for bone in self.bones.values()]).current()
        for index, name in reversed(list(enumerate(self.scene.names("clip")))):
            clip, take, samples = self.scene.clip(index), controls.Take(self.armature, at_rest), []
            numbers = range(round(clip.start / step), round(clip.end / step) + 1)
            for frame in numbers:
                instance.sample(frame * step, index)
                driven.sample(frame * step, index)
                samples.append(list(self.pose(driven, instance, take.last_rotations()).values()))
                # With several clips every channel is keyed. Otherwise an action would keep values that another had set.
                take.record(at_rest if len(self.scene.names("clip")) == 1 else None)
            for owner in owners:
                animation.assign(owner, None)
            keying.write(self.armature, numbers, take.tracks())
            for ((owner, path), value), values in zip(stored.items(), np.array(samples).T, strict=True):
                # Playing another clip has changed it.
                keying.set_path(owner, path, value)
                if np.abs(values - value).max() > 1e-7:
                    _widen(owner, path, values)
                    animation.write(owner, path, numbers, values)
            for owner in owners:
                if action := owner.animation_data.action:
                    action.name, action.use_fake_user = (
                        f"{name or 'Clip'}{f' ({owner.name})' * (owner != self.armature)}",
                        True,
                    )
            self.compare(index, numbers)


def _widen(owner: Any, path: str, values: Array) -> None:
    if isinstance(owner, bpy.types.Key):
        key = owner.path_resolve(path.removesuffix(".value"))
        key.slider_min, key.slider_max = (
            min(key.slider_min, np.floor(values.min() + 1e-6)),
            max(key.slider_max, np.ceil(values.max() - 1e-6)),
        )
    else:
        limits = owner.id_properties_ui(bpy.utils.unescape_identifier(path[2:-2]))
        limits.update(min=min(limits.as_dict()["min"], values.min()), max=max(limits.as_dict()["max"], values.max()))


def load(context: Context, path: str) -> tuple[list[str], float]:
    """Imports a rig file. Returns notes for the user, and the largest error of a vertex in any clip."""
    scene, before = myoform.Scene.load(path), _blocks()
    if context.mode != "OBJECT":
        bpy.ops.object.mode_set(mode="OBJECT")
    for obj in context.selected_objects:
        obj.select_set(False)
    collection = bpy.data.collections.new(Path(path).stem)
    context.scene.collection.children.link(collection)
    try:
        built = _Import(context, scene, collection)
        built.add_system()
        built.add_drivers()
        built.add_clips()
        if not scene.names("clip"):
            built.compare(None, [context.scene.frame_current])
        context.scene.frame_set(context.scene.frame_current)
        built.add_ik()
    except Exception:
        bpy.data.batch_remove(_blocks() - before)
        carrier.remove_unused()
        raise
    built.armature.select_set(True)
    return built.notes + ["Dropped: the levels of detail"] * bool(scene.names("level")), built.error


def _blocks() -> set[Any]:
    data = bpy.data
    return {
        *data.objects,
        *data.meshes,
        *data.armatures,
        *data.collections,
        *data.actions,
        *data.materials,
        *data.images,
    }
