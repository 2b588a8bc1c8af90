"""Sets properties from a render's thread.

Blender forbids writes while it draws a panel. It does so with one flag for all threads, which stops a render's handlers
at random and can stay set. Writes to the window manager are always allowed, and the flag is lifted while a property's
update callback runs. So a refused write is repeated in the callback of a window manager's property.
"""

from collections.abc import Callable
from typing import Any

import bpy

_pending: list[Callable[[], object]] = []


def call(write: Callable[[], object]) -> None:
    """Runs something that writes, and that can be run again from its beginning."""
    try:
        write()
    except AttributeError:
        _pending.append(write)
        bpy.data.window_managers[0].myoform_writes = True


def set_property(owner: Any, name: str, value: Any) -> None:
    call(lambda: setattr(owner, name, value))


def _write(_: Any, __: Any) -> None:
    while _pending:
        _pending.pop()()


def register() -> None:
    bpy.types.WindowManager.myoform_writes = bpy.props.BoolProperty(update=_write, options={"HIDDEN"})


def unregister() -> None:
    del bpy.types.WindowManager.myoform_writes
