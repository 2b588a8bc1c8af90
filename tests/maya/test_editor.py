"""The face editor, worked with the pointer and the keyboard. Its pictures are left in the build folder."""

import itertools
import sys

import desktop
import myoform
import myoform_maya as tools
import numpy as np
import pytest
from maya import cmds
from maya.graph import new_scene
from numpy.testing import assert_allclose
from reference import tube
from scenes import one_undo_step

REST = tube(9, 8).points


@pytest.fixture(scope="module")
def application():
    return desktop.start_application()


@pytest.fixture
def user(application, maya, monkeypatch):
    # Qt only prints what a slot raises.
    raised = []
    monkeypatch.setattr(sys, "excepthook", lambda kind, error, trace: raised.append(error))
    user = desktop.User(tools.show_editor())
    yield user
    user.leave()
    assert not maya.jobs
    for error in raised:
        raise error


def listed(user, kind):
    return [row.text(0) for row in user.rows(user.window.lists[kind])]


def act(user, label):
    with one_undo_step():
        status = user.press(label)
    assert ": done." in status, status
    return status


def sculpt(user, host, offsets):
    act(user, "Extract")
    [shape] = host.children(*host.selected(), "mesh")
    cmds.sculpt(shape, wanted := host.points(shape, in_world=False) + offsets)
    act(user, "Commit")
    assert not [node for node in host.nodes("transform") if "sculpt" in node]
    return wanted


def test_a_whole_job_from_nothing_to_an_exported_rig(user, host, maya, tmp_path):
    window, sliders, mesh = user.window, user.window.lists["slider"], host.create_mesh(tube(9, 8))
    user.photograph("empty")
    assert "select the meshes" in user.press("New System")
    host.select(["|tube"])
    act(user, "New System")
    for name in ("smile_X", "jaw", "spare"):
        user.type(name, into=window.name)
        act(user, "Add Slider")

    before = maya.state()
    user.type("jaw", into=window.name)
    assert user.press("Add Slider").startswith("Nothing was changed") and maya.state() == before
    user.photograph("refused")
    user.type("", into=window.name)

    smile, jaw, both = (np.outer(np.exp(-((REST[:, 1] - at) ** 2) / 9), (0, 0.4, 0.2)) for at in (3, 9, 6))
    with one_undo_step():
        user.drag("smile_X", 1)
    assert host.get("tube_simplex.smile_X") == 1
    sculpt(user, host, smile)
    user.click_row(sliders, "jaw", times=2)
    sculpt(user, host, jaw)
    with one_undo_step():
        user.drag("smile_X", 0.5, release=False)
        assert_allclose(host.points(mesh), REST + jaw + smile / 2, atol=1e-5)
        user.release()
    user.drag("smile_X", 1)
    act(user, "Add at Pose")
    assert listed(user, "combo") == ["jaw_smile_X"]
    combined = sculpt(user, host, both)
    assert_allclose(host.points(mesh), combined, atol=1e-5)

    user.press("Zero All")
    user.click_row(sliders, "jaw", column=1, button=3)
    user.enter("0.5")
    act(user, "Add at Pose")
    sculpt(user, host, -both / 2)
    user.click_row(sliders, "spare")
    act(user, "Delete")
    user.click_row(sliders, "jaw")
    user.press("Rename")
    with one_undo_step():
        user.enter("open")
    assert "only 2 cm wide" in act(user, "Split")
    assert (listed(user, "slider"), listed(user, "combo")) == (
        ["open", "smile_L", "smile_R"],
        ["open_smile_L", "open_smile_R"],
    )
    cmds.undo()
    assert listed(user, "slider") == ["smile_X", "open"]
    cmds.redo()

    user.click_row(sliders, "smile_L", times=2)
    left = sculpt(user, host, smile * (REST[:, :1] > 0.1))
    assert "Mirrored" in act(user, "Mirror L to R")
    user.click_row(sliders, "smile_R", times=2)
    opposite = np.linalg.norm(REST[:, None] - REST * (-1, 1, 1), axis=2).argmin(axis=1)
    assert_allclose(host.points(mesh), left[opposite] * (-1, 1, 1), atol=1e-4)
    user.drag("open", 1)
    user.click_row(sliders, "open")
    user.type("chew", into=window.name)
    act(user, "Add Traversal")
    user.click_row(window.lists["traversal"], "chew", times=2)
    sculpt(user, host, both / 3)
    user.drag("smile_L", 0.7)
    user.photograph("job")

    for name in ("face.myo", "face.smpx"):
        maya.files.append(tmp_path / name)
        assert ": done." in user.press("Export...")
    instances = [
        myoform.Instance(myoform.Rig(myoform.Scene.load(tmp_path / name))) for name in ("face.myo", "face.smpx")
    ]
    for values in [(1, 1, 1), *np.random.default_rng(1).random((5, 3))]:
        host.put_numbers("tube_simplex.sliders", dict(enumerate(values)))
        for instance in instances:
            instance.set_sliders(dict(zip(["open", "smile_L", "smile_R"], values, strict=True)))
            instance.evaluate()
            assert_allclose(instance.points(0), host.points(mesh), atol=1e-5)
        assert np.abs(host.points(mesh) - REST).max() > 0.1

    new_scene().files.append(tmp_path / "face.smpx")
    assert listed(user, "slider") == []
    act(user, "Import...")
    assert listed(user, "traversal") == ["chew"]


