"""`myoform simplex build` on a folder of sculpts, beside parsing them and nothing more."""

import os
import shutil
import subprocess
import time
from pathlib import Path

from .worker import PROGRAM, Timing, external, start


def build(case: str, folder: Path) -> Timing:
    definition = shutil.copy(external("golden/production/rig.json"), folder)
    command = [str(PROGRAM.with_name("myoform")), "simplex", "build", f"{folder}/sculpts", f"--definition={definition}"]
    builds, parses, peak = [], [], 0
    with start(case, folder) as worker:
        for _ in range(2):
            parses.append(worker.timed("parse")())
            begin = time.perf_counter_ns()
            process = subprocess.Popen([*command, "-o", folder / "rig.myo"], stdout=subprocess.DEVNULL)
            _, status, usage = os.wait4(process.pid, 0)
            builds.append(time.perf_counter_ns() - begin)
            if status != 0:
                raise SystemExit("the build failed; its message is above")
            peak = max(peak, usage.ru_maxrss)
    return Timing(min(builds), min(parses), f"{worker.facts['files']} files, at most {peak / 1024:.0f} MB")
