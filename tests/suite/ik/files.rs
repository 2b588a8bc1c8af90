//! Set-ups and problems as JSON.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use myoform_core::ik::{Goal, Limits, Method, Mode, Obstacle, ProblemSet, Setup, Status};
use myoform_core::math::Vec3;
use myoform_core::skeleton::Node;
use myoform_formats::{Result, load_ik_problems, load_ik_setup, write_ik_setup};
use myoform_tools::ik_problems::Run;

use super::figures::{LEFT_HAND, largest_change};
use super::person;

fn in_memory(text: impl Into<Vec<u8>>) -> HashMap<PathBuf, Vec<u8>> {
    HashMap::from([("ik.json".into(), text.into())])
}

fn read_setup(text: impl Into<Vec<u8>>, nodes: &[Node]) -> Result<Setup> {
    load_ik_setup(Path::new("ik.json"), &in_memory(text), nodes).map(|loaded| loaded.content)
}

fn written(setup: &Setup, nodes: &[Node]) -> String {
    let mut text = Vec::new();
    write_ik_setup(&mut text, setup, nodes).unwrap();
    String::from_utf8(text).unwrap()
}

#[test]
fn a_set_up_survives_writing_and_reading() {
    let mut figure = person();
    figure.joint("spine0").stiffness = Some([1.0, 2.0, 3.0]);
    figure.joint("spine1").locked = [true, false, true];
    (figure.nodes[4].name, figure.nodes[5].name) = (String::new(), "root".into());
    let setup = &mut figure.setup;
    (setup.floating_root, setup.handles[1].soft, setup.handles[1].stretch) = (true, 0.1, 0.2);
    (setup.handles[1].limb, setup.spheres[0].ignores) = (Some([7, 8]), vec![4, 9]);
    setup.obstacles = vec![
        Obstacle::Floor { up: Vec3::y(), height: -0.5 },
        Obstacle::Sphere { centre: Vec3::z(), radius: 0.25 },
        Obstacle::Capsule { from: Vec3::x(), to: Vec3::new(1.0, 2.0, 0.0), radius: 0.125 },
    ];
    let mut copy = figure.clone();
    copy.setup = read_setup(written(&figure.setup, &figure.nodes), &figure.nodes).unwrap();
    let [before, after] = [&figure, &copy].map(|figure| {
        let Setup { handles, joints, spheres, excluded_pairs, obstacles, floating_root, .. } =
            figure.setup.clone();
        let handles: Vec<_> =
            handles.iter().map(|handle| (handle.node, handle.limb, handle.soft, handle.stretch)).collect();
        let joints: Vec<_> = joints.iter().map(|joint| (joint.node, joint.stiffness, joint.locked)).collect();
        let spheres: Vec<_> =
            spheres.into_iter().map(|sphere| (sphere.node, sphere.radius, sphere.ignores)).collect();
        (handles, joints, spheres, excluded_pairs, obstacles, floating_root)
    });
    assert_eq!(before, after);
    let goals = figure.only(&[(LEFT_HAND, Goal::at(Vec3::new(-0.1, 1.3, 0.15)))]);
    let [before, after] =
        [&figure, &copy].map(|rig| figure.angles(&rig.solve(&figure.stored(), &goals, Mode::Live).locals));
    assert!(largest_change(&before, &after) < 1e-4);
}

#[test]
fn a_hand_written_set_up_has_names_degrees_and_defaults() {
    let text = r#"{"format": "myoform-ik-1", "method": "Two-Bone", "comment": "mine", "joints": [
        {"node": "neck0", "euler": {"order": "ZXY", "y": [-90, 45]}, "stiffness": 2, "locked": ["x"]}]}"#;
    let setup = read_setup(text, &person().nodes).unwrap();
    let joint = setup.joints[0];
    assert_eq!(
        (setup.method, joint.node, joint.stiffness, joint.locked),
        (Method::TwoBone, 4, Some([2.0; 3]), [true, false, false])
    );
    let Limits::Euler { order, x: None, y: Some(y), z: None } = joint.limits else { panic!("{joint:?}") };
    assert_eq!((order.axes(), y), ([2, 0, 1], [-std::f64::consts::FRAC_PI_2, std::f64::consts::FRAC_PI_4]));
}

