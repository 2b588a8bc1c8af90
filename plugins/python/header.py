"""Reads include/myoform.h. Run it to write myoform/_abi.py, the same declarations for ctypes."""

import re
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).parent
HEADER = HERE.parent.parent / "include" / "myoform.h"
MODULE = HERE / "myoform" / "_abi.py"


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
    callbacks: dict[str, list[Declaration]]
    structs: dict[str, list[Declaration]]
    # Each function's result, and then its parameters.
    functions: dict[str, list[Declaration]]


def declaration(text: str) -> Declaration:
    *kind, name = (word for word in re.findall(r"[a-zA-Z_]\w*", text) if word not in ("const", "struct"))
    dimensions = tuple(map(int, re.findall(r"\[(\d+)\]", text)))
    return Declaration(name, kind[0], text.count("*"), text.strip().startswith("const"), dimensions)


def declarations(text: str, separator: str) -> list[Declaration]:
    return [declaration(part) for part in text.split(separator) if part.strip() not in ("", "void")]


def read(path: Path = HEADER) -> Header:
    text = re.sub(r"/\*.*?\*/", "", path.read_text(encoding="utf-8"), flags=re.S)
    functions = re.findall(r"^((?!typedef)\w[\w *]*\b(myo_\w+))\((.*?)\);", text, flags=re.S | re.M)
    return Header(
        constants={name: int(value) for name, value in re.findall(r"#define (MYO_\w+) (\d+)\n", text)},
        aliases={name: kind for kind, name in re.findall(r"typedef (\w+) (myo_\w+);", text)},
        handles=re.findall(r"typedef struct (\w+) \1;", text),
        callbacks={name: declarations(body, ",") for name, body in re.findall(r"void \(\*(\w+)\)\((.*?)\);", text)},
        structs={name: declarations(body, ";") for name, body in re.findall(r"struct (\w+) \{(.*?)\}", text, re.S)},
        functions={name: [declaration(head), *declarations(body, ",")] for head, name, body in functions},
    )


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
    lines += [f"{name} = c.CFUNCTYPE(None, {types(items)})" for name, items in header.callbacks.items()]
    for name, fields in header.structs.items():
        lines += ["", "", f"class {name}(c.Structure):", "    _fields_ = ("]
        lines += [*(f'        ("{field.name}", {ctype(header, field)}),' for field in fields), "    )"]
    lines += ["", "", "# Each function's result, and then its parameters.", "FUNCTIONS: dict[str, list[Any]] = {"]
    lines += [f'    "{name}": [{types(items)}],' for name, items in header.functions.items()]
    return "\n".join([*lines, "}", ""])


if __name__ == "__main__":
    MODULE.write_text(module(read()), encoding="utf-8")
