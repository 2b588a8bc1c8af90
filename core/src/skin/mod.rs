//! Linear and dual-quaternion skinning.

mod blend;
mod kernels;
mod linear_points;
mod neighbours;
mod packed;
mod signs;
mod tables;
mod weights;

use serde::{Deserialize, Serialize};

pub use weights::{Influence, Weights};

use crate::error::{Error, Result, check_count};
use crate::math::Affine;
use crate::simd::{BLOCK, Row, sweep};
use crate::{Backend, Vertices};
use kernels::{Frame, Skinning, Uniform};
use linear_points::LinearPoints;
use neighbours::{Neighbours, PairCounter};
use packed::{PackedWeights, normalise};
use tables::{DUAL, OPPOSITION, STRETCH, Tables, linear_row};

/// How the joints' transforms are blended.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Method {
    /// The weighted sum of the matrices (LBS). Twisted limbs collapse.
    #[default]
    Linear,
    /// The weighted sum of dual quaternions (DQS). Volume is kept; bent limbs bulge.
    DualQuaternion,
    /// The two results, mixed per vertex by [`Weights::dqs_shares`].
    Blended,
}

/// Whose dual-quaternion skinning to reproduce. They differ under scale, and when joints turn far apart.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Convention {
    /// The blended stretch acts about the origin, before the rigid parts. Signs follow the heaviest joint.
    #[default]
    Maya,
    /// Stretch acts as a translation of each vertex. Signs follow the sum so far, in influence order.
    Blender,
}

/// What may change between calls besides the pose.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Options {
    /// How the joints are blended.
    pub method: Method,
    /// Applies to dual quaternions only.
    pub convention: Convention,
    /// From the input at 0, exactly, to the skinned mesh at 1.
    pub envelope: f32,
}

impl Default for Options {
    fn default() -> Self {
        Self { method: Method::default(), convention: Convention::default(), envelope: 1.0 }
    }
}

/// [`Weights`], checked, normalised and packed. It holds no points: they come with each call.
#[derive(Debug, Clone)]
pub struct Skinner {
    weights: PackedWeights,
    dqs_shares: Vec<Row>,
    neighbours: Neighbours,
    joint_count: usize,
    vertex_count: usize,
}

/// Working memory for any [`Skinner`] with the same number of joints.
#[derive(Debug, Clone)]
pub struct Scratch(Tables);

impl Skinner {
    /// The most joints that one skin can have.
    pub const MOST_JOINTS: usize = u16::MAX as usize;

    /// Packs `weights`, whose joints count from 0 to `joint_count`.
    pub fn new(weights: &Weights, joint_count: usize) -> Result<Self> {
        let joints = u16::try_from(joint_count).map_err(|_| {
            Error::new("skin", format!("{joint_count} joints; the limit is {}", Self::MOST_JOINTS))
        })?;
        weights.check(joint_count)?;
        let mut packed = PackedWeights::new(joints);
        let mut pairs = PairCounter::default();
        let mut places = vec![None; joint_count];
        let mut block: [_; BLOCK] = Default::default();
        let mut vertices = weights.vertices();
        for _ in 0..weights.vertex_count().div_ceil(BLOCK) {
            for pulls in &mut block {
                normalise(vertices.next().unwrap_or_default(), &mut places, pulls);
                pairs.count(pulls);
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
            joint_count,
            vertex_count: weights.vertex_count(),
        })
    }

    /// Memory for [`Self::deform`].
    pub fn scratch(&self) -> Scratch {
        Scratch(Tables::new(self.joint_count))
    }

    /// Skins `vertices` with one matrix per joint: its world matrix times its inverse bind matrix.
    ///
    /// Allocates nothing. On an error the output is untouched.
    pub fn deform(
        &self,
        matrices: &[Affine],
        options: Options,
        mut vertices: Vertices,
        Scratch(tables): &mut Scratch,
        backend: &Backend,
    ) -> Result<()> {
        check_count("skin matrices", matrices.len(), self.joint_count)?;
        check_count("joints of the skin's scratch", tables.linear.len() - 1, self.joint_count)?;
        vertices.check_len(self.vertex_count)?;
        if let Some(joint) = matrices.iter().position(|matrix| !matrix.is_within(f32::MAX.into())) {
            return Err(Error::new(format!("skin matrix {joint}"), "is not finite"));
        }
        let Options { method, convention, envelope } = options;
        if !envelope.is_finite() {
            return Err(Error::new("envelope", "is not finite"));
        }
        if envelope == 0.0 {
            vertices.pass_through();
            return Ok(());
        }
        let method =
            if method == Method::Blended && self.dqs_shares.is_empty() { Method::Linear } else { method };
        if method != Method::DualQuaternion {
            tables.fill_linear(matrices);
        }
        // The dual-quaternion kernels blend only as many columns as this frame needs.
        let stretched = method != Method::Linear && tables.fill_dual(matrices, convention);
        let opposed = method != Method::Linear && self.neighbours.align(tables);
        let [linear, rigid, drift] =
            [&tables.linear, &tables.rigid, &tables.drift].map(|rows| self.weights.table(rows));
        let frame = Frame {
            weights: self.weights.view(),
            linear,
            rigid,
            drift,
            dqs_shares: &self.dqs_shares,
            convention,
            envelope,
        };
        match method {
            Method::Linear if vertices.normals.is_none() && envelope == 1.0 => {
                sweep(LinearPoints(frame), vertices, backend)
            }
            Method::Linear => sweep(Skinning::<true, 0>(frame), vertices, backend),
            Method::Blended => sweep(Skinning::<true, { STRETCH.end }>(frame), vertices, backend),
            _ if stretched => sweep(Skinning::<false, { STRETCH.end }>(frame), vertices, backend),
            _ if opposed => sweep(Skinning::<false, { OPPOSITION.end }>(frame), vertices, backend),
            _ => sweep(Skinning::<false, { DUAL.end }>(frame), vertices, backend),
        }
        Ok(())
    }
}

/// Moves all the vertices by one matrix.
pub(crate) fn transform(matrix: &Affine, mut vertices: Vertices, backend: &Backend) -> Result<()> {
    if !matrix.is_within(f32::MAX.into()) {
        return Err(Error::new("world matrix", "is not finite"));
    }
    if *matrix == Affine::IDENTITY {
        vertices.pass_through();
    } else {
        sweep(Uniform(&linear_row(matrix, 1.0)), vertices, backend);
    }
    Ok(())
}
