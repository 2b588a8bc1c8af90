"""Keeps each live mesh compiled, and writes its points to its carrier."""

from __future__ import annotations

import time
import traceback
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any

import bpy
from bpy.types import Depsgraph, Object

from ..base import library
from ..base.library import Array, Refusal
from ..shapes import deformation
from ..shapes.deformation import Deformation
from ..shapes.system import Sliders
from ..skin import binding, carrier
from . import fallback

# In a window, a mesh that takes more seconds than this to compile waits for a pause in editing. A higher value shows
# more edits at once, but makes the brush stutter.
_SLOW_COMPILE = 0.05


@dataclass
class Pass:
    """One evaluation of the scene."""

    # The IDs that Blender has just updated, or `None` if any may have changed.
    updated: set[Any] | None
    is_edit: bool
    # Whether modifiers may be changed, and whether a slow mesh may be compiled later.
    may_edit: bool
    may_wait: bool
    sliders: dict[int, Array] = field(default_factory=dict)


@dataclass
class _Mesh:
    compiled: Deformation | None = None
    seconds_to_compile: float = 0.0
    is_edited: bool = False
    # The carrier that has its points, and the dependency graph whose every update they have followed.
    carrier: int = 0
    depsgraph: int = 0
    problem: str = ""
    is_failing: bool = False


class Deformer:
    """It keeps no reference to Blender's data, which undo would invalidate."""

    def __init__(self) -> None:
        self._meshes: dict[int, _Mesh] = {}
        self._systems: dict[int, Sliders] = {}
        self.slider_values: dict[int, Array] = {}

    def problem(self, obj: Object) -> str:
        return self._meshes.get(obj.session_uid, _Mesh()).problem

    def is_failing(self, obj: Object) -> bool:
        return self._meshes.get(obj.session_uid, _Mesh()).is_failing

    def shown_in(self, uid: int) -> int:
        """The dependency graph for which a mesh's carrier is current, or 0."""
        mesh = self._meshes.get(uid)
        return mesh.depsgraph if mesh and not mesh.is_edited else 0

    def keep_only(self, uids: Collection[int]) -> None:
        self._meshes = {uid: mesh for uid, mesh in self._meshes.items() if uid in uids}

    def rest(self, awake: Collection[int]) -> None:
        """Notes that all other meshes miss an update."""
        for uid, mesh in self._meshes.items():
            if uid not in awake:
                mesh.carrier, mesh.depsgraph, mesh.problem = 0, 0, ""

    def note_edit(self, obj: Object) -> None:
        self._meshes.setdefault(obj.session_uid, _Mesh()).is_edited = True

    def begin(self, objects: list[Object], depsgraph: Depsgraph, this: Pass) -> bool:
        """Notes what the artist has edited, and returns whether any of it may be put off."""
        if this.is_edit:
            self._systems.clear()
        # Animation and drivers flag only a mesh's geometry as updated. An edit sets every flag, even that of the
        # transform, which a mesh does not have.
        updates = depsgraph.updates if this.may_edit and depsgraph.id_type_updated("MESH") else ()
        data = {
            each.id.original for each in updates if isinstance(each.id, bpy.types.Mesh) and each.is_updated_transform
        }
        edited = [self._meshes.get(obj.session_uid) for obj in (objects if data else ()) if obj.data in data]
        for mesh in filter(None, edited):
            mesh.is_edited = True
        return any(mesh and mesh.seconds_to_compile > _SLOW_COMPILE for mesh in edited)

    def deform(self, objects: list[Object], depsgraph: Depsgraph, this: Pass) -> None:
        for obj in objects:
            mesh = self._meshes.setdefault(obj.session_uid, _Mesh())
            if self._is_current(obj, mesh, depsgraph, this):
                continue
            modifier, evaluated, mesh.depsgraph = carrier.find(obj), obj.evaluated_get(depsgraph), 0
            if obj.data.is_editmode or not evaluated.is_evaluated:
                continue
            carried = carrier.of(modifier)
            if not carrier.is_writable(carried):
                if fallback.mark_linked(carried):
                    mesh.problem = "Myoform cannot move a linked mesh. Make a library override of it."
                continue
            try:
                mesh.problem, is_failing = self._write(obj, mesh, carried, depsgraph, this), False
                mesh.depsgraph = depsgraph.as_pointer()
            except Exception as error:
                # Even after a bug, the mesh must not freeze.
                if not isinstance(error, library.ERRORS):
                    traceback.print_exc()
                mesh.problem, mesh.carrier, is_failing = str(error), 0, True
                carrier.clear(carried)
            if is_failing != mesh.is_failing:
                mesh.is_failing = is_failing
                fallback.show(obj, is_failing=is_failing, may_edit=this.may_edit)

    def _is_current(self, obj: Object, mesh: _Mesh, depsgraph: Depsgraph, this: Pass) -> bool:
        """Whether a change of frame has left all the inputs of a mesh alone."""
        if this.is_edit or this.updated is None or mesh.is_edited or mesh.depsgraph != depsgraph.as_pointer():
            return False
        if not this.updated:
            return True
        own = obj.myoform.mesh
        if not this.updated.isdisjoint((own.armature, own.system, obj)):
            return False
        sliders = own.system and self._systems.get(own.system.session_uid)
        return not own.system or bool(sliders and this.updated.isdisjoint(sliders.armatures(own.system)))

    def _sliders(self, system: Object, depsgraph: Depsgraph, known: dict[int, Array]) -> tuple[Sliders, Array]:
        uid = system.session_uid
        if uid not in self._systems:
            self._systems[uid] = Sliders(system)
        if uid not in known:
            known[uid] = self.slider_values[uid] = self._systems[uid].values(system, depsgraph)
        return self._systems[uid], known[uid]

    def _write(self, obj: Object, mesh: _Mesh, carried: Object, depsgraph: Depsgraph, this: Pass) -> str:
        """Writes a mesh's points to its carrier, and returns a warning for the panel or ""."""
        own, is_absolute = obj.myoform.mesh, carrier.is_absolute(obj)
        if not (own.armature if is_absolute else own.system):
            raise Refusal(f"Its {'armature' if is_absolute else 'system'} is gone. Undo that, or press Remove.")
        sliders, values = self._sliders(own.system, depsgraph, this.sliders) if own.system else (None, None)
        definition, compiled = sliders.definition if sliders else None, mesh.compiled

        is_due = mesh.is_edited and not (this.may_wait and mesh.seconds_to_compile > _SLOW_COMPILE)
        is_due |= not compiled or compiled.definition is not definition
        if compiled and (this.is_edit or not (this.may_edit and mesh.carrier)):
            is_due |= compiled.signature != deformation.signature(obj)
            is_due |= bool(
                own.armature and compiled.skin and compiled.skin.signature != binding.bone_signature(own.armature)
            )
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
            return f'Shape key "{compiled.missing[0]}" is gone. Undo that, or press Go Live to do without.'
        return ""
