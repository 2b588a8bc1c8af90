//! Vectors of several sculpts side by side, so that plain loops over them become SIMD.

use myoform_core::math::Vec3;

/// The sculpts that are solved together.
pub const LANES: usize = 8;

/// The x of each sculpt, then the y, then the z.
pub type Row = [f32; 3 * LANES];

pub const ZERO: Row = [0.0; 3 * LANES];

#[inline(always)]
pub fn get(row: &Row, lane: usize) -> [f32; 3] {
    [row[lane], row[LANES + lane], row[2 * LANES + lane]]
}

#[inline(always)]
pub fn set(row: &mut Row, lane: usize, [x, y, z]: [f32; 3]) {
    (row[lane], row[LANES + lane], row[2 * LANES + lane]) = (x, y, z);
}

#[inline(always)]
pub fn difference(to: &Row, from: &Row) -> Row {
    let mut row = *to;
    for at in 0..3 * LANES {
        row[at] -= from[at];
    }
    row
}

#[inline(always)]
pub fn dot(a: [f32; 3], b: [f32; 3]) -> f32 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}

pub fn narrow(vector: Vec3) -> [f32; 3] {
    vector.cast().into()
}

/// The normal of the triangle with these edges, scaled as a length is.
#[inline(always)]
pub fn scaled_normal(a: [f32; 3], b: [f32; 3]) -> [f32; 3] {
    let across = [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]];
    let factor = 1.0 / (dot(across, across) + f32::MIN_POSITIVE).sqrt().sqrt();
    [across[0] * factor, across[1] * factor, across[2] * factor]
}

/// Shortens each vector of `row` to at most `factor` times that of `bounds`.
#[inline(always)]
pub fn bound(row: &mut Row, bounds: &Row, factor: f32) {
    for lane in 0..LANES {
        let (own, most) = (get(row, lane), get(bounds, lane));
        let ratio = factor * (dot(most, most) / (dot(own, own) + f32::MIN_POSITIVE)).sqrt();
        let ratio = if ratio < 1.0 { ratio } else { 1.0 };
        set(row, lane, [own[0] * ratio, own[1] * ratio, own[2] * ratio]);
    }
}
