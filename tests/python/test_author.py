"""Authoring through Python, and the tutorial."""

import json
import os
import sys

import myoform
import numpy as np
import pysimplex
import pytest
from myoform import Author, Scene
from support import PREFIX, ROOT, code_blocks, run

NAMES = ["jaw", "smile_X", "smile_X_50", "jaw_smile_X"]


@pytest.fixture
def face():
    """An author on a symmetrical strip, and its sculpts."""
    points = np.array([(x, y, x * x) for x in np.linspace(-1, 1, 9) for y in (0, 1)])
    corners = [corner for first in range(0, 16, 2) for corner in (first, first + 2, first + 3, first + 1)]
    scene, rng = Scene(), np.random.default_rng(1)
    scene.add_mesh(myoform.Mesh("strip", points, face_sizes=[4] * 8, corners=corners))
    author, sculpts = Author(scene), {name: points + rng.normal(0, 0.1, points.shape) for name in NAMES}
    author.infer(NAMES)
    assert author.set_sculpts(sculpts) == []
    return author, sculpts


def evaluated(scene, sliders):
    instance = myoform.Instance(myoform.Rig(scene))
    instance.set_sliders(sliders)
    instance.evaluate()
    return instance.points()


def test_the_tutorial_prints_what_it_says(tmp_path):
    script = "\n".join(code_blocks("authoring.md", "sh"))
    printed = run("bash", "-euc", script, cwd=tmp_path, PATH=f"{PREFIX}/bin:{os.environ['PATH']}")
    for block in code_blocks("authoring.md", "text"):
        assert block in printed
    run(sys.executable, "-c", *code_blocks("authoring.md", "python"), cwd=tmp_path, PYTHONPATH=ROOT / "plugins/python")


def test_every_edit_keeps_the_sculpts_and_blurs_solver_agrees(face):
    author, sculpts = face
    author.add("slider", "brow", curve="linear")
    author.add("combo", "near", {"jaw": 0.3, "brow": 0.6})
    author.add("combo", "lift", {"jaw": 1, "brow": 1}, combine="allMul")
    author.add("traversal", "sweep", {"jaw": 1, "smile_X": 1}, start={"jaw": 1})
    assert author.add_key("slider", "jaw", 0.25) == "jaw_25"
    author.add_group("slider", "upper face")
    author.set_group("slider", "brow", "upper face")
    author.rename("slider", "brow", "brows")
    author.set_mode("smooth")
    author.delete("shape", "jaw_25")
    author.set_enabled("combo", "lift", False)
    assert author.pose("sweep_50") == {"jaw": 1, "smile_X": 0.5}
    for name, points in sculpts.items():
        np.testing.assert_allclose(evaluated(author.scene, author.pose(name)), points, atol=1e-5)
        np.testing.assert_allclose(author.extract(name), points, atol=1e-5)

    assert [finding.message for finding in author.check() if finding.severity != "note"] == [
        "the solve mode: Blur's solver does not read it from the file; switch its exact solve off"
    ]
    theirs, ours = pysimplex.PySimplex(author.scene.simplex()), myoform.Simplex(author.scene.simplex())
    theirs.exactSolve = False
    for row in np.random.default_rng(2).random((50, 3)).tolist():
        np.testing.assert_allclose(theirs.solve(row), ours.solve(row), atol=1e-9)


@pytest.mark.parametrize("source", ["formats/simplex_v1.json", "formats/simplex.json", "simplex/rig.json"])
def test_a_definition_that_we_saved_loads_in_blurs_solver(source):
    text = Scene.load(ROOT / "tests/data" / source).simplex()
    theirs, rest = pysimplex.PySimplex(text), [0.0] * len(json.loads(text)["sliders"])
    np.testing.assert_allclose(
        theirs.solve([0.7, *rest[1:]]), myoform.Simplex(text, mode="exact").solve([0.7, *rest[1:]])
    )


def test_a_pose_finds_its_shape_or_gets_a_new_one(face):
    author, _ = face
    assert author.find_or_add_shape({"smile_X": 1, "jaw": 1}) == "jaw_smile_X"
    assert author.find_or_add_shape({"smile_X": 0.504, "jaw": 0}, tolerance=0.005) == "smile_X_50"
    assert author.scene.names("simplex_shape")[1:] == NAMES
    for pose, name in [({"jaw": -1}, "jaw_n100"), ({"smile_X": 0.25, "jaw": 1}, "smile_X_25_jaw")]:
        assert author.find_or_add_shape(pose) == author.find_or_add_shape(pose) == name and author.pose(name) == pose
    with pytest.raises(myoform.Error, match="every slider is 0"):
        author.find_or_add_shape({"jaw": 0})


def test_splitting_mirroring_and_fitting(face):
    author, sculpts = face
    author.add_painted_falloff("sides", "x", author.scene.mesh().points[:, 0] / 2 + 0.5)
    assert author.split() == 2
    np.testing.assert_allclose(author.extract({"smile_L": 1, "smile_R": 1}), sculpts["smile_X"], atol=1e-6)
    author.mirror("left")
    opposites = author.symmetry()
    assert opposites[:3].tolist() == [16, 17, 14]
    np.testing.assert_allclose(author.extract("smile_R"), author.extract("smile_L")[opposites] * (-1, 1, 1), atol=1e-6)

    sliders = {"jaw": 0.35, "smile_L": 0.8, "smile_R": 0.0}
    found = author.fit(evaluated(author.scene, sliders))
    assert found.sliders == pytest.approx(sliders, abs=1e-4) and found.worst < 1e-5
    assert myoform.Contribution("jaw_smile_L", 0.35, "combo", "jaw_smile_L", 0.35) in author.explain(sliders)


