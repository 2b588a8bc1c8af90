//! The entry points, which choose the cheapest loop that serves a frame.

use super::deformers::{Inputs, Quick, Skinning, Uniform};
use super::linear_points::LinearPoints;
use super::packed::PackedWeights;
use super::tables::{Convention, DUAL, OPPOSITION, STRETCH, Tables};
use crate::buffer::Vertices;
use crate::dispatch::Executor;
use crate::simd::Row;
use crate::sweep::sweep;

/// Which of the joints' tables and columns are blended. Each column costs time, so a frame blends only those it needs.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Blending {
    /// The matrices.
    #[default]
    Linear,
    /// The dual quaternions, whose signs agree for every vertex.
    Rigid,
    /// The dual quaternions, and the flags that mark those with opposed signs.
    Opposed,
    /// The dual quaternions, the flags and the stretch.
    Stretched,
    /// [`Self::Linear`] and [`Self::Stretched`], mixed by each vertex's own factor.
    Mixed,
}

/// A skin in one frame.
#[derive(Debug, Clone, Copy)]
pub struct Skin<'a> {
    /// The influences on each vertex.
    pub weights: &'a PackedWeights,
    /// For [`Blending::Mixed`], each vertex's dual-quaternion factor, padded to whole blocks.
    pub dqs_shares: &'a [Row],
    /// The joints' transforms.
    pub tables: &'a Tables,
    /// What is blended.
    pub blending: Blending,
    /// The rules for dual quaternions.
    pub convention: Convention,
    /// Fades from the input at 0 to the skinned mesh at 1.
    pub envelope: f32,
}

/// Skins the vertices from `first` on.
pub fn deform(skin: &Skin, first: usize, vertices: Vertices, executor: &dyn Executor) {
    let Skin { weights, dqs_shares, tables, blending, convention, envelope } = *skin;
    let [linear, rigid, dual_gradients] =
        [&tables.linear, &tables.rigid, &tables.dual_gradients].map(|rows| weights.table(rows));
    let frame =
        Inputs { weights: weights.view(), linear, rigid, dual_gradients, dqs_shares, convention, envelope };
    match blending {
        Blending::Linear if vertices.normals.is_none() && envelope == 1.0 => {
            sweep(LinearPoints(frame), first, vertices, executor)
        }
        Blending::Linear if vertices.quick_normals && envelope == 1.0 => {
            sweep(Quick(frame), first, vertices, executor)
        }
        Blending::Linear => sweep(Skinning::<true, 0>(frame), first, vertices, executor),
        Blending::Rigid => sweep(Skinning::<false, { DUAL.end }>(frame), first, vertices, executor),
        Blending::Opposed => sweep(Skinning::<false, { OPPOSITION.end }>(frame), first, vertices, executor),
        Blending::Stretched => sweep(Skinning::<false, { STRETCH.end }>(frame), first, vertices, executor),
        Blending::Mixed => sweep(Skinning::<true, { STRETCH.end }>(frame), first, vertices, executor),
    }
}

/// Transforms all the vertices by one 3×4 matrix, which is given row by row.
pub fn transform(matrix: &Row, vertices: Vertices, executor: &dyn Executor) {
    sweep(Uniform(matrix), 0, vertices, executor);
}
