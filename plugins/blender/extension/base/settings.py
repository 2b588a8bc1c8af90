"""Everything that is stored in a .blend file, under `Object.myoform`. Later releases must go on reading it."""

from typing import Any

import bpy
from bpy.props import (
    BoolProperty,
    CollectionProperty,
    EnumProperty,
    FloatProperty,
    FloatVectorProperty,
    IntProperty,
    PointerProperty,
    StringProperty,
)
from bpy.types import Object, PropertyGroup

from .library import Refusal

VERSION = 2
OVERRIDABLE = {"LIBRARY_OVERRIDABLE"}
# The options of a property that can be neither keyed nor driven.
STATIC: dict[str, Any] = {"options": set(), "override": OVERRIDABLE}
PARTS = [("SWING", "Swing", "How far the bone has turned away", 0), ("TWIST", "Twist", "Its turn about itself", 1)]
PARTS += [("BOTH", "Both", "Its whole rotation", 2)]
METHODS = [
    ("LBS", "Linear", "As the Armature modifier", 0),
    ("DQS", "Dual Quaternion", "As the Armature modifier with Preserve Volume", 1),
    ("BLENDED", "Blend", "Dual quaternion as far as a vertex group is painted, and linear elsewhere", 2),
]
OBSTACLES = [
    ("SPHERE", "Sphere", "", 0),
    ("CAPSULE", "Capsule", "Along the empty's Z axis, filling its box", 1),
    ("FLOOR", "Floor", "Everything below the empty's XY plane", 2),
]


def stamp(obj: Object) -> None:
    obj.myoform.version = VERSION


def exist(obj: Object) -> bool:
    """Whether an object has any settings. Ask before reading those of every object, because reading adds them."""
    return bool(obj.is_property_set("myoform", ghost=False))


def remove_if_idle(obj: Object) -> None:
    own = obj.myoform
    if not (own.mesh.system or own.mesh.armature or own.ik.setup or own.sculpt.pose or own.goal.blend):
        obj.property_unset("myoform")


def check_version(obj: Object) -> None:
    if obj.myoform.version > VERSION:
        raise Refusal(f'"{obj.name}" was set up by a newer Myoform. Update the extension.')


def check_editable(*blocks: Any) -> None:
    for block in blocks:
        if block.library or block.override_library:
            raise Refusal(f'"{block.name}" comes from a library. Change it in the file that it is linked from.')
        if isinstance(block, Object):
            check_version(block)


def check_overridable(obj: Object) -> None:
    if obj.library:
        raise Refusal(f'"{obj.name}" is linked. Make a library override of it.')
    check_version(obj)


def _is_armature(_: Any, obj: Object) -> bool:
    return bool(obj.type == "ARMATURE")


def _changed(self: PropertyGroup, _: bpy.types.Context) -> None:
    self.id_data.update_tag()


class Slider(PropertyGroup):
    """One slider. Its value is the system's custom property of the same name, plus what its bone adds, if any."""

    group: StringProperty(**STATIC)
    # The shape that this slider alone gives at 1, if there is one.
    shape: StringProperty(**STATIC)
    armature: PointerProperty(name="Armature", type=Object, poll=_is_armature, **STATIC)
    bone: StringProperty(name="Bone", update=_changed, **STATIC)
    reference: StringProperty(name="Against", update=_changed, **STATIC)
    part: EnumProperty(name="Reads", items=PARTS, **STATIC)
    rest: FloatVectorProperty(size=4, **STATIC)
    target: FloatVectorProperty(size=4, **STATIC)
    axis: FloatVectorProperty(default=(0, 1, 0), **STATIC)
    # Whether it is an example pose of an interpolator. Otherwise it is a pose reader, which has a range.
    is_example: BoolProperty(**STATIC)
    # JSON: an example's other bones.
    more_bones: StringProperty(**STATIC)
    range: FloatVectorProperty(
        name="Range",
        description="The least and the most that the bone adds",
        size=2,
        default=(0, 1),
        update=_changed,
        **STATIC,
    )


class Corrective(PropertyGroup):
    kind: StringProperty(**STATIC)


class SystemSettings(PropertyGroup):
    """Stored on the empty that holds the sliders. The two lists repeat the definition, for the panels."""

    definition: StringProperty(**STATIC)
    sliders: CollectionProperty(type=Slider, **STATIC)
    correctives: CollectionProperty(type=Corrective, **STATIC)
    active_slider: IntProperty(name="Slider", **STATIC)
    active_corrective: IntProperty(name="Corrective", **STATIC)


