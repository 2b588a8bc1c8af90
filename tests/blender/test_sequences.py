"""Seeded sequences of what artists do. After each step every character must play as expected, with its data whole.

What is expected is a film that was taken before the first step: of Blender's own shape keys and Armature modifier for
a third of the seeds, and of the live character for those with IK and delta mush. MYOFORM_SEEDS runs more of them.
"""

import json
import os
import random

import bpy
import pytest
from figures import performing
from scenes import (
    activate,
    add_key,
    animate,
    bump,
    coordinates,
    distance,
    extension,
    film,
    is_marked,
    ops,
    reopen,
    without_extension,
)

FRAMES = [9, 2, 6]
STEPS = 30
SEEDS = range(int(os.environ.get("MYOFORM_SEEDS", 6)))


def bodies():
    return [obj for obj in bpy.context.scene.objects if "expected" in obj]


def keys_in_file():
    """Every keyframe in an action that a save would keep, without its path, which renames change."""
    animation = extension().base.animation
    actions = (action for action in bpy.data.actions if action.users)
    curves = (curve for each in actions for slot in animation.slots(each) for curve in animation.curves_of(each, slot))
    return {tuple(round(each, 5) for each in point.co) for curve in curves for point in curve.keyframe_points}


def modelled(body):
    """The points of its shape keys, and its weights."""
    weights = [[(entry.group, entry.weight) for entry in vertex.groups] for vertex in body.data.vertices]
    return {coordinates(key.data).tobytes() for key in body.data.shape_keys.key_blocks}, weights


class Artist:
    """What is expected is kept in the file, so that it is copied, saved and undone with it."""

    def __init__(self, seed, folder):
        self.random, self.folder, self.count, self.undoable = random.Random(seed), folder, 0, 0

    def name(self):
        self.count += 1
        return f'n"{self.count}.x'

    def expect(self, body):
        body["expected"] = json.dumps(film(body, FRAMES).tolist())

    def note_keys(self, *keys):
        scene = bpy.context.scene
        scene["keys"] = json.dumps([*json.loads(scene.get("keys", "[]")), *keys])

    def duplicate(self, body):
        if len(bodies()) < 3:
            others = [body.myoform.mesh.system, *body.parent.children] if self.random.random() < 0.5 else []
            activate(body, body.parent, *(each for each in others if each and each.type != "MESH"))
            bpy.ops.object.duplicate()

    def delete(self, body):
        if len(bodies()) > 1 and not json.loads(body.get("polish", "[]")):
            activate(body)
            bpy.ops.object.delete()

    def rename_a_bone(self, body):
        self.random.choice(body.parent.data.bones[:]).name = self.name()

    def rename_a_key(self, body):
        self.random.choice(body.data.shape_keys.key_blocks[1:]).name = self.name()

    def rename_an_object(self, body):
        self.random.choice([body, body.data, body.parent, body.myoform.mesh.system or body]).name = self.name()

    def undo(self, _):
        if self.undoable:
            bpy.ops.ed.undo()
            self.undoable -= 1
            if self.random.random() < 0.5:
                bpy.ops.ed.redo()
                self.undoable += 1

    def save_and_reopen(self, _):
        reopen(self.folder / "shot.blend", save=True)
        self.undoable = -1

    def open_on_a_farm(self, _):
        bpy.ops.wm.save_as_mainfile(filepath=str(self.folder / "shot.blend"))
        has_ik = {body.name: extension().ik.playback.may_act(body.parent) for body in bodies()}
        with without_extension():
            reopen(self.folder / "shot.blend")
            for body in bodies():
                is_right = distance(film(body, FRAMES), json.loads(body["expected"])) < 1e-4
                assert is_right or is_marked(body) or (has_ik[body.name] and "Myoform" not in body.modifiers)
        reopen(self.folder / "shot.blend")
        self.undoable = -1

    def frames(self):
        return dict(zip(("frame_start", "frame_end"), sorted(self.random.choices(range(1, 11), k=2)), strict=True))

    def bake(self, _):
        if ops.bake.poll():
            ops.bake(every_frame=self.random.random() < 0.3, **self.frames())

    def bake_ik(self, _):
        if ops.bake_ik.poll():
            ops.bake_ik(**self.frames())

    def polish(self, body):
        """Beyond the frames that are compared, on a channel that may be baked."""
        frame, value = 100 + self.count, round(self.random.uniform(0.1, 0.9), 3)
        self.count += 1
        owner = self.random.choice([body.parent, body.data.shape_keys])
        curves = [each for each in extension().base.animation.curves(owner.animation_data) if each.range()[1] >= 10]
        if curves and extension().base.baked_actions.playing(owner):
            curve = self.random.choice(curves)
            for point in curve.keyframe_points:
                point.handle_left_type = point.handle_right_type = "FREE"
            curve.keyframe_points.insert(frame, value)
            body["polish"] = "[1]"
            self.note_keys((frame, value))

    def go_live(self, _):
        if ops.go_live.poll():
            ops.go_live()

    def remove_or_add_the_deformer(self, body):
        own = body.myoform.mesh
        if not (own.baked or own.use_mush):
            (ops.remove_deformer if own.armature else ops.add_deformer)()

    def remove_or_build_combinations(self, body):
        if not body.myoform.mesh.baked:
            ops.remove_combinations() if body.myoform.mesh.system else ops.build(sliders="*")

    def hide_for_a_while(self, body):
        for obj in (body, body.parent):
            obj.hide_set(True)
        bpy.context.scene.frame_set(self.random.randint(1, 10))
        for obj in (body, body.parent):
            obj.hide_set(False)

    def move_the_goal(self, body):
        """The only step that changes how a character looks. It must not change the others."""
        own = body.parent.myoform.ik
        if own.setup and not own.baked:
            animate(own.goals[0].target, "location", {6: (self.random.uniform(-0.4, 0.4), -0.3, 1.4)})
            self.expect(body)

    def steps(self):
        names = """duplicate delete rename_a_bone rename_a_key rename_an_object undo undo save_and_reopen open_on_a_farm
            bake bake bake_ik polish polish go_live go_live remove_or_add_the_deformer remove_or_build_combinations
            hide_for_a_while move_the_goal"""
        return [getattr(self, name) for name in self.random.choices(names.split(), k=STEPS)]


@pytest.mark.parametrize("seed", SEEDS)
def test_a_sequence(tube, seed, tmp_path):
    artist, done = Artist(seed, tmp_path), []
    animate(add_key(tube, "mine", bump((0, 0, 1), 0.4, (0.1, 0, 0))), "value", {1: 0.1, 10: 0.7})
    if seed % 3:
        performing(tube).myoform.mesh.use_mush = seed % 3 == 2
    artist.expect(tube)
    artist.note_keys(*keys_in_file())
    shapes, weights = modelled(tube)
    bpy.ops.ed.undo_push()
    for step in artist.steps():
        done.append(step.__name__)
        step(activate(artist.random.choice(bodies())))
        if step != artist.undo:
            bpy.context.view_layer.update()
            bpy.ops.ed.undo_push()
            artist.undoable += 1
        for body in bodies():
            assert distance(film(body, FRAMES), json.loads(body["expected"])) < 1e-4, done
            assert modelled(body)[0] >= shapes and modelled(body)[1] == weights and not is_marked(body), done
        assert keys_in_file() >= set(map(tuple, json.loads(bpy.context.scene["keys"]))), done
        assert not any("carrier" in obj.name for obj in bpy.context.scene.objects), done
