"""Shape keys, sliders and weights go from the active mesh to the selected ones."""

import bpy
import numpy as np
import pytest
from scenes import activate, add_key, bump, distance, link, ops, panel_text, shown, slide, users_data


def copy_of(obj, name, points):
    data = bpy.data.meshes.new(name)
    data.from_pydata(points.tolist(), [], [polygon.vertices[:] for polygon in obj.data.polygons])
    return link(name, data)


def rest(obj):
    return np.array([obj.matrix_world @ vertex.co for vertex in obj.data.vertices])


def test_a_larger_copy_joins_the_system_and_keeps_a_key_that_is_replaced(tube):
    add_key(tube, "swell_lean", bump((0.15, 0, 0.8), 0.2, (0.1, 0, 0)))
    ops.build()
    other = copy_of(tube, "Other", rest(tube) * 2 + (3, 0, 0))
    add_key(other, "swell", bump((3, 0, 1), 2, (0, 0.1, 0)))
    activate(tube, other)
    assert "From Body to Other" in " ".join(panel_text().split())
    before, still = users_data(tube), shown(tube)
    ops.transfer(weights=False)
    assert users_data(tube) == before and "swell.old" in other.data.shape_keys.key_blocks
    slide(tube, swell=1, lean=1)
    assert distance(shown(tube), still) > 0.05
    assert distance(shown(other) - rest(other), 2 * (shown(tube) - still)) < 1e-4


def test_a_sleeve_of_another_topology_follows_the_bones(tube):
    armature = tube.modifiers["Armature"].object
    sleeve = copy_of(tube, "Sleeve", rest(tube))
    sleeve.data.vertices.add(1)
    sleeve.data.vertices[-1].co = rest(tube)[0]
    activate(tube, sleeve)
    ops.transfer(shapes=False)
    for bone in armature.pose.bones:
        bone.rotation_mode, bone.rotation_euler = "XYZ", (0.5, 0.2, 0)
    assert distance(shown(tube), rest(tube)) > 0.2 and not sleeve.data.shape_keys
    assert distance(shown(sleeve)[:-1], shown(tube)) < 1e-3


def test_a_mesh_that_does_not_correspond_is_refused_and_unchanged(tube):
    bpy.ops.mesh.primitive_cube_add(location=(900, 0, 0))
    cube = bpy.context.object
    activate(tube, cube)
    with pytest.raises(RuntimeError, match="does not correspond"):
        ops.transfer()
    assert not (cube.data.shape_keys or cube.vertex_groups or cube.modifiers)
