"""Converts between Maya's transforms and the library's nodes."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import myoform
import numpy as np

from . import _host as host
from . import _rotations
from ._names import leaf
from ._report import Array

# In the order of a pose's rows.
CHANNELS: dict[str, host.Unit] = {"translate": "length", "rotate": "angle", "scale": None}
# Scales along the three axes that differ by less than this fraction differ by rounding.
_EVEN = 1e-5
_PIVOTS = {
    "rotation_pivot": "rotatePivot",
    "rotation_offset": "rotatePivotTranslate",
    "scale_pivot": "scalePivot",
    "scale_offset": "scalePivotTranslate",
}


def with_ancestors(paths: Iterable[str]) -> list[str]:
    """Lists the paths and all their ancestors, parents first."""
    steps = (path.split("|") for path in paths)
    return list(dict.fromkeys("|".join(step[:end]) for step in steps for end in range(2, len(step) + 1)))


def joints_from(joint: str) -> list[str]:
    """Lists a joint and the joints below it, parents first."""
    found = [joint]
    for each in found:
        found += host.children(each, "joint")
    return found


def pose_of(path: str) -> Array:
    return np.array([host.vector(f"{path}.{channel}", unit) for channel, unit in CHANNELS.items()])


def world_of(path: str) -> Array:
    return host.matrix(f"{path}.worldMatrix[0]")


def square(matrix: Array) -> Array:
    """Builds a 4x4 matrix from its top three rows."""
    return np.vstack([matrix[:3], (0, 0, 0, 1)])


def compensates_scale(path: str) -> bool:
    is_joint = host.kind(path) == "joint"
    return is_joint and bool(host.get(f"{path}.segmentScaleCompensate") and host.source(f"{path}.inverseScale"))


def _described(path: str, parent: int | None) -> myoform.Node:
    node = myoform.Node(leaf(path), parent, rotation_form=_rotations.ORDERS[host.get(f"{path}.rotateOrder")])
    node.post_rotation = _rotations.quaternion(host.vector(f"{path}.rotateAxis", "angle"))
    if host.kind(path) == "joint":
        node.pre_rotation = _rotations.quaternion(host.vector(f"{path}.jointOrient", "angle"))
        node.inherit = "ignore_parent_scale" if compensates_scale(path) else "full"
    else:
        node.kind = "other"
        for field, attribute in _PIVOTS.items():
            setattr(node, field, host.vector(f"{path}.{attribute}", "length"))
    return node


def _decomposed(local_matrices: Array) -> Array:
    """Decomposes each matrix into translation, rotation and scale. Shear is dropped."""
    quaternions = [myoform.relative_rotation(local) for local in local_matrices]
    turns = np.array([_rotations.matrix(each) for each in quaternions])
    scales = np.einsum("fij,fij->fj", turns[:, :3, :3], local_matrices[:, :3, :3])
    return np.stack([local_matrices[:, :3, 3], _rotations.xyz_angles(quaternions), scales], axis=1)


@dataclass
class Sampler:
    """Records transforms as Maya evaluates them, whatever drives them. `paths` holds every parent."""

    paths: Sequence[str]

    def __post_init__(self) -> None:
        self._poses: list[Array] = []
        self._worlds: list[Array] = []

    def sample(self) -> None:
        self._poses.append(np.reshape([pose_of(path) for path in self.paths], (-1, 3, 3)))
        self._worlds.append(np.reshape([world_of(path) for path in self.paths], (-1, 4, 4)))

    def nodes(self) -> tuple[list[myoform.Node], Array]:
        """The nodes as at the first sample, and their poses by sample, node and channel.

        A node keeps its own channels where they explain its matrix. With an offset parent matrix, for one, they do
        not, and its matrix is taken apart instead.
        """
        places = {path: index for index, path in enumerate(self.paths)}
        nodes = [_described(path, places.get(host.parent(path) or "")) for path in self.paths]
        poses, evaluated = np.array(self._poses), np.array(self._worlds)
        skeleton = myoform.Skeleton(_posed(nodes, poses[0]))
        explained = np.array([skeleton.forward(fill(skeleton.pose(), pose)) for pose in poses])
        rebuilt: set[int | None] = set()
        for index, node in enumerate(nodes):
            local, expected = (
                world[:, index] if node.parent is None else np.linalg.pinv(world[:, node.parent]) @ world[:, index]
                for world in (evaluated, explained)
            )
            lost_parent_scale = node.inherit != "full" and node.parent in rebuilt
            if lost_parent_scale or not np.allclose(local, expected, atol=1e-7):
                nodes[index] = myoform.Node(node.name, node.parent, rotation_form="xyz", kind=node.kind)
                poses[:, index] = _decomposed(local)
                rebuilt.add(index)
        return _posed(nodes, poses[0]), poses


def _posed(nodes: list[myoform.Node], pose: Array) -> list[myoform.Node]:
    for node, channels in zip(nodes, pose, strict=True):
        node.translation, node.rotation, node.scale = channels
    return nodes


def fill(transforms: Array, pose: Array) -> Array:
    """Writes a pose, by node and channel, into transforms that have Euler angles."""
    transforms["translation"], transforms["rotation"][:, :3], transforms["scale"] = np.swapaxes(pose, 0, 1)
    return transforms


def channels(node: myoform.Node, transforms: Array) -> Array:
    """One node's transforms as poses, by sample and channel."""
    rotations = transforms["rotation"]
    angles = _rotations.xyz_angles(rotations) if node.rotation_form == "quaternion" else rotations[:, :3]
    return np.stack([transforms["translation"], angles, transforms["scale"]], axis=1)


