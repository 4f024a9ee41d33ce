//! Converts between JSON and CEL values.

use std::collections::HashMap;

use cel::ExecutionError;
use cel::objects::Opaque;
use serde_json::Value as Json;

use crate::evidence::get_unavailable_reason;

/// The maximum length of a value or an error in a failure message.
pub const MAX_MESSAGE_CHARS: usize = 600;

/// Evidence that could not be collected, with the reason. Every operation on it is an error.
#[derive(Debug, PartialEq, Eq)]
struct UnavailableValue(String);

impl Opaque for UnavailableValue {
    fn runtime_type_name(&self) -> &str {
        "unavailable"
    }
}

/// Returns the reason if `value` itself is unavailable.
pub fn get_unavailability(value: &cel::Value) -> Option<&str> {
    let cel::Value::Opaque(opaque) = value else { return None };
    opaque.downcast_ref::<UnavailableValue>().map(|unavailable| unavailable.0.as_str())
}

/// Returns an error if `value` or any part of it is unavailable.
pub fn require_available(value: &cel::Value) -> Result<(), ExecutionError> {
    match value {
        cel::Value::List(items) => items.iter().try_for_each(require_available),
        cel::Value::Map(map) => map.map.values().try_for_each(require_available),
        _ => get_unavailability(value).map_or(Ok(()), |reason| Err(ExecutionError::function_error("evidence", reason))),
    }
}

/// Converts evidence to a CEL value.
pub fn from_json(json: &Json) -> cel::Value {
    if let Some(reason) = get_unavailable_reason(json) {
        return cel::Value::Opaque(std::sync::Arc::new(UnavailableValue(reason.to_owned())));
    }
    match json {
        Json::Null => cel::Value::Null,
        Json::Bool(value) => (*value).into(),
        // Integers become `int`, as literals are, so that arithmetic can mix them.
        Json::Number(number) => number.as_i64().map_or_else(|| number.as_f64().into(), cel::Value::Int),
        Json::String(text) => text.as_str().into(),
        Json::Array(items) => items.iter().map(from_json).collect::<Vec<_>>().into(),
        Json::Object(fields) => {
            fields.iter().map(|(name, value)| (name.clone(), from_json(value))).collect::<HashMap<_, _>>().into()
        }
    }
}

/// Converts to JSON. Keys are sorted, so that equal values serialize identically.
pub fn to_json(value: &cel::Value) -> Json {
    match value {
        cel::Value::Null => Json::Null,
        _ if get_unavailability(value).is_some() => Json::Null,
        cel::Value::Bool(value) => (*value).into(),
        cel::Value::Int(number) => (*number).into(),
        cel::Value::UInt(number) => (*number).into(),
        cel::Value::Float(number) => (*number).into(),
        cel::Value::String(text) => text.as_str().into(),
        cel::Value::List(items) => items.iter().map(to_json).collect(),
        cel::Value::Map(map) => {
            let mut fields: serde_json::Map<_, _> =
                map.map.iter().map(|(key, value)| (key.to_string(), to_json(value))).collect();
            fields.sort_keys();
            fields.into()
        }
        other => format!("{other:?}").into(),
    }
}

/// Formats `value` as truncated JSON, for a failure message.
pub fn format_value(value: &cel::Value) -> String {
    crate::text::truncate_middle(&to_json(value).to_string(), MAX_MESSAGE_CHARS)
}
