"""Sets up a myoInterpolator, and converts between it and the library's drivers."""

import json
import re
from collections.abc import Mapping, Sequence
from typing import Any, Literal

import myoform
import numpy as np

from . import _graph, _rotations, _transforms
from . import _host as host
from ._names import element_of, leaf
from ._report import Array, Report

Measure = Literal["both", "swing", "twist"]
# Indexed by the value of measure.
_MEASURES: tuple[Measure, ...] = ("both", "swing", "twist")
FORMAT = {"format": "myoform-drivers-1"}


def set_up_interpolator(joints: Sequence[str], *, by: Measure = "both") -> Report:
    """Makes a myoInterpolator that reads these joints. Their present pose is its rest, where every weight is 0."""
    if not joints or by not in _MEASURES:
        raise myoform.Error(f"give at least one joint, and one of {', '.join(_MEASURES)}")
    with host.transaction("Set up interpolator"):
        chosen = list(dict.fromkeys(_graph.of_kind(joint, "joint") for joint in joints))
        # The library finds each bone's axis from the joints below it.
        below = list(chosen)
        for joint in below:
            below += [child for child in host.children(joint, "joint") if child not in below]
        sampler, scene = _transforms.Sampler(paths := _transforms.with_ancestors(below)), myoform.Scene()
        sampler.sample()
        scene.add_nodes(sampler.nodes()[0])
        scene.set_drivers(FORMAT | {"interpolators": [{"joints": [*map(paths.index, chosen)], "poses": []}]})
        axes = [joint["axis"] for joint in json.loads(scene.drivers())["interpolators"][0]["joints"]]
        return Report([_create(chosen, by, [*map(_rotation_now, chosen)], axes)])


def add_pose(interpolator: str, name: str, drives: Sequence[str] = ()) -> Report:
    """Adds the joints' present pose as an example, and connects its weight to each of `drives`: plugs such as a
    blendShape's weight or a myoSimplex's slider.
    """
    with host.transaction("Add pose"):
        node = _graph.of_kind(interpolator, "myoInterpolator")
        _graph.check_editable(node)
        for plug in filter(host.source, drives):
            raise myoform.Error(f"{plug}: {host.source(plug)} drives it already")
        index = max(host.indices(f"{node}.poses"), default=-1) + 1
        _put_pose(node, index, name, {bone: _rotation_now(joint) for bone, joint in _joints(node).items()})
        for plug in drives:
            host.connect(f"{node}.weights[{index}]", plug)
        _check(node)
        return Report()


def _rotation_now(joint: str) -> Array:
    above = host.parent(joint)
    return myoform.relative_rotation(*(host.matrix(f"{each}.worldMatrix[0]") for each in filter(None, (joint, above))))


def _create(joints: Sequence[str], by: Measure, rests: Sequence[Any], axes: Sequence[Any]) -> str:
    node = host.create("myoInterpolator", f"{leaf(joints[0])}_interpolator")
    host.put(f"{node}.measure", _MEASURES.index(by))
    for index, (joint, rest, axis) in enumerate(zip(joints, rests, axes, strict=True)):
        host.put(f"{node}.bones[{index}].boneRestMatrix", _rotations.matrix(rest))
        host.put(f"{node}.bones[{index}].boneAxis", axis)
        host.connect(f"{joint}.worldMatrix[0]", f"{node}.joints[{index}].jointMatrix")
        if above := host.parent(joint):
            host.connect(f"{above}.worldMatrix[0]", f"{node}.joints[{index}].jointParentMatrix")
    return node


def _put_pose(node: str, index: int, name: str, rotations: Mapping[int, Any]) -> None:
    for bone, rotation in rotations.items():
        host.put(f"{node}.poses[{index}].poseMatrix[{bone}]", _rotations.matrix(rotation))
    host.alias(f"{node}.weights[{index}]", name)


def _joints(node: str) -> dict[int, str]:
    """Each bone's joint. It must be read against its parent, as a rig reads it."""
    found = {}
    for bone in host.indices(f"{node}.bones"):
        joint, above = (
            _graph.world_source(f"{node}.joints[{bone}].{each}") for each in ("jointMatrix", "jointParentMatrix")
        )
        if not joint or above != host.parent(joint):
            raise myoform.Error(f"{node}.joints[{bone}]: it needs the world matrices of a joint and of its parent")
        found[bone] = joint
    return found


