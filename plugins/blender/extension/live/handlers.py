"""Evaluates every live armature and then every live mesh, in Blender's handlers.

Only the handlers that run after an evaluation see its frame, and during a render only evaluated data is current.
Renders call from another thread, and at any subframe, so nothing here depends on the frame before.
"""

from __future__ import annotations

import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field
from typing import Any

import bpy
from bpy.app.handlers import persistent
from bpy.types import Context, Depsgraph, Object, Scene

from ..base import library, settings, writing
from ..base.library import Array
from ..ik import playback, solver
from ..ik.playback import Playback
from ..skin import binding, carrier, skeleton
from . import copies, fallback, inputs, meshes, renames, stillness, visibility

# The seconds without an edit that count as a pause. A shorter one shows edits sooner, but interrupts slow strokes.
_PAUSE = 0.25
_EDITED_TYPES = ("OBJECT", "MESH", "ARMATURE", "COLLECTION", "ACTION", "KEY")


@dataclass
class _State:
    """The cache between calls. Undo invalidates references, so objects go by session_uid and are found by name."""

    objects: dict[int, tuple[str, str | None]] = field(default_factory=dict)
    object_count: int = -1
    deformer: meshes.Deformer = field(default_factory=meshes.Deformer)
    rigs: dict[int, Playback] = field(default_factory=dict)
    names: renames.Watcher = field(default_factory=renames.Watcher)
    users: visibility.Users = field(default_factory=visibility.Users)
    # Whether a script has changed something and then the frame, so that Blender evaluates both at once.
    has_unseen_edit: bool = False
    sources: stillness.Sources = field(default_factory=stillness.Sources)
    # The frame that the viewport shows, unless an edit has left values that are not those of their keys.
    frame: float | None = None
    # The objects that are the same on the frame that it is going to.
    still: set[int] = field(default_factory=set)
    # By scene, the objects whose inputs it keeps evaluated.
    served: dict[int, list[int]] = field(default_factory=dict)


@dataclass
class _Demands:
    """Why hidden characters must be evaluated too."""

    is_rendering: bool = False
    operators: int = 0


_state, _demands = _State(), _Demands()
_busy = threading.Lock()
# Between the handlers before and after saving, the file is as it must be without the extension.
_saving = threading.Event()


def problem(obj: Object) -> str:
    uid = obj.session_uid
    return library.PROBLEM or (_state.rigs[uid].problem if uid in _state.rigs else _state.deformer.problem(obj))


def ik_solution(armature: Object) -> solver.Solution | None:
    return _state.rigs.get(armature.session_uid, Playback()).solution


def slider_values(system: Object) -> Array | None:
    """A system's slider values as they were last evaluated, with what bones add."""
    return _state.deformer.slider_values.get(system.session_uid)


def refresh(context: Context) -> None:
    """Evaluates everything again. Call it after a change of set-up."""
    _state.object_count = -1
    _evaluate(context.scene, context.evaluated_depsgraph_get(), is_new_frame=False)
    context.view_layer.update()


@contextmanager
def showing_all(context: Context) -> Iterator[None]:
    """Within the block, hidden characters are evaluated too."""
    _demands.operators += 1
    try:
        _evaluate(context.scene, context.evaluated_depsgraph_get(), is_new_frame=False)
        yield
    finally:
        _demands.operators -= 1


def _is_ours(obj: Object) -> bool:
    """Whether an object is live, or baked and able to go live again."""
    if obj.type == "MESH":
        return bool(carrier.find(obj) or (settings.exist(obj) and obj.myoform.mesh.baked))
    return bool(obj.type == "ARMATURE" and settings.exist(obj) and obj.myoform.ik.setup)


def _objects(updated: set[Any] | None) -> tuple[list[Object], bool]:
    """Returns our objects, oldest first, and whether the cached list of them had to be rebuilt."""
    found = [bpy.data.objects.get(name) for name in _state.objects.values()]
    is_current = _state.object_count == len(bpy.data.objects)
    is_current &= [obj and _is_ours(obj) and obj.session_uid for obj in found] == list(_state.objects)
    edited = (each for each in updated or () if isinstance(each, Object))
    if is_current and all(_is_ours(obj) == (obj.session_uid in _state.objects) for obj in edited):
        return found, False
    found = sorted(filter(_is_ours, bpy.data.objects), key=lambda obj: obj.session_uid)
    _state.objects = {obj.session_uid: (obj.name, obj.library and obj.library.filepath) for obj in found}
    _state.deformer.keep_only(_state.objects)
    solvers = {uid: each.solver for uid, each in _state.rigs.items()}
    _state.rigs = {obj.session_uid: Playback(solvers.get(obj.session_uid)) for obj in found if obj.type == "ARMATURE"}
    _state.object_count = len(bpy.data.objects)
    return found, True


