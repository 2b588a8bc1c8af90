"""Outlines for controls, each as one line through points. They have a radius of 1."""

import numpy as np

from ._report import Array

# Of Maya's indexed colours.
YELLOW, BLUE, GREEN, RED = 17, 18, 14, 13


def arc(axis: int, first: float = 0, last: float = 360) -> Array:
    """Turns the next axis about `axis`, from one angle to another in degrees."""
    angles = np.radians(np.linspace(first, last, 2 + int(abs(last - first) / 12)))
    return np.roll(np.column_stack([0 * angles, np.cos(angles), np.sin(angles)]), axis, axis=1)


def ring_around(direction: Array) -> Array:
    return arc(int(np.abs(direction).argmax()))


def sphere() -> Array:
    return np.vstack([arc(2, 0, 450), arc(0, 0, 450), arc(1)])


def capsule() -> Array:
    """From -y to y."""
    up = np.array([0, 1, 0])
    over, under, waist = arc(2, 0, 180) + up, arc(2, 180, 360) - up, arc(1, 90, 450)
    across = np.vstack([over, under, over[:1]])
    return np.vstack([across, waist - up, waist + up, arc(1, 90, 0) + up, across[:, ::-1]])


def box() -> Array:
    square = [(1, 1), (1, -1), (-1, -1), (-1, 1), (1, 1)]
    sides = [(x, y, z) for x, z in square for y in (1, -1, 1)]
    return np.array([*sides, *((x, -1, z) for x, z in square)], np.float64)


def floor() -> Array:
    """At y = 0, with a line towards the free side."""
    return np.vstack([arc(1), (0, 0, 0), (0, 0.5, 0)])
