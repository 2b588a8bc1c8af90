//! Parses one number, or explains why a word is not one.

use crate::error::quote;

/// Parses the number at the start of `bytes`, and returns it with its length.
#[inline]
pub(super) fn parse_prefix(bytes: &[u8]) -> Option<(f64, usize)> {
    // Geometry is stored in single precision, so that is the range of every number.
    fast_float2::parse_partial::<f64, _>(bytes).ok().filter(|(number, _)| number.abs() <= f64::from(f32::MAX))
}

/// Why `word` is not a number.
pub(crate) fn explain_number(word: &str) -> String {
    let parses = |text: &str| text.parse::<f64>().is_ok();
    let cause = if word.is_empty() {
        return "a number is missing".into();
    } else if parses(word) || word.contains(".#") {
        "is not a finite number within ±3.4e38"
    } else if word.contains(',') && parses(&word.replace(',', ".")) && !word.ends_with(',') {
        "has a comma, which could be a decimal mark or a separator; write decimal points, and spaces between numbers"
    } else if word.split([',', ';']).all(|part| part.is_empty() || parses(part)) {
        "is not a number; put spaces between numbers"
    } else if parses(&word.replace('\u{2212}', "-")) {
        "has a typographic minus sign; write \"-\""
    } else {
        "is not a number"
    };
    format!("{} {cause}", quote(word))
}
