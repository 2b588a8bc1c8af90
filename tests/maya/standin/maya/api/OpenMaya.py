"""The classes that the package uses. What they change is not in the undo queue, as in Maya."""

from dataclasses import replace
from types import SimpleNamespace

import myoform
import numpy as np

from ..cmds import UNITS
from ..graph import scene

MFn, MSpace = SimpleNamespace(kDagNode="dag"), SimpleNamespace(kObject="object", kWorld="world")


class _Counted:
    def __getattribute__(self, name):
        if name[0] != "_":
            scene.calls[f"{type(self).__name__}.{name}"] += 1
        return object.__getattribute__(self, name)


class _Measure:
    def __init__(self, value, unit):
        self._value = value * unit

    def asCentimeters(self):
        return self._value

    asRadians = asCentimeters

    def asUnits(self, unit):
        return self._value / unit


class MDistance(_Measure):
    uiUnit = staticmethod(lambda: UNITS["doubleLinear"])


class MAngle(_Measure):
    uiUnit = staticmethod(lambda: UNITS["doubleAngle"])


class MTime(_Measure):
    kSeconds, uiUnit = 1, staticmethod(lambda: 1 / 24)


class MGlobal:
    displayInfo = displayWarning = displayError = staticmethod(lambda text: scene.shown.append(text))


def MPoint(*coordinates):
    return coordinates


class MObject(_Counted):
    def __init__(self, node):
        self._node = node

    def hasFn(self, _):
        return self._node.is_dag


class MSelectionList(_Counted):
    def add(self, name):
        self._item = scene.plug(name) if "." in name else scene.node(name)
        return self

    def getPlug(self, _):
        return MPlug(*self._item)

    def getDependNode(self, _):
        return MObject(self._item)

    getDagPath = getDependNode


class MPlug(_Counted):
    def __init__(self, node, path):
        self._node, self._path = node, path

    def node(self):
        return MObject(self._node)

    def partialName(self, with_node, indices, instances, alias, full_path, long_names):
        assert indices and instances and long_names and not (with_node or alias or full_path)
        return self._path

    def connectedTo(self, as_destination, as_source):
        sources = [self._node.inputs[self._path]] if as_destination and self._path in self._node.inputs else []
        followers = scene.followers(self._node).get(self._path, []) if as_source else []
        return [MPlug(*each) for each in sources + followers]

    def getExistingArrayAttributeIndices(self):
        return self._node.indices(self._path)

    def elementByLogicalIndex(self, index):
        return MPlug(self._node, f"{self._path}[{index}]")

    def asDouble(self):
        return float(scene.get(self._node, self._path))

    def asMObject(self):
        return scene.get(self._node, self._path)


class MFnDependencyNode(_Counted):
    def __init__(self, owner):
        self._node = owner._node

    def name(self):
        return self._node.name

    def fullPathName(self):
        return self._node.path

    def getConnections(self):
        return [MPlug(self._node, path) for path in {**self._node.inputs, **scene.followers(self._node)}]


MFnDagNode = MFnDependencyNode


class MFnMesh(_Counted):
    def __init__(self, of=None):
        self._node = of._node if isinstance(of, MObject) else None
        self._mesh = scene.get(self._node, "outMesh") if self._node else of

    def getPoints(self, space):
        points = np.column_stack([self._mesh.points, np.ones(len(self._mesh.points))])
        return points @ scene.get(self._node.parent, "worldMatrix[0]").T if space == MSpace.kWorld else points

    def getVertices(self):
        return self._mesh.face_sizes, self._mesh.corners

    def getVertexNormals(self, _):
        return np.tile((0.0, 0.0, 1.0), (len(self._mesh.points), 1))

    def getAssignedUVs(self):
        return self._mesh.face_sizes, self._mesh.uv_corners

    def getUVs(self):
        return np.transpose(self._mesh.uvs)

    def _change(self, **fields):
        self._mesh = replace(self._mesh, **fields)
        with scene.unrecorded():
            scene.store(self._node, "cachedInMesh", self._mesh)

    def create(self, points, sizes, corners, parent):
        with scene.unrecorded():
            self._node, self._mesh = scene.create("mesh", "polySurfaceShape1", parent._node), myoform.Mesh("", points)
        self._change(points=np.float32(points), face_sizes=sizes, corners=corners)

    def setUVs(self, us, vs):
        self._change(uvs=np.column_stack([us, vs]))

    def assignUVs(self, _, corners):
        self._change(uv_corners=corners)

    def setName(self, name):
        with scene.unrecorded():
            scene.name(self._node, name, self._node.parent)
