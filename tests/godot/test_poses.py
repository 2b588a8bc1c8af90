"""Godot's joints and vertices, against `myoform eval` of the same GLB."""

import base64
import json
from collections import defaultdict

import numpy as np
import pytest
from characters import PUBLIC
from project import PROJECT, myoform, script
from support import DATA, external

FACE = {"jawOpen": 0.7, "smile": 0.9}
REACH = {"sliders": FACE, "goals": {"RightHand": [-0.22, 1.25, 0.2]}, "turns": {"LeftHand": [70, 0, 0]}}
TUBE = {"file": "tube", "sliders": {"swell": 0.6, "lean": 0.8}, "goals": {"tip": [-0.8, -0.15, 0.7]}}
HUMAN = {"file": "human", "sliders": {"jawOpen": 0.6, "eyeBlinkLeft": 1}, "goals": {"LeftHand": [0.2, -0.3, 1.2]}}
BOTH_WAYS = {
    "figure": {"file": "driven", **REACH},
    "figure in its clip": {"file": "driven", "time": 1.0},
    "tube from Blender": TUBE,
    "tube in its clip": {"file": "tube", "time": 1 / 3},
    "human from Blender": HUMAN,
    "inherit modes": {"file": "inherit", "time": 4 / 24},
    "in-betweens": {"file": "between", "time": 2.5},
    "pivots": {"file": "pivot"},
    "moved skin": {"file": "moved", "time": 4 / 24},
    "rigid parts": {"file": "robot", "clip": "Wave", "time": 1.0, "shapes": {"Head/Angry": 0.5}},
}
CASES = {
    **{f"{name}, by Godot": case for name, case in BOTH_WAYS.items()},
    **{f"{name}, by Myoform": case | {"is_ours": True} for name, case in BOTH_WAYS.items()},
    "dual quaternions and mush": {"file": "mushed", "is_ours": True, **REACH},
    "large face": {"file": "large", "shapes": {"face/s0": 1, "face/s329": -0.5}},
    "quantised": TUBE | {"file": "quantised"},
    "tube at rest": {"file": "tube", "is_ours": True},
}


def needs_data(case):
    return case["file"] in [*PUBLIC, "human"]


@pytest.fixture(scope="module")
def shown(package):
    present = {name: case for name, case in CASES.items() if DATA.exists() or not needs_data(case)}
    return script("poses", present, "--resolution", "64x64")


def decoded(text, width=3):
    return np.frombuffer(base64.b64decode(text), np.float32).reshape(-1, width)


def options(case):
    words = [f"--{key}={case[key]}" for key in ("time", "clip") if key in case]
    values = case.get("sliders", {}) | {name.split("/")[1]: value for name, value in case.get("shapes", {}).items()}
    words += [f"--set={name}={value}" for name, value in values.items()]
    for key, option in [("goals", "goal"), ("turns", "rotate")]:
        words += [f"--{option}={name}={x},{y},{z}" for name, (x, y, z) in case.get(key, {}).items()]
    return [PROJECT / f"{case['file']}.glb", *words]


def farthest(rest, points, other_rest, other_points):
    """Each vertex is compared with the nearest of those that have its rest position, whatever their order."""
    places = defaultdict(list)
    for index, place in enumerate(map(tuple, other_rest.tolist())):
        places[place].append(index)
    # Godot rounds the positions of a mesh that nothing deforms.
    candidates = [
        places.get(place) or np.flatnonzero((apart := np.abs(other_rest - place).max(1)) <= 2 * apart.min()).tolist()
        for place in map(tuple, rest.tolist())
    ]
    own = np.repeat(np.arange(len(rest)), list(map(len, candidates)))
    distances = np.linalg.norm(points[own] - other_points[np.concatenate(candidates)], axis=1)
    return np.minimum.reduceat(distances, np.searchsorted(own, np.arange(len(rest)))).max()


