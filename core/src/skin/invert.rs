//! Inverse skinning: finds the unposed points that a deformer takes to given posed ones.
//!
//! Skinning moves each vertex by an affine map of its own. Its Jacobian is measured by finite differences, which are
//! exact for such a map, and one Newton step then solves for the point.

use myoform_kernels::Buffer;

use super::{Options, Skinner};
use crate::Backend;
use crate::error::{Error, Result, check_count, check_finite};
use crate::math::{Affine, Mat3, Vec3, largest_coordinate, widen};

/// A vertex counts as flattened if its rest position must move this many times further than its posed one. A larger
/// value accepts poses nearer to collapse, whose shapes then explode in other poses.
const MAX_AMPLIFICATION: f64 = 1e3;

impl Skinner {
    /// Moves `points` so that skinning them gives `posed`. Those that give it already keep their bits.
    ///
    /// A vertex that the skin flattens, as linear skinning does at half a turn of twist, may have no such
    /// place. That is an error, which leaves `points` untouched.
    pub fn invert(
        &self,
        matrices: &[Affine],
        options: Options,
        posed: &[[f32; 3]],
        points: &mut [[f32; 3]],
    ) -> Result<()> {
        check_count("points", points.len(), self.vertex_count)?;
        let mut scratch = self.scratch();
        let skin = self.pose(matrices, options, &mut scratch)?;
        invert(|points| skin.deform(0, Buffer::in_place(points).into(), &Backend::default()), posed, points)
    }
}

/// Inverts any `deform` that is affine for each vertex, so it serves every method and convention.
pub(crate) fn invert(
    deform: impl Fn(&mut [[f32; 3]]) -> Result<()>,
    posed: &[[f32; 3]],
    points: &mut [[f32; 3]],
) -> Result<()> {
    check_count("posed points", posed.len(), points.len())?;
    check_finite("posed point", posed.as_flattened(), 3)?;
    check_finite("point", points.as_flattened(), 3)?;
    let extent = |points: &[[f32; 3]]| largest_coordinate(points).max(f32::EPSILON.into());
    let deformed = |shift: Vec3| {
        let mut moved: Vec<[f32; 3]> = points.iter().map(|xyz| (widen(xyz) + shift).cast().into()).collect();
        deform(&mut moved).map(|()| moved)
    };
    // The step is as large as the mesh, so that rounding hardly affects the Jacobian.
    let (step, now) = (extent(points), deformed(Vec3::zeros())?);
    let stepped = [deformed(Vec3::x() * step)?, deformed(Vec3::y() * step)?, deformed(Vec3::z() * step)?];
    let rounding = 8.0 * f64::from(f32::EPSILON) * extent(&now);

    let mut found = points.to_vec();
    for (vertex, point) in found.iter_mut().enumerate() {
        let residual = widen(&posed[vertex]) - widen(&now[vertex]);
        if residual.amax() <= rounding {
            continue;
        }
        let jacobian = Mat3::from_columns(
            &stepped.each_ref().map(|moved| (widen(&moved[vertex]) - widen(&now[vertex])) / step),
        );
        let change = jacobian.try_inverse().map(|inverse| inverse * residual);
        match change.filter(|change| change.norm() * jacobian.norm() < MAX_AMPLIFICATION * residual.norm()) {
            Some(change) => *point = (widen(point) + change).cast().into(),
            None => {
                return Err(Error::new(
                    format!("vertex {vertex}"),
                    "the skin flattens it in this pose, so no shape can move it there",
                ));
            }
        }
    }
    points.copy_from_slice(&found);
    Ok(())
}
