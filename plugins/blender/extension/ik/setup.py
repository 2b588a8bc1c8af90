"""Making and removing an armature's IK set-up, with the empties by which it is seen and edited."""

from __future__ import annotations

import json
from typing import Any

import bpy
import numpy as np
from bpy.types import Collection, Context, Object, Scene
from mathutils import Matrix, Vector, geometry

from ..base import animation, settings
from ..base.library import Refusal, myoform
from ..skin import description, skeleton
from . import baking, document, holds, playback, solver
from .document import Document

# An armature that is not a humanoid gets goals on this many tips at most. More would clutter the viewport.
_MAX_GOALS = 8
_DISPLAYS = {"SPHERE": "SPHERE", "CAPSULE": "CUBE", "FLOOR": "SINGLE_ARROW"}


def propose(context: Context, armature: Object) -> tuple[Document, myoform.IkProposal]:
    """Has the library propose a set-up. The present pose serves if the figure does not stand in its rest pose."""
    joints = skeleton.Joints(armature)
    if len(joints.names) < 2:
        raise Refusal(f'"{armature.name}" needs at least two deforming bones.')
    figure = description.simple_figure(context, armature, joints)
    with playback.paused(armature):
        pose = joints.evaluated_pose(armature, context.evaluated_depsgraph_get())
    figure.add_clip(myoform.Clip("", description.channels(np.array([pose])), end=0, frame_time=1))
    proposal = figure.propose_ik()
    proposed: Document = json.loads(figure.ik())
    if not proposal.is_humanoid:
        tips = [name for name in reversed(joints.names) if joints.parents[name] and name not in joints.parents.values()]
        proposed["handles"] = [at_tail(armature, name) for name in tips[:_MAX_GOALS]]
    taken = document.blenders_chains(armature)
    proposed["handles"] = [
        each for each in proposed["handles"] if not {each["node"], joints.parents[each["node"]]} & taken
    ]
    return proposed, proposal


def at_tail(armature: Object, bone: str) -> Document:
    return {"node": bone, "offset": (0, armature.data.bones[bone].length, 0)}


def _empty(name: str, collection: Collection, display: str, size: float) -> Object:
    empty = bpy.data.objects.new(name, None)
    empty.empty_display_type, empty.empty_display_size = display, size
    collection.objects.link(empty)
    return empty


def _size(armature: Object) -> float:
    ends = np.array(
        [end for bone in armature.data.bones if bone.use_deform for end in (bone.head_local, bone.tail_local)]
    )
    return float(np.ptp(ends, axis=0).max())


def add_collections(scene: Scene, armature: Object) -> None:
    own = armature.myoform.ik
    if not own.collection:
        own.collection = bpy.data.collections.new(f"{armature.name} IK")
        homes = [each for each in armature.users_collection if not (each.library or each.override_library)]
        (homes[0] if homes else scene.collection).children.link(own.collection)
    if not own.spheres:
        own.spheres = bpy.data.collections.new(f"{armature.name} Spheres")
        own.spheres.hide_viewport = own.spheres.hide_render = True
        own.collection.children.link(own.spheres)


def install(context: Context, armature: Object, given: Document) -> None:
    """Stores a set-up on an armature. Existing goals stay, with their animation, and the spheres are made anew."""
    own, is_new = armature.myoform.ik, not armature.myoform.ik.setup
    settings.stamp(armature)
    add_collections(context.scene, armature)
    bpy.data.batch_remove(document.spheres_of(armature))
    for sphere in given["spheres"]:
        empty = _empty(f"{sphere['node']} Sphere", own.spheres, "SPHERE", sphere["radius"])
        empty.location, empty.myoform.ignores = sphere["offset"], json.dumps(sphere.get("ignores", []))
        # The sphere follows by a constraint, because Rigify's Generate moves the hidden children of bones.
        follow = empty.constraints.new("CHILD_OF")
        follow.target, follow.subtarget, follow.set_inverse_pending = armature, sphere["node"], False
    own.setup = json.dumps(given | {"spheres": [], "obstacles": []})
    for index in reversed(range(len(own.goals))):
        if own.goals[index].name not in armature.pose.bones:
            own.goals.remove(index)
    _scale_goals(armature, document.growth(armature))
    own.lengths = json.dumps(document.lengths(armature))
    for handle in given["handles"] if is_new else ():
        add_goal(armature, handle)


def _scale_goals(armature: Object, factor: float) -> None:
    """Keeps each goal's point in its bone. Its empties look the same, and still do once `snap` resets their scale."""
    for goal in armature.myoform.ik.goals if factor != 1 else ():
        goal.offset = Vector(goal.offset) * factor
        for empty in (each for each in (goal.target, goal.pole) if each and each.type == "EMPTY"):
            if empty.parent == armature and not empty.children:
                empty.empty_display_size *= factor
                empty.scale /= factor


