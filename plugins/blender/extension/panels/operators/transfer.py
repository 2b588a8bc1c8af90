"""Transfer."""

from pathlib import Path
from typing import Any

import bpy
from bpy.props import BoolProperty, EnumProperty, IntProperty, StringProperty
from bpy.types import Context, Object

from ...base import shape_keys
from ...base.library import Refusal
from ...files import transfer
from ...skin import stack
from ..selection import active_mesh
from .base import Dialog

_METHODS = [
    ("AUTO", "Automatic", "Whichever fits"),
    ("VERTICES", "Same Topology", "Vertex for vertex"),
    ("FIT", "Fit", "Fit the source's surface to the target's, as for another head"),
    ("FOLLOW", "Follow", "The target follows the source where it is, as lashes and clothes do"),
]


def targets(context: Context) -> list[Object]:
    """The selected meshes other than the active one, by name."""
    others = [obj for obj in context.selected_objects if obj.type == "MESH" and obj != context.object]
    return sorted(others, key=lambda obj: obj.name) if active_mesh(context) else []


class Transfer(Dialog):
    """Give the selected meshes the shape keys, sliders and bone weights of the active one"""

    bl_idname, bl_label = "myoform.transfer", "Transfer to Selected"

    shapes: BoolProperty(name="Shapes", default=True)
    weights: BoolProperty(name="Weights", description="Replace the weights of the deforming bones", default=True)
    method: EnumProperty(name="Method", items=_METHODS)
    influences: IntProperty(name="Influences", description="The most bones on a vertex. 0 is the source's most", min=0)
    landmarks: StringProperty(
        name="Landmarks",
        description="For meshes that are not aligned: a file with a vertex of the source and one of the target a line",
        subtype="FILE_PATH",
        options={"SKIP_SAVE"},
    )

    @classmethod
    def applies(cls, context: Context) -> Any:
        return targets(context)

    def run(self, context: Context) -> str:
        source, others = context.object, targets(context)
        options: dict[str, Any] = {"method": None if self.method == "AUTO" else self.method.lower()}
        if self.landmarks:
            options["landmarks"] = Path(bpy.path.abspath(self.landmarks)).read_text("utf-8-sig", errors="replace")
        has_shapes, has_weights = self.shapes and shape_keys.by_name(source), self.weights and stack.armature_of(source)
        if not (has_shapes or has_weights):
            raise Refusal(f'"{source.name}" has nothing of the kind to transfer. Select the source last.')
        shapes = transfer.shapes(source, others, options) if has_shapes else None
        options["influences"] = self.influences or None
        weights = transfer.weights(context, source, others, options) if has_weights else None

        if weights:
            transfer.write_weights(source, others, weights.scene)
        if shapes and (kept := transfer.write_shapes(context, source, others, shapes.scene)):
            self.warn([f"{len(kept)} replaced shape keys are kept as copies, such as {kept[0]}"])
        for done in filter(None, (shapes, weights)):
            self.inform(done.notes)
            self.warn(done.warnings)
        count = max(mesh.shapes for mesh in shapes.meshes) if shapes else 0
        return f"Transferred {count} shapes" + " and the weights" * bool(weights)


CLASSES = [Transfer]
