"""Authoring shape combinations."""

import ctypes
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from . import _abi
from ._arrays import Array, buffer, check_shape, fixed, packed, pointer, readable
from ._backend import Backend
from ._library import blob, choice, constants, described, lib, listed, new, result, text
from ._scene import Scene
from ._stages import SOLVE_MODES, SolveMode
from ._transforms import checked

Controller = Literal["slider", "combo", "traversal"]
Item = Literal[Controller, "shape", "group"]
Combine = Literal["min", "allMul", "extMul", "mulAvgExt", "mulAvgAll"]
Curve = Literal["spline", "linear", "splitspline"]
Axis = Literal["x", "y", "z"]
Side = Literal["left", "right", "up", "down", "front", "back"]
ITEMS = constants(Item, "MYO_ITEM_")
COMBINES = constants(
    Combine, "MYO_COMBINE_", allMul="ALL_MUL", extMul="EXT_MUL", mulAvgExt="MUL_AVG_EXT", mulAvgAll="MUL_AVG_ALL"
)
CURVES = constants(Curve, "MYO_CURVE_", splitspline="SPLIT_SPLINE")
SIDES = constants(Side, "MYO_SIDE_")
# The authoring calls take an axis as the index of a coordinate.
AXES = {"x": 0, "y": 1, "z": 2}
_AXIS_OF_SIDE: dict[Side, Axis] = {"left": "x", "right": "x", "up": "y", "down": "y", "front": "z", "back": "z"}
# Slider values by name. Those that are left out are 0.
Settings = Mapping[str, float]
# Sets of shapes that are active in the same poses, so that a sculpt could belong to any of them. The first of each set
# takes the sculpt.
Indistinct = list[list[str]]


@dataclass(frozen=True)
class Fit:
    """The slider values that were found, with the root mean square and the maximum of the vertices' residuals."""

    sliders: dict[str, float]
    distance: float
    worst: float


@dataclass(frozen=True)
class Finding:
    """A problem, a note, or a difference from Blur's solver."""

    severity: Literal["problem", "note", "difference"]
    message: str


@dataclass(frozen=True)
class Contribution:
    """What one controller, at its own `value`, adds to one shape's weight."""

    shape: str
    weight: float
    kind: Controller
    controller: str
    value: float


@dataclass(frozen=True)
class Sculpted:
    """The shapes above the sculpts, which took their change or hide it, and the meshes that followed."""

    affected: list[str]
    followers: list[str]
    indistinct: Indistinct


@dataclass(frozen=True)
class Mirrored:
    """The shapes that were written, those of them that had a sculpt, and how many vertices have no counterpart."""

    shapes: list[str]
    overwritten: list[str]
    guessed: int


@dataclass(frozen=True)
class Breakage:
    """A combination of sliders that needs a corrective, which would be the `shape` of this name."""

    sliders: dict[str, float]
    score: float
    shape: str
    exists: bool
    crossing: float
    folding: float
    visible: float
    played: float
    centre: list[float]
    radius: float
    seen_from: list[float]


def _sculpts(sculpts: Mapping[str, ArrayLike]) -> tuple[Any, int]:
    arrays = {name: _points(points, f"sculpt {name!r}") for name, points in sculpts.items()}
    structs = [_abi.myo_sculpt(text(name), buffer(_abi.myo_input, points)) for name, points in arrays.items()]
    listing: Any = listed(_abi.myo_sculpt, structs)
    # The structs hold only the addresses of the points.
    listing.arrays = arrays
    return listing, len(structs)


def _texts(names: Sequence[str]) -> tuple[Any, int]:
    return (ctypes.c_char_p * len(names))(*map(text, names)), len(names)


def _settings(settings: Settings) -> Any:
    return listed(_abi.myo_setting, [_abi.myo_setting(text(slider), value) for slider, value in settings.items()])


def _points(points: ArrayLike, name: str) -> Array:
    return check_shape(readable(points), name, None, 3)


