"""Checks the plugin in a real Maya: `mayapy acceptance.py`, with the module on MAYA_MODULE_PATH.

It prints a line for each check, and exits with 1 if any fails. It works in a new scene and a temporary folder.
"""

import random
import sys
import tempfile
import traceback
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import maya.standalone
import numpy as np
from maya import cmds as typed_cmds
from numpy.typing import NDArray

# The stubs cannot say what a command returns in query mode.
cmds: Any = typed_cmds
Points = NDArray[np.float64]
FRAMES = range(1, 13)
# In centimetres, on a limb of 12.
TOLERANCE = 1e-3


def product() -> Any:
    """It can be imported only once Maya has read the module."""
    import myoform_maya

    return myoform_maya


def sample(mesh: str = "limb", frames: Iterable[int] = FRAMES) -> Points:
    found = {}
    for frame in frames:
        cmds.currentTime(frame)
        found[frame] = cmds.xform(f"{mesh}.vtx[*]", query=True, worldSpace=True, translation=True)
    return np.array([found[frame] for frame in sorted(found)]).reshape(len(found), -1, 3)


def first_mesh() -> str:
    return str(cmds.ls(type="mesh", noIntermediate=True, long=True)[0])


def expect(found: Points, expected: Points, tolerance: float = TOLERANCE) -> None:
    error = np.linalg.norm(found - expected, axis=-1).max()
    assert error <= tolerance, f"a vertex is {error:.2g} cm off"


def key(plug: str, first: float, last: float) -> None:
    cmds.setKeyframe(plug, time=FRAMES[0], value=first)
    cmds.setKeyframe(plug, time=FRAMES[-1], value=last)
    assert cmds.keyframe(plug, query=True, keyframeCount=True) == 2, f"{plug} took no keys"


def limb(method: int = 0) -> Points:
    """A new scene with an animated, stock skinCluster on a mesh that is not at the origin. Returns its vertices."""
    cmds.file(new=True, force=True)
    cmds.evaluationManager(mode="off")
    cmds.playbackOptions(minTime=FRAMES[0], maxTime=FRAMES[-1])
    cmds.polyCylinder(name="limb", height=12, subdivisionsY=12, constructionHistory=False)
    cmds.xform("limb", translation=(1, 6, 0), rotation=(0, 30, 0))
    cmds.select(clear=True)
    joints = [cmds.joint(name=f"bone{index}", position=(1, 4 * index, index % 2)) for index in range(4)]
    cmds.joint(joints[0], edit=True, orientJoint="xyz", children=True)
    cmds.setAttr("bone1.rotateOrder", 2)
    cmds.skinCluster(*joints, "limb", name="skin", toSelectedBones=True, skinMethod=method)
    cmds.setAttr("skin.dqsSupportNonRigid", True)
    for vertex in range(cmds.polyEvaluate("limb", vertex=True)):
        cmds.setAttr(f"skin.blendWeights[{vertex}]", vertex % 5 / 4)
    key("bone1.rotateX", 0, 120)
    key("bone2.rotateZ", 0, 70)
    key("bone2.scaleY", 1, 1.5)
    # Binding has locked it.
    cmds.setAttr("limb.translateZ", lock=False)
    key("limb.translateZ", 0, 2)
    return sample()


def rig(folder: Path) -> Points:
    """The limb with a node of every kind."""
    import myoform

    limb()
    rest = np.reshape(cmds.xform("limb.vtx[*]", query=True, translation=True), (-1, 3))
    face = myoform.Scene()
    sides = cmds.polyEvaluate("limb", vertex=True) - 2
    triangles = np.ravel([(0, corner, corner + 1) for corner in range(1, sides + 1)])
    face.add_mesh(myoform.Mesh("limb", rest, face_sizes=[3] * sides, corners=triangles))
    author = myoform.Author(face)
    author.infer(["wide", "deep", "deep_wide"])
    author.set_sculpts({"wide": rest * (2, 1, 1), "deep": rest * (1, 1, 2), "deep_wide": rest * (1.5, 1, 1.5)})
    face.save_smpx(folder / "face.smpx")

    product().convert_skin("limb")
    product().import_rig(folder / "face.smpx", onto="limb")
    product().add_mush("limb")
    key("face_simplex.wide", 0, 1)
    key("face_simplex.deep", 1, 0.5)
    product().set_up_ik(["bone3"])
    key("bone3_goal.translateY", 11, 7)
    points = sample()
    assert np.ptp(points, axis=0).max() > 1, "the rig does not move"
    return points


