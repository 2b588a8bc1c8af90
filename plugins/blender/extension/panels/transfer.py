"""The panel that shows when there is a mesh to transfer to."""

from bpy.types import Context

from .layout import Panel, button, paragraph
from .operators.transfer import targets


class MYOFORM_PT_transfer(Panel):
    bl_label = "Transfer"

    @classmethod
    def applies(cls, context: Context) -> bool:
        return bool(targets(context))

    def draw(self, context: Context) -> None:
        names = ", ".join(obj.name for obj in targets(context))
        paragraph(self.layout, context, f"From {context.object.name} to {names}", "INFO")
        button(self.layout, "transfer", icon="MOD_DATA_TRANSFER")


CLASSES = [MYOFORM_PT_transfer]
