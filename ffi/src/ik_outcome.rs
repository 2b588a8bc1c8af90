//! What one IK solve achieved.

use myoform_core::ik::{Collider, Outcome, Residual, Status};

use crate::args::{NONE, array_mut, check_count};
use crate::status::{Result, myo_status};
use crate::tagged::{self, Receiver, size_tagged};

/// One of MYO_GOALS_*: how a solve ended.
pub type myo_ik_status = u32;
/// Every active goal is met.
pub const MYO_GOALS_REACHED: myo_ik_status = 0;
/// A goal is missed. The pose is valid, unless a level of detail skipped IK.
pub const MYO_GOALS_SHORT: myo_ik_status = 1;
/// The input pose overlaps and could not be freed, or a partial blend left some of its overlap.
pub const MYO_GOALS_OVERLAPPING: myo_ik_status = 2;

/// What a solve achieved.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct myo_ik_outcome {
    /// Set by myo_ik_outcome_init.
    pub struct_size: usize,
    /// How it ended.
    pub status: myo_ik_status,
    /// The number of iterations, each of which linearises the problem once.
    pub steps: u32,
    /// The largest distance from a handle to its goal; DBL_MAX if IK was skipped or the distance overflows.
    pub residual: f64,
    /// If it overlaps, the node of one sphere of the deepest pair; otherwise MYO_NONE.
    pub node: usize,
    /// The node of the other sphere, or MYO_NONE.
    pub other_node: usize,
    /// The obstacle that the sphere is in, if `other_node` is MYO_NONE.
    pub obstacle: usize,
    /// How deep that overlap is.
    pub depth: f64,
}

impl Default for myo_ik_outcome {
    fn default() -> Self {
        Self::new(&Outcome::default())
    }
}

size_tagged! { myo_ik_outcome: status, steps, residual, node, other_node, obstacle, depth }

/// Sets the defaults.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn myo_ik_outcome_init(outcome: *mut myo_ik_outcome, size: usize) -> myo_status {
    // SAFETY: `size` is that of the host's `myo_ik_outcome`, so `outcome` has that many writable bytes.
    unsafe { tagged::init(outcome, size) }
}

/// How far one handle ended from its goal. 0 in what the goal does not ask for.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct myo_residual {
    /// From the goal's position.
    pub distance: f64,
    /// From the goal's orientation.
    pub angle: f64,
}

impl myo_ik_outcome {
    fn new(outcome: &Outcome) -> Self {
        let (status, [node, other_node, obstacle], depth) = match outcome.status {
            Status::Reached => (MYO_GOALS_REACHED, [NONE; 3], 0.0),
            Status::Short => (MYO_GOALS_SHORT, [NONE; 3], 0.0),
            Status::Overlapping { node, other: Collider::Node(other), depth } => {
                (MYO_GOALS_OVERLAPPING, [node, other, NONE], depth)
            }
            Status::Overlapping { node, other: Collider::Obstacle(other), depth } => {
                (MYO_GOALS_OVERLAPPING, [node, NONE, other], depth)
            }
        };
        let (steps, residual) = (outcome.steps.try_into().unwrap_or(u32::MAX), outcome.residual);
        Self { struct_size: size_of::<Self>(), status, steps, residual, node, other_node, obstacle, depth }
    }
}

/// The host's places for an outcome and the residuals, each of which it may leave out.
pub(crate) struct Report<'a>(Option<Receiver<myo_ik_outcome>>, &'a mut [myo_residual]);

impl Report<'_> {
    pub unsafe fn new(
        outcome: *mut myo_ik_outcome,
        residuals: *mut myo_residual,
        count: usize,
        handle_count: usize,
    ) -> Result<Self> {
        if count > 0 {
            check_count(count, handle_count, "residuals")?;
        }
        // SAFETY: the caller promises that `outcome` is null or writable, and that `residuals` has room for `count`
        // entries, for as long as the report lives.
        unsafe {
            Ok(Self(Receiver::optional(outcome, "outcome")?, array_mut(residuals, count, "residuals")?))
        }
    }

    pub fn fill<'a>(
        self,
        outcome: &Outcome,
        residuals: impl IntoIterator<Item = &'a Residual>,
    ) -> Result<()> {
        for (place, &Residual { distance, angle }) in self.1.iter_mut().zip(residuals) {
            *place = myo_residual { distance, angle };
        }
        self.0.map_or(Ok(()), |receiver| receiver.fill(myo_ik_outcome::new(outcome)))
    }
}