def simplify_inheritance(nodes: Sequence[myoform.Node], scales: Array) -> None:
    """Has nodes inherit scale as Maya's do wherever that gives the same: below nodes that are scaled evenly.

    Most FBX files from other programs ask for another way, and never need it. `scales` are by sample and node.
    """
    is_even = (np.ptp(scales, axis=2) <= _EVEN * np.abs(scales).max(axis=2)).all(axis=0)
    for node in (node for node in nodes if node.inherit == "componentwise"):
        above = node.parent
        while above is not None and is_even[above] and nodes[above].matrix is None:
            above = nodes[above].parent
        if above is None:
            node.inherit = "full"


def has_channels(node: myoform.Node) -> bool:
    """Whether a Maya joint or transform can represent the node with its own channels."""
    has_pivots = any(np.any(getattr(node, field)) for field in _PIVOTS)
    fits = not has_pivots if _needs_joint(node) else True
    return fits and node.matrix is None and node.inherit != "componentwise"


def _needs_joint(node: myoform.Node) -> bool:
    return node.kind != "other" or node.inherit == "ignore_parent_scale" or bool(np.any(node.pre_rotation[:3]))


def create(nodes: Sequence[myoform.Node]) -> list[str]:
    """Creates the nodes in their stored pose. One that channels cannot represent gets an offset parent matrix."""
    skeleton = myoform.Skeleton(nodes)
    stored = skeleton.pose()
    worlds = skeleton.forward(stored)
    paths: dict[int | None, str] = {}
    for start in range(len(nodes)):
        missing: list[int] = []
        ancestor: int | None = start
        while ancestor is not None and ancestor not in paths:
            missing.append(ancestor)
            ancestor = nodes[ancestor].parent
        for index in reversed(missing):
            node = nodes[index]
            parent = paths.get(node.parent)
            path = paths[index] = host.create("joint" if _needs_joint(node) else "transform", node.name, parent)
            if has_channels(node):
                _put_channels(node, channels(node, stored[index : index + 1])[0], path)
            else:
                above = np.eye(4) if node.parent is None else worlds[node.parent]
                host.put(f"{path}.offsetParentMatrix", np.linalg.pinv(above) @ worlds[index])
            if _needs_joint(node):
                compensates = node.inherit == "ignore_parent_scale" and has_channels(node)
                host.put(f"{path}.segmentScaleCompensate", compensates)
                if compensates and parent and not host.source(f"{path}.inverseScale"):
                    host.connect(f"{parent}.scale", f"{path}.inverseScale")
    return [paths[index] for index in range(len(nodes))]


def _put_channels(node: myoform.Node, pose: Array, path: str) -> None:
    if node.rotation_form != "quaternion":
        host.put(f"{path}.rotateOrder", _rotations.ORDERS.index(node.rotation_form))
    for (channel, unit), values in zip(CHANNELS.items(), pose, strict=True):
        host.put(f"{path}.{channel}", values, unit)
    host.put(f"{path}.rotateAxis", _rotations.xyz_angles(node.post_rotation)[0], "angle")
    if _needs_joint(node):
        host.put(f"{path}.jointOrient", _rotations.xyz_angles(node.pre_rotation)[0], "angle")
    else:
        for field, attribute in _PIVOTS.items():
            host.put(f"{path}.{attribute}", getattr(node, field), "length")


def animate(plug: str, frames: Sequence[int], values: Array, unit: host.Unit = None) -> None:
    """Keys a number, or each axis of a vector, unless it holds still."""
    if values.ndim == 2:
        for axis, column in zip("XYZ", values.T, strict=True):
            animate(plug + axis, frames, column, unit)
    elif np.ptp(values) > 1e-12:
        host.put_keys(plug, frames, values, unit)
    else:
        host.put(plug, values[0], unit)