def imported(user, maya, path, mesh, sculpts):
    scene = myoform.Scene()
    scene.add_mesh(mesh)
    myoform.Author(scene).infer(list(sculpts))
    myoform.Author(scene).set_sculpts(sculpts)
    scene.save(path)
    maya.files.append(path)
    assert ": done." in user.press("Import...")


def test_the_audit_finds_two_shapes_that_collide_and_goes_to_their_pose(user, host, maya, tmp_path):
    mesh = tube(25, 24)
    dent = np.exp(-((mesh.points[:, 1:2] - 6) ** 2) / 4) * mesh.points[:, 2:] * (0, 0, -1.4)
    sculpts = {
        name: mesh.points + dent * (side * mesh.points[:, 2:] > 0) for name, side in {"front": 1, "back": -1}.items()
    }
    imported(user, maya, tmp_path / "face.myo", mesh, sculpts)
    user.press("Audit")
    desktop.wait_for(lambda: user.window.status.text().startswith("Findings"))
    worst = user.rows(user.window.findings)[0].text(1)
    assert "it needs back_front" in worst
    user.click_row(user.window.findings, worst, times=2)
    assert list(host.numbers("face_simplex.sliders").values()) == [1, 1]
    user.photograph("audit")
    act(user, "Add at Pose")
    assert "before your last change" in user.window.findings.headerItem().text(1)


def test_with_1100_shapes_only_a_change_of_shapes_reads_them(user, host, maya, tmp_path):
    """Time in Maya goes into calls, so these are counted."""
    parts = ["brow", "lid", "cheek", "nose", "lip", "jaw", "chin", "neck", "ear", "tongue"]
    names = [part + way for part in parts for way in "ABCDEFGHIJ"]
    names += ["_".join(sorted(pair)) for pair in itertools.islice(itertools.combinations(names, 2), 0, 4000, 4)]
    random, window = np.random.default_rng(7), user.window
    imported(
        user,
        maya,
        tmp_path / "big.myo",
        tube(),
        {name: tube().points + random.normal(0, 0.01, (42, 3)) for name in names},
    )
    assert len(listed(user, "slider") + listed(user, "combo")) == 1100

    def calls(action):
        maya.calls.clear()
        action()
        return maya.calls["getAttr"] + maya.calls["setAttr"] + maya.calls["connectAttr"] + maya.calls["myoGetWeights"]

    assert calls(lambda: user.type("browb", into=window.search)) == 0
    assert listed(user, "slider") == ["browB"] and all("browB" in name for name in listed(user, "combo"))
    combo = listed(user, "combo")[0]
    assert calls(lambda: user.click_row(window.lists["combo"], combo, times=2)) < 50
    assert calls(lambda: user.drag("browB", 0.5)) < 100
    user.photograph("search")
    user.type("", into=window.search)
    user.click(window.only_active)
    assert listed(user, "combo") == [combo]
    user.type("extra", into=window.name)
    assert calls(lambda: act(user, "Add Slider")) < 100
    assert calls(lambda: act(user, "Extract")) < 100
    assert 1100 < calls(lambda: act(user, "Commit")) < 6 * 1100
