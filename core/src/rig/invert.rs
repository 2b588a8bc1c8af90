//! Takes a sculpt of the posed mesh back through the steps that follow the shapes.

use std::collections::VecDeque;

use myoform_kernels::Buffer;
use nalgebra::{DMatrix, DVector};

use super::output::MeshOutput;
use super::posed::{PosedMesh, run};
use crate::backend::Backend;
use crate::error::{Error, Result, check_count, check_finite};
use crate::math::{largest_coordinate, widen};
use crate::skin;

/// The blendshapes are always a mesh's first step, and a sculpt is stored in their space.
const AFTER_SHAPES: usize = 1;
/// Bounds the time spent on a sculpt that cannot be reached. One that can takes a few iterations.
const MAX_ITERATIONS: usize = 150;
/// How many earlier steps an iteration learns from. Coarse meshes need more, and each costs two copies of the mesh.
const MEMORY: usize = 20;
/// The residual that ends the search, as a fraction of the mesh's extent. Much less would be lost in single precision.
const TOLERANCE: f64 = 1e-5;
/// A search that stalls is still accepted within this many tolerances.
const STALLED: f64 = 5.0;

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
    /// alone does, so the residual is taken back through the skin until it vanishes. On a coarse mesh that alone
    /// diverges, so the steps are [accelerated](Anderson).
    fn invert_iteratively(&self, posed: &[[f32; 3]], wanted: &mut [[f32; 3]]) -> Result<()> {
        check_count("posed points", posed.len(), wanted.len())?;
        check_finite("posed point", posed.as_flattened(), 3)?;
        let tolerance = TOLERANCE * largest_coordinate(posed);
        let mut steps = self.steps.clone();
        let mut input = MeshOutput { points: wanted.into(), ..self.mesh.stored.clone() };
        let (mut anderson, mut best) = (Anderson::default(), (f64::INFINITY, 0, wanted.to_vec()));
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
            let sizes = residuals.clone().map(|residual| residual.amax()).enumerate();
            let (vertex, worst) = sizes.max_by(|a, b| a.1.total_cmp(&b.1)).unwrap_or_default();
            if worst <= tolerance {
                return Ok(());
            } else if worst < best.0 {
                best = (worst, vertex, wanted.to_vec());
            }
            let (mut targets, mut next) = (wanted.to_vec(), wanted.to_vec());
            self.place(&mut targets)?;
            for (target, residual) in targets.iter_mut().zip(residuals.clone()) {
                *target = (widen(target) + residual).cast().into();
            }
            skin::invert(|points| self.place(points), &targets, &mut next)?;
            // Vertices that are well within the tolerance are left alone, which keeps the shape sparse.
            let met = next.iter_mut().zip(&*wanted).zip(residuals);
            met.filter(|(_, residual)| residual.amax() <= tolerance / 4.0)
                .for_each(|((to, from), _)| *to = *from);
            anderson.advance(wanted.as_flattened_mut(), next.as_flattened());
        }
        wanted.copy_from_slice(&best.2);
        match best.0 <= STALLED * tolerance {
            true => Ok(()),
            false => Err(Error::new(
                format!("vertex {}", best.1),
                "no shape was found that the deformers move there in this pose; use less mush around it",
            )),
        }
    }
}

/// Anderson acceleration of a fixed-point iteration: Walker and Ni, 2011. It takes the mix of the last iterations
/// whose step is least.
#[derive(Default)]
struct Anderson {
    /// The last step, and where it led.
    last: Option<[DVector<f64>; 2]>,
    /// How those two changed from each iteration to the next.
    changes: VecDeque<[DVector<f64>; 2]>,
}

impl Anderson {
    /// `next` is where the plain iteration would take `now`.
    fn advance(&mut self, now: &mut [f32], next: &[f32]) {
        let [from, mut to] = [&*now, next].map(|numbers| DVector::from_column_slice(numbers).cast::<f64>());
        let step = &to - from;
        if let Some([last_step, last_to]) = self.last.replace([step.clone(), to.clone()]) {
            self.changes.push_front([&step - last_step, &to - last_to]);
            self.changes.truncate(MEMORY);
        }
        let (changes, count) = (&self.changes, self.changes.len());
        // The diagonal is raised a little, since late changes are nearly parallel.
        let gram = DMatrix::from_fn(count, count, |a, b| {
            changes[a][0].dot(&changes[b][0]) * if a == b { 1.0 + 1e-10 } else { 1.0 }
        });
        if let Some(factors) = gram.cholesky() {
            let mix = factors.solve(&DVector::from_fn(count, |at, _| changes[at][0].dot(&step)));
            changes.iter().zip(&mix).for_each(|([_, change], share)| to.axpy(-share, change, 1.0));
        }
        now.iter_mut().zip(&to).for_each(|(now, to)| *now = *to as f32);
    }
}
