"""The files of a release, and the job that each must do alike."""

import os
import re
import subprocess
import urllib.request
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import tomllib
from support import ROOT

DIST = Path(os.environ.get("MYOFORM_DIST", ROOT / "dist")).absolute()
VERSION = tomllib.loads((ROOT / "Cargo.toml").read_text())["workspace"]["package"]["version"]
EXPORTS = set((ROOT / "ffi/exports.txt").read_text().split())
# Each platform's name in the archives, in Blender and in a wheel, and its library.
PLATFORMS = {
    "linux-x86_64": ("linux-x64", "manylinux_2_28_x86_64", "libmyoform.so"),
    "windows-x86_64": ("windows-x64", "win_amd64", "myoform.dll"),
    "macos-aarch64": ("macos-arm64", "macosx_11_0_arm64", "libmyoform.dylib"),
    "macos-x86_64": ("macos-x64", "macosx_11_0_x86_64", "libmyoform.dylib"),
}
POSE = ["--time", 0.5, "--set", "smile=1", "--goal", "RightHand=-0.3,1.2,0.25"]
POSE_IN_C = [0.5, "smile", 1, "RightHand", -0.3, 1.2, 0.25]
POSE_IN_PYTHON = """
import sys, myoform
hero = myoform.Instance(myoform.Rig(myoform.Scene.load(sys.argv[1])))
hero.sample(0.5)
hero.set_sliders({"smile": 1})
hero.set_goal("RightHand", myoform.Goal((-0.3, 1.2, 0.25)))
hero.evaluate()
for point in hero.points():
    print("v", *point)
"""


def points(obj):
    return np.array(re.findall(r"(?m)^v (\S+) (\S+) (\S+)", obj), float)


def assert_same(obj, expected):
    found = points(obj)
    assert len(found) > 1000 and np.abs(found - expected[: len(found)]).max() < 1e-5


@contextmanager
def serving(*command, **variables):
    """Starts a viewer, and gives a function that reads its files."""
    words = [*map(str, command), "view", "--no-open", "--port", "0"]
    with subprocess.Popen(words, stdout=subprocess.PIPE, text=True, env=os.environ | variables) as viewer:
        try:
            address = viewer.stdout.readline().split("#")[0]
            direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
            yield lambda path: direct.open(address + path, timeout=30).read()
        finally:
            viewer.kill()