def skin_cluster_parity(_: Path) -> None:
    for method in range(3):
        stock = limb(method)
        product().convert_skin("limb")
        assert cmds.nodeType("skin") == "myoSkin"
        expect(sample(), stock)
        product().restore_skin("limb")
        assert cmds.nodeType("skin") == "skinCluster"
        expect(sample(), stock)


def edited_weights(_: Path) -> None:
    results = []
    for converts in (False, True):
        limb()
        if converts:
            product().convert_skin("limb")
        sample()
        cmds.skinPercent("skin", "limb.vtx[0:99]", transformValue=[("bone2", 1.0)])
        results.append(sample())
    expect(results[0], results[1])


def undo(_: Path) -> None:
    stock = limb()
    cmds.undoInfo(state=True)
    product().convert_skin("limb")
    cmds.undo()
    assert cmds.nodeType("skin") == "skinCluster"
    expect(sample(), stock)


def redo_of_an_import(folder: Path) -> None:
    rig(folder)
    product().export_rig(folder / "rig.myo", ["limb"])
    cmds.file(new=True, force=True)
    cmds.undoInfo(state=True)
    product().import_rig(folder / "rig.myo")
    expected = sample(first_mesh(), FRAMES[:1])
    while cmds.ls(type="mesh"):
        cmds.undo()
    while not cmds.undoInfo(query=True, redoQueueEmpty=True):
        cmds.redo()
    expect(sample(first_mesh(), FRAMES[:1]), expected)


def refusal_inside_a_chunk(_: Path) -> None:
    import myoform

    stock = limb()
    cmds.undoInfo(state=True)
    cmds.undoInfo(openChunk=True)
    cmds.createNode("transform", name="callers")
    before = sorted(cmds.ls())
    try:
        # No difference is small enough, so it is refused once all is done.
        product().convert_skin("limb", tolerance=-1)
        raise AssertionError("it was not refused")
    except myoform.Error:
        pass
    finally:
        cmds.undoInfo(closeChunk=True)
    assert (sorted(cmds.ls()), cmds.nodeType("skin")) == (before, "skinCluster")
    expect(sample(), stock)


def weights_through_the_api(_: Path) -> None:
    """Exporters and weight tools read them in this way."""
    from maya.api import OpenMaya, OpenMayaAnim

    def weights() -> Points:
        nodes = OpenMaya.MSelectionList().add("skin").add("limbShape")
        skin: Any = OpenMayaAnim.MFnSkinCluster(nodes.getDependNode(0))
        return np.array(skin.getWeights(nodes.getDagPath(1), OpenMaya.MObject())[0])

    limb()
    stock = weights()
    product().convert_skin("limb")
    assert np.array_equal(weights(), stock), "MFnSkinCluster gives other weights"


def fbx_export(folder: Path) -> None:
    import myoform

    limb()
    product().convert_skin("limb")
    cmds.loadPlugin("fbxmaya", quiet=True)
    cmds.FBXExport("-f", (folder / "limb.fbx").as_posix())
    assert myoform.Scene.load(folder / "limb.fbx").mesh().skin, "the skin was lost; restore the skinCluster first"


def bind_pose(folder: Path) -> None:
    stock = limb()
    cmds.currentTime(FRAMES[0])
    product().export_rig(folder / "rig.myo", ["limb"])
    cmds.file(new=True, force=True)
    product().import_rig(folder / "rig.myo")
    cmds.setAttr("bone1.rotateX", 40)
    cmds.dagPose("bone0", restore=True, g=True, bindPose=True)
    expect(sample(first_mesh(), FRAMES[:1]), stock[:1])


def live_and_painted_targets(folder: Path) -> None:
    cmds.polySphere(name="ball", constructionHistory=False)
    cmds.duplicate("ball", name="long")
    cmds.scale(1, 2, 1, "long.vtx[*]")
    cmds.blendShape("long", "ball", name="shapes")
    cmds.setAttr("shapes.inputTarget[0].baseWeights[3]", 0.5)
    cmds.setAttr("shapes.inputTarget[0].inputTargetGroup[0].targetWeights[9]", 0.25)
    cmds.file(save(folder / "ball.ma"), open=True, force=True)
    report = product().export_rig(folder / "ball.myo", ["ball"])
    assert report.worst_error <= TOLERANCE and not report.notes, str(report)


