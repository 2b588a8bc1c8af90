//! Hand tracking, from landmarks that are made here by another model of a hand than the library's.

use fastrand::Rng;
use myoform_core::math::{Mat3, Quat, Vec3};
use myoform_core::skeleton::{Node, Rotation, Skeleton};
use myoform_formats::Disk;
use myoform_tests::data::external;
use myoform_tests::random::{between, rotation, vector};
use myoform_tools::hand::{Filter, Hand, Landmarks, Side};

type Points = [Vec3; 21];

const FINGERS: [&str; 5] = ["thumb", "index", "middle", "ring", "pinky"];

#[derive(Debug, Clone, Copy, PartialEq)]
enum Gesture {
    Fist,
    Pinch,
    Point,
    Spread,
}
const GESTURES: [Gesture; 4] = [Gesture::Fist, Gesture::Pinch, Gesture::Point, Gesture::Spread];

/// A row of the table in `docs/hand-tracking.md`: for each gesture, the mean error and the worst hand's, in degrees.
type Claims = [[f64; 2]; 4];
/// The table gives one decimal.
const ROUNDING: f64 = 0.05;

/// A right hand facing the camera, with the wrist at the origin and the middle knuckle at y = 1.
#[derive(Clone, Copy)]
struct Person {
    bases: [Vec3; 5],
    lengths: [[f64; 3]; 5],
}

impl Person {
    fn average() -> Self {
        let bases =
            [[0.28, 0.3, 0.12], [0.26, 0.97, 0.0], [0.0, 1.0, 0.0], [-0.22, 0.94, 0.0], [-0.42, 0.83, 0.0]];
        let lengths = [
            [0.42, 0.34, 0.28],
            [0.43, 0.25, 0.22],
            [0.48, 0.29, 0.23],
            [0.44, 0.27, 0.23],
            [0.35, 0.2, 0.2],
        ];
        Self { bases: bases.map(Vec3::from), lengths }
    }

    fn like(points: &Points, side: Side) -> Self {
        let own = in_palm(points, side);
        let length =
            |finger: usize, bone: usize| (own[2 + 4 * finger + bone] - own[1 + 4 * finger + bone]).norm();
        let lengths = std::array::from_fn(|finger| [0, 1, 2].map(|bone| length(finger, bone)));
        Self { bases: std::array::from_fn(|finger| own[1 + 4 * finger]), lengths }
    }

    /// Each bone a quarter longer or shorter.
    fn unlike(mut self, rng: &mut Rng) -> Self {
        self.lengths.iter_mut().flatten().for_each(|length| *length *= if rng.bool() { 1.25 } else { 0.75 });
        self
    }

    /// From `first`, bending about `hinge` by degrees at each later joint.
    fn chain(&self, finger: usize, first: Vec3, hinge: Vec3, bends: [f64; 2]) -> [Vec3; 4] {
        let mut points = [self.bases[finger]; 4];
        for (bone, degrees) in [0.0, bends[0], bends[0] + bends[1]].into_iter().enumerate() {
            let direction =
                Quat::from_scaled_axis(hinge.normalize() * degrees.to_radians()) * first.normalize();
            points[bone + 1] = points[bone] + direction * self.lengths[finger][bone];
        }
        points
    }

    fn finger(&self, finger: usize, spread: f64, [knuckle, middle, last]: [f64; 3]) -> [Vec3; 4] {
        let aside = Quat::from_scaled_axis(-Vec3::z() * spread.to_radians());
        let first = aside * Quat::from_scaled_axis(Vec3::x() * knuckle.to_radians()) * Vec3::y();
        self.chain(finger, first, aside * Vec3::x(), [middle, last])
    }

