"""The commands and flags that the package uses. The scene's units are millimetres and degrees, so that a value which
is not converted is wrong.
"""

import functools
import importlib.util
import re
from dataclasses import replace

import nodes
import numpy as np

from . import schema, stock
from .graph import ABSENT, scene

UNITS = {"doubleLinear": 0.1, "doubleAngle": np.pi / 180}


def command(function):
    @functools.wraps(function)
    def call(*arguments, **flags):
        scene.calls[function.__name__] += 1
        try:
            return function(*arguments, **flags)
        finally:
            scene.end_step()

    return call


def _listed(items):
    return list(items) or None


def _short(node):
    return node.name if len(scene.matches(node.name)) == 1 else node.path


def _unit(node, path):
    return UNITS.get(node.attribute(path).type, 1)


@command
def loadPlugin(name, quiet):
    assert name == "myoform"


@command
def about(qtVersion):
    return "6.5.3" if importlib.util.find_spec("PySide6") else "5.15.2"


@command
def allNodeTypes():
    return ["simplex_maya"]


@command
def upAxis(query, axis):
    return "y"


@command
def undoInfo(query=False, state=False, stateWithoutFlush=None, openChunk=False, chunkName="", closeChunk=False):
    scene.chunks += openChunk - closeChunk
    scene.records = scene.records if stateWithoutFlush is None else stateWithoutFlush
    return scene.records if query and state else None


def undo():
    scene.replay(scene.undos, scene.redos)
    scene.fire("Undo")


def redo():
    scene.replay(scene.redos, scene.undos)
    scene.fire("Redo")


@command
def scriptJob(event=None, kill=None, force=False):
    if event is None:
        return scene.jobs.pop(kill)
    scene.jobs[number := max(scene.jobs, default=0) + 1] = event
    return number


@command
def currentTime(frame=None, query=False):
    if not query:
        scene.frame, scene.known, scene.overrides = frame, {}, {}
        scene.fire("timeChanged")
    return scene.frame


@command
def playbackOptions(query, minTime=False, maxTime=False):
    return 1.0 if minTime else 6.0


@command
def fileDialog2(fileFilter, fileMode):
    return [str(scene.files.pop(0))] if scene.files else None


@command
def menu(name, exists=False, label="", parent="", tearOff=False):
    return False if exists else name


@command
def menuItem(parent, divider=False, label="", command=None):
    scene.menus[label] = command


@command
def ls(*names, long=False, exactType=None, type=None, noIntermediate=False, selection=False, objectsOnly=False):
    found = [node for name in names for node in scene.matches(name)] if names else scene.nodes()
    found = [node for node in scene.settings["selection"] if node in found] if selection else found
    found = [node for node in found if (exactType or type or node.kind) == node.kind]
    return [node.path if long else _short(node) for node in found if not (noIntermediate and _is_intermediate(node))]


def _is_intermediate(node):
    return node.values.get("intermediateObject")


@command
def select(*names, replace=False, noExpand=False, clear=False):
    scene.assign(scene.settings, "selection", tuple(map(scene.node, names)))


@command
def nodeType(name, isTypeName=False, inherited=False):
    if isTypeName:
        return ["dagNode"] * (name in schema.SHAPES + schema.TRANSFORMS) + [name]
    return scene.node(name).kind


@command
def referenceQuery(name, isNodeReferenced):
    return bool(scene.node(name).fields.get("is_referenced"))


@command
def lockNode(name, query):
    return [False]


@command
def objExists(name):
    try:
        return bool(scene.plug(name))
    except ValueError:
        return False


@command
def createNode(kind, name, skipSelect, parent=None):
    return _short(scene.create(kind, name, parent and scene.node(parent)))


@command
def delete(name, constructionHistory=False):
    node = scene.node(name)
    if not constructionHistory:
        scene.delete(node)
    elif source := node.inputs.get("inMesh"):
        scene.store(node, "cachedInMesh", scene.get(*source))
        for each in scene.history(node):
            if each.kind in schema.DEFORMERS or _is_intermediate(each):
                scene.delete(each)


@command
def rename(name, new_name):
    scene.name(node := scene.node(name), new_name, node.parent)
    return _short(node)


