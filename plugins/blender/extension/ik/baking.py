"""IK as ordinary keyframes on the rig's own controls, for one frame or for many."""

from __future__ import annotations

import json
import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
from bpy.types import Context, Object
from mathutils import Quaternion

from ..base import animation, baked_actions, frames, keying, settings
from ..base.library import Array, Refusal, myoform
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
        if not self.joint:
            return "There was no more IK to bake"
        return f'The largest jump is {self.degrees:.1f}°, of "{self.joint}" on frame {self.frame}'


def check(armature: Object) -> None:
    settings.check_overridable(armature)
    keying.check(armature)
    if armature.data.pose_position == "REST":
        raise Refusal(f'"{armature.name}" is in Rest Position. Switch it to Pose Position.')


def _largest_jump(solutions: dict[int, Solution]) -> tuple[float, str, int]:
    if not solutions:
        return 0.0, "", 0
    solver = solutions[min(solutions)].solver
    largest = 0.0, solver.joints.names[0], min(solutions)
    for frame in (frame for frame in solutions if frame - 1 in solutions):
        for name in solver.controls:
            turns = (solutions[each].nodes["rotation"][solver.joints.nodes[name]] for each in (frame - 1, frame))
            first, second = (Quaternion(np.roll(turn, 1)) for turn in turns)
            angle = math.degrees(first.rotation_difference(second).angle)
            largest = max(largest, (min(angle, 360 - angle), name, frame))
    return largest


def solve(
    context: Context, armature: Object, numbers: range, *, is_smooth: bool
) -> tuple[dict[int, Solution], dict[str, Array]]:
    """Solves the shot as it plays live or, if it `is_smooth`, each frame within `numbers` from the one before.

    Frames that are baked are left out: their keys hold the IK already, and perhaps polish.
    Also returns the animator's values on each frame, for every path that a bake might key. IK must be paused.
    """
    solver, history, solutions = Solver(armature), myoform.IkHistory(), {}
    bones = [control for found in solver.controls.values() for control, _ in found]
    paths = {
        *controls.paths(armature, bones),
        *controls.switches(armature, solver.controls),
        *keying.bounded_paths(armature),
    }
    shot, played = frames.shot(context.scene, numbers), []
    with frames.playing(context, shot) as depsgraphs:
        for frame, depsgraph in zip(shot, depsgraphs, strict=True):
            played.append(keying.read(armature, paths))
            if playback.is_baked_on(armature, frame):
                history = myoform.IkHistory()
            elif frame in numbers:
                solutions[frame] = solver.track(armature, depsgraph, history if is_smooth else myoform.IkHistory())
            else:
                solution = solver.track(armature, depsgraph, myoform.IkHistory())
                solutions |= {frame: solution} if solution.moves else {}
    return solutions, {path: np.array([each[path] for each in played]) for path in paths}


def _match(
    context: Context, armature: Object, solutions: dict[int, Solution], shot: range, played: dict[str, Array]
) -> tuple[dict[str, Array], float]:
    """Poses the controls for each solution. Returns the paths that differ from the animator's, with their values
    throughout the shot, and the largest distance of a joint from its solve.
    """
    if not solutions:
        return {}, 0.0
    first = solutions[min(solutions)]
    joints = [name for name in first.solver.controls if any(name in each.moves for each in solutions.values())]
    if not joints:
        return {}, 0.0
    switches, take = controls.switches(armature, joints), controls.Take(armature, first.controlled(joints))
    former, residual = keying.read(armature, played), 0.0
    with frames.playing(context, list(solutions)) as depsgraphs:
        try:
            for solution, _ in zip(solutions.values(), depsgraphs, strict=True):
                controls.set_switches(armature, switches)
                controls.pose(context, armature, solution.controlled(joints), take.last_rotations())
                take.record()
                shown = armature.evaluated_get(context.evaluated_depsgraph_get()).pose.bones
                distances = ((shown[name].head - held.translation).length for name, held in solution.held().items())
                residual = max([residual, *distances])
        finally:
            for path, value in former.items():
                keying.set_path(armature, path, value)
    rows, changed = np.subtract(list(solutions), shot[0]), {}
    for path, values in (take.tracks() | switches).items():
        if np.abs(played[path][rows] - values).max() > controls.TOLERANCE:
            changed[path] = played[path].copy()
            changed[path][rows] = values
    return changed, residual * armature.matrix_world.median_scale


