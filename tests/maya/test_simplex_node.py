import json

import nodes
import numpy as np
import pysimplex
import pytest
from nodes import Node
from numpy.testing import assert_allclose
from reference import face, random_matrix, rotation, translation
from support import ROOT

SCENE = face()[0]
SLIDERS, SHAPES = SCENE.names("slider"), SCENE.names("simplex_shape")


def solver(**sliders):
    values = {f"sliders[{SLIDERS.index(name)}]": value for name, value in sliders.items()}
    return Node("myoSimplex", {"definition": SCENE.simplex()} | values)


def weight(node, shape):
    return node.get(f"weights[{SHAPES.index(shape)}]")


def test_it_gives_the_weights_of_blurs_solver_in_any_order():
    definition = (ROOT / "tests/data/simplex/rig.json").read_text()
    blur, node, random = (
        pysimplex.PySimplex(definition),
        Node("myoSimplex", {"definition": definition}),
        np.random.default_rng(4),
    )
    count = len(json.loads(definition)["sliders"])
    for row in random.uniform(0, 1, (12, count)):
        blur.exactSolve = exact = bool(random.integers(2))
        node.set("solveMode", 1 if exact else 2)
        for slider, value in enumerate(row):
            node.set(f"sliders[{slider}]", value, "pre-evaluation")
        expected = blur.solve(row.tolist())
        assert_allclose([node.get(f"weights[{shape}]") for shape in range(len(expected))], expected, atol=1e-9)


@pytest.mark.parametrize(("mode", "expected"), [(0, 0.5), (1, 0.5), (2, 0.4287565), (3, (2**17 - 1) ** (-1 / 16))])
def test_the_solve_modes(mode, expected):
    node = solver(jaw=0.5, smile=0.5)
    assert weight(node, "jaw_smile") == 0.5
    node.set("solveMode", mode)
    assert weight(node, "jaw_smile") == pytest.approx(expected, abs=1e-7)


def test_sliders_may_be_missing_or_left_over_and_the_definition_is_read_once():
    node = solver(jaw=0.25)
    node.set("sliders[900]", 1)
    assert [weight(node, shape) for shape in ("jaw", "smile", "jaw_smile")] == [0.25, 0, 0]
    node.set(f"sliders[{SLIDERS.index('jaw')}]", 0.75)
    assert weight(node, "jaw") == 0.75
    assert node.reads("definition") == 1


@pytest.mark.parametrize(("part", "axis"), [(0, (0, 0, 1)), (1, (0, 1, 0))])
def test_a_pose_reader_adds_to_its_slider(part, axis):
    node, reference = solver(jaw=0.1), random_matrix(np.random.default_rng(6), scale=(2, 2))
    rest, turn = rotation((0.3, 0.2, 0.1)), np.array(axis)
    values = {"Slider": SLIDERS.index("jaw"), "Part": part, "Axis": (0, 1, 0), "Max": 0.6, "RestMatrix": rest}
    values |= {"TargetMatrix": rest @ rotation(2 * turn), "ReferenceMatrix": reference}
    for name, value in values.items():
        node.set(f"readers[5].reader{name}", value)
    for angle, expected in [(0, 0.1), (0.5, 0.35), (2, 0.7)]:
        node.set("readers[5].readerMatrix", reference @ translation((1, 2, 3)) @ rest @ rotation(angle * turn))
        assert weight(node, "jaw") == pytest.approx(expected)


@pytest.mark.parametrize(
    ("plug", "value", "message"),
    [
        ("definition", '{"encodingVersion": 3, "sha', "line"),
        ("definition", '{"encodingVersion": 3, "shapes": []}', "progressions"),
        ("sliders[0]", np.nan, "finite"),
        ("readers[2].readerSlider", -1, "readers[2]: there is no slider -1"),
    ],
)
def test_bad_input_warns_once_and_leaves_the_mesh_at_rest(plug, value, message):
    node = solver(jaw=1)
    assert weight(node, "jaw") == 1
    node.set(plug, value)
    for frame in range(3):
        node.set("sliders[1]", frame)
        assert not any(weight(node, shape) for shape in SHAPES)
    [warning] = nodes.messages()
    assert message in warning


def test_a_new_node_is_silent():
    assert Node("myoSimplex").get("weights[3]") == 0
