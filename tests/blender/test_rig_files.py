"""Export to an engine, import, and motion capture."""

import os
import re
import subprocess
from pathlib import Path

import bpy
import numpy as np
import pytest
from figures import ARMS, reaching, with_elbow_corrective
from mathutils import Matrix
from scenes import (
    ROOT,
    activate,
    animate,
    blocks,
    distance,
    extension,
    film,
    ik_goal,
    keyframes,
    link,
    ops,
    shown,
    slide,
)
from support import external

FRAMES = [1, 6, 10]


@pytest.fixture(scope="session")
def host(tmp_path_factory):
    """The C++ sample, linked to the library in the installed extension."""
    folder = tmp_path_factory.mktemp("host")
    library = Path(extension().base.library.myoform.__file__).with_name("libmyoform.so")
    (folder / "libmyoform.so.1").symlink_to(library)
    source, flags = ROOT / "examples/cpp-host/main.cpp", [f"-I{ROOT}/include", "-pthread", f"-Wl,-rpath,{folder}"]
    subprocess.run(
        [os.environ.get("CXX", "c++"), "-std=c++17", source, library, *flags, "-o", folder / "host"], check=True
    )

    def run(path, frame, *options):
        seconds = repr(frame / bpy.context.scene.render.fps)
        subprocess.run([folder / "host", path, folder / "out.obj", "--time", seconds, *options], check=True)
        return np.array(
            [line.split()[1:] for line in (folder / "out.obj").read_text().splitlines() if line[0] == "v"], float
        )

    return run


def millimetres(printed):
    return float(re.findall(r"worst vertex is ([\d.]+) mm", printed)[-1])


@pytest.mark.parametrize("figure", ["human_with_ik", "rigify_with_ik"])
def test_the_sample_host_shows_what_blender_did_and_import_builds_it_back(request, figure, host, tmp_path, capfd):
    body = request.getfixturevalue(figure)
    rig, path = body.parent, str(tmp_path / "hero.myo")
    hand = ARMS["rig_id" in rig.data][2]
    reaching(body)
    with_elbow_corrective(body)
    ops.add_obstacle(kind="CAPSULE")
    body.modifiers.new("Smooth", "SUBSURF").quality = 1
    ops.export_rig(filepath=path)
    printed = capfd.readouterr().out
    assert 'Dropped: modifier "Smooth"' in printed and ("bendy bones" in printed) == ("rig_id" in rig.data)
    assert body.modifiers["Smooth"].show_viewport
    body.modifiers["Smooth"].show_viewport = False
    expected = film(body, FRAMES)
    size = np.ptp(expected[0], axis=0).max()
    error = distance([host(path, frame) for frame in FRAMES], expected)
    assert error < 1e-4 * size and error < millimetres(printed) / 1000 + 1e-6 < 1e-4 * size

    # The engine has the IK too, and the obstacle.
    scene = extension().base.library.myoform.Scene.load(path)
    assert hand in scene.names("handle") and '"name":"elbow"' in scene.drivers() and "capsule" in scene.ik()
    assert distance(host(path, 10, "--goal", f"{hand}=0.4,-0.2,1.5"), expected[-1]) > 0.1

    spheres = len(rig.myoform.ik.spheres.objects)
    bpy.ops.wm.read_homefile(use_empty=True)
    ops.import_rig(filepath=path)
    body, reported = bpy.data.objects["Body"], millimetres(capfd.readouterr().out) / 1000
    assert distance(film(body, FRAMES), expected) < reported + error + 1e-6 < 1e-3 * size
    own = body.parent.myoform.ik
    assert len(own.spheres.objects) == spheres and own.obstacles[0].kind == "CAPSULE"
    assert body.myoform.mesh.system.myoform.system.sliders["elbow"].armature == body.parent
    ops.switch_to_ik(bone=hand)
    goal = ik_goal(body.parent, hand)
    goal.location.z += 0.1
    assert distance(shown(body), expected[-1]) > 0.05
    assert distance(body.parent.pose.bones[hand].head, goal.location) < 1e-3


