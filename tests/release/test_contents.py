"""What the archives hold, on every platform."""

import re

import pytest
import tomllib
from shipped import DIST, PLATFORMS, VERSION
from support import run


def test_every_file_is_there_with_its_checksum():
    wanted = {f"myoform-maya-{VERSION}-source.tar.gz", f"myoform-godot-{VERSION}.zip"}
    for name, (blender, wheel, _) in PLATFORMS.items():
        ending = "zip" if "windows" in name else "tar.gz"
        wanted |= {f"myoform-{VERSION}-{name}.{ending}", f"myoform-sdk-{VERSION}-{name}.{ending}"}
        wanted |= {f"myoform-blender-{VERSION}-{blender}.zip", f"myoform-{VERSION}-py3-none-{wheel}.whl"}
    checked = run("sha256sum", "--check", "SHA256SUMS", cwd=DIST)
    assert {line.removesuffix(": OK") for line in checked.splitlines()} == wanted


@pytest.mark.parametrize("name", PLATFORMS)
def test_a_platform_has_one_library_with_fbx_and_its_licences(unpacked, name):
    blender, wheel, library = PLATFORMS[name]
    extension = unpacked / f"myoform-blender-{VERSION}-{blender}"
    folders = [unpacked / f"myoform-sdk-{VERSION}-{name}", extension, unpacked / f"myoform-{VERSION}-py3-none-{wheel}"]
    (content,) = {next(folder.rglob(library)).read_bytes() for folder in folders}
    assert b"BlendShapeChannel" in content
    assert tomllib.loads((extension / "blender_manifest.toml").read_text())["platforms"] == [blender]
    folders.append(unpacked / f"myoform-{VERSION}-{name}")
    for folder in folders:
        assert list(folder.rglob("LICENSE-MIT")) and list(folder.rglob("LICENSE-APACHE")), folder
    (notices,) = {next(folder.rglob("THIRD-PARTY.txt")).read_text() for folder in folders}
    assert "ufbx" in notices and ("MinGW" in notices) == ("windows" in name)


def test_the_manual_links_only_to_what_comes_with_it(unpacked):
    folder = unpacked / f"myoform-{VERSION}-linux-x86_64"
    pages = [page for page in [*folder.glob("*.md"), *folder.glob("docs/*.md")] if page.name != "architecture.md"]
    links = [(page, link) for page in pages for link in re.findall(r"\]\(([^)#:]+)[)#]", page.read_text())]
    assert len(links) > 100
    assert [(page.name, link) for page, link in links if not (page.parent / link).exists()] == []
