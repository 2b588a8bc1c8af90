//! A value in a parsed document, whose errors give its path, such as `combos[3].pairs[0]`.

use std::fmt::{self, Display};

use serde_json::{Map, Value};

use crate::error::quote;
use crate::{Error, Result};

/// How many of an object's keys are compared without regard to letter case. No format needs more, and the bound keeps reading linear.
const MAX_SEARCHED_KEYS: usize = 64;

/// A value in a document. One that is missing reads as `null`.
#[derive(Clone, Copy)]
pub(crate) struct Json<'a> {
    pub value: &'a Value,
    root: &'a Value,
    /// For a missing value: its nearest container, and what was looked for there.
    missing: Option<(&'a Value, Step<'a>)>,
}

#[derive(Clone, Copy)]
enum Step<'a> {
    Key(&'a str),
    Index(usize),
}

impl<'a> Json<'a> {
    pub fn new(root: &'a Value) -> Self {
        Self { value: root, root, missing: None }
    }

    fn child(self, value: Option<&'a Value>, step: Step<'a>) -> Self {
        match value {
            Some(value) => Self { value, ..self },
            None => Self { value: &Value::Null, missing: self.missing.or(Some((self.value, step))), ..self },
        }
    }

    /// The key may be in upper or lower case.
    #[inline(never)]
    pub fn get(self, key: &'a str) -> Self {
        let in_any_case = || {
            let mut fields = self.value.as_object()?.iter().take(MAX_SEARCHED_KEYS);
            fields.find(|(name, _)| name.eq_ignore_ascii_case(key)).map(|(_, value)| value)
        };
        self.child(self.value.get(key).or_else(in_any_case), Step::Key(key))
    }

    pub fn at(self, index: usize) -> Self {
        self.child(self.value.get(index), Step::Index(index))
    }

    /// `None` if the value is missing or `null`.
    pub fn present(self) -> Option<Self> {
        (!self.value.is_null()).then_some(self)
    }

    /// Reads the value, or gives `default` if it is not present.
    pub fn or<T>(self, default: T, read: impl FnOnce(Self) -> Result<T>) -> Result<T> {
        self.present().map_or(Ok(default), read)
    }

    #[cold]
    #[inline(never)]
    pub fn error(self, cause: impl Display) -> Error {
        Error::at(self, cause)
    }

    #[cold]
    #[inline(never)]
    fn expected(self, wanted: &str) -> Error {
        let found = match self.value {
            _ if self.missing.is_some() => return self.error("is missing"),
            Value::Array(_) => "a list".into(),
            Value::Object(_) => "an object".into(),
            Value::String(text) => format!("the text {}", quote(text)),
            scalar => scalar.to_string(),
        };
        self.error(format!("expected {wanted}, found {found}"))
    }

