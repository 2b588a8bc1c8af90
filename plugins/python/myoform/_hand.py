"""Hand tracking."""

import ctypes
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from . import _abi
from ._arrays import Array, packed, pointer
from ._library import Handle, choice, constants, lib
from ._stages import Skeleton
from ._transforms import checked

Side = Literal["left", "right"]
SIDES = constants(Side, "MYO_SIDE_")


class HandTracker(Handle):
    """Poses the skeleton's hand on one side, or else its only hand. It filters the landmarks over time."""

    def __init__(self, skeleton: Skeleton, side: Side) -> None:
        self._create(lib.myo_hand_create, lib.myo_hand_destroy, skeleton, choice(side, SIDES, "side"))

    def track(self, pose: Array, landmarks: ArrayLike, side: Side, time: float) -> Array:
        """Returns `pose` with the hand posed as MediaPipe's 21 landmarks, which were seen at `time`, in seconds.

        The landmarks have x to the camera's right, y up and z towards the camera. `side` is that of the person's hand,
        which need not be the side of the skeleton's.
        """
        posed, points = checked(pose, "pose").copy(), packed(landmarks, np.float64, "landmarks", 21, 3)
        seen = pointer(points, ctypes.c_double), choice(side, SIDES, "side"), time
        lib.myo_hand_track(self, *seen, pointer(posed, _abi.myo_transform), len(posed))
        return posed