def editing_a_face(_: Path) -> None:
    stock = limb()
    product().add_mush("limb")
    cmds.setAttr("limb_mush.envelope", 0)
    product().create_face(["limb"])
    product().edit_face("limb", lambda author: [author.add("slider", name) for name in ("spare", "wide")])
    [sculpt] = product().extract_sculpt("limb", "wide").nodes
    cmds.scale(1.2, 1, 1, f"{sculpt}.vtx[*]")
    assert product().commit_sculpt(sculpt).worst_error <= TOLERANCE
    # An angle reaches the slider through a unit conversion, which must outlast the rewiring.
    cmds.connectAttr(f"{cmds.spaceLocator(name='dial')[0]}.rotateX", "limb_simplex.wide")
    key("dial.rotateX", 0, 1)
    expected = sample()
    assert np.abs(expected - stock).max() > 0.05, "the sculpt has no effect"
    product().edit_face("limb", lambda author: author.delete("slider", "spare"))
    product().rename_in_face("limb", "slider", "wide", "broad")
    expect(sample(), expected)
    assert cmds.getAttr("limb_shapes.targetDirectory[0].childIndices") == [0], "the Shape Editor would not list it"
    assert product()._host.deformers(cmds.ls("limbShape", long=True)[0]) == ["limb_shapes", "skin", "limb_mush"]


def mush_follows_its_original_and_its_falloff(_: Path) -> None:
    stock = limb()
    product().add_mush("limb")
    mushed = sample()
    falloff = cmds.createNode("uniformFalloff")
    cmds.connectAttr(f"{falloff}.outputWeightFunction", "limb_mush.weightFunction[0]")
    for weight, expected in [(0, stock), (1, mushed)]:
        cmds.setAttr(f"{falloff}.uniformWeight", weight)
        expect(sample(), expected)
    before = sample(frames=FRAMES[-1:])
    cmds.move(0, 0, 1, "limbShapeOrig.vtx[*]", relative=True)
    assert np.abs(sample(frames=FRAMES[-1:]) - before).max() > 0.5, "the mush kept its old result"


def threads(_: Path) -> None:
    cmds.polySphere(name="ball", subdivisionsX=300, subdivisionsY=300, constructionHistory=False)
    cmds.select(clear=True)
    cmds.skinCluster(*(cmds.joint(name=f"bone{at}", position=(0, at, 0)) for at in (0, 1)), "ball")
    key("bone1.rotateX", 0, 90)
    product().convert_skin("ball")
    product().add_mush("ball")
    shared, count = sample("ball", FRAMES[-2:]), cmds.threadCount(query=True, numberOfThreads=True)
    cmds.threadCount(numberOfThreads=1)
    try:
        expect(sample("ball", FRAMES[-2:]), shared, 0)
    finally:
        cmds.threadCount(numberOfThreads=count)


def interpolator(_: Path) -> None:
    limb()
    cmds.currentTime(FRAMES[0])
    [node] = product().set_up_interpolator(["bone1"]).nodes
    cmds.currentTime(FRAMES[-1])
    product().add_pose(node, "bent")
    for frame, weight in [(FRAMES[0], 0), (FRAMES[-1], 1)]:
        cmds.currentTime(frame)
        assert abs(cmds.getAttr(f"{node}.bent") - weight) < 1e-6


def ik_controls(folder: Path) -> None:
    expected = rig(folder)
    assert {"blend", "translateX"} <= set(cmds.listAttr("bone3_goal", keyable=True))
    assert cmds.keyframe("bone1_fk.rotateX", query=True, keyframeCount=True) == 2, "the keys did not move to FK"
    for match in (product().match_fk_to_ik, product().match_ik_to_fk):
        match("bone3_goal")
        expect(sample(frames=FRAMES[-1:]), expected[-1:], 0.05)


def constrained_skeletons(_: Path) -> None:
    import myoform

    spoilers: dict[str, Callable[[], object]] = {
        "pointConstraint": lambda: cmds.pointConstraint(cmds.spaceLocator(), "bone2", maintainOffset=True),
        "orientConstraint": lambda: cmds.orientConstraint(cmds.spaceLocator(), "bone1", maintainOffset=True),
        "IK handle": lambda: cmds.ikHandle(startJoint="bone0", endEffector="bone2"),
    }
    for cause, spoil in spoilers.items():
        limb()
        spoil()
        try:
            product().set_up_ik(["bone3"])
            raise AssertionError(f"the {cause} was not noticed")
        except myoform.Error as error:
            assert cause in str(error), str(error)


def unloading(_: Path) -> None:
    cmds.flushUndo()
    cmds.unloadPlugin("myoform")
    cmds.loadPlugin("myoform")


def ik_reaches_without_a_cycle(folder: Path) -> None:
    rig(folder)
    tip, goal = (cmds.xform(node, query=True, worldSpace=True, translation=True) for node in ("bone3", "bone3_goal"))
    expect(np.array(tip), np.array(goal), 0.05)
    assert not cmds.cycleCheck(all=True), "the dependency graph has a cycle"
    cmds.evaluationManager(mode="parallel")
    sample()
    assert not cmds.evaluationManager(cycleCluster="bone0_ik"), "the evaluation graph has a cycle"


