"""Describes each mesh of an exported character, with the nodes that move it."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from bpy.types import Context, Depsgraph, Object
from mathutils import Matrix

from ..base import arrays, shape_keys
from ..base.library import Array, Refusal, myoform
from ..base.vertex_groups import VertexGroups
from ..shapes import deformation
from ..shapes import system as systems
from ..skin import binding, description, stack
from ..skin.skeleton import Joints
from . import shading
from .names import unique


@dataclass
class Follower:
    """A node under a joint. If it has the joint's name and never moves relative to it, the joint is used instead."""

    name: str
    joint: str
    rest: Array
    # For each clip, its matrix in the armature's space on each frame.
    samples: list[list[Array]] = field(default_factory=list)
    node: int = 0


@dataclass
class Part:
    """One mesh. It has a follower for each joint of its skin or, without a skin, one that moves it rigidly."""

    obj: Object
    mesh: myoform.Mesh
    to_armature: Array
    skin: binding.Skin | None
    followers: list[Follower]
    # Gives the shape weights of a system that is baked rather than exported, or else 0.
    combine: Callable[[Depsgraph], Any]
    # Its "materials" are the indices of the object's slots.
    shaded: shading.Document
    # For each clip, the weights of its shapes on each frame.
    weights: list[list[Array]] = field(default_factory=list)


def world_of(armature: Object | None, depsgraph: Depsgraph) -> Matrix:
    return armature.evaluated_get(depsgraph).matrix_world if armature else Matrix()


def dropped_modifiers(obj: Object, is_skinned: bool) -> list[Any]:
    kept = {*description.leading_mirrors(obj), *(each.name for each in stack.armature_modifiers(obj)[:is_skinned])}
    return [each for each in stack.mesh_modifiers(obj) if each.show_viewport and each.name not in kept]


