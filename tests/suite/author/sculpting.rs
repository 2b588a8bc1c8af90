use fastrand::Rng;
use myoform_core::rig::Rig;
use myoform_core::scene::{Mesh, Scene};
use myoform_core::shapes::Shape;
use myoform_core::simplex::Mode;
use myoform_formats::{Disk, load_simplex};
use myoform_tests::data::{assert_points, external};
use myoform_tests::generate;
use myoform_tools::author::{Sculpt, adopt_shapes, extract, pose_of, set_mode, set_sculpts};

use super::{FACE, all_sculpts, assert_sculpts, evaluate, face, sculpt_of, shape_names};

fn delta_count(scene: &Scene) -> usize {
    scene.meshes[0].shapes.iter().map(|shape| shape.targets[0].vertices.len()).sum()
}

#[test]
fn every_sculpt_of_the_production_rig_is_reproduced_and_stays_sparse() {
    let Some(path) = external("golden/production/rig.json") else { return };
    let definition = load_simplex(&path, &Disk).unwrap().content;
    let (truth, size) = (generate::sculpted_sheet(&definition, 30_000), 2.5);
    let rig = Rig::new(&truth).unwrap();
    let poses: Vec<_> =
        shape_names(&truth).into_iter().map(|name| (pose_of(&definition, &name).unwrap(), name)).collect();
    // To six decimals, as an OBJ has them.
    let saved = |pose: &[f64]| {
        evaluate(&rig, pose.into())
            .into_iter()
            .map(|xyz| xyz.map(|x| ((f64::from(x) * 1e6).round() / 1e6) as f32))
    };
    let mesh = Mesh { points: saved(&[0.0; 150]).collect(), ..Mesh::default() };
    let sculpts: Vec<_> = poses
        .iter()
        .map(|(pose, name)| Sculpt::new(name, &mesh, &Vec::from_iter(saved(pose))).unwrap())
        .collect();

    let mut built = Scene { meshes: vec![mesh], simplex: Some(definition), ..Scene::default() };
    assert_eq!(set_sculpts(&mut built, 0, &sculpts).unwrap(), [["c629", "t11_25"]]);
    let rebuilt = Rig::new(&built).unwrap();
    assert_eq!(poses.len(), 1092);
    for (pose, name) in poses {
        assert_points(&evaluate(&rebuilt, pose.clone()), &evaluate(&rig, pose), 1e-5 * size, &name);
    }
    let growth = delta_count(&built) as f64 / delta_count(&truth) as f64;
    assert!((0.95..1.05).contains(&growth), "{growth}");
}

#[test]
fn replacing_one_sculpt_keeps_the_others_and_leaves_unrelated_deltas_alone() {
    let mut scene = face(&FACE);
    let (mut sculpts, before) = (all_sculpts(&scene), scene.clone());
    let jaw = sculpts.iter_mut().find(|(name, _)| name == "jaw").unwrap();
    jaw.1 = generate::points(&mut Rng::with_seed(9), 40);
    set_sculpts(&mut scene, 0, &[Sculpt::new("jaw", &before.meshes[0], &jaw.1).unwrap()]).unwrap();
    assert_sculpts(&scene, &sculpts);
    for (now, then) in scene.meshes[0].shapes.iter().zip(&before.meshes[0].shapes) {
        assert_eq!(now == then, !now.name.contains("jaw"), "{}", now.name);
    }
}

#[test]
fn sculpts_are_solved_in_the_rigs_mode_and_can_follow_a_change_of_it() {
    let scene = face(&FACE);
    let sculpts = all_sculpts(&scene);
    let (mut kept, mut drifted) = (scene.clone(), scene.clone());
    set_mode(&mut kept, Mode::Smooth, true).unwrap();
    assert_sculpts(&kept, &sculpts);
    set_mode(&mut drifted, Mode::Smooth, false).unwrap();
    assert!(
        drifted.meshes == scene.meshes
            && sculpt_of(&drifted, "jaw_30_smile_70") != sculpt_of(&scene, "jaw_30_smile_70")
    );
}

#[test]
fn an_extracted_pose_is_the_evaluated_mesh() {
    let (scene, sliders) = (face(&FACE), vec![-0.4, 0.6, 0.8]);
    assert_points(
        &extract(&scene, 0, &sliders).unwrap(),
        &evaluate(&Rig::new(&scene).unwrap(), sliders),
        1e-5,
        "pose",
    );
}

#[test]
fn a_meshs_own_shapes_are_sculpts_or_correctives_as_asked() {
    let shape = |name, x| Shape::from_dense(name, &[[x, 0.0, 0.0]], &[]);
    let mut smile = shape("smile", 1.0);
    smile.targets.push(myoform_core::shapes::Target { at_weight: 0.5, ..shape("", 0.25).targets.remove(0) });
    let mesh = Mesh {
        points: vec![[0.0; 3]],
        shapes: vec![smile, shape("jaw", 2.0), shape("jaw_smile", 7.0)],
        ..Mesh::default()
    };
    for (are_sculpts, both) in [(true, 7.0), (false, 10.0)] {
        let mut scene = Scene { meshes: vec![mesh.clone()], ..Scene::default() };
        adopt_shapes(&mut scene, &[0], &[], are_sculpts).unwrap();
        assert_eq!(
            ["smile_50", "smile", "jaw_smile"].map(|name| sculpt_of(&scene, name)[0][0]),
            [0.25, 1.0, both]
        );
    }
}

#[test]
fn a_bad_sculpt_is_refused_by_name_and_changes_nothing() {
    let mut scene = face(&FACE);
    let (before, mesh) = (scene.clone(), scene.meshes[0].clone());
    assert_eq!(
        Sculpt::new("jaw", &mesh, &mesh.points[1..]).unwrap_err().to_string(),
        "sculpt \"jaw\": it has 39 vertices, but the mesh has 40"
    );
    for second in ["frown", "jaw", "Rest_Face"] {
        let sculpts = ["jaw", second].map(|name| Sculpt::new(name, &mesh, &mesh.points).unwrap());
        assert_eq!(set_sculpts(&mut scene, 0, &sculpts).unwrap_err().place, format!("sculpt {second:?}"));
        assert!(scene == before);
    }
}
