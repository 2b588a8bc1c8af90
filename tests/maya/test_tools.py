"""The Python package, on the stand-in."""

import json

import myoform
import myoform_maya as tools
import numpy as np
import pytest
from maya import cmds
from maya.graph import new_scene
from myoform_maya import _menu, _names, _rotations, _takeover
from numpy.linalg import norm
from numpy.testing import assert_allclose, assert_equal
from reference import face, rotation, translation, tube
from scenes import FRAMES, add_target, blur_face, limb, one_undo_step, played, reaching, refused, shown, world
from support import external


def test_names_cannot_be_read_as_paths_or_commands():
    assert [_names.legal(name, "mesh") for name in ['a:b|c"; *', "3é", ""]] == ["a_b_c____", "_3_", "mesh"]


def test_euler_angles_are_exact_in_gimbal_lock_and_never_flip():
    path = np.linspace((0, 0, 0), (7, np.pi, -9), 61)
    found = _rotations.xyz_angles([myoform.relative_rotation(rotation(angles)) for angles in path])
    assert_allclose([rotation(angles) for angles in found], [rotation(angles) for angles in path], atol=1e-7)
    assert_allclose(found[:30], path[:30], atol=1e-7)


def test_a_skin_is_converted_and_restored(host, maya):
    mesh, _ = limb(host)
    host.connect("|rig.worldMatrix[0]", "skin.bindPreMatrix[2]")
    host.add_link("skin", "owner", "|rig")
    host.add_text("skin", "author", "someone")
    cmds.addAttr("skin", longName="cached", dataType="matrix")
    for attribute, value in {
        "useComponentsMatrix": 1,
        "bindMethod": 3,
        "dropoff[2]": 4.5,
        "blendWeights[7]": 0.5,
    }.items():
        host.put(f"skin.{attribute}", value)
    stock, before = played(host, mesh), maya.state()["skin"]
    for convert, kind in [(tools.convert_skin, "myoSkin"), (tools.restore_skin, "skinCluster")]:
        with one_undo_step():
            report = convert("tube")
        after = maya.state()["skin"]
        assert (report.nodes, after["kind"], after["inputs"]) == (["skin"], kind, before["inputs"])
        assert before["values"].items() <= after["values"].items()
        assert report.notes == ["skin.cached was dropped, with any connection."] * (kind == "myoSkin")
        assert report.worst_error < 1e-5
        assert_allclose(played(host, mesh), stock, atol=1e-5)


def test_converting_takes_as_many_calls_for_any_mesh(host):
    counts = []
    for surface in (tube(), tube(400, 250)):
        maya = new_scene()
        with host.unrecorded():
            limb(host, surface)
            host.put_weights("skin.blendWeights", range(0, len(surface.points), 2), 0.5)
            maya.calls.clear()
            assert tools.convert_skin("tube").worst_error < 1e-5
        counts.append(dict(maya.calls))
    assert len(surface.points) == 100_000 and counts[0] == counts[1]


def test_the_menu_acts_on_the_selection_and_shows_a_refusal(host, maya):
    limb(host)
    _menu.create()
    host.select(["|tube", "|rig"])
    before = maya.state()
    maya.menus["Convert skinCluster"](False)
    assert maya.state() == before and "expected one mesh" in maya.shown.pop()
    host.select(["|tube"])
    with one_undo_step():
        maya.menus["Convert skinCluster"](False)
    assert host.kind("skin") == "myoSkin" and "Made skin" in maya.shown.pop()


def test_deformers_come_in_their_order_whatever_the_history_says(host):
    mesh, _ = limb(host)
    tools.add_mush(mesh)
    tools.create_face([mesh])
    assert host.deformers(mesh) == ["tube_shapes", "skin", "tube_mush"]


@pytest.mark.parametrize(
    ("plug", "value", "message"),
    [
        ("useComponents", 1, "it uses components"),
        ("relativeSpaceMode", 1, "relative space"),
        ("weightList[3].weights[6]", 0.5, "do not add up to 1"),
        # The stand-in's skinCluster stays linear, so this stands for any difference that is not known in advance.
        ("skinningMethod", 1, "it would move tubeShape by"),
    ],
)
def test_a_skin_that_would_change_is_left_alone(host, plug, value, message):
    limb(host)
    host.put(f"skin.{plug}", value)
    with refused(message):
        tools.convert_skin("skin")


