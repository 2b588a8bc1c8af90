"""A mesh's modifier stack: checks that the library can match it, and takes over from the Armature modifier."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from bpy.types import Modifier, Object

from ..base import library, settings, shape_keys
from ..base.library import Refusal
from . import carrier

# Modifiers that neither move vertices nor change their number or their weights.
_HARMLESS = {"NORMAL_EDIT", "UV_PROJECT", "UV_WARP", "WEIGHTED_NORMAL"}
# Modifiers that Blender runs only if nothing but its own deforming modifiers comes before them.
_NEED_ORIGINAL_DATA = {"MULTIRES", "SOFT_BODY"}


def check_mesh(obj: Object) -> None:
    """Refuses a mesh that cannot take our modifier."""
    settings.check_editable(obj, obj.data)
    check_live(obj)


def check_live(obj: Object) -> None:
    """As `check_mesh`, but it allows a library override."""
    settings.check_overridable(obj)
    shape_keys.by_name(obj)
    if obj.data.is_editmode:
        raise Refusal(f'"{obj.name}" is in Edit Mode. Leave that first.')
    if obj.myoform.mesh.baked:
        raise Refusal(f'"{obj.name}" is baked. Press Go Live first.')
    for modifier in obj.modifiers:
        if modifier.type in _NEED_ORIGINAL_DATA:
            raise Refusal(f'Modifier "{modifier.name}" cannot follow Geometry Nodes. Apply or remove it.')


def armature_modifiers(obj: Object) -> list[Modifier]:
    return [each for each in obj.modifiers if each.type == "ARMATURE" and each.object]


def armature_of(obj: Object) -> Object | None:
    """The armature that skins a mesh, through our deformer or through an Armature modifier."""
    return obj.myoform.mesh.armature or next((each.object for each in armature_modifiers(obj)), None)


def mesh_modifiers(obj: Object) -> list[Modifier]:
    """The user's modifiers that may move vertices, or change their number or their weights."""
    return [each for each in obj.modifiers if each.type not in _HARMLESS and each != carrier.find(obj)]


def ahead_of_armature(obj: Object) -> list[Modifier]:
    """What changes the mesh before it is skinned."""
    skinning, found = armature_modifiers(obj), mesh_modifiers(obj)
    return found[: found.index(skinning[0])] if skinning else []


def check_skinning(obj: Object) -> Modifier:
    """Returns a mesh's Armature modifier, or refuses if the library cannot match it."""
    found = armature_modifiers(obj)
    if obj.parent_type == "ARMATURE" and obj.parent:
        raise Refusal(f'"{obj.name}" is deformed by its parent. Give it an Armature modifier instead.')
    if not found:
        raise Refusal(f'"{obj.name}" has no Armature modifier with an armature.')
    modifier = found[0]
    bones = [bone for bone in modifier.object.data.bones if bone.use_deform and bone.name in obj.vertex_groups]
    multiplied = next((bone.name for bone in bones if bone.use_envelope_multiply), None)
    for is_used, what in [
        (len(found) > 1, f'a second Armature modifier, "{found[-1].name}"'),
        (modifier.use_bone_envelopes, "Bone Envelopes"),
        (not modifier.use_vertex_groups, "binding without Vertex Groups"),
        (modifier.vertex_group, f'a mask, vertex group "{modifier.vertex_group}"'),
        (multiplied, f'Envelope Multiply, on bone "{multiplied}"'),
    ]:
        if is_used:
            raise Refusal(f'Modifier "{modifier.name}" of "{obj.name}": Myoform cannot match {what}.')
    return modifier


def method_of(modifier: Modifier) -> str:
    return "DQS" if modifier.use_deform_preserve_volume else "LBS"


def check_take_over(obj: Object) -> Modifier:
    check_mesh(obj)
    if obj.myoform.mesh.armature:
        raise Refusal(f'"{obj.name}" has the deformer already.')
    modifier = check_skinning(obj)
    if not (modifier.show_viewport and modifier.show_render):
        raise Refusal(f'Modifier "{modifier.name}" is turned off in the viewport or in renders. Turn it on.')
    for ahead in ahead_of_armature(obj):
        remedy = "Press Apply Mirror" if ahead.type == "MIRROR" else "Apply it or move it down"
        raise Refusal(f'Modifier "{ahead.name}" changes the mesh before "{modifier.name}". {remedy}.')
    return modifier