    /// A thumb that arches to `tip`, if it can.
    fn thumb_to(&self, tip: Vec3) -> Option<[Vec3; 4]> {
        let chord = tip - self.bases[0];
        let hinge = Vec3::new(1.0, -0.3, 0.0).cross(&chord);
        let arch = |bend: f64| self.chain(0, chord, hinge, [bend; 2]);
        let span = |bend: f64| arch(bend)[3] - self.bases[0];
        let bend =
            (0..6000).map(|step| f64::from(step) / 100.0).find(|&bend| span(bend).norm() < chord.norm())?;
        let turn = Quat::rotation_between(&span(bend), &chord)?;
        (bend > 10.0).then(|| arch(bend).map(|point| self.bases[0] + turn * (point - self.bases[0])))
    }

    fn make(&self, gesture: Gesture) -> Points {
        let (curled, open) = ([85.0, 100.0, 60.0], [5.0, 5.0, 3.0]);
        let mut fingers: [_; 5] = std::array::from_fn(|finger| match (gesture, finger) {
            (Gesture::Spread, 0) => self.chain(0, Vec3::new(0.8, 0.55, 0.15), Vec3::z(), [-5.0, -10.0]),
            (_, 0) => self.chain(0, Vec3::new(0.45, 0.65, 0.6), Vec3::new(0.2, -0.6, 0.7), [25.0, 35.0]),
            (Gesture::Spread, _) => self.finger(finger, 32.0 - 15.0 * finger as f64, open),
            (Gesture::Point, 1) => self.finger(1, 4.0, open),
            (Gesture::Pinch, _) => self.finger(finger, -3.0 * finger as f64, [10.0, 15.0, 10.0]),
            _ => self.finger(finger, 0.0, curled),
        });
        if gesture == Gesture::Pinch {
            let indices =
                (4..20).map(|step| self.finger(1, 3.0, [6.0, 7.0, 4.0].map(|rate| rate * f64::from(step))));
            let touching = indices.filter_map(|index| Some((self.thumb_to(index[3])?, index))).next();
            (fingers[0], fingers[1]) = touching.unwrap();
        }
        std::array::from_fn(|index| {
            if index == 0 { Vec3::zeros() } else { fingers[(index - 1) / 4][(index - 1) % 4] }
        })
    }
}

fn mirror(side: Side) -> Mat3 {
    Mat3::from_diagonal(&Vec3::new(if side == Side::Left { -1.0 } else { 1.0 }, 1.0, 1.0))
}

/// As a [`Person`] stands.
fn in_palm(points: &Points, side: Side) -> Points {
    let points = points.map(|point| mirror(side) * (point - points[0]));
    let z = (points[5] - points[17]).cross(&points[9]).normalize();
    let y = points[9].normalize();
    points.map(|point| Vec3::new(point.dot(&y.cross(&z)), point.dot(&y), point.dot(&z)) / points[9].norm())
}

/// A rig, and which of its nodes are the landmarks.
struct Subject {
    nodes: Vec<Node>,
    landmarks: [usize; 21],
    side: Side,
}

impl Subject {
    /// In centimetres, with joint axes at random.
    fn generated(side: Side, name: impl Fn(&str, usize) -> String, is_flat: bool, rng: &mut Rng) -> Self {
        let turn = rotation(rng, 180.0);
        let points = Person::average().make(Gesture::Spread).map(|point| turn * (mirror(side) * point * 9.0));
        let axes: [_; 21] = std::array::from_fn(|_| rotation(rng, 180.0));
        let node = |index: usize| {
            let (finger, joint) = (index.saturating_sub(1) / 4, index.saturating_sub(1) % 4);
            let parent = (index > 0 && !is_flat).then(|| if joint == 0 { 0 } else { index - 1 });
            let (origin, undo) =
                parent.map(|parent| (points[parent], axes[parent].inverse())).unwrap_or_default();
            let name = name(if index == 0 { "wrist" } else { FINGERS[finger] }, joint);
            let mut node =
                Node::joint(name, parent.map(|parent| 20 - parent), undo * (points[index] - origin));
            node.transform.rotation = Rotation::Quaternion(undo * axes[index]);
            node
        };
        Self {
            nodes: (0..21).rev().map(node).collect(),
            landmarks: std::array::from_fn(|index| 20 - index),
            side,
        }
    }

