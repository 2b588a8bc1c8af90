"""Draws a myoIk's spheres and limits as curves that follow the joints."""

from collections.abc import Iterator

import numpy as np

from . import _curves, _graph, _ik_setup, _rotations, _transforms
from . import _host as host
from ._ik_node import IkNode
from ._ik_setup import Setup
from ._names import leaf, node_of
from ._report import Array, Report

_LINK = "myoDrawingOf"
# The radius of a limit, as a fraction of its joint's longest bone.
_LIMIT_SIZE = 0.3
# The value of overrideDisplayType at which a node is drawn in its colour, but cannot be picked.
_REFERENCE = 2


def draw_ik(ik: str) -> Report:
    """Draws the spheres and the limits again, after an edit of the node's set-up. Hide the group to hide them."""
    with host.transaction("Draw IK"):
        return Report([draw(_graph.of_kind(ik, "myoIk"))])


def fixed_group(name: str) -> str:
    """A group that stays at the origin, for children that are placed by matrices of the world."""
    group = host.create("transform", name)
    for channel in _transforms.CHANNELS:
        host.lock(f"{group}.{channel}")
    return group


def erase(node: str) -> None:
    for _, to in _graph.outputs(node):
        if to.endswith(f".{_LINK}"):
            _graph.check_editable(node_of(to))
            host.disconnect(f"{node}.message", to)
            host.delete(node_of(to))


def draw(node: str) -> str:
    erase(node)
    ik, group = IkNode(node), fixed_group(f"{leaf(node)}_drawing")
    paths = ik.paths()
    host.add_link(group, _LINK, node)
    host.put(f"{group}.overrideEnabled", True)
    host.put(f"{group}.overrideDisplayType", _REFERENCE)

    def following(joint: str | None, name: str, outline: Array, colour: int) -> str:
        transform = host.create("transform", name, group)
        host.add_curve(transform, outline, colour)
        if joint:
            host.connect(f"{joint}.worldMatrix[0]", f"{transform}.offsetParentMatrix")
        return transform

    for sphere in ik.setup["spheres"]:
        if path := paths[_ik_setup.index(sphere["node"], ik.names)]:
            outline = _curves.sphere() * sphere["radius"] + sphere.get("offset", 0)
            following(path, f"{leaf(path)}_sphere", outline, _curves.GREEN)
    for entry in ik.setup["joints"]:
        path = paths[_ik_setup.index(entry["node"], ik.names)]
        if path and host.source(f"{path}.rotate") and (fans := list(_fans(entry, path))):
            transform = following(host.parent(path), f"{leaf(path)}_limits", np.vstack(fans), _curves.RED)
            host.connect(f"{path}.translate", f"{transform}.translate")
    return group


def _fans(entry: Setup, path: str) -> Iterator[Array]:
    """What the bone sweeps within each limit, from the joint and along its parent's axes."""

    def turn(plug: str) -> Array:
        return _rotations.matrix(host.vector(plug, "angle"), "xyz")[:3, :3]

    rest, axes = (_rotations.matrix(entry.get(key, (0, 0, 0, 1)))[:3, :3] for key in ("rest", "axes"))
    bones = [host.vector(f"{each}.translate", "length") for each in host.children(path, "joint") or [path]]
    bone = axes.T @ turn(f"{path}.rotateAxis") @ max(bones, key=lambda each: float(each @ each)) * _LIMIT_SIZE
    frame, length = turn(f"{path}.jointOrient") @ rest @ axes, float(np.linalg.norm(bone))
    cone = entry.get("swing_twist", {})
    ranges = entry.get("euler", {}) | ({"x": cone["twist"]} if "twist" in cone else {})
    for axis, name in enumerate("xyz"):
        if ranges.get(name) and 0 < np.ptp(ranges[name]) < 360 and name not in entry.get("locked", ()):
            # A twist sweeps nothing, so it is shown on a line across the bone.
            is_twist = abs(bone[axis]) > 0.9 * length
            start = np.roll([0, length / 2, 0], axis) if is_twist else bone
            along, (_, cos, sin) = np.eye(3)[axis], np.roll(_curves.arc(axis, *ranges[name]), -axis, axis=1).T
            across = start - along * start[axis]
            swept = along * start[axis] + np.outer(cos, across) + np.outer(sin, np.cross(along, across))
            yield np.vstack([(0, 0, 0), swept, (0, 0, 0)]) @ frame.T
    if cone:
        _, cos, sin = _curves.arc(0).T
        about_y, about_z = (
            np.radians(np.where(share > 0, cone[key][1], -cone[key][0])) * share
            for key, share in (("swing_y", cos), ("swing_z", sin))
        )
        angle = np.hypot(about_y, about_z)
        rim = np.column_stack([np.cos(angle), *(np.sinc(angle / np.pi) * each for each in (about_z, -about_y))])
        yield np.vstack([(0, 0, 0), rim * np.copysign(length, bone[0]), (0, 0, 0)]) @ frame.T
