#![expect(unsafe_code, reason = "these tests are a host")]

use std::mem::MaybeUninit;
use std::ptr::null_mut;

use myoform::*;
use myoform_core::Backend;
use myoform_core::ik::{Goal, Mode};
use myoform_core::rig::Rig;
use myoform_core::scene::{Level, Scene};
use myoform_core::skin::Method;
use myoform_tests::generate;

const VERTICES: usize = 5000;

fn scene() -> Scene {
    let far = Level { nodes: Some(vec![3]), shapes: Some(vec!["open".into()]), ..Level::default() };
    Scene { levels: vec![far], ..generate::character(30, VERTICES, Method::DualQuaternion) }
}

fn instance_of(scene: &Scene) -> Box<myo_instance> {
    fn created<T>(create: impl FnOnce(Option<&mut MaybeUninit<*mut T>>) -> myo_status) -> Box<T> {
        let mut slot = MaybeUninit::new(null_mut());
        assert_eq!(create(Some(&mut slot)), MYO_OK);
        // SAFETY: a handle is a box.
        unsafe { Box::from_raw(slot.assume_init()) }
    }
    let mut bytes = Vec::new();
    myoform_formats::write_myo(&mut bytes, scene).unwrap();
    // SAFETY: the bytes and the name are valid.
    let scene = created(|slot| unsafe {
        myo_scene_load_memory(bytes.as_ptr().cast(), bytes.len(), c"a.myo".as_ptr(), slot)
    });
    let rig = created(|slot| myo_rig_create(Some(&scene), slot));
    created(|slot| myo_instance_create(Some(&rig), slot))
}

fn output<T>(values: &mut [T], scalar: myo_scalar) -> myo_output {
    myo_output { data: values.as_mut_ptr().cast(), count: values.len(), stride: size_of::<T>(), scalar }
}

fn goal_at(frame: usize) -> [f64; 3] {
    [0.3, 0.8 + frame as f64 / 50.0, 0.2]
}

/// Tracks a goal, at the level of detail on odd frames.
fn play(instance: *mut myo_instance, frame: usize, outputs: &[myo_outputs]) {
    let goal = myo_goal { parts: MYO_GOAL_POSITION, position: goal_at(frame), ..myo_goal::default() };
    let struct_size = size_of::<myo_ik_request>();
    let request = myo_ik_request {
        struct_size,
        mode: MYO_IK_TRACKING,
        goal_count: 1,
        goals: &goal,
        ..Default::default()
    };
    // SAFETY: every pointer is to a live value, with its count.
    let statuses = unsafe {
        [
            myo_instance_set_level(instance, [usize::MAX, 0][frame % 2]),
            myo_instance_sample(instance, 0, frame as f64 / 10.0),
            myo_instance_set_sliders(instance, 0, [0.4, 0.9].as_ptr(), 2),
            myo_instance_set_ik(instance, &request),
            myo_crowd_evaluate(&instance, 1, outputs.as_ptr(), outputs.len(), None),
        ]
    };
    assert_eq!(statuses, [MYO_OK; 5]);
}

#[test]
fn the_abi_gives_the_bits_of_the_core() {
    let scene = scene();
    let (rig, mut host) = (Rig::new(&scene).unwrap(), instance_of(&scene));
    let (mut pose, mut instance, mut meshes) = (rig.pose(), rig.instance(), rig.outputs());
    let (mut points, mut normals, mut wide) =
        (vec![[0.0_f32; 3]; VERTICES], vec![[0.0_f32; 3]; VERTICES], vec![[0.0; 4]; VERTICES]);
    let (mut matrices, mut weights, mut indices) = ([[0.0_f32; 8]; 30], [0.0_f32; 2], [0; 2]);
    for frame in 0..10 {
        let blank = myo_outputs { struct_size: size_of::<myo_outputs>(), ..myo_outputs::default() };
        let outputs = [
            myo_outputs {
                points: output(&mut points, MYO_FLOAT),
                normals: output(&mut normals, MYO_FLOAT),
                ..blank
            },
            myo_outputs { points: output(&mut wide, MYO_DOUBLE), ..blank },
            myo_outputs {
                skin_matrices: output(&mut matrices, MYO_FLOAT),
                skin_layout: MYO_LAYOUT_DUAL_QUATERNION,
                ..blank
            },
            myo_outputs {
                shape_weights: output(&mut weights, MYO_FLOAT),
                shape_indices: indices.as_mut_ptr(),
                ..blank
            },
        ];
        play(&mut *host, frame, &outputs);

        pose.level = [None, Some(0)][frame % 2];
        rig.sample(0, frame as f64 / 10.0, &mut pose).unwrap();
        (pose.sliders, pose.goals, pose.ik_mode) =
            (vec![0.4, 0.9], vec![Goal::at(goal_at(frame).into())], Mode::Tracking);
        rig.evaluate(&pose, &mut instance, &mut meshes, &Backend::default()).unwrap();
        pose.track_from(&instance);
        assert!(points == meshes[0].points && normals == meshes[0].normals, "frame {frame}");
        assert!(
            wide.iter().zip(&points).all(|(wide, point)| wide[..3] == point.map(f64::from) && wide[3] == 0.0)
        );
    }
}
