use std::path::Path;

use myoform_core::scene::Scene;
use myoform_formats::{Loaded, Result, load};
use myoform_tests::exercise::folder;
use serde_json::{Value, json};

use super::{assert_refused, clean, warned};

/// A triangle whose quantised positions and normals are interleaved, and whose last position is replaced.
fn triangle(edit: impl FnOnce(&mut Value)) -> Result<Loaded<Scene>> {
    let vertex = |position: [i16; 4], normal: [i8; 4]| {
        [position.map(i16::to_le_bytes).concat(), normal.map(i8::cast_unsigned).into()].concat()
    };
    let buffer = [
        vertex([1, 2, -300, 0], [127, 0, 0, 0]),
        vertex([4, 5, 6, 0], [0, -128, 0, 0]),
        vertex([7, 8, 9, 0], [0, 0, -127, 0]),
        vec![2, 0, 10, 0, 20, 0, 30, 0],
    ];
    let mut document = json!({
        "asset": { "version": "2.0" },
        "extensionsRequired": ["KHR_mesh_quantization", "KHR_materials_unlit"],
        "buffers": [{ "uri": "Data\\my%20mesh.BIN", "byteLength": 44 }],
        "bufferViews": [{ "buffer": 0, "byteLength": 36, "byteStride": 12 }, { "buffer": 0, "byteOffset": 36, "byteLength": 8 }],
        "accessors": [
            { "bufferView": 0, "componentType": 5122, "count": 3, "type": "VEC3", "sparse": {
                "count": 1,
                "indices": { "bufferView": 1, "componentType": 5121 },
                "values": { "bufferView": 1, "byteOffset": 2 },
            } },
            { "bufferView": 0, "byteOffset": 8, "componentType": 5120, "normalized": true, "count": 3, "type": "VEC3" },
        ],
        "meshes": [{ "primitives": [{ "attributes": { "POSITION": 0, "NORMAL": 1 } }] }],
        "nodes": [{ "mesh": 0 }],
    });
    edit(&mut document);
    let mut files = folder("a.gltf", document.to_string());
    files.insert("data/my mesh.bin".into(), buffer.concat());
    load(Path::new("a.gltf"), &files)
}

#[test]
fn quantised_interleaved_and_sparse_data_load() {
    let mesh = &clean(triangle(|_| {})).meshes[0];
    assert_eq!(mesh.points, [[1.0, 2.0, -300.0], [4.0, 5.0, 6.0], [10.0, 20.0, 30.0]]);
    assert_eq!(mesh.normals, [[1.0, 0.0, 0.0], [0.0, -1.0, 0.0], [0.0, 0.0, -1.0]]);
}

#[test]
fn vertices_that_a_skin_leaves_behind_are_named() {
    let loaded = triangle(|document| {
        let zeros = [5121, 5126].map(|kind| json!({ "componentType": kind, "count": 3, "type": "VEC4" }));
        document["accessors"].as_array_mut().unwrap().extend(zeros);
        document["meshes"][0]["primitives"][0]["attributes"] =
            json!({ "POSITION": 0, "JOINTS_0": 2, "WEIGHTS_0": 3 });
        document["nodes"] = json!([{ "mesh": 0, "skin": 0 }, {}]);
        document["skins"] = json!([{ "joints": [1] }]);
    });
    warned(loaded, "3 vertices have no weight");
}

#[test]
fn a_required_extension_that_is_lacking_is_named() {
    let loaded = triangle(|document| document["extensionsRequired"][1] = json!("KHR_draco_mesh_compression"));
    assert_refused(loaded, &["a.gltf: extensionsRequired[1]", "KHR_draco_mesh_compression"]);
}

#[test]
fn counts_are_checked_against_the_bytes_present() {
    assert_refused(triangle(|document| document["accessors"][0]["count"] = json!(40_000_000)), &["limit"]);
    assert_refused(
        triangle(|document| document["accessors"][0]["count"] = json!(4)),
        &["accessors[0]", "do not fit"],
    );
    assert_refused(
        triangle(|document| document["accessors"][0]["sparse"]["count"] = json!(4e9)),
        &["sparse", "do not fit"],
    );
    assert_refused(
        triangle(|document| document["buffers"][0]["byteLength"] = json!(4e9)),
        &["only 44 bytes"],
    );
    let missing = triangle(|document| document["meshes"][0]["primitives"][0]["indices"] = json!(2));
    assert_refused(missing, &["meshes[0].primitives[0].indices", "accessors[2] does not exist"]);
}

#[test]
fn a_small_file_cannot_ask_for_gigabytes() {
    let instanced_zeros = triangle(|document| {
        document["accessors"] =
            json!(vec![json!({ "componentType": 5126, "count": 100_000, "type": "VEC3" }); 2]);
        document["nodes"] = json!(vec![json!({ "mesh": 0 }); 5000]);
    });
    assert_refused(instanced_zeros, &["limit of 128 MiB"]);
    let compressed =
        json!({ "buffer": 0, "byteLength": 8, "byteStride": 256, "count": 4e9, "mode": "ATTRIBUTES" });
    let expanding = triangle(|document| {
        document["bufferViews"][0]["extensions"] = json!({ "EXT_meshopt_compression": compressed })
    });
    assert_refused(expanding, &["EXT_meshopt_compression", "limit of 128 MiB"]);
}

#[test]
fn a_vrm_states_its_human_bones_in_the_names_of_version_1() {
    let open = |name: &str, extension: &str, bones: Value| {
        let document = json!({
            "asset": { "version": "2.0" },
            "nodes": [{}, {}, {}, {}],
            "extensions": { extension: { "humanoid": { "humanBones": bones } } },
        });
        load(Path::new(name), &folder(name, document.to_string()))
    };
    let expected = [("leftThumbDistal", 3), ("leftThumbMetacarpal", 1), ("leftThumbProximal", 2)];
    let expected = expected.map(|(name, node)| (name.to_owned(), node));
    let new = Value::from_iter(expected.iter().map(|(name, node)| (name, json!({ "node": node }))));
    let old = [("leftThumbDistal", 3), ("leftThumbProximal", 1), ("jaw", -1), ("leftThumbIntermediate", 2)];
    let old = Value::from_iter(old.map(|(bone, node)| json!({ "bone": bone, "node": node })));
    for (name, extension, bones) in
        [("a.vrm", "VRM", old), ("a.VRM", "VRMC_vrm", new.clone()), ("a.vrma", "VRMC_vrm_animation", new)]
    {
        let (scene, mut saved) = (clean(open(name, extension, bones)), Vec::new());
        assert_eq!((&scene.human_bones[..], scene.joints()), (&expected[..], vec![1, 2, 3]));
        myoform_formats::write_myo(&mut saved, &scene).unwrap();
        assert_eq!(clean(load(Path::new("a.myo"), &folder("a.myo", saved))).human_bones, expected);
    }
    assert_refused(open("a.vrm", "VRMC_vrm", json!({ "hips": { "node": 4 } })), &["hips.node", "nodes[4]"]);
}
