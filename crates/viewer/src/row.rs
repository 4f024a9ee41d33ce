//! The bounded-size summary of a request that the timeline displays.

use serde::Serialize;
use serde_json::Value;

/// The fields of a journal entry that a row copies unchanged.
#[rustfmt::skip]
const COPIED_FIELDS: &[&str] = &[
    "id", "scope", "conversation", "session", "side", "rule", "turn", "attempt", "fault", "status", "outcome",
    "usage", "started_ms", "ended_ms", "previous", "diverged",
];
const MAX_PREVIEW_CHARS: usize = 120;
const MAX_PREVIEW_COUNT: usize = 16;

/// One row of the timeline. Serializes to `Row` in `js/types.d.ts`.
#[derive(Debug, Serialize)]
pub struct TimelineRow {
    #[serde(flatten)]
    copied_fields: serde_json::Map<String, Value>,
    is_miss: bool,
    /// A one-line summary of the response.
    summary: String,
    /// Previews of the user messages after the last assistant message. Empty unless the request starts a conversation.
    prompt_previews: Vec<String>,
    /// Previews of the string arguments of the reply's tool calls. A subagent's prompt matches one of them.
    call_argument_previews: Vec<String>,
}

impl TimelineRow {
    /// Creates the row for `entry`, a serialized journal entry.
    pub fn from_entry(entry: &Value) -> Self {
        let trailing_messages =
            iter_array(&entry["messages"]).rev().take_while(|message| message["role"] != "assistant");
        let prompts = trailing_messages.filter(|message| message["role"] == "user" && entry["previous"].is_null());
        let mut prompt_previews = collect_previews(prompts.map(|message| &message["text"]));
        prompt_previews.reverse();
        let call_inputs = iter_array(&entry["reply"]["calls"]).filter_map(|call| call["input"].as_object());
        Self {
            copied_fields: COPIED_FIELDS.iter().map(|&name| (name.to_owned(), entry[name].clone())).collect(),
            is_miss: !entry["miss"].is_null(),
            summary: summarize_response(entry),
            prompt_previews,
            call_argument_previews: collect_previews(call_inputs.flat_map(|input| input.values())),
        }
    }
}

/// Returns the first of these that `entry` has: tool call names, reply text, error message, error status, request path.
fn summarize_response(entry: &Value) -> String {
    let tool_names: Vec<_> = iter_array(&entry["reply"]["calls"]).filter_map(|call| call["name"].as_str()).collect();
    if !tool_names.is_empty() {
        return format_preview(&format!("{}()", tool_names.join("(), ")));
    }
    let preview = collect_previews([&entry["reply"]["text"], &entry["error"]].into_iter()).into_iter().next();
    preview.unwrap_or_else(|| match entry["status"].as_u64() {
        Some(status @ 400..) => format!("HTTP {status}"),
        _ => format_preview(entry["path"].as_str().unwrap_or_default()),
    })
}

/// Returns up to [`MAX_PREVIEW_COUNT`] non-empty previews of the strings among `values`.
fn collect_previews<'a>(values: impl Iterator<Item = &'a Value>) -> Vec<String> {
    let previews = values.filter_map(Value::as_str).map(format_preview);
    previews.filter(|preview| !preview.is_empty()).take(MAX_PREVIEW_COUNT).collect()
}

/// Returns the first non-blank line of `text`, truncated to [`MAX_PREVIEW_CHARS`].
fn format_preview(text: &str) -> String {
    text.trim_start().chars().take_while(|&character| character != '\n').take(MAX_PREVIEW_CHARS).collect()
}

fn iter_array(value: &Value) -> impl DoubleEndedIterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}
