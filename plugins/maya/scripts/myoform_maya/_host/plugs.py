"""Values, attributes and connections."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import groupby
from typing import Any, Literal

import myoform
import numpy as np
from maya import cmds
from maya.api import OpenMaya as om

from .._names import legal, node_of
from .._report import Array
from .journal import load_plugin, needs_inverse, on_failure, on_success, words
from .nodes import create, is_editable
from .nodes import kind as kind_of

__all__ = [
    "WEIGHT",
    "Unit",
    "add_channel",
    "add_link",
    "add_text",
    "alias",
    "aliases",
    "connect",
    "connections",
    "copy_attribute",
    "disconnect",
    "exists",
    "get",
    "hide",
    "indices",
    "is_locked",
    "is_settable",
    "key",
    "lock",
    "matrix",
    "numbers",
    "own_attributes",
    "put",
    "put_integers",
    "put_keys",
    "put_numbers",
    "put_weights",
    "remove",
    "remove_number",
    "source",
    "unalias",
    "unlocked",
    "vector",
    "weights",
]

Unit = Literal["length", "angle"] | None
# An entry of myoGetWeights and myoSetWeights. The influence is 0 in an array that has one weight for each vertex.
WEIGHT = np.dtype([("vertex", "u4"), ("influence", "u4"), ("weight", "f8")])
_NUMBERS = ("bool", "byte", "short", "long", "enum", "float", "double", "doubleAngle", "doubleLinear")
# The stubs know no plugin's commands, allow only text as the value of setAttr, and have no types for queries.
untyped: Any = cmds


def per_unit(unit: Unit) -> float:
    if unit == "length":
        return float(om.MDistance(1.0, om.MDistance.uiUnit()).asCentimeters())
    return float(om.MAngle(1.0, om.MAngle.uiUnit()).asRadians()) if unit else 1.0


def exists(plug: str) -> bool:
    return bool(cmds.objExists(plug))


def get(plug: str) -> Any:
    """Reads a plug that holds text, or a number without a unit."""
    return cmds.getAttr(plug)


def vector(plug: str, unit: Unit = None) -> Array:
    return np.array(get(plug), np.float64).reshape(3) * per_unit(unit)


def matrix(plug: str) -> Array:
    return np.array(get(plug) or np.eye(4), np.float64).reshape(4, 4).T


def indices(array: str) -> list[int]:
    return words(cmds.getAttr(array, multiIndices=True))


def _write(plug: str, kind: str, value: Any) -> None:
    """Sets a plug to a value in the form that getAttr gives."""
    if kind in ("string", "Int32Array"):
        untyped.setAttr(plug, value or ("" if kind == "string" else []), type=kind)
    elif kind in ("pointArray", "componentList"):
        untyped.setAttr(plug, len(words(value)), *words(value), type=kind)
    elif kind == "matrix":
        untyped.setAttr(plug, *(value or np.eye(4).ravel().tolist()), type=kind)
    else:
        untyped.setAttr(plug, *np.ravel(value).tolist())


def remember(plug: str) -> None:
    """Notes how to give a plug its value back, or to remove its element if that does not exist yet."""
    if not needs_inverse(node_of(plug)):
        return
    for step in re.finditer(r"\[(\d+)\]", plug):
        if int(step[1]) not in indices(plug[: step.start()]):
            on_failure(_remove_if_made, plug[: step.start()], int(step[1]))
            return
    kind = str(cmds.getAttr(plug, type=True))
    is_plain = kind in (*_NUMBERS, "double3", "string", "Int32Array", "pointArray", "componentList", "matrix")
    if is_plain and is_settable(plug):
        on_failure(_write, plug, kind, get(plug))


def _remove_if_made(array: str, index: int) -> None:
    if index in indices(array):
        cmds.removeMultiInstance(f"{array}[{index}]", b=True)


def put_typed(plug: str, kind: str, value: Any) -> None:
    remember(plug)
    _write(plug, kind, value)


def put(plug: str, value: Any, unit: Unit = None) -> None:
    """Sets text, a number, a vector or a matrix."""
    if isinstance(value, str):
        put_typed(plug, "string", value)
    elif np.ndim(value) == 2:
        put_typed(plug, "matrix", np.transpose(value).ravel().tolist())
    else:
        put_typed(plug, "", np.divide(value, per_unit(unit)) if unit else value)


def put_integers(plug: str, values: Iterable[int]) -> None:
    put_typed(plug, "Int32Array", [*map(int, values)])


def remove(element: str) -> None:
    """Removes an element with all that it holds, when the transaction has succeeded."""
    on_success(lambda: cmds.removeMultiInstance(element, b=True))


def remove_number(element: str) -> None:
    """Removes at once an element that is one number, and has neither connections nor an alias."""
    remember(element)
    cmds.removeMultiInstance(element, b=True)


def api_plug(name: str) -> Any:
    return om.MSelectionList().add(name).getPlug(0)


def numbers(array: str) -> dict[int, float]:
    """The elements of an array that exist. For one that grows with a mesh, use `weights`."""
    plug = api_plug(array)
    return {index: plug.elementByLogicalIndex(index).asDouble() for index in plug.getExistingArrayAttributeIndices()}


def put_numbers(array: str, values: Mapping[int, float]) -> None:
    for index in values:
        remember(f"{array}[{index}]")
    for _, ranked in groupby(enumerate(sorted(values)), lambda entry: entry[1] - entry[0]):
        run = [index for _, index in ranked]
        untyped.setAttr(f"{array}[{run[0]}:{run[-1]}]", *(float(values[index]) for index in run))


def weights(array: str) -> Array:
    """Each `WEIGHT` that exists in an array of numbers or in a skin's weightList, in one command."""
    load_plugin()
    text = untyped.myoGetWeights(array) or ""
    return np.frombuffer(bytes.fromhex(text if isinstance(text, str) else text[0]), WEIGHT)


