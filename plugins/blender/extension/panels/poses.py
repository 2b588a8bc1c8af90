"""The panel for pose correctives and driven bones."""

from bpy.types import Context

from .layout import Panel, button
from .operators.poses import mesh_in


class MYOFORM_PT_poses(Panel):
    bl_label = "Poses"

    @classmethod
    def applies(cls, context: Context) -> bool:
        return bool(mesh_in(context))

    def draw(self, _: Context) -> None:
        column = self.layout.column()
        button(column, "sculpt_pose", icon="SCULPTMODE_HLT")
        button(column, "drive_bones", icon="BONE_DATA")


CLASSES = [MYOFORM_PT_poses]
