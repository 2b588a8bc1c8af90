"""Takes other objects as sculpts of a system's mesh, or as its changed neutral."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from bpy.types import Context, Object

from ..base import arrays, shape_keys
from ..base.library import Array, Refusal, myoform
from . import authoring


def _points(context: Context, source: Object, obj: Object) -> Array:
    """A sculpt as it is shown, in its own space, so that it may stand anywhere in the scene."""
    points = arrays.positions(source.evaluated_get(context.evaluated_depsgraph_get()).data)
    if len(points) != len(obj.data.vertices):
        raise Refusal(
            f'"{source.name}" has {len(points)} vertices with its modifiers, and "{obj.name}" has '
            f"{len(obj.data.vertices)}."
        )
    return points


def take_sculpts(
    context: Context, obj: Object, sources: Sequence[Object], sliders: Sequence[str], **reach: Any
) -> tuple[list[myoform.Sculpted], list[str]]:
    """Each source is named after its shape, which is added if it is new. Also returns warnings."""
    sculpts = {source.name: _points(context, source, obj) for source in sources}
    with authoring.editing(context, obj.myoform.mesh.system, obj, unmuted=False) as draft:
        known = draft.author.scene.names("simplex_shape")
        old, new = ({name: each for name, each in sculpts.items() if (name in known) == own} for own in (True, False))
        done = [draft.author.sculpt(old, **reach)] if old else []
        done += [draft.author.add_sculpts(new, sliders=sliders, **reach)] if new else []
    return done, draft.warnings()


def set_neutral(context: Context, obj: Object, source: Object, *, alone: bool) -> myoform.Sculpted:
    """Moves the basis and every key by the same amount, which keeps all deltas, those of ordinary keys too."""
    with authoring.editing(context, obj.myoform.mesh.system, obj) as draft:
        done = draft.author.set_neutral(_points(context, source, obj), alone=alone)
    for place, member in enumerate(draft.meshes):
        neutral = draft.author.scene.mesh(place).points
        change = neutral - shape_keys.basis(member)
        if change.any():
            for key in member.data.shape_keys.key_blocks if member.data.shape_keys else ():
                shape_keys.set_points(key, shape_keys.points_of(key) + change)
            arrays.set_positions(member.data, neutral)
            member.data.update()
    return done
