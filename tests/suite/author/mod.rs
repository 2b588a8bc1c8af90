//! Authoring. Sculpts are checked on the evaluated rig, which shares no code with the solve.

mod analysis;
mod compatibility;
mod editing;
mod names;
mod posed;
mod sculpting;
mod sides;
mod upkeep;

use fastrand::Rng;
use myoform_core::Backend;
use myoform_core::rig::Rig;
use myoform_core::scene::{Mesh, Scene};
use myoform_tests::data::assert_points;
use myoform_tests::generate;
use myoform_tools::author::{Sculpt, infer, pose_of, set_sculpts};

type Points = Vec<[f32; 3]>;

fn evaluate(rig: &Rig, sliders: Vec<f64>) -> Points {
    let (mut pose, mut meshes) = (rig.pose(), rig.outputs());
    pose.sliders = sliders;
    rig.evaluate(&pose, &mut rig.instance(), &mut meshes, &Backend::default()).unwrap();
    meshes.remove(0).points
}

fn shape_names(scene: &Scene) -> Vec<String> {
    scene.simplex.as_ref().unwrap().shapes[1..].iter().map(|shape| shape.name.clone()).collect()
}

fn sculpt_of(scene: &Scene, shape: &str) -> Points {
    evaluate(&Rig::new(scene).unwrap(), pose_of(scene.simplex.as_ref().unwrap(), shape).unwrap())
}

fn all_sculpts(scene: &Scene) -> Vec<(String, Points)> {
    shape_names(scene).into_iter().map(|name| (name.clone(), sculpt_of(scene, &name))).collect()
}

#[track_caller]
fn assert_sculpts(scene: &Scene, sculpts: &[(String, Points)]) {
    sculpts.iter().for_each(|(name, points)| assert_points(&sculpt_of(scene, name), points, 2e-5, name));
}

/// A cloud of points whose shapes have unrelated sculpts.
fn face(names: &[&str]) -> Scene {
    let rng = &mut Rng::with_seed(1);
    let mesh = Mesh { points: generate::points(rng, 40), ..Mesh::default() };
    let sculpts: Vec<_> = names.iter().map(|&name| (name.to_owned(), generate::points(rng, 40))).collect();
    let given: Vec<_> =
        sculpts.iter().map(|(name, points)| Sculpt::new(name, &mesh, points).unwrap()).collect();
    let mut scene =
        Scene { meshes: vec![mesh], simplex: Some(infer(names, &[]).unwrap()), ..Scene::default() };
    assert!(set_sculpts(&mut scene, 0, &given).unwrap().is_empty());
    assert_sculpts(&scene, &sculpts);
    scene
}

const FACE: [&str; 9] = [
    "jaw",
    "smile",
    "smile_50",
    "brow",
    "brow_n100",
    "jaw_smile",
    "brow_n100_smile",
    "brow_jaw_smile",
    "jaw_30_smile_70",
];
