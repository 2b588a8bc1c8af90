use fastrand::Rng;
use myoform_core::Backend;
use myoform_core::clip::{Channel, Interpolation, Target};
use myoform_core::math::{Affine, Quat, Vec3};
use myoform_core::play::{Animation, Layer, Options, Player};
use myoform_core::rig::Rig;
use myoform_core::scene::{Attachment, Axis, Placement, Scene};
use myoform_core::skeleton::{Inherit, Matrix, Node, NodeKind, RotateOrder, Rotation};
use myoform_core::skin::Method;
use myoform_formats::{Disk, load};
use myoform_kernels::pose::Layout;
use myoform_tests::{backends, data, generate, random};

use super::{channel, clip, compiled, distance, exact, played, with_pose};

fn assert_follows(scene: &Scene, index: usize, tolerance: f64, radius: f64) -> Animation {
    let (rig, player, clip) = (Rig::new(scene).unwrap(), Player::new(scene).unwrap(), &scene.clips[index]);
    let (animation, rng) = (compiled(&player, scene, index, tolerance), &mut Rng::with_seed(1));
    assert!(animation.error() <= tolerance && animation.warnings().is_empty(), "{:?}", animation.warnings());
    for fraction in (0..200).map(|_| rng.f64()).chain([0.0, 1.0]) {
        let time = fraction * animation.duration();
        let error =
            distance(&played(&player, &animation, time), &exact(&rig, index, clip.start + time), radius);
        assert!(error <= tolerance, "{error} at {time} s");
    }
    animation
}

#[test]
fn a_clip_keeps_its_tolerance_at_any_time_and_a_looser_one_takes_fewer_keys() {
    let scene = generate::character(37, 200, Method::Linear);
    let [tight, loose] = [1e-5, 1e-2].map(|tolerance| assert_follows(&scene, 0, tolerance, 0.5).key_count());
    assert!(loose < tight, "{loose} and {tight}");
}

#[test]
fn real_clips_keep_their_tolerance() {
    for (file, tolerance) in
        [("gltf/CesiumMan.glb", 1e-3), ("bvh/cmu_jumping_jacks.bvh", 0.02), ("characters/pab_run.fbx", 0.1)]
    {
        let Some(path) = data::external(&format!("data/{file}")) else { return };
        assert_follows(&load(&path, &Disk).unwrap().content, 0, tolerance, 0.0);
    }
}

#[test]
fn pivots_orients_matrices_and_scale_compensation_are_folded_in() {
    let rng = &mut Rng::with_seed(2);
    for _ in 0..20 {
        let mut scene = Scene { clips: vec![clip(1.0, Vec::new())], ..Scene::default() };
        for index in 0..12 {
            // Parents follow their children.
            let mut node = Node::joint(
                format!("{index}"),
                (index < 11).then(|| rng.usize(index + 1..12)),
                random::vector(rng, 0.3),
            );
            (node.pre_rotation, node.post_rotation) =
                (random::rotation(rng, 180.0), random::rotation(rng, 180.0));
            (node.pivots.rotation_pivot, node.pivots.scale_pivot) =
                (random::vector(rng, 0.1), random::vector(rng, 0.1));
            node.inherit =
                rng.choice([Inherit::Full, Inherit::IgnoreParentScale, Inherit::Componentwise]).unwrap();
            node.transform.rotation =
                Rotation::Euler { angles: Vec3::zeros(), order: rng.choice(RotateOrder::ALL).unwrap() };
            let (sheared, kind) = (generate::matrices(rng, 2, 90.0, 0.2), rng.u8(..10));
            let mut keys = |offset: f64, extent| {
                [(); 3].map(|()| random::vector(rng, extent).add_scalar(offset).cast().into())
            };
            match kind {
                0 => node.transform.matrix = Some(Matrix::Local(sheared[0])),
                1 => node.transform.matrix = Some(Matrix::Local(sheared[1])),
                2 => node.transform.matrix = Some(Matrix::World(sheared[1])),
                _ => scene.clips[0].channels.extend([
                    channel::<3>(Target::Angles(index), 1.0, &keys(0.0, 0.5)),
                    channel::<3>(Target::Scale(index), 1.0, &keys(1.0, 0.2)),
                ]),
            }
            scene.nodes.push(node);
        }
        let animation = assert_follows(&scene, 0, 1e-3, 0.0);

        let (rig, player) = (Rig::new(&scene).unwrap(), Player::new(&scene).unwrap());
        let (mut pose, mut instance, animation) =
            (rig.pose(), rig.instance(), compiled(&player, &scene, 0, animation.error()));
        pose.nodes = with_pose(&player, None, &[Layer::new(&animation, 0.3)], &Backend::default(), |posed| {
            posed.transforms().collect()
        });
        rig.evaluate(&pose, &mut instance, &mut [], &Backend::default()).unwrap();
        assert!(distance(instance.world_matrices(), &played(&player, &animation, 0.3), 1.0) < 1e-5);
    }
}

