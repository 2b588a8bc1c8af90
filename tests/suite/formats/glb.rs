//! What a baked GLB keeps of its input, as our own reader finds it. `tests/bake` asks other readers.

use std::path::Path;

use fastrand::Rng;
use myoform_core::Backend;
use myoform_core::clip::{Channel, Clip, Interpolation, Property, Target, Times};
use myoform_core::math::{Vec3, widen};
use myoform_core::rig::Rig;
use myoform_core::scene::{Attachment, Mesh, Scene};
use myoform_core::skeleton::{Inherit, Node, RotateOrder, Rotation};
use myoform_formats::{Bake, load, write_glb, write_myo};
use myoform_tests::data::assert_points;
use myoform_tests::exercise::folder;
use myoform_tests::random::{between, rotation, vector};
use serde_json::{Value, json};

use super::baking::{at, baked};
use super::{assert_refused, clean, read, warned};

pub(super) const PNG: &[u8] = b"\x89PNG\r\n\x1A\n and so on";

pub(super) struct Glb {
    pub document: Value,
    pub warnings: Vec<String>,
    pub bytes: Vec<u8>,
}

impl Glb {
    /// With every clip, by way of a rig file.
    pub fn of(scene: &Scene) -> Self {
        let (mut stored, mut bytes, backend) = (Vec::new(), Vec::new(), Backend::default());
        write_myo(&mut stored, scene).unwrap();
        let scene = &clean(read("a.myo", stored));
        let (rig, count) = (Rig::new(scene).unwrap(), scene.clips.len());
        let bakes =
            (0..count.max(1)).map(|clip| Bake::new(scene, &rig, (clip < count).then_some(clip), &backend));
        let warnings = write_glb(&mut bytes, &Vec::from_iter(bakes)).unwrap();
        let document =
            serde_json::Deserializer::from_slice(&bytes[20..]).into_iter().next().unwrap().unwrap();
        Self { document, warnings, bytes }
    }

    pub fn scene(&self) -> Scene {
        read("a.glb", self.bytes.clone()).unwrap().content
    }

    pub fn view(&self, index: &Value) -> &[u8] {
        let number = |value: &Value| value.as_u64().unwrap() as usize;
        let view = &self.document["bufferViews"][number(index)];
        let start = 28 + u32::from_le_bytes(self.bytes[12..16].try_into().unwrap()) as usize;
        &self.bytes[start + number(&view["byteOffset"])..][..number(&view["byteLength"])]
    }

    pub fn floats(&self, accessor: &Value) -> Vec<f32> {
        let view = &self.document["accessors"][accessor.as_u64().unwrap() as usize]["bufferView"];
        self.view(view).as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes)).collect()
    }
}

/// A glTF whose accessors 0 to 3 are a triangle, three other vectors, three times, and three pairs of 16-bit fractions.
fn gltf(parts: Value) -> myoform_formats::Result<myoform_formats::Loaded<Scene>> {
    let floats =
        [0., 0., 0., 1., 0., 0., 0., 1., 0., 1., 2., 3., 4., 5., 6., 7., 8., 9., 0., 1. / 24., 13. / 24.];
    let pairs = [0_u16, 0, 0, 4095, 4095, 4095].map(u16::to_le_bytes);
    let accessor = |at, kind| json!({ "bufferView": 0, "byteOffset": at, "componentType": 5126, "count": 3, "type": kind });
    let mut document = json!({
        "asset": { "version": "2.0" },
        "buffers": [{ "uri": "a.bin", "byteLength": 96 }],
        "bufferViews": [{ "buffer": 0, "byteLength": 96 }],
        "accessors": [accessor(0, "VEC3"), accessor(36, "VEC3"), accessor(72, "SCALAR"),
            { "bufferView": 0, "byteOffset": 84, "componentType": 5123, "normalized": true, "count": 3, "type": "VEC2" }],
        "meshes": [{ "primitives": [{ "attributes": { "POSITION": 0 } }] }],
        "nodes": [{ "mesh": 0 }],
    });
    document.as_object_mut().unwrap().extend(parts.as_object().unwrap().clone());
    let mut files = folder("a.gltf", document.to_string());
    files
        .insert("a.bin".into(), [floats.map(f32::to_le_bytes).as_flattened(), pairs.as_flattened()].concat());
    files.extend([("skin.jpg".into(), PNG.into()), ("notes.png".into(), b"a secret".into())]);
    load(Path::new("a.gltf"), &files)
}

