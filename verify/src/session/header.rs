//! Session metadata.

use serde_json::Value;

/// The identity and creation time of a session.
#[derive(Debug)]
pub struct Header {
    pub id: String,
    pub parent: Option<String>,
    /// Milliseconds since the Unix epoch.
    pub created_ms: i64,
    /// The header as the log stores it, or null if the log's first line is an event.
    pub raw: Value,
}
