//! The rig inside a GLB, and what an engine needs to bind to it.

use myoform_core::Backend;
use myoform_core::math::{Quat, Vec3};
use myoform_core::mesh::Faces;
use myoform_core::rig::Rig;
use myoform_core::scene::{Appearance, Attachment, Mesh, Scene};
use myoform_core::skeleton::{Inherit, Skeleton};
use myoform_core::skin::Method;
use myoform_formats::{Adapter, Bake, Disk, load, match_vertices, triangles, write_glb, write_rig_glb};
use myoform_tests::data::repository;
use myoform_tests::{format_1, generate};
use serde_json::{Value, json};

use super::glb::PNG;
use super::{assert_refused, clean, read, warned};

fn glb(scene: &Scene, rig: Option<&Scene>) -> Vec<u8> {
    let (compiled, backend, mut bytes) = (Rig::new(scene).unwrap(), Backend::default(), Vec::new());
    let bakes = Bake::all(scene, &compiled, &backend);
    match rig {
        Some(rig) => write_rig_glb(&mut bytes, &bakes, rig).unwrap(),
        None => write_glb(&mut bytes, &bakes).unwrap(),
    };
    bytes
}

/// A limb with a shape and a texture.
fn rig() -> Scene {
    let mut scene = generate::limb(8, 0.3, Method::DualQuaternion);
    let deltas: Vec<_> = scene.meshes[0].points.iter().map(|point| point.map(|x| x.max(0.0) / 4.0)).collect();
    scene.meshes[0].shapes = vec![myoform_core::shapes::Shape::from_dense("swell", &deltas, &[])];
    let images = [json!({ "name": "skin", "bufferView": 0, "mimeType": "image/png" })];
    let gltf = json!({ "images": images, "bufferViews": [{}] }).to_string();
    Scene { appearance: Appearance { gltf, views: vec![PNG.into()], omissions: Vec::new() }, ..scene }
}

fn replaced(mut bytes: Vec<u8>, old: &[u8], new: &[u8]) -> Vec<u8> {
    let places: Vec<_> = (0..bytes.len()).filter(|&at| bytes[at..].starts_with(old)).collect();
    assert!(!places.is_empty());
    places.into_iter().for_each(|at| bytes[at..][..old.len()].copy_from_slice(new));
    bytes
}

/// The file after a tool that keeps the extension without knowing it.
fn through_another_tool(change: impl FnOnce(&mut Scene)) -> Vec<u8> {
    let disguised = replaced(glb(&rig(), Some(&rig())), b"MYOFORM_rig", b"UNKNOWN_rig");
    let mut scene = read("a.glb", disguised).unwrap().content;
    change(&mut scene);
    replaced(glb(&scene, None), b"UNKNOWN_rig", b"MYOFORM_rig")
}

fn with_document(bytes: &[u8], change: impl FnOnce(&mut Value, &mut Vec<u8>)) -> Vec<u8> {
    let end = 20 + u32::from_le_bytes(bytes[12..16].try_into().unwrap()) as usize;
    let (mut document, mut binary) =
        (serde_json::from_slice(&bytes[20..end]).unwrap(), bytes[end + 8..].to_vec());
    change(&mut document, &mut binary);
    document["buffers"][0]["byteLength"] = binary.len().into();
    let (text, word) = (document.to_string(), |number: usize| (number as u32).to_le_bytes());
    let head = [*b"glTF", word(2), word(28 + text.len() + binary.len()), word(text.len()), *b"JSON"];
    [head.as_flattened(), text.as_bytes(), &word(binary.len()), b"BIN\0", &binary].concat()
}

