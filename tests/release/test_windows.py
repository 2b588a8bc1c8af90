"""Windows' files under Wine, which must give Linux's results."""

import json
import os
import shutil
import sys

import numpy as np
import pytest
from shipped import DIST, POSE, POSE_IN_C, POSE_IN_PYTHON, VERSION, assert_same, serving
from support import ROOT, run

COMPILER = [sys.executable, "-m", "ziglang", "cc", "-target", "x86_64-windows-gnu"]


@pytest.fixture(scope="module", autouse=True)
def wine(tmp_path_factory):
    prefix = tmp_path_factory.mktemp("wine")
    os.environ.update(WINEPREFIX=str(prefix), WINEDEBUG="-all")
    run("wineboot", "--init")
    system = prefix / "drive_c/windows/system32"
    run(*COMPILER, "-shared", ROOT / "tests/release/bcryptprimitives.c", "-o", system / "bcryptprimitives.dll")
    yield
    run("sh", "-c", "wineserver --kill || true")


@pytest.fixture
def program(unpacked):
    return ["wine", unpacked / f"myoform-{VERSION}-windows-x86_64/myoform.exe"]


def test_the_command_builds_edits_and_poses_the_demo(program, expected, tmp_path):
    folder = tmp_path / "Zoë 人物"
    run(*program, "demo", "-o", folder, LANG="C.UTF-8")
    run(*program, "level", "add", "figure.myo", "far", "--skip", "ik", cwd=folder, LANG="C.UTF-8")
    run(*program, "eval", "figure.myo", *POSE, "-o", "posed.obj", cwd=folder, LANG="C.UTF-8")
    assert_same((folder / "posed.obj").read_text(), expected)


def test_the_command_reads_fbx(program, command):
    words = ["eval", ROOT / "tests/data/formats/blender.fbx", "--time", 0.3, "--json"]
    theirs, ours = (json.loads(run(*own, *words))["meshes"][0]["positions"] for own in (program, [command]))
    assert ours and np.allclose(theirs, ours, atol=1e-5)


def test_the_viewer_serves_its_own_assets(program):
    with serving(*program) as read:
        assert len(read("three/build/three.core.js")) > 10**5


def test_c_programs_link_through_the_import_library(unpacked, figure, expected, tmp_path):
    sdk = unpacked / f"myoform-sdk-{VERSION}-windows-x86_64"
    shutil.copy(sdk / "bin/myoform.dll", tmp_path)
    for source in (sdk / "share/doc/myoform/examples/minimal.c", ROOT / "tests/abi/host.c"):
        run(*COMPILER, f"-I{sdk}/include", source, sdk / "lib/myoform.dll.lib", "-o", tmp_path / f"{source.stem}.exe")
    assert_same(run("wine", tmp_path / "minimal.exe", figure, *POSE_IN_C), expected)
    assert run("wine", tmp_path / "host.exe").strip() == "right"
    assert "which is right" in run("wine", sdk / "bin/myoform.exe", "doctor")


@pytest.fixture(scope="module")
def python(tmp_path_factory):
    """Windows' Python, with our wheel and Blender."""
    folder = tmp_path_factory.mktemp("windows") / "python"
    run("micromamba", "create", "--yes", "--prefix", folder, "--platform=win-64", "-c", "conda-forge", "python=3.11")
    pip = [sys.executable, "-m", "pip", "install", "--no-compile", "--platform=win_amd64", "--python-version=3.11"]
    # NumPy 2 calls functions of the C runtime that Wine 8 lacks.
    packages = ["numpy==1.26.4", "bpy==4.5.*", "pytest==8.4.2", "colorama", *DIST.glob("*win_amd64.whl")]
    run(*pip, "--only-binary=:all:", "-t", folder / "Lib/site-packages", *packages)
    return ["wine", folder / "python.exe"]


def test_the_wheel(python, figure, expected, tmp_path):
    (tmp_path / "pose.py").write_text(POSE_IN_PYTHON)
    assert_same(run(*python, tmp_path / "pose.py", figure), expected)


def test_the_blender_extension_passes_its_tests_of_combinations(python, unpacked):
    variables = {
        "MYOFORM_EXTENSION": DIST / f"myoform-blender-{VERSION}-windows-x64.zip",
        "MYOFORM_COMMAND": unpacked / f"myoform-{VERSION}-windows-x86_64/myoform.exe",
    }
    assert " passed" in run(
        *python, "../pytest_with_bpy.py", "test_combinations.py", cwd=ROOT / "tests/blender", **variables
    )
