"""IK on a plain armature and on Rigify."""

import re

import bpy
import numpy as np
import pytest
from figures import ARMS, reaching, turn, with_elbow_corrective
from mathutils import Matrix, Vector
from mathutils.bvhtree import BVHTree
from scenes import (
    activate,
    animate,
    differing_pixels,
    distance,
    extension,
    film,
    ik_goal,
    keyframes,
    link,
    ops,
    panel_text,
    render,
    reopen,
    shown,
    without_extension,
)

FRAMES = list(range(1, 11))
SHUFFLED = [7, 2, 10, 9, 1, 5, 6, 5, 3, 8, 4]


@pytest.fixture(params=["human_with_ik", "rigify_with_ik"])
def body(request):
    return request.getfixturevalue(request.param)


def place(rig, bone):
    return rig.matrix_world @ rig.pose.bones[bone].head


def depth_of_the_arm_in_the_trunk(body, points, rest):
    """How far the skin of the left forearm and hand is inside the skin of the trunk."""
    is_trunk = (np.abs(rest[:, 0]) < 0.2) & (rest[:, 2] > 0.8)
    triangles = body.evaluated_get(bpy.context.view_layer.depsgraph).data.loop_triangles
    faces = extension().base.arrays.read(triangles, "vertices", 3, np.int32)
    tree, deepest = BVHTree.FromPolygons(points.tolist(), faces[is_trunk[faces].all(axis=1)].tolist()), 0
    for point in map(Vector, points[(rest[:, 0] > 0.4) & (rest[:, 2] > 0.8)][::5]):
        hits = [tree.ray_cast(point, (0, way, 0)) for way in (1, -1)]
        if all(normal is not None and normal.y * way > 0 for (_, normal, _, _), way in zip(hits, (1, -1), strict=True)):
            deepest = max(deepest, tree.find_nearest(point)[3])
    return deepest


def test_a_goal_dragged_through_the_torso(body):
    rig, (_, elbow, hand) = body.parent, ARMS[body.parent.data.get("rig_id") is not None]
    rest = shown(body, 1)
    ops.switch_to_ik(bone=hand)
    assert distance(shown(body), rest) < 1e-3
    goal, chest = (
        ik_goal(rig, hand),
        place(rig, ARMS["rig_id" in rig.data][0]) * Vector((0.3, 1, 1)) - Vector((0, 0, 0.2)),
    )
    places, depths, said = [], [], ""
    # Two centimetres a step, from in front of the chest to behind the back.
    for step in range(31):
        goal.matrix_world = Matrix.Translation(chest + Vector((0, 0.02 * step - 0.3, 0)))
        points = shown(body)
        places.append([place(rig, elbow), place(rig, hand)])
        depths.append(depth_of_the_arm_in_the_trunk(body, points, rest))
        said += panel_text()
    assert distance(places[0][1], chest - Vector((0, 0.3, 0))) < 1e-3
    assert distance(places[1:], places[:-1]) < 0.07
    # A hand that has caught on the body lags, and catches up while the goal is held still.
    for _ in range(10):
        goal.update_tag()
        bpy.context.view_layer.update()
    assert distance(place(rig, hand), goal.matrix_world.translation) < 1e-3
    # A fingertip can enter between the trunk's spheres, which come within 26 mm of all skin.
    assert max(depths) < 0.026 and np.mean(depths) < 0.005
    assert re.search(r"[hH]and(\.L)?: \d+\.\d mm off, pressing against .*[sS]pine", said)

    goal.matrix_world = Matrix.Translation(chest)
    bpy.data.batch_remove(rig.myoform.ik.spheres.objects)
    assert depth_of_the_arm_in_the_trunk(body, shown(body), rest) > 0.04


def test_keeping_an_animation_out_of_the_body(body):
    rig, hand = body.parent, ARMS["rig_id" in body.parent.data][2]
    rest, spheres = shown(body, 1), rig.myoform.ik.spheres
    rig.myoform.ik.spheres = None
    ops.switch_to_ik(bone=hand)
    ik_goal(rig, hand).matrix_world = Matrix.Translation(
        (0.06, -0.07, place(rig, ARMS["rig_id" in rig.data][0]).z - 0.25)
    )
    bpy.context.view_layer.update()
    ops.switch_to_fk(bone=hand)
    rig.myoform.ik.spheres = spheres
    assert depth_of_the_arm_in_the_trunk(body, shown(body), rest) > 0.03
    rig.myoform.ik.keep_out = True
    assert depth_of_the_arm_in_the_trunk(body, shown(body), rest) < 0.01
    assert "presses against" in panel_text()


