"""Reading motion capture beside pybvh."""

from pathlib import Path

import pybvh

from .worker import Timing, best_of, nanoseconds, start


def parse(case: str, folder: Path) -> Timing:
    with start(case, folder) as worker:

        def read() -> None:
            if pybvh.read_bvh_file(folder / "take.bvh").frame_count != worker.facts["frames"]:
                raise SystemExit("pybvh read another number of frames")

        best = best_of({"ours": worker.timed(), "peer": lambda: nanoseconds(read)})
    return Timing(best["ours"], best["peer"], worker.facts["note"])
