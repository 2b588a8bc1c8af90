"""Exports a Maya scene as a rig file or an .smpx."""

import json
import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

import myoform
import numpy as np

from . import _blendshape, _graph, _ik_setup, _interpolator, _mush, _simplex, _skin, _transforms
from . import _host as host
from ._bake import frame_range
from ._ik_node import IkNode
from ._names import leaf, listed
from ._report import Array, Report

# In the order of a pose's rows.
_KEYED: tuple[Literal["translation", "angles", "scale"], ...] = ("translation", "angles", "scale")


@dataclass
class _Stack:
    """The deformers of one mesh that a rig can hold: blendShapes, then one skin, then one mush."""

    mesh: str
    # The plug that holds the mesh before any deformer.
    base: str
    blendshapes: list[str] = field(default_factory=list)
    skin: str | None = None
    mush: str | None = None
    # For each shape, the plug that gives its weight, unless the sliders do.
    weights: list[str | None] = field(default_factory=list)


def _stack(mesh: str, notes: list[str]) -> _Stack:
    deformers = host.deformers(mesh)
    first = deformers and f"{deformers[0]}.input[{host.geometries(deformers[0])[mesh]}].inputGeometry"
    stack = _Stack(mesh, first or f"{mesh}.outMesh")
    for node in deformers:
        kind = host.kind(node)
        if kind == "blendShape" and not stack.skin:
            stack.blendshapes.append(node)
            if host.get(f"{node}.envelope") != 1:
                notes.append(f"{node}: its envelope was dropped.")
        elif kind in _skin.KINDS and not stack.skin:
            stack.skin = node
            notes += [f"{node}: the rig will differ, because {cause}." for cause in _skin.unsupported(node)]
            notes += _skin.caveats(node)
        elif kind == "myoMush" and stack.skin and not stack.mush:
            stack.mush = node
        else:
            notes.append(f"{node}, a {kind} on {leaf(mesh)}, was dropped.")
    return stack


def _mesh(
    stack: _Stack, simplex: str | None, shapes: Sequence[str], paths: Sequence[str], report: Report
) -> myoform.Mesh:
    transform = _graph.transform_of(stack.mesh)
    mesh = host.surface(stack.base, leaf(transform))
    found: list[myoform.Shape] = []
    for node in stack.blendshapes:
        driven, aliases = _simplex.driven_targets(simplex, node) if simplex else {}, host.aliases(node)
        targets, read = _blendshape.Targets(node, host.geometries(node)[stack.mesh]), {}
        for target in host.indices(f"{node}.weight"):
            weight, shape = f"weight[{target}]", driven.get(target)
            if shape is None:
                name = aliases.get(weight, f"{leaf(node)}_{target}")
                # Sliders drive shapes by name, so a shape that they do not drive in Maya needs a name that they do not
                # use.
                read[target] = targets.read(target, f"{leaf(node)}_{name}" if name in shapes else name)
                read[target].weight = host.get(f"{node}.{weight}")
                stack.weights.append(f"{node}.{weight}")
            elif 0 < shape < len(shapes):
                read[target] = targets.read(target, shapes[shape])
                stack.weights.append(None)
        targets.compare(read, report)
        found += read.values()
    mesh.shapes = found
    if stack.skin:
        mesh.skin = _skin.read(stack.skin, len(mesh.points), paths, transform)
        mesh.mush = _mush.read(stack.mush, stack.mesh, len(mesh.points)) if stack.mush else None
    else:
        mesh.node = paths.index(transform)
    return mesh


