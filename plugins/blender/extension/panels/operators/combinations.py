"""Building, sculpting and editing shape combinations."""

import textwrap
from fnmatch import fnmatchcase
from typing import Any

import bpy
from bpy.props import BoolProperty, EnumProperty, FloatProperty, StringProperty
from bpy.types import Context, Object

from ...base import library, settings
from ...base.library import Refusal
from ...base.vertex_groups import VertexGroups
from ...shapes import adoption, authoring, examples, inference, sculpting
from ...shapes import system as systems
from ...skin import skeleton
from ..selection import active_mesh, armature_in
from .base import Dialog, Operator, lock_interface

# The size of the dialog that shows how names were read, in pixels and in lines.
_DIALOG_WIDTH, _MAX_LINES = 480, 24
_KINDS = [("SLIDER", "Slider", ""), ("COMBO", "Combo", ""), ("TRAVERSAL", "Traversal", "")]
MODES = [
    ("EXACT", "Exact", "A combo is the least of its sliders"),
    ("SMOOTH", "Smooth", "Blur's smoothing of that"),
    ("SOFT", "Soft", "With no hitch, for any number of sliders"),
]


def _system(context: Context) -> Object:
    return systems.of(context.object)


def _posed(context: Context) -> dict[str, float]:
    sliders = systems.Sliders(system := _system(context))
    values = sliders.values(system, context.evaluated_depsgraph_get()).round(2).tolist()
    return {name: value for name, value in zip(sliders.definition.sliders, values, strict=True) if value}


def set_sliders(system: Object, values: dict[str, float]) -> None:
    for name in system.myoform.system.sliders.keys():  # noqa: SIM118
        system[name] = values.get(name, 0.0)
    system.update_tag()


class OnSystem:
    @classmethod
    def applies(cls, context: Context) -> Any:
        return _system(context)


class OnMember:
    @classmethod
    def applies(cls, context: Context) -> Any:
        return active_mesh(context) and _system(context)


class _OnController(OnSystem):
    kind: EnumProperty(items=_KINDS, options={"HIDDEN"})
    name: StringProperty(options={"HIDDEN"})


