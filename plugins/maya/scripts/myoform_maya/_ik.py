"""Putting a myoIk on a skeleton."""

import json
from collections.abc import Sequence
from typing import Literal, get_args

import myoform
import numpy as np

from . import _export, _graph, _ik_setup, _transforms
from . import _host as host
from ._ik_setup import Setup
from ._names import leaf
from ._report import Array, Report

ObstacleKind = Literal["sphere", "capsule", "floor"]


def set_up_ik(joints: Sequence[str], *, meshes: Sequence[str] = (), poles: bool = False) -> Report:
    """Gives each joint a goal, and with `poles` a pole, as locators. Their skeleton's animation becomes the input pose.

    Spheres are fitted to the `meshes`, and a humanoid that has any gets limits. Maya's own limits come first.
    """
    with host.transaction("Set up IK"):
        handles = [_graph.of_kind(joint, "joint") for joint in joints]
        paths = skeleton_of(handles)
        check_plain(paths)
        names, report = [leaf(path) for path in paths], Report()
        setup: Setup = {"format": "myoform-ik-1", "joints": []}
        if meshes:
            scene, nodes = _export.snapshot([_graph.mesh_of(mesh) for mesh in meshes], paths)
            proposal = scene.propose_ik()
            setup = _ik_setup.translated(json.loads(scene.ik()), scene.names("node"), nodes, paths, names)
            report.notes.append(f"{len(setup['spheres'])} spheres cover {proposal.coverage or 0:.0%} of the skin.")
        entries = {entry["node"]: entry for entry in setup["joints"]}
        for index, path in enumerate(paths):
            if limits := _ik_setup.own_limits(path):
                node = _ik_setup.reference(index, names)
                entries[node] = {"node": node} | limits
        proposed = {handle["node"]: handle for handle in setup.get("handles", ())}
        wanted = [_ik_setup.reference(paths.index(handle), names) for handle in handles]
        setup |= {"joints": list(entries.values()), "handles": [proposed.get(node, {"node": node}) for node in wanted]}
        report.nodes = create(paths, setup, blend=1, poles=poles)
        return report


def add_obstacle(ik: str, kind: ObstacleKind = "sphere") -> Report:
    """Makes a locator that places and sizes a unit sphere, a capsule from -y to y, or the floor below y = 0."""
    with host.transaction("Add obstacle"):
        node = _graph.of_kind(ik, "myoIk")
        if kind not in get_args(ObstacleKind):
            raise myoform.Error(f"kind: {kind!r} is not one of {', '.join(get_args(ObstacleKind))}")
        obstacle = f"{node}.obstacles[{max(host.indices(f'{node}.obstacles'), default=-1) + 1}]"
        host.put(f"{obstacle}.obstacleType", get_args(ObstacleKind).index(kind))
        return Report([_locator(f"{kind}_obstacle", np.eye(4), f"{obstacle}.obstacleMatrix")])


def skeleton_of(handles: Sequence[str]) -> list[str]:
    """All joints that are joined to these through joints alone, parents first."""
    if not handles:
        raise myoform.Error("name at least one joint that should reach for a goal")
    top = handles[0]
    while (above := host.parent(top)) and host.kind(above) == "joint":
        top = above
    paths = _transforms.joints_from(top)
    for handle in handles:
        if handle not in paths or host.kind(handle) != "joint":
            raise myoform.Error(f"{leaf(handle)}: it is not a joint of the skeleton {leaf(top)}")
    return paths


def _held(paths: Sequence[str], setup: Setup) -> list[str]:
    """Lists the joints from the top down to the first fork, which IK leaves alone. No driven joint is above them."""
    names = [leaf(path) for path in paths]
    trunk = [paths[0]]
    while len(below := host.children(trunk[-1], "joint")) == 1:
        trunk += below
    references = [_ik_setup.reference(paths.index(joint), names) for joint in trunk]
    if setup.get("floating_root") or any(handle["node"] in references for handle in setup["handles"]):
        return []
    entries = {entry["node"]: entry for entry in setup["joints"]}
    for count, node in enumerate(references):
        if node not in entries:
            setup["joints"].append({"node": node, "locked": list("xyz")})
        elif len(entries[node].get("locked", ())) < 3:
            return trunk[:count]
    return trunk


