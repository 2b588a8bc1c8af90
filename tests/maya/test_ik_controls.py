"""IK as an animator meets it."""

import json

import myoform
import myoform_maya as tools
import numpy as np
import pytest
from maya import cmds
from numpy.linalg import norm
from numpy.testing import assert_allclose
from reference import apply
from scenes import FRAMES, limb, one_undo_step, played, reaching, refused, shown, world
from support import external

FK = "|bone0_fk|bone0_fk|bone1_fk"


def test_ik_reaches_within_mayas_limits_and_has_no_cycle(host, maya):
    _, joints, node, goal, poles = reaching(host, poles=True, meshes=["tube"])
    assert len(poles) == 1
    assert json.loads(host.get(f"{node}.setup"))["spheres"]
    assert not maya.cycles()
    for _ in host.visit(FRAMES):
        assert norm(world(host, joints[-1]) - world(host, goal)) < 0.02
    with refused("a myoIk drives it already"):
        tools.set_up_ik(joints[2:3])


def test_a_trunk_stays_the_animators_and_limits_are_mayas(host, maya):
    _, joints = limb(host)
    host.put(f"{host.create('joint', 'tail', joints[0])}.translate", (2, 0, 0), "length")
    for attribute, value in {"minRotLimit": (-0.1, 0, 0), "maxRotLimit": (0.1, 0, 0)}.items():
        host.put(f"{joints[2]}.{attribute}", value, "angle")
        host.put(f"{joints[2]}.{attribute}Enable", (1, 1, 1))
    node, goal = tools.set_up_ik(["bone3"]).nodes
    host.put(f"{joints[0]}.translate", (0, 1, 0), "length")
    host.put(f"{joints[0]}.rotate", (0, 0.3, 0), "angle")
    assert np.abs(host.vector(f"{joints[2]}.rotate", "angle")) == pytest.approx((0.1, 0, 0), abs=1e-6)
    assert norm(world(host, joints[-1]) - world(host, goal)) == pytest.approx(maya.get(maya.node(node), "residual"))
    assert not maya.cycles()


def keyed(host, node):
    return {
        to.partition(".")[2] for source, to in host.connections(node) if "animCurve" in host.kind(source.split(".")[0])
    }


def test_controls_have_shapes_and_set_key_keys_them(host):
    host.select([host.create("transform", "chosen")])
    *_, goal, [pole] = reaching(host, poles=True)
    assert host.selected() == ["|chosen"]
    assert keyed(host, FK) == {"rotateZ", "scaleX"}
    placing = {channel + axis for channel in ("translate", "rotate") for axis in "XYZ"}
    switches, scales = {"blend", "weight", "useOrientation", "usePole"}, {"scaleX", "scaleY", "scaleZ"}
    for control, channels in {goal: placing | switches, pole: placing, FK: placing | scales}.items():
        assert len(host.children(control, "nurbsCurve")) == 1
        cmds.setKeyframe(control)
        assert keyed(host, control) == channels


def test_a_longer_bone_reaches_both_the_joint_and_the_solver(host):
    _, joints, _, goal, _ = reaching(host)
    host.put(f"{FK}|bone2_fk.translate", (0, 4, 0), "length")
    host.put(f"{FK}|bone2_fk.scale", (1, 1.5, 1))
    assert_allclose([host.vector(f"{joints[2]}.translate", "length")[1], host.get(f"{joints[2]}.scaleY")], [4, 1.5])
    assert norm(world(host, joints[-1]) - world(host, goal)) < 0.02
    assert not host.is_settable(f"{joints[2]}.translateY")


def test_fk_controls_lie_on_their_joints_until_ik_is_blended_in(host):
    _, joints, _, goal, _ = reaching(host)
    host.put(f"{goal}.blend", 0)
    for _ in host.visit([1, 6]):
        assert_allclose(*(host.matrix(f"{each}.worldMatrix[0]") for each in (f"{FK}|bone2_fk", joints[2])), atol=1e-9)


