"""What a live mesh shows where the extension is missing or fails.

The Armature modifier stands in for the deformer. If that leaves anything out, the mesh is painted magenta too. Files
are saved in that state, and the extension takes over again when it opens them.
"""

from bpy.types import Object

from ..base import animation, settings
from ..ik import playback
from ..shapes import baking
from ..skin import carrier, stack


def _is_lacking(obj: Object) -> bool:
    """Whether the mesh would look otherwise without the extension, on any frame."""
    armature, system = stack.armature_of(obj), obj.myoform.mesh.system
    if baking.needs_frame_keys(obj) or (armature and playback.may_act(armature)):
        return True
    if not system:
        return False
    sliders = system.myoform.system.sliders
    return any(each.armature or system.get(each.name) for each in sliders) or bool(animation.moving_paths(system))


def show(obj: Object, *, is_failing: bool, may_edit: bool = True) -> None:
    """Gives a mesh to the extension, or to its fallback. If no modifier may be edited, failing can only be marked."""
    if may_edit:
        stack.stand_in(obj, is_needed=is_failing)
    carrier.mark(carrier.of(carrier.find(obj)), is_failing and (not may_edit or _is_lacking(obj)))


def prepare(obj: Object) -> None:
    """Leaves a mesh as it must be without the extension."""
    stack.stand_in(obj, is_needed=True)
    if obj.myoform.version < settings.VERSION:
        settings.stamp(obj)
    if carrier.is_writable(carried := carrier.of(carrier.find(obj))):
        carrier.clear(carried)
        carrier.mark_without_extension(carried, _is_lacking(obj))
        carried.update_tag()


def mark_linked(carried: Object | None) -> bool:
    """Marks a linked mesh, which can only show its fallback, if that lacks anything. Returns whether it may."""
    if not (carried and carrier.has_mark(carried)):
        return True
    carrier.mark(carried, is_lacking := carrier.is_marked_without_extension(carried))
    return is_lacking
