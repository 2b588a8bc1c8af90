"""Reads a myoIk's attributes as the library's classes."""

import myoform
import numpy as np

from . import _graph, _ik_setup, _rotations, _transforms
from . import _host as host
from ._names import element_of, leaf, node_of
from ._report import Array


class IkNode:
    """Its joints are in the order of their logical indices, and its parent matrix is one more node after them."""

    def __init__(self, node: str) -> None:
        self.node, self.indices = node, host.indices(f"{node}.joints")
        self.names = [host.get(f"{node}.joints[{index}].jointName") or "" for index in self.indices]
        self.setup = _ik_setup.parse(host.get(f"{node}.setup") or "", self._nodes(), f"{node}.setup")

    def paths(self) -> list[str]:
        """For each of the node's joints, the Maya joint that it stands for, or "" if there is none."""
        found = {}
        for source, attribute in _graph.inputs(self.node):
            if source.endswith(".rotate") and attribute.endswith(".poseRotate"):
                found[element_of(f"{self.node}.{attribute}", self.node, "pose")] = node_of(source)
        for attribute, to in _graph.outputs(self.node):
            if to.endswith(".rotate"):
                found[element_of(f"{self.node}.{attribute}", self.node, "outRotate")] = node_of(to)
        for index, name in zip(self.indices, self.names, strict=True):
            # IK leaves the rest alone, so only their names lead to them.
            if index not in found and (above := found.get(host.get(f"{self.node}.joints[{index}].jointParent"))):
                found[index] = next((each for each in host.children(above, "joint") if leaf(each) == name), "")
        return [found.get(index, "") for index in self.indices]

    def _channels(self, prefix: str) -> Array:
        return np.array([host.vector(prefix + name.title(), unit) for name, unit in _transforms.CHANNELS.items()])

    def skeleton(self) -> myoform.Skeleton:
        return myoform.Skeleton(self._nodes())

    def _nodes(self) -> list[myoform.Node]:
        nodes = []
        for index, name in zip(self.indices, self.names, strict=True):
            joint = f"{self.node}.joints[{index}]"
            parent = host.get(f"{joint}.jointParent")
            node = myoform.Node(name, self.indices.index(parent) if parent >= 0 else len(self.indices))
            node.translation, node.rotation, node.scale = self._channels(f"{joint}.rest")
            node.rotation_form = _rotations.ORDERS[host.get(f"{joint}.jointRotateOrder")]
            node.pre_rotation = _rotations.quaternion(host.vector(f"{joint}.jointOrient", "angle"))
            node.post_rotation = _rotations.quaternion(host.vector(f"{joint}.jointRotateAxis", "angle"))
            if parent >= 0 and host.get(f"{joint}.jointScaleCompensate"):
                node.inherit = "ignore_parent_scale"
            nodes.append(node)
        return [*nodes, myoform.Node(kind="other", matrix=np.eye(4))]

    def pose(self, skeleton: myoform.Skeleton) -> Array:
        posed = set(host.indices(f"{self.node}.pose"))
        prefixes = [f"pose[{index}].pose" if index in posed else f"joints[{index}].rest" for index in self.indices]
        transforms = skeleton.pose()
        _transforms.fill(transforms[:-1], np.array([self._channels(f"{self.node}.{each}") for each in prefixes]))
        transforms["matrix"][-1] = host.matrix(f"{self.node}.parentMatrix")[:3]
        return transforms

    def goals(self) -> list[myoform.Goal | None]:
        given = host.indices(f"{self.node}.goals")
        return [self._goal(index) if index in given else None for index in range(len(self.setup["handles"]))]

    def _goal(self, index: int) -> myoform.Goal:
        goal = f"{self.node}.goals[{index}].goal"
        world = host.matrix(f"{goal}Matrix")
        return myoform.Goal(
            world[:3, 3] if host.get(f"{goal}UsePosition") else None,
            orientation=myoform.relative_rotation(world) if host.get(f"{goal}UseOrientation") else None,
            pole=host.matrix(f"{goal}PoleMatrix")[:3, 3] if host.get(f"{goal}UsePole") else None,
            weight=host.get(f"{goal}Weight"),
            priority=host.get(f"{goal}Priority"),
            blend=host.get(f"{goal}Blend"),
        )

    def obstacles(self) -> list[myoform.Ball | myoform.Capsule | myoform.Floor]:
        return [self._obstacle(index) for index in host.indices(f"{self.node}.obstacles")]

    def _obstacle(self, index: int) -> myoform.Ball | myoform.Capsule | myoform.Floor:
        obstacle = f"{self.node}.obstacles[{index}].obstacle"
        across, up, _, centre = host.matrix(f"{obstacle}Matrix")[:3].T
        radius, kind = float(np.linalg.norm(across)), host.get(f"{obstacle}Type")
        if kind == 2:
            return myoform.Floor(up, float(centre @ up / np.linalg.norm(up)))
        return myoform.Capsule(centre - up, centre + up, radius) if kind == 1 else myoform.Ball(centre, radius)
