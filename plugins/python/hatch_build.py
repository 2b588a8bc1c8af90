"""Builds the library into the wheel."""

import json
import os
import platform
import shutil
import subprocess
import sys
import sysconfig
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class Library(BuildHookInterface[Any]):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        # A release puts one build of the library in all its archives, and its notices beside it.
        library = os.environ.get("MYOFORM_WHEEL_LIBRARY") or self._compile()
        name = os.path.basename(library)
        if version == "editable":
            shutil.copy(library, os.path.join(self.root, "plugins", "python", "myoform", name))
        else:
            build_data["force_include"][library] = f"myoform/{name}"
        notices = os.path.join(os.path.dirname(library), "THIRD-PARTY.txt")
        if os.path.exists(notices):
            build_data["extra_metadata"][notices] = os.path.basename(notices)
        # ctypes ties the wheel to a platform, but to no version of Python. A Mac's Python may be universal, which
        # the library is not.
        system = f"macosx_11_0_{platform.machine()}" if sys.platform == "darwin" else sysconfig.get_platform()
        system = os.environ.get("MYOFORM_WHEEL_PLATFORM", system)
        build_data.update(pure_python=False, tag=f"py3-none-{system.replace('-', '_').replace('.', '_')}")

    def _compile(self) -> str:
        cargo = shutil.which(os.environ.get("CARGO", "cargo"))
        if cargo is None:
            raise RuntimeError("building Myoform needs Rust: see https://rustup.rs")
        command = [cargo, "build", "--release", "--locked", "--package", "myoform-ffi"]
        report = subprocess.check_output([*command, "--message-format=json-render-diagnostics"], cwd=self.root)
        messages = [json.loads(line) for line in report.splitlines()]
        files = next(m["filenames"] for m in messages if m.get("target", {}).get("name") == "myoform")
        return str(next(path for path in files if path.endswith((".so", ".dylib", ".dll"))))