#[test]
fn all_that_is_beside_the_rig_is_kept() {
    let variants = json!({ "KHR_materials_variants": { "mappings": [{ "material": 1, "variants": [0] }] } });
    let parts = json!({
        "asset": { "version": "2.0", "copyright": "someone" },
        "extensionsUsed": ["KHR_materials_variants", "ACME_toon", "VRMC_vrm"],
        "extensions": {
            "ACME_toon": { "ramp": { "bufferView": 0 } },
            "VRMC_vrm": { "humanoid": { "humanBones": { "hips": { "node": 1 } } } },
        },
        "cameras": [{ "type": "perspective", "perspective": { "yfov": 1.0, "znear": 0.1 } }],
        "materials": [{ "extensions": { "ACME_toon": { "bands": 3 } } }, {}],
        "scene": 1,
        "scenes": [{ "name": "spare", "nodes": [2] }, { "nodes": [0, 1] }],
        "nodes": [{ "mesh": 1, "extras": { "socket": "hand" } }, { "camera": 0, "mesh": 0 }, { "mesh": 2 }],
        "meshes": [
            { "primitives": [{ "attributes": { "POSITION": 0 }, "mode": 3 }] },
            { "primitives": [{ "attributes": { "POSITION": 0, "_WIND": 1 }, "material": 0, "extensions": variants,
                "targets": [{ "POSITION": 0, "TANGENT": 1 }] }] },
            { "primitives": [{ "attributes": { "POSITION": 1 } }] },
        ],
    });
    let glb = Glb::of(&warned(gltf(parts.clone()), "not in the default scene"));
    for key in ["extensionsUsed", "cameras", "materials", "scene", "scenes", "nodes"] {
        assert_eq!(glb.document[key], parts[key], "{key}");
    }
    let [line, surface, spare] = [0, 1, 2].map(|mesh| &glb.document["meshes"][mesh]["primitives"][0]);
    assert_eq!(
        (&line["mode"], &surface["extensions"], &surface["material"]),
        (&json!(3), &variants, &json!(0))
    );
    for accessor in
        [&surface["attributes"]["_WIND"], &surface["targets"][0]["TANGENT"], &spare["attributes"]["POSITION"]]
    {
        assert_eq!(glb.floats(accessor), [1., 2., 3., 4., 5., 6., 7., 8., 9.]);
    }
    assert_eq!(glb.view(&glb.document["extensions"]["ACME_toon"]["ramp"]["bufferView"]).len(), 96);
    assert_eq!(glb.document["asset"]["copyright"], "someone");
    assert_eq!(glb.scene().human_bones, [("hips".into(), 1)]);
}

#[test]
fn only_an_image_is_embedded_and_under_its_true_type() {
    let images =
        json!([{ "uri": "skin.jpg", "mimeType": "image/jpeg" }, { "uri": "notes.png" }, { "bufferView": 0 }]);
    let glb = Glb::of(&warned(gltf(json!({ "images": images })), "images[1]: it is no image"));
    let images = &glb.document["images"];
    assert_eq!((glb.view(&images[0]["bufferView"]), &images[0]["mimeType"]), (PNG, &json!("image/png")));
    assert_eq!([&images[1], &images[2]], [&json!({ "uri": "notes.png" }), &json!({ "uri": "image2" })]);
    assert!(!glb.bytes.windows(6).any(|bytes| bytes == b"secret"));
}