/// Reverses a top-level list, and the indices into it that are under any of `keys`, but for the extension's.
fn reverse(document: &mut Value, list: &str, keys: &[&str]) {
    fn renumber(value: &mut Value, keys: &[&str], last: u64, is_index: bool) {
        match value {
            Value::Number(index) if is_index => *index = (last - index.as_u64().unwrap()).into(),
            Value::Array(items) => items.iter_mut().for_each(|item| renumber(item, keys, last, is_index)),
            Value::Object(fields) => (fields.iter_mut().filter(|(key, _)| *key != "extensions"))
                .for_each(|(key, field)| renumber(field, keys, last, keys.contains(&key.as_str()))),
            _ => {}
        }
    }
    let entries = document[list].as_array_mut().unwrap();
    entries.reverse();
    let last = entries.len() as u64 - 1;
    renumber(document, keys, last, false);
}

#[test]
fn every_field_of_a_rig_comes_back_and_images_are_stored_once() {
    for scene in [format_1::scene(), rig(), generate::character(25, 300, Method::Linear), Scene::default()] {
        let bytes = glb(&scene, Some(&scene));
        assert!(clean(read("a.glb", bytes.clone())) == scene);
        assert_eq!(bytes.windows(PNG.len()).filter(|own| *own == PNG).count(), scene.appearance.views.len());
    }
}

#[test]
fn a_mesh_without_normals_is_shown_with_smooth_ones_that_follow_its_shapes() {
    let mut scene = rig();
    scene.meshes[0].normals.clear();
    let bytes = glb(&scene, Some(&scene));
    assert!(clean(read("a.glb", bytes.clone())) == scene);
    with_document(&bytes, |document, _| {
        assert!(document["meshes"][0]["primitives"][0]["targets"][0]["NORMAL"].is_u64());
    });
    let shown = read("a.glb", replaced(bytes, b"MYOFORM_rig", b"UNKNOWN_rig")).unwrap().content;
    scene.meshes[0].derive_missing_normals().unwrap();
    let (found, smooth) = (shown.meshes[0].normals.as_flattened(), scene.meshes[0].normals.as_flattened());
    assert!(found.len() == smooth.len() && found.iter().zip(smooth).all(|(a, b)| (a - b).abs() < 1e-6));
}

#[test]
fn quantisation_is_required_only_while_an_attribute_needs_it() {
    let cases = [
        ("TEXCOORD_0", "VEC2", 5123, true, false),
        ("TEXCOORD_0", "VEC2", 5123, false, true),
        ("TEXCOORD_0", "VEC2", 5122, true, true),
        ("TANGENT", "VEC4", 5120, true, true),
    ];
    for (name, kind, component, normalized, is_required) in cases {
        let source = with_document(&glb(&rig(), None), |document, _| {
            let accessors = document["accessors"].as_array_mut().unwrap();
            let count = rig().meshes[0].points.len();
            accessors.push(
                json!({ "componentType": component, "normalized": normalized, "count": count, "type": kind }),
            );
            let last = accessors.len() - 1;
            document["meshes"][0]["primitives"][0]["attributes"][name] = last.into();
            document["extensionsUsed"] = json!(["KHR_mesh_quantization"]);
            document["extensionsRequired"] = json!(["KHR_mesh_quantization"]);
        });
        with_document(&glb(&read("a.glb", source).unwrap().content, None), |document, _| {
            assert_eq!(document.get("extensionsRequired").is_some(), is_required, "{name} {component}");
            assert_eq!(document.get("extensionsUsed").is_some(), is_required);
        });
    }
}

#[test]
fn the_stored_file_of_version_1_opens() {
    assert!(clean(load(&repository("tests/data/rigs/extension-1.glb"), &Disk)) == format_1::scene());
}

#[test]
fn reordered_vertices_nodes_and_views_still_fit() {
    let bytes = through_another_tool(|scene| {
        let mesh = &mut scene.meshes[0];
        let last = mesh.points.len() as u32 - 1;
        mesh.points.reverse();
        mesh.normals.reverse();
        mesh.weld.clear();
        let targets = mesh.shapes.iter_mut().flat_map(|shape| &mut shape.targets);
        let moved = targets.flat_map(|target| &mut target.vertices);
        mesh.faces.corners.iter_mut().chain(moved).for_each(|vertex| *vertex = last - *vertex);
        let Attachment::Skin(skin) = &mut mesh.attachment else { panic!("the limb is skinned") };
        skin.weights = Vec::from_iter(skin.weights.vertices().map(<[_]>::to_vec)).into_iter().rev().collect();
    });
    let bytes = with_document(&bytes, |document, _| {
        reverse(document, "nodes", &["nodes", "children", "joints", "node", "skeleton"]);
        reverse(document, "bufferViews", &["bufferView"]);
    });
    assert!(clean(read("a.glb", bytes)) == rig());
}

