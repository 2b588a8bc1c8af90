"""An armature's IK, compiled, and one frame's solve."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from bpy.types import Depsgraph, Object
from mathutils import Matrix, Vector

from ..base import settings
from ..base.library import Array, Refusal, myoform
from ..skin import binding, skeleton
from . import controls, document


def helpers(armature: Object) -> Iterator[Object]:
    """The objects that a solve reads."""
    own = armature.myoform.ik
    yield from filter(None, (each for goal in own.goals for each in (goal.target, goal.pole)))
    yield from filter(None, (obstacle.object for obstacle in own.obstacles))


def is_asked(armature: Object, depsgraph: Depsgraph) -> bool:
    """Whether there is anything to solve on the evaluated frame."""
    targets = filter(None, (goal.target for goal in armature.myoform.ik.goals))
    is_kept_out = armature.evaluated_get(depsgraph).myoform.ik.keep_out
    return is_kept_out or any(each.evaluated_get(depsgraph).myoform.goal.blend for each in targets)


def obstacle(entry: Any, matrix: Matrix) -> Any:
    """The library's obstacle for an entry of the settings, given the matrix of its empty."""
    size, (_, turn, scale) = entry.object.empty_display_size, matrix.decompose()
    centre, up = matrix.translation, turn @ Vector((0, 0, 1))
    if entry.kind == "FLOOR":
        return myoform.Floor(up[:], up.dot(centre))
    if entry.kind == "SPHERE":
        return myoform.Ball(centre[:], size * max(map(abs, scale)))
    # It fills the box that its empty shows.
    radius = size * max(abs(scale.x), abs(scale.y))
    half = up * max(size * abs(scale.z) - radius, 0)
    return myoform.Capsule((centre - half)[:], (centre + half)[:], radius)


@dataclass
class Pose:
    """The animator's pose: the matrices of the bones in the armature's space, and the library's local transforms."""

    bones: dict[str, Matrix]
    nodes: Array


@dataclass
class Request:
    """What a frame asks for, in the armature's space. The obstacles go by name."""

    goals: list[myoform.Goal | None]
    obstacles: dict[str, Any]
    push_out: bool

    def options(self) -> dict[str, Any]:
        return {"obstacles": [*self.obstacles.values()], "push_out": self.push_out}


@dataclass
class Solution:
    solver: Solver
    given: Pose
    nodes: Array
    outcome: myoform.IkOutcome
    request: Request
    # Whether it went on from a drag's last pose, and so is not what playback gives.
    is_provisional: bool = False

    @cached_property
    def moves(self) -> dict[str, Matrix]:
        """For each joint that IK has moved, the armature-space matrix from the animator's pose to this one."""
        solver, moved = self.solver, set()
        changes = np.hstack([self.nodes[field] - self.given.nodes[field] for field in ("rotation", "translation")])
        is_turned = np.abs(changes).max(axis=1) > 1e-9
        for name, node in solver.joints.nodes.items():
            if is_turned[node] or solver.joints.parents[name] in moved:
                moved.add(name)
        before, after = (solver.skeleton.forward(each) for each in (self.given.nodes, self.nodes))
        nodes = {name: solver.joints.nodes[name] for name in solver.controls if name in moved}
        return {
            name: Matrix(after[at].tolist()) @ Matrix(before[at].tolist()).inverted_safe() for name, at in nodes.items()
        }

    def held(self) -> dict[str, Matrix]:
        """The matrix at which to hold each bone, for the rig to show this solution."""
        held_bones = self.solver.held_bones.items()
        return {name: self.moves[joint] @ self.given.bones[name] for name, joint in held_bones if joint in self.moves}

    def controlled(self, joints: list[str]) -> dict[str, Matrix]:
        """The matrices for these joints' controls, for the rig to show this solution without holds."""
        return {
            control: self.moves.get(joint, Matrix()) @ self.given.bones[model]
            for joint in joints
            for control, model in self.solver.controls[joint]
        }

    @cached_property
    def contacts(self) -> list[tuple[str, str]]:
        """The contacts, each as the name of a joint and that of the joint or the obstacle which it touches."""
        names, found = (
            ["", *self.solver.joints.names],
            self.solver.ik.contacts(self.nodes, obstacles=[*self.request.obstacles.values()]),
        )
        return [
            (
                names[each.node],
                [*self.request.obstacles][each.obstacle] if each.obstacle is not None else names[each.other_node or 0],
            )
            for each in found
        ]


