//! The evidence that comes from session logs.

use std::collections::HashMap;

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;

use super::usage::Usage;

/// The state of a home's session logs after a step.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum LogState {
    Complete,
    #[serde(rename = "torn")]
    Truncated,
    Missing,
    Unreadable,
}

/// A session that a step created or appended to. `events` and `usage` cover only that step.
#[derive(Debug, Serialize, JsonSchema)]
pub struct SessionEvidence {
    pub id: String,
    pub parent: Option<String>,
    pub header: Value,
    pub events: Vec<Value>,
    #[serde(rename = "earlier")]
    pub previous_events: Vec<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub usage: Option<Usage>,
    #[serde(rename = "torn")]
    pub is_truncated: bool,
    /// Whether each tool call failed, by call id, if the log records it.
    #[serde(skip)]
    pub error_flags: HashMap<String, bool>,
}

impl SessionEvidence {
    /// Returns the step's usage if the step resumed this session, and `None` if it created it.
    pub fn get_usage_since_resume(&self) -> Option<Usage> {
        self.usage.filter(|_| !self.previous_events.is_empty())
    }
}
