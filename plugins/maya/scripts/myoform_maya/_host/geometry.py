"""Meshes, deformers and curves."""

from typing import Any

import myoform
import numpy as np
from maya import cmds
from maya.api import OpenMaya as om

from .._names import legal
from .._report import Array
from .journal import note_made, on_failure, words
from .nodes import children, create, find, kind
from .plugs import api_plug, connect, exists, get, per_unit, put, put_typed, remember, source, untyped
from .session import set_selection

__all__ = [
    "add_curve",
    "add_deformer",
    "add_influence",
    "create_mesh",
    "deformers",
    "deltas",
    "geometries",
    "meshes_after",
    "place",
    "plug_points",
    "points",
    "put_deltas",
    "save_bind_pose",
    "surface",
]


def place(transform: str, world: Array) -> None:
    for channel in ("translate", "rotate", "scale"):
        remember(f"{transform}.{channel}")
    cmds.xform(transform, worldSpace=True, matrix=tuple(world.T.ravel().tolist()))


def geometries(deformer: str) -> dict[str, int]:
    """Maps each shape that a deformer deforms to its index in that deformer."""
    shapes = map(find, words(cmds.deformer(deformer, query=True, geometry=True)))
    return dict(zip(shapes, words(cmds.deformer(deformer, query=True, geometryIndices=True)), strict=True))


def deformers(mesh: str) -> list[str]:
    """Lists a mesh's deformers in the order in which they act."""
    chain = {each for each in words(cmds.deformableShape(mesh, chain=True)) if kind(each) != "tweak"}
    # The order of that list is not documented, but each deformer has those before it in its history.
    return sorted(chain, key=lambda each: len(chain.intersection(words(cmds.listHistory(each))) - {each}))


def meshes_after(node: str) -> list[str]:
    """Lists the meshes that depend on a node."""
    future = words(cmds.listHistory(node, future=True, allFuture=True))
    return words(cmds.ls(*future, type="mesh", long=True, noIntermediate=True)) if future else []


def add_deformer(mesh: str, of_kind: str, name: str) -> str:
    """A blendShape goes before the other deformers, and any other after them."""
    if not source(f"{mesh}.inMesh"):
        # Maya is about to make an original shape.
        on_failure(cmds.delete, mesh, constructionHistory=True)
    if of_kind == "blendShape":
        made = str(words(cmds.blendShape(mesh, frontOfChain=True, name=legal(name, of_kind)))[0])
    else:
        made = str(words(cmds.deformer(mesh, type=of_kind, name=legal(name, of_kind)))[0])
    note_made(made)
    on_failure(cmds.delete, made)
    return made


def add_influence(skin: str, index: int, joint: str) -> None:
    if not exists(f"{joint}.lockInfluenceWeights"):
        cmds.addAttr(joint, longName="lockInfluenceWeights", shortName="liw", attributeType="bool")
        on_failure(cmds.deleteAttr, f"{joint}.lockInfluenceWeights")
    connect(f"{joint}.lockInfluenceWeights", f"{skin}.lockWeights[{index}]")
    connect(f"{joint}.objectColorRGB", f"{skin}.influenceColor[{index}]")
    connect(f"{joint}.worldMatrix[0]", f"{skin}.matrix[{index}]")


def save_bind_pose(joints: list[str]) -> str:
    """Saves the present pose for Go to Bind Pose."""
    made = str(untyped.dagPose(*joints, save=True, selection=True, bindPose=True, name="bindPose"))
    on_failure(cmds.delete, made)
    return made


def add_curve(transform: str, points: Array, colour: int) -> None:
    """Gives a new transform a line through the points, in one of Maya's indexed colours."""
    selection = words(cmds.ls(selection=True, long=True))
    made = str(untyped.curve(degree=1, point=[*map(tuple, (points / per_unit("length")).tolist())]))
    carrier = f"|{made.rpartition('|')[2]}"
    cmds.rename(children(carrier, "nurbsCurve")[0], f"{transform.rpartition('|')[2]}Shape")
    cmds.parent(children(carrier, "nurbsCurve")[0], transform, shape=True, relative=True)
    cmds.delete(carrier)
    set_selection(selection)
    note_made(shape := children(transform, "nurbsCurve")[-1])
    put(f"{shape}.overrideEnabled", True)
    put(f"{shape}.overrideColor", colour)


def _points(function: Any, space: int) -> Array:
    return np.array(function.getPoints(space), np.float64).reshape(-1, 4)[:, :3]


def points(mesh: str, *, in_world: bool = True) -> Array:
    path = om.MSelectionList().add(mesh).getDagPath(0)
    return _points(om.MFnMesh(path), om.MSpace.kWorld if in_world else om.MSpace.kObject)


def plug_points(plug: str) -> Array:
    """The points of the mesh that a plug holds, in its own space."""
    data = api_plug(plug).asMObject()
    return _points(om.MFnMesh(data), om.MSpace.kObject)


def surface(plug: str, name: str) -> myoform.Mesh:
    """The mesh that a plug holds, in its own space."""
    data = api_plug(plug).asMObject()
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
    for component in words(get(f"{item}.inputComponentsTarget")):
        first, _, last = component.partition("[")[2].rstrip("]").partition(":")
        vertices += range(len(offsets)) if first == "*" else range(int(first), int(last or first) + 1)
    return np.array(vertices, np.int64), offsets[:, :3] if len(offsets) else np.empty((0, 3))


def put_deltas(item: str, vertices: Array, offsets: Array) -> None:
    order = np.argsort(vertices)
    rows = [(*offset, 1.0) for offset in offsets[order].tolist()]
    put_typed(f"{item}.inputPointsTarget", "pointArray", rows)
    put_typed(f"{item}.inputComponentsTarget", "componentList", [f"vtx[{vertex}]" for vertex in vertices[order]])
