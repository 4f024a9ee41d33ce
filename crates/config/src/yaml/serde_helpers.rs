//! Deserializers for values with a short and a long form. Unlike `#[serde(untagged)]`, they preserve the location and
//! the cause of an error.

use std::borrow::Cow;
use std::fmt;
use std::marker::PhantomData;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::de::value::{MapAccessDeserializer, SeqAccessDeserializer, StrDeserializer};
use serde::de::{Error, MapAccess, SeqAccess, Unexpected, Visitor};
use serde::{Deserialize, Deserializer};

use super::source::deserialize_with_source_text;

/// For `deserialize_with` on an optional field: the key may be omitted, and a null is passed to `T` instead of
/// becoming `None`.
pub fn deserialize_present<'de, D: Deserializer<'de>, T: Deserialize<'de>>(
    deserializer: D,
) -> Result<Option<T>, D::Error> {
    T::deserialize(deserializer).map(Some)
}

/// Deserializes a map as `Fields` and applies `validate` inside the visitor, so that an error has the map's location.
pub fn deserialize_validated_map<'de, D: Deserializer<'de>, Fields: Deserialize<'de>, T>(
    deserializer: D,
    validate: fn(Fields) -> Result<T, String>,
) -> Result<T, D::Error> {
    struct ValidatingVisitor<Fields, T>(fn(Fields) -> Result<T, String>);

    impl<'de, Fields: Deserialize<'de>, T> Visitor<'de> for ValidatingVisitor<Fields, T> {
        type Value = T;

        fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
            formatter.write_str("a map")
        }

        fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<T, A::Error> {
            self.0(Fields::deserialize(MapAccessDeserializer::new(map))?).map_err(Error::custom)
        }
    }

    deserializer.deserialize_any(ValidatingVisitor(validate))
}

/// Reads a `T`. An unquoted number is read from its source text, so that `007` and `1.10` are preserved.
pub fn deserialize_number_as_text<'de, D: Deserializer<'de>, T: Deserialize<'de>>(
    deserializer: D,
) -> Result<T, D::Error> {
    match deserialize_with_source_text(deserializer)? {
        (_, Some(source_text)) => T::deserialize(StrDeserializer::new(&source_text)),
        (value, None) => Ok(value),
    }
}

/// Implements the visitor methods for numbers and booleans by calling `self.visit_scalar`.
macro_rules! forward_scalars {
    () => {
        forward_scalars!(visit_u64: u64 => Unsigned, visit_i64: i64 => Signed, visit_f64: f64 => Float, visit_bool: bool => Bool);
    };
    ($($method:ident: $type:ty => $variant:ident),+) => {$(
        fn $method<E: Error>(self, value: $type) -> Result<Self::Value, E> {
            self.visit_scalar(&value.to_string(), Unexpected::$variant(value))
        }
    )+};
}

/// The YAML types that a [`ShorthandVisitor`] accepts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AcceptedTypes {
    StringOrList,
    StringOrMap,
    /// Numbers and booleans are converted to strings.
    ScalarOrMap,
}

/// Visits a `T` whose short form is a string, and whose long form deserializes as `Long`.
pub struct ShorthandVisitor<Long, T> {
    /// Completes "expected …" in a type error.
    pub expecting: &'static str,
    pub accepted_types: AcceptedTypes,
    pub from_short: fn(&str) -> Result<T, String>,
    pub from_long: fn(Long) -> Result<T, String>,
}

impl<'de, Long: Deserialize<'de>, T> ShorthandVisitor<Long, T> {
    fn visit_scalar<E: Error>(self, text: &str, actual: Unexpected) -> Result<T, E> {
        match self.accepted_types {
            AcceptedTypes::ScalarOrMap => self.visit_str(text),
            _ => Err(E::invalid_type(actual, &self)),
        }
    }
}

impl<'de, Long: Deserialize<'de>, T> Visitor<'de> for ShorthandVisitor<Long, T> {
    type Value = T;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(self.expecting)
    }

    fn visit_str<E: Error>(self, text: &str) -> Result<T, E> {
        (self.from_short)(text).map_err(E::custom)
    }

    forward_scalars!();

    fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<T, A::Error> {
        if self.accepted_types == AcceptedTypes::StringOrList {
            return Err(Error::invalid_type(Unexpected::Map, &self));
        }
        (self.from_long)(Long::deserialize(MapAccessDeserializer::new(map))?).map_err(Error::custom)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, items: A) -> Result<T, A::Error> {
        if self.accepted_types != AcceptedTypes::StringOrList {
            return Err(Error::invalid_type(Unexpected::Seq, &self));
        }
        (self.from_long)(Long::deserialize(SeqAccessDeserializer::new(items))?).map_err(Error::custom)
    }
}

/// Deserializes a value that is written as a scalar or as a map.
pub fn deserialize_scalar_or_map<'de, D: Deserializer<'de>, Fields: Deserialize<'de>, T>(
    deserializer: D,
    expecting: &'static str,
    from_short: fn(&str) -> Result<T, String>,
    from_long: fn(Fields) -> Result<T, String>,
) -> Result<T, D::Error> {
    let accepted_types = AcceptedTypes::ScalarOrMap;
    deserializer.deserialize_any(ShorthandVisitor { expecting, accepted_types, from_short, from_long })
}

/// A list that may be written as its only item.
#[derive(Clone, Debug)]
pub struct OneOrMany<T>(pub Vec<T>);

impl<T> Default for OneOrMany<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for OneOrMany<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct OneOrManyVisitor<T>(PhantomData<T>);

        impl<'de, T: Deserialize<'de>> OneOrManyVisitor<T> {
            fn visit_scalar<E: Error>(self, text: &str, _: Unexpected) -> Result<Vec<T>, E> {
                self.visit_str(text)
            }
        }

        impl<'de, T: Deserialize<'de>> Visitor<'de> for OneOrManyVisitor<T> {
            type Value = Vec<T>;

            fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
                formatter.write_str("one item or a list")
            }

            fn visit_str<E: Error>(self, text: &str) -> Result<Vec<T>, E> {
                Ok(vec![T::deserialize(StrDeserializer::new(text))?])
            }

            forward_scalars!();

            fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Vec<T>, A::Error> {
                Ok(vec![T::deserialize(MapAccessDeserializer::new(map))?])
            }

            fn visit_seq<A: SeqAccess<'de>>(self, items: A) -> Result<Vec<T>, A::Error> {
                Vec::deserialize(SeqAccessDeserializer::new(items))
            }
        }

        deserializer.deserialize_any(OneOrManyVisitor(PhantomData)).map(Self)
    }
}

impl<T: JsonSchema> JsonSchema for OneOrMany<T> {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        format!("OneOrMany{}", T::schema_name()).into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        let item = generator.subschema_for::<T>();
        json_schema!({"anyOf": [item, {"type": "array", "items": item}]})
    }
}
