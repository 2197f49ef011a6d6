//! The values that arguments take, and how they are read from JSON and written back.

use serde_json::{Map, Value};

use super::slips::Slips;
use crate::error::{Error, Result, invalid, nearest, unsupported};

pub(crate) type Object = Map<String, Value>;

pub(crate) trait Argument: Sized {
    fn read(value: &Value) -> Result<Self>;

    fn write(&self) -> Value;

    /// Every value, for a type that has few.
    fn choices() -> Vec<Value> {
        Vec::new()
    }

    /// The arguments within, for a type that is an object.
    fn members() -> Vec<Declared> {
        Vec::new()
    }

    #[cfg(test)]
    fn described() -> Described {
        Described::of::<Self>("", &[])
    }
}

/// A type as it is declared, which Kotlin's builders are generated from.
#[cfg(test)]
#[derive(Clone, Copy)]
pub(crate) struct Described {
    /// As `std::any::type_name` gives it.
    pub path: &'static str,
    pub doc: &'static str,
    /// Each variant's name in Rust and in JSON, for a type from `choices!`.
    pub variants: &'static [(&'static str, &'static str)],
    pub members: fn() -> Vec<Declared>,
    pub nullable: bool,
}

#[cfg(test)]
impl Described {
    pub(crate) fn of<T: Argument>(doc: &'static str, variants: &'static [(&'static str, &'static str)]) -> Self {
        Self { path: std::any::type_name::<T>(), doc, variants, members: T::members, nullable: false }
    }
}

/// An argument as its call declares it.
pub(crate) struct Declared {
    pub name: &'static str,
    /// `None` if it is required.
    pub default: Option<Value>,
    pub choices: Vec<Value>,
    pub slips: Option<Slips>,
    pub members: Vec<Declared>,
    #[cfg(test)]
    pub described: Described,
}

impl Declared {
    pub(crate) fn new<T: Argument>(name: &'static str, default: Option<&T>, slips: &[Slips]) -> Self {
        Self {
            name,
            default: default.map(T::write),
            choices: T::choices(),
            slips: slips.first().copied(),
            members: T::members(),
            #[cfg(test)]
            described: T::described(),
        }
    }
}

/// A value in a message, cut short if it is long.
fn shown(value: &Value) -> String {
    let text = value.to_string();
    text.char_indices().nth(60).map_or(text.clone(), |(end, _)| format!("{}…", &text[..end]))
}

pub(crate) fn expected(what: &str, value: &Value) -> Error {
    invalid!("must be {what}, not {}", shown(value))
}

/// The error for a name that is not one of `known`.
pub(crate) fn unknown(what: &str, name: &str, known: &[&str]) -> Error {
    let name_shown = shown(&name.into());
    match nearest(name, known.iter().copied(), 1)[..] {
        [best] if known.len() > 50 => invalid!("unknown {what} {name_shown}; did you mean \"{best}\"?"),
        [best] => invalid!("unknown {what} {name_shown}; did you mean \"{best}\"? Known: {}", known.join(", ")),
        _ => invalid!("unknown {what} {name_shown}; there are none"),
    }
}

/// The position in `names` of a string value.
pub(crate) fn choose(value: &Value, names: &[&str]) -> Result<usize> {
    let name = value.as_str().ok_or_else(|| expected(&format!("one of {}", names.join(", ")), value))?;
    names.iter().position(|known| *known == name).ok_or_else(|| unknown("value", name, names))
}

/// An object's members, after a check that it has no others.
pub(crate) struct Members<'a>(&'a Object);

impl<'a> Members<'a> {
    pub(crate) fn of(value: &'a Value, known: &[&str]) -> Result<Self> {
        let object = value.as_object().ok_or_else(|| expected("an object", value))?;
        match object.keys().find(|name| !known.contains(&name.as_str())) {
            Some(name) => Err(unknown("argument", name, known)),
            None => Ok(Self(object)),
        }
    }

    pub(crate) fn optional<T: Argument>(&self, name: &str) -> Result<Option<T>> {
        self.0.get(name).map(|value| T::read(value).map_err(|error| error.within(name))).transpose()
    }

    pub(crate) fn required<T: Argument>(&self, name: &str) -> Result<T> {
        self.optional(name)?.ok_or_else(|| invalid!("{name} is missing"))
    }

