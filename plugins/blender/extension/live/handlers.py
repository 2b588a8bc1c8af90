"""Evaluates every live armature and then every live mesh, in Blender's handlers.

Only the handlers that run after an evaluation see its frame, and during a render only evaluated data is current.
Renders call from another thread, and at any subframe, so nothing here depends on the frame before.
"""

from __future__ import annotations

import threading
import time
from contextlib import nullcontext
from dataclasses import dataclass, field
from typing import Any

import bpy
import numpy as np
from bpy.app.handlers import persistent
from bpy.types import Depsgraph, Object, Scene

from ..base import library
from ..base.library import Array, Refusal
from ..ik import playback, solver
from ..ik.playback import Playback
from ..shapes import deformation
from ..shapes.deformation import Deformation
from ..shapes.system import Sliders
from ..skin import binding, carrier, skeleton, stack
from . import inputs, renames

# In a window, a mesh that takes more seconds than this to compile waits for a pause in editing. A higher value shows
# more edits at once, but makes the brush stutter.
_SLOW_COMPILE = 0.05
# The seconds without an edit that count as a pause. A shorter one shows edits sooner, but interrupts slow strokes.
_PAUSE = 0.25


@dataclass
class _Mesh:
    compiled: Deformation | None = None
    seconds_to_compile: float = 0.0
    is_edited: bool = False
    carrier: int = 0


@dataclass
class _State:
    """The cache between calls. Undo invalidates references, so objects go by session_uid and are found by name."""

    objects: dict[int, tuple[str, str | None]] = field(default_factory=dict)
    object_count: int = -1
    meshes: dict[int, _Mesh] = field(default_factory=dict)
    rigs: dict[int, Playback] = field(default_factory=dict)
    systems: dict[int, Sliders] = field(default_factory=dict)
    slider_values: dict[int, Array] = field(default_factory=dict)
    problems: dict[int, str] = field(default_factory=dict)
    bones: renames.Watcher = field(default_factory=renames.Watcher)


@dataclass
class _Pass:
    may_wait: bool
    bones_may_differ: bool
    sliders: dict[int, Array] = field(default_factory=dict)


_state = _State()
_busy = threading.Lock()


def problem(obj: Object) -> str:
    uid = obj.session_uid
    return library.PROBLEM or (_state.rigs[uid].problem if uid in _state.rigs else _state.problems.get(uid, ""))


def ik_solution(armature: Object) -> solver.Solution | None:
    return _state.rigs.get(armature.session_uid, Playback()).solution


def slider_values(system: Object) -> Array | None:
    """A system's slider values as they were last evaluated, with what bones add."""
    return _state.slider_values.get(system.session_uid)


def refresh(context: bpy.types.Context) -> None:
    """Evaluates everything again. Call it after a change of set-up."""
    _state.object_count = -1
    _evaluate(context.scene, context.evaluated_depsgraph_get(), is_new_frame=False)
    context.view_layer.update()


def _is_live(obj: Object) -> bool:
    return bool(obj.type == "MESH" and carrier.find(obj)) or playback.is_live(obj)


def _live_objects(depsgraph: Depsgraph, is_new_frame: bool) -> tuple[list[Object], bool]:
    """Returns the live objects, and whether the cached list of them had to be rebuilt."""
    found = [bpy.data.objects.get(name) for name in _state.objects.values()]
    is_current = _state.object_count == len(bpy.data.objects)
    is_current &= [obj and _is_live(obj) and obj.session_uid for obj in found] == list(_state.objects)
    if is_current and not is_new_frame:
        updated = (update.id.original for update in depsgraph.updates if isinstance(update.id, Object))
        is_current = all(_is_live(obj) == (obj.session_uid in _state.objects) for obj in updated)
    if not is_current:
        found = [obj for obj in bpy.data.objects if _is_live(obj)]
        _state.objects = {obj.session_uid: (obj.name, obj.library and obj.library.filepath) for obj in found}
        _state.meshes = {uid: mesh for uid, mesh in _state.meshes.items() if uid in _state.objects}
        solvers = {uid: each.solver for uid, each in _state.rigs.items()}
        rigs = (obj.session_uid for obj in found if obj.type == "ARMATURE")
        _state.rigs = {uid: Playback(solvers.get(uid)) for uid in rigs}
        _state.problems = {}
        _state.object_count = len(bpy.data.objects)
    return found, not is_current


