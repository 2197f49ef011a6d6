//! A call is declared once. Its builders in Rust and Kotlin, its JSON reader, its line in the docs and what `verify`
//! tries all come from that declaration.

use serde_json::Value;

use super::{argument::Declared, lowering::Lowering};
use crate::error::Result;

pub(crate) struct Call {
    pub name: &'static str,
    pub arguments: fn() -> Vec<Declared>,
    pub lower: fn(&Value, &mut Lowering) -> Result<()>,
    #[cfg(test)]
    pub described: fn() -> super::argument::Described,
}

/// A public struct of named arguments, with a setter for each that has a default.
///
/// `nullable` arguments take `None` too. `restricted` ones exist in the framework, but only the listed values (or, with
/// an empty list, any value) leave the numbers as melwright computes them. `=> Slips::…` is what `verify` tries.
macro_rules! arguments {
    (
        $(#[doc = $doc:expr])*
        $type:ident {
            $(required { $($required:ident: $required_type:ty $(=> $required_slips:expr)?,)* })?
            $(optional { $($optional:ident: $optional_type:ty = $default:expr $(=> $optional_slips:expr)?,)* })?
            $(nullable { $($nullable:ident: $nullable_type:ty = $nullable_default:expr $(=> $nullable_slips:expr)?,)* })?
            $(restricted { $($restricted:literal: [$($allowed:tt),*] $reason:literal,)* })?
        }
    ) => {
        $(#[doc = $doc])*
        #[derive(Clone, Debug, PartialEq)]
        #[non_exhaustive]
        #[must_use]
        pub struct $type {
            $($(pub(crate) $required: $required_type,)*)?
            $($(pub(crate) $optional: $optional_type,)*)?
            $($(pub(crate) $nullable: Option<$nullable_type>,)*)?
        }

        impl $type {
            /// With the default of every argument that has one.
            #[allow(clippy::new_without_default)]
            pub fn new($($($required: $required_type),*)?) -> Self {
                Self { $($($required,)*)? $($($optional: $default,)*)? $($($nullable: $nullable_default,)*)? }
            }

            $($(
                #[doc = concat!("Sets `", stringify!($optional), "`. The default is `", stringify!($default), "`.")]
                pub fn $optional(mut self, value: $optional_type) -> Self {
                    self.$optional = value;
                    self
                }
            )*)?

            $($(
                #[doc = concat!("Sets `", stringify!($nullable), "`. The default is `", stringify!($nullable_default), "`.")]
                pub fn $nullable(mut self, value: impl Into<Option<$nullable_type>>) -> Self {
                    self.$nullable = value.into();
                    self
                }
            )*)?
        }

        #[allow(unused_mut, unused_variables)]
        impl $crate::signal::Argument for $type {
            fn read(value: &serde_json::Value) -> $crate::error::Result<Self> {
                let members = $crate::signal::Members::of(value, &[
                    $($($crate::signal::key!($required),)*)?
                    $($($crate::signal::key!($optional),)*)?
                    $($($crate::signal::key!($nullable),)*)?
                    $($($restricted,)*)?
                ])?;
                $($(members.restrict($restricted, &[$(serde_json::json!($allowed)),*], $reason)?;)*)?
                Ok(Self {
                    $($($required: members.required($crate::signal::key!($required))?,)*)?
                    $($($optional: members.optional($crate::signal::key!($optional))?.unwrap_or($default),)*)?
                    $($($nullable: members.optional($crate::signal::key!($nullable))?.unwrap_or($nullable_default),)*)?
                })
            }

            fn write(&self) -> serde_json::Value {
                let values = [$($(self.$required.write(),)*)? $($(self.$optional.write(),)*)? $($(self.$nullable.write(),)*)?];
                $crate::signal::declare::without_defaults(Self::members(), &values)
            }

            fn members() -> Vec<$crate::signal::Declared> {
                #[allow(unused_imports)]
                use $crate::signal::{Declared, key};
                vec![
                    $($(Declared::new::<$required_type>(key!($required), None, &[$($required_slips)?]),)*)?
                    $($(Declared::new::<$optional_type>(key!($optional), Some(&$default), &[$($optional_slips)?]),)*)?
                    $($(Declared::new::<Option<$nullable_type>>(key!($nullable), Some(&$nullable_default), &[$($nullable_slips)?]),)*)?
                ]
            }

            #[cfg(test)]
            fn described() -> $crate::signal::argument::Described {
                $crate::signal::argument::Described::of::<Self>(concat!($($doc),*), &[])
            }
        }
    };
}

/// An argument's name in JSON. Rust cannot spell `ref`, and has no capitals in such names.
macro_rules! key {
    (reference) => {
        "ref"
    };
    (append_energy) => {
        "appendEnergy"
    };
    (n) => {
        "N"
    };
    ($name:ident) => {
        stringify!($name)
    };
}

pub(crate) fn without_defaults(declared: Vec<Declared>, values: &[Value]) -> Value {
    let changed = declared.into_iter().zip(values).filter(|(declared, value)| declared.default.as_ref() != Some(value));
    Value::Object(changed.map(|(declared, value)| (declared.name.to_owned(), value.clone())).collect())
}

/// The calls of one file, as `CALLS`. Each type has `fn lower(&self, &mut Lowering) -> Result<()>`.
///
/// `if "feature"` names a cargo feature. Without it the builder is still there, but the linker drops all behind it.
macro_rules! calls {
    ($($(#[doc = $doc:expr])* $type:ident = $name:literal $(if $feature:literal)? { $($arguments:tt)* })*) => {
        $(
            $crate::signal::arguments! {
                #[doc = concat!("`", $name, "`.")]
                $(#[doc = $doc])*
                $(#[doc = concat!("\n\nIt needs the cargo feature `", $feature, "`.")])?
                $type { $($arguments)* }
            }

            impl $type {
                const CALL: $crate::signal::declare::Call = $crate::signal::declare::Call {
                    name: $name,
                    arguments: || {
                        $(if !cfg!(feature = $feature) {
                            return Vec::new();
                        })?
                        <Self as $crate::signal::Argument>::members()
                    },
                    lower: |arguments, lowering| {
                        $(if !cfg!(feature = $feature) {
                            return Err($crate::error::missing_feature($feature));
                        })?
                        <Self as $crate::signal::Argument>::read(arguments)?.lower(lowering)
                    },
                    #[cfg(test)]
                    described: <Self as $crate::signal::Argument>::described,
                };
            }

            impl From<$type> for $crate::signal::recipe::Step {
                fn from(call: $type) -> Self {
                    Self { call: &$type::CALL, arguments: $crate::signal::Argument::write(&call).into() }
                }
            }
        )*

        pub(crate) static CALLS: &[$crate::signal::declare::Call] = &[$($type::CALL),*];
    };
}

/// A public enum whose values are names in JSON. The first spelling is the one that is written.
macro_rules! choices {
    ($($(#[doc = $doc:expr])* $type:ident { $($variant:ident = $name:literal $(| $alias:literal)*,)* })*) => {$(
        $(#[doc = $doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[non_exhaustive]
        pub enum $type {
            $(#[doc = concat!("`\"", $name, "\"`")] $variant,)*
        }

        impl $crate::signal::Argument for $type {
            fn read(value: &serde_json::Value) -> $crate::error::Result<Self> {
                $($(if value == $alias {
                    return Ok(Self::$variant);
                })*)*
                Ok([$(Self::$variant),*][$crate::signal::argument::choose(value, &[$($name),*])?])
            }

            fn write(&self) -> serde_json::Value {
                [$($name),*][*self as usize].into()
            }

            fn choices() -> Vec<serde_json::Value> {
                [$($name),*].map(Into::into).into()
            }

            #[cfg(test)]
            fn described() -> $crate::signal::argument::Described {
                $crate::signal::argument::Described::of::<Self>(concat!($($doc),*), &[$((stringify!($variant), $name)),*])
            }
        }
    )*};
}

pub(crate) use {arguments, calls, choices, key};
