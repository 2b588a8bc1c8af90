"""IK as ordinary keyframes on the rig's own controls, for one frame or for many."""

from __future__ import annotations

import json
import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from bpy.types import Context, Object
from mathutils import Quaternion

from ..base import animation, frames
from ..base.library import Refusal, myoform
from ..skin import description
from . import controls, holds, playback
from .solver import Solution, Solver


@dataclass(frozen=True)
class Report:
    """The largest rotation of a joint between two frames, and the largest distance of a keyed joint from the solve."""

    degrees: float
    joint: str
    frame: int
    residual: float

    def __str__(self) -> str:
        return f'The largest jump is {self.degrees:.1f}°, of "{self.joint}" on frame {self.frame}'


def track(context: Context, armature: Object, numbers: range) -> list[Solution]:
    """Solves the first frame as it plays live, and each other frame from the one before. IK must be paused."""
    if armature.data.pose_position == "REST":
        raise Refusal(f'"{armature.name}" is in Rest Position. Switch it to Pose Position.')
    solver, history = Solver(armature), myoform.IkHistory()
    with frames.playing(context, numbers) as depsgraphs:
        return [solver.track(armature, depsgraph, history) for depsgraph in depsgraphs]


def _largest_jump(solutions: list[Solution], numbers: range) -> tuple[float, str, int]:
    solver, largest = solutions[0].solver, (0.0, solutions[0].solver.joints.names[0], numbers[0])
    for frame, before, after in zip(numbers[1:], solutions, solutions[1:], strict=False):
        for name in solver.controls:
            first, second = (
                Quaternion(np.roll(each.nodes["rotation"][solver.joints.nodes[name]], 1)) for each in (before, after)
            )
            angle = math.degrees(first.rotation_difference(second).angle)
            largest = max(largest, (min(angle, 360 - angle), name, frame))
    return largest


def _moved(solutions: list[Solution]) -> list[str]:
    return [name for name in solutions[0].solver.controls if any(name in each.moves for each in solutions)]


def bake(context: Context, armature: Object, numbers: range) -> Report:
    """Keys the solved poses in a copy of the action, so that the animator's keys stay as they are."""
    own, residual = armature.myoform.ik, 0.0
    with playback.paused(armature), description.unsubdivided(context, armature):
        solutions = track(context, armature, numbers)
        joints = _moved(solutions)
        switches, take = controls.switches(armature, joints), controls.Take(armature, solutions[0].controlled(joints))
        bones = armature.pose.bones
        former: dict[str, Any] = {path: armature.path_resolve(path) for path in switches}
        former |= {
            bones[name].path_from_id(each): value
            for name, values in take.current().items()
            for each, value in values.items()
        }

        with frames.playing(context, numbers) as depsgraphs:
            for solution, _ in zip(solutions if joints else (), depsgraphs, strict=False):
                before = take.current()
                controls.set_switches(armature, switches)
                controls.pose(context, armature, solution.controlled(joints), take.last_rotations())
                take.record(before)
                shown = armature.evaluated_get(context.evaluated_depsgraph_get()).pose.bones
                residual = max(
                    [
                        residual,
                        *((shown[name].head - held.translation).length for name, held in solution.held().items()),
                    ]
                )
            own.source_action = action = armature.animation_data and armature.animation_data.action
            animation.assign(armature, action and action.copy())
            take.write(numbers)
            controls.key_switches(armature, switches, numbers[0])
        if baked := armature.animation_data.action:
            baked.name = f"{(action or armature).name} Baked"
        own.baked = json.dumps(former)
        holds.remove(armature)
    return Report(*_largest_jump(solutions, numbers), residual * armature.matrix_world.median_scale)


def go_live(armature: Object) -> None:
    """Goes back to the animator's action."""
    own = armature.myoform.ik
    if own.baked:
        animation.assign(armature, own.source_action)
        for path, value in json.loads(own.baked).items():
            try:
                controls.set_path(armature, path, value)
            except ValueError:
                continue  # The bone has gone since.
        own.baked, own.source_action = "", None


def match_pose(context: Context, armature: Object, solution: Solution, limb: list[str]) -> list[str]:
    """Puts the controls of these joints where the solve has them. Returns the paths that it set."""
    joints = [name for name in limb if name in solution.moves]
    switches, matrices = controls.switches(armature, joints), solution.controlled(joints)
    with playback.paused(armature):
        controls.set_switches(armature, switches)
        if matrices:
            controls.pose(context, armature, matrices, {})
    bones = [armature.pose.bones[name] for name in matrices]
    return [*switches, *(bone.path_from_id(channel) for bone in bones for channel in controls.channels(bone))]
