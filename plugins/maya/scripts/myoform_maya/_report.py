"""What an operation did, and how closely it kept the vertices."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._names import listed

Array = NDArray[Any]

# How far a swap may move a vertex, as a fraction of the mesh's size. A lower value would refuse swaps that differ only
# by single-precision rounding, and a higher one would let visible changes pass.
TOLERANCE = 1e-4


@dataclass
class Report:
    """The nodes that were made, what was dropped or is worth knowing, and the worst vertex error in centimetres."""

    nodes: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    worst_error: float | None = None

    def compare(self, found: Array, expected: Array) -> float:
        """Records the largest distance between two sets of points, and returns it as a share of their size."""
        distance = float(np.nan_to_num(np.linalg.norm(found - expected, axis=1), nan=np.inf).max(initial=0))
        self.worst_error = max(self.worst_error or 0.0, distance)
        return distance and distance / (float(np.linalg.norm(np.ptp(expected, axis=0))) or 1.0)

    def __str__(self) -> str:
        error = [] if self.worst_error is None else [f"The worst vertex error is {self.worst_error:.2g} cm."]
        made = [f"Made {listed(self.nodes)}."] if self.nodes else []
        return "\n".join(self.notes + made + error)
