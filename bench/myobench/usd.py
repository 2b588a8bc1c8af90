"""Skinning and blendshapes beside usd-core.

USD deforms in place. Restoring its input is left out of its time, though reading the input is part of ours.
"""

from functools import partial
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pxr import Gf, UsdSkel, Vt

from . import makehuman
from .worker import Pass, Skipped, Timing, Worker, best_of, nanoseconds, start


def check(worker: Worker, points: Any) -> None:
    """The peer must be doing the same work."""
    error = np.abs(np.array(points) - worker.array("expected", np.float32, -1, 3)).max()
    if not error < 1e-4:
        raise SystemExit(f"usd-core's result is {error} from ours")


def padded_influences(worker: Worker) -> tuple[Any, Any, int]:
    """USD takes the same number of influences for every vertex."""
    counts = np.diff(worker.array("ends", np.int32), prepend=0)
    used = np.arange(counts.max()) < counts[:, None]
    joints, weights = np.zeros(used.shape, np.int32), np.zeros(used.shape, np.float32)
    joints[used], weights[used] = worker.array("joints", np.int32), worker.array("weights", np.float32)
    return Vt.IntArray.FromNumpy(joints.ravel()), Vt.FloatArray.FromNumpy(weights.ravel()), int(counts.max())


def skinning_pass(worker: Worker, method: str, single_precision: bool) -> Pass:
    points, normals = (worker.array(name, np.float32, -1, 3) for name in ("points", "normals"))
    rows = worker.array("matrices", np.float64, worker.facts["poses"], -1, 3, 4)
    last_row = np.broadcast_to([0.0, 0.0, 0.0, 1.0], (*rows.shape[:2], 1, 4))
    poses = np.concatenate([rows, last_row], axis=2).swapaxes(2, 3)  # To row vectors.
    influences = padded_influences(worker)
    suffix = "f" if single_precision else "d"

    def matrices(size: int, values: NDArray[Any]) -> tuple[Any, Any]:
        array = getattr(Vt, f"Matrix{size}{suffix}Array").FromNumpy(np.ascontiguousarray(values, suffix))
        return getattr(Gf, f"Matrix{size}{suffix}")(1), array

    def call(pose: NDArray[Any], verify: bool = False) -> float:
        result = Vt.Vec3fArray.FromNumpy(points)
        spent = nanoseconds(partial(UsdSkel.SkinPoints, method, *matrices(4, pose), *influences, result, True))
        if len(normals):
            turns = matrices(3, np.linalg.inv(pose[:, :3, :3]).swapaxes(1, 2))
            turned = Vt.Vec3fArray.FromNumpy(normals)
            spent += nanoseconds(partial(UsdSkel.SkinNormals, method, *turns, *influences, turned, True))
        if verify:
            check(worker, result)
        return spent

    call(poses[0], verify=True)
    return lambda: fmean(map(call, poses))


def skin(case: str, folder: Path) -> Timing:
    if case.endswith("real"):
        makehuman.write(folder / "makehuman.json")
    if case.endswith("avx2") and "avx2" not in Path("/proc/cpuinfo").read_text():
        raise Skipped("the processor has no AVX2")
    with start(case, folder) as worker:
        if case == "skin.threads":
            peers = {"alone": worker.timed("alone")}
        else:
            method = UsdSkel.Tokens.dualQuaternion if ".dqs." in case else UsdSkel.Tokens.classicLinear
            peers = {"single": skinning_pass(worker, method, True), "double": skinning_pass(worker, method, False)}
        best = best_of({"ours": worker.timed(), "copy": worker.timed("copy"), **peers})
    note = f"copy {best['copy'] / 1e3:.0f} µs, {worker.facts['note']}"
    return Timing(best["ours"], min(best[name] for name in peers), note)


def shapes(case: str, folder: Path) -> Timing:
    with start(case, folder) as worker:
        points = worker.array("points", np.float32, -1, 3)
        cuts = np.cumsum(worker.array("sizes", np.int32))[:-1]
        vertices = [Vt.IntArray.FromNumpy(part) for part in np.split(worker.array("vertices", np.int32), cuts)]
        deltas = [Vt.Vec3fArray.FromNumpy(part) for part in np.split(worker.array("deltas", np.float32, -1, 3), cuts)]
        poses = [
            [(float(weights[shape]), deltas[shape], vertices[shape]) for shape in np.flatnonzero(weights)]
            for weights in worker.array("weights", np.float64, worker.facts["poses"], -1)
        ]

        def call(active: list[tuple[float, Any, Any]], verify: bool = False) -> float:
            result = Vt.Vec3fArray.FromNumpy(points)
            spent = nanoseconds(lambda: [UsdSkel.ApplyBlendShape(*shape, result) for shape in active])
            if verify:
                check(worker, result)
            return spent

        call(poses[0], verify=True)
        best = best_of({"ours": worker.timed(), "peer": lambda: fmean(map(call, poses))})
    return Timing(best["ours"], best["peer"], worker.facts["note"])
