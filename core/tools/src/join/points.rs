//! Sets of points, and searches in them.

use myoform_core::math::Vec3;
use rstar::RTree;
use rstar::primitives::GeomWithData;

/// How far apart the same vertex may be in two copies, as a fraction of the diagonal of the surface's bounds. Less fails
/// on files that round their numbers, and more confuses neighbouring vertices of a dense mesh.
pub(crate) const TOLERANCE: f64 = 1e-4;

/// Finite points, arranged for searching.
pub(crate) struct Points(RTree<GeomWithData<[f64; 3], u32>>);

impl Points {
    pub fn new(points: impl IntoIterator<Item = Vec3>) -> Self {
        let numbered =
            points.into_iter().zip(0..).map(|(point, index)| GeomWithData::new(point.into(), index));
        Self(RTree::bulk_load(numbered.collect()))
    }

    /// The indices of the points within `radius`, in no order.
    pub fn within(&self, centre: &Vec3, radius: f64) -> impl Iterator<Item = u32> {
        self.0.locate_within_distance((*centre).into(), radius * radius).map(|found| found.data)
    }

    /// The index and the squared distance of every point, nearest first.
    pub fn by_distance(&self, centre: &Vec3) -> impl Iterator<Item = (u32, f64)> {
        let near = self.0.nearest_neighbor_iter_with_distance_2((*centre).into());
        near.map(|(found, squared)| (found.data, squared))
    }

    /// The nearest of the points within `radius`.
    pub fn nearest(&self, centre: &Vec3, radius: f64) -> Option<Vec3> {
        let near = self.0.locate_within_distance((*centre).into(), radius * radius);
        near.map(|found| Vec3::from(*found.geom()))
            .min_by(|a, b| (a - centre).norm_squared().total_cmp(&(b - centre).norm_squared()))
    }
}
