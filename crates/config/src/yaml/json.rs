//! JSON that is written as YAML. An unquoted scalar is a number only if it is a valid JSON number.

use std::fmt;

use indexmap::IndexMap;
use serde::de::value::{MapAccessDeserializer, SeqAccessDeserializer};
use serde::de::{Error, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;

use super::source::deserialize_with_source_text;

/// A JSON value whose numbers keep their source text: `1.10` stays `1.10`, and `01234` or `0x1F` is a string.
#[derive(Clone, Debug, Serialize)]
#[serde(untagged)]
pub enum ExactJson {
    Null,
    Boolean(bool),
    Number(Box<RawValue>),
    Text(String),
    List(Vec<ExactJson>),
    Map(IndexMap<String, ExactJson>),
}

impl ExactJson {
    fn from_source_text(source_text: String) -> Self {
        // `.5` and `5.` are not valid JSON, but are unambiguously numbers.
        let number = match source_text.split_once('.') {
            Some((sign @ ("" | "-"), fraction)) => format!("{sign}0.{fraction}"),
            Some((integer, "")) => format!("{integer}.0"),
            _ => source_text.clone(),
        };
        RawValue::from_string(number).map_or(Self::Text(source_text), Self::Number)
    }

    /// Converts to a [`Value`]. Returns an error if an integer does not fit in 64 bits.
    pub(crate) fn into_value(self) -> Result<Value, String> {
        Ok(match self {
            Self::Null => Value::Null,
            Self::Boolean(boolean) => boolean.into(),
            Self::Number(number) => {
                let text = number.get();
                match text.contains(['.', 'e', 'E']) {
                    true => text.parse::<f64>().ok().map(Value::from),
                    false => {
                        text.parse::<i64>().map(Value::from).or_else(|_| text.parse::<u64>().map(Value::from)).ok()
                    }
                }
                .ok_or_else(|| format!("the integer {text} does not fit in 64 bits; quote it to pass a string"))?
            }
            Self::Text(text) => text.into(),
            Self::List(items) => items.into_iter().map(Self::into_value).collect::<Result<_, _>>()?,
            Self::Map(fields) => {
                fields.into_iter().map(|(key, value)| Ok((key, value.into_value()?))).collect::<Result<_, String>>()?
            }
        })
    }
}

impl From<&Value> for ExactJson {
    fn from(value: &Value) -> Self {
        match value {
            Value::Null => Self::Null,
            Value::Bool(boolean) => Self::Boolean(*boolean),
            Value::Number(number) => Self::from_source_text(number.to_string()),
            Value::String(text) => Self::Text(text.clone()),
            Value::Array(items) => Self::List(items.iter().map(Self::from).collect()),
            Value::Object(fields) => Self::Map(fields.iter().map(|(key, value)| (key.clone(), value.into())).collect()),
        }
    }
}

impl<'de> Deserialize<'de> for ExactJson {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(match deserialize_with_source_text(deserializer)? {
            (Inferred(Self::Number(_) | Self::Text(_)), Some(source_text)) => Self::from_source_text(source_text),
            (Inferred(value), _) => value,
        })
    }
}

/// A value with the type that the YAML parser inferred.
struct Inferred(ExactJson);

impl<'de> Deserialize<'de> for Inferred {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(JsonVisitor).map(Self)
    }
}

struct JsonVisitor;

macro_rules! visit_numbers {
    ($($method:ident: $type:ty),*) => {$(
        fn $method<E: Error>(self, number: $type) -> Result<ExactJson, E> {
            serde_json::value::to_raw_value(&number).map(ExactJson::Number).map_err(E::custom)
        }
    )*};
}

impl<'de> Visitor<'de> for JsonVisitor {
    type Value = ExactJson;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a JSON value")
    }

    visit_numbers!(visit_u64: u64, visit_i64: i64, visit_u128: u128, visit_i128: i128, visit_f64: f64);

    fn visit_unit<E: Error>(self) -> Result<ExactJson, E> {
        Ok(ExactJson::Null)
    }

    fn visit_bool<E: Error>(self, boolean: bool) -> Result<ExactJson, E> {
        Ok(ExactJson::Boolean(boolean))
    }

    fn visit_str<E: Error>(self, text: &str) -> Result<ExactJson, E> {
        Ok(ExactJson::Text(text.to_owned()))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, items: A) -> Result<ExactJson, A::Error> {
        Deserialize::deserialize(SeqAccessDeserializer::new(items)).map(ExactJson::List)
    }

    fn visit_map<A: MapAccess<'de>>(self, fields: A) -> Result<ExactJson, A::Error> {
        Deserialize::deserialize(MapAccessDeserializer::new(fields)).map(ExactJson::Map)
    }
}

/// A [`Value`] read from YAML. `01234`, `0x1F` and `+1` are strings, and an integer beyond 64 bits is an error.
#[derive(Clone, Debug, Serialize, schemars::JsonSchema)]
#[serde(transparent)]
#[schemars(inline, description = "")]
pub struct JsonValue(pub Value);

impl<'de> Deserialize<'de> for JsonValue {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        ExactJson::deserialize(deserializer)?.into_value().map(Self).map_err(Error::custom)
    }
}
