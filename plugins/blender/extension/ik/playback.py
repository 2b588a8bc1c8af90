"""Live IK, as the handlers run it."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from bpy.types import Action, Depsgraph, Object

from ..base import animation, baked_actions, library, settings
from ..base.library import myoform
from . import holds
from . import solver as solvers
from .solver import Pose, Solution, Solver

_paused: set[int] = set()


@dataclass
class Playback:
    """The live IK of one armature. It keeps no reference to Blender's data, which undo would invalidate."""

    solver: Solver | None = None
    solution: Solution | None = None
    problem: str = ""
    history: myoform.IkHistory | None = None
    # The bones that may be held, and the dependency graph that the solution is for.
    held: list[str] | None = None
    depsgraph: int = 0
    # Whether the next frame is likely to have another pose.
    is_moving: bool = True

    def rest(self) -> None:
        """Notes that it misses an update."""
        self.solution, self.depsgraph, self.is_moving = None, 0, False

    def release(self, armature: Object) -> bool:
        was_engaged = holds.release(armature, holds.held(armature) if self.held is None else self.held)
        self.held = []
        return was_engaged


@dataclass(frozen=True)
class Changes:
    # The IDs that Blender has just updated, or `None` if any may have changed.
    updated: set[Any] | None
    # Whether the artist has changed something in the viewport, rather than only the frame.
    is_edit: bool
    is_new_frame: bool


def is_live(obj: Object) -> bool:
    """Whether an object has IK that is not baked on every frame."""
    if obj.type != "ARMATURE" or not settings.exist(obj):
        return False
    own = obj.myoform.ik
    return bool(own.setup and (not own.baked or baked_ranges(obj)))


def baked_ranges(armature: Object) -> list[list[int]]:
    """The first and the last frame of each part that is baked while the rest is live."""
    return list(json.loads(armature.myoform.ik.baked_frames or "[]"))


def is_baked_on(armature: Object, frame: float) -> bool:
    is_inside = any(first <= frame <= last for first, last in baked_ranges(armature))
    return is_inside and bool(baked_actions.playing(armature))


def may_act(armature: Object) -> bool:
    """Whether live IK may move an armature on some frame."""
    if not is_live(armature):
        return False
    own = armature.myoform.ik
    targets = [goal.target for goal in own.goals if goal.target]
    return bool(own.keep_out or "myoform.ik.keep_out" in animation.moving_paths(armature)) or any(
        each.myoform.goal.blend or "myoform.goal.blend" in animation.moving_paths(each) for each in targets
    )


@contextmanager
def paused(armature: Object) -> Iterator[None]:
    """Turns off an armature's IK within the block, so that the rig shows the animator's pose."""
    _paused.add(armature.session_uid)
    holds.release(armature, holds.held(armature))
    try:
        yield
    finally:
        _paused.discard(armature.session_uid)
        armature.update_tag()


def _replay(armature: Object, depsgraph: Depsgraph) -> None:
    """Has Blender play the armature's animation again after a write.

    A write makes Blender copy the original armature, and only the viewport keeps that at the current frame.
    """
    if depsgraph != depsgraph.view_layer.depsgraph:
        armature.update_tag(refresh={"TIME"})


@contextmanager
def reevaluating(depsgraph: Depsgraph) -> Iterator[None]:
    """Within the block, a handler may write and then call `depsgraph.update()`. It must not have written before."""
    keeps_data = depsgraph.mode == "RENDER" and depsgraph.scene.render.use_persistent_data
    changed = [each.id.original for each in depsgraph.updates] if keeps_data else []
    # There is nothing to evaluate yet, so this only clears Blender's list of changed data. If the scene stayed on that
    # list, Blender would copy it again without rebuilding its view layer, and crash at a later update.
    depsgraph.update()
    yield
    # A renderer that keeps its data between frames updates only what is on that list, so the list is restored.
    for block in changed:
        if isinstance(block, Object | Action):
            block.update_tag(refresh={"OBJECT", "DATA", "TIME"} if isinstance(block, Object) else {"TIME"})


def _is_independent(helper: Object, armature: Object) -> bool:
    """Whether a goal, a pole or an obstacle is certain not to move with the armature's bones."""
    is_driven = helper.constraints or (helper.animation_data and helper.animation_data.drivers)
    return not is_driven and (not helper.parent or (helper.parent == armature and helper.parent_type == "OBJECT"))


