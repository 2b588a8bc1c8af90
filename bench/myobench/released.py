"""Whole characters beside the first release's library, which is built from this repository's history."""

import subprocess
from pathlib import Path

from . import hosts
from .worker import TARGET, Skipped, Timing, best_of, external

COMMIT = "6d0e653"
SOURCE = TARGET / "bench-released"


def library() -> Path:
    built = SOURCE / "target/release/libmyoform.a"
    if not built.exists():
        archive = subprocess.run(["git", "archive", COMMIT], capture_output=True)
        if archive.returncode:
            raise Skipped(f"this checkout lacks the commit {COMMIT}")
        SOURCE.mkdir(exist_ok=True)
        subprocess.run(["tar", "-x", "-C", SOURCE], input=archive.stdout, check=True)
        build = "cargo build --quiet --locked --release --package=myoform-ffi --no-default-features --target-dir=target"
        subprocess.run(build.split(), cwd=SOURCE, check=True)
    return built


def whole(case: str, folder: Path) -> Timing:
    external("golden/production")
    name, other = case.removeprefix("whole."), folder / "released"
    other.mkdir()
    theirs = hosts.build("whole", other, library=library(), include=SOURCE / "include")
    hosts.write_workload("whole.files", folder)
    with hosts.started(hosts.build("whole", folder), folder, name) as ours, hosts.started(theirs, folder, name) as peer:
        best = best_of({"ours": ours.timed(name), "peer": peer.timed(name)})
    return Timing(best["ours"], best["peer"], ours.facts["note"])