class Build(Dialog):
    """Make sliders, in-betweens and combos from shape keys named like smile, smile_50 and jawOpen_smile"""

    bl_idname, bl_label = "myoform.build", "Build from Shape Keys"

    pattern: StringProperty(name="Keys", description="Which shape keys to adopt, with wildcards", default="*")
    sliders: StringProperty(
        name="Sliders", description="Names that are sliders whatever they look like, with commas and wildcards"
    )
    are_sculpts: BoolProperty(
        name="Combos Are Whole Sculpts", description="Take the other shapes out of each combo, which changes its key"
    )

    @classmethod
    def applies(cls, context: Context) -> Any:
        return active_mesh(context) and not _system(context)

    def invoke(self, context: Context, _: Any) -> Any:
        return context.window_manager.invoke_props_dialog(self, width=_DIALOG_WIDTH)

    def draw(self, context: Context) -> None:
        for name in ("pattern", "sliders", "are_sculpts"):
            self.layout.prop(self, name)
        column = self.layout.box().column(align=True)
        try:
            lines = inference.read(context.object, self.pattern, self.sliders).lines()
        except library.ERRORS as error:
            column.alert, lines = True, textwrap.wrap(str(error), _DIALOG_WIDTH // 7)
        for line in lines[:_MAX_LINES] + [f"and {len(lines) - _MAX_LINES} more"] * (len(lines) > _MAX_LINES):
            column.label(text=line, translate=False)

    def run(self, context: Context) -> str:
        obj = context.object
        authoring.check_member(obj)
        reading = inference.read(obj, self.pattern, self.sliders)
        with authoring.editing(context, None, obj) as draft:
            if self.are_sculpts:
                draft.author.scene.add_shapes(0, authoring.described(obj, reading.names).shapes)
                draft.author.adopt_shapes(sliders=reading.declared)
            else:
                draft.author.infer(reading.names, sliders=reading.declared)
        lock_interface(context)
        for line in reading.lines()[:_MAX_LINES]:
            self.report({"INFO"}, line)
        self.warn([f'Shape key "{name}" moves by itself, and was left as it is' for name in reading.left])
        self.warn(draft.warnings())
        return f"Adopted {len(reading.names)} shape keys. The mesh now needs Myoform, until it is baked"


class Join(Operator):
    """Have the active object's system drive the selected meshes too, through their shape keys of the same names"""

    bl_idname, bl_label = "myoform.join", "Add Selected Meshes"

    @classmethod
    def applies(cls, context: Context) -> Any:
        return _system(context) and cls.newcomers(context)

    @staticmethod
    def newcomers(context: Context) -> list[Object]:
        return [obj for obj in context.selected_objects if obj.type == "MESH" and not systems.of(obj)]

    def run(self, context: Context) -> None:
        system = _system(context)
        for obj in self.newcomers(context):
            authoring.check_member(obj)
            authoring.check_names(system, systems.definition_of(system), [obj], {})
            adoption.plan(obj, system, systems.definition_of(system), set())
        for obj in self.newcomers(context):
            with authoring.editing(context, system, obj):
                pass


class Leave(Operator):
    """Take the mesh out of its system. Its shape keys stay, and take on the animation of their sliders"""

    bl_idname, bl_label = "myoform.remove_combinations", "Remove Combinations"
    needs_library = False

    @classmethod
    def applies(cls, context: Context) -> Any:
        return active_mesh(context)

    def run(self, context: Context) -> None:
        adoption.release(context.object)


class Sculpt(OnMember, Operator):
    """Sculpt on a copy of the mesh, as it should look with the sliders and the bones as they are now"""

    bl_idname, bl_label = "myoform.sculpt", "Sculpt This Combination"

    shape: StringProperty(description="The active shape that takes the sculpt", options={"SKIP_SAVE", "HIDDEN"})

    def run(self, context: Context) -> None:
        sculpting.begin(context, context.object, self.shape)
        if not bpy.app.background:
            # An undo step is pushed here, because the steps of Sculpt Mode do not record that the copy was made.
            bpy.ops.ed.undo_push(message=self.bl_label)
            bpy.ops.object.mode_set(mode="SCULPT")


class _OnSculpt:
    @classmethod
    def applies(cls, context: Context) -> Any:
        return context.object and context.object.type == "MESH" and context.object.myoform.sculpt.pose


class Reach:
    """Gives an operator the choice of how far a sculpt reaches."""

    carry_through: BoolProperty(
        name="Carry Through",
        description="The combos above the shape take the change too, and do not keep their own sculpts",
        options={"SKIP_SAVE"},
    )
    alone: BoolProperty(
        name="This Mesh Alone", description="Leave lashes, brows and other meshes that ride on it as they are"
    )

    def told(self, done: Any) -> list[str]:
        """What else a sculpt touched, in words."""
        fate = "take the change too" if self.carry_through else "keep their sculpts, and hide the change at their poses"
        lines = [f"These shapes {fate}: {', '.join(done.affected)}"] * bool(done.affected)
        return lines + [f"These meshes follow: {', '.join(done.followers)}"] * bool(done.followers)


class CommitSculpt(_OnSculpt, Reach, Operator):
    """Make the mesh look like the sculpt in that pose, and keep its other sculpts"""

    bl_idname, bl_label = "myoform.commit_sculpt", "Commit"

    def run(self, context: Context) -> str:
        if not context.object.myoform.sculpt.source:
            raise Refusal("The mesh that this sculpt is for is gone.")
        reach = {"carry_through": self.carry_through, "alone": self.alone}
        shape, done, warnings = sculpting.commit(context, context.object, **reach)
        self.inform(self.told(done))
        self.warn(warnings)
        return f'Sculpted "{shape}"'


class CancelSculpt(_OnSculpt, Operator):
    """Throw the sculpt away"""

    bl_idname, bl_label = "myoform.cancel_sculpt", "Cancel"
    needs_library = False

    def run(self, context: Context) -> None:
        sculpting.end(context, context.object)


class AddSlider(Dialog):
    """Add a slider. It adopts a shape key of the same name"""

    bl_idname, bl_label = "myoform.add_slider", "Add Slider"

    name: StringProperty(name="Name", default="slider")

    @classmethod
    def applies(cls, context: Context) -> Any:
        return active_mesh(context) or _system(context)

    def run(self, context: Context) -> None:
        with authoring.editing(context, _system(context), active_mesh(context)) as draft:
            draft.is_adopting = True
            draft.author.add("slider", self.name)
        own = _system(context).myoform.system
        own.active_slider = own.sliders.find(self.name)
        lock_interface(context)


class AddTraversal(OnSystem, Dialog):
    """Add a corrective that plays while one slider moves, and the others are held as they are now"""

    bl_idname, bl_label = "myoform.add_traversal", "Add Traversal"

    name: StringProperty(name="Name", default="traversal")
    slider: StringProperty(
        name="Moving Slider", search=lambda _, context, __: _system(context).myoform.system.sliders.keys()
    )
    start: FloatProperty(name="From", default=0)
    end: FloatProperty(name="To", default=1)

    def run(self, context: Context) -> None:
        held = _posed(context)
        with authoring.editing(context, _system(context)) as draft:
            draft.is_adopting = True
            start, end = (held | {self.slider: round(value, 6)} for value in (self.start, self.end))
            draft.author.add("traversal", self.name, end, start=start)


class AddInBetween(_OnController, Dialog):
    """Add a shape part of the way along, or on the negative side. It adopts a shape key of its name"""

    bl_idname, bl_label = "myoform.add_in_between", "Add In-Between"

    position: FloatProperty(name="Position", default=0.5, soft_min=-1, soft_max=1)

    def run(self, context: Context) -> str:
        with authoring.editing(context, _system(context)) as draft:
            draft.is_adopting = True
            shape = draft.author.add_key(self.kind.lower(), self.name, round(self.position, 2))
        return f'Added "{shape}"'


class Rename(_OnController, Dialog):
    """Rename it, with its shape keys, its animation and what is named after it"""

    bl_idname, bl_label = "myoform.rename", "Rename"

    new_name: StringProperty(name="Name")

    def run(self, context: Context) -> None:
        with authoring.editing(context, _system(context)) as draft:
            draft.author.rename(self.kind.lower(), self.name, self.new_name)
            draft.is_renaming = True
            if self.kind == "SLIDER" and self.new_name != self.name:
                draft.successors[self.name] = [self.new_name]


class Delete(_OnController, Operator):
    """Delete it, with the correctives that use it. Their shape keys stay, as ordinary ones"""

    bl_idname, bl_label = "myoform.delete", "Delete"

    def run(self, context: Context) -> None:
        with authoring.editing(context, _system(context)) as draft:
            draft.author.delete(self.kind.lower(), self.name)


class SetGroup(OnSystem, Dialog):
    """Put sliders in a group"""

    bl_idname, bl_label = "myoform.set_group", "Group Sliders"

    pattern: StringProperty(name="Sliders", description="A name, or many with wildcards")
    group: StringProperty(name="Group")

    def run(self, context: Context) -> None:
        sliders = _system(context).myoform.system.sliders
        names = [each.name for each in sliders if each.name == self.pattern or fnmatchcase(each.name, self.pattern)]
        if not names:
            raise Refusal(f'No slider is named like "{self.pattern}".')
        with authoring.editing(context, _system(context)) as draft:
            if self.group not in systems.definition_of(_system(context)).groups:
                draft.author.add_group("slider", self.group)
            for name in names:
                draft.author.set_group("slider", name, self.group)


class GoToPose(OnSystem, Operator):
    """Set the sliders to the pose of a shape, or all to 0"""

    bl_idname, bl_label = "myoform.pose_sliders", "Pose Sliders"

    shape: StringProperty(options={"SKIP_SAVE"})

    def run(self, context: Context) -> None:
        author = systems.definition_of(_system(context)).author
        set_sliders(_system(context), author.pose(self.shape) if self.shape else {})


class SetMode(OnSystem, Operator):
    """Choose how combos fade in. Every sculpt is kept"""

    bl_idname, bl_label = "myoform.set_mode", "Set Solve Mode"

    mode: EnumProperty(name="Mode", items=MODES)

    def run(self, context: Context) -> None:
        with authoring.editing(context, _system(context)) as draft:
            draft.author.set_mode(self.mode.lower())


def _scale_across(meshes: list[Object]) -> float:
    """The length in the scene of one unit of the meshes' x axis."""
    scales = [obj.matrix_world.col[0].xyz.length for obj in meshes] or [1.0]
    if min(scales) <= 0.99 * max(scales):
        raise Refusal("The meshes are scaled differently, so no width fits all. Apply the scale, or choose a group.")
    return float(scales[0])


class Split(OnSystem, Dialog):
    """Split each slider that has X as a word, such as smile_X, into an L and an R one, with its correctives"""

    bl_idname, bl_label = "myoform.split", "Split Sides"

    width: FloatProperty(name="Blend Width", default=0.04, min=1e-6, subtype="DISTANCE")
    group: StringProperty(name="Left Side", description="A vertex group on every mesh, to use in place of the width")

    def run(self, context: Context) -> str:
        with authoring.editing(context, _system(context)) as draft:
            before = draft.author.scene.names("slider")
            if not self.group:
                half = self.width / 2 / _scale_across(draft.meshes)
                draft.author.add_planar_falloff("sides", "x", (-half, half))
            for place, obj in enumerate(draft.meshes if self.group else ()):
                draft.author.add_painted_falloff("sides", "x", VertexGroups(obj).painted(self.group), place)
            if not (count := draft.author.split()):
                raise Refusal("No slider has X as a word of its name, as smile_X has.")
            after = draft.author.scene.names("slider")
            for name in set(before).difference(after):
                sides = ["_".join(side if word == "X" else word for word in name.split("_")) for side in "LR"]
                draft.successors[name] = [side for side in sides if side in after] or sides
        self.warn(draft.warnings())
        return f"Split {count} sliders and correctives"


class Mirror(OnSystem, Dialog):
    """Make the shapes of one side from those of the other, named like smile_L, smile.L or smileLeft"""

    bl_idname, bl_label = "myoform.mirror", "Mirror Shapes"

    side: EnumProperty(
        name="From", items=[("LEFT", "Left", "Replace the right"), ("RIGHT", "Right", "Replace the left")]
    )

    def run(self, context: Context) -> None:
        with authoring.editing(context, _system(context)) as draft:
            draft.is_generating, before, side = True, draft.author.scene.to_bytes(), self.side.title()
            done = draft.author.mirror_face(self.side.lower())
            if draft.author.scene.to_bytes() == before:
                like = f"smile_{side[0]}, smile.{side[0]} or smile{side}"
                raise Refusal(f"Nothing to mirror: no slider that is named like {like} differs from its other side.")
        self.inform([f"Overwritten: {', '.join(done.overwritten)}"] * bool(done.overwritten))
        self.warn([f"{done.guessed} vertices have no counterpart, and move as the nearest does"] * bool(done.guessed))
        self.warn(draft.warnings())


class DriveFromBone(OnSystem, Dialog):
    """Have a bone add to the slider: 1 as it is posed now, 0 at rest and in its other poses. No Bone stops that"""

    bl_idname, bl_label = "myoform.drive_from_bone", "Drive from Bone"

    name: StringProperty(options={"HIDDEN"})
    bone: StringProperty(name="Bone", options={"SKIP_SAVE"})
    reference: StringProperty(name="Against", description="By default the joint above it", options={"SKIP_SAVE"})
    part: EnumProperty(name="Reads", items=settings.PARTS)

    def draw(self, context: Context) -> None:
        self.layout.use_property_split = True
        if armature := armature_in(context):
            for name in ("bone", "reference"):
                self.layout.prop_search(self, name, armature.data, "bones")
        self.layout.prop(self, "part", expand=True)

    def run(self, context: Context) -> None:
        system, armature = _system(context), armature_in(context)
        settings.check_editable(system)
        if (slider := system.myoform.system.sliders.get(self.name)) is None:
            raise Refusal(f'The system has no slider "{self.name}".')
        if not self.bone:
            slider.armature = None
            return
        if not armature:
            raise Refusal("The mesh is not skinned. Select an armature as well.")
        for name in {self.bone, self.reference or self.bone}.difference(armature.pose.bones.keys()):
            raise Refusal(f'"{armature.name}" has no bone "{name}".')
        reference = self.reference or skeleton.joint_above(armature, self.bone)
        inputs = [examples.as_posed(armature, self.bone, reference)]
        try:
            examples.check(system, self.name, armature, self.part, inputs)
        except Refusal as refusal:
            raise Refusal(f"{refusal} Pose it where the slider is 1.") from None
        examples.store(slider, armature, self.part, inputs)


CLASSES = [
    *(Build, Join, Leave, Sculpt, CommitSculpt, CancelSculpt, AddSlider, AddTraversal, AddInBetween, Rename, Delete),
    *(SetGroup, GoToPose, SetMode, Split, Mirror, DriveFromBone),
]
