"""The panel for skinning and delta mush."""

from bpy.types import Context, Object

from ..base import library
from ..shapes import baking
from ..skin import carrier, stack
from .layout import Panel, button, paragraph
from .selection import active_mesh


class MYOFORM_PT_deformer(Panel):
    bl_label = "Deformer"

    @classmethod
    def applies(cls, context: Context) -> bool:
        return bool(active_mesh(context))

    def draw(self, context: Context) -> None:
        layout, obj = self.layout, context.object
        own = obj.myoform.mesh
        layout.use_property_split, layout.use_property_decorate, layout.enabled = True, False, not own.baked
        if not (own.armature or carrier.is_absolute(obj)):
            self.draw_offer(context, obj)
            return
        layout.prop(own, "method")
        if own.method == "BLENDED":
            layout.prop_search(own, "blend_group", obj, "vertex_groups")
        layout.prop(own, "use_mush")
        if own.use_mush:
            column = layout.column(align=True)
            column.prop(own, "mush_iterations")
            column.prop(own, "mush_strength")
            layout.prop_search(own, "mush_group", obj, "vertex_groups")
        if baking.needs_frame_keys(obj):
            paragraph(layout, context, "This bakes to a shape key for each frame.", "INFO")
        button(layout, "remove_deformer", text="Remove", icon="X")

    def draw_offer(self, context: Context, obj: Object) -> None:
        try:
            stack.check_take_over(obj)
        except library.ERRORS as refusal:
            paragraph(self.layout, context, str(refusal), "INFO")
            if [each.type for each in stack.ahead_of_armature(obj)[:1]] == ["MIRROR"]:
                button(self.layout, "apply_mirror", icon="MOD_MIRROR")
        else:
            button(self.layout, "add_deformer", icon="MOD_ARMATURE")


CLASSES = [MYOFORM_PT_deformer]