@command
def parent(name, to, shape, relative):
    scene.name(node := scene.node(name), node.name, scene.node(to))


@command
def listRelatives(name, children, type, fullPath, noIntermediate):
    found = scene.children(scene.node(name))
    return _listed(node.path for node in found if node.kind == type and not _is_intermediate(node))


@command
def listHistory(name, future=False, allFuture=False):
    node = scene.node(name)
    found = [each for each in scene.nodes() if node in scene.history(each)] if future else scene.history(node)
    return [*map(_short, [node, *found])]


@command
def ikHandle(name, query, jointList):
    return [_short(scene.node(name).inputs["startJoint"][0])]


def _is_settable(node, path):
    source = node.source(path)
    is_free = not source or source[0].kind.startswith("animCurve")
    is_free = is_free and not node.is_locked(path) and not node.attribute(path).is_output
    return is_free and all(_is_settable(node, part) for part in node.parts(path))


@command
def getAttr(name, multiIndices=False, type=False, settable=False, lock=False, keyable=False):
    node, path = scene.plug(name)
    attribute = node.attribute(path)
    if multiIndices:
        return _listed(node.indices(path))
    if type or settable or lock:
        return attribute.type if type else _is_settable(node, path) if settable else node.is_locked(path)
    if keyable:
        return node.keyable.get(path, attribute.is_keyable)
    assert attribute.type not in ("mesh", "message", "compound"), f"getAttr cannot read {name}"
    value = scene.get(node, path)
    if attribute.type == "double3":
        return [tuple(each / _unit(node, path + "X") for each in value)]
    if attribute.type in schema.NUMBERS:
        convert = {"bool": bool, "long": int, "enum": int}.get(attribute.type)
        return convert(value) if convert else value / _unit(node, path)
    if value is not None and attribute.type == "componentList":
        runs = np.split(value, np.flatnonzero(np.diff(value) != 1) + 1) if value else []
        return _listed(f"vtx[{run[0]}:{run[-1]}]" if len(run) > 1 else f"vtx[{run[0]}]" for run in runs)
    return value.T.ravel().tolist() if isinstance(value, np.ndarray) else value


def _set(node, path, value):
    if not _is_settable(node, path):
        raise RuntimeError(
            f"setAttr: The attribute '{node.path}.{path}' is locked or connected and cannot be modified."
        )
    if node.source(path):
        # It lasts until the time changes.
        scene.overrides[node, path], scene.known = value, {}
    else:
        scene.store(node, path, value)


@command
def setAttr(name, *values, type=None, size=None, lock=None, keyable=None):
    if run := re.fullmatch(r"(.*)\[(\d+):(\d+)\]", name):
        count = int(run[3]) - int(run[2]) + 1
        if run[1].endswith(".keyTimeValue"):
            node = scene.node(run[1].partition(".")[0])
            assert len(values) == 2 * count == 2 * size
            keys = zip(values[::2], np.multiply(values[1::2], _unit(node, "output")), strict=True)
            return scene.store(node, "keys", dict(keys))
        node, path = scene.plug(run[1])
        for index, value in zip(range(int(run[2]), int(run[3]) + 1), values, strict=True):
            _set(node, f"{path}[{index}]", value)
        return None
    node, path = scene.plug(name)
    kind = node.attribute(path).type
    if lock is not None:
        if node.fields.get("is_referenced"):
            raise RuntimeError(f"setAttr: The attribute '{name}' is from a referenced file, thus cannot be unlocked.")
        return scene.assign(node.locks, path, lock or ABSENT)
    if keyable is not None:
        return scene.assign(node.keyable, path, keyable)
    assert type == (None if kind in (*schema.NUMBERS, "double3") else kind), f"{name} is a {kind}"
    if not type:
        for part, value in zip(node.parts(path) or [path], values, strict=True):
            assert isinstance(value, int | float), "a command takes no NumPy scalar"
            _set(node, part, value * _unit(node, part))
    elif kind == "matrix":
        _set(node, path, np.reshape(values, (4, 4)).T)
    elif kind in ("pointArray", "componentList"):
        assert values[0] == len(values) - 1
        _set(node, path, list(values[1:]) if kind == "pointArray" else _vertices(values[1:]))
    else:
        _set(node, path, *values)
    return None


