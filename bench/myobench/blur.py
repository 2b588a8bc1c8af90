"""The simplex solver beside Blur Studio's own build, used as a black box."""

import json
from pathlib import Path

import pysimplex

from .worker import Timing, best_of, external, nanoseconds, start

RUNS = {
    "simplex.sparse": ("production", "sparse"),
    "simplex.dense": ("production", "dense"),
    "simplex.10x": ("production_10x", "sparse"),
}


def simplex(case: str, folder: Path) -> Timing:
    rig, name = RUNS[case]
    source = external(f"golden/{rig}")
    definition = (source / "rig.json").read_text()
    run = next(run for run in json.loads((source / "cases.json").read_text())["runs"] if run["name"] == name)
    (folder / "rig.json").write_text(definition)
    (folder / "run.json").write_text(json.dumps(run))

    solver = pysimplex.PySimplex(definition)
    solver.exactSolve = True
    rows = [[float(value) for value in row] for row in run["inputs"]]
    first = solver.solve(rows[0])
    if any(abs(first[shape] - weight) > 1e-9 for shape, weight in run["outputs"][0]):
        raise SystemExit("simplex-solver's weights differ from the reference vectors")

    def solve_all() -> None:
        for row in rows:
            solver.solve(row)

    with start(case, folder) as worker:
        best = best_of({"ours": worker.timed(), "peer": lambda: nanoseconds(solve_all) / len(rows)})
    return Timing(best["ours"], best["peer"], worker.facts["note"])
