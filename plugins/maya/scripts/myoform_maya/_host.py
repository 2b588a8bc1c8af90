"""Every call to Maya, outside the menu.

DAG nodes go by full path, and plugs by long name and never by alias. Values are in centimetres and radians, whatever
the scene's units, and matrices act on column vectors, as in the `myoform` package.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import groupby
from typing import Any, Literal

import myoform
import numpy as np
from maya import cmds
from maya.api import OpenMaya as om

from ._names import legal, node_of
from ._report import Array

Unit = Literal["length", "angle"] | None
# The type stubs wrongly allow only text as the value of setAttr.
_set: Any = cmds.setAttr


@contextmanager
def transaction(name: str) -> Iterator[None]:
    """One undo step, which is undone if it raises."""
    cmds.loadPlugin("myoform", quiet=True)
    was_on = bool(cmds.undoInfo(query=True, state=True))
    cmds.undoInfo(stateWithoutFlush=True)
    cmds.undoInfo(openChunk=True, chunkName=name)
    has_finished = False
    try:
        # Undoing an empty step would undo the user's last one.
        cmds.delete(cmds.createNode("network", skipSelect=True))
        yield
        has_finished = True
    finally:
        cmds.undoInfo(closeChunk=True)
        if not has_finished:
            cmds.undo()
        cmds.undoInfo(stateWithoutFlush=was_on)


def _words(result: Any) -> list[Any]:
    """Returns a command's result as a list. Maya answers `None` in place of an empty one."""
    return list(result or ())


def find(name: str) -> str:
    found = _words(cmds.ls(name, long=True))
    if len(found) != 1:
        raise myoform.Error(f"{name}: {len(found) or 'no'} nodes have this name")
    return str(found[0])


def kind(node: str) -> str:
    return str(cmds.nodeType(node))


def nodes(of_kind: str) -> list[str]:
    return _words(cmds.ls(exactType=of_kind, long=True))


def is_editable(node: str) -> bool:
    return not (cmds.referenceQuery(node, isNodeReferenced=True) or any(_words(cmds.lockNode(node, query=True))))


def create(of_kind: str, name: str, parent: str | None = None) -> str:
    under: dict[str, Any] = {"parent": parent} if parent else {}
    made = str(cmds.createNode(of_kind, name=legal(name, of_kind), skipSelect=True, **under))
    if "dagNode" not in _words(cmds.nodeType(of_kind, isTypeName=True, inherited=True)):
        return made
    return f"{parent or ''}|{made.rpartition('|')[2]}"


def delete(node: str) -> None:
    cmds.delete(node)


def rename(node: str, name: str) -> str:
    return str(cmds.rename(node, name))


def parent(node: str) -> str | None:
    return node.rpartition("|")[0] or None


def children(node: str, of_kind: str) -> list[str]:
    return _words(cmds.listRelatives(node, children=True, type=of_kind, fullPath=True, noIntermediate=True))


def _per_unit(unit: Unit) -> float:
    if unit == "length":
        return float(om.MDistance(1.0, om.MDistance.uiUnit()).asCentimeters())
    return float(om.MAngle(1.0, om.MAngle.uiUnit()).asRadians()) if unit else 1.0


def exists(plug: str) -> bool:
    return bool(cmds.objExists(plug))


def get(plug: str) -> Any:
    """Reads a plug that holds text, or a number without a unit."""
    return cmds.getAttr(plug)


def vector(plug: str, unit: Unit = None) -> Array:
    return np.array(get(plug), np.float64).reshape(3) * _per_unit(unit)


def matrix(plug: str) -> Array:
    return np.array(get(plug) or np.eye(4), np.float64).reshape(4, 4).T


def put(plug: str, value: Any, unit: Unit = None) -> None:
    """Sets text, a number, a vector or a matrix."""
    if isinstance(value, str):
        _set(plug, value, type="string")
    elif np.ndim(value) == 2:
        _set(plug, *np.transpose(value).ravel().tolist(), type="matrix")
    else:
        _set(plug, *(np.ravel(value) / _per_unit(unit) if unit else np.ravel(value)).tolist())


def add_text(node: str, attribute: str, text: str) -> None:
    cmds.addAttr(node, longName=attribute, dataType="string")
    put(f"{node}.{attribute}", text)


