"""Makes Blender evaluate the objects that our handlers read.

Blender skips a hidden object on which nothing visible depends, and it cannot know what a handler reads. A driver on the
scene makes those objects dependencies. Making the mesh depend on them would have each frame evaluated twice.
"""

from bpy.types import Object, Scene

_PROPERTY = "myoform_inputs"
_PATH = f'["{_PROPERTY}"]'


def _paths(obj: Object) -> list[str]:
    """The paths for the driver to read. One part of a pose, or of the custom properties, has all of it evaluated."""
    is_posed = obj.type == "ARMATURE" and obj.pose and obj.pose.bones
    return ["matrix_world[0][0]", "myoform.version", *(["pose.bones[0].head[0]"] if is_posed else [])]


def keep_evaluated(scene: Scene, objects: set[Object]) -> None:
    curve = scene.animation_data and scene.animation_data.drivers.find(_PATH)
    targets = [variable.targets[0] for variable in curve.driver.variables] if curve else []
    wanted = {(obj, path) for obj in objects for path in _paths(obj)}
    if scene.library or {(target.id, target.data_path) for target in targets} == wanted:
        return
    if curve:
        scene.animation_data.drivers.remove(curve)
    if not wanted:
        scene.pop(_PROPERTY, None)
        return
    scene[_PROPERTY] = 0.0
    driver = scene.driver_add(_PATH).driver
    driver.type = "SUM"
    for obj, path in wanted:
        target = driver.variables.new().targets[0]
        target.id, target.data_path = obj, path
