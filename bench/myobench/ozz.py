"""Poses and skinning beside ozz-animation, which must be installed under `OZZ_PREFIX` already."""

import os
import platform
from pathlib import Path

from . import hosts
from .worker import Skipped, Timing, external


def build(name: str, folder: Path) -> Path:
    prefix = Path(os.environ.get("OZZ_PREFIX", ""))
    if not (prefix / "include/ozz").is_dir():
        raise Skipped("OZZ_PREFIX names no installed ozz-animation")
    # Its mathematics is in its headers, so the host gets the same flags as its libraries should have.
    tuning = ["-O3", "-DNDEBUG", *(["-mavx2", "-mfma"] if platform.machine() == "x86_64" else [])]
    libraries = [f"-lozz_{part}" for part in ("animation_offline", "animation", "geometry", "base")]
    return hosts.build(name, folder, [*tuning, "-w", f"-I{prefix}/include", f"-L{prefix}/lib", *libraries])


def pose(case: str, folder: Path) -> Timing:
    external("data/characters/m2m_female.glb")
    host = build("ozz_pose", folder)
    hosts.write_workload("pose.files", folder)
    return hosts.race(host, folder / "rig.myo", case.removeprefix("pose."))


def skin(case: str, folder: Path) -> Timing:
    host, variant = build("ozz_skin", folder), case.removeprefix("skin.ozz.")
    hosts.write_workload("skin.lbs.small" if variant == "small" else "skin.lbs.normals", folder)
    return hosts.race(host, folder, variant)
