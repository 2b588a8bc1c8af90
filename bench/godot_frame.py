#!/usr/bin/env python3
"""Measures the Godot add-on's frame cost and memory, and prints the tables of docs/godot.md.

It needs Linux, NumPy, a display or Xvfb, and an SDK from `cargo xtask install`. GODOT names a Godot of your own.
"""

import argparse
import importlib
import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

ROOT = Path(__file__).resolve().parent.parent
FRAMES = {
    "Godot alone, playing the baked clip": ["baked"],
    "With the rig, drawn by Godot": ["figure"],
    "And one moving IK goal": ["figure", "ik"],
    "With the rig, deformed by Myoform": ["figure", "ours"],
    "The 1,100-shape face, deformed by Myoform": ["face"],
}
MEMORY = {"Godot's blend shapes": "dense", "Myoform": "face"}
FACES = 5


def run(*words: object, folder: Path = ROOT) -> str:
    done = subprocess.run(list(map(str, words)), cwd=folder, capture_output=True, text=True)
    if done.returncode or "SCRIPT ERROR" in done.stderr or "MyoformCharacter:" in done.stderr:
        sys.exit(f"{words}\n{done.stdout[-2000:]}{done.stderr[-2000:]}")
    return done.stdout


def figure(command: Path, project: Path) -> None:
    """The demo's, with a pose that it reads, a driven joint and a twist joint."""
    for line in [
        "demo -o ../demo",
        "ik setup ../demo/figure.myo -o ../ik.json",
        "drivers pose ../demo/figure.myo elbow --rotate RightForeArm=0,110,0",
        "drivers add ../demo/figure.myo elbow --feed bulge=1",
        "drivers add ../demo/figure.myo jawOpen --rotate Head=-4,0,0",
        "drivers twist ../demo/figure.myo LeftForeArm --source LeftHand --share 0.5",
        "compile ../demo/figure.myo ../ik.json -o figure.glb",
        "bake figure.glb -o baked.glb",
    ]:
        run(command, *line.split(), folder=project)


def face(myoform: Any, project: Path) -> None:
    """150 sliders, 40 of them moving, and 950 combos of two. Each shape moves 1,000 of 20,000 vertices."""
    random = np.random.default_rng(3)
    points = np.array([(x / 200, y / 100, 0) for y, x in np.ndindex(100, 200)], np.float32)
    quads = np.add(np.arange(len(points)).reshape(-1, 200)[:-1, :-1].reshape(-1, 1), [0, 1, 201, 200])
    sliders = [f"s{index:03}x" for index in range(150)]
    pairs = random.choice(np.column_stack(np.triu_indices(len(sliders), 1)), 950, replace=False)
    shapes = []
    for name in sliders + [f"{sliders[first]}_{sliders[second]}" for first, second in pairs]:
        moved = np.argpartition(np.linalg.norm(points - random.choice(points), axis=1), 1000)[:1000]
        shapes.append(myoform.Shape(name, [myoform.Target(moved, random.uniform(-0.01, 0.01, (1000, 3)))]))
    surface = {"normals": [(0, 0, 1)] * len(points), "face_sizes": [4] * len(quads), "corners": quads.ravel()}
    scene = myoform.Scene()
    scene.add_mesh(myoform.Mesh("face", points, shapes=shapes, **surface))
    myoform.Author(scene).adopt_shapes(sliders=sliders, are_sculpts=False)
    keys = [myoform.Channel("slider", index, random.uniform(0.1, 1, 3), times=[0, 0.5, 1]) for index in range(40)]
    scene.add_clip(myoform.Clip("talk", keys, end=1))
    scene.save(project / "face.glb")
    myoform.bake(scene, project / "dense.glb")


def measure(godot: str, project: Path, kind: str, count: int, case: list[str]) -> Any:
    display = [] if kind == "frame" or "DISPLAY" in os.environ else ["xvfb-run", "--auto-servernum"]
    options = ["--headless"] if kind == "frame" else ["--resolution", "64x64"]
    script = ["--fixed-fps", 60, "--script", "godot_frame.gd", "--", kind, case[0], count, *case[1:]]
    printed = run(*display, godot, "--audio-driver", "Dummy", *options, *script, folder=project)
    return json.loads(printed.split("RESULT ")[1].splitlines()[0])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sdk", type=Path)
    sdk = parser.parse_args().sdk.resolve()
    os.environ["MYOFORM_LIBRARY"] = str(sdk / "lib/libmyoform.so")
    sys.path.append(str(ROOT / "plugins/python"))
    godot = run(ROOT / "tests/godot/godot").strip()
    with tempfile.TemporaryDirectory() as folder:
        project = Path(folder) / "project"
        run(ROOT / "plugins/godot/build_addon.py", "--sdk", sdk, "-o", project)
        for source in ("plugins/godot/demo/project.godot", "plugins/godot/demo/demo.tscn", "bench/godot_frame.gd"):
            shutil.copy(ROOT / source, project)
        figure(sdk / "bin/myoform", project)
        face(importlib.import_module("myoform"), project)
        run(godot, "--headless", "--import", folder=project)

        print("| A frame, in milliseconds | 1 character | 100 |\n|---|--:|--:|")
        for name, case in FRAMES.items():
            one, hundred = (measure(godot, project, "frame", count, case)[0] for count in (1, 100))
            print(f"| {name} | {one:.3g} | {hundred:.3g} |", flush=True)
        print("\n| The face, in MB | The first | Of that, mesh buffers | Each further one |\n|---|--:|--:|--:|")
        for name, file in MEMORY.items():
            none, one, several = np.array(measure(godot, project, "memory", FACES, [file])) / 1e6
            further = (several - one)[0] / (FACES - 1)
            print(f"| {name} | {(one - none)[0]:.0f} | {(one - none)[1]:.0f} | {further:.1f} |", flush=True)


if __name__ == "__main__":
    main()
