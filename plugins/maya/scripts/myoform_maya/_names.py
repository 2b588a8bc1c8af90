"""Names from files, made fit for Maya."""

import re
from collections.abc import Sequence

# A message names at most this many, so that it fits the editor's status line.
_MAX_LISTED = 8


def legal(name: str, fallback: str) -> str:
    """Letters, digits and underscores only, so that no name is ever read as a path, a pattern or a command."""
    word = re.sub(r"[^A-Za-z0-9_]", "_", name) or fallback
    return f"_{word}" if word[0].isdigit() else word


def leaf(path: str) -> str:
    """A node's own name, without its parents and its namespace."""
    return re.split(r"[|:]", path)[-1]


def listed(names: Sequence[str]) -> str:
    more = f" and {len(names) - _MAX_LISTED} more" if len(names) > _MAX_LISTED else ""
    return ", ".join(names[:_MAX_LISTED]) + more


def node_of(plug: str) -> str:
    return plug.partition(".")[0]


def attribute_of(plug: str) -> str:
    return plug.partition(".")[2]


def element_of(plug: str | None, node: str, array: str) -> int | None:
    """The index, if `plug` is an element of that node's array, or a child of one."""
    found = re.match(rf"{re.escape(node)}\.{array}\[(\d+)\]", plug or "")
    return int(found[1]) if found else None
