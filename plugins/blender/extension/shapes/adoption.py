"""Adopts shape keys: moves a key's value, range, keyframes and driver to its slider, and back."""

from dataclasses import dataclass, field

import bpy
from bpy.types import ID, Object, ShapeKey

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


def check_own_action(owner: ID | None, name: str) -> None:
    """Refuses shape keys or sliders whose curves cannot be moved without harm to something else."""
    animation.check_not_tweaking(owner)
    if owner and animation.shares_action(owner):
        raise Refusal(f'"{name}" shares an action with something else. Make that single-user first.')
    for action in animation.actions(owner) if owner else ():
        settings.check_editable(action)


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
        check_own_action(owner, obj.name)
        if system and found.moved:
            check_own_action(system, system.name)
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
        # Even an empty action has Blender evaluate the mesh's modifiers a second time on every frame.
        if animation.assigned(owner)[0] and not animation.curves(owner.animation_data):
            obj.myoform.mesh.emptied_action, obj.myoform.mesh.emptied_slot = animation.assigned(owner)
            animation.assign(owner, None)


def release(obj: Object) -> None:
    """Takes a mesh out of its system, and gives each slider's animation back to its key. It needs no library."""
    settings.check_editable(obj, obj.data)
    if obj.myoform.mesh.baked:
        raise Refusal(f'"{obj.name}" is baked. Press Go Live first.')
    system, keys, owner = obj.myoform.mesh.system, shape_keys.by_name(obj), obj.data.shape_keys
    if system and animation.moving_paths(system):
        animation.check_not_tweaking(system)
        check_own_action(owner, obj.name)
    own = obj.myoform.mesh
    if owner and own.emptied_action and not animation.assigned(owner)[0]:
        # A duplicate must not key its original's action.
        is_shared = own.emptied_action.users - own.emptied_action.use_fake_user > 1
        is_free = not (is_shared or animation.curves_of(own.emptied_action, own.emptied_slot))
        animation.assign(owner, own.emptied_action if is_free else None, own.emptied_slot)
    is_last = bool(system) and systems.members(system) == [obj]
    paths, moving = {}, animation.moving_paths(owner) if owner else set()
    for entry in system.myoform.system.sliders if system else ():
        slider, key = entry.name, keys.get(key_name(entry.shape))
        if key and value_path(key) not in moving and isinstance(system.get(slider), float):
            ends = system.id_properties_ui(slider).as_dict()
            key.slider_max, key.slider_min, key.value = ends["max"], ends["min"], system[slider]
            animation.copy(system, slider_path(slider), owner, value_path(key))
            paths[slider_path(slider)] = value_path(key)
    own.system = own.emptied_action = None
    for name in ("driven_keys", "former_names", "generated_keys"):
        own.property_unset(name)
    stack.arrange(obj)
    settings.remove_if_idle(obj)
    if is_last and not system.library:
        if paths:
            animation.redirect_drivers(system, paths, owner)
        # The system's empty stays if it has animation that no key took over, or children.
        if not animation.moving_paths(system) - paths.keys() and not system.children:
            actions = animation.actions(system)
            bpy.data.objects.remove(system)
            bpy.data.batch_remove([each for each in actions if not each.users and len(animation.slots(each)) < 2])
