"""One side of a `blender` case, run by Blender's Python: blender_frame.py SCENE [EXTENSION].

With the extension's zip it takes the scene over, as a user would. It answers the driver as the Rust worker does, with
the time of a change of frame: animation, handlers and modifiers, but no drawing.
"""

import importlib
import json
import os
import sys
import time
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from mathutils import Quaternion, Vector
from numpy.typing import NDArray

Array = NDArray[Any]
FRAMES = range(1, 9)
RING = 25
random = np.random.default_rng(3)


def link(name: str, data: Any) -> Any:
    obj = bpy.data.objects.new(name, data)
    bpy.context.scene.collection.objects.link(obj)
    bpy.context.view_layer.objects.active = obj
    return obj


def grid(points: Array, columns: int) -> Any:
    """Of quads, from points that are numbered row by row."""
    firsts = np.arange(len(points)).reshape(-1, columns)[:-1, :-1].reshape(-1, 1)
    mesh = bpy.data.meshes.new("Grid")
    mesh.from_pydata(points, [], np.add(firsts, [0, 1, columns + 1, columns]).tolist())
    return link("Grid", mesh)


def shown(obj: Any) -> Array:
    bpy.context.scene.frame_set(FRAMES[-1])
    positions = obj.evaluated_get(bpy.context.view_layer.depsgraph).data.attributes["position"].data
    points = np.empty(3 * len(positions), np.float32)
    positions.foreach_get("vector", points)
    return points.reshape(-1, 3)


def check(obj: Any, expected: Array) -> None:
    if not (error := np.abs(shown(obj) - expected).max()) < 1e-5:
        raise ValueError(f"the mesh is {error} from what it should be")


def face(is_ours: bool) -> str:
    """150 keyed sliders, 40 of them moving, and 950 combos of two. Each shape moves 1,000 of 20,000 vertices."""
    points = np.array([(x / 200, y / 100, 0) for y, x in np.ndindex(100, 200)], np.float32)
    obj = grid(points, 200)
    sliders = [f"s{index:03}" for index in range(150)]
    pairs = np.column_stack(np.triu_indices(len(sliders), 1))
    shapes = [[index] for index in range(len(sliders))] + random.choice(pairs, 950, replace=False).tolist()
    poses = random.uniform(0.1, 1, (len(FRAMES), len(sliders))) * (random.permutation(len(sliders)) < 40)
    obj.shape_key_add(name="Basis")
    expected = points.astype(np.float64)
    for used in shapes:
        moved = np.argpartition(np.linalg.norm(points - random.choice(points), axis=1), 1000)[:1000]
        shaped = points.copy()
        shaped[moved] += random.uniform(-0.01, 0.01, (len(moved), 3))
        key = obj.shape_key_add(name="_".join(sliders[index] for index in used), from_mix=False)
        key.points.foreach_set("co", shaped.ravel())
        expected += poses[-1, used].min() * (shaped - points)

    if is_ours:
        bpy.ops.myoform.build()
    controls = obj.myoform.mesh.system if is_ours else link("Sliders", None)
    for frame, pose in zip(FRAMES, poses.tolist(), strict=True):
        for name, value in zip(sliders, pose, strict=True):
            controls[name] = value
            controls.keyframe_insert(f'["{name}"]', frame=frame)
    for key, used in zip(() if is_ours else obj.data.shape_keys.key_blocks[1:], shapes, strict=False):
        # The fastest kind of driver: it needs neither Python nor an expression.
        driver = key.driver_add("value").driver
        driver.type = "MIN"
        for index in used:
            target = driver.variables.new().targets[0]
            target.id, target.data_path = controls, f'["{sliders[index]}"]'
    check(obj, expected)
    return f"{sum(poses[-1, used].all() for used in shapes)} shapes active"


def humanoid() -> Any:
    """The 100 joints of the `skin` cases."""
    rig = link("Rig", bpy.data.armatures.new("Rig"))
    bpy.ops.object.mode_set(mode="EDIT")

    def chain(parent: Any, count: int, *span: float) -> Any:
        for _ in range(count):
            bone = rig.data.edit_bones.new("bone")
            bone.parent, bone.head = parent, parent.tail if parent else (0, 0, 0.85)
            bone.tail, parent = bone.head + Vector(span) / count, bone
        return parent

    root = chain(None, 1, 0, 0, 0.05)
    chest = chain(root, 9, 0, 0, 0.55)
    chain(chest, 6, 0, 0, 0.35)
    for side in (1, -1):
        chain(root, 10, 0.2 * side, 0, -0.9)
        wrist = chain(chest, 12, 0.7 * side, 0, 0)
        for finger in range(-2, 3):
            chain(wrist, 4, 0.15 * side, 0.03 * finger, 0)
    bpy.ops.object.mode_set(mode="OBJECT")
    return rig