#[test]
fn quantised_uvs_are_decoded_for_the_rig_and_kept_for_a_glb() {
    let scale = 65535.0 / 4095.0;
    let transform = json!({ "offset": [0.5, 0], "scale": [scale, scale] });
    let texture = json!({ "index": 0, "extensions": { "KHR_texture_transform": transform } });
    let scene = clean(gltf(json!({
        "materials": [{ "normalTexture": texture }],
        "meshes": [{ "primitives": [{ "attributes": { "POSITION": 0, "TEXCOORD_0": 3 }, "material": 0 }] }],
    })));
    let uvs = Vec::from_iter(scene.meshes[0].uvs.as_ref().unwrap().values.iter().map(|&[u, v]| [u, v, 0.0]));
    assert_points(&uvs, &[[0.5, 1.0, 0.0], [0.5, 0.0, 0.0], [1.5, 0.0, 0.0]], 1e-6, "UVs");
    assert_eq!(Glb::of(&scene).scene().meshes[0].uvs, scene.meshes[0].uvs);
}

#[test]
fn a_later_minimum_version_is_refused_and_an_invisible_node_hides_its_children() {
    assert_refused(
        gltf(json!({ "asset": { "version": "2.1", "minVersion": "2.1" } })),
        &["asset.minVersion", "2.1"],
    );
    let hidden = json!({ "children": [1], "extensions": { "KHR_node_visibility": { "visible": false } } });
    let scene = Glb::of(&clean(gltf(json!({ "nodes": [hidden, { "mesh": 0 }, { "mesh": 0 }] })))).scene();
    assert_eq!(Vec::from_iter(scene.meshes.iter().map(|mesh| mesh.is_hidden)), [true, false]);
}

#[test]
fn every_clip_keeps_its_rate_keys_steps_and_pointers() {
    let pointer = |to| {
        let extensions = json!({ "KHR_animation_pointer": { "pointer": to } });
        json!({ "sampler": 0, "target": { "path": "pointer", "extensions": extensions } })
    };
    let animations = ["STEP", "LINEAR"].map(|mode| {
        let channels = [pointer("/nodes/0/translation"), pointer("/materials/0/emissiveFactor")];
        json!({ "name": mode, "samplers": [{ "input": 2, "output": 1, "interpolation": mode }], "channels": channels })
    });
    let scene = warned(gltf(json!({ "animations": animations })), "/materials/0/emissiveFactor");
    assert_eq!((scene.clips[0].frame_time, scene.clips[0].frame_count()), (Some(1.0 / 24.0), 14));
    assert_eq!(at(&scene, 0.5, |_| {}).0.world_matrices()[0].translation, Vec3::new(4.0, 5.0, 6.0));
    let glb = Glb::of(&scene);
    assert_eq!(glb.scene().clips, scene.clips);
    assert_eq!(glb.document["animations"][1]["channels"][0], animations[1]["channels"][1]);
}

fn keyed(target: Target, interpolation: Interpolation, times: &[f64], values: &[f32]) -> Channel {
    Channel { target, interpolation, times: Times::Listed(times.into()), values: values.into() }
}