    fn load(path: &str, bases: [usize; 5], wrist: &str) -> Option<Self> {
        let nodes = myoform_formats::load(&external(path)?, &Disk).unwrap().content.nodes;
        let joints: Vec<_> =
            (0..nodes.len()).filter(|&node| nodes[node].kind == Default::default()).collect();
        let wrist =
            wrist.parse().unwrap_or_else(|_| nodes.iter().position(|node| node.name == wrist).unwrap());
        let at =
            |index: usize| if index == 0 { wrist } else { joints[bases[(index - 1) / 4] + (index - 1) % 4] };
        Some(Self { landmarks: std::array::from_fn(at), nodes, side: Side::Right })
    }

    /// In the world.
    fn posed(&self, landmarks: Option<&Landmarks>) -> Points {
        let skeleton = Skeleton::new(&self.nodes).unwrap();
        let (mut locals, mut world) = (skeleton.stored_pose().to_vec(), skeleton.world_pose());
        if let Some(landmarks) = landmarks {
            let [hand] = &hands(&self.nodes)[..] else { panic!("there is not one hand") };
            assert_eq!((hand.side(), hand.wrist()), (self.side, self.landmarks[0]));
            hand.pose(landmarks, &skeleton, &mut locals, &mut world).unwrap();
        }
        skeleton.forward(&locals, &mut world).unwrap();
        self.landmarks.map(|node| world.matrices()[node].translation)
    }

    fn check_gestures(&self, name: &str, claims: Claims) {
        let (mut rng, rest) = (Rng::with_seed(1), in_palm(&self.posed(None), self.side));
        for (gesture, [max_mean, max_worst]) in GESTURES.into_iter().zip(claims) {
            let (mut means, mut gap) = (Vec::new(), 0.0_f64);
            for side in [Side::Left, Side::Right].repeat(20) {
                let made = Person::like(&rest, Side::Right).unlike(&mut rng).make(gesture);
                let (turn, shift) = (rotation(&mut rng, 180.0), vector(&mut rng, 1.0));
                let seen =
                    Landmarks { points: made.map(|point| turn * (mirror(side) * point * 0.1) + shift), side };
                let found = in_palm(&self.posed(Some(&seen)), self.side);
                let errors =
                    bones(&found).zip(bones(&made)).map(|(found, made)| found.angle(&made).to_degrees());
                means.push(errors.sum::<f64>() / 15.0);
                gap = gap.max((found[4] - found[8]).norm());
                assert!(
                    bones(&found)
                        .zip(bones(&rest))
                        .all(|(now, then)| (now.norm() - then.norm()).abs() < 1e-5)
                );
            }
            let mean = means.iter().sum::<f64>() / means.len() as f64;
            let worst = means.into_iter().fold(0.0, f64::max);
            println!("{name}, {gesture:?}: {mean:.1}°, {worst:.1}° at worst; thumb to index {gap:.4} palms");
            // The worst is higher, because a short finger meets a long thumb only by leaving the tracked directions.
            assert!(mean < max_mean + ROUNDING && worst < max_worst + ROUNDING);
            assert!(gesture != Gesture::Pinch || gap < 2e-4);
        }
    }
}

fn bones(points: &Points) -> impl Iterator<Item = Vec3> {
    (1..20).filter(|index| index % 4 != 0).map(|index| points[index + 1] - points[index])
}

fn plain(side: Side) -> Subject {
    let name = |word: &str, joint| {
        if word == "wrist" { format!("{side:?}Hand") } else { format!("{side:?}{word}{joint}") }
    };
    Subject::generated(side, name, false, &mut Rng::with_seed(2))
}