#[test]
fn steps_stay_steps_and_a_hold_takes_no_keys() {
    let steps = Channel {
        interpolation: Interpolation::Step,
        ..channel(Target::Translation(0), 0.3, &[[0.0; 3], [1.0; 3], [1.0; 3], [5.0; 3]])
    };
    let scene =
        Scene { nodes: vec![Node::default()], clips: vec![clip(0.3, vec![steps])], ..Scene::default() };
    let player = Player::new(&scene).unwrap();
    let animation = compiled(&player, &scene, 0, 1e-3);
    for (time, expected) in
        [(-1.0, 0.0), (0.099_999, 0.0), (0.1, 1.0), (0.299_999, 1.0), (0.3, 5.0), (9.0, 5.0)]
    {
        assert_eq!(played(&player, &animation, time)[0].translation.x, expected, "at {time}");
    }
    assert!(animation.key_count() <= 6, "{}", animation.key_count());
}

#[test]
fn skin_matrices_are_the_rigs_in_both_layouts_and_leave_the_gaps_alone() {
    let mut scene = generate::character(21, 50, Method::Linear);
    for placement in [None, Some(Placement { node: 4, inverse_bind: Affine::from_translation(Vec3::x()) })] {
        let Attachment::Skin(skin) = &mut scene.meshes[0].attachment else { unreachable!() };
        skin.placement = placement;
        let (rig, player) = (Rig::new(&scene).unwrap(), Player::new(&scene).unwrap());
        let (mut pose, mut instance, animation) =
            (rig.pose(), rig.instance(), compiled(&player, &scene, 0, 1e-3));
        rig.sample(0, 0.0, &mut pose).unwrap();
        rig.evaluate(&pose, &mut instance, &mut [], &Backend::default()).unwrap();
        for (backend, layout) in
            backends().flat_map(|backend| [(backend.serial(), Layout::Rows), (backend, Layout::Columns)])
        {
            let mut output = [[7.0; 19]; 21];
            with_pose(&player, None, &[Layer::new(&animation, 0.0)], &backend, |posed| {
                posed.palette(Some(0)).unwrap().write(output.as_flattened_mut(), 19, layout);
            });
            for (found, matrix) in output.iter().zip(rig.skin_matrices(0, &instance).unwrap()) {
                let rows = [&matrix.to_rows()[..], &[[0.0, 0.0, 0.0, 1.0]]].concat();
                let expected = |at: usize| match layout {
                    Layout::Rows if at < 12 => rows[at / 4][at % 4],
                    Layout::Columns if at < 16 => rows[at % 4][at / 4],
                    _ => 7.0,
                };
                assert!(
                    (0..19).all(|at| (f64::from(found[at]) - expected(at)).abs() < 1e-5),
                    "{layout:?}: {found:?}"
                );
            }
        }
    }
}

#[test]
fn clips_alone_bind_by_name_in_any_order() {
    let mut scene = generate::character(20, 50, Method::Linear);
    scene.clips[0].channels.push(channel(Target::Slider(1), 1.0, &[[0.0], [1.0]]));
    scene.clips[0].channels.push(channel(
        Target::Shapes { mesh: 0, first: 2, count: 1 },
        1.0,
        &[[0.0], [-2.0]],
    ));
    let (mut alone, player) = (scene.clips_alone(), Player::new(&scene).unwrap());
    alone.nodes.reverse();
    alone.nodes.iter_mut().for_each(|node| node.parent = node.parent.map(|parent| 19 - parent));
    for channel in &mut alone.clips[0].channels {
        if let Target::Quaternion(node) = &mut channel.target {
            *node = 19 - *node;
        }
    }
    let animation = compiled(&player, &alone, 0, 1e-4);
    assert!(
        distance(&played(&player, &animation, 0.25), &exact(&Rig::new(&scene).unwrap(), 0, 0.25), 0.1) < 1e-4
    );
    let values = with_pose(&player, None, &[Layer::new(&animation, 0.25)], &Backend::default(), |posed| {
        posed.values().to_vec()
    });
    assert!(
        values.iter().zip([0.0, 0.25, 0.0, 0.0, -0.5, 0.0, 0.0]).all(|(a, b)| (a - b).abs() < 1e-6),
        "{values:?}"
    );
}