/// A chain with a mesh on each node, and every kind of key, pivot, inherit mode and scale. Its clip starts at 2 s.
fn any_chain(rng: &mut Rng) -> Scene {
    let mut scene =
        Scene { clips: vec![Clip { start: 2.0, end: 3.01, ..Clip::default() }], ..Scene::default() };
    for node in 0..4_usize {
        let mut link = Node::joint("", node.checked_sub(1), vector(rng, 1.0));
        link.transform.rotation = Rotation::Euler { angles: vector(rng, 3.0), order: RotateOrder::Zxy };
        link.transform.scale =
            rng.choice([Vec3::repeat(1.0), Vec3::repeat(1.5), Vec3::new(0.5, -1.0, 1.5)]).unwrap();
        link.inherit =
            rng.choice([Inherit::Full, Inherit::IgnoreParentScale, Inherit::Componentwise]).unwrap();
        (link.pre_rotation, link.pivots.scale_pivot) = (rotation(rng, 90.0), vector(rng, 0.3));
        let component = |property, axis| Target::Component { node, property, axis };
        let curve = [(); 6].map(|()| between(rng, -3.0, 3.0) as f32);
        let channels = [
            keyed(component(Property::Angles, rng.usize(..3)), Interpolation::Cubic, &[2.0, 2.91], &curve),
            keyed(component(Property::Translation, 0), Interpolation::Step, &[2.0, 2.51], &[0.0, 1.0]),
            keyed(Target::Scale(node), Interpolation::Linear, &[2.2, 2.72], &[0.0, 0.0, 0.0, 1.0, 1.0, 1.0]),
        ];
        scene.clips[0].channels.extend(channels.into_iter().filter(|_| rng.bool()));
        scene.nodes.push(link);
        scene.meshes.push(Mesh {
            points: vec![[0.3, 0.5, 0.7]],
            attachment: Attachment::Node(node),
            ..Mesh::default()
        });
    }
    scene
}

#[test]
fn any_chain_moves_the_same_on_keys_and_between_them() {
    let rng = &mut Rng::with_seed(1);
    for trial in 0..100 {
        let scene = any_chain(rng);
        let (glb, points) = (Glb::of(&scene), |scene: &Scene, time| {
            Vec::from_iter(at(scene, time, |_| {}).1.iter().map(|mesh| mesh.points[0]))
        });
        let back = glb.scene();
        assert_eq!((glb.warnings.len(), back.clips[0].end as f32, back.clips[0].frame_time), (0, 3.01, None));
        for time in [2.0, 2.2, 2.201, 2.509, 2.51, between(rng, 2.0, 3.0), 3.01] {
            // A mesh on a leaf comes later in the file.
            let (found, expected) = (points(&back, time), points(&scene, time));
            for point in expected.iter().map(widen) {
                let gap =
                    found.iter().map(|found| (widen(found) - point).norm()).fold(f64::INFINITY, f64::min);
                assert!(gap < 2e-3 * (1.0 + point.norm()), "trial {trial} at {time} s is {gap} off");
            }
        }
    }
}

#[test]
fn memory_is_for_what_moves_and_what_cannot_fit_is_refused_at_once() {
    let moving = |node| {
        keyed(
            Target::Component { node, property: Property::Translation, axis: 0 },
            Interpolation::Linear,
            &[0.0, 1.0],
            &[0.0, 1.0],
        )
    };
    let scene = |movers: usize, end| Scene {
        nodes: vec![Node::default(); 400],
        clips: vec![Clip { end, channels: (0..movers).map(moving).collect(), ..Clip::default() }],
        ..Scene::default()
    };
    let (_, peak) = baked(&scene(1, 100.0), |out, bake| {
        Ok(allocation_counter::measure(|| drop(write_glb(out, &[bake]))).bytes_max)
    });
    // All nodes on all frames would be 48 MB.
    assert!(peak < 3 << 20, "{peak}");
    let (_, refusal) = baked(&scene(400, 20_000.0), |out, bake| Ok(write_glb(out, &[bake]).unwrap_err()));
    assert!(refusal.to_string().contains("bake fewer"), "{refusal}");
}

#[test]
fn children_and_roots_keep_their_order() {
    let parts = json!({
        "scenes": [{ "nodes": [3, 0] }],
        "nodes": [{ "mesh": 0 }, { "name": "a" }, { "name": "b" }, { "children": [2, 1] }],
    });
    let glb = Glb::of(&clean(gltf(parts.clone())));
    assert_eq!([&glb.document["scenes"], &glb.document["nodes"]], [&parts["scenes"], &parts["nodes"]]);
}
