"""The first steps of each user, from Linux's files."""

import json
import shutil
import sys

import pytest
from shipped import DIST, POSE_IN_C, POSE_IN_PYTHON, VERSION, assert_same, serving
from support import ROOT, run


@pytest.fixture
def sdk(unpacked):
    return unpacked / f"myoform-sdk-{VERSION}-linux-x86_64"


@pytest.mark.parametrize("in_sdk", [False, True])
def test_the_viewer_needs_no_cache_and_no_way_to_fetch(command, sdk, tmp_path, in_sdk):
    with serving(sdk / "bin/myoform" if in_sdk else command, PATH="/nowhere", XDG_CACHE_HOME=str(tmp_path)) as read:
        assert len(read("three/build/three.core.js")) > 10**5
        assert len(read("@mediapipe/hands/hand_landmark_full.tflite")) > 10**6


@pytest.mark.parametrize("is_static", [False, True])
def test_the_c_example_through_pkg_config(sdk, figure, expected, tmp_path, is_static):
    flags = run("pkg-config", "--cflags", "--libs", "--static", "myoform", PKG_CONFIG_PATH=sdk / "lib/pkgconfig")
    flags = flags.replace("-lmyoform", "-l:libmyoform.a") if is_static else f"{flags} -Wl,-rpath,{sdk}/lib"
    run("cc", sdk / "share/doc/myoform/examples/minimal.c", *flags.split(), "-o", tmp_path / "minimal")
    assert_same(run(tmp_path / "minimal", figure, *POSE_IN_C), expected)


def test_the_cmake_example_builds_and_the_doctor_finds_the_library(sdk, tmp_path):
    run("cmake", "-S", sdk / "share/doc/myoform/examples/cpp-host", "-B", tmp_path, f"-DCMAKE_PREFIX_PATH={sdk}")
    run("cmake", "--build", tmp_path)
    assert "which is right" in run(sdk / "bin/myoform", "doctor")


def test_pip_chooses_the_wheel(figure, expected, tmp_path):
    run(sys.executable, "-m", "pip", "install", "--no-deps", "--no-index", "-f", DIST, "-t", tmp_path, "myoform")
    assert_same(run(sys.executable, "-c", POSE_IN_PYTHON, figure, PYTHONPATH=tmp_path), expected)


def test_stored_rigs_open_and_lose_nothing_when_saved_again(command, tmp_path):
    stored = [*ROOT.glob("tests/data/rigs/*.myo"), *ROOT.glob("tests/data/released/*/*.myo")]
    assert len(stored) >= 2
    for path in stored:
        run(command, "compile", path, "-o", tmp_path / "again.myo")
        first, again = (json.loads(run(command, "eval", own, "--json")) for own in (path, tmp_path / "again.myo"))
        assert first["joints"] and first == again


def test_the_maya_sources_build_and_pass_with_the_sdk(unpacked, sdk, tmp_path):
    maya = unpacked / f"myoform-maya-{VERSION}-source"
    assert (maya / ".github/workflows/maya.yml").exists()
    for folder in ("tests/data", "tests/maya"):
        shutil.copytree(ROOT / folder, maya / folder)
    for file in ("Cargo.toml", "tests/support.py"):
        shutil.copy(ROOT / file, maya / file)
    assert " passed" in run(maya / "tests/maya/run", sdk, CARGO_TARGET_DIR=tmp_path)
