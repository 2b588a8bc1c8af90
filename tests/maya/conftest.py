"""The tests use only the module as it is installed. `run` builds it."""

import os
import sys
from pathlib import Path

import nodes
import pytest

os.environ.pop("MYOFORM_LIBRARY", None)
sys.path[:0] = map(str, [nodes.MODULE / "python", nodes.MODULE / "../../scripts", Path(__file__).parent / "standin"])


@pytest.fixture
def maya():
    """The stand-in's scene, empty."""
    from maya.graph import new_scene, scene

    yield new_scene()
    assert scene.records and not scene.chunks, "undo was left off, or a chunk open"


@pytest.fixture
def host(maya):
    from myoform_maya import _host

    return _host


@pytest.fixture(scope="session", autouse=True)
def plugin():
    assert nodes.load()
    nodes.messages()


@pytest.fixture(autouse=True)
def no_unexpected_warning():
    yield
    assert nodes.messages() == []
