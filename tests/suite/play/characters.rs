//! A compact character that borrows its working memory gives the bits of a pose with an instance of its own.

use fastrand::Rng;
use myoform_core::Backend;
use myoform_core::ik::{Goal, Mode};
use myoform_core::math::Vec3;
use myoform_core::rig::{Character, Rig, Workspace};
use myoform_core::scene::{Level, Scene, Stage};
use myoform_core::skeleton::{Matrix, RotateOrder, Rotation};
use myoform_core::skin::{Method, Options};
use myoform_tests::{generate, random};

#[test]
fn characters_that_share_a_workspace_never_see_each_other() {
    let levels = vec![
        Level { skipped: vec![Stage::Ik, Stage::Shapes], ..Level::default() },
        Level { nodes: Some(vec![3]), shapes: Some(vec!["open".into()]), ..Level::default() },
    ];
    let mut scene = Scene { levels, ..generate::character(20, 40, Method::Linear) };
    scene.meshes[0].shapes[2].weight = 0.4;
    let (rig, backend, rng) = (Rig::new(&scene).unwrap(), Backend::default(), &mut Rng::with_seed(1));
    let mut workspace = Workspace::new(&rig);
    let mut crowd = [(); 3].map(|()| (Character::new(&rig), rig.pose(), rig.instance()));
    for _ in 0..1500 {
        let ((character, pose, instance), number) = (&mut crowd[rng.usize(..3)], rng.f64());
        match rng.u8(..12) {
            0 => {
                character.sample(&rig, 0, number, &mut workspace).unwrap();
                rig.sample(0, number, pose).unwrap();
            }
            1 => [character.level, pose.level] = [rng.choice([None, Some(0), Some(1)]).unwrap(); 2],
            2 => [character.sliders_mut()[0], pose.sliders[0]] = [number; 2],
            3 => [character.shape_weights_mut(&rig, 0)[1], pose.shape_weights[0][1]] = [number; 2],
            4 => [character.handles[0].0, pose.goals[0]] = [Goal::at(Vec3::new(0.3, number, 0.2)); 2],
            5 => [character.ik_mode, pose.ik_mode] = [Mode::Tracking; 2],
            6 => {
                let (node, order) = (rng.usize(..20), rng.choice(RotateOrder::ALL).unwrap());
                pose.nodes[node] = scene.nodes[node].transform;
                match rng.u8(..3) {
                    0 if node > 9 => {
                        pose.nodes[node].matrix =
                            Some(Matrix::World(generate::matrices(rng, 2, 90.0, 0.2)[1]))
                    }
                    _ => {
                        pose.nodes[node].rotation =
                            Rotation::Euler { angles: random::vector(rng, 0.3), order }
                    }
                }
                character.set_node(node, &pose.nodes[node]);
            }
            7 => {
                pose.skin_options[0] = Some(Options { envelope: number as f32, ..Options::default() });
                character.set_skin_options(0, pose.skin_options[0]);
            }
            8 if number < 0.3 => {
                character.reset(&rig);
                *pose = rig.pose();
            }
            _ => {
                character.evaluate(&rig, &mut workspace, &backend).unwrap();
                rig.evaluate(pose, instance, &mut [], &backend).unwrap();
                pose.track_from(instance);
            }
        }
        let (character, _, instance) = &mut crowd[rng.usize(..3)];
        assert!(character.locals(&rig).eq(instance.locals().iter().copied()));
        assert_eq!(
            (character.sliders(), character.ik_outcome()),
            (instance.sliders(), instance.ik_outcome())
        );
        let [found, expected] = [character.results(&rig, &mut workspace).unwrap(), instance].map(|results| {
            let mut points = [[0.0; 3]; 40];
            rig.posed_mesh(0, results, &backend)
                .unwrap()
                .unwrap()
                .deform(0, &mut points, &mut [], &backend)
                .unwrap();
            (points, results.world_matrices().to_vec(), results.simplex_weights().to_vec())
        });
        assert!(found == expected);
    }
}