@pytest.mark.parametrize("kind", ["still", "keyed", "own system"])
def test_sliders_leave_alone_a_mesh_that_only_has_keys_of_their_names(tube, kind, host, tmp_path, capfd):
    teeth, path = link("Teeth", tube.data.copy()), str(tmp_path / "tube.myo")
    teeth.location.x = 1
    if kind != "still":
        animate(teeth.data.shape_keys.key_blocks["swell"], "value", {1: 1.0, 10: 0.3})
    if kind == "own system":
        activate(teeth)
        ops.build()
    activate(tube)
    ops.build()
    animate(tube.myoform.mesh.system, '["swell"]', {1: 0.0, 10: 1.0})
    teeth.parent = tube.parent
    expected = np.concatenate([film(each, FRAMES) for each in (tube, teeth)], axis=1)
    ops.export_rig(filepath=path)
    assert 'Renamed: the shape keys of "Teeth"' in capfd.readouterr().out
    assert distance([host(path, frame) for frame in FRAMES], expected) < 1e-5


def test_shear_props_mush_and_several_actions(tube, host, tmp_path):
    rig, path = tube.parent, str(tmp_path / "tube.myo")
    rig.location, rig.rotation_euler, rig.scale = (1, 2, 0), (0.2, 0, 1), (0.5, 0.5, 0.5)
    ops.build()
    ops.add_deformer()
    animate(tube.myoform.mesh.system, '["swell"]', {1: 0.0, 10: 1.0})
    own = tube.myoform.mesh
    own.method, own.blend_group, own.use_mush, own.mush_group, own.mush_iterations = (
        "BLENDED",
        "upper",
        True,
        "lower",
        4,
    )
    bpy.ops.mesh.primitive_cube_add(size=0.2)
    prop = bpy.context.object
    prop.parent, prop.parent_type, prop.parent_bone = rig, "BONE", "tip"
    activate(tube)

    def both(frames):
        return np.concatenate([film(bpy.data.objects[name], frames) for name in ("Body", "Cube")], axis=1)

    walk, expected = rig.animation_data.action, both(FRAMES)
    rig.animation_data.action = None
    animate(rig.pose.bones["upper"], "scale", {1: (1, 1, 1), 10: (0.7, 1.4, 1.1)})
    rig.animation_data.action.name, sheared = "squash", both(FRAMES)
    ops.export_rig(filepath=path)
    assert distance([host(path, frame) for frame in FRAMES], sheared) < 1e-5

    extension().base.animation.assign(rig, walk)
    rig.pose.bones["upper"].scale = 1, 1, 1
    ops.export_rig(filepath=path, all_actions=True)
    assert rig.animation_data.action == walk and distance(both(FRAMES), expected) < 1e-6
    bpy.ops.wm.read_homefile(use_empty=True)
    ops.import_rig(filepath=path)
    assert distance(both(FRAMES), expected) < 1e-5 and "squash" in bpy.data.actions
    own = bpy.data.objects["Body"].myoform.mesh
    assert (own.method, own.use_mush, own.mush_iterations) == ("BLENDED", True, 4) and own.mush_group


def test_what_is_dropped_shows_in_the_reported_error(tube, tmp_path, capfd):
    tube.modifiers.new("Push", "DISPLACE").strength = 0.02
    ops.export_rig(filepath=str(tmp_path / "tube.myo"))
    printed = capfd.readouterr().out
    assert 'Dropped: modifier "Push"' in printed and millimetres(printed) == pytest.approx(10, abs=0.1)