def take_over(obj: Object) -> None:
    modifier = check_take_over(obj)
    obj.myoform.mesh.armature, obj.myoform.mesh.method = modifier.object, method_of(modifier)
    arrange(obj)


def give_back(obj: Object) -> None:
    settings.check_editable(obj)
    unpark(obj)
    obj.myoform.mesh.armature = None
    arrange(obj)
    settings.remove_if_idle(obj)


def arrange(obj: Object) -> None:
    """Gives a mesh the modifiers that its settings call for."""
    own = obj.myoform.mesh
    settings.stamp(obj)
    stand_in(obj, is_needed=bool(library.PROBLEM))
    if own.armature or own.system:
        carrier.attach(obj, is_absolute=bool(own.armature))
    else:
        carrier.detach(obj)


def _parked(obj: Object) -> Modifier | None:
    """The Armature modifier that our deformer replaces. It stays in the stack, turned off and without an armature."""
    wanted = (None, obj.myoform.mesh.armature)
    return next((each for each in obj.modifiers if each.type == "ARMATURE" and each.object in wanted), None)


def unpark(obj: Object) -> Modifier:
    """Turns the replaced Armature modifier on again, or adds one if it is gone."""
    modifier = _parked(obj)
    if not modifier:
        modifier = obj.modifiers.new("Armature", "ARMATURE")
        modifier.use_deform_preserve_volume = obj.myoform.mesh.method == "DQS"
        obj.modifiers.move(obj.modifiers.find(modifier.name), int(carrier.find(obj) is not None))
    modifier.object, modifier.show_viewport, modifier.show_render = obj.myoform.mesh.armature, True, True
    return modifier


def stand_in(obj: Object, *, is_needed: bool) -> None:
    """Has the replaced Armature modifier skin the mesh in the deformer's place, or turns it off.

    Even turned off, a modifier with an armature has Blender evaluate the whole stack twice a frame. So it then has one
    only in Weight Paint mode, which finds the bones through it.
    """
    own = obj.myoform.mesh
    if not (own.armature and (modifier := _parked(obj))):
        return
    wanted = {
        "object": own.armature if is_needed or obj.mode == "WEIGHT_PAINT" else None,
        "show_viewport": is_needed,
        "show_render": is_needed,
    }
    if is_needed and own.method != "BLENDED":
        wanted["use_deform_preserve_volume"] = own.method == "DQS"
    for name, value in wanted.items():
        if getattr(modifier, name) != value:
            setattr(modifier, name, value)


def _is_skinned_twice(obj: Object) -> bool:
    """Whether an Armature modifier other than the replaced one skins a mesh that has the deformer."""
    return any(each.show_viewport and each != _parked(obj) for each in armature_modifiers(obj))


@contextmanager
def turned_off(modifiers: Iterable[Modifier]) -> Iterator[None]:
    hidden = [each for each in modifiers if each.show_viewport]
    for modifier in hidden:
        modifier.show_viewport = False
    try:
        yield
    finally:
        for modifier in hidden:
            modifier.show_viewport = True


def subdivisions(objects: Iterable[Object]) -> list[Modifier]:
    """The objects' Subdivision modifiers, which waste most of a frame while only bones and sliders are read."""
    return [each for obj in objects if not obj.library for each in obj.modifiers if each.type == "SUBSURF"]


def problem(obj: Object) -> str:
    """Says what is wrong with the stack of a mesh that should be live, or returns ""."""
    modifier, own = carrier.find(obj), obj.myoform.mesh
    if own.baked or not (own.system or own.armature or modifier):
        return ""
    if not modifier:
        return "The Myoform modifier was removed. Press Go Live to have it back."
    if own.armature and not own.system and own.driven_keys != "[]":
        return "Its system is gone. Undo that, or press Remove Combinations."
    if obj.modifiers[0] != modifier:
        return f'Modifier "{modifier.name}" must be first in the stack. Press Go Live to put it there.'
    if own.armature and _is_skinned_twice(obj):
        return "An Armature modifier skins the mesh a second time. Turn it off."
    return ""
