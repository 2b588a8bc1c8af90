"""The top panel, which says whether a mesh is live or baked and what is wrong with it."""

import bpy
from bpy.types import Context

from .. import live
from ..base import library
from ..shapes import system as systems
from ..skin import carrier, stack
from .layout import Panel, button, paragraph
from .selection import active_mesh

_LIVE = "Live: without Myoform this mesh is only skinned, and turns magenta if it needs more. Bake to share it."


def _redraw_after_render() -> float | None:
    """A timer, because Blender does not draw a viewport again when it unlocks the interface."""
    if bpy.app.is_job_running("RENDER"):
        return 0.5
    for area in (area for window in bpy.context.window_manager.windows for area in window.screen.areas):
        area.tag_redraw()
    return None


class MYOFORM_PT_status(Panel):
    bl_label = "Myoform"

    @classmethod
    def poll(cls, context: Context) -> bool:
        return True

    def draw(self, context: Context) -> None:
        if bpy.app.is_job_running("RENDER"):
            self.layout.label(text="Rendering")
            if not bpy.app.timers.is_registered(_redraw_after_render):
                bpy.app.timers.register(_redraw_after_render)
            return
        layout, obj, system = self.layout, active_mesh(context), systems.of(context.object)
        meshes = [obj] if obj else systems.members(system) if system else []
        problems = {library.PROBLEM, *map(live.problem, meshes), *map(stack.problem, meshes)} - {""}
        for problem in sorted(problems):
            box = layout.box()
            box.alert = True
            paragraph(box, context, problem, "ERROR")
        is_live, is_baked = any(map(carrier.is_live, meshes)), any(each.myoform.mesh.baked for each in meshes)
        if is_baked:
            paragraph(layout, context, "Baked: this mesh plays without Myoform.", "CHECKMARK")
        elif is_live:
            paragraph(layout, context, _LIVE, "INFO")
            layout.operator("myoform.bake", icon="RENDER_ANIMATION")
            if not context.scene.render.use_lock_interface:
                paragraph(layout, context, "A render can crash while the interface is unlocked.", "ERROR")
                layout.prop(context.scene.render, "use_lock_interface")
        elif not context.object:
            layout.label(text="Select a mesh or an armature")
        if is_baked or (problems and meshes):
            layout.operator("myoform.go_live", icon="PLAY")
        row = layout.row(align=True)
        button(row, "retarget", text="Retarget", icon="IMPORT")
        button(row, "export_rig", icon="EXPORT")


CLASSES = [MYOFORM_PT_status]