def _compile(armature: Object, playback: Playback, *, is_edit: bool, may_edit: bool) -> Solver:
    is_unchecked = may_edit and (is_edit or not playback.depsgraph)
    if not playback.solver or (is_unchecked and playback.solver.signature != solvers.signature(armature)):
        # A held bone may have been renamed, so the list of them is forgotten too.
        playback.solver = playback.solution = playback.held = None
        playback.solver = Solver(armature)
    if is_unchecked:
        holds.add(armature, playback.solver.held_bones)
    return playback.solver


def _solver(armature: Object, playback: Playback, depsgraph: Depsgraph, changes: Changes) -> Solver | None:
    """The solver, if IK is to move the armature on this frame."""
    playback.problem = "Linked bones cannot move. Make a library override." if armature.library else ""
    if playback.problem or armature.data.is_editmode or armature.data.pose_position == "REST":
        return None
    may_edit = depsgraph == depsgraph.view_layer.depsgraph
    try:
        solver = _compile(armature, playback, is_edit=changes.is_edit, may_edit=may_edit)
    except library.ERRORS as error:
        playback.problem = str(error)
        return None
    is_baked = armature.myoform.ik.baked and is_baked_on(armature, depsgraph.scene_eval.frame_float)
    return solver if not is_baked and solvers.is_asked(armature, depsgraph) else None


def _solve(armature: Object, playback: Playback, solver: Solver, depsgraph: Depsgraph, drag: Pose | None) -> Solution:
    """`drag` is the animator's pose, if that is known to be the last one."""
    last, pose = playback.solution, drag or solver.read(armature, depsgraph)
    request = solver.request(armature, depsgraph)
    is_posed_alike = last and last.given.bones == pose.bones
    playback.is_moving = not is_posed_alike or bool(animation.actions(armature))
    if last and is_posed_alike and not last.is_provisional and repr(last.request) == repr(request):
        return last
    # A drag lasts for as long as the animator's pose and the obstacles stay the same.
    if not (drag and last and playback.history and repr(last.request.obstacles) == repr(request.obstacles)):
        playback.history = myoform.IkHistory()
    return solver.solve(pose, request, playback.history)


def run(rigs: Iterable[tuple[Object, Playback]], depsgraph: Depsgraph, changes: Changes) -> set[Object]:
    """Solves for a new frame or after an edit. Returns the armatures whose bones have yet to be evaluated again."""
    due, moved, needs_pose, updated = [], set(), False, changes.updated
    for armature, playback in rigs:
        if armature.session_uid in _paused or not armature.evaluated_get(depsgraph).is_evaluated:
            playback.rest()
            continue
        last = playback.solution
        is_posed_alike = (
            playback.depsgraph == depsgraph.as_pointer() and updated is not None and armature not in updated
        )
        is_still = is_posed_alike and not (updated and updated.intersection(solvers.helpers(armature)))
        # A change of frame ends a drag.
        is_still &= not (changes.is_new_frame and last and last.is_provisional)
        if is_still and not changes.is_edit:
            continue
        solver, playback.depsgraph = _solver(armature, playback, depsgraph, changes), depsgraph.as_pointer()
        if solver and is_still and playback.solution:
            continue
        # While only a goal moves, the animator's pose need not be read again.
        is_known = is_posed_alike and all(_is_independent(each, armature) for each in solvers.helpers(armature))
        pose = playback.solution.given if playback.solution and is_known else None
        if playback.release(armature):
            needs_pose |= bool(solver) and not pose
            moved.add(armature)
            _replay(armature, depsgraph)
        if solver:
            due.append((armature, playback, solver, pose))
        else:
            playback.solution = None
    if needs_pose:
        depsgraph.update()

    for armature, playback, solver, pose in due:
        if changes.is_new_frame:
            playback.history = None
        try:
            playback.solution = _solve(armature, playback, solver, depsgraph, pose)
        except library.ERRORS as error:
            playback.solution, playback.problem = None, str(error)
            continue
        holds.engage(armature, matrices := playback.solution.held())
        playback.held = list(matrices)
        if matrices:
            moved.add(armature)
            _replay(armature, depsgraph)
    return moved
