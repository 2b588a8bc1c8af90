//! The turn, scale and shift that best take weighted points to their partners (Umeyama 1991).

use myoform_core::math::{Affine, Mat3, Vec3};

/// A pull towards no turn, as a fraction of the covariance. It decides only what collinear points leave open.
const BIAS: f64 = 1e-12;
const MAX_SVD_ITERATIONS: usize = 200;
/// A mirror is believed if the points' third singular value is this fraction of the first. Flat ones cannot tell.
const MIN_DEPTH: f64 = 1e-3;

/// Sums over pairs of points.
#[derive(Clone, Default)]
pub struct Moments {
    /// The first pair. The others count from it, so that a far origin costs no precision.
    origins: Option<[Vec3; 2]>,
    weight: f64,
    sums: [Vec3; 2],
    squares: [f64; 2],
    products: Mat3,
}

impl FromIterator<(Vec3, Vec3, f64)> for Moments {
    fn from_iter<I: IntoIterator<Item = (Vec3, Vec3, f64)>>(pairs: I) -> Self {
        let mut moments = Self::default();
        for (from, to, weight) in pairs {
            let origins = *moments.origins.get_or_insert([from, to]);
            let (from, to) = (from - origins[0], to - origins[1]);
            moments.weight += weight;
            moments.sums = [moments.sums[0] + from * weight, moments.sums[1] + to * weight];
            moments.squares[0] += from.norm_squared() * weight;
            moments.squares[1] += to.norm_squared() * weight;
            moments.products += to * (from * weight).transpose();
        }
        moments
    }
}

impl Moments {
    /// The mean of the first points, and that of their partners.
    pub fn centres(&self) -> [Vec3; 2] {
        [0, 1].map(|side| self.origins.unwrap_or_default()[side] + self.sums[side] / self.weight)
    }

    /// For each side, the root mean square of the distance from its centre.
    pub fn radii(&self) -> [f64; 2] {
        let variance =
            |side: usize| self.squares[side] / self.weight - (self.sums[side] / self.weight).norm_squared();
        [0, 1].map(|side| variance(side).max(0.0).sqrt())
    }

    fn covariance(&self) -> Mat3 {
        self.products - self.sums[1] * self.sums[0].transpose() / self.weight
    }

    /// Whether the points are too near to one line to fix a turn about it.
    pub fn is_collinear(&self) -> bool {
        let svd = self.covariance().try_svd(false, false, f64::EPSILON, MAX_SVD_ITERATIONS);
        svd.is_none_or(|svd| svd.singular_values[1] <= MIN_DEPTH * svd.singular_values[0])
    }

    pub fn turn(&self, may_mirror: bool) -> Mat3 {
        let covariance = self.covariance();
        let biased = covariance + Mat3::identity() * (BIAS * covariance.amax()).max(f64::MIN_POSITIVE);
        let svd = biased.iter().all(|entry| entry.is_finite()).then_some(biased);
        let Some(nalgebra::SVD { u: Some(mut left), v_t: Some(right), singular_values }) =
            svd.and_then(|matrix| matrix.try_svd(true, true, f64::EPSILON, MAX_SVD_ITERATIONS))
        else {
            return Mat3::identity();
        };
        let mirrors = may_mirror && singular_values[2] > MIN_DEPTH * singular_values[0];
        if !mirrors && (left * right).determinant() < 0.0 {
            left.column_mut(2).neg_mut();
        }
        left * right
    }

    /// The map with this linear part that takes centre to centre.
    pub fn about_centres(&self, linear: Mat3) -> Affine {
        let [from, to] = self.centres();
        Affine { linear, translation: to - linear * from }
    }

    /// Its scale is the ratio of the radii, which unlike that of least squares does not shrink with poor partners.
    pub fn similarity(&self, may_mirror: bool) -> Option<Affine> {
        let [from, to] = self.radii();
        (to / from).is_normal().then(|| self.about_centres(self.turn(may_mirror) * (to / from)))
    }
}

/// How much a map enlarges lengths, on average.
pub fn scale_of(map: &Affine) -> f64 {
    map.linear.determinant().abs().cbrt()
}
