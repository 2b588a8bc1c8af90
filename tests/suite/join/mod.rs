//! Joining faces to characters, and symmetry.

mod definitions;
mod symmetry;
mod vertices;

use std::collections::HashMap;

use fastrand::Rng;
use myoform_core::math::{Affine, Vec3};
use myoform_core::mesh::Uvs;
use myoform_core::scene::{Mesh, Scene};
use myoform_tools::join::attach;

const COLUMNS: u32 = 9;
const ROWS: u32 = 8;
/// The row of the upper lip. The lower lip is the next, and they coincide but for the corners, which they share.
const LIP: u32 = 3;

/// A curved sheet of quads, symmetrical in x, with closed lips. Its UVs have a seam across the mouth.
fn head() -> Mesh {
    let mut mesh = Mesh { name: "head".into(), ..Mesh::default() };
    let mut vertices = HashMap::new();
    let mut uvs = Uvs::default();
    for (row, column) in
        (0..ROWS - 1).filter(|&row| row != LIP).flat_map(|row| (0..COLUMNS - 1).map(move |c| (row, c)))
    {
        let corners = [(row, column), (row + 1, column), (row + 1, column + 1), (row, column + 1)];
        let quad = corners.map(|(row, column)| {
            let line = row - u32::from(row > LIP);
            let is_mouth = (2..COLUMNS - 2).contains(&column);
            *vertices.entry((line, column, is_mouth && row == LIP + 1)).or_insert_with(|| {
                let (x, down) = (column as f32 - 4.0, line as f32);
                mesh.points.push([
                    x * 2.0,
                    170.0 - 2.0 * down - 0.1 * down * down,
                    9.0 - 0.3 * x * x + down.sin(),
                ]);
                mesh.points.len() as u32 - 1
            })
        });
        mesh.faces.push(quad);
        uvs.corners.extend(uvs.values.len() as u32..uvs.values.len() as u32 + 4);
        let island = if column < 3 { 0.0 } else { 0.1 };
        let uv = |vertex: u32| mesh.points[vertex as usize];
        uvs.values.extend(quad.map(|vertex| [uv(vertex)[0] / 40.0 + island, uv(vertex)[1] / 200.0]));
    }
    Mesh { uvs: Some(uvs), ..mesh }
}

/// What a glTF exporter makes of `mesh`: a primitive of triangles for each material, in which vertices are split
/// along UV seams and shuffled. With each comes the original of each of its vertices.
fn exported(mesh: &Mesh, transform: &Affine, material_of: impl Fn(usize) -> usize) -> Vec<(Mesh, Vec<u32>)> {
    let (uvs, rng) = (mesh.uvs.as_ref().unwrap(), &mut Rng::with_seed(1));
    let mut quads: Vec<_> = mesh.faces.ranges().enumerate().collect();
    rng.shuffle(&mut quads);
    let materials = quads.iter().map(|(quad, _)| material_of(*quad)).max().unwrap() + 1;
    let primitive = |material| {
        let mut part = Mesh { name: mesh.name.clone(), gltf_source: Some((0, material)), ..Mesh::default() };
        let (mut originals, mut known, mut values) = (Vec::new(), HashMap::new(), Vec::new());
        for (_, corners) in quads.iter().filter(|(quad, _)| material_of(*quad) == material) {
            let turn = rng.usize(..2);
            for triangle in [[0, 1, 2], [0, 2, 3]] {
                part.faces.push(triangle.map(|corner| {
                    let corner = corners.start + (corner + turn) % 4;
                    let (vertex, uv) = (mesh.faces.corners[corner], uvs.values[uvs.corners[corner] as usize]);
                    *known.entry((vertex, uv.map(f32::to_bits))).or_insert_with(|| {
                        originals.push(vertex);
                        values.push(uv);
                        originals.len() as u32 - 1
                    })
                }));
            }
        }
        let place = |&vertex: &u32| transform.apply(&widen(mesh.points[vertex as usize])).cast().into();
        part.points = originals.iter().map(place).collect();
        part.uvs = Some(Uvs { values, corners: part.faces.corners.clone() });
        part.weld_by_position();
        (part, originals)
    };
    (0..materials).map(primitive).collect()
}

fn widen(point: [f32; 3]) -> Vec3 {
    point.map(f64::from).into()
}

fn scene(meshes: impl IntoIterator<Item = Mesh>) -> Scene {
    Scene { meshes: meshes.into_iter().collect(), ..Scene::default() }
}

/// Fails unless the message has all of `words` and the character is as it was.
#[track_caller]
fn assert_refused(character: &Scene, face: &Scene, words: &[&str]) {
    let mut attempt = character.clone();
    let message = attach(&mut attempt, face).unwrap_err().to_string();
    assert!(words.iter().all(|words| message.contains(words)), "{message}");
    assert!(attempt == *character);
}
