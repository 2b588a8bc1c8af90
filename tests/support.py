"""What the suites that cross languages share."""

import os
import re
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
TARGET = Path(os.environ.get("CARGO_TARGET_DIR", ROOT / "target")).absolute()
DATA = Path(os.environ.get("MYOFORM_DATA", ROOT.parent / "shared")).absolute()
PREFIX = TARGET / "installed"
# What `cargo test --workspace` builds, so that one build serves all the suites. `.ci/release` tries the release build.
BUILD = ["cargo", "build", "--locked", "--workspace", "--all-targets"]
# For the builds that only check packaging: optimising them would take minutes each.
QUICK = {"CARGO_TARGET_DIR": TARGET / "unoptimised", "CARGO_PROFILE_RELEASE_OPT_LEVEL": 0}
QUICK["CARGO_PROFILE_RELEASE_CODEGEN_UNITS"] = 16
FORMAT_1 = ROOT / "tests/data/rigs/format-1.myo"
WARNINGS = ["-Wall", "-Wextra", "-Wpedantic", "-Werror"]
SHARED = [f"-L{PREFIX}/lib", "-lmyoform", f"-Wl,-rpath,{PREFIX}/lib"]


def run(*command, cwd=ROOT, code=0, **variables):
    """Its standard output; or, if it is meant to fail, its standard error."""
    environment = os.environ | {name: str(value) for name, value in variables.items()}
    words = list(map(str, command))
    done = subprocess.run(words, cwd=cwd, env=environment, input="", capture_output=True, errors="replace")
    assert done.returncode == code, f"{command}\n{done.stdout[-2000:]}\n{done.stderr[-6000:]}"
    return done.stderr if code else done.stdout


def external(path):
    """A path in the reference data. Without it a test is skipped, or in CI fails."""
    found = DATA / path
    if not found.exists():
        (pytest.fail if "CI" in os.environ else pytest.skip)(f"the reference data {path} is absent")
    return found


def build(source, folder, *flags, include=PREFIX / "include"):
    compiler = ["cc", "-std=c99"] if source.suffix == ".c" else ["c++", "-std=c++17"]
    program = folder / source.stem
    run(*compiler, "-O1", "-g", *WARNINGS, f"-I{include}", source, "-o", program, *flags)
    return program


def code_blocks(page, language):
    blocks = re.findall(rf"^```{language}\n(.*?)^```", (ROOT / "docs" / page).read_text(), re.S | re.M)
    assert blocks
    return blocks
