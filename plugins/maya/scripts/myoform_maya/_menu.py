"""The Myoform menu."""

from collections.abc import Callable
from functools import partial
from typing import Any, get_args

import myoform
from maya import cmds
from maya.api import OpenMaya as om

from . import _bake, _export, _ik, _ik_drawing, _ik_matching, _import, _interpolator, _mush, _sculpt, _skin, _takeover
from . import _host as host
from ._editor import show_editor
from ._report import Report

Action = Callable[[], list[Report]]


def _selected(what: str) -> list[str]:
    found = host.selected()
    if not found:
        raise myoform.Error(f"select {what}")
    return found


def _each(function: Callable[[str], Report], what: str) -> Action:
    def action() -> list[Report]:
        with host.transaction("Myoform"):
            return [function(node) for node in _selected(what)]

    return action


def _timeline() -> tuple[int, int]:
    first: Any = cmds.playbackOptions(query=True, minTime=True)
    last: Any = cmds.playbackOptions(query=True, maxTime=True)
    return round(first), round(last)


def _import_rig() -> list[Report]:
    paths = host.ask_file("Rigs (*.myo *.smpx *.glb *.gltf *.vrm *.vrma *.fbx *.bvh)", to_write=False)
    return [_import.import_rig(path, clip=0 if myoform.Scene.load(path).names("clip") else None) for path in paths]


def _import_face() -> list[Report]:
    mesh = _selected("the mesh that gets the shapes")[0]
    return [_import.import_rig(path, onto=mesh) for path in host.ask_file("Faces (*.smpx *.myo)", to_write=False)]


def _export_rig(patterns: str, *, is_animated: bool = False) -> list[Report]:
    meshes, frames = _selected("the meshes to export"), _timeline() if is_animated else None
    return [_export.export_rig(path, meshes, frames=frames) for path in host.ask_file(patterns, to_write=True)]


def _take_over() -> list[Report]:
    has_plugin = _takeover.BLUR_KIND in cmds.allNodeTypes()
    nodes = host.nodes(_takeover.BLUR_KIND) if has_plugin else []
    if not nodes:
        raise myoform.Error("the scene has no node of Blur's Simplex, or its plugin is not loaded")
    return [_takeover.take_over(node) for node in nodes]


def _set_up_ik(*, poles: bool) -> list[Report]:
    chosen = _selected("the joints that get goals, and any meshes to keep them out of")
    joints = [node for node in chosen if host.kind(node) == "joint"]
    return [_ik.set_up_ik(joints, meshes=[node for node in chosen if node not in joints], poles=poles)]


def _each_ik(function: Callable[[str], Report]) -> Action:
    return lambda: [*map(function, host.nodes("myoIk") if len(host.nodes("myoIk")) == 1 else _selected("a myoIk node"))]


def _show_editor() -> list[Report]:
    show_editor()
    return []


def _add_pose() -> list[Report]:
    """For the selected interpolator. It asks what the pose drives."""
    nodes = [node for node in _selected("a myoInterpolator") if host.kind(node) == "myoInterpolator"]
    if len(nodes) != 1:
        raise myoform.Error("select one myoInterpolator")
    if cmds.promptDialog(title="Add Pose", message="The plug to drive, such as shapes.armUp:", button=["Add"]) != "Add":
        return []
    plug = str(cmds.promptDialog(query=True, text=True)).strip()
    if "." not in plug or not cmds.objExists(plug):
        raise myoform.Error(f"{plug}: there is no such plug")
    return [_interpolator.add_pose(nodes[0], plug.rpartition(".")[2], [plug])]


# `None` is a divider.
_ITEMS: list[tuple[str, Action] | None] = [
    ("Convert skinCluster", _each(_skin.convert_skin, "skinned meshes")),
    ("Restore skinCluster", _each(_skin.restore_skin, "meshes that have a myoSkin")),
    ("Add Delta Mush", _each(_mush.add_mush, "skinned meshes")),
    None,
    ("Face Editor...", _show_editor),
    ("Take Over Blur Simplex", _take_over),
    ("Extract Sculpt", _each(_sculpt.extract_sculpt, "the mesh that the sliders drive")),
    ("Commit Sculpt", _each(_sculpt.commit_sculpt, "an extracted sculpt")),
    None,
    ("Set Up Interpolator", lambda: [_interpolator.set_up_interpolator(_selected("the joints to read, at rest"))]),
    ("Add Pose...", _add_pose),
    None,
    ("Set Up IK", partial(_set_up_ik, poles=False)),
    ("Set Up IK with Poles", partial(_set_up_ik, poles=True)),
    *(
        (f"Add {kind.title()} Obstacle", _each_ik(partial(_ik.add_obstacle, kind=kind)))
        for kind in get_args(_ik.ObstacleKind)
    ),
    ("Match IK to FK", _each(_ik_matching.match_ik_to_fk, "goals")),
    ("Match FK to IK", _each(_ik_matching.match_fk_to_ik, "goals")),
    ("Draw Spheres and Limits", _each_ik(_ik_drawing.draw_ik)),
    None,
    ("Import Rig...", _import_rig),
    ("Import Face onto Selected...", _import_face),
    ("Export Rig...", partial(_export_rig, "Myoform rig (*.myo)")),
    ("Export Rig with Timeline...", partial(_export_rig, "Myoform rig (*.myo)", is_animated=True)),
    ("Export Face...", partial(_export_rig, "Simplex (*.smpx)")),
    None,
    ("Bake Timeline", lambda: [_bake.bake(*_timeline())]),
]


def _run(action: Action, *_: object) -> None:
    try:
        for report in action():
            (om.MGlobal.displayWarning if report.notes else om.MGlobal.displayInfo)(f"Myoform: {report}")
    except myoform.Error as error:
        om.MGlobal.displayError(f"Myoform: {error}")


def create() -> None:
    if cmds.menu("myoformMenu", exists=True):
        cmds.deleteUI("myoformMenu")
    menu = str(cmds.menu("myoformMenu", label="Myoform", parent="MayaWindow", tearOff=True))
    for item in _ITEMS:
        if item is None:
            cmds.menuItem(divider=True, parent=menu)
        else:
            cmds.menuItem(label=item[0], command=partial(_run, item[1]), parent=menu)
