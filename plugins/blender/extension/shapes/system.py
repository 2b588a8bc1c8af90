"""A system of shape combinations: an empty that holds the definition, with a custom property for each slider.

The sliders are not on the mesh's own object, because changing a property there has Blender copy every shape key.
"""

from __future__ import annotations

import json
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import bpy
import numpy as np
from bpy.types import Depsgraph, Object
from bpy.utils import escape_identifier

from ..base import settings
from ..base.library import Array, Refusal, myoform
from . import examples


def slider_path(name: str) -> str:
    return f'["{escape_identifier(name)}"]'


def of(obj: Object | None) -> Object | None:
    """The system that an object is, or belongs to."""
    if obj and obj.type == "MESH":
        return (obj.myoform.sculpt.source or obj).myoform.mesh.system
    return obj if obj and obj.type == "EMPTY" and obj.myoform.system.definition else None


def members(system: Object) -> list[Object]:
    meshes = (obj for obj in bpy.data.objects if obj.type == "MESH" and obj.users and settings.exist(obj))
    return [obj for obj in meshes if obj.myoform.mesh.system == system]


@dataclass(frozen=True)
class Controller:
    kind: Any
    name: str
    group: str
    # The controller's shapes, each with its position, without the rest shape.
    keys: list[tuple[str, float]]


class Definition:
    """A checked definition, in the current encoding."""

    def __init__(self, text: str) -> None:
        scene = myoform.Scene()
        scene.set_simplex(text)
        self.text = scene.simplex() or text
        # It must only be queried, because a definition is shared and never changes.
        self.author = myoform.Author(scene)
        self.solver = myoform.Simplex(self.text)
        self.shapes, self.sliders = scene.names("simplex_shape"), scene.names("slider")
        document = json.loads(self.text)
        self.mode: str = document.get("solveMode", "exact")
        groups = {place: str(group.get("name", "")) for place, group in enumerate(document.get("groups", []))}
        self.groups = set(groups.values())
        self.controllers = [
            Controller(
                kind,
                entry["name"],
                groups.get(entry.get("group"), ""),
                [(self.shapes[shape], at) for shape, at in document["progressions"][entry["prog"]]["pairs"] if shape],
            )
            for kind in ("slider", "combo", "traversal")
            for entry in document.get(f"{kind}s", [])
        ]

    def active(self, sliders: Array) -> list[tuple[str, float]]:
        """The shapes that have weight, the heaviest first."""
        weights = self.solver.solve(sliders) if len(sliders) == len(self.sliders) else np.zeros(0)
        found = [(self.shapes[shape], weights[shape]) for shape in np.flatnonzero(np.abs(weights) > 5e-4) if shape]
        return sorted(found, key=lambda pair: -abs(pair[1]))

    def plain_sliders(self) -> dict[str, str]:
        """Maps each shape that is used only by one slider, at position 1, to that slider."""
        uses: dict[str, list[tuple[Controller, float]]] = {}
        for controller in self.controllers:
            for shape, position in controller.keys:
                uses.setdefault(shape, []).append((controller, position))
        only = {shape: each[0] for shape, each in uses.items() if len(each) == 1}
        return {shape: owner.name for shape, (owner, at) in only.items() if owner.kind == "slider" and at == 1}


@lru_cache(maxsize=32)
def compiled(text: str) -> Definition:
    return Definition(text)


def definition_of(system: Object) -> Definition:
    settings.check_version(system)
    try:
        return compiled(system.myoform.system.definition)
    except myoform.Error as error:
        raise Refusal(f'The definition of "{system.name}" cannot be read: {error}. Import it again.') from None


def pose_reader(slider: Any) -> myoform.PoseReader:
    fields = {name: getattr(slider, name)[:] for name in ("target", "rest", "axis", "range")}
    return myoform.PoseReader(slider.name, slider.part.lower(), **fields)


class Sliders:
    """Reads a system's sliders on each frame. It keeps no reference to Blender's data, which undo would invalidate."""

    def __init__(self, system: Object) -> None:
        self.definition = definition_of(system)
        for name in self.definition.sliders:
            if not isinstance(system.get(name), float | int):
                raise Refusal(f'"{system.name}" has lost its custom property "{name}". Press Go Live to have it back.')
        listed = system.myoform.system.sliders
        self._readers = [
            (place, self.definition.sliders.index(slider.name), pose_reader(slider))
            for place, slider in enumerate(listed)
            if slider.armature and not slider.is_example and slider.name in self.definition.sliders
        ]
        self._groups = [
            (listed.find(group.names[0]), [*map(self.definition.sliders.index, group.names)], group)
            for group in examples.groups(system)
        ]

    def armatures(self, system: Object) -> list[Object]:
        return [system.myoform.system.sliders[place].armature for place, _, _ in (*self._readers, *self._groups)]

    def values(self, system: Object, depsgraph: Depsgraph) -> Array:
        """Each slider's value, with what its bone adds."""
        evaluated = system.evaluated_get(depsgraph)
        # All are read in one pass, because Blender finds a property by name with a linear search.
        properties = dict(zip(evaluated.keys(), evaluated.values(), strict=True))
        values = np.array([properties[name] for name in self.definition.sliders], np.float64)
        for place, index, reader in self._readers:
            slider = system.myoform.system.sliders[place]
            if slider.armature:
                values[index] += reader.read(*bone_matrices(slider, slider.armature.evaluated_get(depsgraph)))
        for place, indices, group in self._groups:
            if armature := system.myoform.system.sliders[place].armature:
                values[indices] += group.weights(armature.evaluated_get(depsgraph))
        return values


def bone_matrices(slider: Any, armature: Object) -> list[Any]:
    """The pose matrices of the bone that a slider reads, and of its reference bone if it has one."""
    names = [slider.bone, slider.reference] if slider.reference else [slider.bone]
    for name in names:
        if name not in armature.pose.bones:
            raise Refusal(f'Slider "{slider.name}" reads bone "{name}", which "{armature.name}" lacks. Choose another.')
    return [armature.pose.bones[name].matrix for name in names]
