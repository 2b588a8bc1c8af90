"""Decides which joints of a skeleton a myoIk reads, which it drives, and which it leaves alone."""

from collections.abc import Sequence

import myoform
import numpy as np

from . import _graph, _ik_setup, _transforms
from . import _host as host
from ._ik_setup import Setup
from ._names import leaf, node_of


def assign(paths: Sequence[str], setup: Setup, notes: list[str]) -> tuple[list[str], list[str]]:
    """Returns the joints that are read and those that are driven, and changes `setup` to suit.

    A joint is driven if it carries a handle or a sphere. The others, such as fingers and twist joints, keep whatever
    drives them. One that IK cannot drive is an error if it carries a handle, and otherwise loses its spheres.
    """
    names, held, stock = [leaf(path) for path in paths], _held(paths, setup), host.ik_handles()

    def joint_of(entry: Setup) -> str:
        return paths[_ik_setup.index(entry["node"], names)]

    needed = _transforms.with_ancestors(map(joint_of, setup["handles"]))
    wanted = {*needed, *_transforms.with_ancestors(map(joint_of, setup.get("spheres", ())))}
    moving, left = [path for path in paths if path in wanted and path not in held], set[str]()
    for path in filter(_has_offset, held):
        raise myoform.Error(f"{leaf(path)}: {_OFFSET}")
    for path in moving:
        if host.parent(path) in left:
            left.add(path)
        elif cause := _obstacle(path, moving, stock):
            if path in needed:
                raise myoform.Error(f"{leaf(path)}: {cause}")
            notes.append(f"{leaf(path)} and the joints below it have no spheres, since {cause.partition(';')[0]}.")
            left.add(path)
    if left:
        setup["spheres"] = [sphere for sphere in setup["spheres"] if joint_of(sphere) not in left]
    driven = [path for path in moving if path not in left]
    # The lowest of what the node reads has all the rest before it.
    anchor = held[-1] if held else host.parent(paths[0])
    for path in (each for each in _graph.upstream(anchor) if each in driven) if anchor else ():
        raise myoform.Error(f"{names[0]}: what places it reads {leaf(path)}, which IK moves; that would be a cycle")
    return held, driven


def _held(paths: Sequence[str], setup: Setup) -> list[str]:
    """Lists the joints from the top down to the first fork, which IK holds still. No driven joint is above them."""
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


_OFFSET = "IK cannot follow its offsetParentMatrix; use a plain skeleton"


def _has_offset(path: str) -> bool:
    plug = f"{path}.offsetParentMatrix"
    return bool(host.source(plug)) or not np.allclose(host.matrix(plug), np.eye(4))


def _obstacle(path: str, moving: Sequence[str], stock: dict[str, str]) -> str | None:
    """Why IK cannot drive a joint, and the remedy."""
    if _has_offset(path):
        return _OFFSET
    if path in stock:
        return f"Maya's IK handle {leaf(stock[path])} turns it; bake that and delete the handle"
    for channel in _transforms.CHANNELS:
        for driver in {
            node_of(source) for source in map(host.source, _graph.with_parts(f"{path}.{channel}")) if source
        }:
            if host.kind(driver) == "myoIk":
                return "a myoIk drives it already; bake that first"
            # A constraint always reads its joint, and may lie behind a pairBlend or an animation layer.
            culprit = driver
            for node in (driver, *_graph.upstream(driver)):
                if node in moving:
                    return (
                        f"the {host.kind(culprit)} {leaf(culprit)} drives its {channel} and reads {leaf(node)}, "
                        "which IK moves; bake it first"
                    )
                if host.kind(node).endswith("Constraint") and not host.kind(culprit).endswith("Constraint"):
                    culprit = node
    return None
