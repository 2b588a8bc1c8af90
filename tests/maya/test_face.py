"""Edits of a face, which must move Maya's connections along with the definition."""

import myoform
import myoform_maya as tools
import numpy as np
import pytest
from maya import cmds
from myoform_maya._editor.system import Item, System
from numpy.testing import assert_allclose
from reference import face, tube
from scenes import add_target, blur_face, limb, one_undo_step, played, refused

SHAPES = ["brow", "jaw", "smile_X", "smile_X_50", "jaw_smile_X", "brow_jaw"]


@pytest.fixture
def rigged(host, tmp_path):
    """A skinned face with keys, a control, a follower, a lock, a pose reader and a shape that drives something else."""
    mesh, joints = limb(host)
    scene = face(SHAPES)[0]
    scene.save_smpx(tmp_path / "face.smpx")
    tools.import_rig(tmp_path / "face.smpx", onto=mesh)
    scene.add_reader(myoform.PoseReader("jaw", "swing", (0, 0, 0.5, 0.8), axis=(0, 1, 0), node=1, reference=0))
    tools._simplex.create_readers("face_simplex", scene, joints)
    host.put_keys(f"{host.create('unitConversion', 'conversion')}.input", [1, 6], [0.2, 1])
    host.connect("conversion.output", "face_simplex.sliders[2]")
    host.connect(host.add_channel("|rig", "open", 0.4), "face_simplex.sliders[1]")
    host.connect("face_simplex.sliders[1]", host.add_channel("|rig", "follower", 0.0))
    wrinkle = scene.names("simplex_shape").index("smile_X")
    host.connect(f"face_simplex.weights[{wrinkle}]", host.add_channel("|rig", "wrinkle", 0.0))
    host.lock("face_simplex.sliders[0]")
    return mesh


def names(host, node):
    return sorted(host.aliases(node).values())


def test_deleting_a_slider_moves_the_others_with_all_that_they_have(host, rigged):
    before, wrinkle = played(host, rigged), host.get("rig.wrinkle")
    with one_undo_step():
        report = System("face_simplex").delete([Item("slider", "brow")])
    assert report.notes == ["These depended on it, and went too: brow_jaw."]
    assert host.aliases("face_simplex") == {"sliders[0]": "jaw", "sliders[1]": "smile_X"}
    assert host.indices("face_simplex.sliders") == [0, 1] and not host.is_locked("face_simplex.sliders[0]")
    assert names(host, "tube_shapes") == sorted(set(SHAPES) - {"brow", "brow_jaw"})
    assert host.get("tube_shapes.targetDirectory[0].childIndices") == host.indices("tube_shapes.weight")
    assert (host.get("rig.follower"), host.get("rig.wrinkle")) == (0.4, wrinkle)
    assert_allclose(played(host, rigged), before, atol=1e-5)


def test_what_a_deleted_slider_was_connected_to_is_named(rigged):
    notes = " ".join(tools.edit_face("tube", lambda author: author.delete("slider", "jaw")).notes)
    assert all(part in notes for part in ("|rig.open no longer drives", "|rig.follower followed", "reader of jaw was"))


def test_both_halves_of_a_split_keep_the_keys_and_a_second_split_has_its_own_width(host, rigged):
    before = played(host, rigged)
    with one_undo_step():
        assert System("face_simplex").split(1).notes == ["|rig.wrinkle is no longer driven: its shape is gone."]
    assert names(host, "face_simplex") == ["brow", "jaw", "smile_L", "smile_R"]
    assert_allclose(played(host, rigged), before, atol=1e-5)
    with refused("no slider has the word X"):
        System("face_simplex").split(1)

    rest = tube().points
    tools.edit_face("tube", lambda author: author.add_sculpts({"puff_X": np.add(rest, (0, 0, 0.1))}))
    System("face_simplex").split(0.1)
    left = tools._face.Face("face_simplex").author.extract("puff_L")
    assert_allclose((left - rest)[:, 2], 0.1 * (rest[:, 0] > 0), atol=1e-6)


