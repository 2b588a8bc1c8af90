"""The characters of the tests. Each has a mesh "Body" and an armature "Rig", and moves from frame 1 to frame 10."""

import bmesh
import bpy
import numpy as np
from mathutils import Euler, Matrix, Vector
from scenes import (
    activate,
    add_key,
    animate,
    bump,
    coordinates,
    distance,
    ik_goal,
    link,
    ops,
    sculpt,
    shown,
)
from support import external

MAKEHUMAN = "data/gltf/makehuman_arkit52.glb"
# The left shoulder, elbow and wrist, by whether the rig is Rigify's.
ARMS = {False: ("LeftArm", "LeftForeArm", "LeftHand"), True: ("ORG-upper_arm.L", "ORG-forearm.L", "ORG-hand.L")}


def turn(*angles):
    return Euler(angles).to_quaternion()


def tube():
    """Up z, on three bones, and the same on either side of x = 0."""
    rig = activate(link("Rig", bpy.data.armatures.new("Rig")))
    bpy.ops.object.mode_set(mode="EDIT")
    for index, name in enumerate(["upper", "lower", "tip"]):
        bone = rig.data.edit_bones.new(name)
        bone.head, bone.tail = (0, 0, 0.6 * index), (0, 0, 0.6 * index + 0.6)
        bone.parent = rig.data.edit_bones[index - 1] if index else None
    bpy.ops.object.mode_set(mode="OBJECT")
    animate(rig.pose.bones["lower"], "rotation_quaternion", {1: turn(0, 0, 0), 10: turn(0.2, 0.5, 1.2)})

    rings, around = 31, 12
    angles = np.arange(around) * 2 * np.pi / around
    points = [(0.15 * np.sin(angle), 0.15 * np.cos(angle), 0.06 * ring) for ring in range(rings) for angle in angles]
    edges = [
        (ring * around + side, ring * around + (side + 1) % around)
        for ring in range(rings - 1)
        for side in range(around)
    ]
    body = link("Body", bpy.data.meshes.new("Body"))
    caps = [range(around), range(len(points) - 1, len(points) - around - 1, -1)]
    body.data.from_pydata(points, [], [(b, a, a + around, b + around) for a, b in edges] + caps)
    for index, bone in enumerate(rig.data.bones):
        group = body.vertex_groups.new(name=bone.name)
        for vertex, (_, _, height) in enumerate(points):
            if (weight := 1 - abs(height - 0.6 * index - 0.3) / 0.5) > 0:
                group.add([vertex], weight, "REPLACE")
    body.modifiers.new("Armature", "ARMATURE").object = body.parent = rig
    add_key(body, "swell", bump((0, -0.15, 0.6), 0.3, (0, -0.1, 0.03)))
    add_key(body, "lean", bump((0, 0, 1.7), 0.5, (0, 0.2, 0)))
    bpy.context.scene.frame_end = 10
    bpy.context.scene.frame_set(1)
    return body


def performing(body):
    """Gives the tube a keyed slider, the deformer, and a goal that moves its tip from frame 1 to frame 10."""
    animate(body.data.shape_keys.key_blocks["swell"], "value", {1: 0.0, 10: 1.0})
    ops.build()
    ops.add_deformer()
    ops.set_up_ik()
    goal = ik_goal(body.parent, "tip")
    goal.myoform.goal.blend = 1
    animate(goal, "location", {1: (0.3, -0.1, 1.6), 10: (0.5, -0.4, 1.3)})
    return body


def makehuman():
    bpy.ops.import_scene.gltf(filepath=str(external(MAKEHUMAN)), disable_bone_shape=True)
    body = next(obj for obj in bpy.data.objects if obj.vertex_groups)
    body.name, body.parent.name = "Body", "Rig"
    bpy.context.scene.frame_end = 10


def _flesh(metarig):
    """The left half of a closed body, as balls along the bones."""
    radii = {
        "spine.006": 0.1,
        "spine.005": 0.05,
        "spine.004": 0.05,
        "spine": 0.13,
        "shoulder": 0.05,
        "upper_arm": 0.045,
    }
    radii |= {
        "forearm": 0.04,
        "hand": 0.035,
        "palm.02": 0.03,
        "f_middle": 0.02,
        "thigh": 0.07,
        "shin": 0.055,
        "foot": 0.04,
        "toe": 0.03,
    }
    balls = bmesh.new()
    for bone in metarig.data.bones:
        radius = next((radius for start, radius in radii.items() if bone.name.startswith(start)), 0)
        for share in np.linspace(0, 1, int(3 * bone.length / radius) + 2) if radius else ():
            place = Matrix.Translation(bone.head_local.lerp(bone.tail_local, share))
            bmesh.ops.create_icosphere(balls, subdivisions=2, radius=radius, matrix=place)
    body = activate(link("Body", bpy.data.meshes.new("Body")))
    balls.to_mesh(body.data)
    body.data.remesh_voxel_size = 0.028
    bpy.ops.object.voxel_remesh()
    half = bmesh.new()
    half.from_mesh(body.data)
    everything = [*half.verts, *half.edges, *half.faces]
    bmesh.ops.bisect_plane(half, geom=everything, plane_no=(1, 0, 0), dist=1e-5, clear_inner=True)
    half.to_mesh(body.data)
    body.data.shade_smooth()
    return body


