"""Audits a system, and remembers the findings until the file is closed."""

from __future__ import annotations

from bpy.types import Object

from ..base.library import myoform
from . import authoring
from . import system as systems

_FINDINGS: dict[int, list[myoform.Breakage]] = {}


def run(system: Object, take: str) -> tuple[list[myoform.Breakage], list[str]]:
    """`take` is the path of a take to weigh the findings by, or empty. Also returns what the user should know of it."""
    definition, scene, clip, notes = systems.definition_of(system), myoform.Scene(), None, []
    scene.set_simplex(definition.text)
    scene.space = None, "z"
    for obj in systems.members(system):
        authoring.add_placed(scene, obj, authoring.described(obj, definition.shapes[1:], unmuted=False))
    if take:
        loaded = myoform.Scene.load(take)
        clip, notes = scene.add_take(loaded).clip, list(loaded.warnings)
    _FINDINGS[system.session_uid] = myoform.Author(scene).audit(clip, backend=myoform.Backend())
    return _FINDINGS[system.session_uid], notes


def findings(system: Object) -> list[myoform.Breakage] | None:
    """Those of the last audit, worst first, if there was one."""
    return _FINDINGS.get(system.session_uid)
