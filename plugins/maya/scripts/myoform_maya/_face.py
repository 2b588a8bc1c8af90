"""A myoSimplex with the blendShapes that it drives, read as a scene and written back after an edit."""

import json
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import myoform
import numpy as np
from numpy.typing import ArrayLike

from . import _blendshape, _graph, _mush, _simplex, _transforms, _wiring
from . import _host as host
from ._names import leaf, node_of
from ._report import Report

Controller = Literal["slider", "combo", "traversal"]
Kind = Literal[Controller, "shape"]
# The attributes of an extracted sculpt: its shape and pose as JSON, and a link from its mesh.
SCULPT, SCULPT_OF = "myoSculpt", "myoSculptOf"


@dataclass
class _Part:
    """One mesh of a face."""

    mesh: str
    targets: _blendshape.Targets
    # Both are by the name of the shape.
    indices: dict[str, int]
    shapes: dict[str, myoform.Shape]
    neutral: ArrayLike


def meshes_of(simplex: str) -> list[tuple[str, str, int]]:
    """Each mesh that a myoSimplex shapes, with the blendShape and the mesh's index there."""
    driven = dict.fromkeys(node_of(to) for _, to in _graph.outputs(simplex))
    blendshapes = (node for node in driven if host.kind(node) == "blendShape")
    found = [(mesh, node, index) for node in blendshapes for mesh, index in host.geometries(node).items()]
    return sorted(each for each in found if host.kind(each[0]) == "mesh")


def simplex_of(name: str) -> str:
    """A myoSimplex, from its own name or that of a mesh that it shapes."""
    if host.kind(node := host.find(name)) == "myoSimplex":
        return node
    mesh = _graph.mesh_of(node)
    found = {_simplex.driver(each) for each in host.deformers(mesh) if host.kind(each) == "blendShape"} - {None}
    if len(found) != 1:
        raise myoform.Error(f"{leaf(mesh)}: expected one myoSimplex that shapes it, and found {len(found)}")
    return str(found.pop())


def sculpts_of(simplex: str) -> list[str]:
    """The transforms that were extracted from its meshes."""
    links = (to for mesh, _, _ in meshes_of(simplex) for _, to in _graph.outputs(mesh))
    return [node_of(to) for to in links if to.endswith(f".{SCULPT_OF}")]


