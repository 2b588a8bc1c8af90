use fastrand::Rng;
use myoform_core::math::{Vec3, widen};
use myoform_core::scene::Mesh;
use myoform_formats::{Disk, load};
use myoform_tests::data::external;
use myoform_tools::symmetry::find;

use super::ict;

/// The share of the vertices whose counterpart is their mirror image on the `neutral`, to half a millimetre.
fn share_right(mesh: &Mesh, neutral: &[[f32; 3]]) -> f64 {
    let pairs = neutral.iter().zip(find(mesh, 0).unwrap().opposites);
    let misses =
        pairs.map(|(&[x, y, z], other)| (widen(&[-x, y, z]) - widen(&neutral[other as usize])).norm());
    misses.filter(|&miss| miss < 0.05).count() as f64 / neutral.len() as f64
}

/// Bends a head by up to a centimetre, differently on its two sides.
fn lopsided(mesh: &Mesh, seed: u64) -> Mesh {
    let rng = &mut Rng::with_seed(seed);
    let mut vector = || Vec3::from_fn(|_, _| rng.f64() - 0.5);
    let waves = [0.3, 0.6, 1.2].map(|frequency| (vector() * frequency, vector() * 0.3 / frequency));
    let bend = |point: Vec3| {
        point + waves.iter().map(|(along, by)| by * (along.dot(&point) + 1.0).sin()).sum::<Vec3>()
    };
    Mesh {
        points: mesh.points.iter().map(|point| bend(widen(point)).cast().into()).collect(),
        ..mesh.clone()
    }
}

#[test]
fn a_scanned_head_with_its_eyes_teeth_and_lashes_is_paired_however_lopsided() {
    let Some(scene) = ict() else { return };
    let triangles = &scene.meshes[0];
    let quads = &load(&external("data/faces/ict_neutral.obj").unwrap(), &Disk).unwrap().content.meshes[0];
    for mesh in [triangles, quads] {
        assert_eq!(share_right(mesh, &mesh.points), 1.0);
        for seed in 0..2 {
            let share = share_right(&lopsided(mesh, seed), &mesh.points);
            assert!(share > 0.995, "seed {seed}: {share}");
        }
    }
}

#[test]
fn a_head_has_no_symmetry_from_top_to_bottom() {
    let Some(scene) = ict() else { return };
    assert!(find(&scene.meshes[0], 1).unwrap_err().cause.contains("not symmetrical about y"));
}
