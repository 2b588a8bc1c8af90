//! The scanned head, cut into the meshes that a production would have.

use std::ops::Range;

use myoform_core::math::widen;
use myoform_core::scene::{Mesh, Scene};
use myoform_core::shapes::Shape;
use myoform_tests::data::assert_points;
use myoform_tools::author::{
    Intake, Kind, Sculpt, Sculpting, Side, add_shapes, adopt_shapes, delete, extract, face_meshes,
    mirror_face, pose_of, sculpt, set_neutral,
};

use super::{ict, posed};

const PARTS: [(&str, Range<u32>); 6] = [
    ("head", 0..14062),
    ("gums", 14062..17039),
    ("teeth", 17039..21451),
    ("left eye", 21451..23021),
    ("right eye", 23021..24591),
    ("lashes", 25351..26719),
];

fn in_parts() -> Option<Scene> {
    let mut scene = ict()?;
    let whole = scene.meshes.remove(0);
    for (name, range) in PARTS {
        let mut mesh = Mesh { name: name.into(), attachment: whole.attachment.clone(), ..Mesh::default() };
        mesh.points = whole.points[range.start as usize..range.end as usize].into();
        for polygon in whole.faces.corners.chunks(3).filter(|polygon| range.contains(&polygon[0])) {
            mesh.faces.push(polygon.iter().map(|vertex| vertex - range.start));
        }
        for shape in &whole.shapes {
            let mut deltas = vec![[0.0; 3]; mesh.points.len()];
            let moves = shape.targets[0].vertices.iter().zip(&shape.targets[0].point_deltas);
            moves
                .filter(|own| range.contains(own.0))
                .for_each(|(at, by)| deltas[(at - range.start) as usize] = *by);
            mesh.shapes.push(Shape::from_dense(&shape.name, &deltas, &[]));
        }
        scene.meshes.push(mesh);
    }
    Some(scene)
}

fn with_sliders(mut scene: Scene) -> Scene {
    let meshes = face_meshes(&scene);
    adopt_shapes(&mut scene, &meshes, &[], true).unwrap();
    scene
}

/// How far each mesh has moved at most, in millimetres.
fn moves(before: &[Vec<[f32; 3]>], after: &[Vec<[f32; 3]>]) -> Vec<f64> {
    let farthest = |(a, b): (&Vec<_>, &Vec<_>)| {
        a.iter().zip(b).map(|(a, b)| (widen(a) - widen(b)).norm()).fold(0.0, f64::max)
    };
    before.iter().zip(after).map(farthest).map(|metres| 1e3 * metres).collect()
}

/// The head at a shape's pose, pushed forwards by 3 mm around the eyes and the mouth.
fn pushed(scene: &Scene, shape: &str) -> Sculpt {
    let mut points = extract(scene, 0, &pose_of(scene.simplex.as_ref().unwrap(), shape).unwrap()).unwrap();
    points.iter_mut().for_each(|[_, _, z]| *z += 0.3 * (*z - 8.0).clamp(0.0, 1.0));
    Sculpt::new(shape, &scene.meshes[0], &points).unwrap()
}

#[test]
fn lashes_follow_a_combo_on_the_lids_and_teeth_and_eyes_do_not_follow_the_skin() {
    let Some(mut scene) = in_parts().map(with_sliders) else { return };
    let sliders = ["eyeBlink_L", "mouthSmile_L"];
    let (both, blink) = (posed(&scene, &sliders), posed(&scene, &sliders[..1]));
    add_shapes(&mut scene, &["eyeBlink_mouthSmile_L"], &[]).unwrap();
    let (given, mut alone) = ([(0, pushed(&scene, "eyeBlink_mouthSmile_L"))], scene.clone());
    let done = sculpt(&mut scene, &given, Sculpting::default()).unwrap();
    let moved = moves(&both, &posed(&scene, &sliders));
    assert!(done.followers.contains(&"lashes".into()) && (moved[5] - 3.0).abs() < 0.01, "{done:?} {moved:?}");
    assert_eq!(moved[2..5], [0.0; 3]);
    assert_eq!(moves(&blink, &posed(&scene, &sliders[..1])), [0.0; 6]);
    sculpt(&mut alone, &given, Sculpting { alone: true, ..Sculpting::default() }).unwrap();
    assert_eq!(moves(&both, &posed(&alone, &sliders))[5], 0.0);
}

#[test]
fn lashes_follow_a_changed_neutral() {
    let Some(mut scene) = in_parts().map(with_sliders) else { return };
    let (before, neutral) = (posed(&scene, &["eyeBlink_R"]), pushed(&scene, "Rest_Face"));
    set_neutral(&mut scene, &[(0, neutral)], false).unwrap();
    let moved = moves(&before, &posed(&scene, &["eyeBlink_R"]));
    assert!((moved[0] - 3.0).abs() < 0.01 && (moved[5] - 3.0).abs() < 0.01 && moved[2] == 0.0, "{moved:?}");
}

#[test]
fn a_combo_that_the_meshes_have_as_a_sculpt_is_hit_on_each() {
    let Some(mut scene) = in_parts() else { return };
    for mesh in &mut scene.meshes {
        let jaw = mesh.shapes.iter().find(|shape| shape.name == "jawOpen").unwrap();
        mesh.shapes.push(Shape { name: "jawLeft_jawOpen".into(), ..jaw.clone() });
    }
    let scene = with_sliders(scene);
    assert!(
        moves(&posed(&scene, &["jawOpen"]), &posed(&scene, &["jawOpen", "jawLeft"]))
            .iter()
            .all(|&mm| mm < 0.005)
    );
}

#[test]
fn a_file_of_all_the_meshes_in_the_world_is_converted_and_one_in_other_units_is_refused() {
    let Some(mut scene) = in_parts().map(with_sliders) else { return };
    let (wanted, intake) = (posed(&scene, &["jawOpen", "jawForward"]), Intake::new(&scene, None).unwrap());
    let file = |scale: f32| Mesh {
        points: wanted.concat().iter().map(|own| own.map(|x| x * scale)).collect(),
        ..Mesh::default()
    };
    assert!(intake.take(Some("jawOpen"), &file(1000.0)).unwrap_err().cause.contains("10.0000 times"));
    assert!(!intake.take(Some("jawOpen"), &file(100.0)).unwrap().is_converted);
    let taken = intake.take(Some("jawOpen"), &file(1.0)).unwrap();
    assert!(taken.is_converted);
    sculpt(&mut scene, &taken.sculpts, Sculpting::default()).unwrap();
    assert_points(&posed(&scene, &["jawOpen"]).concat(), &wanted.concat(), 4e-6, "the sculpt");
}

#[test]
fn one_eye_is_mirrored_onto_the_other_mesh() {
    let Some(mut scene) = in_parts().map(with_sliders) else { return };
    let sliders = ["eyeLookOut_R", "eyeBlink_R", "PupilDilate_R"];
    let expected = posed(&scene, &sliders);
    sliders.iter().for_each(|name| delete(&mut scene, Kind::Slider, name).unwrap());
    let done = mirror_face(&mut scene, &[], Side::Left).unwrap();
    assert!(
        done.overwritten.contains(&"jawRight".into()) && !done.overwritten.contains(&"eyeBlink_R".into())
    );
    // The set's own right side is the mirror image of its left, but for 2 mm inside the eye's socket.
    let moved = moves(&expected, &posed(&scene, &sliders));
    assert!(moved[0] < 2.0 && moved[3..].iter().all(|&mm| mm < 0.01), "{moved:?}");
}
