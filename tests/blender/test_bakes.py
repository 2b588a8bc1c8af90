"""A bake plays as the live rig did, and neither it nor Go Live loses anything of the artist's."""

import bpy
import pytest
from figures import turn
from scenes import (
    activate,
    add_key,
    animate,
    blocks,
    bump,
    distance,
    extension,
    film,
    ik_goal,
    keyframes,
    linked,
    ops,
    override,
    panel_text,
    reopen,
    users_data,
    without_extension,
)

FRAMES = range(1, 11)
slotted = pytest.mark.skipif(bpy.app.version < (4, 4), reason="actions have slots from Blender 4.4 on")


def keyed_frames(action):
    animation = extension().base.animation
    curves = (curve for slot in animation.slots(action) for curve in animation.curves_of(action, slot))
    return {(curve.data_path, *point.co) for curve in curves for point in curve.keyframe_points}


def layers(owner):
    data = owner.animation_data
    strips = [
        (track.name, track.mute, each.action, each.blend_type) for track in data.nla_tracks for each in track.strips
    ]
    slot = getattr(data, "action_slot", None)
    return strips, data.use_nla, data.action_blend_type, data.action_influence, slot and slot.name_display


def push_down(owner):
    data = owner.animation_data
    data.nla_tracks.new().strips.new("Base", 1, data.action)
    data.action = None


@pytest.mark.parametrize("kind", ["BEZIER", "BOUNCE", "CONSTANT", "noise"])
def test_a_bake_of_some_frames_keeps_the_others(actor, kind):
    rig, frames = actor.parent, range(1, 34)
    bpy.context.scene.frame_end = 30
    animate(rig.pose.bones["lower"], "rotation_quaternion", {20: turn(-1, 0, 0), 33: turn(1, 0, 0)})
    for curve in extension().base.animation.curves(rig.animation_data):
        if kind == "noise":
            curve.modifiers.new("NOISE").strength = 0.1
        for point in curve.keyframe_points if kind != "noise" else ():
            point.interpolation = kind
    animate(ik_goal(rig, "tip").myoform.goal, "blend", {1: 0, 4: 1, 12: 1, 14: 0, 24: 0, 26: 1, 28: 0})
    expected, keys = film(actor, frames), keyframes(rig)

    def check():
        assert distance(film(actor, frames), expected) < 2e-5

    ops.bake_ik(frame_start=5, frame_end=12)
    check()
    assert "Baked on frames 5 to 12, and live on the others." in panel_text()
    kept = [key[:2] for key in keyframes(rig)['pose.bones["lower"].rotation_quaternion', 1]]
    assert keys['pose.bones["lower"].rotation_quaternion', 1][-1][:2] in kept or kind == "noise"
    ops.bake_ik(frame_start=24, frame_end=28)
    check()
    ops.go_live()
    check()
    assert keyframes(rig) == keys and not any("Baked" in name for name in blocks()["actions"])


@pytest.mark.parametrize("use_mush", [False, True])
def test_a_mesh_that_is_baked_on_some_frames_plays_them_all_by_itself(actor, use_mush):
    actor.myoform.mesh.use_mush = use_mush
    expected = film(actor, FRAMES)
    ops.bake(frame_start=4, frame_end=6)
    with without_extension():
        assert distance(film(actor, FRAMES), expected) < 2e-5


@pytest.mark.parametrize(
    ("blend", "influence", "extrapolation"),
    [
        ("REPLACE", 1, "HOLD"),
        ("REPLACE", 0.6, "HOLD"),
        ("ADD", 1, "HOLD"),
        ("COMBINE", 0.8, "HOLD"),
        ("COMBINE", 1, "NOTHING"),
        ("REPLACE", 1, "HOLD_FORWARD"),
    ],
)
def test_a_bake_over_the_nla_plays_as_the_live_rig_did(actor, blend, influence, extrapolation):
    rig, keys = actor.parent, actor.data.shape_keys
    mine = add_key(actor, "mine", bump((0, 0, 1), 0.4, (0.1, 0, 0)))
    animate(mine, "value", {1: 0.1, 10: 0.4})
    for owner in (rig, keys):
        push_down(owner)
    animate(rig.pose.bones["upper"], "location", {4: (0.1, 0, 0), 7: (0, 0, 0.1)})
    animate(mine, "value", {4: 0.3, 7: 0.2})
    for data in (rig.animation_data, keys.animation_data):
        data.action_blend_type, data.action_influence, data.action_extrapolation = blend, influence, extrapolation
    expected, before = film(actor, FRAMES), [(layers(each), keyframes(each)) for each in (rig, keys)]
    if bpy.app.version[:2] == (4, 3) and (blend, influence) != ("REPLACE", 1):
        with pytest.raises(RuntimeError, match=r"Blender 4\.3 cannot key"):
            ops.bake()
    else:
        ops.bake(frame_start=3, frame_end=8)
    assert distance(film(actor, FRAMES), expected) < 5e-5
    assert [layers(each) for each in (rig, keys)] == [each for each, _ in before]
    ops.go_live()
    assert distance(film(actor, FRAMES), expected) < 1e-5
    assert [(layers(each), keyframes(each)) for each in (rig, keys)] == before


