"""The package, installed as its users install it."""

import os
import sys

import pytest
from support import QUICK, ROOT, code_blocks, run


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_pip_installs_it_and_the_guide_runs(source, figure, tmp_path, monkeypatch):
    monkeypatch.delenv("MYOFORM_LIBRARY")
    pip = [sys.executable, "-m", "pip", "--disable-pip-version-check"]
    if source == "wheel":
        run(*pip, "wheel", "--no-deps", "--wheel-dir", tmp_path, ROOT, **QUICK)
        [requirement] = tmp_path.glob("myoform-*-py3-none-linux_*.whl")
    else:
        requirement = f"git+{ROOT.absolute().as_uri()}"
    site = tmp_path / "site"
    run(*pip, "install", "--no-deps", "--target", site, requirement, **QUICK)
    assert {"py.typed", "libmyoform.so"} <= set(os.listdir(site / "myoform"))
    guide = "\n".join(code_blocks("python.md", "python"))
    assert "assert " in guide
    run(sys.executable, "-c", guide, cwd=figure.parent.parent, PYTHONPATH=site)
