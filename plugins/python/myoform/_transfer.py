"""Carries shapes and skin weights from one scene's meshes to another's."""

import ctypes
import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

from ._library import blob, lib, text
from ._scene import Scene, json_text

Carry = Literal["auto", "shapes", "weights", "both"]
Method = Literal["vertices", "fit", "follow"]


@dataclass(frozen=True)
class TransferredMesh:
    """How many shapes a mesh got, how many vertices had their weights copied and how many inpainted, and the vertices
    whose match is poor, worst first.
    """

    name: str
    shapes: int
    copied: int
    inpainted: int
    poor: list[int]


@dataclass(frozen=True)
class Transferred:
    """The new scene, how the meshes were matched, the length on the target of one unit of the source, and sentences on
    what was guessed or left out and on where the match is poor.
    """

    scene: Scene
    method: Method
    scale: float
    meshes: tuple[TransferredMesh, ...]
    notes: tuple[str, ...]
    warnings: tuple[str, ...]


def transfer(
    source: Scene,
    target: Scene,
    *,
    landmarks: Sequence[Sequence[int]] | str = (),
    carry: Carry = "auto",
    method: Method | None = None,
    influences: int | None = None,
) -> Transferred:
    """Makes a scene that is `target` with the shapes, sliders and skin weights of `source`. Neither is changed.

    `landmarks` are for meshes that are not aligned: pairs of a source vertex and a target vertex, counted mesh after
    mesh, or the text of a landmarks file. `influences` limits the joints on a vertex.
    """
    pairs, file = ((), text(landmarks)) if isinstance(landmarks, str) else (landmarks, None)
    options = json_text({"carry": carry, "method": method, "landmarks": pairs, "influences": influences})
    report: dict[str, Any] = {}

    def create(handle: "ctypes._CArgObject") -> None:
        report.update(json.loads(blob(lib.myo_scene_transfer, source, target, options, file, handle)))

    first, second = sorted((source, target), key=id)
    with first._lock, second._lock:
        scene = Scene.__new__(Scene)._open(create)
    meshes = tuple(TransferredMesh(**mesh) for mesh in report["meshes"])
    return Transferred(
        scene, report["method"], report["scale"], meshes, tuple(report["notes"]), tuple(report["warnings"])
    )
