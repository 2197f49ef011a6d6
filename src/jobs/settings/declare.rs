//! Declaring a group of settings once, for Rust and for JSON.

/// A struct of public fields with defaults, read from and written to a JSON object of the same names.
macro_rules! settings {
    ($(#[$doc:meta])* $type:ident $(also $extra:literal)? {
        $($(#[$field_doc:meta])* $field:ident: $field_type:ty = $default:expr,)*
    }) => {
        $(#[$doc])*
        #[derive(Clone, Debug, PartialEq)]
        #[non_exhaustive]
        pub struct $type {
            $($(#[$field_doc])* pub $field: $field_type,)*
        }

        impl Default for $type {
            fn default() -> Self {
                Self { $($field: $default,)* }
            }
        }

        impl $crate::signal::Argument for $type {
            fn read(value: &serde_json::Value) -> $crate::error::Result<Self> {
                let members = $crate::signal::Members::of(value, &[$(stringify!($field),)* $($extra)?])?;
                Ok(Self { $($field: members.optional(stringify!($field))?.unwrap_or($default),)* })
            }

            fn write(&self) -> serde_json::Value {
                let (mut object, default) = (serde_json::Map::new(), Self::default());
                $(if self.$field != default.$field {
                    object.insert(stringify!($field).into(), self.$field.write());
                })*
                object.into()
            }
        }
    };
}

pub(super) use settings;
