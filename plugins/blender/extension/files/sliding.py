"""When a shape slides a vertex along a bendy bone, Blender gives it to other segments. A file's weights are fixed, so
further shapes, keyed in its clips, make up the difference."""

from __future__ import annotations

from collections.abc import Collection

import numpy as np

from ..base.library import Array, myoform

# A share of the mesh's size.
_TOLERANCE = 3e-5


def as_shapes(
    slides: list[tuple[Array, Array]], size: float, taken: Collection[str]
) -> list[tuple[myoform.Shape, Array]]:
    """From some vertices and their deltas on each frame: few shapes, each with its weight on each frame."""
    tolerance = _TOLERANCE * size
    vertices = np.unique(
        np.concatenate([moved[np.linalg.norm(deltas, axis=1) > tolerance] for moved, deltas in slides])
    )
    frames = np.zeros((len(slides), len(vertices), 3), np.float32)
    for frame, (moved, deltas) in zip(frames, slides, strict=True):
        frame[np.isin(vertices, moved)] = deltas[np.isin(moved, vertices)]
    found: list[tuple[myoform.Shape, Array]] = []
    for deltas, weights in zip(*myoform.shapes_from_frames(frames, tolerance), strict=True):
        name = f"Bendy Bones {len(found) + 1}"
        while name in taken:
            name += "+"
        found.append((myoform.Shape(name, [myoform.Target(vertices, deltas)]), weights))
    return found
