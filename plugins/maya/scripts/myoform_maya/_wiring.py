"""Changes a myoSimplex's definition. Its arrays go by position, so connections move with their sliders and shapes."""

from collections.abc import Sequence
from dataclasses import dataclass

import myoform

from . import _blendshape, _graph
from . import _host as host
from ._names import attribute_of, element_of, node_of

# What a split puts in the place of each letter.
_HALVES = {"X": "LR", "V": "UD", "Z": "FB"}


def heirs(old: Sequence[str], new: Sequence[str]) -> list[list[int]]:
    """For each old slider, the places of those that take its part: itself, its halves, or none."""
    places = {name: index for index, name in enumerate(new)}
    added = sorted(places.keys() - set(old), key=places.__getitem__)

    def is_half(half: str, whole: str) -> bool:
        return len(half) == len(whole) and all(
            a == b or a in _HALVES.get(b, "") for a, b in zip(half, whole, strict=True)
        )

    return [
        [places[name]] if name in places else [places[each] for each in added if is_half(each, name)] for name in old
    ]


@dataclass
class _Slider:
    value: float = 0.0
    source: str | None = None
    followers: Sequence[str] = ()
    is_locked: bool = False


def redefine(
    node: str, scene: myoform.Scene, sliders: Sequence[str], heirs: Sequence[list[int]], shapes: Sequence[int | None]
) -> list[str]:
    """`heirs` has the new places of each of the old `sliders`, and `shapes` that of each old shape. Returns notes."""
    _graph.check_editable(node)
    names, aliases, outputs = scene.names("slider"), host.aliases(node), _graph.outputs(node)
    notes: list[str] = []
    moved = [at for at, name in enumerate(sliders) if heirs[at] != [at] or names[at] != name]
    taken = {at: _take(node, at, aliases, outputs) for at in moved}

    reconnected, unused = [], dict[str, list[int]]()
    for attribute, to in outputs:
        shape = element_of(f"{node}.{attribute}", node, "weights")
        if shape is None or (shape < len(shapes) and shapes[shape] == shape):
            continue
        host.disconnect(f"{node}.{attribute}", to)
        if shape < len(shapes) and shapes[shape] is not None:
            reconnected.append((f"{node}.weights[{shapes[shape]}]", to))
        elif host.kind(node_of(to)) == "blendShape" and (target := element_of(to, node_of(to), "weight")) is not None:
            unused.setdefault(node_of(to), []).append(target)
        else:
            notes.append(f"{to} is no longer driven: its shape is gone.")
    for blendshape, targets in unused.items():
        _graph.check_editable(blendshape)
        _blendshape.remove(blendshape, targets)

    host.put(f"{node}.definition", scene.simplex())
    for index in (index for index in host.indices(f"{node}.sliders") if index >= len(names)):
        host.remove_number(f"{node}.sliders[{index}]")
    given = {heir: slider for at, slider in taken.items() for heir in heirs[at]}
    for index in set(range(len(names))) - (set(range(len(sliders))) - set(moved)):
        _give(f"{node}.sliders[{index}]", names[index], given.get(index, _Slider()))
    for at, slider in taken.items():
        for to in slider.followers if heirs[at] else ():
            host.connect(f"{node}.sliders[{heirs[at][0]}]", to)
        if slider.source and not heirs[at]:
            notes.append(f"{slider.source} no longer drives the slider {sliders[at]}, which is gone.")
        if slider.followers and len(heirs[at]) != 1:
            now = f"follows {names[heirs[at][0]]}" if heirs[at] else "is no longer driven"
            notes += [f"{to} followed the slider {sliders[at]}, and {now}." for to in slider.followers]
    for connection in reconnected:
        host.connect(*connection)
    return notes + _move_readers(node, sliders, names, heirs)


def _take(node: str, index: int, aliases: dict[str, str], outputs: Sequence[tuple[str, str]]) -> _Slider:
    plug = f"{node}.sliders[{index}]"
    followers = [to for attribute, to in outputs if attribute == attribute_of(plug)]
    slider = _Slider(host.get(plug), host.source(plug), followers, host.is_locked(plug))
    if slider.is_locked:
        host.lock(plug, False)
    if slider.source:
        host.disconnect(slider.source, plug)
    for to in followers:
        host.disconnect(plug, to)
    if word := aliases.get(attribute_of(plug)):
        host.unalias(plug, word)
    return slider


def _give(plug: str, name: str, slider: _Slider) -> None:
    host.put(plug, slider.value)
    host.alias(plug, name)
    if slider.source:
        host.connect(slider.source, plug)
    if slider.is_locked:
        host.lock(plug)


def _move_readers(node: str, old: Sequence[str], new: Sequence[str], heirs: Sequence[list[int]]) -> list[str]:
    notes = []
    for reader in (f"{node}.readers[{index}]" for index in host.indices(f"{node}.readers")):
        if not 0 <= (slider := host.get(f"{reader}.readerSlider")) < len(old):
            continue
        if heirs[slider]:
            host.put(f"{reader}.readerSlider", heirs[slider][0])
        else:
            host.remove(reader)
        if len(heirs[slider]) != 1:
            now = f"drives {new[heirs[slider][0]]} alone" if heirs[slider] else "was removed"
            notes.append(f"The pose reader of {old[slider]} {now}.")
    return notes
