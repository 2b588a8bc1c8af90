"""Unpacks the release in $MYOFORM_DIST, or in dist/, as a user would. The tests use nothing else of the product."""

import shutil
import zipfile

import pytest
from shipped import DIST, POSE, VERSION, points
from support import run


@pytest.fixture(scope="session")
def unpacked(tmp_path_factory):
    """An archive that has no top folder gets one of its own name."""
    folder = tmp_path_factory.mktemp("release")
    for path in DIST.glob("myoform-*"):
        if path.suffix == ".whl" or path.name.startswith(("myoform-blender", "myoform-godot")):
            zipfile.ZipFile(path).extractall(folder / path.stem)
        else:
            shutil.unpack_archive(path, folder)
    return folder


@pytest.fixture(scope="session")
def command(unpacked):
    return unpacked / f"myoform-{VERSION}-linux-x86_64/myoform"


@pytest.fixture(scope="session")
def figure(command, tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo") / "demo"
    run(command, "demo", "-o", folder)
    return folder / "figure.myo"


@pytest.fixture(scope="session")
def expected(command, figure):
    """The posed figure's points, from Linux's command."""
    run(command, "eval", figure, *POSE, "-o", figure.with_name("posed.obj"))
    return points(figure.with_name("posed.obj").read_text())
