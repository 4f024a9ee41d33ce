//! Replaces the values that differ between runs of a scenario with placeholders.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use crate::template::Scope;

/// Replaces the paths, nonce, UUIDs and ports in `text` with placeholders.
pub fn redact_volatile_text(text: &str, evidence: &Scope) -> String {
    static UUID: LazyLock<Regex> =
        LazyLock::new(|| Regex::new("[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}").expect("the pattern is valid"));
    static PORT: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(127\.0\.0\.1|localhost):[0-9]+").expect("the pattern is valid"));
    let mut text = text.to_owned();
    // Each directory must be replaced before its parent, whose path is a prefix of its own.
    for name in ["src", "workspace", "home", "scratch", "nonce"] {
        if let Some(volatile_value) = evidence.get(name).and_then(Value::as_str) {
            text = text.replace(volatile_value, &format!("<{name}>"));
        }
    }
    PORT.replace_all(&UUID.replace_all(&text, "<id>"), "$1:<port>").into_owned()
}

/// Applies [`redact_volatile_text`] to every key and string in `value`.
pub fn redact_volatile_values(value: Value, evidence: &Scope) -> Value {
    match value {
        Value::String(text) => redact_volatile_text(&text, evidence).into(),
        Value::Array(items) => items.into_iter().map(|item| redact_volatile_values(item, evidence)).collect(),
        Value::Object(fields) => fields
            .into_iter()
            .map(|(name, value)| (redact_volatile_text(&name, evidence), redact_volatile_values(value, evidence)))
            .collect(),
        other => other,
    }
}