def add_goal(armature: Object, handle: Document) -> None:
    """Adds a goal for a handle. It has no effect until its blend is raised."""
    own, size = armature.myoform.ik, _size(armature)
    if handle["node"] in own.goals:
        raise Refusal(f'Bone "{handle["node"]}" has a goal already.')
    goal, label = own.goals.add(), handle["node"].removeprefix("ORG-")
    goal.name, goal.offset, own.active_goal = handle["node"], handle.get("offset", (0, 0, 0)), 0
    goal.target = _empty(f"{label} Goal", own.collection, "CUBE", 0.025 * size)
    if "limb" in handle:
        goal.pole = _empty(f"{label} Pole", own.collection, "PLAIN_AXES", 0.02 * size)
    for empty in filter(None, (goal.target, goal.pole)):
        empty.parent, empty.show_in_front = armature, True
    snap(armature, goal)


def limb_of(armature: Object, goal: Any) -> list[str]:
    handles = json.loads(armature.myoform.ik.setup)["handles"]
    return next((each["limb"] for each in handles if each["node"] == goal.name and "limb" in each), [])


def snap(armature: Object, goal: Any) -> None:
    """Moves a goal and its pole to the bones as they are."""
    bones = armature.pose.bones
    place, turn = bones[goal.name].matrix @ Vector(goal.offset), bones[goal.name].matrix.to_quaternion()
    goal.target.matrix_world = armature.matrix_world @ Matrix.LocRotScale(place, turn, None)
    if goal.pole and (limb := limb_of(armature, goal)):
        upper, middle = (bones[name] for name in limb)
        outward, length = (
            middle.head - geometry.intersect_point_line(middle.head, upper.head, place)[0],
            (middle.head - upper.head).length,
        )
        direction = outward.normalized() if outward.length > 1e-3 * length else -middle.z_axis
        goal.pole.matrix_world = armature.matrix_world @ Matrix.Translation(middle.head + direction * length)


def add_obstacle(armature: Object, kind: str, matrix: Matrix | None = None) -> Object:
    """Adds an obstacle, as an empty of size 1 with this world matrix, or by default in front of the armature."""
    entry = armature.myoform.ik.obstacles.add()
    entry.kind, entry.object = kind, _empty(kind.title(), armature.myoform.ik.collection, _DISPLAYS[kind], 1)
    size = 0.08 * _size(armature) * armature.matrix_world.median_scale
    scale = (size, size, size if kind == "SPHERE" else 3 * size)
    ahead = Vector((0, 0, 0) if kind == "FLOOR" else (0, -5 * size, 7 * size))
    entry.object.matrix_world = matrix or Matrix.LocRotScale(armature.matrix_world.translation + ahead, None, scale)
    return entry.object


def discard(armature: Object, blocks: list[Any]) -> None:
    """Deletes objects and collections that the armature no longer uses, unless another, such as its duplicate, does."""
    others = [obj for obj in bpy.data.objects if obj.type == "ARMATURE" and obj != armature and settings.exist(obj)]
    kept = {each for obj in others for each in (obj.myoform.ik.spheres, obj.myoform.ik.collection)}
    kept |= {each for obj in others for each in (*solver.helpers(obj), *document.spheres_of(obj))}
    bpy.data.batch_remove([block for block in blocks if block and block not in kept])


def remove(armature: Object) -> list[str]:
    """Removes an armature's IK. Keyframes stay in the file. It needs no library, and returns warnings."""
    own = armature.myoform.ik
    holds.remove(armature)
    baking.make_permanent(armature)
    # Only our own empties are deleted, and not those that the user chose as goals, or has parented something to.
    made = {obj for obj in solver.helpers(armature) if own.collection in obj.users_collection and obj.type == "EMPTY"}
    made = {obj for obj in made if not obj.children}
    actions = {action for obj in made for action in animation.actions(obj)}
    discard(armature, [*made, *document.spheres_of(armature)])
    for name in ("spheres", "collection"):
        if (collection := getattr(own, name)) and not (collection.objects or collection.children):
            discard(armature, [collection])
    own.source_action = None
    armature.myoform.property_unset("ik")
    settings.remove_if_idle(armature)
    orphans = sorted((action for action in actions if not action.users), key=lambda action: action.name)
    for action in orphans:
        action.use_fake_user = True
    return [f"The goals' keys are kept in {', '.join(repr(each.name) for each in orphans)}"] * bool(orphans)
