"""What each system's loader will ask of the programs and libraries. Only this is known of those for macOS."""

import hashlib
import struct

import lief
import pytest
from shipped import EXPORTS, PLATFORMS, VERSION

WINDOWS_LIBRARIES = {"advapi32", "bcrypt", "bcryptprimitives", "kernel32", "ntdll", "shell32", "userenv", "ws2_32"}


def files_of(unpacked, name):
    """The command, the library, and the Godot add-on's libraries."""
    sdk, library = unpacked / f"myoform-sdk-{VERSION}-{name}", PLATFORMS[name][2]
    add_on = (unpacked / f"myoform-godot-{VERSION}").rglob(f"*.{library.split('.')[1]}")
    processor = "arm64" if "aarch64" in name else "x86_64"
    add_on = [path for path in add_on if processor in str(path.relative_to(unpacked))]
    assert add_on
    return [next(path for path in sdk.glob("bin/myoform*") if path.suffix != ".dll"), next(sdk.rglob(library)), *add_on]


def test_linux_needs_only_glibc_2_28(unpacked):
    binaries = [lief.ELF.parse(path) for path in files_of(unpacked, "linux-x86_64")]
    for binary in binaries:
        own = {name.split(".")[0] for name in binary.libraries} - {"libmyoform"}
        assert own <= {"libc", "libm", "libdl", "libpthread", "librt", "libutil", "ld-linux-x86-64"}
        needed = [each.name for need in binary.symbols_version_requirement for each in need.get_auxiliary_symbols()]
        assert max([*map(int, name.removeprefix("GLIBC_").split("."))] for name in needed) <= [2, 28]
    assert {function.name for function in binaries[1].exported_functions} == EXPORTS


def test_windows_needs_only_its_own_libraries(unpacked):
    binaries = [lief.PE.parse(path) for path in files_of(unpacked, "windows-x86_64")]
    for binary in binaries:
        assert binary.header.machine == lief.PE.Header.MACHINE_TYPES.AMD64
        names = {name.lower().removesuffix(".dll") for name in binary.libraries} - {"myoform"}
        assert {name for name in names if not name.startswith("api-ms-win-")} <= WINDOWS_LIBRARIES
    assert {function.name for function in binaries[1].exported_functions} == EXPORTS


@pytest.mark.parametrize(("name", "processor"), [("macos-aarch64", "ARM64"), ("macos-x86_64", "X86_64")])
def test_macos_needs_only_version_11(unpacked, name, processor):
    parsed = [lief.MachO.parse(path) for path in files_of(unpacked, name)]
    binaries = [each.at(0) for each in parsed]
    for binary in binaries:
        assert binary.header.cpu_type.name == processor and list(binary.build_version.minos) <= [11, 0, 0]
        needed = [each.name for each in binary.libraries if each.command.name != "ID_DYLIB"]
        assert needed and all(each.startswith(("/usr/lib/", "@rpath/libmyoform", "@loader_path/")) for each in needed)
    assert {each.name for each in binaries[1].libraries if each.command.name == "ID_DYLIB"} == {
        "@rpath/libmyoform.1.dylib"
    }
    assert {symbol.name[1:] for symbol in binaries[1].exported_symbols} == EXPORTS


def test_apple_silicon_gets_a_signature_that_fits_each_page(unpacked):
    for path in files_of(unpacked, "macos-aarch64"):
        content, parsed = path.read_bytes(), lief.MachO.parse(path)
        start = parsed.at(0).code_signature.data_offset
        magic, _, _, slot, offset = struct.unpack_from(">5I", content, start)
        assert (magic, slot) == (0xFADE0CC0, 0)
        directory = start + offset
        hashes, _, _, count, limit, size, kind, _, page = struct.unpack_from(">5I4B", content, directory + 16)
        assert (limit, size, kind) == (start, 32, 2)
        pages = [content[at : min(at + (1 << page), limit)] for at in range(0, limit, 1 << page)]
        assert b"".join(hashlib.sha256(each).digest() for each in pages) == content[directory + hashes :][: 32 * count]
