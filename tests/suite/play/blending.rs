use fastrand::Rng;
use myoform_core::Backend;
use myoform_core::clip::Target;
use myoform_core::math::nalgebra::Quaternion;
use myoform_core::math::{Vec3, widen};
use myoform_core::play::{Blend, Layer, Mask, Player};
use myoform_core::scene::Scene;
use myoform_core::skeleton::Matrix;
use myoform_core::skin::Method;
use myoform_kernels::pose::Local;
use myoform_tests::{backends, generate, random};

use super::{channel, clip, compiled, with_pose};

/// A translation, a rotation, a scale and a slider.
type Parts = (Vec3, Quaternion<f64>, Vec3, f64);

fn parts(rng: &mut Rng) -> Parts {
    (
        random::vector(rng, 1.0),
        *random::rotation(rng, 180.0),
        random::vector(rng, 0.3).add_scalar(1.0),
        rng.f64(),
    )
}

fn local((translation, rotation, scale, _): &Parts) -> Local {
    Local {
        translation: translation.cast().into(),
        rotation: rotation.coords.cast().into(),
        scale: scale.cast().into(),
    }
}

fn plus(sum: Parts, own: &Parts, weight: f64) -> Parts {
    let side = if sum.1.dot(&own.1) < 0.0 { -1.0 } else { 1.0 };
    (sum.0 + own.0 * weight, sum.1 + own.1 * weight * side, sum.2 + own.2 * weight, sum.3 + own.3 * weight)
}

/// Each layer is its blend, its weight, and its first and its last key, at which it is played.
fn reference(base: &Parts, layers: &[(Blend, f64, [Parts; 2])]) -> Parts {
    let zero = (Vec3::zeros(), Quaternion::default(), Vec3::zeros(), 0.0);
    let unit = |parts: Parts| (parts.0, parts.1.normalize(), parts.2, parts.3);
    let mixed = layers.iter().filter(|layer| layer.0 == Blend::Mix);
    let total: f64 = mixed.clone().map(|layer| layer.1).sum();
    let sum =
        plus(mixed.fold(zero, |sum, layer| plus(sum, &layer.2[1], layer.1)), base, (1.0 - total).max(0.0));
    layers.iter().fold(
        unit(plus(zero, &sum, 1.0 / total.max(1.0))),
        |pose, (blend, weight, [first, last])| match blend {
            Blend::Mix => pose,
            Blend::Override => unit(plus(plus(zero, &pose, 1.0 - weight), last, *weight)),
            Blend::Add => {
                let change = first.1.conjugate() * last.1;
                let turn = Quaternion::identity().lerp(&(change * change.w.signum()), *weight).normalize();
                let growth = Vec3::repeat(1.0).lerp(&last.2.component_div(&first.2), *weight);
                (
                    pose.0 + (last.0 - first.0) * *weight,
                    pose.1 * turn,
                    pose.2.component_mul(&growth),
                    pose.3 + (last.3 - first.3) * weight,
                )
            }
        },
    )
}

fn scene_with(count: usize, keys: &[Vec<[Parts; 2]>]) -> Scene {
    let mut scene = generate::character(count.max(10), 10, Method::Linear);
    let clips = keys.iter().map(|nodes| {
        let channels = nodes.iter().enumerate().flat_map(|(node, keys)| {
            let [a, b] = keys.each_ref().map(local);
            [
                channel(Target::Translation(node), 1.0, &[a.translation, b.translation]),
                channel(Target::Quaternion(node), 1.0, &[a.rotation, b.rotation]),
                channel(Target::Scale(node), 1.0, &[a.scale, b.scale]),
            ]
        });
        clip(
            1.0,
            channels.chain([channel(Target::Slider(1), 1.0, &nodes[0].map(|key| [key.3 as f32]))]).collect(),
        )
    });
    scene.clips = clips.collect();
    scene
}

