"""Puts a facial take on a system's sliders, and on the head and the eyes of its armature, as ordinary keyframes."""

from __future__ import annotations

from contextlib import ExitStack
from pathlib import Path

import bpy
import numpy as np
from bpy.types import Context, Object
from mathutils import Matrix

from ..base import animation, frames, keying
from ..base.library import Array, Refusal, myoform
from ..ik import controls
from ..shapes import authoring
from ..shapes import system as systems
from ..skin import description, skeleton


def apply(
    context: Context, system: Object, armature: Object | None, path: str, first: int
) -> tuple[range, myoform.Performed, list[str]]:
    """Keys the sliders in a new action, and keeps the former one in the file. Also returns the file's warnings.

    An armature that has an action keeps its head, and gets the eyes' keys in that action.
    """
    if system.library:
        raise Refusal(f'"{system.name}" is linked. Make a library override of it.')
    armature = armature if armature and not armature.library else None
    for owner in (system, armature):
        keying.check(owner)
    joints, take = skeleton.Joints(armature) if armature else None, myoform.Scene.load(path)
    scene = _described(context, system, armature, joints)
    body = scene.add_clip(myoform.Clip("", [])) if armature and animation.assigned(armature)[0] else None
    result = scene.add_take(take, body=body)
    instance, step = myoform.Instance(myoform.Rig(scene)), frames.seconds_per_frame(context.scene)
    numbers = range(first, first + int(scene.clip(result.clip).end / step + 1e-6) + 1)

    instance.evaluate()
    rest, rows, worlds = instance.world_matrices(), [], []
    for frame in numbers:
        instance.sample((frame - first) * step, result.clip)
        instance.evaluate()
        rows.append(instance.sliders())
        worlds.append(instance.world_matrices() if result.turned else rest)
    columns = dict(zip(scene.names("slider"), np.array(rows).T, strict=True))
    former, _ = animation.assigned(system)
    animation.assign(system, bpy.data.actions.new(Path(path).stem))
    keying.write(system, numbers, {systems.slider_path(n): columns[n][:, None] for n in result.played if n in columns})
    if former and not former.library:
        former.use_fake_user = True
    if armature and joints and result.turned:
        keying.write(armature, numbers, _turns(armature, joints, scene.nodes(), result.turned, rest, worlds))
    context.scene.frame_set(context.scene.frame_current)
    return numbers, result, list(take.warnings)


def _described(
    context: Context, system: Object, armature: Object | None, joints: skeleton.Joints | None
) -> myoform.Scene:
    """The sliders and the skeleton, with the shapes by which the library tells whether the sliders turn the eyes."""
    scene = description.simple_figure(context, armature, joints) if armature and joints else myoform.Scene()
    definition, skinned = systems.definition_of(system), scene.names("mesh")
    scene.set_simplex(definition.text)
    for obj in systems.members(system):
        if armature and obj.name in skinned and not description.leading_mirrors(obj):
            linear, shapes = (armature.matrix_world.inverted_safe() @ obj.matrix_world).to_3x3(), []
            for shape in authoring.described(obj, list(definition.plain_sliders())).shapes:
                targets = [myoform.Target(own.vertices, own.point_deltas @ np.array(linear).T) for own in shape.targets]
                shapes.append(myoform.Shape(shape.name, targets))
            scene.add_shapes(obj.name, shapes)
    return scene


def _turns(
    armature: Object,
    joints: skeleton.Joints,
    nodes: list[myoform.Node],
    turned: list[int],
    rest: Array,
    worlds: list[Array],
) -> dict[str, Array]:
    """The keys, by path, that turn the control of each node against its parent as the node turns."""
    names = {node: name for name, node in joints.nodes.items()}
    bones = {node: armature.pose.bones[name] for node in turned if (name := controls.of(armature, names[node]))}
    take = controls.Take(armature, [bone.name for bone in bones.values()])
    with ExitStack() as undo:
        for each, value in keying.read(armature, controls.paths(armature, take.current())).items():
            undo.callback(keying.set_path, armature, each, value)
        for world in worlds:
            for node, bone in bones.items():
                parent, frame = nodes[node].parent or 0, np.array(armature.matrix_world @ bone.bone.matrix_local)
                turn = rest[parent] @ np.linalg.inv(world[parent]) @ world[node] @ np.linalg.inv(rest[node])
                controls.set_basis(bone, Matrix(np.linalg.inv(frame) @ turn @ frame))
            take.record()
    return {path: rows for path, rows in take.tracks().items() if path.rpartition(".")[2].startswith("rotation")}
