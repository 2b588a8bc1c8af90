"""The deformer, and baking."""

from contextlib import ExitStack
from typing import Any

from bpy.props import BoolProperty
from bpy.types import Context, Object

from ...base import baked_actions, frames
from ...ik import baking as ik_baking
from ...ik import playback
from ...shapes import baking
from ...shapes import system as systems
from ...skin import carrier, mirror, stack
from ..selection import active_mesh, armature_in
from . import ik
from .base import Dialog, Operator, lock_interface


def _selected_meshes(context: Context) -> list[Object]:
    """The selected meshes, with the active one first."""
    return list(dict.fromkeys(obj for obj in (context.object, *context.selected_objects) if obj and obj.type == "MESH"))


def _character(context: Context) -> list[Object]:
    """The selected meshes, and those that share a system with them."""
    meshes = _selected_meshes(context)
    for system in filter(None, {systems.of(obj) for obj in (context.object, *meshes)}):
        meshes += systems.members(system)
    return list(dict.fromkeys(meshes))


def _armatures(meshes: list[Object]) -> list[Object]:
    """The armatures that skin these meshes, or that their sliders read."""
    systems_used = filter(None, (obj.myoform.mesh.system for obj in meshes))
    read = (slider.armature for system in systems_used for slider in system.myoform.system.sliders)
    return list(dict.fromkeys(filter(None, (*map(stack.armature_of, meshes), *read))))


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


class Bake(ik.Baking, Dialog):
    """Turn the selected meshes and their IK into ordinary animation, which renders and exports without Myoform"""

    bl_idname, bl_label = "myoform.bake", "Bake"

    every_frame: BoolProperty(
        name="Skinning as Shape Keys",
        description="Store the deformer's result in a shape key for each frame, for formats such as glTF that have "
        "neither dual quaternions nor bendy bones",
    )

    @classmethod
    def applies(cls, context: Context) -> Any:
        return any(map(carrier.is_live, _character(context)))

    def run(self, context: Context) -> str:
        meshes, numbers = [*filter(carrier.is_live, _character(context))], self.frames(context)
        rigs, shot = (
            [each for each in _armatures(meshes) if playback.is_live(each)],
            frames.shot(context.scene, numbers),
        )
        baking.check(meshes)
        for armature in rigs:
            ik_baking.check(armature)
        # IK is baked first, because sliders read the bones and the baked solve may differ from the live one.
        with ExitStack() as bakes:
            begun = (ik_baking.baking(context, each, numbers, is_smooth=self.smooth, is_whole=True) for each in rigs)
            reports = list(map(bakes.enter_context, begun))
            baking.bake(context, meshes, shot, every_frame=self.every_frame)
        for armature, report in zip(rigs, reports, strict=True):
            ik.warn_of_residual(self, context, armature, report)
        rest = f", and keyed the rest of frames {shot[0]} to {shot[-1]} as it played" * (shot != numbers)
        return ". ".join([f"Baked {len(numbers)} frames{rest}", *map(str, reports)])


class GoLive(Operator):
    """Take back the bake, keep what was keyed since, and mend any part of the set-up that was removed by hand"""

    bl_idname, bl_label = "myoform.go_live", "Go Live"

    @staticmethod
    def meshes(context: Context) -> list[Object]:
        return [obj for obj in _character(context) if obj.myoform.mesh.system or obj.myoform.mesh.armature]

    @classmethod
    def rigs(cls, context: Context) -> list[Object]:
        found = dict.fromkeys([armature_in(context), *_armatures(cls.meshes(context))])
        return [each for each in found if each and each.myoform.ik.baked]

    @classmethod
    def applies(cls, context: Context) -> Any:
        return cls.meshes(context) or cls.rigs(context)

    def invoke(self, context: Context, event: Any) -> Any:
        owners = [*self.rigs(context), *(obj.data.shape_keys for obj in self.meshes(context))]
        if not (count := sum(len(baked_actions.stranded(owner)) for owner in owners)):
            return self.execute(context)
        message = f"Baked channels with polish: {count}. It will stop playing, and be kept in an action."
        return context.window_manager.invoke_confirm(self, event, message=message, confirm_text=self.bl_label)

    def run(self, context: Context) -> None:
        meshes, rigs = self.meshes(context), self.rigs(context)
        for obj in meshes:
            baking.check_can_go_live(obj)
        for armature in rigs:
            ik_baking.check_can_go_live(armature)
        for obj in meshes:
            self.warn(baking.go_live(obj))
        for armature in rigs:
            self.warn(ik_baking.go_live(armature))
        context.scene.frame_set(context.scene.frame_current, subframe=context.scene.frame_subframe)


CLASSES = [TakeOver, GiveBack, ApplyMirror, Bake, GoLive]
