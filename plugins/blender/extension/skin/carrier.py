"""How points reach a mesh: a Geometry Nodes modifier reads them from the carrier, an object that is in no scene.

Unlike writing to the mesh itself, this leaves the user's data alone, works on library overrides, and is seen by
motion blur and by exporters.

The carrier also says when the mesh lacks its deformation, which the modifier then paints magenta, as Blender does with
a missing texture. A driver moves the carrier for that. It reads a property that only a working extension has, and
Blender takes the driver's fallback value where there is none.
"""

from typing import Any

import bpy
import numpy as np
from bpy.types import Material, Modifier, NodeTree, Object

from ..base import arrays
from ..base.library import Array
from ..base.writing import set_property

_MARK, _VERSION = "myoform_carries", "myoform_version"
_TREE_VERSION = 2
_NAME, _MATERIAL = ".Myoform carrier", ".Myoform is missing: install it, or bake"
_FLAG = "myoform_is_lacking"
_MAGENTA = (1, 0, 1, 1)


def register() -> None:
    setattr(Object, _FLAG, bpy.props.BoolProperty(options={"HIDDEN"}))


def unregister() -> None:
    delattr(Object, _FLAG)


def find(obj: Object) -> Modifier | None:
    trees = (each for each in obj.modifiers if each.type == "NODES" and each.node_group)
    return next((each for each in trees if _MARK in each.node_group), None)


def is_live(obj: Object) -> bool:
    modifier = find(obj) if obj.type == "MESH" else None
    return bool(modifier and (modifier.show_viewport or modifier.show_render) and not obj.myoform.mesh.baked)


def is_absolute(obj: Object) -> bool:
    """Whether the carrier holds whole points rather than offsets."""
    modifier = find(obj)
    return modifier is not None and bool(modifier.node_group[_MARK] == "Position")


def _socket(modifier: Modifier) -> str:
    return str(modifier.node_group.interface.items_tree["Carrier"].identifier)


def of(modifier: Modifier) -> Any:
    """The carrier object of our modifier, or `None` if the user has removed it."""
    if not hasattr(modifier, "properties"):
        return modifier.get(_socket(modifier))
    return getattr(getattr(modifier.properties.inputs, _socket(modifier), None), "value", None)


def _assign(modifier: Modifier, carrier: Object | None) -> None:
    if hasattr(modifier, "properties"):
        getattr(modifier.properties.inputs, _socket(modifier)).value = carrier
    else:
        modifier[_socket(modifier)] = carrier


def attach(obj: Object, *, is_absolute: bool) -> None:
    """Gives a mesh our modifier, first in its stack, and a carrier."""
    modifier = find(obj) or obj.modifiers.new("Myoform", "NODES")
    modifier.node_group = _tree("Position" if is_absolute else "Offset")
    modifier.show_viewport = modifier.show_render = True
    modifier.show_in_editmode = modifier.show_expanded = False
    if obj.modifiers[0] != modifier:
        obj.modifiers.move(obj.modifiers.find(modifier.name), 0)
    if not of(modifier):
        renew(modifier)
    remove_unused()


def detach(obj: Object) -> None:
    if not (modifier := find(obj)):
        return
    if obj.override_library and modifier.is_override_data:
        # An override cannot lose a modifier that it got from its library.
        modifier.show_viewport = modifier.show_render = False
    else:
        # From Blender 5.2 on, a removed modifier would still count as a user of its carrier.
        _assign(modifier, None)
        obj.modifiers.remove(modifier)
    remove_unused()


def is_carrier(obj: Object) -> bool:
    return bool(obj.name.startswith(_NAME))


def remove_unused() -> None:
    """Deletes our carriers, node groups and material once nothing uses them."""
    data = bpy.data
    for blocks in (data.objects, data.meshes, data.node_groups, data.materials):
        ours = (each for each in blocks if _MARK in each or each.name.startswith((_NAME, _MATERIAL)))
        if unused := [each for each in ours if not (each.users or each.library)]:
            data.batch_remove(unused)


def is_current(modifier: Modifier) -> bool:
    """Whether the modifier and its carrier are as this release makes them."""
    return bool(modifier.node_group.get(_VERSION, 1) >= _TREE_VERSION and has_mark(of(modifier)))


def renew(modifier: Modifier) -> None:
    """Gives the modifier a carrier of its own, in this file."""
    carrier = bpy.data.objects.new(_NAME, bpy.data.meshes.new(_NAME))
    driver = carrier.driver_add("location", 0).driver
    driver.type, target = "SUM", driver.variables.new().targets[0]
    target.id, target.data_path, target.use_fallback_value = carrier, _FLAG, True
    # Setting the group also has Blender rebuild its relations, which setting an input does not.
    is_old = modifier.node_group.get(_VERSION, 1) < _TREE_VERSION
    modifier.node_group = _tree(modifier.node_group[_MARK]) if is_old else modifier.node_group
    _assign(modifier, carrier)
    modifier.id_data.update_tag()


