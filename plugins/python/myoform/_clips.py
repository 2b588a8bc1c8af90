"""Sets of clips for an engine: takes in a batch, edits, and bakes."""

import json
import os
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Literal

from ._library import Error, blob, lib, text
from ._scene import FirstFrame, Json, Scene, json_text, retarget_flags


@dataclass(frozen=True)
class ClipEdit:
    """What is done to a clip, in this order. `frames` are the first and the last to keep, and the clip then starts at
    zero. `travel` at "root" moves it to the node `root`, or else to the body's own, which is added if there is none.
    """

    frames: tuple[int, int] | None = None
    from_zero: bool = False
    mirror: bool = False
    close_loop: bool = False
    travel: Literal["keep", "in_place", "root"] = "keep"
    root: int | str | None = None

    def _settings(self, scene: Scene) -> dict[str, Any]:
        return asdict(self) | {"root": None if self.root is None else scene._find("node", self.root)}


@dataclass(frozen=True)
class Take:
    """What became of one take. `frames` is 0 if it was not added. Lengths are in the character's units, and `jump` is
    in degrees. `errors` says why it was not added, or which limits it breaks.
    """

    file: str
    name: str
    frames: int = 0
    match: list[list[str]] = field(default_factory=list)
    scale: float | None = None
    foot_slide: float | None = None
    overlap: float | None = None
    jump: float | None = None
    warnings: list[str] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)


def edit_clip(scene: Scene, clip: int | str, edit: ClipEdit) -> list[str]:
    """Changes a clip of `scene`, and returns notes."""
    with scene._lock:
        settings = json_text(edit._settings(scene))
        return list(json.loads(blob(lib.myo_scene_edit_clip, scene, scene._find("clip", clip), settings)))


def add_motions(
    scene: Scene,
    paths: Iterable[str | os.PathLike[str]],
    *,
    edit: ClipEdit | None = None,
    replace: bool = False,
    max_slide: float | None = None,
    max_overlap: float | None = None,
    max_jump: float | None = None,
    joint_map: Json | None = None,
    clean: bool = True,
    first_frame: FirstFrame = "auto",
) -> list[Take]:
    """Puts every clip of each file on `scene`. A broken take does not stop the rest, so read each one's `errors`.

    A take whose name a clip has gets a number or, with `replace`, that clip's place.
    """
    if isinstance(paths, str):
        raise TypeError("paths: it must be a list of files")
    limits = {"foot_slide": max_slide, "overlap": max_overlap, "jump": max_jump}
    overrides, flags = None if joint_map is None else json_text(joint_map), retarget_flags(clean, first_frame)
    takes = []
    with scene._lock:
        batch = json_text({"edit": (edit or ClipEdit())._settings(scene), "replace": replace, "limits": limits})
        for path in map(Path, paths):
            try:
                motion = Scene.load(path)
                report = blob(lib.myo_scene_add_motion, scene, motion, text(path.stem), overrides, flags, batch)
            except Error as error:
                takes.append(Take(str(path), path.stem, errors=[str(error)]))
                continue
            for take in json.loads(report):
                take["warnings"] += motion.warnings
                takes.append(Take(str(path), **take))
    return takes


def bake(
    scene: Scene,
    path: str | os.PathLike[str],
    *,
    clip: int | str | None = None,
    frames: tuple[int, int] | None = None,
    level: int | str | None = None,
    meshes: bool = True,
) -> list[str]:
    """Writes a .glb, .bvh, .abc or .pc2, whole or not at all, and returns what the file lacks.

    With no `clip` and no `frames` a GLB gets all clips. Otherwise the first is the default.
    """
    with scene._lock:
        settings = {
            "clip": None if clip is None else scene._find("clip", clip),
            "level": None if level is None else scene._find("level", level),
            "frames": frames,
            "no_mesh": not meshes,
        }
        return list(json.loads(blob(lib.myo_scene_bake, scene, text(os.fspath(path)), json_text(settings))))
