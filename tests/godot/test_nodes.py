"""The nodes as a user meets them: in the demo, in the editor, and when something is wrong."""

import shutil

import bpy
import numpy as np
import pytest
from project import PROJECT, WORK, godot, script

TIME = 2.0


def check_demo(found):
    assert (found["problems"], found["ik"]) == ([], "") and found["distance"] < 1e-3
    assert {"sliders/smile", "sliders/jawOpen"} <= set(found["sliders"])
    weights = found["weights"]
    assert found["smile"] == weights["smile"] == 1 and weights["jawOpen_smile"] == weights["jawOpen"] > 0.3


def test_the_demo_runs_and_both_deformers_draw_it(package):
    pictures = [str(WORK / name) for name in ("godot.png", "myoform.png")]
    check_demo(script("demo", {"time": TIME, "pictures": pictures}))
    by_godot, by_us = (np.array(bpy.data.images.load(path).pixels).reshape(-1, 4) for path in pictures)
    changed = np.abs(by_godot - by_us).max(axis=1) > 0.1
    # Only where dual quaternions differ, and not in the shading of a whole figure.
    assert by_godot[:, 0].std() > 0.1 and 0 < changed.mean() < 0.01


def test_it_runs_in_the_editor_follows_a_reimport_and_saves_nothing_of_its_own(package):
    edited = shutil.copytree(PROJECT, WORK / "edited")
    given = {"time": TIME, "copy": "res://copy.tscn", "replacement": "res://driven.glb"}
    options = ["--headless", "--editor", "res://demo.tscn"]
    # An editor that a script ends does not free its own windows.
    found = script("demo", given, *options, project=edited, allowed=["at exit"])
    check_demo(found)
    assert found["reimported"] == pytest.approx(2, abs=0.01)
    saved = (edited / "copy.tscn").read_text()
    assert found["deformed"] == 2 and "deformer = 1" in saved and "ArrayMesh" not in saved and "last_mod" not in saved


def test_ik_tracks_a_goal_and_keeps_out_of_the_body_and_obstacles(package):
    found = script("reaching", None, "--headless")
    for name in ("free", "turned"):
        assert found[name]["status"] == 0 and found[name]["distance"] < 1e-3
    for name in ("obstacle", "chest"):
        assert found[name]["status"] == 1 and found[name]["residual"] == pytest.approx(found[name]["distance"], 1e-3)
        assert found[name]["distance"] > 0.05
    assert found["turned"]["angle"] < 0.01
    assert found["is_shared"] and found["bulges"][0] > 0.2 and found["bulges"][1] == pytest.approx(0, abs=1e-6)


def test_each_mistake_is_a_warning(package):
    found = script("mistakes", None, "--headless")
    assert found["none"] == found["saved"] == ""
    for name, words in {
        "renamed": 'no bone "LeftFoot"',
        "rest": "has another rest",
        "other rig": "is not in the model",
        "no rig": "It has no rig",
        "empty rig": "empty",
        "no model": "Its model must be",
        "other mesh": "other blend shapes",
        "other vertices": "has no vertex at",
        "handle": 'no IK handle "Tail"',
        "no handles": "myoform ik setup",
        "goal": "weight",
        "misfit": "no longer fits the rig",
        "freed Skeleton3D 0": "is not in the model",
        "freed MeshInstance3D 1": "is not in the model",
        "freed MyoformCharacter 1": "It needs a MyoformCharacter",
    }.items():
        assert words in found[name], name


def test_a_missing_library_is_a_warning(package):
    copy = shutil.copytree(PROJECT, WORK / "without", ignore=shutil.ignore_patterns("libmyoform.so.1", "*.glb"))
    godots_own = ["dynamic library", "loading extension", "ERR_FILE_NOT_FOUND"]
    printed = godot("--headless", "--quit-after", 10, project=copy, allowed=godots_own)
    assert "Myoform's library is not loaded" in printed