def signature(armature: Object) -> list[Any]:
    return [*binding.bone_signature(armature), *document.signature(armature)]


class Solver:
    """An armature's compiled IK. It keeps no reference to Blender's data, which undo would invalidate."""

    def __init__(self, armature: Object) -> None:
        settings.check_version(armature)
        self.signature, self.joints = signature(armature), skeleton.Joints(armature)
        self.skeleton = myoform.Skeleton(self.joints.described(armature, Matrix()))
        try:
            self.document = document.build(armature, self.joints)
            self.ik = myoform.IkSolver(self.skeleton, self.document)
        except (myoform.Error, ValueError) as error:
            raise Refusal(f"The IK set-up does not fit the bones: {error}. Press Refit.") from None

        free = document.free_joints(self.document, self.joints)
        # Rigify blends some joints, such as toes, between an FK and an IK chain. Unless they are held, they stay with
        # those chains when the limb moves.
        free += [name for name in self.joints.names if name not in free and controls.has_switch(armature, name)]
        # For each joint that IK moves: its control, if it has one, and the bone whose matrix the control takes.
        self.controls: dict[str, list[tuple[str, str]]] = {}
        # Each bone that is held, with the joint that it moves with. Controls are among them, because Rigify's spine
        # follows its tweak controls and not its joints.
        self.held_bones: dict[str, str] = {}
        for joint in free:
            control, has_switch = controls.of(armature, joint), controls.has_switch(armature, joint)
            self.controls[joint] = [(control, joint if has_switch else control)] if control else []
            self.held_bones |= dict.fromkeys([joint, joint if has_switch else control or joint], joint)

    def read(self, armature: Object, depsgraph: Depsgraph) -> Pose:
        """Reads the animator's pose. The holds must have been released."""
        bones = dict(armature.evaluated_get(depsgraph).pose.bones.items())
        matrices = {name: bones[name].matrix.copy() for name in (*self.joints.names, *self.held_bones)}
        return Pose(matrices, self.joints.pose(matrices, Matrix()))

    def solve(self, pose: Pose, request: Request, history: myoform.IkHistory) -> Solution:
        """Solves live. With the `history` of a drag, a limb that would pop goes on from where it was instead."""
        nodes, outcome, is_settled = self.ik.drag(pose.nodes, request.goals, history, **request.options())
        return Solution(self, pose, nodes, outcome, request, is_provisional=not is_settled)

    def track(self, armature: Object, depsgraph: Depsgraph, history: myoform.IkHistory) -> Solution:
        """Solves the frame after that of `history`. The first frame is solved live, as the animator saw it."""
        pose, request = self.read(armature, depsgraph), self.request(armature, depsgraph)
        mode: Any = "live" if history.result is None else "tracking"
        nodes, outcome = self.ik.solve(pose.nodes, request.goals, mode=mode, history=history, **request.options())
        return Solution(self, pose, nodes, outcome, request)

    @staticmethod
    def request(armature: Object, depsgraph: Depsgraph) -> Request:
        evaluated = armature.evaluated_get(depsgraph)
        own, to_armature = armature.myoform.ik, evaluated.matrix_world.inverted_safe()

        def placed(obj: Object) -> Matrix:
            return to_armature @ obj.evaluated_get(depsgraph).matrix_world

        goals: list[myoform.Goal | None] = []
        for entry in own.goals:
            options = entry.target and entry.target.evaluated_get(depsgraph).myoform.goal
            if not (options and options.blend):
                goals.append(None)
                continue
            location, turn, _ = placed(entry.target).decompose()
            orientation = (*turn[1:], turn.w) if options.use_rotation else None
            pole = placed(entry.pole).translation[:] if options.use_pole and entry.pole else None
            goals.append(myoform.Goal(location[:], orientation=orientation, pole=pole, blend=options.blend))
        obstacles = {each.object.name: obstacle(each, placed(each.object)) for each in own.obstacles if each.object}
        return Request(goals, obstacles, evaluated.myoform.ik.keep_out)