class Author:
    """Edits a scene's sliders and sculpts, by name.

    An edit keeps every sculpt that it does not name, and one that raises leaves the scene as it was. Make a new `Rig`
    to see the result.
    """

    def __init__(self, scene: Scene) -> None:
        self.scene = scene

    def _call(self, function: Any, *arguments: object) -> None:
        with self.scene._lock:
            function(self.scene, *arguments)

    def _json(self, function: Any, *arguments: object) -> Any:
        return json.loads(blob(self._call, function, *arguments))

    def _named(self, function: Any, kind: Item, name: str, *arguments: object) -> None:
        self._call(function, choice(kind, ITEMS, "kind"), text(name), *arguments)

    def _mesh(self, mesh: int | str) -> tuple[int, int]:
        """Returns a mesh's index and its number of vertices."""
        with self.scene._lock:
            found = self.scene._find("mesh", mesh)
            return found, described(_abi.myo_mesh, lib.myo_scene_get_mesh, self.scene, found).vertex_count

    def _sliders(self, settings: Settings) -> tuple[Any, int]:
        with self.scene._lock:
            values = (ctypes.c_double * self.scene._count("slider"))()
            for name, value in settings.items():
                values[self.scene._find("slider", name)] = value
        return values, len(values)

    def infer(self, shapes: Sequence[str], *, sliders: Sequence[str] = ()) -> None:
        """Gives the scene the definition that names such as `smile`, `smile_50` and `jawOpen_smile` describe.

        An ambiguous name raises an error. List it in `sliders` to have it read as a slider.
        """
        self._call(lib.myo_author_infer, *_texts(list(shapes)), *_texts(sliders))

    def adopt_shapes(self, mesh: int | str = 0, *, sliders: Sequence[str] = (), are_sculpts: bool = True) -> Indistinct:
        """As `infer`, from the names of a mesh's own shapes.

        With `are_sculpts`, each shape is the whole face at its pose. Otherwise each is already a corrective.
        """
        return list(self._json(lib.myo_author_adopt_shapes, self._mesh(mesh)[0], *_texts(sliders), bool(are_sculpts)))

    def add(
        self,
        kind: Controller,
        name: str,
        pose: Settings | None = None,
        *,
        start: Settings | None = None,
        combine: Combine = "min",
        curve: Curve = "spline",
    ) -> None:
        """Adds a controller with one shape. `pose` is a combo's or a floater's targets, or a traversal's end."""
        controller = new(
            _abi.myo_controller,
            combine=choice(combine, COMBINES, "combine"),
            curve=choice(curve, CURVES, "curve"),
        )
        for field, settings in [("pose", pose or {}), ("start", start or {})]:
            setattr(controller, field, _settings(settings))
            setattr(controller, f"{field}_count", len(settings))
        self._named(lib.myo_author_add_controller, kind, name, controller)

    def add_key(self, kind: Controller, name: str, position: float) -> str:
        """Adds an in-between or a negative side, and returns its shape's name."""
        with self.scene._lock:
            self._named(lib.myo_author_add_key, kind, name, position)
            return self.scene.names("simplex_shape")[-1]

    def find_or_add_shape(self, pose: Settings, *, tolerance: float = 1e-6) -> str:
        """Returns the shape that a sculpt at these slider values belongs to: the one whose pose they are.

        If there is none, it adds a key for one slider, or a combo or a floater for several, named after them in order.
        """
        with self.scene._lock:
            arguments = _settings(pose), len(pose), tolerance
            shape: int = result(ctypes.c_size_t, self._call, lib.myo_author_find_or_add_shape, *arguments).value
            return self.scene.names("simplex_shape")[shape]

    def add_group(self, kind: Controller, name: str) -> None:
        self._named(lib.myo_author_add_group, kind, name)

    def set_group(self, kind: Controller, name: str, group: str) -> None:
        self._named(lib.myo_author_set_group, kind, name, text(group))

    def rename(self, kind: Item, name: str, new_name: str) -> None:
        """Renames an item. What depends on a controller is renamed too, if it has the old name as a word."""
        self._named(lib.myo_author_rename, kind, name, text(new_name))

    def set_enabled(self, kind: Item, name: str, enabled: bool) -> None:
        self._named(lib.myo_author_set_enabled, kind, name, bool(enabled))

    def delete(self, kind: Item, name: str) -> None:
        """Deletes an item. Deleting a slider also deletes the combos, traversals and pose readers that use it."""
        self._named(lib.myo_author_delete, kind, name)

    def set_mode(self, mode: SolveMode, *, keep_sculpts: bool = True) -> None:
        """Changes the solve mode, and by default solves the deltas again for it."""
        self._call(lib.myo_author_set_mode, choice(mode, SOLVE_MODES, "mode"), bool(keep_sculpts))

    def set_sculpts(self, sculpts: Mapping[str, ArrayLike], mesh: int | str = 0) -> Indistinct:
        """Sets the points that a mesh has, before skinning, at the pose of each named shape."""
        return list(self._json(lib.myo_author_set_sculpts, self._mesh(mesh)[0], *_sculpts(sculpts)))

    def sculpt(
        self,
        sculpts: Mapping[str, ArrayLike],
        mesh: int | str = 0,
        *,
        carry_through: bool = False,
        alone: bool = False,
        made_at: Settings | None = None,
    ) -> Sculpted:
        """As `set_sculpts`, on one of a face's meshes. The points may also be in the world, as an instance gives them.

        With `carry_through`, the combos above a sculpt take its change too. Unless it is `alone`, meshes that ride on
        this one, as lashes do, move with it. `made_at` has the sliders of one sculpt that is not at its shape's pose.
        """
        values, count = (None, 0) if made_at is None else self._sliders(made_at)
        return self._sculpt(sculpts, mesh, carry_through, alone, made_at=values, made_at_count=count)

    def add_sculpts(
        self,
        sculpts: Mapping[str, ArrayLike],
        mesh: int | str = 0,
        *,
        sliders: Sequence[str] = (),
        carry_through: bool = False,
        alone: bool = False,
    ) -> Sculpted:
        """As `sculpt`, for new sliders, in-betweens and combos. Their names and `sliders` are read as by `infer`."""
        declared, count = _texts(sliders)
        return self._sculpt(sculpts, mesh, carry_through, alone, add=1, declared=declared, declared_count=count)

    def _sculpt(
        self, sculpts: Mapping[str, ArrayLike], mesh: int | str, carry_through: bool, alone: bool, **fields: object
    ) -> Sculpted:
        options = new(_abi.myo_sculpting, carry_through=bool(carry_through), alone=bool(alone), **fields)
        return Sculpted(**self._json(lib.myo_author_sculpt, self._mesh(mesh)[0], *_sculpts(sculpts), options))

    def set_neutral(self, points: ArrayLike, mesh: int | str = 0, *, alone: bool = False) -> Sculpted:
        """Changes a mesh's neutral. Every shape keeps its deltas, so every sculpt takes the change."""
        array = _points(points, "points")
        arguments = self._mesh(mesh)[0], buffer(_abi.myo_input, array), bool(alone)
        return Sculpted(**self._json(lib.myo_author_set_neutral, *arguments))

    def set_posed_sculpt(
        self, shape: str, points: ArrayLike, pose: Array, sliders: Settings | None = None, mesh: int | str = 0
    ) -> Indistinct:
        """Changes a shape so that the skinned mesh has these world positions at `pose`, before any joint is driven."""
        array, pose = _points(points, "points"), checked(pose, "pose")
        sculpt = _abi.myo_sculpt(text(shape), buffer(_abi.myo_input, array))
        at = pointer(pose, _abi.myo_transform), len(pose), *self._sliders(sliders or {})
        return list(self._json(lib.myo_author_set_posed_sculpt, self._mesh(mesh)[0], sculpt, *at))

    def pose(self, shape: str) -> dict[str, float]:
        """The sliders that are not 0 at a shape's pose."""
        values, count = self._sliders({})
        self._call(lib.myo_author_get_pose, text(shape), values, count)
        return {name: value for name, value in zip(self.scene.names("slider"), values, strict=True) if value}

    def extract(self, at: str | Settings, mesh: int | str = 0) -> Array:
        """Returns a mesh's points before skinning, to sculpt on: at a named shape's pose, or at slider values."""
        found, count = self._mesh(mesh)
        points, sliders = np.empty((count, 3), np.float32), self._sliders(self.pose(at) if isinstance(at, str) else at)
        self._call(lib.myo_author_extract, found, *sliders, buffer(_abi.myo_output, points))
        return points

    def add_planar_falloff(self, name: str, axis: Axis, range: ArrayLike, *, handles: ArrayLike | None = None) -> None:
        """Adds a falloff in which the first side's weight eases from 0 to 1 over `range`, along `axis`.

        It applies to the sliders that have the axis's letter as a word of their name. `handles` places the two Bézier
        handles of the curve, from 0 to 1; by default the library does.
        """
        curve = {} if handles is None else {"handles": fixed(handles, "handles", 2)}
        self._add_falloff(name, axis, range=fixed(range, "range", 2), **curve)

    def add_painted_falloff(self, name: str, axis: Axis, weights: ArrayLike, mesh: int | str = 0) -> None:
        """Adds a falloff from each vertex's weight for the first side. Call it once for each mesh."""
        found, count = self._mesh(mesh)
        shares = pointer(packed(weights, np.float32, "weights", count), ctypes.c_float)
        self._add_falloff(name, axis, mesh=found, weight_count=count, weights=shares)

    def _add_falloff(self, name: str, axis: Axis, **fields: object) -> None:
        self._call(
            lib.myo_author_add_falloff,
            text(name),
            new(_abi.myo_falloff, axis=choice(axis, AXES, "axis"), **fields),
        )

    def split(self) -> int:
        """Splits X into L and R, V into U and D, and Z into F and B. Returns how many controllers were split."""
        return int(result(ctypes.c_size_t, self._call, lib.myo_author_split).value)

    def symmetry(self, axis: Axis = "x", mesh: int | str = 0) -> Array:
        """Each vertex's counterpart across the middle of a mesh: by position, or else by topology."""
        found, count = self._mesh(mesh)
        opposites = np.empty(count, np.uint32)
        self._call(
            lib.myo_author_find_symmetry,
            found,
            choice(axis, AXES, "axis"),
            pointer(opposites, ctypes.c_uint32),
            count,
        )
        return opposites

    def mirror(self, side: Side = "left", mesh: int | str = 0, *, symmetry: ArrayLike | None = None) -> None:
        """Makes the other side's controllers and shapes from this side's, through your own symmetry map if given."""
        number = choice(side, SIDES, "side")
        given = self.symmetry(_AXIS_OF_SIDE[side], mesh) if symmetry is None else symmetry
        opposites = packed(given, np.uint32, "symmetry", None)
        self._call(
            lib.myo_author_mirror, self._mesh(mesh)[0], number, pointer(opposites, ctypes.c_uint32), len(opposites)
        )

    def mirror_face(self, side: Side = "left") -> Mirrored:
        """As `mirror`, on all the meshes that have shapes. One may be the mirror image of another."""
        return Mirrored(**self._json(lib.myo_author_mirror_face, choice(side, SIDES, "side")))

    def attach(self, face: Scene) -> list[str]:
        """Adds the shapes and sliders of another scene, such as an `.smpx`. Returns how each mesh was matched."""
        first, second = sorted([self.scene, face], key=id)
        with first._lock, second._lock:
            return list(self._json(lib.myo_author_attach, face))

    def fit(self, points: ArrayLike, mesh: int | str = 0) -> Fit:
        """Searches for the slider values at which a mesh comes closest to these points."""
        array, (values, count) = _points(points, "points"), self._sliders({})
        distance, worst = ctypes.c_double(), ctypes.c_double()
        self._call(
            lib.myo_author_fit, self._mesh(mesh)[0], buffer(_abi.myo_input, array), values, count, distance, worst
        )
        return Fit(dict(zip(self.scene.names("slider"), values, strict=True)), distance.value, worst.value)

    def check(self) -> list[Finding]:
        return [Finding(**fields) for fields in self._json(lib.myo_author_check)]

    def audit(self, take: int | str | None = None, *, backend: Backend | None = None) -> list[Breakage]:
        """Lists the combinations that most need a corrective, worst first. A `take`, which is a clip, weighs them."""
        with self.scene._lock:
            clip = _abi.MYO_NONE if take is None else self.scene._find("clip", take)
            return [Breakage(**fields) for fields in self._json(lib.myo_author_audit, clip, backend)]

    def explain(self, sliders: Settings) -> list[Contribution]:
        """Lists which controllers contribute to each shape's weight at these slider values."""
        return [Contribution(**fields) for fields in self._json(lib.myo_author_explain, *self._sliders(sliders))]