class PartReader:
    """Reads the meshes of one character, collects their followers, and adds what it bakes or drops to `notes`."""

    def __init__(
        self, context: Context, armature: Object | None, joints: Joints, system: Object | None, notes: list[str]
    ) -> None:
        self._context, self._armature, self._joints = context, armature, joints
        self._system, self._notes = system, notes
        # By a bone's name and segment, or by a rigid mesh's name and -1.
        self.followers: dict[tuple[str, int | None], Follower] = {}

    def bone(self, name: str, segment: int | None = None, fraction: float = 0.0) -> Follower:
        """The follower for a bone, or for the joint of a segment that is this `fraction` of the way along it."""
        if (name, segment) not in self.followers and self._armature:
            bone = self._armature.data.bones[name]
            rest = np.array(bone.matrix_local @ Matrix.Translation((0, fraction * bone.length, 0)))
            label = name if segment is None else f"{name}.{segment}"
            self.followers[name, segment] = Follower(label, self._joints.joint_of[name], rest)
        return self.followers[name, segment]

    def part(self, obj: Object) -> Part:
        own = obj.myoform.mesh
        if obj.data.is_editmode or (own.baked and own.armature and not stack.armature_modifiers(obj)):
            raise Refusal(f'"{obj.name}" is in Edit Mode, or baked to a key for each frame. Undo that first.')
        is_skinned = bool(self._armature and stack.armature_of(obj) == self._armature)
        self._notes += [f'Applied: modifier "{name}" of "{obj.name}"' for name in description.leading_mirrors(obj)]
        self._notes += [
            f'Dropped: modifier "{each.name}" of "{obj.name}"' for each in dropped_modifiers(obj, is_skinned)
        ]
        world = world_of(self._armature, self._context.evaluated_depsgraph_get())
        to_armature = np.array(world.inverted_safe() @ obj.matrix_world)
        definition = systems.definition_of(own.system) if own.system and not own.baked else None

        with description.whole(self._context, obj) as source:
            groups = VertexGroups(source)
            mesh = _surface(obj.name, source, groups, definition)
            skin = binding.Skin(source, mesh.points, groups) if is_skinned else None
            space = to_armature if skin and skin.joint_count else np.eye(4)
            shaded = shading.describe(source.data, mesh, space)
        self._notes += shading.dropped(obj)
        if self._system and (own.baked or own.system != self._system):
            self._rename_namesakes(mesh, systems.definition_of(self._system))
        values = deformation.key_values(obj, self._context.evaluated_depsgraph_get())[1:]
        for shape, value in zip(mesh.shapes, values, strict=True):
            shape.weight = value
        if skin and skin.joint_count:
            followers = self._bind(mesh, skin, to_armature)
        else:
            skin, followers = None, [self._attach(obj, to_armature)]
        return Part(obj, mesh, to_armature, skin, followers, self._baked_combinations(obj, definition), shaded)

    def _rename_namesakes(self, mesh: myoform.Mesh, definition: systems.Definition) -> None:
        """A rig's sliders move every shape of a name, where Blender's move only the meshes of their system."""
        weighed = set(definition.shapes)
        taken = weighed | {shape.name for shape in mesh.shapes}
        namesakes = [shape for shape in mesh.shapes if shape.name in weighed]
        for shape in namesakes:
            shape.name = unique(f"{shape.name} ({mesh.name})", taken)
            taken.add(shape.name)
        if namesakes:
            self._notes.append(
                f'Renamed: the shape keys of "{mesh.name}" that the sliders do not move, as in "{namesakes[0].name}"'
            )

    def _bind(self, mesh: myoform.Mesh, skin: binding.Skin, to_armature: Array) -> list[Follower]:
        """Moves a mesh into the armature's space and gives it its skin. Returns a follower for each joint."""
        mesh.points = binding.transformed(to_armature, mesh.points)
        for target in (shape.targets[0] for shape in mesh.shapes):
            target.point_deltas = target.point_deltas @ to_armature[:3, :3].T
        followers = [
            self.bone(bone.name, *((joint, joint / (bone.joint_count - 1)) if bone.joint_count > 1 else ()))
            for bone in skin.bones
            for joint in range(bone.joint_count)
        ]
        armature = self._armature and self._armature.evaluated_get(self._context.evaluated_depsgraph_get())
        weights, binds = skin.weights(armature, to_armature), np.linalg.inv([each.rest for each in followers])
        mesh.skin, mesh.mush = myoform.Skin(weights, [], binds, method=skin.method, convention="blender"), skin.mush
        if count := len(skin.bendy_bones):
            self._notes.append(f'Baked: {count} bendy bones of "{mesh.name}", as a joint for each segment')
        return followers

    def _attach(self, obj: Object, to_armature: Array) -> Follower:
        """Adds the follower of a rigid mesh, under the joint of its parent bone if it has one."""
        bone = obj.parent_bone if obj.parent == self._armature and obj.parent_type == "BONE" else ""
        if bone and self._armature:
            posed = self._armature.pose.bones[bone]
            to_armature = np.array(posed.bone.matrix_local @ posed.matrix.inverted_safe()) @ to_armature
        # The space keeps a mesh that is named like its joint from being merged with it.
        self.followers[obj.name, -1] = Follower(f"{obj.name} ", self._joints.joint_of.get(bone, ""), to_armature)
        return self.followers[obj.name, -1]

    def _baked_combinations(self, obj: Object, definition: systems.Definition | None) -> Callable[[Depsgraph], Any]:
        system = obj.myoform.mesh.system
        if definition is None or system == self._system:
            return lambda _: 0
        self._notes.append(f'Baked: the combinations of "{obj.name}", since a rig has one system')
        compiled, sliders = deformation.Deformation(obj, definition, is_absolute=True), systems.Sliders(system)
        return lambda depsgraph: compiled.combined(sliders.values(system, depsgraph))


def _surface(name: str, obj: Object, groups: VertexGroups, definition: systems.Definition | None) -> myoform.Mesh:
    """A mesh's points, polygons, UVs and shapes, in its own space. The definition's shapes get their full names."""
    names = {shape_keys.key_name(shape): shape for shape in definition.shapes} if definition else {}
    keys = ((names.get(key_name, key_name), key) for key_name, key in shape_keys.by_name(obj).items())
    shapes = shape_keys.read(obj, keys, groups)
    return myoform.Mesh(name, shape_keys.basis(obj), shapes=shapes, **arrays.faces(obj.data), **arrays.uvs(obj.data))
