"""Replaces Myoform's nodes with keys and stock nodes."""

from collections.abc import Sequence

import myoform
import numpy as np

from . import _graph, _ik_drawing, _skin, _transforms
from . import _host as host
from ._ik_node import IkNode
from ._names import element_of
from ._report import TOLERANCE, Array, Report

# The order in which nodes are baked: IK first, because interpolators and pose readers must follow the baked joints.
KINDS = ("myoIk", "myoInterpolator", "myoSimplex", "myoSkin")


def bake(first: int, last: int, nodes: Sequence[str] | None = None) -> Report:
    """Keys what IK, interpolator and simplex nodes drive on each frame, deletes them, and restores skinClusters.

    By default that is every such node of the scene. IK is solved again frame after frame, which is smoother than the
    live result and can differ from it.
    """
    frames = frame_range(first, last)
    with host.transaction("Bake"):
        every = (node for kind in KINDS for node in host.nodes(kind))
        chosen = list(every) if nodes is None else [_graph.of_kind(node, *KINDS) for node in nodes]
        report = Report()
        for node in sorted(chosen, key=lambda node: KINDS.index(host.kind(node))):
            _graph.check_editable(node)
            if host.kind(node) == "myoSkin":
                _skin.swap(node, "skinCluster", TOLERANCE, report)
                continue
            keys = _tracked(IkNode(node), frames, report) if host.kind(node) == "myoIk" else _sampled(node, frames)
            for attribute, to in _graph.outputs(node):
                if attribute in keys:
                    with host.unlocked(_graph.with_parts(to) if keys[attribute][0].ndim == 2 else [to]):
                        host.disconnect(f"{node}.{attribute}", to)
                        _transforms.animate(to, frames, *keys[attribute])
                elif attribute != "message":
                    report.notes.append(f"{to} lost its connection from {node}.{attribute}.")
            _ik_drawing.erase(node)
            _graph.disconnect_inputs(node)
            host.delete(node)
        for node in host.nodes("myoMush") if nodes is None else ():
            report.notes.append(
                f"{node} stays, because Maya's deltaMush gives another result. Cache the mesh to be rid of it."
            )
        return report


def frame_range(first: int, last: int) -> range:
    if last < first:
        raise myoform.Error(f"the last frame, {last}, is before the first, {first}")
    return range(first, last + 1)


Keys = dict[str, tuple[Array, host.Unit]]


def _sampled(node: str, frames: range) -> Keys:
    driving = list(dict.fromkeys(attribute for attribute, _ in _graph.outputs(node)))
    weights = [each for each in driving if element_of(f"{node}.{each}", node, "weights") is not None]
    rows = np.array([[host.get(f"{node}.{each}") for each in weights] for _ in host.visit(frames)])
    return {each: (rows[:, column], None) for column, each in enumerate(weights)}


def _tracked(ik: IkNode, frames: range, report: Report) -> Keys:
    skeleton = ik.skeleton()
    solver = myoform.IkSolver(skeleton, ik.setup)
    solved: list[Array] = []
    history, max_residual = myoform.IkHistory(), 0.0
    for _ in host.visit(frames):
        result, outcome = solver.solve(
            ik.pose(skeleton),
            ik.goals(),
            # Starting from the live pose keeps the limbs on the side that the animator saw.
            mode="tracking" if solved else "live",
            obstacles=ik.obstacles(),
            push_out=host.get(f"{ik.node}.pushOut"),
            history=history,
        )
        solved.append(result)
        max_residual = max(max_residual, outcome.residual)
    report.notes.append(f"{ik.node}: the farthest that a goal is missed is {max_residual:.2g} cm.")
    poses, keys = np.array(solved), Keys()
    for rank, index in enumerate(ik.indices):
        keys[f"outRotate[{index}]"] = poses["rotation"][:, rank, :3], "angle"
        keys[f"outTranslate[{index}]"] = poses["translation"][:, rank], "length"
        keys[f"outScale[{index}]"] = poses["scale"][:, rank], None
    return keys
