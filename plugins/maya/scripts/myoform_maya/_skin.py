"""Converts between a skinCluster, a myoSkin and the library's skin."""

from collections.abc import Sequence
from typing import Literal

import myoform
import numpy as np

from . import _graph, _transforms
from . import _host as host
from ._names import leaf, listed
from ._report import TOLERANCE, Report

KINDS = ("myoSkin", "skinCluster")
_METHODS: tuple[Literal["lbs", "dqs", "blended"], ...] = ("lbs", "dqs", "blended")
# How far two skinning matrices may differ in the bind pose, for the rounding of a file.
_BOUND = 1e-3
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
    "useComponentsMatrix",
    "bindMethod",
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


def unsupported(skin: str) -> list[str]:
    """Lists the features of a skinCluster that the library lacks. A comparison in the bind pose would miss them."""
    if host.kind(skin) != "skinCluster":
        return []
    has_global_scale = host.source(f"{skin}.dqsScale") or not np.allclose(host.vector(f"{skin}.dqsScale"), 1)
    is_normalised_later = host.get(f"{skin}.normalizeWeights") == 2
    entries = host.weights(f"{skin}.weightList")
    sums = np.bincount(entries["vertex"], entries["weight"])[np.unique(entries["vertex"])]
    causes = {
        "it uses components": host.get(f"{skin}.useComponents"),
        "its relative space is not the world": host.get(f"{skin}.relativeSpaceMode"),
        "it uses dqsScale": host.get(f"{skin}.skinningMethod") and has_global_scale,
        "its weights do not add up to 1": not is_normalised_later and (np.abs(sums - 1) > 1e-3).any(),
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
    for array in ("weightList", "blendWeights", "dropoff", "smoothness"):
        entries = host.weights(f"{old}.{array}")
        host.put_weights(f"{new}.{array}", entries["vertex"], entries["weight"], entries["influence"])
    dropped = [each for each in host.own_attributes(old) if not host.copy_attribute(old, each, new)]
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
            with host.unlocked([to]):
                host.connect(source, to)
        else:
            dropped.append(attribute)
    report.notes += [f"{old}.{each} was dropped, with any connection." for each in dict.fromkeys(dropped)]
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
    joints, entries = influences(skin), host.weights(f"{skin}.weightList")
    entries = np.sort(entries[(entries["weight"] != 0) & (entries["vertex"] < vertex_count)], order="vertex")
    for lost in np.setdiff1d(entries["influence"], list(joints)):
        raise myoform.Error(f"{skin}.matrix[{lost}]: it has weights, but no transform's world matrix drives it")
    shares = _graph.per_vertex(f"{skin}.blendWeights", vertex_count, 0)
    method = _METHODS[host.get(f"{skin}.skinningMethod")]
    weights = myoform.Weights(
        len(joints),
        np.cumsum(np.bincount(entries["vertex"], minlength=vertex_count)),
        np.searchsorted(list(joints), entries["influence"]),
        entries["weight"],
        dqs_shares=np.clip(shares, 0, 1) if shares.any() else None,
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
    vertices = np.repeat(np.arange(len(weights.ends)), np.ediff1d(np.append(0, weights.ends)).astype(np.int64))
    # A vertex may name a joint twice.
    places, ranks = np.unique(vertices * len(skin.nodes) + np.asarray(weights.joints, np.int64), return_inverse=True)
    sums = np.bincount(ranks, weights.weights, len(places))
    (vertices, joints), sums = np.divmod(places[sums != 0], len(skin.nodes)), sums[sums != 0]
    host.put_weights(f"{node}.weightList", vertices, sums / np.bincount(vertices, sums)[vertices], joints)
    if weights.dqs_shares is not None:
        host.put_weights(f"{node}.blendWeights", range(len(weights.ends)), weights.dqs_shares)
    host.put(f"{node}.useComponentsMatrix", True)
    host.put(f"{node}.skinningMethod", _METHODS.index(skin.method))
    host.put(f"{node}.envelope", skin.envelope)
    host.put(f"{node}.boundVertexCount", len(weights.ends))
    return node


def save_bind_pose(skins: Sequence[str]) -> list[str]:
    """Gives new skins a bind pose node, if their joints stand in that pose. Returns notes."""
    bound = {}
    for skin in skins:
        joints = influences(skin)
        moves = [_transforms.world_of(joints[at]) @ host.matrix(f"{skin}.bindPreMatrix[{at}]") for at in joints]
        if moves and np.allclose(moves, moves[0], rtol=0, atol=_BOUND * np.abs(moves[0]).max()):
            bound[skin] = list(joints.values())
    if bound:
        pose = host.save_bind_pose(_transforms.with_ancestors(joint for own in bound.values() for joint in own))
        for skin in bound:
            host.connect(f"{pose}.message", f"{skin}.bindPose")
    others = [skin for skin in skins if skin not in bound]
    return [f"There is no bind pose to go to for {listed(others)}: the file stores another pose."] if others else []