def test_matching_and_blending(body):
    rig, hand = body.parent, ARMS["rig_id" in body.parent.data][2]
    if "rig_id" in rig.data:
        rig.pose.bones["upper_arm_parent.L"]["IK_FK"] = 0.0
        rig.update_tag()
    animators = shown(body, 1)
    ops.switch_to_ik(bone=hand)
    goal = ik_goal(rig, hand)
    goal.location += Vector((-0.15, -0.2, 0.15)) if "rig_id" in rig.data else Vector((-0.1, -0.1, 0.15))
    solved = shown(body)
    assert distance(place(rig, hand), goal.matrix_world.translation) < 1e-3
    goal.myoform.goal.blend = 0.5
    assert 0.03 < distance(shown(body), solved) < distance(animators, solved) - 0.03
    goal.myoform.goal.blend = 0
    assert distance(shown(body), animators) == 0
    goal.myoform.goal.blend = 1
    assert distance(shown(body), solved) < 1e-6
    ops.switch_to_fk(bone=hand)
    assert goal.myoform.goal.blend == 0 and distance(shown(body), solved) < 1e-4


def test_shuffled_frames_a_render_and_a_bake_agree(body, tmp_path):
    rig = body.parent
    reaching(body)
    plain = film(body, FRAMES)
    with_elbow_corrective(body)
    expected = film(body, FRAMES)
    assert distance(expected[-1], plain[-1]) > 0.01 and distance(expected[0], expected[-1]) > 0.1
    assert distance(film(body, SHUFFLED), expected[np.subtract(SHUFFLED, 1)]) == 0

    # What the renderer's own evaluation makes of the mesh, beside the viewport's.
    rendered = {}

    def record(scene, depsgraph):
        if depsgraph.mode == "RENDER" and not scene.frame_subframe:
            depsgraph.update()
            rendered[scene.frame_current] = extension().base.arrays.positions(body.evaluated_get(depsgraph).data)

    rig.myoform.ik.collection.hide_render = rig.hide_render = True
    bpy.app.handlers.frame_change_post.append(record)
    render(tmp_path, [8, 9])
    bpy.app.handlers.frame_change_post.remove(record)
    assert distance([rendered[8], rendered[9]], expected[7:9]) < 1e-6

    ik, tracked = extension().ik, []
    with ik.playback.paused(rig):
        for frame, solution in ik.baking.solve(bpy.context, rig, range(1, 11), is_smooth=True)[0].items():
            ik.holds.engage(rig, solution.held())
            tracked.append(shown(body, frame))
            ik.holds.release(rig, solution.held())
    action, keys = rig.animation_data.action.name, keyframes(rig)
    ops.bake()
    assert distance(film(body, FRAMES), expected) < 1e-4
    ops.go_live()
    ops.bake(smooth=True)
    with without_extension():
        reopen(tmp_path / "baked.blend", save=True)
        body = bpy.data.objects["Body"]
        assert distance(film(body, SHUFFLED), np.array(tracked)[np.subtract(SHUFFLED, 1)]) < 1e-4
        assert not any("Myoform" in each.name for bone in body.parent.pose.bones for each in bone.constraints)
    ops.go_live()
    assert body.parent.animation_data.action.name == action and keyframes(body.parent) == keys
    assert distance(film(body, FRAMES), expected) < 1e-5


@pytest.mark.parametrize("is_persistent", [False, True])
def test_an_animation_renders_as_its_single_frames_do(tube, tmp_path, is_persistent):
    ops.set_up_ik()
    ops.add_deformer()
    goal = ik_goal(tube.parent, "tip")
    goal.myoform.goal.blend = 1
    animate(goal, "location", {1: (-0.8, 0, 1.2), 10: (0.8, 0, 1.2)})
    bpy.ops.mesh.primitive_cube_add(size=0.3)
    animate(bpy.context.object, "location", {1: (-1, 0, 0.2), 10: (1, 0, 0.2)})
    bpy.context.scene.render.use_persistent_data = is_persistent
    live = render(tmp_path, [2, 3, 4], blur=False)
    activate(tube)
    frozen = []
    for frame in (2, 3, 4):
        bpy.context.scene.render.use_persistent_data = False
        frozen += list(render(tmp_path, [frame], blur=False))
    assert differing_pixels(live[0], live[2]) > 50 and differing_pixels(live, np.array(frozen)) == 0


