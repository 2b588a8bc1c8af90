"""Builds Maya's nodes from a file."""

import json
import math
import os
from collections.abc import Sequence
from pathlib import Path

import myoform
import numpy as np

from . import _blendshape, _graph, _ik, _ik_setup, _interpolator, _mush, _simplex, _skin, _transforms
from . import _host as host
from ._names import leaf
from ._report import Array, Report


def import_rig(path: str | os.PathLike[str], *, onto: str | None = None, clip: int | str | None = None) -> Report:
    """Builds a .myo, an .smpx or any other file that the library reads, in the file's own units and axes.

    With `onto`, only the file's shapes and sliders are added, to that mesh. `clip` is keyed on every frame. IK goals
    start with a blend of 0. The report says how far Maya's vertices are from the library's.
    """
    scene = myoform.Scene.load(path)
    rig = myoform.Rig(scene)
    report, name = Report(notes=scene.warnings + rig.warnings), Path(path).stem
    with host.transaction("Import rig"):
        simplex = _simplex.create(scene, f"{name}_simplex") if scene.simplex() else None
        report.nodes += [simplex] if simplex else []
        if onto:
            _add_face(scene, _graph.mesh_of(onto), simplex, report)
            return report
        nodes = scene.nodes()
        _transforms.simplify_inheritance(nodes, _scales(scene, rig, clip))
        paths = _transforms.create(nodes)
        report.nodes += [each for each in paths if not host.parent(each)]
        if simplex:
            _simplex.create_readers(simplex, scene, paths)
        meshes = {index: _add_mesh(scene, index, paths, simplex, report) for index in range(len(scene.names("mesh")))}
        report.notes += _skin.save_bind_pose([node for node in report.nodes if host.kind(node) == "myoSkin"])
        _add_drivers(scene, paths, simplex, [blendshape for _, blendshape in meshes.values()], report)

        instance = myoform.Instance(rig)
        instance.evaluate()
        for index, (shape, _) in meshes.items():
            if shape:
                report.compare(host.points(shape), instance.points(index))
        if clip is not None:
            _add_clip(scene, clip, nodes, paths, simplex, [blendshape for _, blendshape in meshes.values()], report)
        _add_ik(scene, paths, report)
        metres, up = scene.space
        if metres and not math.isclose(metres, 0.01):
            report.notes.append(f"A unit of the file is {100 * metres:g} cm, and has become 1 cm.")
        if up and up != host.up_axis():
            report.notes.append(f"The file has {up} up, and was not turned.")
        report.notes += ["Levels of detail were dropped."] if scene.names("level") else []
        return report


def _frames(clip: myoform.Clip) -> range:
    rate = host.frames_per_second()
    return range(math.floor(clip.start * rate + 1e-6), math.ceil(clip.end * rate - 1e-6) + 1)


def _scales(scene: myoform.Scene, rig: myoform.Rig, clip: int | str | None) -> Array:
    """Each node's, as it is stored and then on each frame of the clip."""
    instance, rate = myoform.Instance(rig), host.frames_per_second()
    instance.evaluate()
    found = [instance.nodes()["scale"]]
    if clip is not None:
        for frame in _frames(scene.clip(clip)):
            instance.sample(frame / rate, clip)
            instance.evaluate()
            found.append(instance.nodes()["scale"])
    return np.array(found)


def _add_shapes(shape: str, mesh: myoform.Mesh, simplex: str | None, names: Sequence[str]) -> str:
    node = host.add_deformer(shape, "blendShape", f"{leaf(_graph.transform_of(shape))}_shapes")
    if simplex:
        _simplex.link(simplex, node)
    for each, target in zip(mesh.shapes, _blendshape.Targets(node, 0).add(mesh.shapes), strict=True):
        if simplex and each.name in names[1:]:
            host.connect(f"{simplex}.weights[{names.index(each.name, 1)}]", f"{node}.weight[{target}]")
    return node


def _add_face(scene: myoform.Scene, shape: str, simplex: str | None, report: Report) -> None:
    count = len(host.points(shape))
    meshes = (scene.mesh(index) for index in range(len(scene.names("mesh"))))
    fitting = [mesh for mesh in meshes if mesh.shapes and len(mesh.points) == count]
    if len(fitting) != 1:
        raise myoform.Error(f"{leaf(shape)}: the file has {len(fitting)} meshes with shapes and its {count} vertices")
    node = _add_shapes(shape, fitting[0], simplex, scene.names("simplex_shape"))
    _mush.follow_shapes(shape, node)
    report.nodes.append(node)
    report.compare(host.plug_points(f"{node}.input[0].inputGeometry"), fitting[0].points)


