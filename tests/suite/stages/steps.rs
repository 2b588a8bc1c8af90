//! The list of steps that a rig compiles to, and what a pose can change without compiling again.

use myoform_core::Backend;
use myoform_core::ik::{Goal, History, Mode, Request, Solver};
use myoform_core::mush::Mush;
use myoform_core::rig::{MeshOutput, Pose, Rig};
use myoform_core::scene::{Attachment, Level, Scene, Stage};
use myoform_core::skeleton::Skeleton;
use myoform_core::skin::{Convention, Method, Options};
use myoform_kernels::InstructionSet;
use myoform_tests::generate;

fn busy_pose(rig: &Rig) -> Pose {
    let mut pose = rig.pose();
    rig.sample(0, 0.3, &mut pose).unwrap();
    pose.sliders.fill(0.7);
    pose
}

#[test]
fn a_pose_switches_the_skin_as_compiling_again_would() {
    let scene = generate::character(30, 300, Method::Linear);
    let rig = Rig::new(&scene).unwrap();
    let mut instance = rig.instance();
    let mut evaluate = |options| {
        let (mut pose, mut meshes) = (busy_pose(&rig), rig.outputs());
        pose.skin_options[0] = options;
        rig.evaluate(&pose, &mut instance, &mut meshes, &Backend::default()).unwrap();
        meshes
    };
    let stored = evaluate(None);
    for (method, convention, envelope) in [
        (Method::DualQuaternion, Convention::Maya, 1.0),
        (Method::DualQuaternion, Convention::Blender, 0.5),
        (Method::Linear, Convention::Maya, 0.0),
    ] {
        let (options, mut changed) = (Options { method, convention, envelope }, scene.clone());
        let Attachment::Skin(skin) = &mut changed.meshes[0].attachment else { panic!("it is skinned") };
        skin.options = options;
        let other = Rig::new(&changed).unwrap();
        let mut expected: Vec<MeshOutput> = other.outputs();
        other
            .evaluate(&busy_pose(&other), &mut other.instance(), &mut expected, &Backend::default())
            .unwrap();
        assert!(evaluate(Some(options)) == expected && expected != stored, "{options:?}");
    }
    assert!(evaluate(None) == stored);
}

#[test]
fn a_pose_that_is_refused_leaves_the_last_frame_whole() {
    let rig = Rig::new(&generate::character(30, 300, Method::Linear)).unwrap();
    let (mut pose, mut instance, mut meshes) = (busy_pose(&rig), rig.instance(), rig.outputs());
    rig.evaluate(&pose, &mut instance, &mut meshes, &Backend::default()).unwrap();
    pose.nodes[3].translation.x = f64::NAN;
    assert!(rig.evaluate(&pose, &mut instance, &mut [], &Backend::default()).is_err());
    let mut again = rig.outputs().remove(0);
    let posed = rig.posed_mesh(0, &mut instance, &Backend::default()).unwrap().unwrap();
    posed.deform(0, &mut again.points, &mut again.normals, &Backend::default()).unwrap();
    assert!(again == meshes[0]);
}

#[test]
fn a_sculpt_that_is_not_finite_is_refused_with_and_without_a_mush() {
    for mush in [None, Some(Mush::default())] {
        let mut scene = generate::limb(8, 0.2, Method::Linear);
        let mut sculpt = scene.meshes[0].points.clone();
        (scene.meshes[0].mush, sculpt[5][1]) = (mush, f32::NAN);
        let rig = Rig::new(&scene).unwrap();
        let mut instance = rig.instance();
        rig.evaluate(&rig.pose(), &mut instance, &mut [], &Backend::default()).unwrap();
        let posed = rig.posed_mesh(0, &mut instance, &Backend::default()).unwrap().unwrap();
        assert_eq!(posed.changes_for(&sculpt).unwrap_err().to_string(), "posed point 5: is not finite");
    }
}