    /// An argument that the framework has, of which melwright computes only the `allowed` values.
    pub(crate) fn restrict(&self, name: &str, allowed: &[Value], reason: &str) -> Result<()> {
        let Some(value) = self.0.get(name).filter(|_| !allowed.is_empty()) else { return Ok(()) };
        if allowed
            .iter()
            .any(|other| other == value || other.as_f64().is_some_and(|number| value.as_f64() == Some(number)))
        {
            return Ok(());
        }
        Err(unsupported!("{name}: {} is not supported, only {}: {reason}", shown(value), shown(&allowed[0])))
    }
}

impl Argument for Value {
    fn read(value: &Value) -> Result<Self> {
        Ok(value.clone())
    }

    fn write(&self) -> Value {
        self.clone()
    }
}

impl Argument for bool {
    fn read(value: &Value) -> Result<Self> {
        value.as_bool().ok_or_else(|| expected("true or false", value))
    }

    fn write(&self) -> Value {
        (*self).into()
    }

    fn choices() -> Vec<Value> {
        vec![true.into(), false.into()]
    }
}

impl Argument for String {
    fn read(value: &Value) -> Result<Self> {
        value.as_str().map(Self::from).ok_or_else(|| expected("text", value))
    }

    fn write(&self) -> Value {
        self.as_str().into()
    }
}

impl Argument for f64 {
    fn read(value: &Value) -> Result<Self> {
        value.as_f64().ok_or_else(|| expected("a finite number", value))
    }

    fn write(&self) -> Value {
        match *self {
            // As text, so that reading it back refuses it: serde_json would make it null.
            number if !number.is_finite() => number.to_string().into(),
            number if number.fract() == 0.0 && number.abs() < 1e15 => (number as i64).into(),
            number => number.into(),
        }
    }
}

impl Argument for f32 {
    fn read(value: &Value) -> Result<Self> {
        Some(f64::read(value)? as f32)
            .filter(|number| number.is_finite())
            .ok_or_else(|| expected("within float32", value))
    }

    fn write(&self) -> Value {
        // Through its shortest text, so that 0.1 is not stored as 0.10000000149.
        self.to_string().parse::<f64>().unwrap_or_default().write()
    }
}

impl Argument for i64 {
    fn read(value: &Value) -> Result<Self> {
        let whole = value.as_f64().filter(|number| number.fract() == 0.0);
        whole.map(|number| number as i64).ok_or_else(|| expected("a whole number", value))
    }

    fn write(&self) -> Value {
        (*self).into()
    }
}

impl Argument for usize {
    fn read(value: &Value) -> Result<Self> {
        // Small enough that a sum of two fits 32 bits; each use has its own, lower limit.
        const LARGEST: usize = 1 << 30;
        let number = u64::try_from(i64::read(value)?).map_err(|_| expected("0 or more", value))?;
        let number = usize::try_from(number).unwrap_or(usize::MAX);
        crate::limits::check("the number", number, LARGEST).map(|()| number)
    }

    fn write(&self) -> Value {
        (*self).into()
    }
}

impl Argument for u32 {
    fn read(value: &Value) -> Result<Self> {
        usize::read(value).map(|number| number as u32)
    }

    fn write(&self) -> Value {
        (*self).into()
    }
}

impl<T: Argument> Argument for Option<T> {
    fn read(value: &Value) -> Result<Self> {
        if value.is_null() { Ok(None) } else { T::read(value).map(Some) }
    }

    fn write(&self) -> Value {
        self.as_ref().map_or(Value::Null, T::write)
    }

    fn choices() -> Vec<Value> {
        T::choices().into_iter().chain([Value::Null]).collect()
    }

    fn members() -> Vec<Declared> {
        T::members()
    }

    #[cfg(test)]
    fn described() -> Described {
        Described { nullable: true, ..T::described() }
    }
}

impl<T: Argument> Argument for Vec<T> {
    fn read(value: &Value) -> Result<Self> {
        let items = value.as_array().ok_or_else(|| expected("a list", value))?.iter().enumerate();
        items.map(|(index, item)| T::read(item).map_err(|error| error.within(format_args!("item {index}")))).collect()
    }

    fn write(&self) -> Value {
        self.iter().map(T::write).collect()
    }
}
