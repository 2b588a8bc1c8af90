"""Changes a system: the library's `Author` works on a copy of it, and only what succeeds is written back."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import bpy
import numpy as np
from bpy.types import Context, Object

from ..base import animation, arrays, settings, shape_keys
from ..base.library import Refusal, myoform
from ..base.shape_keys import key_name
from ..base.vertex_groups import VertexGroups
from ..skin import stack
from . import adoption
from . import system as systems
from .system import Definition, slider_path

# Deltas that differ by less than this fraction of the largest coordinate are the same, in single precision.
_ROUNDING = 1e-6
# A warning names at most this many keys.
_MAX_LISTED = 5
_READER_FIELDS = (
    "armature",
    "bone",
    "reference",
    "part",
    "rest",
    "target",
    "axis",
    "range",
    "is_example",
    "more_bones",
)


@dataclass
class Draft:
    """A copy of a system that is being edited. Mesh i of the author's scene is the object `meshes[i]`."""

    author: myoform.Author
    meshes: list[Object]
    # For each slider that is renamed or split, the new sliders that take on its animation.
    successors: dict[str, list[str]] = field(default_factory=dict)
    # Whether the change only renames shapes, so that each keeps its place and its key.
    is_renaming: bool = False
    # Whether a new shape takes the artist's key of the same name as it is.
    is_adopting: bool = False
    # Whether shapes are made anew from something else, rather than edited.
    is_generating: bool = False
    # Afterwards: the copies that were made of keys before they were replaced.
    kept: list[str] = field(default_factory=list)

    def warnings(self) -> list[str]:
        more = f" and {len(self.kept) - _MAX_LISTED} more" * (len(self.kept) > _MAX_LISTED)
        return [f"Your replaced shape keys are kept as {', '.join(self.kept[:_MAX_LISTED])}{more}"] * bool(self.kept)


def check_member(obj: Object) -> None:
    stack.check_mesh(obj)
    if obj.data.users - obj.data.use_fake_user > 1:
        raise Refusal(f'Other objects share the mesh of "{obj.name}". Make it single-user first.')


def described(obj: Object, shapes: Sequence[str], *, unmuted: bool = True) -> myoform.Mesh:
    """Describes a mesh for the library, with those of `shapes` for which it has a shape key."""
    keys = shape_keys.by_name(obj)
    found = [(name, keys[key_name(name)]) for name in shapes if key_name(name) in keys]
    own = shape_keys.read(obj, found, VertexGroups(obj), unmuted=unmuted)
    return myoform.Mesh(obj.name, shape_keys.basis(obj), shapes=own, **arrays.faces(obj.data))


def add_placed(scene: myoform.Scene, obj: Object, mesh: myoform.Mesh) -> None:
    """Adds a mesh on a node where its object is, so that the library sees how a face's meshes lie beside each other."""
    (mesh.node,) = scene.add_nodes([myoform.Node(obj.name, matrix=np.array(obj.matrix_world), kind="other")])
    scene.add_mesh(mesh)