def add_link(node: str, attribute: str, to: str) -> None:
    cmds.addAttr(node, longName=attribute, attributeType="message")
    connect(f"{to}.message", f"{node}.{attribute}")


def indices(array: str) -> list[int]:
    return _words(cmds.getAttr(array, multiIndices=True))


def remove(element: str) -> None:
    cmds.removeMultiInstance(element, b=True)


def _plug(name: str) -> Any:
    return om.MSelectionList().add(name).getPlug(0)


def numbers(array: str) -> dict[int, float]:
    """The elements of an array that exist."""
    plug = _plug(array)
    return {index: plug.elementByLogicalIndex(index).asDouble() for index in plug.getExistingArrayAttributeIndices()}


def put_numbers(array: str, values: Mapping[int, float]) -> None:
    for _, ranked in groupby(enumerate(sorted(values)), lambda entry: entry[1] - entry[0]):
        run = [index for _, index in ranked]
        _set(f"{array}[{run[0]}:{run[-1]}]", *(float(values[index]) for index in run))


def aliases(node: str) -> dict[str, str]:
    """Maps each of a node's attributes that has an alias to that alias."""
    pairs = _words(cmds.aliasAttr(node, query=True))
    return dict(zip(pairs[1::2], pairs[::2], strict=True))


def alias(plug: str, name: str) -> None:
    word = legal(name, "unnamed")
    while exists(f"{node_of(plug)}.{word}"):
        word += "_"
    cmds.aliasAttr(word, plug)


def _name(plug: Any) -> str:
    owner = plug.node()
    is_dag = owner.hasFn(om.MFn.kDagNode)
    node = om.MFnDagNode(owner).fullPathName() if is_dag else om.MFnDependencyNode(owner).name()
    return f"{node}.{plug.partialName(False, True, True, False, False, True)}"


def source(plug: str) -> str | None:
    """The plug that drives this one. Unit conversion nodes are not skipped, here or in `connections`."""
    found = _plug(plug).connectedTo(True, False)
    return _name(found[0]) if len(found) else None


def connections(node: str) -> list[tuple[str, str]]:
    """Lists every connection to or from a node, as its source and its destination."""
    found = []
    for plug in om.MFnDependencyNode(om.MSelectionList().add(node).getDependNode(0)).getConnections():
        found += [(_name(other), _name(plug)) for other in plug.connectedTo(True, False)]
        found += [(_name(plug), _name(other)) for other in plug.connectedTo(False, True)]
    return list(dict.fromkeys(found))


def connect(from_plug: str, to_plug: str) -> None:
    cmds.connectAttr(from_plug, to_plug, force=True)


def disconnect(from_plug: str, to_plug: str) -> None:
    cmds.disconnectAttr(from_plug, to_plug)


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


def put_keys(plug: str, frames: Sequence[int], values: Array, unit: Unit = None) -> None:
    """Gives a plug a new animation curve with linear keys."""
    curve = create({"length": "animCurveTL", "angle": "animCurveTA", None: "animCurveTU"}[unit], plug.split("|")[-1])
    pairs = np.column_stack([frames, values / _per_unit(unit)]).ravel().tolist()
    _set(f"{curve}.keyTimeValue[0:{len(frames) - 1}]", *pairs, size=len(frames))
    cmds.keyTangent(curve, inTangentType="linear", outTangentType="linear")
    connect(f"{curve}.output", plug)


def place(transform: str, world: Array) -> None:
    cmds.xform(transform, worldSpace=True, matrix=tuple(world.T.ravel().tolist()))


def geometries(deformer: str) -> dict[str, int]:
    """Maps each shape that a deformer deforms to its index in that deformer."""
    shapes = map(find, _words(cmds.deformer(deformer, query=True, geometry=True)))
    return dict(zip(shapes, _words(cmds.deformer(deformer, query=True, geometryIndices=True)), strict=True))


def deformers(mesh: str) -> list[str]:
    """Lists a mesh's deformers in the order in which they act."""
    history = _words(cmds.listHistory(mesh, pruneDagObjects=True))
    found = _words(cmds.ls(*history, type="geometryFilter")) if history else []
    return [each for each in reversed(found) if kind(each) != "tweak" and mesh in geometries(each)]


def meshes_after(node: str) -> list[str]:
    """Lists the meshes that depend on a node."""
    future = _words(cmds.listHistory(node, future=True, allFuture=True))
    return _words(cmds.ls(*future, type="mesh", long=True, noIntermediate=True)) if future else []


