#!/usr/bin/env python3
"""Builds the Godot add-on for one platform, as OUTPUT/addons/myoform. It needs no Godot.

    plugins/godot/build_addon.py --sdk ~/myoform -o my-game
    plugins/godot/build_addon.py --sdk SDK --cc "zig cc -target x86_64-windows-gnu" --platform windows-x86_64 -o stage

Runs for several platforms add up in one folder. The SDK is a prefix with include/myoform.h and that platform's shared
library. The compiler takes GCC's options. Cargo fetches Godot's header, unless --header names one.
"""

import argparse
import json
import os
import platform
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent
# The last release of this crate that has the header ready made. Later versions of Godot only add to it.
HEADER_CRATE, HEADER = 'gdextension-api = "=0.3.1"', "versions/4.5/res/gdextension_interface.h"


@dataclass(frozen=True)
class System:
    extension: str
    # The name by which the extension asks for Myoform's library.
    library: str
    flags: tuple[str, ...]


SYSTEMS = {
    "linux": System("libmyoform_godot.so", "libmyoform.so.1", ("-fPIC", "-Wl,-rpath,$ORIGIN", "-lm")),
    "macos": System("libmyoform_godot.dylib", "libmyoform.1.dylib", ("-fPIC", "-Wl,-rpath,@loader_path")),
    "windows": System("myoform_godot.dll", "myoform.dll", ()),
}
PLATFORMS = [f"{system}-{machine}" for system in SYSTEMS for machine in ("x86_64", "arm64")]


def own_platform() -> str:
    system = {"win32": "windows", "darwin": "macos"}.get(sys.platform, "linux")
    return f"{system}-{'arm64' if platform.machine().lower() in ('arm64', 'aarch64') else 'x86_64'}"


def fetch_header(scratch: Path) -> Path:
    manifest = scratch / "Cargo.toml"
    package = '[package]\nname = "header"\nedition = "2021"\n[lib]\npath = "none.rs"\n[workspace]\n'
    manifest.write_text(f"{package}[dependencies]\n{HEADER_CRATE}\n")
    command = ["cargo", "metadata", "--quiet", "--format-version=1", f"--manifest-path={manifest}"]
    packages = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)["packages"]
    crate = next(Path(each["manifest_path"]).parent for each in packages if each["name"] != "header")
    # For Rust's sake, the crate has given each of Godot's untyped pointers a type.
    header = scratch / Path(HEADER).name
    header.write_text(re.sub(r"struct __Gdext\w+", "void", (crate / HEADER).read_text()))
    return header


def first_in(sdk: Path, *names: str) -> Path:
    for name in names:
        if (sdk / name).is_file():
            return sdk / name
    sys.exit(f"{sdk}: it has no {names[0]}; `cargo xtask install --prefix` makes an SDK")


def place(source: Path, target: Path) -> None:
    """By renaming, because writing over a library crashes an editor that has it loaded."""
    target.parent.mkdir(parents=True, exist_ok=True)
    Path(shutil.copyfile(source, target.with_name(target.name + ".new"))).replace(target)


def description(addon: Path) -> str:
    """The .gdextension file, for every platform that has been built."""
    libraries, dependencies = "", ""
    for name in (name for name in PLATFORMS if (addon / "bin" / name).is_dir()):
        system, features = SYSTEMS[name.split("-")[0]], name.replace("-", ".single.")
        libraries += f'{features} = "bin/{name}/{system.extension}"\n'
        folder = "Contents/Frameworks" if name.startswith("macos") else ""
        dependencies += f'{features} = {{"bin/{name}/{system.library}": "{folder}"}}\n'
    configuration = 'entry_symbol = "myoform_godot_start"\ncompatibility_minimum = "4.6"\n'
    return f"[configuration]\n\n{configuration}\n[libraries]\n\n{libraries}\n[dependencies]\n\n{dependencies}"


def build(sdk: Path, compiler: list[str], name: str, header: Path | None, output: Path) -> Path:
    system, addon = SYSTEMS[name.split("-")[0]], output / "addons/myoform"
    unversioned = re.sub(r"\.1\b", "", system.library)
    library = first_in(sdk, f"lib/{system.library}", f"bin/{system.library}", f"lib/{unversioned}")
    linked = library
    if name.startswith("windows"):
        linked = first_in(sdk, "lib/myoform.dll.lib", "lib/libmyoform.dll.a", str(library.relative_to(sdk)))
    with tempfile.TemporaryDirectory() as folder:
        built = Path(folder) / system.extension
        includes = [first_in(sdk, "include/myoform.h"), header or fetch_header(Path(folder))]
        flags = ["-std=c11", "-O3", "-shared", "-fvisibility=hidden", *(f"-I{each.parent}" for each in includes)]
        files = [*sorted((HERE / "src").glob("*.c")), linked]
        subprocess.run([*compiler, *flags, *map(str, files), *system.flags, "-o", str(built)], check=True)
        place(built, addon / "bin" / name / system.extension)
    place(library, addon / "bin" / name / system.library)
    notices = sdk.glob("share/doc/myoform/THIRD-PARTY.txt")
    for source in [*(HERE / "addon").iterdir(), ROOT / "LICENSE-APACHE", ROOT / "LICENSE-MIT", *notices]:
        place(source, addon / source.name)
    version = re.findall(r'(?m)^version = "([^"]+)"', (ROOT / "Cargo.toml").read_text())[0]
    (addon / "plugin.cfg").write_text((HERE / "addon/plugin.cfg").read_text() + f'version="{version}"\n')
    (addon / "myoform.gdextension").write_text(description(addon))
    return addon


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--sdk", type=Path, required=True, metavar="PREFIX", help="from `cargo xtask install`")
    parser.add_argument("--cc", default=os.environ.get("CC", "cc"), metavar="COMMAND", help="default: $CC or cc")
    parser.add_argument("--platform", choices=PLATFORMS, default=own_platform(), help="default: this one")
    parser.add_argument("--header", type=Path, metavar="FILE", help="gdextension_interface.h, of Godot 4.5 or later")
    parser.add_argument("-o", "--output", type=Path, default=ROOT / "dist", metavar="DIR", help="default: dist")
    args = parser.parse_args()
    try:
        print(build(args.sdk, shlex.split(args.cc), args.platform, args.header, args.output))
    except (OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"{parser.prog}: {error}")


if __name__ == "__main__":
    main()
