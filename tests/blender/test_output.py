"""Renders, exports and bakes show what the viewport does."""

import bpy
import pytest
from scenes import (
    activate,
    add_key,
    animate,
    bump,
    differing_pixels,
    distance,
    film,
    keyframes,
    ops,
    panel_text,
    render,
    reopen,
    shown,
    surface_distance,
    users_data,
    without_extension,
)

FRAMES = [10, 2, 7, 6]


def go_live(body, *, takes_over=True):
    """With a key that is animated through a slider."""
    if "Mirror" in body.modifiers and takes_over:
        ops.apply_mirror()
    ops.build()
    if takes_over:
        ops.add_deformer()


def swell(body):
    animate(add_key(body, "puff", bump((0.35, 0, 1.15), 0.3, (0.4, 0, 0))), "value", {1: 0.0, 10: 1.0})


@pytest.mark.parametrize(("figure", "takes_over"), [("human", True), ("rigify", False), ("rigify", True)])
def test_cycles_with_motion_blur_and_hidden_inputs(request, figure, takes_over, tmp_path):
    body = request.getfixturevalue(figure)
    swell(body)
    expected = render(tmp_path, [5, 6])
    assert differing_pixels(*expected) > 10
    go_live(body, takes_over=takes_over)
    body.parent.hide_render = body.myoform.mesh.system.hide_render = True
    viewport = shown(body, 1)
    assert differing_pixels(render(tmp_path, [5, 6]), expected) == 0
    assert distance(shown(body), viewport) == 0


def export_alembic(path):
    bpy.ops.wm.alembic_export(filepath=f"{path}.abc", selected=True, apply_subdiv=True, as_background_job=False)
    return lambda: bpy.ops.wm.alembic_import(filepath=f"{path}.abc", as_background_job=False)


def export_usd(path):
    options = {"export_armatures": False, "export_shapekeys": False, "export_subdivision": "TESSELLATE"}
    bpy.ops.wm.usd_export(filepath=f"{path}.usdc", selected_objects_only=True, export_animation=True, **options)
    return lambda: bpy.ops.wm.usd_import(filepath=f"{path}.usdc")


def export_gltf(path):
    activate(bpy.context.object, bpy.context.object.parent)
    bpy.ops.export_scene.gltf(
        filepath=f"{path}.glb",
        use_selection=True,
        export_animation_mode="ACTIVE_ACTIONS",
        export_morph_normal=False,
        export_def_bones=True,
    )
    return lambda: bpy.ops.import_scene.gltf(filepath=f"{path}.glb")


def imported(load):
    bpy.ops.wm.read_homefile(use_empty=True)
    load()
    return max((obj for obj in bpy.data.objects if obj.type == "MESH"), key=lambda obj: len(obj.data.vertices))


@pytest.mark.parametrize(("figure", "takes_over"), [("human", True), ("rigify", False)])
def test_alembic_and_usd(request, figure, takes_over, tmp_path):
    body = request.getfixturevalue(figure)
    swell(body)
    go_live(body, takes_over=takes_over)
    expected = film(body, FRAMES)
    for load in [export(tmp_path / "body") for export in (export_alembic, export_usd)]:
        assert distance(film(imported(load), FRAMES), expected) < 1e-5


@pytest.mark.parametrize(("figure", "every_frame"), [("human", False), ("rigify", True)])
def test_a_bake_plays_and_exports_without_the_extension(request, figure, every_frame, tmp_path):
    body = request.getfixturevalue(figure)
    swell(body)
    add_key(body, "puff_50", bump((0.15, 0, 1.15), 0.3, (0, -0.1, 0)))
    go_live(body)
    assert "without Myoform this mesh is only skinned" in panel_text()
    expected = film(body, FRAMES)
    ops.bake(every_frame=every_frame)
    assert "plays without Myoform" in panel_text()
    assert min(key[1] for key in keyframes(body.data.shape_keys)['key_blocks["puff"].value', 0]) < 0
    with without_extension():
        reopen(tmp_path / "baked.blend", save=True)
        body = bpy.data.objects["Body"]
        assert distance(film(body, FRAMES), expected) < 1e-5
        if "Subdivision" in body.modifiers:
            # glTF holds the cage: Blender cannot export shape keys through a modifier.
            body.modifiers.remove(body.modifiers["Subdivision"])
            expected = film(body, FRAMES)
        body = imported(export_gltf(tmp_path / "baked"))
        # The importer leaves each key's range at 0 to 1.
        for key in body.data.shape_keys.key_blocks:
            key.slider_min, key.slider_max = -2, 2
        assert max(map(surface_distance, film(body, FRAMES[:2]), expected)) < 1e-4


@pytest.mark.parametrize("setting", [("method", "DQS"), ("use_mush", True)])
def test_going_live_takes_a_bake_back(tube, setting):
    swell(tube)
    go_live(tube)
    setattr(tube.myoform.mesh, *setting)
    expected, before = film(tube, FRAMES), users_data(tube)
    ops.bake()
    assert "Myoform" not in tube.modifiers
    assert distance(film(tube, FRAMES), expected) < 1e-5
    ops.go_live()
    assert distance(film(tube, FRAMES), expected) == 0
    assert users_data(tube) == before and not keyframes(tube.data.shape_keys)
