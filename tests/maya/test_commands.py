"""Every command and flag that ships, against pymel's tables of Maya's own. Return values are not in those."""

import ast
import importlib.util
import re
from pathlib import Path

import pytest
from support import ROOT

PLUGIN = ROOT / "plugins/maya"
# These come from plugins, which the tables leave out.
FROM_PLUGINS = {"myoGetWeights", "myoSetWeights", "cacheEvaluator", "FBXExport"}
# Modes that the tables lack, though scripts commonly use them.
OMITTED = [
    *(("file", flag, "create") for flag in ("namespace", "reference", "type")),
    ("ikHandle", "jointList", "query"),
]


@pytest.fixture(scope="module", params=[2024, 2025])
def table(request):
    # Importing pymel itself would start Maya.
    folder = Path(importlib.util.find_spec("pymel").origin).parent
    spec = importlib.util.spec_from_file_location("table", folder / f"cache/mayaCmdsList{request.param}.py")
    spec.loader.exec_module(module := importlib.util.module_from_spec(spec))
    for name, flag, mode in OMITTED:
        module.data[0][name]["flags"][flag]["modes"].append(mode)
    return module.data[0]


def calls(source):
    """Each command with its flags. A command that is handed to another function takes that call's flags."""

    def name_of(node):
        is_command = isinstance(node, ast.Attribute) and getattr(node.value, "id", "") in ("cmds", "untyped")
        return node.attr if is_command else None

    for call in (node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Call)):
        if name := name_of(call.func) or next(map(name_of, call.args[:1]), None):
            yield name, [keyword.arg for keyword in call.keywords]


def faults(table, name, flags):
    if name not in table:
        return [] if name in FROM_PLUGINS else [f"{name} is no command"]
    known, found = table[name]["flags"], []
    mode = next((each for each in ("query", "edit") if each in flags), "create")
    for flag in flags:
        entry = known.get(table[name]["shortFlags"].get(flag, flag))
        if entry is None:
            found.append(f"{name} has no flag {flag}")
        # A query may take flags that say what to look at, but one must be a question.
        elif mode != "query" and flag != mode and mode not in entry["modes"]:
            found.append(f"{name} has no {flag} in {mode} mode")
    questions = [flag for flag in flags if "query" in known.get(flag, {}).get("modes", ())]
    return found + [f"{name} cannot be asked {flags}"] * (mode == "query" and len(flags) > 1 and not questions)


def test_python_calls(table):
    found = [call for path in PLUGIN.rglob("*.py") for call in calls(path.read_text())]
    assert len(found) > 150
    assert [fault for call in found for fault in faults(table, *call)] == []


def test_mel_in_the_templates_and_the_nodes(table):
    text = "\n".join(path.read_text() for pattern in ("*.mel", "plugin.cpp") for path in PLUGIN.rglob(pattern))
    found = re.findall(r"\b([a-z]\w+)( -[a-z][^;\n]*)", text)
    assert {name for name, _ in found} == {"editorTemplate", "makePaintable", "menu"}
    assert [fault for name, rest in found for fault in faults(table, name, re.findall(r" -(\w+)", rest))] == []


@pytest.mark.parametrize(
    "source",
    [
        "cmds.setAtr('a.b', 1)",
        "cmds.ls(selected=True)",
        "cmds.undoInfo(undoName=True)",
        "cmds.undoInfo(query=True, openChunk=True)",
        "on_failure(cmds.delete, node, history=True)",
        "untyped.ls(**flags)",
    ],
)
def test_a_wrong_call_is_found(table, source):
    [call] = calls(source)
    assert faults(table, *call)
