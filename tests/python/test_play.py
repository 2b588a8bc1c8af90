"""Playing compiled clips, against the exact path."""

import myoform
import numpy as np
import pytest
from myoform import Actor, Animation, Layer, Look, Mask, Reach


@pytest.fixture(scope="module")
def hero(figure):
    scene = myoform.Scene.load(figure)
    rig = myoform.Rig(scene)
    return scene, rig, Animation(rig, scene, "greeting", tolerance=1e-4)


@pytest.mark.parametrize("layout", ["3x4", "4x4", "dual_quaternion"])
def test_a_crowd_on_threads_has_the_matrices_and_sliders_of_the_exact_path(hero, layout):
    _, rig, greeting = hero
    times, exact = np.linspace(0, 1.9, 70), myoform.Instance(rig)
    actors = [Actor([Layer(greeting, time)]) for time in times]
    played = myoform.play(rig, actors, meshes=[0], layout=layout, backend=myoform.Backend(2))
    assert greeting.duration == 2 and 0 < greeting.error <= 1e-4 and greeting.warnings == []
    for member, time in enumerate(times):
        exact.sample(time)
        exact.evaluate()
        assert np.allclose(played.model_matrices[member], exact.world_matrices(layout=layout), atol=5e-3)
        assert np.allclose(played.skin_matrices[0][member], exact.skin_matrices(layout=layout), atol=5e-3)
        assert np.allclose(played.sliders[member], exact.sliders(), atol=2e-3)


def test_a_pose_goes_on_into_the_full_ik_and_the_face(hero):
    _, rig, greeting = hero
    played, exact = myoform.Instance(rig), myoform.Instance(rig)
    myoform.play(rig, [Actor([Layer(greeting, 0.5)], instance=played)])
    exact.sample(0.5)
    for instance in (played, exact):
        instance.set_goal("RightHand", myoform.Goal((-0.3, 1.2, 0.25)))
        instance.evaluate()
    assert played.ik_outcome().status == "reached"
    assert all(np.allclose(played.points(mesh), exact.points(mesh), atol=1e-3) for mesh in (0, 1))


def test_a_masked_layer_over_the_hosts_own_pose_with_a_look_and_a_reach(hero):
    scene, rig, greeting = hero
    node = scene.names("node").index
    base, whole = myoform.play(rig, [Actor(), Actor([Layer(greeting, 0.5)])]).locals
    base["translation"][node("Hips")] += 0, -0.1, 0
    layer = Layer(greeting, 0.5, mask=Mask(rig, {"LeftArm": 1}, {"smile": 0.5}), blend="override")
    reach = Reach(("LeftUpLeg", "LeftLeg", "LeftFoot"), (0.1, 0.2, 0.1), pole=(0, 0.5, 5))
    played = myoform.play(rig, [Actor([layer], base=base, looks=[Look("Head", (4, 2, 3), (0, 0, 1))], reaches=[reach])])
    [locals_], [model] = played.locals, played.model_matrices
    assert np.allclose(locals_["rotation"][node("LeftArm")], whole["rotation"][node("LeftArm")], atol=1e-6)
    assert np.allclose(locals_["rotation"][node("RightArm")], base["rotation"][node("RightArm")], atol=1e-6)
    assert np.allclose(played.sliders[0, scene.names("slider").index("smile")], 0.35, atol=1e-3)
    assert np.allclose(model[node("LeftFoot"), :3, 3], (0.1, 0.2, 0.1), atol=1e-5)
    sight = (4, 2, 3) - model[node("Head"), :3, 3]
    assert np.allclose(model[node("Head"), :3, 2], sight / np.linalg.norm(sight), atol=1e-5)


def test_advancing_wraps_the_time_and_gives_the_travel():
    scene = myoform.Scene()
    scene.add_nodes([myoform.Node("hips")])
    scene.add_clip(myoform.Clip("", [myoform.Channel("translation", 0, [[0, 0, 0], [2, 0, 0]])], end=1, frame_time=1))
    with pytest.raises(myoform.Error, match="which way is up"):
        Animation(myoform.Rig(scene), scene, root_motion=["travel"])
    scene.space = 1, "z"
    layer = Layer(Animation(myoform.Rig(scene), scene, root_motion=["travel"]), 0.75)
    translation, turn = myoform.advance([layer], 2.5)
    assert np.allclose([*translation, turn, layer.time], [5, 0, 0, 0, 0.25])


def test_a_bad_actor_is_named(hero):
    _, rig, greeting = hero
    with pytest.raises(myoform.Error, match=r"frames\[1\], layers\[0\], weight"):
        myoform.play(rig, [Actor(), Actor([Layer(greeting, weight=-1)])])


def test_each_instance_keeps_its_own_results_while_others_are_evaluated(hero):
    _, rig, _ = hero
    instances, expected = [myoform.Instance(rig) for _ in range(3)], []
    for time, instance in zip((0.2, 0.9, 1.4), instances, strict=True):
        instance.sample(time)
        instance.set_skinning("dqs" if time < 1 else "lbs")
        instance.evaluate()
        expected.append((instance.points(0), instance.points(1), instance.shape_weights(None)))
        instance.reset()
    for instance, results in zip(instances, expected, strict=True):
        found = instance.points(0), instance.points(1), instance.shape_weights(None)
        assert all(map(np.array_equal, found, results))
