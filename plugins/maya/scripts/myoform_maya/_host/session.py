"""Time, the selection, and the user."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, Literal

from maya import cmds
from maya.api import OpenMaya as om

from .journal import on_failure, words

__all__ = ["ask_file", "frames_per_second", "select", "selected", "up_axis", "visit", "watch"]


def frames_per_second() -> float:
    return float(om.MTime(1.0, om.MTime.kSeconds).asUnits(om.MTime.uiUnit()))


def visit(frames: Iterable[int]) -> Iterator[int]:
    """Evaluates the scene at each frame, and then returns to the current one."""
    now: Any = cmds.currentTime(query=True)
    try:
        for frame in frames:
            cmds.currentTime(frame)
            yield frame
    finally:
        cmds.currentTime(now)


def up_axis() -> Literal["y", "z"]:
    return "z" if str(cmds.upAxis(query=True, axis=True)) == "z" else "y"


def selected() -> list[str]:
    return words(cmds.ls(selection=True, long=True, objectsOnly=True))


def set_selection(items: Sequence[str]) -> None:
    if items:
        cmds.select(*items, replace=True, noExpand=True)
    else:
        cmds.select(clear=True)


def select(nodes: Sequence[str]) -> None:
    on_failure(set_selection, words(cmds.ls(selection=True, long=True)))
    set_selection(nodes)


def ask_file(patterns: str, *, to_write: bool) -> list[str]:
    """Asks the user for a file. The result is empty if they cancel."""
    return words(cmds.fileDialog2(fileFilter=patterns, fileMode=0 if to_write else 1))


def watch(notify: Callable[[], None]) -> Callable[[], None]:
    """Calls `notify` after undo, redo, a change of time and another scene. Returns the function that ends this."""
    untyped: Any = cmds
    events = ("Undo", "Redo", "timeChanged", "SceneOpened", "NewSceneOpened")
    jobs = [untyped.scriptJob(event=[event, notify]) for event in events]

    def stop() -> None:
        while jobs:
            untyped.scriptJob(kill=jobs.pop(), force=True)

    return stop
