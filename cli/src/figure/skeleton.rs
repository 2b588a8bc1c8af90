//! The figure's joints, in a T-pose, each with the flesh that it carries.

use myoform_core::math::Vec3;
use myoform_core::skeleton::{Node, RotateOrder, Rotation};

pub const FINGERS: [&str; 5] = ["Thumb", "Index", "Middle", "Ring", "Little"];

pub struct Bone {
    pub name: String,
    pub parent: Option<usize>,
    /// The joint.
    pub head: Vec3,
    pub flesh: Vec<Limb>,
}

/// A tapered capsule.
#[derive(Clone, Copy)]
pub struct Limb {
    pub ends: [Vec3; 2],
    pub radii: [f64; 2],
    /// The width of the fillet where it meets other flesh.
    pub fillet: f64,
}

/// x, y, z and radius.
type Ball = [f64; 4];

fn limb(from: Ball, to: Ball, fillet: f64) -> Limb {
    Limb { ends: [from, to].map(|[x, y, z, _]| Vec3::new(x, y, z)), radii: [from[3], to[3]], fillet }
}

/// The same flesh on both sides of the middle.
fn pair(from: Ball, to: Ball, fillet: f64) -> Vec<Limb> {
    [1.0, -1.0].map(|side| limb(mirror(from, side), mirror(to, side), fillet)).into()
}

fn mirror([x, y, z, radius]: Ball, side: f64) -> Ball {
    [x * side, y, z, radius]
}

pub fn index(bones: &[Bone], name: &str) -> usize {
    bones.iter().position(|bone| bone.name == name).expect("the figure has every joint that it names")
}

pub fn bones() -> Vec<Bone> {
    let mut bones = Vec::new();
    let mut add = |name: &str, parent: &str, [x, y, z, _]: Ball, flesh: Vec<Limb>| {
        let parent = (!parent.is_empty()).then(|| index(&bones, parent));
        bones.push(Bone { name: name.into(), parent, head: Vec3::new(x, y, z), flesh });
    };
    add(
        "Hips",
        "",
        [0.0, 0.78, 0.0, 0.0],
        pair([0.05, 0.76, -0.008, 0.082], [0.035, 0.84, 0.0, 0.074], 0.03),
    );
    add(
        "Spine",
        "Hips",
        [0.0, 0.87, 0.0, 0.0],
        pair([0.03, 0.89, 0.004, 0.07], [0.038, 0.97, 0.004, 0.074], 0.03),
    );
    add(
        "Chest",
        "Spine",
        [0.0, 1.0, 0.0, 0.0],
        pair([0.042, 1.02, 0.006, 0.078], [0.058, 1.11, 0.004, 0.08], 0.03),
    );
    add(
        "Neck",
        "Chest",
        [0.0, 1.2, -0.01, 0.0],
        vec![limb([0.0, 1.19, -0.012, 0.045], [0.0, 1.26, -0.008, 0.042], 0.03)],
    );
    add(
        "Head",
        "Neck",
        [0.0, 1.29, 0.0, 0.0],
        vec![limb([0.0, 1.3, -0.008, 0.042], [0.0, 1.34, -0.008, 0.042], 0.004)],
    );

    for (prefix, side) in [("Left", 1.0), ("Right", -1.0)] {
        let named = |name: &str| {
            if ["Hips", "Chest"].contains(&name) { name.into() } else { format!("{prefix}{name}") }
        };
        let mut chain = |parent: &str, names: &[&str], balls: &[Ball], fillet: f64| {
            for (link, (name, ends)) in names.iter().zip(balls.windows(2)).enumerate() {
                let [from, to] = [ends[0], ends[1]].map(|ball| mirror(ball, side));
                // A fillet between the links of one chain would swell each joint.
                let mut flesh = vec![limb(from, to, if link == 0 { fillet } else { 0.002 })];
                if *name == "Hand" {
                    flesh = (0..4).map(|finger| limb(from, mirror(knuckle(finger), side), 0.012)).collect();
                }
                add(&named(name), &named(if link == 0 { parent } else { names[link - 1] }), from, flesh);
            }
        };
        let leg = [[0.078, 0.73, 0.0, 0.074], [0.092, 0.41, 0.012, 0.049], [0.1, 0.075, -0.012, 0.034]];
        chain("Hips", &["UpLeg", "Leg"], &leg, 0.02);
        let foot = [[0.1, 0.048, -0.022, 0.044], [0.108, 0.036, 0.08, 0.037], [0.112, 0.031, 0.125, 0.032]];
        chain("Leg", &["Foot", "Toes"], &foot, 0.025);
        chain("Chest", &["Shoulder"], &[[0.04, 1.165, -0.008, 0.042], [0.16, 1.15, -0.008, 0.046]], 0.03);
        let wrist = [0.59, 1.15, 0.0, 0.026];
        chain(
            "Shoulder",
            &["Arm", "ForeArm", "Hand"],
            &[[0.165, 1.15, -0.008, 0.049], [0.385, 1.15, -0.018, 0.036], wrist, wrist],
            0.006,
        );

        let thumb = [0.615, 1.143, 0.022, 0.02];
        let digits = [(thumb, 0.95, 0.034)]
            .into_iter()
            .chain((0..4).map(|f| (knuckle(f), 0.27 - 0.18 * f as f64, [0.031, 0.034, 0.031, 0.025][f])));
        for (finger, ([x, y, z, radius], splay, length)) in FINGERS.into_iter().zip(digits) {
            let (sin, cos) = f64::sin_cos(splay);
            let ball = |link: f64| {
                [
                    x + cos * length * link,
                    y,
                    z + sin * length * link,
                    if link == 0.0 { radius } else { 0.0145 - 0.0008 * link },
                ]
            };
            let names = [1, 2, 3].map(|link| format!("{finger}{link}"));
            chain("Hand", &names.each_ref().map(String::as_str), &[0.0, 1.0, 2.0, 3.0].map(ball), 0.003);
        }
    }
    bones
}

/// From the index finger's, 0, to the little finger's.
fn knuckle(finger: usize) -> Ball {
    [[0.685, 0.692, 0.688, 0.676][finger], 1.15, 0.045 - 0.032 * finger as f64, 0.0155]
}

pub fn nodes(bones: &[Bone]) -> Vec<Node> {
    let node = |bone: &Bone| {
        let offset = bone.head - bone.parent.map_or_else(Vec3::zeros, |parent| bones[parent].head);
        let mut node = Node::joint(&bone.name, bone.parent, offset);
        node.transform.rotation = Rotation::Euler { angles: Vec3::zeros(), order: RotateOrder::Xyz };
        node
    };
    bones.iter().map(node).collect()
}
