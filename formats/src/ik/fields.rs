//! The keywords and small values that the IK formats share.

use myoform_core::ik::Method;
use myoform_core::math::Vec3;

use crate::Result;
use crate::json::Json;

pub(super) const SETUP_FORMAT: &str = "myoform-ik-1";
pub(super) const METHODS: [(&str, Method); 5] = [
    ("constrained", Method::Constrained),
    ("two-bone", Method::TwoBone),
    ("tikhonov", Method::Tikhonov),
    ("pinv", Method::PseudoInverse),
    ("kernel", Method::Kernel),
];
pub(super) const AXES: [(&str, usize); 3] = [("x", 0), ("y", 1), ("z", 2)];

pub(super) fn vector(json: Json) -> Result<Vec3> {
    json.numbers().map(Vec3::from)
}

pub(super) fn positive(json: Json) -> Result<f64> {
    let number = json.number()?;
    if number > 0.0 { Ok(number) } else { Err(json.error(format!("must be above 0, not {number}"))) }
}

pub(crate) fn check_format(root: Json, format: &str, what: &str) -> Result<()> {
    if root.get("format").meaning(&[(format, ())]).is_ok() {
        return Ok(());
    }
    Err(root.error(format!("it is not {what}: it must say \"format\": \"{format}\"")))
}
