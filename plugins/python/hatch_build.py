"""Builds the library into the wheel."""

import json
import os
import shutil
import subprocess
import sysconfig
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class Library(BuildHookInterface[Any]):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        cargo = shutil.which(os.environ.get("CARGO", "cargo"))
        if cargo is None:
            raise RuntimeError("building Myoform needs Rust: see https://rustup.rs")
        command = [cargo, "build", "--release", "--locked", "--package", "myoform-ffi"]
        report = subprocess.check_output([*command, "--message-format=json-render-diagnostics"], cwd=self.root)
        messages = [json.loads(line) for line in report.splitlines()]
        files = next(m["filenames"] for m in messages if m.get("target", {}).get("name") == "myoform")
        library = next(path for path in files if path.endswith((".so", ".dylib", ".dll")))
        name = os.path.basename(library)
        if version == "editable":
            shutil.copy(library, os.path.join(self.root, "plugins", "python", "myoform", name))
        else:
            build_data["force_include"][library] = f"myoform/{name}"
        # ctypes ties the wheel to a platform, but to no version of Python.
        platform = sysconfig.get_platform().replace("-", "_").replace(".", "_")
        build_data.update(pure_python=False, tag=f"py3-none-{platform}")