@contextmanager
def baking(context: Context, armature: Object, numbers: range, *, is_smooth: bool, is_whole: bool) -> Iterator[Report]:
    """Keys the solved poses in a copy of the action, so that the animator's keys stay as they are. Call `check` first.

    The rest of the shot looks as it did: IK stays live there or, if the bake `is_whole`, is keyed wherever it acts.
    If the block raises, the bake is taken back.
    """
    own, shot = armature.myoform.ik, frames.shot(context.scene, numbers)
    goes_on = bool(own.baked and baked_actions.playing(armature))
    with playback.paused(armature):
        with description.unsubdivided(context, armature):
            solutions, played = solve(context, armature, numbers, is_smooth=is_smooth)
            is_partial = not is_whole and any(frame not in numbers for frame in solutions)
            solutions = {frame: each for frame, each in solutions.items() if frame in numbers or not is_partial}
            changed, residual = _match(context, armature, solutions, shot, played)
        former = {path: value.tolist() for path, value in keying.read(armature, changed).items()}
        bounded = {path: played[path] for path in keying.bounded_paths(armature)}
        bake = baked_actions.Bake(armature, goes_on=goes_on)
        try:
            wanted = dict.fromkeys(changed, np.isin(shot, list(solutions)))
            keyed = keying.write(armature, shot, bounded | changed, wanted)
            yield Report(*_largest_jump(solutions), residual)
        except BaseException:
            bake.discard()
            for path, value in former.items():
                keying.set_path(armature, path, value)
            raise
        if not goes_on:
            _keep_source(armature)
            own.source_action = bake.former
        ranges = json.loads(own.baked_frames) if goes_on else []
        own.baked = json.dumps(former | json.loads(own.baked or "{}"))
        ranges += [[numbers[0], numbers[-1]]] * bool(solutions)
        own.baked_frames = json.dumps(ranges if is_partial else [])
        bake.keep(keyed)
        settings.stamp(armature)
        if not is_partial:
            holds.remove(armature)
    context.scene.frame_set(context.scene.frame_current, subframe=context.scene.frame_subframe)


def _keep_source(armature: Object) -> None:
    if (action := armature.myoform.ik.source_action) and not action.library:
        action.use_fake_user = True


def make_permanent(armature: Object) -> None:
    """Leaves any bake as ordinary animation, with the animator's action in the file."""
    _keep_source(armature)
    baked_actions.forget(armature)


def check_can_go_live(armature: Object) -> None:
    settings.check_overridable(armature)
    baked_actions.check_can_take_back(armature)


def go_live(armature: Object) -> list[str]:
    """Goes back to the animator's action. Returns warnings."""
    own, warnings = armature.myoform.ik, []
    if own.baked_frames:
        warnings = baked_actions.take_back(armature, own.source_action)
    else:
        # A bake of version 1 cannot tell what was polished since.
        if (action := animation.assigned(armature)[0]) and action != own.source_action:
            action.use_fake_user = True
            warnings.append(f'The baked keys are kept in action "{action.name}"')
        animation.assign(armature, own.source_action)
    for path, value in json.loads(own.baked).items():
        try:
            keying.set_path(armature, path, value)
        except ValueError:
            continue  # The bone has gone since.
    own.baked, own.baked_frames, own.source_action = "", "", None
    return warnings


def match_pose(context: Context, armature: Object, solution: Solution, limb: list[str]) -> list[str]:
    """Puts the controls of these joints where the solve has them. Returns the paths that it set."""
    joints = [name for name in limb if name in solution.moves]
    switches, matrices = controls.switches(armature, joints), solution.controlled(joints)
    with playback.paused(armature):
        controls.set_switches(armature, switches)
        if matrices:
            controls.pose(context, armature, matrices, {})
    return [*switches, *controls.paths(armature, matrices)]
