//! The compiled skin.

use myoform_kernels::skin::{self as kernel, Blending, PackedWeights, Tables};
use myoform_kernels::{BLOCK, Row, Vertices, pass_through};

use super::neighbours::{Neighbours, PairCounter};
use super::options::{Convention, Method, Options};
use super::tables::{self, bone_axes, linear_row};
use super::weights::{Influence, Weights};
use crate::backend::Backend;
use crate::error::{Error, Result, check_count};
use crate::math::{Affine, Mat3};
use crate::vertices::{check_len, check_range};

/// A vertex whose weights sum to less than this stays at rest, since normalising them would only magnify rounding.
const MIN_TOTAL_WEIGHT: f64 = 1e-12;

/// [`Weights`], checked, normalised and packed. It holds no points: they come with each call.
#[derive(Debug, Clone)]
pub struct Skinner {
    weights: PackedWeights,
    dqs_shares: Vec<Row>,
    neighbours: Neighbours,
    bones: Vec<Option<Mat3>>,
    joint_count: usize,
    pub(super) vertex_count: usize,
}

/// Working memory for any [`Skinner`] with the same number of joints.
#[derive(Debug, Clone, Default)]
pub struct Scratch {
    tables: Tables,
    /// What the last pose chose.
    blending: Blending,
    options: Options,
}

/// A [`Skinner`] with its matrices, ready for any range of the vertices on any thread.
#[derive(Debug, Clone, Copy)]
pub struct Posed<'a> {
    skinner: &'a Skinner,
    scratch: &'a Scratch,
}

impl Skinner {
    /// Packs `weights`, whose joints count from 0 to `joint_count`.
    pub fn new(weights: &Weights, joint_count: usize) -> Result<Self> {
        weights.check(joint_count)?;
        Self::pack(weights, joint_count)
    }

    /// [`Self::new`], for weights that have been checked.
    pub(crate) fn pack(weights: &Weights, joint_count: usize) -> Result<Self> {
        let mut packed = PackedWeights::new(joint_count as u16);
        let mut pairs = PairCounter::default();
        let mut places = vec![None; joint_count];
        let mut block: [_; BLOCK] = Default::default();
        let mut vertices = weights.vertices();
        for _ in 0..weights.vertex_count().div_ceil(BLOCK) {
            for influences in &mut block {
                normalise(vertices.next().unwrap_or_default(), &mut places, influences);
                pairs.count(influences);
            }
            packed.push(&block).ok_or_else(|| Error::new("skin", "it has too many weights"))?;
        }
        packed.shrink_to_fit();
        let mut dqs_shares = vec![Row::default(); 2 * weights.dqs_shares.len().div_ceil(BLOCK)];
        bytemuck::cast_slice_mut(&mut dqs_shares)[..weights.dqs_shares.len()]
            .copy_from_slice(&weights.dqs_shares);
        let neighbours = pairs.finish(joint_count);
        Ok(Self {
            weights: packed,
            dqs_shares,
            neighbours,
            bones: Vec::new(),
            joint_count,
            vertex_count: weights.vertex_count(),
        })
    }

    /// Gives it each joint's inverse bind matrix. They matter only under [`Convention::Blender`], and only for a joint
    /// that is sheared or mirrored: Blender takes its rotation from the bone's own axes.
    pub fn bound(self, inverse_binds: &[Affine]) -> Result<Self> {
        check_count("inverse bind matrices", inverse_binds.len(), self.joint_count)?;
        Ok(Self { bones: inverse_binds.iter().map(bone_axes).collect(), ..self })
    }

    /// Memory for [`Self::deform`].
    pub fn scratch(&self) -> Scratch {
        Scratch { tables: tables::at_rest(self.joint_count), ..Scratch::default() }
    }

    /// Skins `vertices` with one matrix per joint: its world matrix times its inverse bind matrix.
    ///
    /// Allocates nothing. On an error the output is untouched.
    pub fn deform(
        &self,
        matrices: &[Affine],
        options: Options,
        vertices: Vertices,
        scratch: &mut Scratch,
        backend: &Backend,
    ) -> Result<()> {
        check_len(&vertices, self.vertex_count)?;
        self.pose(matrices, options, scratch)?.deform(0, vertices, backend)
    }

