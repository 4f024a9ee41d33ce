//! Redacts the headers and query of a request for the journal.

use axum::http::HeaderMap;
use keyless_protocol::dialect::RequestHead;
use serde_json::Value;

use super::credentials::Credentials;
use super::extract::{REDACTED, is_credential_name};

/// Whether the journal replaces a request's credentials.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Redaction {
    #[default]
    On,
    Off,
}

impl Redaction {
    /// Returns the credentials to replace in text about the request `head`.
    pub fn find_credentials(self, head: &RequestHead) -> Credentials {
        let mut credentials = Credentials::default();
        if self == Self::On {
            let headers = head.headers.iter().filter(|(name, _)| is_credential_name(name.as_str()));
            headers.for_each(|(name, value)| credentials.add_header(name.as_str(), value.as_bytes()));
            credentials.add_query(head.query);
        }
        credentials
    }
}

/// Redacts a serialized journal entry that was stored without redaction.
pub fn redact_entry(entry: &mut Value) {
    let mut credentials = Credentials::default();
    let headers = entry.get_mut("headers").and_then(Value::as_object_mut).into_iter().flatten();
    for (name, value) in headers.filter(|(name, _)| is_credential_name(name)) {
        credentials.add_header(name, value.as_str().unwrap_or_default().as_bytes());
        *value = REDACTED.into();
    }
    if let Some(Value::String(text)) = entry.get_mut("query") {
        credentials.add_query(text);
        *text = redact_query(text);
    }
    if !credentials.is_empty() {
        credentials.redact_json(entry);
    }
}

/// Returns `name:value` lines, and adds the values that it redacts to `credentials`.
pub(crate) fn format_header_lines(headers: &HeaderMap, redaction: Redaction, credentials: &mut Credentials) -> Vec<u8> {
    let size = headers.iter().map(|(name, value)| name.as_str().len() + value.len().max(REDACTED.len()) + 2);
    let mut lines = Vec::with_capacity(size.sum());
    for (name, value) in headers {
        let mut value = value.as_bytes();
        if redaction == Redaction::On && is_credential_name(name.as_str()) {
            credentials.add_header(name.as_str(), value);
            value = REDACTED.as_bytes();
        }
        for part in [name.as_str().as_bytes(), b":", value, b"\n"] {
            lines.extend_from_slice(part);
        }
    }
    lines
}

/// Returns `query` with the value of each credential parameter replaced.
pub(crate) fn redact_query(query: &str) -> String {
    if query.is_empty() {
        return String::new();
    }
    let pairs = query.split('&').map(|pair| match pair.split_once('=') {
        Some((name, _)) if is_credential_name(&name.to_ascii_lowercase()) => format!("{name}={REDACTED}"),
        _ => pair.to_owned(),
    });
    pairs.collect::<Vec<_>>().join("&")
}
