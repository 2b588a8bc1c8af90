//! The steps that run once for a whole character, before any vertex is deformed.

use std::sync::Arc;

use super::driving::Driving;
use super::instance::Instance;
use super::pose::Pose;
use super::sliders::Sliders;
use crate::backend::Backend;
use crate::drivers::PoseReader;
use crate::error::Result;
use crate::ik;
use crate::math::Affine;
use crate::scene::Stage;
use crate::skeleton::{Reduced, Skeleton};

/// For each mesh, the shapes that take their weight from the pose, or `None` if all do. The others get 0.
pub(super) type KeptShapes = [Option<Vec<usize>>];

/// Each reads and writes the instance, which starts out with the pose's local transforms.
#[derive(Debug, Clone)]
pub(super) enum PoseStep {
    /// Changes the local transforms.
    Ik(Arc<ik::Solver>),
    /// Turns local transforms into world matrices: those of every node, or of a level's.
    Fk(Option<Arc<Reduced>>),
    /// Copies the pose's sliders, shape weights and skin options. It follows the skeleton's steps, so that a pose which
    /// those refuse leaves the last frame's meshes whole.
    Weights(Arc<KeptShapes>),
    /// The same for a level in which no shape gets a weight.
    NoWeights,
    /// Adds to the sliders from the world matrices. Each reader comes with the index of its slider.
    Readers(Arc<[(usize, PoseReader)]>),
    /// Adds to the shapes' weights from the sliders.
    Simplex(Arc<Sliders>),
    /// Sets the local transforms aside for the drivers to read, and turns the twist joints.
    Twist(Arc<Driving>),
    /// Weighs the example poses, and adds them to the sliders.
    Interpolate(Arc<Driving>),
    /// Adds to the shapes' weights, the local transforms and the named outputs.
    Drive(Arc<Driving>),
}

impl PoseStep {
    pub fn stage(&self) -> Stage {
        match self {
            Self::Ik(_) => Stage::Ik,
            Self::Fk(_) | Self::Twist(_) => Stage::Fk,
            Self::Interpolate(_) | Self::Drive(_) => Stage::Simplex,
            Self::Weights(_) | Self::NoWeights | Self::Readers(_) | Self::Simplex(_) => Stage::Simplex,
        }
    }

    pub fn run(
        &self,
        skeleton: &Skeleton,
        pose: &Pose,
        instance: &mut Instance,
        backend: &Backend,
    ) -> Result<()> {
        match self {
            Self::Ik(solver) => {
                let request = ik::Request {
                    goals: &pose.goals,
                    obstacles: &pose.obstacles,
                    mode: pose.ik_mode,
                    history: Some(&pose.ik_history),
                    push_out: pose.push_out,
                    backend: Some(backend),
                };
                instance.ik_outcome =
                    solver.solve(skeleton, &request, &mut instance.locals, &mut instance.ik)?;
            }
            Self::Fk(nodes) => forward(skeleton, nodes.as_deref(), instance)?,
            Self::Weights(_) | Self::NoWeights => {
                instance.slider_values.copy_from_slice(&pose.sliders);
                instance.skin_options.copy_from_slice(&pose.skin_options);
                let Self::Weights(kept) = self else {
                    instance.clear_weights();
                    return Ok(());
                };
                instance.has_no_weights = false;
                instance.simplex_weights.fill(0.0);
                for ((kept, given), taken) in
                    kept.iter().zip(&pose.shape_weights).zip(&mut instance.shape_weights)
                {
                    match kept {
                        None => taken.copy_from_slice(given),
                        Some(kept) => {
                            taken.fill(0.0);
                            kept.iter().for_each(|&shape| taken[shape] = given[shape]);
                        }
                    }
                }
            }
            Self::Readers(readers) => {
                let world = instance.world.matrices();
                for (slider, reader) in readers.iter() {
                    let reference = reader.reference.map_or(&Affine::IDENTITY, |node| &world[node]);
                    instance.slider_values[*slider] += reader.read(&world[reader.node], reference);
                }
            }
            Self::Twist(driving) => driving.twist(skeleton, pose, instance)?,
            Self::Interpolate(driving) => driving.interpolate(instance),
            Self::Drive(driving) => driving.drive(instance)?,
            Self::Simplex(sliders) => sliders.drive(
                &instance.slider_values,
                &mut instance.simplex_weights,
                &mut instance.shape_weights,
                &mut instance.simplex[instance.detail],
            )?,
        }
        Ok(())
    }
}

/// Places every node, posing those of `nodes` or all.
pub(super) fn forward(skeleton: &Skeleton, nodes: Option<&Reduced>, instance: &mut Instance) -> Result<()> {
    match nodes {
        None => skeleton.forward(&instance.locals, &mut instance.world),
        Some(nodes) => nodes.forward(skeleton, &instance.locals, &mut instance.world),
    }
}
