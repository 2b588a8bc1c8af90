"""Sculpting a shape, or a new combination, on a mesh that a myoSimplex drives."""

import json
from collections.abc import Mapping
from dataclasses import replace

import myoform
import numpy as np

from . import _graph, _simplex, _transforms
from . import _host as host
from ._face import SCULPT, SCULPT_OF, Face, simplex_of
from ._names import node_of
from ._report import Report

# How far to the side a sculpt stands, in widths of its mesh.
_ASIDE = 1.2


def present_pose(simplex: str, scene: myoform.Scene) -> dict[str, float]:
    """The sliders that are not 0. `scene` has the node's definition."""
    values = host.numbers(f"{simplex}.sliders")
    rounded = {name: round(values.get(index, 0.0), 6) for index, name in enumerate(scene.names("slider"))}
    return {name: value for name, value in rounded.items() if value}


def _shape_at(author: myoform.Author, pose: Mapping[str, float]) -> str:
    """The shape whose pose this is. If it has to be added, its name has the sliders in alphabetical order."""
    return author.find_or_add_shape(dict(sorted(pose.items())))


def extract_sculpt(mesh: str, shape: str | None = None) -> Report:
    """Makes a mesh to sculpt on, before any skin: at a shape's pose, or by default at the sliders' values.

    If no shape has that pose, `commit_sculpt` will add the combination or the in-between.
    """
    with host.transaction("Extract sculpt"):
        original = _graph.mesh_of(mesh)
        simplex = simplex_of(original)
        defined = myoform.Author(_simplex.read(simplex))
        pose = defined.pose(shape) if shape else present_pose(simplex, defined.scene)
        face = Face(simplex, only={each.shape for each in defined.explain(pose)})
        name, index = shape or _shape_at(defined, pose), face.meshes.index(original)
        points = face.author.extract(pose, index)
        sculpt = _graph.transform_of(
            host.create_mesh(replace(face.scene.mesh(index), name=f"{name}_sculpt", points=points))
        )
        world = _transforms.world_of(_graph.transform_of(original))
        world[0, 3] += _ASIDE * np.ptp(points @ world[0, :3])
        host.place(sculpt, world)
        host.add_text(sculpt, SCULPT, json.dumps({"shape": name, "pose": pose}))
        host.add_link(sculpt, SCULPT_OF, original)
        return Report([sculpt])


def commit_sculpt(sculpt: str, *, carry_through: bool = False) -> Report:
    """Makes the mesh look like an extracted sculpt at its pose. Meshes that ride on it, as lashes do, move with it.

    Every other sculpt stays as it was, but with `carry_through` the combinations above this one take its change.
    """
    with host.transaction("Commit sculpt"):
        shape = _graph.mesh_of(sculpt)
        transform = _graph.transform_of(shape)
        link = host.exists(f"{transform}.{SCULPT_OF}") and host.source(f"{transform}.{SCULPT_OF}")
        if not link:
            raise myoform.Error(f"{sculpt}: it was not extracted from a mesh of this scene")
        face, wanted = Face(simplex_of(node_of(link))), json.loads(host.get(f"{transform}.{SCULPT}"))
        index, points = face.meshes.index(node_of(link)), host.points(shape, in_world=False)
        is_known = wanted["shape"] in face.scene.names("simplex_shape")
        name = wanted["shape"] if is_known else _shape_at(face.author, wanted["pose"])
        done = face.author.sculpt({name: points}, index, carry_through=carry_through, alone=not face.share_a_space())

        report = face.write()
        report.notes += [f"{', '.join(each)} share a pose, and the first took the sculpt." for each in done.indistinct]
        report.notes += [f"{', '.join(done.followers)} followed the sculpt."] if done.followers else []
        active = {each.shape for each in face.author.explain(face.author.pose(name))}
        report.compare(Face(face.simplex, only=active).author.extract(name, index), points)
        return report
