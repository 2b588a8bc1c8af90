"""Sliders that move bones, made of Blender's own drivers, so that they play without the extension.

Each driven bone has a hidden helper, whose channels are sums of sliders times numbers. A Copy Transforms constraint
adds the helper to the bone's own pose. The drivers are the only record, so they follow every change of a name.
"""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

import bpy
import numpy as np
from bpy.types import Context, Object
from bpy.utils import escape_identifier, unescape_identifier

from ..base.library import Array

_CONSTRAINT = _COLLECTION = "Myoform Drives"
# As many terms as fit in the 255 characters of a driver's expression.
_TERMS = 10
# For each bone and each slider, nine numbers: a location along the bone's rest axes, a rotation vector, and what is
# added to its scale.
Offsets = dict[str, dict[str, Array]]


def _helper(bone: Any) -> str:
    constraint = bone.constraints.get(_CONSTRAINT)
    return str(constraint.subtarget) if constraint and constraint.subtarget in bone.id_data.pose.bones else ""


def _path(bone: str, rest: str = "") -> str:
    return f'pose.bones["{escape_identifier(bone)}"]{rest}'


def read(armature: Object) -> Offsets:
    owners = {_path(helper): bone.name for bone in armature.pose.bones if (helper := _helper(bone))}
    found: Offsets = {}
    for curve in armature.animation_data.drivers if armature.animation_data and owners else ():
        place = re.fullmatch(r'(.*)\["sum(\d)_\d+"\]', curve.data_path)
        if not (place and place[1] in owners):
            continue
        for variable, factor in re.findall(r"(v\d+)\*\(([^)]+)\)", curve.driver.expression):
            slider = unescape_identifier(curve.driver.variables[variable].targets[0].data_path[2:-2])
            found.setdefault(owners[place[1]], {}).setdefault(slider, np.zeros(9))[int(place[2])] = float(factor)
    return found


def _drive(owner: Any, path: str, index: int, expression: str, variables: Mapping[str, tuple[Object, str]]) -> None:
    curve = owner.driver_add(path, index)
    # Blender gives a new driver a curve that rounds values near 0 and 1.
    curve.keyframe_points.clear()
    for name, (source, data_path) in variables.items():
        variable = curve.driver.variables.new()
        variable.name, variable.targets[0].id, variable.targets[0].data_path = name, source, data_path
    curve.driver.expression = expression


def _sum(helper: Any, system: Object, channel: int, terms: list[tuple[str, float]]) -> tuple[Object, str]:
    """Adds the terms up in custom properties of the helper, and returns where the total is."""
    earlier: dict[str, tuple[Object, str]] = {}
    for start in range(0, len(terms), _TERMS):
        name, part = f"sum{channel}_{start}", dict(enumerate(terms[start : start + _TERMS]))
        helper[name] = 0.0
        expression = "+".join([*earlier, *(f"v{at}*({factor:.8g})" for at, (_, factor) in part.items())])
        sliders = {f"v{at}": (system, f'["{escape_identifier(slider)}"]') for at, (slider, _) in part.items()}
        _drive(helper, f'["{name}"]', -1, expression, earlier | sliders)
        earlier = {"s": (helper.id_data, _path(helper.name, f'["{name}"]'))}
    return earlier["s"]


def _connect(helper: Any, system: Object, offsets: Mapping[str, Array]) -> None:
    totals = {}
    for channel in range(9):
        if terms := [(slider, numbers[channel]) for slider, numbers in offsets.items() if abs(numbers[channel]) > 1e-9]:
            totals[channel] = _sum(helper, system, channel, terms)
    helper.rotation_mode, helper.rotation_axis_angle = "AXIS_ANGLE", (0, 0, 0, 0)
    for channel, total in totals.items():
        path, first, expression = [("location", 0, "s"), ("rotation_axis_angle", 1, "s"), ("scale", 0, "1+s")][
            channel // 3
        ]
        _drive(helper, path, first + channel % 3, expression, {"s": total})
    if turns := {f"s{channel}": total for channel, total in totals.items() if channel // 3 == 1}:
        _drive(helper, "rotation_axis_angle", 0, f"sqrt({'+'.join(f'{name}*{name}' for name in turns)})", turns)


def write(context: Context, armature: Object, system: Object, offsets: Offsets) -> None:
    """Replaces what drives these bones. One with no sliders is no longer driven."""
    old = [*filter(None, (_helper(armature.pose.bones[name]) for name in offsets))]
    curves = armature.animation_data.drivers if armature.animation_data else []
    for curve in [each for each in curves if each.data_path.startswith(tuple(map(_path, old)))]:
        curves.remove(curve)
    for constraints in (armature.pose.bones[name].constraints for name in offsets):
        if _CONSTRAINT in constraints:
            constraints.remove(constraints[_CONSTRAINT])

    active, mode = context.view_layer.objects.active, context.object.mode if context.object else "OBJECT"
    context.view_layer.objects.active = armature
    bpy.ops.object.mode_set(mode="EDIT")
    bones, helpers = armature.data.edit_bones, {}
    for name in old:
        bones.remove(bones[name])
    for name in (name for name, own in offsets.items() if own):
        helper = bones.new(f"{name[:50]} drive")
        helper.tail, helper.use_deform, helpers[name] = (0, bones[name].length, 0), False, helper.name
    bpy.ops.object.mode_set(mode="OBJECT")
    context.view_layer.objects.active = active
    if active == armature:
        bpy.ops.object.mode_set(mode=mode)

    hidden = armature.data.collections.get(_COLLECTION) or armature.data.collections.new(_COLLECTION)
    hidden.is_visible = False
    for name, helper_name in helpers.items():
        hidden.assign(armature.data.bones[helper_name])
        _connect(armature.pose.bones[helper_name], system, offsets[name])
        constraint = armature.pose.bones[name].constraints.new("COPY_TRANSFORMS")
        constraint.name, constraint.target, constraint.subtarget = _CONSTRAINT, armature, helper_name
        constraint.mix_mode, constraint.owner_space, constraint.target_space = "AFTER_SPLIT", "LOCAL", "LOCAL"


def rest_axes(armature: Object, bone: str, parent: str) -> Array:
    """From the axes of a bone's location to those of `parent`, or of the armature."""
    bones = armature.data.bones
    above = np.array(bones[parent].matrix_local)[:3, :3] if parent else np.eye(3)
    return np.asarray(above.T @ np.array(bones[bone].matrix_local)[:3, :3])
