"""Builds and starts the C++ hosts of `bench/hosts`."""

import subprocess
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from .worker import PROGRAM, Timing, Worker, best_of

LIBRARY = PROGRAM.with_name("libmyoform.a")


def build(
    name: str, folder: Path, flags: Sequence[str] = (), library: Path = LIBRARY, include: Path = Path("include")
) -> Path:
    host, source = folder / name, f"bench/hosts/{name}.cpp"
    command = ["c++", "-std=c++17", "-O2", f"-I{include}", source, *flags, str(library), "-pthread", "-ldl"]
    subprocess.run([*command, "-o", host], check=True)
    return host


@contextmanager
def started(host: Path, *arguments: str | Path) -> Iterator[Worker]:
    with subprocess.Popen([host, *arguments], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        yield Worker(process, host.parent)


def race(host: Path, *arguments: str | Path, passes: tuple[str, str] = ("ours", "peer")) -> Timing:
    """For a host that holds both sides."""
    with started(host, *arguments) as worker:
        best = best_of({name: worker.timed(name) for name in passes})
    return Timing(best[passes[0]], best[passes[1]], worker.facts["note"])


def write_workload(case: str, folder: Path) -> None:
    """Has the Rust worker leave a case's files in `folder`, and time nothing."""
    subprocess.run([PROGRAM, case, folder], stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, check=True)
