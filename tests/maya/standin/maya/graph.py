"""A scene: nodes, values, connections, locks and the undo queue. It stores centimetres and radians.

All state is in dictionaries that only `assign` changes, so that undo and redo need no code of their own.
"""

import re
from collections import Counter, defaultdict
from contextlib import contextmanager

from . import schema, stock

ABSENT = object()


class Node:
    def __init__(self, kind):
        self.kind, self.is_dag = kind, kind in schema.SHAPES + schema.TRANSFORMS
        self.fields, self.values, self.inputs, self.locks, self.added = {}, {}, {}, {}, {}
        self.aliases, self.keyable, self.elements = {}, {}, defaultdict(dict)

    name = property(lambda self: self.fields["name"])
    parent = property(lambda self: self.fields.get("parent"))

    @property
    def path(self):
        return f"{self.parent.path if self.parent else ''}|{self.name}" if self.is_dag else self.name

    def attribute(self, path):
        name = path.rpartition(".")[2].partition("[")[0]
        return self.added.get(name) or schema.attributes(self.kind).get(name)

    def has(self, path):
        steps = path.split(".")
        found = [self.attribute(step) for step in steps]
        return all(found) and all(
            own.is_array == ("[" in step) or (own.is_array and at == len(steps) - 1)
            for at, (own, step) in enumerate(zip(found, steps, strict=True))
        )

    def indices(self, array):
        return sorted(self.elements[array])

    def parts(self, path):
        is_vector = self.attribute(path).type == "double3" and not path.endswith("]")
        return [path + axis for axis in "XYZ"] if is_vector else []

    def whole(self, path):
        """The vector that a plug is a part of."""
        own = self.attribute(path[:-1]) if path[-1] in "XYZ" else None
        return path[:-1] if own and own.type == "double3" else None

    def is_locked(self, path):
        return path in self.locks or self.whole(path) in self.locks

    def source(self, path):
        return self.inputs.get(path) or self.inputs.get(self.whole(path))


