"""Converts between a skinCluster, a myoSkin and the library's skin."""

from collections.abc import Sequence
from typing import Literal

import myoform
import numpy as np

from . import _graph, _transforms
from . import _host as host
from ._names import leaf
from ._report import TOLERANCE, Report

KINDS = ("myoSkin", "skinCluster")
_METHODS: tuple[Literal["lbs", "dqs", "blended"], ...] = ("lbs", "dqs", "blended")
_SETTINGS = (
    "envelope",
    "nodeState",
    "skinningMethod",
    "dqsSupportNonRigid",
    "normalizeWeights",
    "weightDistribution",
    "maintainMaxInfluences",
    "maxInfluences",
    "deformUserNormals",
)


def convert_skin(name: str, *, tolerance: float = TOLERANCE) -> Report:
    """Puts a myoSkin in the place of a skinCluster, which is given by its own name or its mesh's.

    It is refused if a vertex moves by more than `tolerance` of the mesh's size.
    """
    with host.transaction("Convert skin"):
        old = _find(name, "skinCluster")
        for cause in unsupported(old):
            raise myoform.Error(f"{old}: a myoSkin cannot stand in for it, because {cause}")
        return swap(old, "myoSkin", tolerance, Report(notes=caveats(old)))


def restore_skin(name: str, *, tolerance: float = TOLERANCE) -> Report:
    """The reverse of `convert_skin`."""
    with host.transaction("Restore skin"):
        return swap(_find(name, "myoSkin"), "skinCluster", tolerance, Report())


def _find(name: str, kind: str) -> str:
    node = host.find(name)
    if host.kind(node) in KINDS:
        return _graph.of_kind(node, kind)
    found = [each for each in host.deformers(_graph.mesh_of(node)) if host.kind(each) == kind]
    if len(found) != 1:
        raise myoform.Error(f"{name}: expected one {kind} on it, and found {len(found)}")
    return found[0]


def _weights(skin: str) -> dict[int, dict[int, float]]:
    vertices = host.indices(f"{skin}.weightList")
    return {vertex: host.numbers(f"{skin}.weightList[{vertex}].weights") for vertex in vertices}


def unsupported(skin: str) -> list[str]:
    """Lists the features of a skinCluster that the library lacks. A comparison in the bind pose would miss them."""
    if host.kind(skin) != "skinCluster":
        return []
    has_global_scale = host.source(f"{skin}.dqsScale") or not np.allclose(host.vector(f"{skin}.dqsScale"), 1)
    is_normalised_later = host.get(f"{skin}.normalizeWeights") == 2
    sums = (sum(row.values()) for row in _weights(skin).values())
    causes = {
        "it uses components": host.get(f"{skin}.useComponents"),
        "its relative space is not the world": host.get(f"{skin}.relativeSpaceMode"),
        "it uses dqsScale": host.get(f"{skin}.skinningMethod") and has_global_scale,
        "its weights do not add up to 1": not is_normalised_later and any(abs(total - 1) > 1e-3 for total in sums),
    }
    return [cause for cause, applies in causes.items() if applies]


def caveats(skin: str) -> list[str]:
    """Differences that only show in poses which the rig may never take."""
    is_dual = host.kind(skin) == "skinCluster" and host.get(f"{skin}.skinningMethod")
    if is_dual and not host.get(f"{skin}.dqsSupportNonRigid"):
        return [f"{skin}: dqsSupportNonRigid was off, but the joints' scale will count."]
    return []


def swap(old: str, kind: str, tolerance: float, report: Report) -> Report:
    """Replaces a node with one of the other kind, under the same name and with the same connections."""
    _graph.check_editable(old)
    meshes = [shape for shape in host.geometries(old) if host.kind(shape) == "mesh"]
    if not meshes:
        raise myoform.Error(f"{old}: it deforms no mesh, so the result could not be compared")
    before = [host.points(mesh) for mesh in meshes]

    new = host.create(kind, kind)
    for setting in _SETTINGS:
        host.put(f"{new}.{setting}", host.get(f"{old}.{setting}"))
    for geometry in host.geometries(old).values():
        tags = f"input[{geometry}].componentTagExpression"
        host.put(f"{new}.{tags}", host.get(f"{old}.{tags}") or "")
    arrays = ("matrix", "bindPreMatrix")
    for attribute in [
        "geomMatrix",
        *(f"{each}[{index}]" for each in arrays for index in host.indices(f"{old}.{each}")),
    ]:
        host.put(f"{new}.{attribute}", host.matrix(f"{old}.{attribute}"))
    for vertex, row in _weights(old).items():
        host.put_numbers(f"{new}.weightList[{vertex}].weights", row)
    host.put_numbers(f"{new}.blendWeights", host.numbers(f"{old}.blendWeights"))
    if kind == "myoSkin":
        host.put(f"{new}.boundVertexCount", len(before[0]))
    else:
        # A myoSkin always follows its joints' scale and divides weights by their sum.
        host.put(f"{new}.dqsSupportNonRigid", True)
        if "its weights do not add up to 1" in unsupported(new):
            host.put(f"{new}.normalizeWeights", 2)

    moves = [(source, f"{new}.{attribute}", attribute) for source, attribute in _graph.inputs(old)]
    moves += [(f"{new}.{attribute}", to, attribute) for attribute, to in _graph.outputs(old)]
    for source, to, attribute in moves:
        if host.exists(f"{new}.{attribute.partition('[')[0]}"):
            host.connect(source, to)
        else:
            report.notes.append(f"{old}.{attribute} was dropped, with its connection.")
    _graph.disconnect_inputs(old)
    host.delete(old)

    for mesh, expected in zip(meshes, before, strict=True):
        if report.compare(host.points(mesh), expected) > tolerance:
            raise myoform.Error(f"{old}: as a {kind} it would move {leaf(mesh)} by {report.worst_error:.2g} cm")
    report.nodes.append(host.rename(new, old))
    return report


