//! Vectors, rotations and affine maps. They are right-handed, act on column vectors and use radians.

use std::ops::Mul;

pub use nalgebra;

/// A position or a direction.
pub type Vec3 = nalgebra::Vector3<f64>;
/// A linear map.
pub type Mat3 = nalgebra::Matrix3<f64>;
/// A rotation.
pub type Quat = nalgebra::UnitQuaternion<f64>;

/// A map whose determinant is below this, once its largest entry is 1, counts as singular. It takes the slower SVD,
/// because Newton's iteration needs its inverse.
const SINGULAR_DETERMINANT: f64 = 1e-12;
/// These two only bound the time for pathological matrices. Others converge well within them.
const MAX_POLAR_ITERATIONS: usize = 20;
const MAX_SVD_ITERATIONS: usize = 100;
/// Newton's iteration stops once its squared gap is below this. Less costs an iteration, and gains only rounding.
const POLAR_TOLERANCE: f64 = 1e-14;

/// The rotation of the quaternion `[x, y, z, w]`, which need not have unit length.
///
/// A quaternion of length zero names no rotation and gives the identity. One that has unit length keeps
/// its bits, so that a rotation can be read out and handed back.
pub fn quat_from_xyzw(xyzw: [f64; 4]) -> Quat {
    let quaternion = nalgebra::Quaternion::from(xyzw);
    if (quaternion.norm_squared() - 1.0).abs() <= 16.0 * f64::EPSILON {
        return Quat::new_unchecked(quaternion);
    }
    Quat::try_new(quaternion, f64::MIN_POSITIVE).unwrap_or_else(Quat::identity)
}

/// A vertex in double precision.
#[inline]
pub fn widen(xyz: &[f32; 3]) -> Vec3 {
    xyz.map(f64::from).into()
}

/// The largest magnitude of any coordinate, which sets the scale of the points' rounding errors.
pub(crate) fn largest_coordinate(points: &[[f32; 3]]) -> f64 {
    points.iter().map(|point| widen(point).amax()).fold(0.0, f64::max)
}

/// The quaternion of a rotation matrix.
pub fn quat_from_matrix(rotation: &Mat3) -> Quat {
    Quat::from_basis_unchecked(&rotation.data.0.map(Vec3::from))
}

/// The axis times the angle, which is at most half a turn. Accurate for small angles too.
pub fn rotation_vector(rotation: &Quat) -> Vec3 {
    let sine = rotation.imag().norm();
    let angle = 2.0 * sine.atan2(rotation.w.abs());
    rotation.imag() * (rotation.w.signum() * angle / sine.max(f64::MIN_POSITIVE))
}

/// The shortest rotation from one direction to another. Between opposite ones it is half a turn about a coordinate axis.
pub fn rotation_between(from: &Vec3, to: &Vec3) -> Quat {
    let half_turn = || Quat::from_scaled_axis(Vec3::ith((from.iamax() + 2) % 3, std::f64::consts::PI));
    Quat::rotation_between(from, to).unwrap_or_else(half_turn)
}

/// The shortest rotation from one unit vector to another; `None` if they are opposite.
#[inline]
pub(crate) fn shortest_arc(from: &Vec3, to: &Vec3) -> Option<Quat> {
    let halfway = from + to;
    Quat::try_new(nalgebra::Quaternion::from_parts(halfway.norm_squared() / 2.0, from.cross(&halfway)), 1e-8)
}

/// A unit vector across `direction`.
pub(crate) fn perpendicular(direction: &Vec3) -> Vec3 {
    direction.cross(&Vec3::ith(direction.iamin(), 1.0)).normalize()
}

/// The map `point ↦ linear · point + translation`.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Affine {
    /// Rotation, scale and shear.
    pub linear: Mat3,
    /// Where the origin goes.
    pub translation: Vec3,
}

impl Affine {
    /// The map that moves nothing.
    pub const IDENTITY: Self = Self {
        linear: Mat3::new(1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0),
        translation: Vec3::new(0.0, 0.0, 0.0),
    };

    /// A pure translation.
    pub fn from_translation(translation: Vec3) -> Self {
        Self { translation, ..Self::IDENTITY }
    }

    /// From the three rows of a 3×4 matrix.
    #[inline]
    pub fn from_rows(rows: [[f64; 4]; 3]) -> Self {
        Self {
            linear: Mat3::from_fn(|row, column| rows[row][column]),
            translation: Vec3::from_fn(|row, _| rows[row][3]),
        }
    }

    /// The three rows of the 3×4 matrix.
    #[inline]
    pub fn to_rows(&self) -> [[f64; 4]; 3] {
        let Self { linear, translation } = self;
        [0, 1, 2].map(|row| [linear[(row, 0)], linear[(row, 1)], linear[(row, 2)], translation[row]])
    }

    /// The image of a point.
    #[inline]
    pub fn apply(&self, point: &Vec3) -> Vec3 {
        self.linear * point + self.translation
    }

