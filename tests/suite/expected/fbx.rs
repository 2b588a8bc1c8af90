//! FBX files against the programs that exported them, and against ufbx's own evaluation.

use std::path::Path;

use myoform_core::Backend;
use myoform_core::math::Vec3;
use myoform_core::scene::{Attachment, Axis};
use myoform_core::skin::{Convention, Method};
use myoform_tests::data::{assert_points, entries, external, json, parse, repository};

use super::Character;

/// Without our own reader.
fn obj_points(path: &Path) -> Vec<[f64; 3]> {
    let text = std::fs::read_to_string(path).unwrap();
    let point = |line: &str| {
        let mut numbers = line.split_whitespace().map(|word| word.parse().unwrap());
        [(); 3].map(|()| numbers.next().unwrap())
    };
    text.lines().filter_map(|line| line.strip_prefix("v ")).map(point).collect()
}

#[test]
fn every_pair_matches_its_exporter() {
    let Some(folder) = external("data/fbx") else { return };
    for pair in json(folder.join("pairs.json")).as_array().unwrap() {
        let [fbx, obj] = ["fbx", "obj"].map(|key| parse::<String>(&pair[key]));
        let character = Character::load(&folder.join(fbx));
        assert_eq!(character.warnings, [""; 0]);
        let take = pair["take"].as_str();
        let clip = take.map(|take| character.scene.clips.iter().position(|clip| clip.name == take).unwrap());
        let posed = character.evaluate(&character.pose(clip.unwrap_or(0), parse(&pair["time"])));
        let points: Vec<_> = posed.meshes.into_iter().flat_map(|mesh| mesh.points).collect();
        let tolerance = 1e-6 * parse::<f64>(&pair["size"]);
        assert_points(&points, &obj_points(&folder.join(&obj)), tolerance, &obj);
    }
}

/// Between frames too, where the shape of each curve shows.
fn check_against_ufbx(path: &Path) {
    let character = Character::load(path);
    let file = ufbx::load_memory(&std::fs::read(path).unwrap(), Default::default()).unwrap();
    let mut instance = character.rig.instance();
    for (index, clip) in character.scene.clips.iter().enumerate() {
        let take = file.anim_stacks.iter().find(|take| take.element.name == clip.name.as_str()).unwrap();
        for time in (0..37).map(|step| clip.start + (clip.end - clip.start) * (f64::from(step) + 0.3) / 37.0)
        {
            let pose = character.pose(index, Some(time));
            character.rig.evaluate(&pose, &mut instance, &mut [], &Backend::default()).unwrap();
            let theirs = ufbx::evaluate_scene(&file, &take.anim, time, Default::default()).unwrap();
            let mut nodes: Vec<_> = theirs.nodes.iter().filter(|node| !node.is_root).collect();
            nodes.sort_by_key(|node| node.element.element_id);
            let what = format!("{}, {} at {time}", path.display(), clip.name);
            for (node, ours) in nodes.into_iter().zip(instance.world_matrices()) {
                let probe = ufbx::Vec3 { x: 1.0, y: 2.0, z: 3.0 };
                let ufbx::Vec3 { x, y, z } = ufbx::transform_position(&node.node_to_world, probe);
                let found = ours.linear * Vec3::new(1.0, 2.0, 3.0) + ours.translation;
                let tolerance = 1e-5 * found.norm().max(ours.linear.norm());
                assert_points::<f64, f64>(&[found.into()], &[[x, y, z]], tolerance, &what);
            }
            for (channel, ours) in theirs.blend_channels.iter().zip(pose.shape_weights.iter().flatten()) {
                assert!((channel.weight - ours).abs() < 1e-5, "{what}: {ours}, not {}", channel.weight);
            }
        }
    }
}

#[test]
fn pivots_inherit_modes_layers_and_every_kind_of_key_match_ufbx() {
    check_against_ufbx(&repository("tests/data/formats/arm.fbx"));
}

#[test]
fn the_takes_of_public_files_match_ufbx() {
    let Some(folder) = external("data/fbx") else { return };
    for path in entries(&folder).iter().filter(|path| path.extension().is_some_and(|end| end == "fbx")) {
        check_against_ufbx(path);
    }
}

#[test]
fn what_an_fbx_states_is_recorded() {
    let character = Character::load(&repository("tests/data/formats/arm.fbx"));
    let scene = &character.scene;
    assert_eq!(character.warnings, [""; 0]);
    assert_eq!((scene.up, scene.metres_per_unit.map(|unit| unit as f32)), (Some(Axis::Z), Some(0.0254)));
    assert_eq!(character.joint_names(), ["shoulder", "elbow"]);
    let takes: Vec<_> = scene.clips.iter().map(|clip| (&*clip.name, clip.frame_count())).collect();
    assert_eq!(takes, [("plain", 49), ("layered", 49)]);

    let [_, arm] = &scene.meshes[..] else { panic!("there are two meshes") };
    assert_eq!(arm.faces.sizes, [4, 3]);
    assert_eq!(arm.uvs.as_ref().unwrap().corners, [0, 1, 2, 0, 0, 1, 2]);
    let in_betweens: Vec<_> = arm.shapes[0].targets.iter().map(|target| target.at_weight).collect();
    assert_eq!(
        (&*arm.shapes[0].name, arm.shapes[0].weight, &in_betweens[..]),
        ("bulge", 0.25, &[0.5, 1.0][..])
    );
    let Attachment::Skin(skin) = &arm.attachment else { panic!("the arm is skinned") };
    assert_eq!((skin.options.method, skin.options.convention), (Method::Blended, Convention::default()));
    assert_eq!(skin.weights.dqs_shares, [0.0, 0.0, 1.0, 0.25, 0.0]);
}

#[test]
fn a_geometric_transform_moves_the_mesh_alone() {
    let path = repository("tests/data/formats/arm.fbx");
    let character = Character::load(&path);
    let file = ufbx::load_memory(&std::fs::read(path).unwrap(), Default::default()).unwrap();
    let prop = file.nodes.iter().find(|node| node.element.name == "prop").unwrap();
    let placed = |&point| ufbx::transform_position(&prop.geometry_to_world, point);
    let expected: Vec<_> =
        prop.mesh.as_ref().unwrap().vertices.iter().map(placed).map(|p| [p.x, p.y, p.z]).collect();
    assert_points(&character.evaluate(&character.rig.pose()).meshes[0].points, &expected, 1e-5, "prop");
}

#[test]
fn a_skin_from_blender_keeps_blenders_dual_quaternions() {
    let scene = Character::load(&repository("tests/data/formats/blender.fbx")).scene;
    let Attachment::Skin(skin) = &scene.meshes[0].attachment else { panic!("the tube is skinned") };
    assert_eq!(skin.options.convention, Convention::Blender);
}
