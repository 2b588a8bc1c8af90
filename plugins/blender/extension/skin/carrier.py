"""How points reach a mesh: a Geometry Nodes modifier reads them from the carrier, an object that is in no scene.

Unlike writing to the mesh itself, this leaves the user's data alone, works on library overrides, and is seen by
motion blur and by exporters.
"""

from typing import Any

import bpy
from bpy.types import Modifier, NodeTree, Object

from ..base import arrays
from ..base.library import Array

_MARK = "myoform_carries"


def find(obj: Object) -> Modifier | None:
    trees = (each for each in obj.modifiers if each.type == "NODES" and each.node_group)
    return next((each for each in trees if _MARK in each.node_group), None)


def is_absolute(obj: Object) -> bool:
    """Whether the carrier holds whole points rather than offsets."""
    modifier = find(obj)
    return modifier is not None and bool(modifier.node_group[_MARK] == "Position")


def _socket(modifier: Modifier) -> str:
    return str(modifier.node_group.interface.items_tree["Carrier"].identifier)


def of(modifier: Modifier) -> Any:
    """The carrier object of our modifier, or `None` if the user has removed it."""
    return modifier.get(_socket(modifier))


def attach(obj: Object, *, is_absolute: bool) -> None:
    """Gives a mesh our modifier, first in its stack, and a carrier."""
    modifier = find(obj) or obj.modifiers.new("Myoform", "NODES")
    modifier.node_group = _tree("Position" if is_absolute else "Offset")
    modifier.show_in_editmode = modifier.show_expanded = False
    obj.modifiers.move(obj.modifiers.find(modifier.name), 0)
    if not of(modifier):
        renew(modifier)


def detach(obj: Object) -> None:
    if modifier := find(obj):
        carrier = of(modifier)
        obj.modifiers.remove(modifier)
        if carrier and not carrier.library and not carrier.users:
            bpy.data.batch_remove([carrier, carrier.data])


def renew(modifier: Modifier) -> None:
    """Gives the modifier a carrier of its own, in this file."""
    name = ".Myoform carrier"
    modifier[_socket(modifier)] = bpy.data.objects.new(name, bpy.data.meshes.new(name))
    modifier.id_data.update_tag()


def is_writable(carrier: Object | None) -> bool:
    """Whether the carrier's mesh is local. Blender silently ignores writes to a linked one."""
    blocks = (carrier, carrier.data) if carrier and carrier.type == "MESH" else ()
    return bool(blocks) and not any(block.library or block.override_library for block in blocks)


def write(carrier: Object, points: Array) -> None:
    """Stores the points. If their number is not that of the deformed mesh, the modifier leaves that mesh as it is."""
    mesh = carrier.data
    if len(mesh.vertices) != len(points):
        mesh.clear_geometry()
        mesh.vertices.add(len(points))
    arrays.set_positions(mesh, points)


def _tree(input_name: str) -> NodeTree:
    for tree in bpy.data.node_groups:
        if not tree.library and tree.get(_MARK) == input_name:
            return tree
    tree = bpy.data.node_groups.new(f"Myoform {input_name}s", "GeometryNodeTree")
    tree[_MARK], tree.is_modifier = input_name, True
    tree.interface.new_socket("Geometry", in_out="OUTPUT", socket_type="NodeSocketGeometry")
    tree.interface.new_socket("Geometry", socket_type="NodeSocketGeometry")
    tree.interface.new_socket("Carrier", socket_type="NodeSocketObject")

    def node(kind: str, inputs: dict[str | int, Any] | None = None, **options: str) -> Any:
        new = tree.nodes.new(kind)
        new.location.x = 180 * len(tree.nodes)
        for name, value in options.items():
            setattr(new, name, value)
        for socket, source in (inputs or {}).items():
            tree.links.new(source, new.inputs[socket])
        return new.outputs

    given = node("NodeGroupInput")
    carried = node("GeometryNodeObjectInfo", {"Object": given["Carrier"]})["Geometry"]
    counts = [node("GeometryNodeAttributeDomainSize", {0: each})[0] for each in (given["Geometry"], carried)]
    fits = node("FunctionNodeCompare", {2: counts[0], 3: counts[1]}, data_type="INT", operation="EQUAL")[0]
    # Any arithmetic makes the indices an array, which Sample Index reads much faster.
    index = node("ShaderNodeMath", {0: node("GeometryNodeInputIndex")[0]}, operation="ABSOLUTE")[0]
    position = node("GeometryNodeInputPosition")[0]
    points = node(
        "GeometryNodeSampleIndex", {"Geometry": carried, "Value": position, "Index": index}, data_type="FLOAT_VECTOR"
    )[0]
    moved = node("GeometryNodeSetPosition", {"Geometry": given["Geometry"], "Selection": fits, input_name: points})
    node("NodeGroupOutput", {0: moved[0]})
    return tree
