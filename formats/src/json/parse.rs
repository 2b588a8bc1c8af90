//! JSON as people type it: comments, a comma after the last entry, `-.5` and `True` are respelt for the parser.

use std::collections::HashSet;

use serde_json::Value;

use crate::error::quote;
use crate::reader::Reader;
use crate::text::{Cursor, explain_number, is_stray_space};
use crate::{Error, Result, limits};

pub(crate) fn parse(bytes: &[u8], reader: &mut Reader) -> Result<Value> {
    let strict = respell(Cursor::new(&reader.decode(bytes)?), reader)?;
    serde_json::from_str(&strict).map_err(|error| {
        let message = error.to_string();
        let cause = match message.split(" at line ").next().unwrap_or_default() {
            _ if error.is_eof() => "the file ends early",
            "recursion limit exceeded" => "lists and objects nest 128 deep, which is beyond the limit",
            cause => cause,
        };
        Error::at(
            format!("line {}, column {}", error.line(), error.column()),
            format!("invalid JSON: {cause}"),
        )
    })
}

/// Strict JSON with the same lines. What has no clear meaning is left for the parser to refuse.
fn respell(mut cursor: Cursor, reader: &mut Reader) -> Result<String> {
    let mut strict = String::with_capacity(cursor.rest().len());
    // For each open object, its ordinal; `None` for a list.
    let mut open = Vec::new();
    let mut keys = HashSet::new();
    let (mut values, mut previous, mut last_comma) = (0, "", None);
    while let Some(token) = next_token(cursor.rest()) {
        let start = cursor;
        cursor.advance(token.len());
        if is_filler(token) {
            let lone_return = token == "\r" && !cursor.rest().starts_with('\n');
            strict.extend(token.chars().map(|c| if c == '\n' || lone_return { '\n' } else { ' ' }));
            continue;
        }
        match (token, last_comma.take()) {
            (",", _) => last_comma = Some(strict.len()).filter(|_| !["[", "{", ","].contains(&previous)),
            ("[" | "{", _) => open.push((token == "{").then_some(values)),
            ("]" | "}", comma) => {
                open.pop();
                comma.into_iter().for_each(|at| strict.replace_range(at..=at, " "));
            }
            (":", _) if !keys.insert((open.last().copied(), previous)) => {
                let key = quote(previous.trim_matches('"'));
                reader.warn(start.place(), format!("the key {key} comes again; this later value is used"));
            }
            // In a list, `0,5` is two numbers; but a key is no number, and no number starts `05`.
            (_, Some(comma))
                if matches!(strict.as_bytes()[comma.saturating_sub(1)..], [b'0'..=b'9', b','])
                    && matches!(
                        (token.as_bytes(), open.last()),
                        ([b'0'..=b'9', ..], Some(Some(_))) | ([b'0', b'0'..=b'9', ..], _)
                    ) =>
            {
                let whole = strict[..comma].rsplit(|c| !is_in_word(c)).next().unwrap_or_default();
                return Err(start.error(explain_number(&format!("{whole},{token}"))));
            }
            _ => {}
        }
        values += usize::from(matches!(token, "," | "[" | "{"));
        limits::check("JSON values", values, limits::JSON_VALUES).map_err(|cause| start.error(cause))?;
        push_strictly(token, &mut strict).map_err(|cause| start.error(cause))?;
        previous = token;
    }
    Ok(strict)
}

fn is_in_word(c: char) -> bool {
    c.is_ascii_alphanumeric() || matches!(c, '+' | '-' | '.' | '\u{2212}')
}

fn is_filler(token: &str) -> bool {
    token.starts_with("//")
        || token.starts_with("/*")
        || token.starts_with(|c: char| c.is_whitespace() || c == '\x1A' || is_stray_space(c))
}

/// A string, a comment, a word or else one character.
fn next_token(text: &str) -> Option<&str> {
    let first = text.chars().next()?;
    let length = match text.as_bytes() {
        [b'"', rest @ ..] => {
            let mut escaped = false;
            let ends = |&byte: &u8| {
                let ends = byte == b'"' && !escaped;
                escaped = byte == b'\\' && !escaped;
                ends
            };
            rest.iter().position(ends).map(|quote| quote + 2)
        }
        [b'/', b'/', ..] => text.find(['\r', '\n']),
        [b'/', b'*', ..] => text[2..].find("*/").map(|end| end + 4),
        _ if is_in_word(first) => text.find(|c| !is_in_word(c)),
        _ => Some(first.len_utf8()),
    };
    Some(&text[..length.unwrap_or(text.len())])
}

fn push_strictly(token: &str, strict: &mut String) -> std::result::Result<(), String> {
    if !token.starts_with(is_in_word) {
        strict.push_str(token);
    } else if let Some(word) = ["true", "false", "null"].iter().find(|word| word.eq_ignore_ascii_case(token))
    {
        strict.push_str(word);
    } else if !token.parse().is_ok_and(f64::is_finite) {
        return Err(
            match token.starts_with(|c: char| c.is_ascii_alphabetic()) && token.parse::<f64>().is_err() {
                true => format!("invalid JSON: {} needs double quotes", quote(token)),
                false => explain_number(token),
            },
        );
    } else {
        let number = token.trim_start_matches('+');
        let (whole, fraction) = number.split_once('.').unzip();
        strict.push_str(whole.unwrap_or(number));
        if let Some(fraction) = fraction {
            let zero = |has_digit: bool| if has_digit { "" } else { "0" };
            let is_digit = |c: char| c.is_ascii_digit();
            let before = zero(whole.is_some_and(|whole| whole.ends_with(is_digit)));
            strict.extend([before, ".", zero(fraction.starts_with(is_digit)), fraction]);
        }
    }
    Ok(())
}
