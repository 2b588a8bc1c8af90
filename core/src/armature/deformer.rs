//! The deformer, `to_mesh(mush(skin(to_armature(p))))`, and its inverse.

use myoform_kernels::Buffer;

use super::bendy::{BendyBone, BoneWeights, Locate};
use super::binding::{Binding, Source, max_difference, transformed};
use crate::backend::Backend;
use crate::error::{Error, Result, check_count, check_finite};
use crate::math::{Affine, Mat3, largest_coordinate, widen};
use crate::mush::{self, Mush, Musher};
use crate::scene::Mesh;
use crate::skin::{self, Options, Weights};

/// A mesh whose matrix to the armature is this near to the identity skips the two changes of space. It is about the
/// rounding of single precision, so that skipping them moves no point by more than they would.
const IDENTITY_TOLERANCE: f64 = 1e-7;
/// The inverse stops when every residual is below this fraction of the largest coordinate. Much less is lost in the
/// rounding of single precision.
const INVERSE_TOLERANCE: f64 = 1e-6;
/// The inverse stops here in any case. More iterations come nearer to a sculpt under a strong mush, and each costs
/// about six deformations.
const MAX_INVERSE_ITERATIONS: usize = 20;

/// One mesh's rest points, weights, bendy bones and mush, checked.
#[derive(Debug, Clone)]
pub struct ArmatureDeformer {
    source: Source,
    musher: Option<Musher>,
}

/// What may change between calls besides the points.
#[derive(Clone, Copy)]
pub struct Pose<'a> {
    /// For each joint, its matrix in the armature's space times its inverse bind matrix.
    pub matrices: &'a [Affine],
    /// From the mesh's space to the armature's.
    pub to_armature: Affine,
    /// How the joints are blended.
    pub options: Options,
    /// Needed only for curved bones. Its answers are cached, so it must give the same for the same point.
    pub locate: Option<Locate<'a>>,
}

/// Working memory for one [`ArmatureDeformer`]. It caches the packed weights, so reuse it from frame to frame.
#[derive(Debug, Clone, Default)]
pub struct Scratch {
    binding: Option<Binding>,
    mush: Option<mush::Scratch>,
    /// The input points in the armature's space.
    placed: Vec<[f32; 3]>,
}

impl ArmatureDeformer {
    /// Takes the rest points of `mesh` and, for a mush, its polygons. Each joint of `weights` has an inverse bind
    /// matrix, in the armature's space.
    pub fn new(
        mesh: &Mesh,
        weights: &Weights,
        inverse_binds: &[Affine],
        bendy_bones: &[BendyBone],
        mush: Option<&Mush>,
    ) -> Result<Self> {
        mesh.check_surface()?;
        check_count("weighted vertices", weights.vertex_count(), mesh.points.len())?;
        if let Some(joint) = inverse_binds.iter().position(|matrix| !matrix.is_finite()) {
            return Err(Error::new(format!("inverse bind matrix {joint}"), "is not finite"));
        }
        let weights = BoneWeights::new(weights, inverse_binds.len(), bendy_bones)?;
        let (bendy_vertices, rest) = (weights.bendy_vertices(), mesh.points.clone());
        Ok(Self {
            source: Source { weights, bendy_vertices, inverse_binds: inverse_binds.into(), rest },
            musher: mush.map(|mush| Musher::new(mush, &mesh.points, &mesh.faces, &mesh.weld)).transpose()?,
        })
    }

    /// Fixed weights for a plain skin, with each bendy bone divided among its joints as it is for the rest points.
    pub fn rest_weights(&self, to_armature: &Affine, locate: Option<Locate>) -> Result<Weights> {
        check_space(to_armature)?;
        self.source.rest_weights(to_armature, locate)
    }

