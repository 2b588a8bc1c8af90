//! The working memory of a solve.

use myoform_kernels::Token;
use myoform_kernels::qp::{Qp, Reserved};

use super::contacts::Contacts;
use super::jacobian::Jacobian;
use super::kinematics::Kinematics;
use super::model::{Model, ROWS_PER_GOAL};
use super::targets::Target;
use crate::math::Vec3;
use crate::skeleton::Skeleton;

/// A pose here is three coordinates for each link.
#[derive(Debug, Clone)]
pub(in crate::ik) struct Scratch {
    sizes: Sizes,
    /// The instruction set for a request that names no backend.
    pub(super) default_token: Token,
    pub(super) kinematics: Kinematics,
    pub(super) targets: Reserved<Target>,
    pub(super) contacts: Contacts,
    pub(super) jacobian: Jacobian,
    pub(super) qp: Qp,
    /// The current iterate.
    pub(super) pose: Vec<Vec3>,
    /// Where the search starts: the input or the previous frame's pose, within limits and cleared of overlaps.
    pub(super) start: Vec<Vec3>,
    /// The pose that the posture term pulls towards.
    pub(super) posture_target: Vec<Vec3>,
    /// The centre of [`Step::bound`](super::step::Step::bound).
    pub(super) bound_centre: Vec<Vec3>,
    /// The best pose that a schedule has found so far, and one that it is compared with.
    pub(super) best: Vec<Vec3>,
    pub(super) alternative: Vec<Vec3>,
    /// The pose that settling returns to if it makes things worse.
    pub(super) saved: Vec<Vec3>,
    /// The running sum while goals are blended in.
    pub(super) blended: Vec<Vec3>,
    /// For each link, from 0 to 1, how far the goals below it ask it to leave the input pose.
    pub(super) activation: Vec<f64>,
}

/// Everything that the size of a [`Scratch`] depends on.
type Sizes = [usize; 9];

impl Model {
    fn sizes(&self) -> Sizes {
        let Self { node_count, links, handles, spheres, bodies, depth, handle_depths, .. } = self;
        [
            *node_count,
            links.len(),
            handles.len(),
            spheres.len(),
            bodies.len(),
            *depth,
            *handle_depths,
            self.cones_per_step(),
            self.guessed_spheres.into(),
        ]
    }

    pub fn scratch(&self, skeleton: &Skeleton) -> Scratch {
        let (links, goal_rows) = (self.links.len(), ROWS_PER_GOAL * self.handles.len());
        let (contacts, cones) = (self.contacts_per_step, self.cones_per_step());
        let rows = goal_rows + contacts + cones;
        let blocks = ROWS_PER_GOAL * self.handle_depths + contacts * links.min(2 * self.depth) + cones;
        let pose = vec![Vec3::zeros(); links];
        Scratch {
            sizes: self.sizes(),
            default_token: Token::best(),
            kinematics: Kinematics::new(self, skeleton),
            targets: Reserved::new(self.handles.len()),
            contacts: Contacts::new(self),
            jacobian: Jacobian::new(links, rows, blocks),
            qp: Qp::new(links, rows),
            start: pose.clone(),
            posture_target: pose.clone(),
            bound_centre: pose.clone(),
            saved: pose.clone(),
            activation: vec![0.0; links],
            best: pose.clone(),
            alternative: pose.clone(),
            blended: pose.clone(),
            pose,
        }
    }

    pub fn fits(&self, scratch: &Scratch) -> bool {
        scratch.sizes == self.sizes()
    }
}
