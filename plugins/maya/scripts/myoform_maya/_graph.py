"""Finding nodes, and moving connections."""

from collections.abc import Iterator

import myoform
import numpy as np

from . import _host as host
from ._names import attribute_of, node_of
from ._report import Array


def of_kind(name: str, *kinds: str) -> str:
    """The node of this name, which must be of one of the kinds."""
    node = host.find(name)
    if host.kind(node) not in kinds:
        raise myoform.Error(f"{name}: it is a {host.kind(node)}, not a {' or a '.join(kinds)}")
    return node


def mesh_of(name: str) -> str:
    """A mesh's shape, from its own name or its transform's."""
    node = host.find(name)
    shapes = [node] if host.kind(node) == "mesh" else host.children(node, "mesh")
    if len(shapes) != 1:
        raise myoform.Error(f"{name}: expected one mesh, and found {len(shapes)}")
    return shapes[0]


def transform_of(shape: str) -> str:
    return host.parent(shape) or shape


def check_editable(node: str) -> None:
    if not host.is_editable(node):
        raise myoform.Error(f"{node}: it is referenced or locked; open its own file, or import the reference")


def inputs(node: str) -> list[tuple[str, str]]:
    """Lists a node's incoming connections, each as its source plug and the attribute that it drives."""
    return [(source, attribute_of(to)) for source, to in host.connections(node) if node_of(to) == node]


def outputs(node: str) -> list[tuple[str, str]]:
    """Lists a node's outgoing connections, each as its attribute and the plug that this drives."""
    return [(attribute_of(source), to) for source, to in host.connections(node) if node_of(source) == node]


def disconnect_inputs(node: str) -> None:
    """Call this before deleting a node, because Maya deletes unused history along with it."""
    for source, attribute in inputs(node):
        host.disconnect(source, f"{node}.{attribute}")


def world_source(plug: str) -> str | None:
    """The node whose world matrix drives a plug."""
    source = host.source(plug)
    return node_of(source) if source and attribute_of(source).startswith("worldMatrix") else None


def upstream(node: str) -> Iterator[str]:
    """The nodes that Maya evaluates before this one, nearest first. It is among them if it is in a cycle."""
    pending, seen = [node], set[str]()
    for each in pending:
        sources = [node_of(source) for source, _ in inputs(each) if attribute_of(source) != "message"]
        for earlier in filter(None, [*sources, host.parent(each)]):
            if earlier not in seen:
                seen.add(earlier)
                pending.append(earlier)
                yield earlier


def with_parts(plug: str) -> list[str]:
    """A vector, and then its x, y and z."""
    return [plug + axis for axis in ("", *"XYZ")]


def per_vertex(array: str, count: int, default: float) -> Array:
    """An array of painted weights, with `default` for the elements that do not exist."""
    entries, values = host.weights(array), np.full(count, float(default))
    entries = entries[entries["vertex"] < count]
    values[entries["vertex"]] = entries["weight"]
    return values


def check_settable(plug: str) -> None:
    if not host.is_settable(plug):
        raise myoform.Error(f"{plug}: it is locked, or something other than keys drives it")


def channel_behind(plug: str) -> str:
    """The plug that an animator sets to change this one: the attribute of a control that drives it, or else itself."""
    while (source := host.source(plug)) and attribute_of(source) in host.own_attributes(node_of(source)):
        plug = source
    return plug
