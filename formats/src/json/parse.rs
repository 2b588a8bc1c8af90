//! JSON as people type it: with comments, a comma after the last entry, and numbers such as `-.5` and `+2.`.

use jsonc_parser::errors::{ParseError, ParseErrorKind};
use jsonc_parser::{ParseOptions, parse_to_serde_value};
use serde_json::Value;

use super::document::Document;
use crate::error::quote;
use crate::reader::Reader;
use crate::text::{Cursor, explain_number};
use crate::{Error, Result};

/// A missing comma or a bare key stays an error, because `0,5` or `1 000` could otherwise be misread.
const OPTIONS: ParseOptions = ParseOptions {
    allow_comments: true,
    allow_trailing_commas: true,
    allow_unary_plus_numbers: true,
    allow_bare_decimal_point_numbers: true,
    allow_loose_object_property_names: false,
    allow_missing_commas: false,
    allow_single_quoted_strings: false,
    allow_hexadecimal_numbers: false,
    allow_non_finite_numbers: false,
    allow_extended_string_escapes: false,
};

pub(crate) fn parse(bytes: &[u8], reader: &mut Reader) -> Result<Value> {
    let text = reader.decode(bytes)?;
    // Some exporters pad a GLB's JSON with zeros, and old editors end a file with Ctrl-Z.
    let text = text.trim_end_matches(|c: char| c.is_whitespace() || matches!(c, '\0' | '\x1A'));
    let document: Document = parse_to_serde_value(text, &OPTIONS).map_err(|error| {
        let place = format!("line {}, column {}", error.line_display(), error.column_display());
        Error::at(place, explain(&error, text))
    })?;
    for repeat in &document.repeats {
        let cause = format!("the key {} comes again; this later value is used", quote(&repeat.key));
        match repeat.offset_in(text) {
            Some(offset) => {
                let mut cursor = Cursor::new(text);
                cursor.advance(offset);
                reader.warn(cursor.place(), cause);
            }
            None => reader.warn("", cause),
        }
    }
    Ok(document.value)
}

/// Words the parser's error, naming the remedy for the slips that people make most.
fn explain(error: &ParseError, text: &str) -> String {
    let (before, after) = text.split_at_checked(error.range().start).unwrap_or_default();
    let is_in_word = |c: char| c.is_alphanumeric() || "+-.,\u{2212}".contains(c);
    let word = text
        [before.trim_end_matches(is_in_word).len()..text.len() - after.trim_start_matches(is_in_word).len()]
        .trim_matches(',');
    let is_number = |word: &str| word.replace('\u{2212}', "-").parse::<f64>().is_ok();
    let cause = match error.kind() {
        ParseErrorKind::Custom(cause) => cause.clone(),
        ParseErrorKind::UnterminatedArray | ParseErrorKind::UnterminatedObject => {
            "the file ends early".into()
        }
        ParseErrorKind::ExpectedComma | ParseErrorKind::ExpectedStringObjectProperty
            if word.contains(',') && is_number(&word.replace(',', ".")) =>
        {
            explain_number(word)
        }
        ParseErrorKind::UnexpectedWord | ParseErrorKind::UnexpectedToken if is_number(word) => {
            explain_number(word)
        }
        ParseErrorKind::UnexpectedWord => {
            format!("{} needs double quotes, unless it is true, false or null in lower case", quote(word))
        }
        kind => kind.to_string().to_lowercase(),
    };
    format!("invalid JSON: {cause}")
}
