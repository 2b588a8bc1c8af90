"""Runs our half of a case in the Rust worker, and interleaves it with a peer."""

import json
import os
import subprocess
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

TARGET = Path(os.environ["CARGO_TARGET_DIR"])
PROGRAM = TARGET / "release" / "myoform-bench"

# Runs a batch of calls and returns the nanoseconds that each took.
Pass = Callable[[], float]


class Skipped(Exception):
    """The case cannot run on this machine, for the reason given."""


@dataclass(frozen=True)
class Timing:
    """Nanoseconds per call."""

    ours: float
    peer: float
    note: str


def external(path: str) -> Path:
    """A path in the reference data, which is kept outside the repository."""
    found = Path(os.environ.get("MYOFORM_DATA", "../shared")) / path
    if not found.exists():
        raise Skipped(f"the reference data {path} is absent")
    return found


class Worker:
    def __init__(self, process: "subprocess.Popen[str]", folder: Path) -> None:
        self.process, self.folder = process, folder
        self.facts: dict[str, Any] = json.loads(self.answer())

    def answer(self) -> str:
        line = self.process.stdout.readline() if self.process.stdout else ""
        if not line:
            raise SystemExit("the worker failed; its message is above")
        return line

    def timed(self, name: str = "ours") -> Pass:
        def run() -> float:
            print(name, file=self.process.stdin, flush=True)
            return float(self.answer())

        return run

    def array(self, name: str, dtype: DTypeLike, *shape: int) -> NDArray[Any]:
        return np.fromfile(self.folder / name, dtype).reshape(shape or -1)


@contextmanager
def start(case: str, folder: Path) -> Iterator[Worker]:
    with subprocess.Popen([PROGRAM, case, folder], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        yield Worker(process, folder)


def nanoseconds(call: Callable[[], object]) -> float:
    begin = time.perf_counter_ns()
    call()
    return time.perf_counter_ns() - begin


def best_of(passes: Mapping[str, Pass], seconds: float = 4.0, turn: float = 0.05) -> dict[str, float]:
    """Gives each pass the same turn, round after round, and keeps its best time."""
    best = dict.fromkeys(passes, float("inf"))
    end, rounds = time.monotonic() + seconds, 0
    while rounds < 5 or time.monotonic() < end:
        rounds += 1
        for name, run in passes.items():
            turn_end = time.monotonic() + turn
            while time.monotonic() < turn_end:
                best[name] = min(best[name], run())
    return best
