"""The library's IK set-up, from what is stored on an armature and what Blender's own settings say."""

import json
import math
from collections import Counter
from statistics import median
from typing import Any

from bpy.types import Object, PoseBone
from mathutils import Quaternion, Vector

from ..base import arrays
from ..base.library import Refusal
from ..skin.skeleton import Joints

Document = dict[str, Any]
# The library twists about x, but a bone twists about y. So the library's x, y and z are the bone's y, z and x.
_BONE_AXES, _AXIS_NAMES = [0.5, 0.5, 0.5, 0.5], "yzx"
_LOCKED = ["x", "y", "z"]
_FLAGS, _NUMBERS = ("lock_ik", "use_ik_limit"), ("ik_min", "ik_max", "ik_stiffness")
# The most degrees by which a solve bends a hinge before it starts. A straight limb has no preferred side, and a larger
# bend starts further from the animator's pose.
_PRE_BEND = 50
# The spheres no longer fit a skeleton that has grown or shrunk by this factor.
_MAX_GROWTH = 1.1


def spheres_of(armature: Object) -> list[Object]:
    collection = armature.myoform.ik.spheres
    return [obj for obj in collection.objects if obj.constraints] if collection else []


def lengths(armature: Object) -> dict[str, float]:
    return {bone.name: bone.length for bone in armature.data.bones if bone.use_deform and bone.length}


def growth(armature: Object) -> float:
    """The factor by which most bones have grown since the spheres were fitted, as they do with Apply Scale."""
    then, now = json.loads(armature.myoform.ik.lengths or "{}"), lengths(armature)
    return float(median([now[name] / then[name] for name in now.keys() & then.keys()] or [1]))


def signature(armature: Object) -> list[Any]:
    """A value that changes whenever `build` would give another document."""
    own, bones = armature.myoform.ik, armature.pose.bones
    fields = [
        (f"{name}_{axis}", 1, kind)
        for names, kind in [(_FLAGS, "?"), (_NUMBERS, "f")]
        for name in names
        for axis in "xyz"
    ]
    parts = [own.setup, own.use_spine, [(goal.name, goal.offset[:]) for goal in own.goals], blenders_chains(armature)]
    parts += [arrays.read(bones, *field).tobytes() for field in fields]
    if own.spheres:
        fields = [("location", 3, "f"), ("scale", 3, "f"), ("empty_display_size", 1, "f")]
        parts += [arrays.read(own.spheres.objects, *field).tobytes() for field in fields]
        parts += [sphere.constraints[0].subtarget for sphere in spheres_of(armature)]
    return parts


def blenders_chains(armature: Object) -> set[str]:
    """The bones that Blender's own IK turns. That runs after every other constraint, so we cannot hold these bones."""
    found = set()
    for bone in (bone for bone in armature.pose.bones if bone.is_in_ik_chain):
        for constraint in bone.constraints:
            if constraint.type in ("IK", "SPLINE_IK") and constraint.enabled:
                chain = [bone, *bone.parent_recursive][not getattr(constraint, "use_tail", True) :]
                found |= {each.name for each in chain[: constraint.chain_count or None]}
    return found


def _xyzw(rotation: Quaternion) -> list[float]:
    return [*rotation[1:], rotation.w]


def _own_limits(bone: PoseBone, parent: PoseBone | None) -> Document:
    ranges = {
        ours: [math.degrees(getattr(bone, f"ik_{end}_{axis}")) for end in ("min", "max")]
        for ours, axis in zip("xyz", _AXIS_NAMES, strict=True)
        if getattr(bone, f"use_ik_limit_{axis}") and not getattr(bone, f"lock_ik_{axis}")
    }
    locked = [ours for ours, axis in zip("xyz", _AXIS_NAMES, strict=True) if getattr(bone, f"lock_ik_{axis}")]
    if not (ranges or locked):
        return {}
    rest = parent.bone.matrix_local.inverted() @ bone.bone.matrix_local if parent else bone.bone.matrix_local
    joint = {"rest": _xyzw(rest.to_quaternion()), "axes": _BONE_AXES, "locked": locked}
    # With both swings limited, Blender's limit is an ellipse too.
    if {"y", "z"} <= ranges.keys():
        cone = {f"swing_{axis}": [max(ranges[axis][0], -179), min(ranges[axis][1], 179)] for axis in "yz"}
        return joint | {"swing_twist": {"twist": ranges.get("x", [-180, 180]), **cone}}
    hinge = "y" if "z" in locked else "z" if "y" in locked else None
    if hinge in ranges and abs(middle := sum(ranges[hinge]) / 2) > 1:
        joint["pre_bend"] = [max(-_PRE_BEND, min(middle, _PRE_BEND)) * (axis == hinge) for axis in "xyz"]
    return joint | {"euler": {"order": "xzy" if hinge == "y" else "xyz", **ranges}}


