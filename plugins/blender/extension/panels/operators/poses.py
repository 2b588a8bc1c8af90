"""Correctives for poses of the bones, and sliders that move bones."""

from __future__ import annotations

from typing import Any

import bpy
import numpy as np
from bpy.props import EnumProperty, StringProperty
from bpy.types import Context, Object
from mathutils import Matrix

from ...base import settings
from ...base.library import Refusal
from ...shapes import authoring, pose_sculpting, sculpting
from ...shapes import system as systems
from ...skin import description, drives, stack
from ..selection import active_mesh, armature_in
from .base import Dialog, lock_interface


def mesh_in(context: Context) -> Object | None:
    """The active mesh if it is skinned, or else the largest one of the active armature, a selected one first."""
    if context.object and context.object.type == "ARMATURE":
        meshes = description.skinned_by(context, context.object)
        return max(meshes, key=lambda obj: (obj.select_get(), len(obj.data.vertices)), default=None)
    return context.object if active_mesh(context) and stack.armature_of(context.object) else None


def _listed(names: str) -> list[str]:
    return [*dict.fromkeys(filter(None, map(str.strip, names.split(","))))]


class SculptPose(Dialog):
    """Sculpt on a copy of the mesh, as it should look whenever the bones are as they are now"""

    bl_idname, bl_label = "myoform.sculpt_pose", "Sculpt This Pose"

    name: StringProperty(name="Name", description="For a new pose; by default after its bone", options={"SKIP_SAVE"})
    bones: StringProperty(
        name="Bones",
        description="With commas. By default the selected bones that are turned, or else all that are",
        options={"SKIP_SAVE"},
    )
    part: EnumProperty(
        name="Reads", description="For bones that have no pose yet", items=settings.PARTS, default="BOTH"
    )

    @classmethod
    def applies(cls, context: Context) -> Any:
        return mesh_in(context)

    def run(self, context: Context) -> str:
        obj: Object = mesh_in(context)
        authoring.check_member(obj)
        name = pose_sculpting.find_or_add(
            context, obj, stack.armature_of(obj), self.name, _listed(self.bones), self.part
        )
        lock_interface(context)
        sculpting.begin(context, obj, name)
        if not bpy.app.background:
            # The steps of Sculpt Mode do not record that the copy was made.
            bpy.ops.ed.undo_push(message=self.bl_label)
            bpy.ops.object.mode_set(mode="SCULPT")
        return f'Sculpting "{name}"'


def _system(context: Context) -> Object | None:
    return systems.of(context.object) or systems.of(mesh_in(context))


class DriveBones(Dialog):
    """Have a slider at 1 put bones as they are posed now, on top of their animation. A bone at rest is set free"""

    bl_idname, bl_label = "myoform.drive_bones", "Drive Bones from Slider"

    name: StringProperty(name="Slider", search=lambda _, context, __: _system(context).myoform.system.sliders.keys())
    bones: StringProperty(name="Bones", description="With commas. By default the selected ones", options={"SKIP_SAVE"})

    @classmethod
    def applies(cls, context: Context) -> Any:
        return _system(context) and armature_in(context)

    def run(self, context: Context) -> str:
        system: Object = _system(context)
        armature: Object = armature_in(context)
        settings.check_editable(armature, armature.data)
        if (slider := system.myoform.system.sliders.get(self.name)) is None:
            raise Refusal(f'The system has no slider "{self.name}".')
        if slider.armature:
            raise Refusal(f'A bone drives "{self.name}", and Blender cannot pass that on to other bones.')
        if not armature.visible_get():
            raise Refusal(f'"{armature.name}" is hidden. Show it.')
        if not (names := _listed(self.bones) or [bone.name for bone in context.selected_pose_bones or ()]):
            raise Refusal("Select the bones in Pose Mode, or name them.")
        for name in set(names).difference(armature.pose.bones.keys()):
            raise Refusal(f'"{armature.name}" has no bone "{name}".')
        known, offsets = drives.read(armature), {}
        for bone in (armature.pose.bones[name] for name in names):
            location, turn, scale = bone.matrix_basis.decompose()
            numbers = np.array([*location, *turn.to_exponential_map(), *np.subtract(scale, 1)])
            others = {name: own for name, own in known.get(bone.name, {}).items() if name != self.name}
            offsets[bone.name] = others | ({self.name: numbers} if np.abs(numbers).max() > 1e-6 else {})
            bone.matrix_basis = Matrix()
        drives.write(context, armature, system, offsets)
        return f'"{self.name}" drives {sum(self.name in own for own in offsets.values())} of these bones'


CLASSES = [SculptPose, DriveBones]
