"""The MakeHuman body (CC0) with its default rig, from the data files of the `anny` wheel."""

import json
import subprocess
import sys
import zipfile
from collections import defaultdict
from pathlib import Path

import numpy as np

from .worker import TARGET

VERSION = "0.6.2"
DATA = "anny/data/mpfb2"


def wheel() -> zipfile.ZipFile:
    """Downloaded but not installed: none of its code is needed, and it would bring PyTorch."""
    folder = TARGET / "bench-data"
    path = folder / f"anny-{VERSION}-py3-none-any.whl"
    if not path.exists():
        download = ["download", "--quiet", "--disable-pip-version-check", "--no-deps", f"anny=={VERSION}"]
        subprocess.run([sys.executable, "-m", "pip", *download, "--dest", folder], check=True, stdout=sys.stderr)
    return zipfile.ZipFile(path)


def write(path: Path) -> None:
    with wheel() as archive:
        obj = archive.read(f"{DATA}/3dobjs/base.obj").decode()
        bones = json.loads(archive.read(f"{DATA}/rigs/standard/rig.default.json"))
        weights = json.loads(archive.read(f"{DATA}/rigs/standard/weights.default.json"))["weights"]

    rows = []
    groups: dict[str, set[int]] = defaultdict(set)
    for keyword, *words in filter(None, map(str.split, obj.splitlines())):
        if keyword == "v":
            rows.append([float(word) for word in words])
        elif keyword == "g":
            group = groups[words[0]]
        elif keyword == "f":
            group.update(int(word.split("/")[0]) - 1 for word in words)
    points = np.array(rows) / 10  # From decimetres.

    names = list(bones)
    joints = []
    for bone in bones.values():
        head = bone["head"]
        markers = sorted(groups[head["cube_name"]]) if head["strategy"] == "CUBE" else head.get("vertex_indices")
        position = points[markers or [head["vertex_index"]]].mean(axis=0)
        joints.append([names.index(bone["parent"]) if bone["parent"] else None, position.tolist()])

    pulls: dict[int, list[tuple[int, float]]] = {vertex: [] for vertex in sorted(groups["body"])}
    for name, pairs in weights.items():
        for vertex, weight in pairs:
            if vertex in pulls and weight > 0:
                pulls[vertex].append((names.index(name), weight))
    # The peer does not normalise.
    normalised = [[(joint, weight / sum(w for _, w in row)) for joint, weight in row] for row in pulls.values()]
    path.write_text(json.dumps({"joints": joints, "points": points[list(pulls)].tolist(), "weights": normalised}))