def test_an_import_reports_the_error_of_any_frame_of_any_clip(tube, tmp_path, capfd):
    rig, path = tube.parent, str(tmp_path / "tube.myo")
    walk, rig.animation_data.action = rig.animation_data.action, None
    # A stretched parent shears a bent child, which an imported bone cannot hold.
    animate(rig.pose.bones["lower"], "rotation_quaternion", {1: (0.9, 0.4, 0, 0), 40: (0.9, 0.4, 0, 0)})
    animate(rig.pose.bones["upper"], "scale", {15: (1, 1, 1), 16: (0.5, 1.6, 1), 17: (1, 1, 1)})
    rig.animation_data.action.name, rig.animation_data.action.use_fake_user = "squash", True
    extension().base.animation.assign(rig, walk)
    ops.export_rig(filepath=path, all_actions=True)
    bpy.ops.wm.read_homefile(use_empty=True)
    ops.import_rig(filepath=path)
    reported, body = millimetres(capfd.readouterr().out) / 1000, bpy.data.objects["Body"]

    myoform = extension().base.library.myoform
    instance = myoform.Instance(myoform.Rig(myoform.Scene.load(path)))
    instance.sample(16 / 24, "squash")
    instance.evaluate()
    extension().base.animation.assign(body.parent, bpy.data.actions["squash"])
    assert 1e-3 < distance(shown(body, 16), instance.points()) == pytest.approx(reported, abs=1e-5)


def test_a_file_in_other_axes_stands_up(human, tmp_path):
    myoform, expected = extension().base.library.myoform, shown(human, 12)
    myoform.Scene.load(external("data/gltf/makehuman_arkit52.glb")).save(tmp_path / "human.myo")
    bpy.ops.wm.read_homefile(use_empty=True)
    ops.import_rig(filepath=str(tmp_path / "human.myo"))
    imported = shown(bpy.context.object.children[0], 12)
    assert distance([imported.min(axis=0), imported.max(axis=0)], [expected.min(axis=0), expected.max(axis=0)]) < 1e-3


def test_a_damaged_file_is_named_and_leaves_nothing(tube, tmp_path):
    ops.export_rig(filepath=str(tmp_path / "tube.myo"))
    (tmp_path / "cut.myo").write_bytes((tmp_path / "tube.myo").read_bytes()[:-9])
    with pytest.raises(RuntimeError, match=r"cut\.myo"):
        ops.import_rig(filepath=str(tmp_path / "cut.myo"))
    with pytest.raises(RuntimeError, match="nowhere"):
        ops.export_rig(filepath=str(tmp_path / "nowhere/tube.myo"))
    assert len(bpy.data.objects) == 2 and not bpy.data.collections


@pytest.fixture
def walk(reference_data, tmp_path):
    """A second and a half of a CMU walk."""
    lines = external("data/bvh/cmu_12_01_walk.bvh").read_text().splitlines()
    first = next(number for number, line in enumerate(lines) if line.startswith("Frames"))
    (tmp_path / "walk.bvh").write_text("\n".join([*lines[:first], "Frames: 180", *lines[first + 1 : first + 182]]))
    return str(tmp_path / "walk.bvh")


@pytest.mark.parametrize("figure", ["human", "rigify"])
def test_retargeting_keys_the_controls_with_the_librarys_motion(walk, request, figure):
    body = request.getfixturevalue(figure)
    rig, parts = body.parent, extension()
    former, keys, joints = rig.animation_data.action, keyframes(rig), parts.skin.skeleton.Joints(rig)
    scene = parts.skin.description.simple_figure(bpy.context, rig, joints)
    clip = scene.retarget(parts.base.library.myoform.Scene.load(walk)).clip
    instance = parts.base.library.myoform.Instance(parts.base.library.myoform.Rig(scene))

    ops.retarget(filepath=walk, frame_start=5)
    assert rig.animation_data.action.name == "walk" and not any("ORG-" in path for path, _ in keyframes(rig))
    names = [
        *ARMS[figure == "rigify"],
        *(["ORG-foot.R", "ORG-spine.006"] if figure == "rigify" else ["RightFoot", "Head"]),
    ]
    meshes = []
    for frame in (5, 17, 35):
        meshes.append(shown(body, frame))
        instance.sample(scene.clip(clip).start + (frame - 5) / 24, clip)
        instance.evaluate()
        wanted = [instance.world_matrices()[joints.nodes[name], :3, 3] for name in names]
        assert distance([rig.matrix_world @ rig.pose.bones[name].head for name in names], wanted) < 1e-4
        assert abs(meshes[-1][:, 2].min()) < 0.04 and meshes[-1][:, 2].max() > 1.5
    assert distance(meshes[0].mean(axis=0), meshes[-1].mean(axis=0)) > 0.5
    parts.base.animation.assign(rig, former)
    assert keyframes(rig) == keys