#[test]
fn an_envelope_that_overflows_is_an_error() {
    let rig = Rig::new(&generate::character(30, 300, Method::Linear)).unwrap();
    let mut pose = busy_pose(&rig);
    pose.nodes[0].translation.x = 100.0;
    pose.skin_options[0] = Some(Options { envelope: 3e38, ..Options::default() });
    let error =
        rig.evaluate(&pose, &mut rig.instance(), &mut rig.outputs(), &Backend::default()).unwrap_err();
    assert!(error.to_string().contains("is not finite"), "{error}");
}

#[test]
fn steps_run_in_order_and_a_level_leaves_out_what_depends_on_a_skipped_one() {
    use Stage::{Fk, Ik, Mush as Smooth, Shapes, Simplex, Skin};
    for (skipped, expected) in [
        (vec![], vec![Ik, Fk, Simplex, Shapes, Skin, Smooth]),
        (vec![Smooth, Ik], vec![Fk, Simplex, Shapes, Skin]),
        (vec![Skin], vec![Ik, Fk, Simplex, Shapes]),
        (vec![Shapes], vec![Ik, Fk, Simplex, Skin, Smooth]),
    ] {
        let mut scene = generate::character(30, 300, Method::Linear);
        scene.meshes[0].mush = Some(Mush::default());
        let rig = Rig::new(&Scene { levels: vec![Level { skipped, ..Level::default() }], ..scene }).unwrap();
        let (mut pose, mut seen) = (busy_pose(&rig), Vec::new());
        pose.level = Some(0);
        let (instance, meshes) = (&mut rig.instance(), &mut rig.outputs());
        rig.evaluate_observed(&pose, instance, meshes, &Backend::default(), &mut |stage| seen.push(stage))
            .unwrap();
        seen.dedup();
        assert_eq!(seen, expected);
    }
}

#[test]
fn a_solver_and_a_rig_carry_the_same_history() {
    let scene = generate::character(30, 30, Method::Linear);
    let (rig, skeleton) = (Rig::new(&scene).unwrap(), Skeleton::new(&scene.nodes).unwrap());
    let solver = Solver::new(&skeleton, &scene.ik).unwrap();
    let (mut pose, mut instance) = (rig.pose(), rig.instance());
    let (mut history, mut scratch) = (History::default(), solver.scratch(&skeleton));
    pose.ik_mode = Mode::Tracking;
    for frame in 0..10 {
        rig.sample(0, f64::from(frame) / 30.0, &mut pose).unwrap();
        pose.goals[0] = Goal::at([0.3, 0.8 + f64::from(frame) / 50.0, 0.2].into());
        rig.evaluate(&pose, &mut instance, &mut [], &Backend::default()).unwrap();
        pose.track_from(&instance);

        let mut locals = pose.nodes.clone();
        let request = Request { goals: &pose.goals, mode: Mode::Tracking, ..Request::default() };
        solver.track(&skeleton, &request, &mut locals, &mut history, &mut scratch).unwrap();
        assert!(history == pose.ik_history && history.input == pose.nodes && history.result == locals);
        assert!(locals != pose.nodes);
    }
}

/// Fused multiply-adds round differently from the portable code, which shows which of the two ran.
#[test]
fn ik_uses_the_instruction_set_of_the_backend() {
    let rig = Rig::new(&generate::character(30, 30, Method::Linear)).unwrap();
    let mut pose = rig.pose();
    pose.goals[0] = Goal::at([0.3, 0.8, 0.2].into());
    let solve = |backend: Backend| {
        let mut instance = rig.instance();
        rig.evaluate(&pose, &mut instance, &mut [], &backend).unwrap();
        (instance.locals().to_vec(), instance.ik_outcome().residual)
    };
    let (best, portable) =
        (solve(Backend::default()), solve(Backend::default().forcing(InstructionSet::Portable).unwrap()));
    assert_eq!(best.0 == portable.0, Backend::default().instruction_set() == InstructionSet::Portable);
    assert!((best.1 - portable.1).abs() < 1e-4);
}