def test_the_bake_reports_its_largest_jump(tube, capfd):
    rig = tube.parent
    rig.animation_data_clear()
    ops.set_up_ik()
    goal = ik_goal(rig, "tip")
    goal.myoform.goal.blend = 1
    animate(goal, "location", {1: (0.3, 0, 1.6), 6: (0.3, 0, 1.6), 7: (0.6, 0.3, 1.3)})
    ops.bake_ik()
    turns = []
    for frame in (6, 7):
        bpy.context.scene.frame_set(frame)
        turns.append(np.array([bone.rotation_quaternion[:] for bone in rig.pose.bones]))
    degrees = np.degrees(2 * np.arccos(np.minimum(np.abs((turns[0] * turns[1]).sum(axis=1)), 1)))
    assert (
        f'jump is {degrees.max():.1f}°, of "{rig.pose.bones[int(degrees.argmax())].name}" on frame 7'
        in capfd.readouterr().out
    )


def test_the_animators_keys_survive_everything(body, tmp_path, capfd):
    rig = body.parent
    animators, keys = film(body, FRAMES), keyframes(rig)
    bpy.ops.ed.undo_push()
    reaching(body)
    expected = film(body, FRAMES)
    bpy.ops.ed.undo_push()

    def check(wanted):
        body = bpy.data.objects["Body"]
        assert keyframes(body.parent) == keys and distance(film(body, FRAMES[::3]), wanted[::3]) < 1e-5
        return body

    bpy.ops.ed.undo()
    check(animators)
    bpy.ops.ed.redo()
    check(expected)
    reopen(tmp_path / "scene.blend", save=True)
    rig = check(expected).parent
    if "rig_id" in rig.data:
        action = rig.animation_data.action
        activate(bpy.data.objects["metarig"])
        bpy.ops.pose.rigify_generate()
        # Blender remarks on the spheres while their bones are gone.
        assert "Traceback" not in "".join(capfd.readouterr())
        # Generate itself drops the action, and the switch that was not keyed.
        extension().base.animation.assign(rig, action)
        rig.pose.bones["upper_arm_parent.L"]["IK_FK"] = 1.0
    else:
        rig.data.bones["LeftForeArm"].name = "renamed"
        bpy.context.view_layer.update()
        keys = keyframes(rig)
    activate(check(expected))
    ops.remove_ik()
    check(animators)
    assert not any(
        word in each.name for each in (*bpy.data.objects, *bpy.data.collections) for word in ("Goal", "Sphere", "IK")
    )
    assert not any("Myoform" in each.name for bone in rig.pose.bones for each in bone.constraints)
    with without_extension():
        reopen(tmp_path / "scene.blend")
        assert distance(shown(bpy.data.objects["Body"], 10), animators[-1]) < 1e-5


@pytest.fixture
def chain(tube):
    rig = activate(tube.parent)
    rig.animation_data_clear()
    ops.set_up_ik()
    goal = ik_goal(rig, "tip")
    goal.myoform.goal.blend, goal.location = 1, (0.5, -0.6, 1.2)
    return rig


def angles(rig, name):
    bpy.context.view_layer.update()
    bone = rig.pose.bones[name]
    return np.array(
        rig.convert_space(pose_bone=bone, matrix=bone.matrix, from_space="POSE", to_space="LOCAL").to_euler("YZX")
    )


def test_blenders_limits_locks_and_stiffness_are_honoured(chain):
    lower, upper = chain.pose.bones["lower"], chain.pose.bones["upper"]
    free = angles(chain, "lower")
    assert abs(free[0]) > 0.17 and abs(free[2]) > 0.1
    lower.ik_stiffness_x = lower.ik_stiffness_z = 0.98
    assert np.linalg.norm(angles(chain, "lower")) < 0.9 * np.linalg.norm(free)
    lower.ik_stiffness_x = lower.ik_stiffness_z = 0
    lower.lock_ik_y = lower.lock_ik_z = lower.use_ik_limit_x = True
    lower.ik_min_x, lower.ik_max_x = -0.1, 0.15
    assert (
        np.allclose(angles(chain, "lower"), (0.15, 0, 0), atol=[0.03, 1e-5, 1e-5])
        and angles(chain, "lower")[0] < 0.15001
    )
    upper.use_ik_limit_x = upper.use_ik_limit_z = True
    upper.ik_min_x, upper.ik_max_x, upper.ik_min_z, upper.ik_max_z = -0.05, 0.05, -0.05, 0.05
    bpy.context.view_layer.update()
    assert upper.vector.angle((0, 0, 1)) < 0.0501


