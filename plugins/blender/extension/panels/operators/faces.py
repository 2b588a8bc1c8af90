"""Keeping up a face, playing a take on it, and auditing it."""

from typing import Any, ClassVar

import bpy
from bpy.props import BoolProperty, IntProperty, StringProperty
from bpy.types import Context, Object
from bpy_extras.io_utils import ImportHelper

from ...base.library import Refusal
from ...files import takes
from ...shapes import auditing, upkeep
from ...shapes import system as systems
from ..selection import active_mesh, armature_in
from .base import Dialog, Operator
from .combinations import Join, OnMember, OnSystem, Reach, set_sliders


class _FromSelected(OnMember):
    @classmethod
    def applies(cls, context: Context) -> Any:
        return super().applies(context) and Join.newcomers(context)


class AddSculpts(_FromSelected, Reach, Dialog):
    """Take the other selected meshes as sculpts of the active one. Their names say which shapes they are, new or not"""

    bl_idname, bl_label = "myoform.add_sculpts", "Sculpts from Selected"

    sliders: StringProperty(name="Sliders", description="Names that are sliders whatever they look like, with commas")

    def run(self, context: Context) -> str:
        sources, sliders = Join.newcomers(context), [*filter(None, map(str.strip, self.sliders.split(",")))]
        reach = {"carry_through": self.carry_through, "alone": self.alone}
        done, warnings = upkeep.take_sculpts(context, context.object, sources, sliders, **reach)
        self.inform(line for each in done for line in self.told(each))
        self.warn(warnings)
        return f"Took {len(sources)} sculpts"


class SetNeutral(_FromSelected, Dialog):
    """Take the other selected mesh as the active one's neutral. Every sculpt takes the change"""

    bl_idname, bl_label = "myoform.set_neutral", "Neutral from Selected"

    alone: BoolProperty(
        name="This Mesh Alone", description="Leave lashes, brows and other meshes that ride on it as they are"
    )

    def run(self, context: Context) -> None:
        source, *others = Join.newcomers(context)
        if others:
            raise Refusal("Select one mesh as the neutral, and then the face.")
        done = upkeep.set_neutral(context, context.object, source, alone=self.alone)
        self.inform([f"These meshes follow: {', '.join(done.followers)}"] * bool(done.followers))


class ImportTake(OnSystem, Operator, ImportHelper):
    """Key the sliders, the head and the eyes from a Live Link Face take, or from a table of times and weights"""

    bl_idname, bl_label = "myoform.import_take", "Import Face Take"

    filter_glob: StringProperty(default="*.csv;*.tsv", options={"HIDDEN"})
    frame_start: IntProperty(name="Start Frame", default=1)

    def run(self, context: Context) -> str:
        system, armature = systems.of(context.object), armature_in(context)
        numbers, result, warnings = takes.apply(context, system, armature, self.filepath, self.frame_start)
        self.warn([*warnings, *[f"No slider is named like {', '.join(result.left_over)}"] * bool(result.left_over)])
        self.inform(result.notes)
        return f"Keyed {len(result.played)} sliders on frames {numbers[0]} to {numbers[-1]}"


class Audit(OnSystem, Dialog):
    """Find the combinations that most need a corrective"""

    bl_idname, bl_label = "myoform.audit", "Audit"
    bl_options: ClassVar[set[str]] = set()

    take: StringProperty(name="Take", description="A CSV file by which to weigh the findings", subtype="FILE_PATH")

    def run(self, context: Context) -> str:
        findings, warnings = auditing.run(systems.of(context.object), bpy.path.abspath(self.take))
        self.warn(warnings)
        return f"{len(findings)} combinations are broken"


class FixFinding(OnSystem, Operator):
    """Pose the face as it is broken, and sculpt it there"""

    bl_idname, bl_label = "myoform.fix_finding", "Sculpt This Finding"

    index: IntProperty(options={"HIDDEN"})

    def run(self, context: Context) -> None:
        system = systems.of(context.object)
        findings, members = auditing.findings(system) or [], systems.members(system)
        if not (0 <= self.index < len(findings) and members):
            raise Refusal("There is no such finding. Press Audit.")
        if gone := findings[self.index].sliders.keys() - set(systems.definition_of(system).sliders):
            raise Refusal(f'Slider "{min(gone)}" is gone. Press Audit again.')
        set_sliders(system, findings[self.index].sliders)
        obj: Object = active_mesh(context) or max(members, key=lambda each: len(each.data.vertices))
        context.view_layer.objects.active = obj
        bpy.ops.myoform.sculpt()


CLASSES = [AddSculpts, SetNeutral, ImportTake, Audit, FixFinding]
