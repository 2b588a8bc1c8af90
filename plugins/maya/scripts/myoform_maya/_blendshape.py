"""Converts between a stock blendShape's targets and the library's shapes."""

import myoform
import numpy as np

from . import _host as host


def _items(node: str, geometry: int, target: int) -> str:
    return f"{node}.inputTarget[{geometry}].inputTargetGroup[{target}].inputTargetItem"


def read(node: str, geometry: int, target: int, name: str) -> myoform.Shape:
    """Reads a target with its in-betweens. Maya numbers the item that applies at weight w as 5000 + 1000 w."""
    items = _items(node, geometry, target)
    found = [
        myoform.Target(*host.deltas(f"{items}[{item}]"), at_weight=(item - 5000) / 1000)
        for item in host.indices(items)
        if item != 5000
    ]
    return myoform.Shape(name, found or [myoform.Target(np.empty(0, int), np.empty((0, 3)))])


def write(node: str, geometry: int, target: int, shape: myoform.Shape) -> None:
    items = _items(node, geometry, target)
    for item in host.indices(items):
        if live := host.source(f"{items}[{item}].inputGeomTarget"):
            raise myoform.Error(f"{node}: the target {shape.name} follows {live}; delete or disconnect that mesh")
        host.remove(f"{items}[{item}]")
    for each in shape.targets:
        vertices, ranks = np.unique(np.asarray(each.vertices, np.int64), return_inverse=True)
        offsets = np.zeros((len(vertices), 3))
        np.add.at(offsets, ranks, np.reshape(each.point_deltas, (-1, 3)))
        item = 5000 + round(1000 * each.at_weight)
        if item < 0:
            raise myoform.Error(f"shape {shape.name!r}: Maya has no in-betweens below a weight of -5")
        host.put_deltas(f"{items}[{item}]", vertices, offsets)


def add(node: str, geometry: int, shape: myoform.Shape) -> int:
    """Returns the new target's index."""
    target = max(host.indices(f"{node}.weight"), default=-1) + 1
    host.put(f"{node}.weight[{target}]", shape.weight)
    host.alias(f"{node}.weight[{target}]", shape.name)
    write(node, geometry, target, shape)
    return target


def is_same(a: myoform.Shape, b: myoform.Shape) -> bool:
    return len(a.targets) == len(b.targets) and all(
        np.array_equal(one.vertices, other.vertices) and np.array_equal(one.point_deltas, other.point_deltas)
        for one, other in zip(a.targets, b.targets, strict=True)
    )