def test_a_rename_keeps_the_animation_and_a_sculpt_that_is_under_way(host, rigged):
    before, [sculpt] = played(host, rigged), tools.extract_sculpt("tube", "jaw_smile_X").nodes
    with one_undo_step():
        tools.rename_in_face("tube", "slider", "jaw", "mouth")
    assert names(host, "tube_shapes") == sorted(name.replace("jaw", "mouth") for name in SHAPES)
    assert host.source("face_simplex.mouth") == "|rig.open"
    assert tools.commit_sculpt(sculpt).worst_error < 1e-5
    assert len(host.indices("tube_shapes.weight")) == len(SHAPES)
    assert_allclose(played(host, rigged), before, atol=1e-5)


@pytest.mark.parametrize("fault", ["follows", "painted"])
def test_a_refusal_after_the_wiring_has_changed_takes_all_of_it_back(host, rigged, fault):
    target = next(plug for plug, name in host.aliases("tube_shapes").items() if name == "jaw_smile_X")[len("weight") :]
    group = f"tube_shapes.inputTarget[0].inputTargetGroup{target}"
    if fault == "follows":
        host.connect(f"{host.create_mesh(tube())}.worldMesh[0]", f"{group}.inputTargetItem[6000].inputGeomTarget")
    else:
        host.put(f"{group}.targetWeights[0]", 0.5)

    def edit(author):
        author.delete("slider", "brow")
        author.add("slider", "cheek")
        author.set_sculpts({"jaw": tube().points * 1.1, "cheek": tube().points * 0.9})

    with refused(f"the target jaw_smile_X (is )?{fault}"):
        tools.edit_face(rigged, edit)


def test_a_taken_over_face_is_edited_on_all_its_meshes_through_its_controls(host):
    meshes = blur_face(host)
    [node] = tools.take_over("blur").nodes
    control = host.add_channel(host.create("transform", "control"), "brow", 0.0)
    host.connect(control, f"{node}.sliders[0]")
    System(node).go_to({"brow": 1, "smile": 0.5})
    assert host.get(control) == 1
    System(node).add_at_pose("")
    System(node).go_to({"jaw": 1})
    before = [host.points(mesh) for mesh in meshes]
    System(node).delete([Item("slider", "brow")])
    System(node).go_to({"jaw": 1})
    assert_allclose([host.points(mesh) for mesh in meshes], before, atol=1e-5)
    assert [len(host.indices(f"{each}.weight")) for each in host.nodes("blendShape")] == [5, 5]


def test_a_combo_keeps_its_sculpt_unless_a_change_is_carried_through(host, rigged):
    def combo():
        return tools._face.Face("face_simplex").author.extract("brow_jaw")

    before = combo()
    for carry_through in (False, True):
        [sculpt] = tools.extract_sculpt(rigged, "jaw").nodes
        [shape] = host.children(sculpt, "mesh")
        cmds.sculpt(shape, np.add(host.points(shape, in_world=False), (0, 0.1, 0)))
        tools.commit_sculpt(sculpt, carry_through=carry_through)
        assert_allclose(combo(), np.add(before, (0, 0.1 * carry_through, 0)), atol=1e-5)


def test_a_second_system_on_a_mesh_and_a_referenced_one_are_refused(host, maya, rigged):
    with refused("face_simplex shapes it already"):
        tools.create_face([host.find("tube")])
    other = host.create_mesh(tube())
    with refused("face_simplex shapes it already"):
        tools.create_face([other, rigged])
    with refused("neutral is Maya's own mesh"):
        tools.edit_face(rigged, lambda author: author.set_neutral(tube().points * 1.01))
    maya.node("face_simplex").fields["is_referenced"] = True
    with refused("referenced"):
        System("face_simplex").add_slider("more")


def test_targets_that_a_mesh_had_before_its_system_are_named_as_left_out(host, tmp_path):
    mesh = host.create_mesh(tube())
    node = host.add_deformer(mesh, "blendShape", "old")
    for index in range(10):
        add_target(node, myoform.Shape.from_dense(f"shape{index}", np.ones((42, 3))))
    [note] = tools.create_face([mesh]).notes
    assert note.startswith("The targets of old are not in the system")
    [note] = tools.export_rig(tmp_path / "face.smpx", [mesh]).notes
    assert note.endswith("shape6, shape7 and 2 more.")
