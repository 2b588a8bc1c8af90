"""Runs the command and the Khronos validator."""

import json
import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
DATA = Path(os.environ.get("MYOFORM_DATA", ROOT.parent / "shared")) / "data"
VALIDATE = """
const bytes = new Uint8Array(require("fs").readFileSync(process.argv[1]));
const beside = async (uri) => require("fs").readFileSync(require("path").join(process.argv[1], "..", decodeURI(uri)));
require("gltf-validator")
  .validateBytes(bytes, { maxIssues: 0, externalResourceFunction: beside })
  .then((report) => console.log(JSON.stringify(report.issues)));
"""


def public(name):
    if not DATA.exists():
        assert "CI" not in os.environ, "CI must have the reference data"
        pytest.skip("the reference data is absent")
    return DATA / name


def myoform(*words):
    done = subprocess.run([os.environ["MYOFORM"], *map(str, words)], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def errors_of(path):
    issues = json.loads(subprocess.run(["node", "-e", VALIDATE, path], stdout=subprocess.PIPE, check=True).stdout)
    assert not issues["truncated"]
    return [issue for issue in issues["messages"] if issue["severity"] == 0]