def evaluation_modes(folder: Path) -> None:
    expected = rig(folder)
    for mode in ("serial", "parallel"):
        cmds.evaluationManager(mode=mode)
        expect(sample(frames=random.Random(1).sample(FRAMES, len(FRAMES))), expected, 1e-5)


def cached_playback(folder: Path) -> None:
    expected = rig(folder)
    cmds.evaluationManager(mode="parallel")
    cmds.loadPlugin("cacheEvaluator", quiet=True)
    cmds.evaluator(name="cache", enable=True)
    try:
        cmds.cacheEvaluator(resetRules=True)
        cmds.cacheEvaluator(newFilter="evaluationCacheNodes", newAction="enableEvaluationCache")
        cmds.cacheEvaluator(cacheFillMode="syncAsync")
        sample(frames=FRAMES[:2])
        assert cmds.cacheEvaluator(waitForCache=60), "the cache was not filled"
        assert not cmds.cacheEvaluator(query=True, safeModeTriggered=True), "caching was disabled"
        expect(sample(frames=reversed(FRAMES)), expected, 1e-5)
    finally:
        cmds.evaluator(name="cache", enable=False)


def save(path: Path) -> str:
    cmds.file(rename=str(path))
    cmds.file(save=True, type={".ma": "mayaAscii", ".mb": "mayaBinary"}[path.suffix])
    cmds.file(new=True, force=True)
    return str(path)


def save_and_reopen(folder: Path) -> None:
    for name in ("rig.ma", "rig.mb"):
        expected = rig(folder)
        cmds.file(save(folder / name), open=True, force=True)
        expect(sample(), expected)


def referencing(folder: Path) -> None:
    expected = rig(folder)
    path = save(folder / "rig.ma")
    for namespace in ("one", "two"):
        cmds.file(path, reference=True, namespace=namespace)
    cmds.setAttr("two:skin.envelope", 0)
    cmds.file(save(folder / "shot.ma"), open=True, force=True)
    expect(sample("one:limb"), expected)
    assert np.abs(sample("two:limb") - expected).max() > 1, "the edit of the second reference was lost"


def export_and_import(folder: Path) -> None:
    expected = rig(folder)
    report = product().export_rig(folder / "rig.myo", ["limb"], frames=(FRAMES[0], FRAMES[-1]))
    assert report.worst_error <= TOLERANCE, str(report)
    cmds.file(new=True, force=True)
    product().import_rig(folder / "rig.myo", clip=0)
    expect(sample(first_mesh()), expected)


def baking(folder: Path) -> None:
    expected = rig(folder)
    product().bake(FRAMES[0], FRAMES[-1])
    assert not cmds.ls(type=["myoSkin", "myoSimplex", "myoIk"])
    expect(sample(frames=FRAMES[:1]), expected[:1])


CHECKS: list[Callable[[Path], None]] = [
    skin_cluster_parity,
    edited_weights,
    undo,
    redo_of_an_import,
    refusal_inside_a_chunk,
    weights_through_the_api,
    fbx_export,
    bind_pose,
    live_and_painted_targets,
    editing_a_face,
    mush_follows_its_original_and_its_falloff,
    threads,
    interpolator,
    ik_controls,
    constrained_skeletons,
    ik_reaches_without_a_cycle,
    evaluation_modes,
    cached_playback,
    save_and_reopen,
    referencing,
    export_and_import,
    baking,
    unloading,
]
# What a batch job cannot see.
BY_EYE = """Then, in Maya's window, see that:
  - the Myoform menu is there, and its Face Editor stays above Maya and follows undo;
  - the Shape Editor lists a committed sculpt;
  - Paint Skin Weights paints a myoSkin, and Paint Attributes a myoMush;
  - the Attribute Editor of each shows its component tags, and no list of weights;
  - IK's controls can be picked, and its spheres and limits follow the joints."""


def main() -> int:
    maya.standalone.initialize()
    cmds.loadPlugin("myoform")
    print(f"Maya {cmds.about(version=True)} on {sys.platform}")
    failures = 0
    for check in CHECKS:
        with tempfile.TemporaryDirectory() as folder:
            try:
                check(Path(folder))
                print(f"passed  {check.__name__}")
            except Exception:
                failures += 1
                print(f"FAILED  {check.__name__}\n{traceback.format_exc()}")
            cmds.file(new=True, force=True)
    print(BY_EYE)
    maya.standalone.uninitialize()
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
