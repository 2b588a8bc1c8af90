"""The C ABI: what a call costs over the Rust one, a crowd in a C++ host, and points of doubles."""

import json
from pathlib import Path

import myoform
import numpy as np

from . import hosts
from .worker import Timing, best_of, external, start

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
    source, rig, rows = external("golden/production"), folder / "rig.myo", folder / "rows"
    crowd_rig((source / "rig.json").read_text()).save(rig)
    run = next(run for run in json.loads((source / "cases.json").read_text())["runs"] if run["name"] == "sparse")
    np.array(run["inputs"], np.float64).tofile(rows)
    return hosts.race(hosts.build("crowd", folder), rig, rows, passes=("far", "whole"))


def doubles(_: str, folder: Path) -> Timing:
    hosts.write_workload("skin.lbs.100k", folder)
    return hosts.race(hosts.build("doubles", folder), folder)
