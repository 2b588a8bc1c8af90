"""Loading, and what every node must do."""

import re
import subprocess

import nodes
import pytest
from nodes import MODULE, Node, double
from support import ROOT

TYPES = ["myoSkin", "myoSimplex", "myoIk", "myoMush", "myoInterpolator"]


def test_ids_are_site_internal_and_never_change():
    assert [double.type_id(kind.encode()) for kind in TYPES] == [0x6D790, 0x6D791, 0x6D792, 0x6D793, 0x6D794]


@pytest.mark.parametrize("kind", TYPES)
def test_a_node_is_parallel_and_stores_its_inputs(kind):
    node = Node(kind)
    assert double.is_parallel(node)
    assert double.wants_caching(node) == (kind in ("myoSimplex", "myoIk", "myoInterpolator"))
    assert {flags for _, flags in nodes.attributes(kind).values()} <= {"ws-", "wsk", "---"}


def test_a_clash_with_another_plugin_leaves_nothing_registered():
    taken = double.type_id(b"myoIk")
    assert nodes.unload()
    assert (nodes.messages(), double.pool_holder_count()) == (["makePaintable -remove myoMush weights"], 0)
    double.occupy(b"other", taken)
    assert not nodes.load()
    assert "cannot register myoIk" in nodes.messages()[0]
    assert not any(double.type_id(kind.encode()) for kind in TYPES)
    double.occupy(b"other", 0)
    assert nodes.load()
    paintable, procedures = nodes.messages()
    assert paintable.startswith("makePaintable")
    for name in procedures.split():
        assert f"global proc {name}()" in (MODULE / f"../../scripts/{name}.mel").read_text()


def test_it_loads_without_the_attributes_that_only_painting_needs():
    assert nodes.unload()
    double.set_missing_attribute(b"wtDrty")
    has_loaded = nodes.load()
    double.set_missing_attribute(b"")
    assert has_loaded and nodes.unload() and nodes.load()
    nodes.messages()


def test_what_is_animated_is_keyable_and_the_set_up_is_not():
    def keyable(kind):
        paths = (path for path, (_, flags) in nodes.attributes(kind).items() if "k" in flags)
        return {path.rpartition(".")[2].removesuffix("[]") for path in paths}

    pose = {f"pose{channel}{axis}" for channel in ("Translate", "Rotate", "Scale") for axis in "XYZ"}
    goal = {f"goal{each}" for each in ("UsePosition", "UseOrientation", "UsePole", "Weight", "Blend", "Priority")}
    assert keyable("myoIk") == pose | goal | {"pushOut"}
    assert (keyable("myoSimplex"), keyable("myoInterpolator")) == ({"sliders"}, set())


def test_the_plugin_hides_the_library():
    symbols = subprocess.run(["nm", "-D", "--defined-only", nodes.PLUGIN], capture_output=True, text=True).stdout
    assert "initializePlugin" in symbols
    assert not re.search(r" (myo_|rust_|ufbx_)", symbols)


@pytest.mark.parametrize("kind", TYPES)
def test_templates_and_the_guide_name_real_attributes(kind):
    own = {re.split(r"[.]", path)[-1].removesuffix("[]") for path in nodes.attributes(kind)}
    template = (MODULE / f"../../scripts/AE{kind}Template.mel").read_text()
    assert f"global proc AE{kind}Template(" in template
    stock = {"normalizeWeights", "maintainMaxInfluences", "maxInfluences"}
    assert set(re.findall(r'(?:addControl|suppress) "(\w+)"', template)) <= own | stock
    section = (ROOT / "docs/maya.md").read_text().split(f"### {kind}")[1].split("\n#")[0]
    rows = [line.split("|")[1] for line in section.splitlines() if line.startswith("| `")]
    assert rows
    assert set(re.findall(r"`(\w+)", "".join(rows))) <= own


def test_the_module_file_finds_every_build():
    version = re.search(r'^version = "(.*)"', (ROOT / "Cargo.toml").read_text(), re.M)[1]
    entries = re.findall(
        r"^\+ MAYAVERSION:(\d+) PLATFORM:(\w+) myoform (\S+) (\S+)\nscripts: (\S+)\nPYTHONPATH \+:= (\S+)",
        (nodes.BUILD / "modules/myoform.mod").read_text(),
        re.M,
    )
    assert len({entry[:2] for entry in entries}) == 12
    for year, platform, stated, folder, scripts, python in entries:
        assert (stated, folder) == (version, f"./myoform/{platform}/{year}")
        assert (MODULE / scripts / "myoform_maya/__init__.py").exists()
        assert (MODULE / python / "myoform/libmyoform.so").exists()


def test_a_name_stays_text_in_a_warning():
    node = Node("myoSimplex", {"definition": "{"}, name='a\\"; quit; "\n')
    node.get("weights[0]")
    [command] = nodes.messages()
    assert re.fullmatch(r'warning "(?:[^"\\]|\\.)*"', command)
    assert command.startswith(r'warning "a\\\"; quit; \"  has no effect: ')


def test_a_batch_job_is_warned_on_standard_error(capfd):
    double.set_interactive(False)
    Node("myoSimplex", {"definition": "{"}).get("weights[0]")
    double.set_interactive(True)
    assert capfd.readouterr().err.startswith("Warning: node1 has no effect: ")
