//! Weights, from a body to what it wears.

use std::f64::consts::TAU;

use myoform_core::math::{Quat, Vec3, widen};
use myoform_core::rig::Rig;
use myoform_core::scene::{Attachment, Axis, Mesh, Scene, Skin};
use myoform_core::skeleton::Rotation;
use myoform_core::skin::{Influence, Method, Weights};
use myoform_formats::{Bake, load, write_glb};
use myoform_tests::exercise::folder;
use myoform_tests::generate::limb;
use myoform_tools::retarget::{self, Retargeter};
use myoform_tools::transfer::{Carry, Options, transfer};

use super::{MAKEHUMAN, alone, carried, evaluated, farthest, moved, piece, real};

/// From MakeHuman's waist to below its knees, with a seam down the front.
fn skirt() -> Mesh {
    let (mut mesh, around, rings) = (Mesh::default(), 64, 30);
    for (ring, spoke) in (0..=rings).flat_map(|ring| (0..=around).map(move |spoke| (ring, spoke))) {
        let (down, angle) =
            (f64::from(ring) / f64::from(rings), f64::from(spoke % around) * TAU / f64::from(around));
        let (width, depth) = (0.15 + 0.13 * down.sqrt(), 0.11 + 0.09 * down.sqrt());
        mesh.points.push(
            Vec3::new(width * angle.sin(), 1.0 - 0.6 * down, 0.015 + depth * angle.cos()).cast().into(),
        );
        if ring > 0 && spoke > 0 {
            let last = mesh.points.len() as u32 - 1;
            mesh.faces.push([last - 1, last, last - around - 1, last - around - 2]);
        }
    }
    mesh
}

fn edges(mesh: &Mesh) -> impl Iterator<Item = [usize; 2]> {
    let faces = mesh.faces.ranges().map(|face| &mesh.faces.corners[face]);
    faces.flat_map(|face| {
        (0..face.len()).map(|at| [face[at], face[(at + 1) % face.len()]].map(|vertex| vertex as usize))
    })
}

/// The trunk and the upper arms, smoothed and blown up by some centimetres.
fn shirt(body: &Mesh) -> Mesh {
    let is_covered = |[x, y, _]: [f32; 3]| (0.95..1.38).contains(&y) && x.abs() < 0.3;
    let (mut mesh, _) = piece(body, |vertex| is_covered(body.points[vertex]));
    for _ in 0..12 {
        let mut sums = vec![(Vec3::zeros(), 0.0); mesh.points.len()];
        edges(&mesh).for_each(|[a, b]| sums[a] = (sums[a].0 + widen(&mesh.points[b]), sums[a].1 + 1.0));
        mesh.normals.clear();
        mesh.derive_missing_normals().unwrap();
        for ((point, normal), (sum, count)) in mesh.points.iter_mut().zip(&mesh.normals).zip(sums) {
            *point = (widen(point).lerp(&(sum / count), 0.5) + widen(normal) * 0.003).cast().into();
        }
    }
    mesh
}

/// The weights at the closest point of the body, found by trying a lattice on each triangle that is near enough.
fn closest_weights(body: &Mesh, mesh: &Mesh) -> Weights {
    let (rows, points): (Vec<_>, Vec<_>) =
        (body.skin().unwrap().weights.vertices().collect(), body.points.iter().map(widen).collect());
    let lattice: Vec<_> = (0..=8)
        .flat_map(|a| (0..=8 - a).map(move |b| [a, b, 8 - a - b].map(|share| f64::from(share) / 8.0)))
        .collect();
    let weights = mesh.points.iter().map(widen).map(|point| {
        let distances: Vec<_> = points.iter().map(|other| (other - point).norm()).collect();
        let reach = distances.iter().copied().fold(f64::INFINITY, f64::min) + 0.004;
        let near = body
            .faces
            .corners
            .chunks(3)
            .filter(|face| face.iter().any(|&vertex| distances[vertex as usize] < reach));
        let tries =
            near.flat_map(|face| lattice.iter().map(move |shares| (face, shares))).map(|(face, shares)| {
                let at: Vec3 =
                    face.iter().zip(shares).map(|(&vertex, share)| points[vertex as usize] * *share).sum();
                ((at - point).norm(), face, shares)
            });
        let (_, face, shares) = tries.min_by(|a, b| a.0.total_cmp(&b.0)).unwrap();
        let scaled = |(&vertex, &share): (&u32, &f64)| {
            rows[vertex as usize]
                .iter()
                .map(move |own| Influence { weight: own.weight * share as f32, ..*own })
        };
        face.iter().zip(shares).flat_map(scaled).collect::<Vec<_>>()
    });
    weights.collect()
}

