//! Reading the JSON files that users write: recipes and pipeline settings.

use std::{fmt, fs::File, io::Read, path::Path};

use serde::de::{self, Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::{Map, Value, error::Category};

use crate::{
    error::{Result, ensure, invalid},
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
    serde_json::from_str::<Strict>(text).map(|strict| strict.0).map_err(|error| match error.classify() {
        Category::Syntax => invalid!(
            "not valid JSON: {error} (JSON has double quotes, true, false and null, and no comments or trailing commas)"
        ),
        _ => invalid!("not valid JSON: {error}"),
    })
}

/// A value whose objects name no key twice. serde_json's own would keep the last and ignore the rest.
struct Strict(Value);

impl<'de> Deserialize<'de> for Strict {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(StrictVisitor).map(Self)
    }
}

struct StrictVisitor;

macro_rules! scalars {
    ($($method:ident: $type:ty),*) => {$(
        fn $method<E>(self, value: $type) -> Result<Value, E> {
            Ok(value.into())
        }
    )*};
}

impl<'de> Visitor<'de> for StrictVisitor {
    type Value = Value;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("JSON")
    }

    scalars!(visit_bool: bool, visit_i64: i64, visit_u64: u64, visit_f64: f64, visit_str: &str);

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Value, A::Error> {
        std::iter::from_fn(|| items.next_element().transpose()).map(|item| item.map(|Strict(value)| value)).collect()
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Value, A::Error> {
        let mut object = Map::new();
        while let Some((key, Strict(value))) = entries.next_entry::<String, _>()? {
            if object.contains_key(&key) {
                return Err(de::Error::custom(format_args!("{key:?} is given twice")));
            }
            object.insert(key, value);
        }
        Ok(Value::Object(object))
    }
}