@pytest.mark.parametrize("follows_scale", [False, True])
def test_a_rigid_dual_quaternion_skin_is_told_that_scale_will_count(host, tmp_path, follows_scale):
    limb(host)
    host.put("skin.skinningMethod", 1)
    host.put("skin.dqsSupportNonRigid", follows_scale)
    for report in (tools.export_rig(tmp_path / "rig.myo", ["tube"]), tools.convert_skin("skin", tolerance=1)):
        assert any("dqsSupportNonRigid" in note for note in report.notes) != follows_scale


def test_the_wrong_node_is_named(host, maya):
    _, joints = limb(host)
    for call, message in [
        (lambda: tools.convert_skin("bone0"), "expected one mesh"),
        (lambda: tools.restore_skin("tube"), "expected one myoSkin"),
        (lambda: tools.take_over("skin"), "it is a skinCluster, not a simplex_maya"),
        (lambda: tools.extract_sculpt("tube"), "myoSimplex"),
        (lambda: tools.commit_sculpt("tube"), "not extracted"),
        (lambda: tools.set_up_ik([]), "at least one joint"),
        (lambda: tools.set_up_ik(joints[:1], poles=True), "two joints above"),
        (lambda: tools.export_rig("a.fbx", ["tube"]), "must end in"),
        (lambda: tools.export_rig("a.smpx", ["tube"]), "not a face"),
        (lambda: tools.import_rig("absent.myo"), "absent.myo"),
        (lambda: tools.bake(5, 1), "before the first"),
    ]:
        with refused(message):
            call()
    maya.node("skin").fields["is_referenced"] = True
    with refused("referenced"):
        tools.convert_skin("skin")


@pytest.mark.parametrize("is_exact", [True, False])
def test_takeover_keeps_the_mode_the_controls_and_every_mesh(host, monkeypatch, is_exact):
    monkeypatch.setattr(_takeover, "_POINTS_HELD", 400)
    meshes = blur_face(host, is_exact=is_exact)
    before = [played(host, mesh) for mesh in meshes]
    with one_undo_step():
        report = tools.take_over("blur")
    assert (host.nodes("simplex_maya"), host.nodes("myoSimplex")) == ([], report.nodes)
    assert report.worst_error < 1e-9
    assert_allclose([played(host, mesh) for mesh in meshes], before, atol=1e-9)
    assert list(host.aliases(report.nodes[0]).values()) == ["brow", "jaw", "smile"]


def test_takeover_refuses_a_face_that_would_change_unless_told(host):
    blur_face(host, face(["brow", "brow_n100", "jaw", "brow_n50_jaw_30"])[0])
    with refused(r"(?s)at the pose of brow_n50_jaw_30 a vertex moves by .*negative"):
        tools.take_over("blur")
    assert tools.take_over("blur", tolerance=np.inf).worst_error > 0.1


def test_takeover_says_when_blurs_plugin_is_still_needed(host):
    host.add_deformer(blur_face(host)[0], "basicBlendShape", "frozen")
    assert tools.take_over("blur").notes == ["The scene still needs Blur's plugin, for frozen."]


def test_takeover_would_notice_the_wrong_mode(host, monkeypatch):
    blur_face(host, is_exact=False)
    monkeypatch.setattr(tools._simplex, "MODES", (None, "smooth", "exact", "soft"))
    with refused("halfway to the pose of jaw_smile"):
        tools.take_over("blur")


def imported_face(host, folder):
    scene, sculpts = face()
    scene.save_smpx(folder / "face.smpx")
    with one_undo_step():
        report = tools.import_rig(folder / "face.smpx")
    assert report.worst_error < 1e-6
    return shown(host)[0], sculpts


def pose(host, **sliders):
    names = host.aliases("face_simplex").values()
    host.put_numbers("face_simplex.sliders", {index: sliders.get(name, 0) for index, name in enumerate(names)})


