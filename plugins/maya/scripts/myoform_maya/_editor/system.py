"""What the editor shows of one myoSimplex, and what it does to it. Each change is one undo step."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import myoform
import numpy as np

from .. import _export, _face, _graph, _sculpt, _simplex
from .. import _host as host
from .._face import Controller, Face, Kind
from .._names import leaf, listed
from .._report import Report

KINDS: tuple[Controller, ...] = ("slider", "combo", "traversal")
Pose = Mapping[str, float]


@dataclass(frozen=True)
class Item:
    """A controller, with its shapes by their positions, or one of those."""

    kind: Kind
    name: str
    shapes: tuple[tuple[str, float], ...] = ()
    # The names of the sliders that it depends on.
    sliders: tuple[str, ...] = ()
    is_enabled: bool = True


class System:
    """It reads the definition alone, so it is quick to make again after any change."""

    def __init__(self, node: str) -> None:
        self.node, self.text = node, host.get(f"{node}.definition")
        self.author = myoform.Author(_simplex.read(node))
        self.sliders = self.author.scene.names("slider")

    def items(self, kind: Controller) -> list[Item]:
        definition, found = json.loads(self.author.scene.simplex() or ""), []
        for entry in definition[f"{kind}s"]:
            keys = sorted(definition["progressions"][entry["prog"]]["pairs"], key=lambda key: key[1])
            shapes = tuple((definition["shapes"][shape]["name"], at) for shape, at in keys if shape)
            used = dict.fromkeys(
                self.sliders[at] for part in ("pairs", "start", "end") for at, _ in entry.get(part, ())
            )
            found.append(Item(kind, entry["name"], shapes, tuple(used), entry.get("enabled", True)))
        return found

    def pose(self) -> dict[str, float]:
        return _sculpt.present_pose(self.node, self.author.scene)

    def values(self) -> dict[tuple[Kind, str], float]:
        """Those of the controllers and shapes that are not 0."""
        found: dict[tuple[Kind, str], float] = {}
        for each in self.author.explain(pose := self.pose()):
            found[each.kind, each.controller] = each.value
            found["shape", each.shape] = found.get(("shape", each.shape), 0) + each.weight
        return found | {("slider", name): value for name, value in pose.items()}

    def shape_of(self, item: Item) -> str:
        if item.kind != "shape" and not item.shapes:
            raise myoform.Error(f"{item.name}: it has no shape")
        return item.name if item.kind == "shape" else item.shapes[-1][0]

    def set_sliders(self, values: Pose) -> None:
        with host.transaction("Set sliders"):
            for name, value in values.items():
                plug = _graph.channel_behind(f"{self.node}.sliders[{self.sliders.index(name)}]")
                if not host.is_settable(plug):
                    raise myoform.Error(f"{name}: it is locked, or {host.source(plug) or 'something'} drives it")
                host.put(plug, float(value))

    def go_to(self, pose: Pose) -> None:
        now = self.pose()
        wanted = dict.fromkeys(now, 0.0) | dict(pose)
        self.set_sliders({name: value for name, value in wanted.items() if value != now.get(name, 0)})

    def add_slider(self, name: str) -> Report:
        if not name:
            raise myoform.Error("type a name for the slider")
        return self._add("slider", name, {})

    def add_at_pose(self, name: str) -> Report:
        """Adds a combo of the sliders that are not 0, or for one slider an in-between or a negative side."""
        if not (pose := dict(sorted(self.pose().items()))):
            raise myoform.Error("move the sliders to the pose first")
        with host.transaction("Add shape"):
            # A shape that is at the ends of its sliders changes no other, so no deltas need be read for it.
            face = Face(self.node, only=() if len(pose) > 1 and set(map(abs, pose.values())) == {1} else None)
            known = face.scene.names("simplex_shape")
            if (shape := face.author.find_or_add_shape(pose)) in known:
                raise myoform.Error(f"{shape} has this pose already")
            report = face.write()
            if name and name != shape:
                _face.rename_in_face(self.node, "combo" if len(pose) > 1 else "shape", shape, name)
            return report

    def add_traversal(self, name: str, moving: Sequence[str]) -> Report:
        """One that plays while `moving` go from 0 to their values, and the other sliders hold theirs."""
        pose = self.pose()
        if not (name and moving and pose.keys() >= set(moving)):
            raise myoform.Error(
                "type a name, set the pose at which it ends, and select the sliders that move towards it"
            )
        return self._add("traversal", name, pose, {each: pose[each] for each in pose if each not in moving})

    def _add(self, kind: Controller, name: str, pose: Pose, start: Pose | None = None) -> Report:
        with host.transaction(f"Add {kind}"):
            face = Face(self.node, only=())
            face.author.add(kind, name, pose, start=start)
            return face.write()

    def delete(self, items: Sequence[Item]) -> Report:
        def edit(author: myoform.Author) -> None:
            # Dependents go first, since deleting what they depend on takes them along.
            for item in sorted(items, key=lambda item: ("shape", *KINDS[::-1]).index(item.kind)):
                author.delete(item.kind, item.name)

        if not items:
            raise myoform.Error("select what to delete")
        report, after = _face.edit_face(self.node, edit), System(self.node)
        gone = {each.name for kind in KINDS for each in self.items(kind)}
        gone -= {each.name for each in [*items, *(each for kind in KINDS for each in after.items(kind))]}
        report.notes += [f"These depended on it, and went too: {listed(sorted(gone))}."] if gone else []
        return report

    def split(self, width: float) -> Report:
        """The sides blend over `width` centimetres, about the middle of the first mesh."""
        notes: list[str] = []

        def edit(author: myoform.Author) -> None:
            points = np.asarray(author.scene.mesh().points)
            middle = float(points[:, 0].min() + points[:, 0].max()) / 2
            author.add_planar_falloff("middle", "x", (middle - width / 2, middle + width / 2))
            if not author.split():
                raise myoform.Error("no slider has the word X in its name, as smile_X has")
            if width > (span := float(np.ptp(points[:, 0]))):
                notes.append(f"The mesh is only {span:.3g} cm wide, so a blend over {width:g} cm moves both sides.")

        report = _face.edit_face(self.node, edit)
        report.notes += notes
        return report

    def mirror(self, *, from_left: bool) -> Report:
        with host.transaction("Mirror"):
            face = Face(self.node)
            done = face.author.mirror_face("left" if from_left else "right")
            report = face.write()
        report.notes.append(f"Mirrored {len(done.shapes)} shapes, of which {len(done.overwritten)} had a sculpt.")
        report.notes += [f"{done.guessed} vertices have no counterpart, and took the nearest."] if done.guessed else []
        return report

    def meshes(self) -> list[str]:
        if not (found := [mesh for mesh, _, _ in _face.meshes_of(self.node)]):
            raise myoform.Error(f"{self.node}: it shapes no mesh")
        return found

    def _chosen_mesh(self) -> str:
        """The one that is selected, or else the largest."""
        meshes, selection = self.meshes(), host.selected()
        chosen = [mesh for mesh in meshes if mesh in selection or _graph.transform_of(mesh) in selection]
        return max(chosen or meshes, key=lambda mesh: len(host.points(mesh)))

    def extract(self) -> Report:
        if not self.pose():
            raise myoform.Error("move the sliders to the pose first, or double-click a row")
        with host.transaction("Extract sculpt"):
            report = _sculpt.extract_sculpt(self._chosen_mesh())
            host.select(report.nodes)
            return report

    def commit(self, *, carry_through: bool) -> Report:
        """Commits the sculpt that is selected, or the only one, and deletes it."""
        sculpts, selection = _face.sculpts_of(self.node), host.selected()
        chosen = [each for each in sculpts if {each, *host.children(each, "mesh")} & set(selection)] or sculpts
        if len(chosen) != 1:
            raise myoform.Error(f"select one of {', '.join(map(leaf, chosen))}" if chosen else "extract a sculpt first")
        with host.transaction("Commit sculpt"):
            report = _sculpt.commit_sculpt(chosen[0], carry_through=carry_through)
            _graph.disconnect_inputs(chosen[0])
            host.delete(chosen[0])
            return report

    def export(self, path: str) -> Report:
        meshes = self.meshes()
        if not path.lower().endswith(".smpx") or len(meshes) == 1:
            return _export.export_rig(path, meshes)
        report = _export.export_rig(path, [mesh := self._chosen_mesh()])
        report.notes.append(f"An .smpx holds one mesh, so it has {leaf(mesh)} alone.")
        return report
