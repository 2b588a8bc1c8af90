import json

import myoform
import myoform_maya as tools
import nodes
import numpy as np
import pytest
from maya.graph import new_scene
from nodes import Node
from numpy.testing import assert_allclose
from reference import random_matrix, rotation, tube
from scenes import add_target, limb, played, refused, shown

REST, TURNS = rotation((0.3, 0.2, 0.1)), {2: (0, 0, 1.2), 5: (0, 0, 1.0), 7: (0.9, 0.5, 0)}


def sparse_node():
    values = {"bones[3].boneRestMatrix": REST, "bones[3].boneAxis": (0, 1, 0)}
    return Node("myoInterpolator", values | {f"poses[{at}].poseMatrix[3]": REST @ rotation(TURNS[at]) for at in TURNS})


def weights(node, turn):
    parent = random_matrix(np.random.default_rng(6), scale=(2, 2))
    node.set("joints[3].jointParentMatrix", parent)
    node.set("joints[3].jointMatrix", parent @ REST @ rotation(turn))
    return [node.get(f"weights[{at}]") for at in TURNS]


@pytest.mark.parametrize(("measure", "by"), enumerate(["both", "swing"]))
def test_the_node_hits_its_poses_and_is_the_library_between_them(measure, by):
    node = sparse_node()
    node.set("measure", measure)
    assert_allclose([weights(node, turn) for turn in [*TURNS.values(), (0, 0, 0)]], np.eye(4, 3), atol=1e-9)
    poses = [[myoform.relative_rotation(rotation(turn))] for turn in [*TURNS.values(), (0.4, 0.3, 0.7)]]
    expected = myoform.Interpolator(poses[:3], rests=[(0, 0, 0, 1)], axes=[(0, 1, 0)], by=by).solve(poses[3])
    assert_allclose(weights(node, (0.4, 0.3, 0.7)), expected, atol=1e-9)
    assert node.reads("poses") == 1


def test_poses_that_coincide_warn_once_and_give_no_weight():
    node = sparse_node()
    assert weights(node, TURNS[2])[0] == pytest.approx(1)
    node.set("poses[5].poseMatrix[3]", REST @ rotation(TURNS[2]))
    assert weights(node, TURNS[2]) == weights(node, TURNS[7]) == [0, 0, 0]
    [warning] = nodes.messages()
    assert "must be at least 1" in warning


def test_a_new_node_is_silent():
    assert Node("myoInterpolator").get("weights[3]") == 0


def with_correctives(host):
    """The limb, with a shape for each of two poses of bone2, which is then animated through them."""
    mesh, joints = limb(host)
    shapes, [node] = host.add_deformer(mesh, "blendShape", "shapes"), tools.set_up_interpolator(["bone2"]).nodes
    for name, angle in {"half": 0.6, "bent": 1.3}.items():
        target = add_target(shapes, myoform.Shape.from_dense(name, tube().points * angle / 9))
        host.put(f"{joints[2]}.rotateX", angle, "angle")
        tools.add_pose(node, name, [f"{shapes}.weight[{target}]"])
    with refused(r'pose "again".*pose "bent"'):
        tools.add_pose(node, "again")
    host.put_keys(f"{joints[2]}.rotateX", [1, 3, 6], [0, 0.6, 1.3], "angle")
    return mesh, node


def test_the_command_sets_it_up_and_a_bake_keys_it(host):
    mesh, node = with_correctives(host)
    assert_allclose(host.vector(f"{node}.bones[0].boneAxis"), (0, 1, 0), atol=1e-9)
    found = [list(host.numbers("shapes.weight").values()) for _ in host.visit([1, 3, 6])]
    assert_allclose(found, np.eye(3, 2, -1), atol=1e-9)
    expected = played(host, mesh)
    tools.bake(1, 6)
    assert not host.nodes("myoInterpolator")
    assert_allclose(played(host, mesh), expected, atol=1e-9)


def test_it_goes_out_and_comes_back_and_drives_are_keyed(host, tmp_path):
    with_correctives(host)
    assert tools.export_rig(tmp_path / "rig.myo", ["tube"], frames=(1, 6)).worst_error < 1e-4
    scene = myoform.Scene.load(tmp_path / "rig.myo")
    assert [each.name for each in myoform.Correctives(scene).list()] == ["half", "bent"]
    drive = {"weight": "bent", "joints": [{"node": "bone1", "translation": [1, 0, 0]}]}
    scene.set_drivers(json.loads(scene.drivers()) | {"sliders": ["free"], "drives": [drive]})
    scene.save(tmp_path / "rig.myo")
    instance, expected = myoform.Instance(myoform.Rig(scene)), []
    for frame in range(1, 7):
        instance.sample(frame / 24)
        instance.evaluate()
        expected.append(instance.points())

    new_scene()
    report = tools.import_rig(tmp_path / "rig.myo", clip="take")
    assert host.nodes("myoInterpolator") and any("driven joints" in note for note in report.notes)
    assert_allclose(played(host, shown(host)[0]), expected, atol=1e-4)
