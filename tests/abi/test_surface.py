"""The header, the exports and the layouts agree in Rust, C and ctypes, and with the first release."""

import ctypes
import re

import header
import pytest
from myoform import _abi
from support import PREFIX, ROOT, SHARED, TARGET, build, run

HEADER = header.read()
FIRST = ROOT / "tests/abi/header-1.0"
EXPORTS = (ROOT / "ffi/exports.txt").read_text().split()
FIELDS = [(struct, field.name) for struct, fields in HEADER.structs.items() for field in fields]


def defined_symbols(*arguments):
    lines = run("nm", "--defined-only", "--extern-only", *arguments).splitlines()
    return sorted(line.split()[2] for line in lines if len(line.split()) == 3)


def test_the_libraries_export_the_committed_list_and_nothing_else():
    assert sorted(HEADER.functions) == EXPORTS
    assert defined_symbols("--dynamic", PREFIX / "lib/libmyoform.so") == EXPORTS
    assert defined_symbols(PREFIX / "lib/libmyoform.a") == EXPORTS


def test_the_soname_and_the_version_function_agree_with_the_header():
    major, minor = HEADER.constants["MYO_ABI_MAJOR"], HEADER.constants["MYO_ABI_MINOR"]
    assert f"soname: [libmyoform.so.{major}]" in run("readelf", "--dynamic", PREFIX / "lib/libmyoform.so")
    assert ctypes.CDLL(PREFIX / "lib/libmyoform.so").myo_abi_version() == major << 16 | minor


def test_the_ctypes_module_is_current():
    assert header.MODULE.read_text() == header.module(HEADER), "run plugins/python/header.py"


def layout_in_c(folder, fields, include):
    def line(struct, field):
        return (
            f'printf("%zu %zu %zu\\n", sizeof({struct}), offsetof({struct}, {field}), sizeof((({struct}*)0)->{field}));'
        )

    source = folder / "layout.c"
    source.write_text(
        "#include <myoform.h>\n#include <stdio.h>\nint main(void) {" + "".join(line(*f) for f in fields) + "}\n"
    )
    return parse_layout(run(build(source, folder, include=include)), fields)


def layout_in_rust(folder):
    def line(struct, field):
        size = f"size_of_field(|value: &{struct}| &value.{field})"
        return f'println!("{{}} {{}} {{}}", size_of::<{struct}>(), std::mem::offset_of!({struct}, {field}), {size});'

    library, dependencies = TARGET / "debug/libmyoform.rlib", TARGET / "debug/deps"
    source = folder / "layout.rs"
    helper = "use myoform::*; fn size_of_field<S, F>(_: fn(&S) -> &F) -> usize { size_of::<F>() }"
    source.write_text(helper + "fn main() {" + "".join(line(*field) for field in FIELDS) + "}")
    run("rustc", "--edition=2024", f"--extern=myoform={library}", "-L", dependencies, source, "-o", folder / "rust")
    return parse_layout(run(folder / "rust"), FIELDS)


def parse_layout(text, fields):
    """For each field: the size of its struct, its offset and its size."""
    return {field: tuple(map(int, line.split())) for field, line in zip(fields, text.splitlines(), strict=True)}


@pytest.fixture(scope="module")
def layout(tmp_path_factory):
    return layout_in_c(tmp_path_factory.mktemp("layout"), FIELDS, PREFIX / "include")


def test_every_struct_has_one_layout_in_rust_c_and_ctypes(layout, tmp_path):
    def in_ctypes(name, field):
        struct = getattr(_abi, name)
        return ctypes.sizeof(struct), getattr(struct, field).offset, getattr(struct, field).size

    assert len(layout) > 150
    assert {field: in_ctypes(*field) for field in FIELDS} == layout
    assert layout_in_rust(tmp_path) == layout


def test_no_struct_has_padding_that_a_later_field_could_fall_into(layout):
    for struct, fields in HEADER.structs.items():
        entries = [layout[struct, field.name] for field in fields]
        assert sum(size for _, _, size in entries) == entries[0][0], struct


def test_all_of_the_first_header_still_holds(layout, tmp_path):
    def types(items):
        """A typedef is the same type to C, so a plain integer may gain a name."""
        return [(HEADER.aliases.get(item.type, item.type), item.pointers, item.dimensions) for item in items]

    first = header.read(FIRST / "myoform.h")
    del first.constants["MYO_ABI_MINOR"]
    assert first.constants.items() <= HEADER.constants.items()
    assert first.aliases.items() <= HEADER.aliases.items()
    for name, items in (first.functions | first.callbacks).items():
        assert types((HEADER.functions | HEADER.callbacks)[name]) == types(items), name
    fields = [(struct, field.name) for struct, fields in first.structs.items() for field in fields]
    for (struct, field), (size, *place) in layout_in_c(tmp_path, fields, FIRST).items():
        assert list(layout[struct, field][1:]) == place, (struct, field)
        assert layout[struct, field][0] == size or first.structs[struct][0].name == "struct_size", struct


def test_a_host_built_with_the_first_header_runs_clean_under_valgrind(tmp_path):
    host = build(ROOT / "tests/abi/host.c", tmp_path, *SHARED, "-lm", include=FIRST)
    assert run("valgrind", "--error-exitcode=9", "--leak-check=full", "--errors-for-leak-kinds=all", host) == "right\n"


def test_the_cpp_wrapper_covers_every_export():
    text = (PREFIX / "include/myoform.hpp").read_text()
    wrapped = {*re.findall(r"myo_\w+", text), *(f"{name}_init" for name in re.findall(r"MAKE\((\w+)\)", text))}
    assert set(EXPORTS) - wrapped == {"myo_abi_version", "myo_version"}
