"""Makes a copy of a character independent of its original.

A duplicate shares whatever was not selected with it, an override shares its library's carrier, and appending puts
carriers in the scene. Lists of objects are oldest first, so an original comes before its copies.
"""

import json
import uuid
from typing import Any

import bpy
from bpy.types import Collection, Object, Scene

from ..base import animation, baked_actions
from ..ik import document, setup, solver
from ..skin import carrier, stack


def welcome(scene: Scene, objects: list[Object]) -> None:
    """Readies characters that have come from another file."""
    _relink_overrides([obj for obj in objects if obj.override_library])
    # A render runs our handlers on its own thread, and a new shot file does not have this setting yet.
    if _hide_carriers() | _unlock_controls(objects) and not scene.library:
        scene.render.use_lock_interface = True


def _relink_overrides(overrides: list[Object]) -> None:
    """Points links at the overrides of their objects. Without the extension, Blender resets them to the library's."""
    blocks = (each for each in (*bpy.data.objects, *bpy.data.collections) if overrides and each.override_library)
    found = {(each.override_library.hierarchy_root, each.override_library.reference): each for each in blocks}

    def relink(owner: Any, *names: str) -> None:
        root = owner.id_data.override_library and owner.id_data.override_library.hierarchy_root
        for name in names:
            if override := found.get((root, getattr(owner, name))):
                setattr(owner, name, override)

    for obj in overrides:
        own = obj.myoform
        if obj.type == "MESH":
            relink(own.mesh, "armature", "system")
            for slider in own.mesh.system.myoform.system.sliders if own.mesh.system else ():
                relink(slider, "armature")
            continue
        relink(own.ik, "collection", "spheres")
        for goal in own.ik.goals:
            relink(goal, "target", "pole")
        for obstacle in own.ik.obstacles:
            relink(obstacle, "object")


def _unlock_controls(objects: list[Object]) -> bool:
    """Make Library Override lets the animator edit only the armature. Returns whether any control was still locked."""
    overrides = [obj for obj in objects if obj.override_library]
    controls = [obj.myoform.mesh.system for obj in overrides if obj.type == "MESH"]
    controls += [each for obj in overrides if obj.type == "ARMATURE" for each in solver.helpers(obj)]
    found = (each.override_library for each in controls if each and not each.library)
    locked = [each for each in found if each and each.is_system_override]
    for each in locked:
        each.is_system_override = False
    return bool(locked)


def _hide_carriers() -> bool:
    """Returns whether any was in a collection."""
    collections = (*bpy.data.collections, *(scene.collection for scene in bpy.data.scenes))
    carriers = {obj for obj in bpy.data.objects if carrier.is_carrier(obj)}
    local = (each for each in collections if carriers and not (each.library or each.override_library))
    shown = [(collection, obj) for collection in local for obj in carriers.intersection(collection.objects)]
    for collection, obj in shown:
        collection.objects.unlink(obj)
    return bool(shown)


def _copy(obj: Object, collections: list[Collection]) -> Object:
    copy = obj.copy()
    animation.make_single_user(copy)
    for collection in collections:
        collection.objects.link(copy)
    return copy


def separate_meshes(objects: list[Object]) -> None:
    """Gives each live mesh its own carrier, and a duplicate its own sliders."""
    owners: dict[bpy.types.Mesh, Object] = {}
    systems: dict[Object, Object] = {}
    for obj in filter(carrier.is_live, objects):
        modifier = carrier.find(obj)
        carried = carrier.of(modifier)
        original = owners.setdefault(carried.data, obj) if carrier.is_writable(carried) else None
        if original and original != obj:
            _separate_system(obj, original, systems)
        if original != obj or not carrier.is_current(modifier):
            carrier.renew(modifier)


