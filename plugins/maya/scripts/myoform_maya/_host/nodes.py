"""Finding, making and deleting nodes."""

import myoform
from maya import cmds

from .._names import legal
from .journal import note_made, on_failure, on_success, words

__all__ = ["children", "create", "delete", "find", "ik_handles", "is_editable", "kind", "nodes", "parent", "rename"]


def find(name: str) -> str:
    found = words(cmds.ls(name, long=True))
    if len(found) != 1:
        raise myoform.Error(f"{name}: {len(found) or 'no'} nodes have this name")
    return str(found[0])


def kind(node: str) -> str:
    return str(cmds.nodeType(node))


def nodes(of_kind: str) -> list[str]:
    return words(cmds.ls(exactType=of_kind, long=True))


def is_editable(node: str) -> bool:
    return not (cmds.referenceQuery(node, isNodeReferenced=True) or any(words(cmds.lockNode(node, query=True))))


def create(of_kind: str, name: str, parent: str | None = None) -> str:
    if parent:
        made = str(cmds.createNode(of_kind, name=legal(name, of_kind), skipSelect=True, parent=parent))
    else:
        made = str(cmds.createNode(of_kind, name=legal(name, of_kind), skipSelect=True))
    if "dagNode" in words(cmds.nodeType(of_kind, isTypeName=True, inherited=True)):
        made = f"{parent or ''}|{made.rpartition('|')[2]}"
    note_made(made)
    on_failure(cmds.delete, made)
    return made


def delete(node: str) -> None:
    """Frees the node's name at once, and deletes it when the transaction has succeeded."""
    doomed = rename(node, "myoformDeleted")
    on_success(lambda: cmds.delete(doomed))


def rename(node: str, name: str) -> str:
    above, bar, own = node.rpartition("|")
    renamed = above + bar + str(cmds.rename(node, name)).rpartition("|")[2]
    on_failure(cmds.rename, renamed, own)
    return renamed


def parent(node: str) -> str | None:
    return node.rpartition("|")[0] or None


def children(node: str, of_kind: str) -> list[str]:
    return words(cmds.listRelatives(node, children=True, type=of_kind, fullPath=True, noIntermediate=True))


def ik_handles() -> dict[str, str]:
    """Maps each joint that one of Maya's own IK handles turns to that handle. No connection shows this."""
    found: dict[str, str] = {}
    for handle in nodes("ikHandle"):
        found |= {find(joint): handle for joint in words(cmds.ikHandle(handle, query=True, jointList=True))}
    return found