#[test]
fn gestures_reach_hands_of_other_proportions() {
    let mut rng = Rng::with_seed(3);
    let webxr = |word: &str, joint: usize| match word {
        "wrist" => word.into(),
        "thumb" => format!("thumb-{}", ["metacarpal", "phalanx-proximal", "phalanx-distal", "tip"][joint]),
        _ => format!(
            "{word}-finger-{}",
            ["phalanx-proximal", "phalanx-intermediate", "phalanx-distal", "tip"][joint]
        ),
    };
    let claims = [[0.1, 2.1], [4.7, 11.4], [0.1, 1.8], [0.0, 0.0]];
    for side in [Side::Left, Side::Right] {
        plain(side).check_gestures("named", claims);
        Subject::generated(side, webxr, true, &mut rng).check_gestures("siblings", claims);
        Subject::generated(side, |_, _| String::new(), false, &mut rng).check_gestures("unnamed", claims);
    }
}

#[test]
fn gestures_reach_the_course_hand_and_the_webxr_hand() {
    for (path, bases, wrist, claims) in [
        (
            "data/skin-config/hand/skin.config",
            [3, 7, 11, 19, 15],
            "2",
            [[0.0, 0.0], [3.4, 7.2], [0.0, 0.0], [0.0, 0.0]],
        ),
        (
            "data/gltf/webxr_hand_right.glb",
            [1, 6, 11, 16, 21],
            "wrist",
            [[0.9, 7.2], [4.7, 11.9], [0.2, 2.2], [0.0, 0.0]],
        ),
    ] {
        Subject::load(path, bases, wrist).inspect(|subject| subject.check_gestures(path, claims));
    }
}

#[test]
fn hands_are_found_in_other_skeletons_and_nothing_else_is() {
    let cases: [(&str, &[&str]); 8] = [
        ("bvh/rokoko_jesse_dance.bvh", &["Left LeftHand", "Right RightHand"]),
        ("bvh/geno_stance.bvh", &["Left LeftHand", "Right RightHand"]),
        ("bvh/freebvh.bvh", &["Left mixamorig:LeftHand", "Right mixamorig:RightHand"]),
        ("bvh/threejs_pirouette.bvh", &["Left lHand", "Right rHand"]),
        ("bvh/makehuman_walk1.bvh", &["Left Hand_L", "Right Hand_R"]),
        ("bvh/cmu_16_27.bvh", &[]),
        ("skin-config/dragon/skin.config", &[]),
        ("gltf/Fox.glb", &[]),
    ];
    for (path, expected) in cases {
        let Some(path) = external(&format!("data/{path}")) else { return };
        let nodes = myoform_formats::load(&path, &Disk).unwrap().content.nodes;
        let describe = |hand: &Hand| format!("{:?} {}", hand.side(), nodes[hand.wrist()].name);
        assert_eq!(hands(&nodes).iter().map(describe).collect::<Vec<_>>(), expected, "{path:?}");
    }
}

#[test]
fn the_wrist_turns_as_the_tracked_one_and_no_further_than_it_can() {
    for (own, side) in [(Side::Right, Side::Right), (Side::Left, Side::Right), (Side::Right, Side::Left)] {
        let (subject, made) = (plain(own), Person::average().make(Gesture::Spread));
        let rest = subject.posed(None);
        let posed = |turn: Vec3| {
            let points = made.map(|point| mirror(side) * (Quat::from_scaled_axis(turn) * point));
            subject.posed(Some(&Landmarks { points, side }))
        };
        assert!(posed(Vec3::zeros()).iter().zip(&rest).all(|(now, then)| (now - then).norm() < 1e-6));
        // Towards the palm, where the thumb's base is.
        let (flexed, thumb) = (posed(Vec3::x() * 0.5)[9], rest[1] - 0.28 * (rest[5] - rest[17]) / 0.68);
        assert!((flexed.angle(&rest[9]) - 0.5).abs() < 1e-6 && flexed.angle(&thumb) < rest[9].angle(&thumb));
        assert!(posed(Vec3::x() * 2.5)[9].angle(&rest[9]).to_degrees() < 80.0);
    }
}

