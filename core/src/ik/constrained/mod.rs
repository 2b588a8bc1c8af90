//! Collision-free IK: the pose nearest to the input that meets the goals, within limits and without overlap.
//!
//! Sequential quadratic programming. [`kinematics`] reduces the skeleton to the joints that move; [`targets`]
//! and [`contacts`] write the rows of a [`system`]; [`qp`] turns it into a step; [`step`] takes it.
//! [`cold`], [`tracking`] and [`live`] are three schedules of steps, and each ends in [`settle`].

mod cold;
mod contacts;
mod freedom;
mod kinematics;
mod live;
mod model;
mod qp;
mod reserved;
mod settle;
mod step;
mod system;
mod tableau;
mod targets;
mod tracking;

use contacts::{Contacts, Surroundings};
pub(super) use freedom::angles_of;
use kinematics::Kinematics;
pub(super) use model::Model;
use model::ROWS_PER_GOAL;
use qp::Qp;
use reserved::Reserved;
use step::{Miss, Step};
use system::System;
use targets::Target;

use super::{Mode, Outcome, Request, Residual, Status};
use crate::error::Result;
use crate::math::Vec3;
use crate::skeleton::{Skeleton, Transform};

/// A pose here is three coordinates for each of the model's freedoms.
#[derive(Debug, Clone)]
pub(super) struct Scratch {
    sizes: Sizes,
    kinematics: Kinematics,
    targets: Reserved<Target>,
    contacts: Contacts,
    system: System,
    qp: Qp,
    pose: Vec<Vec3>,
    /// Where the search sets out: the input or the previous pose, made valid.
    start: Vec<Vec3>,
    /// What the posture term pulls towards.
    attractor: Vec<Vec3>,
    /// What a step's leash is tied to.
    tether: Vec<Vec3>,
    /// Poses put aside by a search, by settling and by blending.
    best: Vec<Vec3>,
    rival: Vec<Vec3>,
    saved: Vec<Vec3>,
    blended: Vec<Vec3>,
    /// For each link, from 0 to 1, how far the goals that it carries ask it to leave the input pose.
    involvement: Vec<f64>,
}

/// One solve in progress.
struct Solve<'a> {
    model: &'a Model,
    around: Surroundings<'a>,
    scratch: &'a mut Scratch,
    /// The goals that are blended in less than this are ignored for now.
    level: f64,
    steps: usize,
}

/// Everything that the size of a [`Scratch`] depends on.
type Sizes = [usize; 8];

impl Model {
    fn sizes(&self) -> Sizes {
        let Self { node_count, freedoms, handles, spheres, bodies, depth, handle_depths, .. } = self;
        [
            *node_count,
            freedoms.len(),
            handles.len(),
            spheres.len(),
            bodies.len(),
            *depth,
            *handle_depths,
            self.cones_per_step(),
        ]
    }

    pub fn scratch(&self, skeleton: &Skeleton) -> Scratch {
        let (links, goal_rows) = (self.freedoms.len(), ROWS_PER_GOAL * self.handles.len());
        let (contacts, cones) = (self.contacts_per_step, self.cones_per_step());
        let rows = goal_rows + contacts + cones;
        let blocks = ROWS_PER_GOAL * self.handle_depths + contacts * links.min(2 * self.depth) + cones;
        let pose = vec![Vec3::zeros(); links];
        Scratch {
            sizes: self.sizes(),
            kinematics: Kinematics::new(self, skeleton),
            targets: Reserved::new(self.handles.len()),
            contacts: Contacts::new(self),
            system: System::new(links, rows, blocks),
            qp: Qp::new(links, rows),
            start: pose.clone(),
            attractor: pose.clone(),
            tether: pose.clone(),
            saved: pose.clone(),
            involvement: vec![0.0; links],
            best: pose.clone(),
            rival: pose.clone(),
            blended: pose.clone(),
            pose,
        }
    }

    pub fn fits(&self, scratch: &Scratch) -> bool {
        scratch.sizes == self.sizes()
    }

    pub fn solve(
        &self,
        skeleton: &Skeleton,
        request: &Request,
        locals: &mut [Transform],
        scratch: &mut Scratch,
        residuals: &mut [Residual],
    ) -> Result<Outcome> {
        let Scratch { kinematics, targets, contacts, start, tether, .. } = scratch;
        kinematics.bind(self, skeleton, locals);
        targets::bind(self, kinematics, request.goals, targets)?;
        contacts.bind(self, kinematics);
        start.copy_from_slice(&kinematics.input);
        kinematics.confine(self, start);
        if request.tracks() {
            kinematics.carry_over(self, skeleton, locals, request, start);
        }
        tether.copy_from_slice(start);

        let around = Surroundings { model: self, requested: request.obstacles };
        let mut solve = Solve { model: self, around, scratch, level: 1.0, steps: 0 };
        solve.free_start();
        solve.blend(request);
        solve.scratch.contacts.stop_tolerating();
        solve.scratch.targets.iter_mut().for_each(|target| target.pursued = true);
        let (miss, steps) = (solve.measure(), solve.steps);

        scratch.kinematics.write(self, skeleton, &scratch.pose, locals);
        let mut residual = 0.0;
        for target in scratch.targets.iter() {
            let distance = target.offset.norm() * self.length;
            residuals[target.handle] = Residual { distance, angle: target.turn.norm() };
            residual = distance.max(residual);
        }
        let unless_overlapping = if miss.is_solved() { Status::Reached } else { Status::Short };
        Ok(Outcome { status: scratch.contacts.overlap(self).unwrap_or(unless_overlapping), residual, steps })
    }
}

