"""Stands in for `myoform_maya._host`: a small graph in which Myoform's nodes are the real ones.

Stock nodes follow Maya's documentation, and Blur's node is Blur's solver.
"""

import copy
import re
from contextlib import contextmanager
from dataclasses import replace

import myoform
import nodes
import numpy as np
import pysimplex
from reference import apply, joint_matrix, linear_skin, rotation, scaling, translation

VECTORS = {"scale": None, "inverseScale": None, "dqsScale": None, "minRotLimitEnable": None, "maxRotLimitEnable": None}
VECTORS |= dict.fromkeys(
    ["rotate", "rotateAxis", "jointOrient", "preferredAngle", "minRotLimit", "maxRotLimit"], "angle"
)
VECTORS |= dict.fromkeys(
    ["translate", "rotatePivot", "rotatePivotTranslate", "scalePivot", "scalePivotTranslate"], "length"
)
ONES = re.compile(r"(scale|inverseScale|dqsScale)[XYZ]|envelope|segmentScaleCompensate|normalizeWeights|exactSolve")
STOCK_SKIN = "nodeState dqsSupportNonRigid normalizeWeights weightDistribution maintainMaxInfluences maxInfluences"
STOCK_SKIN += " deformUserNormals lockWeights[] bindPose input[].componentTagExpression"
DEFORMERS = ("blendShape", "skinCluster", "myoSkin", "myoMush", "cluster")


def split(plug):
    node, _, attribute = plug.partition(".")
    return node, attribute


