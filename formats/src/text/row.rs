//! The fast path for a line of short decimal numbers, as in motion capture. With fast-float2 for every number, a long
//! BVH file takes about twice as long to load.
//!
//! As in simdjson (Langdale and Lemire, 2019), a first pass finds the words with bit masks. It copies the bytes
//! around each decimal point, so that the second, four numbers at a time, finds every digit in a fixed place.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, f64x4, i16x16, i32x8, mask8x32, u8x32, u8x64, u16x16, u64x4};

use super::number::parse_prefix;

/// Bytes searched at a time.
const BLOCK: usize = 64;

/// Seven bytes, a word's point or else the space that ends it, and eight more.
type Window = [u8; 16];
const BEFORE: usize = 7;
/// A block, with the windows of all its bytes and of the next.
type Context = [u8; BLOCK + size_of::<Window>()];

/// Parses lines that each hold the same number of numbers, between spaces and tabs.
pub(crate) struct RowParser {
    level: Level,
    width: usize,
    /// With room for a block's worth too many.
    windows: Vec<Window>,
    numbers: Vec<[f64; 4]>,
}

impl RowParser {
    pub fn new(width: usize) -> Self {
        let (windows, numbers) = (vec![Window::default(); width + BLOCK], vec![[0.0; 4]; width.div_ceil(4)]);
        Self { level: Level::new(), width, windows, numbers }
    }

    /// The numbers of the first line, correctly rounded, and its length. `None` if it holds anything else.
    pub fn parse(&mut self, bytes: &[u8]) -> Option<(&[f64], usize)> {
        let length = dispatch!(self.level, simd => self.parse_with(simd, bytes))?;
        Some((&self.numbers.as_flattened()[..self.width], length))
    }

    #[inline(always)]
    fn parse_with<S: Simd>(&mut self, simd: S, bytes: &[u8]) -> Option<usize> {
        let (count, length) = find_words(simd, bytes, &mut self.windows)?;
        if count != self.width || !matches!(bytes.get(length), None | Some(b'\r' | b'\n')) {
            return None;
        }
        self.windows[count..][..3].fill(*b"      0         ");
        for (windows, numbers) in self.windows.as_chunks().0.iter().zip(&mut self.numbers) {
            let Some(short) = short_decimals(simd, windows) else {
                return one_by_one(&bytes[..length], &mut self.numbers.as_flattened_mut()[..count])
                    .map(|()| length);
            };
            *numbers = short;
        }
        Some(length)
    }
}

/// Fills in the window of each word before the first control character that is not a tab. Returns the number
/// of those words, and of their bytes.
#[inline(always)]
fn find_words<S: Simd>(simd: S, bytes: &[u8], windows: &mut [Window]) -> Option<(usize, usize)> {
    let (mut count, mut offset, mut is_in_word, mut carry) = (0, 0_usize, 0, false);
    loop {
        let context: &Context = match bytes.get(offset.wrapping_sub(BEFORE)..).and_then(<[u8]>::first_chunk) {
            Some(context) => context,
            None => &padded(bytes, offset),
        };
        let block = u8x64::from_slice(simd, &context[BEFORE..][..BLOCK]);
        let stops = (block.simd_lt(b' ') & !block.simd_eq(b'\t')).to_bitmask();
        let words = block.simd_gt(b' ').to_bitmask() & stops.wrapping_sub(1) & !stops;
        // A bit added at the start of a word is carried up to its point, or else to its end.
        let runs = words & !block.simd_eq(b'.').to_bitmask();
        let sum;
        (sum, carry) = runs.overflowing_add(words & !(words << 1 | is_in_word) | u64::from(carry));
        let mut points = sum & !runs;

        let mut slots = windows.get_mut(count..count + BLOCK)?.as_chunks_mut::<8>().0.iter_mut();
        count += points.count_ones() as usize;
        // Eight at a time, needed or not, so that this loop's length can be predicted.
        while points != 0 {
            for slot in slots.next()? {
                *slot = *context[points.trailing_zeros() as usize..].first_chunk()?;
                points &= points.wrapping_sub(1);
            }
        }
        if stops != 0 {
            return Some((count, offset + stops.trailing_zeros() as usize));
        }
        (offset, is_in_word) = (offset + BLOCK, words >> 63);
    }
}

/// The context of a block at either end of the text.
#[cold]
fn padded(bytes: &[u8], offset: usize) -> Context {
    let mut context = [b'\n'; size_of::<Context>()];
    let (from, to) = (&bytes[offset.saturating_sub(BEFORE)..], &mut context[BEFORE.saturating_sub(offset)..]);
    let length = from.len().min(to.len());
    to[..length].copy_from_slice(&from[..length]);
    context
}

