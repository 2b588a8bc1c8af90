"""Installs the built zip, as a user would, into a Blender that has no other settings."""

import os
import shutil
import sys
import tempfile
from pathlib import Path

import pytest

HOME = os.environ["BLENDER_USER_RESOURCES"] = tempfile.mkdtemp(prefix="myoform-blender-")

import bpy
import figures
from scenes import MODULE, activate, reopen
from support import external


def pytest_addoption(parser):
    parser.addoption("--rigify-face", action="store_true", help="keep the face, which takes Rigify minutes to generate")
    parser.addoption("--save-scene", metavar="FILE", help="save a scene for later releases to open")


@bpy.app.handlers.persistent
def _mend_context(*_):
    """In Blender 4.2, reading this makes the scene the owner of the context. Rigify does, and that scene is freed."""
    _ = bpy.context.tool_settings


def pytest_sessionstart():
    for handlers in (bpy.app.handlers.load_post, bpy.app.handlers.undo_post, bpy.app.handlers.redo_post):
        handlers.append(_mend_context)
    bpy.context.preferences.filepaths.save_version = 0
    bpy.ops.preferences.addon_enable(module="rigify")
    bpy.ops.extensions.package_install_files(
        filepath=os.environ["MYOFORM_EXTENSION"], repo="user_default", enable_on_install=True
    )
    # The operator finishes even when it fails.
    assert sys.modules[MODULE].base.library.PROBLEM == ""


def pytest_sessionfinish():
    # Windows does not delete a library that is loaded.
    shutil.rmtree(HOME, ignore_errors=sys.platform == "win32")


def pytest_report_header():
    return f"Blender {bpy.app.version_string}"


@pytest.fixture(autouse=True)
def empty_scene(capfd):
    """Blender prints what a handler raises and goes on, so that is looked for."""
    bpy.ops.wm.read_homefile(use_empty=True)
    yield
    assert all(key.user for key in bpy.data.shape_keys)
    printed = capfd.readouterr()
    for sign in ("Traceback", "Dependency cycle", "Failed to add relation"):
        assert sign not in printed.out + printed.err, printed.out[-3000:] + printed.err[-3000:]


def _saved(name, make):
    path = Path(HOME) / f"{name}.blend"
    if not path.exists():
        make()
        bpy.ops.wm.save_as_mainfile(filepath=str(path))
    reopen(path)
    return activate(bpy.data.objects["Body"])


@pytest.fixture
def reference_data():
    external(figures.MAKEHUMAN)


@pytest.fixture
def human(reference_data):
    """MakeHuman's body, with 52 shape keys and an animation."""
    return _saved("human", figures.makehuman)


@pytest.fixture
def rigify(request):
    """Half a body on a generated Rigify rig, with Mirror, Armature and Subdivision modifiers and a driven key."""
    return _saved("rigify", lambda: figures.rigify_human(has_face=request.config.getoption("--rigify-face")))


@pytest.fixture
def human_with_ik(human):
    return _saved("human with IK", lambda: figures.with_ik(human))


@pytest.fixture
def rigify_with_ik(rigify):
    return _saved("rigify with IK", lambda: figures.with_ik(rigify))


@pytest.fixture
def tube():
    return activate(figures.tube())


@pytest.fixture
def actor():
    """The tube, with combinations, the deformer and IK all at work."""
    return _saved("actor", lambda: figures.performing(activate(figures.tube())))
