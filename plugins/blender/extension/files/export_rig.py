"""Writes a character as a rig file, or as a GLB that carries the rig.

Its nodes are the armature, the joints, and under those whatever else must move: deforming bones that do not simply
follow their joint, the segments of bendy bones, the bones that sliders read, and rigid meshes.
"""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field

import bpy
import numpy as np
from bpy.types import Action, Context, Depsgraph, Object

from ..base import animation, frames, keying
from ..base.library import Array, Refusal, myoform
from ..ik import document
from ..ik import solver as solvers
from ..shapes import deformation
from ..shapes import system as systems
from ..skin import description, stack
from ..skin.skeleton import Joints
from . import export_drivers, shading, sliding
from .export_parts import PartReader, dropped_modifiers, world_of
from .names import unique

# These modifiers keep the number of vertices, so they can stay on while Blender's result is compared with the file's.
_DEFORMERS = {"ARMATURE", "CAST", "CLOTH", "CORRECTIVE_SMOOTH", "CURVE", "DISPLACE", "HOOK", "LAPLACIANDEFORM"}
_DEFORMERS |= {"LAPLACIANSMOOTH", "LATTICE", "MESH_DEFORM", "SHRINKWRAP", "SIMPLE_DEFORM", "SMOOTH", "SURFACE_DEFORM"}
_DEFORMERS |= {"WARP", "WAVE"}


@dataclass
class Report:
    notes: list[str] = field(default_factory=list)
    # The farthest that a vertex of the file is from Blender's, in the scene's units.
    error: float = 0.0


@dataclass
class _Take:
    name: str
    action: Action | None
    frames: range
    slot: int = 0
    poses: list[Array] = field(default_factory=list)
    sliders: list[Array] = field(default_factory=list)


