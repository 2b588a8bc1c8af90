"""Converts between a stock blendShape's targets and the library's shapes."""

from collections.abc import Mapping, Sequence
from functools import cached_property

import myoform
import numpy as np

from . import _graph
from . import _host as host
from ._report import TOLERANCE, Array, Report

# Maya numbers the item that applies at weight w as 5000 + 1000 w.
_AT_ZERO, _PER_WEIGHT = 5000, 1000


class Targets:
    """Those of one of a blendShape's meshes."""

    def __init__(self, node: str, geometry: int) -> None:
        self.node, self._geometry = node, geometry

    def _group(self, target: int) -> str:
        return f"{self.node}.inputTarget[{self._geometry}].inputTargetGroup[{target}]"

    def _items(self, target: int) -> dict[int, str]:
        items = f"{self._group(target)}.inputTargetItem"
        return {item: f"{items}[{item}]" for item in host.indices(items)}

    @cached_property
    def _base(self) -> Array:
        """What a connected mesh is measured from."""
        original = f"{self.node}.originalGeometry[{self._geometry}]"
        return host.plug_points(original if host.source(original) else self.input)

    @property
    def input(self) -> str:
        return f"{self.node}.input[{self._geometry}].inputGeometry"

    @cached_property
    def _base_weights(self) -> Array:
        return _graph.per_vertex(f"{self.node}.inputTarget[{self._geometry}].baseWeights", len(self._base), 1)

    @cached_property
    def _muted(self) -> set[int]:
        switches = (host.numbers(f"{self.node}.{each}") for each in ("targetVisibility", "targetParentVisibility"))
        return {target for each in switches for target, is_on in each.items() if not is_on}

    def _mask(self, target: int) -> Array:
        painted = _graph.per_vertex(f"{self._group(target)}.targetWeights", len(self._base), 1)
        return np.asarray(self._base_weights * painted * (target not in self._muted))

    def _deltas(self, item: str) -> tuple[Array, Array]:
        # While a mesh is connected, Maya stores no deltas, or stale ones.
        if not (live := host.source(f"{item}.inputGeomTarget")):
            return host.deltas(item)
        points = host.plug_points(f"{item}.inputGeomTarget")
        if len(points) != len(self._base):
            raise myoform.Error(f"{self.node}: {live} has {len(points)} vertices, and its base has {len(self._base)}")
        moved = np.flatnonzero((points != self._base).any(axis=1))
        return moved, (points - self._base)[moved]

    def read(self, target: int, name: str) -> myoform.Shape:
        """Reads a target with its in-betweens, as it is painted. One that is muted moves nothing."""
        found, mask = [], self._mask(target)
        for item, plug in self._items(target).items():
            if item != _AT_ZERO:
                vertices, offsets = self._deltas(plug)
                if len(vertices) != len(offsets) or (vertices >= len(mask)).any():
                    raise myoform.Error(f"{self.node}: the deltas of the target {name} do not fit its mesh")
                at = (item - _AT_ZERO) / _PER_WEIGHT
                found.append(myoform.Target(vertices, offsets * mask[vertices, None], at_weight=at))
        return myoform.Shape(name, found or [myoform.Target(np.empty(0, int), np.empty((0, 3)))])

    def compare(self, shapes: Mapping[int, myoform.Shape], report: Report) -> None:
        """Measures what was read against Maya, and names the targets that are muted or that play in another way."""
        report.notes += [
            f"{self.node}: {shapes[at].name} is muted, so it is empty." for at in shapes if at in self._muted
        ]
        if not shapes:
            return
        every = host.indices(f"{self.node}.weight")
        plugs, stage = (
            [f"{self.node}.weight[{at}]" for at in every],
            myoform.Blendshapes([*shapes.values()], len(self._base)),
        )

        def differs(weights: Mapping[int, float]) -> bool:
            host.put_numbers(f"{self.node}.weight", weights)
            ours = stage.deform([weights.get(at, 0) for at in shapes], np.float32(host.plug_points(self.input)))
            theirs = host.plug_points(f"{self.node}.outputGeometry[{self._geometry}]")
            host.put_numbers(f"{self.node}.weight", dict.fromkeys(weights, 0))
            return report.compare(ours, theirs) > TOLERANCE

        plugs.append(f"{self.node}.envelope")
        if not host.is_editable(self.node) and any(map(host.is_locked, plugs)):
            report.notes.append(f"{self.node}: its weights are locked, so its shapes were not compared one by one.")
            return
        with host.trial(), host.unlocked(plugs):
            for plug in plugs:
                if source := host.source(plug):
                    host.disconnect(source, plug)
            host.put(f"{self.node}.envelope", 1)
            host.put_numbers(f"{self.node}.weight", dict.fromkeys(every, 0))
            # One pose with unlike weights shows whether any differs, which spares most faces a pose for each.
            mixed = dict(zip(shapes, np.random.default_rng(0).uniform(0.2, 1, len(shapes)).tolist(), strict=True))
            for at in shapes if differs(mixed) else ():
                if differs({at: 1}) or differs({at: mixed[at]}):
                    report.notes.append(
                        f"{self.node}: {shapes[at].name} differs from Maya's. A rig has no tangent or transform space, "
                        "curves between in-betweens, or weights for groups of targets."
                    )

    def write(self, target: int, shape: myoform.Shape) -> None:
        """Replaces a target's deltas, unless Maya would not then show them as they are."""
        stale = self._items(target)
        for plug in stale.values():
            if live := host.source(f"{plug}.inputGeomTarget"):
                raise myoform.Error(
                    f"{self.node}: the target {shape.name} follows {live}; delete or disconnect that mesh"
                )
        if (self._mask(target) != 1).any() or (stale and host.get(f"{self._group(target)}.postDeformersMode")):
            raise myoform.Error(
                f"{self.node}: the target {shape.name} is painted, muted or in another space; reset that"
            )
        for each in shape.targets:
            vertices, ranks = np.unique(np.asarray(each.vertices, np.int64), return_inverse=True)
            offsets = np.zeros((len(vertices), 3))
            np.add.at(offsets, ranks, np.reshape(each.point_deltas, (-1, 3)))
            item = _AT_ZERO + round(_PER_WEIGHT * each.at_weight)
            if item < 0:
                raise myoform.Error(f"shape {shape.name!r}: Maya has no in-betweens below a weight of -5")
            host.put_deltas(f"{self._group(target)}.inputTargetItem[{item}]", vertices, offsets)
            stale.pop(item, None)
        for plug in stale.values():
            host.remove(plug)

    def add(self, shapes: Sequence[myoform.Shape]) -> range:
        """Returns the new targets' indices."""
        first = max(host.indices(f"{self.node}.weight"), default=-1) + 1
        added = range(first, first + len(shapes))
        for target, shape in zip(added, shapes, strict=True):
            host.put(f"{self.node}.weight[{target}]", shape.weight)
            host.alias(f"{self.node}.weight[{target}]", shape.name)
            for array, value in {
                "parentDirectory": 0,
                "targetVisibility": True,
                "targetParentVisibility": True,
            }.items():
                host.put(f"{self.node}.{array}[{target}]", value)
            self._muted.discard(target)
            self.write(target, shape)
        if added:
            # The Shape Editor lists what the root directory holds.
            listing = f"{self.node}.targetDirectory[0].childIndices"
            host.put_integers(listing, [*(host.get(listing) or ()), *added])
        return added


def remove(node: str, targets: Sequence[int]) -> None:
    """Removes targets that nothing drives, from every mesh of a blendShape."""
    aliases = host.aliases(node)
    groups = [f"{node}.inputTarget[{geometry}].inputTargetGroup" for geometry in host.indices(f"{node}.inputTarget")]
    for target in targets:
        host.put(f"{node}.weight[{target}]", 0)
        if word := aliases.get(f"weight[{target}]"):
            host.unalias(f"{node}.weight[{target}]", word)
    for array in (f"{node}.weight", *groups):
        for target in set(targets).intersection(host.indices(array)):
            host.remove(f"{array}[{target}]")
    for directory in host.indices(f"{node}.targetDirectory") if targets else ():
        listing = f"{node}.targetDirectory[{directory}].childIndices"
        host.put_integers(listing, [each for each in host.get(listing) or () if each not in targets])


def is_same(a: myoform.Shape, b: myoform.Shape) -> bool:
    return len(a.targets) == len(b.targets) and all(
        np.array_equal(one.vertices, other.vertices) and np.array_equal(one.point_deltas, other.point_deltas)
        for one, other in zip(a.targets, b.targets, strict=True)
    )