@pytest.mark.parametrize("kind", ["SPHERE", "CAPSULE", "FLOOR"])
def test_obstacles_and_edited_spheres(chain, kind):
    goal, tip = ik_goal(chain, "tip"), chain.pose.bones["tip"]
    ops.add_obstacle(kind=kind)
    assert distance(tip.tail, goal.location) < 1e-3 or kind == "FLOOR"
    obstacle = chain.myoform.ik.obstacles[0].object
    obstacle.location = goal.location
    if kind == "FLOOR":
        obstacle.location.y, obstacle.rotation_euler = -0.4, (-np.pi / 2, 0, 0)
    assert f"pressing against {kind.title()}" in panel_text()
    kept_off = distance(tip.tail, goal.location)
    assert kept_off > 0.1
    for sphere in chain.myoform.ik.spheres.objects:
        sphere.scale *= 1.5
    chain.myoform.ik.spheres.hide_viewport = False
    bpy.context.view_layer.update()
    assert distance(tip.tail, goal.location) > kept_off + 0.02
    bone = chain.pose.bones[sphere.constraints[0].subtarget]
    assert distance(sphere.matrix_world.translation, bone.matrix @ sphere.location) < 1e-5


def test_a_pole_turns_the_elbow(human_with_ik):
    rig = human_with_ik.parent
    ops.switch_to_ik(bone="LeftHand")
    goal, heights = rig.myoform.ik.goals["LeftHand"], []
    goal.target.matrix_world, goal.target.myoform.goal.use_pole = Matrix.Translation((0.3, -0.3, 1.25)), True
    for pole in [(0.3, 0, 0.3), (1.2, 0, 1.5)]:
        goal.pole.matrix_world = Matrix.Translation(pole)
        bpy.context.view_layer.update()
        heights.append(place(rig, "LeftForeArm").z)
        assert distance(place(rig, "LeftHand"), (0.3, -0.3, 1.25)) < 1e-3
    assert heights[1] > heights[0] + 0.1


def test_solving_after_the_scene_itself_has_changed(chain):
    """Evaluating from a handler then left Blender's view layer half built, and the next tag crashed it."""
    body = bpy.data.objects["Body"]
    expected = shown(body)
    for active in (body, chain):
        body.modifiers.remove(body.modifiers.new("Any", "SMOOTH"))
        activate(active)
        chain.update_tag()
        bpy.context.view_layer.update()
        chain.update_tag()
        assert distance(shown(body), expected) == 0


def test_solving_while_blender_forbids_writes(chain):
    """As it does to a render's thread whenever the window draws a panel, and to a poll."""
    body, found = activate(bpy.data.objects["Body"]), []
    ops.add_deformer()
    animate(ik_goal(chain, "tip"), "location", {1: (0.5, 0, 1.2), 10: (-0.5, 0, 1.2)})
    expected = film(body, [3, 8])

    class Forbidding(bpy.types.Operator):
        bl_idname, bl_label = "test.forbidding", ""

        @classmethod
        def poll(cls, _):
            with pytest.raises(AttributeError, match="not allowed"):
                chain.pass_index = 1
            found.extend(film(body, [3, 8]))
            return True

    bpy.utils.register_class(Forbidding)
    bpy.ops.test.forbidding.poll()
    bpy.utils.unregister_class(Forbidding)
    assert distance(*expected) > 0.1 and distance(found, expected) == 0


def test_bones_under_blenders_own_ik_are_left_to_it(tube, capfd):
    rig = tube.parent
    constraint = rig.pose.bones["tip"].constraints.new("IK")
    constraint.target, constraint.chain_count = link("Target"), 2
    rig.pose.bones["upper"].rotation_quaternion = turn(0.3, 0, 0)
    expected = shown(tube)
    ops.set_up_ik()
    assert "Left to Blender's own IK constraints: lower, tip" in capfd.readouterr().out
    assert not rig.myoform.ik.goals and distance(shown(tube), expected) < 1e-6


@pytest.mark.parametrize("scale", [0.01, 3])
def test_applying_the_scale_asks_for_a_refit(actor, scale):
    rig, goal = actor.parent, ik_goal(actor.parent, "tip")
    goal.animation_data_clear()
    rig.scale = [scale] * 3
    expected = shown(actor, 5)
    activate(rig, actor)
    bpy.ops.object.transform_apply()
    assert "Press Refit" in panel_text()
    with pytest.raises(RuntimeError, match="Press Refit"):
        ops.bake_ik()
    ops.set_up_ik()
    assert "Press Refit" not in panel_text()
    assert distance(shown(actor, 5), expected) < 0.03 * scale