@pytest.mark.parametrize(
    ("sliders", "name"),
    [
        ({"smile": 1}, "smile"),
        ({"jaw": 1, "smile": 1}, "jaw_smile"),
        ({"brow": 1, "jaw": 1}, "brow_jaw"),
        ({"brow": 0.5, "smile": 1}, "brow_50_smile"),
        ({"jaw": -1}, "jaw_n100"),
    ],
)
def test_a_committed_sculpt_is_hit_and_the_others_stay(host, tmp_path, sliders, name):
    mesh, sculpts = imported_face(host, tmp_path)
    pose(host, **sliders)
    assert tools.extract_sculpt(mesh).nodes == [f"|{name}_sculpt"]
    [sculpt] = host.children(f"|{name}_sculpt", "mesh")
    assert_allclose(host.points(sculpt, in_world=False), host.points(mesh), atol=1e-5)
    assert host.points(sculpt)[:, 0].min() > host.points(mesh)[:, 0].max()
    sculpted = host.points(mesh) + np.random.default_rng(8).normal(0, 0.2, (42, 3))
    cmds.sculpt(sculpt, sculpted)
    pose(host)

    with one_undo_step():
        assert tools.commit_sculpt(f"{name}_sculpt").worst_error < 1e-4
    author = myoform.Author(tools._simplex.read("face_simplex"))
    for shape, expected in (sculpts | {name: sculpted}).items():
        pose(host, **author.pose(shape))
        assert_allclose(host.points(mesh), expected, atol=1e-4)


def test_a_face_goes_onto_a_skinned_mesh_and_out_again(host, tmp_path):
    mesh, _ = limb(host)
    scene, sculpts = face()
    scene.save_smpx(tmp_path / "face.smpx")
    with refused("0 meshes with shapes and its 72 vertices"), host.transaction(""):
        tools.import_rig(tmp_path / "face.smpx", onto=host.create_mesh(tube(9, 8)))
    tools.add_mush(mesh)
    tools.import_rig(tmp_path / "face.smpx", onto="tube")
    assert host.source("tube_mush.shapedGeometry[0]") == "tube_shapes.outputGeometry[0]"
    pose(host, jaw=0.6, smile=0.3)
    report = tools.export_rig(tmp_path / "out.smpx", ["tube"])
    assert report.worst_error < 1e-5
    assert report.notes[0] == "skin was dropped: an .smpx has no skin."
    written = myoform.Author(myoform.Scene.load(tmp_path / "out.smpx"))
    for name, expected in sculpts.items():
        assert_allclose(written.extract(name), expected, atol=1e-5)


@pytest.mark.parametrize("kind", ["sphere", "capsule", "floor"])
def test_baking_starts_from_the_live_pose_and_leaves_stock_nodes(host, maya, tmp_path, kind):
    mesh, joints, node, goal, _ = reaching(host)
    setup = json.loads(host.get(f"{node}.setup")) | {"spheres": [{"node": "bone2", "radius": 0.5}]}
    host.put(f"{node}.setup", json.dumps(setup))
    host.put(f"{node}.pushOut", True)
    free = host.points(mesh)
    host.place(
        tools.add_obstacle(node, kind).nodes[0],
        translation(world(host, joints[2]) - (0.3, 0.1, 0)) @ rotation((0, 0, -1.3)),
    )
    assert np.abs(host.points(mesh) - free).max() > 0.02
    face()[0].save_smpx(tmp_path / "face.smpx")
    tools.import_rig(tmp_path / "face.smpx", onto="tube")
    host.put_keys("face_simplex.sliders[2]", [1, 6], [0, 1])
    tools.convert_skin("tube")
    live, weights = played(host, mesh), [host.numbers("tube_shapes.weight") for _ in host.visit(FRAMES)]

    with one_undo_step():
        report = tools.bake(1, 6)
    assert not [each for each in maya.nodes() if each.kind.startswith("myo")]
    assert_allclose(host.points(mesh), live[0], atol=1e-4)
    assert_equal([host.numbers("tube_shapes.weight") for _ in host.visit(FRAMES)], weights)
    misses = [norm(world(host, joints[-1]) - world(host, goal)) for _ in host.visit(FRAMES)]
    assert report.notes == [f"{node}: the farthest that a goal is missed is {max(misses):.2g} cm."]
    assert misses[-1] < 0.01


