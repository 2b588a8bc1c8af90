//! What one IK solve is asked for.

use myoform_core::ik::{Goal, History, Mode, Obstacle, Request};

use crate::args::{
    array, check_count, check_flags, choose, finite, flag, optional_array, quaternion, vector,
};
use crate::describe::{myo_transform, read_transforms};
use crate::status::{Result, invalid, myo_status};
use crate::tagged::{self, List, size_tagged};

/// Any of MYO_GOAL_*, joined by |.
pub type myo_goal_parts = u32;
/// The handle goes to `position`.
pub const MYO_GOAL_POSITION: myo_goal_parts = 1;
/// The handle's node turns to `orientation`.
pub const MYO_GOAL_ORIENTATION: myo_goal_parts = 2;
/// The elbow or knee faces `pole`.
pub const MYO_GOAL_POLE: myo_goal_parts = 4;

/// Where a handle should be, in the world.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct myo_goal {
    /// Set by myo_goal_init.
    pub struct_size: usize,
    /// What is asked for; by default nothing.
    pub parts: myo_goal_parts,
    /// A goal gives way to those of higher priority.
    pub priority: i32,
    /// With MYO_GOAL_POSITION.
    pub position: [f64; 3],
    /// With MYO_GOAL_ORIENTATION.
    pub orientation: [f64; 4],
    /// With MYO_GOAL_POLE.
    pub pole: [f64; 3],
    /// Its weight relative to other goals of the same priority; 1 by default.
    pub weight: f64,
    /// From 0, exactly as if there were no goal, to 1, the default.
    pub blend: f64,
}

impl Default for myo_goal {
    fn default() -> Self {
        let Goal { weight, priority, blend, .. } = Goal::default();
        let (position, orientation, pole) = ([0.0; 3], [0.0, 0.0, 0.0, 1.0], [0.0; 3]);
        Self {
            struct_size: size_of::<Self>(),
            parts: 0,
            priority,
            position,
            orientation,
            pole,
            weight,
            blend,
        }
    }
}

size_tagged! { myo_goal: parts, priority, position, orientation, pole, weight, blend }

/// Sets the defaults.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn myo_goal_init(goal: *mut myo_goal, size: usize) -> myo_status {
    // SAFETY: `size` is that of the host's `myo_goal`, so `goal` has that many writable bytes.
    unsafe { tagged::init(goal, size) }
}

impl myo_goal {
    pub(crate) fn convert(self) -> Result<Goal> {
        check_flags(self.parts, 3, "parts")?;
        let asks = |part| self.parts & part != 0;
        let goal = Goal {
            position: asks(MYO_GOAL_POSITION).then(|| self.position.into()),
            orientation: asks(MYO_GOAL_ORIENTATION)
                .then(|| quaternion(self.orientation, "orientation"))
                .transpose()?,
            pole: asks(MYO_GOAL_POLE).then(|| self.pole.into()),
            weight: self.weight,
            priority: self.priority,
            blend: self.blend,
        };
        goal.check().map_err(|cause| invalid("goal", cause))?;
        Ok(goal)
    }
}

/// One of MYO_OBSTACLE_*.
pub type myo_obstacle_kind = u64;
/// A ball of radius `size` about `a`.
pub const MYO_OBSTACLE_SPHERE: myo_obstacle_kind = 0;
/// Everything within `size` of the segment from `a` to `b`.
pub const MYO_OBSTACLE_CAPSULE: myo_obstacle_kind = 1;
/// Everything below the plane that lies `size` from the origin along the direction `a`.
pub const MYO_OBSTACLE_FLOOR: myo_obstacle_kind = 2;

/// Something in the world that the body's spheres stay out of.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct myo_obstacle {
    /// What the other fields mean.
    pub kind: myo_obstacle_kind,
    /// The centre, one end, or up.
    pub a: [f64; 3],
    /// A capsule's other end.
    pub b: [f64; 3],
    /// The radius or the height.
    pub size: f64,
}

impl myo_obstacle {
    fn convert(&self) -> Result<Obstacle> {
        let (a, b, size) = (vector(self.a, "a")?, self.b.into(), self.size);
        let kinds = [
            Obstacle::Sphere { centre: a, radius: size },
            Obstacle::Capsule { from: a, to: b, radius: size },
            Obstacle::Floor { up: a, height: size },
        ];
        let obstacle = choose(self.kind, &kinds, "kind")?;
        obstacle.check().map_err(|cause| invalid("obstacle", cause))?;
        Ok(obstacle)
    }
}

