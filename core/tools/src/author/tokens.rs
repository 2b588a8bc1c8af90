//! Names as words between underscores.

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

/// The words for the positive and the negative side of x, as Blender, ARKit and VRM spell them.
const LEFT_AND_RIGHT: [[&str; 2]; 5] =
    [["L", "R"], ["l", "r"], ["Left", "Right"], ["left", "right"], ["LEFT", "RIGHT"]];

/// Cuts a name wherever a word may begin: `eyeBlinkLeft.001` is `eye`, `Blink`, `Left`, `.` and `001`.
fn words(name: &str) -> impl Iterator<Item = &str> {
    let class = |letter: char| (letter.is_alphabetic(), letter.is_numeric());
    let pairs = name.chars().zip(name.char_indices().skip(1));
    let cuts = pairs.filter(move |&(before, (_, letter))| {
        class(before) != class(letter) || (before.is_lowercase() && letter.is_uppercase())
    });
    cuts.map(|(_, (at, _))| at).chain([name.len()]).scan(0, |start, end| {
        let word = &name[*start..end];
        *start = end;
        Some(word)
    })
}

/// The name of the same thing on the other side of `axis`, if `name` is of `side` and not of both. Side 0 is the
/// positive one.
pub(super) fn mirrored(name: &str, axis: usize, side: usize) -> Option<String> {
    if axis > 0 {
        let (own, other) = (SIDES[axis][1 + side], SIDES[axis][2 - side]);
        return (has(name, own) && !has(name, other)).then(|| replace(name, own, other));
    }
    let pair = |word: &str, side: usize| LEFT_AND_RIGHT.iter().find(|pair| pair[side] == word);
    let has_side = |side| words(name).any(|word| pair(word, side).is_some());
    (has_side(side) && !has_side(1 - side))
        .then(|| words(name).map(|word| pair(word, side).map_or(word, |pair| pair[1 - side])).collect())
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

#[cfg(test)]
mod tests {
    use super::mirrored;

    #[test]
    fn sides_are_words_in_any_common_spelling() {
        for (left, right) in [
            ("smile_L_50", "smile_R_50"),
            ("brow.L.001", "brow.R.001"),
            ("l-brow", "r-brow"),
            ("jawOpen_eyeBlinkLeft", "jawOpen_eyeBlinkRight"),
            ("LeftLid 2", "RightLid 2"),
            ("BLINK_LEFT", "BLINK_RIGHT"),
            ("lèvreL", "lèvreR"),
        ] {
            assert_eq!(mirrored(left, 0, 0).as_deref(), Some(right));
            assert_eq!(mirrored(right, 0, 1).as_deref(), Some(left));
            assert_eq!(mirrored(left, 0, 1), None);
        }
        for name in ["cleft", "Lefty", "Lip", "LL", "smile_L_smile_R", "blinkLeft_wink.R", ""] {
            assert_eq!(mirrored(name, 0, 0), None, "{name}");
        }
    }
}
