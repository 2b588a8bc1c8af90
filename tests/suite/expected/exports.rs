//! One character, as Blender exported it and as gltfpack then compressed it, against Blender's own deformation.

use myoform_core::math::Vec3;
use myoform_tests::data::{json, parse, repository};

use super::Character;

/// In metres. gltfpack reorders vertices, so each of Blender's is matched with the nearest.
fn check(file: &str, tolerance: f64) {
    let folder = repository("tests/data/formats");
    let character = Character::load(&folder.join(file));
    assert_eq!(character.warnings, [""; 0]);
    let to_metres = character.scene.metres_per_unit.unwrap();
    for pose in json(folder.join("blender.json"))["poses"].as_array().unwrap() {
        let found = &character.evaluate(&character.pose(0, parse(&pose["time"]))).meshes[0].points;
        let expected: Vec<[f64; 3]> = parse(&pose["points"]);
        assert_eq!(found.len(), expected.len());
        for point in expected.into_iter().map(Vec3::from) {
            let distances =
                found.iter().map(|&found| (Vec3::from(found.map(f64::from)) * to_metres - point).norm());
            let nearest = distances.fold(f64::INFINITY, f64::min);
            assert!(nearest < tolerance, "at {}, {point:?} is missed by {nearest}", pose["time"]);
        }
    }
}

#[test]
fn fbx_with_a_moving_armature() {
    check("blender.fbx", 1e-5);
}

#[test]
fn glb() {
    check("blender.glb", 1e-5);
}

/// Weights of eight bits account for the tolerance.
#[test]
fn quantised_and_meshopt_compressed_glb() {
    check("meshopt.glb", 3e-3);
}
