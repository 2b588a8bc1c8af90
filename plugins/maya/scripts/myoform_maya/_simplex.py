"""Converts between a myoSimplex and the library's definition and pose readers."""

import json
from collections.abc import Sequence
from typing import Literal

import myoform

from . import _graph, _rotations
from . import _host as host
from ._names import element_of, node_of

# Indexed by the values of solveMode and readerPart.
MODES = (None, "exact", "smooth", "soft")
_PARTS: tuple[Literal["swing", "twist"], ...] = ("swing", "twist")


def parse(definition: str | None, node: str) -> myoform.Scene:
    """A scene that has the definition alone."""
    scene = myoform.Scene()
    try:
        scene.set_simplex(definition or "")
    except myoform.Error as error:
        raise myoform.Error(f"{node}.definition: {error}") from error
    return scene


def read(node: str) -> myoform.Scene:
    """Returns a scene that has the node's definition, in the solve mode that the node uses."""
    scene = parse(host.get(f"{node}.definition"), node)
    if mode := MODES[host.get(f"{node}.solveMode")]:
        scene.set_simplex(json.loads(scene.simplex() or "") | {"solveMode": mode})
    return scene


def defined_sliders(scene: myoform.Scene) -> list[str]:
    """The scene's sliders without those of its drivers, which come last."""
    return parse(text, "the rig").names("slider") if (text := scene.simplex()) else []


def create(scene: myoform.Scene, name: str) -> str:
    node = host.create("myoSimplex", name)
    host.put(f"{node}.definition", scene.simplex())
    for index, slider in enumerate(defined_sliders(scene)):
        host.put(f"{node}.sliders[{index}]", 0.0)
        host.alias(f"{node}.sliders[{index}]", slider)
    return node


def link(node: str, blendshape: str) -> None:
    """Makes the node a blendShape's driver, even while it drives none of the targets."""
    host.add_link(blendshape, "myoSimplex", node)


def driver(blendshape: str) -> str | None:
    """The myoSimplex that drives a blendShape, if there is one."""
    sources = (node_of(source) for source, _ in _graph.inputs(blendshape))
    return next((node for node in sources if host.kind(node) == "myoSimplex"), None)


def driven_targets(node: str, blendshape: str) -> dict[int, int]:
    """Each target of a blendShape that the node drives, with its shape in the definition."""
    targets = host.indices(f"{blendshape}.weight")
    shapes = {each: element_of(host.source(f"{blendshape}.weight[{each}]"), node, "weights") for each in targets}
    return {target: shape for target, shape in shapes.items() if shape is not None}


def sliders(node: str, count: int) -> list[float]:
    return [host.get(f"{node}.sliders[{index}]") for index in range(count)]


def reader_nodes(node: str) -> dict[int, tuple[str | None, str | None]]:
    """Each reader's joint and reference."""
    readers = {index: f"{node}.readers[{index}]" for index in host.indices(f"{node}.readers")}
    return {
        index: (_graph.world_source(f"{reader}.readerMatrix"), _graph.world_source(f"{reader}.readerReferenceMatrix"))
        for index, reader in readers.items()
    }


def read_readers(node: str, scene: myoform.Scene, paths: Sequence[str], notes: list[str]) -> None:
    names = scene.names("slider")
    for index, (joint, reference) in reader_nodes(node).items():
        reader = f"{node}.readers[{index}]"
        slider = host.get(f"{reader}.readerSlider")
        if not joint or not 0 <= slider < len(names):
            notes.append(f"{reader} was dropped: it needs a slider and a transform's world matrix.")
            continue
        found = myoform.PoseReader(
            names[slider],
            _PARTS[host.get(f"{reader}.readerPart")],
            myoform.relative_rotation(host.matrix(f"{reader}.readerTargetMatrix")),
            rest=myoform.relative_rotation(host.matrix(f"{reader}.readerRestMatrix")),
            axis=host.vector(f"{reader}.readerAxis"),
            range=(host.get(f"{reader}.readerMin"), host.get(f"{reader}.readerMax")),
            node=paths.index(joint),
            reference=paths.index(reference) if reference else None,
        )
        scene.add_reader(found)


def create_readers(node: str, scene: myoform.Scene, paths: Sequence[str]) -> None:
    for index, slider in enumerate(scene.names("reader")):
        given, reader = scene.reader(index), f"{node}.readers[{index}]"
        values = {
            "Slider": scene.names("slider").index(slider),
            "Part": _PARTS.index(given.part),
            "RestMatrix": _rotations.matrix(given.rest),
            "TargetMatrix": _rotations.matrix(given.target),
            "Axis": given.axis,
            "Min": given.range[0],
            "Max": given.range[1],
        }
        for attribute, value in values.items():
            host.put(f"{reader}.reader{attribute}", value)
        host.connect(f"{paths[given.node]}.worldMatrix[0]", f"{reader}.readerMatrix")
        if given.reference is not None:
            host.connect(f"{paths[given.reference]}.worldMatrix[0]", f"{reader}.readerReferenceMatrix")
