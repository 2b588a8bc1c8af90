"""Live IK, as the handlers run it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from bpy.types import Action, Depsgraph, Object

from ..base import library
from ..base.library import myoform
from . import holds
from . import solver as solvers
from .solver import Solution, Solver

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

    def release(self, armature: Object) -> bool:
        was_engaged = holds.release(armature, holds.held(armature) if self.held is None else self.held)
        self.held = []
        return was_engaged


def is_live(obj: Object) -> bool:
    return bool(obj.type == "ARMATURE" and obj.myoform.ik.setup and not obj.myoform.ik.baked)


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


def _compile(armature: Object, playback: Playback, *, may_edit: bool) -> Solver:
    if not playback.solver or (may_edit and playback.solver.signature != solvers.signature(armature)):
        # A held bone may have been renamed, so the list of them is forgotten too.
        playback.solver = playback.solution = playback.held = None
        playback.solver = Solver(armature)
    if may_edit:
        holds.add(armature, playback.solver.held_bones)
    return playback.solver


def run(
    rigs: Iterable[tuple[Object, Playback]], depsgraph: Depsgraph, updated: set[Object] | None, *, may_edit: bool
) -> bool:
    """Solves for a new frame or, with `updated`, after an edit. Returns whether any bone was moved."""
    due, needs_pose = [], False
    for armature, playback in rigs:
        if armature.session_uid in _paused or not armature.evaluated_get(depsgraph).is_evaluated:
            continue
        playback.problem = "Linked bones cannot move. Make a library override." if armature.library else ""
        if playback.problem or armature.data.is_editmode or armature.data.pose_position == "REST":
            playback.solution = None
            continue
        try:
            solver = _compile(armature, playback, may_edit=may_edit)
        except library.ERRORS as error:
            playback.problem = str(error)
            playback.release(armature)
            continue
        helpers, last = list(solvers.helpers(armature)), playback.solution
        is_posed_alike = (
            last and playback.depsgraph == depsgraph.as_pointer() and updated is not None and armature not in updated
        )
        if is_posed_alike and not (updated and updated.intersection(helpers)):
            continue
        # While only a goal is dragged, the animator's pose need not be read again.
        pose = (
            last.given if last and is_posed_alike and all(_is_independent(each, armature) for each in helpers) else None
        )
        if playback.release(armature):
            needs_pose |= not pose
            _replay(armature, depsgraph)
        due.append((armature, playback, solver, pose))
    if needs_pose:
        depsgraph.update()

    for armature, playback, solver, pose in due:
        last, playback.solution, playback.depsgraph = playback.solution, None, depsgraph.as_pointer()
        # A drag lasts for as long as the animator's pose and the obstacles stay the same.
        is_drag = pose and last and repr(last.obstacles) == repr(solver.inputs(armature, depsgraph)[1])
        playback.history = history = (is_drag and playback.history) or myoform.IkHistory()
        try:
            playback.solution = solver.drag(armature, depsgraph, pose or solver.read(armature, depsgraph), history)
        except library.ERRORS as error:
            playback.problem = str(error)
            continue
        holds.engage(armature, matrices := playback.solution.held())
        playback.held = list(matrices)
        if matrices:
            _replay(armature, depsgraph)
    return any(playback.held or pose for _, playback, _, pose in due)
