"""What each node type computes. Stock nodes follow Maya's documentation, and Blur's node is Blur's solver."""

from dataclasses import replace

import nodes
import numpy as np
import pysimplex
from reference import joint_matrix, linear_skin, rotation, scaling, translation


def compute(scene, node, path):
    def get(own):
        return scene.get(node, own)

    if path.startswith("parentInverseMatrix"):
        return np.linalg.inv(_above(scene, node))
    kind = "animCurve" if node.kind.startswith("animCurve") else node.kind
    return globals()[f"_{kind}"](scene, node, path, get)


def comparable(value):
    if hasattr(value, "points"):
        return np.asarray(value.points).tobytes()
    if isinstance(value, np.ndarray):
        return None if np.array_equal(value, np.eye(4)) else value.round(9).tolist()
    return round(value, 9) if isinstance(value, float) else (value or None) if isinstance(value, str | list) else value


def _matrix(value):
    return np.eye(4) if value is None else value


def _above(scene, node):
    return scene.get(node.parent, "worldMatrix[0]") if node.parent else np.eye(4)


def frame_of(scene, node):
    """The space of a transform's channels."""
    return _above(scene, node) @ _matrix(scene.get(node, "offsetParentMatrix"))


def _transform(scene, node, _, get):
    local = translation(get("translate"))
    turn = rotation(get("rotate"), int(get("rotateOrder"))) @ rotation(get("rotateAxis"))
    for name, step in [("rotate", turn), ("scale", scaling(get("scale")))]:
        pivot = np.array(get(f"{name}Pivot"))
        local = local @ translation(get(f"{name}PivotTranslate") + pivot) @ step @ translation(-pivot)
    return frame_of(scene, node) @ local


def _joint(scene, node, _, get):
    fields = map(get, ["translate", "rotate", "scale", "jointOrient", "rotateAxis"])
    above = get("inverseScale") if get("segmentScaleCompensate") else (1, 1, 1)
    return frame_of(scene, node) @ joint_matrix(*fields, int(get("rotateOrder")), above)


def _pointConstraint(scene, node, path, get):
    return (_matrix(get("constraintParentInverseMatrix")) @ _matrix(get("targetParentMatrix")))[
        "XYZ".index(path[-1]), 3
    ]


def _blendWeighted(scene, node, _, get):
    return sum(get(f"input[{index}]") for index in node.indices("input"))


def _unitConversion(scene, node, _, get):
    return get("input")


def _mesh(scene, node, _, get):
    return get("inMesh" if "inMesh" in node.inputs else "cachedInMesh")


def _animCurve(scene, node, _, get):
    return float(np.interp(scene.frame, *zip(*sorted(get("keys").items()), strict=True)))


def _deformed(get, deform):
    mesh = get("input[0].inputGeometry")
    return replace(mesh, points=deform(np.array(mesh.points, float)))


def _cluster(scene, node, _, get):
    return _deformed(get, lambda points: np.add(points, (0, 0, 0.5)))


def _basicBlendShape(scene, node, _, get):
    return _deformed(get, lambda points: points)


def _painted(node, array, count):
    weights = np.ones((count, 1))
    for vertex in node.indices(array):
        weights[vertex] = node.values[f"{array}[{vertex}]"]
    return weights


def _offsets(get, item, count):
    offsets = np.zeros((count, 3))
    if live := get(f"{item}.inputGeomTarget"):
        return offsets + live.points - get("originalGeometry[0]").points
    if stored := get(f"{item}.inputPointsTarget"):
        offsets[get(f"{item}.inputComponentsTarget")] = np.array(stored)[:, :3]
    return offsets


def _blendShape(scene, node, _, get):
    def deform(points):
        base = get("envelope") * _painted(node, "inputTarget[0].baseWeights", len(points))
        for target in node.indices("weight"):
            group, weight = f"inputTarget[0].inputTargetGroup[{target}]", get(f"weight[{target}]")
            items = node.indices(f"{group}.inputTargetItem")
            if not (weight and items and get(f"targetVisibility[{target}]")):
                continue
            keys = {0: 0 * points} | {
                item / 1000 - 5: _offsets(get, f"{group}.inputTargetItem[{item}]", len(points)) for item in items
            }
            at = sorted(keys)
            low, high = at[(rank := np.clip(np.searchsorted(at, weight), 1, len(at) - 1)) - 1], at[rank]
            offsets = keys[low] + (keys[high] - keys[low]) * (weight - low) / (high - low)
            # Any other space stands for one that turns the offsets.
            offsets = offsets[:, ::-1] if get(f"{group}.postDeformersMode") else offsets
            points += offsets * base * _painted(node, f"{group}.targetWeights", len(points))
        return points

    return _deformed(get, deform)


def weights_of(node, array):
    """As myoGetWeights lists them."""
    if node.attribute(array).type != "compound":
        entries = [(at, 0, node.values[f"{array}[{at}]"]) for at in node.indices(array)]
    else:
        rows = ((at, f"{array}[{at}].weights") for at in node.indices(array))
        entries = [(at, own, node.values[f"{row}[{own}]"]) for at, row in rows for own in node.indices(row)]
    return np.array(entries, nodes.WEIGHT)


def _skinCluster(scene, node, _, get):
    """Linear, whatever its method."""
    joints, bound_at = node.indices("matrix"), _matrix(get("geomMatrix"))
    skins = [_matrix(get(f"matrix[{at}]")) @ _matrix(get(f"bindPreMatrix[{at}]")) for at in joints]
    entries, weights = weights_of(node, "weightList"), np.zeros((len(node.elements["weightList"]), len(joints)))
    weights[entries["vertex"], np.searchsorted(joints, entries["influence"])] = entries["weight"]
    return _deformed(get, lambda points: linear_skin(points, weights, np.linalg.inv(bound_at) @ skins @ bound_at))


def _simplex_maya(scene, node, path, get):
    solver = pysimplex.PySimplex(get("definition"))
    solver.exactSolve = bool(get("exactSolve"))
    return solver.solve([float(get(f"sliders[{at}]")) for at in node.indices("sliders")])[int(path[8:-1])]


def real(scene, node):
    """The plugin's node, with this one's values."""
    if node not in scene.known:
        own, is_skin = nodes.attributes(node.kind), node.kind == "myoSkin"
        paths = (path for path in [*node.values, *node.inputs] if not (is_skin and path.startswith("weightList")))
        values = {path: scene.get(node, path) for path in paths if nodes.pattern(path) in own}
        made = nodes.Node(
            node.kind, {path: value for path, value in values.items() if value is not None}, name=node.name
        )
        if is_skin:
            made.run("myoSetWeights", "node.weightList", weights_of(node, "weightList").tobytes().hex())
        scene.known[node] = made
    return scene.known[node]


def _myoSkin(scene, node, _, get):
    return _deformed(get, real(scene, node).deform)


def _myoIk(scene, node, path, _):
    return real(scene, node).get(path)


_myoMush, _myoSimplex, _myoInterpolator = _myoSkin, _myoIk, _myoIk
