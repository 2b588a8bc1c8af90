//! Judges a result by evaluating it beside the original.

use glam::Vec3;
use myoform_core::error::Result;
use myoform_core::rig::Pose;
use myoform_core::scene::Scene;

use super::assemble::plain;
use super::frames::Frame;
use super::report::{Errors, Worst};
use super::samples::Evaluator;

pub(super) struct Judge {
    original: Evaluator,
    plain: Evaluator,
    result: Evaluator,
    pose: Pose,
}

impl Judge {
    pub fn new(original: &Scene, result: &Scene) -> Result<Self> {
        let result = Evaluator::new(result)?;
        let pose = result.rig.pose();
        Ok(Self {
            original: Evaluator::new(original)?,
            plain: Evaluator::new(&plain(original))?,
            result,
            pose,
        })
    }

    pub fn errors(&mut self, name: &'static str, fitted: bool, frames: &[Frame]) -> Result<Errors> {
        let mut errors = Errors { frames: name, fitted, count: frames.len(), ..Errors::default() };
        let vertices = self.original.outputs.iter().map(|mesh| mesh.points.len()).sum::<usize>() as f64;
        let (mut total, mut plain_total) = (0.0, 0.0);
        for Frame { name, pose } in frames {
            self.pose.nodes[..pose.nodes.len()].copy_from_slice(&pose.nodes);
            self.pose.sliders.clone_from(&pose.sliders);
            self.original.evaluate(pose)?;
            self.plain.evaluate(pose)?;
            self.result.evaluate(&self.pose)?;
            let mut sum = 0.0;
            for (mesh, original) in self.original.outputs.iter().enumerate() {
                let (result, plain) = (&self.result.outputs[mesh].points, &self.plain.outputs[mesh].points);
                for (vertex, &point) in original.points.iter().enumerate() {
                    let gap = |other: [f32; 3]| f64::from(Vec3::from(point).distance(other.into()));
                    let distance = gap(result[vertex]);
                    (sum, plain_total) =
                        (sum + distance * distance, plain_total + gap(plain[vertex]).powi(2));
                    if distance > errors.worst_vertex.distance {
                        errors.worst_vertex = Worst { distance, frame: name.clone(), mesh, vertex };
                    }
                }
            }
            total += sum;
            if (sum / vertices).sqrt() >= errors.worst_frame.1 {
                errors.worst_frame = (name.clone(), (sum / vertices).sqrt());
            }
        }
        [errors.rms, errors.plain_rms] =
            [total, plain_total].map(|sum| (sum / vertices / frames.len() as f64).sqrt());
        Ok(errors)
    }
}