    /// The inverse map, or `None` if this one is singular.
    #[inline]
    pub fn inverse(&self) -> Option<Self> {
        let linear = self.linear.try_inverse()?;
        Some(Self { linear, translation: -(linear * self.translation) }).filter(Self::is_finite)
    }

    /// Its rotation, without scale or shear.
    pub fn orientation(&self) -> Quat {
        quat_from_matrix(&polar_rotation(&self.linear))
    }

    /// Whether no entry is infinite or NaN.
    pub fn is_finite(&self) -> bool {
        self.is_within(f64::MAX)
    }

    /// Whether no entry's magnitude is above `limit`, or NaN.
    pub(crate) fn is_within(&self, limit: f64) -> bool {
        // There is no early exit, so that the loop is vectorised.
        let within = |entries: &[f64]| entries.iter().fold(true, |all, entry| all & (entry.abs() <= limit));
        within(self.linear.as_slice()) & within(self.translation.as_slice())
    }

    /// Whether every entry is finite in single precision.
    pub(crate) fn fits_float(&self) -> bool {
        self.is_within(f32::MAX.into())
    }
}

impl Default for Affine {
    fn default() -> Self {
        Self::IDENTITY
    }
}

impl Mul for Affine {
    type Output = Self;

    /// The map that applies `inner` first.
    #[inline]
    fn mul(self, inner: Self) -> Self {
        Self { linear: self.linear * inner.linear, translation: self.apply(&inner.translation) }
    }
}

/// The matrix of cofactors, and the determinant. Their quotient is the inverse transpose.
#[inline(always)]
pub(crate) fn cofactors(linear: &Mat3) -> (Mat3, f64) {
    let [x, y, z] = linear.data.0.map(Vec3::from);
    let cofactors = Mat3::from_columns(&[y.cross(&z), z.cross(&x), x.cross(&y)]);
    (cofactors, x.dot(&cofactors.column(0)))
}

/// The rotation of the polar decomposition `linear = rotation · stretch`, where the stretch is symmetric.
///
/// A mirroring map gets a negative-definite stretch, so that joints which are mirrored together keep
/// their relative rotations.
pub fn polar_rotation(linear: &Mat3) -> Mat3 {
    let largest = linear.amax();
    if !(largest > 0.0 && largest.is_finite()) {
        return Mat3::identity();
    }
    let mut rotation = linear / largest;
    if rotation.determinant().abs() < SINGULAR_DETERMINANT {
        return rotation_of_singular_map(&rotation);
    }
    // Newton's iteration with Frobenius scaling: Higham, "Computing the polar decomposition", 1986.
    for _ in 0..MAX_POLAR_ITERATIONS {
        let (cofactors, determinant) = cofactors(&rotation);
        let inverse_transpose = cofactors / determinant;
        let balance = (inverse_transpose.norm_squared() / rotation.norm_squared()).sqrt().sqrt();
        let (scaled, scaled_inverse) = (rotation * balance, inverse_transpose / balance);
        rotation = (scaled + scaled_inverse) * 0.5;
        // Convergence is quadratic: what remains after this step is about the square of this gap.
        if (scaled - scaled_inverse).norm_squared() < POLAR_TOLERANCE {
            break;
        }
    }
    rotation * rotation.determinant().signum()
}

fn rotation_of_singular_map(linear: &Mat3) -> Mat3 {
    let Some(nalgebra::SVD { u: Some(mut left), v_t: Some(right), .. }) =
        linear.try_svd(true, true, f64::EPSILON, MAX_SVD_ITERATIONS)
    else {
        return Mat3::identity();
    };
    // The last singular value is zero, so the sign of its direction is free.
    if (left * right).determinant() < 0.0 {
        left.column_mut(2).neg_mut();
    }
    left * right
}

/// The axis-aligned bounding box of some points. That of no points is the origin.
#[derive(Debug, Clone, Copy)]
pub struct Bounds {
    /// The minimum along each axis.
    pub low: Vec3,
    /// The maximum along each axis.
    pub high: Vec3,
}

impl Bounds {
    /// The box around `points`.
    pub fn of(points: impl IntoIterator<Item = Vec3>) -> Self {
        let boxes = points.into_iter().map(|point| (point, point));
        let (low, high) = boxes.reduce(|a, b| (a.0.inf(&b.0), a.1.sup(&b.1))).unwrap_or_default();
        Self { low, high }
    }

    /// Its centre.
    pub fn middle(&self) -> Vec3 {
        (self.low + self.high) / 2.0
    }

    /// The length of its diagonal.
    pub fn diagonal(&self) -> f64 {
        (self.high - self.low).norm()
    }

    /// How far outside the box a point is.
    pub fn distance(&self, point: &Vec3) -> f64 {
        (point - point.sup(&self.low).inf(&self.high)).norm()
    }
}
