"""Writes blender_skin.json: what Blender's Armature modifier makes of scaled joints and far-apart turns.

Run it with a Python that has `bpy`.
"""

import json
import math
import random
from pathlib import Path

import bpy
from mathutils import Euler, Matrix

# Location, Euler angles in degrees, and scale. The first three are a third of a turn apart.
POSES = [
    ((0, 0, 0), (0, 0, 0), (1, 1, 1)),
    ((0.3, 0.1, 0), (0, 0, 120), (1, 1, 1)),
    ((0, -0.2, 0.4), (0, 0, 240), (1, 1, 1)),
    ((1, 0.5, -0.3), (20, 50, -30), (2, 2, 2)),
    ((-0.4, 0, 0.8), (-70, 10, 45), (0.5, 1.5, 1.2)),
]

random.seed(1)
bpy.ops.wm.read_factory_settings(use_empty=True)
bpy.ops.object.armature_add(enter_editmode=True)
armature = bpy.context.object
armature.data.edit_bones.remove(armature.data.edit_bones[0])
for index in range(len(POSES)):
    bone = armature.data.edit_bones.new(str(index))
    bone.head, bone.tail = (index, 0.5, 0), (index, 1.5, 0.2 * index)
bpy.ops.object.mode_set(mode="OBJECT")
for bone, (location, degrees, scale) in zip(armature.pose.bones, POSES, strict=True):
    bone.matrix_basis = Matrix.LocRotScale(location, Euler(map(math.radians, degrees)), scale)

points = [[round(random.uniform(-2, 2), 2) for _ in range(3)] for _ in range(40)]
mesh = bpy.data.meshes.new("cloud")
mesh.from_pydata(points, [], [])
cloud = bpy.data.objects.new("cloud", mesh)
bpy.context.scene.collection.objects.link(cloud)
groups = [cloud.vertex_groups.new(name=bone.name) for bone in armature.pose.bones]
for vertex in range(len(points)):
    for group in random.sample(groups, vertex % 5):
        group.add([vertex], round(random.uniform(0.1, 1), 2), "REPLACE")
modifier = cloud.modifiers.new("skin", "ARMATURE")
modifier.object, modifier.use_deform_preserve_volume = armature, True
skinned = cloud.evaluated_get(bpy.context.evaluated_depsgraph_get()).data.vertices

matrices = [bone.matrix @ bone.bone.matrix_local.inverted() for bone in armature.pose.bones]
case = {
    "source": f"Blender {bpy.app.version_string}, Preserve Volume",
    "skin_matrices_3x4_row_major": [[round(n, 7) for row in matrix[:3] for n in row] for matrix in matrices],
    "rest_positions": points,
    "weights_joint_weight_pairs": [[n for g in v.groups for n in (g.group, round(g.weight, 2))] for v in mesh.vertices],
    "positions": [[round(n, 6) for n in vertex.co] for vertex in skinned],
}
Path(__file__).with_suffix(".json").write_text(json.dumps(case) + "\n")
