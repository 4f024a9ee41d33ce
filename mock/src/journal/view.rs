//! The dialect-independent form of messages and replies in journal entries.

use keyless_protocol::model::history::join_texts;
use keyless_protocol::model::{Block, Message, Part, Reply, Role, StopReason, parse_json_lossy};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;

/// A message of a request.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct MessageView {
    pub role: Role,
    pub text: String,
    pub calls: Vec<CallView>,
    pub results: Vec<ResultView>,
}

/// A tool call.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct CallView {
    pub id: String,
    pub name: String,
    /// The arguments as JSON, or a string if they are not JSON.
    pub input: Value,
}

/// A tool result.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct ResultView {
    pub id: String,
    pub text: String,
    /// Absent if the dialect has no error flag for results.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub is_error: Option<bool>,
}

/// The model's reply.
#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
pub struct ReplyView {
    pub text: String,
    pub reasoning: String,
    pub calls: Vec<CallView>,
    /// None if a fault left the reply unfinished.
    pub stop: Option<StopReason>,
}

impl MessageView {
    pub(super) fn new(message: &Message, has_error_flag: bool) -> Self {
        let text = join_texts(message.iter_texts()).into_owned();
        let mut view = Self { role: message.role, text, calls: Vec::new(), results: Vec::new() };
        for part in &message.parts {
            match part {
                Part::Call { id, name, input } => view.calls.push(CallView {
                    id: id.to_string(),
                    name: name.to_string(),
                    input: parse_json_or_text(&input.unescape()),
                }),
                Part::Result { id, content, is_error } => view.results.push(ResultView {
                    id: id.to_string(),
                    text: join_texts(content).into_owned(),
                    is_error: has_error_flag.then_some(*is_error),
                }),
                Part::Text(_) | Part::Reasoning(_) | Part::Media(_) => {}
            }
        }
        view
    }
}

impl ReplyView {
    pub(super) fn new(reply: &Reply, is_unfinished: bool) -> Self {
        let mut view = Self { stop: (!is_unfinished).then_some(reply.stop), ..Self::default() };
        for block in &reply.blocks {
            match block {
                Block::Text(text) | Block::Refusal(text) => view.text.push_str(text),
                Block::Reasoning(text) => view.reasoning.push_str(text),
                Block::Call(call) => view.calls.push(CallView {
                    id: call.id.clone(),
                    name: call.name.clone(),
                    input: parse_json_or_text(&call.arguments),
                }),
            }
        }
        view
    }
}

/// Parses `text` as JSON. Returns it as a string if it is invalid.
pub(super) fn parse_json_or_text(text: &str) -> Value {
    parse_json_lossy(text.as_bytes()).unwrap_or_else(|_| text.into())
}
