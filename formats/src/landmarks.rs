//! Landmarks: on each line a vertex of one mesh, the vertex of another at the same feature, and any name for it.

use std::collections::HashMap;

use crate::error::quote;
use crate::reader::Reader;
use crate::{Error, Result, limits};

/// What spreadsheets leave in a cell that has no value. They are no comments.
const ERROR_CELLS: [&str; 6] = ["#REF!", "#N/A", "#VALUE!", "#DIV/0!", "#NAME?", "#NUM!"];

pub(crate) fn read(bytes: &[u8], reader: &mut Reader, counts: [usize; 2]) -> Result<Vec<[usize; 2]>> {
    let text = reader.decode(bytes)?.replace("\r\n", "\n");
    let (mut landmarks, mut partners) = (Vec::new(), [HashMap::new(), HashMap::new()]);
    let mut is_target_first = false;
    for (index, line) in text.split(['\n', '\r']).enumerate() {
        let fault = |cause: String| Error::at(format_args!("line {}", index + 1), cause);
        let (content, comment) = line.split_at(line.find('#').unwrap_or(line.len()));
        if let Some(cell) = ERROR_CELLS.iter().find(|cell| comment.starts_with(*cell)) {
            return Err(fault(format!("{cell} is no vertex")));
        }
        // Commas separate only where nothing else does, so that 1,542 is never read as two vertices.
        let has_other = content.contains([';', '\t', '|']);
        let words =
            content.split(|c: char| c.is_whitespace() || [';', '|'].contains(&c) || c == ',' && !has_other);
        let words = words.map(|word| word.trim_matches(['"', '\''])).filter(|word| !word.is_empty());
        let is_number = |word: &&str| {
            word.contains(|c: char| c.is_ascii_digit())
                && !word.contains(|c: char| c.is_alphabetic() && c != 'e' && c != 'E')
        };
        let (numbers, names): (Vec<_>, Vec<_>) = words.partition(is_number);
        // A title or a header may come first.
        if numbers.is_empty() && (names.is_empty() || landmarks.is_empty()) {
            let place = |name: &str| names.iter().position(|word| word.to_lowercase().starts_with(name));
            if let Some((source, target)) = place("source").zip(place("target")) {
                is_target_first = target < source;
            }
            continue;
        }
        let [first, second] = numbers[..] else {
            return Err(fault(format!(
                "expected two numbers, a vertex of the source and one of the target, but found {}; put a # before \
                 any remark",
                numbers.len()
            )));
        };
        let (first, second) = if is_target_first { (second, first) } else { (first, second) };
        let mut pair = [0; 2];
        for (side, (word, mesh)) in [(first, "source"), (second, "target")].into_iter().enumerate() {
            let whole =
                word.strip_suffix(".0").unwrap_or(word).parse().ok().filter(|&vertex| vertex < counts[side]);
            pair[side] = whole.ok_or_else(|| {
                fault(format!(
                    "{} is no vertex of the {mesh}, which has {}, counted from 0",
                    quote(word),
                    counts[side]
                ))
            })?;
        }
        for (side, mesh) in ["source", "target"].into_iter().enumerate() {
            let (partner, earlier) = *partners[side].entry(pair[side]).or_insert((pair[1 - side], index + 1));
            if partner != pair[1 - side] {
                return Err(fault(format!(
                    "line {earlier} pairs the {mesh}'s vertex {} with another",
                    pair[side]
                )));
            }
        }
        landmarks.push(pair);
        limits::check("landmarks", landmarks.len(), limits::LANDMARKS).map_err(fault)?;
    }
    if landmarks.is_empty() {
        return Err(Error::new(
            "it has no landmarks; each line needs a vertex of the source and one of the target",
        ));
    }
    Ok(landmarks)
}
