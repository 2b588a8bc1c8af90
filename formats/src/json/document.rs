//! Builds a JSON value from a parser's events, within our limits, and notes the keys that an object repeats.

use std::borrow::Cow;
use std::fmt;

use serde::de::{DeserializeSeed, Error, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::{Map, Value};

use crate::limits;

#[derive(Default)]
pub(super) struct Document {
    pub value: Value,
    pub repeats: Vec<Repeat>,
    /// How many values have been built.
    count: usize,
    /// How many of them are objects.
    objects: usize,
}

/// A key that its object already had.
pub(super) struct Repeat {
    pub key: String,
    /// Where the parser's slice of the key lay in memory, which is all that serde tells of its position.
    address: usize,
}

impl Repeat {
    /// Where the key is in the parsed text. Unknown if it has an escape, because the parser then copies it.
    pub fn offset_in(&self, text: &str) -> Option<usize> {
        self.address.checked_sub(text.as_ptr().addr()).filter(|&offset| offset < text.len())
    }
}

impl<'de> Deserialize<'de> for Document {
    fn deserialize<D: Deserializer<'de>>(parser: D) -> Result<Self, D::Error> {
        let mut document = Self::default();
        document.value = Builder { document: &mut document, depth: 0 }.deserialize(parser)?;
        Ok(document)
    }
}

#[derive(Deserialize)]
#[serde(transparent)]
struct Key<'a>(#[serde(borrow)] Cow<'a, str>);

/// Builds one value, which lies inside `depth` lists and objects.
struct Builder<'a> {
    document: &'a mut Document,
    depth: usize,
}

impl Builder<'_> {
    fn child<E: Error>(&mut self) -> Result<Builder<'_>, E> {
        let depth = self.depth + 1;
        if depth > limits::JSON_DEPTH {
            return Err(E::custom(format!("lists and objects nest {depth} deep, which is beyond the limit")));
        }
        Ok(Builder { document: self.document, depth })
    }
}

impl<'de> DeserializeSeed<'de> for Builder<'_> {
    type Value = Value;

    fn deserialize<D: Deserializer<'de>>(self, parser: D) -> Result<Value, D::Error> {
        self.document.count += 1;
        limits::check("JSON values", self.document.count, limits::JSON_VALUES).map_err(D::Error::custom)?;
        parser.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Builder<'_> {
    type Value = Value;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a JSON value")
    }

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_bool<E>(self, flag: bool) -> Result<Value, E> {
        Ok(flag.into())
    }

    fn visit_i64<E>(self, number: i64) -> Result<Value, E> {
        Ok(number.into())
    }

    fn visit_u64<E>(self, number: u64) -> Result<Value, E> {
        Ok(number.into())
    }

    fn visit_f64<E>(self, number: f64) -> Result<Value, E> {
        Ok(number.into())
    }

    fn visit_str<E>(self, text: &str) -> Result<Value, E> {
        Ok(text.into())
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut entries: A) -> Result<Value, A::Error> {
        let mut list = Vec::new();
        while let Some(entry) = entries.next_element_seed(self.child()?)? {
            list.push(entry);
        }
        list.shrink_to_fit();
        Ok(Value::Array(list))
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut entries: A) -> Result<Value, A::Error> {
        self.document.objects += 1;
        limits::check("JSON objects", self.document.objects, limits::JSON_OBJECTS)
            .map_err(A::Error::custom)?;
        let mut object = Map::new();
        while let Some((Key(key), value)) =
            entries.next_entry_seed(std::marker::PhantomData, self.child()?)?
        {
            if object.insert(key.as_ref().into(), value).is_some() {
                let address = key.as_ptr().addr();
                self.document.repeats.push(Repeat { key: key.into_owned(), address });
            }
        }
        Ok(Value::Object(object))
    }
}