def separate_baked_meshes(objects: list[Object]) -> None:
    """Gives a duplicate, which is known by its bake, its own sliders and its own action to go back to."""
    owners: dict[str, Object] = {}
    systems: dict[Object, Object] = {}
    for obj in (each for each in objects if each.type == "MESH" and each.myoform.mesh.baked):
        own, record = obj.myoform.mesh, json.loads(obj.myoform.mesh.baked)
        if "id" in record and (original := owners.setdefault(record["id"], obj)) != obj and obj.data != original.data:
            _separate_system(obj, original, systems)
            if own.source_action and not own.source_mesh and own.source_action == original.myoform.mesh.source_action:
                own.source_action = own.source_action.copy()
            own.baked = json.dumps(record | {"id": uuid.uuid4().hex})


def _separate_system(obj: Object, original: Object, copies: dict[Object, Object]) -> None:
    """As with Blender's own shape keys, a linked duplicate goes on sharing. So does a part that was separated."""
    own, system = obj.myoform.mesh, obj.myoform.mesh.system
    is_part = original.data.is_editmode or len(obj.data.vertices) != len(original.data.vertices)
    if not system or system != original.myoform.mesh.system or obj.data == original.data or is_part:
        return
    if system not in copies:
        homes = [each for each in obj.users_collection if not (each.library or each.override_library)]
        copies[system] = _copy(system, homes)
    own.system, former, armature = copies[system], stack.armature_of(original), stack.armature_of(obj)
    if former and armature and former != armature:
        for slider in (each for each in own.system.myoform.system.sliders if each.armature == former):
            slider.armature = armature
        animation.retarget_drivers(own.system, {former: armature})
        if own.system.parent == former:
            own.system.parent = armature
    for owner in filter(None, (obj, obj.data.shape_keys)):
        animation.retarget_drivers(owner, {system: own.system})


def separate_rigs(scene: Scene, objects: list[Object]) -> None:
    """Gives each duplicate of an armature its own goals, obstacles and spheres."""
    owners: dict[Collection, Object] = {}
    bakes = set()
    for armature in (obj for obj in objects if obj.type == "ARMATURE" and not obj.override_library):
        own = armature.myoform.ik
        if own.collection and (original := owners.setdefault(own.collection, armature)) != armature:
            _separate_helpers(scene, armature, original)
        if own.source_action and baked_actions.playing(armature):
            if (own.source_action, own.baked) in bakes:
                own.source_action = own.source_action.copy()
            bakes.add((own.source_action, own.baked))


def _separate_helpers(scene: Scene, armature: Object, original: Object) -> None:
    own = armature.myoform.ik
    former, former_spheres, spheres = own.collection, own.spheres, document.spheres_of(armature)
    own.collection = own.spheres = None
    setup.add_collections(scene, armature)
    shared, copies = set(solver.helpers(original)), {}

    def claim(obj: Object, source: Collection, destination: Collection, *, is_shared: bool) -> Object:
        """Copies a helper, or moves one that was duplicated with the armature."""
        if not is_shared:
            destination.objects.link(obj)
            source.objects.unlink(obj)
            return obj
        copy = _copy(obj, [destination])
        if copy.parent == original:
            inverse = copy.matrix_parent_inverse.copy()
            copy.parent, copy.matrix_parent_inverse = armature, inverse
        for constraint in (each for each in copy.constraints if getattr(each, "target", None) == original):
            constraint.target = armature
        return copy

    for helper in set(solver.helpers(armature)):
        if former in helper.users_collection:
            copies[helper] = claim(helper, former, own.collection, is_shared=helper in shared)
    for goal in own.goals:
        goal.target, goal.pole = copies.get(goal.target, goal.target), copies.get(goal.pole, goal.pole)
    for obstacle in own.obstacles:
        obstacle.object = copies.get(obstacle.object, obstacle.object)
    duplicated = [each for each in spheres if each.constraints[0].target == armature]
    for sphere in duplicated or [each for each in spheres if each.constraints[0].target == original]:
        claim(sphere, former_spheres, own.spheres, is_shared=not duplicated)
