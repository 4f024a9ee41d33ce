//! Accessors for JSON values whose type is not guaranteed.

use serde_json::Value;

/// Returns the elements of `value`, or an empty slice if it is not an array.
pub fn as_array_or_empty(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// Returns the string in `value`, or `""` if it is not a string.
pub fn as_str_or_empty(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// Returns a copy of the string in `value`, or `None` if it is not a string.
pub fn to_owned_string(value: &Value) -> Option<String> {
    value.as_str().map(str::to_owned)
}
