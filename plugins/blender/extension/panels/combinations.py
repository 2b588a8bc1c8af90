"""The panels for shape combinations."""

import json
from fnmatch import fnmatchcase
from typing import Any, ClassVar

import bpy
from bpy.types import Context, Object, UILayout

from .. import live
from ..base import library
from ..shapes import auditing
from ..shapes import system as systems
from ..skin import carrier
from .layout import Panel, button, current, paragraph
from .operators.combinations import MODES

# More active shapes or findings than this are counted but not listed.
_MAX_ACTIVE = 20


def _definition(context: Context) -> systems.Definition | None:
    system = systems.of(context.object)
    try:
        return systems.definition_of(system) if system and not library.PROBLEM else None
    except library.ERRORS:
        return None


class MYOFORM_UL_sliders(bpy.types.UIList):
    only_active: bpy.props.BoolProperty(name="Only Active", description="Hide the sliders that are at 0")

    def draw_item(self, _: Context, layout: UILayout, data: Any, item: Any, icon: int, owner: Any, index: str) -> None:
        # The label gives the user somewhere to click on the row. It shows the group only if there are several, because
        # that takes room from the name.
        system, is_grouped = data.id_data, any(each.group != item.group for each in data.sliders)
        row = layout.split(factor=0.24, align=True) if is_grouped else layout.row(align=True)
        label = row.row()
        label.active = False
        label.label(**{"text": item.group, "translate": False} if is_grouped else {"icon": "DOT"})
        if item.name in system:
            row = row.row(align=True)
            row.prop(system, systems.slider_path(item.name), text=item.name, slider=True, translate=False)
            if item.armature:
                row.label(icon="BONE_DATA")

    def draw_filter(self, _: Context, layout: UILayout) -> None:
        row = layout.row(align=True)
        row.prop(self, "filter_name", text="", icon="VIEWZOOM")
        row.prop(self, "only_active", text="", icon="RADIOBUT_ON")

    def filter_items(self, _: Context, data: Any, name: str) -> tuple[list[int], list[int]]:
        """Filters by a slider's name or its group's, and sorts by group."""
        sliders, pattern = getattr(data, name)[:], f"*{self.filter_name.lower()}*"
        shown = [
            any(fnmatchcase(text.lower(), pattern) for text in (each.name, each.group))
            and not (self.only_active and not data.id_data.get(each.name))
            for each in sliders
        ]
        order = bpy.types.UI_UL_list.sort_items_helper(list(enumerate(sliders)), lambda pair: pair[1].group.lower())
        return [self.bitflag_filter_item * each for each in shown], order


class MYOFORM_UL_correctives(bpy.types.UIList):
    def draw_item(self, _: Context, layout: UILayout, data: Any, item: Any, icon: int, owner: Any, index: str) -> None:
        layout.label(text=item.name, icon="SHAPEKEY_DATA" if item.kind == "combo" else "CURVE_PATH", translate=False)


class MYOFORM_MT_system(bpy.types.Menu):
    bl_label = "Combinations"

    def draw(self, _: Context) -> None:
        layout = self.layout
        layout.operator_context = "INVOKE_DEFAULT"
        files = ("import_take", "import_combinations", "export_combinations")
        for names in [("split", "mirror", "join"), ("add_sculpts", "set_neutral"), files]:
            for name in names:
                button(layout, name)
            layout.separator()
        button(layout, "remove_combinations", icon="X")


def _controller_buttons(column: UILayout, kind: str, name: str) -> None:
    which = {"kind": kind.upper(), "name": name}
    button(column, "delete", which, text="", icon="REMOVE")
    column.separator()
    button(column, "rename", which | {"new_name": name}, text="", icon="GREASEPENCIL")
    button(column, "add_in_between", which, text="", icon="KEYFRAME")


