"""Blender's objects as the library's descriptions."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from typing import Literal

import numpy as np
from bpy.types import Context, Depsgraph, Object

from ..base import arrays, shape_keys
from ..base.library import Array, Refusal, myoform
from ..base.vertex_groups import VertexGroups
from . import binding, mirror, stack
from .skeleton import Joints


def skinned_by(context: Context, armature: Object) -> list[Object]:
    meshes = (obj for obj in context.view_layer.objects if obj.type == "MESH" and not obj.myoform.sculpt.pose)
    return [obj for obj in meshes if stack.armature_of(obj) == armature]


def unsubdivided(context: Context, armature: Object) -> AbstractContextManager[None]:
    return stack.turned_off(stack.subdivisions(skinned_by(context, armature)))


def leading_mirrors(obj: Object) -> list[str]:
    ahead = stack.ahead_of_armature(obj) if stack.armature_modifiers(obj) else stack.mesh_modifiers(obj)
    count = next((place for place, each in enumerate(ahead) if each.type != "MIRROR"), len(ahead))
    return [] if obj.myoform.mesh.armature else [each.name for each in ahead[:count]]


@contextmanager
def whole(context: Context, obj: Object) -> Iterator[Object]:
    """Gives the mesh as it is skinned: the object itself, or a copy with its leading Mirror modifiers applied."""
    if not (mirrors := leading_mirrors(obj)):
        yield obj
        return
    with mirror.scratch_copy(context, obj) as copy:
        for _ in mirrors:
            mirror.apply(context, copy)
        yield copy


def space(context: Context) -> tuple[float, Literal["z"]]:
    return context.scene.unit_settings.scale_length, "z"


def simple_figure(context: Context, armature: Object, joints: Joints) -> myoform.Scene:
    """A scene of the joints at rest and their meshes. Each bone's weights go to the joint that it moves with."""
    scene = myoform.Scene()
    scene.space = space(context)
    scene.add_nodes(joints.described(armature, armature.matrix_world))
    rests = np.array([np.eye(4), *(armature.data.bones[name].matrix_local for name in joints.names)])
    for obj in skinned_by(context, armature):
        to_armature = binding.to_armature(obj, armature)
        with whole(context, obj) as source:
            rest = shape_keys.basis(source)
            bound, points = binding.Skin(source, rest, VertexGroups(source)), binding.transformed(to_armature, rest)
            faces = arrays.faces(source.data)
        nodes = [
            joints.nodes.get(joints.joint_of[bone.name], 0) for bone in bound.bones for _ in range(bone.joint_count)
        ]
        if nodes:
            weights = bound.weights(armature.evaluated_get(context.evaluated_depsgraph_get()), to_armature)
            scene.add_mesh(
                myoform.Mesh(obj.name, points, skin=myoform.Skin(weights, nodes, np.linalg.inv(rests[nodes])), **faces)
            )
    return scene


def channels(poses: Array) -> list[myoform.Channel]:
    """Converts a pose for each frame to the channels of a clip. A value that never changes gets one key."""
    found = []
    for keyed, field in [("translation", "translation"), ("quaternion", "rotation"), ("scale", "scale")]:
        for node, values in enumerate(poses[field].swapaxes(0, 1)):
            found.append(myoform.Channel(keyed, node, keys(values)))  # type: ignore[arg-type]
    return found


def keys(values: Array) -> Array:
    return values[:1] if np.allclose(values, values[0], rtol=0, atol=1e-7) else values


def error(instance: myoform.Instance, meshes: Sequence[Object], depsgraph: Depsgraph, to_world: Array) -> float:
    """The largest distance between a vertex of the instance and the same vertex in Blender."""
    instance.evaluate()
    worst = 0.0
    for index, obj in enumerate(meshes):
        evaluated, points = obj.evaluated_get(depsgraph), binding.transformed(to_world, instance.points(index))
        shown = binding.transformed(np.array(evaluated.matrix_world), arrays.positions(evaluated.data))
        if len(shown) != len(points):
            raise Refusal(
                f'"{obj.name}" has {len(shown)} vertices on frame {depsgraph.scene.frame_current}, not {len(points)}.'
            )
        worst = max(worst, np.linalg.norm(shown - points, axis=1).max(initial=0))
    return float(worst)
