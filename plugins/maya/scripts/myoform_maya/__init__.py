"""Sets up Myoform's nodes in a Maya scene. Scenes evaluate without this package.

A function that changes the scene is one undo step. If it raises `myoform.Error`, the scene is as it was.
"""

from ._bake import bake
from ._editor import show_editor
from ._export import export_rig
from ._face import create_face, edit_face, rename_in_face
from ._ik import add_obstacle, set_up_ik
from ._ik_drawing import draw_ik
from ._ik_matching import match_fk_to_ik, match_ik_to_fk
from ._import import import_rig
from ._interpolator import add_pose, set_up_interpolator
from ._mush import add_mush
from ._report import Report
from ._sculpt import commit_sculpt, extract_sculpt
from ._skin import convert_skin, restore_skin
from ._takeover import take_over

__all__ = [
    "Report",
    "add_mush",
    "add_obstacle",
    "add_pose",
    "bake",
    "commit_sculpt",
    "convert_skin",
    "create_face",
    "draw_ik",
    "edit_face",
    "export_rig",
    "extract_sculpt",
    "import_rig",
    "match_fk_to_ik",
    "match_ik_to_fk",
    "rename_in_face",
    "restore_skin",
    "set_up_ik",
    "set_up_interpolator",
    "show_editor",
    "take_over",
]
