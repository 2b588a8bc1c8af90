//! Skeletons that are no humanoids, and the keys that are no rotations.

use fastrand::Rng;
use myoform_core::clip::{Channel, Clip, Interpolation, Target, Times};
use myoform_core::math::{Quat, Vec3};
use myoform_core::scene::{Mesh, Scene};
use myoform_core::shapes::Shape;
use myoform_core::skeleton::Node;
use myoform_tests::random;
use myoform_tools::humanoid::recognise;

use super::figure::PLAIN;
use super::{node, play, unclean};

fn channel(target: Target, values: Vec<f32>) -> Channel {
    Channel { target, interpolation: Interpolation::Linear, times: Times::Listed(vec![0.0, 1.0]), values }
}

/// A dog with a humanoid's names for its legs. Its rump leaps and turns below a base that stays, its neck bends, and
/// its tail grows. With a seed, every joint gets random axes.
fn dog(size: f64, seed: Option<u64>) -> Scene {
    let mut joints = vec![("Base".to_owned(), None, [0.0; 3])];
    let mut chain = |top: usize, side: &str, bones: &[(&str, [f64; 3])]| {
        for (at, (name, offset)) in bones.iter().enumerate() {
            joints.push((
                format!("{side}{name}"),
                Some(if at == 0 { top } else { joints.len() - 1 }),
                *offset,
            ));
        }
    };
    chain(
        0,
        "",
        &[
            ("Rump", [0.0, 0.6, 0.0]),
            ("Chest", [0.0, 0.0, 0.6]),
            ("Neck", [0.0, 0.1, 0.1]),
            ("Head", [0.0, 0.1, 0.2]),
        ],
    );
    chain(1, "", &[("Tail1", [0.0, 0.0, -0.1]), ("Tail2", [0.0, 0.0, -0.2]), ("Tail3", [0.0, 0.0, -0.2])]);
    for (side, x) in [("Left", 0.1), ("Right", -0.1)] {
        let down = [0.0, -0.3, 0.0];
        chain(2, side, &[("UpperArm", [x, 0.0, 0.0]), ("ForeArm", down), ("Hand", down)]);
        chain(1, side, &[("Thigh", [x, 0.0, 0.0]), ("Shin", down), ("Foot", down)]);
    }
    let mut rng = seed.map(Rng::with_seed);
    let axes: Vec<_> = joints
        .iter()
        .map(|_| rng.as_mut().map(|rng| random::rotation(rng, 180.0)).unwrap_or_default())
        .collect();
    let above =
        |joint: usize| joints[joint].1.map_or(Quat::identity(), |parent: usize| axes[parent].inverse());
    let mut nodes = Vec::new();
    for (joint, (name, parent, offset)) in joints.iter().enumerate() {
        nodes.push(Node::joint(name, *parent, above(joint) * Vec3::from(*offset) * size));
        nodes[joint].transform.rotation.set(above(joint) * axes[joint]);
    }
    let turn = |joint: usize, by: Vec3| {
        let keys = [Vec3::zeros(), by].map(|by| {
            <[f32; 4]>::from((above(joint) * Quat::from_scaled_axis(by) * axes[joint]).coords.cast())
        });
        channel(Target::Quaternion(joint), keys.concat())
    };
    let leap = [[0.0, 0.6, 0.0], [0.5, 0.9, 2.0]]
        .map(|at| <[f32; 3]>::from((above(1) * Vec3::from(at) * size).cast()));
    let growth = channel(Target::Scale(5), [[1.0; 3], [2.0; 3]].concat());
    let channels = vec![
        turn(1, Vec3::y() * 0.7),
        turn(3, Vec3::x()),
        channel(Target::Translation(1), leap.concat()),
        growth,
    ];
    Scene { nodes, clips: vec![Clip { end: 1.0, channels, ..Clip::default() }], ..Scene::default() }
}

#[test]
fn a_creature_keeps_the_motions_travel_heading_and_scale_keys_however_it_faces() {
    let motion = dog(1.0, None);
    assert!(recognise(&motion).unwrap().is_none());
    for (seed, facing) in [(None, 0.0), (None, 3.0), (Some(1), 0.0), (Some(2), 1.5), (Some(3), 3.1)] {
        let mut character = dog(0.5, seed);
        character.nodes[0].pre_rotation = Quat::from_scaled_axis(Vec3::y() * facing);
        let (clip, report) = unclean(&character, &motion, Vec::new()).unwrap();
        assert!((report.scale - 0.5).abs() < 1e-9);
        for (found, truth) in
            play(&character, &clip).concat().iter().zip(play(&motion, &motion.clips[0]).concat())
        {
            assert!((found.translation - 0.5 * truth.translation).norm() < 1e-5, "{seed:?}, {facing}");
        }
    }
}

#[test]
fn a_creature_is_refused_a_motion_that_would_twist_it() {
    let error =
        |character: &Scene, motion: &Scene| unclean(character, motion, Vec::new()).unwrap_err().to_string();
    assert!(error(&dog(1.0, None), &PLAIN.scene()).contains("\"Tail2\""));
    let (mut crumpled, rng) = (dog(1.0, Some(4)), &mut Rng::with_seed(4));
    crumpled.nodes.iter_mut().for_each(|node| node.transform.rotation.set(random::rotation(rng, 180.0)));
    assert!(error(&crumpled, &dog(1.0, None)).contains("stored poses differ"));
}

#[test]
fn shape_weights_a_humanoids_scale_keys_and_its_tail_reach_the_character() {
    let with_shapes = |names: &[&str]| {
        let mut scene = PLAIN.scene();
        let shapes = names.iter().map(|&name| Shape { name: name.into(), ..Shape::default() }).collect();
        scene.meshes.push(Mesh { shapes, ..Mesh::default() });
        scene.nodes.push(Node::joint("Tail", Some(0), Vec3::x()));
        scene
    };
    let (character, mut motion) =
        (with_shapes(&["blink", "Smile"]), with_shapes(&["blendShape1.smile", "frown"]));
    let (head, tail) = (node(&motion, "head"), node(&motion, "Tail"));
    motion.clips[0].channels.extend([
        channel(Target::Shapes { mesh: 0, first: 0, count: 2 }, vec![0.0, 0.0, 0.8, 0.5]),
        channel(Target::Scale(head), vec![1.0, 1.0, 1.0, 1.0, 2.0, 3.0]),
        channel(Target::Quaternion(tail), vec![0.0, 0.0, 0.0, 1.0, 0.6, 0.0, 0.0, 0.8]),
    ]);
    let (mut clip, report) = unclean(&character, &motion, Vec::new()).unwrap();
    assert_eq!(
        clip.channels.pop().unwrap(),
        channel(Target::Shapes { mesh: 0, first: 1, count: 1 }, vec![0.0, 0.8])
    );
    assert!(report.notes[0].contains("\"frown\""), "{:?}", report.notes);
    motion.clips[0].channels.retain(|channel| !matches!(channel.target, Target::Shapes { .. }));
    for (found, truth) in play(&character, &clip).iter().zip(play(&motion, &motion.clips[0])) {
        assert!([head, tail].iter().all(|&node| (found[node].linear - truth[node].linear).amax() < 1e-3));
    }
}
