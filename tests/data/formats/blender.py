"""Writes blender.fbx and blender.glb, one small character, and blender.json, Blender's own deformation of it.

Run it with a Python that has `bpy`. Then `gltfpack -i blender.glb -o meshopt.glb -cc -af 24 -ar 16 -at 20 -as 20`.
"""

import json
import math
from pathlib import Path

import bpy

FRAMES = [0, 3, 8]
folder = Path(__file__).parent

bpy.ops.wm.read_factory_settings(use_empty=True)
scene = bpy.context.scene
scene.frame_start, scene.frame_end = 0, FRAMES[-1]
bpy.ops.object.armature_add(enter_editmode=True, location=(1, 0, 0.5))
armature = bpy.context.object
upper = armature.data.edit_bones[0]
lower = armature.data.edit_bones.new("lower")
upper.name, lower.parent, lower.head, lower.tail = "upper", upper, (0, 0, 1), (0, 0.2, 2)
bpy.ops.object.mode_set(mode="OBJECT")

points = [(0.3 * math.cos(2.1 * side), 0.3 * math.sin(2.1 * side), ring) for ring in range(3) for side in range(3)]
quads = [(at, at // 3 * 3 + (at + 1) % 3, at // 3 * 3 + (at + 1) % 3 + 3, at + 3) for at in range(6)]
mesh = bpy.data.meshes.new("tube")
mesh.from_pydata(points, [], quads)
mesh.shade_smooth()
tube = bpy.data.objects.new("tube", mesh)
scene.collection.objects.link(tube)
tube.parent = armature
tube.vertex_groups.new(name="upper").add(range(6), 0.5, "REPLACE")
tube.vertex_groups.new(name="lower").add(range(3, 9), 0.5, "REPLACE")
tube.modifiers.new("skin", "ARMATURE").object = armature
tube.shape_key_add(name="Basis")
bulge = tube.shape_key_add(name="bulge")
bulge.data[4].co.x -= 0.4

elbow = armature.pose.bones["lower"]
for frame, share in [(0, 0), (FRAMES[-1], 1)]:
    armature.location.y, armature.rotation_euler.z, bulge.value = share, 0.7 * share, share
    elbow.rotation_quaternion, elbow.scale.y = (1, 0.8 * share, 0.2 * share, 0), 1 + 0.5 * share
    for owner, name in [(armature, "location"), (armature, "rotation_euler"), (bulge, "value")]:
        owner.keyframe_insert(name, frame=frame)
    for name in ["rotation_quaternion", "scale"]:
        elbow.keyframe_insert(name, frame=frame)


def world_points(frame: int) -> list[list[float]]:
    """With y up, as both exporters write them."""
    scene.frame_set(frame)
    posed = tube.evaluated_get(bpy.context.evaluated_depsgraph_get())
    world = [posed.matrix_world @ vertex.co for vertex in posed.data.vertices]
    return [[round(number, 6) for number in (point.x, point.z, -point.y)] for point in world]


poses = [{"time": frame / scene.render.fps, "points": world_points(frame)} for frame in FRAMES]
(folder / "blender.json").write_text(json.dumps({"source": f"Blender {bpy.app.version_string}", "poses": poses}) + "\n")
scene.frame_set(0)
bpy.ops.export_scene.fbx(
    filepath=str(folder / "blender.fbx"),
    add_leaf_bones=False,
    bake_anim_use_all_actions=False,
    bake_anim_use_nla_strips=False,
    bake_anim_simplify_factor=0,
)
bpy.ops.export_scene.gltf(filepath=str(folder / "blender.glb"), export_animation_mode="ACTIVE_ACTIONS")
