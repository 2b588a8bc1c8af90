//! Public BVH, glTF and `skin.config` files.

use std::collections::HashMap;

use myoform_core::math::Vec3;
use myoform_core::skeleton::Rotation;
use myoform_core::skin::Method;
use myoform_tests::data::{assert_points, entries, external, json, parse};
use serde_json::Value;

use super::Character;

fn points(value: &Value) -> Vec<[f64; 3]> {
    parse(value)
}

fn centroid(points: &[[f32; 3]]) -> [f64; 3] {
    (points.iter().map(|point| Vec3::from(point.map(f64::from))).sum::<Vec3>() / points.len() as f64).into()
}

#[test]
fn bvh_joints_and_end_sites_match() {
    let Some(folder) = external("data/bvh") else { return };
    for mut expected in entries(&folder.join("expected")).into_iter().map(json) {
        // Other readers collapse this figure, whose positions are relative to its offsets.
        let is_relative = expected["file"] == "makehuman_tpose.bvh";
        if is_relative {
            expected = json(external("cases/files/bvh_relative_positions/expected.json").unwrap());
        }
        let (file, tolerance): (String, _) = (parse(&expected["file"]), parse(&expected["tolerance"]));
        let character = Character::load(&folder.join(&file));
        assert_eq!(character.joint_names(), parse::<Vec<String>>(&expected["joints"]), "{file}");
        assert_eq!(character.scene.clips[0].frame_count(), parse::<usize>(&expected["frame_rows"]), "{file}");
        let miscounted = expected["frame_rows"] != expected["frames_declared"];
        assert_eq!(
            character.warnings.len(),
            usize::from(miscounted || is_relative),
            "{:?}",
            character.warnings
        );
        for frame in expected["frames"].as_array().unwrap() {
            let posed = character.at_frame(parse(&frame["frame"]));
            assert_points(&posed.joints, &points(&frame["positions"]), tolerance, &file);
            assert_points(&posed.end_sites, &points(&frame["end_sites"]), tolerance, &file);
        }
    }
}

#[test]
fn gltf_vertices_match() {
    let Some(folder) = external("data/gltf") else { return };
    for expected in entries(&folder.join("expected")).into_iter().map(json) {
        let character = Character::load(&folder.join(parse::<String>(&expected["file"])));
        for (index, case) in expected["poses"].as_array().unwrap().iter().enumerate() {
            check_gltf_pose(&character, case, &format!("{}, pose {index}", expected["file"]));
        }
    }
}

fn check_gltf_pose(character: &Character, case: &Value, what: &str) {
    let clip: Option<usize> = parse(&case["animation"]);
    let mut pose = character.pose(clip.unwrap_or(0), clip.map(|_| parse(&case["time"])));
    let named: Option<HashMap<String, f64>> = parse(&case["morph_weights"]);
    let shapes = character.scene.meshes.iter().flat_map(|mesh| &mesh.shapes);
    for (shape, weight) in shapes.zip(pose.shape_weights.iter_mut().flatten()) {
        *weight = named.as_ref().and_then(|named| named.get(&shape.name).copied()).unwrap_or(*weight);
    }
    let (meshes, tolerance) = (character.evaluate(&pose).meshes, parse(&case["tolerance"]));

    let samples: Vec<(usize, usize, usize, f64, f64, f64)> =
        parse(&case["samples_node_primitive_vertex_x_y_z"]);
    for (node, primitive, vertex, x, y, z) in samples {
        let mesh = character.scene.meshes.iter().position(|mesh| mesh.gltf_source == Some((node, primitive)));
        assert_points(&[meshes[mesh.unwrap()].points[vertex]], &[[x, y, z]], tolerance, what);
    }
    let all: Vec<_> = meshes.into_iter().flat_map(|mesh| mesh.points).collect();
    assert_eq!(all.len(), parse::<usize>(&case["vertex_count"]), "{what}");
    let corner = |pick: fn(f32, f32) -> f32| {
        [0, 1, 2].map(|axis| all.iter().map(|point| point[axis]).reduce(pick).unwrap().into())
    };
    let expected: [[f64; 3]; 3] = ["bbox_min", "bbox_max", "centroid"].map(|key| parse(&case[key]));
    assert_points(&[corner(f32::min), corner(f32::max), centroid(&all)], &expected, tolerance, what);
}

#[test]
fn course_rigs_match_under_both_skinning_methods() {
    let Some(folder) = external("data/skin-config") else { return };
    for expected in entries(&folder.join("expected")).into_iter().map(json) {
        let (name, tolerance): (String, _) = (parse(&expected["rig"]), parse(&expected["tolerance"]));
        let mut character = Character::load(&folder.join(&name).join("skin.config"));
        let handles: Vec<_> = character.scene.ik.handles.iter().map(|handle| handle.node).collect();
        assert_eq!(handles, parse::<Vec<usize>>(&expected["ik_joints"]));

        let mut pose = character.rig.pose();
        let rest = character.evaluate(&pose);
        assert_points(&rest.joints, &points(&expected["rest_joint_positions"]), tolerance, &name);
        assert_points(&rest.meshes[0].points, &character.scene.meshes[0].points, tolerance, &name);
        let added: HashMap<String, [f64; 3]> = parse(&expected["pose_degrees_added_to_rest_angles"]);
        for (joint, degrees) in added {
            let rotation = &mut pose.nodes[joint.parse::<usize>().unwrap()].rotation;
            let Rotation::Euler { angles, .. } = rotation else { panic!("joint {joint} has no angles") };
            *angles += Vec3::from(degrees).map(f64::to_radians);
        }
        let joints = character.evaluate(&pose).joints;
        assert_points(&joints, &points(&expected["posed_joint_positions"]), tolerance, &name);

        let Some(samples) = expected["samples"].as_array() else { continue };
        for (key, method) in [("lbs", Method::Linear), ("dqs", Method::DualQuaternion)] {
            character.skin_with(method);
            let skinned = &character.evaluate(&pose).meshes[0].points;
            let found: Vec<_> =
                samples.iter().map(|sample| skinned[parse::<usize>(&sample["vertex"])]).collect();
            let wanted: Vec<[f64; 3]> = samples.iter().map(|sample| parse(&sample[key])).collect();
            assert_points(&found, &wanted, tolerance, &format!("{name}, {key}"));
            let middle: [f64; 3] = parse(&expected[format!("{key}_centroid")]);
            assert_points(&[centroid(skinned)], &[middle], tolerance, &format!("{name}, {key} centroid"));
        }
    }
}

#[test]
fn the_dragon_loads_with_a_warning_that_names_its_missing_weights() {
    let Some(path) = external("data/skin-config/dragon/skin.config") else { return };
    let Character { scene, warnings, .. } = Character::load(&path);
    assert_eq!(scene.meshes[0].points.len(), 38_615);
    assert!(matches!(&warnings[..], [only] if only.contains("jointWeights.txt")), "{warnings:?}");
}