def put_weights(array: str, vertices: Any, values: Any, influences: Any = 0) -> None:
    """The reverse of `weights`. It has no inverse, so it is for a node that the transaction has made."""
    entries = np.empty(len(vertices), WEIGHT)
    entries["vertex"], entries["influence"], entries["weight"] = vertices, influences, values
    if len(entries):
        untyped.myoSetWeights(array, entries.tobytes().hex())


def put_keys(plug: str, frames: Sequence[int], values: Array, unit: Unit = None) -> None:
    """Gives a plug a new animation curve with linear keys."""
    curve = create({"length": "animCurveTL", "angle": "animCurveTA", None: "animCurveTU"}[unit], plug.split("|")[-1])
    pairs = np.column_stack([frames, np.divide(values, per_unit(unit))]).ravel().tolist()
    untyped.setAttr(f"{curve}.keyTimeValue[0:{len(frames) - 1}]", *pairs, size=len(frames))
    cmds.keyTangent(curve, inTangentType="linear", outTangentType="linear")
    connect(f"{curve}.output", plug)


def key(plug: str) -> None:
    """Keys the value that a plug has, at the current time, when the transaction has succeeded."""
    value = get(plug)

    def set_key() -> None:
        untyped.setAttr(plug, value)
        cmds.setKeyframe(plug)

    on_success(set_key)


def is_settable(plug: str) -> bool:
    """Whether it is unlocked, and nothing but keys drives it."""
    return bool(cmds.getAttr(plug, settable=True))


def is_locked(plug: str) -> bool:
    return bool(cmds.getAttr(plug, lock=True))


def lock(plug: str, state: bool = True) -> None:
    on_failure(untyped.setAttr, plug, lock=is_locked(plug))
    untyped.setAttr(plug, lock=state)


@contextmanager
def unlocked(plugs: Iterable[str]) -> Iterator[None]:
    """Lifts the locks of these plugs for a while. List a vector before its parts, which report its lock as theirs."""
    lifted = []
    for plug in filter(is_locked, plugs):
        if not is_editable(node_of(plug)):
            raise myoform.Error(f"{plug}: it is locked, in a node that is referenced or locked")
        lock(plug, False)
        lifted.append(plug)
    yield
    for plug in reversed(lifted):
        lock(plug)


def hide(plug: str) -> None:
    """Takes a plug of a new node out of the Channel Box."""
    untyped.setAttr(plug, keyable=False)


def _added(node: str, attribute: str) -> str:
    on_failure(cmds.deleteAttr, f"{node}.{attribute}")
    return f"{node}.{attribute}"


def add_text(node: str, attribute: str, text: str) -> None:
    cmds.addAttr(node, longName=attribute, dataType="string")
    put(_added(node, attribute), text)


def add_link(node: str, attribute: str, to: str) -> None:
    cmds.addAttr(node, longName=attribute, attributeType="message")
    connect(f"{to}.message", _added(node, attribute))