def test_locks_hold_for_ik_and_the_control_and_outlast_a_bake(host):
    _, joints = limb(host)
    locked = [f"{joints[2]}.translate", f"{joints[2]}.rotateX"]
    for plug in locked:
        host.lock(plug)
    _, goal = tools.set_up_ik(["bone3"]).nodes
    host.put(f"{goal}.translate", world(host, goal) - (0, 2, 2), "length")
    assert norm(world(host, joints[-1]) - world(host, goal)) < 0.02
    assert host.get(f"{joints[2]}.rotateX") == pytest.approx(0, abs=1e-6)
    assert [host.is_locked(f"{FK}|bone2_fk.{each}") for each in ("translateY", "rotateX", "rotateY")] == [
        True,
        True,
        False,
    ]
    with one_undo_step():
        tools.bake(1, 2)
    assert all(map(host.is_locked, locked)) and "|bone0_ik_drawing" not in host.nodes("transform")


def test_matching_goes_both_ways_without_a_jump_and_keys_what_has_keys(host):
    mesh, _, _, goal, [pole] = reaching(host, poles=True)
    cmds.currentTime(4)
    solved = host.points(mesh)
    with one_undo_step():
        assert tools.match_fk_to_ik(goal).worst_error < 1e-6
    assert host.get(f"{goal}.blend") == 0
    assert_allclose(played(host, mesh)[3], solved, atol=1e-5)

    host.put(f"{FK}|bone2_fk.rotate", (0.7, 0.2, -0.5), "angle")
    posed, before = host.points(mesh), world(host, pole)
    assert np.abs(posed - solved).max() > 0.5
    with one_undo_step():
        assert tools.match_ik_to_fk(goal).worst_error < 0.01
    assert host.get(f"{goal}.blend") == 1 and norm(world(host, pole) - before) > 0.5
    assert_allclose(played(host, mesh)[3], posed, atol=0.01)

    host.lock(f"{pole}.translateX")
    with refused("translateX: it is locked"):
        tools.match_ik_to_fk(goal)
    with refused("not a goal"):
        tools.match_fk_to_ik(pole)


def drawn(host, maya, name):
    [shape] = host.children(transform := host.find(name), "nurbsCurve")
    return apply(host.matrix(f"{transform}.worldMatrix[0]"), maya.node(shape).values["cached"])


@pytest.mark.parametrize(
    ("limit", "turn"),
    [
        ({"euler": {"order": "xzy", "z": [-20, 70]}}, 70),
        ({"euler": {"order": "xzy", "z": [-20, 70]}}, -20),
        (
            {
                "swing_twist": {"twist": [-5, 5], "swing_y": [-9, 9], "swing_z": [-20, 70]},
                "axes": [0, 0, 0.5**0.5, 0.5**0.5],
            },
            70,
        ),
        (
            {
                "swing_twist": {"twist": [-5, 5], "swing_y": [-9, 9], "swing_z": [-20, 70]},
                "axes": [0, 0, 0.5**0.5, 0.5**0.5],
            },
            -20,
        ),
    ],
)
def test_spheres_are_drawn_where_they_are_and_a_limit_ends_where_the_bone_stops(host, maya, limit, turn):
    _, joints, node, goal, _ = reaching(host)
    sphere = {"node": "bone2", "radius": 0.5, "offset": [0, 1, 0]}
    changes = {"spheres": [sphere], "joints": [{"node": "bone2"} | limit]}
    host.put(f"{node}.setup", json.dumps(json.loads(host.get(f"{node}.setup")) | changes))
    with one_undo_step():
        assert tools.draw_ik(node).nodes == ["|bone0_ik_drawing"]
    host.put(f"{goal}.blend", 0)
    host.put(f"{node}.pushOut", True)
    host.put(f"{FK}|bone2_fk.rotateZ", np.radians(turn * 1.5), "angle")
    centre = apply(host.matrix(f"{joints[2]}.worldMatrix[0]"), np.array([0, 1, 0]))
    assert_allclose(norm(drawn(host, maya, "bone2_sphere") - centre, axis=1), 0.5 * 1.5)
    start, *rim, _ = drawn(host, maya, "bone2_limits")
    assert_allclose(start, world(host, joints[2]), atol=1e-9)
    assert norm(rim - (start + 0.3 * (world(host, joints[3]) - start)), axis=1).min() < 0.03
    assert not maya.cycles()


