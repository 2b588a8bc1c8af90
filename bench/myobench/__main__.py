"""Times Myoform beside its peers, on the same input, interleaved, best of several."""

import argparse
import json
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from . import abi, author, blender, blur, decompose, drivers, mocap, momentum, mush, ozz, released, transfer, usd
from .worker import PROGRAM, Skipped, Timing, external


class Case(NamedTuple):
    name: str
    peer: str
    # The ratio to reach, or None for a case that is only informative.
    target: float | None
    run: Callable[[str, Path], Timing]


CASES = [
    Case("pose.play", "ozz", 2, ozz.pose),
    Case("pose.blend", "ozz", 2, ozz.pose),
    Case("pose.host", "ozz", 1.2, ozz.pose),
    Case("pose.feet", "ozz", 1.5, ozz.pose),
    Case("skin.ozz.points", "ozz", 2, ozz.skin),
    Case("skin.ozz.interleaved", "ozz", 1.4, ozz.skin),
    Case("skin.ozz.exact", "ozz", 1, ozz.skin),
    Case("skin.ozz.small", "ozz", 1.3, ozz.skin),
    Case("skin.doubles", "packed floats", 0.65, abi.doubles),
    Case("skin.lbs.100k", "usd-core LBS", 9, usd.skin),
    Case("skin.lbs.real", "usd-core LBS", 9, usd.skin),
    Case("skin.lbs.1m", "usd-core LBS", None, usd.skin),
    Case("skin.lbs.shuffled", "usd-core LBS", 4.5, usd.skin),
    Case("skin.lbs.avx2", "usd-core LBS", 9, usd.skin),
    Case("skin.lbs.normals", "usd-core LBS", None, usd.skin),
    Case("skin.dqs.100k", "usd-core DQS", 16, usd.skin),
    Case("skin.dqs.scaled", "usd-core DQS", 13, usd.skin),
    Case("skin.dqs.shuffled", "usd-core DQS", None, usd.skin),
    Case("skin.threads", "one thread", 1.5, usd.skin),
    Case("shapes.face", "usd-core", 3.3, usd.shapes),
    Case("shapes.changing", "usd-core", None, usd.shapes),
    Case("shapes.10x", "usd-core", None, usd.shapes),
    Case("simplex.sparse", "simplex-solver", 140, blur.simplex),
    Case("simplex.dense", "simplex-solver", 28, blur.simplex),
    Case("simplex.10x", "simplex-solver", 100, blur.simplex),
    Case("drivers.interpolators", "our skinning", 4, drivers.beside_skinning),
    Case("drivers.drives", "our skinning", None, drivers.beside_skinning),
    Case("ik.reach", "Momentum", 20, momentum.ik),
    Case("ik.dressing", "Momentum", 12, momentum.ik),
    Case("ik.track", "Momentum", 30, momentum.ik),
    Case("retarget.clean", "Momentum", 2, momentum.retarget),
    Case("mush.100k", "Blender", 10, mush.smooth),
    Case("blender.face", "Blender", 40, blender.frame),
    Case("blender.skin", "Blender", 3, blender.frame),
    Case("blender.rigify", "Blender", 0.8, blender.frame),
    Case("blender.rigify_ik", "Blender", 0.4, blender.frame),
    Case("blender.subdivided", "Blender", None, blender.frame),
    Case("whole.character", "first release", 1.5, released.whole),
    Case("whole.far", "first release", 8, released.whole),
    Case("whole.instances", "first release", None, released.whole),
    Case("abi.lbs", "the Rust call", 0.953, abi.overhead),
    Case("abi.dqs", "the Rust call", 0.953, abi.overhead),
    Case("abi.crowd", "the whole rig", None, abi.crowd),
    Case("author.build", "parsing alone", 0.5, author.build),
    Case("transfer.shapes", "SciPy", 5, transfer.shapes),
    Case("transfer.weights", "libigl, SciPy", 5, transfer.weights),
    Case("transfer.10x.shapes", "ten transfers", 1, transfer.growth),
    Case("transfer.16x.vertices", "16 transfers", None, transfer.growth),
    Case("transfer.16x.fit", "16 transfers", None, transfer.growth),
    Case("transfer.10x.weights", "ten transfers", None, transfer.growth),
    Case("decompose.face", "Dem Bones", 10, decompose.face),
    Case("bvh.parse", "pybvh", 10, mocap.parse),
]
# Cases that print a table of their own from this part of the reference data.
TABLES = {
    "course.rigs": "data/skin-config",
    "course.ik": "data/skin-config",
    "whole.rigs": "",
    "author.edits": "golden",
    "ik.impossible": "data/gltf/makehuman_arkit52.glb",
}
# Cases that make their own input and print their own lines.
STANDALONE = ["load.growth", "viewer.drag", "deformers.compare"]
NAME_WIDTH = 1 + max(len(name) for name in [*(case.name for case in CASES), *TABLES])


def row(case: Case, timing: Timing) -> str:
    ratio = timing.peer / timing.ours
    verdict = "" if case.target is None else f"{case.target:g}x {'met' if ratio >= case.target else 'SHORT'}"
    times = f"{timing.ours / 1e3:>11.1f}{timing.peer / 1e3:>12.1f}"
    return f"{case.name:<{NAME_WIDTH}}{case.peer:<16}{times}{ratio:>8.2f}x  {verdict:<13}{timing.note}"


def main() -> None:
    parser = argparse.ArgumentParser(prog="bench/run", description=__doc__)
    parser.add_argument("--only", metavar="PREFIX", default="", help="run the cases whose names start with this")
    parser.add_argument("--json", action="store_true", help="print nanoseconds per call; tables go to standard error")
    args = parser.parse_args()
    cases = [case for case in CASES if case.name.startswith(args.only)]
    tables = [name for name in TABLES if name.startswith(args.only)]
    standalone = [name for name in STANDALONE if name.startswith(args.only)]
    if not cases and not tables and not standalone:
        parser.error(f"no case starts with {args.only!r}")
    table = sys.stderr if args.json else sys.stdout

    results = []
    if cases:
        print(f"{'case':<{NAME_WIDTH}}{'peer':<16}{'ours, µs':>11}{'peer, µs':>12}{'ratio':>9}  target", file=table)
    for case in cases:
        try:
            with tempfile.TemporaryDirectory() as folder:
                timing = case.run(case.name, Path(folder))
        except Skipped as reason:
            print(f"{case.name:<{NAME_WIDTH}}skipped: {reason}", file=table)
            continue
        print(row(case, timing), file=table, flush=True)
        results.append({"case": case.name, "peer": case.peer, "ours_ns": timing.ours, "peer_ns": timing.peer})
    for name in tables:
        try:
            subprocess.run([PROGRAM, name, external(TABLES[name])], stdout=table, check=True)
        except Skipped as reason:
            print(f"{name:<{NAME_WIDTH}}skipped: {reason}", file=table)
    for name in standalone:
        with tempfile.TemporaryDirectory() as folder:
            subprocess.run([PROGRAM, name, folder], stdout=table, check=True)
    if args.json:
        print(json.dumps(results, indent=1))


main()
