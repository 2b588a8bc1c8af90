"""Setting up, matching and baking IK."""

from typing import Any

from bpy.props import BoolProperty, EnumProperty, StringProperty
from bpy.types import Context, Object

from ... import live
from ...base import settings
from ...base.library import Refusal
from ...ik import baking, document, playback, setup
from ...skin import skeleton
from ..selection import armature_in
from .base import Dialog, FrameRange, Operator, lock_interface, millimetres


def _rig(context: Context) -> Object:
    return armature_in(context)


class _OnLiveRig:
    @classmethod
    def applies(cls, context: Context) -> Any:
        return (armature := _rig(context)) and playback.is_live(armature)


class _OnGoal(_OnLiveRig):
    bone: StringProperty(
        description="By default that of the goal that is active in the list", options={"SKIP_SAVE", "HIDDEN"}
    )

    def goal(self, context: Context) -> Any:
        own = _rig(context).myoform.ik
        index = own.goals.find(self.bone) if self.bone else own.active_goal
        if not 0 <= index < len(own.goals):
            raise Refusal(f'Bone "{self.bone}" has no goal.')
        return own.goals[index]


def _autokey(context: Context, owner: Object, paths: list[str]) -> None:
    for path in paths if context.scene.tool_settings.use_keyframe_insert_auto else ():
        owner.keyframe_insert(path)


class SetUp(Operator):
    """Fit collision spheres to the skin, and propose joint limits, goals and poles. The pose does not change"""

    bl_idname, bl_label = "myoform.set_up_ik", "Set Up IK"

    @classmethod
    def applies(cls, context: Context) -> Any:
        return (armature := _rig(context)) and not armature.myoform.ik.baked

    def run(self, context: Context) -> str:
        settings.check_editable(armature := _rig(context))
        proposed, proposal = setup.propose(context, armature)
        setup.install(context, armature, proposed)
        lock_interface(context)
        taken = sorted(document.blenders_chains(armature).intersection(skeleton.Joints(armature).names))
        self.warn([f"Left to Blender's own IK constraints: {', '.join(taken)}"] * bool(taken))
        self.warn(["The bones' names are not a humanoid's, so no limits were proposed"] * (not proposal.is_humanoid))
        if proposal.coverage is None:
            return "The armature skins no closed mesh, so there are no collision spheres"
        count = len(proposed["spheres"])
        return f"{count} spheres cover {proposal.coverage:.0%} of the skin. Press IK beside a goal to use it"


class Remove(Operator):
    """Remove the goals, the spheres and the constraints. Keyframes stay, baked ones too"""

    bl_idname, bl_label = "myoform.remove_ik", "Remove IK"
    needs_library = False

    @classmethod
    def applies(cls, context: Context) -> Any:
        return (armature := _rig(context)) and armature.myoform.ik.setup

    def run(self, context: Context) -> None:
        settings.check_editable(armature := _rig(context))
        self.warn(setup.remove(armature))


class AddGoal(_OnLiveRig, Dialog):
    """Add a goal for the tail of a bone"""

    bl_idname, bl_label = "myoform.add_goal", "Add Goal"

    bone: StringProperty(name="Bone", search=lambda _, context, __: skeleton.Joints(_rig(context)).names)

    def run(self, context: Context) -> None:
        settings.check_editable(armature := _rig(context))
        if self.bone not in skeleton.Joints(armature).names:
            raise Refusal(f'"{self.bone}" is not one of the joints of "{armature.name}". Choose from the list.')
        setup.add_goal(armature, setup.at_tail(armature, self.bone))


class RemoveGoal(_OnGoal, Operator):
    """Remove the goal. Its empties stay, if they are animated"""

    bl_idname, bl_label = "myoform.remove_goal", "Remove Goal"

    def run(self, context: Context) -> None:
        settings.check_editable(armature := _rig(context))
        goal, own = self.goal(context), armature.myoform.ik
        empties = [each for each in (goal.target, goal.pole) if each and own.collection in each.users_collection]
        own.goals.remove(own.goals.find(goal.name))
        setup.discard(armature, [each for each in empties if not (each.animation_data or each.children)])


