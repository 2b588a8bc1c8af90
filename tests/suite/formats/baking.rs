//! The writers of animation, read back.

use std::path::Path;

use myoform_core::Backend;
use myoform_core::math::Vec3;
use myoform_core::rig::{Instance, MeshOutput, Pose, Rig};
use myoform_core::scene::{Attachment, Axis, Scene};
use myoform_core::skeleton::NodeKind;
use myoform_core::skin::Method;
use myoform_formats::{
    Bake, Disk, Looks, load, load_joint_map, write_alembic, write_bvh, write_glb, write_pc2,
};
use myoform_tests::data::{assert_points, entries, external};
use myoform_tests::exercise::folder;
use myoform_tests::generate;

use super::{assert_refused, clean, fixture, read};

fn at(scene: &Scene, time: f64, adjust: impl Fn(&mut Pose)) -> (Instance, Vec<MeshOutput>) {
    let rig = Rig::new(scene).unwrap();
    let (mut pose, mut instance, mut meshes) = (rig.pose(), rig.instance(), rig.outputs());
    scene.clips.first().into_iter().for_each(|clip| rig.sample(0, clip.start + time, &mut pose).unwrap());
    adjust(&mut pose);
    rig.evaluate(&pose, &mut instance, &mut meshes, &Backend::default()).unwrap();
    (instance, meshes)
}

fn baked<T>(scene: &Scene, write: impl FnOnce(&mut Vec<u8>, Bake) -> std::io::Result<T>) -> (Vec<u8>, T) {
    let (rig, backend, mut bytes) = (Rig::new(scene).unwrap(), Backend::default(), Vec::new());
    let outcome =
        write(&mut bytes, Bake::new(scene, &rig, (!scene.clips.is_empty()).then_some(0), &backend)).unwrap();
    (bytes, outcome)
}

#[test]
fn a_glb_holds_combinations_in_betweens_loose_vertices_and_other_units() {
    let mut scene = generate::character(25, 300, Method::Linear);
    (scene.metres_per_unit, scene.up) = (Some(0.01), Some(Axis::Z));
    let between =
        myoform_core::shapes::Target { at_weight: 0.4, ..scene.meshes[0].shapes[1].targets[0].clone() };
    scene.meshes[0].shapes[0].targets.push(between);
    let Attachment::Skin(skin) = &mut scene.meshes[0].attachment else { unreachable!() };
    skin.weights.influences[..skin.weights.ends[0]].iter_mut().for_each(|influence| influence.weight = 0.0);
    skin.joints[3].node = 2;
    let slide = |frame: usize, pose: &mut Pose| pose.sliders.fill(frame as f64 / 30.0);
    let (bytes, losses) = baked(&scene, |out, bake| {
        let (mut bake, adjust) = (bake, |frame, pose: &mut Pose| {
            slide(frame, pose);
            Ok(())
        });
        bake.adjust = &adjust;
        write_glb(out, &bake, &Looks::default())
    });
    let back = clean(read("a.glb", bytes));
    assert!(losses.is_empty() && back.meshes[0].shapes[1].name == "open@0.4");
    for frame in [0, 7, 20, 30] {
        let time = frame as f64 / 30.0;
        let expected = at(&scene, time, |pose| slide(frame, pose)).1.remove(0).points;
        let converted: Vec<_> =
            expected.iter().map(|&[x, y, z]| [x, z, -y].map(|length| length * 0.01)).collect();
        assert_points(&at(&back, time, |_| {}).1[0].points, &converted, 2e-7, "points");
    }
    let losses = baked(&generate::character(12, 40, Method::DualQuaternion), |out, bake| {
        write_glb(out, &bake, &Looks::default())
    })
    .1;
    assert_eq!(losses, ["dual-quaternion skinning"]);
}