class _Export:
    def __init__(self, context: Context, armature: Object | None, meshes: Sequence[Object]) -> None:
        self.context, self.armature, self.report = context, armature, Report()
        self.joints = Joints(armature)
        self.system = next(
            filter(None, (obj.myoform.mesh.system for obj in meshes if not obj.myoform.mesh.baked)), None
        )
        self.sliders = systems.Sliders(self.system) if self.system else None
        reader = PartReader(context, armature, self.joints, self.system, self.report.notes)
        self.parts, self.followers = [reader.part(obj) for obj in meshes], reader.followers
        listed = self.system.myoform.system.sliders if self.system else ()
        own = [slider for slider in listed if slider.armature and slider.armature == armature]
        self.readers = [slider for slider in own if not slider.is_example]
        for slider in self.readers:
            systems.bone_matrices(slider, slider.armature)
        self.read_bones = {
            name: reader.bone(name) for slider in self.readers for name in (slider.bone, slider.reference) if name
        }
        self.baked_sliders = [slider.name for slider in listed if slider.armature and slider not in own]
        self.report.notes += [f'Baked: slider "{name}" reads a bone of another armature' for name in self.baked_sliders]
        self.drivers = export_drivers.Drivers(armature, self.joints, self.system, self.report.notes)
        self.baked_sliders += self.drivers.baked_sliders

    def sample(self, take: _Take, depsgraphs: Iterator[Depsgraph]) -> None:
        for each in self.followers.values():
            each.samples.append([])
        for part in self.parts:
            part.weights.append([])
        for depsgraph in depsgraphs:
            armature, world = (
                self.armature and self.armature.evaluated_get(depsgraph),
                world_of(self.armature, depsgraph),
            )
            take.poses.append(self.joints.evaluated_pose(self.armature, depsgraph))
            matrices = {
                id(each): np.array(armature.pose.bones[name].matrix)
                for name, each in self.read_bones.items()
                if armature
            }
            for part in self.parts:
                part.weights[-1].append(deformation.key_values(part.obj, depsgraph)[1:] + part.combine(depsgraph))
                if part.skin:
                    posed = zip(part.followers, part.skin.matrices(armature), strict=True)
                    matrices |= {id(each): matrix @ each.rest for each, matrix in posed}
                else:
                    matrices[id(part.followers[0])] = np.array(
                        world.inverted_safe() @ part.obj.evaluated_get(depsgraph).matrix_world
                    )
            for each in self.followers.values():
                each.samples[-1].append(matrices[id(each)])
            if self.sliders and self.system:
                summed, evaluated = self.sliders.values(self.system, depsgraph), self.system.evaluated_get(depsgraph)
                pairs = zip(self.sliders.definition.sliders, summed, strict=True)
                take.sliders.append(
                    np.array([total if name in self.baked_sliders else evaluated[name] for name, total in pairs])
                )

    def add_slides(self, instance: myoform.Instance, takes: Sequence[_Take]) -> bool:
        """Adds shapes for what slides along bendy bones, and returns whether any mesh needed them."""
        armature = self.armature and self.armature.evaluated_get(self.context.evaluated_depsgraph_get())
        step, has_added = frames.seconds_per_frame(self.context.scene), False
        for index, part in enumerate(self.parts):
            mesh = part.mesh
            if not (part.skin and part.skin.bendy_bones and mesh.skin and mesh.shapes):
                continue
            slides = sliding.Slides(mesh, mesh.skin, part.skin.in_armature_space(part.to_armature))
            for clip, take in enumerate(takes):
                for place, frame in enumerate(take.frames):
                    instance.sample(frame * step, clip)
                    instance.evaluate()
                    joints = np.array([each.samples[clip][place] for each in part.followers])
                    slides.record(armature, joints @ mesh.skin.inverse_binds, instance.shape_weights(index))
            if added := slides.as_shapes():
                mesh.shapes, has_added = [*mesh.shapes, *(shape for shape, _ in added)], True
                rows = zip(*(weights for _, weights in added), strict=True)
                part.weights = [[np.append(row, next(rows)) for row in clip] for clip in part.weights]
                self.report.notes.append(
                    f'Baked: what slides along the bendy bones of "{mesh.name}", as {len(added)} more shapes'
                )
        return has_added

    def add_drivers(self, scene: myoform.Scene, takes: Sequence[_Take], channels: list[list[myoform.Channel]]) -> None:
        """Also takes what the drives add out of the joints' channels, which come first in each clip's."""
        weights = {shape.name for part in self.parts for shape in part.mesh.shapes}
        if self.sliders:
            weights |= {*self.sliders.definition.shapes, *(each.name for each in self.sliders.definition.controllers)}
        if self.drivers.add_to(scene, weights, with_twists=False):
            instance = myoform.Instance(myoform.Rig(scene))
            for clip, (take, listed) in enumerate(zip(takes, channels, strict=True)):
                poses = []
                for frame, shown in enumerate(take.poses):
                    instance.set_sliders(take.sliders[frame] if take.sliders else {})
                    for mesh, part in enumerate(self.parts):
                        instance.set_shape_weights(part.weights[clip][frame], mesh)
                    poses.append(export_drivers.undriven(instance, shown))
                keyed = description.channels(np.array(poses))
                listed[: len(keyed)] = keyed
        self.drivers.add_to(scene, weights, with_twists=True)

    def scene(self, takes: Sequence[_Take]) -> myoform.Scene:
        nodes = self.joints.described(self.armature, world_of(self.armature, self.context.evaluated_depsgraph_get()))
        skeleton = myoform.Skeleton(nodes)
        channels = [description.channels(np.array(take.poses)) for take in takes]

        def in_armature(pose: Array) -> Array:
            pose = pose.copy()
            pose[0] = myoform.transforms(1)[0]
            return np.linalg.pinv(skeleton.forward(pose))

        at_rest, posed = in_armature(skeleton.pose()), [np.array([*map(in_armature, take.poses)]) for take in takes]
        names = {node.name for node in nodes}
        for each in self.followers.values():
            each.node = parent = self.joints.nodes.get(each.joint, 0)
            local = [
                to_joints[:, parent] @ np.array(samples) for to_joints, samples in zip(posed, each.samples, strict=True)
            ]
            if each.name == each.joint and all(
                np.allclose(matrices, np.eye(4), rtol=0, atol=5e-6) for matrices in local
            ):
                continue
            each.node, name = len(nodes), unique(each.name.strip(), names)
            names.add(name)
            nodes.append(myoform.Node(name, parent, matrix=at_rest[parent] @ each.rest, kind="other"))
            for listed, matrices in zip(channels, local, strict=True):
                listed.append(myoform.Channel("matrix", each.node, description.keys(matrices[:, :3])))

        scene = myoform.Scene()
        scene.space = description.space(self.context)
        scene.add_nodes(nodes)
        for index, part in enumerate(self.parts):
            if part.mesh.skin:
                part.mesh.skin.nodes = [each.node for each in part.followers]
            else:
                part.mesh.node = part.followers[0].node
            scene.add_mesh(part.mesh)
            for listed, weights in zip(channels if part.mesh.shapes else (), part.weights, strict=False):
                moving = [
                    (first, values)
                    for first, values in enumerate(np.array(weights).T)
                    if (values != part.mesh.shapes[first].weight).any()
                ]
                listed += [
                    myoform.Channel("shapes", index, description.keys(values), first=first) for first, values in moving
                ]
        if self.sliders:
            scene.set_simplex(self.sliders.definition.text)
            for listed, take in zip(channels, takes, strict=True):
                values = enumerate(np.array(take.sliders).T)
                listed += [
                    myoform.Channel("slider", index, description.keys(each)) for index, each in values if each.any()
                ]
        for slider in self.readers:
            reader = systems.pose_reader(slider)
            reader.node = self.read_bones[slider.bone].node
            reader.reference = self.read_bones[slider.reference].node if slider.reference else 0
            scene.add_reader(reader)
        self.add_drivers(scene, takes, channels)
        if self.armature and self.armature.myoform.ik.setup:
            scene.set_ik(_ik(self.armature, self.joints))
        step = frames.seconds_per_frame(self.context.scene)
        for listed, take in zip(channels, takes, strict=True):
            scene.add_clip(
                myoform.Clip(
                    take.name, listed, start=take.frames[0] * step, end=take.frames[-1] * step, frame_time=step
                )
            )
        return scene