@contextmanager
def editing(
    context: Context,
    system: Object | None,
    joining: Object | None = None,
    *,
    unmuted: bool = True,
    replacing: bool = False,
) -> Iterator[Draft]:
    """Gives a draft of a system, and writes it back if the block succeeds.

    `joining` is a mesh to add to the system, and becomes the draft's first. If there is no system, one is made for it.
    When `replacing` the definition, the draft starts with no definition and no shapes.
    """
    meshes = [joining] if joining else []
    meshes += [obj for obj in systems.members(system) if obj != joining] if system else []
    for obj in meshes:
        check_member(obj)
    scene, former = myoform.Scene(), None
    if system:
        settings.check_editable(system)
        if not replacing:
            former = systems.definition_of(system)
            scene.set_simplex(former.text)
    before = [described(obj, former.shapes[1:] if former else (), unmuted=unmuted) for obj in meshes]
    for obj, mesh in zip(meshes, before, strict=True):
        add_placed(scene, obj, mesh)

    draft = Draft(myoform.Author(scene), meshes, is_generating=replacing)
    yield draft

    scene = draft.author.scene
    definition = systems.compiled(scene.simplex() or "")
    renamed = dict(zip(former.shapes, definition.shapes, strict=True)) if former and draft.is_renaming else {}
    check_names(system, definition, meshes, renamed)
    known = set(renamed.values() if renamed else former.shapes if former else ())
    plans = [
        adoption.plan(obj, system, definition, known if system and obj.myoform.mesh.system == system else set())
        for obj in meshes
    ]

    gone = set(system.myoform.system.sliders.keys() if system else ()).difference(definition.sliders)
    if system and animation.moving_paths(system).intersection(map(slider_path, gone)) and not replacing:
        adoption.check_own_action(system, system.name)

    system = system or _new_system(context, meshes[0])
    store(system, definition, draft.successors, keeps_animation=replacing)
    for place, (obj, old, plan) in enumerate(zip(meshes, before, plans, strict=True)):
        if renamed:
            _rename_keys(obj, renamed)
        else:
            _write_shapes(obj, old, scene.mesh(place), draft)
        adoption.carry_out(obj, system, plan)
        obj.myoform.mesh.system = system
        note_keys(obj, definition)
        stack.arrange(obj)


def note_keys(obj: Object, definition: Definition) -> None:
    keys = shape_keys.by_name(obj)
    obj.myoform.mesh.driven_keys = json.dumps([name for name in map(key_name, definition.shapes[1:]) if name in keys])


def check_names(system: Object | None, new: Definition, meshes: list[Object], renamed: Mapping[str, str]) -> None:
    for kind, names in [("slider", new.sliders), ("shape", new.shapes)]:
        if len(set(names)) < len(names):
            raise Refusal(f'Two {kind}s are named "{next(name for name in names if names.count(name) > 1)}".')
    for name in set(new.sliders) - set(system.myoform.system.sliders.keys() if system else ()):
        if not 0 < len(name.encode()) <= shape_keys.MAX_NAME_BYTES:
            raise Refusal(f'Slider "{name}": Blender needs a name of 1 to {shape_keys.MAX_NAME_BYTES} bytes.')
        if name in ("myoform", "cycles", "_RNA_UI") or (system and not isinstance(system.get(name, 0.0), float)):
            raise Refusal(f'Slider "{name}": another property has that name.')
    for obj in meshes:
        blocks = obj.data.shape_keys.key_blocks if obj.data.shape_keys else []
        taken = {key.name for key in blocks[:1]} | {"Basis"}.difference(key.name for key in blocks[1:])
        taken |= {key.name for key in blocks[1:]} - shape_keys.by_name(obj).keys()
        clashes = [name for name in new.shapes[1:] if name in taken and name not in renamed.values()]
        keys = shape_keys.by_name(obj)
        clashes += [name for old, name in renamed.items() if name != old and _is_taken(keys, blocks, old, name)]
        if clashes:
            raise Refusal(f'Shape "{clashes[0]}": "{obj.name}" has another shape key of that name.')


def _is_taken(keys: Mapping[str, Any], blocks: Any, old: str, new: str) -> bool:
    """Whether a key other than that of the shape `old` has the name that it is to get."""
    other = keys.get(key_name(new)) or (blocks and blocks.get(key_name(new)))
    return bool(other) and other != keys.get(key_name(old))


def _new_system(context: Context, obj: Object) -> Object:
    system = bpy.data.objects.new(f"{obj.name} Sliders", None)
    system.empty_display_size = 0.05 * max(obj.dimensions) or 1
    system.location = obj.matrix_world.translation
    for collection in [each for each in obj.users_collection if not each.library] or [context.scene.collection]:
        collection.objects.link(system)
    return system


