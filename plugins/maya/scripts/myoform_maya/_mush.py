"""Converts between a myoMush and the library's mush."""

import myoform
import numpy as np

from . import _graph, _skin
from . import _host as host
from ._names import leaf
from ._report import Report


def add_mush(mesh: str) -> Report:
    """Adds delta mush after a mesh's skin. It takes its detail from the skin's input, so shapes stay sharp."""
    with host.transaction("Add delta mush"):
        return Report([create(_graph.mesh_of(mesh), myoform.Mush())])


def create(mesh: str, mush: myoform.Mush) -> str:
    skins = [node for node in host.deformers(mesh) if host.kind(node) in _skin.KINDS]
    if not skins:
        raise myoform.Error(f"{leaf(mesh)}: it has no skin to smooth")
    node = host.add_deformer(mesh, "myoMush", f"{leaf(_graph.transform_of(mesh))}_mush")
    if shaped := host.source(f"{skins[0]}.input[{host.geometries(skins[0])[mesh]}].inputGeometry"):
        host.connect(shaped, f"{node}.shapedGeometry[0]")
    host.put(f"{node}.iterations", mush.iterations)
    host.put(f"{node}.strength", mush.strength)
    if mush.mask is not None:
        host.put_weights(f"{node}.weightList[0].weights", range(len(mush.mask)), mush.mask)
    return node


def follow_shapes(mesh: str, blendshape: str) -> None:
    """Gives each mush of a mesh its detail from a blendShape that has just been put before the skin."""
    deformers = host.deformers(mesh)
    if deformers[0] == blendshape and host.kind(deformers[min(1, len(deformers) - 1)]) in _skin.KINDS:
        for node in (each for each in deformers if host.kind(each) == "myoMush"):
            host.connect(f"{blendshape}.outputGeometry[0]", f"{node}.shapedGeometry[{host.geometries(node)[mesh]}]")


def read(node: str, mesh: str, vertex_count: int) -> myoform.Mush:
    """Reads a myoMush. Its envelope is multiplied into the mask."""
    weights = np.clip(
        _graph.per_vertex(f"{node}.weightList[{host.geometries(node)[mesh]}].weights", vertex_count, 1), 0, 1
    )
    mask = np.clip(weights * host.get(f"{node}.envelope"), 0, 1)
    strength = host.get(f"{node}.strength")
    return myoform.Mush(host.get(f"{node}.iterations"), strength=strength, mask=None if mask.min() == 1 else mask)
