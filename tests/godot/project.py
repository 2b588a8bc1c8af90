"""A copy of the demo project with the add-on built into it, and the programs that work on it."""

import json
import os
import shutil
import subprocess
from pathlib import Path

from support import ROOT, run

HERE = Path(__file__).resolve().parent
SDK, WORK = Path(os.environ["MYOFORM_SDK"]), Path(os.environ["MYOFORM_GODOT_WORK"]).resolve()
PROJECT = WORK / "project"


def myoform(*words):
    return run(SDK / "bin/myoform", *words, cwd=WORK)


def godot(*words, project=PROJECT, allowed=()):
    """Returns what it prints, which must hold no error but those with one of the `allowed` phrases."""
    home = {f"XDG_{kind}_HOME": str(WORK / "home" / kind) for kind in ("CONFIG", "DATA", "CACHE")}
    command = [os.environ["GODOT"], "--path", project, "--audio-driver", "Dummy", *map(str, words)]
    output = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    done = subprocess.run(command, env=os.environ | home, timeout=240, **output)
    errors = [line for line in done.stdout.splitlines() if "ERROR" in line and not any(own in line for own in allowed)]
    (WORK / "godot.log").write_text(done.stdout)
    assert done.returncode == 0 and not errors, done.stdout[max(done.stdout.find("ERROR"), 0) :][:3000]
    return done.stdout


def script(name, given, *options, **settings):
    """Runs one of the scripts beside this file, which reads `given` and returns its findings."""
    (WORK / "given.json").write_text(json.dumps(given))
    (WORK / "found.json").unlink(missing_ok=True)
    godot(*options, "--script", f"res://tests/{name}.gd", "--", WORK, **settings)
    return json.loads((WORK / "found.json").read_text())


def create():
    shutil.rmtree(WORK, ignore_errors=True)
    built = shutil.ignore_patterns(".godot", "addons", "figure.glb*")
    shutil.copytree(ROOT / "plugins/godot/demo", PROJECT, ignore=built)
    shutil.copytree(HERE / "scripts", PROJECT / "tests")
    compiler = f"{os.environ.get('CC', 'cc')} -Wall -Wextra -Wpedantic -Wshadow -Werror"
    subprocess.run([ROOT / "plugins/godot/build_addon.py", "--sdk", SDK, "--cc", compiler, "-o", PROJECT], check=True)