@slotted
def test_slots_and_tracks_survive_a_bake_and_an_export(actor, tmp_path):
    rig, shot = actor.parent, bpy.data.actions.new("Shot")
    push_down(rig)
    other = bpy.data.objects.new("Other", rig.data)
    bpy.context.scene.collection.objects.link(other)
    bpy.context.view_layer.update()
    for obj, bend in [(other, -0.5), (rig, 0.5)]:
        data = obj.animation_data_create()
        data.action, data.action_blend_type = shot, "COMBINE"
        data.action_slot = shot.slots.new("OBJECT", f"{obj.name} in the shot")
        animate(obj.pose.bones["upper"], "rotation_quaternion", {1: turn(0, 0, 0), 10: turn(0, 0, bend)})
    expected, before = film(actor, FRAMES), (layers(rig), keyed_frames(shot), blocks())
    ops.export_rig(filepath=str(tmp_path / "rig.myo"), all_actions=True)
    assert (layers(rig), keyed_frames(shot), blocks()) == before
    ops.bake_ik()
    assert layers(rig) == before[0]
    ops.go_live()
    assert (layers(rig), keyed_frames(shot), blocks()) == before and rig.animation_data.action == shot
    assert distance(film(actor, FRAMES), expected) < 1e-5


def test_polish_goes_on_playing_or_is_kept(actor, tmp_path, capfd):
    rig, keys, lean = actor.parent, actor.data.shape_keys, 'key_blocks["swell"].value'
    actor.myoform.mesh.use_mush, action = True, rig.animation_data.action
    ops.bake()
    animate(rig, "location", {3: (0, 0, 0), 9: (0.5, 0, 0)})
    animate(rig.pose.bones["lower"], "rotation_quaternion", {77: turn(1, 0, 0)})
    animate(keys.key_blocks["swell"], "value", {77: 0.25})
    keys.key_blocks["Frame 4"].data[0].co.x += 0.1
    ops.go_live()
    assert capfd.readouterr().out.count("no longer plays. It is kept in action") == 2
    assert rig.animation_data.action == action and ("location", 0) in keyframes(rig)
    assert [key.name for key in keys.key_blocks[3:]] == ["Frame 4"] and keys.key_blocks["Frame 4"].value == 0
    reopen(tmp_path / "scene.blend", save=True)
    kept = {key[:2] for each in bpy.data.actions if "Polish" in each.name for key in keyed_frames(each)}
    assert {(lean, 77), ('pose.bones["lower"].rotation_quaternion', 77)} < kept


def test_an_action_that_was_chosen_after_a_bake_stays(actor, tmp_path):
    rig, name = actor.parent, actor.parent.animation_data.action.name
    ops.bake_ik()
    rig.animation_data.action = None
    animate(rig.pose.bones["tip"], "location", {2: (0.1, 0, 0)})
    chosen = rig.animation_data.action
    ops.go_live()
    assert rig.animation_data.action == chosen
    reopen(tmp_path / "scene.blend", save=True)
    assert name in bpy.data.actions


def test_renames_while_baked_reach_the_original_actions(actor):
    mine = add_key(actor, "mine", bump((0, 0, 1), 0.4, (0.1, 0, 0)))
    animate(mine, "value", {1: 0.1, 10: 0.9})
    actor.myoform.mesh.use_mush = True
    expected, names = film(actor, FRAMES), blocks()
    ops.bake()
    actor.parent.data.bones["lower"].name = "forearm"
    for name in ("mine", "swell", "Frame 3"):
        actor.data.shape_keys.key_blocks[name].name = f"{name} renamed"
    ops.go_live()
    assert distance(film(actor, FRAMES), expected) < 1e-5 and blocks() == names
    assert len(actor.data.shape_keys.key_blocks) == 4


def _solo(body):
    push_down(body.parent)
    body.parent.animation_data.nla_tracks[0].is_solo = True


def _no_influence(body):
    animate(body.data.shape_keys.key_blocks["lean"], "mute", {1: False})
    push_down(body.data.shape_keys)
    body.data.shape_keys.animation_data.action_influence = 0


def _keyed_by_hand(body):
    animate(body.data.shape_keys.key_blocks["swell"], "value", {3: 0.5})


