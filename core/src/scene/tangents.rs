//! One tangent for each vertex, from those of its corners.

use super::Mesh;
use crate::math::{Vec3, perpendicular, widen};

/// A corner whose tangent's cosine with its vertex's is below this lies across a seam of the UVs. It is about 25°, which
/// is more than the corners of one smooth patch differ by.
const SAME_SIDE: f64 = 0.9;

impl Mesh {
    /// Sets the tangents from one for each corner, listed as in [`Faces`](crate::mesh::Faces). The mesh must have
    /// normals.
    ///
    /// A vertex takes the side of its first corner. Returns how many vertices have corners on another side too, as one
    /// does that lies on a seam of the UVs and is not split there.
    pub fn set_tangents_from_corners(&mut self, tangents: impl Iterator<Item = [f32; 4]>) -> usize {
        let mut sums = vec![(Vec3::zeros(), 1.0, false); self.normals.len()];
        for (&vertex, [x, y, z, sign]) in self.faces.corners.iter().zip(tangents) {
            let own = widen(&[x, y, z]).try_normalize(0.0).filter(|own| own.sum().is_finite());
            let (Some(own), (sum, side, is_on_seam)) = (own, &mut sums[vertex as usize]) else { continue };
            match sum.try_normalize(0.0) {
                None => (*sum, *side) = (own, sign),
                Some(mean) if sign == *side && mean.dot(&own) > SAME_SIDE => *sum += own,
                Some(_) => *is_on_seam = true,
            }
        }
        let tangent = |(&(sum, side, _), normal): (&(Vec3, f32, bool), _)| {
            let normal = widen(normal).try_normalize(0.0).unwrap_or_else(Vec3::y);
            let across = (sum - normal * normal.dot(&sum)).try_normalize(1e-9);
            across.unwrap_or_else(|| perpendicular(&normal)).cast().push(side).into()
        };
        self.tangents = sums.iter().zip(&self.normals).map(tangent).collect();
        sums.iter().filter(|(.., is_on_seam)| *is_on_seam).count()
    }
}
