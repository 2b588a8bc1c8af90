"""Baked files, as the Khronos validator and Blender read them."""

import json

import bpy
import numpy as np
import pytest
from baking import errors_of, myoform, public
from support import ROOT

FRAMES = [0, 17, 40]


def parts_of(path):
    content = path.read_bytes()
    end = 20 + int.from_bytes(content[12:16], "little")
    return json.loads(content[20:end]), content[end + 8 :]


@pytest.mark.parametrize("name", ["bvh/bandai_walk.bvh", "skin-config/hand/skin.config", "faces/ict_neutral.obj"])
def test_any_kind_of_input_gives_a_valid_glb(name, tmp_path):
    myoform("bake", public(name), "-o", tmp_path / "a.glb")
    assert errors_of(tmp_path / "a.glb") == []


def test_the_demo_leaves_a_valid_glb_and_the_validator_can_fail(tmp_path):
    myoform("demo", "-o", tmp_path)
    assert errors_of(tmp_path / "figure.glb") == []
    (tmp_path / "bad.glb").write_bytes((tmp_path / "figure.glb").read_bytes().replace(b"VEC4", b"VEC2"))
    assert errors_of(tmp_path / "bad.glb")


def test_a_gltf_input_keeps_its_materials_textures_and_uvs(tmp_path):
    source = public("gltf/KayKit_Mage.glb")
    myoform("bake", source, "--motion", public("bvh/bandai_walk.bvh"), "-o", tmp_path / "a.glb")

    def looks(path):
        document, binary = parts_of(path)

        def view(index):
            found = document["bufferViews"][index]
            return binary[found.get("byteOffset", 0) :][: found["byteLength"]]

        nodes = [node for node in document["nodes"] if "mesh" in node]
        primitives = [primitive for node in nodes for primitive in document["meshes"][node["mesh"]]["primitives"]]
        uvs = [view(document["accessors"][each["attributes"]["TEXCOORD_0"]]["bufferView"]) for each in primitives]
        images = [view(image["bufferView"]) for image in document["images"]]
        return document["materials"], document["textures"], images, uvs, [each["material"] for each in primitives]

    assert looks(tmp_path / "a.glb") == looks(source)


@pytest.fixture(scope="module")
def walk():
    """The options of a smiling walk, and what `eval` says of some of its frames."""
    options = [public("gltf/makehuman_arkit52.glb"), "--motion", public("bvh/bandai_walk.bvh")]
    options += ["--simplex", ROOT / "examples/arkit52.json", "--set", "jaw=0.6", "--set", "smileLeft=1"]
    return options, {frame: json.loads(myoform("eval", *options, "--frame", frame, "--json")) for frame in FRAMES}


def shown_vertices():
    (mesh,) = [each for each in bpy.context.scene.objects if each.type == "MESH" and len(each.data.vertices) > 1000]
    evaluated = mesh.evaluated_get(bpy.context.evaluated_depsgraph_get())
    points = np.empty((len(evaluated.data.vertices), 3), np.float32)
    evaluated.data.vertices.foreach_get("co", points.ravel())
    return points @ np.array(evaluated.matrix_world)[:3, :3].T + np.array(evaluated.matrix_world)[:3, 3]


@pytest.mark.parametrize("extension", ["glb", "abc", "bvh"])
def test_blender_shows_our_positions(walk, extension, tmp_path):
    (options, expected), path = walk, str(tmp_path / f"walk.{extension}")
    myoform("bake", *options, "--frames", "0:45", "-o", path)
    bpy.ops.wm.read_factory_settings(use_empty=True)
    bpy.context.scene.render.fps = 30
    if extension == "glb":
        assert errors_of(path) == []
        bpy.ops.import_scene.gltf(filepath=path)
        assert "jawOpen" in bpy.data.shape_keys[0].key_blocks
    elif extension == "abc":
        bpy.ops.wm.alembic_import(filepath=path, as_background_job=False)
    else:
        bpy.ops.import_anim.bvh(filepath=path)
    for frame, report in expected.items():
        # Blender starts a BVH at frame 1.
        bpy.context.scene.frame_set(frame + (extension == "bvh"))
        if extension == "bvh":
            armature, ours = bpy.context.object, [joint["position"] for joint in report["joints"]]
            found = [armature.matrix_world @ armature.pose.bones[joint["name"]].head for joint in report["joints"]]
        else:
            found, ours = shown_vertices(), report["meshes"][0]["positions"]
        # Blender's Z is up.
        assert np.abs(np.array(found)[:, [0, 2, 1]] * [1, 1, -1] - ours).max() < 1e-4 * 1.66


def cached(source, folder):
    myoform("bake", source, "-o", folder / "a.abc")
    bpy.ops.wm.read_factory_settings(use_empty=True)
    bpy.ops.wm.alembic_import(filepath=str(folder / "a.abc"), as_background_job=False)
    (mesh,) = bpy.data.meshes
    return mesh


def test_a_cache_keeps_hard_edges_and_smooth_ones(tmp_path):
    points = "v 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\nv 1 0 -1\nv 1 1 -1\n"
    for group, cosine in [(2, 1.0), (1, 0.5**0.5)]:
        (tmp_path / "a.obj").write_text(f"{points}s 1\nf 1 2 3 4\ns {group}\nf 2 5 6 3\n")
        mesh = cached(tmp_path / "a.obj", tmp_path)
        cosines = [
            mesh.corner_normals[at].vector.dot(face.normal) for face in mesh.polygons for at in face.loop_indices
        ]
        assert sorted(cosines) == pytest.approx([cosine] * 4 + [1] * 4, abs=1e-3)


def test_a_mirrored_mesh_faces_outwards_in_a_cache(tmp_path):
    np.array([[0, 0, 0], [0, 1, 0], [0, 0, 1]], "<f4").tofile(tmp_path / "a.bin")
    document = {
        "asset": {"version": "2.0"},
        "buffers": [{"uri": "a.bin", "byteLength": 36}],
        "bufferViews": [{"buffer": 0, "byteLength": 36}],
        "accessors": [{"bufferView": 0, "componentType": 5126, "count": 3, "type": "VEC3"}],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}}]}],
    }
    for side in (1, -1):
        (tmp_path / "a.gltf").write_text(json.dumps({**document, "nodes": [{"mesh": 0, "scale": [side, 1, 1]}]}))
        assert cached(tmp_path / "a.gltf", tmp_path).polygons[0].normal.x == side