def test_a_skeleton_that_cannot_be_matched_is_refused(walk, tube):
    rig = tube.parent
    keys = keyframes(rig)
    with pytest.raises(RuntimeError, match="upper"):
        ops.retarget(filepath=walk)
    assert keyframes(rig) == keys


def test_retargeting_shows_the_files_warnings(walk, human, capfd):
    Path(walk).write_text(Path(walk).read_text().replace("Frames: 180", "Frames: 200"))
    (warning,) = extension().base.library.myoform.Scene.load(walk).warnings
    ops.retarget(filepath=walk, clean=False)
    assert f"Warning: {warning}" in capfd.readouterr().out


def test_retargeting_takes_the_clip_that_is_named_and_lists_the_others(human, capfd):
    path = str(external("data/gltf/KayKit_Mage.glb"))
    motion = extension().base.library.myoform.Scene.load(path)
    names = motion.names("clip")
    ops.retarget(filepath=path, clean=False)
    assert f'"{names[1]}"' in capfd.readouterr().out
    first = film(human, FRAMES)
    ops.retarget(filepath=path, clean=False, clip=names[-1])
    assert human.parent.animation_data.action.name == names[-1] and "first of" not in capfd.readouterr().out
    assert distance(film(human, FRAMES), first) > 0.05
    with pytest.raises(RuntimeError, match=f'no clip "absent".*{names[0]}'):
        ops.retarget(filepath=path, clip="absent")


def dressed(body):
    """Gives the tube two UV maps, hard caps, and a material on each half. The first has a texture."""
    mesh, random = body.data, np.random.default_rng(1)
    for name in ("First", "Second"):
        mesh.uv_layers.new(name=name).uv.foreach_set("vector", random.random(2 * len(mesh.loops), np.float32))
    mesh.shade_smooth()
    mesh.set_sharp_from_angle(angle=1)
    for name, colour in [("Skin", (1, 1, 1, 1)), ("Cloth", (0.1, 0.2, 0.7, 1))]:
        mesh.materials.append(material := bpy.data.materials.new(name))
        material.use_nodes = True
        material.node_tree.nodes["Principled BSDF"].inputs["Base Color"].default_value = colour
    tree = mesh.materials[0].node_tree
    texture = tree.nodes.new("ShaderNodeTexImage")
    texture.image = bpy.data.images.new("Freckles", 4, 2)
    tree.links.new(texture.outputs[0], tree.nodes["Principled BSDF"].inputs["Base Color"])
    mesh.polygons.foreach_set("material_index", [face.center.z > 1 for face in mesh.polygons])


def uv_maps(mesh):
    return [extension().base.arrays.read(layer.uv, "vector", 2) for layer in mesh.uv_layers]


def test_a_rig_keeps_normals_uvs_and_materials(tube, tmp_path):
    def look(body):
        bpy.context.scene.frame_set(10)
        evaluated = body.evaluated_get(bpy.context.view_layer.depsgraph)
        normals = [evaluated.matrix_world.to_quaternion() @ each.vector for each in evaluated.data.corner_normals]
        return (
            normals,
            uv_maps(body.data),
            [body.data.materials[face.material_index].name for face in body.data.polygons],
        )

    dressed(tube)
    tube.rotation_euler.z = 0.7
    expected, before = look(tube), blocks()
    activate(tube.parent)
    bpy.ops.object.mode_set(mode="POSE")
    ops.export_rig(filepath=str(tmp_path / "tube.myo"))
    assert blocks() == before and bpy.context.mode == "POSE"
    bpy.ops.wm.read_homefile(use_empty=True)
    ops.import_rig(filepath=str(tmp_path / "tube.myo"))
    normals, uvs, materials = look(bpy.data.objects["Body"])
    assert distance(normals, expected[0]) < 5e-3 and distance(uvs, expected[1]) == 0 and materials == expected[2]
    colour = bpy.data.materials["Cloth"].node_tree.nodes["Principled BSDF"].inputs["Base Color"].default_value
    assert distance(colour, (0.1, 0.2, 0.7, 1)) < 1e-6 and bpy.data.images["Freckles"].size[:] == (4, 2)
    assert len(bpy.data.objects) == 2


