//! Transfer. Results are measured on the evaluated rig.

mod clothes;
mod heads;
mod landmarks;
mod masks;
mod systems;

use myoform_core::Backend;
use myoform_core::math::{Vec3, widen};
use myoform_core::rig::{Pose, Rig};
use myoform_core::scene::{Mesh, Scene};
use myoform_formats::{Disk, load};
use myoform_tests::data::external;
use myoform_tools::transfer::{Options, Report, transfer};

const MAKEHUMAN: &str = "data/gltf/makehuman_arkit52.glb";

fn real(path: &str) -> Option<Scene> {
    Some(load(&external(path)?, &Disk).unwrap().content)
}

fn carried(source: &Scene, target: &Scene) -> (Scene, Report) {
    transfer(source, target, &Options::default(), &mut |_| {}).unwrap()
}

fn refusal(source: &Scene, target: &Scene, options: &Options) -> String {
    transfer(source, target, options, &mut |_| {}).map(|(_, report)| report).unwrap_err().to_string()
}

fn alone(mesh: Mesh) -> Scene {
    Scene { meshes: vec![mesh], ..Scene::default() }
}

/// The mesh's surface alone, with each point moved.
fn moved(mesh: &Mesh, to: impl Fn(Vec3) -> Vec3) -> Mesh {
    let points = mesh.points.iter().map(|point| to(widen(point)).cast().into()).collect();
    Mesh { points, faces: mesh.faces.clone(), ..Mesh::default() }
}

/// The polygons whose vertices are all `kept`, and the former index of each of their vertices.
fn piece(mesh: &Mesh, kept: impl Fn(usize) -> bool) -> (Mesh, Vec<usize>) {
    let (mut piece, mut former, mut places) = (Mesh::default(), Vec::new(), vec![None; mesh.points.len()]);
    for face in mesh.faces.ranges().map(|face| &mesh.faces.corners[face]) {
        if face.iter().all(|&vertex| kept(vertex as usize)) {
            piece.faces.push(face.iter().map(|&vertex| {
                *places[vertex as usize].get_or_insert_with(|| {
                    former.push(vertex as usize);
                    former.len() as u32 - 1
                })
            }));
        }
    }
    piece.points = former.iter().map(|&vertex| mesh.points[vertex]).collect();
    (piece, former)
}

/// The sum of some shapes' deltas.
fn deltas(mesh: &Mesh, names: &[&str]) -> Vec<Vec3> {
    let mut deltas = vec![Vec3::zeros(); mesh.points.len()];
    for name in names {
        let target = &mesh.shapes.iter().find(|shape| shape.name == *name).unwrap().targets[0];
        target
            .vertices
            .iter()
            .zip(&target.point_deltas)
            .for_each(|(&vertex, delta)| deltas[vertex as usize] += widen(delta));
    }
    deltas
}

fn shaped(mesh: &Mesh, names: &[&str]) -> Vec<Vec3> {
    deltas(mesh, names).iter().zip(&mesh.points).map(|(delta, point)| widen(point) + delta).collect()
}

fn farthest(first: &[Vec3], second: &[Vec3]) -> f64 {
    assert_eq!(first.len(), second.len());
    first.iter().zip(second).map(|(a, b)| (a - b).norm()).fold(0.0, f64::max)
}

/// The first mesh, in the world.
fn evaluated(rig: &Rig, pose: &Pose) -> Vec<Vec3> {
    let mut meshes = rig.outputs();
    rig.evaluate(pose, &mut rig.instance(), &mut meshes, &Backend::default()).unwrap();
    meshes[0].points.iter().map(widen).collect()
}