#[test]
fn a_clip_of_another_skeleton_is_refused_or_warned_of() {
    let scene = generate::character(12, 50, Method::Linear);
    let outcome = |change: &dyn Fn(&mut Scene)| {
        let mut other = scene.clips_alone();
        change(&mut other);
        let compiled = Animation::new(&Player::new(&scene).unwrap(), &other, 0, &Options::default());
        compiled.map_or_else(
            |error| format!("error {error}"),
            |animation| format!("warning {:?}", animation.warnings()),
        )
    };
    let under_a_turned_group = |other: &mut Scene| {
        other.nodes[0].parent = Some(12);
        other.nodes.push(Node { pre_rotation: Quat::from_scaled_axis(Vec3::x()), ..Node::default() });
    };
    let roll_a_bone =
        |other: &mut Scene| other.nodes[4].transform.rotation.set(Quat::from_scaled_axis(Vec3::y() * 1.5));
    let shear = channel(Target::Matrix(3), 1.0, &[[1., 0.5, 0., 0., 0., 1., 0., 0., 0., 0., 1., 0.]]);
    type Change<'a> = &'a dyn Fn(&mut Scene);
    let cases: [(Change, _, _); 8] = [
        (&|other| other.nodes.iter_mut().for_each(|node| node.name.insert(0, 'x')), "error", "has none"),
        (&|other| other.nodes[5].parent = Some(2), "error", "another parent"),
        (&under_a_turned_group, "error", "turned or scaled"),
        (&|other| other.metres_per_unit = Some(0.01), "error", "units"),
        (&|other| other.clips[0].channels.push(shear.clone()), "error", "sheared"),
        (&|other| other.nodes[11].name = "tail".into(), "warning", "tail"),
        (&|other| other.nodes[4].transform.translation = Vec3::z(), "warning", "other lengths"),
        (&roll_a_bone, "warning", "joint4"),
    ];
    for (change, kind, phrase) in cases {
        let said = outcome(change);
        assert!(said.starts_with(kind) && said.contains(phrase), "{said}");
    }
}

#[test]
fn a_clip_for_another_up_axis_plays_only_where_its_keys_mean_the_same() {
    let scene = Scene { up: Some(Axis::Z), ..generate::character(12, 50, Method::Linear) };
    let player = Player::new(&scene).unwrap();
    let y_up = Scene { up: Some(Axis::Y), ..scene.clips_alone() };
    let error = Animation::new(&player, &y_up, 0, &Options::default()).err().unwrap();
    assert!(error.to_string().contains("another up axis"), "{error}");

    // As exporters convert a figure: under a group that turns z into y.
    let mut converted = y_up.clone();
    converted.nodes[0].parent = Some(12);
    let pre_rotation = Quat::from_scaled_axis(Vec3::x() * -std::f64::consts::FRAC_PI_2);
    converted.nodes.push(Node { kind: NodeKind::Other, pre_rotation, ..Node::default() });
    let animation = compiled(&player, &converted, 0, 1e-5);
    let expected = exact(&Rig::new(&scene).unwrap(), 0, 0.25);
    assert!(distance(&played(&player, &animation, 0.25), &expected, 0.1) < 1e-4);

    let mut limbs_alone = y_up;
    limbs_alone.clips[0]
        .channels
        .retain(|own| matches!(own.target, Target::Quaternion(1..) | Target::Angles(1..)));
    assert!(!limbs_alone.clips[0].channels.is_empty());
    assert!(compiled(&player, &limbs_alone, 0, 1e-5).warnings().is_empty());
}

#[test]
fn a_camera_far_away_costs_no_keys() {
    let mut scene = generate::character(20, 1, Method::Linear);
    let keys = |scene: &Scene| compiled(&Player::new(scene).unwrap(), scene, 0, 1e-4).key_count();
    let alone = keys(&scene);
    scene.nodes.push(Node { kind: NodeKind::Other, ..Node::joint("camera", None, Vec3::x() * 300.0) });
    assert_eq!(keys(&scene), alone);
}

#[test]
fn groups_above_the_joints_count_by_their_frames_and_not_by_their_names() {
    let under = |groups: &[(&str, f64)]| {
        let mut scene = generate::character(12, 5, Method::Linear);
        for (ordinal, &(name, angle)) in groups.iter().enumerate() {
            scene.nodes[if ordinal == 0 { 0 } else { 11 + ordinal }].parent = Some(12 + ordinal);
            let pre_rotation = Quat::from_scaled_axis(Vec3::x() * angle);
            scene.nodes.push(Node {
                name: name.into(),
                kind: NodeKind::Other,
                pre_rotation,
                ..Node::default()
            });
        }
        scene
    };
    let player = Player::new(&under(&[("Armature", 0.0)])).unwrap();
    let bind = |groups| Animation::new(&player, &under(groups), 0, &Options::default()).map(drop);
    assert!(bind(&[("Armature", 1.5)]).unwrap_err().cause.contains("turned"));
    assert_eq!(bind(&[("Root", -1.5), ("Armature", 1.5)]), Ok(()));
}

#[test]
fn a_shape_of_a_mesh_that_the_rig_lacks_binds_on_every_mesh() {
    let mut scene = generate::character(12, 5, Method::Linear);
    scene.clips[0].channels = vec![channel(Target::Shapes { mesh: 0, first: 1, count: 1 }, 1.0, &[[0.5]])];
    let clips = scene.clips_alone();
    scene.meshes[0].name = "another".into();
    scene.meshes.push(scene.meshes[0].clone());
    let player = Player::new(&scene).unwrap();
    let animation = compiled(&player, &clips, 0, 1e-3);
    with_pose(&player, None, &[Layer::new(&animation, 0.0)], &Backend::default(), |posed| {
        assert_eq!([0, 1].map(|mesh| posed.shape_weights(mesh).unwrap()[..3].to_vec()), [[0.0, 0.5, 0.0]; 2]);
    });
}
