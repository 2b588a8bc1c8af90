"""Myoform in Blender. The library does the mathematics; the extension reads its inputs and shows its results.

Each package imports only from those listed before it: base, skin, shapes, ik, files, live, panels.
"""

import bpy

from . import panels
from .base import library, settings, writing
from .live import handlers
from .panels import menus
from .skin import carrier

_CLASSES = [*settings.CLASSES, *panels.CLASSES]


def register() -> None:
    for each in _CLASSES:
        bpy.utils.register_class(each)
    bpy.types.Object.myoform = bpy.props.PointerProperty(type=settings.ObjectSettings, override=settings.OVERRIDABLE)
    for menu, draw in menus.ENTRIES:
        menu.append(draw)
    writing.register()
    if not library.PROBLEM:
        carrier.register()
    handlers.start()


def unregister() -> None:
    handlers.stop()
    if not library.PROBLEM:
        carrier.unregister()
    writing.unregister()
    for menu, draw in menus.ENTRIES:
        menu.remove(draw)
    del bpy.types.Object.myoform
    for each in reversed(_CLASSES):
        bpy.utils.unregister_class(each)