#[test]
fn every_public_character_comes_back_from_a_glb_or_is_said_to_differ() {
    let Some(data) = external("data") else { return };
    let is_character =
        |path: &&std::path::PathBuf| path.extension().is_some_and(|found| found == "glb" || found == "fbx");
    let mut exact = 0;
    for path in [entries(&data.join("gltf")), entries(&data.join("fbx"))].concat().iter().filter(is_character)
    {
        let scene = Scene { metres_per_unit: None, up: None, ..load(path, &Disk).unwrap().content };
        let (bytes, losses) = baked(&scene, |out, bake| write_glb(out, &bake, &Looks::default()));
        let time =
            scene.clips.first().map_or(0.0, |clip| clip.time_of_frame(clip.frame_count() / 2) - clip.start);
        let found = at(&clean(read("a.glb", bytes)), time, |_| {}).1;
        for expected in at(&scene, time, |_| {}).1.iter().filter(|_| losses.is_empty()) {
            let size = expected.points.as_flattened().iter().fold(0.0, |size: f32, x| size.max(x.abs()));
            let is_same = |found: &MeshOutput| {
                let mut pairs = found.points.as_flattened().iter().zip(expected.points.as_flattened());
                found.points.len() >= expected.points.len()
                    && pairs.all(|(a, b)| (a - b).abs() <= 2e-5 * size)
            };
            assert!(found.iter().any(is_same), "{}", path.display());
        }
        exact += usize::from(losses.is_empty());
    }
    assert!(exact >= 18, "{exact}");
}

#[test]
fn a_bvh_puts_every_joint_where_it_was() {
    let mut scene = generate::character(25, 10, Method::Linear);
    scene.nodes[4].kind = NodeKind::Other;
    scene.nodes[6].transform.scale = Vec3::new(1.0, 2.0, 0.5);
    scene.nodes[12].parent = None;
    [scene.nodes[1].name, scene.nodes[2].name] = ["left {arm}".into(), "left__arm_".into()];
    let back = clean(read("a.bvh", baked(&scene, |out, bake| write_bvh(out, &bake)).0));
    let names: Vec<_> = back.nodes.iter().take(4).map(|node| &node.name).collect();
    assert_eq!(names, ["Root", "joint0", "left__arm_", "left__arm__3"]);
    for time in [0.0, 0.5, 1.0] {
        let (expected, found) = (at(&scene, time, |_| {}).0, at(&back, time, |_| {}).0);
        for joint in (3..25).filter(|&joint| joint != 4) {
            let counterpart =
                back.nodes.iter().position(|node| node.name == scene.nodes[joint].name).unwrap();
            assert!(
                (found.world_matrices()[counterpart].translation
                    - expected.world_matrices()[joint].translation)
                    .norm()
                    < 1e-5
            );
        }
    }
}

#[test]
fn a_pc2_holds_its_frames_points() {
    let scene = generate::character(12, 50, Method::DualQuaternion);
    let (bytes, ()) = baked(&scene, |out, mut bake| {
        bake.frames = 6..9;
        write_pc2(out, &bake)
    });
    let words = [1, 50, 6_f32.to_bits(), 1_f32.to_bits(), 3].map(u32::to_le_bytes);
    assert_eq!(bytes[..32], [b"POINTCACHE2\0", words.as_flattened()].concat());
    let expected =
        (6..9).flat_map(|frame| at(&scene, scene.clips[0].time_of_frame(frame), |_| {}).1.remove(0).points);
    assert_eq!(bytes[32..], expected.flatten().flat_map(f32::to_le_bytes).collect::<Vec<_>>());
}

#[test]
fn a_cache_takes_no_more_memory_for_more_frames() {
    let mut scene = generate::character(12, 50, Method::Linear);
    scene.clips[0].end = 100.0;
    for write in [write_pc2, write_alembic] {
        let peaks = [10, 3000].map(|count| {
            let measure = |_: &mut _, mut bake: Bake| {
                bake.frames = 0..count;
                Ok(allocation_counter::measure(|| write(&mut std::io::sink(), &bake).unwrap()).bytes_max)
            };
            baked(&scene, measure).1
        });
        assert_eq!(peaks[0], peaks[1]);
    }
}

#[test]
fn a_joint_map_takes_names_indices_and_null() {
    let nodes = clean(read("arm.bvh", fixture("arm.bvh"))).nodes;
    let map = |joints: &str| {
        let text = format!("{{\"format\": \"myoform-map-1\", \"joints\": {{{joints}}}}}");
        load_joint_map(Path::new("map.json"), &folder("map.json", text), &nodes, &nodes)
    };
    let [first, second] = [0, 1].map(|node| &nodes[node].name);
    assert_eq!(
        clean(map(&format!("\"{first}\": \"{second}\", \"1\": null, \"2\": 0,"))),
        [(0, Some(1)), (1, None), (2, Some(0))]
    );
    assert_refused(map("\"tail\": 0"), &["map.json", "the character has no node named \"tail\""]);
    assert_refused(map("\"0\": \"tail\""), &["joints.0", "the motion has no node named \"tail\""]);
}