def add_channel(node: str, attribute: str, default: float | bool, maximum: float | None = None) -> str:
    """Adds a keyable switch, or a number that is 0 or more. Returns its plug."""
    if isinstance(default, bool):
        untyped.addAttr(node, longName=attribute, attributeType="bool", defaultValue=default, keyable=True)
    else:
        untyped.addAttr(
            node, longName=attribute, attributeType="double", defaultValue=default, keyable=True, minValue=0
        )
    if maximum is not None:
        untyped.addAttr(f"{node}.{attribute}", edit=True, hasMaxValue=True, maxValue=maximum)
    return _added(node, attribute)


def own_attributes(node: str) -> list[str]:
    """The attributes that were added to this node alone."""
    return [each for each in words(cmds.listAttr(node, userDefined=True)) if each != "attributeAliasList"]


def copy_attribute(node: str, attribute: str, to: str) -> bool:
    """Gives a new node one of `own_attributes`, with its value. It can copy a single number, text or message."""
    plug = f"{node}.{attribute}"
    if cmds.attributeQuery(attribute, node=node, multi=True) or cmds.attributeQuery(
        attribute, node=node, listParent=True
    ):
        return False
    kind, keyable = str(cmds.getAttr(plug, type=True)), bool(cmds.getAttr(plug, keyable=True))
    if kind == "string":
        cmds.addAttr(to, longName=attribute, dataType=kind)
    elif kind == "enum":
        fields = untyped.addAttr(plug, query=True, enumName=True)
        cmds.addAttr(to, longName=attribute, attributeType=kind, enumName=fields, keyable=keyable)
    elif kind in (*_NUMBERS, "message"):
        cmds.addAttr(to, longName=attribute, attributeType=kind, keyable=keyable)
    else:
        return False
    if kind != "message":
        _write(f"{to}.{attribute}", kind, get(plug))
    return True


def aliases(node: str) -> dict[str, str]:
    """Maps each of a node's attributes that has an alias to that alias."""
    pairs = words(cmds.aliasAttr(node, query=True))
    return dict(zip(pairs[1::2], pairs[::2], strict=True))


def alias(plug: str, name: str) -> None:
    """The plug must have no alias yet."""
    word = legal(name, "unnamed")
    while exists(f"{node_of(plug)}.{word}"):
        word += "_"
    cmds.aliasAttr(word, plug)
    on_failure(cmds.aliasAttr, f"{node_of(plug)}.{word}", remove=True)


def unalias(plug: str, word: str) -> None:
    cmds.aliasAttr(f"{node_of(plug)}.{word}", remove=True)
    on_failure(cmds.aliasAttr, word, plug)


def _name(plug: Any) -> str:
    owner = plug.node()
    is_dag = owner.hasFn(om.MFn.kDagNode)
    node = om.MFnDagNode(owner).fullPathName() if is_dag else om.MFnDependencyNode(owner).name()
    return f"{node}.{plug.partialName(False, True, True, False, False, True)}"


def source(plug: str) -> str | None:
    """The plug that drives this one. Unit conversion nodes are not skipped, here or in `connections`."""
    found = api_plug(plug).connectedTo(True, False)
    return _name(found[0]) if len(found) else None


def connections(node: str) -> list[tuple[str, str]]:
    """Lists every connection to or from a node, as its source and its destination."""
    found = []
    for plug in om.MFnDependencyNode(om.MSelectionList().add(node).getDependNode(0)).getConnections():
        found += [(_name(other), _name(plug)) for other in plug.connectedTo(True, False)]
        found += [(_name(plug), _name(other)) for other in plug.connectedTo(False, True)]
    return list(dict.fromkeys(found))


def _keep(plug: str) -> None:
    """Maya may delete a unit conversion that loses its connection, so it gets another until the transaction ends."""
    if needs_inverse(node_of(plug)) and kind_of(node_of(plug)) == "unitConversion":
        holder = create("network", "myoformHolder")
        connect(plug, held := add_channel(holder, "held", 0.0))
        on_success(lambda: cmds.disconnectAttr(plug, held))
        on_success(lambda: cmds.delete(holder))


def connect(from_plug: str, to_plug: str) -> None:
    # It is asked first, since looking for a source may make the element.
    remember(to_plug)
    if former := source(to_plug):
        _keep(former)
    cmds.connectAttr(from_plug, to_plug, force=True)
    if former:
        on_failure(cmds.connectAttr, former, to_plug, force=True)
    else:
        on_failure(cmds.disconnectAttr, from_plug, to_plug)


def disconnect(from_plug: str, to_plug: str) -> None:
    _keep(from_plug)
    cmds.disconnectAttr(from_plug, to_plug)
    on_failure(cmds.connectAttr, from_plug, to_plug)