    /// Deforms `points`, the whole mesh with its shapes, into `output`. Both are in the mesh's space.
    ///
    /// It allocates on its first call, and while vertices of bendy bones are away from their rest points. On an error
    /// the output is untouched.
    pub fn deform(
        &self,
        pose: &Pose,
        points: &[[f32; 3]],
        output: &mut [[f32; 3]],
        scratch: &mut Scratch,
        backend: &Backend,
    ) -> Result<()> {
        let Pose { matrices, to_armature, options, locate } = *pose;
        check_space(&to_armature)?;
        check_count("input points", points.len(), self.source.rest.len())?;
        check_count("output points", output.len(), points.len())?;
        let binding = Binding::update(&mut scratch.binding, &self.source, points, &to_armature, locate)?;
        let is_aligned = max_difference(&to_armature, &Affine::IDENTITY) < IDENTITY_TOLERANCE;
        let placed = if is_aligned {
            points
        } else {
            scratch.placed.clear();
            scratch.placed.extend(points.iter().map(|point| transformed(&to_armature, point)));
            &scratch.placed
        };
        binding.pose(matrices, options, backend)?(placed, output)?;
        if let Some(musher) = &self.musher {
            let (options, memory) =
                (mush::Options::after_skin(matrices), scratch.mush.get_or_insert_with(|| musher.scratch()));
            musher.deform((placed, &[]), options, Buffer::in_place(output).into(), memory, backend)?;
        }
        if !is_aligned {
            let to_mesh = pseudo_inverse(&to_armature);
            output.iter_mut().for_each(|point| *point = transformed(&to_mesh, point));
        }
        Ok(())
    }

    /// Moves `points` so that deforming them gives `posed`. Vertices that need not move keep their bits.
    ///
    /// This is a quasi-Newton iteration. Bendy bones and mush depend on the points, but change slowly with them, so
    /// each step takes the residual back through the skin alone, with the weights of the present points. The last
    /// iterate is returned even if a residual is left. A vertex that the skin flattens is an error, which leaves
    /// `points` untouched.
    pub fn invert(
        &self,
        pose: &Pose,
        posed: &[[f32; 3]],
        points: &mut [[f32; 3]],
        scratch: &mut Scratch,
        backend: &Backend,
    ) -> Result<()> {
        check_count("posed points", posed.len(), points.len())?;
        check_finite("posed point", posed.as_flattened(), 3)?;
        check_finite("point", points.as_flattened(), 3)?;
        let Pose { matrices, to_armature, options, locate } = *pose;
        check_space(&to_armature)?;
        let tolerance = INVERSE_TOLERANCE * largest_coordinate(posed);
        let to_mesh = pseudo_inverse(&to_armature).linear;
        let (mut found, mut deformed) = (points.to_vec(), points.to_vec());
        for _ in 0..MAX_INVERSE_ITERATIONS {
            self.deform(pose, &found, &mut deformed, scratch, backend)?;
            let residuals =
                posed.iter().zip(&deformed).map(|(posed, deformed)| widen(posed) - widen(deformed));
            let residuals: Vec<_> =
                residuals.enumerate().filter(|(_, each)| each.amax() > tolerance).collect();
            if residuals.is_empty() {
                break;
            }
            let binding = Binding::update(&mut scratch.binding, &self.source, &found, &to_armature, locate)?;
            let skin = binding.pose(matrices, options, backend)?;
            let start: Vec<_> = found.iter().map(|point| transformed(&to_armature, point)).collect();
            let (mut targets, mut end) = (start.clone(), start.clone());
            skin(&start, &mut targets)?;
            for &(vertex, residual) in &residuals {
                targets[vertex] = (widen(&targets[vertex]) + to_armature.linear * residual).cast().into();
            }
            skin::invert(|points| skin(&Vec::from(&*points), points), &targets, &mut end)?;
            for (vertex, _) in residuals {
                let step = to_mesh * (widen(&end[vertex]) - widen(&start[vertex]));
                found[vertex] = (widen(&found[vertex]) + step).cast().into();
            }
        }
        points.copy_from_slice(&found);
        Ok(())
    }
}

fn check_space(to_armature: &Affine) -> Result<()> {
    if to_armature.fits_float() {
        Ok(())
    } else {
        Err(Error::new("the matrix from the mesh to the armature", "is not finite"))
    }
}

/// The inverse or, for a mesh that is scaled to nothing along some axis, the least-squares inverse.
fn pseudo_inverse(matrix: &Affine) -> Affine {
    let smallest_singular_value = f64::EPSILON * matrix.linear.norm();
    let linear = matrix.linear.pseudo_inverse(smallest_singular_value).unwrap_or(Mat3::zeros());
    Affine { linear, translation: -(linear * matrix.translation) }
}
