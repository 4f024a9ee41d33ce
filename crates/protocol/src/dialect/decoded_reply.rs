//! The result of decoding a provider's response, and helpers for the dialects' response decoders.

use serde_json::Value;

use crate::model::{Block, Reply, Usage};

/// A reply decoded from a response body.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct DecodedReply {
    /// The content and the stop reason.
    pub reply: Reply,
    /// The token counts, or `None` if the response has none.
    pub usage: Option<Usage>,
}

/// The reason that a response has no decodable reply.
#[derive(Debug, thiserror::Error)]
pub enum ReplyError {
    /// The body or an event is not JSON.
    #[error("the reply is not valid JSON: {0}")]
    Json(#[from] serde_json::Error),
    /// The JSON violates the dialect's schema.
    #[error("the reply is malformed: {0}")]
    Malformed(&'static str),
    /// The response has no stop reason.
    #[error("the reply ends before its stop reason")]
    Incomplete,
    /// The response contains a provider error with this message.
    #[error("the reply is an error: {0}")]
    Provider(String),
}

/// Parses a body or an event's payload. Returns [`ReplyError::Provider`] if it is an error envelope.
pub(super) fn parse_payload(data: &str) -> Result<Value, ReplyError> {
    let value: Value = serde_json::from_str(data)?;
    match &value["error"] {
        Value::Null => Ok(value),
        error => Err(ReplyError::Provider(as_owned_string(&error["message"]))),
    }
}

/// Returns `value` as a string, or an empty string if it has another type.
pub(super) fn as_owned_string(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}

/// Returns `value` as an integer, or 0 if it has another type.
pub(super) fn as_u64_or_zero(value: &Value) -> u64 {
    value.as_u64().unwrap_or_default()
}

/// Returns the items of `value`, or an empty slice if it is not an array.
pub(super) fn as_array_or_empty(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// Appends `delta` to the last block if both have the same kind, and otherwise as a new block.
pub(super) fn append_delta(blocks: &mut Vec<Block>, delta: Block) {
    match (blocks.last_mut(), delta) {
        (Some(Block::Text(text)), Block::Text(suffix))
        | (Some(Block::Reasoning(text)), Block::Reasoning(suffix))
        | (Some(Block::Refusal(text)), Block::Refusal(suffix)) => text.push_str(&suffix),
        (_, Block::Text(text) | Block::Reasoning(text) | Block::Refusal(text)) if text.is_empty() => {}
        (_, block) => blocks.push(block),
    }
}

/// Whether `blocks` contains a tool call.
pub(super) fn has_calls(blocks: &[Block]) -> bool {
    blocks.iter().any(|block| matches!(block, Block::Call(_)))
}

/// Whether `blocks` contains a refusal.
pub(super) fn has_refusal(blocks: &[Block]) -> bool {
    blocks.iter().any(|block| matches!(block, Block::Refusal(_)))
}
