"""What the panels share."""

import textwrap
from typing import Any

import bpy
from bpy.types import Context, UILayout


def paragraph(layout: UILayout, context: Context, text: str, icon: str) -> None:
    """Draws text as several labels, because a label does not wrap."""
    column, width = layout.column(align=True), context.region.width / (context.preferences.system.ui_scale or 1)
    for number, line in enumerate(textwrap.wrap(text, max(int(width / 6.3) - 14, 12))):
        column.label(text=line, icon="BLANK1" if number else icon)


def button(layout: UILayout, name: str, values: dict[str, Any] | None = None, **look: Any) -> None:
    operator = layout.operator(f"myoform.{name}", **look)
    for key, value in (values or {}).items():
        setattr(operator, key, value)


def current(items: Any, index: int) -> Any:
    return items[index] if 0 <= index < len(items) else None


class Panel(bpy.types.Panel):
    bl_space_type, bl_region_type, bl_category = "VIEW_3D", "UI", "Myoform"

    @classmethod
    def applies(cls, context: Context) -> bool:
        raise NotImplementedError

    @classmethod
    def poll(cls, context: Context) -> bool:
        # Panels are hidden during a render. Drawing them would share the solvers with the render's thread, and Blender
        # forbids that thread's writes while it draws.
        return not bpy.app.is_job_running("RENDER") and cls.applies(context)
