//! The fields that several encodings share.

use myoform_core::simplex::Interpolation;

use crate::Result;
use crate::json::Json;
use crate::reader::Reader;

/// The fields of a traversal's two controls, in encodings 1 and 2.
pub(super) const PROGRESS: [&str; 3] = ["progressType", "progressControl", "progressFlip"];
pub(super) const MULTIPLIER: [&str; 3] = ["multiplierType", "multiplierControl", "multiplierFlip"];

/// A word for which, as in Blur's solver, anything unknown means the first of `meanings`.
pub(super) fn keyword<T: Copy>(json: Json, meanings: &[(&str, T)], reader: &mut Reader) -> T {
    let (default_name, default) = meanings[0];
    json.present().map_or(Ok(default), |json| json.meaning(meanings)).unwrap_or_else(|cause| {
        reader.warn(json, format!("{cause}; it was read as {default_name}"));
        default
    })
}

pub(super) fn interpolation(json: Json, reader: &mut Reader) -> Interpolation {
    use Interpolation::{Linear, Spline, SplitSpline};
    keyword(json, &[("spline", Spline), ("linear", Linear), ("splitspline", SplitSpline)], reader)
}

/// A list of `[index into list, number]`.
pub(super) fn pairs(json: Json, list: &'static str) -> Result<Vec<(usize, f64)>> {
    json.list(|pair| {
        let [index, number] = pair.tuple()?;
        Ok((index.index_into(list)?, number.number()?))
    })
}
