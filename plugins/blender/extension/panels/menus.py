"""The entries in the File > Import and File > Export menus."""

import bpy
from bpy.types import Context

from .layout import button


def _draw_import(menu: bpy.types.Menu, _: Context) -> None:
    button(menu.layout, "import_rig", text="Myoform Rig (.myo)")
    button(menu.layout, "retarget", text="Motion, Retargeted (.bvh, .fbx, .glb)")
    button(menu.layout, "import_take", text="Face Take (.csv)")
    button(menu.layout, "import_combinations", text="Shape Combinations (.smpx, .json)")


def _draw_export(menu: bpy.types.Menu, _: Context) -> None:
    button(menu.layout, "export_rig", text="Myoform Rig (.myo)")
    button(menu.layout, "export_combinations", text="Shape Combinations (.smpx, .json)")


ENTRIES = [(bpy.types.TOPBAR_MT_file_import, _draw_import), (bpy.types.TOPBAR_MT_file_export, _draw_export)]
