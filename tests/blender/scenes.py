"""Doing things in Blender, and measuring it."""

import sys
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace

import bpy
import numpy as np

ROOT = Path(__file__).parent.parent.parent
MODULE = "bl_ext.user_default.myoform"
ops = bpy.ops.myoform


def extension():
    return sys.modules[MODULE]


@contextmanager
def without_extension():
    bpy.ops.preferences.addon_disable(module=MODULE)
    try:
        yield
    finally:
        bpy.ops.preferences.addon_enable(module=MODULE)


def activate(obj, *others):
    bpy.context.view_layer.update()
    for each in bpy.context.view_layer.objects:
        each.select_set(each in (obj, *others))
    bpy.context.view_layer.objects.active = obj
    return obj


def link(name, data=None):
    obj = bpy.data.objects.new(name, data)
    bpy.context.scene.collection.objects.link(obj)
    bpy.context.view_layer.update()
    return obj


def reopen(path, *, save=False):
    if save:
        bpy.ops.wm.save_as_mainfile(filepath=str(path))
    bpy.ops.wm.open_mainfile(filepath=str(path))


def linked(path):
    """Saves the scene's objects as a collection "Hero", and links that into a new file."""
    scene, hero = bpy.context.scene, bpy.data.collections.new("Hero")
    for child in scene.collection.children[:]:
        hero.children.link(child)
        scene.collection.children.unlink(child)
    for obj in scene.collection.objects[:]:
        hero.objects.link(obj)
        scene.collection.objects.unlink(obj)
    scene.collection.children.link(hero)
    bpy.ops.wm.save_as_mainfile(filepath=str(path))
    frames = scene.frame_start, scene.frame_end
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.context.scene.frame_start, bpy.context.scene.frame_end = frames
    bpy.ops.wm.link(directory=f"{path}/Collection/", filename="Hero", instance_collections=False)
    return bpy.data.collections["Hero"]


def override(hero, *, is_editable=True):
    """Puts an override of a linked collection in its place, and returns the body in it."""
    scene = bpy.context.scene
    if hero not in scene.collection.children[:]:
        scene.collection.children.link(hero)
    made = hero.override_hierarchy_create(scene, bpy.context.view_layer, do_fully_editable=is_editable)
    if hero in scene.collection.children[:]:
        scene.collection.children.unlink(hero)
    return activate(next(obj for obj in made.objects if obj.vertex_groups))


def coordinates(items):
    values = np.empty(3 * len(items), np.float32)
    items.foreach_get("co", values)
    return values.reshape(-1, 3)


def shown(obj, frame=None):
    """The evaluated mesh, in the world. After a change of frame nothing more is updated, so lag would show."""
    if frame is None:
        bpy.context.view_layer.update()
    else:
        bpy.context.scene.frame_set(frame)
    evaluated = obj.evaluated_get(bpy.context.view_layer.depsgraph)
    matrix = np.array(evaluated.matrix_world)
    return coordinates(evaluated.data.vertices) @ matrix[:3, :3].T + matrix[:3, 3]


def film(obj, frames):
    return np.array([shown(obj, frame) for frame in frames])


def distance(first, second):
    assert np.shape(first) == np.shape(second)
    return np.linalg.norm(np.subtract(first, second), axis=-1).max()


def surface_distance(first, second):
    """For meshes whose vertices an exporter has split or reordered."""
    from mathutils.kdtree import KDTree

    tree = KDTree(len(second))
    for index, point in enumerate(second):
        tree.insert(point, index)
    tree.balance()
    return max(tree.find(point)[2] for point in first)


def add_key(obj, name, move):
    """`move` gives the deltas from the rest points."""
    if not obj.data.shape_keys:
        obj.shape_key_add(name="Basis")
    rest, key = coordinates(obj.data.vertices), obj.shape_key_add(name=name, from_mix=False)
    key.value = 0
    key.data.foreach_set("co", (rest + move(rest)).astype(np.float32).ravel())
    return key


def bump(centre, radius, delta):
    return lambda rest: np.maximum(1 - np.linalg.norm(rest - centre, axis=1, keepdims=True) / radius, 0) * delta


def animate(owner, path, values):
    """`values` by frame."""
    for frame, value in values.items():
        if path.startswith("["):
            owner[path[2:-2]] = value
        else:
            setattr(owner, path, value)
        owner.keyframe_insert(path, frame=frame)


def drive(key, expression, target, data_path):
    driver = key.driver_add("value").driver
    driver.expression = expression
    variable = driver.variables.new().targets[0]
    variable.id_type = target.id_type
    variable.id, variable.data_path = target, data_path


