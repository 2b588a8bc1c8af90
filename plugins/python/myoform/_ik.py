"""What IK is asked for, and what it achieved."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from . import _abi
from ._arrays import Array, fixed, pointer
from ._library import Error, choice, constants, listed, meaning, new, optional
from ._transforms import checked

IkMode = Literal["cold", "quality", "tracking", "live"]
IkStatus = Literal["reached", "short", "overlapping"]
MODES = constants(IkMode, "MYO_IK_")
STATUSES = constants(IkStatus, "MYO_GOALS_")
# Each optional part of a goal, with its number of values and its flag.
_GOAL_PARTS = [
    ("position", 3, _abi.MYO_GOAL_POSITION),
    ("orientation", 4, _abi.MYO_GOAL_ORIENTATION),
    ("pole", 3, _abi.MYO_GOAL_POLE),
]


@dataclass(eq=False)
class Goal:
    """Where a handle should be, in the world. `orientation` is x, y, z, w; the elbow or knee faces `pole`."""

    position: ArrayLike | None = None
    _: KW_ONLY
    orientation: ArrayLike | None = None
    pole: ArrayLike | None = None
    weight: float = 1.0
    priority: int = 0
    blend: float = 1.0


@dataclass(eq=False)
class Ball:
    """A spherical obstacle."""

    centre: ArrayLike
    radius: float


@dataclass(eq=False)
class Capsule:
    """An obstacle: everything within `radius` of a segment."""

    start: ArrayLike
    end: ArrayLike
    radius: float


@dataclass(eq=False)
class Floor:
    """An obstacle: everything below the plane that lies `height` from the origin along `up`."""

    up: ArrayLike
    height: float = 0.0


Obstacle = Ball | Capsule | Floor


@dataclass(frozen=True, eq=False)
class IkOutcome:
    """How a solve ended, with each handle's distance and angle from its goal.

    If it overlaps, the deepest pair is a sphere on `node` and one on `other_node`, or else `obstacle`.
    """

    status: IkStatus
    residual: float
    distances: Array
    angles: Array
    node: int | None
    other_node: int | None
    obstacle: int | None
    depth: float


@dataclass(eq=False)
class IkHistory:
    """What one solve leaves for the next. Start with an empty one, and pass it to each solve, which updates it."""

    # The last solve's result, the pose that it was made from, and its residual.
    result: Array | None = None
    input: Array | None = None
    residual: float = 0.0
    # Its goals, as the library's structs.
    _goals: Sequence[_abi.myo_goal] = field(default=(), init=False, repr=False)

    def _write_to(self, request: _abi.myo_ik_request, node_count: int) -> None:
        request.previous_residual = self.residual
        for name, pose in [("previous", self.result), ("previous_input", self.input)]:
            if pose is not None:
                setattr(request, name, pointer(checked(pose, name, node_count), _abi.myo_transform))

    def _record(self, request: _abi.myo_ik_request, pose: Array, solved: Array, residual: float) -> None:
        # The poses are copied, because the caller may go on to change its own.
        self.result, self.input, self.residual = solved.copy(), pose.copy(), residual
        self._goals = [_abi.myo_goal.from_buffer_copy(each) for each in request.goals[: request.goal_count]]


@dataclass(frozen=True)
class Contact:
    """A sphere on `node` touches one on `other_node`, or else `obstacle`."""

    node: int
    other_node: int | None = None
    obstacle: int | None = None


def goal(given: Goal | None) -> _abi.myo_goal:
    given = given or Goal()
    struct = new(_abi.myo_goal, weight=given.weight, priority=given.priority, blend=given.blend)
    if struct.priority != given.priority:
        raise Error(f"priority: {given.priority} does not fit in 32 bits")
    for name, length, flag in _GOAL_PARTS:
        if (values := getattr(given, name)) is not None:
            setattr(struct, name, fixed(values, name, length))
            struct.parts |= flag
    return struct


def _obstacle(given: Obstacle) -> _abi.myo_obstacle:
    if isinstance(given, Ball):
        return _abi.myo_obstacle(_abi.MYO_OBSTACLE_SPHERE, fixed(given.centre, "centre", 3), size=given.radius)
    if isinstance(given, Floor):
        return _abi.myo_obstacle(_abi.MYO_OBSTACLE_FLOOR, fixed(given.up, "up", 3), size=given.height)
    ends = fixed(given.start, "start", 3), fixed(given.end, "end", 3)
    return _abi.myo_obstacle(_abi.MYO_OBSTACLE_CAPSULE, *ends, given.radius)


def request(
    mode: IkMode, goals: Sequence[Goal | None], obstacles: Sequence[Obstacle], push_out: bool
) -> _abi.myo_ik_request:
    return new(
        _abi.myo_ik_request,
        mode=choice(mode, MODES, "mode"),
        push_out=bool(push_out),
        goal_count=len(goals),
        goals=listed(_abi.myo_goal, [goal(given) for given in goals]),
        obstacle_count=len(obstacles),
        obstacles=listed(_abi.myo_obstacle, [_obstacle(given) for given in obstacles]),
    )


class Report:
    """Holds the last three arguments of a call that reports an outcome, and converts them afterwards."""

    def __init__(self, handle_count: int) -> None:
        self.arguments = new(_abi.myo_ik_outcome), (_abi.myo_residual * handle_count)(), handle_count

    def outcome(self) -> IkOutcome:
        found, residuals, _ = self.arguments
        distances, angles = (np.array([getattr(each, name) for each in residuals]) for name in ("distance", "angle"))
        pair = optional(found.node), optional(found.other_node), optional(found.obstacle)
        return IkOutcome(meaning(found.status, STATUSES), found.residual, distances, angles, *pair, found.depth)