def _maintain(scene: Scene, objects: list[Object], rigs: list[Object]) -> None:
    """Repairs carriers, renamed bones and dependencies. It changes the file, so it must not run in a render."""
    taken, needed = set(), set()
    for armature in (each for each in rigs if scene in each.users_scene and not each.library):
        needed |= {armature, *solver.helpers(armature)}
    for obj in objects:
        modifier, own = carrier.find(obj), obj.myoform.mesh
        if not modifier or obj.library or not obj.users:
            continue
        # A duplicate comes with its original's carrier, and an override with a linked one.
        if not carrier.is_writable(carried := carrier.of(modifier)) or carried.data in taken:
            carrier.renew(modifier)
        taken.add(carrier.of(modifier).data)
        stack.lend_for_painting(obj)
        if scene in obj.users_scene:
            sliders = own.system.myoform.system.sliders if own.system else ()
            needed |= {own.armature, own.system, *(slider.armature for slider in sliders)} - {None}
    for armature in needed:
        if armature.type == "ARMATURE" and (names := _state.bones.renamed(armature)):
            renames.follow(armature, names, objects)
    inputs.keep_evaluated(scene, needed)


def _note_edits(objects: list[Object], depsgraph: Depsgraph, *, may_wait: bool) -> None:
    # Animation and drivers flag only a mesh's geometry as updated. An edit sets every flag, even that of the transform,
    # which a mesh does not have.
    updates = depsgraph.updates if depsgraph.id_type_updated("MESH") else ()
    edited = {each.id.original for each in updates if isinstance(each.id, bpy.types.Mesh) and each.is_updated_transform}
    for obj in objects if edited else ():
        if obj.data in edited and (mesh := _state.meshes.get(obj.session_uid)):
            mesh.is_edited = True
            if may_wait and mesh.seconds_to_compile > _SLOW_COMPILE:
                _catch_up_later()


def _catch_up_later() -> None:
    if bpy.app.timers.is_registered(_catch_up):
        bpy.app.timers.unregister(_catch_up)
    bpy.app.timers.register(_catch_up, first_interval=_PAUSE)


def _catch_up() -> float | None:
    """A timer that applies postponed edits and replaces a drag's pose by playback's, once nothing is being dragged."""
    windows = bpy.context.window_manager.windows
    if any(each.bl_idname.startswith("TRANSFORM_") for window in windows for each in window.modal_operators):
        return _PAUSE
    for window in windows:
        with bpy.context.temp_override(window=window):
            _evaluate(window.scene, bpy.context.evaluated_depsgraph_get(), is_new_frame=True)
    return None


def _sliders(system: Object, depsgraph: Depsgraph, known: dict[int, Array]) -> tuple[Sliders, Array]:
    uid = system.session_uid
    if uid not in _state.systems:
        _state.systems[uid] = Sliders(system)
    if uid not in known:
        known[uid] = _state.slider_values[uid] = _state.systems[uid].values(system, depsgraph)
    return _state.systems[uid], known[uid]


def _deform(obj: Object, carried: Object, depsgraph: Depsgraph, this: _Pass) -> str:
    """Writes a mesh's points to its carrier, and returns a warning for the panel or ""."""
    own, mesh = obj.myoform.mesh, _state.meshes.setdefault(obj.session_uid, _Mesh())
    is_absolute = carrier.is_absolute(obj)
    if not (own.armature if is_absolute else own.system):
        raise Refusal(f"Its {'armature' if is_absolute else 'system'} is gone. Undo that, or press Remove.")
    sliders, values = _sliders(own.system, depsgraph, this.sliders) if own.system else (None, None)
    definition, compiled = sliders.definition if sliders else None, mesh.compiled

    is_due = mesh.is_edited and not (this.may_wait and mesh.seconds_to_compile > _SLOW_COMPILE)
    is_due |= not compiled or compiled.definition is not definition or compiled.signature != deformation.signature(obj)
    if compiled and compiled.skin and this.bones_may_differ:
        is_due |= compiled.skin.signature != binding.bone_signature(own.armature)
    if is_due or not compiled:
        begin, mesh.compiled = time.perf_counter(), None
        mesh.compiled = compiled = Deformation(obj, definition, is_absolute=is_absolute)
        mesh.is_edited, mesh.seconds_to_compile = False, time.perf_counter() - begin

    if mesh.carrier != carried.session_uid:
        mesh.carrier = carried.session_uid
        compiled.forget_inputs()
    if (points := compiled.points(obj, depsgraph, values)) is not None:
        carrier.write(carried, points)
    if compiled.missing:
        return f'Shape key "{compiled.missing[0]}" is gone. Give it its name back, or press Go Live to do without.'
    return ""