/// The mesh at every tenth frame of the last clip.
fn film(scene: &Scene) -> Vec<Vec<Vec3>> {
    let (rig, clip) = (Rig::new(scene).unwrap(), scene.clips.last().unwrap());
    let frame = |frame| {
        let mut pose = rig.pose();
        rig.sample(scene.clips.len() - 1, clip.time_of_frame(frame), &mut pose).unwrap();
        evaluated(&rig, &pose)
    };
    (0..clip.frame_count()).step_by(10).map(frame).collect()
}

fn worst_stretch(mesh: &Mesh, film: &[Vec<Vec3>]) -> f64 {
    let rest = |a: usize, b: usize| (widen(&mesh.points[a]) - widen(&mesh.points[b])).norm();
    film.iter()
        .flat_map(|at| edges(mesh).map(|[a, b]| (at[a] - at[b]).norm() / rest(a, b)))
        .fold(0.0, f64::max)
}

#[test]
fn a_skirt_and_a_loose_shirt_follow_a_walk_with_less_stretch_than_closest_points_give() {
    let Some((mut body, walk)) = real(MAKEHUMAN).zip(real("data/bvh/cmu_12_01_walk.bvh")) else { return };
    let clip = Retargeter::new(&body).unwrap().retarget(&walk, &retarget::Options::default()).unwrap().0;
    body.clips.push(clip);
    let (own, walked) = (&body.meshes[0], film(&body));
    for (name, mesh, most) in [("skirt", skirt(), 0.25), ("shirt", shirt(own), 0.5)] {
        let (scene, report) = carried(&body, &alone(mesh.clone()));
        assert!(
            report.meshes[0].inpainted > mesh.points.len() / 2 && report.warnings.is_empty(),
            "{report:?}"
        );
        let skin = scene.meshes[0].skin().unwrap();
        for row in skin.weights.vertices() {
            assert!(row.len() <= 4 && (row.iter().map(|own| own.weight).sum::<f32>() - 1.0).abs() < 1e-5);
        }
        let closest = Skin { weights: closest_weights(own, &mesh), ..own.skin().unwrap().clone() };
        let mut plain = scene.clone();
        plain.meshes[0].attachment = Attachment::Skin(Box::new(closest));
        let (ours, theirs) = (film(&scene), film(&plain));
        let stretches = [&ours, &theirs].map(|film| worst_stretch(&mesh, film));
        println!("{name}: {stretches:?}");
        assert!(stretches[0] < most * stretches[1], "{name}: {stretches:?}");

        // It stays about as near to the body as it was.
        let gap = |point: &Vec3, body: &[Vec3]| {
            body.iter().map(|other| (other - point).norm()).fold(f64::INFINITY, f64::min)
        };
        let rest: Vec<_> = own.points.iter().map(widen).collect();
        for (vertex, frame) in (0..mesh.points.len()).step_by(17).zip((0..ours.len()).cycle()) {
            let drift = gap(&ours[frame][vertex], &walked[frame]) - gap(&widen(&mesh.points[vertex]), &rest);
            assert!(drift < if name == "skirt" { 0.1 } else { 0.04 }, "{name}, vertex {vertex}: {drift}");
        }
        let is_shut = |at: &Vec<Vec3>| at.chunks(65).all(|ring| (ring[0] - ring[64]).norm() < 1e-6);
        assert!(name != "skirt" || ours.iter().all(is_shut));
    }
}

/// The limb, bent by its second joint.
fn bent(scene: &Scene) -> Vec<Vec3> {
    let rig = Rig::new(scene).unwrap();
    let mut pose = rig.pose();
    pose.nodes[1].rotation = Rotation::Quaternion(Quat::from_euler_angles(1.0, 0.5, 0.0));
    evaluated(&rig, &pose)
}

#[test]
fn another_level_of_detail_bends_as_if_it_had_been_weighted_itself_in_its_own_units_and_axes() {
    let source = Scene { metres_per_unit: Some(1.0), up: Some(Axis::Y), ..limb(48, 0.3, Method::Blended) };
    let convert = |point: Vec3| Vec3::new(point.x, -point.z, point.y) * 100.0;
    let truth = limb(16, 0.3, Method::Blended);
    let target =
        Scene { metres_per_unit: Some(0.01), up: Some(Axis::Z), ..alone(moved(&truth.meshes[0], convert)) };
    let (scene, report) = carried(&source, &target);
    assert_eq!((scene.metres_per_unit, scene.up, report.meshes[0].inpainted), (Some(0.01), Some(Axis::Z), 0));
    assert!(farthest(&bent(&scene), &Vec::from_iter(bent(&truth).into_iter().map(convert))) < 0.2);

    let options = Options { influences: Some(1), ..Options::default() };
    let stiff = transfer(&source, &target, &options, &mut |_| {}).unwrap().0;
    assert!(
        stiff.meshes[0].skin().unwrap().weights.vertices().all(|row| row.len() == 1 && row[0].weight == 1.0)
    );
}