@pytest.mark.parametrize(
    ("spoil", "words"),
    [(_solo, "is solo"), (_no_influence, "the influence of its action"), (_keyed_by_hand, "would overwrite")],
)
def test_a_bake_that_refuses_has_changed_nothing(actor, spoil, words):
    spoil(actor)
    rig, expected = actor.parent, film(actor, FRAMES)

    def state():
        ranges = [(key.value, key.slider_min, key.slider_max) for key in actor.data.shape_keys.key_blocks]
        return blocks(), users_data(actor), keyframes(rig), layers(rig), rig.myoform.ik.baked, ranges

    before = state()
    with pytest.raises(RuntimeError, match=words):
        ops.bake()
    assert state() == before and distance(film(actor, FRAMES), expected) < 1e-6


@pytest.mark.parametrize(("is_editable", "use_mush"), [(True, True), (False, False)])
def test_an_override_is_baked_by_itself(actor, tmp_path, is_editable, use_mush):
    actor.myoform.mesh.use_mush = use_mush
    expected = film(actor, FRAMES)
    hero = linked(tmp_path / "hero.blend")
    names = [(override(hero, is_editable=is_editable).name, None) for _ in range(2)]
    ops.bake()
    for name in names:
        assert distance(film(bpy.data.objects[name], FRAMES), expected) < 2e-5
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "shot.blend"))
    with without_extension():
        reopen(tmp_path / "shot.blend")
        assert distance(film(bpy.data.objects[names[1]], FRAMES), expected) < 2e-5
    reopen(tmp_path / "shot.blend")
    activate(bpy.data.objects[names[1]])
    ops.go_live()
    for _ in range(2):
        for name in names:
            assert distance(film(bpy.data.objects[name], FRAMES), expected) < 2e-5
        assert not any("Baked" in name for kind in blocks().values() for name in kind)
        reopen(tmp_path / "shot.blend", save=True)


@pytest.mark.parametrize(("operator", "first", "last"), [("bake", 1, 10), ("bake_ik", 2, 7), ("bake_ik", 5, 6)])
def test_a_second_bake_leaves_baked_frames_as_they_are(actor, operator, first, last):
    rig = actor.parent
    ik_goal(rig, "tip").myoform.goal.blend = 0.5
    ops.bake_ik(frame_start=4, frame_end=8)
    animate(rig.pose.bones["lower"], "rotation_quaternion", {5: turn(1, 0, 0)})
    expected = film(actor, FRAMES)
    getattr(ops, operator)(frame_start=first, frame_end=last)
    assert distance(film(actor, FRAMES), expected) < 2e-5


def test_shape_keys_that_were_baked_in_the_library_do_not_go_live_in_a_shot(actor, tmp_path):
    expected = film(actor, FRAMES)
    ops.bake()
    name = override(linked(tmp_path / "hero.blend")).name, None
    with pytest.raises(RuntimeError, match="Go Live there"):
        ops.go_live()
    reopen(tmp_path / "shot.blend", save=True)
    assert distance(film(bpy.data.objects[name], FRAMES), expected) < 2e-5


@pytest.mark.parametrize("kind", ["noise", "easing", "deleted", "marker"])
def test_polish_that_moves_no_key_is_not_lost(actor, kind):
    rig, animation = actor.parent, extension().base.animation
    animate(rig, "location", {1: (0, 0, 0), 10: (0.2, 0, 0)})
    curve = animation.find(rig.animation_data, "location")
    curve.modifiers.new("NOISE").strength = 0.01
    curve.keyframe_points[0].interpolation = "BACK"
    ops.bake_ik()
    curve = animation.find(rig.animation_data, "location")
    if kind == "noise":
        curve.modifiers[0].strength = 0.5
    elif kind == "easing":
        curve.keyframe_points[0].back = 5
    elif kind == "deleted":
        animation.curves(rig.animation_data).remove(curve)
    else:
        rig.animation_data.action.pose_markers.new("Hit")
    ops.go_live()
    curve = animation.find(rig.animation_data, "location")
    assert (curve.modifiers[0].strength == 0.5) == (kind == "noise")
    assert (curve.keyframe_points[0].back == 5) == (kind == "easing")
    assert any("Polish" in name for name in blocks()["actions"]) == (kind in ("deleted", "marker"))


def test_polish_on_a_channel_that_a_later_bake_keys_is_kept(actor):
    rig = actor.parent
    animate(ik_goal(rig, "tip").myoform.goal, "blend", {4: 0, 6: 1})
    ops.bake_ik(frame_start=1, frame_end=3)
    animate(rig.pose.bones["lower"], "rotation_quaternion", {77: turn(1, 0, 0)})
    ops.bake_ik()
    assert extension().base.baked_actions.stranded(rig) == ['pose.bones["lower"].rotation_quaternion']
    ops.go_live()
    assert 77 in {key[1] for each in bpy.data.actions if each.users for key in keyed_frames(each)}
