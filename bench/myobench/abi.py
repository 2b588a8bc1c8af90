"""The C ABI: what a call costs over the Rust one, and a crowd in a C++ host."""

import json
import subprocess
from pathlib import Path

import myoform
import numpy as np

from .worker import PROGRAM, Timing, Worker, best_of, external, start

JOINTS, FRAMES = 100, 31


def overhead(case: str, folder: Path) -> Timing:
    with start(f"skin.{case.removeprefix('abi.')}.100k", folder) as worker:
        best = best_of({"abi": worker.timed("abi"), "rust": worker.timed()})
    return Timing(best["abi"], best["rust"], f"{best['abi'] / best['rust'] - 1:+.1%}")


def crowd_rig(definition: str) -> myoform.Scene:
    """Ten chains of ten joints, all keyed. Its level keeps three of each chain, and the sliders' own shapes."""
    scene, rng, face = myoform.Scene(), np.random.default_rng(4), json.loads(definition)
    scene.add_nodes([myoform.Node("", node - 1 if node % 10 else None, (0, 0.1, 0)) for node in range(JOINTS)])
    turns = np.concatenate([rng.normal(0, 0.2, (JOINTS, FRAMES, 3)), np.ones((JOINTS, FRAMES, 1))], axis=2)
    turns /= np.linalg.norm(turns, axis=2, keepdims=True)
    channels = [myoform.Channel("quaternion", node, keys) for node, keys in enumerate(turns)]
    scene.add_clip(myoform.Clip("", channels, end=1.0, frame_time=1 / (FRAMES - 1)))
    scene.set_simplex(definition)
    own = [shape for slider in face["sliders"] for shape, _ in face["progressions"][slider["prog"]]["pairs"]]
    shapes = [face["shapes"][shape]["name"] for shape in own]
    scene.add_level(myoform.Level("far", nodes=range(2, JOINTS, 10), shapes=shapes))
    return scene


def crowd(_: str, folder: Path) -> Timing:
    source, rig, rows, host = external("golden/production"), folder / "rig.myo", folder / "rows", folder / "crowd"
    crowd_rig((source / "rig.json").read_text()).save(rig)
    run = next(run for run in json.loads((source / "cases.json").read_text())["runs"] if run["name"] == "sparse")
    np.array(run["inputs"], np.float64).tofile(rows)
    libraries = [str(PROGRAM.with_name("libmyoform.a")), "-pthread", "-ldl"]
    subprocess.run(["c++", "-std=c++17", "-O2", "-Iinclude", "bench/crowd.cpp", *libraries, "-o", host], check=True)
    with subprocess.Popen([host, rig, rows], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        worker = Worker(process, folder)
        best = best_of({"far": worker.timed("far"), "whole": worker.timed("whole")})
    return Timing(best["far"], best["whole"], "1,000 instances; ours is the far level")