def _ik(armature: Object, joints: Joints) -> document.Document:
    obstacles = []
    for entry in armature.myoform.ik.obstacles:
        match entry.object and solvers.obstacle(entry, entry.object.matrix_world):
            case myoform.Floor(up, height):
                obstacles.append({"type": "floor", "up": up, "height": height})
            case myoform.Ball(centre, radius):
                obstacles.append({"type": "sphere", "centre": centre, "radius": radius})
            case myoform.Capsule(start, end, radius):
                obstacles.append({"type": "capsule", "from": start, "to": end, "radius": radius})
    try:
        return document.build(armature, joints) | {"obstacles": obstacles}
    except json.JSONDecodeError:
        raise Refusal(f'The IK set-up of "{armature.name}" cannot be read. Press Refit.') from None


def _moved_paths(armature: Object, take: _Take) -> set[str]:
    found = set()
    for curve in animation.curves_of(take.action, take.slot):
        try:
            armature.path_resolve(curve.data_path)
        except ValueError:
            continue  # The action was made for other bones too.
        found.add(curve.data_path)
    return found


@contextmanager
def _playing(context: Context, armature: Object | None, take: _Take) -> Iterator[Iterator[Depsgraph]]:
    """Plays the scene, or else another action by itself, and then puts back all that that has changed."""
    with frames.playing(context, take.frames) as depsgraphs, ExitStack() as undo:
        if armature and take.action:
            if not armature.animation_data:
                undo.callback(armature.animation_data_clear)
            for path, value in keying.read(armature, _moved_paths(armature, take)).items():
                undo.callback(keying.set_path, armature, path, value)
            data = armature.animation_data_create()
            undo.callback(animation.assign, armature, *animation.assigned(armature))
            undo.callback(setattr, data, "use_nla", data.use_nla)
            data.use_nla = False
            animation.assign(armature, take.action, take.slot)
        yield depsgraphs


def _takes(armature: Object | None, numbers: range, all_actions: bool) -> list[_Take]:
    current = armature and animation.assigned(armature)[0]
    takes = [_Take(current.name if current else "Scene", None, numbers)]
    if not (armature and all_actions):
        return takes
    animation.check_not_tweaking(armature)
    bones = {bone.path_from_id() for bone in armature.pose.bones}
    for action in (each for each in bpy.data.actions if each != current):
        slots = animation.slots(action)
        paths = ({curve.data_path.rpartition(".")[0] for curve in animation.curves_of(action, slot)} for slot in slots)
        fits = dict(zip(slots, (len(each & bones) for each in paths), strict=True))
        # Of an action for several armatures, the slot that this one plays is taken, or else the best fit.
        played = animation.slots_played(armature, action)
        if any(fits.values()):
            slot = max(slots, key=lambda each: (fits[each] > 0 and each in played, fits[each]))
            takes.append(_Take(action.name, action, frames.between(*map(round, action.frame_range)), slot))
    return takes


def save(
    context: Context, path: str, armature: Object | None, meshes: Sequence[Object], numbers: range, all_actions: bool
) -> Report:
    for obj in meshes:
        if not obj.evaluated_get(context.evaluated_depsgraph_get()).is_evaluated:
            raise Refusal(f'"{obj.name}" is disabled in the viewport, so it cannot be sampled. Enable it.')
    export, takes = _Export(context, armature, meshes), _takes(armature, numbers, all_actions)
    report = export.report
    dropped = (each for part in export.parts for each in dropped_modifiers(part.obj, bool(part.skin)))
    with stack.turned_off(each for each in dropped if each.type not in _DEFORMERS):
        for take in takes:
            with _playing(context, armature, take) as depsgraphs:
                export.sample(take, depsgraphs)
        scene = export.scene(takes)
        instance, step = myoform.Instance(myoform.Rig(scene)), frames.seconds_per_frame(context.scene)
        if export.add_slides(instance, takes):
            scene = export.scene(takes)
            instance = myoform.Instance(myoform.Rig(scene))
        for clip, take in enumerate(takes):
            with _playing(context, armature, take) as depsgraphs:
                for frame, depsgraph in zip(take.frames, depsgraphs, strict=True):
                    instance.sample(frame * step, clip)
                    report.error = max(report.error, description.error(instance, meshes, depsgraph, np.eye(4)))
    shading.add(context, scene, [(part.obj, part.shaded) for part in export.parts], report.notes)
    report.notes += scene.save(path)
    if armature:
        report.notes.insert(
            0,
            f"Baked: constraints, drivers and IK goals, into {len(takes)} clips"
            if takes[1:]
            else "Baked: constraints, drivers and IK goals, into the clip",
        )
    return report
