"""Sliders that are example poses. Those that read the same bones in the same way share a pose interpolator."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
from bpy.types import Object

from ..base.library import Array, Refusal, myoform


@dataclass
class Input:
    """A bone of an example pose. `rest` and `target` are its rotations against `reference`, or the armature."""

    bone: str
    reference: str
    rest: Sequence[float]
    target: Sequence[float]
    axis: Sequence[float] = (0, 1, 0)


def inputs_of(slider: Any) -> list[Input]:
    first = Input(slider.bone, slider.reference, slider.rest[:], slider.target[:], slider.axis[:])
    return [first, *(Input(**each) for each in json.loads(slider.more_bones or "[]"))]


def store(slider: Any, armature: Object, part: str, inputs: Sequence[Input]) -> None:
    slider.armature, slider.part, slider.is_example = armature, part, True
    for name, value in asdict(inputs[0]).items():
        setattr(slider, name, value)
    slider.more_bones = json.dumps([asdict(each) for each in inputs[1:]]) if inputs[1:] else ""


def _bones(armature: Object, names: Iterable[str]) -> list[Any]:
    for name in (names := [*filter(None, names)]):
        if name not in armature.pose.bones:
            raise Refusal(f'A pose reads bone "{name}", which "{armature.name}" lacks. Choose another.')
    return [armature.pose.bones[name] for name in names]


def as_posed(armature: Object, bone: str, reference: str) -> Input:
    bones = _bones(armature, (bone, reference))
    rest = myoform.relative_rotation(*(each.bone.matrix_local for each in bones))
    return Input(bone, reference, rest.tolist(), myoform.relative_rotation(*(each.matrix for each in bones)).tolist())


class Group:
    """One interpolator. It keeps no reference to Blender's data, which undo would invalidate."""

    def __init__(self, part: str, poses: dict[str, list[Input]]) -> None:
        self.part, self.names, self.inputs = part, list(poses), next(iter(poses.values()))
        self.targets = np.array([[each.target for each in inputs] for inputs in poses.values()])
        # The halves of a slider that was split have one pose between them.
        distinct, firsts, ranks = np.unique(self.targets, axis=0, return_index=True, return_inverse=True)
        self._ranks, self.has_twins = ranks.ravel(), len(distinct) < len(poses)
        rests, axes = [each.rest for each in self.inputs], [each.axis for each in self.inputs]
        try:
            self._solver = myoform.Interpolator(distinct, rests=rests, axes=axes, by=part.lower())  # type: ignore[arg-type]
        except myoform.Error as error:
            named = re.sub(r'pose "(\d+)"', lambda found: f'pose "{self.names[firsts[int(found[1])]]}"', str(error))
            raise Refusal(f"The {named}.") from None

    def weights(self, armature: Object) -> Array:
        """One for each of `names`, from the evaluated armature."""
        pairs = (_bones(armature, (each.bone, each.reference)) for each in self.inputs)
        rotations = [myoform.relative_rotation(*(bone.matrix for bone in bones)) for bones in pairs]
        return np.asarray(self._solver.solve(rotations)[self._ranks])


def key(armature: Object, part: str, inputs: Sequence[Input]) -> tuple[Any, ...]:
    return armature.session_uid, part, *((each.bone, each.reference) for each in inputs)


def poses_of(system: Object | None) -> dict[tuple[Any, ...], dict[str, list[Input]]]:
    """A system's example poses by their sliders' names, under the `key` of each interpolator."""
    found: dict[tuple[Any, ...], dict[str, list[Input]]] = {}
    for slider in system.myoform.system.sliders if system else ():
        if slider.armature and slider.is_example:
            inputs = inputs_of(slider)
            found.setdefault(key(slider.armature, slider.part, inputs), {})[slider.name] = inputs
    return found


def groups(system: Object) -> list[Group]:
    return [Group(shared[1], poses) for shared, poses in poses_of(system).items()]


def check(system: Object | None, name: str, armature: Object, part: str, inputs: list[Input]) -> None:
    """Refuses a pose that is too near to the rest or to another."""
    Group(part, poses_of(system).get(key(armature, part, inputs), {}) | {name: inputs})