    pub fn text(self) -> Result<&'a str> {
        self.value.as_str().ok_or_else(|| self.expected("text"))
    }

    /// The meaning of a word in upper or lower case.
    pub fn keyword<T: Copy>(self, meanings: &[(&str, T)]) -> Result<T> {
        self.text()?;
        self.meaning(meanings).map_err(|cause| self.error(cause))
    }

    /// [`Self::keyword`] without the search for the error's place, for faults that do not end the reading.
    pub fn meaning<T: Copy>(self, meanings: &[(&str, T)]) -> std::result::Result<T, String> {
        let word = self.value.as_str();
        let meaning =
            word.and_then(|word| meanings.iter().find(|(name, _)| name.eq_ignore_ascii_case(word.trim())));
        meaning.map(|&(_, meaning)| meaning).ok_or_else(|| {
            let names: Vec<_> = meanings.iter().map(|&(name, _)| name).collect();
            format!("{} is none of {}", word.map_or("it".into(), quote), names.join(", "))
        })
    }

    pub fn flag(self) -> Result<bool> {
        self.value.as_bool().ok_or_else(|| self.expected("true or false"))
    }

    pub fn number(self) -> Result<f64> {
        let number = self.value.as_f64().filter(|number| number.abs() <= f64::from(f32::MAX));
        number.ok_or_else(|| {
            self.expected(if self.value.is_number() { "a number within ±3.4e38" } else { "a number" })
        })
    }

    /// A whole number from 0 up. `1.0` counts.
    #[inline(never)]
    pub fn count(self) -> Result<usize> {
        let whole = self.value.as_f64().filter(|number| *number >= 0.0 && number.fract() == 0.0);
        whole.map(|number| number as usize).ok_or_else(|| self.expected("a whole number from 0 up"))
    }

    /// An index into the top-level list `list`.
    #[inline(never)]
    pub fn index_into(self, list: &'a str) -> Result<usize> {
        let (index, count) =
            (self.count()?, Self::new(self.root).get(list).value.as_array().map_or(0, Vec::len));
        if index >= count {
            return Err(self.error(format!("{list}[{index}] does not exist; there are {count}")));
        }
        Ok(index)
    }

    /// The entry of the top-level list `list` that this value is the index of.
    #[inline(never)]
    pub fn follow(self, list: &'a str) -> Result<Self> {
        Ok(Self::new(self.root).get(list).at(self.index_into(list)?))
    }

    pub fn object(self) -> Result<&'a Map<String, Value>> {
        self.value.as_object().ok_or_else(|| self.expected("an object"))
    }

    /// The fields of an object that [`Self::get`] would not find under any of `known`.
    pub fn other_fields(self, known: &[&str]) -> Result<impl Iterator<Item = (&'a String, &'a Value)>> {
        Ok(self.object()?.iter().filter(|(key, _)| !known.iter().any(|name| name.eq_ignore_ascii_case(key))))
    }

    pub fn items(self) -> Result<impl ExactSizeIterator<Item = Self> + Clone> {
        let items = self.value.as_array().ok_or_else(|| self.expected("a list"))?;
        Ok(items.iter().map(move |value| Self { value, ..self }))
    }

    /// Reads each entry of a list.
    pub fn list<T>(self, read: impl FnMut(Self) -> Result<T>) -> Result<Vec<T>> {
        self.items()?.map(read).collect()
    }

    /// Reads each entry of a list that may be left out.
    pub fn optional_list<T>(self, read: impl FnMut(Self) -> Result<T>) -> Result<Vec<T>> {
        self.or(Vec::new(), |list| list.list(read))
    }

    /// A list of exactly `N` entries.
    pub fn tuple<const N: usize>(self) -> Result<[Self; N]> {
        match self.items()?.len() {
            length if length == N => Ok(std::array::from_fn(|index| self.at(index))),
            length if length > N && self.items()?.all(|item| item.value.is_number()) => Err(self.error(
                format!("expected {N} entries, found {length}; if one has a decimal comma, write a point"),
            )),
            length => Err(self.error(format!("expected {N} entries, found {length}"))),
        }
    }

    pub fn numbers<const N: usize>(self) -> Result<[f64; N]> {
        let mut numbers = [0.0; N];
        for (number, entry) in numbers.iter_mut().zip(self.tuple::<N>()?) {
            *number = entry.number()?;
        }
        Ok(numbers)
    }
}

/// Writes the value's path. The path is found by searching the document, so that reading need not track one.
impl Display for Json<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let (target, last) =
            self.missing.map_or((self.value, None), |(container, step)| (container, Some(step)));
        let path = reversed_path(self.root, target).unwrap_or_default();
        for (depth, step) in path.into_iter().rev().chain(last).enumerate() {
            match step {
                Step::Key(key) if depth == 0 => write!(formatter, "{}", key.escape_debug())?,
                Step::Key(key) => write!(formatter, ".{}", key.escape_debug())?,
                Step::Index(index) => write!(formatter, "[{index}]")?,
            }
        }
        Ok(())
    }
}

/// The parser bounds the depth of this recursion.
fn reversed_path<'a>(from: &'a Value, target: &Value) -> Option<Vec<Step<'a>>> {
    let through = |step, child| {
        let mut path = reversed_path(child, target)?;
        path.push(step);
        Some(path)
    };
    match from {
        _ if std::ptr::eq(from, target) => Some(Vec::new()),
        Value::Array(items) => {
            items.iter().enumerate().find_map(|(index, item)| through(Step::Index(index), item))
        }
        Value::Object(fields) => fields.iter().find_map(|(key, field)| through(Step::Key(key), field)),
        _ => None,
    }
}