def store(
    system: Object, definition: Definition, successors: Mapping[str, list[str]], *, keeps_animation: bool = False
) -> None:
    """Gives the system the definition, and a property for each slider.

    With `keeps_animation`, an animated slider that the definition lacks stays, as an ordinary property.
    """
    own = system.myoform.system
    settings.stamp(system)
    own.definition = definition.text
    readers = {slider.name: [_copied(getattr(slider, name)) for name in _READER_FIELDS] for slider in own.sliders}
    origins = {successor: name for name, each in successors.items() for successor in each}
    shapes = {slider: shape for shape, slider in definition.plain_sliders().items()}
    own.sliders.clear()
    own.correctives.clear()
    for controller in definition.controllers:
        if controller.kind != "slider":
            entry = own.correctives.add()
            entry.name, entry.kind = controller.name, controller.kind
            continue
        name, origin = controller.name, origins.get(controller.name, controller.name)
        slider = own.sliders.add()
        slider.name, slider.group, slider.shape = name, controller.group, shapes.get(name, "")
        for attribute, value in zip(_READER_FIELDS, readers.get(origin, ()), strict=False):
            setattr(slider, attribute, value)
        ends = [0.0, *(position for _, position in controller.keys)]
        if isinstance(system.get(origin), float):
            ends += [system.id_properties_ui(origin).as_dict()[end] for end in ("min", "max")]
            system[name] = system[origin]
        else:
            system[name] = 0.0
        if name != origin:
            animation.copy(system, slider_path(origin), system, slider_path(name))
        adoption.set_range(system, name, min(ends), max(ends))
    if successors:
        paths = {slider_path(name): slider_path(each[0]) for name, each in successors.items()}
        animation.redirect_drivers(system, paths, system)
    moving = animation.moving_paths(system) if keeps_animation else set()
    for name in readers.keys() - set(definition.sliders):
        if slider_path(name) not in moving:
            animation.clear(system, slider_path(name))
            system.pop(name, None)
    system.update_tag()


def _copied(value: object) -> object:
    return value[:] if isinstance(value, bpy.types.bpy_prop_array) else value


def _rename_keys(obj: Object, renamed: Mapping[str, str]) -> None:
    keys, former = shape_keys.by_name(obj), shape_keys.former_names(obj)
    for old, new in renamed.items():
        if old != new and (key := keys.get(key_name(old))):
            former.pop(key.name, None)
            key.name = key_name(new)
    obj.myoform.mesh.former_names = json.dumps(former)


def _write_shapes(obj: Object, before: myoform.Mesh, after: myoform.Mesh, draft: Draft) -> None:
    """Writes the shapes that have changed to their keys. A key whose shape is gone stays, as an ordinary key.

    Only an edit of the system's own shape changes the artist's key without leaving a copy of it.
    """
    own, keys, groups, count = obj.myoform.mesh, shape_keys.by_name(obj), VertexGroups(obj), len(after.points)
    former, generated = {shape.name: shape for shape in before.shapes}, json.loads(own.generated_keys or "{}")
    for shape in after.shapes:
        if shape.name in former and _is_same(former[shape.name], shape):
            continue
        name, deltas = key_name(shape.name), shape_keys.dense(shape, count)
        if (key := keys.get(name)) and (draft.is_generating or shape.name not in former):
            modelled = shape_keys.dense(shape_keys.read(obj, [(name, key)], groups, unmuted=True)[0], count)
            rounding = _ROUNDING * np.abs(after.points).max(initial=0)
            if (draft.is_adopting and modelled.any()) or np.abs(modelled - deltas).max(initial=0) <= rounding:
                continue
            if modelled.any() and generated.get(name) != shape_keys.checksum(key):
                draft.kept.append(shape_keys.keep_copy(obj, key).name)
        key = key or shape_keys.add(obj, name)
        shape_keys.write(obj, key, deltas, groups)
        if draft.is_generating:
            generated[name] = shape_keys.checksum(key)
    own.generated_keys = json.dumps(generated)


def _is_same(first: myoform.Shape, second: myoform.Shape) -> bool:
    return len(first.targets) == len(second.targets) and all(
        np.array_equal(one.vertices, other.vertices) and np.array_equal(one.point_deltas, other.point_deltas)
        for one, other in zip(first.targets, second.targets, strict=True)
    )
