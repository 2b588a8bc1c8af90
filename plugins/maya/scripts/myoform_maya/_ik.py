"""Putting a myoIk on a skeleton."""

import json
from collections.abc import Sequence
from itertools import product
from typing import Literal, get_args

import myoform
import numpy as np

from . import _curves, _export, _graph, _ik_drawing, _ik_roles, _ik_setup, _transforms
from . import _host as host
from ._ik_setup import Setup
from ._names import leaf
from ._report import Array, Report

ObstacleKind = Literal["sphere", "capsule", "floor"]
# The radius of a control, as a fraction of the skeleton's size.
_CONTROL_SIZE = 0.04
# The value of a joint's drawStyle.
_NO_BONE = 2


def set_up_ik(joints: Sequence[str], *, meshes: Sequence[str] = (), poles: bool = False) -> Report:
    """Gives each joint a goal, and with `poles` a pole. The joints that IK moves get FK controls, with their keys.

    Spheres are fitted to the `meshes`, and a humanoid that has any gets limits. Maya's own limits come first.
    """
    with host.transaction("Set up IK"):
        handles = [_graph.of_kind(joint, "joint") for joint in joints]
        paths = skeleton_of(handles)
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
        report.nodes = create(paths, setup, report.notes, blend=1, poles=poles)
        return report


def add_obstacle(ik: str, kind: ObstacleKind = "sphere") -> Report:
    """Makes a control that places and sizes a unit sphere, a capsule from -y to y, or the floor below y = 0."""
    with host.transaction("Add obstacle"):
        node = _graph.of_kind(ik, "myoIk")
        if kind not in get_args(ObstacleKind):
            raise myoform.Error(f"kind: {kind!r} is not one of {', '.join(get_args(ObstacleKind))}")
        obstacle = f"{node}.obstacles[{max(host.indices(f'{node}.obstacles'), default=-1) + 1}]"
        host.put(f"{obstacle}.obstacleType", get_args(ObstacleKind).index(kind))
        outline = {"sphere": _curves.sphere, "capsule": _curves.capsule, "floor": _curves.floor}[kind]()
        return Report([_control(f"{kind}_obstacle", outline, np.eye(4), f"{obstacle}.obstacleMatrix")])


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


def create(paths: Sequence[str], setup: Setup, notes: list[str], *, blend: float, poles: bool) -> list[str]:
    """Creates a myoIk for the joints `paths`, which `setup` names. Returns the node and then its goals and poles."""
    names, worlds = [leaf(path) for path in paths], [_transforms.world_of(path) for path in paths]
    held, driven = _ik_roles.assign(paths, setup, notes)
    size = _CONTROL_SIZE * (float(np.linalg.norm(np.ptp([world[:3, 3] for world in worlds], axis=0))) or 1.0)
    node = host.create("myoIk", f"{names[0]}_ik")
    host.put(f"{node}.setup", json.dumps(setup))
    if above := host.parent(paths[0]):
        host.connect(f"{above}.worldMatrix[0]", f"{node}.parentMatrix")
    group, controls = _ik_drawing.fixed_group(f"{names[0]}_fk"), dict[str | None, str]()
    for index, path in enumerate(paths):
        _describe(path, f"{node}.joints[{index}]", paths)
        if path in driven:
            controls[path] = _fk_control(path, controls.get(host.parent(path)), group, size)
        for channel in _transforms.CHANNELS if path in held or path in driven else ():
            host.connect(f"{controls.get(path, path)}.{channel}", f"{node}.pose[{index}].pose{channel.title()}")

    made = [node]
    for index, handle in enumerate(setup["handles"]):
        goal, at = f"{node}.goals[{index}]", _ik_setup.index(handle["node"], names)
        world = _ik_setup.goal_at(handle, worlds[at])
        made.append(control := _control(f"{names[at]}_goal", size * _curves.box(), world, f"{goal}.goalMatrix"))
        channels = {
            "Blend": host.add_channel(control, "blend", 1.0, 1.0),
            "Weight": host.add_channel(control, "weight", 1.0),
        }
        host.put(channels["Blend"], blend)
        channels["UseOrientation"] = host.add_channel(control, "useOrientation", False)
        if poles:
            limb = _ik_setup.limb_of(handle, paths, names)
            if limb is None:
                raise myoform.Error(f"{names[at]}: a pole needs two joints above it")
            pole = _ik_setup.pole_at(*(worlds[each] for each in limb))
            made.append(_control(f"{names[at]}_pole", size / 2 * _curves.sphere(), pole, f"{goal}.goalPoleMatrix"))
            channels["UsePole"] = host.add_channel(control, "usePole", True)
        for name, plug in channels.items():
            host.connect(plug, f"{goal}.goal{name}")
    for axis, control in product("XYZ", made[1:]):
        host.hide(f"{control}.scale{axis}")

    for path, channel in product(driven, _transforms.CHANNELS):
        _hand_over(
            f"{path}.{channel}", f"{controls[path]}.{channel}", f"{node}.out{channel.title()}[{paths.index(path)}]"
        )
    _ik_drawing.draw(node)
    return made


def _fk_control(path: str, above: str | None, group: str, size: float) -> str:
    """A control that is a joint itself, and so gives its channels the meaning that they have on `path`."""
    control, parent = host.create("joint", f"{leaf(path)}_fk", above or group), host.parent(path)
    if parent and not above:
        host.connect(f"{parent}.worldMatrix[0]", f"{control}.offsetParentMatrix")
    host.put(f"{control}.drawStyle", _NO_BONE)
    host.put(f"{control}.rotateOrder", host.get(f"{path}.rotateOrder"))
    units: dict[str, host.Unit] = {**_transforms.CHANNELS, "jointOrient": "angle", "rotateAxis": "angle"}
    for attribute, unit in units.items():
        host.put(f"{control}.{attribute}", host.vector(f"{path}.{attribute}", unit), unit)
    host.put(f"{control}.segmentScaleCompensate", compensates := _transforms.compensates_scale(path))
    if compensates and parent and not host.source(f"{control}.inverseScale"):
        host.connect(f"{above or parent}.scale", f"{control}.inverseScale")
    bones = [host.vector(f"{child}.translate", "length") for child in host.children(path, "joint")]
    bone = max(bones, key=lambda each: float(each @ each), default=host.vector(f"{path}.translate", "length"))
    scale = np.linalg.norm(_transforms.world_of(path)[:3, :3], axis=0).mean() or 1.0
    host.add_curve(control, size / scale * _curves.ring_around(bone), _curves.BLUE)
    return control


def _hand_over(own: str, control: str, solved: str) -> None:
    """Moves what drives a joint's channel to its control, with any locks, and has the node drive the joint."""
    pairs = list(zip(_graph.with_parts(own), _graph.with_parts(control), strict=True))
    locked = [theirs for plug, theirs in pairs[1:] if host.is_locked(plug)]
    with host.unlocked(_graph.with_parts(own)):
        for plug, theirs in pairs:
            if source := host.source(plug):
                host.connect(source, theirs)
                host.disconnect(source, plug)
        host.connect(solved, own)
    for plug in locked:
        host.lock(plug)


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


def _control(name: str, outline: Array, world: Array, plug: str) -> str:
    transform = host.create("transform", name)
    host.add_curve(transform, outline, _curves.YELLOW)
    host.place(transform, world)
    host.connect(f"{transform}.worldMatrix[0]", plug)
    return transform
