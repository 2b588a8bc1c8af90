"""Puts a motion file on an armature, as ordinary keyframes on its controls."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from bpy.types import Context, Object
from mathutils import Matrix

from ..base import animation, frames, keying
from ..base.library import Array, Refusal, myoform
from ..ik import controls, playback
from ..skin import description, skeleton


def apply(
    context: Context,
    armature: Object,
    path: str,
    *,
    take: str,
    joint_map: str,
    clean: bool,
    first_frame: Any,
    first: int,
) -> tuple[range, myoform.Retargeted, list[str]]:
    """Keys the file's clip named `take`, or else its first, in a new action at the scene's frame rate.

    The action that was there stays in the file. Also returns the warnings about the file and its retargeting.
    """
    if armature.library or armature.data.pose_position == "REST":
        raise Refusal(f'"{armature.name}" is linked, or in Rest Position, so it cannot be posed.')
    keying.check(armature)
    joints, motion = skeleton.Joints(armature), myoform.Scene.load(path)
    if not (takes := motion.names("clip")):
        raise Refusal(f"{path} holds no motion.")
    listed = ", ".join(f'"{name}"' for name in takes)
    if take and take not in takes:
        raise Refusal(f'{path} has no clip "{take}". It has {listed}.')
    choice = [f"The first of the file's clips is used. Clip chooses among {listed}"] * (len(takes) > 1 and not take)
    figure = description.simple_figure(context, armature, joints)
    try:
        overrides = Path(joint_map).read_text(encoding="utf-8-sig") if joint_map else None
    except UnicodeError:
        raise Refusal(f"{joint_map}: it is not UTF-8 text.") from None
    result = figure.retarget(motion, take or 0, joint_map=overrides, clean=clean, first_frame=first_frame)
    clip, instance, step = (
        figure.clip(result.clip),
        myoform.Instance(myoform.Rig(figure)),
        frames.seconds_per_frame(context.scene),
    )
    numbers = range(first, first + int((clip.end - clip.start) / step + 1e-6) + 1)

    keyed = {channel.index for channel in clip.channels if channel.keyed in ("quaternion", "translation")}
    moved = [name for name, node in joints.nodes.items() if node in keyed or controls.has_switch(armature, name)]
    joint_of_control = {control: name for name in moved if (control := controls.of(armature, name))}
    # The torso control is keyed too, so that it stays with the body where the animator expects it.
    if skeleton.is_rigify(armature) and "torso" in armature.pose.bones and moved:
        joint_of_control = {"torso": moved[0]} | joint_of_control
    bones, to_armature = armature.data.bones, np.array(armature.matrix_world.inverted_safe())
    offsets = {
        control: bones[name].matrix_local.inverted() @ bones[control].matrix_local
        for control, name in joint_of_control.items()
    }
    switches, recorded = controls.switches(armature, moved), controls.Take(armature, joint_of_control)

    stored = keying.read(armature, [*switches, *controls.paths(armature, joint_of_control)])
    former, slot = animation.assigned(armature)
    animation.assign(armature, action := bpy.data.actions.new(take or Path(path).stem))
    with (
        ExitStack() as undo,
        playback.paused(armature),
        description.unsubdivided(context, armature),
        frames.progress(context, numbers) as counted,
    ):
        undo.callback(bpy.data.actions.remove, action)
        undo.callback(animation.assign, armature, former, slot)
        for each, value in stored.items():
            undo.callback(keying.set_path, armature, each, value)
        controls.set_switches(armature, switches)
        for frame in counted:
            instance.sample(clip.start + (frame - first) * step, result.clip)
            instance.evaluate()
            world = to_armature @ instance.world_matrices()
            wanted = {
                control: Matrix(world[joints.nodes[name]]) @ offsets[control]
                for control, name in joint_of_control.items()
            }
            controls.pose(context, armature, wanted, recorded.last_rotations())
            recorded.record()
        held = {each: np.full((len(numbers), 1), value) for each, value in switches.items()}
        keying.write(armature, numbers, recorded.tracks() | held)
        undo.pop_all()
    if former and not former.library:
        former.use_fake_user = True
    context.scene.frame_set(context.scene.frame_current)
    return numbers, result, [*motion.warnings, *choice, *result.notes, *_turned_off(armature, stored)]


def _turned_off(armature: Object, stored: Mapping[str, Array]) -> list[str]:
    """Blender leaves a property as the last action had it, so the rig's other actions will miss these constraints."""
    names = [
        f'"{each.name}" of "{bone.name}"'
        for bone in armature.pose.bones
        for each in bone.constraints
        if stored.get(each.path_from_id("enabled"))
    ]
    return [f"The action turns off constraints. Turn them on for other actions: {', '.join(names)}"] * bool(names)
