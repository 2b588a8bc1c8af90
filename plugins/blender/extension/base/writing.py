"""Setting a property from a render.

Blender forbids writes while it draws a panel. That is one flag for all threads, so it stops a render's handlers at
random, and can stay set. It is lifted while a property's update runs, and the window manager is exempt.
"""

from typing import Any

import bpy

_pending: list[tuple[Any, str, Any]] = []


def set_property(owner: Any, name: str, value: Any) -> None:
    try:
        setattr(owner, name, value)
    except AttributeError:
        _pending.append((owner, name, value))
        bpy.data.window_managers[0].myoform_writes = True


def _write(_: Any, __: Any) -> None:
    while _pending:
        setattr(*_pending.pop())


def register() -> None:
    bpy.types.WindowManager.myoform_writes = bpy.props.BoolProperty(update=_write, options={"HIDDEN"})


def unregister() -> None:
    del bpy.types.WindowManager.myoform_writes