def slide(obj, **values):
    system = obj.myoform.mesh.system
    for name, value in values.items():
        system[name] = float(value)
    system.update_tag()


def sculpt(move, alone=False, **options):
    """On the active mesh. Returns the sculpt, in the world."""
    ops.sculpt(**options)
    copy = bpy.context.object
    copy.modifiers.clear()
    points = coordinates(copy.data.vertices)
    copy.data.vertices.foreach_set("co", (points + move(points)).astype(np.float32).ravel())
    copy.data.update()
    wanted = shown(copy)
    ops.commit_sculpt(alone=alone)
    return wanted


def ik_goal(rig, bone):
    return rig.myoform.ik.goals[bone].target


def keyframes(owner):
    """Every key of the owner's action."""
    curves = extension().base.animation.curves(owner.animation_data)
    return {(each.data_path, each.array_index): coordinates_2d(each.keyframe_points) for each in curves}


def coordinates_2d(points):
    return [(*point.co, *point.handle_left, *point.handle_right, point.interpolation) for point in points]


def users_data(obj):
    """What must never change behind the user's back."""
    keys = obj.data.shape_keys.key_blocks if obj.data.shape_keys else []
    weights = [[(entry.group, entry.weight) for entry in vertex.groups] for vertex in obj.data.vertices]
    return coordinates(obj.data.vertices).tolist(), weights, {key.name: coordinates(key.data).tolist() for key in keys}


def blocks():
    """The names of all data-blocks that a file would keep, by kind."""
    kinds = ("objects", "meshes", "shape_keys", "actions", "collections", "node_groups", "materials", "images")
    return {kind: sorted(each.name for each in getattr(bpy.data, kind)) for kind in kinds}


def is_marked(obj):
    """Whether the evaluated mesh has the material that says that Myoform is missing."""
    bpy.context.view_layer.update()
    mesh = obj.evaluated_get(bpy.context.view_layer.depsgraph).data
    material = mesh.materials[mesh.polygons[0].material_index] if mesh.materials else None
    return bool(material) and "Myoform is missing" in material.name


def render(folder, frames, *, blur=True):
    """The silhouettes that Cycles sees, as an animation."""
    scene = bpy.context.scene
    if not scene.camera:
        scene.camera = link("Camera", bpy.data.cameras.new("Camera"))
    scene.camera.data.type, scene.camera.data.ortho_scale = "ORTHO", 2.2
    scene.camera.location, scene.camera.rotation_euler = (0, -5, 1), (np.pi / 2, 0, 0)
    scene.render.engine, scene.render.film_transparent = "CYCLES", True
    scene.render.use_motion_blur, scene.render.motion_blur_shutter = blur, 1.0
    scene.render.resolution_x = scene.render.resolution_y = 96
    scene.cycles.samples, scene.cycles.use_denoising, scene.cycles.max_bounces = 8, False, 0
    scene.render.filepath, kept = str(folder / "#"), (scene.frame_start, scene.frame_end)
    scene.frame_start, scene.frame_end = frames[0], frames[-1]
    bpy.ops.render.render(animation=True)
    scene.frame_start, scene.frame_end = kept
    images = [bpy.data.images.load(str(folder / f"{frame}.png")) for frame in frames]
    return np.array([image.pixels[:][3::4] for image in images])


def differing_pixels(first, second):
    """Rounding may flip one of a pixel's eight samples."""
    return int((np.abs(first - second) > 0.2).sum())


class _Layout:
    """Stands in for a window's layout: it checks the names that it is given, and keeps the words."""

    def __init__(self, words):
        self.words = words

    def __getattr__(self, _):
        return lambda *_, **__: self

    def label(self, text="", **_):
        self.words.append(text)

    def prop(self, data, name, *_, **__):
        data.path_resolve(name)

    prop_search = prop

    def operator(self, name, text=None, **_):
        self.words.append(getattr(ops, name.removeprefix("myoform.")).get_rna_type().name if text is None else text)
        return SimpleNamespace()


def panel_text():
    """What the sidebar says about the active object."""
    bpy.context.view_layer.update()
    words = []
    names = ("object", "selected_objects", "scene", "view_layer", "preferences", "mode")
    context = SimpleNamespace(
        **{name: getattr(bpy.context, name) for name in names}, region=SimpleNamespace(width=4000)
    )
    for panel in extension().panels.CLASSES:
        if issubclass(panel, bpy.types.Panel) and (not hasattr(panel, "poll") or panel.poll(context)):
            methods = {name: value for name, value in vars(panel).items() if name.startswith("draw")}
            type("Drawn", (), methods | {"layout": _Layout(words)})().draw(context)
    return "\n".join(words)