class Scene:
    def __init__(self):
        self._named, self.settings = defaultdict(dict), {"selection": ()}
        self._nodes, self._outputs = {}, None
        self.frame, self.known, self.overrides = 1, {}, {}
        self.undos, self.redos, self.chunks, self.records = [], [], 0, True
        self._step = []
        # What the tests look at, and what they answer for the user.
        self.calls, self.jobs, self.menus, self.shown, self.files = Counter(), {}, {}, [], []

    def assign(self, table, key, value=ABSENT):
        if self.records:
            self._step.append((table, key, table.get(key, ABSENT)))
        if value is ABSENT:
            table.pop(key, None)
        else:
            table[key] = value
        self.known = self.known and {}

    def end_step(self):
        if self._step and not self.chunks:
            self.undos.append(self._step)
            self._step, self.redos = [], []

    @contextmanager
    def unrecorded(self):
        was_on, self.records = self.records, False
        yield
        self.records = was_on

    def replay(self, taken, given):
        assert not self.chunks, "Maya does not say what undo does inside an open chunk"
        given.append([])
        with self.unrecorded():
            for table, key, value in reversed(taken.pop()):
                given[-1].append((table, key, table.get(key, ABSENT)))
                self.assign(table, key, value)
        self._outputs = None

    def fire(self, event):
        for own, notify in list(self.jobs.values()):
            if own == event:
                notify()

    def _lives(self, node):
        return node is None or (node in self._nodes and self._lives(node.parent))

    def nodes(self, kinds=None):
        return [node for node in self._nodes if (kinds is None or node.kind in kinds) and self._lives(node)]

    def children(self, node):
        return [each for each in self._nodes if each.parent is node]

    def matches(self, name):
        found = filter(self._lives, self._named[name.rpartition("|")[2]])
        return [each for each in found if each.path == name or each.path.endswith(f"|{name}")]

    def node(self, name):
        if len(found := self.matches(name)) != 1:
            raise ValueError(f"{len(found)} objects match name: {name}")
        return found[0]

    def plug(self, name):
        owner, _, path = name.partition(".")
        node = self.node(owner)
        if not node.has(path := node.aliases.get(path, path)):
            raise ValueError(f"No object matches name: {name}")
        return node, path

    def name(self, node, name, parent):
        assert re.fullmatch(r"[A-Za-z_]\w*", name, re.A), name
        if "name" in node.fields:
            self.assign(self._named[node.name], node)
        while any(not (each.is_dag and node.is_dag) or each.parent is parent for each in self.matches(name)):
            name = re.sub(r"\d*$", lambda number: str(int(number[0] or 0) + 1), name, count=1)
        self.assign(node.fields, "name", name)
        self.assign(node.fields, "parent", parent)
        self.assign(self._named[name], node, True)

    def create(self, kind, name, parent=None):
        schema.attributes(kind)
        self.name(node := Node(kind), name, parent)
        self.assign(self._nodes, node, True)
        return node

    def delete(self, node):
        if node.fields.get("is_referenced"):
            raise RuntimeError(f"Cannot delete {node.path}: it is referenced")
        for child in self.children(node):
            self.delete(child)
        if node.kind in schema.DEFORMERS and (before := node.inputs.get("input[0].inputGeometry")):
            for path, to in self.outputs(node):
                if path == "outputGeometry[0]":
                    self.link(before, to)
        history = {source for source, _ in node.inputs.values() if not source.is_dag}
        for to in [to for _, to in self.outputs(node)] + [(node, path) for path in node.inputs]:
            self.link(ABSENT, to)
        self.assign(self._nodes, node)
        # Maya deletes what fed only this node.
        for source in history:
            if source in self._nodes and not self.outputs(source):
                self.delete(source)

    def touch(self, node, path):
        for step in re.finditer(r"\[(\d+)\]", path):
            if int(step[1]) not in (elements := node.elements[path[: step.start()]]):
                self.assign(elements, int(step[1]), True)

    def store(self, node, path, value):
        self.touch(node, path)
        self.assign(node.values, path, value)

    def remove(self, node, element):
        for table in (node.values, node.inputs, node.locks):
            for path in [path for path in table if path.startswith(element)]:
                self.assign(table, path)
        array, _, index = element[:-1].rpartition("[")
        for inner in [inner for path, inner in node.elements.items() if path.startswith(element)]:
            for each in list(inner):
                self.assign(inner, each)
        self.assign(node.elements[array], int(index))
        self._outputs = None

    def link(self, source, to):
        if source is not ABSENT:
            self.touch(*to)
        self.assign(to[0].inputs, to[1], source)
        self._outputs = None

    def followers(self, node):
        """Each plug of a node that drives others, with those."""
        if self._outputs is None:
            self._outputs = defaultdict(dict)
            for each in self.nodes():
                for path, (source, own) in each.inputs.items():
                    self._outputs[source].setdefault(own, []).append((each, path))
        return self._outputs[node]

    def outputs(self, node):
        return [(path, to) for path, plugs in self.followers(node).items() for to in plugs]

    def get(self, node, path):
        if parts := node.parts(path):
            own = node.inputs.get(path) if not self.overrides else None
            return list(self.get(*own)) if own else [self.get(node, part) for part in parts]
        if (node, path) in self.overrides:
            return self.overrides[node, path]
        if path in node.inputs:
            return self.get(*node.inputs[path])
        if (whole := node.whole(path)) in node.inputs:
            return self.get(*node.inputs[whole])["XYZ".index(path[-1])]
        if not (attribute := node.attribute(path)).is_output:
            return node.values.get(path, attribute.default)
        if (node, path) not in self.known:
            self.known[node, path] = ABSENT
            self.known[node, path] = stock.compute(self, node, path)
        assert self.known[node, path] is not ABSENT, f"{node.path}.{path} is in a cycle"
        return self.known[node, path]

    def history(self, node, *, with_parents=False):
        """Depth first, as listHistory goes. With parents, it is all that the evaluation graph has before the node."""
        found, pending = {}, [node]
        while pending:
            each = pending.pop()
            sources = [source for source, path in each.inputs.values() if path != "message"]
            for source in filter(None, [*sources, each.parent if with_parents else None]):
                if source not in found:
                    found[source] = pending.append(source)
        return list(found)

    def cycles(self):
        return [node.path for node in self.nodes() if node in self.history(node, with_parents=True)]

    def state(self):
        """All that a file would keep, in a form that can be compared."""

        def described(node):
            free = {path: value for path, value in node.values.items() if not node.source(path)}
            values = {path: stock.comparable(value) for path, value in free.items()}
            return {
                "kind": node.kind,
                "values": {
                    path: own for path, own in values.items() if own != stock.comparable(node.attribute(path).default)
                },
                "inputs": {path: f"{source.path}.{own}" for path, (source, own) in node.inputs.items()},
                "elements": {array: sorted(indices) for array, indices in node.elements.items() if indices},
                "attributes": [dict(each) for each in (node.aliases, node.locks, node.added, node.keyable)],
            }

        return {node.path: described(node) for node in self.nodes()} | {"": self.settings["selection"]}


scene = Scene()


def new_scene():
    """Empties the scene. Jobs outlast it, as in Maya."""
    jobs = scene.jobs
    scene.__init__()
    scene.jobs = jobs
    scene.fire("NewSceneOpened")
    return scene