@pytest.mark.parametrize("name", CASES)
def test_joints_vertices_and_outputs_agree_with_eval(name, shown, package):
    if needs_data(CASES[name]):
        external("data")
    found, expected = shown[name], json.loads(myoform("eval", *options(CASES[name]), "--json"))
    assert found["problems"] == []
    scene = package.Scene.load(options(CASES[name])[0])
    rests = [scene.mesh(index).points for index in range(len(expected["meshes"]))]
    posed = [np.array(mesh["positions"][: len(rest)]) for mesh, rest in zip(expected["meshes"], rests, strict=True)]
    ours = np.concatenate(rests), np.concatenate(posed)
    godots = [np.concatenate([decoded(each[key]) for each in found["surfaces"]]) for key in ("rest", "points")]
    size = np.ptp(ours[1], axis=0).max()
    vertices = max(farthest(*godots, *ours), farthest(*ours, *godots)) / size

    # Godot numbers a name that another node has.
    joints = [joint for joint in expected["joints"] if joint["name"] in found["joints"]]
    assert len(joints) >= 0.9 * len(expected["joints"])
    apart = [np.linalg.norm(np.subtract(found["joints"][joint["name"]], joint["position"])) for joint in joints]
    print(f"{name}: joints {max(apart, default=0) / size:.1e}, vertices {vertices:.1e}")
    assert max(apart, default=0) < 1e-4 * size and vertices < 1e-4
    assert found["outputs"] == pytest.approx(expected.get("outputs", {}), abs=1e-4)


@pytest.mark.parametrize(("name", "corrective"), [("tube from Blender", "bend"), ("human from Blender", "elbow")])
def test_sliders_a_corrective_and_a_goal_are_all_active(name, corrective, package):
    case = BOTH_WAYS[name]
    if needs_data(case):
        external("data")
    scene = package.Scene.load(options(case)[0])
    instance = package.Instance(package.Rig(scene))
    instance.set_sliders(case["sliders"])
    for handle, position in case["goals"].items():
        instance.set_goal(handle, package.Goal(position))
    instance.evaluate()
    weights = dict(zip((shape.name for shape in scene.mesh().shapes), instance.shape_weights(), strict=True))
    assert all(weights[shape] > 0.2 for shape in [corrective, *case["sliders"]]), weights


def test_a_combo_and_a_corrective_reach_the_named_outputs(shown):
    outputs = shown["figure, by Godot"]["outputs"]
    assert outputs["wrinkles"] == pytest.approx(2 * 0.7, abs=0.01) and outputs["bulge"] > 0.2


def test_a_large_face_is_imported_without_blend_shapes(shown):
    assert [surface["blend_shapes"] for surface in shown["large face"]["surfaces"]] == [0]
    assert {surface["blend_shapes"] for surface in shown["tube at rest"]["surfaces"]} == {4}


def test_a_face_without_normals_gets_ones_that_follow_its_shapes(shown):
    [surface] = shown["large face"]["surfaces"]
    imported, posed = decoded(surface["frames"][0][0]), decoded(surface["normals"])
    assert imported[:, 2].min() > 0.9999 and np.median(posed[:, 2]) > 0.9999 and posed[:, 2].min() < 0.99


def test_our_vertices_keep_godots_hard_edges_and_tangents(shown):
    for surface in shown["tube at rest"]["surfaces"]:
        for imported, ours, width in zip(*surface["frames"], (3, 4), strict=True):
            assert np.abs(decoded(imported, width) - decoded(ours, width)).max() < 2e-3


def test_our_normals_follow_the_pose(shown, tmp_path):
    myoform("eval", *options(CASES["dual quaternions and mush"]), "-o", tmp_path / "a.obj")
    lines = [line.split() for line in (tmp_path / "a.obj").read_text().splitlines()]
    points, normals = (np.array([words[1:] for words in lines if words[:1] == [key]], float) for key in ("v", "vn"))
    for surface in shown["dual quaternions and mush"]["surfaces"]:
        for point, normal in zip(decoded(surface["points"])[::40], decoded(surface["normals"])[::40], strict=True):
            near = normals[np.linalg.norm(points - point, axis=1) < 1e-4]
            assert (near @ normal).max() > 0.9999 * np.linalg.norm(normal)
