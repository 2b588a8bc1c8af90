"""Every public glTF and FBX goes through `bake`, and other readers compare what comes out with what went in."""

import json
from pathlib import Path

import bpy
import numpy as np
import pytest
from baking import errors_of, myoform, public
from mathutils.kdtree import KDTree
from support import DATA, run

# The poses that need dual quaternions, which glTF lacks, and how far each is off, as a fraction of the mesh's size.
EXCEPTIONS = {
    "maya_dual_quaternion.obj": 0.153,
    "maya_dual_quaternion_scale.obj": 0.137,
    "maya_dq_weights_10.obj": 0.0083,
    "maya_dq_weights_18.obj": 0.0437,
}
FPS = 24


def files(*extensions):
    found = [
        str(path.relative_to(DATA / "data")) for path in sorted(DATA.glob("data/**/*")) if path.suffix in extensions
    ]
    return found or ["absent"]


def baked(name, folder):
    """The GLB, after checking that the way through a rig file gives the same bytes."""
    myoform("bake", public(name), "-o", folder / "a.glb")
    myoform("compile", public(name), "-o", folder / "a.myo")
    myoform("bake", folder / "a.myo", "-o", folder / "b.glb")
    assert (folder / "a.glb").read_bytes() == (folder / "b.glb").read_bytes()
    return folder / "a.glb"


@pytest.mark.parametrize("name", files(".gltf", ".glb", ".vrm"))
def test_three_js_shows_a_gltf_the_same(name, tmp_path):
    output = baked(name, tmp_path)
    assert {error["code"] for error in errors_of(output)} <= {error["code"] for error in errors_of(public(name))}
    command = ["node", Path(__file__).with_name("compare.cjs"), public(name), output]
    found = json.loads(run(*command))
    assert found["surfaces"][0] and found["surfaces"][1] == found["surfaces"][0]
    assert found["clips"][1] == found["clips"][0]
    # Normals of eight bits are this far from unit length, which ours have.
    assert found["position"] < 1e-5 and found["normal"] < 5e-3, (found["position"], found["normal"])


def imported(operator, path, **options):
    bpy.ops.wm.read_factory_settings(use_empty=True)
    bpy.context.scene.render.fps = FPS
    operator(filepath=str(path), **options)
    return [each for each in bpy.context.scene.objects if each.type == "MESH" and each.data.polygons]


def import_glb(path):
    return imported(bpy.ops.import_scene.gltf, path, disable_bone_shape=True)


def shown_points(objects):
    graph = bpy.context.evaluated_depsgraph_get()
    posed = [each.evaluated_get(graph) for each in objects]
    return np.array([each.matrix_world @ vertex.co for each in posed for vertex in each.data.vertices])


def play(take, time):
    """Shows the clip of that name, or with none the first."""
    for key in (key for keys in bpy.data.shape_keys for key in keys.key_blocks):
        key.slider_min, key.slider_max = -10, 10
    for owner in [*bpy.data.objects, *bpy.data.shape_keys]:
        if data := owner.animation_data:
            strips = [track.strips[0] for track in data.nla_tracks if take in (None, track.name)]
            data.action, data.use_nla = (strips[0].action if strips else None), False
            if strips:
                data.action_slot = strips[0].action_slot
    bpy.context.scene.frame_set(int(time * FPS), subframe=time * FPS % 1)


def without_animation(path):
    content = path.read_bytes()
    path.write_bytes(content.replace(b'"animations":', b'"unanimated":'))
    return path


def gap(found, expected):
    """How far a point of either list is from the other, at most. Importers split and reorder vertices."""

    def farthest(points, others):
        tree = KDTree(len(others))
        for index, point in enumerate(others):
            tree.insert(point, index)
        tree.balance()
        return max(tree.find(point)[2] for point in points)

    return max(farthest(found, expected), farthest(expected, found))


def pairs():
    return json.loads((DATA / "data/fbx/pairs.json").read_text()) if DATA.exists() else [{"obj": "absent"}]


@pytest.mark.parametrize("pair", pairs(), ids=lambda pair: pair["obj"])
def test_blender_shows_an_fbx_where_its_exporter_did(pair, tmp_path):
    lines = public(f"fbx/{pair['obj']}").read_text().splitlines()
    expected = np.array([line.split()[1:4] for line in lines if line.startswith("v ")], float)
    source = public(f"fbx/{pair['fbx']}")
    myoform("bake", source, "-o", tmp_path / "a.glb")
    objects = import_glb(tmp_path / "a.glb" if pair["time"] is not None else without_animation(tmp_path / "a.glb"))
    play(pair["take"], pair["time"] or 0)
    # Blender's Z is up. Its own OBJ files are in metres, and Maya's in centimetres.
    found = shown_points(objects)[:, [0, 2, 1]] * [1, 1, -1] * (100 if "Maya" in pair["exporter"] else 1)
    assert gap(found, expected) / pair["size"] == pytest.approx(EXCEPTIONS.get(pair["obj"], 0), rel=0.01, abs=2e-5)


def corners(objects):
    """Each corner of the undeformed meshes, in their own space: its point, and what it looks like."""
    found = []
    for each in objects:
        mesh, slots = each.data, each.material_slots
        for face in mesh.polygons:
            material = slots[face.material_index].material if slots else None
            for corner in face.loop_indices:
                uvs = [number for layer in mesh.uv_layers for number in layer.uv[corner].vector]
                vectors = [np.array(mesh.corner_normals[corner].vector), np.array(face.normal)]
                found.append(
                    (np.array(mesh.vertices[mesh.loops[corner].vertex_index].co), *vectors, uvs, looks(material))
                )
    return found


def looks(material):
    """Its name and its hue. Blender leaves out an FBX's diffuse factor, by which Maya darkens the colour."""
    return material and (
        material.name,
        np.round(np.divide(material.diffuse_color[:3], sum(material.diffuse_color[:3])), 3).tolist(),
    )


@pytest.mark.parametrize("name", files(".fbx"))
def test_blender_finds_the_surface_of_an_fbx_in_a_valid_glb(name, tmp_path):
    output = baked(name, tmp_path)
    assert errors_of(output) == []
    expected = corners(imported(bpy.ops.wm.fbx_import, public(name)))
    # Without its skins, the importer leaves a mesh in its own space. It turns that from Y up to Z up.
    output.write_bytes(output.read_bytes().replace(b'"skin":', b'"skim":'))
    found = corners(import_glb(output))
    assert bool(found) == bool(expected)
    tree, turn = KDTree(len(expected)), lambda vector: vector[[0, 2, 1]] * [1, 1, -1]
    for index, corner in enumerate(expected):
        tree.insert(corner[0], index)
    tree.balance()
    for point, normal, facing, uvs, material in found:
        near = [expected[index] for _, index, _ in tree.find_range(turn(point), 1e-5 * (1 + np.abs(point).max()))]
        near = [other for other in near if other[4] == material and np.allclose(other[3], uvs, atol=1e-5)]
        assert any(other[1] @ turn(normal) > 0.999 and other[2] @ turn(facing) >= 0 for other in near), (
            point,
            material,
        )
