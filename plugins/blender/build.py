#!/usr/bin/env python3
"""Builds the Blender extension: a zip with the Python package and the library inside."""

import argparse
import os
import platform
import re
import subprocess
import sys
import zipfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent
LIBRARIES = {"linux": "libmyoform.so", "macos": "libmyoform.dylib", "windows": "myoform.dll"}
SYSTEM = {"win32": "windows", "darwin": "macos"}.get(sys.platform, "linux")
PLATFORM = f"{SYSTEM}-{'arm64' if platform.machine().lower() in ('arm64', 'aarch64') else 'x64'}"


def compile_library() -> Path:
    subprocess.run(["cargo", "build", "--locked", "--release", "--package", "myoform-ffi"], cwd=ROOT, check=True)
    return ROOT / os.environ.get("CARGO_TARGET_DIR", "target") / "release" / LIBRARIES[SYSTEM]


def build(library: Path, system: str, folder: Path) -> Path:
    version = re.findall(r'(?m)^version = "([^"]+)"', (ROOT / "Cargo.toml").read_text())[0]
    manifest = (HERE / "blender_manifest.toml").read_text() + f'version = "{version}"\nplatforms = ["{system}"]\n'
    files = {f"myoform/{LIBRARIES[system.split('-')[0]]}": library}
    files |= {name: ROOT / name for name in ("LICENSE-APACHE", "LICENSE-MIT")}
    files |= {notices.name: notices for notices in library.parent.glob("THIRD-PARTY.txt")}
    for source, prefix in [(HERE / "extension", ""), (ROOT / "plugins/python/myoform", "myoform/")]:
        files |= {prefix + path.relative_to(source).as_posix(): path for path in source.rglob("*.py")}

    folder.mkdir(parents=True, exist_ok=True)
    path = folder / f"myoform-blender-{version}-{system}.zip"
    unfinished = path.with_suffix(".part")
    with zipfile.ZipFile(unfinished, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
        archive.writestr("blender_manifest.toml", manifest)
        for name in sorted(files):
            archive.write(files[name], name)
    return unfinished.replace(path)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--library", type=Path, help="a built shared library to use; by default cargo builds one")
    platforms = [f"{system}-{processor}" for system in LIBRARIES for processor in ("x64", "arm64")]
    parser.add_argument("--platform", choices=platforms, default=PLATFORM, help="the one that --library is for")
    parser.add_argument("-o", "--output", type=Path, default=ROOT / "dist", metavar="DIR", help="default: dist")
    args = parser.parse_args()
    if args.library and not args.library.is_file():
        parser.error(f"{args.library}: there is no such file")
    if args.platform != PLATFORM and not args.library:
        parser.error(f"--platform {args.platform} needs --library")
    print(build(args.library or compile_library(), args.platform, args.output))


if __name__ == "__main__":
    main()
