//! Pose-space interpolation by radial basis functions: Lewis, Cordner and Fong, "Pose Space Deformation", 2000.
//!
//! The distance `d` between two poses is the root of the sum, over the joints, of the squared chord `2·sin(angle/2)`.
//! The angle is that between the bones' directions, the twists, or the whole rotations. With the rest as example 0,
//!
//! ```text
//! weightᵢ = fadeᵢ · (bᵢ + Σⱼ aᵢⱼ · √(dⱼ² + c²)),   Σⱼ aᵢⱼ = 0
//! ```
//!
//! where `a` and `b` make it 1 at example `i` and 0 at the others. This kernel is Hardy's multiquadric. With a small
//! `c` it is a cone with a round tip, so that, unlike a Gaussian, it hardly overshoots however close two examples lie.
//! Alone it would reach round the whole sphere, so `fade` is a smoothstep in `dᵢ²` from 1 at half of the example's
//! *reach* to 0 at all of it. The reach is the example's distance from the rest, and at least a right angle.

use nalgebra::DMatrix;

use super::Input;
use crate::error::{Error, Result, check_count, label};
use crate::math::{Quat, Vec3};

/// `c`, as a fraction of the distance between the two closest examples. More is rounder, and overshoots more.
const ROUNDNESS: f64 = 0.25;
/// The squared chord of a right angle.
const MIN_SQUARED_REACH: f64 = 2.0;
/// Examples must be this many degrees apart. Between closer ones the weights would change so fast as to pop.
const MIN_DEGREES_APART: f64 = 1.0;
/// A bone that points backwards has no twist, so twist fades where `cos²(swing/2)` is below this: beyond 160°.
pub(super) const TWIST_FADE: f64 = 0.03;
/// A smaller weight is rounding, and becomes 0 so that its shape is skipped.
const NEGLIGIBLE: f64 = 1e-9;

/// Gives each example pose a weight: 1 in that pose, and 0 at rest and in the other examples.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Interpolator {
    /// The joints that it reads.
    pub inputs: Vec<Input>,
    /// What counts of their rotations.
    pub measure: Measure,
    /// The examples, without the rest.
    pub examples: Vec<Example>,
}

/// A pose of an interpolator's joints.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Example {
    /// Its weight is added to the slider of this name or, if there is none, to the shapes. Drives can use it too.
    pub name: String,
    /// The turn of each input.
    pub turns: Vec<Quat>,
}

/// What an interpolator compares.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Measure {
    /// The whole rotation.
    #[default]
    Both,
    /// Where the bone points.
    Swing,
    /// The rotation about the bone.
    Twist,
}

impl Measure {
    /// Each with its name in files and commands.
    pub const NAMED: [(&str, Self); 3] =
        [("both", Self::Both), ("swing", Self::Swing), ("twist", Self::Twist)];

    /// Its name in files and commands.
    pub fn name(self) -> &'static str {
        Self::NAMED[self as usize].0
    }

    /// Hands `each` the coordinates of a turn in a space where distances are chords. All are quadratic in the
    /// quaternion, so its sign cannot matter.
    #[inline]
    fn embed(self, turn: &Quat, axis: &Vec3, mut each: impl FnMut([f64; 3])) {
        match self {
            Self::Both => {
                let matrix = turn.to_rotation_matrix().into_inner() * std::f64::consts::FRAC_1_SQRT_2;
                matrix.data.0.into_iter().for_each(each);
            }
            Self::Swing => each((turn * axis).into()),
            Self::Twist => {
                let (cos, sin) = (turn.w, turn.imag().dot(axis));
                let length = (cos * cos + sin * sin).max(TWIST_FADE);
                each([(cos * cos - sin * sin) / length, 2.0 * cos * sin / length, 0.0]);
            }
        }
    }
}

/// An [`Interpolator`], compiled.
#[derive(Debug, Clone)]
pub struct Rbf {
    measure: Measure,
    axes: Vec<Vec3>,
    /// A column for each coordinate, with a row for the rest and then for each example.
    centres: DMatrix<f64>,
    /// `c²`.
    squared_tip: f64,
    /// A row of `a`, and then `b`, for each example.
    coefficients: DMatrix<f64>,
    inverse_squared_reaches: Vec<f64>,
}

/// The working memory of any [`Rbf`] that has no more examples than it was made for.
#[derive(Debug, Clone, Default)]
pub struct RbfScratch(Vec<f64>);

impl RbfScratch {
    /// For interpolators of up to this many examples.
    pub fn new(examples: usize) -> Self {
        Self(vec![0.0; 2 * (examples + 1)])
    }
}

impl Rbf {
    /// The most examples of one interpolator. Compiling takes time in proportion to their cube.
    pub const MAX_EXAMPLES: usize = 256;

