"""Sculpting a shape, or a new combination, on a mesh that a myoSimplex drives."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, replace

import myoform
import numpy as np

from . import _blendshape, _graph, _simplex
from . import _host as host
from ._names import leaf
from ._report import Report


@dataclass
class _Face:
    """One mesh's driven targets and their definition, as a scene."""

    simplex: str
    blendshape: str
    geometry: int
    scene: myoform.Scene
    # By the name of the shape.
    targets: dict[str, int]


def _face(mesh: str) -> _Face:
    drivers = {each: _simplex.driver(each) for each in host.deformers(mesh) if host.kind(each) == "blendShape"}
    found = [(simplex, blendshape) for blendshape, simplex in drivers.items() if simplex]
    if len(found) != 1:
        raise myoform.Error(f"{leaf(mesh)}: expected one blendShape that a myoSimplex drives, and found {len(found)}")
    simplex, blendshape = found[0]
    scene, geometry = _simplex.read(simplex), host.geometries(blendshape)[mesh]
    names = scene.names("simplex_shape")
    driven = _simplex.driven_targets(simplex, blendshape)
    targets = {names[shape]: target for target, shape in driven.items() if 0 < shape < len(names)}
    surface = host.surface(f"{blendshape}.input[{geometry}].inputGeometry", leaf(mesh))
    surface.shapes = [_blendshape.read(blendshape, geometry, target, name) for name, target in targets.items()]
    scene.add_mesh(surface)
    return _Face(simplex, blendshape, geometry, scene, targets)


def _shape_at(scene: myoform.Scene, pose: Mapping[str, float]) -> str:
    """The shape whose pose this is. If it has to be added, its name has the sliders in alphabetical order."""
    return myoform.Author(scene).find_or_add_shape(dict(sorted(pose.items())))


def extract_sculpt(mesh: str, shape: str | None = None) -> Report:
    """Makes a mesh to sculpt on, before any skin: at a shape's pose, or by default at the sliders' values.

    If no shape has that pose, `commit_sculpt` will add the combination or the in-between.
    """
    with host.transaction("Extract sculpt"):
        original = _graph.mesh_of(mesh)
        face = _face(original)
        author, sliders = myoform.Author(face.scene), face.scene.names("slider")
        values = np.round(_simplex.sliders(face.simplex, len(sliders)), 6).tolist()
        pose = (
            author.pose(shape) if shape else {name: value for name, value in zip(sliders, values, strict=True) if value}
        )
        points = author.extract(pose)
        name = shape or _shape_at(face.scene, pose)
        sculpt = _graph.transform_of(host.create_mesh(replace(face.scene.mesh(), name=f"{name}_sculpt", points=points)))
        host.add_text(sculpt, "myoSculpt", json.dumps({"shape": name, "pose": pose}))
        host.add_link(sculpt, "myoSculptOf", original)
        return Report([sculpt])


def commit_sculpt(sculpt: str) -> Report:
    """Makes the mesh look like an extracted sculpt at its pose. Every other sculpt stays as it was."""
    with host.transaction("Commit sculpt"):
        shape = _graph.mesh_of(sculpt)
        transform = _graph.transform_of(shape)
        link = host.exists(f"{transform}.myoSculptOf") and host.source(f"{transform}.myoSculptOf")
        if not link:
            raise myoform.Error(f"{sculpt}: it was not extracted from a mesh of this scene")
        face, wanted = _face(link.partition(".")[0]), json.loads(host.get(f"{transform}.myoSculpt"))
        scene, points = face.scene, host.points(shape, in_world=False)
        before, known = {each.name: each for each in scene.mesh().shapes}, scene.names("simplex_shape")
        name = wanted["shape"] if wanted["shape"] in known else _shape_at(scene, wanted["pose"])
        author = myoform.Author(scene)
        indistinct = author.set_sculpts({name: points})

        names = scene.names("simplex_shape")
        if names != known:
            host.put(f"{face.simplex}.definition", scene.simplex())
        for changed in scene.mesh().shapes:
            if changed.name not in before:
                target = _blendshape.add(face.blendshape, face.geometry, changed)
                weight = f"{face.simplex}.weights[{names.index(changed.name)}]"
                host.connect(weight, f"{face.blendshape}.weight[{target}]")
            elif not _blendshape.is_same(changed, before[changed.name]):
                _blendshape.write(face.blendshape, face.geometry, face.targets[changed.name], changed)
        report = Report(
            notes=[f"{', '.join(each)} share a pose, and the first took the sculpt." for each in indistinct]
        )
        report.compare(myoform.Author(_face(link.partition(".")[0]).scene).extract(name), points)
        return report
