"""How the library reads the names of a mesh's shape keys, to be shown before anything is built from them."""

from __future__ import annotations

from dataclasses import dataclass
from fnmatch import fnmatchcase

from bpy.types import Object

from ..base import shape_keys
from ..base.library import myoform
from . import adoption
from . import system as systems


@dataclass(frozen=True)
class Reading:
    """The keys to adopt, the names that are declared to be sliders, and the keys that move by themselves."""

    names: list[str]
    declared: list[str]
    left: list[str]
    definition: systems.Definition

    def lines(self) -> list[str]:
        """The number of sliders, and then each key that is not simply a slider, with its pose."""
        plain, found = self.definition.plain_sliders(), []
        for name in (name for name in self.names if name not in plain):
            pose = self.definition.author.pose(name)
            found.append((len(pose), f"{name}: {' and '.join(f'{each} at {at:.0%}' for each, at in pose.items())}"))
        count = f"{len(self.definition.sliders)} sliders, and {len(found)} in-betweens, negative sides and combos"
        return [count, *(line for _, line in sorted(found))]


def read(obj: Object, pattern: str, sliders: str) -> Reading:
    """`pattern` picks the keys, and `sliders` lists names and patterns with commas."""
    names = [name for name in shape_keys.by_name(obj) if fnmatchcase(name, pattern)]
    declared: list[str] = []
    for entry in filter(None, map(str.strip, sliders.split(","))):
        is_pattern = entry not in names and any(sign in entry for sign in "*?[")
        declared += [name for name in names if fnmatchcase(name, entry)] if is_pattern else [entry]
    trial = myoform.Author(myoform.Scene())
    trial.infer(names, sliders=declared)
    definition = systems.compiled(trial.scene.simplex() or "")
    # As a combo or an in-between, a key that moves by itself would act twice.
    left = adoption.in_use(obj).intersection(names) - definition.plain_sliders().keys()
    return Reading([name for name in names if name not in left], declared, sorted(left), definition)