#[test]
fn a_button_rides_on_its_sleeve_and_a_part_that_is_far_is_reported() {
    let source = limb(24, 0.05, Method::Linear);
    let mut sleeve = moved(&limb(16, 0.1, Method::Linear).meshes[0], |point| {
        Vec3::new(1.25 * point.x, point.y, 1.25 * point.z)
    });
    let (under, first) = (13 * 16, sleeve.points.len());
    for [x, y, z] in [sleeve.points[under], [0.0, 0.5, 0.6]] {
        let start = sleeve.points.len() as u32;
        sleeve.points.extend([[x, y, z + 0.001], [x + 0.01, y, z + 0.001], [x, y + 0.01, z + 0.001]]);
        sleeve.faces.push(start..start + 3);
    }
    let (scene, report) = carried(&source, &alone(sleeve));
    assert!((bent(&scene)[first] - bent(&scene)[under]).norm() < 0.002);
    assert_eq!(report.meshes[0].poor.len(), 3);
    assert!(report.warnings[0].contains("the match is poor at 3 vertices"), "{report:?}");
}

#[test]
fn a_sleeve_that_was_made_for_another_pose_is_reported() {
    let source = limb(24, 0.05, Method::Linear);
    let swung = |by: f64| {
        let sleeve = moved(&limb(16, 0.1, Method::Linear).meshes[0], |point| {
            Vec3::new(1.1 * point.x + by * point.y.max(0.0), point.y, 1.1 * point.z)
        });
        let options = Options { method: Some(myoform_tools::transfer::Method::Follow), ..Options::default() };
        transfer(&source, &alone(sleeve), &options, &mut |_| {}).unwrap().1.warnings
    };
    assert_eq!([0.0, 1.0].map(|by| swung(by).len()), [0, 1]);
}

#[test]
fn a_target_keeps_its_own_skin_unless_asked_and_its_materials_either_way() {
    let Some(man) = real("data/gltf/CesiumMan.glb") else { return };
    let mut source = man.clone();
    source.nodes.iter_mut().for_each(|node| node.name += "'");
    source.meshes[0].shapes.push(super::masks::shape("lump", [Vec3::x() * 0.01]));
    assert_eq!(carried(&source, &man).0.nodes, man.nodes);

    let scene = transfer(&source, &man, &Options { carry: Carry::Both, ..Options::default() }, &mut |_| {})
        .unwrap()
        .0;
    assert_eq!(scene.nodes[..man.nodes.len()], source.nodes);
    let (rig, backend, mut glb) = (Rig::new(&scene).unwrap(), Default::default(), Vec::new());
    write_glb(&mut glb, &[Bake::new(&scene, &rig, Some(0), &backend)]).unwrap();
    let again = load("a.glb".as_ref(), &folder("a.glb", glb)).unwrap().content;
    let materials =
        |scene: &Scene| myoform_formats::face_materials(&scene.meshes[0], &scene.appearance).unwrap();
    assert!(materials(&again) == materials(&man) && materials(&man)[0].is_some());
    assert!(farthest(&film(&scene)[2], &film(&man)[2]) < 1e-4);
}

#[test]
fn a_dense_sleeve_which_is_not_solved_exactly_gets_the_weights_of_a_coarse_one() {
    let source = limb(24, 0.1, Method::Linear);
    let [coarse, dense] = [32, 96].map(|around| {
        let sleeve = moved(&limb(around, 0.1, Method::Linear).meshes[0], |point| {
            Vec3::new(1.2 * point.x, point.y, 1.2 * point.z)
        });
        let mesh = carried(&source, &alone(sleeve)).0.meshes.remove(0);
        let lower =
            |row: &[Influence]| row.iter().filter(|own| own.joint == 1).map(|own| own.weight).sum::<f32>();
        let down_one_side = mesh.skin().unwrap().weights.vertices().step_by(around as usize).map(lower);
        Vec::from_iter(down_one_side.step_by(around as usize / 32).take(49))
    });
    assert!(coarse.iter().filter(|weight| (0.05..0.95).contains(*weight)).count() > 5, "{coarse:?}");
    assert!(coarse.iter().zip(&dense).all(|(a, b)| (a - b).abs() < 0.02), "{coarse:?} {dense:?}");
}