class ToIk(_OnGoal, Operator):
    """Move the goal and its pole to the pose, and hand the limb to them"""

    bl_idname, bl_label = "myoform.switch_to_ik", "IK"

    def run(self, context: Context) -> None:
        armature, goal = _rig(context), self.goal(context)
        if not goal.target:
            raise Refusal(f'The goal of "{goal.name}" has lost its empty. Choose another.')
        with playback.paused(armature):
            context.view_layer.update()
            setup.snap(armature, goal)
            goal.target.myoform.goal.blend = 1
        _autokey(context, goal.target, ["location", "rotation_euler", "myoform.goal.blend"])
        if goal.pole:
            _autokey(context, goal.pole, ["location"])


class ToFk(_OnGoal, Operator):
    """Pose the rig's own controls as IK has the limb, and hand the limb back to them"""

    bl_idname, bl_label = "myoform.switch_to_fk", "FK"

    def run(self, context: Context) -> None:
        armature, goal = _rig(context), self.goal(context)
        if problem := live.problem(armature) or ("" if goal.target else f'"{goal.name}" has lost its goal.'):
            raise Refusal(problem)
        if not (solution := live.ik_solution(armature)):
            goal.target.myoform.goal.blend = 0
            _autokey(context, goal.target, ["myoform.goal.blend"])
            return
        joints = solution.solver.joints
        top = (setup.limb_of(armature, goal) or [goal.name])[0]
        limb = [
            name
            for name in joints.names
            if name in joints.chain_to_root(goal.name) or top in joints.chain_to_root(name)
        ]
        # The last active goal matches the whole body, because whatever moved with the spine would otherwise drop back.
        others = [
            each
            for each in armature.myoform.ik.goals
            if each != goal and each.target and each.target.myoform.goal.blend
        ]
        goal.target.myoform.goal.blend = 0
        _autokey(context, armature, baking.match_pose(context, armature, solution, limb if others else joints.names))
        _autokey(context, goal.target, ["myoform.goal.blend"])


class AddObstacle(_OnLiveRig, Operator):
    """Add an empty that the body keeps out of. Move and scale it as any other; delete it to remove it"""

    bl_idname, bl_label = "myoform.add_obstacle", "Add Obstacle"

    kind: EnumProperty(name="Kind", items=settings.OBSTACLES)

    def run(self, context: Context) -> None:
        settings.check_editable(armature := _rig(context))
        setup.add_obstacle(armature, self.kind)


class Baking(FrameRange):
    smooth: BoolProperty(
        name="Smooth IK",
        description="Solve each frame from the one before. That removes jumps, but the poses differ from the live ones",
    )


class Bake(_OnLiveRig, Baking, Dialog):
    """Key the rig's own controls as IK has them, in a copy of the action"""

    bl_idname, bl_label = "myoform.bake_ik", "Bake IK"

    def run(self, context: Context) -> str:
        baking.check(armature := _rig(context))
        numbers = self.frames(context)
        if count := sum(playback.is_baked_on(armature, frame) for frame in numbers):
            self.warn([f"Frames that were baked already, and stay as they are: {count}. Go Live to bake them anew"])
        with baking.baking(context, armature, numbers, is_smooth=self.smooth, is_whole=False) as report:
            warn_of_residual(self, context, armature, report)
        return str(report) + ". IK stays live on the other frames" * playback.is_live(armature)


def warn_of_residual(operator: Operator, context: Context, armature: Object, report: baking.Report) -> None:
    if report.residual > 1e-3 * max(armature.dimensions):
        distance = millimetres(context, report.residual)
        operator.warn([f"The rig's controls cannot quite hold the solve: a joint is {distance} from it"])


CLASSES = [SetUp, Remove, AddGoal, RemoveGoal, ToIk, ToFk, AddObstacle, Bake]