class Face:
    """The meshes are before any skin, each in its own space.

    Reading deltas is what takes time, so `only` can name the shapes that are needed. Then no shape may be changed.
    """

    def __init__(self, simplex: str, only: Collection[str] | None = None) -> None:
        self.simplex, self.scene, self._is_whole = simplex, _simplex.read(simplex), only is None
        self.author = myoform.Author(self.scene)
        self._definition = self.scene.simplex()
        self._sliders, self._shapes = self.scene.names("slider"), self.scene.names("simplex_shape")
        self._parts: list[_Part] = []
        for mesh, node, geometry in meshes_of(simplex):
            if mesh in self.meshes:
                raise myoform.Error(f"{leaf(mesh)}: {simplex} drives two blendShapes on it; merge them")
            targets, indices = _blendshape.Targets(node, geometry), dict[str, int]()
            for target, shape in _simplex.driven_targets(simplex, node).items():
                if 0 < shape < len(self._shapes) and indices.setdefault(self._shapes[shape], target) != target:
                    raise myoform.Error(f"{node}: the shape {self._shapes[shape]} drives two of its targets; keep one")
            surface = host.surface(targets.input, leaf(_graph.transform_of(mesh)))
            surface.shapes = [targets.read(at, name) for name, at in indices.items() if only is None or name in only]
            kept = self.scene.mesh(self.scene.add_mesh(surface))
            self._parts.append(_Part(mesh, targets, indices, {each.name: each for each in kept.shapes}, kept.points))

    @property
    def meshes(self) -> list[str]:
        return [part.mesh for part in self._parts]

    def share_a_space(self) -> bool:
        worlds = [_transforms.world_of(_graph.transform_of(mesh)) for mesh in self.meshes]
        return all(np.allclose(world, worlds[0]) for world in worlds)

    def write(self, *, was_renamed: bool = False) -> Report:
        """Gives Maya what has changed in the scene. With `was_renamed`, sliders and shapes have kept their order."""
        sliders, shapes, report = self.scene.names("slider"), self.scene.names("simplex_shape"), Report()
        renamed = dict(zip(self._shapes, shapes, strict=True)) if was_renamed else {}
        places = {name: index for index, name in enumerate(shapes)}
        if self.scene.simplex() != self._definition:
            heirs = [[at] for at in range(len(sliders))] if was_renamed else _wiring.heirs(self._sliders, sliders)
            moves = [places.get(renamed.get(name, name)) for name in self._shapes]
            report.notes += _wiring.redefine(self.simplex, self.scene, self._sliders, heirs, moves)
            self._follow(
                renamed, {old: [sliders[at] for at in new] for old, new in zip(self._sliders, heirs, strict=True)}
            )
        for index, part in enumerate(self._parts if self._is_whole else ()):
            mesh = self.scene.mesh(index)
            now = {each.name: each for each in mesh.shapes}
            before = {renamed.get(name, name): shape for name, shape in part.shapes.items()}
            indices = {renamed.get(name, name): target for name, target in part.indices.items()}
            for name in (name for name in before if name in places):
                shape = now.get(name) or myoform.Shape.from_dense(name, np.empty((0, 3)))
                if not _blendshape.is_same(shape, before[name]):
                    _graph.check_editable(part.targets.node)
                    part.targets.write(indices[name], shape)
            if not np.array_equal(mesh.points, part.neutral):
                raise myoform.Error(f"{leaf(part.mesh)}: its neutral is Maya's own mesh; change it there")
            self._add(part, [shape for name, shape in now.items() if name not in before and name in places], places)
        return report

    def _add(self, part: _Part, shapes: Sequence[myoform.Shape], places: Mapping[str, int]) -> None:
        if not shapes:
            return
        node = part.targets.node
        _graph.check_editable(node)
        # Another mesh of the same blendShape may have just made the target.
        known = {shape: target for target, shape in _simplex.driven_targets(self.simplex, node).items()}
        for shape in (shape for shape in shapes if places[shape.name] in known):
            part.targets.write(known[places[shape.name]], shape)
        new = [shape for shape in shapes if places[shape.name] not in known]
        for shape, target in zip(new, part.targets.add(new), strict=True):
            host.connect(f"{self.simplex}.weights[{places[shape.name]}]", f"{node}.weight[{target}]")

    def _follow(self, shapes: Mapping[str, str], sliders: Mapping[str, list[str]]) -> None:
        """Has the targets' aliases and the extracted sculpts follow new names."""
        for node, part in {part.targets.node: part for part in self._parts}.items():
            aliases = host.aliases(node)
            for name, target in part.indices.items():
                if shapes.get(name, name) != name:
                    if word := aliases.get(f"weight[{target}]"):
                        host.unalias(f"{node}.weight[{target}]", word)
                    host.alias(f"{node}.weight[{target}]", shapes[name])
        for sculpt in sculpts_of(self.simplex):
            old = json.loads(host.get(f"{sculpt}.{SCULPT}"))
            # A slider that is gone stays in the pose, so that a commit is refused.
            pose = {new: value for name, value in old["pose"].items() for new in sliders.get(name) or [name]}
            if (new := {"shape": shapes.get(old["shape"], old["shape"]), "pose": pose}) != old:
                host.put(f"{sculpt}.{SCULPT}", json.dumps(new))


def create_face(meshes: Sequence[str]) -> Report:
    """Starts a system that has no sliders yet: a myoSimplex, and a blendShape in front of each mesh's deformers."""
    with host.transaction("Create face"):
        shapes = list(dict.fromkeys(map(_graph.mesh_of, meshes)))
        if not shapes:
            raise myoform.Error("name at least one mesh")
        scene = myoform.Scene()
        myoform.Author(scene).infer([])
        report = Report([simplex := _simplex.create(scene, f"{leaf(_graph.transform_of(shapes[0]))}_simplex")])
        for mesh in shapes:
            for node in (each for each in host.deformers(mesh) if host.kind(each) == "blendShape"):
                if driver := _simplex.driver(node):
                    raise myoform.Error(f"{leaf(mesh)}: {driver} shapes it already")
                if host.indices(f"{node}.weight"):
                    report.notes.append(
                        f"The targets of {node} are not in the system. To make them sliders, export the mesh as a "
                        ".myo, run `myoform simplex build` on that, and import the result."
                    )
            report.nodes.append(
                node := host.add_deformer(mesh, "blendShape", f"{leaf(_graph.transform_of(mesh))}_shapes")
            )
            _simplex.link(simplex, node)
            _mush.follow_shapes(mesh, node)
        return report


def edit_face(face: str, edit: Callable[[myoform.Author], object]) -> Report:
    """Makes an `Author`'s edits to a myoSimplex, which is given by its own name or a mesh's.

    Sliders keep their values, keys and connections by name, and so do the halves of one that is split. To rename, use
    `rename_in_face`.
    """
    with host.transaction("Edit face"):
        read = Face(simplex_of(face))
        edit(read.author)
        return read.write()


def rename_in_face(face: str, kind: Kind, name: str, new_name: str) -> Report:
    """Renames an item, with what is named after it."""
    with host.transaction("Rename"):
        read = Face(simplex_of(face), only=())
        read.author.rename(kind, name, new_name)
        return read.write(was_renamed=True)
