"""Carries one mesh's shape keys and bone weights to others."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np
from bpy.types import Context, Object

from ..base import arrays, shape_keys, vertex_groups
from ..base.library import Refusal, myoform
from ..base.vertex_groups import VertexGroups
from ..shapes import adoption, authoring
from ..shapes import system as systems
from ..skin import description, stack


def _scene(objects: list[Object], meshes: list[myoform.Mesh]) -> myoform.Scene:
    """Each mesh where its object stands."""
    scene = myoform.Scene()
    scene.add_nodes([myoform.Node(obj.name, kind="other", matrix=np.array(obj.matrix_world)) for obj in objects])
    for node, mesh in enumerate(meshes):
        scene.add_mesh(replace(mesh, node=node))
    return scene


def _bare(objects: list[Object]) -> myoform.Scene:
    return _scene(objects, [authoring.described(obj, ()) for obj in objects])


def shapes(source: Object, targets: list[Object], options: dict[str, Any]) -> myoform.Transferred:
    """Transfers the keys of `source`, and of the other meshes of its system. It changes nothing."""
    system = source.myoform.mesh.system
    definition = system and systems.definition_of(system)
    for obj in targets:
        authoring.check_member(obj)
        if system and obj.myoform.mesh.system not in (None, system):
            raise Refusal(f'"{obj.name}" has sliders of its own. Remove them first.')
        if definition:
            authoring.check_names(system, definition, [obj], {})
            adoption.plan(obj, system, definition, set(definition.shapes if obj.myoform.mesh.system else ()))
    members = [obj for obj in systems.members(system) if obj not in (source, *targets)] if system else []
    for obj in members + [source] * bool(system):
        authoring.check_member(obj)
    defined = {shape_keys.key_name(name): name for name in definition.shapes[1:]} if definition else {}
    sources = [source, *members]
    meshes = [authoring.described(obj, [defined.get(key, key) for key in shape_keys.by_name(obj)]) for obj in sources]
    scene = _scene(sources, meshes)
    if definition:
        scene.set_simplex(definition.text)
    return myoform.transfer(scene, _bare(targets), carry="shapes", **options)


def write_shapes(context: Context, source: Object, targets: list[Object], scene: myoform.Scene) -> list[str]:
    """Returns the names of the copies that were kept of replaced keys."""
    kept, originals, system = [], shape_keys.by_name(source), source.myoform.mesh.system
    for place, obj in enumerate(targets):
        mesh, keys, groups = scene.mesh(place), shape_keys.by_name(obj), VertexGroups(obj)
        for shape in mesh.shapes:
            name, deltas = shape_keys.key_name(shape.name), shape_keys.dense(shape, len(mesh.points))
            if key := keys.get(name):
                former = shape_keys.dense(shape_keys.read(obj, [(name, key)], groups, unmuted=True)[0], len(deltas))
                if former.any() and not np.allclose(former, deltas, rtol=0, atol=1e-6 * np.abs(mesh.points).max()):
                    kept.append(shape_keys.keep_copy(obj, key).name)
            else:
                key = shape_keys.add(obj, name)
                if original := originals.get(name):
                    key.slider_min, key.slider_max = min(original.slider_min, 0), max(original.slider_max, 1)
            shape_keys.write(obj, key, deltas, groups)
        if system and mesh.shapes:
            with authoring.editing(context, system, obj):
                pass
    return kept


def weights(context: Context, source: Object, targets: list[Object], options: dict[str, Any]) -> myoform.Transferred:
    """Transfers the weights of the deforming bones. It changes nothing."""
    armature = stack.armature_of(source)
    if not armature:
        raise Refusal(f'No armature skins "{source.name}".')
    bones = [bone.name for bone in armature.data.bones if bone.use_deform]
    for obj in targets:
        authoring.check_member(obj)
        if stack.armature_of(obj) not in (None, armature):
            raise Refusal(f'Another armature skins "{obj.name}". Remove its modifier first.')
        if locked := [group.name for group in obj.vertex_groups if group.lock_weight and group.name in bones]:
            raise Refusal(f'Vertex group "{locked[0]}" of "{obj.name}" is locked.')
    with description.whole(context, source) as whole:
        places = {name: place for place, name in enumerate(bones)}
        joint_of = np.array([places.get(group.name, -1) for group in whole.vertex_groups], int)
        (vertices, groups, values), points = VertexGroups(whole).entries, shape_keys.basis(whole)
        faces = arrays.faces(whole.data)
    used = joint_of[groups] >= 0
    ends = np.bincount(vertices[used], minlength=len(points)).cumsum()
    bound = myoform.Weights(len(bones), ends, joint_of[groups[used]], values[used])
    scene = myoform.Scene()
    nodes = scene.add_nodes([myoform.Node(name) for name in bones])
    skin = myoform.Skin(bound, nodes, np.tile(np.array(source.matrix_world), (len(bones), 1, 1)))
    scene.add_mesh(myoform.Mesh(source.name, points, skin=skin, **faces))
    return myoform.transfer(scene, _bare(targets), carry="weights", **options)


def write_weights(source: Object, targets: list[Object], scene: myoform.Scene) -> None:
    """Replaces the weights of the deforming bones, and gives a mesh that no armature skins an Armature modifier."""
    armature, names = stack.armature_of(source), scene.names("node")
    for place, obj in enumerate(targets):
        skin, count = scene.mesh(place).skin, len(obj.data.vertices)
        assert skin and armature
        vertices = np.repeat(np.arange(count), np.diff(skin.weights.ends, prepend=0).astype(int))
        for joint, node in enumerate(skin.nodes):
            if group := obj.vertex_groups.get(names[node]):
                group.remove(range(count))
            if (own := skin.weights.joints == joint).any():
                vertex_groups.paint(obj, names[node], vertices[own], skin.weights.weights[own])
        if not stack.armature_of(obj):
            modifier = obj.modifiers.new("Armature", "ARMATURE")
            modifier.object = armature
            volume = any(each.use_deform_preserve_volume for each in stack.armature_modifiers(source))
            modifier.use_deform_preserve_volume = volume
            ahead = [each.type in ("MIRROR", "NODES") for each in obj.modifiers[:-1]]
            obj.modifiers.move(len(ahead), [*ahead, False].index(False))
        obj.data.update()
