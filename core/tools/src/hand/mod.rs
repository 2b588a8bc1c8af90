//! Poses a rig's hand from the 21 landmarks of a tracked one.
//!
//! Only the directions of the tracked bones are used, so any hand drives any other, of either side. A [`Filter`]
//! steadies the landmarks first; everything else is a pure function of them.

mod chains;
mod filter;
mod finger;
mod pinch;

pub use filter::Filter;
use myoform_core::error::{Error, Result};
use myoform_core::math::{Mat3, Quat, Vec3, quat_from_matrix, rotation_between, rotation_vector};
use myoform_core::skeleton::{Anatomy, Node, Skeleton, Transform, WorldPose};
use serde::{Deserialize, Serialize};

use chains::Chains;
use finger::Finger;

const INDEX: usize = 1;
const MIDDLE: usize = 2;
const LITTLE: usize = 4;
/// How far the wrist may bend, in radians. Its twist is the forearm's, which only the tracked arm limits.
const WRIST_SWING: f64 = 1.3;

/// Which hand.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[expect(missing_docs, reason = "the names say it all")]
pub enum Side {
    Left,
    Right,
}

/// A tracked hand.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Landmarks {
    /// MediaPipe's: the wrist, and then four for each finger from its base, from the thumb to the little finger.
    /// In any unit, with x to the camera's right, y up and z towards the camera.
    pub points: [Vec3; 21],
    /// Of the person, not of a mirrored picture.
    pub side: Side,
}

/// The frame in which all hands look alike: x towards the thumb, y along the fingers and z out of the palm.
/// A left hand's is a reflection.
#[derive(Debug, Clone, Copy)]
struct Palm {
    wrist: Vec3,
    axes: Mat3,
    /// From the wrist to the middle knuckle. It is the unit of length in this frame.
    size: f64,
}

impl Palm {
    fn new(wrist: Vec3, knuckles: [Vec3; 5], side: Side) -> Option<Self> {
        let size = (knuckles[MIDDLE] - wrist).norm();
        let along = (knuckles[MIDDLE] - wrist) / size;
        let out = ((knuckles[INDEX] - knuckles[LITTLE]) / size).cross(&along).try_normalize(1e-6)?;
        let axes = Mat3::from_columns(&[along.cross(&out), along, out * side.sign()]);
        (size.is_normal() && out.norm().is_normal()).then_some(Self { wrist, axes, size })
    }

    fn local(&self, point: &Vec3) -> Vec3 {
        self.axes.tr_mul(&(point - self.wrist)) / self.size
    }

    /// A rotation in this frame, as one of the world.
    fn turn(&self, local: &Mat3) -> Quat {
        quat_from_matrix(&(self.axes * local * self.axes.transpose()))
    }
}

impl Side {
    fn sign(self) -> f64 {
        if self == Self::Right { 1.0 } else { -1.0 }
    }
}

impl Landmarks {
    fn finger(&self, finger: usize) -> [Vec3; 4] {
        std::array::from_fn(|joint| self.points[1 + 4 * finger + joint])
    }

    fn palm(&self) -> Result<Palm> {
        if let Some(index) = self.points.iter().position(|point| !point.norm_squared().is_finite()) {
            return Err(Error::new(format!("landmark {index}"), "is not finite"));
        }
        Palm::new(self.points[0], std::array::from_fn(|finger| self.finger(finger)[0]), self.side)
            .ok_or_else(|| Error::new("landmarks", "the wrist and the knuckles lie on one line"))
    }
}

/// One hand of a rig.
#[derive(Debug, Clone)]
pub struct Hand {
    wrist: usize,
    side: Side,
    /// In the stored pose, as is everything below.
    palm: Palm,
    fingers: [Finger; 5],
    /// For each node of the rig.
    parts: Vec<Option<Part>>,
}

/// A node that the hand moves.
#[derive(Debug, Clone, Copy)]
struct Part {
    /// The finger and the bone that it moves with; `None` for the palm.
    bone: Option<(usize, usize)>,
    orientation: Quat,
    /// In the palm's frame. Only for a node that does not hang from the joint before it, and so must be carried.
    position: Option<Vec3>,
}

impl Hand {
    /// Every hand with five fingers, by the names of its joints or else by its shape.
    pub fn find_all(nodes: &[Node]) -> Result<Vec<Self>> {
        let skeleton = Skeleton::new(nodes)?;
        let anatomy = Anatomy::new(&skeleton);
        Ok(chains::find(nodes, &anatomy).iter().filter_map(|chains| Self::new(chains, &anatomy)).collect())
    }

