//! What an adapter decodes from a harness's JSON stream.

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;

use super::session::SessionEvidence;
use super::usage::Usage;

/// The state accumulated from the events of a harness's JSON stream.
#[derive(Debug, Default)]
pub struct DecodedOutput {
    pub text: String,
    pub outcome: TurnOutcome,
    pub error: Option<String>,
    pub session: Option<String>,
    pub usage: Option<Usage>,
    /// Whether `usage` covers the whole session, including earlier steps.
    pub usage_is_cumulative: bool,
    /// The calls as the stream reports them. Their inputs may be truncated, and they have no `result`.
    pub tool_calls: Vec<ToolCall>,
}

impl DecodedOutput {
    /// Returns the usage of this step alone. If `usage` is cumulative, a resumed session's log supplies it.
    pub fn get_step_usage(&self, sessions: &[SessionEvidence]) -> Option<Usage> {
        let main_session =
            sessions.iter().find(|session| self.usage_is_cumulative && self.session.as_ref() == Some(&session.id));
        main_session.and_then(SessionEvidence::get_usage_since_resume).or(self.usage)
    }

    /// Adds `usage` to the total.
    pub fn add_usage(&mut self, usage: Option<Usage>) {
        self.usage = Usage::sum([self.usage, usage]);
    }

    /// Marks the turn as failed. If `error` is `None`, the previous error message is retained.
    pub fn set_failed(&mut self, error: Option<String>) {
        self.outcome = TurnOutcome::Failed;
        self.error = error.or(self.error.take());
    }

    /// Sets `is_error` on the first call with this `id` that has no status yet.
    pub fn set_call_status(&mut self, id: &str, is_error: Option<bool>) {
        if let Some(call) = self.tool_calls.iter_mut().find(|call| call.id == id && call.is_error.is_none()) {
            call.is_error = is_error;
        }
    }
}

/// How the harness reported the end of its turn.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum TurnOutcome {
    Completed,
    Failed,
    #[default]
    Unfinished,
}

/// A call that the model made.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct ToolCall {
    pub id: String,
    pub name: String,
    pub input: Value,
    /// The text that the model received, or `None` if no request carried a result.
    pub result: Option<String>,
    /// `None` if neither the harness nor its API reports whether the call failed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub is_error: Option<bool>,
}

impl ToolCall {
    /// Returns a call with no result.
    pub fn new(id: &str, name: &str, input: Value) -> Self {
        Self { id: id.to_owned(), name: name.to_owned(), input, result: None, is_error: None }
    }
}