class MeshSettings(PropertyGroup):
    system: PointerProperty(name="System", type=Object, **STATIC)
    # JSON: the shape keys that the system drives, so that one that goes missing is noticed.
    driven_keys: StringProperty(default="[]", **STATIC)
    # JSON: for each of those that the artist has renamed, the name that it had.
    former_names: StringProperty(**STATIC)
    # The shape keys' action and its slot, if all their curves have moved to the sliders.
    emptied_action: PointerProperty(type=bpy.types.Action, **STATIC)
    emptied_slot: IntProperty(**STATIC)
    # JSON: the checksums of the keys that Mirror or an import wrote. Any other key is copied before it is replaced.
    generated_keys: StringProperty(**STATIC)
    armature: PointerProperty(name="Armature", type=Object, poll=_is_armature, update=_changed, **STATIC)
    method: EnumProperty(name="Method", items=METHODS, update=_changed, **STATIC)
    blend_group: StringProperty(
        name="Blend", description="The share of dual quaternion skinning", update=_changed, **STATIC
    )
    use_mush: BoolProperty(
        name="Delta Mush", description="Smooth the skinned mesh, and put its detail back", update=_changed, **STATIC
    )
    mush_iterations: IntProperty(name="Iterations", default=10, min=1, max=200, update=_changed, **STATIC)
    mush_strength: FloatProperty(
        name="Strength", default=0.5, min=0, max=1, subtype="FACTOR", update=_changed, **STATIC
    )
    mush_group: StringProperty(name="Mask", description="Where delta mush acts", update=_changed, **STATIC)
    # JSON: what a bake changed.
    baked: StringProperty(**STATIC)
    # While it is baked: the action that its shape keys had, and its mesh if the bake needed a copy of that.
    source_action: PointerProperty(type=bpy.types.Action, **STATIC)
    source_mesh: PointerProperty(type=bpy.types.Mesh, **STATIC)


class SculptSettings(PropertyGroup):
    """Stored on the copy of a mesh that is being sculpted."""

    source: PointerProperty(type=Object, **STATIC)
    # JSON: the pose that it was made in.
    pose: StringProperty(**STATIC)


class Goal(PropertyGroup):
    """One IK goal. It has the name of its bone, and `offset` is the point in that bone which reaches for the target."""

    offset: FloatVectorProperty(**STATIC)
    target: PointerProperty(name="Goal", type=Object, update=_changed, **STATIC)
    pole: PointerProperty(name="Pole", type=Object, update=_changed, **STATIC)


class GoalSettings(PropertyGroup):
    """Stored on a goal's target, so that they are keyed in its action and never in the armature's."""

    blend: FloatProperty(
        name="Blend",
        description="From the animator's pose at 0 to IK at 1",
        min=0,
        max=1,
        subtype="FACTOR",
        update=_changed,
        override=OVERRIDABLE,
    )
    use_rotation: BoolProperty(
        name="Rotation", description="Turn the bone as the goal is turned", update=_changed, override=OVERRIDABLE
    )
    use_pole: BoolProperty(
        name="Pole", description="Have the elbow or the knee face the pole", update=_changed, override=OVERRIDABLE
    )


class Obstacle(PropertyGroup):
    object: PointerProperty(name="Obstacle", type=Object, update=_changed, **STATIC)
    kind: EnumProperty(name="Kind", items=OBSTACLES, update=_changed, **STATIC)


class IkSettings(PropertyGroup):
    """Stored on the armature's object, because Rigify's Generate keeps that and replaces the rest."""

    # JSON: the library's set-up, less the spheres and the obstacles, which are empties.
    setup: StringProperty(**STATIC)
    # JSON: the lengths of the deforming bones when the spheres were fitted.
    lengths: StringProperty(**STATIC)
    goals: CollectionProperty(type=Goal, **STATIC)
    active_goal: IntProperty(name="Goal", **STATIC)
    obstacles: CollectionProperty(type=Obstacle, **STATIC)
    collection: PointerProperty(type=bpy.types.Collection, **STATIC)
    spheres: PointerProperty(type=bpy.types.Collection, **STATIC)
    keep_out: BoolProperty(
        name="Keep Out of the Body",
        description="Push the limbs out of the body and the obstacles, even without a goal",
        update=_changed,
        override=OVERRIDABLE,
    )
    use_spine: BoolProperty(
        name="Spine Gives Way",
        description="Bend the spine too, to help a limb reach and to make room for it",
        update=_changed,
        **STATIC,
    )
    # JSON: the values that a bake has overwritten.
    baked: StringProperty(**STATIC)
    # JSON: the baked ranges of frames, or none if all are. It is empty in a bake of version 1.
    baked_frames: StringProperty(**STATIC)
    source_action: PointerProperty(type=bpy.types.Action, **STATIC)


class ObjectSettings(PropertyGroup):
    version: IntProperty(**STATIC)
    system: PointerProperty(type=SystemSettings, **STATIC)
    mesh: PointerProperty(type=MeshSettings, **STATIC)
    sculpt: PointerProperty(type=SculptSettings, **STATIC)
    ik: PointerProperty(type=IkSettings, override=OVERRIDABLE)
    goal: PointerProperty(type=GoalSettings, override=OVERRIDABLE)
    # JSON, on a collision sphere: the bones whose spheres it may overlap.
    ignores: StringProperty(**STATIC)


CLASSES = [Slider, Corrective, SystemSettings, MeshSettings, SculptSettings]
CLASSES += [Goal, GoalSettings, Obstacle, IkSettings, ObjectSettings]
