"""The deformer, and baking."""

from typing import Any

from bpy.props import BoolProperty
from bpy.types import Context, Object

from ...ik import baking as ik_baking
from ...ik import playback
from ...shapes import baking
from ...shapes import system as systems
from ...skin import carrier, mirror, stack
from ..selection import active_mesh, armature_in
from . import ik
from .base import Dialog, FrameRange, Operator, lock_interface


def _selected_meshes(context: Context) -> list[Object]:
    """The selected meshes, with the active one first."""
    return list(dict.fromkeys(obj for obj in (context.object, *context.selected_objects) if obj and obj.type == "MESH"))


def _character(context: Context) -> list[Object]:
    """The selected meshes, and those that share a system with them."""
    meshes = _selected_meshes(context)
    for system in filter(None, {systems.of(obj) for obj in (context.object, *meshes)}):
        meshes += systems.members(system)
    return list(dict.fromkeys(meshes))


class _OnMesh:
    @classmethod
    def applies(cls, context: Context) -> Any:
        return active_mesh(context)


class TakeOver(_OnMesh, Operator):
    """Skin the selected meshes with Myoform in place of their Armature modifiers, from the vertex groups they have"""

    bl_idname, bl_label = "myoform.add_deformer", "Take Over Skinning"

    def run(self, context: Context) -> str:
        active, *others = _selected_meshes(context)
        meshes = [active, *(obj for obj in others if stack.armature_modifiers(obj))]
        for obj in meshes:
            stack.check_take_over(obj)
        for obj in meshes:
            stack.take_over(obj)
        lock_interface(context)
        return "The skinning now needs Myoform, until it is baked or removed"


class GiveBack(_OnMesh, Operator):
    """Hand the skinning back to the Armature modifier, as it was"""

    bl_idname, bl_label = "myoform.remove_deformer", "Remove Deformer"
    needs_library = False

    @classmethod
    def applies(cls, context: Context) -> Any:
        obj = active_mesh(context)
        return obj and not obj.myoform.mesh.baked and (obj.myoform.mesh.armature or carrier.is_absolute(obj))

    def run(self, context: Context) -> None:
        stack.give_back(context.object)


class ApplyMirror(_OnMesh, Operator):
    """Apply the Mirror modifier, and keep the shape keys with their drivers and animation"""

    bl_idname, bl_label = "myoform.apply_mirror", "Apply Mirror"

    def run(self, context: Context) -> None:
        stack.check_mesh(context.object)
        mirror.apply(context, context.object)


class Bake(FrameRange, Dialog):
    """Turn the selected meshes and their IK into ordinary animation, which renders and exports without Myoform"""

    bl_idname, bl_label = "myoform.bake", "Bake"

    every_frame: BoolProperty(
        name="Skinning as Shape Keys",
        description="Store the deformer's result in a shape key for each frame, for formats such as glTF that have "
        "neither dual quaternions nor bendy bones",
    )

    @classmethod
    def applies(cls, context: Context) -> Any:
        return any(map(carrier.find, _character(context)))

    def run(self, context: Context) -> str:
        meshes, numbers = [obj for obj in _character(context) if carrier.find(obj)], self.frames(context)
        baking.check(meshes)
        # IK is baked first, because sliders read the bones and the baked solve may differ from the live one.
        rigs = [each for each in set(map(stack.armature_of, meshes)) if each and playback.is_live(each)]
        jumps = [ik.bake(self, context, armature, numbers) for armature in rigs]
        baking.bake(context, meshes, numbers, every_frame=self.every_frame)
        return ". ".join([f"Baked {len(numbers)} frames", *jumps])


class GoLive(Operator):
    """Take back the bake, and mend any part of the set-up that was removed by hand"""

    bl_idname, bl_label = "myoform.go_live", "Go Live"

    @staticmethod
    def meshes(context: Context) -> list[Object]:
        return [obj for obj in _character(context) if obj.myoform.mesh.system or obj.myoform.mesh.armature]

    @classmethod
    def applies(cls, context: Context) -> Any:
        return cls.meshes(context) or ((armature := armature_in(context)) and armature.myoform.ik.baked)

    def run(self, context: Context) -> None:
        for obj in self.meshes(context):
            baking.go_live(obj)
        if armature := armature_in(context):
            ik_baking.go_live(armature)
            context.scene.frame_set(context.scene.frame_current)


CLASSES = [TakeOver, GiveBack, ApplyMirror, Bake, GoLive]
