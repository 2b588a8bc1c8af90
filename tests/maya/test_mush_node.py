from dataclasses import replace

import myoform
import nodes
import numpy as np
import pytest
from nodes import Node
from numpy.testing import assert_allclose, assert_array_equal
from reference import apply, rotation, scaling, translation, tube

MESH = tube(9, 8)
NOISE = np.random.default_rng(3).normal(0, 0.1, (2, *MESH.points.shape))
SHAPED = np.float32(MESH.points + NOISE[0])
SKINNED = np.float32(SHAPED + NOISE[1])


def mush_node(geometry=0):
    shaped = replace(MESH, points=SHAPED)
    return Node("myoMush", {f"originalGeometry[{geometry}]": MESH, f"shapedGeometry[{geometry}]": shaped})


@pytest.mark.parametrize("mirrored", [False, True])
def test_it_keeps_the_shapes_of_a_mesh_that_moves_rigidly(mirrored):
    node = mush_node()
    node.set("mirrored", mirrored)
    moved = apply(translation((1, 2, 3)) @ rotation((0.3, 1, 2)) @ scaling((-1 if mirrored else 1, 1, 1)), SHAPED)
    assert_allclose(node.deform(moved), moved, atol=1e-4)


def test_settings_and_painted_weights_reach_the_library():
    node, mask = mush_node(geometry=2), np.ones(len(SKINNED))
    node.connect("originalGeometry[2]")
    mask[20:40] = np.linspace(0, 1, 20)
    for plug, value in {"iterations": 4, "strength": 0.8, "envelope": 0.5}.items():
        node.set(plug, value)
    node.deform(SKINNED, geometry=2)
    for vertex in range(20, 40):
        node.set(f"weightList[2].weights[{vertex}]", mask[vertex])
    expected = myoform.Musher(MESH, myoform.Mush(4, strength=0.8, mask=mask)).deform(SHAPED, SKINNED, envelope=0.5)
    assert np.abs(expected - SKINNED).max() > 0.05
    assert_array_equal(node.deform(SKINNED, geometry=2), expected)
    node.deform(SKINNED, geometry=2)
    assert node.reads("iterations") == 2

    members = [41, 25, 30]
    subset = SKINNED.copy()
    subset[members] = expected[members]
    assert_array_equal(node.deform(SKINNED, members, geometry=2), subset)
    node.set("envelope", 0)
    assert_array_equal(node.deform(SKINNED, geometry=2), SKINNED)


def test_without_a_shaped_mesh_the_detail_is_the_originals():
    found = Node("myoMush", {"originalGeometry[0]": MESH}).deform(SKINNED)
    assert_array_equal(found, myoform.Musher(MESH).deform(MESH.points, SKINNED))


@pytest.mark.parametrize(
    ("values", "options", "message"),
    [
        ({"shapedGeometry[0]": tube()}, {}, "shapedGeometry has 42 vertices, but originalGeometry has 72"),
        ({"originalGeometry[0]": tube()}, {}, "the mesh has 72 vertices, but originalGeometry has 42"),
        ({"iterations": 100000}, {}, "iterations"),
        ({}, {"geometry": 1}, "originalGeometry is not connected"),
        ({}, {"is_mesh": False}, "meshes only"),
    ],
)
def test_bad_input_warns_once_and_passes_through(values, options, message):
    node = mush_node()
    for plug, value in values.items():
        node.set(plug, value)
    for _ in range(2):
        assert_array_equal(node.deform(SKINNED, **options), SKINNED)
    [warning] = nodes.messages()
    assert message in warning


def test_a_falloff_counts_without_an_edit_of_the_node():
    node = mush_node()
    node.set("weightList[0].weights[3]", 0.5)
    for falloff in np.float32([np.linspace(0, 1, len(SKINNED)), np.linspace(1, 0, len(SKINNED))]):
        nodes.double.set_falloff(node, falloff.ctypes, len(falloff))
        falloff[3] /= 2
        expected = myoform.Musher(MESH, myoform.Mush(mask=falloff)).deform(SHAPED, SKINNED)
        assert_array_equal(node.deform(SKINNED), expected)


def test_a_change_of_the_original_mesh_makes_it_dirty():
    node = mush_node()
    node.deform(SKINNED)
    node.set("originalGeometry[0]", MESH)
    node.deform(SKINNED)
    assert node.was_dirty


def test_mayas_threads_give_the_bits_of_one():
    mesh = tube(200, 200)
    node, skinned = (
        Node("myoMush", {"originalGeometry[0]": mesh}),
        np.float32(mesh.points + np.sin(mesh.points[:, ::-1])),
    )
    assert_array_equal(
        nodes.on_any_threads(lambda: node.deform(skinned)), myoform.Musher(mesh).deform(mesh.points, skinned)
    )