#[test]
fn quantised_positions_still_fit() {
    let (scale, points) = (4000.0, rig().meshes.remove(0).points);
    let scaled = through_another_tool(|scene| {
        let deltas = &mut scene.meshes[0].shapes[0].targets[0].point_deltas;
        deltas.as_flattened_mut().iter_mut().for_each(|x| *x *= scale);
    });
    let bytes = with_document(&scaled, |document, binary| {
        let view = json!({ "buffer": 0, "byteOffset": binary.len(), "byteLength": 6 * points.len() });
        binary.extend(
            points.as_flattened().iter().flat_map(|x| ((x * scale).round() as i16 + 99).to_le_bytes()),
        );
        let views = document["bufferViews"].as_array_mut().unwrap();
        views.push(view);
        let accessor = json!({ "bufferView": views.len() - 1, "componentType": 5122, "count": points.len(), "type": "VEC3" });
        let positions = document["meshes"][0]["primitives"][0]["attributes"]["POSITION"].as_u64().unwrap();
        document["accessors"][positions as usize] = accessor;
    });
    assert!(clean(read("a.glb", bytes)) == rig());
}

#[test]
fn recompressed_images_and_meshes_still_load() {
    let whole = glb(&rig(), Some(&rig()));
    let other = b"\xFF\xD8\xFF and so on, too";
    let jpeg = clean(read("a.glb", replaced(whole.clone(), PNG, other))).appearance;
    assert!(*jpeg.views[0] == *other && jpeg.gltf.contains("image/jpeg"));
    let webp = clean(read("a.glb", replaced(whole.clone(), PNG, b"RIFF0000WEBPVP8 00")));
    assert!(webp.appearance.omissions[0].contains("neither PNG nor JPEG"));
    glb(&webp, Some(&webp));
    let draco = with_document(&whole, |document, _| {
        document["extensionsRequired"] = json!(["KHR_draco_mesh_compression"]);
    });
    assert!(warned(read("a.glb", draco), "Draco") == rig());
}

#[test]
fn geometry_that_no_longer_fits_is_refused() {
    let refused = |change: fn(&mut Mesh), cause| {
        let bytes = through_another_tool(|scene| change(&mut scene.meshes[0]));
        assert_refused(read("a.glb", bytes), &["a.glb", "no longer fits the rig", cause]);
    };
    refused(|mesh| mesh.points[20][0] += 0.01, "1 of its vertices lie where the rig has none");
    refused(
        |mesh| mesh.points.as_flattened_mut().iter_mut().for_each(|x| *x *= 2.0),
        "where the rig has none",
    );
    refused(|mesh| mesh.points[20] = mesh.points[21], "lacks 1 of the rig's vertices");
    refused(|mesh| mesh.shapes.clear(), "0 morph targets, and the rig has 1");
    refused(|mesh| *mesh = Mesh { gltf_source: mesh.gltf_source, ..Mesh::default() }, "lacks mesh");
}

#[test]
fn edits_that_the_rig_overrides_are_named() {
    let said = |change: fn(&mut Scene), words| {
        assert!(warned(read("a.glb", through_another_tool(change)), words) == rig())
    };
    said(|scene| scene.meshes[0].shapes[0].targets[0].point_deltas[3] = [5.0; 3], "\"swell\"");
    said(|scene| scene.nodes[1].transform.translation.x += 0.2, "has been moved");
    said(|scene| scene.meshes.push(Mesh { points: vec![[0.0; 3]], ..Mesh::default() }), "no part of the rig");
}