def _maintain(scene: Scene, objects: list[Object], *, is_changed: bool) -> None:
    """Follows what the artist has copied or renamed. It changes the file, so it must not run in a render."""
    own = [obj for obj in objects if obj.users and not obj.library]
    if is_changed:
        copies.welcome(scene, own)
        copies.separate_rigs(scene, own)
        copies.separate_baked_meshes(own)
    copies.separate_meshes(own)
    for obj in _state.names.follow(own):
        _state.deformer.note_edit(obj)
    for obj in filter(carrier.is_live, own):
        fallback.show(obj, is_failing=_state.deformer.is_failing(obj))


def _is_dragging() -> bool:
    windows = bpy.context.window_manager.windows
    return any(each.bl_idname.startswith("TRANSFORM_") for window in windows for each in window.modal_operators)


def _catch_up_later() -> None:
    if bpy.app.timers.is_registered(_catch_up):
        bpy.app.timers.unregister(_catch_up)
    bpy.app.timers.register(_catch_up, first_interval=_PAUSE)


def _catch_up() -> float | None:
    """A timer that applies postponed edits and replaces a drag's pose by playback's, once nothing is being dragged."""
    if _is_dragging():
        return _PAUSE
    for window in bpy.context.window_manager.windows:
        with bpy.context.temp_override(window=window):
            _evaluate(window.scene, bpy.context.evaluated_depsgraph_get(), is_new_frame=True)
    return None


def _evaluate(scene: Scene, depsgraph: Depsgraph, *, is_new_frame: bool) -> None:
    is_main = threading.current_thread() is threading.main_thread()
    is_viewport = is_main and depsgraph == depsgraph.view_layer.depsgraph
    # The viewport must not write its own frame over the one that is being rendered.
    is_in_the_way = is_viewport and _demands.is_rendering and bpy.app.is_job_running("RENDER")
    if library.PROBLEM or _saving.is_set() or is_in_the_way:
        return
    # Rigify measures the bones while it generates, so it would build a solved pose into the rig.
    if skeleton.is_rigify_generating():
        _forget()
    elif _busy.acquire(blocking=False):
        try:
            _run(scene, depsgraph, is_new_frame=is_new_frame, is_viewport=is_viewport)
        finally:
            _busy.release()


def _run(scene: Scene, depsgraph: Depsgraph, *, is_new_frame: bool, is_viewport: bool) -> None:
    # The list of updates is read first, because it is lost when the scene is evaluated again.
    is_edit = not is_new_frame or (is_viewport and _state.has_unseen_edit)
    _state.has_unseen_edit &= not is_viewport
    updated = {each.id.original for each in depsgraph.updates} if is_edit else None
    found, is_changed = _objects(updated)
    is_edit |= is_changed
    still, _state.still = _state.still if is_viewport and not is_edit else set(), set()
    if is_edit:
        _state.sources, _state.frame = stillness.Sources(), None
    if not (found or is_changed):
        return
    if is_changed or (is_edit and depsgraph.id_type_updated("SCENE")):
        _state.users = visibility.Users()
    awake = [obj for obj in found if carrier.is_live(obj) or playback.is_live(obj)]
    if is_viewport and not (_demands.is_rendering or _demands.operators):
        awake = [obj for obj in awake if _state.users.is_seen(obj, scene)]
    uids = [obj.session_uid for obj in awake]
    _state.deformer.rest(uids)
    for uid in _state.rigs.keys() - uids:
        _state.rigs[uid].rest()
    may_restructure = is_viewport or not _demands.is_rendering
    is_stale = may_restructure and (is_edit or _state.served.get(scene.session_uid) != uids)
    is_restructured = is_stale and (is_changed or not inputs.are_kept(scene, awake))
    if not is_stale:
        awake = [obj for obj in awake if obj.session_uid not in still]
    if not (awake or is_edit or is_stale):
        return

    if updated is None and is_viewport:
        updated = {each.id.original for each in depsgraph.updates}
    this = meshes.Pass(
        updated=updated if is_viewport and not (is_changed or is_restructured) else None,
        is_edit=is_edit,
        may_edit=is_viewport,
        may_wait=is_viewport and not (is_new_frame or is_changed or bpy.app.background),
    )
    is_postponed = _state.deformer.begin(found, depsgraph, this)
    rigs = [(obj, _state.rigs[obj.session_uid]) for obj in awake if obj.type == "ARMATURE"]
    with playback.reevaluating(depsgraph) if rigs or is_restructured else nullcontext():
        if is_edit and (is_viewport or (is_changed and may_restructure)):
            _maintain(scene, found, is_changed=is_changed)
        if is_restructured:
            inputs.keep_evaluated(scene, awake)
            depsgraph.update()
        if is_stale:
            _state.served[scene.session_uid] = uids
        shown = [obj for obj in awake if obj.type == "MESH"]
        changes = playback.Changes(this.updated, is_edit=is_viewport and is_edit, is_new_frame=is_new_frame)
        if (moved := playback.run(rigs, depsgraph, changes)) and shown:
            depsgraph.update()
        if this.updated is not None:
            this.updated |= moved
        is_postponed |= any(each.solution and each.solution.is_provisional for _, each in rigs)
        _state.deformer.deform(shown, depsgraph, this)
    if is_postponed and this.may_wait:
        _catch_up_later()


