//! A dialect-independent request that borrows from the request body.

use serde::Serialize;

use super::{LazyString, RawJson};

/// A decoded generation request.
#[derive(Clone, Debug, Default)]
pub struct Request<'a> {
    /// The model name.
    pub model: LazyString<'a>,
    /// Whether the client requested a streaming response.
    pub stream: bool,
    /// Whether a stream reports usage, in dialects where that is opt-in.
    pub stream_usage: bool,
    /// The system prompt, including leading system and developer messages.
    pub system: Vec<LazyString<'a>>,
    /// The tool definitions.
    pub tools: Vec<Tool<'a>>,
    /// The constraint on tool calls.
    pub tool_choice: ToolChoice<'a>,
    /// The history. Each model reply is one `Assistant` message, even if the body has several items for it.
    pub messages: Vec<Message<'a>>,
    /// The output token limit.
    pub max_tokens: Option<u64>,
    /// The required format of the reply's text.
    pub format: Format<'a>,
    /// The prompt caching mode.
    pub caching: Caching,
    /// Options that only the decoding dialect uses.
    pub dialect_options: DialectOptions<'a>,
}

/// Options that a dialect records while decoding and uses while encoding.
#[derive(Clone, Debug, Default)]
pub struct DialectOptions<'a> {
    /// Whether a reasoning block must precede tool calls.
    pub requires_thinking: bool,
    /// Whether the non-streaming response is wrapped in a JSON array.
    pub is_array_response: bool,
    /// The input values to store for later requests; `None` if the client disabled storage.
    pub inputs_to_store: Option<Vec<RawJson<'a>>>,
}

/// The required format of the reply's text.
#[derive(Clone, Copy, Debug, Default)]
pub enum Format<'a> {
    /// Unconstrained text.
    #[default]
    Text,
    /// Any JSON object.
    Json,
    /// JSON that is valid under this schema.
    Schema(RawJson<'a>),
}

/// The request's constraint on tool calls.
#[derive(Clone, Debug, Default)]
pub struct ToolChoice<'a> {
    /// Whether a tool call is allowed or required.
    pub mode: ToolChoiceMode,
    /// The names of the allowed tools. Empty if all are allowed.
    pub allowed_names: Vec<LazyString<'a>>,
}

/// Whether the model may or must call a tool.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum ToolChoiceMode {
    /// The model may call a tool.
    #[default]
    Optional,
    /// The model must not call a tool.
    Never,
    /// The model must call a tool.
    Required,
}

/// The prompt caching mode of a request.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Caching {
    /// Any repeated prefix is read from the cache, and writes are not reported.
    #[default]
    Automatic,
    /// The dialect requires cache markers, and the request has none.
    Unmarked,
    /// The last cache marker covers the tools, the system prompt and the first `messages` messages.
    Marked { messages: usize },
}

/// A tool definition.
#[derive(Clone, Debug, Default)]
pub struct Tool<'a> {
    /// The name, or the type of a hosted tool.
    pub name: LazyString<'a>,
    /// The description; empty if absent.
    pub description: LazyString<'a>,
    /// The JSON Schema of its arguments.
    pub parameters: Option<RawJson<'a>>,
    /// Whether the input is free-form text instead of JSON arguments.
    pub custom: bool,
    /// The namespace that declares the tool, which each call must repeat.
    pub namespace: Option<LazyString<'a>>,
}

/// The author of a message.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, schemars::JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    User,
    Assistant,
    System,
    Tool,
}

/// One message of the history.
#[derive(Clone, Debug)]
pub struct Message<'a> {
    /// The author.
    pub role: Role,
    /// The content, in order.
    pub parts: Vec<Part<'a>>,
}

/// One content part of a message.
#[derive(Clone, Debug)]
pub enum Part<'a> {
    /// Plain text.
    Text(LazyString<'a>),
    /// Reasoning text from an earlier reply.
    Reasoning(LazyString<'a>),
    /// A tool call. `input` is the JSON text of the arguments, or a custom tool's free-form text.
    Call { id: LazyString<'a>, name: LazyString<'a>, input: LazyString<'a> },
    /// The result of the tool call `id`.
    Result { id: LazyString<'a>, content: Vec<LazyString<'a>>, is_error: bool },
    /// The data or URL of an image, audio or a file, or the JSON of a part of unknown type.
    Media(LazyString<'a>),
}

impl Part<'_> {
    /// Whether this is a tool result.
    pub fn is_result(&self) -> bool {
        matches!(self, Self::Result { .. })
    }
}
