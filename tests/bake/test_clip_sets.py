"""Clip sets, levels and baked-down rigs, as other readers play them."""

import json
import shutil
from pathlib import Path

import bpy
import numpy as np
from baking import errors_of, myoform, public
from support import run
from test_readers import parts_of, shown_vertices

TAKES = ["bandai_walk", "cmu_16_27", "makehuman_walk1"]


def test_blender_and_three_js_play_each_take_of_a_baked_down_rig(tmp_path):
    (tmp_path / "takes").mkdir()
    for take in TAKES:
        shutil.copy(public(f"bvh/{take}.bvh"), tmp_path / "takes")
    rig, plain, output = tmp_path / "a.myo", tmp_path / "plain.myo", tmp_path / "a.glb"
    myoform("compile", public("gltf/CesiumMan.glb"), "--motion", tmp_path / "takes", "--root-motion", "-o", rig)
    myoform("clip", "remove", rig, 0)
    myoform("decompose", rig, "--skin", "dqs", "--joints", 4, "-o", plain)
    myoform("compile", plain, "-o", output)
    document = parts_of(output)[0]
    assert errors_of(output) == [] and len(document["meshes"]) == 1
    assert [each["name"] for each in document["animations"]] == TAKES

    command = ["node", Path(__file__).with_name("compare.cjs"), output, output]
    lengths = json.loads(run(*command))["clips"][0]
    clips = json.loads(myoform("clip", "list", plain, "--json"))
    assert np.allclose(lengths, [clip["end"] for clip in clips], atol=1e-5)

    bpy.ops.wm.read_factory_settings(use_empty=True)
    bpy.context.scene.render.fps = 120
    bpy.ops.import_scene.gltf(filepath=str(output))
    (armature,) = [each for each in bpy.data.objects if each.type == "ARMATURE"]
    for take in TAKES:
        armature.animation_data.action = bpy.data.actions[take]
        armature.animation_data.action_slot = bpy.data.actions[take].slots[0]
        bpy.context.scene.frame_set(60)
        ours = json.loads(myoform("eval", plain, "--clip", take, "--time", 0.5, "--json"))["meshes"][0]["positions"]
        assert np.abs(shown_vertices()[:, [0, 2, 1]] * [1, 1, -1] - ours).max() < 1e-3, take


def test_a_level_and_animation_alone_are_valid(tmp_path):
    rig = tmp_path / "a.myo"
    myoform("compile", public("gltf/KayKit_Mage.glb"), "-o", rig)
    myoform("level", "add", rig, "far", "--without-mesh", "*Hat*", "--without-joint", "*wrist*")
    for name, options in {"whole": [], "far": ["--level", "far"], "bare": ["--no-mesh"]}.items():
        myoform("bake", rig, "--clip", 0, *options, "-o", tmp_path / f"{name}.glb")
        assert errors_of(tmp_path / f"{name}.glb") == [], name
    whole, far, bare = (parts_of(tmp_path / f"{name}.glb")[0] for name in ("whole", "far", "bare"))
    assert len(far["meshes"]) == len(whole["meshes"]) - 1 and not {"meshes", "images"} & set(bare)
    assert len(bare["animations"][0]["channels"]) == len(whole["animations"][0]["channels"])
