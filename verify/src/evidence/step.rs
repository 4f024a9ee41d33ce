//! The evidence of each kind of step.

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Map, Value};

use super::output::{ToolCall, TurnOutcome};
use super::session::{LogState, SessionEvidence};
use super::unavailable::MaybeAvailable;
use super::usage::Usage;
use super::workspace::WorkspaceFiles;

/// The evidence of a `run`, `start` or `exec` step.
#[derive(Debug, Serialize, JsonSchema)]
pub struct ProcessEvidence {
    pub exit: Option<i32>,
    pub text: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub outcome: Option<TurnOutcome>,
    pub error: Option<String>,
    pub session: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub usage: Option<Usage>,
    pub tool_calls: Vec<ToolCall>,
    pub stdout: String,
    pub stderr: String,
    #[schemars(with = "Vec<Value>")]
    pub events: MaybeAvailable<Vec<Value>>,
    #[schemars(with = "Vec<keyless_mock::Entry>")]
    pub requests: Vec<Value>,
    #[schemars(with = "Vec<keyless_mock::Entry>")]
    pub side_requests: Vec<Value>,
    pub logs: LogState,
    pub logs_error: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sessions: Option<Vec<SessionEvidence>>,
    pub facts: Map<String, Value>,
    #[schemars(with = "IndexMap<String, Option<String>>", extend("propertyNames" = {"not": {
        "pattern": r"^/|(^|/)\.\.?/|//|/$",
        "description": "keys are file paths relative to the workspace, such as \"src/a.txt\"",
    }}))]
    pub files: MaybeAvailable<WorkspaceFiles>,
    pub url: Option<String>,
    pub pid: Option<u32>,
}

/// The evidence of an `http` step.
#[derive(Debug, Serialize, JsonSchema)]
pub struct HttpEvidence {
    pub status: u16,
    /// The values of a repeated header are joined with `, `.
    #[schemars(extend("propertyNames" = {"not": {"pattern": "[A-Z]", "description": "header names are in lower case"}}))]
    pub headers: IndexMap<String, String>,
    pub body: String,
}

/// The evidence of an `rpc` step.
#[derive(Debug, Serialize, JsonSchema)]
pub struct RpcEvidence {
    pub result: Value,
    pub error: Value,
}
