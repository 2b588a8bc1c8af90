use myoform_core::Backend;
use myoform_core::clip::Clip;
use myoform_core::scene::{Mesh, Scene};
use myoform_core::shapes::Shape;
use myoform_formats::load;
use myoform_tests::exercise::folder;
use myoform_tools::audit::{Audit, audit};
use myoform_tools::author::{Sculpt, Sculpting, add_shapes, adopt_shapes, extract, sculpt};
use myoform_tools::face::perform;

use super::ict;

const SIDE: usize = 41;

/// Two square sheets, 0.1 apart. Each shape pushes a round patch of one of them.
fn sheets(shapes: &[(&str, usize, [f32; 2], [f32; 3])]) -> Scene {
    let place = |vertex: usize| [vertex % SIDE, vertex / SIDE % SIDE].map(|step| step as f32 / 20.0 - 1.0);
    let mut mesh = Mesh::default();
    for vertex in 0..2 * SIDE * SIDE {
        let [x, y] = place(vertex);
        mesh.points.push([x, y, if vertex < SIDE * SIDE { 0.1 } else { 0.0 }]);
        if x < 1.0 && y < 1.0 {
            mesh.faces.push([0, 1, SIDE + 1, SIDE].map(|step| (vertex + step) as u32));
        }
    }
    for &(name, sheet, [x, y], push) in shapes {
        let bump = |vertex: usize| {
            let near = 1.0 - (place(vertex)[0] - x).hypot(place(vertex)[1] - y) / 0.3;
            push.map(|by| if vertex / (SIDE * SIDE) == sheet { by * near.max(0.0) } else { 0.0 })
        };
        mesh.shapes.push(Shape::from_dense(name, &Vec::from_iter((0..mesh.points.len()).map(bump)), &[]));
    }
    let mut scene = Scene { meshes: vec![mesh], ..Scene::default() };
    adopt_shapes(&mut scene, &[0], &[], true).unwrap();
    scene
}

fn planted() -> Scene {
    sheets(&[
        ("press", 0, [-0.6, -0.6], [0.0, 0.0, -0.09]),
        ("bulge", 1, [-0.6, -0.6], [0.0, 0.0, 0.09]),
        ("lift", 0, [-0.6, -0.6], [0.0, 0.0, 0.05]),
        ("slide", 0, [0.6, 0.6], [0.2, 0.0, 0.0]),
        ("shove", 0, [0.6, 0.6], [0.2, 0.0, 0.0]),
        // It is broken by itself, which is no fault of any combination.
        ("stab", 1, [-0.6, 0.6], [0.0, 0.0, 0.2]),
    ])
}

fn run(scene: &Scene, take: Option<&Clip>) -> Audit {
    audit(scene, take, &Backend::with_threads(2).unwrap(), &|_| {}).unwrap()
}

fn shapes(found: &Audit) -> Vec<&str> {
    let mut shapes: Vec<_> = found.findings.iter().map(|finding| finding.shape.as_str()).collect();
    shapes.sort_unstable();
    shapes
}

#[test]
fn planted_faults_are_found_and_nothing_else() {
    let found = run(&planted(), None);
    assert_eq!((shapes(&found), found.tested), (vec!["bulge_press", "shove_slide"], 4));
    for finding in &found.findings {
        let is_crossing = finding.shape == "bulge_press";
        assert_eq!((finding.crossing > 0.0, finding.folding > 0.0), (is_crossing, !is_crossing));
        assert!((finding.centre[1] - if is_crossing { -0.6 } else { 0.6 }).abs() < 0.2, "{finding:?}");
    }
    assert_eq!(audit(&planted(), None, &Backend::default(), &|_| {}).unwrap(), found);
}

#[test]
fn a_corrective_clears_its_finding_and_a_broken_one_is_found() {
    let mut scene = planted();
    add_shapes(&mut scene, &["bulge_press", "bulge_lift"], &[]).unwrap();
    let at =
        |values: [f64; 3]| extract(&scene, 0, &[values[0], values[1], values[2], 0.0, 0.0, 0.0]).unwrap();
    let given = [("bulge_press", at([0.5, 0.0, 0.5])), ("bulge_lift", at([2.0, 0.0, 0.0]))];
    let given = given.map(|(name, points)| (0, Sculpt::new(name, &scene.meshes[0], &points).unwrap()));
    sculpt(&mut scene, &given, Sculpting::default()).unwrap();
    let found = run(&scene, None);
    assert_eq!(shapes(&found), ["bulge_lift", "shove_slide"]);
    assert!(found.findings.iter().all(|finding| finding.exists == (finding.shape == "bulge_lift")));
}

#[test]
fn a_take_weighs_the_findings() {
    let scene = planted();
    let take = "time,press,bulge,slide,shove\n0,1,0.5,1,0\n1,1,0.5,1,0\n";
    let take = load("a.csv".as_ref(), &folder("a.csv", take)).unwrap().content;
    let (all, found) = (run(&scene, None), run(&scene, Some(&perform(&scene, &take, None, 0.0).unwrap().0)));
    assert_eq!(shapes(&found), ["bulge_press"]);
    let whole = all.findings.iter().find(|finding| finding.shape == "bulge_press").unwrap();
    assert_eq!(found.findings[0].score, whole.score / 4.0);
}

#[test]
fn on_a_scanned_head_lids_and_lips_are_found_and_far_parts_are_not() {
    let Some(mut scene) = ict() else { return };
    let kept = [
        "eyeBlink_L",
        "eyeSquint_L",
        "eyeBlink_R",
        "mouthFrown_R",
        "browOuterUp_L",
        "mouthRollLower",
        "jawForward",
    ];
    scene.meshes[0].shapes.retain(|shape| kept.contains(&shape.name.as_str()));
    adopt_shapes(&mut scene, &[0], &[], true).unwrap();
    let found = run(&scene, None);
    let found = shapes(&found);
    assert!(
        found.contains(&"eyeBlink_L_eyeSquint_L") && found.contains(&"jawForward_mouthRollLower"),
        "{found:?}"
    );
    let is_far = |name: &&str| {
        name.contains("eyeBlink_L_eyeBlink_R") || name.contains("brow") && name.contains("mouth")
    };
    assert!(!found.iter().any(is_far), "{found:?}");
}

#[test]
fn lids_that_touch_in_a_blink_hide_no_fault_on_either_side() {
    let Some(mut scene) = ict() else { return };
    scene.meshes[0].shapes.retain(|shape| {
        ["eyeBlink", "eyeLookDown", "jawOpen", "browInnerUp"].iter().any(|own| shape.name.starts_with(own))
    });
    adopt_shapes(&mut scene, &[0], &[], true).unwrap();
    let found = run(&scene, None);
    let [left, right] = ["eyeBlink_L_eyeLookDown_L", "eyeBlink_R_eyeLookDown_R"]
        .map(|shape| found.findings.iter().find(|finding| finding.shape == shape).unwrap().crossing);
    assert!(left.max(right) < 1.5 * left.min(right), "{left} {right}");
}
