//! Turns the joints of a rig's hand to follow a tracked one.
//!
//! It copies bone directions in the palm's frame, so the two hands may have any proportions. A short IK solve then
//! closes any pinch, and the wrist takes the tracked palm's rotation with its swing limited.

use myoform_core::error::{Result, check_count};
use myoform_core::math::{Mat3, Quat, Vec3, quat_from_matrix, rotation_between, rotation_vector};
use myoform_core::scene::Scene;
use myoform_core::skeleton::{Skeleton, Transform, WorldPose};

use super::finger::Finger;
use super::landmarks::{Landmarks, Palm, Side};
use super::pinch;
use crate::humanoid::fingers::{self, Chains};
use crate::humanoid::survey::Survey;
use crate::humanoid::{Figure, names};

/// How far the wrist may bend, in radians. More lets tracking errors break the wrist. Its twist is not limited, since
/// that comes from the forearm.
const WRIST_SWING: f64 = 1.3;

/// One hand of a rig.
#[derive(Debug, Clone)]
pub struct Hand {
    wrist: usize,
    side: Side,
    /// The palm in the stored pose. The fingers and the parts are measured in that pose too.
    palm: Palm,
    fingers: [Finger; 5],
    /// For each node of the rig, how the hand moves it, if it does.
    parts: Vec<Option<Part>>,
}

/// A node that the hand moves.
#[derive(Debug, Clone, Copy)]
struct Part {
    /// The finger and the bone that it moves with; `None` for the palm.
    bone: Option<(usize, usize)>,
    orientation: Quat,
    /// The position in the palm's frame. It is set only for a node that is no descendant of the finger's previous
    /// joint, as in WebXR's hand, and so must be moved as well as turned.
    position: Option<Vec3>,
}

impl Hand {
    /// Every hand with five fingers: those of the scene's humanoid, or else any by its joints' names or its shape.
    pub fn find_all(scene: &Scene) -> Result<Vec<Self>> {
        let (survey, body) = match Figure::find(scene)? {
            Some(figure) => (figure.survey, Some(figure.body)),
            None => (Survey::new(scene)?, None),
        };
        let hands = fingers::find_hands(
            &survey,
            body.as_ref().map(|body| (body.limbs.arms.map(|arm| arm[2]), &body.fingers)),
        );
        Ok(hands.iter().filter_map(|chains| Self::new(chains, &survey)).collect())
    }

    fn new(chains: &Chains, survey: &Survey) -> Option<Self> {
        let position = |node: usize| survey.position(node);
        let points = chains.fingers.each_ref().map(|chain| chain.points(survey));
        let palm_of = |side| Palm::new(position(chains.wrist), points.map(|finger| finger[0]), side);
        // Fingers and thumb curl towards the palm, which tells left from right when the names do not.
        let as_right = palm_of(Side::Right)?;
        let lean: f64 = points.iter().flatten().map(|point| as_right.local(point).z).sum();
        let side = match chains.side {
            names::Side::Left => Side::Left,
            names::Side::Middle if lean < 0.0 => Side::Left,
            _ => Side::Right,
        };
        let palm = palm_of(side)?;

        let mut parts = vec![None; survey.own_count];
        let mut add = |node: usize, bone, is_loose: bool| {
            let orientation = survey.stored[node].orientation();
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
                add(node, bone, !survey.is_within(node, before));
                before = node;
            }
        }
        let fingers =
            std::array::from_fn(|finger| Finger::new(finger, points[finger].map(|at| palm.local(&at))));
        Some(Self { wrist: chains.wrist, side, palm, fingers, parts })
    }

    /// The node of the wrist.
    pub fn wrist(&self) -> usize {
        self.wrist
    }

    /// In the stored pose, the directions from the wrist to the fingers and out of the palm.
    pub fn directions(&self) -> [Vec3; 2] {
        [1, 2].map(|axis| self.palm.axes.column(axis).into())
    }

    /// Which hand it is, according to its joints' names or else its shape.
    pub fn side(&self) -> Side {
        self.side
    }

    /// Poses the fingers in `locals`, within their limits. A fingertip that touches the thumb in the landmarks
    /// touches it on the rig too. The wrist turns from its pose in `locals` by as much as the tracked hand has turned
    /// from facing the camera with its fingers up.
    ///
    /// `skeleton` must be of the nodes that the hand was found in. `world` gets the result. Allocates nothing.
    pub fn pose(
        &self,
        landmarks: &Landmarks,
        skeleton: &Skeleton,
        locals: &mut [Transform],
        world: &mut WorldPose,
    ) -> Result<()> {
        check_count("nodes of the skeleton", skeleton.node_count(), self.parts.len())?;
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

/// The rotation of the tracked hand away from facing the camera, in the palm's frame and with its swing limited.
fn wrist_turn(tracked: &Palm, side: Side) -> Mat3 {
    let facing_camera = Mat3::from_diagonal(&Vec3::new(side.sign(), 1.0, 1.0));
    let turn = quat_from_matrix(&(facing_camera * tracked.axes));
    let swing = rotation_between(&Vec3::y(), &(turn * Vec3::y()));
    let limited = Quat::from_scaled_axis(rotation_vector(&swing).cap_magnitude(WRIST_SWING));
    (limited * swing.inverse() * turn).to_rotation_matrix().into_inner()
}
