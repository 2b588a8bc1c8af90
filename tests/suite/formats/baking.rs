//! The writers of animation, read back.

use std::path::Path;

use myoform_core::Backend;
use myoform_core::clip::{Channel, Clip, Interpolation, Property, Target, Times};
use myoform_core::math::Vec3;
use myoform_core::rig::{Instance, MeshOutput, Pose, Rig};
use myoform_core::scene::{Attachment, Axis, Scene};
use myoform_core::skeleton::NodeKind;
use myoform_core::skin::Method;
use myoform_formats::{Bake, load_joint_map, write_alembic, write_bvh, write_glb, write_pc2};
use myoform_tests::data::assert_points;
use myoform_tests::exercise::folder;
use myoform_tests::generate;

use super::{assert_refused, clean, fixture, read};

pub(super) fn at(scene: &Scene, time: f64, adjust: impl Fn(&mut Pose)) -> (Instance, Vec<MeshOutput>) {
    let rig = Rig::new(scene).unwrap();
    let (mut pose, mut instance, mut meshes) = (rig.pose(), rig.instance(), rig.outputs());
    scene.clips.first().into_iter().for_each(|_| rig.sample(0, time, &mut pose).unwrap());
    adjust(&mut pose);
    rig.evaluate(&pose, &mut instance, &mut meshes, &Backend::default()).unwrap();
    (instance, meshes)
}

pub(super) fn baked<T>(
    scene: &Scene,
    write: impl FnOnce(&mut Vec<u8>, Bake) -> std::io::Result<T>,
) -> (Vec<u8>, T) {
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
        bake.adjust = Some(&adjust);
        write_glb(out, &[bake])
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
    let losses =
        baked(&generate::character(12, 40, Method::DualQuaternion), |out, bake| write_glb(out, &[bake])).1;
    assert!(
        matches!(&losses[..], [only] if only.contains("glTF has no dual-quaternion skinning,")),
        "{losses:?}"
    );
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
fn a_pc2_holds_its_frames_points_of_the_meshes_that_are_shown() {
    let mut scene = generate::character(12, 50, Method::DualQuaternion);
    scene.meshes.push(myoform_core::scene::Mesh { is_hidden: true, ..scene.meshes[0].clone() });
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
fn a_cache_starts_when_its_clip_does() {
    let mut scene = generate::character(12, 50, Method::Linear);
    (scene.clips[0].start, scene.clips[0].end, scene.clips[0].frame_time) = (2.0, 3.0, Some(0.04));
    assert_eq!(baked(&scene, |out, bake| write_pc2(out, &bake)).0[20..24], 50_f32.to_le_bytes());
    let sampling =
        [&26_u32.to_le_bytes()[..], &0.04_f64.to_le_bytes(), &1_u32.to_le_bytes(), &2_f64.to_le_bytes()]
            .concat();
    let archive = baked(&scene, |out, bake| write_alembic(out, &bake)).0;
    assert!(archive.windows(sampling.len()).any(|bytes| bytes == sampling));
}

#[test]
fn an_alembic_cache_solves_each_frame_once_for_all_its_meshes() {
    let mut scene = generate::character(12, 50, Method::Linear);
    scene.meshes = vec![scene.meshes[0].clone(); 5];
    let solves = std::cell::Cell::new(0);
    baked(&scene, |out, bake| {
        let (mut bake, count) = (bake, |_, _: &mut Pose| {
            solves.set(solves.get() + 1);
            Ok(())
        });
        bake.adjust = Some(&count);
        write_alembic(out, &bake)
    });
    assert_eq!(solves.get(), scene.clips[0].frame_count());
}

#[test]
fn a_bvh_keeps_turning_past_half_a_turn_and_at_a_scale_of_zero() {
    let mut scene = clean(read("arm.bvh", fixture("arm.bvh")));
    let keyed = |target, values| Channel {
        target,
        interpolation: Interpolation::Linear,
        times: Times::Listed(vec![0.0, 2.0]),
        values,
    };
    let turn = keyed(
        Target::Component { node: 0, property: Property::Angles, axis: 1 },
        vec![0.0, 600_f32.to_radians()],
    );
    scene.clips = vec![Clip {
        end: 2.0,
        channels: vec![turn, keyed(Target::Scale(0), vec![0.0; 6])],
        ..Clip::default()
    }];
    let turns = |first: usize| {
        let (text, ()) = baked(&scene, |out, mut bake| {
            bake.frames.start = first;
            write_bvh(out, &bake)
        });
        let text = String::from_utf8(text).unwrap();
        let rows = text.lines().skip_while(|line| !line.starts_with("Frame Time")).skip(1);
        rows.map(|row| row.split(' ').nth(5).unwrap().parse::<f64>().unwrap().round()).collect::<Vec<_>>()
    };
    assert_eq!(turns(0), Vec::from_iter((0..=60).map(|frame| f64::from(10 * frame))));
    assert_eq!(turns(50), turns(0)[50..]);
}

#[test]
fn bvh_positions_that_are_relative_to_their_offsets_are_added() {
    let length = |position: f64| {
        let text = format!(
            "HIERARCHY ROOT a {{ OFFSET 0 0 0 CHANNELS 1 Zrotation JOINT b {{ OFFSET 0 2 0 \
             CHANNELS 3 Xposition Yposition Zposition }} }} MOTION Frames: 1 Frame Time: 1\n0 0 {position} 0\n"
        );
        let loaded = read("a.bvh", text).unwrap();
        (at(&loaded.content, 0.0, |_| {}).0.world_matrices()[1].translation.y, loaded.warnings.len())
    };
    assert_eq!([length(0.125), length(1.5)], [(2.125, 1), (1.5, 0)]);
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

#[test]
fn alembic_caches_that_differ_in_one_point_have_different_hashes() {
    let hash = |shift: f32| {
        let mut scene = generate::character(12, 50, Method::Linear);
        scene.meshes[0].points[7][0] += shift;
        let file = baked(&scene, |out, bake| write_alembic(out, &bake)).0;
        let word =
            |at: usize| u64::from_le_bytes(file[at..at + 8].try_into().unwrap()) as usize & (usize::MAX >> 1);
        // The top object is the root's third child, and its own last child ends with the hash of all below it.
        let top = word(word(8) + 24);
        let headers = word(top + 8 * word(top));
        file[headers + 8 + word(headers) - 16..][..16].to_vec()
    };
    assert!(hash(0.0) == hash(0.0) && hash(0.0) != hash(0.01));
}