#[test]
fn faults_in_a_set_up_name_their_place() {
    for (fields, expected) in [
        (r#""handles": [{"node": "hand"}]"#, r#"handles[0].node: the rig has no node named "hand""#),
        (r#""handles": [{"node": 20}]"#, "handles[0].node: the rig has only 20 nodes"),
        (r#""joints": [{"node": 1, "stifness": 2}]"#, r#"joints[0]: the key "stifness" is unknown"#),
        (r#""joints": [{"node": 1, "euler": {"x": [0, 1]}}]"#, "joints[0].euler.order: is missing"),
        (r#""joints": [{"node": 1, "axes": [0, 0, 0, 0]}]"#, "joints[0].axes: a quaternion of zeros"),
        (r#""spheres": [{"node": 1, "radius": -1}]"#, "spheres[0].radius: must be above 0"),
        (r#""excluded_pairs": [["root"]]"#, "excluded_pairs[0]: expected 2 entries"),
        (r#""obstacles": [{"type": "box"}]"#, "obstacles[0].type: "),
    ] {
        let error =
            read_setup(format!(r#"{{"format": "myoform-ik-1", {fields}}}"#), &person().nodes).unwrap_err();
        assert!(error.to_string().starts_with(&format!("ik.json: {expected}")), "{error}");
    }
    assert!(read_setup("{}", &[]).unwrap_err().cause.contains("not an IK set-up"));
}

/// Its second joint turns about z, x and z again.
const PROBLEMS: &str = r#"{"format": "ik-problems-1", "rig": {"joints": [
    {"parent": -1, "offset": [0, 0, 0], "dofs": []},
    {"parent": 0, "offset": [0, 1, 0], "dofs": [{"axis": "z", "min": -1, "max": 1, "weight": 1},
        {"axis": "x", "min": -1, "max": 1, "weight": 2}, {"axis": "z", "min": -1, "max": 1, "weight": 3}]}],
    "effectors": [{"joint": 1, "offset": [0, 1, 0]}]},
    "problems": [{"reference": [0.1, 0, 0], "effectors": [0], "targets": [[0.48, 1.64, 0.6]]}]}"#;

fn read_problems(text: &str) -> Result<ProblemSet> {
    load_ik_problems(Path::new("ik.json"), &in_memory(text)).map(|loaded| loaded.content)
}

#[test]
fn a_joint_of_a_problem_may_repeat_an_axis() {
    let problems = read_problems(PROBLEMS).unwrap();
    let mut run = Run::new(&problems, Mode::Cold).unwrap();
    assert_eq!(run.next().unwrap().unwrap().status, Status::Reached);
    let turns = run.angles().zip([Vec3::z(), Vec3::x(), Vec3::z()]);
    let turn = turns.fold(nalgebra::Rotation3::identity(), |turn, (angle, axis)| {
        turn * nalgebra::Rotation3::new(axis * angle)
    });
    assert!((turn * Vec3::y() - Vec3::new(0.48, 0.64, 0.6)).norm() < 1e-4 && run.next().is_none());
}

#[test]
fn a_set_whose_indices_are_not_its_rigs_is_refused() {
    let faults: [fn(&mut ProblemSet); 4] = [
        |set| set.hinges[0].0 = 9,
        |set| set.hinges[0].1 = 3,
        |set| set.problems[0].reference.clear(),
        |set| set.problems[0].targets[0].0 = 1,
    ];
    for fault in faults {
        let mut set = read_problems(PROBLEMS).unwrap();
        fault(&mut set);
        assert!(Run::new(&set, Mode::Cold).is_err());
    }
}

#[test]
fn faults_in_problems_name_their_place() {
    for (from, to, expected) in [
        ("ik-problems-1", "other", "it is not a set of IK problems"),
        (r#""parent": 0"#, r#""parent": 1"#, "rig.joints[1].parent: must name one of the 1 joints"),
        (r#""max": 1, "weight": 2"#, r#""max": -2, "weight": 2"#, "rig.joints[1].dofs[1]: its min"),
        (r#""weight": 3"#, r#""weight": 0"#, "rig.joints[1].dofs[2].weight: must be above 0"),
        ("[0.1, 0, 0]", "[0.1]", "problems[0].reference: it has 1 angles, but the rig has 3"),
        ("[0], ", "[1], ", "problems[0].effectors[0]: the rig has only 1 effectors"),
        ("[0], ", "[0, 0], ", "problems[0].effectors[1]: effector 0 is listed twice"),
        ("[0], ", "[], ", "problems[0]: it has 0 effectors but 1 targets"),
        ("0.48", "null", "problems[0].targets[0][0]: expected a number"),
    ] {
        let error = read_problems(&PROBLEMS.replace(from, to)).unwrap_err();
        assert!(error.to_string().starts_with(&format!("ik.json: {expected}")), "{error}");
    }
}
