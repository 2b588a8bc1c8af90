"""IK set-ups, whose format docs/ik.md gives."""

import json
from collections.abc import Callable, Sequence
from typing import Any

import myoform
import numpy as np

from . import _host as host
from ._report import Array
from ._rotations import ORDERS, matrix

Setup = dict[str, Any]
# A node's name, or its index.
Reference = str | int


def parse(text: str, nodes: Sequence[myoform.Node], place: str) -> Setup:
    """Parses a set-up, and has the library check it against these nodes."""
    scene = myoform.Scene()
    scene.add_nodes(nodes)
    try:
        scene.set_ik(text)
    except myoform.Error as error:
        raise myoform.Error(f"{place}: {error}") from error
    return dict(json.loads(scene.ik()))


def translated(
    setup: Setup, names: Sequence[str], paths: Sequence[str], kept: Sequence[str], to: Sequence[str]
) -> Setup:
    """Renames the nodes of a set-up. Its nodes are called `names` and are Maya's `paths`; afterwards the paths in
    `kept` are called `to`.

    Whatever refers to a node that is not kept is dropped.
    """

    def translate(node: Reference) -> Reference | None:
        path = paths[index(node, names)]
        return reference(kept.index(path), to) if path in kept else None

    return _with_nodes(setup, translate)


def reference(node: int, names: Sequence[str]) -> Reference:
    return names[node] if names[node] and names.count(names[node]) == 1 else node


def index(node: Reference, names: Sequence[str]) -> int:
    return node if isinstance(node, int) else names.index(node)


def _with_nodes(setup: Setup, translate: Callable[[Reference], Reference | None]) -> Setup:
    def entry(fields: Setup) -> Setup:
        result = fields | {"node": translate(fields["node"])}
        if "ignores" in fields:
            result["ignores"] = [node for node in map(translate, fields["ignores"]) if node is not None]
        if "limb" in fields:
            result["limb"] = list(map(translate, fields["limb"]))
        return result

    lists = {key: map(entry, setup.get(key, ())) for key in ("handles", "joints", "spheres")}
    kept = {key: [e for e in entries if None not in [e["node"], *e.get("limb", ())]] for key, entries in lists.items()}
    pairs = [list(map(translate, pair)) for pair in setup.get("excluded_pairs", ())]
    return setup | kept | {"excluded_pairs": [pair for pair in pairs if None not in pair]}


def own_limits(joint: str) -> Setup | None:
    """A Maya joint's rotation limits, locked angles and preferred angle, if it has any."""
    least, greatest = (np.degrees(host.vector(f"{joint}.{end}RotLimit", "angle")) for end in ("min", "max"))
    has_least, has_greatest = (host.vector(f"{joint}.{end}RotLimitEnable") != 0 for end in ("min", "max"))
    preferred = np.degrees(host.vector(f"{joint}.preferredAngle", "angle"))
    locked = [axis for axis in "xyz" if host.is_locked(f"{joint}.rotate{axis.upper()}")]
    if not (has_least.any() or has_greatest.any() or preferred.any() or locked):
        return None
    ranges = np.column_stack([np.where(has_least, least, -360), np.where(has_greatest, greatest, 360)]).tolist()
    limited = {name: ranges[axis] for axis, name in enumerate("xyz") if has_least[axis] or has_greatest[axis]}
    order = ORDERS[host.get(f"{joint}.rotateOrder")]
    return {"euler": {"order": order} | limited, "pre_bend": preferred.tolist(), "locked": locked}


def limb_of(handle: Setup, paths: Sequence[str], names: Sequence[str]) -> list[int] | None:
    """The three joints that a handle's pole goes by, from the top, if the skeleton has them."""
    end = index(handle["node"], names)
    if "limb" in handle:
        return [*(index(each, names) for each in handle["limb"]), end]
    upper = host.parent(middle := host.parent(paths[end]) or "")
    return [paths.index(upper), paths.index(middle), end] if upper and upper in paths else None


def goal_at(handle: Setup, joint: Array) -> Array:
    """The matrix of a goal that the handle's joint has reached, without that joint's scale."""
    world = matrix(myoform.relative_rotation(joint))
    world[:3, 3] = joint[:3, 3] + joint[:3, :3] @ handle.get("offset", (0, 0, 0))
    return world


def pole_at(upper: Array, middle: Array, end: Array) -> Array:
    """Places a pole half a limb's length out from the limb's bend, or along z if the limb is straight."""
    a, b, c = (world[:3, 3] for world in (upper, middle, end))
    size = np.linalg.norm(b - a) + np.linalg.norm(c - b)
    out = (b - a) - (c - a) * ((b - a) @ (c - a)) / max((c - a) @ (c - a), 1e-30)
    placed = np.eye(4)
    placed[:3, 3] = b + size / 2 * (out / np.linalg.norm(out) if np.linalg.norm(out) > 1e-4 * size else placed[2, :3])
    return placed