def test_faces_that_blender_cannot_hold_cost_the_others_no_shading(tube, tmp_path):
    dressed(tube)
    ops.export_rig(filepath=str(tmp_path / "tube.myo"))
    myoform = extension().base.library.myoform
    scene = myoform.Scene()
    scene.set_materials(myoform.Scene.load(tmp_path / "tube.myo").materials())
    corners = [0, 0, 1, 0, 1, 2, 2, 1, 0, 1, 3, 2]
    points = [(0, 0, 0), (1, 0, 0), (0, 1, 0), (1, 1, 0)]
    scene.add_mesh(myoform.Mesh("Flat", points, face_sizes=[3] * 4, corners=corners))
    scene.set_shading(0, {"materials": [1, 0, 0, 1], "uv_sets": [[(index, 0) for index in range(12)]]})
    scene.save(tmp_path / "flat.myo")
    bpy.ops.wm.read_homefile(use_empty=True)
    notes, _ = extension().files.import_rig.load(bpy.context, str(tmp_path / "flat.myo"))
    data = bpy.data.objects["Flat"].data
    assert [data.materials[face.material_index].name for face in data.polygons] == ["Skin", "Cloth"]
    assert uv_maps(data)[-1][-3:, 0].tolist() == [9, 10, 11]
    assert 'Dropped: faces of "Flat" that repeat a vertex or another face (2)' in notes


@pytest.mark.parametrize("is_y_up", [False, True])
def test_an_smpx_comes_back_upright_with_its_uvs(tube, is_y_up, tmp_path):
    dressed(tube)
    if is_y_up:
        tube.data.transform(Matrix.Rotation(-np.pi / 2, 4, "X"), shape_keys=True)
        tube.rotation_euler.x = np.pi / 2
    ops.build()
    slide(tube, swell=1, lean=0.5)
    expected, uvs = shown(tube), uv_maps(tube.data)[0]
    for _ in range(2):
        ops.export_combinations(filepath=str(tmp_path / "face.smpx"))
        assert np.ptp(extension().base.library.myoform.Scene.load(tmp_path / "face.smpx").mesh().points[:, 1]) > 1.7
        bpy.ops.wm.read_homefile(use_empty=True)
        ops.import_combinations(filepath=str(tmp_path / "face.smpx"))
        slide(body := bpy.context.object, swell=1, lean=0.5)
        assert distance(shown(body), expected) < 1e-5 and distance(uv_maps(body.data)[0], uvs) == 0


def test_retargeting_names_the_constraints_that_it_turns_off(walk, human, capfd):
    constraints = human.parent.pose.bones["RightFoot"].constraints
    constraints.new("LIMIT_ROTATION").name = "Ankle"
    constraints.new("LIMIT_SCALE").enabled = False
    ops.retarget(filepath=walk, clean=False)
    assert 'Turn them on for other actions: "Ankle" of "RightFoot"\n' in capfd.readouterr().out


def test_an_export_names_a_missing_image(tube, tmp_path, capfd):
    dressed(tube)
    for is_missing in (False, True):
        if is_missing:
            image = bpy.data.images["Freckles"]
            image.source, image.filepath = "FILE", str(tmp_path / "gone.png")
        ops.export_rig(filepath=str(tmp_path / "tube.myo"))
        assert ('Dropped: missing image "Freckles" of "Body"' in capfd.readouterr().out) == is_missing
