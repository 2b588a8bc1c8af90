"""A mesh's vertex groups, which Blender gives out only one weight at a time."""

from functools import cached_property

import numpy as np
from bpy.types import Object

from .library import Array, Refusal


class VertexGroups:
    """Reads all the weights when first asked. Do not keep it, because undo invalidates its reference to the object."""

    def __init__(self, obj: Object) -> None:
        self._obj = obj

    @cached_property
    def entries(self) -> tuple[Array, Array, Array]:
        """The vertex, the group and the weight of every assignment, in the mesh's own order."""
        counts, groups, weights = [], [], []
        for vertex in self._obj.data.vertices:
            entries = vertex.groups[:]
            counts.append(len(entries))
            for entry in entries:
                groups.append(entry.group)
                weights.append(entry.weight)
        return np.repeat(np.arange(len(counts)), counts), np.array(groups, int), np.array(weights, np.float32)

    def painted(self, name: str) -> Array:
        """Each vertex's weight in one group."""
        index = self._obj.vertex_groups.find(name)
        if index < 0:
            raise Refusal(f'"{self._obj.name}" has no vertex group "{name}". Choose one that it has.')
        vertices, groups, weights = self.entries
        painted = np.zeros(len(self._obj.data.vertices), np.float32)
        painted[vertices[groups == index]] = weights[groups == index]
        return painted


def paint(obj: Object, name: str, vertices: Array, weights: Array) -> str:
    """Adds weights to a vertex group, which is made if there is none. Returns the group's name."""
    group = obj.vertex_groups.get(name) or obj.vertex_groups.new(name=name)
    for vertex, weight in zip(vertices.tolist(), weights.tolist(), strict=True):
        group.add([vertex], weight, "ADD")
    return str(group.name)
