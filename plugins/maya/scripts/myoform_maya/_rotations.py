"""Converts between Maya's Euler angles and the library's quaternions."""

from typing import Literal

import myoform
import numpy as np
from numpy.typing import ArrayLike

from ._report import Array

Order = Literal["xyz", "yzx", "zxy", "xzy", "yxz", "zyx"]
# Indexed by the value of rotateOrder.
ORDERS: tuple[Order, ...] = ("xyz", "yzx", "zxy", "xzy", "yxz", "zyx")


def matrix(rotation: ArrayLike, form: Literal[Order, "quaternion"] = "quaternion") -> Array:
    skeleton = myoform.Skeleton([myoform.Node(rotation=rotation, rotation_form=form)])
    return np.asarray(skeleton.forward(skeleton.pose())[0])


def quaternion(xyz_angles: ArrayLike) -> Array:
    return myoform.relative_rotation(matrix(xyz_angles, "xyz"))


def xyz_angles(quaternions: ArrayLike) -> Array:
    """Converts quaternions to rows of xyz Euler angles. Each row is the solution nearest to the row before, so that
    curves through them do not flip.
    """
    rows: list[Array] = []
    for x, y, z, w in np.reshape(quaternions, (-1, 4)).astype(np.float64):
        # Half the sum and half the difference of the x and z angles. In gimbal lock one of the two is arbitrary, but
        # has no effect on the rotation.
        total, difference = np.arctan2(z + x, w - y), np.arctan2(z - x, w + y)
        middle = 2 * np.arctan2(np.hypot(w + y, z - x), np.hypot(w - y, z + x)) - np.pi / 2
        angles = np.array([total - difference, middle, total + difference])
        previous = rows[-1] if rows else np.zeros(3)
        both = np.array([angles, np.pi + angles * (1, -1, 1)])
        both -= np.round((both - previous) / (2 * np.pi)) * 2 * np.pi
        rows.append(both[np.abs(both - previous).sum(axis=1).argmin()])
    return np.array(rows)
