"""Undo steps, and taking back the changes of one that fails.

Maya does not say what `undo` does inside an open chunk, which is where a menu's callback runs. So each change notes
its own inverse here, and a change that has none waits until all else has succeeded.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from maya import cmds

__all__ = ["load_plugin", "transaction", "trial", "unrecorded"]


@dataclass
class _Journal:
    inverses: list[Callable[[], object]] = field(default_factory=list)
    deferred: list[Callable[[], object]] = field(default_factory=list)
    # The nodes that it has made, whose values need no inverse.
    made: set[str] = field(default_factory=set)

    def take_back(self) -> None:
        for inverse in reversed(self.inverses):
            inverse()


# The innermost is last.
_open: list[_Journal] = []


def load_plugin() -> None:
    cmds.loadPlugin("myoform", quiet=True)


@contextmanager
def _recording() -> Iterator[_Journal]:
    _open.append(journal := _Journal())
    try:
        yield journal
    except BaseException:
        journal.take_back()
        raise
    finally:
        _open.pop()


@contextmanager
def transaction(name: str) -> Iterator[None]:
    """One undo step, whose changes are taken back if it raises. It may be a part of another."""
    load_plugin()
    cmds.undoInfo(openChunk=True, chunkName=name)
    try:
        with _recording() as journal:
            yield
        if _open:
            _open[-1].inverses += journal.inverses
            _open[-1].deferred += journal.deferred
        else:
            for change in journal.deferred:
                change()
    finally:
        cmds.undoInfo(closeChunk=True)


@contextmanager
def unrecorded() -> Iterator[None]:
    """Changes that stay out of the undo queue."""
    was_on = bool(cmds.undoInfo(query=True, state=True))
    cmds.undoInfo(stateWithoutFlush=False)
    try:
        yield
    finally:
        cmds.undoInfo(stateWithoutFlush=was_on)


@contextmanager
def trial() -> Iterator[None]:
    """Changes that are made to measure something, and are always taken back."""
    with unrecorded():
        with _recording() as journal:
            yield
        journal.take_back()


def on_failure(inverse: Callable[..., object], *arguments: Any, **flags: Any) -> None:
    if _open:
        _open[-1].inverses.append(partial(inverse, *arguments, **flags))


def on_success(change: Callable[[], object]) -> None:
    if _open:
        _open[-1].deferred.append(change)
    else:
        change()


def note_made(node: str) -> None:
    if _open:
        _open[-1].made.add(node)


def needs_inverse(node: str) -> bool:
    return bool(_open) and node not in _open[-1].made


def words(result: Any) -> list[Any]:
    """Returns a command's result as a list. Maya answers `None` in place of an empty one."""
    return list(result or ())
