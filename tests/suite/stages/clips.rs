use myoform_core::clip::{Channel, Clip, Interpolation, Property, Target, Times};
use myoform_core::math::{Quat, Vec3};
use myoform_core::rig::{Pose, Rig};
use myoform_core::scene::{Mesh, Scene};
use myoform_core::shapes::Shape;
use myoform_core::skeleton::{Node, RotateOrder, Rotation};

const WEIGHT: Target = Target::Shapes { mesh: 0, first: 1, count: 1 };

fn rig(
    target: Target,
    interpolation: Interpolation,
    times: &[f64],
    values: &[f32],
) -> myoform_core::Result<Rig> {
    let mut node = Node::joint("root", None, Vec3::y());
    node.transform.rotation = Rotation::Euler { angles: Vec3::zeros(), order: RotateOrder::Zxy };
    let channel =
        Channel { target, interpolation, times: Times::Listed(times.to_vec()), values: values.to_vec() };
    Rig::new(&Scene {
        nodes: vec![node],
        meshes: vec![Mesh { shapes: vec![Shape::default(); 2], ..Mesh::default() }],
        clips: vec![Clip { name: "take".into(), end: 4.0, channels: vec![channel], ..Clip::default() }],
        ..Scene::default()
    })
}

fn at(rig: &Rig, time: f64) -> Pose {
    let mut pose = rig.pose();
    rig.sample(0, time, &mut pose).unwrap();
    pose
}

#[test]
fn step_and_linear_keys_hold_before_the_first_and_after_the_last() {
    let weights = |interpolation| {
        let rig = rig(WEIGHT, interpolation, &[1.0, 2.0, 4.0], &[1.0, 3.0, -1.0]).unwrap();
        [0.0, 1.0, 1.5, 2.0, 3.5, 9.0].map(|time| at(&rig, time).shape_weights[0][1])
    };
    assert_eq!(weights(Interpolation::Step), [1.0, 1.0, 1.0, 3.0, 3.0, -1.0]);
    assert_eq!(weights(Interpolation::Linear), [1.0, 1.0, 2.0, 3.0, 0.0, -1.0]);
}

#[test]
fn cubic_keys_reproduce_a_cubic_however_they_are_spaced() {
    let (value, slope) = (|t: f64| t * t * t - 2.0 * t, |t: f64| 3.0 * t * t - 2.0);
    let times = [0.0, 0.5, 3.0];
    let keys = times.map(|time| [slope(time), value(time), slope(time)].map(|number| number as f32));
    let target = Target::Component { node: 0, property: Property::Translation, axis: 0 };
    let rig = rig(target, Interpolation::Cubic, &times, keys.as_flattened()).unwrap();
    for time in (0..=30).map(|tenths| f64::from(tenths) / 10.0) {
        assert!((at(&rig, time).nodes[0].translation - Vec3::new(value(time), 1.0, 0.0)).norm() < 1e-12);
    }
}

#[test]
fn rotations_take_the_shorter_arc_at_even_speed() {
    let about_z = |degrees: f64| Quat::from_scaled_axis(Vec3::z() * degrees.to_radians());
    let quaternions = [170.0, -150.0].map(|degrees| <[f32; 4]>::from(about_z(degrees).coords.cast()));
    let angles = [170_f32, -150.0].map(|degrees| [0.0, 0.0, degrees.to_radians()]);
    for (target, values) in
        [(Target::Quaternion(0), quaternions.as_flattened()), (Target::Angles(0), angles.as_flattened())]
    {
        let rig = rig(target, Interpolation::Linear, &[0.0, 4.0], values).unwrap();
        for time in [0.0, 1.0, 3.0, 4.0] {
            let found = at(&rig, time).nodes[0].rotation.quaternion();
            assert!(found.angle_to(&about_z(170.0 + 10.0 * time)) < 1e-6, "{target:?} at {time}");
        }
    }
}

#[test]
fn a_sample_does_not_depend_on_what_the_pose_held() {
    let rig = rig(WEIGHT, Interpolation::Linear, &[0.0, 1.0], &[0.0, 1.0]).unwrap();
    let mut pose = at(&rig, 0.9);
    (pose.nodes[0].translation, pose.shape_weights[0][0]) = (Vec3::z(), 5.0);
    rig.sample(0, 0.3, &mut pose).unwrap();
    assert_eq!(pose, at(&rig, 0.3));
}

#[test]
fn a_broken_channel_is_refused_with_its_place() {
    let refusal =
        |target, times, values| rig(target, Interpolation::Linear, times, values).unwrap_err().to_string();
    let place = "clip 0 \"take\", channel 0";
    assert_eq!(
        refusal(WEIGHT, &[1.0, 0.0], &[0.0; 2]),
        format!("{place}, key 1: is earlier than the key before it")
    );
    assert_eq!(refusal(WEIGHT, &[0.0, 1.0], &[0.0]), format!("{place}, values: found 1, expected 2"));
    assert_eq!(refusal(WEIGHT, &[0.0], &[f32::NAN]), format!("{place}, key 0: is not finite"));
    assert!(
        refusal(Target::Scale(1), &[0.0], &[1.0; 3]).starts_with(&format!("{place}, node 1: does not exist"))
    );
}
