"""Switches a limb between IK and FK without moving it."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import myoform
import numpy as np

from . import _graph, _ik_setup, _transforms
from . import _host as host
from ._ik_node import IkNode
from ._names import element_of, leaf, node_of
from ._report import Array, Report


def match_ik_to_fk(goal: str) -> Report:
    """Moves a goal and its pole to where the FK controls put the limb, and blends the goal in.

    Channels that have keys get one. The report says how far a joint has moved from the FK pose.
    """
    with host.transaction("Match IK to FK"):
        limb = _Limb(goal)
        limb.blend(0)
        with limb.measured() as report:
            worlds = [_transforms.world_of(path) if path else np.eye(4) for path in limb.paths]
            _move(limb.control, _ik_setup.goal_at(limb.handle, worlds[limb.end]), ("translate", "rotate"))
            pole = _graph.world_source(f"{limb.goal}.goalPoleMatrix")
            if pole and (joints := _ik_setup.limb_of(limb.handle, limb.paths, limb.ik.names)):
                world = _transforms.world_of(pole)
                world[:3, 3] = _ik_setup.pole_at(*(worlds[each] for each in joints))[:3, 3]
                _move(pole, world, ("translate",))
            limb.blend(1)
        return report


def match_fk_to_ik(goal: str) -> Report:
    """Gives the FK controls from the top down to a goal's joint the solved pose, and blends the goal out.

    So do those of any limb that is in IK and shares a joint that IK has moved. It starts from its FK pose, and would
    otherwise pull that joint elsewhere. Channels that have keys get one. The report says how far a joint has moved.
    """
    with host.transaction("Match FK to IK"):
        limb = _Limb(goal)
        with limb.measured() as report:
            changes = limb.changes(limb.end)
            for handle, other in zip(limb.ik.setup["handles"], limb.ik.goals(), strict=True):
                end = _ik_setup.index(handle["node"], limb.ik.names)
                theirs = limb.changes(end) if other and other.blend == 1 and limb.paths[end] else {}
                if theirs.keys() & changes.keys() and theirs.keys() - changes.keys():
                    changes |= theirs
                    report.notes.append(f"{limb.ik.names[end]} shares joints with it, so its FK was matched too.")
            for plug, (value, unit) in changes.items():
                _set(plug, value, unit)
            limb.blend(0)
        return report


class _Limb:
    def __init__(self, goal: str) -> None:
        self.control = host.find(goal)
        fed = [to for _, to in _graph.outputs(self.control) if to.endswith(".goalMatrix")]
        if len(fed) != 1:
            raise myoform.Error(f"{leaf(goal)}: it is not a goal of one myoIk")
        self.goal, self.ik = fed[0].rpartition(".")[0], IkNode(node_of(fed[0]))
        index, self.paths = element_of(self.goal, self.ik.node, "goals") or 0, self.ik.paths()
        if index >= len(self.ik.setup["handles"]):
            raise myoform.Error(f"{self.goal}: the set-up has no handle for it")
        self.handle = self.ik.setup["handles"][index]
        self.end = _ik_setup.index(self.handle["node"], self.ik.names)
        if not self.paths[self.end]:
            raise myoform.Error(f"{self.goal}: the node no longer drives its joint")

    def changes(self, end: int) -> dict[str, tuple[float, host.Unit]]:
        """The FK channels from the top down to a joint that differ from the solved pose, each with that value."""
        found = {}
        for path in (each for each in _transforms.with_ancestors([self.paths[end]]) if each in self.paths):
            pose = f"{self.ik.node}.pose[{self.ik.indices[self.paths.index(path)]}]"
            for (channel, unit), values in zip(_transforms.CHANNELS.items(), _transforms.pose_of(path), strict=True):
                plug = f"{pose}.pose{channel.title()}"
                plug = host.source(plug) or plug
                for part, old, new in zip(_graph.with_parts(plug)[1:], host.vector(plug, unit), values, strict=True):
                    if abs(new - old) > 1e-9:
                        found[part] = (new, unit)
        return found

    def blend(self, value: float) -> None:
        _set(_graph.channel_behind(f"{self.goal}.goalBlend"), value)

    @contextmanager
    def measured(self) -> Iterator[Report]:
        def places() -> Array:
            return np.array([_transforms.world_of(path)[:3, 3] for path in self.paths if path])

        before, report = places(), Report()
        yield report
        report.compare(places(), before)


def _set(plug: str, value: float, unit: host.Unit = None) -> None:
    _graph.check_settable(plug)
    host.put(plug, value, unit)
    if host.source(plug):
        host.key(plug)


def _move(transform: str, world: Array, channels: Sequence[str]) -> None:
    plugs = [f"{transform}.{channel}{axis}" for channel in channels for axis in "XYZ"]
    for plug in plugs:
        _graph.check_settable(plug)
    host.place(transform, world)
    for plug in filter(host.source, plugs):
        host.key(plug)
