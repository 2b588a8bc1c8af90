"""No import in the Python plugins runs upwards, and no modules form a cycle."""

import ast
from graphlib import CycleError, TopologicalSorter

import pytest
from support import ROOT

EXTENSION = ROOT / "plugins/blender/extension"
PACKAGES = [EXTENSION, ROOT / "plugins/python/myoform", ROOT / "plugins/maya/scripts/myoform_maya"]
# From the bottom up. The extension's own __init__ is on top.
LAYERS = ["base", "skin", "shapes", "ik", "files", "live", "panels", ""]


def imports(folder):
    """For each module of a package, the modules of that package which it imports, anywhere in its text."""
    files = {
        ".".join(path.relative_to(folder.parent).with_suffix("").parts).removesuffix(".__init__"): path
        for path in folder.rglob("*.py")
    }
    graph = {}
    for module, path in files.items():
        package, found = path.parent.relative_to(folder.parent).parts, set()
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import):
                found |= {alias.name for alias in node.names}
            elif isinstance(node, ast.ImportFrom):
                start = package[: len(package) - node.level + 1] if node.level else ()
                source = ".".join(filter(None, [*start, node.module]))
                # Blender's build copies the Python package into the extension.
                names = [f"{source}.{alias.name}" for alias in node.names if alias.name != "myoform"]
                found |= {name if name in files else source for name in names}
        graph[module] = found & files.keys()
    return graph


@pytest.mark.parametrize("folder", PACKAGES, ids=lambda folder: folder.name)
def test_no_modules_form_a_cycle(folder):
    graph = imports(folder)
    assert any(graph.values())
    TopologicalSorter(graph).prepare()


def test_no_import_in_the_extension_runs_upwards():
    def layer(module):
        return LAYERS.index(module.partition(".")[2].partition(".")[0])

    graph = imports(EXTENSION)
    assert [(module, used) for module in graph for used in graph[module] if layer(used) > layer(module)] == []


def test_a_cycle_through_a_function_and_a_package_is_found(tmp_path):
    (tmp_path / "inner").mkdir()
    (tmp_path / "__init__.py").write_text("from .inner import late\nVALUE = 1\n")
    (tmp_path / "inner/late.py").write_text("def run():\n    from .. import VALUE\n")
    with pytest.raises(CycleError):
        TopologicalSorter(imports(tmp_path)).prepare()
