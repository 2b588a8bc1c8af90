"""A character as plain, editable data."""

import contextlib
import ctypes
import json
import os
import threading
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from . import _abi, _from_c, _reader, _to_c
from ._descriptions import Clip, Level, Mesh, Mush, Node, Shape, Skin
from ._library import (
    Handle,
    NotFoundError,
    blob,
    choice,
    constants,
    described,
    index,
    lib,
    lines,
    meaning,
    new,
    result,
    text,
)
from ._reader import PoseReader

# JSON, as text or as what `json.loads` makes of it.
Json = str | Mapping[str, Any]
Kind = Literal["node", "mesh", "clip", "slider", "simplex_shape", "handle", "level", "reader", "output"]
Axis = Literal["x", "y", "z", "-x", "-y", "-z"]
FirstFrame = Literal["auto", "keep", "drop"]
FIRST_FRAMES = {"auto": 0, "keep": _abi.MYO_RETARGET_KEEP_FIRST_FRAME, "drop": _abi.MYO_RETARGET_DROP_FIRST_FRAME}
KINDS = constants(Kind, "MYO_KIND_")
AXES = {None: _abi.MYO_AXIS_UNKNOWN} | constants(
    Axis, "MYO_AXIS_", **{"-x": "NEGATIVE_X", "-y": "NEGATIVE_Y", "-z": "NEGATIVE_Z"}
)


def json_text(document: Json) -> bytes:
    return text(document if isinstance(document, str) else json.dumps(dict(document), default=_plain))


def _plain(value: Any) -> Any:
    if hasattr(value, "tolist"):
        return value.tolist()
    raise TypeError(f"{value!r} has no form in JSON")


@dataclass(frozen=True)
class IkProposal:
    """Whether a humanoid was recognised, and the share of the surface that the spheres cover."""

    is_humanoid: bool
    coverage: float | None


@dataclass(frozen=True)
class MotionQuality:
    """Measures of a clip: the fraction of frames with a foot planted, a planted foot's mean slide per second, the
    deepest penetration, and the largest rotation of a joint between two frames, in radians.
    """

    planted: float
    foot_slide: float
    penetration: float
    largest_jump: float


@dataclass(frozen=True)
class Performed:
    """The new clip's index, the sliders and shapes that it plays, the nodes that it turns, the take's channels that
    play nothing, and what was guessed or left out.
    """

    clip: int
    played: list[str]
    turned: list[int]
    left_over: list[str]
    notes: list[str]


@dataclass(frozen=True)
class Retargeted:
    """The new clip's index, the source node that each node follows, the quality before and after any clean-up, and
    sentences on what was guessed or left out.
    """

    clip: int
    map: dict[int, int]
    scale: float
    skipped_calibration: bool
    quality: tuple[MotionQuality, ...] | None
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class Humanoid:
    """A recognised body. `parts` has each part's node by its name in VRM 1.0, and `copies` has the joints that are
    copies of the body's, each with its original.
    """

    basis: Literal["stated", "names", "shape", "shape_without_front"]
    rest_pose: Literal["stored", "bind", "frame", "none"]
    up: tuple[float, ...]
    parts: dict[str, int]
    copies: dict[int, int]