class _Export:
    """Meshes with everything that moves them, as they are now and on some frames."""

    def __init__(self, meshes: Sequence[str], frames: Sequence[int], more_nodes: Sequence[str] = ()) -> None:
        self.report = Report()
        notes = self.report.notes
        self.stacks = [_stack(mesh, notes) for mesh in meshes]
        drivers = (_simplex.driver(node) for stack in self.stacks for node in stack.blendshapes)
        solvers = list(dict.fromkeys(filter(None, drivers)))
        self.simplex = solvers[0] if solvers else None
        notes += [f"{node} was dropped, and its weights sampled: a rig has one definition." for node in solvers[1:]]
        self.scene = _simplex.read(self.simplex) if self.simplex else myoform.Scene()
        self.scene.space = (0.01, host.up_axis())

        used = [joint for stack in self.stacks if stack.skin for joint in _skin.influences(stack.skin).values()]
        used += [*more_nodes, *map(_graph.transform_of, meshes)]
        for pair in _simplex.reader_nodes(self.simplex).values() if self.simplex else ():
            used += filter(None, pair)
        sliders = {f"{self.simplex}.sliders[{index}]": name for index, name in enumerate(self.scene.names("slider"))}
        blendshapes = [node for stack in self.stacks for node in stack.blendshapes]
        targets = [f"{node}.weight[{target}]" for node in blendshapes for target in host.indices(f"{node}.weight")]
        interpolators = _interpolator.driving([*sliders, *targets], notes)
        used += [joint for joints in interpolators.values() for joint in joints]
        drives = {node: {to.partition(".")[0] for _, to in _graph.outputs(node)} for node in host.nodes("myoIk")}
        iks = [IkNode(node) for node, joints in drives.items() if joints & set(_transforms.with_ancestors(used))]
        notes += [f"{ik.node} was dropped, and its joints sampled: a rig has one IK set-up." for ik in iks[1:]]
        self.paths = _transforms.with_ancestors([*used, *(iks[0].paths() if iks else ())])

        shapes = self.scene.names("simplex_shape")
        described = [_mesh(stack, self.simplex, shapes, self.paths, self.report) for stack in self.stacks]
        self.points = [host.points(mesh) for mesh in meshes]
        names = dict(sliders)
        for stack, mesh in zip(self.stacks, described, strict=True):
            names |= {plug: shape.name for plug, shape in zip(stack.weights, mesh.shapes, strict=True) if plug}
        read = [_interpolator.read(node, self.paths, names) for node in interpolators]
        # What the rig's own interpolators will add is neither stored nor keyed.
        posed = {plug for _, plugs in read for plug in plugs}
        for stack, mesh in zip(self.stacks, described, strict=True):
            for place in (place for place, plug in enumerate(stack.weights) if plug in posed):
                stack.weights[place], mesh.shapes[place].weight = None, 0.0
        self._sample(frames, [plug not in posed for plug in sliders])
        for mesh in described:
            self.scene.add_mesh(mesh)
        self.scene.set_drivers(_interpolator.FORMAT | {"interpolators": [each for each, _ in read]})
        if self.simplex:
            _simplex.read_readers(self.simplex, self.scene, self.paths, notes)
        for ik in iks[:1]:
            self.scene.set_ik(
                _ik_setup.translated(ik.setup, ik.names, ik.paths(), self.paths, self.scene.names("node"))
            )
            notes.append(f"{ik.node}: its set-up was kept. Its goals and obstacles are in the sampled joints only.")

    def _sample(self, frames: Sequence[int], is_keyed: Sequence[bool]) -> None:
        sampler, count = _transforms.Sampler(self.paths), len(self.scene.names("slider"))
        sliders: list[list[float]] = []
        weights: list[list[list[float]]] = [[] for _ in self.stacks]

        def sample() -> None:
            sampler.sample()
            values = _simplex.sliders(self.simplex, count) if self.simplex else []
            sliders.append([value * keyed for value, keyed in zip(values, is_keyed, strict=True)])
            for rows, stack in zip(weights, self.stacks, strict=True):
                rows.append([host.get(plug) if plug else 0.0 for plug in stack.weights])

        sample()
        for _ in host.visit(frames) if frames else ():
            sample()
        nodes, poses = sampler.nodes()
        self.scene.add_nodes(nodes)
        self.sliders = sliders[0]
        if not frames:
            return

        channels = []
        for node in range(len(nodes)):
            for row, keyed in enumerate(_KEYED):
                if _varies(poses[:, node, row]):
                    channels.append(myoform.Channel(keyed, node, poses[1:, node, row]))
        for slider, values in enumerate(np.transpose(sliders)):
            if values[1:].any():
                channels.append(myoform.Channel("slider", slider, values[1:, None]))
        for mesh, rows in enumerate(weights):
            for shape, values in enumerate(np.transpose(rows)):
                if _varies(values):
                    channels.append(myoform.Channel("shapes", mesh, values[1:, None], first=shape))
        step = 1 / host.frames_per_second()
        self.scene.add_clip(
            myoform.Clip("take", channels, start=frames[0] * step, end=frames[-1] * step, frame_time=step)
        )

    def compare(self, scene: myoform.Scene, frames: Sequence[int]) -> None:
        """Measures a rig against Maya, as it was when the export began and on each frame."""
        instance = myoform.Instance(myoform.Rig(scene))

        def measure(meshes: Sequence[Array]) -> None:
            instance.evaluate()
            for index, points in enumerate(meshes):
                self.report.compare(instance.points(index), points)

        instance.set_sliders(self.sliders)
        measure(self.points)
        for frame in host.visit(frames) if frames else ():
            instance.sample(frame / host.frames_per_second())
            measure([host.points(stack.mesh) for stack in self.stacks])


