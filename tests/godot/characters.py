"""Writes the characters of the tests into the project."""

import json
import os
import struct
import sys

from project import PROJECT, WORK, myoform
from support import DATA, ROOT

os.environ["BLENDER_USER_RESOURCES"] = str(WORK / "blender")
sys.path.append(str(ROOT / "tests/blender"))

import bpy
import numpy as np

PUBLIC = {
    "inherit": "fbx/maya_mixed_inherit_mode_7700_ascii.fbx",
    "between": "fbx/maya_blend_inbetween_7500_ascii.fbx",
    "pivot": "fbx/maya_skinned_pivot_7700_ascii.fbx",
    "moved": "fbx/maya_transformed_skin_7700_ascii.fbx",
    "robot": "gltf/RobotExpressive.glb",
}


def figure():
    """The demo's, and one with every kind of driver."""
    myoform("demo", "-o", "demo")
    myoform("ik", "setup", "demo/figure.myo", "-o", "ik.json")
    myoform("compile", "demo/figure.myo", "ik.json", "--skin", "dqs", "-o", PROJECT / "figure.glb")

    myoform("compile", "demo/figure.myo", "ik.json", "--skin", "lbs", "-o", "driven.myo")
    bent = "--rotate", "RightForeArm=0,110,0"
    myoform("eval", "driven.myo", *bent, "-o", "elbow.obj")
    lines = [line.split() for line in (WORK / "elbow.obj").read_text().splitlines()]
    for words in (words for words in lines if words[:1] == ["v"] and float(words[1]) < -0.33):
        words[2] = str(float(words[2]) + 0.02)
    (WORK / "elbow.obj").write_text("".join(" ".join(words) + "\n" for words in lines))
    myoform("corrective", "add", "driven.myo", "elbow.obj", *bent)
    myoform("drivers", "add", "driven.myo", "jawOpen", "--rotate", "Head=-14,0,0", "--translate", "Neck=0,0.02,0")
    myoform("drivers", "add", "driven.myo", "smile", "--rotate", "Head=0,0,9")
    myoform("drivers", "add", "driven.myo", "jawOpen_smile", "--feed", "wrinkles=2")
    myoform("drivers", "add", "driven.myo", "elbow", "--feed", "bulge=1")
    myoform("drivers", "twist", "driven.myo", "LeftForeArm", "--source", "LeftHand", "--share", "0.5")
    myoform("compile", "driven.myo", "-o", PROJECT / "driven.glb")
    myoform("compile", "driven.myo", "--skin", "dqs", "--mush", "4", "-o", PROJECT / "mushed.glb")


def from_blender():
    """Returns the Python package that is inside the extension."""
    bpy.ops.extensions.package_install_files(
        filepath=os.environ["MYOFORM_EXTENSION"], repo="user_default", enable_on_install=True
    )
    import figures
    from scenes import activate, bump, extension, ops, sculpt

    # With hard edges, seams and two materials, so that the GLB splits its vertices.
    bpy.ops.wm.read_homefile(use_empty=True)
    body = activate(figures.tube())
    figures.add_key(body, "lean_swell", bump((0, 0.15, 1.2), 0.3, (0, 0.1, 0)))
    body.data.uv_layers.new()
    for name in ("first", "second"):
        body.data.materials.append(bpy.data.materials.new(name))
    for face in body.data.polygons:
        face.material_index, face.use_smooth = face.center.z > 1, face.center.z > 0.5
    ops.build()
    ops.set_up_ik()
    bpy.context.scene.frame_set(10)
    ops.add_slider(name="bend")
    ops.drive_from_bone(name="bend", bone="lower")
    sculpt(bump((0, 0, 0.6), 0.3, (0.05, 0, 0)), shape="bend")
    bpy.context.scene.frame_set(1)
    ops.export_rig(filepath=str(PROJECT / "tube"), format="GLB")

    if DATA.exists():
        bpy.ops.wm.read_homefile(use_empty=True)
        figures.makehuman()
        body = activate(bpy.data.objects["Body"])
        ops.build()
        figures.with_ik(body)
        figures.reaching(body)
        figures.with_elbow_corrective(body)
        ops.export_rig(filepath=str(PROJECT / "human.glb"))
    return extension().base.library.myoform


def large_face(package):
    """Over the limit for Godot's own blend shapes, with no skeleton and no normals. Its lips are closed."""
    points = np.array([(x / 100, y / 100, 0) for y, x in np.ndindex(101, 100)], np.float32)
    points[5100:, 1] -= np.float32(0.01)
    points[5100:5200] = points[5000:5100]
    quads = [(at, at + 1, at + 101, at + 100) for at in range(10_000) if at % 100 < 99 and at // 100 != 50]
    faces = {"face_sizes": [4] * len(quads), "corners": np.ravel(quads)}
    shapes = [
        package.Shape(f"s{index}", [package.Target(np.arange(5100, 5200) + 10 * index, [(0, 0.05, 0.01)] * 100)])
        for index in range(330)
    ]
    mesh = package.Mesh("face", points, shapes=shapes, **faces)
    scene = package.Scene()
    scene.add_mesh(mesh)
    scene.save(PROJECT / "large.glb")


def misfit():
    """The tube, after another tool has moved a vertex."""
    whole = (PROJECT / "tube.glb").read_bytes()
    radius = np.float32(0.15).tobytes()
    (PROJECT / "misfit.glb").write_bytes(whole.replace(radius, np.float32(0.149).tobytes(), 1))


def quantised():
    """The tube, as a file that requires quantised attributes."""
    whole = (PROJECT / "tube.glb").read_bytes()
    end = 20 + struct.unpack_from("<I", whole, 12)[0]
    document = json.loads(whole[20:end])
    for key in ("extensionsUsed", "extensionsRequired"):
        document.setdefault(key, []).append("KHR_mesh_quantization")
    text = json.dumps(document).encode()
    text += b" " * (-len(text) % 4)
    head = struct.pack("<4s3I4s", b"glTF", 2, 20 + len(text) + len(whole) - end, len(text), b"JSON")
    (PROJECT / "quantised.glb").write_bytes(head + text + whole[end:])


def create():
    figure()
    package = from_blender()
    large_face(package)
    misfit()
    quantised()
    for name, path in PUBLIC.items() if DATA.exists() else ():
        myoform("compile", DATA / "data" / path, "-o", PROJECT / f"{name}.glb")
    # Godot's optimiser drops keys, which moves a joint by millimetres.
    exact = '_subresources={"nodes": {"PATH:AnimationPlayer": {"optimizer/enabled": false}}}'
    for path in PROJECT.glob("*.glb"):
        tangents = f"meshes/ensure_tangents={'true' if path.stem == 'tube' else 'false'}"
        path.with_suffix(".glb.import").write_text(f'[remap]\nimporter="scene"\n[params]\n{exact}\n{tangents}\n')
    return package
