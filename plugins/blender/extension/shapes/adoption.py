"""Adopts shape keys: moves a key's value, range, keyframes and driver to its slider, and back."""

from dataclasses import dataclass, field

import bpy
from bpy.types import Object, ShapeKey

from ..base import animation, settings, shape_keys
from ..base.library import Refusal
from ..base.shape_keys import key_name, value_path
from ..skin import stack
from . import system as systems
from .system import Definition, slider_path


@dataclass
class Plan:
    """The shape keys to adopt. Both fields map a key's name to its slider."""

    moved: dict[str, str] = field(default_factory=dict)
    # Keys whose slider exists and is already animated as they are, so that their own animation is only removed.
    followers: dict[str, str] = field(default_factory=dict)


def in_use(obj: Object) -> set[str]:
    """The keys that have a value, animation or a driver of their own."""
    keys = shape_keys.by_name(obj)
    moving = animation.moving_paths(obj.data.shape_keys) if keys else set()
    return {name for name, key in keys.items() if key.value or value_path(key) in moving}


def check_own_action(obj: Object) -> None:
    """Refuses a mesh whose shape keys share their action with another's, since changing it would affect both."""
    if obj.data.shape_keys and animation.shares_action(obj.data.shape_keys):
        raise Refusal(f'Other shape keys share an action with those of "{obj.name}". Make it single-user first.')


def plan(obj: Object, system: Object | None, definition: Definition, adopted: set[str]) -> Plan:
    """Plans the adoption of the keys of the definition's shapes that are not `adopted` yet. It changes nothing."""
    keys, used, sliders, found = shape_keys.by_name(obj), in_use(obj), definition.plain_sliders(), Plan()
    owner = obj.data.shape_keys
    for shape in definition.shapes[1:]:
        if shape in adopted or (name := key_name(shape)) not in keys:
            continue
        slider, path = sliders.get(shape), value_path(keys[name])
        if slider is None:
            if name in used:
                raise Refusal(f'Shape key "{name}" would act twice. Clear its value, its keyframes and its driver.')
        elif system and slider in system:
            motion = animation.describe(owner, path)
            if motion and not (
                animation.follows_only(owner, path, system) or motion == animation.describe(system, slider_path(slider))
            ):
                raise Refusal(
                    f'Shape key "{name}" moves otherwise than its slider. Clear its keyframes and its driver.'
                )
            found.followers[name] = slider
        elif animation.uses_self(owner, path):
            raise Refusal(f'The driver of shape key "{name}" uses "self", and so cannot move to a slider.')
        else:
            found.moved[name] = slider
    if used.intersection(found.moved | found.followers):
        check_own_action(obj)
    return found


def set_range(system: Object, slider: str, minimum: float, maximum: float) -> None:
    system.id_properties_ui(slider).update(min=minimum, max=maximum, soft_min=minimum, soft_max=maximum, step=1)
    system.property_overridable_library_set(slider_path(slider), True)


def _rest(key: ShapeKey) -> None:
    animation.clear(key.id_data, value_path(key))
    key.slider_min, key.slider_max = min(key.slider_min, 0), max(key.slider_max, 0)
    key.value = 0


def carry_out(obj: Object, system: Object, planned: Plan) -> None:
    keys, owner = shape_keys.by_name(obj), obj.data.shape_keys
    positions = {each.name: each.keys for each in systems.definition_of(system).controllers if each.kind == "slider"}
    for name, slider in planned.moved.items():
        key = keys[name]
        others = [position for _, position in positions[slider] if position != 1]
        set_range(system, slider, min([key.slider_min, *others]), max([key.slider_max, *others]))
        system[slider] = key.value
        animation.copy(owner, value_path(key), system, slider_path(slider))
    adopted = planned.moved | planned.followers
    for name in adopted:
        _rest(keys[name])
    if adopted:
        paths = {value_path(keys[name]): slider_path(slider) for name, slider in adopted.items()}
        animation.redirect_drivers(owner, paths, system)


def release(obj: Object) -> None:
    """Takes a mesh out of its system, and gives each slider's animation back to its key. It needs no library."""
    settings.check_editable(obj, obj.data)
    system, keys, owner = obj.myoform.mesh.system, shape_keys.by_name(obj), obj.data.shape_keys
    is_last = bool(system) and systems.members(system) == [obj]
    paths, moving = {}, animation.moving_paths(owner) if owner else set()
    for entry in system.myoform.system.sliders if system else ():
        slider, key = entry.name, keys.get(key_name(entry.shape))
        if key and value_path(key) not in moving and isinstance(system.get(slider), float):
            ends = system.id_properties_ui(slider).as_dict()
            key.slider_max, key.slider_min, key.value = ends["max"], ends["min"], system[slider]
            animation.copy(system, slider_path(slider), owner, value_path(key))
            paths[slider_path(slider)] = value_path(key)
    obj.myoform.mesh.system, obj.myoform.mesh.driven_keys = None, "[]"
    stack.arrange(obj)
    if is_last and not system.library:
        if paths:
            animation.redirect_drivers(system, paths, owner)
        # The system's empty stays if it has animation that no key took over, or children.
        if not animation.moving_paths(system) - paths.keys() and not system.children:
            bpy.data.objects.remove(system)