    /// The part of [`Self::deform`] that does not depend on the vertices.
    pub fn pose<'a>(
        &'a self,
        matrices: &[Affine],
        mut options: Options,
        scratch: &'a mut Scratch,
    ) -> Result<Posed<'a>> {
        let tables = &mut scratch.tables;
        check_count("skin matrices", matrices.len(), self.joint_count)?;
        check_count("joints of the skin's scratch", tables.linear.len().saturating_sub(1), self.joint_count)?;
        if let Some(joint) = matrices.iter().position(|matrix| !matrix.fits_float()) {
            return Err(Error::new(format!("skin matrix {joint}"), "is not finite"));
        }
        if !options.envelope.is_finite() {
            return Err(Error::new("envelope", "is not finite"));
        }
        if options.method == Method::Blended && self.dqs_shares.is_empty() {
            options.method = Method::Linear;
        }
        if options.method != Method::DualQuaternion {
            tables::fill_linear(tables, matrices);
        }
        let is_dual = options.method != Method::Linear;
        let stretched = is_dual && tables::fill_dual(tables, matrices, options.convention, &self.bones);
        let opposed = is_dual && self.neighbours.align(tables);
        scratch.blending = match options.method {
            Method::Linear => Blending::Linear,
            Method::Blended => Blending::Mixed,
            Method::DualQuaternion if stretched => Blending::Stretched,
            Method::DualQuaternion if opposed => Blending::Opposed,
            Method::DualQuaternion => Blending::Rigid,
        };
        scratch.options = options;
        Ok(self.posed(scratch))
    }

    /// What the last call of [`Self::pose`] with this scratch returned.
    pub(crate) fn posed<'a>(&'a self, scratch: &'a Scratch) -> Posed<'a> {
        Posed { skinner: self, scratch }
    }
}

impl Posed<'_> {
    /// Skins the vertices from `first` on. A vertex gets the same bits in any range.
    pub fn deform(&self, first: usize, vertices: Vertices, backend: &Backend) -> Result<()> {
        let Self { skinner, scratch: Scratch { tables, blending, options } } = *self;
        check_range(&vertices, first, skinner.vertex_count)?;
        if options.envelope == 0.0 {
            pass_through(vertices, backend);
            return Ok(());
        }
        let skin = kernel::Skin {
            weights: &skinner.weights,
            dqs_shares: &skinner.dqs_shares,
            tables,
            blending: *blending,
            convention: match options.convention {
                Convention::Maya => kernel::Convention::Maya,
                Convention::Blender => kernel::Convention::Blender,
            },
            envelope: options.envelope,
        };
        kernel::deform(&skin, first, vertices, backend);
        Ok(())
    }
}

/// Moves all the vertices by one matrix, which must fit single precision.
pub(crate) fn transform(matrix: &Affine, vertices: Vertices, backend: &Backend) {
    if *matrix == Affine::IDENTITY {
        pass_through(vertices, backend);
    } else {
        kernel::transform(&linear_row(matrix, 1.0), vertices, backend);
    }
}

/// Merges repeated joints, drops zeros and normalises. `places` is all `None`, one for each joint.
fn normalise(influences: &[Influence], places: &mut [Option<u16>], normalised: &mut Vec<kernel::Influence>) {
    normalised.clear();
    let total: f64 = influences.iter().map(|influence| f64::from(influence.weight)).sum();
    if total < MIN_TOTAL_WEIGHT {
        return;
    }
    for influence in influences.iter().filter(|influence| influence.weight != 0.0) {
        let place = *places[influence.joint as usize].get_or_insert_with(|| {
            normalised.push((influence.joint as u16, 0.0));
            (normalised.len() - 1) as u16
        });
        normalised[usize::from(place)].1 += (f64::from(influence.weight) / total) as f32;
    }
    normalised.iter().for_each(|&(joint, _)| places[usize::from(joint)] = None);
}
