//! Names as words between underscores.

use crate::sides;

/// For x, y and z: the word in a name that asks for a split along that axis, and the words that replace it on the
/// positive and the negative side. They are Blur's editor's, in which `V` stands for vertical.
pub(super) const SIDES: [[&str; 3]; 3] = [["X", "L", "R"], ["V", "U", "D"], ["Z", "F", "B"]];

pub(super) fn has(name: &str, token: &str) -> bool {
    name.split('_').any(|own| own == token)
}

/// Replaces each run of tokens that is `from`.
pub(super) fn replace(name: &str, from: &str, to: &str) -> String {
    let (tokens, from): (Vec<_>, Vec<_>) = (name.split('_').collect(), from.split('_').collect());
    let (mut rest, mut replaced) = (&tokens[..], Vec::new());
    while let [first, others @ ..] = rest {
        let (token, after) = rest.strip_prefix(&from[..]).map_or((*first, others), |after| (to, after));
        replaced.push(token);
        rest = after;
    }
    replaced.join("_")
}

/// The side of `axis` that a name is of: 0 for the positive one.
pub(super) fn side_of(name: &str, axis: usize) -> Option<usize> {
    if axis == 0 {
        return sides::side_of(name);
    }
    name.rsplit('_').find_map(|token| SIDES[axis][1..].iter().position(|side| *side == token))
}

/// The name of the same thing on the other side of `axis`.
pub(super) fn opposite(name: &str, axis: usize) -> String {
    if axis == 0 {
        return sides::opposite(name);
    }
    let [_, first, second] = SIDES[axis];
    let other = |token| {
        if token == first {
            second
        } else if token == second {
            first
        } else {
            token
        }
    };
    name.split('_').map(other).collect::<Vec<_>>().join("_")
}

/// Whether a token names a side, or asks for a split.
pub(super) fn is_side(token: &str) -> bool {
    sides::is_side(token) || SIDES.as_flattened().contains(&token)
}

/// The position that a token such as `50` or `n100` stands for.
pub(super) fn position(token: &str) -> Option<f64> {
    let (sign, digits) = token.strip_prefix('n').map_or((1.0, token), |digits| (-1.0, digits));
    let is_plain = digits.bytes().all(|byte| byte.is_ascii_digit());
    digits.parse::<u16>().ok().filter(|_| is_plain).map(|percent| sign * f64::from(percent) / 100.0)
}

/// The name of a controller's shape at a position.
pub(super) fn key_name(controller: &str, position: f64) -> String {
    let sign = if position < 0.0 { "n" } else { "" };
    if position == 1.0 {
        controller.into()
    } else {
        format!("{controller}_{sign}{:.0}", 100.0 * position.abs())
    }
}