def _vertices(components):
    runs = (each[4:-1].split(":") for each in components)
    return [vertex for run in runs for vertex in range(int(run[0]), int(run[-1]) + 1)]


@command
def connectAttr(from_name, to_name, force=False):
    source, (node, path) = scene.plug(from_name), scene.plug(to_name)
    if any(map(node.is_locked, [path, *node.parts(path)])) or node.attribute(path).is_output:
        raise RuntimeError(f"The destination attribute '{to_name}' is locked and cannot be connected.")
    assert node.inputs.get(path) != source, "they are connected already"
    assert force or path not in node.inputs, f"{to_name} has a source"
    assert not {*node.parts(path), node.whole(path)} & node.inputs.keys(), "a child or the parent is connected"
    scene.link(source, (node, path))


@command
def disconnectAttr(from_name, to_name):
    source, (node, path) = scene.plug(from_name), scene.plug(to_name)
    assert node.inputs[path] == source
    if any(map(node.is_locked, [path, *node.parts(path)])):
        raise RuntimeError(f"Destination '{to_name}' is locked.")
    # A number keeps its last value.
    kept = [part for part in node.parts(path) or [path] if node.attribute(part).type in schema.NUMBERS]
    values = [scene.get(node, part) if part not in node.values or node.is_dag else node.values[part] for part in kept]
    scene.link(ABSENT, (node, path))
    for part, value in zip(kept, values, strict=True):
        scene.overrides.pop((node, part), None)
        scene.store(node, part, value)
    if source[0].kind == "unitConversion" and not scene.outputs(source[0]):
        scene.delete(source[0])


@command
def removeMultiInstance(name, b):
    node, path = scene.plug(name)
    assert path not in node.aliases.values(), "its alias would stay behind"
    scene.remove(node, path)


@command
def addAttr(
    name, longName=None, shortName=None, attributeType=None, dataType=None, defaultValue=0, keyable=False, **limits
):
    if limits.get("edit"):
        return scene.plug(name)
    if (node := scene.node(name)).attribute(longName):
        raise RuntimeError(f"{name} has an attribute {longName}")
    default = defaultValue if attributeType in schema.NUMBERS else None
    return scene.assign(node.added, longName, schema.Attribute(attributeType or dataType, default, False, keyable))


@command
def deleteAttr(name):
    node, path = scene.plug(name)
    scene.link(ABSENT, (node, path))
    for table in (node.values, node.added):
        scene.assign(table, path)


@command
def listAttr(name, userDefined):
    return _listed(scene.node(name).added)


@command
def attributeQuery(name, node, multi=False, listParent=False):
    return scene.node(node).attribute(name).is_array if multi else None


@command
def aliasAttr(first, second=None, query=False, remove=False):
    if query:
        return _listed(word for pair in scene.node(first).aliases.items() for word in pair)
    if remove:
        owner, _, word = first.partition(".")
        assert word in scene.node(owner).aliases
        return scene.assign(scene.node(owner).aliases, word)
    node, path = scene.plug(second)
    assert not (first in node.aliases or node.attribute(first) or path in node.aliases.values())
    return scene.assign(node.aliases, first, path)


@command
def keyTangent(name, inTangentType, outTangentType):
    assert scene.node(name).kind.startswith("animCurve")


@command
def setKeyframe(name):
    """On a node, it keys what is keyable and free, as Set Key does."""
    if "." not in name:
        node = scene.node(name)
        paths = [path for path in [*schema.attributes(node.kind), *node.added] if not node.parts(path)]
        plugs = [(node, path) for path in paths if node.keyable.get(path, node.attribute(path).is_keyable)]
    for node, path in [scene.plug(name)] if "." in name else plugs:
        if _is_settable(node, path):
            value, letter = (
                scene.get(node, path),
                {"doubleLinear": "L", "doubleAngle": "A"}.get(node.attribute(path).type),
            )
            if not node.source(path):
                scene.link((scene.create(f"animCurveT{letter or 'U'}", "keys"), "output"), (node, path))
            curve = node.source(path)[0]
            scene.store(curve, "keys", curve.values.get("keys", {}) | {scene.frame: value})
            scene.overrides.pop((node, path), None)