class Host:
    def __init__(self):
        self.kinds, self.values, self.links, self.names, self.referenced = {}, {}, {}, {}, set()
        self.frame, self.known = 1, {}

    def state(self):
        return copy.deepcopy((self.kinds, self.values, self.links, self.names))

    @contextmanager
    def transaction(self, name):
        before = self.state()
        try:
            yield
        except BaseException:
            self.kinds, self.values, self.links, self.names = before
            self.known = {}
            raise

    def find(self, name):
        found = [node for node in self.kinds if node == name or node.endswith(f"|{name}")]
        if len(found) != 1:
            raise myoform.Error(f"{name}: {len(found) or 'no'} nodes have this name")
        return found[0]

    def kind(self, node):
        return self.kinds[node]

    def nodes(self, of_kind):
        return [node for node, kind in self.kinds.items() if kind == of_kind]

    def is_editable(self, node):
        return node not in self.referenced

    def create(self, of_kind, name, parent=None):
        node = re.sub(r"\W", "_", name, flags=re.A) or of_kind
        node = f"{parent or ''}|{node}" if of_kind in ("transform", "joint", "mesh", "original", "locator") else node
        while node in self.kinds:
            node += "1"
        self.kinds[node] = of_kind
        return node

    def delete(self, node):
        assert not [to for to in self.links if split(to)[0] == node], "Maya would delete its history too"
        del self.kinds[node]
        self.values = {plug: value for plug, value in self.values.items() if split(plug)[0] != node}
        self.links = {to: source for to, source in self.links.items() if split(source)[0] != node}
        self.known = {}

    def rename(self, node, name):
        def moved(plug):
            return f"{name}.{split(plug)[1]}" if split(plug)[0] == node else plug

        self.kinds[name] = self.kinds.pop(node)
        self.values = {moved(plug): value for plug, value in self.values.items()}
        self.links, self.known = {moved(to): moved(source) for to, source in self.links.items()}, {}
        return name

    def parent(self, node):
        return node.rpartition("|")[0] or None

    def children(self, node, of_kind):
        return [each for each in self.nodes(of_kind) if self.parent(each) == node]

    def _own(self, plug):
        """The kind of an attribute of one of the plugin's nodes, which must have it."""
        node, attribute = split(plug)
        kind, path = self.kinds[node], nodes.pattern(attribute)
        if not kind.startswith("myo") or (kind == "myoSkin" and path in STOCK_SKIN.split()):
            return None
        return (nodes.attributes(kind).get(path) or nodes.attributes(kind)[f"{path}[]"])[0]

    def _is_vector(self, plug):
        return self._own(plug) == "triple" if self._own(plug) else split(plug)[1] in VECTORS

    def _check_unit(self, plug, unit):
        child = plug + "X" if self._is_vector(plug) else plug
        expected = self._own(child) or VECTORS.get(split(child)[1][:-1])
        assert unit == (expected if expected in ("length", "angle") else None), f"{plug} has another unit than {unit}"

    def exists(self, plug):
        node, attribute = split(plug)
        if self.kinds[node] in ("myoSkin", "skinCluster"):
            return attribute in {path.split("[")[0] for path in [*nodes.attributes("myoSkin"), *STOCK_SKIN.split()]}
        return plug in self.values or plug in self.links

    def get(self, plug):
        if plug in self.links:
            return self.get(self.links[plug])
        if plug[-1] in "XYZ" and plug[:-1] in self.links:
            return self.get(plug[:-1])["XYZ".index(plug[-1])]
        node, attribute = split(plug)
        if re.match(r"worldMatrix|out[A-Z]|output|weights\[", attribute):
            if plug not in self.known:
                self.known[plug] = getattr(self, f"_{self.kinds[node]}")(node, attribute)
            return self.known[plug]
        if self._is_vector(plug):
            return np.array([self.get(plug + axis) for axis in "XYZ"], float)
        if plug in self.values:
            return self.values[plug]
        kind = self._own(plug)
        if kind in ("matrix", "data", "text") or re.search(r"[mM]atrix|Expression", attribute):
            return None
        if kind:
            default = nodes.Node(self.kinds[node]).get(attribute)
            return int(default) if kind in ("boolean", "choice", "integer") else default
        return int(bool(ONES.fullmatch(attribute)))

    def vector(self, plug, unit=None):
        self._check_unit(plug, unit)
        return self.get(plug)

    def matrix(self, plug):
        return np.eye(4) if (value := self.get(plug)) is None else value

    def put(self, plug, value, unit=None):
        assert plug not in self.links, f"{plug} is connected"
        self._check_unit(plug, unit)
        if self._is_vector(plug):
            self.values |= {plug + axis: number for axis, number in zip("XYZ", value, strict=True)}
        else:
            self.values[plug] = value
        self.known = {}

    def add_text(self, node, attribute, text):
        self.put(f"{node}.{attribute}", text)

    def add_link(self, node, attribute, to):
        self.connect(f"{to}.message", f"{node}.{attribute}")

    def indices(self, array):
        start = array + "["
        plugs = (plug for plug in [*self.values, *self.links] if plug.startswith(start))
        return sorted({int(plug[len(start) :].partition("]")[0]) for plug in plugs})

    def remove(self, element):
        self.values, self.known = {plug: v for plug, v in self.values.items() if not plug.startswith(element)}, {}

    def numbers(self, array):
        return {index: self.get(f"{array}[{index}]") for index in self.indices(array)}

    def put_numbers(self, array, values):
        for index, value in values.items():
            self.put(f"{array}[{index}]", float(value))

    def aliases(self, node):
        return {split(plug)[1]: name for plug, name in self.names.items() if split(plug)[0] == node}

    def alias(self, plug, name):
        self.names[plug] = name

    def source(self, plug):
        return self.links.get(plug)

    def connections(self, node):
        return [(source, to) for to, source in self.links.items() if node in (split(source)[0], split(to)[0])]

    def connect(self, from_plug, to_plug):
        assert self.links.get(to_plug) != from_plug, "they are connected already"
        assert not {to_plug + axis for axis in "XYZ"} & self.links.keys(), "a child is connected"
        self._own(to_plug)
        self.links[to_plug], self.known = from_plug, {}

    def disconnect(self, from_plug, to_plug):
        assert self.links.pop(to_plug) == from_plug
        self.known = {}

    def frames_per_second(self):
        return 24.0

    def up_axis(self):
        return "y"

    def visit(self, frames):
        now = self.frame
        for self.frame in frames:
            self.known = {}
            yield self.frame
        self.frame, self.known = now, {}

    def put_keys(self, plug, frames, values, unit=None):
        self._check_unit(plug, unit)
        curve = self.create("animCurve", plug)
        self.values[f"{curve}.keys"] = list(frames), list(values)
        self.connect(f"{curve}.output", plug)

    def place(self, transform, world):
        self.put(f"{transform}.offsetParentMatrix", world)

    def _chain(self, mesh):
        plug = f"{mesh}.inMesh"
        while plug in self.links and self.kinds[node := split(self.links[plug])[0]] in DEFORMERS:
            yield node
            plug = f"{node}.input[0].inputGeometry"

    def geometries(self, deformer):
        return {mesh: 0 for mesh in self.nodes("mesh") if deformer in self._chain(mesh)}

    def deformers(self, mesh):
        return list(self._chain(mesh))[::-1]

    def meshes_after(self, node):
        return [mesh for mesh in self.nodes("mesh") if node in self.upstream(mesh)]

    def upstream(self, node):
        """The nodes that Maya's evaluation graph has before it."""
        found, pending = set(), [node]
        for each in pending:
            sources = {split(source)[0] for to, source in self.links.items() if split(to)[0] == each}
            pending += (new := (sources | {self.parent(each)}) - found - {None})
            found |= new
        return found

    def add_deformer(self, mesh, of_kind, name):
        chain, original = self.deformers(mesh), f"{mesh}Orig"
        if not chain:
            self.kinds[original], self.values[f"{original}.stored"] = "original", self.values[f"{mesh}.stored"]
            self.connect(f"{original}.outMesh", f"{mesh}.inMesh")
        node = self.create(of_kind, name)
        before = f"{chain[0]}.input[0].inputGeometry" if chain and of_kind == "blendShape" else f"{mesh}.inMesh"
        self.connect(self.links[before], f"{node}.input[0].inputGeometry")
        self.connect(f"{original}.outMesh", f"{node}.originalGeometry[0]")
        self.connect(f"{node}.outputGeometry[0]", before)
        return node

    def add_influence(self, skin, index, joint):
        self.connect(f"{joint}.lockInfluenceWeights", f"{skin}.lockWeights[{index}]")
        self.connect(f"{joint}.worldMatrix[0]", f"{skin}.matrix[{index}]")

    def points(self, mesh, *, in_world=True):
        world = self.get(f"{self.parent(mesh)}.worldMatrix[0]") if in_world else np.eye(4)
        return apply(world, self.get(f"{mesh}.outMesh").points)

    def surface(self, plug, name):
        return replace(self.get(plug), name=name)

    def create_mesh(self, mesh, under=None):
        transform = self.create("transform", mesh.name, under)
        shape = self.create("mesh", f"{mesh.name}Shape", transform)
        self.values[f"{shape}.stored"] = replace(mesh, shapes=(), skin=None, mush=None, node=None, weld=None)
        return shape

    def deltas(self, item):
        return self.values[f"{item}.deltas"]

    def put_deltas(self, item, vertices, offsets):
        self.put(f"{item}.deltas", (vertices, offsets))

    def _transform(self, node, _):
        def value(attribute):
            return self.get(f"{node}.{attribute}")

        turn = rotation(value("rotate"), value("rotateOrder")) @ rotation(value("rotateAxis"))
        if self.kinds[node] == "joint":
            fields = map(value, ["translate", "rotate", "scale", "jointOrient", "rotateAxis", "rotateOrder"])
            local = joint_matrix(*fields, value("inverseScale") if value("segmentScaleCompensate") else (1, 1, 1))
        else:
            local = translation(value("translate"))
            for name, step in [("rotate", turn), ("scale", scaling(value("scale")))]:
                pivot = value(f"{name}Pivot")
                local = local @ translation(value(f"{name}PivotTranslate") + pivot) @ step @ translation(-pivot)
        above = self.get(f"{self.parent(node)}.worldMatrix[0]") if self.parent(node) else np.eye(4)
        return above @ self.matrix(f"{node}.offsetParentMatrix") @ local

    def _mesh(self, node, _):
        return self.get(f"{node}.inMesh" if f"{node}.inMesh" in self.links else f"{node}.stored")

    _joint, _original = _transform, _mesh

    def _animCurve(self, node, _):
        return np.interp(self.frame, *self.values[f"{node}.keys"])

    def _deformed(self, node, deform):
        mesh = self.get(f"{node}.input[0].inputGeometry")
        return replace(mesh, points=deform(np.array(mesh.points, float)))

    def _cluster(self, node, _):
        return self._deformed(node, lambda points: np.add(points, (0, 0, 0.5)))

    def _blendShape(self, node, _):
        def deform(points):
            for target, weight in self.numbers(f"{node}.weight").items():
                items, keys = f"{node}.inputTarget[0].inputTargetGroup[{target}].inputTargetItem", {0: 0 * points}
                for item in self.indices(items):
                    vertices, offsets = self.deltas(f"{items}[{item}]")
                    keys.setdefault(item / 1000 - 5, 0 * points)[vertices] = offsets
                at = sorted(keys)
                low, high = at[(rank := np.clip(np.searchsorted(at, weight), 1, len(at) - 1)) - 1], at[rank]
                points += keys[low] + (keys[high] - keys[low]) * (weight - low) / (high - low)
            return points

        return self._deformed(node, deform)

    def _skinCluster(self, node, _):
        """Linear, whatever its method."""
        joints, bound_at = self.indices(f"{node}.matrix"), self.matrix(f"{node}.geomMatrix")
        skins = [self.matrix(f"{node}.matrix[{j}]") @ self.matrix(f"{node}.bindPreMatrix[{j}]") for j in joints]
        rows = self.indices(f"{node}.weightList")
        weights = np.array([[self.get(f"{node}.weightList[{v}].weights[{j}]") for j in joints] for v in rows])
        return self._deformed(
            node, lambda points: linear_skin(points, weights, np.linalg.inv(bound_at) @ skins @ bound_at)
        )

    def _simplex_maya(self, node, attribute):
        solver = pysimplex.PySimplex(self.get(f"{node}.definition"))
        solver.exactSolve = bool(self.get(f"{node}.exactSolve"))
        return solver.solve([float(value) for value in self.numbers(f"{node}.sliders").values()])[int(attribute[8:-1])]

    def _real(self, node):
        if node not in self.known:
            plugs = (plug for plug in [*self.values, *self.links] if split(plug)[0] == node and self._own(plug))
            values = {split(plug)[1]: self.get(plug) for plug in plugs}
            self.known[node] = nodes.Node(self.kinds[node], values, name=node)
        return self.known[node]

    def _myoSkin(self, node, _):
        return self._deformed(node, self._real(node).deform)

    def _myoIk(self, node, attribute):
        return self._real(node).get(attribute)

    _myoMush, _myoSimplex, _myoInterpolator = _myoSkin, _myoIk, _myoIk
