"""Makes Blender evaluate the objects that our handlers read.

Blender skips a hidden object on which nothing visible depends, and it cannot know what a handler reads. A driver on the
scene makes those objects dependencies. Making the mesh depend on them would have each frame evaluated twice.
"""

from bpy.types import Object, Scene

from ..base import animation
from ..ik import solver

_PROPERTY = "myoform_inputs"
_PATH = f'["{_PROPERTY}"]'


def of(obj: Object) -> list[Object]:
    """The objects that are read for a live one."""
    if obj.type == "ARMATURE":
        return [obj, *solver.helpers(obj)]
    own = obj.myoform.mesh
    read = (slider.armature for slider in (own.system.myoform.system.sliders if own.system else ()))
    return [each for each in (own.armature, own.system, *read) if each]


def _paths(obj: Object) -> list[str]:
    """The paths for the driver to read. One part of a pose, or of the custom properties, has all of it evaluated."""
    is_posed = obj.type == "ARMATURE" and obj.pose and obj.pose.bones
    return ["matrix_world[0][0]", "pose.bones[0].head[0]" if is_posed else "myoform.version"]


def _wanted(scene: Scene, objects: list[Object]) -> set[tuple[Object, str]]:
    own = (obj for obj in objects if not obj.library and scene in obj.users_scene)
    return {(each, path) for each in {each for obj in own for each in of(obj)} for path in _paths(each)}


def are_kept(scene: Scene, objects: list[Object]) -> bool:
    """Whether the scene keeps the inputs of these live objects evaluated, and no others."""
    curve = scene.animation_data and scene.animation_data.drivers.find(_PATH)
    targets = [variable.targets[0] for variable in curve.driver.variables] if curve else []
    return bool(scene.library) or {(target.id, target.data_path) for target in targets} == _wanted(scene, objects)


def keep_evaluated(scene: Scene, objects: list[Object]) -> None:
    if are_kept(scene, objects):
        return
    # Of the ways to remove a driver, only this one has Blender rebuild its relations, and it needs the property.
    scene[_PROPERTY] = 0.0
    scene.driver_remove(_PATH)
    if not (wanted := _wanted(scene, objects)):
        scene.pop(_PROPERTY, None)
        animation.clear_if_empty(scene)
        return
    driver = scene.driver_add(_PATH).driver
    driver.type = "SUM"
    for obj, path in wanted:
        target = driver.variables.new().targets[0]
        # Without the extension its settings cannot be read, which Blender would report on every frame.
        target.id, target.data_path, target.use_fallback_value = obj, path, True