def _deform_all(objects: list[Object], depsgraph: Depsgraph, this: _Pass) -> None:
    for obj in objects:
        modifier, uid = carrier.find(obj), obj.session_uid
        if not modifier or obj.data.is_editmode or not obj.evaluated_get(depsgraph).is_evaluated:
            continue
        carried = carrier.of(modifier)
        if not carrier.is_writable(carried):
            _state.problems[uid] = "A linked mesh cannot move. Make a library override of it."
            continue
        try:
            _state.problems[uid] = _deform(obj, carried, depsgraph, this)
        except library.ERRORS as error:
            _state.problems[uid] = str(error)
            _state.meshes.get(uid, _Mesh()).carrier = 0
            if len(carried.data.vertices):
                carrier.write(carried, np.empty((0, 3), np.float32))


def _evaluate(scene: Scene, depsgraph: Depsgraph, *, is_new_frame: bool) -> None:
    is_main = threading.current_thread() is threading.main_thread()
    # The viewport must not write its own frame over the one that is being rendered.
    if library.PROBLEM or (is_main and depsgraph.mode == "VIEWPORT" and bpy.app.is_job_running("RENDER")):
        return
    # Rigify measures the bones while it generates, so it would build a solved pose into the rig.
    if skeleton.is_rigify_generating():
        _forget()
        return
    if not _busy.acquire(blocking=False):
        return
    try:
        found, is_changed = _live_objects(depsgraph, is_new_frame)
        meshes, rigs = ([obj for obj in found if obj.type == kind] for kind in ("MESH", "ARMATURE"))
        is_edit, is_viewport = is_changed or not is_new_frame, is_main and depsgraph.mode == "VIEWPORT"
        may_wait = is_viewport and not (is_new_frame or is_changed or bpy.app.background)
        # The list of updates is read now, because it is lost when IK has the scene evaluated again.
        bones_may_differ = depsgraph.id_type_updated("ARMATURE")
        updated = {each.id.original for each in depsgraph.updates} if rigs and not is_new_frame else None
        if is_edit:
            _state.systems.clear()
        if is_viewport:
            _note_edits(meshes, depsgraph, may_wait=may_wait)
        with playback.reevaluating(depsgraph) if rigs else nullcontext():
            if is_viewport and is_edit:
                _maintain(scene, meshes, rigs)
            playbacks = [(armature, _state.rigs[armature.session_uid]) for armature in rigs]
            if playback.run(playbacks, depsgraph, updated, may_edit=is_viewport) and meshes:
                depsgraph.update()
            if may_wait and any(each.solution and each.solution.is_provisional for _, each in playbacks):
                _catch_up_later()
            _deform_all(meshes, depsgraph, _Pass(may_wait, bones_may_differ))
    finally:
        _busy.release()


@persistent
def _release(*_: Any) -> None:
    """Releases the IK holds before a frame and before saving.

    The frame's first evaluation then gives the animator's pose. So does the saved file, if it is opened without the
    extension.
    """
    for uid, each in _state.rigs.items():
        if (armature := bpy.data.objects.get(_state.objects[uid])) and armature.type == "ARMATURE":
            each.release(armature)


@persistent
def _on_frame(scene: Scene, depsgraph: Depsgraph) -> None:
    _evaluate(scene, depsgraph, is_new_frame=True)


@persistent
def _on_update(scene: Scene, depsgraph: Depsgraph) -> None:
    _evaluate(scene, depsgraph, is_new_frame=False)


@persistent
def _forget(*_: Any) -> None:
    global _state
    _state = _State()


@persistent
def _on_reload(*_: Any) -> None:
    _forget()
    if bpy.context.view_layer:
        refresh(bpy.context)


def _handlers() -> list[tuple[list[Any], Any]]:
    lists = bpy.app.handlers
    return [
        *((each, _release) for each in (lists.frame_change_pre, lists.save_pre)),
        (lists.frame_change_post, _on_frame),
        (lists.depsgraph_update_post, _on_update),
        *((each, _forget) for each in (lists.load_pre, lists.undo_post, lists.redo_post)),
        (lists.load_post, _on_reload),
    ]


def start() -> None:
    # Our handlers go first, so that other add-ons see this frame's result and have written nothing before us.
    for handlers, handler in _handlers():
        handlers.insert(0, handler)


def stop() -> None:
    for handlers, handler in _handlers():
        if handler in handlers:
            handlers.remove(handler)
    if bpy.app.timers.is_registered(_catch_up):
        bpy.app.timers.unregister(_catch_up)
    _release()
    _forget()
    binding.threads.cache_clear()
