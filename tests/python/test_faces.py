"""The tutorial on a scanned head. After each of its steps, every sculpt is where the rules put it."""

import json
import os
import shutil

import myoform
import numpy as np
from support import PREFIX, code_blocks, external, run


def points_of(path):
    return myoform.Scene.load(path).mesh(0).points


def posed(scene, poses):
    instance = myoform.Instance(myoform.Rig(scene))
    for pose in poses:
        instance.reset()
        instance.set_sliders(dict.fromkeys(pose, 1))
        instance.evaluate()
        yield instance.points()


def write_sculpts(folder):
    """Writes the head's expressions as OBJ files, and returns each by its sliders."""
    source, head = (
        external("data/faces/ict_neutral.obj"),
        myoform.Scene.load(external("data/faces/ict_face.glb")).mesh(0),
    )
    folder.mkdir()
    shutil.copy(source, folder / "neutral.obj")
    sculpts = {(): points_of(source)}
    for shape in head.shapes:
        sculpts[(shape.name,)] = points = sculpts[()].copy()
        points[shape.targets[0].vertices] += shape.targets[0].point_deltas
        (folder / f"{shape.name}.obj").write_text("v %.6f %.6f %.6f\n" * len(points) % tuple(points.ravel().tolist()))
    return sculpts


def test_the_tutorial(tmp_path):
    sculpts = write_sculpts(tmp_path / "sculpts")
    shutil.copy(external("data/faces/ict_identity_000.obj"), tmp_path / "identity.obj")
    shutil.copy(external("data/faces/live_link_take.csv"), tmp_path / "take.csv")
    size = np.linalg.norm(np.ptp(sculpts[()], axis=0))
    play, audit, fix, neutral, export = code_blocks("faces.md", "sh")

    def step(script, rig="face.myo"):
        printed = run("bash", "-euc", script, cwd=tmp_path, PATH=f"{PREFIX}/bin:{os.environ['PATH']}")
        for (pose, wanted), found in zip(
            sculpts.items(), posed(myoform.Scene.load(tmp_path / rig), sculpts), strict=True
        ):
            assert np.linalg.norm(found - wanted, axis=1).max() < 1e-5 * size, pose
        return printed

    step(play)
    worst = json.loads(step(audit.strip() + " --json"))[0]
    assert f"{worst['shape']}.obj" in fix and (tmp_path / "audit.png").stat().st_size > 10_000
    sculpts[tuple(worst["sliders"])] = sculpts[("jawOpen",)] + (sculpts[("mouthClose",)] - sculpts[()]) / 2
    step(fix)
    scores = {each["shape"]: each["score"] for each in json.loads(step(audit.strip() + " --json"))}
    assert scores.get(worst["shape"], 0) < worst["score"] / 10
    change = points_of(tmp_path / "identity.obj") - sculpts[()]
    sculpts = {pose: points + change for pose, points in sculpts.items()}
    step(neutral)
    step(export, "face.smpx")

    face, baked = (myoform.Scene.load(tmp_path / name) for name in ("face.myo", "face.glb"))
    face.add_take(myoform.Scene.load(tmp_path / "take.csv"))
    instances = [myoform.Instance(myoform.Rig(scene)) for scene in (face, baked)]
    for instance in instances:
        instance.sample(7.0)
        instance.evaluate()
    # The GLB has further vertices along the seams of the UVs.
    assert np.abs(instances[0].points() - instances[1].points()[: len(change)]).max() < 1e-5 * size
    assert np.abs(instances[0].points() - sculpts[()]).max() > 1e-3 * size
