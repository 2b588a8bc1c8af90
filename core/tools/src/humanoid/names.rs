//! Reads the side and the part from a joint's name.

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Side {
    Left,
    Right,
    Middle,
}

/// Returns the side, and the rest of the name in lower case, without separators or a maker's prefix.
/// `mixamorig:LeftForeArm`, `lowerarm_l`, `DEF-forearm.L` and `lForeArm` are all a left forearm.
pub(crate) fn parse(name: &str) -> (Side, String) {
    let name = name.rsplit([':', '|']).next().unwrap_or(name);
    let mut words = vec![String::new()];
    let mut after_lower_case = false;
    for letter in name.chars() {
        if !letter.is_alphanumeric() || letter.is_uppercase() && after_lower_case {
            words.push(String::new());
        }
        after_lower_case = letter.is_lowercase();
        if let Some(word) = words.last_mut().filter(|_| letter.is_alphanumeric()) {
            word.extend(letter.to_lowercase());
        }
    }
    let (mut side, mut rest) = (Side::Middle, String::new());
    for word in &words {
        match word.as_str() {
            "left" | "l" => side = Side::Left,
            "right" | "r" => side = Side::Right,
            "def" | "org" | "mixamorig" | "bip01" | "bip001" => {}
            word => rest += word,
        }
    }
    // MakeHuman splits a bone into `01` and `02`, and the first stands for the bone. Rigify's `.001` is a second
    // half, so it keeps its number.
    match rest.strip_suffix("01") {
        Some(first_half) if !first_half.ends_with('0') => (side, first_half.to_owned()),
        _ => (side, rest),
    }
}