def _driver_target(carrier: Object) -> Any:
    curve = carrier.animation_data and carrier.animation_data.drivers.find("location")
    return curve and curve.driver.variables[0].targets[0]


def has_mark(carrier: Object) -> bool:
    """Whether it can be marked, which one of version 1 cannot."""
    return bool(_driver_target(carrier))


def mark_without_extension(carrier: Object, is_marked: bool) -> None:
    """Sets whether the mesh is marked where the extension or its library is missing."""
    if (target := _driver_target(carrier)) and target.fallback_value != is_marked:
        target.fallback_value = is_marked


def is_marked_without_extension(carrier: Object) -> bool:
    return bool((target := _driver_target(carrier)) and target.fallback_value)


def mark(carrier: Object, is_marked: bool) -> None:
    # It has moved without the flag if the extension was off a moment ago.
    if getattr(carrier, _FLAG) != is_marked or bool(carrier.location.x) != is_marked:
        set_property(carrier, _FLAG, is_marked)
        carrier.update_tag()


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


def clear(carrier: Object) -> None:
    if len(carrier.data.vertices):
        write(carrier, np.empty((0, 3), np.float32))


def _material() -> Material:
    if found := bpy.data.materials.get((_MATERIAL, None)):
        return found
    material = bpy.data.materials.new(_MATERIAL)
    if not material.node_tree:
        material.use_nodes = True
    material.diffuse_color = _MAGENTA
    for shader in (each for each in material.node_tree.nodes if each.type == "BSDF_PRINCIPLED"):
        shader.inputs["Base Color"].default_value = shader.inputs["Emission Color"].default_value = _MAGENTA
        shader.inputs["Emission Strength"].default_value = 1
    return material


def _tree(input_name: str) -> NodeTree:
    for tree in bpy.data.node_groups:
        if not tree.library and tree.get(_MARK) == input_name and tree.get(_VERSION) == _TREE_VERSION:
            return tree
    tree = bpy.data.node_groups.new(f"Myoform {input_name}s", "GeometryNodeTree")
    tree[_MARK], tree[_VERSION], tree.is_modifier = input_name, _TREE_VERSION, True
    tree.interface.new_socket("Geometry", in_out="OUTPUT", socket_type="NodeSocketGeometry")
    tree.interface.new_socket("Geometry", socket_type="NodeSocketGeometry")
    tree.interface.new_socket("Carrier", socket_type="NodeSocketObject")

    def node(kind: str, inputs: dict[str | int, Any] | None = None, **options: str) -> Any:
        new = tree.nodes.new(kind)
        new.location.x = 180 * len(tree.nodes)
        for name, value in options.items():
            setattr(new, name, value)
        # Sockets are counted among those in use, because before Blender 5.2 a node has a set for each data type.
        sockets = [each for each in new.inputs if each.enabled]
        for socket, source in (inputs or {}).items():
            tree.links.new(source, sockets[socket] if isinstance(socket, int) else new.inputs[socket])
        return new.outputs

    given = node("NodeGroupInput")
    info = node("GeometryNodeObjectInfo", {"Object": given["Carrier"]})
    carried = info["Geometry"]
    counts = [node("GeometryNodeAttributeDomainSize", {0: each})[0] for each in (given["Geometry"], carried)]
    fits = node("FunctionNodeCompare", {0: counts[0], 1: counts[1]}, data_type="INT", operation="EQUAL")[0]
    # Any arithmetic makes the indices an array, which Sample Index reads much faster.
    index = node("ShaderNodeMath", {0: node("GeometryNodeInputIndex")[0]}, operation="ABSOLUTE")[0]
    position = node("GeometryNodeInputPosition")[0]
    points = node(
        "GeometryNodeSampleIndex", {"Geometry": carried, "Value": position, "Index": index}, data_type="FLOAT_VECTOR"
    )[0]
    moved = node("GeometryNodeSetPosition", {"Geometry": given["Geometry"], "Selection": fits, input_name: points})[0]
    painted = node("GeometryNodeSetMaterial", {"Geometry": moved})[0]
    painted.node.inputs["Material"].default_value = _material()
    shown = node("GeometryNodeSwitch", {0: info["Location"], 1: moved, 2: painted}, input_type="GEOMETRY")[0]
    node("NodeGroupOutput", {0: shown})
    return tree