def test_a_whole_rig_goes_out_and_comes_back(host, tmp_path):
    mesh, joints, *_ = reaching(host)
    scene = face()[0]
    scene.save_smpx(tmp_path / "face.smpx")
    tools.convert_skin("tube")
    tools.import_rig(tmp_path / "face.smpx", onto="tube")
    tools.add_mush("tube")
    scene.add_reader(myoform.PoseReader("brow", "swing", (0, 0, 0.5, 0.8), axis=(0, 1, 0), node=1, reference=0))
    tools._simplex.create_readers("face_simplex", scene, joints)
    extra = add_target("tube_shapes", myoform.Shape.from_dense("jaw", tube().points / 9))
    for plug, value in {"skin.skinningMethod": 2, "face_simplex.solveMode": 3, "tube_mush.envelope": 0.7}.items():
        host.put(plug, value)
    host.put_numbers("skin.blendWeights", {20: 0.5, 21: 1})
    host.put_numbers("tube_mush.weightList[0].weights", {20: 0.25})
    host.put("|rig.offsetParentMatrix", translation((1, 2, 3)) @ rotation((1, 2, 3)))
    host.put_keys(f"tube_shapes.weight[{extra}]", [1, 6], [1, 0])
    host.put_keys("face_simplex.sliders[1]", [1, 6], [0.2, 1])
    expected = played(host, mesh)

    report = tools.export_rig(tmp_path / "rig.myo", ["tube"], frames=(1, 6))
    assert report.worst_error < 1e-4
    written = myoform.Scene.load(tmp_path / "rig.myo")
    assert (written.names("handle"), written.names("reader")) == (["bone3"], ["brow"])
    assert written.nodes()[written.names("node").index("bone1")].rotation_form == "zxy"

    new_scene()
    with one_undo_step():
        assert tools.import_rig(tmp_path / "rig.myo", clip="take").worst_error < 1e-4
    assert all(host.nodes(kind) for kind in ("myoSkin", "myoMush", "myoSimplex", "myoIk"))
    assert_allclose(played(host, shown(host)[0]), expected, atol=1e-4)


def test_export_lists_what_it_drops_and_measures_the_loss(host, tmp_path):
    mesh, _ = limb(host)
    host.add_deformer(mesh, "cluster", "lump")
    report = tools.export_rig(tmp_path / "rig.myo", ["tube"])
    assert report.notes == ["lump, a cluster on tubeShape, was dropped."]
    assert report.worst_error == pytest.approx(0.5, abs=1e-4)


def test_export_reads_live_and_painted_targets_and_names_those_it_cannot_hold(host, maya, tmp_path):
    mesh, rest = host.create_mesh(tube()), tube().points
    node, offsets = host.add_deformer(mesh, "blendShape", "shapes"), np.random.default_rng(2).normal(size=(4, 42, 3))
    add_target(node, myoform.Shape("live", []))
    for name, deltas in zip(["painted", "muted", "tangent"], offsets[1:], strict=True):
        add_target(node, myoform.Shape.from_dense(name, deltas))
    assert host.get("shapes.targetDirectory[0].childIndices") == [0, 1, 2, 3]
    groups = "shapes.inputTarget[0].inputTargetGroup"
    cmds.sculpt(live := host.create_mesh(tube()), rest + offsets[0])
    host.connect(f"{live}.worldMesh[0]", f"{groups}[0].inputTargetItem[6000].inputGeomTarget")
    host.put("shapes.inputTarget[0].baseWeights[3]", 0.5)
    host.put(f"{groups}[1].targetWeights[5]", 0.25)
    host.put("shapes.targetVisibility[2]", False)
    host.put(f"{groups}[3].postDeformersMode", 1)
    host.put_keys("shapes.weight[1]", [1], [0])
    host.lock("shapes.weight[0]")
    before, steps = maya.state(), len(maya.undos)

    report = tools.export_rig(tmp_path / "rig.myo", [mesh])
    assert (maya.state(), len(maya.undos)) == (before, steps)
    assert [note.split(",")[0].split(". ")[0] for note in report.notes] == [
        "shapes: muted is muted",
        "shapes: tangent differs from Maya's",
    ]
    assert report.worst_error > 1
    offsets[:, 3] *= 0.5
    offsets[1, 5] *= 0.25
    offsets[2] = 0
    stage = myoform.Blendshapes(myoform.Scene.load(tmp_path / "rig.myo").mesh().shapes, 42)
    assert_allclose([stage.deform(weights, rest) for weights in np.eye(4)], rest + offsets, atol=1e-5)


