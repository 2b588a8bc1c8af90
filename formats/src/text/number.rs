use crate::error::quote;

/// Parses the number at the start of `bytes`, and returns it with its length.
#[inline]
pub(crate) fn parse_prefix(bytes: &[u8]) -> Option<(f64, usize)> {
    bytes.first_chunk().and_then(parse_short_decimal).or_else(|| parse_any(bytes))
}

fn parse_any(bytes: &[u8]) -> Option<(f64, usize)> {
    // Geometry is stored in single precision, so that is the range of every number.
    fast_float2::parse_partial::<f64, _>(bytes).ok().filter(|(number, _)| number.abs() <= f64::from(f32::MAX))
}

const EACH_BYTE: u64 = u64::MAX / 0xFF;

/// Words such as `-12.345678`, which are nearly all that a file holds, eight bytes at a time.
///
/// It finds the word's end first, so the next word can start while this one is still being converted.
/// That makes it three times as fast as a general parser, with the same, correctly rounded, result.
#[inline]
fn parse_short_decimal(window: &[u8; 24]) -> Option<(f64, usize)> {
    let eight = |at: usize| window[at..].first_chunk().map_or(0, |&bytes| u64::from_le_bytes(bytes));
    // Each mask is right up to and including its first set byte.
    let spaces = |bytes: u64| bytes.wrapping_sub(EACH_BYTE * 0x21) & !bytes & (EACH_BYTE * 0x80);
    let non_digits = |digits: u64| (digits.wrapping_add(EACH_BYTE * 0x76) | digits) & (EACH_BYTE * 0x80);

    let length =
        (u128::from(spaces(eight(8))) << 64 | u128::from(spaces(eight(0)))).trailing_zeros() as usize / 8;
    let sign_length = usize::from(window[0] == b'-');
    let whole = eight(sign_length) ^ (EACH_BYTE * u64::from(b'0'));
    let whole_length = non_digits(whole).trailing_zeros() as usize / 8;
    let point = sign_length + whole_length;
    let decimals = length.wrapping_sub(point + 1);
    if !(1..8).contains(&whole_length)
        || !(1..=8).contains(&decimals)
        || length == 16
        || window[point] != b'.'
    {
        return None;
    }
    let fraction = (eight(point + 1) ^ (EACH_BYTE * u64::from(b'0'))) & (u64::MAX >> (64 - 8 * decimals));
    if non_digits(fraction) != 0 {
        return None;
    }
    let scaled = eight_digits(whole << (64 - 8 * whole_length)) * 100_000_000 + eight_digits(fraction);
    let magnitude = scaled.cast_signed() as f64 / 1e8;
    Some((f64::from_bits(magnitude.to_bits() | (sign_length as u64) << 63), length))
}

/// The value of eight digits, one to a byte and the most significant first, by joining neighbours thrice.
#[inline]
fn eight_digits(digits: u64) -> u64 {
    let pairs = digits.wrapping_mul(10 << 8 | 1) >> 8 & 0x00FF_00FF_00FF_00FF;
    let fours = pairs.wrapping_mul(100 << 16 | 1) >> 16 & 0x0000_FFFF_0000_FFFF;
    fours.wrapping_mul(10_000 << 32 | 1) >> 32
}

/// Why `word` is not a number.
pub(super) fn explain(word: &str) -> String {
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_short_cut_agrees_with_the_standard_parser() {
        let mut rng = fastrand::Rng::with_seed(1);
        let mut taken = 0;
        for _ in 0..200_000 {
            let mut digits = |most: usize| (0..rng.usize(..=most)).map(|_| rng.digit(10)).collect::<String>();
            let mut word = format!("{}.{}", digits(9), digits(10)).into_bytes();
            word.splice(..0, rng.bool().then_some(b'-'));
            if rng.u8(..4) == 0 {
                let at = rng.usize(..word.len());
                word[at] = rng.u8(0x21..);
            }
            let mut window = [b'7'; 24];
            window[..word.len()].copy_from_slice(&word);
            window[word.len()] = rng.choice(*b" \t\r\n").unwrap();
            if let Some((number, length)) = parse_short_decimal(&window) {
                let expected: f64 = str::from_utf8(&word).unwrap().parse().unwrap();
                assert_eq!((number.to_bits(), length), (expected.to_bits(), word.len()), "{expected}");
                taken += 1;
            }
        }
        assert!(taken > 50_000);
    }
}
