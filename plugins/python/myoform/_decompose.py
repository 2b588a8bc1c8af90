"""Bakes a rig down to linear skinning."""

import ctypes
import json
from dataclasses import dataclass
from typing import Any

from ._library import blob, index, lib
from ._scene import Scene


@dataclass(frozen=True)
class Decomposed:
    """The new scene, how many joints it has gained, and sentences on what was changed.

    `errors` has an entry for each set of frames, such as "shapes" or "other poses", as `myoform decompose --json`
    prints it.
    """

    scene: Scene
    joints: int
    errors: dict[str, dict[str, Any]]
    notes: tuple[str, ...]


def decompose(source: Scene, joints: int, *, influences: int = 4) -> Decomposed:
    """Makes a scene with linear skinning and no shapes that deforms like `source`, with up to `joints` more joints."""
    report: dict[str, Any] = {}

    def create(handle: "ctypes._CArgObject") -> None:
        report.update(json.loads(blob(lib.myo_scene_decompose, source, index(joints), index(influences), handle)))

    with source._lock:
        scene = Scene.__new__(Scene)._open(create)
    return Decomposed(scene, report["joints"], {own["frames"]: own for own in report["errors"]}, tuple(report["notes"]))
