//! Encodes each block of a reply as an output item.

use crate::dialect::signature;
use crate::json::{Quoted, WriteJson, write_json};
use crate::model::{Block, Call, LazyString, ReplyContext, Request, StopReason};

/// The id suffix of a reasoning item that ends its response. Such an item is valid input without a following item.
pub const LONE_REASONING_SUFFIX: &str = "_lone";

/// Returns the id of the response.
pub fn format_response_id(context: &ReplyContext) -> String {
    format!("resp_mock_{}", context.sequence_number)
}

/// An output item. [`WriteJson`] writes its final state.
pub struct OutputItem<'a> {
    /// The item's id.
    pub id: String,
    /// The item's content.
    pub block: &'a Block,
    namespace: Option<&'a LazyString<'a>>,
    is_truncated: bool,
}

impl<'a> OutputItem<'a> {
    /// Iterates over the output items of the reply.
    pub fn iter_from_reply(request: &'a Request, context: &'a ReplyContext) -> impl Iterator<Item = Self> {
        let blocks = &context.reply.blocks;
        blocks.iter().enumerate().map(|(index, block)| {
            let is_last = index + 1 == blocks.len();
            let (prefix, suffix) = match block {
                Block::Text(_) | Block::Refusal(_) => ("msg", ""),
                Block::Reasoning(_) => ("rs", if is_last { LONE_REASONING_SUFFIX } else { "" }),
                Block::Call(call) => (if call.custom { "ctc" } else { "fc" }, ""),
            };
            let tool = match block {
                Block::Call(call) => request.tools.iter().find(|tool| tool.name.unescape() == call.name),
                _ => None,
            };
            Self {
                id: format!("{prefix}_mock_{}_{index}{suffix}", context.sequence_number),
                block,
                namespace: tool.and_then(|tool| tool.namespace.as_ref()),
                is_truncated: is_last && matches!(context.reply.stop, StopReason::Length | StopReason::ContentFilter),
            }
        })
    }

    /// Writes the item's state before its first delta.
    pub fn write_initial_state(&self, output: &mut Vec<u8>) {
        self.write_state(output, false);
    }

    /// Writes the item's only content or summary part, with `text`. Does not apply to tool calls.
    pub fn write_part(&self, output: &mut Vec<u8>, text: &str) {
        let fields = match self.block {
            Block::Refusal(_) => r#"{"type":"refusal","refusal":"#,
            Block::Reasoning(_) => r#"{"type":"summary_text","text":"#,
            _ => r#"{"type":"output_text","annotations":[],"logprobs":[],"text":"#,
        };
        write_json!(output, fields, Quoted(text), "}");
    }

    fn write_state(&self, output: &mut Vec<u8>, is_finished: bool) {
        let status = Quoted(match (is_finished, self.is_truncated) {
            (false, _) => "in_progress",
            (true, true) => "incomplete",
            (true, false) => "completed",
        });
        write_json!(output, r#"{"id":"#, Quoted(&self.id), r#","type":"#);
        let text = match self.block {
            Block::Text(text) | Block::Refusal(text) => {
                write_json!(output, r#""message","status":"#, status, r#","role":"assistant","content":["#);
                text
            }
            Block::Reasoning(text) => {
                write_json!(
                    output,
                    r#""reasoning","encrypted_content":"#,
                    Quoted(&signature::create_opaque_signature())
                );
                write_json!(output, r#","summary":["#);
                text
            }
            Block::Call(call) => {
                return self.write_call(output, call, status, if is_finished { &call.arguments } else { "" });
            }
        };
        if is_finished {
            self.write_part(output, text);
        }
        write_json!(output, "]}");
    }

    fn write_call(&self, output: &mut Vec<u8>, call: &Call, status: Quoted, input: &str) {
        let fields = match call.custom {
            true => r#""custom_tool_call","input":"#,
            false => r#""function_call","arguments":"#,
        };
        write_json!(output, fields, Quoted(input), r#","status":"#, status);
        if let Some(namespace) = self.namespace {
            write_json!(output, r#","namespace":"#, namespace);
        }
        write_json!(output, r#","call_id":"#, Quoted(&call.id), r#","name":"#, Quoted(&call.name), "}");
    }
}

impl WriteJson for OutputItem<'_> {
    fn write_json(&self, output: &mut Vec<u8>) {
        self.write_state(output, true);
    }
}