def _rigs() -> Iterator[tuple[Object, Playback]]:
    for uid, each in _state.rigs.items():
        if (armature := bpy.data.objects.get(_state.objects[uid])) and armature.type == "ARMATURE":
            yield armature, each


@persistent
def _before_frame(scene: Scene, *_: Any) -> None:
    is_playing = not _demands.is_rendering and threading.current_thread() is threading.main_thread()
    if is_playing and (depsgraph := scene.view_layers[0].depsgraph):
        _state.has_unseen_edit |= any(map(depsgraph.id_type_updated, _EDITED_TYPES))
        if not _state.has_unseen_edit and len(scene.view_layers) == 1:
            _state.still = {uid for uid in _state.served.get(scene.session_uid, ()) if _is_still(uid, scene, depsgraph)}
    # With its holds released, the frame's first evaluation gives a rig the animator's pose.
    for armature, each in _rigs():
        if each.is_moving and armature.session_uid not in _state.still:
            each.release(armature)


def _is_still(uid: int, scene: Scene, depsgraph: Depsgraph) -> bool:
    """Whether what the viewport shows of an object is right for the coming frame too."""
    if _state.frame is None:
        return False
    is_shown = (
        _state.rigs[uid].depsgraph if uid in _state.rigs else _state.deformer.shown_in(uid)
    ) == depsgraph.as_pointer()
    obj = is_shown and bpy.data.objects.get(_state.objects[uid])
    return bool(obj) and _state.sources.is_still(obj, _state.frame, scene.frame_current_final)


@persistent
def _on_frame(scene: Scene, depsgraph: Depsgraph) -> None:
    _evaluate(scene, depsgraph, is_new_frame=True)
    _state.frame = scene.frame_current_final if depsgraph == depsgraph.view_layer.depsgraph else None


@persistent
def _on_update(scene: Scene, depsgraph: Depsgraph) -> None:
    _evaluate(scene, depsgraph, is_new_frame=False)


@persistent
def _before_render(scene: Scene, *_: Any) -> None:
    """Prepares the file for a render, which may show what the viewport hides, before that has begun to read it."""
    _demands.is_rendering = True
    if library.PROBLEM:
        return
    with _busy:
        found, is_changed = _objects(None)
        live = [obj for obj in found if carrier.is_live(obj) or playback.is_live(obj)]
        writing.call(lambda: _maintain(scene, found, is_changed=is_changed))
        writing.call(lambda: inputs.keep_evaluated(scene, live))
        _state.served.clear()


@persistent
def _after_render(*_: Any) -> None:
    _demands.is_rendering = False


def _hand_over() -> None:
    """Leaves the file as it must be without the extension."""
    if library.PROBLEM:
        return
    with _busy:
        found, is_changed = _objects(None)
        if found and bpy.context.scene:
            _maintain(bpy.context.scene, found, is_changed=is_changed)
        for armature, each in _rigs():
            each.release(armature)
        for obj in found:
            if carrier.is_live(obj) and not obj.library:
                fallback.prepare(obj)
        carrier.remove_unused()


@persistent
def _before_save(*_: Any) -> None:
    _saving.set()
    _hand_over()


@persistent
def _after_save(*_: Any) -> None:
    _saving.clear()
    _state.deformer.rest(())
    if _state.objects and bpy.context.view_layer:
        refresh(bpy.context)


@persistent
def _forget(*_: Any) -> None:
    global _state
    _state = _State()


@persistent
def _after_undo(*_: Any) -> None:
    _forget()
    # A rename may be the very next change.
    _state.names.follow([obj for obj in filter(_is_ours, bpy.data.objects) if not obj.library])


@persistent
def _after_load(*_: Any) -> None:
    _forget()
    _demands.is_rendering = False
    if bpy.context.view_layer:
        refresh(bpy.context)


def _handlers() -> list[tuple[list[Any], Any]]:
    lists = bpy.app.handlers
    return [
        (lists.frame_change_pre, _before_frame),
        (lists.frame_change_post, _on_frame),
        (lists.depsgraph_update_post, _on_update),
        (lists.render_init, _before_render),
        *((each, _after_render) for each in (lists.render_complete, lists.render_cancel)),
        (lists.save_pre, _before_save),
        *((each, _after_save) for each in (lists.save_post, lists.save_post_fail)),
        *((each, _after_undo) for each in (lists.undo_post, lists.redo_post)),
        (lists.load_pre, _forget),
        (lists.load_post, _after_load),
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
    _hand_over()
    _forget()
    binding.threads.cache_clear()
