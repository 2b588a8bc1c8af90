//! Converts ufbx's small values to ours.

use std::fmt::Display;

use myoform_core::math::{Affine, Vec3};

use crate::error::quote;

/// Names an element in a message.
pub(super) fn place(kind: &str, element: &ufbx::Element) -> impl Display {
    std::fmt::from_fn(move |formatter| write!(formatter, "{kind} {}", quote(&element.name)))
}

pub(super) fn vector(&ufbx::Vec3 { x, y, z }: &ufbx::Vec3) -> Vec3 {
    Vec3::new(x, y, z)
}

pub(super) fn point(xyz: &ufbx::Vec3) -> [f32; 3] {
    vector(xyz).cast().into()
}

pub(super) fn affine(m: &ufbx::Matrix) -> Affine {
    Affine::from_rows([
        [m.m00, m.m01, m.m02, m.m03],
        [m.m10, m.m11, m.m12, m.m13],
        [m.m20, m.m21, m.m22, m.m23],
    ])
}
