"""Reads include/myoform.h. Run it to write myoform/_abi.py, the same declarations for ctypes."""

import os
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pycparser import CParser, c_ast

HERE = Path(__file__).parent
HEADER = HERE.parent.parent / "include" / "myoform.h"
MODULE = HERE / "myoform" / "_abi.py"

# Stand-ins for the system's headers, whose extensions pycparser cannot read. It needs only the types' names.
STANDARD_HEADERS = {
    "stddef.h": "typedef int size_t;\n",
    "stdint.h": "".join(f"typedef int int{bits}_t, uint{bits}_t;\n" for bits in (8, 16, 32, 64)),
}


@dataclass(frozen=True)
class Declaration:
    """A field or a parameter."""

    name: str
    type: str
    pointers: int
    is_const: bool
    dimensions: tuple[int, ...]


@dataclass(frozen=True)
class Header:
    constants: dict[str, int]
    aliases: dict[str, str]
    handles: list[str]
    # Each callback's and each function's result, and then its parameters.
    callbacks: dict[str, list[Declaration]]
    functions: dict[str, list[Declaration]]
    structs: dict[str, list[Declaration]]


def preprocess(path: Path) -> list[str]:
    """The header's lines as a C compiler sees them, with the definitions of its macros left in."""
    with tempfile.TemporaryDirectory() as folder:
        for name, text in STANDARD_HEADERS.items():
            Path(folder, name).write_text(text, encoding="utf-8")
        command = [os.environ.get("CC", "cc"), "-E", "-P", "-dD", "-nostdinc", "-I", folder, str(path)]
        return subprocess.check_output(command, encoding="utf-8").splitlines()


def declaration(name: str, node: Any) -> Declaration:
    """From the syntax tree of a type."""
    pointers, dimensions = 0, []
    while not isinstance(node, c_ast.TypeDecl):
        if isinstance(node, c_ast.ArrayDecl):
            dimensions.append(int(node.dim.value))
        elif isinstance(node, c_ast.PtrDecl):
            pointers += 1
        else:
            raise ValueError(f"{name}: give its function type a typedef")
        node = node.type
    kind = node.type.name if isinstance(node.type, c_ast.Struct) else " ".join(node.type.names)
    return Declaration(name, kind, pointers, "const" in node.quals, tuple(dimensions))


def parameters(function: Any) -> list[Declaration]:
    # The `void` of an empty list has no name.
    return [declaration(item.name, item.type) for item in function.args.params if item.name]


def read(path: Path = HEADER) -> Header:
    lines = preprocess(path)
    header = Header(constants={}, aliases={}, handles=[], callbacks={}, structs={}, functions={})
    for line in lines:
        match line.split():
            case ["#define", name, value] if name.startswith("MYO_") and value.isdigit():
                header.constants[name] = int(value)
    for item in CParser().parse("\n".join(line for line in lines if not line.startswith("#")), path.name).ext:
        if not (item.name or "").startswith("myo_"):
            continue
        inner = item.type.type
        if isinstance(item.type, c_ast.FuncDecl):
            header.functions[item.name] = [declaration(item.name, inner), *parameters(item.type)]
        elif isinstance(inner, c_ast.FuncDecl):
            header.callbacks[item.name] = [declaration(item.name, inner.type), *parameters(inner)]
        elif not isinstance(inner, c_ast.Struct):
            header.aliases[item.name] = declaration(item.name, item.type).type
        elif inner.decls is None:
            header.handles.append(item.name)
        else:
            header.structs[item.name] = [declaration(field.name, field.type) for field in inner.decls]
    return header


def ctype(header: Header, item: Declaration) -> str:
    kind, pointers = header.aliases.get(item.type, item.type), item.pointers
    if pointers and kind in ("void", "char", *header.handles):
        spelt, pointers = "c.c_char_p" if kind == "char" else "c.c_void_p", pointers - 1
    elif kind.startswith("myo_"):
        spelt = kind
    else:
        spelt = {"void": "None", "size_t": "c.c_size_t"}.get(kind, f"c.c_{kind.removesuffix('_t')}")
    return "c.POINTER(" * pointers + spelt + ")" * pointers + "".join(f" * {n}" for n in reversed(item.dimensions))


def module(header: Header) -> str:
    def types(items: list[Declaration]) -> str:
        return ", ".join(ctype(header, item) for item in items)

    lines = ['"""myoform.h for ctypes. Written by ../header.py; do not edit."""', "", "import ctypes as c"]
    lines += ["from typing import Any", "", "MYO_NONE = MYO_ALL = c.c_size_t(-1).value"]
    lines += [f"{name} = {value}" for name, value in header.constants.items()]
    lines += [f"{name} = c.CFUNCTYPE({types(items)})" for name, items in header.callbacks.items()]
    for name, fields in header.structs.items():
        lines += ["", "", f"class {name}(c.Structure):", "    _fields_ = ("]
        lines += [*(f'        ("{field.name}", {ctype(header, field)}),' for field in fields), "    )"]
    lines += ["", "", "# Each function's result, and then its parameters.", "FUNCTIONS: dict[str, list[Any]] = {"]
    lines += [f'    "{name}": [{types(items)}],' for name, items in header.functions.items()]
    return "\n".join([*lines, "}", ""])


if __name__ == "__main__":
    MODULE.write_text(module(read()), encoding="utf-8")