/// Four words such as `-12.345678` or `0`, of up to six characters before the point and seven after.
///
/// Each is a whole number below 2⁵³ over 10⁸, so the one division rounds correctly.
#[inline(always)]
fn short_decimals<S: Simd>(simd: S, windows: &[Window; 4]) -> Option<[f64; 4]> {
    let (first, second) = u8x64::from_slice(simd, windows.as_flattened()).split();
    let (whole, fraction) = first.bitcast::<u64x4<S>>().deinterleave(second.bitcast::<u64x4<S>>());
    let fraction = (whole >> 56).simd_eq(u64::from(b'.')).select(fraction, u64x4::splat(simd, 0));
    // Both are now read away from the point, in place of which comes a byte that no number has.
    let whole = (whole << 8 | 0xFF).swap_bytes();

    let ((whole_digits, after_whole), (fraction_digits, after_fraction)) = (digits(whole), digits(fraction));
    // There must be a digit before the point.
    let after_whole = after_whole & !1;
    let minus = marks(whole.bitcast::<u8x32<S>>().simd_eq(b'-')) & after_whole;
    let start = spaces(whole) & (after_whole ^ minus | minus << 8);
    if (start.simd_eq(0) | (spaces(fraction) & after_fraction).simd_eq(0)).any_true() {
        return None;
    }
    let values = fours(whole_digits.swap_bytes())
        .saturating_narrow(fours(fraction_digits))
        .pairwise_dot_product(i16x16::from_fn(simd, |lane| [10_000, 1][lane % 2]));
    let [whole, fraction] = [0, 4].map(|first| f64x4::from_fn(simd, |lane| values[first + lane].into()));
    let divisor = minus.simd_eq(0).select(f64x4::splat(simd, 1e8), f64x4::splat(simd, -1e8));
    Some(((whole * 1e8 + fraction) / divisor).into())
}

/// The values of the digits that each lane starts with, and the lowest bit of the byte after them.
#[inline(always)]
fn digits<S: Simd>(text: u64x4<S>) -> (u64x4<S>, u64x4<S>) {
    let values = text.bitcast::<u8x32<S>>() - b'0';
    let others = marks(values.simd_gt(9));
    let run = (others - 1) & !others;
    (values.bitcast::<u64x4<S>>() & run, run + 1)
}

#[inline(always)]
fn spaces<S: Simd>(text: u64x4<S>) -> u64x4<S> {
    marks(text.bitcast::<u8x32<S>>().simd_le(b' '))
}

/// A full byte for each that passed a test.
#[inline(always)]
fn marks<S: Simd>(passed: mask8x32<S>) -> u64x4<S> {
    passed.to_vector().bitcast()
}

/// The value of every four digits, by joining neighbours twice.
#[inline(always)]
fn fours<S: Simd>(digits: u64x4<S>) -> i32x8<S> {
    let pairs: i16x16<S> = ((digits.bitcast::<u16x16<S>>() * (10 << 8 | 1)) >> 8).bitcast();
    pairs.pairwise_dot_product(i16x16::from_fn(digits.simd, |lane| [100, 1][lane % 2]))
}

/// For a line with an exponent, or with many digits.
#[inline(never)]
fn one_by_one(mut line: &[u8], numbers: &mut [f64]) -> Option<()> {
    for number in numbers {
        line = line.trim_ascii_start();
        let length;
        (*number, length) = parse_prefix(line)?;
        line = Some(&line[length..]).filter(|rest| rest.first().is_none_or(u8::is_ascii_whitespace))?;
    }
    Some(())
}

#[cfg(test)]
mod tests {
    use fastrand::Rng;

    use super::*;

    /// Mostly a number of the short form. Otherwise it is longer, or has a stray character.
    fn word(rng: &mut Rng) -> String {
        let lengths = if rng.u8(..30) == 0 { [0..10, 0..10] } else { [1..6, 0..8] };
        let [whole, fraction] =
            lengths.map(|length| (0..rng.usize(length)).map(|_| rng.digit(10)).collect::<String>());
        let sign = if rng.bool() { "-" } else { "" };
        let mut word =
            if rng.u8(..5) == 0 { format!("{sign}1{whole}") } else { format!("{sign}{whole}.{fraction}") };
        if rng.u8(..40) == 0 {
            word.insert(
                rng.usize(..=word.len()),
                rng.choice(['-', '+', '.', 'e', ',', '/', ':', 'é', '\0']).unwrap(),
            );
        }
        word
    }

    #[test]
    fn rows_agree_with_the_standard_parser() {
        let rng = &mut Rng::with_seed(1);
        let mut taken = 0;
        for _ in 0..20_000 {
            let words: Vec<_> = (0..rng.usize(1..30)).map(|_| word(rng)).collect();
            let line = words.join(rng.choice([" ", "\t", "   "]).unwrap());
            let text = format!("{line}{}", rng.choice(["", "\n", "\r\n1 2 3 4 5 6 7 8 9\r\n"]).unwrap());
            let bits = |word: &String| word.parse().ok().filter(|n: &f64| n.abs() < 3.4e38).map(f64::to_bits);
            let expected = words.iter().map(bits).collect::<Option<Vec<_>>>().map(|bits| (bits, line.len()));
            taken += usize::from(expected.is_some());
            for level in [Level::new(), Level::baseline()] {
                let mut parser = RowParser { level, ..RowParser::new(words.len()) };
                let found = parser.parse(text.as_bytes());
                let found =
                    found.map(|(numbers, length)| (numbers.iter().map(|n| n.to_bits()).collect(), length));
                assert_eq!(found, expected, "{text:?}");
            }
            for wrong_width in [words.len() - 1, words.len() + 1] {
                assert_eq!(RowParser::new(wrong_width).parse(text.as_bytes()), None);
            }
        }
        assert!(taken > 10_000);
    }
}