class Scene(Handle):
    """A character as plain data. Parts are copied in and out, and numbered in the order of adding."""

    def __init__(self) -> None:
        self._open(lib.myo_scene_create)

    def _open(self, create: Any, *arguments: object) -> "Scene":
        self._create(create, lib.myo_scene_destroy, *arguments)
        # Calls release the interpreter's lock, and a change to the scene invalidates the pointers that another thread
        # may be reading.
        self._lock = threading.RLock()
        return self

    @classmethod
    def load(cls, path: str | os.PathLike[str], *, allow_folders: Sequence[str | os.PathLike[str]] = ()) -> "Scene":
        """Reads a rig file, or any other format that its extension names.

        The file can name others, such as textures, only in or under its own folder and `allow_folders`.
        """
        if isinstance(allow_folders, str):
            raise TypeError("allow_folders: it must be a list of folders")
        folders = (ctypes.c_char_p * len(allow_folders))(*(text(os.fspath(folder)) for folder in allow_folders))
        return cls.__new__(cls)._open(lib.myo_scene_load_allowing, text(os.fspath(path)), folders, len(folders))

    @classmethod
    def from_bytes(cls, data: bytes, name: str = "memory.myo") -> "Scene":
        """Reads a file's content. The extension of `name` gives the format."""
        content = bytes(memoryview(data))
        return cls.__new__(cls)._open(lib.myo_scene_load_memory, content, len(content), text(name))

    def save(self, path: str | os.PathLike[str]) -> list[str]:
        """Writes a rig file, or a .glb that carries the rig, whole or not at all. Returns what a GLB cannot show."""
        with self._lock:
            if os.fspath(path).lower().endswith(".glb"):
                return list(json.loads(blob(lib.myo_scene_bake, self, text(os.fspath(path)), b'{"rig": true}')))
            lib.myo_scene_save(self, text(os.fspath(path)))
        return []

    def save_smpx(self, path: str | os.PathLike[str], mesh: int | str = 0) -> None:
        """Writes one mesh with the simplex definition as Blur's container."""
        with self._lock:
            lib.myo_scene_save_smpx(self, self._find("mesh", mesh), text(os.fspath(path)))

    def to_bytes(self) -> bytes:
        """The rig file that `save` would write."""
        with self._lock:
            return blob(lib.myo_scene_save_memory, self)

    @property
    def warnings(self) -> list[str]:
        """The warnings from reading the scene's files and JSON."""
        with self._lock:
            return lines(lib.myo_scene_get_warnings, self)

    def names(self, kind: Kind) -> list[str]:
        """Returns the names of all parts of one kind. They may be empty, and need not be unique."""
        with self._lock:
            get = lib.myo_scene_get_name
            items = range(self._count(kind))
            return [result(ctypes.c_char_p, get, self, _kind(kind), item).value.decode() for item in items]

    def _count(self, kind: Kind) -> int:
        return int(result(ctypes.c_size_t, lib.myo_scene_count, self, _kind(kind)).value)

    def _find(self, kind: Kind, which: int | str) -> int:
        if not isinstance(which, str):
            return index(which)
        return int(result(ctypes.c_size_t, lib.myo_scene_find, self, _kind(kind), text(which)).value)

    @property
    def space(self) -> tuple[float | None, Axis | None]:
        """Metres per unit and the direction away from the ground, where they are known. Nothing is converted."""
        metres, up = ctypes.c_double(), ctypes.c_uint32()
        with self._lock:
            lib.myo_scene_get_space(self, metres, up)
        return metres.value or None, meaning(up.value, AXES)

    @space.setter
    def space(self, space: tuple[float | None, Axis | None]) -> None:
        with self._lock:
            lib.myo_scene_set_space(self, space[0] or 0.0, choice(space[1], AXES, "up"))

    def add_nodes(self, nodes: Sequence[Node]) -> range:
        """Adds nodes, and returns their indices."""
        with self._lock:
            lib.myo_scene_add_nodes(self, *_to_c.nodes(nodes))
            return range(self._count("node") - len(nodes), self._count("node"))

    def nodes(self) -> list[Node]:
        with self._lock:
            items = range(self._count("node"))
            return [_from_c.node(described(_abi.myo_node, lib.myo_scene_get_node, self, item)) for item in items]

    def add_mesh(self, mesh: Mesh) -> int:
        """Adds a mesh with its shapes, skin and mush, and returns its index."""
        with self._lock:
            # It is tried on an empty scene first, so that a bad shape or skin does not leave half a mesh in this one.
            for scene in (Scene(), self):
                added = scene._count("mesh")
                lib.myo_scene_add_mesh(scene, _to_c.mesh(mesh))
                scene.add_shapes(added, mesh.shapes)
                if mesh.skin is not None:
                    scene.set_skin(added, mesh.skin)
                scene.set_mush(added, mesh.mush)
            return added

    def add_shapes(self, mesh: int | str, shapes: Sequence[Shape]) -> None:
        with self._lock:
            lib.myo_scene_add_shapes(self, self._find("mesh", mesh), *_to_c.shapes(shapes))

    def set_skin(self, mesh: int | str, skin: Skin) -> None:
        """Skins a mesh. This replaces any skin or node that moved it."""
        options = _to_c.skin_options(skin.method, skin.convention, skin.envelope)
        with self._lock:
            lib.myo_scene_set_skin(
                self, self._find("mesh", mesh), _to_c.weights(skin.weights), _to_c.binding(skin), options
            )

    def set_mush(self, mesh: int | str, mush: Mush | None) -> None:
        """Applies delta mush to a mesh after its skin. `None` removes the mush."""
        with self._lock:
            lib.myo_scene_set_mush(self, self._find("mesh", mesh), mush and _to_c.mush(mush))

    def make_tangents(self, mesh: int | str = 0) -> int:
        """Gives a mesh with normals and UVs the tangents of MikkTSpace.

        Returns how many vertices lie on a seam of the UVs, where their one tangent suits only one side.
        """
        with self._lock:
            return int(result(ctypes.c_size_t, lib.myo_scene_make_tangents, self, self._find("mesh", mesh)).value)

    def mesh(self, which: int | str = 0) -> Mesh:
        """Returns a copy of a mesh, with its shapes, skin and mush."""
        with self._lock:
            found = self._find("mesh", which)
            surface, shapes = self._mesh(found)
            mesh = _from_c.mesh(surface)
            mesh.shapes = [_from_c.shape(shape) for shape in shapes]
            skin = new(_abi.myo_weights), new(_abi.myo_binding), new(_abi.myo_skin_options)
            with contextlib.suppress(NotFoundError):
                lib.myo_scene_get_skin(self, found, *skin)
                mesh.skin = _from_c.skin(*skin)
            with contextlib.suppress(NotFoundError):
                mesh.mush = _from_c.mush(described(_abi.myo_mush_options, lib.myo_scene_get_mush, self, found))
            return mesh

    def _mesh(self, mesh: int) -> tuple[_abi.myo_mesh, list[_abi.myo_shape]]:
        surface = described(_abi.myo_mesh, lib.myo_scene_get_mesh, self, mesh)
        shapes = range(surface.shape_count)
        return surface, [described(_abi.myo_shape, lib.myo_scene_get_shape, self, mesh, shape) for shape in shapes]

    def set_shading(self, mesh: int | str, shading: Json) -> None:
        """Sets a mesh's "normals", further "uv_sets" and "colour_sets" by corner, and its "materials" by face."""
        with self._lock:
            lib.myo_scene_set_shading(self, self._find("mesh", mesh), json_text(shading))

    def shading(self, mesh: int | str = 0) -> dict[str, Any]:
        with self._lock:
            return dict(json.loads(blob(lib.myo_scene_get_shading, self, self._find("mesh", mesh))))

    def set_materials(self, glb: bytes) -> None:
        """Takes the materials and textures of a GLB, in their order."""
        content = bytes(memoryview(glb))
        with self._lock:
            lib.myo_scene_set_materials(self, content, len(content))

    def materials(self) -> bytes:
        """A GLB in which mesh i is a triangle with material i."""
        with self._lock:
            return blob(lib.myo_scene_get_materials, self)

    def add_clip(self, clip: Clip) -> int:
        with self._lock:
            lib.myo_scene_add_clip(self, _to_c.clip(clip))
            return self._count("clip") - 1

    def clip(self, which: int | str = 0) -> Clip:
        with self._lock:
            return _from_c.clip(described(_abi.myo_clip, lib.myo_scene_get_clip, self, self._find("clip", which)))

    def rename_clip(self, which: int | str, name: str, *, replace: bool = False) -> None:
        """Another clip of that name is an error or, with `replace`, gives up its place."""
        with self._lock:
            lib.myo_scene_rename_clip(self, self._find("clip", which), text(name), bool(replace))

    def remove_clip(self, which: int | str) -> None:
        with self._lock:
            lib.myo_scene_remove_clip(self, self._find("clip", which))

    def remove_level(self, which: int | str) -> None:
        with self._lock:
            lib.myo_scene_remove_level(self, self._find("level", which))

    def add_level(self, level: Level) -> int:
        with self._lock:
            lib.myo_scene_add_level(self, _to_c.level(level))
            return self._count("level") - 1

    def level(self, which: int | str) -> Level:
        with self._lock:
            return _from_c.level(described(_abi.myo_level, lib.myo_scene_get_level, self, self._find("level", which)))

    def add_reader(self, reader: PoseReader) -> int:
        with self._lock:
            lib.myo_scene_add_reader(self, _reader.to_c(reader))
            return self._count("reader") - 1

    def reader(self, which: int | str) -> PoseReader:
        """A pose reader has the name of its slider."""
        with self._lock:
            return _reader.from_c(
                described(_abi.myo_reader, lib.myo_scene_get_reader, self, self._find("reader", which))
            )

    def remove_reader(self, which: int | str) -> None:
        with self._lock:
            lib.myo_scene_remove_reader(self, self._find("reader", which))

    def set_simplex(self, definition: Json) -> None:
        """Sets the definition of the sliders. They drive the shapes of the same names on every mesh."""
        with self._lock:
            lib.myo_scene_set_simplex(self, json_text(definition))

    def simplex(self) -> str | None:
        """The definition, as JSON."""
        with self._lock:
            return blob(lib.myo_scene_get_simplex, self).decode() if self._count("simplex_shape") else None

    def set_drivers(self, drivers: Json) -> None:
        """Sets the twist joints, pose interpolators and drives. They name nodes, so add those first."""
        with self._lock:
            lib.myo_scene_set_drivers(self, json_text(drivers))

    def drivers(self) -> str:
        """The drivers, as JSON."""
        with self._lock:
            return blob(lib.myo_scene_get_drivers, self).decode()

    def set_ik(self, setup: Json) -> None:
        """The set-up names nodes, so add those first."""
        with self._lock:
            lib.myo_scene_set_ik(self, json_text(setup))

    def ik(self) -> str:
        """The set-up, as JSON."""
        with self._lock:
            return blob(lib.myo_scene_get_ik, self).decode()

    def propose_ik(self) -> IkProposal:
        """Fits collision spheres to the meshes and, for a humanoid, proposes limits and handles."""
        with self._lock:
            found = described(_abi.myo_ik_proposal, lib.myo_scene_propose_ik, self)
        return IkProposal(bool(found.is_humanoid), found.coverage if found.has_spheres else None)

    def humanoid(self) -> Humanoid | None:
        """The body that retargeting and `propose_ik` work with, if there is one."""
        with self._lock:
            found = json.loads(blob(lib.myo_scene_recognise, self))
        if found is None:
            return None
        return Humanoid(
            found["basis"], found["rest_pose"], tuple(found["up"]), dict(found["parts"]), dict(found["copies"])
        )

    def add_take(self, take: "Scene", *, body: int | str | None = None, offset: float = 0.0) -> Performed:
        """Adds a clip that plays a facial take, such as `Scene.load("take.csv")`, from `offset` seconds on.

        `body` is a clip of this scene's that plays with it, and keeps the head.
        """
        first, second = sorted((self, take), key=id)
        with first._lock, second._lock:
            clip = _abi.MYO_NONE if body is None else self._find("clip", body)
            report = json.loads(blob(lib.myo_scene_add_take, self, take, clip, offset))
            return Performed(self._count("clip") - 1, **report)

    def retarget(
        self,
        motion: "Scene",
        clip: int | str = 0,
        *,
        joint_map: Json | None = None,
        clean: bool = True,
        first_frame: FirstFrame = "auto",
    ) -> Retargeted:
        """Adds a clip of another skeleton's, fitted to this one. `joint_map` is a document that overrides the matching.

        `clean` plants a humanoid's feet, and keeps its limbs out of its body and the floor. With `first_frame` at
        "auto", the first frame is left out if it is a calibration pose.
        """
        flags = retarget_flags(clean, first_frame)
        first, second = sorted((self, motion), key=id)
        with first._lock, second._lock:
            overrides = None if joint_map is None else json_text(joint_map)
            arguments = (self, motion, motion._find("clip", clip), overrides, flags)
            report, added = json.loads(blob(lib.myo_scene_retarget, *arguments)), self._count("clip") - 1
        quality = report["quality"] and tuple(MotionQuality(**figures) for figures in report["quality"])
        return Retargeted(
            added, dict(report["map"]), report["scale"], report["skipped_calibration"], quality, tuple(report["notes"])
        )


def retarget_flags(clean: bool, first_frame: FirstFrame) -> int:
    return choice(first_frame, FIRST_FRAMES, "first_frame") | (_abi.MYO_RETARGET_CLEAN if clean else 0)


def _kind(kind: Kind) -> int:
    return choice(kind, KINDS, "kind")
