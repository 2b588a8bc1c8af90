//! The ranges of a link's three coordinates: a box, and for a swing the cone inside it.

use crate::math::Vec3;

#[derive(Debug, Clone, Copy)]
pub(super) struct Ranges {
    pub min: Vec3,
    pub max: Vec3,
    /// Whether y and z also have a curved limit, which bounds on single coordinates cannot express.
    pub has_cone: bool,
}

impl Ranges {
    /// `is_swing` says that y and z are a swing.
    pub fn new(min: Vec3, max: Vec3, is_swing: bool) -> Self {
        Self { min, max, has_cone: is_swing && min.y < max.y && min.z < max.z }
    }

    /// The ranges, widened just enough to hold `coordinates`. They change continuously with those.
    pub fn holding(&self, coordinates: &Vec3) -> Self {
        let mut wide = Self { min: self.min.inf(coordinates), max: self.max.sup(coordinates), ..*self };
        let fraction = if self.has_cone { wide.cone(coordinates).0 } else { 0.0 };
        for axis in (1..3).filter(|_| fraction > 1.0) {
            let end = if coordinates[axis] > 0.0 { &mut wide.max } else { &mut wide.min };
            end[axis] *= fraction;
        }
        wide
    }

    /// For a swing within its two ranges: its fraction of the way to the cone, and the gradient of that.
    pub fn cone(&self, coordinates: &Vec3) -> (f64, Vec3) {
        let per_radian = Vec3::from_fn(|axis, _| match coordinates[axis] {
            angle if axis > 0 && angle > 0.0 => self.max[axis].recip(),
            angle if axis > 0 && angle < 0.0 => self.min[axis].recip(),
            _ => 0.0,
        });
        let fractions = coordinates.component_mul(&per_radian);
        let fraction = fractions.norm();
        (fraction, fractions.component_mul(&per_radian) / fraction.max(f64::MIN_POSITIVE))
    }

    /// The coordinates within the ranges.
    pub fn clamped(&self, coordinates: &Vec3) -> Vec3 {
        let mut clamped = coordinates.sup(&self.min).inf(&self.max);
        if self.has_cone {
            self.clamp_to_cone(&mut clamped, [false; 3]);
        }
        clamped
    }

    /// Pulls a swing that is within its two ranges back into its cone. A locked angle keeps its value.
    pub fn clamp_to_cone(&self, coordinates: &mut Vec3, locked: [bool; 3]) {
        let (fraction, _) = self.cone(coordinates);
        if fraction <= 1.0 {
            return;
        }
        match locked {
            [_, false, false] => coordinates.fixed_rows_mut::<2>(1).unscale_mut(fraction),
            [_, true, true] => {}
            [_, y_locked, _] => {
                let axis = if y_locked { 2 } else { 1 };
                let mut held = *coordinates;
                held[axis] = 0.0;
                let taken = self.cone(&held).0.powi(2);
                coordinates[axis] *= ((1.0 - taken).max(0.0) / (fraction * fraction - taken)).sqrt();
            }
        }
    }
}
