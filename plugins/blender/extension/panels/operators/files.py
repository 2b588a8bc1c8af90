"""Import and export."""

from pathlib import Path
from typing import Any, ClassVar

import bpy
from bpy.props import BoolProperty, EnumProperty, IntProperty, StringProperty
from bpy.types import Context
from bpy_extras.io_utils import ExportHelper, ImportHelper

from ...files import definition_files, export_rig, import_rig, retargeting
from ...shapes import system as systems
from ...skin import description
from ..selection import active_mesh, armature_in
from .base import FrameRange, Operator, lock_interface, millimetres


class ImportCombinations(Operator, ImportHelper):
    """Give the selected mesh the combinations of a .smpx or a JSON file. With none selected, a .smpx brings its own"""

    bl_idname, bl_label = "myoform.import_combinations", "Import Combinations"

    filter_glob: StringProperty(default="*.smpx;*.json", options={"HIDDEN"})

    def run(self, context: Context) -> None:
        obj = active_mesh(context)
        self.warn(definition_files.load(context, self.filepath, obj if obj and obj.select_get() else None))
        lock_interface(context)


class ExportCombinations(Operator, ExportHelper):
    """Write the system's definition, alone as JSON or with the active mesh's shapes as .smpx"""

    bl_idname, bl_label = "myoform.export_combinations", "Export Combinations"
    bl_options: ClassVar[set[str]] = set()

    filter_glob: StringProperty(default="*.smpx;*.json", options={"HIDDEN"})
    format: EnumProperty(name="Format", items=[("SMPX", ".smpx", "With shapes"), ("JSON", ".json", "Without shapes")])

    @property
    def filename_ext(self) -> str:
        return f".{self.format.lower()}"

    @classmethod
    def applies(cls, context: Context) -> Any:
        return systems.of(context.object)

    def run(self, context: Context) -> None:
        has_suffix = Path(self.filepath).suffix.lower() in (".smpx", ".json")
        path = self.filepath if has_suffix else self.filepath + self.filename_ext
        definition_files.save(path, context.object, systems.of(context.object))


class ImportRig(Operator, ImportHelper):
    """Build a character from a Myoform rig file, or from a GLB that carries one"""

    bl_idname, bl_label = "myoform.import_rig", "Import Rig"

    filter_glob: StringProperty(default="*.myo;*.glb", options={"HIDDEN"})

    def run(self, context: Context) -> str:
        notes, error = import_rig.load(context, self.filepath)
        self.warn(notes)
        lock_interface(context)
        return f"The worst vertex is {millimetres(context, error)} from the file's"


class ExportRig(FrameRange, Operator, ExportHelper):
    """Write the character for an engine: meshes, weights, combinations, pose readers, IK set-up and clips"""

    bl_idname, bl_label = "myoform.export_rig", "Export Rig"
    bl_options: ClassVar[set[str]] = set()

    filter_glob: StringProperty(default="*.myo;*.glb", options={"HIDDEN"})
    format: EnumProperty(
        name="Format",
        items=[("MYO", ".myo", "The rig alone"), ("GLB", ".glb", "A glTF for any importer, with the rig inside")],
    )
    all_actions: BoolProperty(
        name="All Actions", description="Add a clip for every other action that fits the armature"
    )

    @property
    def filename_ext(self) -> str:
        return f".{self.format.lower()}"

    @classmethod
    def applies(cls, context: Context) -> Any:
        return armature_in(context) or active_mesh(context)

    def run(self, context: Context) -> str:
        if armature := armature_in(context):
            props = [obj for obj in armature.children if obj.type == "MESH" and obj.visible_get()]
            meshes = description.skinned_by(context, armature) + props
        else:
            meshes = [context.object, *(obj for obj in context.selected_objects if obj.type == "MESH")]
        meshes, numbers = list(dict.fromkeys(meshes)), self.frames(context)
        has_suffix = Path(self.filepath).suffix.lower() in (".myo", ".glb")
        path = self.filepath if has_suffix else self.filepath + self.filename_ext
        report = export_rig.save(context, path, armature, meshes, numbers, self.all_actions)
        self.inform(report.notes)
        return f"The worst vertex is {millimetres(context, report.error)} from Blender's"


class Retarget(Operator, ImportHelper):
    """Put motion capture on the armature, whatever its proportions, as keyframes in a new action"""

    bl_idname, bl_label = "myoform.retarget", "Retarget Motion"

    filter_glob: StringProperty(default="*.bvh;*.fbx;*.glb;*.gltf;*.vrma", options={"HIDDEN"})
    clip: StringProperty(
        name="Clip", description="The name of one of the file's clips. By default, the first", options={"SKIP_SAVE"}
    )
    clean: BoolProperty(
        name="Clean Up", description="Plant the feet, and keep the body out of itself and the floor", default=True
    )
    joint_map: StringProperty(
        name="Joint Map", description="The path of a JSON file that overrides the matching of joints"
    )
    first_frame: EnumProperty(
        name="First Frame",
        items=[
            ("AUTO", "Automatic", "Leave it out if it is a calibration pose"),
            ("KEEP", "Keep", "It is a part of the motion"),
            ("DROP", "Drop", "Leave it out"),
        ],
    )
    frame_start: IntProperty(name="Start Frame", default=1)

    @classmethod
    def applies(cls, context: Context) -> Any:
        return armature_in(context)

    def run(self, context: Context) -> str:
        options = {"joint_map": bpy.path.abspath(self.joint_map), "clean": self.clean, "first": self.frame_start}
        options |= {"take": self.clip, "first_frame": self.first_frame.lower()}
        numbers, result, warnings = retargeting.apply(context, armature_in(context), self.filepath, **options)
        self.warn(warnings)
        return f"Matched {len(result.map)} joints, and keyed frames {numbers[0]} to {numbers[-1]}"


CLASSES = [ImportCombinations, ExportCombinations, ImportRig, ExportRig, Retarget]