def influences(skin: str) -> dict[int, str]:
    """Maps the index of each of a skin's influences to the transform that drives it."""
    found = {index: _graph.world_source(f"{skin}.matrix[{index}]") for index in host.indices(f"{skin}.matrix")}
    return {index: joint for index, joint in found.items() if joint}


def read(skin: str, vertex_count: int, paths: Sequence[str], transform: str) -> myoform.Skin:
    """Reads a skin, for a scene whose nodes are `paths` and a mesh under `transform`."""
    joints, rows = influences(skin), _weights(skin)
    ranks = {index: rank for rank, index in enumerate(joints)}
    weighted = [[each for each in rows.get(vertex, {}).items() if each[1]] for vertex in range(vertex_count)]
    for lost in {index for row in weighted for index, _ in row} - ranks.keys():
        raise myoform.Error(f"{skin}.matrix[{lost}]: it has weights, but no transform's world matrix drives it")
    shares = host.numbers(f"{skin}.blendWeights")
    method = _METHODS[host.get(f"{skin}.skinningMethod")]
    weights = myoform.Weights(
        len(joints),
        np.cumsum([len(row) for row in weighted]),
        [ranks[index] for row in weighted for index, _ in row],
        [weight for row in weighted for _, weight in row],
        dqs_shares=np.clip([shares.get(each, 0) for each in range(vertex_count)], 0, 1) if shares else None,
    )
    bound_at = host.matrix(f"{skin}.geomMatrix")
    binds = [host.matrix(f"{skin}.bindPreMatrix[{index}]") @ bound_at for index in joints]
    return myoform.Skin(
        weights,
        [paths.index(joint) for joint in joints.values()],
        binds,
        method=method,
        envelope=host.get(f"{skin}.envelope"),
        placement_node=paths.index(transform),
        placement_inverse_bind=np.linalg.pinv(bound_at),
    )


def create(mesh: str, skin: myoform.Skin, paths: Sequence[str]) -> str:
    """Creates a skin on a mesh, which must be a child of the skin's placement node if it has one."""
    node = host.add_deformer(mesh, "myoSkin", f"{leaf(_graph.transform_of(mesh))}_skin")
    to_mesh = np.eye(4) if skin.placement_node is None else _transforms.square(skin.placement_inverse_bind)
    host.put(f"{node}.geomMatrix", np.linalg.pinv(to_mesh))
    for index, (joint, bind) in enumerate(zip(skin.nodes, skin.inverse_binds, strict=True)):
        host.add_influence(node, index, paths[joint])
        host.put(f"{node}.bindPreMatrix[{index}]", _transforms.square(bind) @ to_mesh)
    weights = skin.weights
    for vertex, (start, end) in enumerate(zip([0, *weights.ends], weights.ends, strict=False)):
        row: dict[int, float] = {}
        for joint, weight in zip(weights.joints[start:end], weights.weights[start:end], strict=True):
            row[int(joint)] = row.get(int(joint), 0) + float(weight)
        total = sum(row.values())
        host.put_numbers(f"{node}.weightList[{vertex}].weights", {j: w / total for j, w in row.items() if w})
    if weights.dqs_shares is not None:
        host.put_numbers(f"{node}.blendWeights", dict(enumerate(weights.dqs_shares)))
    host.put(f"{node}.skinningMethod", _METHODS.index(skin.method))
    host.put(f"{node}.envelope", skin.envelope)
    host.put(f"{node}.boundVertexCount", len(weights.ends))
    return node