    /// Checks all but the indices of the nodes, and solves for the coefficients.
    pub fn new(Interpolator { inputs, measure, examples }: &Interpolator) -> Result<Self> {
        if inputs.is_empty() {
            return Err(Error::new("joints", "there are none"));
        }
        if examples.len() > Self::MAX_EXAMPLES {
            return Err(Error::new(
                "poses",
                format!("{}; the limit is {}", examples.len(), Self::MAX_EXAMPLES),
            ));
        }
        inputs.iter().try_for_each(Input::check)?;
        let axes: Vec<_> = inputs.iter().map(|input| input.axis.normalize()).collect();
        let mut coordinates = Vec::new();
        axes.iter().for_each(|axis| measure.embed(&Quat::identity(), axis, |xyz| coordinates.extend(xyz)));
        let (count, width) = (examples.len() + 1, coordinates.len());
        for (index, Example { name, turns }) in examples.iter().enumerate() {
            let place = || label("pose", index, name);
            check_count("turns", turns.len(), inputs.len()).map_err(|error| error.within(place()))?;
            for (turn, axis) in turns.iter().zip(&axes) {
                if !turn.coords.norm().is_normal() {
                    return Err(Error::new(place(), "a turn of it is no rotation"));
                }
                measure.embed(&Quat::new_normalize(**turn), axis, |xyz| coordinates.extend(xyz));
            }
        }
        let centres = DMatrix::from_row_slice(count, width, &coordinates);
        let squared = DMatrix::from_fn(count, count, |a, b| (centres.row(a) - centres.row(b)).norm_squared());
        let squared_tip = ROUNDNESS * ROUNDNESS * least_separation(&squared, examples, *measure)?;
        let system =
            DMatrix::from_fn(count + 1, count + 1, |row, column| match (row < count, column < count) {
                (true, true) => (squared[(row, column)] + squared_tip).sqrt(),
                (false, false) => 0.0,
                _ => 1.0,
            });
        // Micchelli, "Interpolation of scattered data", 1986, shows that distinct centres make it invertible.
        let inverse = system.try_inverse().ok_or_else(|| Error::new("poses", "they cannot be told apart"))?;
        let reaches = (1..count).map(|example| squared[(example, 0)].max(MIN_SQUARED_REACH).recip());
        Ok(Self {
            measure: *measure,
            axes,
            centres,
            squared_tip,
            coefficients: inverse.rows(1, count - 1).into(),
            inverse_squared_reaches: reaches.collect(),
        })
    }

    /// The number of weights.
    pub fn example_count(&self) -> usize {
        self.inverse_squared_reaches.len()
    }

    /// Fills `weights`, one for each example, from a turn for each input. Allocates nothing.
    pub fn solve(&self, turns: impl Iterator<Item = Quat>, weights: &mut [f64], scratch: &mut RbfScratch) {
        let examples = self.example_count();
        if examples == 0 {
            return;
        }
        let count = examples + 1;
        let (squared, kernels) = scratch.0[..2 * count].split_at_mut(count);
        squared.fill(0.0);
        let mut rest = self.centres.as_slice();
        for (turn, axis) in turns.zip(&self.axes) {
            self.measure.embed(&turn, axis, |[x, y, z]| {
                let (xs, ys, zs) = (&rest[..count], &rest[count..][..count], &rest[2 * count..][..count]);
                for (((sum, cx), cy), cz) in squared.iter_mut().zip(xs).zip(ys).zip(zs) {
                    *sum += (x - cx) * (x - cx) + (y - cy) * (y - cy) + (z - cz) * (z - cz);
                }
                rest = &rest[3 * count..];
            });
        }
        kernels
            .iter_mut()
            .zip(&*squared)
            .for_each(|(kernel, squared)| *kernel = (squared + self.squared_tip).sqrt());
        let (columns, constants) = self.coefficients.as_slice().split_at(count * examples);
        weights.copy_from_slice(constants);
        for (column, kernel) in columns.chunks_exact(examples).zip(&*kernels) {
            weights.iter_mut().zip(column).for_each(|(weight, coefficient)| *weight += coefficient * kernel);
        }
        for ((weight, squared), inverse) in
            weights.iter_mut().zip(&squared[1..]).zip(&self.inverse_squared_reaches)
        {
            let inside = ((1.0 - squared * inverse) * (4.0 / 3.0)).clamp(0.0, 1.0);
            let faded = *weight * inside * inside * (3.0 - 2.0 * inside);
            *weight = if faded.abs() < NEGLIGIBLE { 0.0 } else { faded };
        }
    }
}

/// The least squared distance between two centres, which must not nearly coincide.
fn least_separation(squared: &DMatrix<f64>, examples: &[Example], measure: Measure) -> Result<f64> {
    let pairs = (1..squared.nrows()).flat_map(|later| (0..later).map(move |earlier| (earlier, later)));
    let Some((earlier, later)) = pairs.min_by(|a, b| squared[*a].total_cmp(&squared[*b])) else {
        return Ok(1.0);
    };
    let degrees = 2.0 * (squared[(earlier, later)].sqrt() / 2.0).min(1.0).asin().to_degrees();
    if degrees >= MIN_DEGREES_APART * (1.0 - 1e-9) {
        return Ok(squared[(earlier, later)]);
    }
    let other =
        earlier.checked_sub(1).map_or("the rest".into(), |at| format!("pose {:?}", examples[at].name));
    let part = if measure == Measure::Both { "rotation" } else { measure.name() };
    let cause = format!(
        "its {part} is {degrees:.2}° from that of {other}, and must be at least {MIN_DEGREES_APART}° away"
    );
    Err(Error::new(format!("pose {:?}", examples[later - 1].name), cause))
}
