"""The page on shipping, as it is written."""

import json
import os
import shutil

import myoform
import numpy as np
import pytest
from support import PREFIX, code_blocks, external, run


@pytest.fixture
def folder(tmp_path):
    shutil.copy(external("data/gltf/makehuman_arkit52.glb"), tmp_path / "hero.glb")
    (tmp_path / "takes").mkdir()
    shutil.copy(external("data/bvh/bandai_walk.bvh"), tmp_path / "takes/walk.bvh")
    return tmp_path


def joints(scene, clip, time):
    instance = myoform.Instance(myoform.Rig(scene))
    instance.sample(time, clip)
    instance.evaluate()
    return dict(zip(scene.names("node"), instance.world_matrices()[:, :3, 3], strict=True))


def test_the_commands(folder):
    run(
        "bash", "-euc", "".join(code_blocks("shipping.md", "sh")), cwd=folder, PATH=f"{PREFIX}/bin:{os.environ['PATH']}"
    )
    [take] = json.loads((folder / "takes.json").read_text())
    assert take["errors"] == [] and take["foot_slide"] < 0.01 and len(take["match"]) > 15
    whole, far, plain = (myoform.Scene.load(folder / name) for name in ("hero.myo", "far.glb", "plain.glb"))
    assert plain.names("clip") == whole.names("clip") and plain.names("clip")[-2:] == ["walk_loop", "walk_mirrored"]
    assert not plain.mesh().shapes and len(far.mesh().skin.nodes) < len(whole.mesh().skin.nodes)
    first, last = (joints(plain, "walk_loop", time) for time in (0, plain.clip("walk_loop").end))
    assert all(np.allclose(first[name], last[name], atol=1e-4) for name in first)
    mirrored = joints(plain, "walk_mirrored", 0)
    assert np.allclose(first["LeftFoot"] * [-1, 1, 1], mirrored["RightFoot"], atol=1e-3)


def test_the_python_example(folder, monkeypatch):
    monkeypatch.chdir(folder)
    names = {}
    exec("".join(code_blocks("shipping.md", "python")), names)
    errors = names["plain"].errors["shapes"]
    assert errors["rms"] < 0.7 * errors["plain_rms"]
    baked = myoform.Scene.load("plain.glb")
    assert not baked.mesh().shapes and baked.names("clip")[-1] == "walk_loop"
    wanted, found = (joints(scene, "walk_loop", 1) for scene in (names["scene"], baked))
    assert all(np.allclose(wanted[name], found[name], atol=1e-4) for name in wanted)


def test_a_broken_take_and_a_broken_limit_fail_a_build_and_stop_nothing(folder):
    (folder / "takes/cut.bvh").write_bytes((folder / "takes/walk.bvh").read_bytes()[:500])
    words = [PREFIX / "bin/myoform", "compile", "hero.glb", "--motion", "takes", "--report", "r.json", "-o", "a.myo"]
    assert "2 of the 2 takes" in run(*words, "--max-jump", 1, cwd=folder, code=1)
    cut, walk = json.loads((folder / "r.json").read_text())
    assert cut["frames"] == 0 and "cut.bvh" in cut["errors"][0] and "the limit is 1" in walk["errors"][0]
    assert myoform.Scene.load(folder / "a.myo").names("clip")[-1] == "walk"

    scene = myoform.Scene.load(folder / "hero.glb")
    takes = myoform.add_motions(scene, sorted((folder / "takes").iterdir()), max_jump=1)
    assert [take.frames for take in takes] == [0, walk["frames"]] and takes[1].errors == walk["errors"]