#[test]
fn a_newer_damaged_or_missing_rig_is_refused() {
    let whole = glb(&rig(), Some(&rig()));
    let newer =
        with_document(&whole, |document, _| document["extensions"]["MYOFORM_rig"]["version"] = 2.into());
    assert_refused(read("a.glb", newer), &["MYOFORM_rig.version", "a newer Myoform"]);
    assert_refused(read("a.glb", replaced(whole.clone(), b"NODE", b"MODE")), &["MYOFORM_rig", "checksum"]);
    assert_refused(read("a.glb", replaced(whole, b"\x89MYO", b"none")), &["another tool has dropped it"]);
}

#[test]
fn vertices_in_one_place_are_told_apart_by_their_triangles() {
    // Two lips that meet along an edge, and the back of the first.
    let upper = [[0.0, 0.0, 0.0], [1.0, 0.0, 0.0], [1.0, 1.0, 0.0], [0.0, 1.0, 0.0]];
    let points = [upper, upper.map(|[x, y, z]| [x, y - 1.0, z]), upper].concat();
    let faces = Faces { sizes: vec![4; 3], corners: vec![0, 1, 2, 3, 4, 5, 6, 7, 8, 11, 10, 9] };
    let mesh = Mesh { points, faces, ..Mesh::default() };
    let origins: Vec<_> = triangles(&mesh).into_iter().rev().flat_map(|[a, b, c]| [b, c, a]).collect();
    let corners = Vec::from_iter(0..origins.len() as u32);
    for rounding in [0.0, 1e-4] {
        let split =
            Vec::from_iter(origins.iter().map(|&own| mesh.points[own as usize].map(|x| x - rounding)));
        assert_eq!(match_vertices(&mesh, &split, corners.as_chunks().0).unwrap(), origins);
    }
    assert!(match_vertices(&mesh, &[[0.5, 0.0, 0.0]], &[]).unwrap_err().to_string().contains("point 0"));
}

#[test]
fn a_pose_survives_the_way_to_an_engine_and_back() {
    let mut nodes = format_1::scene().nodes;
    nodes.truncate(7);
    (nodes[1].transform.scale, nodes[2].inherit) = (Vec3::repeat(2.0), Inherit::IgnoreParentScale);
    let scene = Scene { nodes, ..Scene::default() };
    let (adapter, skeleton) = (Adapter::new(&scene).unwrap(), Skeleton::new(&scene.nodes).unwrap());
    let (mut scratch, mut pose) = (adapter.scratch(), skeleton.stored_pose().to_vec());
    for (own, amount) in pose.iter_mut().zip((1..).map(|step| 0.1 * f64::from(step))) {
        own.translation.y += amount;
        own.scale *= 1.0 + amount;
        own.rotation.set(Quat::from_euler_angles(amount, -amount, 0.3));
    }
    let shown: Vec<_> = adapter.to_gltf(&pose, &mut scratch).unwrap().collect();
    let mut back = skeleton.stored_pose().to_vec();
    adapter.to_rig(&shown, &mut back, &mut scratch).unwrap();
    for (own, back) in pose.iter().zip(&back) {
        let apart = (own.translation - back.translation).norm() + (own.scale - back.scale).norm();
        assert!(apart + (own.rotation.matrix() - back.rotation.matrix()).norm() < 1e-9, "{own:?} {back:?}");
    }
    adapter.to_rig(&Vec::from_iter(adapter.stored()), &mut back, &mut scratch).unwrap();
    assert_eq!(back[1], scene.nodes[1].transform);
}

#[test]
fn a_weight_is_divided_among_the_morph_targets_of_its_in_betweens() {
    let (adapter, mut weights) = (Adapter::new(&format_1::scene()).unwrap(), [9.0; 3]);
    adapter.target_weights(0, &[0.625, -0.5], &mut weights, &mut adapter.scratch()).unwrap();
    assert_eq!(weights, [0.75, 0.25, 0.5]);
}
