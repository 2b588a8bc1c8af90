//! Motion on other skeletons.

mod captured;
mod cleaning;
mod creatures;
mod figure;
mod generated;
mod odd_rigs;
mod skins;
mod variants;

use myoform_core::Backend;
use myoform_core::clip::Clip;
use myoform_core::math::{Affine, Vec3};
use myoform_core::rig::Rig;
use myoform_core::scene::Scene;
use myoform_tools::retarget::{Options, Report, Retargeter};

/// Every node's world matrix on every frame.
fn play(scene: &Scene, clip: &Clip) -> Vec<Vec<Affine>> {
    let rig = Rig::new(&Scene { nodes: scene.nodes.clone(), clips: vec![clip.clone()], ..Scene::default() })
        .unwrap();
    let (mut pose, mut instance) = (rig.pose(), rig.instance());
    let frame = |frame| {
        rig.sample(0, clip.time_of_frame(frame), &mut pose).unwrap();
        rig.evaluate(&pose, &mut instance, &mut [], &Backend::default()).unwrap();
        instance.world_matrices().to_vec()
    };
    (0..clip.frame_count()).map(frame).collect()
}

fn unclean(
    character: &Scene,
    motion: &Scene,
    map: Vec<(usize, Option<usize>)>,
) -> myoform_core::Result<(Clip, Report)> {
    Retargeter::new(character)?.retarget(motion, &Options { clean: false, map, ..Options::default() })
}

fn node(scene: &Scene, name: &str) -> usize {
    scene.nodes.iter().position(|node| node.name == name).unwrap()
}

fn bone(world: &[Affine], from: usize, to: usize) -> Vec3 {
    (world[to].translation - world[from].translation).normalize()
}