#[test]
fn any_stack_of_layers_matches_the_reference() {
    let rng = &mut Rng::with_seed(1);
    for count in [10, 16, 17, 41] {
        let keys: Vec<Vec<_>> =
            (0..4).map(|_| (0..count).map(|_| [parts(rng), parts(rng)]).collect()).collect();
        let scene = scene_with(count, &keys);
        let player = Player::new(&scene).unwrap();
        let animations: Vec<_> = (0..4).map(|clip| compiled(&player, &scene, clip, 100.0)).collect();
        let shares: Vec<_> = (0..count).map(|_| rng.choice([0.0, 0.3, 1.0]).unwrap()).collect();
        let mask = Mask::new(&player, &shares, &[0.0, shares[0]], 0.0).unwrap();
        for _ in 0..30 {
            let base: Vec<_> = (0..count).map(|_| parts(rng)).map(|(t, q, s, _)| (t, q, s, 0.0)).collect();
            let clips: Vec<_> = (0..rng.usize(..7)).map(|_| rng.usize(..4)).collect();
            let layer = |&clip: &usize| Layer {
                weight: rng.choice([0.0, 0.2, 0.7, 1.0]).unwrap(),
                mask: rng.bool().then_some(&mask),
                blend: rng.choice([Blend::Mix, Blend::Mix, Blend::Override, Blend::Add]).unwrap(),
                loops: false,
                ..Layer::new(&animations[clip], 1.0)
            };
            let layers: Vec<_> = clips.iter().map(layer).collect();
            // A host's rotations need not have unit length.
            let given: Vec<_> = base.iter().map(|&(t, q, s, _)| local(&(t, q * 3.0, s, 0.0))).collect();
            for backend in backends() {
                let mut found = given.clone();
                let slider = with_pose(&player, Some(&given), &layers, &backend, |posed| {
                    posed.write_locals(&mut found).map(|()| posed.values()[1]).unwrap()
                });
                for (node, found) in found.iter().enumerate() {
                    let weight =
                        |layer: &Layer| f64::from(layer.weight * layer.mask.map_or(1.0, |_| shares[node]));
                    let own: Vec<_> = layers
                        .iter()
                        .zip(&clips)
                        .map(|(layer, &clip)| (layer.blend, weight(layer), keys[clip][node]))
                        .collect();
                    let (translation, rotation, scale, value) = reference(&base[node], &own);
                    let turned = Quaternion::from(found.rotation.map(f64::from));
                    let errors = [
                        (widen(&found.translation) - translation).norm(),
                        (widen(&found.scale) - scale).norm(),
                        (turned - rotation).norm().min((turned + rotation).norm()),
                        if node == 0 { (f64::from(slider) - value).abs() } else { 0.0 },
                    ];
                    assert!(
                        errors.iter().all(|&error| error < 1e-5),
                        "node {node} on {}: {errors:?}",
                        backend.instruction_set()
                    );
                }
            }
        }
    }
}

#[test]
fn what_would_give_no_number_is_an_error() {
    let scene = generate::character(20, 10, Method::Linear);
    let [player, other] = [(); 2].map(|()| Player::new(&scene).unwrap());
    let [own, foreign] = [&player, &other].map(|player| compiled(player, &scene, 0, 1e-3));
    let (good, still) = (Layer::new(&own, 0.0), Local::IDENTITY);
    let fault = |base: Option<&[Local]>, layer: Layer, backend: &Backend| {
        player
            .pose(
                base,
                [good, layer].into_iter().skip(base.map_or(0, |_| 2)),
                true,
                &mut player.scratch(),
                backend,
            )
            .unwrap_err()
            .to_string()
    };
    for (layer, phrase) in [
        (Layer { weight: -0.1, ..good }, "weight"),
        (Layer { weight: f32::NAN, ..good }, "weight"),
        (Layer { weight: 1.5, blend: Blend::Override, ..good }, "from 0 to 1,"),
        (Layer { time: f64::INFINITY, ..good }, "time"),
        (Layer::new(&foreign, 0.0), "another rig"),
    ] {
        let said = fault(None, layer, &Backend::default());
        assert!(said.starts_with("layers[1]") && said.contains(phrase), "{said}");
    }
    for bad in [
        Local { rotation: [0.0; 4], ..still },
        Local { rotation: [1e30; 4], ..still },
        Local { translation: [f32::NAN; 3], ..still },
        Local { scale: [1e25; 3], ..still },
    ] {
        let mut base = [still; 20];
        base[17] = bad;
        backends().for_each(|backend| {
            assert!(fault(Some(&base), good, &backend).starts_with("node 17"), "{bad:?}")
        });
    }
    assert!(
        Mask::new(&player, &[1.5; 20], &[], 0.0).is_err()
            && Mask::new(&player, &[1.0; 19], &[], 0.0).is_err()
    );
    for time in [1e300, -1e-300, f64::MIN] {
        assert!(
            with_pose(&player, None, &[Layer::new(&own, time)], &Backend::default(), |posed| posed
                .model_matrix(19))
            .is_finite()
        );
    }
}

#[test]
fn a_node_that_cannot_be_posed_ignores_what_the_host_gives_it() {
    let mut scene = generate::character(10, 10, Method::Linear);
    scene.nodes[9].transform.matrix =
        Some(Matrix::Local(generate::matrices(&mut Rng::with_seed(1), 2, 90.0, 0.3)[1]));
    let (player, mut locals) = (Player::new(&scene).unwrap(), [Local::IDENTITY; 10]);
    locals[9].translation = [f32::NAN; 3];
    with_pose(&player, Some(&locals.clone()), &[], &Backend::default(), |posed| {
        posed.write_locals(&mut locals)
    })
    .unwrap();
    assert!(locals[9].translation.iter().all(|number| number.is_finite()));
}
