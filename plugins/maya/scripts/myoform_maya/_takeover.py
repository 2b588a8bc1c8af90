"""Replaces the solver node of Blur's Simplex."""

from collections.abc import Iterator, Sequence

import myoform
import numpy as np

from . import _graph, _simplex
from . import _host as host
from ._names import leaf
from ._report import TOLERANCE, Array, Report

BLUR_KIND = "simplex_maya"
# The deformer with which that plugin holds a frozen combination.
_FROZEN_KIND = "basicBlendShape"
# How many points are kept in memory between two switches from one node to the other. A higher value takes more memory
# and fewer of the slow reconnections.
_POINTS_HELD = 10_000_000


def take_over(name: str, *, tolerance: float = TOLERANCE) -> Report:
    """Puts a myoSimplex in the place of a Blur node, with its solve mode, slider connections and driven shapes.

    The meshes are compared at each shape's pose, and halfway there, where the solve modes differ. It is refused if a
    vertex moves by more than `tolerance` of its mesh's size.
    """
    with host.transaction("Take over Simplex"):
        old = _graph.of_kind(name, BLUR_KIND)
        _graph.check_editable(old)
        scene = _simplex.parse(host.get(f"{old}.definition"), old)
        if host.source(f"{old}.exactSolve"):
            raise myoform.Error(f"{old}.exactSolve: it is driven; disconnect it, and drive solveMode afterwards")
        mode = _simplex.MODES.index("exact" if host.get(f"{old}.exactSolve") else "smooth")
        meshes = host.meshes_after(old)
        if not meshes:
            raise myoform.Error(f"{old}: it drives no mesh, so the result could not be compared")

        # The new node keeps the rig's connections, while the old node and a second new one, the probe, are posed and
        # compared.
        new, probe = (_simplex.create(scene, each) for each in (f"{leaf(old)}_myo", "probe"))
        count = len(scene.names("slider"))
        host.put_numbers(f"{new}.sliders", dict(enumerate(_simplex.sliders(old, count))))
        for node in (new, probe):
            host.put(f"{node}.solveMode", mode)
        report = Report([new], scene.warnings)
        if frozen := [node for mesh in meshes for node in host.deformers(mesh) if host.kind(node) == _FROZEN_KIND]:
            report.notes.append(f"The scene still needs Blur's plugin, for {', '.join(frozen)}.")
        for source, attribute in _graph.inputs(old):
            if attribute.startswith("sliders"):
                host.connect(source, f"{new}.{attribute}")
        driven = [(attribute, to) for attribute, to in _graph.outputs(old) if attribute.startswith("weights")]
        for attribute, to in _graph.outputs(old):
            if attribute.startswith("sliders"):
                host.connect(f"{new}.{attribute}", to)
        _graph.disconnect_inputs(old)

        poses = list(_poses(scene))
        size = max(1, _POINTS_HELD // sum(len(host.points(mesh)) for mesh in meshes))
        for first in range(0, len(poses), size):
            batch = poses[first : first + size]
            theirs = list(_evaluated(old, driven, [pose for _, pose in batch], meshes))
            ours = _evaluated(probe, driven, [pose for _, pose in batch], meshes)
            for (place, _), expected, found in zip(batch, theirs, ours, strict=True):
                if max(map(report.compare, found, expected)) > tolerance:
                    known = [each.message for each in myoform.Author(scene).check() if each.severity == "difference"]
                    raise myoform.Error(
                        "\n".join([f"{old}: {place} a vertex moves by {report.worst_error:.2g} cm", *known])
                    )

        _drive(new, driven)
        for node in (probe, old):
            host.delete(node)
        return report


def _poses(scene: myoform.Scene) -> Iterator[tuple[str, Array]]:
    author, sliders = myoform.Author(scene), scene.names("slider")
    yield "at rest", np.zeros(len(sliders))
    for shape in scene.names("simplex_shape")[1:]:
        try:
            settings = author.pose(shape)
        except myoform.Error:
            # No controller uses the shape, so neither solver gives it a weight.
            continue
        pose = np.array([settings.get(slider, 0.0) for slider in sliders])
        yield f"at the pose of {shape}", pose
        yield f"halfway to the pose of {shape}", pose / 2


def _drive(node: str, driven: Sequence[tuple[str, str]]) -> None:
    for attribute, to in driven:
        if host.source(to) != f"{node}.{attribute}":
            host.connect(f"{node}.{attribute}", to)


def _evaluated(
    node: str, driven: Sequence[tuple[str, str]], poses: Sequence[Array], meshes: Sequence[str]
) -> Iterator[list[Array]]:
    _drive(node, driven)
    for pose in poses:
        host.put_numbers(f"{node}.sliders", dict(enumerate(pose)))
        yield [host.points(mesh) for mesh in meshes]