def test_a_face_goes_through_smpx_onto_a_character_in_other_units(face, tmp_path):
    author, sculpts = face
    author.add_planar_falloff("middle", "x", (-0.1, 0.1))
    author.scene.save_smpx(tmp_path / "face.smpx")
    mesh, character = author.scene.mesh(), Scene()
    mesh.points, mesh.shapes = mesh.points * 100, []
    character.add_mesh(mesh)
    assert len(Author(character).attach(Scene.load(tmp_path / "face.smpx"))) == 1
    np.testing.assert_allclose(evaluated(character, {"jaw": 1, "smile_X": 1}), sculpts["jaw_smile_X"] * 100, atol=1e-3)
    assert Author(character).split() == 2


def test_own_shapes_are_adopted_and_an_unclear_name_is_a_question():
    scene = Scene()
    shapes = [myoform.Shape.from_dense(name, [[1, 0, 0]]) for name in ("smile", "smile_wide")]
    scene.add_mesh(myoform.Mesh("", [[0, 0, 0]], shapes=shapes))
    with pytest.raises(myoform.Error, match='"smile_wide": is it'):
        Author(scene).adopt_shapes()
    assert scene.simplex() is None
    Author(scene).adopt_shapes(sliders=["smile_wide"])
    assert scene.names("slider") == ["smile", "smile_wide"]
    with pytest.raises(myoform.Error, match='sculpt "smile": it has 2 vertices, but the mesh has 1'):
        Author(scene).set_sculpts({"smile": np.zeros((2, 3))})


def test_a_host_reads_its_own_matrices_and_inverts_its_own_skin(figure):
    def about_z(angle):
        return np.array([[np.cos(angle), -np.sin(angle), 0, 1], [np.sin(angle), np.cos(angle), 0, 2], [0, 0, 1, 3]])

    reader = myoform.PoseReader("smile", "swing", myoform.relative_rotation(about_z(1.0)))
    assert reader.read(about_z(2.25) * 3, about_z(2.0)) == pytest.approx(0.25)
    scene = Scene.load(figure)
    reader.rest = myoform.relative_rotation(about_z(-1.0))
    scene.add_reader(reader)
    instance = myoform.Instance(myoform.Rig(scene))
    instance.evaluate()
    assert instance.sliders()[scene.names("slider").index("smile")] == pytest.approx(0.5)
    scene.remove_reader("smile")
    assert scene.names("reader") == []

    skinner, matrices = myoform.Skinner(myoform.Weights.from_dense([[1, 1], [1, 3]])), [about_z(0), about_z(2)]
    before = np.array([[1, 0, 0], [2, 1, 0]], np.float32)
    posed = skinner.deform(matrices, before, method="dqs") + np.array([[0, 0, 0], [0.1, 0.2, 0.3]])
    points = skinner.invert(matrices, before, posed, method="dqs")
    assert np.array_equal(points[0], before[0])
    np.testing.assert_allclose(skinner.deform(matrices, points, method="dqs"), posed, atol=1e-5)


def test_a_face_is_kept_up_played_and_audited(face, tmp_path):
    author, sculpts = face
    lift = np.array([0, 0, 0.5])
    rest, wider = author.extract({}), sculpts["jaw"] + (0, 0.1, 0)
    assert author.sculpt({"jaw": wider}, carry_through=True).affected == ["jaw_smile_X"]
    author.add_sculpts({"brow_L": rest + 0.1, "brow_L_jaw": rest + 0.2})
    author.sculpt({"brow_L": rest + 0.1}, made_at={"brow_L": 0.5})
    author.set_neutral(rest + lift)
    for name, points in [("jaw_smile_X", sculpts["jaw_smile_X"] + (0, 0.1, 0)), ("brow_L", rest + 0.2)]:
        np.testing.assert_allclose(evaluated(author.scene, author.pose(name)), points + lift, atol=1e-5)
    assert author.mirror_face() == myoform.Mirrored(["brow_R", "brow_R_jaw"], [], 0)
    for call in (author.sculpt, author.set_sculpts):
        with pytest.raises(myoform.Error, match="times the mesh's size"):
            call({"jaw": 100 * author.extract("jaw")})

    (tmp_path / "take.csv").write_text("Time,Jaw,BrowLeft,Tail\n0,0,1,1\n2,1,1,1\n")
    played = author.scene.add_take(Scene.load(tmp_path / "take.csv"), offset=1)
    assert (played.played, played.left_over, author.scene.clip(played.clip).end) == (["jaw", "brow_L"], ["Tail"], 3)
    author.sculpt({"brow_L_jaw": author.extract("jaw") * (1, -0.5, 1)})
    assert [each.sliders for each in author.audit(played.clip)] == [{"jaw": 1, "brow_L": 1}]