#[test]
fn any_landmarks_keep_the_fingers_within_their_limits() {
    let (subject, mut rng) = (plain(Side::Left), Rng::with_seed(4));
    for _ in 0..300 {
        let size = 10_f64.powf(between(&mut rng, -6.0, 6.0));
        let seen = Landmarks { points: std::array::from_fn(|_| vector(&mut rng, size)), side: Side::Right };
        let found: Vec<_> =
            bones(&in_palm(&subject.posed(Some(&seen)), Side::Left)).map(|bone| bone.normalize()).collect();
        for finger in found.chunks(3).skip(1) {
            assert!(finger[0].x.abs() < 0.6 && finger[0].z > -0.51, "{finger:?}");
            for pair in finger.windows(2) {
                let is_backwards = pair[0].cross(&pair[1]).x < -0.1;
                assert!(
                    pair[0].angle(&pair[1]).to_degrees() < if is_backwards { 20.0 } else { 116.0 },
                    "{finger:?}"
                );
            }
        }
    }
}

#[test]
fn fingers_close_into_a_pinch_without_a_jump() {
    let (subject, person) = (plain(Side::Right), Person::average().unlike(&mut Rng::with_seed(5)));
    let (open, closed) = (person.make(Gesture::Spread), person.make(Gesture::Pinch));
    let at = |step: u32| {
        let points = std::array::from_fn(|index| open[index].lerp(&closed[index], f64::from(step) / 100.0));
        in_palm(&subject.posed(Some(&Landmarks { points, side: Side::Right })), Side::Right)
    };
    let frames: Vec<_> = (0..=100).map(at).collect();
    let steps =
        frames.windows(2).flat_map(|pair| (0..21).map(|index| (pair[0][index] - pair[1][index]).norm()));
    let longest = steps.fold(0.0, f64::max);
    assert!(longest < 0.03, "{longest}");
}

#[test]
fn the_filter_steadies_a_still_hand_and_keeps_up_with_a_quick_one() {
    let (mut rng, mut filter) = (Rng::with_seed(6), Filter::default());
    let (open, fist) = (Person::average().make(Gesture::Spread), Person::average().make(Gesture::Fist));
    let mut errors = Vec::new();
    for frame in 0..210 {
        let truth = if frame < 200 { open } else { fist };
        let points = truth.map(|point| (point + vector(&mut rng, 0.03)) * 0.09);
        let steady =
            filter.smooth(&Landmarks { points, side: Side::Right }, f64::from(frame) / 30.0).unwrap();
        errors.push([points[8] - points[0], steady.points[8]].map(|tip| (tip / 0.09 - truth[8]).norm()));
    }
    let [raw, steady] = [0, 1].map(|which| errors[20..200].iter().map(|error| error[which]).sum::<f64>());
    println!(
        "noise falls to {:.2}; two frames after a jump, {:.3} palms are left",
        steady / raw,
        errors[202][1]
    );
    assert!(steady < 0.55 * raw && errors[202][1] < 0.1);

    let other = Landmarks { points: open, side: Side::Left };
    assert_eq!(filter.smooth(&other, 7.1).unwrap(), other);
    let mut broken = other;
    broken.points[7].y = f64::NAN;
    assert_eq!(filter.smooth(&broken, 7.2).unwrap_err().place, "landmark 7");
    assert!(filter.smooth(&Landmarks { points: [Vec3::x(); 21], ..other }, 7.2).is_err());
    assert!((filter.smooth(&other, 7.2).unwrap().points[8] - open[8]).norm() < 1e-12);
}

fn hands(nodes: &[Node]) -> Vec<Hand> {
    Hand::find_all(&myoform_core::scene::Scene { nodes: nodes.into(), ..Default::default() }).unwrap()
}
