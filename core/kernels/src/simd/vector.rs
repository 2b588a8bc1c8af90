//! Three-dimensional vectors, one in each lane.

use fearless_simd::prelude::*;

use super::{Lanes, Xyz};

#[inline(always)]
pub(crate) fn dot<S: Lanes>(a: Xyz<S>, b: Xyz<S>) -> S::f32s {
    a[0].mul_add(b[0], a[1].mul_add(b[1], a[2] * b[2]))
}

/// `a · b + c`
#[inline(always)]
pub(crate) fn dot_add<S: Lanes>(a: Xyz<S>, b: Xyz<S>, c: S::f32s) -> S::f32s {
    a[0].mul_add(b[0], a[1].mul_add(b[1], a[2].mul_add(b[2], c)))
}

#[inline(always)]
pub(crate) fn cross<S: Lanes>(a: Xyz<S>, b: Xyz<S>) -> Xyz<S> {
    [a[1].mul_sub(b[2], a[2] * b[1]), a[2].mul_sub(b[0], a[0] * b[2]), a[0].mul_sub(b[1], a[1] * b[0])]
}

/// `a × b + c`
#[inline(always)]
pub(crate) fn cross_add<S: Lanes>(a: Xyz<S>, b: Xyz<S>, c: Xyz<S>) -> Xyz<S> {
    [
        a[1].mul_sub(b[2], a[2].mul_sub(b[1], c[0])),
        a[2].mul_sub(b[0], a[0].mul_sub(b[2], c[1])),
        a[0].mul_sub(b[1], a[1].mul_sub(b[0], c[2])),
    ]
}

#[inline(always)]
pub(crate) fn scale<S: Lanes>(a: Xyz<S>, factor: S::f32s) -> Xyz<S> {
    [a[0] * factor, a[1] * factor, a[2] * factor]
}

/// `a · factor + b`
#[inline(always)]
pub(crate) fn scale_add<S: Lanes>(a: Xyz<S>, factor: S::f32s, b: Xyz<S>) -> Xyz<S> {
    [a[0].mul_add(factor, b[0]), a[1].mul_add(factor, b[1]), a[2].mul_add(factor, b[2])]
}

#[inline(always)]
pub(crate) fn lerp<S: Lanes>(from: Xyz<S>, to: Xyz<S>, t: S::f32s) -> Xyz<S> {
    scale_add::<S>([to[0] - from[0], to[1] - from[1], to[2] - from[2]], t, from)
}

/// Turns `a` by the quaternion of `axis` and `w`. `factor` is 2 over the quaternion's squared length.
#[inline(always)]
pub(crate) fn rotate<S: Lanes>(axis: Xyz<S>, w: S::f32s, factor: S::f32s, a: Xyz<S>) -> Xyz<S> {
    scale_add::<S>(cross::<S>(axis, scale_add::<S>(a, w, cross::<S>(axis, a))), factor, a)
}

/// `a` at unit length, or `fallback` where it has no direction.
#[inline(always)]
pub(crate) fn unit_or<S: Lanes>(a: Xyz<S>, fallback: Xyz<S>) -> Xyz<S> {
    let square = dot::<S>(a, a);
    let (usable, unit) =
        (square.simd_gt(f32::MIN_POSITIVE), scale::<S>(a, square.token().inverse_sqrt(square)));
    [
        usable.select(unit[0], fallback[0]),
        usable.select(unit[1], fallback[1]),
        usable.select(unit[2], fallback[2]),
    ]
}

/// The product with the matrix of these rows.
#[inline(always)]
pub(crate) fn map<S: Lanes>(rows: [Xyz<S>; 3], a: Xyz<S>) -> Xyz<S> {
    [dot::<S>(rows[0], a), dot::<S>(rows[1], a), dot::<S>(rows[2], a)]
}

/// Transforms a normal by the matrix of these rows, up to a positive factor. It uses the cofactor matrix rather than
/// the inverse transpose, so it stays finite where the matrix is singular.
#[inline(always)]
pub(crate) fn map_normal<S: Lanes>([x, y, z]: [Xyz<S>; 3], normal: Xyz<S>) -> Xyz<S> {
    // Each component is a triple product, and two of them share a cross product.
    let (shared, last) = (cross::<S>(z, normal), cross::<S>(x, y));
    let determinant = dot::<S>(z, last);
    let sign = S::f32s::splat(determinant.token(), 1.0).copysign(determinant);
    [dot::<S>(y, shared) * sign, dot::<S>(x, shared) * -sign, dot::<S>(last, normal) * sign]
}
