"""The panel for IK."""

from typing import Any

import bpy
from bpy.types import Context, Object, UILayout

from .. import live
from ..ik import playback, setup
from .layout import Panel, button, current, paragraph
from .selection import armature_in

# Contacts beyond this number are not listed.
_MAX_CONTACTS = 6


class MYOFORM_UL_goals(bpy.types.UIList):
    def draw_item(self, _: Context, layout: UILayout, data: Any, item: Any, icon: int, owner: Any, index: str) -> None:
        row = layout.row(align=True)
        if not item.target:
            row.label(text=item.name, icon="ERROR", translate=False)
            return
        # A label, so that there is somewhere to click on the row.
        row.label(icon="DOT")
        row = row.split(factor=0.68, align=True)
        row.prop(item.target.myoform.goal, "blend", text=item.name.removeprefix("ORG-"), translate=False)
        row = row.row(align=True)
        for name in ("switch_to_fk", "switch_to_ik"):
            button(row, name, {"bone": item.name})


class MYOFORM_PT_ik(Panel):
    bl_label = "Collision-Free IK"

    @classmethod
    def applies(cls, context: Context) -> bool:
        return bool(armature_in(context))

    def draw(self, context: Context) -> None:
        armature: Object = armature_in(context)
        layout, own = self.layout, armature.myoform.ik
        if not own.setup:
            button(layout, "set_up_ik", icon="CON_KINEMATIC")
            return
        if playback.is_live(armature):
            self.draw_live(context, armature)
            if ranges := ", ".join(f"{first} to {last}" for first, last in playback.baked_ranges(armature)):
                paragraph(layout, context, f"Baked on frames {ranges}, and live on the others.", "CHECKMARK")
                button(layout, "go_live", icon="PLAY")
        else:
            paragraph(layout, context, "Baked: the rig plays without Myoform.", "CHECKMARK")
            button(layout, "go_live", icon="PLAY")
        button(layout, "remove_ik", text="Remove", icon="X")

    def draw_live(self, context: Context, armature: Object) -> None:
        layout, own = self.layout, armature.myoform.ik
        if problem := live.problem(armature):
            box = layout.box()
            box.alert = True
            paragraph(box, context, problem, "ERROR")
        row = layout.row()
        row.template_list("MYOFORM_UL_goals", "", own, "goals", own, "active_goal", rows=5)
        column = row.column(align=True)
        button(column, "add_goal", text="", icon="ADD")
        button(column, "remove_goal", text="", icon="REMOVE")
        if goal := current(own.goals, own.active_goal):
            for name, switch in [("target", "use_rotation"), ("pole", "use_pole")]:
                row = layout.split(factor=0.68)
                row.prop(goal, name, text="")
                if goal.target:
                    row.prop(goal.target.myoform.goal, switch)
        self.draw_solution(context, armature)
        column = layout.column(align=True)
        column.prop(own, "keep_out")
        column.prop(own, "use_spine")
        for obstacle in (each for each in own.obstacles if each.object):
            row = layout.split(factor=0.68, align=True)
            row.prop(obstacle, "object", text="")
            row.prop(obstacle, "kind", text="")
        layout.operator_menu_enum("myoform.add_obstacle", "kind", icon="MESH_UVSPHERE")
        row = layout.row(align=True)
        if own.spheres:
            row.prop(own.spheres, "hide_viewport", text="Spheres", invert_checkbox=True, icon="HIDE_OFF")
        button(row, "set_up_ik", text="Refit", icon="FILE_REFRESH")
        paragraph(layout, context, "Without Myoform the rig plays without this IK.", "INFO")
        button(layout, "bake_ik", icon="RENDER_ANIMATION")

    def draw_solution(self, context: Context, armature: Object) -> None:
        solution, lines = live.ik_solution(armature), []
        if not solution or not solution.moves:
            return
        millimetres = 1000 * armature.matrix_world.median_scale * context.scene.unit_settings.scale_length
        chain_to_root, pairs = (
            solution.solver.joints.chain_to_root,
            [*solution.contacts, *(pair[::-1] for pair in solution.contacts)],
        )
        for goal, distance in zip(armature.myoform.ik.goals, solution.outcome.distances, strict=False):
            if goal.target and goal.target.myoform.goal.blend:
                top = (setup.limb_of(armature, goal) or [goal.name])[0]
                others = sorted(
                    {other for own, other in pairs if top in chain_to_root(own) and top not in chain_to_root(other)}
                )
                pressing = f", pressing against {', '.join(others)}" * bool(others)
                lines.append(
                    (
                        f"{goal.name}: {distance * millimetres:.1f} mm off{pressing}",
                        "CON_TRACKTO" if others else "BLANK1",
                    )
                )
        if not lines:
            lines = [
                (f"{own} presses against {other}", "CON_TRACKTO") for own, other in solution.contacts[:_MAX_CONTACTS]
            ]
        if solution.outcome.status == "overlapping":
            lines.append((f"An overlap of {solution.outcome.depth * millimetres:.1f} mm is left", "ERROR"))
        box = self.layout.box() if lines else None
        for text, icon in lines:
            paragraph(box, context, text.replace("ORG-", ""), icon)


CLASSES = [MYOFORM_UL_goals, MYOFORM_PT_ik]