def _matrices(node: str) -> tuple[list[Array], dict[int, list[Array]]]:
    """Each bone's matrix at rest, and in each pose."""
    rests = {bone: host.matrix(f"{node}.bones[{bone}].boneRestMatrix") for bone in host.indices(f"{node}.bones")}
    poses = {}
    for pose in host.indices(f"{node}.poses"):
        array = f"{node}.poses[{pose}].poseMatrix"
        given = {bone: host.matrix(f"{array}[{bone}]") for bone in host.indices(array)}
        poses[pose] = [given.get(bone, rest) for bone, rest in rests.items()]
    return list(rests.values()), poses


def _axes(node: str) -> list[Array]:
    return [host.vector(f"{node}.bones[{bone}].boneAxis") for bone in host.indices(f"{node}.bones")]


def _pose_name(node: str, pose: int) -> str:
    return host.aliases(node).get(f"weights[{pose}]", f"{leaf(node)}_{pose}")


def _check(node: str) -> None:
    rests, poses = _matrices(node)
    rotations = np.array([[*map(myoform.relative_rotation, each)] for each in (rests, *poses.values())])
    try:
        myoform.Interpolator(
            rotations[1:], rests=rotations[0], axes=_axes(node), by=_MEASURES[host.get(f"{node}.measure")]
        )
    except myoform.Error as error:
        named = re.sub(r'pose "(\d+)"', lambda at: f'pose "{_pose_name(node, list(poses)[int(at[1])])}"', str(error))
        raise myoform.Error(f"{node}, {named}") from None


def create_all(scene: myoform.Scene, paths: Sequence[str], plugs: Mapping[str, list[str]]) -> list[str]:
    """Makes a node for each of the scene's interpolators. `plugs` has what a pose of each name drives."""
    made, names = [], scene.names("node")
    for given in json.loads(scene.drivers())["interpolators"]:
        nodes, rests, axes = ([joint[key] for joint in given["joints"]] for key in ("node", "rest", "axis"))
        joints = [paths[each if isinstance(each, int) else names.index(each)] for each in nodes]
        made.append(node := _create(joints, given["by"], rests, axes))
        for index, pose in enumerate(given["poses"]):
            posed = (
                _rotations.matrix(rest) @ _rotations.matrix(turn)
                for rest, turn in zip(rests, pose["turns"], strict=True)
            )
            _put_pose(node, index, pose["name"], dict(enumerate(map(myoform.relative_rotation, posed))))
            for plug in plugs.get(pose["name"], ()):
                host.connect(f"{node}.weights[{index}]", plug)
    return made


def driving(plugs: Sequence[str], notes: list[str]) -> dict[str, list[str]]:
    """The interpolators that drive any of these plugs and that a rig can hold, each with its joints."""
    sources, found = [host.source(plug) for plug in plugs], {}
    for node in host.nodes("myoInterpolator"):
        if any(element_of(source, node, "weights") is not None for source in sources):
            try:
                found[node] = list(_joints(node).values())
            except myoform.Error as error:
                notes.append(f"{error}, so its weights were sampled.")
    return found


def read(node: str, paths: Sequence[str], names: Mapping[str, str]) -> tuple[dict[str, Any], list[str]]:
    """An interpolator of the drivers, and the plugs that it drives there. `names` has each plug's slider or shape."""
    (rests, matrices), poses, driven = _matrices(node), [], []
    for pose, posed in matrices.items():
        plugs = [plug for plug in names if host.source(plug) == f"{node}.weights[{pose}]"]
        # A pose reaches everything of one name. What else it drives is sampled.
        name = names[plugs[0]] if plugs else f"{leaf(node)}.{_pose_name(node, pose)}"
        driven += [plug for plug in plugs if names[plug] == name]
        poses.append({"name": name, "turns": [*map(myoform.relative_rotation, posed, rests)]})
    joints = [
        {"node": paths.index(joint), "rest": myoform.relative_rotation(rest), "axis": axis}
        for joint, rest, axis in zip(_joints(node).values(), rests, _axes(node), strict=True)
    ]
    return {"joints": joints, "by": _MEASURES[host.get(f"{node}.measure")], "poses": poses}, driven