def create(paths: Sequence[str], setup: Setup, *, blend: float, poles: bool) -> list[str]:
    """Creates a myoIk for the joints `paths`, which `setup` names. Returns the node and then its locators."""
    names = [leaf(path) for path in paths]
    held, worlds = _held(paths, setup), [_transforms.world_of(path) for path in paths]
    node = host.create("myoIk", f"{names[0]}_ik")
    host.put(f"{node}.setup", json.dumps(setup))
    if above := host.parent(paths[0]):
        host.connect(f"{above}.worldMatrix[0]", f"{node}.parentMatrix")
    for index, path in enumerate(paths):
        _describe(path, f"{node}.joints[{index}]", paths)
        _feed(path, f"{node}.pose[{index}]", is_held=path in held)

    made = [node]
    for index, handle in enumerate(setup["handles"]):
        goal, at = f"{node}.goals[{index}]", _ik_setup.index(handle["node"], names)
        world = worlds[at].copy()
        world[:3, 3] += world[:3, :3] @ handle.get("offset", (0, 0, 0))
        made.append(_locator(f"{names[at]}_goal", world, f"{goal}.goalMatrix"))
        host.put(f"{goal}.goalBlend", blend)
        if poles:
            limb = [paths[_ik_setup.index(each, names)] for each in handle.get("limb", ())]
            limb = limb or _transforms.with_ancestors([paths[at]])[-3:-1]
            if len(limb) < 2 or limb[0] not in paths:
                raise myoform.Error(f"{names[at]}: a pole needs two joints above it")
            pole = _pole(*(worlds[paths.index(each)] for each in (*limb, paths[at])))
            made.append(_locator(f"{names[at]}_pole", pole, f"{goal}.goalPoleMatrix"))
            host.put(f"{goal}.goalUsePole", True)

    moves = setup.get("floating_root") or any(handle.get("stretch") for handle in setup["handles"])
    for index, path in enumerate(paths):
        for channel in () if path in held else ("rotate", "translate") if moves else ("rotate",):
            for plug in _channel_plugs(f"{path}.{channel}"):
                if source := host.source(plug):
                    host.disconnect(source, plug)
            host.connect(f"{node}.out{channel.title()}[{index}]", f"{path}.{channel}")
    return made


def _channel_plugs(plug: str) -> list[str]:
    return [plug + axis for axis in ("", *"XYZ")]


def check_plain(paths: Sequence[str]) -> None:
    for path in paths:
        if not np.allclose(host.matrix(f"{path}.offsetParentMatrix"), np.eye(4)):
            raise myoform.Error(f"{leaf(path)}: IK cannot follow its offsetParentMatrix; use a plain skeleton")
        for plug in _channel_plugs(f"{path}.rotate"):
            kind = host.kind(source.partition(".")[0]) if (source := host.source(plug)) else ""
            # These read the joint or its parent, which IK is about to drive.
            if kind == "myoIk" or kind.endswith("Constraint"):
                raise myoform.Error(f"{leaf(path)}: a {kind} drives it already; bake that first")


def _describe(path: str, joint: str, paths: Sequence[str]) -> None:
    above = host.parent(path)
    host.put(f"{joint}.jointName", leaf(path))
    host.put(f"{joint}.jointParent", paths.index(above) if above and above in paths else -1)
    host.put(f"{joint}.jointOrient", host.vector(f"{path}.jointOrient", "angle"), "angle")
    host.put(f"{joint}.jointRotateAxis", host.vector(f"{path}.rotateAxis", "angle"), "angle")
    host.put(f"{joint}.jointRotateOrder", host.get(f"{path}.rotateOrder"))
    host.put(f"{joint}.jointScaleCompensate", _transforms.compensates_scale(path))
    for channel, unit in _transforms.CHANNELS.items():
        host.put(f"{joint}.rest{channel.title()}", host.vector(f"{path}.{channel}", unit), unit)


def _feed(path: str, pose: str, *, is_held: bool) -> None:
    """Connects a joint's input pose to the node: from the joint if IK leaves it alone, or else from its drivers."""
    for channel, unit in _transforms.CHANNELS.items():
        own, fed = f"{path}.{channel}", f"{pose}.pose{channel.title()}"
        host.put(fed, host.vector(own, unit), unit)
        if is_held:
            host.connect(own, fed)
            continue
        for from_plug, to_plug in zip(_channel_plugs(own), _channel_plugs(fed), strict=True):
            if source := host.source(from_plug):
                host.connect(source, to_plug)


def _pole(upper: Array, middle: Array, end: Array) -> Array:
    """Places a pole half a limb's length out from the limb's bend, or along z if the limb is straight."""
    a, b, c = (world[:3, 3] for world in (upper, middle, end))
    size = np.linalg.norm(b - a) + np.linalg.norm(c - b)
    out = (b - a) - (c - a) * ((b - a) @ (c - a)) / max((c - a) @ (c - a), 1e-30)
    placed = np.eye(4)
    placed[:3, 3] = b + size / 2 * (out / np.linalg.norm(out) if np.linalg.norm(out) > 1e-4 * size else placed[2, :3])
    return placed


def _locator(name: str, world: Array, plug: str) -> str:
    transform = host.create("transform", name)
    host.create("locator", f"{name}Shape", transform)
    host.place(transform, world)
    host.connect(f"{transform}.worldMatrix[0]", plug)
    return transform