def _stiffened(joint: Document, bone: PoseBone) -> Document:
    """Each of the joint's angles takes the stiffness of the bone's nearest axis."""
    given = [getattr(bone, f"ik_stiffness_{axis}") for axis in "xyz"]
    if not any(given):
        return joint
    *imaginary, real = joint.get("axes", [0, 0, 0, 1])
    base, axes = joint.get("stiffness", 1.0), Quaternion([real, *imaginary]).to_matrix().col
    nearest = [max(range(3), key=lambda index: abs(Vector(axis)[index])) for axis in axes]
    bases = base if isinstance(base, list) else [base] * 3
    return joint | {"stiffness": [each / (1 - given[axis]) for each, axis in zip(bases, nearest, strict=True)]}


def build(armature: Object, joints: Joints) -> Document:
    """The library's set-up for an armature, in its space and without the obstacles."""
    own, bones = armature.myoform.ik, armature.pose.bones
    if not 1 / _MAX_GROWTH < growth(armature) < _MAX_GROWTH:
        raise Refusal(f'The bones of "{armature.name}" have been scaled since its spheres were fitted. Press Refit.')
    document: Document = json.loads(own.setup)
    listed, taken = {joint["node"]: joint for joint in document["joints"]}, blenders_chains(armature)
    limbs = {handle["node"]: {"limb": handle["limb"]} for handle in document["handles"] if "limb" in handle}
    # Joints shared by several limbs are the spine. It is locked by default, because a goal outweighs any stiffness and
    # a hand that is dragged into the trunk would push the trunk aside.
    limb_counts = Counter(name for end in limbs for name in joints.chain_to_root(end))
    for name in joints.names:
        joint = listed.get(name, {"node": name})
        if limb_counts[name] > 1 and name in listed and not own.use_spine:
            joint = {"node": name, "locked": _LOCKED}
        if name in taken:
            joint = {"node": name, "locked": _LOCKED}
        elif limits := _own_limits(bones[name], bones.get(joints.parents[name])):
            joint = {key: joint[key] for key in ("node", "stiffness") if key in joint} | limits
        joint = _stiffened(joint, bones[name])
        if len(joint) > 1:
            listed[name] = joint
    handles = [{"node": goal.name, "offset": goal.offset[:], **limbs.get(goal.name, {})} for goal in own.goals]
    spheres = [
        {
            "node": sphere.constraints[0].subtarget,
            "offset": sphere.location[:],
            "radius": sphere.empty_display_size * max(map(abs, sphere.scale)),
            "ignores": json.loads(sphere.myoform.ignores or "[]"),
        }
        for sphere in spheres_of(armature)
    ]
    return document | {"joints": list(listed.values()), "handles": handles, "spheres": spheres}


def free_joints(document: Document, joints: Joints) -> list[str]:
    """The joints that a solve may turn: those at or above a handle or a sphere that are not locked."""
    locked = {joint["node"] for joint in document["joints"] if len(joint.get("locked", ())) == 3}
    ends = {part["node"] for part in document["handles"] + document["spheres"]}
    free = {name for each in ends for name in joints.chain_to_root(each)} - locked
    return [name for name in joints.names if name in free]


def renamed(document: Any, names: dict[Any, str], key: str = "") -> Any:
    """A copy of a document, or of its part under `key`, with its nodes renamed."""
    if isinstance(document, dict):
        return {key: renamed(value, names, key) for key, value in document.items()}
    if isinstance(document, list):
        return [renamed(value, names, key) for value in document]
    return names.get(document, document) if key in ("node", "limb", "ignores", "excluded_pairs") else document


def within(document: Document, armature: Object) -> Document:
    """A copy of a document without what refers to nodes that are not joints of the armature."""
    names = set(Joints(armature).names)
    kept = {key: [each for each in document[key] if each["node"] in names] for key in ("joints", "handles", "spheres")}
    for sphere in kept["spheres"]:
        sphere["ignores"] = [name for name in sphere.get("ignores", []) if name in names]
    for handle in kept["handles"]:
        if not names.issuperset(handle.get("limb", ())):
            del handle["limb"]
    return document | kept | {"excluded_pairs": [pair for pair in document["excluded_pairs"] if names.issuperset(pair)]}
