"""The installed plugin's real nodes, driven through the double. Matrices act on column vectors."""

import ctypes
import os
import re
import weakref
from functools import cache
from pathlib import Path

import numpy as np

BUILD = Path(os.environ["MYOFORM_MAYA_BUILD"])
MODULE = BUILD / "modules/myoform/linux/2026"
PLUGIN = MODULE / "plug-ins/myoform.so"
KINDS = "boolean choice integer single number length angle text matrix data triple group".split()  # noqa: SIM905
WEIGHT = np.dtype([("vertex", "u4"), ("influence", "u4"), ("weight", "f8")])
NOTICES = ["dirty", "pre-evaluation", None]

double = ctypes.CDLL(str(BUILD / "devkit/lib/libFoundation.so"))
for name in ("call_entry", "is_parallel", "wants_caching", "deform", "undo"):
    getattr(double, name).restype = ctypes.c_bool
double.create.restype = double.background.restype = ctypes.c_void_p
double.messages.restype = double.attributes.restype = double.run_command.restype = ctypes.c_char_p


def load():
    return double.call_entry(bytes(PLUGIN), b"_Z16initializePlugin7MObject")


def unload():
    return double.call_entry(bytes(PLUGIN), b"_Z18uninitializePlugin7MObject")


def messages():
    return double.messages().decode().splitlines()


@cache
def attributes(kind):
    """By path, with empty brackets: its kind, and whether it is writable, storable and keyable."""
    lines = (line.split() for line in double.attributes(kind.encode()).decode().splitlines())
    return {path: (KINDS[int(number)], flags) for path, number, flags in lines}


def pattern(path):
    return re.sub(r"\[\d+\]", "[]", path)


def _homogeneous(points):
    return np.column_stack([np.reshape(points, (-1, 3)), np.ones(len(points))])


def _integers(values):
    array = np.ascontiguousarray(values, np.intc)
    return array.ctypes, len(array)


class Node:
    def __init__(self, kind, values=(), *, name="node1", view=None):
        self.kind = kind
        self._as_parameter_ = ctypes.c_void_p(view or double.create(kind.encode(), name.encode()))
        weakref.finalize(self, double.destroy, self._as_parameter_).atexit = False
        for path, value in dict(values).items():
            self.set(path, value)

    def background(self):
        """The same node in another context, with a copy of its values."""
        return Node(self.kind, view=double.background(self))

    def _path(self, path):
        assert pattern(path) in attributes(self.kind), f"{self.kind} has no {path}"
        return path.encode()

    def set(self, path, value, notice="dirty"):
        if isinstance(value, str):
            double.set_text(self, self._path(path), value.encode(), NOTICES.index(notice))
        elif hasattr(value, "corners"):
            faces = *_integers(value.face_sizes), *_integers(value.corners)
            double.set_mesh(self, self._path(path), _homogeneous(value.points).ctypes, len(value.points), *faces)
        else:
            numbers = np.array(np.transpose(value), np.float64, order="C", ndmin=1)
            double.set_numbers(self, self._path(path), numbers.ctypes, NOTICES.index(notice))

    def get(self, path):
        numbers = np.zeros(3)
        return numbers if double.get_numbers(self, self._path(path), numbers.ctypes) == 3 else float(numbers[0])

    def connect(self, path, is_made=True):
        double.connect_plug(self, self._path(path), is_made)

    def run(self, command, *arguments):
        """The command's result, or `None` if it fails. This node is called "node"."""
        result = double.run_command(self, command.encode(), *[*map(str.encode, arguments), None][:2])
        return None if result is None else result.decode()

    def reads(self, attribute):
        return double.reads(self, attribute.encode())

    def deform(self, points, members=None, *, geometry=0, is_mesh=True):
        result = _homogeneous(points)
        members = range(len(points)) if members is None else members
        self.was_dirty = double.deform(self, geometry, result.ctypes, len(points), *_integers(members), is_mesh)
        assert (result[:, 3] == 1).all()
        return result[:, :3]


def on_any_threads(evaluate):
    """The result on one thread, which several must share the work of and repeat to the bit."""
    double.set_threads(1)
    alone = evaluate()
    assert double.set_threads(3) == 0
    assert np.array_equal(evaluate(), alone)
    assert double.set_threads(4) > 2
    return alone
