//! What goes to an engine: sets of clips, levels of detail, and rigs baked down to joints.

mod clips;
mod decompose;
mod levels;

use myoform_core::Backend;
use myoform_core::math::{Affine, Vec3, widen};
use myoform_core::rig::{Pose, Rig};
use myoform_core::scene::Scene;
use myoform_formats::{Disk, load};
use myoform_tests::data::external;

fn data(path: &str) -> Option<Scene> {
    Some(load(&external(&format!("data/{path}"))?, &Disk).unwrap().content)
}

/// The world matrices, and the points of each mesh.
fn evaluate(rig: &Rig, pose: &Pose) -> (Vec<Affine>, Vec<Vec<Vec3>>) {
    let (mut instance, mut outputs) = (rig.instance(), rig.outputs());
    rig.evaluate(pose, &mut instance, &mut outputs, &Backend::default()).unwrap();
    (
        instance.world_matrices().into(),
        outputs.iter().map(|own| own.points.iter().map(widen).collect()).collect(),
    )
}

fn at(rig: &Rig, clip: usize, time: f64) -> Pose {
    let mut pose = rig.pose();
    rig.sample(clip, time, &mut pose).unwrap();
    pose
}

/// The root mean square and the largest of the distances.
fn gaps(a: &[Vec3], b: &[Vec3]) -> [f64; 2] {
    assert_eq!(a.len(), b.len());
    let each = || a.iter().zip(b).map(|(a, b)| (a - b).norm());
    [(each().map(|gap| gap * gap).sum::<f64>() / a.len() as f64).sqrt(), each().fold(0.0, f64::max)]
}