def add_deformer(mesh: str, of_kind: str, name: str) -> str:
    """A blendShape goes before the other deformers, and any other after them."""
    if of_kind == "blendShape":
        return str(_words(cmds.blendShape(mesh, frontOfChain=True, name=legal(name, of_kind)))[0])
    return str(_words(cmds.deformer(mesh, type=of_kind, name=legal(name, of_kind)))[0])


def add_influence(skin: str, index: int, joint: str) -> None:
    if not exists(f"{joint}.lockInfluenceWeights"):
        cmds.addAttr(joint, longName="lockInfluenceWeights", shortName="liw", attributeType="bool")
    connect(f"{joint}.lockInfluenceWeights", f"{skin}.lockWeights[{index}]")
    connect(f"{joint}.objectColorRGB", f"{skin}.influenceColor[{index}]")
    connect(f"{joint}.worldMatrix[0]", f"{skin}.matrix[{index}]")


def _points(function: Any, space: int) -> Array:
    return np.array(function.getPoints(space), np.float64).reshape(-1, 4)[:, :3]


def points(mesh: str, *, in_world: bool = True) -> Array:
    path = om.MSelectionList().add(mesh).getDagPath(0)
    return _points(om.MFnMesh(path), om.MSpace.kWorld if in_world else om.MSpace.kObject)


def surface(plug: str, name: str) -> myoform.Mesh:
    """The mesh that a plug holds, in its own space."""
    data = _plug(plug).asMObject()
    function: Any = om.MFnMesh(data)
    sizes, corners = (np.array(each, np.int64) for each in function.getVertices())
    normals = np.array(function.getVertexNormals(False), np.float64)
    mesh = myoform.Mesh(name, _points(function, om.MSpace.kObject), normals=normals, face_sizes=sizes, corners=corners)
    uv_corners = np.array(function.getAssignedUVs()[1], np.int64)
    if len(uv_corners) == len(corners):
        mesh.uvs, mesh.uv_corners = np.column_stack([np.array(each) for each in function.getUVs()]), uv_corners
    return mesh


def create_mesh(mesh: myoform.Mesh, under: str | None = None) -> str:
    """Creates a mesh without deformers under a new transform, and returns its shape."""
    # The API cannot be undone, but undoing the transform takes its shape along.
    transform = create("transform", legal(mesh.name, "mesh"), under)
    sizes, corners = np.asarray(mesh.face_sizes).tolist(), np.asarray(mesh.corners).tolist()
    function: Any = om.MFnMesh()
    owner = om.MSelectionList().add(transform).getDependNode(0)
    function.create([om.MPoint(*point) for point in np.asarray(mesh.points).tolist()], sizes, corners, parent=owner)
    if len(mesh.uvs):
        function.setUVs(*np.transpose(mesh.uvs).tolist())
        function.assignUVs(sizes, np.asarray(mesh.uv_corners).tolist())
    function.setName(f"{transform.rpartition('|')[2]}Shape")
    shape = children(transform, "mesh")[0]
    cmds.sets(shape, edit=True, forceElement="initialShadingGroup")
    return shape


def deltas(item: str) -> tuple[Array, Array]:
    """The vertices and offsets of a blendShape's `inputTargetItem`."""
    offsets = np.array(get(f"{item}.inputPointsTarget") or (), np.float64)
    vertices: list[int] = []
    for component in _words(get(f"{item}.inputComponentsTarget")):
        first, _, last = component.partition("[")[2].rstrip("]").partition(":")
        vertices += range(len(offsets)) if first == "*" else range(int(first), int(last or first) + 1)
    return np.array(vertices, np.int64), offsets[:, :3] if len(offsets) else np.empty((0, 3))


def put_deltas(item: str, vertices: Array, offsets: Array) -> None:
    order = np.argsort(vertices)
    rows = [(*offset, 1.0) for offset in offsets[order].tolist()]
    _set(f"{item}.inputPointsTarget", len(rows), *rows, type="pointArray")
    components = [f"vtx[{vertex}]" for vertex in vertices[order]]
    _set(f"{item}.inputComponentsTarget", len(components), *components, type="componentList")


def up_axis() -> Literal["y", "z"]:
    return "z" if str(cmds.upAxis(query=True, axis=True)) == "z" else "y"