def tube(bone: Any) -> tuple[Array, Array, Array]:
    """1,000 points, each with the four nearest of the bone's kin and their weights, as in the `skin` cases."""
    kin = {bone}
    for _ in range(3):
        kin |= {other for each in kin for other in (each.parent, *each.children) if other}
    near = sorted(kin, key=lambda each: each.name)
    angles = np.arange(RING) * 2 * np.pi / RING
    local = [
        (0.02 * np.cos(turn), y, 0.02 * np.sin(turn), 1) for y in np.arange(40) * bone.length / 40 for turn in angles
    ]
    points = np.array(local) @ np.array(bone.matrix_local)[:3].T
    distances = np.linalg.norm(points[:, None] - [each.head_local[:] for each in near], axis=2)
    nearest = distances.argsort(axis=1)[:, :4]
    pulls = random.uniform(0.5, 1.5, nearest.shape) / np.take_along_axis(distances, nearest, axis=1) ** 2
    return points, np.array([each.name for each in near])[nearest], pulls / pulls.sum(axis=1, keepdims=True)


def skin(is_ours: bool, *, is_subdivided: bool) -> str:
    """100,000 vertices. Every bone turns by up to 90° on every frame."""
    rig = humanoid()
    for frame in FRAMES:
        for bone in rig.pose.bones:
            bone.rotation_quaternion = Quaternion(random.normal(size=3), random.uniform(0, np.pi / 2))
            bone.keyframe_insert("rotation_quaternion", frame=frame)

    points, bones, weights = map(np.concatenate, zip(*map(tube, rig.data.bones), strict=True))
    obj = grid(points, RING)
    groups = {bone.name: obj.vertex_groups.new(name=bone.name) for bone in rig.data.bones}
    for entry, (name, weight) in enumerate(zip(bones.ravel().tolist(), weights.ravel().tolist(), strict=True)):
        groups[name].add([entry // 4], weight, "REPLACE")
    modifier = obj.modifiers.new("Armature", "ARMATURE")
    modifier.object, modifier.use_deform_preserve_volume, obj.parent = rig, True, rig
    if is_subdivided:
        obj.modifiers.new("Subdivision", "SUBSURF")
    if is_ours:
        expected = shown(obj)
        bpy.ops.myoform.add_deformer()
        check(obj, expected)
    joints = np.mean([len(np.unique(block)) for block in bones.reshape(-1, 16 * 4)])
    return f"{joints:.1f} joints per 16 vertices"


def rigify(is_ours: bool, *, has_ik: bool) -> str:
    """The tests' generated Rigify body, without its Subdivision. An arm, a leg and the chest are keyed."""
    sys.path += [str(Path(__file__).parent.parent / folder) for folder in ("tests", "tests/blender")]
    figures = importlib.import_module("figures")
    bpy.ops.preferences.addon_enable(module="rigify")
    figures.rigify_human(has_face=False)
    obj = figures.activate(bpy.data.objects["Body"])
    obj.name = "Grid"
    obj.modifiers.remove(obj.modifiers["Subdivision"])
    # Both sides skin the whole body. Blender cannot apply a Mirror to a mesh with shape keys.
    obj.shape_key_clear()
    bpy.ops.object.modifier_apply(modifier="Mirror")
    if is_ours:
        expected = shown(obj)
        bpy.ops.myoform.add_deformer()
        check(obj, expected)
    if is_ours and has_ik:
        bpy.ops.myoform.set_up_ik()
        figures.reaching(obj)
        if np.abs(shown(obj) - expected).max() < 0.05:
            raise ValueError("IK does not move the arm")
    return f"{len(obj.data.vertices)} vertices, {len(obj.parent.pose.bones)} bones"


def main() -> None:
    # Blender prints to standard output too.
    answers = os.fdopen(os.dup(1), "w", buffering=1)
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    name, *extension = sys.argv[1:]
    bpy.ops.wm.read_homefile(use_empty=True)
    for path in extension:
        bpy.ops.extensions.package_install_files(filepath=path, repo="user_default", enable_on_install=True)
    if name.startswith("rigify"):
        note = rigify(bool(extension), has_ik=name == "rigify_ik")
    else:
        note = face(bool(extension)) if name == "face" else skin(bool(extension), is_subdivided=name == "subdivided")
    print(json.dumps({"note": f"{note}, {os.cpu_count()} cores"}), file=answers)
    scene, obj = bpy.context.scene, bpy.data.objects["Grid"]
    for _ in sys.stdin:
        begin = time.perf_counter_ns()
        for frame in FRAMES:
            scene.frame_set(frame)
            # Blender puts off a last Subdivision until the mesh is asked for.
            assert obj.evaluated_get(bpy.context.view_layer.depsgraph).data
        print((time.perf_counter_ns() - begin) / len(FRAMES), file=answers)


# bpy hangs at exit while a handler is registered.
try:
    main()
except Exception:
    sys.excepthook(*sys.exc_info())
    os._exit(1)
os._exit(0)