def _add_mesh(
    scene: myoform.Scene, index: int, paths: Sequence[str], simplex: str | None, report: Report
) -> tuple[str | None, str | None]:
    """Creates a mesh, and returns its shape and its blendShape."""
    mesh = scene.mesh(index)
    if not len(mesh.face_sizes):
        report.notes.append(f"The mesh {mesh.name!r} was dropped: it has no faces.")
        return None, None
    carrier = mesh.skin.placement_node if mesh.skin else mesh.node
    shape = host.create_mesh(mesh, None if carrier is None else paths[carrier])
    report.nodes.append(_graph.transform_of(shape))
    blendshape = _add_shapes(shape, mesh, simplex, scene.names("simplex_shape")) if mesh.shapes else None
    if mesh.skin:
        report.nodes.append(_skin.create(shape, mesh.skin, paths))
        report.nodes += [_mush.create(shape, mesh.mush)] if mesh.mush else []
    return shape, blendshape


def _add_drivers(
    scene: myoform.Scene, paths: Sequence[str], simplex: str | None, blendshapes: Sequence[str | None], report: Report
) -> None:
    plugs: dict[str, list[str]] = {}
    for mesh, blendshape in enumerate(blendshapes):
        for target, shape in enumerate(scene.mesh(mesh).shapes if blendshape else ()):
            if not host.source(plug := f"{blendshape}.weight[{target}]"):
                plugs.setdefault(shape.name, []).append(plug)
    plugs |= {name: [f"{simplex}.sliders[{index}]"] for index, name in enumerate(_simplex.defined_sliders(scene))}
    report.nodes += _interpolator.create_all(scene, paths, plugs)
    drivers = json.loads(scene.drivers())
    if drivers["twists"] or any(drive["joints"] for drive in drivers["drives"]):
        report.notes.append("Twist joints and driven joints move only as an imported clip keys them.")
    report.notes += ["The named outputs were dropped."] if scene.names("output") else []


def _add_clip(
    scene: myoform.Scene,
    which: int | str,
    nodes: Sequence[myoform.Node],
    paths: Sequence[str],
    simplex: str | None,
    blendshapes: Sequence[str | None],
    report: Report,
) -> None:
    frames, rate = _frames(scene.clip(which)), host.frames_per_second()
    # The keys leave out what sliders, pose readers and interpolators contribute, because Maya's nodes add that again.
    keyed = myoform.Scene.from_bytes(scene.to_bytes())
    while keyed.names("reader"):
        keyed.remove_reader(0)
    keyed.set_drivers(_interpolator.FORMAT | {"sliders": json.loads(scene.drivers())["sliders"]})
    instance, driven = myoform.Instance(myoform.Rig(keyed)), myoform.Instance(myoform.Rig(scene))
    defined = _simplex.defined_sliders(scene)
    poses, sliders, weights = [], [], []
    for frame in frames:
        for each in (instance, driven):
            each.sample(frame / rate, which)
            each.evaluate()
        poses.append(driven.nodes())
        sliders.append(instance.sliders()[: len(defined)])
        instance.set_sliders(np.append(np.zeros(len(defined)), instance.sliders()[len(defined) :]))
        instance.evaluate()
        weights.append([instance.shape_weights(mesh) for mesh in range(len(blendshapes))])

    for path, node, transforms in zip(paths, nodes, np.array(poses).T, strict=True):
        channels = _transforms.channels(node, transforms)
        if _transforms.has_channels(node):
            for row, (channel, unit) in enumerate(_transforms.CHANNELS.items()):
                _transforms.animate(f"{path}.{channel}", frames, channels[:, row], unit)
        elif np.ptp(channels, axis=0).any():
            report.notes.append(f"{leaf(path)}: its keys were dropped, because no Maya transform moves as it does.")
    for slider, values in enumerate(np.transpose(sliders)):
        if not host.source(plug := f"{simplex}.sliders[{slider}]"):
            _transforms.animate(plug, frames, values)
        elif values.any():
            report.notes.append(f"{plug}: its keys were dropped, because a pose drives it.")
    for mesh, blendshape in enumerate(blendshapes):
        for target, values in enumerate(np.transpose([row[mesh] for row in weights]) if blendshape else ()):
            plug = f"{blendshape}.weight[{target}]"
            if not host.source(plug):
                _transforms.animate(plug, frames, values)
            elif values.any():
                report.notes.append(f"{plug}: its keys were dropped, because the sliders or a pose drive it.")


def _add_ik(scene: myoform.Scene, paths: Sequence[str], report: Report) -> None:
    setup, names = json.loads(scene.ik()), scene.names("node")
    if not setup["handles"]:
        return
    try:
        joints = _ik.skeleton_of([paths[_ik_setup.index(handle["node"], names)] for handle in setup["handles"]])
        own = _ik_setup.translated(setup, names, paths, joints, [leaf(joint) for joint in joints])
        with host.transaction("Set up IK"):
            report.nodes += _ik.create(joints, own, report.notes, blend=0, poles=False)
    except myoform.Error as error:
        report.notes.append(f"The IK set-up was dropped. {error}.")
