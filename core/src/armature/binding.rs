//! Keeps packed weights up to date with where the vertices are along their bendy bones.
//!
//! Packing takes far longer than skinning, and shapes move few vertices. So the whole mesh is packed once, for its
//! rest points, and only the vertices that have left those are packed again and skinned a second time.

use myoform_kernels::Buffer;

use super::bendy::{BoneWeights, Locate};
use crate::backend::Backend;
use crate::error::Result;
use crate::math::{Affine, widen};
use crate::skin::{self, Options, Skinner, Weights};

/// The whole mesh is packed again when an element of the matrix from the mesh to the armature changes by more than
/// this. A lower value would take the rounding of a host's single-precision matrices for motion, and pack on every
/// frame; a higher one leaves a larger error in the weights.
const SPACE_TOLERANCE: f64 = 1e-6;

/// What the weights are computed from.
#[derive(Debug, Clone)]
pub(super) struct Source {
    pub weights: BoneWeights,
    pub bendy_vertices: Vec<usize>,
    pub inverse_binds: Vec<Affine>,
    /// In the mesh's space.
    pub rest: Vec<[f32; 3]>,
}

impl Source {
    /// The weights for the rest points.
    pub fn rest_weights(&self, to_armature: &Affine, locate: Option<Locate>) -> Result<Weights> {
        let vertices: Vec<_> = (0..self.rest.len()).collect();
        self.weights_at(&vertices, &self.rest, to_armature, locate)
    }

    fn weights_at(
        &self,
        vertices: &[usize],
        points: &[[f32; 3]],
        to_armature: &Affine,
        locate: Option<Locate>,
    ) -> Result<Weights> {
        let placed: Vec<_> =
            vertices.iter().map(|&vertex| transformed(to_armature, &points[vertex])).collect();
        self.weights.split(vertices, &placed, locate)
    }

    fn pack(&self, weights: &Weights) -> Result<Packed> {
        let skinner = Skinner::new(weights, self.inverse_binds.len())?.bound(&self.inverse_binds)?;
        Ok((skinner.scratch(), skinner))
    }
}

type Packed = (skin::Scratch, Skinner);
type Points = [[f32; 3]];

/// The packed weights for one placement of the mesh and one set of points.
#[derive(Debug, Clone)]
pub(super) struct Binding {
    to_armature: Affine,
    whole: Packed,
    /// The point, in the mesh's space, for which each of the source's bendy vertices was packed.
    bendy_points: Vec<[f32; 3]>,
    /// The bendy vertices that are not at their rest points, and their weights.
    moved: Option<(Vec<usize>, Packed)>,
}

impl Binding {
    /// Makes `cache` fit these points, and packs only what it must.
    pub fn update<'a>(
        cache: &'a mut Option<Self>,
        source: &Source,
        points: &[[f32; 3]],
        to_armature: &Affine,
        locate: Option<Locate>,
    ) -> Result<&'a mut Self> {
        let bendy = &source.bendy_vertices;
        let fits =
            |old: &Self| bendy.is_empty() || max_difference(&old.to_armature, to_armature) <= SPACE_TOLERANCE;
        let binding = match cache.take().filter(fits) {
            Some(binding) => binding,
            None => Self {
                to_armature: *to_armature,
                whole: source.pack(&source.rest_weights(to_armature, locate)?)?,
                bendy_points: bendy.iter().map(|&vertex| source.rest[vertex]).collect(),
                moved: None,
            },
        };
        let binding = cache.insert(binding);
        if bendy.iter().zip(&binding.bendy_points).any(|(&vertex, &point)| points[vertex] != point) {
            let moved: Vec<_> =
                bendy.iter().copied().filter(|&vertex| points[vertex] != source.rest[vertex]).collect();
            let packed = source.pack(&source.weights_at(&moved, points, to_armature, locate)?)?;
            binding.moved = (!moved.is_empty()).then_some((moved, packed));
            binding.bendy_points = bendy.iter().map(|&vertex| points[vertex]).collect();
        }
        Ok(binding)
    }

    /// Returns a function that skins the whole mesh with these weights, from its input to its output.
    pub fn pose<'a>(
        &'a mut self,
        matrices: &[Affine],
        options: Options,
        backend: &'a Backend,
    ) -> Result<impl Fn(&Points, &mut Points) -> Result<()> + use<'a>> {
        let whole = self.whole.1.pose(matrices, options, &mut self.whole.0)?;
        let moved = match &mut self.moved {
            Some((vertices, (scratch, skinner))) => {
                Some((&*vertices, skinner.pose(matrices, options, scratch)?))
            }
            None => None,
        };
        Ok(move |points: &[[f32; 3]], output: &mut [[f32; 3]]| {
            whole.deform(0, Buffer::new(points, output).into(), backend)?;
            let Some((vertices, posed)) = &moved else { return Ok(()) };
            let mut own: Vec<_> = vertices.iter().map(|&vertex| points[vertex]).collect();
            posed.deform(0, Buffer::in_place(&mut own).into(), backend)?;
            vertices.iter().zip(own).for_each(|(&vertex, point)| output[vertex] = point);
            Ok(())
        })
    }
}

pub(super) fn transformed(matrix: &Affine, point: &[f32; 3]) -> [f32; 3] {
    matrix.apply(&widen(point)).cast().into()
}

pub(super) fn max_difference(first: &Affine, second: &Affine) -> f64 {
    (first.linear - second.linear).amax().max((first.translation - second.translation).amax())
}
