//! A level of detail must equal the whole rig with the excluded parts at rest.

use fastrand::Rng;
use myoform_core::rig::{Instance, MeshOutput, Pose, Rig};
use myoform_core::scene::{Level, Scene, Stage};
use myoform_core::skin::Method;
use myoform_core::{Backend, ik};
use myoform_formats::{Disk, load};
use myoform_tests::data::{assert_points, repository};
use myoform_tests::{generate, random};

fn character(level: Level) -> Scene {
    let mut scene = generate::character(30, 300, Method::Linear);
    scene.meshes.push(scene.meshes[0].clone());
    Scene { levels: vec![level], ..scene }
}

fn busy_pose(rig: &Rig, level: Option<usize>) -> Pose {
    let mut pose = rig.pose();
    rig.sample(0, 0.3, &mut pose).unwrap();
    (pose.level, pose.sliders) = (level, vec![0.6, 0.8]);
    pose.shape_weights.iter_mut().for_each(|weights| weights.fill(0.1));
    pose
}

fn evaluate(rig: &Rig, pose: &Pose) -> (Instance, Vec<MeshOutput>) {
    let (mut instance, mut meshes) = (rig.instance(), rig.outputs());
    // Nothing may be left over from the whole rig.
    rig.evaluate(&busy_pose(rig, None), &mut instance, &mut [], &Backend::default()).unwrap();
    rig.evaluate(pose, &mut instance, &mut meshes, &Backend::default()).unwrap();
    (instance, meshes)
}

#[test]
fn excluded_nodes_ride_on_their_parents_and_excluded_meshes_are_untouched() {
    let level =
        Level { nodes: Some(vec![12]), meshes: Some(vec![1]), skipped: vec![Stage::Ik], ..Level::default() };
    let rig = Rig::new(&character(level)).unwrap();
    let mut at_rest = busy_pose(&rig, None);
    for node in (0..30).filter(|node| ![0, 1, 2, 12].contains(node)) {
        at_rest.nodes[node] = rig.pose().nodes[node];
    }
    let (instance, meshes) = evaluate(&rig, &busy_pose(&rig, Some(0)));
    assert_eq!(instance.locals(), at_rest.nodes);
    assert_points(&meshes[1].points, &evaluate(&rig, &at_rest).1[1].points, 1e-6, "points");
    assert!(meshes[0] == rig.outputs()[0]);

    let mut sampled = busy_pose(&rig, Some(0));
    rig.sample(0, 0.3, &mut sampled).unwrap();
    assert_eq!(sampled.nodes, at_rest.nodes);
}

#[test]
fn ik_keeps_the_chains_of_its_handles_unless_it_is_skipped() {
    let goal = [0.3, 1.0, 0.2].into();
    for (skipped, reaches) in [(vec![], true), (vec![Stage::Ik], false), (vec![Stage::Fk], false)] {
        let rig = Rig::new(&character(Level { nodes: Some(vec![]), skipped, ..Level::default() })).unwrap();
        let mut pose = busy_pose(&rig, Some(0));
        pose.goals[0] = ik::Goal::at(goal);
        let hand = evaluate(&rig, &pose).0.world_matrices()[9].translation;
        assert_eq!((hand - goal).norm() < 1e-3, reaches);
    }
}

#[test]
fn skipped_stages_do_nothing() {
    let skipping = |skipped: &[Stage]| {
        let rig = Rig::new(&character(Level { skipped: skipped.into(), ..Level::default() })).unwrap();
        (evaluate(&rig, &busy_pose(&rig, Some(0))), rig.outputs())
    };
    let ((instance, _), _) = skipping(&[Stage::Simplex]);
    assert_eq!(
        (&instance.shape_weights()[0][..], instance.simplex_weights()),
        (&[0.1; 5][..], &[0.0; 6][..])
    );
    let ((instance, meshes), rest) = skipping(&[Stage::Shapes, Stage::Skin]);
    assert_eq!(instance.shape_weights()[0], [0.0; 5]);
    assert!(meshes == rest);
}

#[test]
fn kept_shapes_keep_their_weights_and_the_others_get_none() {
    let rig = Rig::new(&character(Level { shapes: Some(vec!["both".into()]), ..Level::default() })).unwrap();
    assert_eq!(
        evaluate(&rig, &busy_pose(&rig, Some(0))).0.shape_weights()[1],
        [0.0, 0.0, 0.1 + 0.6, 0.0, 0.0]
    );

    // This definition has in-betweens, floaters that share spaces, and traversals.
    let mut scene = load(&repository("tests/data/simplex/rig.json"), &Disk).unwrap().content;
    let shapes = scene.simplex.clone().unwrap().shapes;
    let rng = &mut Rng::with_seed(1);
    for _ in 0..30 {
        let kept: Vec<_> =
            shapes.iter().map(|shape| shape.name.clone()).filter(|_| rng.u8(..3) == 0).collect();
        scene.levels = vec![Level { shapes: Some(kept.clone()), ..Level::default() }];
        let rig = Rig::new(&scene).unwrap();
        let (mut pose, mut instance) = (rig.pose(), rig.instance());
        for _ in 0..30 {
            pose.sliders.fill_with(|| random::between(rng, -0.5, 1.0));
            let [whole, reduced] = [None, Some(0)].map(|level| {
                pose.level = level;
                rig.evaluate(&pose, &mut instance, &mut [], &Backend::default()).unwrap();
                instance.simplex_weights().to_vec()
            });
            for ((shape, whole), reduced) in shapes.iter().zip(whole).zip(reduced) {
                let expected = if kept.contains(&shape.name) { whole } else { 0.0 };
                assert!((reduced - expected).abs() < 1e-12, "{}: {reduced}, not {expected}", shape.name);
            }
        }
    }
}

#[test]
fn switching_level_allocates_nothing() {
    let level = Level { nodes: Some(vec![3]), shapes: Some(vec!["open".into()]), ..Level::default() };
    let rig = Rig::new(&character(level)).unwrap();
    let (mut pose, mut instance, mut meshes) = (rig.pose(), rig.instance(), rig.outputs());
    let counts = allocation_counter::measure(|| {
        for level in [Some(0), None, Some(0)] {
            pose.level = level;
            rig.sample(0, 0.5, &mut pose).unwrap();
            rig.evaluate(&pose, &mut instance, &mut meshes, &Backend::default()).unwrap();
        }
    });
    assert_eq!(counts.count_total, 0);
}

#[test]
fn what_a_level_names_must_exist() {
    let far = || Level { name: "far".into(), ..Level::default() };
    for (level, place) in [
        (Level { meshes: Some(vec![2]), ..far() }, "mesh 2"),
        (Level { nodes: Some(vec![30]), ..far() }, "node 30"),
        (Level { shapes: Some(vec!["frown".into()]), ..far() }, "shape \"frown\""),
    ] {
        assert_eq!(Rig::new(&character(level)).unwrap_err().place, format!("level 0 \"far\", {place}"));
    }
    let rig = Rig::new(&character(far())).unwrap();
    let error = rig.evaluate(&busy_pose(&rig, Some(1)), &mut rig.instance(), &mut [], &Backend::default());
    assert_eq!(error.unwrap_err().place, "level 1");
}
