//! The one rule for left and right in the names of shapes and sliders.

/// The words for the positive and the negative side of x, as Blender, ARKit, VRM and ICT spell them. The rest are
/// MetaHuman's quarters of a mouth: upper or lower, inner or outer.
const LEFT_AND_RIGHT: [[&str; 2]; 11] = [
    ["L", "R"],
    ["l", "r"],
    ["Left", "Right"],
    ["left", "right"],
    ["LEFT", "RIGHT"],
    ["UL", "UR"],
    ["DL", "DR"],
    ["UINL", "UINR"],
    ["DINL", "DINR"],
    ["UOUTL", "UOUTR"],
    ["DOUTL", "DOUTR"],
];
/// Those before this one in the table say nothing but the side.
const FIRST_QUARTER: usize = 5;

/// Cuts a name wherever a word may begin: `eyeBlinkLeft.001` is `eye`, `Blink`, `Left`, `.` and `001`.
fn words(name: &str) -> impl Iterator<Item = &str> {
    let class = |letter: char| (letter.is_alphabetic(), letter.is_numeric());
    let pairs = name.chars().zip(name.char_indices().skip(1));
    let cuts = pairs.filter(move |&(before, (at, letter))| {
        let starts_word = || name[at..].chars().nth(1).is_some_and(char::is_lowercase);
        class(before) != class(letter) || letter.is_uppercase() && (before.is_lowercase() || starts_word())
    });
    cuts.map(|(_, (at, _))| at).chain([name.len()]).scan(0, |start, end| {
        let word = &name[*start..end];
        *start = end;
        Some(word)
    })
}

/// The row of the table that has `word`, and its side.
fn find(word: &str) -> Option<(usize, usize)> {
    LEFT_AND_RIGHT.as_flattened().iter().position(|own| *own == word).map(|at| (at / 2, at % 2))
}

/// Whether a word names a side.
pub(crate) fn is_side(word: &str) -> bool {
    find(word).is_some()
}

/// 0 for the left and 1 for the right. The last word for a side decides: `eyeLookRightL` is the left eye's.
pub(crate) fn side_of(name: &str) -> Option<usize> {
    words(name).filter_map(find).last().map(|(_, side)| side)
}

/// The name with every left and right exchanged.
pub(crate) fn opposite(name: &str) -> String {
    words(name).map(|word| find(word).map_or(word, |(row, side)| LEFT_AND_RIGHT[row][1 - side])).collect()
}

/// The name with left and right exchanged, if it is of one side.
pub fn opposite_name(name: &str) -> Option<String> {
    side_of(name).map(|_| opposite(name))
}

/// What all spellings of a name share: its letters and digits in lower case, and apart from those its side.
/// `EyeBlinkLeft`, `eyeBlink_L` and `l_eye_blink` are all `eyeblink` on side 0.
pub(crate) fn plain_spelling(name: &str) -> (String, Option<usize>) {
    let mut words: Vec<_> = words(name).filter(|word| word.starts_with(char::is_alphanumeric)).collect();
    if let Some((at, (row, side))) =
        words.iter().enumerate().rev().find_map(|(at, word)| Some((at, find(word)?)))
    {
        words[at] = if row < FIRST_QUARTER { "" } else { &words[at][..words[at].len() - 1] };
        return (words.concat().to_lowercase(), Some(side));
    }
    let whole = words.concat().to_lowercase();
    // A name that was put in one case has lost the start of its last word.
    let ending = |(side, word): (usize, &str)| Some((whole.strip_suffix(word)?.to_owned(), Some(side)));
    let is_one_case = name == name.to_lowercase() || name == name.to_uppercase();
    let sided = ["left", "right"].into_iter().enumerate().find_map(ending).filter(|_| is_one_case);
    sided.unwrap_or((whole, None))
}

#[cfg(test)]
mod tests {
    use super::*;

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
            ("mouth_funnel_UL", "mouth_funnel_UR"),
            ("CTRL_expressions_mouthLipsStickyLPh1", "CTRL_expressions_mouthLipsStickyRPh1"),
            ("eyeLookRightL", "eyeLookLeftR"),
            ("AU12L", "AU12R"),
        ] {
            assert_eq!((opposite(left).as_str(), opposite(right).as_str()), (right, left));
            assert_eq!([side_of(left), side_of(right)], [Some(0), Some(1)], "{left}");
        }
        for name in ["cleft", "Lefty", "Lip", "LL", "CTRL_jaw", ""] {
            assert_eq!(side_of(name), None, "{name}");
        }
    }

    #[test]
    fn spellings_of_one_name_agree() {
        for name in
            ["EyeBlinkLeft", "eyeBlink_L", "l_eye_blink", "eyeblinkleft", "Eye Blink (Left)", "eyeBlink.L"]
        {
            assert_eq!(plain_spelling(name), ("eyeblink".into(), Some(0)), "{name}");
        }
        assert_eq!(plain_spelling("mouthFunnelDR"), ("mouthfunneld".into(), Some(1)));
    }
}