def rigify_human(*, has_face):
    bpy.ops.object.armature_human_metarig_add()
    metarig = bpy.context.object
    if not has_face:
        bpy.ops.object.mode_set(mode="EDIT")
        bones = metarig.data.edit_bones
        for bone in [*bones["face"].children_recursive, bones["face"]]:
            bones.remove(bone)
        bpy.ops.object.mode_set(mode="OBJECT")
    bpy.ops.pose.rigify_generate()
    rig, body = bpy.context.object, _flesh(metarig)
    rig.name = "Rig"
    body.modifiers.new("Mirror", "MIRROR")
    activate(rig, body)
    bpy.ops.object.parent_set(type="ARMATURE_AUTO")
    # The seam belongs to both sides alike.
    for vertex in np.flatnonzero(coordinates(body.data.vertices)[:, 0] < 1e-3).tolist():
        body.data.vertices[vertex].co.x = 0
        for group in body.vertex_groups:
            if bpy.utils.flip_name(group.name) != group.name:
                group.remove([vertex])
    subdivision = body.modifiers.new("Subdivision", "SUBSURF")
    subdivision.render_levels = subdivision.quality = 1

    bones = rig.pose.bones
    bones["upper_arm_parent.L"]["IK_FK"] = 1.0
    animate(bones["forearm_fk.L"], "rotation_quaternion", {1: turn(0, 0, 0), 10: turn(1.3, 0, 0)})
    animate(bones["hand_fk.L"], "rotation_quaternion", {1: turn(0, 0, 0), 10: turn(0, 0.6, 0.2)})
    animate(bones["chest"], "rotation_quaternion", {1: turn(0, 0, 0), 10: turn(0.2, 0.1, 0.2)})
    animate(bones["foot_ik.R"], "location", {1: (0, 0, 0), 10: (0, -0.2, 0.25)})
    biceps = add_key(body, "biceps", bump(bones["ORG-upper_arm.L"].center, 0.1, (0.01, -0.03, 0.01)))
    driver = biceps.driver_add("value").driver
    driver.expression, (variable := driver.variables.new()).type = "var / 1.3", "TRANSFORMS"
    bend = variable.targets[0]
    bend.id, bend.bone_target, bend.transform_type, bend.transform_space = rig, "ORG-forearm.L", "ROT_X", "LOCAL_SPACE"
    add_key(body, "belly", bump((0, -0.13, 1.15), 0.15, (0, -0.06, -0.01)))
    bpy.context.scene.frame_end = 10
    bpy.context.scene.frame_set(1)


def with_ik(body):
    """Without Subdivision, which only takes time."""
    if "Subdivision" in body.modifiers:
        body.modifiers.remove(body.modifiers["Subdivision"])
    bpy.context.scene.frame_set(1)
    before = shown(body)
    ops.set_up_ik()
    assert distance(shown(body), before) < 2e-6


def reaching(body):
    """The left hand goes to the front of the chest, which bends the elbow."""
    rig = body.parent
    shoulder, _, hand = ARMS["rig_id" in rig.data]
    bpy.context.scene.frame_set(1)
    ops.switch_to_ik(bone=hand)
    goal = ik_goal(rig, hand)
    animate(
        goal, "location", {1: goal.location.copy(), 10: rig.pose.bones[shoulder].head + Vector((0.02, -0.3, -0.15))}
    )


def with_elbow_corrective(body):
    """It is read from the bone that IK moves, and the deformer skins it."""
    elbow = ARMS["rig_id" in body.parent.data][1]
    bpy.context.scene.frame_set(10)
    if "Mirror" not in body.modifiers:
        ops.add_deformer()
    ops.add_slider(name="elbow")
    ops.drive_from_bone(name="elbow", bone=elbow.replace("ORG-", "DEF-"))
    sculpt(bump(body.parent.pose.bones[elbow].head, 0.09, (0.02, 0.02, -0.02)), shape="elbow")