class MYOFORM_PT_combinations(Panel):
    bl_label = "Combinations"

    @classmethod
    def applies(cls, context: Context) -> bool:
        return bool(context.object and (context.object.type == "MESH" or systems.of(context.object)))

    def draw(self, context: Context) -> None:
        obj, system = context.object, systems.of(context.object)
        if obj.type == "MESH" and obj.myoform.sculpt.pose:
            self.draw_sculpt(context, obj)
        elif system:
            self.draw_sliders(context, system)
        else:
            column = self.layout.column()
            button(column, "build", icon="SHAPEKEY_DATA")
            button(column, "import_combinations", icon="IMPORT")
            button(column, "add_slider", icon="ADD")
            if carrier.find(obj) and (not carrier.is_absolute(obj) or obj.myoform.mesh.driven_keys != "[]"):
                button(column, "remove_combinations", icon="X")

    def draw_sculpt(self, context: Context, obj: Object) -> None:
        pose = json.loads(obj.myoform.sculpt.pose)
        sliders = ", ".join(f"{name} {value:.2f}" for name, value in pose["sliders"].items() if round(value, 2))
        paragraph(self.layout, context, f"Sculpting {pose['shape'] or 'the mesh'} at {sliders}", "SCULPTMODE_HLT")
        row = self.layout.row()
        button(row, "commit_sculpt", icon="CHECKMARK")
        button(row, "cancel_sculpt", icon="X")
        button(self.layout, "commit_sculpt", {"carry_through": True}, text="Commit, and Carry Through to Combos")

    def draw_sliders(self, context: Context, system: Object) -> None:
        layout, own = self.layout, system.myoform.system
        row = layout.row()
        row.template_list("MYOFORM_UL_sliders", "", own, "sliders", own, "active_slider", rows=9)
        column = row.column(align=True)
        button(column, "add_slider", text="", icon="ADD")
        if slider := current(own.sliders, own.active_slider):
            _controller_buttons(column, "slider", slider.name)
            button(column, "set_group", {"pattern": slider.name, "group": slider.group}, text="", icon="GROUP")
            button(column, "drive_from_bone", {"name": slider.name}, text="", icon="BONE_DATA")
        column.separator()
        column.menu("MYOFORM_MT_system", text="", icon="DOWNARROW_HLT")
        if slider and slider.armature:
            box = layout.box().column()
            box.use_property_split = True
            for name in ("bone", "reference"):
                box.prop_search(slider, name, slider.armature.data, "bones")
            if not slider.is_example:
                box.row().prop(slider, "range")
        row = layout.row(align=True)
        button(row, "sculpt", icon="SCULPTMODE_HLT")
        button(row, "pose_sliders", text="", icon="LOOP_BACK")
        if definition := _definition(context):
            row = layout.row(align=True)
            for mode, label, _ in MODES:
                button(row, "set_mode", {"mode": mode}, text=label, depress=definition.mode == mode.lower())


class _SystemPanel(Panel):
    bl_parent_id = "MYOFORM_PT_combinations"

    @classmethod
    def applies(cls, context: Context) -> bool:
        return bool(_definition(context)) and not context.object.myoform.sculpt.pose


class MYOFORM_PT_active(_SystemPanel):
    bl_label = "Active Now"

    def draw(self, context: Context) -> None:
        definition, values = _definition(context), live.slider_values(systems.of(context.object))
        active = definition.active(values) if definition and values is not None else []
        column = self.layout.column(align=True)
        for shape, weight in active[:_MAX_ACTIVE]:
            row = column.split(factor=0.7, align=True)
            row.label(text=shape, translate=False)
            row = row.row(align=True)
            row.label(text=f"{weight:.2f}")
            button(row, "sculpt", {"shape": shape}, text="", icon="SCULPTMODE_HLT", emboss=False)
        if not 0 < len(active) <= _MAX_ACTIVE:
            column.label(text=f"and {len(active) - _MAX_ACTIVE} more" if active else "Nothing")


class MYOFORM_PT_correctives(_SystemPanel):
    bl_label = "Correctives"
    bl_options: ClassVar[set[str]] = {"DEFAULT_CLOSED"}

    def draw(self, context: Context) -> None:
        system: Object = systems.of(context.object)
        own, row, definition = system.myoform.system, self.layout.row(), _definition(context)
        row.template_list("MYOFORM_UL_correctives", "", own, "correctives", own, "active_corrective", rows=5)
        column = row.column(align=True)
        button(column, "add_traversal", text="", icon="ADD")
        if definition and (entry := current(own.correctives, own.active_corrective)):
            _controller_buttons(column, entry.kind, entry.name)
            for controller in definition.controllers:
                for shape, _ in (
                    controller.keys if (controller.kind, controller.name) == (entry.kind, entry.name) else ()
                ):
                    button(self.layout, "pose_sliders", {"shape": shape}, text=f"Go to {shape}", translate=False)


class MYOFORM_PT_audit(_SystemPanel):
    bl_label = "Audit"

    def draw(self, context: Context) -> None:
        button(self.layout, "audit", icon="VIEWZOOM")
        findings, column = auditing.findings(systems.of(context.object)), self.layout.column(align=True)
        for index, finding in enumerate((findings or [])[:_MAX_ACTIVE]):
            row = column.split(factor=0.8, align=True)
            button(row, "fix_finding", {"index": index}, text=finding.shape, translate=False)
            row.label(text=f"{finding.score:.0f}")
        if findings is not None and not 0 < len(findings) <= _MAX_ACTIVE:
            column.label(text=f"and {len(findings) - _MAX_ACTIVE} more" if findings else "Nothing is broken")


CLASSES = [MYOFORM_UL_sliders, MYOFORM_UL_correctives, MYOFORM_MT_system]
CLASSES += [MYOFORM_PT_combinations, MYOFORM_PT_active, MYOFORM_PT_correctives, MYOFORM_PT_audit]
