import characters
import project
import pytest


@pytest.fixture(scope="session")
def package():
    """Myoform's Python package, once the project has all its characters and Godot has imported them."""
    project.create()
    found = characters.create()
    printed = project.godot("--headless", "--import")
    assert "no longer fits the rig" in printed
    return found
