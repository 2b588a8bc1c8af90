//! Takes a sculpt of the posed mesh back through the steps that follow the shapes.

use myoform_kernels::Buffer;

use super::output::MeshOutput;
use super::posed::{PosedMesh, run};
use crate::backend::Backend;
use crate::error::{Error, Result, check_count, check_finite};
use crate::math::{largest_coordinate, widen};
use crate::skin;

/// The blendshapes are always a mesh's first step, and a sculpt is stored in their space.
const AFTER_SHAPES: usize = 1;
/// Bounds the time spent on a sculpt that cannot be reached. One that can takes a few iterations.
const MAX_ITERATIONS: usize = 50;
/// The residual that is accepted, as a fraction of the mesh's extent. Much less would be lost in single precision.
const TOLERANCE: f64 = 1e-5;

impl PosedMesh<'_> {
    /// How each vertex must move before it is skinned, for the mesh to be `points` in the world.
    pub fn changes_for(&self, points: &[[f32; 3]]) -> Result<Vec<[f32; 3]>> {
        let mut shaped = self.mesh.stored.points.clone();
        self.run_per_vertex(0..AFTER_SHAPES, &mut shaped)?;
        let mut wanted = shaped.clone();
        if self.steps.done == 0 {
            skin::invert(|points| self.place(points), points, &mut wanted)?;
        } else {
            self.invert_iteratively(points, &mut wanted)?;
        }
        Ok(wanted.iter().zip(shaped).map(|(to, from)| [0, 1, 2].map(|axis| to[axis] - from[axis])).collect())
    }

    fn run_per_vertex(&self, steps: std::ops::Range<usize>, points: &mut [[f32; 3]]) -> Result<()> {
        run(&self.steps.list[steps], 0, Buffer::in_place(points).into(), &Backend::default(), &mut |_| {})
    }

    /// From the shaped mesh to the world, by those steps alone that move each vertex by itself.
    fn place(&self, points: &mut [[f32; 3]]) -> Result<()> {
        self.run_per_vertex(AFTER_SHAPES..self.steps.list.len(), points)
    }

    /// A quasi-Newton iteration, for steps that couple the vertices. Such a step moves a sculpt nearly as the skin
    /// alone does, so the residual is taken back through the skin until it vanishes.
    fn invert_iteratively(&self, posed: &[[f32; 3]], wanted: &mut [[f32; 3]]) -> Result<()> {
        check_count("posed points", posed.len(), wanted.len())?;
        check_finite("posed point", posed.as_flattened(), 3)?;
        let tolerance = TOLERANCE * largest_coordinate(posed);
        let mut steps = self.steps.clone();
        let mut input = MeshOutput { points: wanted.into(), ..self.mesh.stored.clone() };
        let mut unmet = 0;
        for _ in 0..MAX_ITERATIONS {
            input.points.copy_from_slice(wanted);
            steps.deform_whole(
                &input,
                AFTER_SHAPES,
                self.mesh.steps.undeformed,
                &Backend::default(),
                &mut |_| {},
            )?;
            self.run_per_vertex(steps.done..steps.list.len(), &mut steps.deformed.points)?;
            let residuals =
                posed.iter().zip(&steps.deformed.points).map(|(posed, now)| widen(posed) - widen(now));
            let Some(vertex) = residuals.clone().position(|residual| residual.amax() > tolerance) else {
                return Ok(());
            };
            unmet = vertex;
            let mut targets = wanted.to_vec();
            self.place(&mut targets)?;
            // Vertices that are well within the tolerance are left alone, which keeps the shape sparse.
            let corrections = targets.iter_mut().zip(residuals);
            for (target, residual) in corrections.filter(|(_, residual)| residual.amax() > tolerance / 4.0) {
                *target = (widen(target) + residual).cast().into();
            }
            skin::invert(|points| self.place(points), &targets, wanted)?;
        }
        Err(Error::new(
            format!("vertex {unmet}"),
            "no shape was found that the deformers move there in this pose",
        ))
    }
}