@pytest.mark.parametrize("is_bound", [True, False])
def test_an_imported_skin_gets_a_bind_pose_only_if_it_stands_in_it(host, tmp_path, is_bound):
    _, joints = limb(host)
    host.put(f"{joints[1]}.rotateZ", 0 if is_bound else 1, "angle")
    tools.export_rig(tmp_path / "rig.myo", ["tube"])
    new_scene()
    notes = tools.import_rig(tmp_path / "rig.myo").notes
    assert host.source("tube_skin.bindPose") == ("bindPose.message" if is_bound else None)
    assert any("no bind pose" in note for note in notes) != is_bound


@pytest.mark.parametrize(("scale", "has_channels"), [((2, 2, 2), True), ((1, 2, 1), False)])
def test_a_joint_that_inherits_scale_as_unreals_do_has_channels_if_that_is_even(host, tmp_path, scale, has_channels):
    scene = myoform.Scene()
    below = myoform.Node("below", 0, translation=(0, 1, 0), rotation=(0, 0, 0.6, 0.8), inherit="componentwise")
    scene.add_nodes([myoform.Node("top", scale=scale), below])
    surface = tube()
    surface.node = 1
    scene.add_mesh(surface)
    scene.save(tmp_path / "rig.myo")
    assert tools.import_rig(tmp_path / "rig.myo").worst_error < 1e-5
    assert host.vector("|top|below.translate", "length").any() == has_channels


def test_in_betweens_go_in_and_out_as_maya_plays_them(host, tmp_path):
    recorded = json.loads(external("data/fbx/flat/maya_blend_inbetween.json").read_text())
    tools.import_rig(external(f"data/fbx/{recorded['source']}"))
    [mesh], [blendshape] = shown(host), host.nodes("blendShape")
    for case in recorded["cases"]:
        host.put_numbers(f"{blendshape}.weight", dict(enumerate(case["weights"])))
        tools.export_rig(tmp_path / "cube.myo", [mesh])
        exported = myoform.Instance(myoform.Rig(myoform.Scene.load(tmp_path / "cube.myo")))
        exported.evaluate()
        assert_allclose([host.points(mesh), exported.points(0)], [case["maya_positions"]] * 2, atol=1e-5)


@pytest.mark.parametrize(
    "name",
    [
        "fbx/maya_transformed_skin_7700_ascii.fbx",
        "fbx/maya_mixed_inherit_mode_7700_ascii.fbx",
        "fbx/maya_skinned_pivot_7700_ascii.fbx",
        "fbx/maya_rotation_order_7500_ascii.fbx",
        "fbx/maya_blend_inbetween_7500_ascii.fbx",
        "gltf/RiggedSimple.glb",
    ],
)
def test_other_peoples_files_play_as_in_the_library(host, name):
    path = external(f"data/{name}")
    scene = myoform.Scene.load(path)
    clip = 0 if scene.names("clip") else None
    assert tools.import_rig(path, clip=clip).worst_error < 1e-4
    instance = myoform.Instance(myoform.Rig(scene))
    for frame in host.visit([] if clip is None else [4]):
        instance.sample(frame / 24)
        instance.evaluate()
        for index, mesh in enumerate(shown(host)):
            assert_allclose(host.points(mesh), instance.points(index), atol=1e-4)