impl Solve<'_> {
    /// Solves once for each distinct blend, with the goals that are blended in at least that far, and mixes
    /// the poses by the gaps between the blends. Unlike fading a goal's weight or its joints, this is
    /// continuous in every blend even where limbs share joints, and exact at 0 and at 1.
    fn blend(&mut self, request: &Request) {
        let blends = || request.goals.iter().filter(|goal| goal.is_active()).map(|goal| goal.blend);
        let below = |level: f64| blends().filter(|&blend| blend < level).fold(0.0, f64::max);
        if below(1.0) == 0.0 {
            return self.solve_level(request, 1.0);
        }
        self.scratch.blended.copy_from_slice(&self.scratch.kinematics.input);
        let any_at_full = blends().any(|blend| blend == 1.0);
        let mut level = if request.push_out || any_at_full { 1.0 } else { below(1.0) };
        while level > 0.0 {
            self.solve_level(request, level);
            let Scratch { kinematics, pose, blended, .. } = &mut *self.scratch;
            let share = level - below(level);
            for ((blended, pose), input) in blended.iter_mut().zip(&*pose).zip(&kinematics.input) {
                *blended += (pose - input) * share;
            }
            level = below(level);
        }
        self.scratch.pose.copy_from_slice(&self.scratch.blended);
        if any_at_full || request.push_out {
            // A mix of poses that each plant a foot lets it slip a little.
            self.pursue(request, 1.0);
            self.settle(&Step::PROJECTION);
        }
    }

    /// Leaves a valid pose for the goals that are blended in at least this far.
    fn solve_level(&mut self, request: &Request, level: f64) {
        self.pursue(request, level);
        let first = self.restart();
        let has_work = !first.is_solved() || self.pursued().any(|target| target.has_pole());
        let miss = match request.mode {
            Mode::Tracking if request.tracks() => {
                self.track(first, request.previous_residual / self.model.length)
            }
            _ if !has_work => first,
            Mode::Tracking => self.begin_tracking(),
            Mode::Cold => self.cold(1),
            Mode::Quality => self.cold(cold::QUALITY_ATTEMPTS),
            Mode::Live => self.live(),
        };
        if !miss.is_valid() {
            self.back_off();
        }
    }

    fn pursue(&mut self, request: &Request, level: f64) {
        self.level = level;
        targets::pursue(&mut self.scratch.targets, request.goals, level);
    }

    fn pursued(&mut self) -> impl Iterator<Item = &mut Target> {
        self.scratch.targets.iter_mut().filter(|target| target.pursued)
    }

    /// Goes back to the start.
    fn restart(&mut self) -> Miss {
        self.scratch.pose.copy_from_slice(&self.scratch.start);
        self.forget_forces();
        self.measure()
    }

    /// Involves each link by how far its goals lie from the input pose, in full from `full_journey` on.
    fn involve(&mut self, full_journey: f64) {
        let Scratch { kinematics, targets, involvement, .. } = &mut *self.scratch;
        involvement.fill(0.0);
        for target in targets.iter().filter(|target| target.pursued) {
            let share = (target.journey_length() / full_journey).min(1.0);
            kinematics
                .lineage(target.anchor.link)
                .for_each(|link| involvement[link] = share.max(involvement[link]));
        }
    }

    /// Sets the attractor to the input pose, with the involved links eased by these shares towards the
    /// middle of their ranges and towards their pre-bend. From there they can follow a goal in any direction.
    fn ease(&mut self, centring: f64, bending: f64) {
        let Scratch { kinematics, attractor, involvement, .. } = &mut *self.scratch;
        for (link, freedom) in self.model.freedoms.iter().enumerate() {
            let middle = (kinematics.least[link] + kinematics.greatest[link]) * 0.5;
            attractor[link] =
                kinematics.input[link].zip_zip_map(&middle, &freedom.pre_bend, |input, middle, bend| {
                    let centred = if middle.is_finite() {
                        input + (middle - input) * centring * involvement[link]
                    } else {
                        input
                    };
                    match bend * bending * involvement[link] {
                        bend if bend > 0.0 => centred.max(bend),
                        bend if bend < 0.0 => centred.min(bend),
                        _ => centred,
                    }
                });
        }
    }
}