@command
def xform(name, worldSpace, matrix):
    node, world = scene.node(name), np.reshape(matrix, (4, 4)).T.copy()
    assert node.kind == "transform" and not np.any(scene.get(node, "rotatePivot"))
    local = np.linalg.inv(stock.frame_of(scene, node)) @ world
    scale = np.linalg.norm(local[:3, :3], axis=0)
    turn = local[:3, :3] / scale
    angles = np.arctan2(turn[2, 1], turn[2, 2]), -np.arcsin(turn[2, 0].clip(-1, 1)), np.arctan2(turn[1, 0], turn[0, 0])
    for channel, values in {"translate": local[:3, 3], "rotate": angles, "scale": scale}.items():
        for part, value in zip(node.parts(channel), values, strict=True):
            # It passes over what it cannot set, without a word.
            if _is_settable(node, part):
                _set(node, part, float(value))


@command
def curve(degree, point):
    transform = scene.create("transform", "curve1")
    scene.store(
        scene.create("nurbsCurve", "curveShape1", transform), "cached", np.multiply(point, UNITS["doubleLinear"])
    )
    scene.assign(scene.settings, "selection", (transform,))
    return _short(transform)


@command
def sets(name, edit, forceElement):
    assert scene.node(name).kind == "mesh"


@command
def dagPose(*names, save, selection, bindPose, name):
    pose = scene.create("dagPose", name)
    for index, member in enumerate(names):
        scene.link((scene.node(member), "message"), (pose, f"members[{index}]"))
    return pose.name


def _chain(mesh):
    """Its deformers, the last first."""
    source = mesh.inputs.get("inMesh")
    while source and source[0].kind in schema.DEFORMERS:
        yield source[0]
        source = source[0].inputs.get("input[0].inputGeometry")


@command
def deformableShape(name, chain):
    return _listed(sorted(node.name for node in _chain(scene.node(name))))


def _insert(mesh, kind, name, *, at_front):
    if "inMesh" not in mesh.inputs:
        original = scene.create("mesh", f"{mesh.name}Orig", mesh.parent)
        scene.store(original, "cachedInMesh", mesh.values["cachedInMesh"])
        scene.store(original, "intermediateObject", True)
        scene.link((original, "outMesh"), (mesh, "inMesh"))
    chain, node = list(_chain(mesh)), scene.create(kind, name)
    before = (chain[-1], "input[0].inputGeometry") if chain and at_front else (mesh, "inMesh")
    scene.link(before[0].inputs[before[1]], (node, "input[0].inputGeometry"))
    scene.link((next(filter(_is_intermediate, scene.children(mesh.parent))), "outMesh"), (node, "originalGeometry[0]"))
    scene.link((node, "outputGeometry[0]"), before)
    if kind == "blendShape":
        scene.touch(node, "targetDirectory[0]")
    return [node.name]


@command
def blendShape(mesh, frontOfChain, name):
    return _insert(scene.node(mesh), "blendShape", name, at_front=frontOfChain)


@command
def deformer(target, type=None, name=None, query=False, geometry=False, geometryIndices=False):
    if not query:
        return _insert(scene.node(target), type, name, at_front=False)
    meshes = [mesh for mesh in scene.nodes(["mesh"]) if scene.node(target) in _chain(mesh)]
    return _listed(_short(mesh) if geometry else 0 for mesh in meshes)


@command
def myoGetWeights(name):
    return stock.weights_of(*scene.plug(name)).tobytes().hex()


@command
def myoSetWeights(name, entries):
    node, array = scene.plug(name)
    is_nested = node.attribute(array).type == "compound"
    for vertex, influence, weight in np.frombuffer(bytes.fromhex(entries), nodes.WEIGHT).tolist():
        scene.store(node, f"{array}[{vertex}].weights[{influence}]" if is_nested else f"{array}[{vertex}]", weight)


@command
def sculpt(name, points):
    """Not Maya's: it stands for the user's work with its sculpting tools."""
    node = scene.node(name)
    scene.store(node, "cachedInMesh", replace(node.values["cachedInMesh"], points=np.float32(points)))
