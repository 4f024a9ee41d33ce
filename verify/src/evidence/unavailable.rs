//! A marker for evidence that could not be collected.

use serde::Serialize;
use serde_json::Value;

/// A value, or the reason why it is missing. An expression that uses an unavailable value is an error.
#[derive(Debug, Serialize)]
#[serde(untagged)]
pub enum MaybeAvailable<T> {
    Available(T),
    Unavailable {
        #[serde(rename = "$unavailable")]
        reason: String,
    },
}

impl<T> From<Result<T, String>> for MaybeAvailable<T> {
    fn from(result: Result<T, String>) -> Self {
        result.map_or_else(|reason| Self::Unavailable { reason }, Self::Available)
    }
}

/// Returns the reason if `value` is a serialized [`MaybeAvailable::Unavailable`].
pub fn get_unavailable_reason(value: &Value) -> Option<&str> {
    value.as_object().filter(|fields| fields.len() == 1)?.get("$unavailable")?.as_str()
}