    fn new(chains: &Chains, anatomy: &Anatomy) -> Option<Self> {
        let position = |node: usize| anatomy.matrix(node).translation;
        let points = chains.fingers.each_ref().map(|chain| chain.points(anatomy));
        let palm_of = |side| Palm::new(position(chains.wrist), points.map(|finger| finger[0]), side);
        // Fingers and thumb lean towards the palm.
        let as_right = palm_of(Side::Right)?;
        let lean: f64 = points.iter().flatten().map(|point| as_right.local(point).z).sum();
        let side = chains.side.unwrap_or(if lean < 0.0 { Side::Left } else { Side::Right });
        let palm = palm_of(side)?;

        let mut parts = vec![None; anatomy.matrices().len()];
        let mut add = |node: usize, bone, is_loose: bool| {
            let orientation = anatomy.matrix(node).orientation();
            parts[node] =
                Some(Part { bone, orientation, position: is_loose.then(|| palm.local(&position(node))) });
        };
        add(chains.wrist, None, false);
        for (finger, chain) in chains.fingers.iter().enumerate() {
            let in_palm = chain.in_palm.iter().map(|&node| (node, None));
            let bones =
                chain.joints.iter().enumerate().map(|(bone, &node)| (node, Some((finger, bone.min(2)))));
            let mut before = chains.wrist;
            for (node, bone) in in_palm.chain(bones) {
                add(node, bone, !anatomy.lineage(node).any(|above| above == before));
                before = node;
            }
        }
        let fingers =
            std::array::from_fn(|finger| Finger::new(finger, points[finger].map(|at| palm.local(&at))));
        Some(Self { wrist: chains.wrist, side, palm, fingers, parts })
    }

    /// Its node.
    pub fn wrist(&self) -> usize {
        self.wrist
    }

    /// As its names say, or else as its shape does.
    pub fn side(&self) -> Side {
        self.side
    }

    /// Sets the fingers in `locals`, within their limits, so that fingertips that touch the thumb's do on the rig
    /// too. The wrist turns from its pose there as far as the tracked one has from facing the camera, fingers up.
    ///
    /// `skeleton` must be of the nodes that the hand was found in. `world` gets the result. Allocates nothing.
    pub fn pose(
        &self,
        landmarks: &Landmarks,
        skeleton: &Skeleton,
        locals: &mut [Transform],
        world: &mut WorldPose,
    ) -> Result<()> {
        myoform_core::error::check_count("nodes of the skeleton", skeleton.node_count(), self.parts.len())?;
        let tracked = landmarks.palm()?;
        skeleton.forward(locals, world)?;
        let seen: [_; 5] =
            std::array::from_fn(|finger| landmarks.finger(finger).map(|at| tracked.local(&at)));
        let mut angles = std::array::from_fn(|finger| self.fingers[finger].follow(&seen[finger]));
        pinch::close(&self.fingers, seen.map(|finger| finger[3]), &mut angles);
        let bones: [_; 5] = std::array::from_fn(|finger| self.fingers[finger].bones(&angles[finger]));

        let wrist = world.matrices()[self.wrist];
        let stored = self.parts[self.wrist].map_or_else(Quat::identity, |part| part.orientation);
        let carried =
            wrist.orientation() * stored.inverse() * self.palm.turn(&wrist_turn(&tracked, landmarks.side));
        for &node in skeleton.parents_first() {
            skeleton.place(&[node], locals, world);
            let Some(part) = self.parts[node] else { continue };
            let motion = part.bone.map_or_else(Default::default, |(finger, bone)| bones[finger][bone]);
            if let Some(position) = part.position {
                let offset = carried * (self.palm.axes * motion.apply(&position) * self.palm.size);
                let by = wrist.translation + offset - world.matrices()[node].translation;
                skeleton.shift(node, &by, locals, world);
            }
            skeleton.turn_to(
                node,
                &(carried * self.palm.turn(&motion.linear) * part.orientation),
                locals,
                world,
            );
        }
        Ok(())
    }
}

/// In the palm's frame.
fn wrist_turn(tracked: &Palm, side: Side) -> Mat3 {
    let facing_camera = Mat3::from_diagonal(&Vec3::new(side.sign(), 1.0, 1.0));
    let turn = quat_from_matrix(&(facing_camera * tracked.axes));
    let swing = rotation_between(&Vec3::y(), &(turn * Vec3::y()));
    let limited = Quat::from_scaled_axis(rotation_vector(&swing).cap_magnitude(WRIST_SWING));
    (limited * swing.inverse() * turn).to_rotation_matrix().into_inner()
}
