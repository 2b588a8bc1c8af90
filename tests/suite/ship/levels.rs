use fastrand::Rng;
use myoform_core::Backend;
use myoform_core::drivers::{Drive, Offset};
use myoform_core::math::Vec3;
use myoform_core::mush::Mush;
use myoform_core::rig::Rig;
use myoform_core::scene::{Level, Mesh, Scene, Stage};
use myoform_core::skin::Method;
use myoform_formats::{Bake, load, write_glb};
use myoform_tests::exercise::folder;
use myoform_tests::generate::{character, limb};
use myoform_tools::levels::{flatten, kept_for_ik};

use super::{at, data, evaluate, gaps};

fn through_glb(scene: &Scene) -> Scene {
    let (rig, mut bytes) = (Rig::new(scene).unwrap(), Vec::new());
    write_glb(&mut bytes, &Bake::all(scene, &rig, &Backend::default())).unwrap();
    load("a.glb".as_ref(), &folder("a.glb", bytes)).unwrap().content
}

#[test]
fn a_flattened_level_deforms_as_the_rig_does_at_that_level() {
    for seed in 0..60 {
        let (rng, mut scene) = (&mut Rng::with_seed(seed), character(24, 60, Method::Linear));
        scene.meshes[0].mush = Some(Mush::default());
        if rng.bool() {
            scene.nodes[20].transform.translation.y += 0.1;
        }
        let joints = vec![Offset { node: 12, rotation: Vec3::x(), ..Offset::default() }];
        let drive = |name: &str| Drive { weight: name.into(), joints: joints.clone(), ..Drive::default() };
        scene.drivers.drives = ["open", "both"].map(drive).into();
        let stages = [Stage::Ik, Stage::Fk, Stage::Simplex, Stage::Shapes, Stage::Skin, Stage::Mush];
        let names = scene.meshes[0].shapes.iter().map(|shape| shape.name.clone());
        scene.levels.push(Level {
            nodes: rng.bool().then(|| (0..24).filter(|_| rng.u8(..4) == 0).collect()),
            shapes: rng.bool().then(|| names.filter(|_| rng.bool()).collect()),
            skipped: stages.into_iter().filter(|_| rng.u8(..6) == 0).collect(),
            ..Level::default()
        });
        let mut flat = scene.clone();
        flatten(&mut flat, Some(0)).unwrap();
        let [expected, found] = [(&scene, Some(0)), (&flat, None)].map(|(scene, level)| {
            let rig = Rig::new(scene).unwrap();
            let mut pose = at(&rig, 0, 0.3);
            (pose.level, pose.sliders) = (level, vec![0.8, 0.6]);
            evaluate(&rig, &pose).1.remove(0)
        });
        assert!(gaps(&expected, &found)[1] < 1e-5, "{:?}", scene.levels);
    }
}

#[test]
fn a_removed_joint_leaves_the_skin_and_its_parent_takes_its_weights() {
    let mut scene = limb(6, 0.3, Method::Linear);
    scene.levels.push(Level { nodes: Some(vec![0]), ..Level::default() });
    flatten(&mut scene, Some(0)).unwrap();
    let skin = scene.meshes[0].skin().unwrap();
    assert_eq!(skin.joints.len(), 1);
    assert!(skin.weights.vertices().all(|own| own.len() == 1 && (own[0].weight - 1.0).abs() < 1e-6));
}

#[test]
fn two_levels_of_one_mesh_are_never_both_kept() {
    let kept = |names: [&str; 2], lists: &[&[usize]]| {
        let mut scene = limb(8, 0.3, Method::Linear);
        scene.meshes.insert(0, limb(16, 0.3, Method::Linear).meshes.remove(0));
        scene.meshes.push(Mesh { name: "prop".into(), points: vec![[5.0; 3]], ..Mesh::default() });
        scene.meshes.iter_mut().zip(names).for_each(|(mesh, name)| mesh.name = name.into());
        scene.levels =
            lists.iter().map(|list| Level { meshes: Some(list.to_vec()), ..Level::default() }).collect();
        flatten(&mut scene, None).unwrap();
        Vec::from_iter((0..3).filter(|&mesh| !scene.meshes[mesh].points.is_empty()))
    };
    assert_eq!(kept(["Arm_LOD0", "Arm_LOD1"], &[]), [0, 2]);
    assert_eq!(kept(["a", "b"], &[&[1], &[0]]), [0, 2]);
    assert_eq!(kept(["a", "b"], &[&[1, 2]]), [0, 2]);
    assert_eq!(kept(["a", "b"], &[&[0, 1]]), [0, 1, 2]);
    assert_eq!(kept(["Arm_LOD0", "Sleeve_LOD1"], &[]), [0, 1, 2]);
}

#[test]
fn a_glb_of_a_level_has_only_its_meshes() {
    let Some(mut scene) = data("gltf/KayKit_Mage.glb") else { return };
    scene.clips.truncate(1);
    let last = scene.meshes.len() - 1;
    scene.levels.push(Level { meshes: Some(vec![1, last]), ..Level::default() });
    let expected = [1, last].map(|mesh| scene.meshes[mesh].points.len());
    flatten(&mut scene, Some(0)).unwrap();
    assert_eq!(Vec::from_iter(through_glb(&scene).meshes.iter().map(|mesh| mesh.points.len())), expected);
}

#[test]
fn a_glb_of_a_level_without_skinning_has_each_mesh_once() {
    let Some(mut scene) = data("gltf/RiggedFigure.glb") else { return };
    scene.levels.push(Level { skipped: vec![Stage::Skin], ..Level::default() });
    flatten(&mut scene, Some(0)).unwrap();
    assert!(matches!(&through_glb(&scene).meshes[..], [only] if only.skin().is_none()));
}

#[test]
fn joints_that_stay_for_ik_are_named() {
    let scene = character(24, 4, Method::Linear);
    let mut level = Level { nodes: Some(vec![0]), ..Level::default() };
    let remark = kept_for_ik(&scene, &level).unwrap().unwrap();
    assert!(remark.contains(&format!("{:?}", scene.nodes[1].name)), "{remark}");
    level.skipped.push(Stage::Ik);
    assert_eq!(kept_for_ik(&scene, &level).unwrap(), None);
}