/// One of MYO_IK_*: how the constrained method searches.
pub type myo_ik_mode = u32;
/// For a single pose: restarts until the goals are met. Nearby goals may give distant poses.
pub const MYO_IK_COLD: myo_ik_mode = 0;
/// As cold, but goes on to find a pose nearer to the input.
pub const MYO_IK_QUALITY: myo_ik_mode = 1;
/// For frames in order: moves as little as it can from the previous frame's pose.
pub const MYO_IK_TRACKING: myo_ik_mode = 2;
/// For frames in any order: has no history, and would rather fall short than jump.
pub const MYO_IK_LIVE: myo_ik_mode = 3;
const MODES: [Mode; 4] = [Mode::Cold, Mode::Quality, Mode::Tracking, Mode::Live];

/// The inputs of IK, beside the pose.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct myo_ik_request {
    /// Set by myo_ik_request_init.
    pub struct_size: usize,
    /// Cold by default.
    pub mode: myo_ik_mode,
    /// 1 to restore limits and clear overlaps even when no goal is active.
    pub push_out: u32,
    /// The number of handles, or 0.
    pub goal_count: usize,
    /// One for each handle.
    pub goals: *const myo_goal,
    /// The number of obstacles to add to those of the set-up.
    pub obstacle_count: usize,
    /// The added obstacles. Their indices follow those of the set-up.
    pub obstacles: *const myo_obstacle,
    /// For tracking, every node of the previous frame's result; or null to solve this frame cold.
    pub previous: *const myo_transform,
    /// Every node of the input that it was made from, so that animation passes without lag; or null if unchanged.
    pub previous_input: *const myo_transform,
    /// The `residual` of that result.
    pub previous_residual: f64,
}

size_tagged! {
    myo_ik_request: mode, push_out, goal_count, goals, obstacle_count, obstacles, previous, previous_input,
    previous_residual
}

/// Sets the defaults.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn myo_ik_request_init(request: *mut myo_ik_request, size: usize) -> myo_status {
    // SAFETY: `size` is that of the host's `myo_ik_request`, so `request` has that many writable bytes.
    unsafe { tagged::init(request, size) }
}

/// A converted request. Its lists are reused, so only more obstacles or the first tracked frame allocate.
#[derive(Default)]
pub(crate) struct Inputs {
    pub mode: Mode,
    pub push_out: bool,
    pub goals: Vec<Goal>,
    pub obstacles: Vec<Obstacle>,
    pub history: History,
}

impl Inputs {
    pub fn with_room(handle_count: usize) -> Self {
        Self { goals: Vec::with_capacity(handle_count), ..Self::default() }
    }

    pub unsafe fn read(
        &mut self,
        request: *const myo_ik_request,
        handle_count: usize,
        node_count: usize,
    ) -> Result<()> {
        // SAFETY: the caller promises that `request` has as many bytes as its `struct_size` says.
        let given = unsafe { tagged::read(request, "request") }?;
        if given.goal_count > 0 {
            check_count(given.goal_count, handle_count, "goals")?;
        }
        // SAFETY: the caller promises that the goals and obstacles have their counts, and that each previous pose is
        // null or has a transform for every node.
        let (goals, obstacles, previous, previous_input) = unsafe {
            (
                List::new(given.goals, given.goal_count, "goals")?,
                array(given.obstacles, given.obstacle_count, "obstacles")?,
                optional_array(given.previous, node_count, "previous")?,
                optional_array(given.previous_input, node_count, "previous_input")?,
            )
        };
        self.mode = choose(given.mode, &MODES, "mode")?;
        self.push_out = flag(given.push_out, "push_out")?;
        self.history.residual = finite(&[given.previous_residual], "previous_residual")?[0];
        self.goals.clear();
        goals.map(myo_goal::convert).try_for_each(|goal| goal.map(|goal| self.goals.push(goal)))?;
        self.obstacles.clear();
        for (index, obstacle) in obstacles.iter().enumerate() {
            self.obstacles.push(
                obstacle.convert().map_err(|failure| failure.within(format_args!("obstacles[{index}]")))?,
            );
        }
        read_transforms(previous, "previous", &mut self.history.result)?;
        read_transforms(previous_input, "previous_input", &mut self.history.input)
    }

    pub fn request(&self) -> Request<'_> {
        let Self { mode, push_out, ref goals, ref obstacles, ref history } = *self;
        Request { goals, obstacles, mode, history: Some(history), push_out, backend: None }
    }
}
