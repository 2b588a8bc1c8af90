//! The run time in single precision, against the exact path and plain references.

mod aiming;
mod blending;
mod characters;
mod compiling;
mod root_motion;

use myoform_core::Backend;
use myoform_core::clip::{Channel, Clip, Interpolation, Target, Times};
use myoform_core::math::Affine;
use myoform_core::play::{Animation, Layer, Options, Player, Posed};
use myoform_core::rig::Rig;
use myoform_core::scene::Scene;
use myoform_kernels::pose::Local;

fn compiled(player: &Player, scene: &Scene, clip: usize, tolerance: f64) -> Animation {
    Animation::new(player, scene, clip, &Options { tolerance: Some(tolerance), ..Options::default() })
        .unwrap()
}

fn with_pose<R>(
    player: &Player,
    base: Option<&[Local]>,
    layers: &[Layer],
    backend: &Backend,
    read: impl FnOnce(&mut Posed) -> R,
) -> R {
    read(&mut player.pose(base, layers.iter().copied(), true, &mut player.scratch(), backend).unwrap())
}

fn model(posed: &Posed) -> Vec<Affine> {
    posed.palette(None).unwrap().matrices().collect()
}

fn played(player: &Player, animation: &Animation, time: f64) -> Vec<Affine> {
    with_pose(
        player,
        None,
        &[Layer { loops: false, ..Layer::new(animation, time) }],
        &Backend::default(),
        |posed| model(posed),
    )
}

fn exact(rig: &Rig, clip: usize, time: f64) -> Vec<Affine> {
    let (mut pose, mut instance) = (rig.pose(), rig.instance());
    rig.sample(clip, time, &mut pose).unwrap();
    rig.evaluate(&pose, &mut instance, &mut [], &Backend::default()).unwrap();
    instance.world_matrices().to_vec()
}

/// The largest distance between the two images of a point that is `radius` along one of a node's axes.
fn distance(found: &[Affine], expected: &[Affine], radius: f64) -> f64 {
    assert_eq!(found.len(), expected.len());
    let each = found.iter().zip(expected).flat_map(|(a, b)| {
        (0..3).map(move |axis| {
            (a.translation - b.translation + (a.linear - b.linear).column(axis) * radius).norm()
        })
    });
    each.max_by(f64::total_cmp).unwrap()
}

/// Linear keys that are evenly spaced over `seconds`.
fn channel<const N: usize>(target: Target, seconds: f64, keys: &[[f32; N]]) -> Channel {
    let times = (0..keys.len()).map(|key| seconds * key as f64 / (keys.len() - 1).max(1) as f64);
    Channel {
        target,
        interpolation: Interpolation::Linear,
        times: Times::Listed(times.collect()),
        values: keys.concat(),
    }
}

fn clip(seconds: f64, channels: Vec<Channel>) -> Clip {
    Clip { end: seconds, channels, ..Clip::default() }
}
