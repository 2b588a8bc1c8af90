"""Sculpting the mesh in a pose of its bones. The pose becomes a slider, whose shape takes the sculpt."""

from __future__ import annotations

import itertools

import numpy as np
from bpy.types import Context, Object

from ..base import shape_keys
from ..base.library import Refusal
from ..skin import skeleton
from . import authoring, examples
from . import system as systems

# A bone that has turned by fewer degrees than this is at rest, as the library takes no pose nearer to it.
_TURNED = 1.0
# An example whose weight is this near to 1 is the present pose.
_SAME_POSE = 1e-3


def _turned(armature: Object, names: list[str]) -> list[examples.Input]:
    """The named bones or, with none, those that are turned: the selected ones, or else all the joints."""
    if names:
        return [examples.as_posed(armature, name, _above(armature, name)) for name in sorted(names)]
    joints = skeleton.Joints(armature)
    inputs = [examples.as_posed(armature, name, joints.parents[name]) for name in sorted(joints.names)]
    turned = [each for each in inputs if abs(np.dot(each.rest, each.target)) < np.cos(np.radians(_TURNED) / 2)]
    # Blender 5 has moved the selection from bones to pose bones.
    bones = (bone for bone in armature.pose.bones if (bone if hasattr(bone, "select") else bone.bone).select)
    selected = {joints.joint_of[bone.name] for bone in bones}
    return [each for each in turned if each.bone in selected] or turned


def _above(armature: Object, name: str) -> str:
    return skeleton.joint_above(armature, name) if name in armature.data.bones else ""


def find_or_add(context: Context, obj: Object, armature: Object, name: str, bones: list[str], part: str) -> str:
    """The slider of the present pose. A new one starts with the shape that leaves the mesh looking as it does."""
    system, inputs = obj.myoform.mesh.system, _turned(armature, bones)
    if not inputs:
        raise Refusal("Every bone is at rest. Pose the bones that the sculpt is for.")
    own = {each.bone for each in inputs}
    known = [(key, poses) for key, poses in examples.poses_of(system).items() if key[0] == armature.session_uid]
    sharing = [(key, poses) for key, poses in known if own & {bone for bone, _ in key[2:]}]
    for key, poses in sorted(sharing, key=lambda pair: len(pair[0])):
        if own <= {bone for bone, _ in key[2:]}:
            part, inputs = key[1], [examples.as_posed(armature, *pair) for pair in key[2:]]
            weights = examples.Group(part, poses).weights(armature)
            if (gaps := np.abs(weights - 1)).min() < _SAME_POSE:
                return list(poses)[int(gaps.argmin())]
            break
    else:
        for key, _ in sharing:
            others = ", ".join(bone for bone, _ in key[2:])
            raise Refusal(f"There are poses of {others} alone, which one with more bones would change. Select those.")

    taken = {*shape_keys.by_name(obj), *(system.myoform.system.sliders.keys() if system else ())}
    if name in taken:
        raise Refusal(f'A slider or a shape key is named "{name}" already.')
    names = (f"{inputs[0].bone[:48]} pose {number}" for number in itertools.count(1))
    name = name or next(each for each in names if each not in taken)
    examples.check(system, name, armature, part, inputs)
    before = _values(context, system) if system else {}
    with authoring.editing(context, system, obj) as draft:
        draft.author.add("slider", name)
    system = obj.myoform.mesh.system
    examples.store(system.myoform.system.sliders[name], armature, part, inputs)
    after = _values(context, system)
    for member in systems.members(system) if any(before.values()) else ():
        with authoring.editing(context, system, member, unmuted=False) as draft:
            if not np.array_equal(look := draft.author.extract(before), draft.author.extract(after)):
                draft.author.sculpt({name: look}, made_at=after, alone=True)
    return name


def _values(context: Context, system: Object) -> dict[str, float]:
    sliders = systems.Sliders(system)
    values = sliders.values(system, context.evaluated_depsgraph_get())
    return dict(zip(sliders.definition.sliders, values.tolist(), strict=True))
