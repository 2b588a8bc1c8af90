"""Scenes that a user might have, in the stand-in, and what every operation must do to them."""

from contextlib import contextmanager

import myoform
import myoform_maya as tools
import numpy as np
import pytest
from maya import cmds
from maya.graph import scene as maya
from myoform_maya import _blendshape
from numpy.testing import assert_allclose
from reference import face, tube

FRAMES = range(1, 7)


@contextmanager
def refused(message):
    """The scene must stay as it was, even inside a chunk of the caller's, as a menu's callback is."""
    before = maya.state()
    cmds.undoInfo(openChunk=True)
    with pytest.raises(myoform.Error, match=message):
        yield
    cmds.undoInfo(closeChunk=True)
    assert maya.state() == before


@contextmanager
def one_undo_step():
    before, count = maya.state(), len(maya.undos)
    yield
    after = maya.state()
    assert len(maya.undos) == count + 1 and after != before
    cmds.undo()
    assert maya.state() == before
    cmds.redo()
    assert maya.state() == after


def world(host, node):
    return host.matrix(f"{node}.worldMatrix[0]")[:3, 3]


def shown(host):
    return [mesh for mesh in host.nodes("mesh") if not host.get(f"{mesh}.intermediateObject")]


def add_target(node, shape):
    return _blendshape.Targets(node, 0).add([shape])[0]


def limb(host, surface=None):
    """A tube off the origin, on four animated joints under a scaled group. Returns the shape and the joints."""
    surface = surface or tube()
    joints = [host.create("transform", "rig")]
    host.put("|rig.scale", (1.5, 1.5, 1.5))
    host.put("|rig.rotatePivot", (0, 1, 0), "length")
    for index in range(4):
        joints.append(joint := host.create("joint", f"bone{index}", joints[-1]))
        host.put(f"{joint}.translate", (0, 2.5 * bool(index), 0), "length")
        host.put(f"{joint}.jointOrient", (0.3 * (index == 1), 0.2 * index, 0), "angle")
        host.put(f"{joint}.rotateOrder", index + 1)
        if index:
            host.connect(f"{joints[-2]}.scale", f"{joint}.inverseScale")
    del joints[0]
    mesh = host.create_mesh(surface)
    host.put("|tube.translate", (1, 0, 0), "length")
    skin = host.add_deformer(mesh, "skinCluster", "skin")
    host.put("skin.geomMatrix", host.matrix("|tube.worldMatrix[0]"))
    for index, joint in enumerate(joints):
        host.add_influence(skin, 2 * index, joint)
        host.put(f"skin.bindPreMatrix[{2 * index}]", np.linalg.inv(host.matrix(f"{joint}.worldMatrix[0]")))
    lower, shares = np.divmod(np.float64(surface.points[:, 1]) / 4.001, 1)
    for above, weights in enumerate([1 - shares, shares]):
        host.put_weights("skin.weightList", range(len(shares)), weights, 2 * (lower + above))
    host.put_keys(f"{joints[1]}.rotateZ", [1, 6], [0.4, 1], "angle")
    host.put_keys(f"{joints[1]}.scaleX", [1, 6], [1.0, 1.3])
    host.put_keys("|tube.translateZ", [1, 6], [0.5, 2], "length")
    # Binding locks the mesh's transform.
    for channel in ("translate", "rotate", "scale"):
        host.lock(f"|tube.{channel}")
    return mesh, joints


def blur_face(host, scene=None, *, is_exact=True):
    """Two meshes that Blur's node drives, with a control on one slider. Returns their shapes."""
    scene = scene or face()[0]
    host.create("simplex_maya", "blur")
    host.put("blur.definition", scene.simplex())
    host.put("blur.exactSolve", is_exact)
    host.put_numbers("blur.sliders", dict.fromkeys(range(len(scene.names("slider"))), 0.5))
    host.put_keys("blur.sliders[1]", [1, 6], [0.3, 0.9])
    meshes = [host.create_mesh(tube()) for _ in range(2)]
    for mesh in meshes:
        node = host.add_deformer(mesh, "blendShape", "shapes")
        for shape in [myoform.Shape.from_dense("Rest_Face", np.zeros((1, 3))), *scene.mesh().shapes[::-1]]:
            weight = f"blur.weights[{scene.names('simplex_shape').index(shape.name)}]"
            host.connect(weight, f"{node}.weight[{add_target(node, shape)}]")
    return meshes


def played(host, mesh):
    return np.array([host.points(mesh) for _ in host.visit(FRAMES)])


def reaching(host, **options):
    mesh, joints = limb(host)
    before = played(host, mesh)
    with one_undo_step():
        node, goal, *poles = tools.set_up_ik(joints[-1:], **options).nodes
    assert_allclose(host.points(mesh), before[0], atol=0.02)
    host.put(f"{goal}.blend", 0.0)
    assert_allclose(played(host, mesh), before, atol=1e-9)
    host.put(f"{goal}.blend", 1.0)
    height = world(host, goal)[1]
    host.put_keys(f"{goal}.translateY", [1, 6], [height, height - 3], "length")
    return mesh, joints, node, goal, poles
