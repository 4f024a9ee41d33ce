//! A model reply, independent of the dialect and of streaming.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The model's output for one request.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Reply {
    /// The content, in order.
    pub blocks: Vec<Block>,
    /// The stop reason.
    pub stop: StopReason,
}

/// One content block of a reply.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Block {
    /// Text for the user.
    Text(String),
    /// Reasoning text. The dialect adds a signature that it can verify statelessly.
    Reasoning(String),
    /// The text of a refusal by the model.
    Refusal(String),
    /// A tool call.
    Call(Call),
}

/// A tool call in a reply.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Call {
    /// The id that the tool result refers to.
    pub id: String,
    /// The tool's name.
    pub name: String,
    /// JSON text, which a script or a fault may have made invalid; free-form text if `custom` is set.
    pub arguments: String,
    /// The deltas of `arguments`, if the script specifies them.
    pub fragments: Option<Vec<String>>,
    /// Whether the request declared the tool with free-form text input.
    pub custom: bool,
}

/// The reason that the model stopped generating.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum StopReason {
    #[default]
    End,
    ToolCalls,
    Length,
    Refusal,
    ContentFilter,
}

/// Token counts. `input` covers the entire prompt, including `cache_read` and `cache_write`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Usage {
    pub input: u64,
    pub output: u64,
    pub cache_read: u64,
    pub cache_write: u64,
}

/// A reply and the metadata that encoding requires.
#[derive(Clone, Copy, Debug)]
pub struct ReplyContext<'a> {
    /// The reply to encode.
    pub reply: &'a Reply,
    /// The token counts to report.
    pub usage: Usage,
    /// A deterministic sequence number, unique per server, from which response and item ids are derived.
    pub sequence_number: u64,
    /// The creation time in Unix seconds.
    pub created: u64,
    /// The number of characters per delta; at least 1.
    pub chunk_size: usize,
}

impl ReplyContext<'_> {
    /// Splits `text` into deltas of `chunk_size` characters. An empty `text` has no deltas.
    pub fn split_deltas<'t>(&self, text: &'t str) -> impl Iterator<Item = &'t str> + use<'t> {
        let char_count = self.chunk_size.max(1);
        let mut remainder = text;
        std::iter::from_fn(move || {
            let end = remainder.char_indices().nth(char_count).map_or(remainder.len(), |(offset, _)| offset);
            let delta;
            (delta, remainder) = remainder.split_at(end);
            (!delta.is_empty()).then_some(delta)
        })
    }

    /// Splits the arguments of `call` into deltas. Scripted deltas may be empty.
    pub fn split_arguments<'c>(&self, call: &'c Call) -> Vec<&'c str> {
        match &call.fragments {
            Some(fragments) => fragments.iter().map(String::as_str).collect(),
            None => self.split_deltas(&call.arguments).collect(),
        }
    }
}
