//! Reading the JSON files that users write: recipes and pipeline settings.

use std::{cell::Cell, fmt, fs::File, io::Read, path::Path};

use serde::de::{self, DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::{Map, Value, error::Category};

use crate::{
    error::{Result, ensure, invalid, over_limit},
    limits,
};

pub(crate) fn read_text(path: &Path) -> Result<String> {
    let mut bytes = Vec::new();
    File::open(path)?.take(limits::SETTINGS_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    limits::check("the size of the text in bytes", bytes.len(), limits::SETTINGS_BYTES)?;
    String::from_utf8(bytes).map_err(|_| invalid!("this is not UTF-8 text; save it as UTF-8"))
}

pub(crate) fn parse(text: &str) -> Result<Value> {
    limits::check("the size of the text in bytes", text.len(), limits::SETTINGS_BYTES)?;
    let text = text.trim_start_matches('\u{feff}');
    ensure!(!text.trim().is_empty(), "the text is empty, where JSON was expected");
    let count = Cell::new(0);
    let mut source = serde_json::Deserializer::from_str(text);
    let parsed = Strict(&count).deserialize(&mut source).and_then(|value| source.end().map(|()| value));
    parsed.map_err(|error| match error.classify() {
        _ if count.get() > limits::JSON_VALUES => {
            over_limit!("the number of JSON values is past the limit of {}", limits::JSON_VALUES)
        }
        Category::Syntax => invalid!(
            "not valid JSON: {error} (JSON has double quotes, true, false and null, and no comments or trailing commas)"
        ),
        _ => invalid!("not valid JSON: {error}"),
    })
}

/// Reads a value whose objects name no key twice: serde_json's own would keep the last and ignore the rest. It counts
/// the values, and stops past their limit.
#[derive(Clone, Copy)]
struct Strict<'a>(&'a Cell<usize>);

impl<'de> DeserializeSeed<'de> for Strict<'_> {
    type Value = Value;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Value, D::Error> {
        self.0.update(|count| count + 1);
        if self.0.get() > limits::JSON_VALUES {
            return Err(de::Error::custom("too many values"));
        }
        deserializer.deserialize_any(self)
    }
}

macro_rules! scalars {
    ($($method:ident: $type:ty),*) => {$(
        fn $method<E>(self, value: $type) -> Result<Value, E> {
            Ok(value.into())
        }
    )*};
}

impl<'de> Visitor<'de> for Strict<'_> {
    type Value = Value;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("JSON")
    }

    scalars!(visit_bool: bool, visit_i64: i64, visit_u64: u64, visit_f64: f64, visit_str: &str);

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Value, A::Error> {
        let mut list =
            std::iter::from_fn(|| items.next_element_seed(self).transpose()).collect::<Result<Vec<_>, _>>()?;
        list.shrink_to_fit();
        Ok(Value::Array(list))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Value, A::Error> {
        let mut object = Map::new();
        while let Some(key) = entries.next_key::<String>()? {
            if object.contains_key(&key) {
                return Err(de::Error::custom(format_args!("{key:?} is given twice")));
            }
            object.insert(key, entries.next_value_seed(self)?);
        }
        Ok(Value::Object(object))
    }
}