def constrain(host, joint, *, behind_a_blend=False):
    constraint = host.create("pointConstraint", "pin", joint)
    host.connect(f"{joint}.parentInverseMatrix[0]", f"{constraint}.constraintParentInverseMatrix")
    driver = f"{constraint}.constraintTranslateX"
    if behind_a_blend:
        host.connect(driver, f"{host.create('blendWeighted', 'blend')}.input[0]")
        driver = "blend.output"
    host.connect(driver, f"{joint}.translateX")


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (constrain, "the pointConstraint pin drives its translate"),
        (
            lambda host, joint: constrain(host, joint, behind_a_blend=True),
            "the pointConstraint pin drives its translate",
        ),
        (lambda host, joint: host.connect("bone1.rotateZ", f"{joint}.rotateX"), "drives its rotate and reads bone1"),
        (lambda host, joint: host.connect("tube.worldMatrix[0]", f"{joint}.offsetParentMatrix"), "offsetParentMatrix"),
        (
            lambda host, joint: host.connect(f"{joint}.message", f"{host.create('ikHandle', 'old')}.startJoint"),
            "handle old",
        ),
        (lambda host, joint: host.connect(f"{joint}.rotateX", "rig.rotateX"), "what places it"),
    ],
)
def test_a_joint_that_is_driven_already_is_refused_by_cause(host, spoil, cause):
    spoil(host, limb(host)[1][2])
    with refused(cause):
        tools.set_up_ik(["bone3"])


def test_joints_that_ik_does_not_need_keep_what_drives_them(host, maya, tmp_path):
    _, joints = limb(host)
    constrain(host, joints[0])
    twist, finger = host.create("joint", "twist", joints[2]), host.create("joint", "finger", joints[3])
    host.create("joint", "tail", joints[0])
    host.connect(f"{joints[3]}.rotateY", f"{twist}.rotateY")
    host.put_keys(f"{finger}.rotateX", [1, 6], [0, 1], "angle")
    host.put(f"{finger}.preferredAngle", (0.5, 0, 0), "angle")
    before = [host.source(plug) for plug in (f"{twist}.rotateY", f"{finger}.rotateX", f"{joints[0]}.translateX")]
    tools.set_up_ik(["bone3"])
    assert [
        host.source(plug) for plug in (f"{twist}.rotateY", f"{finger}.rotateX", f"{joints[0]}.translateX")
    ] == before
    # Every constraint is in a cycle with its own joint.
    assert set(maya.cycles()) == {joints[0], f"{joints[0]}|pin"}
    tools.export_rig(tmp_path / "rig.myo", ["tube"])
    assert '"finger"' in myoform.Scene.load(tmp_path / "rig.myo").ik()


def test_a_constrained_joint_that_carries_only_spheres_loses_them(host):
    _, joints = limb(host)
    constrain(host, joints[3])
    host.create("joint", "tail", joints[0])
    setup = {"format": "myoform-ik-1", "joints": [], "handles": [{"node": "bone2"}]}
    setup["spheres"], notes = [{"node": name, "radius": 1} for name in ("bone1", "bone3")], []
    node, _ = tools._ik.create(tools._ik.skeleton_of(joints[:1]), setup, notes, blend=1, poles=False)
    assert [each["node"] for each in json.loads(host.get(f"{node}.setup"))["spheres"]] == ["bone1"]
    assert notes[0].startswith("bone3 and the joints below it have no spheres, since the pointConstraint pin")


def test_a_real_humanoid_is_imported_posed_matched_and_baked(host, maya):
    report = tools.import_rig(external("data/characters/m2m_zombie.glb"))
    [mesh], ends = shown(host), [host.find(name) for name in ("hand_l", "hand_r", "foot_l")]
    node, *controls = tools.set_up_ik(ends, meshes=[mesh], poles=True).nodes
    assert report.worst_error < 1e-5 and not maya.cycles()
    assert "limb" in json.loads(host.get(f"{node}.setup"))["handles"][0]
    goals = controls[::2]
    for goal in goals:
        host.put(f"{goal}.translate", world(host, goal) * (0.7, 1, 1) + (0, 0.2, 0.25), "length")
    # Both arms have bent the spine, and the leg has no part in that.
    report = tools.match_fk_to_ik(goals[0])
    assert report.worst_error < 1e-3 and [note.split()[0] for note in report.notes] == ["hand_r"]
    assert [host.get(f"{goal}.blend") for goal in goals] == [0, 1, 1]
    assert tools.match_ik_to_fk(goals[0]).worst_error < 1e-3
    tools.bake(1, 1)
    assert norm(world(host, ends[0]) - world(host, goals[0])) < 2e-3
