"""Runs the command and the Khronos validator."""

import json
import os

from support import external, run

VALIDATE = """
const bytes = new Uint8Array(require("fs").readFileSync(process.argv[1]));
const beside = async (uri) => require("fs").readFileSync(require("path").join(process.argv[1], "..", decodeURI(uri)));
require("gltf-validator")
  .validateBytes(bytes, { maxIssues: 0, externalResourceFunction: beside })
  .then((report) => console.log(JSON.stringify(report.issues)));
"""


def public(name):
    return external(f"data/{name}")


def myoform(*words):
    return run(os.environ["MYOFORM"], *words)


def errors_of(path):
    issues = json.loads(run("node", "-e", VALIDATE, path))
    assert not issues["truncated"]
    return [issue for issue in issues["messages"] if issue["severity"] == 0]
