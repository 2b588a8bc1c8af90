//! Files of any size. The meshes are one strip of triangles, with four of 100 joints on each vertex.

use std::path::{Path, PathBuf};

use anyhow::Result;
use myoform_formats::write_atomically;
use serde_json::{Value, json};

const JOINTS: usize = 100;

fn point(vertex: usize) -> [f32; 3] {
    let angle = vertex as f32 * 0.01;
    [angle.sin(), angle / 100.0, angle.cos()]
}

fn triangles(vertices: usize) -> impl Iterator<Item = [usize; 3]> {
    (2..vertices).map(|last| [last - 2, last - 1, last])
}

fn joints(vertex: usize, vertices: usize) -> [usize; 4] {
    [0, 1, 2, 3].map(|slot| vertex * (JOINTS - 3) / vertices + slot)
}

fn save(folder: &Path, name: &str, content: impl AsRef<[u8]>) -> Result<PathBuf> {
    std::fs::write(folder.join(name), content)?;
    Ok(folder.join(name))
}

pub fn bvh(folder: &Path, frames: usize) -> Result<PathBuf> {
    let path = folder.join("take.bvh");
    write_atomically(&path, |file| crate::bvh::write(file, frames))?;
    Ok(path)
}

pub fn obj(folder: &Path, vertices: usize) -> Result<PathBuf> {
    let points = (0..vertices).map(point).map(|[x, y, z]| format!("v {x:.6} {y:.6} {z:.6}\n"));
    let faces = triangles(vertices).map(|[a, b, c]| format!("f {} {} {}\n", a + 1, b + 1, c + 1));
    save(folder, "mesh.obj", points.chain(faces).collect::<String>())
}

pub fn skin_config(folder: &Path, vertices: usize) -> Result<PathBuf> {
    obj(folder, vertices)?;
    save(folder, "parents.txt", format!("-1:{}", JOINTS - 2))?;
    save(folder, "rest.txt", "0.1 ".repeat(9 * JOINTS))?;
    let entries = |vertex| joints(vertex, vertices).map(|joint| format!("{vertex} {joint} 0.25\n"));
    let entries: String = (0..vertices).flat_map(entries).collect();
    save(folder, "weights.txt", format!("{vertices} {JOINTS}\n{entries}"))?;
    let config = "*meshFilename\nmesh.obj\n*jointHierarchyFilename\nparents.txt\n\
        *jointRestTransformsFilename\nrest.txt\n*jointWeightsFilename\nweights.txt\n";
    save(folder, "skin.config", config)
}

pub fn gltf(folder: &Path, vertices: usize) -> Result<PathBuf> {
    let arrays: [(&str, u32, usize, Vec<u8>); 4] = [
        ("VEC3", 5126, vertices, (0..vertices).flat_map(point).flat_map(f32::to_le_bytes).collect()),
        ("VEC4", 5126, vertices, 0.25_f32.to_le_bytes().repeat(4 * vertices)),
        (
            "VEC4",
            5121,
            vertices,
            (0..vertices).flat_map(|vertex| joints(vertex, vertices)).map(|j| j as u8).collect(),
        ),
        (
            "SCALAR",
            5125,
            3 * (vertices - 2),
            triangles(vertices).flatten().flat_map(|v| (v as u32).to_le_bytes()).collect(),
        ),
    ];
    let (mut buffer, mut accessors) = (Vec::new(), Vec::new());
    for (kind, component, count, bytes) in arrays {
        accessors.push(json!({ "bufferView": 0, "byteOffset": buffer.len(), "type": kind, "componentType": component, "count": count }));
        buffer.extend(bytes);
    }
    let document = json!({
        "asset": { "version": "2.0" },
        "buffers": [{ "uri": "mesh.bin", "byteLength": buffer.len() }],
        "bufferViews": [{ "buffer": 0, "byteLength": buffer.len() }],
        "accessors": accessors,
        "meshes": [{ "primitives": [{ "attributes": { "POSITION": 0, "WEIGHTS_0": 1, "JOINTS_0": 2 }, "indices": 3 }] }],
        "skins": [{ "joints": Value::from_iter(0..JOINTS) }],
        "nodes": Value::from_iter((0..JOINTS).map(|_| json!({})).chain([json!({ "mesh": 0, "skin": 0 })])),
    });
    save(folder, "mesh.bin", buffer)?;
    save(folder, "mesh.gltf", document.to_string())
}

pub fn fbx(folder: &Path, vertices: usize) -> Result<PathBuf> {
    fn array<T: ToString>(name: &str, values: impl Iterator<Item = T>) -> String {
        let words: Vec<_> = values.map(|value| value.to_string()).collect();
        format!("{name}: *{} {{\na: {}\n}}\n", words.len(), words.join(","))
    }
    let object = |class: &str, id: usize, kind: &str, body: &str| {
        format!("{class}: {id}, \"{class}::{id}\", \"{kind}\" {{\n{body}}}\n")
    };
    // The last corner of a face is complemented.
    let corners = triangles(vertices).flat_map(|[a, b, c]| [a as i64, b as i64, !(c as i64)]);
    let geometry = array("Vertices", (0..vertices).flat_map(point)) + &array("PolygonVertexIndex", corners);
    let mut objects = object("Model", 1, "Mesh", "")
        + &object("Geometry", 2, "Mesh", &geometry)
        + &object("Deformer", 3, "Skin", "");
    let mut links = vec![(1, 0), (2, 1), (3, 2)];
    let identity = |name| array(name, (0..16).map(|entry| u8::from(entry % 5 == 0)));
    for joint in 0..JOINTS {
        let pulled = (0..vertices).filter(|&vertex| joints(vertex, vertices).contains(&joint));
        let cluster = [
            array("Indexes", pulled.clone()),
            array("Weights", pulled.map(|_| 0.25)),
            identity("Transform"),
            identity("TransformLink"),
        ];
        objects += &(object("Model", 1000 + joint, "LimbNode", "")
            + &object("Deformer", 2000 + joint, "Cluster", &cluster.concat()));
        links.extend([(1000 + joint, 0), (1000 + joint, 2000 + joint), (2000 + joint, 3)]);
    }
    let links: String = links.iter().map(|(from, to)| format!("C: \"OO\",{from},{to}\n")).collect();
    save(
        folder,
        "mesh.fbx",
        format!("; FBX 7.5.0 project file\nObjects: {{\n{objects}}}\nConnections: {{\n{links}}}\n"),
    )
}

/// A tenth of the shapes have sliders, and the rest are combos of two.
pub fn simplex(folder: &Path, shapes: usize) -> Result<PathBuf> {
    let (name, sliders) = (|shape: usize| format!("shape{shape}"), shapes / 10);
    let combo = |shape: usize| json!({ "name": name(shape), "prog": shape, "pairs": [[shape % sliders, 1], [(shape + shape / sliders) % sliders, 1]] });
    let document = json!({
        "encodingVersion": 3,
        "shapes": Value::from_iter((0..=shapes).map(|shape| json!({ "name": name(shape) }))),
        "progressions": Value::from_iter((0..shapes).map(|shape| json!({ "name": name(shape), "pairs": [[0, 0], [shape + 1, 1]] }))),
        "sliders": Value::from_iter((0..sliders).map(|shape| json!({ "name": name(shape), "prog": shape }))),
        "combos": Value::from_iter((sliders..shapes).map(combo)),
    });
    save(folder, "face.json", format!("{document:#}"))
}