def _varies(samples: Array) -> bool:
    return bool(np.ptp(samples, axis=0).max() > 1e-12)


def snapshot(meshes: Sequence[str], more_nodes: Sequence[str]) -> tuple[myoform.Scene, list[str]]:
    """Returns a scene of the meshes as they are now, and the Maya path of each of its nodes."""
    export = _Export(meshes, (), more_nodes)
    return export.scene, export.paths


def export_rig(path: str | os.PathLike[str], meshes: Sequence[str], *, frames: tuple[int, int] | None = None) -> Report:
    """Writes meshes with their shapes, sliders, skins, joints and IK set-up as a .myo, or one face as an .smpx.

    `frames`, the first and the last, adds a clip of the joints as Maya evaluates them. The report lists what was
    dropped, and how far the rig's vertices are from Maya's, now and on every frame.
    """
    suffix = Path(path).suffix.lower()
    if suffix not in (".myo", ".smpx"):
        raise myoform.Error(f"{path}: the name must end in .myo or .smpx")
    if not meshes or (suffix == ".smpx" and (len(meshes) > 1 or frames)):
        raise myoform.Error(f"{path}: give {'one mesh, and no frames' if suffix == '.smpx' else 'at least one mesh'}")
    sampled = frame_range(*frames) if frames else ()
    export = _Export(list(dict.fromkeys(map(_graph.mesh_of, meshes))), sampled)
    if suffix == ".myo":
        export.compare(export.scene, sampled)
        export.scene.save(path)
    else:
        _save_face(export, path)
    return export.report


def _save_face(export: _Export, path: str | os.PathLike[str]) -> None:
    stack, notes = export.stacks[0], export.report.notes
    if not export.simplex:
        raise myoform.Error(f"{leaf(stack.mesh)}: no myoSimplex drives its shapes, so it is not a face for an .smpx")
    export.scene.save_smpx(path)
    if free := [shape.name for shape, plug in zip(export.scene.mesh().shapes, stack.weights, strict=True) if plug]:
        notes.append(f"The targets that no slider drives were dropped: {listed(free)}.")
    notes += [f"{node} was dropped: an .smpx has no skin." for node in (stack.skin, stack.mush) if node]
    notes += ["The pose readers were dropped: an .smpx has no joints."] if export.scene.names("reader") else []
    if json.loads(export.scene.drivers())["interpolators"]:
        notes.append("The interpolators were dropped: an .smpx has no joints.")
    if json.loads(export.scene.simplex() or "").get("solveMode", "exact") != "exact":
        notes.append("Blur's Simplex does not read the solve mode from the file.")
    written, last = myoform.Scene.load(path), stack.blendshapes[-1]
    shaped = host.plug_points(f"{last}.outputGeometry[{host.geometries(last)[stack.mesh]}]")
    settings = dict(zip(written.names("slider"), export.sliders, strict=True))
    export.report.compare(myoform.Author(written).extract(settings), shaped)
