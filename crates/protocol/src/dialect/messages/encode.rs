//! Encodes a Messages response.

use crate::dialect::decoded_reply::has_calls;
use crate::dialect::signature;
use crate::framing::sse;
use crate::json::{Object, Quoted, WriteJson, json_bytes, write_comma_separated, write_json};
use crate::model::{Block, Call, FrameKind, Frames, ReplyContext, Request, StopReason, Usage};

/// Encodes a non-streaming response.
pub fn encode_body(request: &Request, context: &ReplyContext) -> Vec<u8> {
    let mut body = json_bytes!(MessageHeader(request, context), r#""content":["#);
    let output = &mut body;
    if let Some(block) = encode_required_thinking(request, context) {
        write_json!(output, block, ",");
    }
    write_comma_separated(output, &context.reply.blocks, |output, block| match block {
        Block::Text(text) | Block::Refusal(text) => write_text_block(output, text),
        Block::Reasoning(text) => write_thinking_block(output, text, &signature::sign_reasoning(text)),
        // `input` must be a JSON object, so invalid arguments are replaced by `{}`.
        Block::Call(call) => {
            write_tool_use_block(output, call, Object::parse(&call.arguments).unwrap_or(Object::EMPTY))
        }
    });
    write_json!(output, "],", StopFields(context.reply.stop), r#","usage":"#, UsageJson(context.usage), "}");
    body
}

/// Encodes a streaming response.
pub fn encode_stream(request: &Request, context: &ReplyContext) -> Frames {
    let mut frames = Frames::default();
    push_event(&mut frames, FrameKind::Open, "message_start", |output| {
        let usage = UsageJson(Usage { output: 0, ..context.usage });
        write_json!(output, r#","message":"#, MessageHeader(request, context));
        write_json!(output, r#""content":[],"stop_reason":null,"stop_sequence":null,"usage":"#, usage, "}");
    });
    let mut encoder = BlockEncoder { frames, index: 0 };
    if let Some(block) = encode_required_thinking(request, context) {
        encoder.start_block(|output| write_json!(output, block));
        encoder.stop_block();
    }
    for block in &context.reply.blocks {
        match block {
            Block::Text(text) | Block::Refusal(text) => {
                encoder.start_block(|output| write_text_block(output, ""));
                encoder.push_deltas(FrameKind::Delta, "text", "text", context.split_deltas(text));
            }
            Block::Reasoning(text) => {
                encoder.start_block(|output| write_thinking_block(output, "", ""));
                encoder.push_deltas(FrameKind::Delta, "thinking", "thinking", context.split_deltas(text));
                encoder.push_deltas(FrameKind::Close, "signature", "signature", [&*signature::sign_reasoning(text)]);
            }
            Block::Call(call) => {
                encoder.start_block(|output| write_tool_use_block(output, call, Object::EMPTY));
                let deltas = context.split_arguments(call);
                encoder.push_deltas(FrameKind::Arguments, "input_json", "partial_json", deltas);
            }
        }
        encoder.stop_block();
    }
    let mut frames = encoder.frames;
    push_event(&mut frames, FrameKind::Close, "message_delta", |output| {
        write_json!(output, r#","delta":{"#, StopFields(context.reply.stop));
        write_json!(output, r#"},"usage":{"output_tokens":"#, context.usage.output, "}");
    });
    push_event(&mut frames, FrameKind::Close, "message_stop", |_| {});
    frames
}

/// Appends the event `name`. `write_fields` writes the fields after `type`, each preceded by a comma.
pub fn push_event(frames: &mut Frames, kind: FrameKind, name: &str, write_fields: impl FnOnce(&mut Vec<u8>)) {
    frames.push(kind, |output| {
        sse::write_event(output, Some(name), |output| {
            write_json!(output, r#"{"type":""#, name, "\"");
            write_fields(output);
            write_json!(output, "}");
        });
    });
}

/// Returns a redacted thinking block if the request has a thinking budget and the reply has tool calls but does not
/// start with reasoning. A real model emits thinking there, and the client must send it back.
fn encode_required_thinking(request: &Request, context: &ReplyContext) -> Option<Vec<u8>> {
    let blocks = &context.reply.blocks;
    let is_required =
        request.dialect_options.requires_thinking && has_calls(blocks) && !matches!(blocks[0], Block::Reasoning(_));
    is_required.then(|| {
        json_bytes!(r#"{"type":"redacted_thinking","data":"#, Quoted(&signature::create_opaque_signature()), "}")
    })
}

/// Appends the events of consecutive content blocks.
struct BlockEncoder {
    frames: Frames,
    index: usize,
}

impl BlockEncoder {
    fn start_block(&mut self, write_block: impl FnOnce(&mut Vec<u8>)) {
        push_event(&mut self.frames, FrameKind::Open, "content_block_start", |output| {
            write_json!(output, r#","index":"#, self.index, r#","content_block":"#);
            write_block(output);
        });
    }

    fn push_deltas<'t>(&mut self, kind: FrameKind, name: &str, field: &str, deltas: impl IntoIterator<Item = &'t str>) {
        let mut prefix = json_bytes!(r#","index":"#, self.index);
        write_json!(&mut prefix, r#","delta":{"type":""#, name, r#"_delta",""#, field, r#"":"#);
        for delta in deltas {
            push_event(&mut self.frames, kind, "content_block_delta", |output| {
                write_json!(output, prefix, Quoted(delta), "}");
            });
        }
    }

    fn stop_block(&mut self) {
        push_event(&mut self.frames, FrameKind::Close, "content_block_stop", |output| {
            write_json!(output, r#","index":"#, self.index);
        });
        self.index += 1;
    }
}

fn write_text_block(output: &mut Vec<u8>, text: &str) {
    write_json!(output, r#"{"type":"text","text":"#, Quoted(text), "}");
}

fn write_thinking_block(output: &mut Vec<u8>, text: &str, signature: &str) {
    write_json!(output, r#"{"type":"thinking","thinking":"#, Quoted(text));
    write_json!(output, r#","signature":"#, Quoted(signature), "}");
}

fn write_tool_use_block(output: &mut Vec<u8>, call: &Call, input: Object) {
    write_json!(output, r#"{"type":"tool_use","id":"#, Quoted(&call.id));
    write_json!(output, r#","name":"#, Quoted(&call.name), r#","input":"#, input, "}");
}

/// The fields that precede `content`, including the opening brace and a trailing comma.
struct MessageHeader<'a>(&'a Request<'a>, &'a ReplyContext<'a>);

impl WriteJson for MessageHeader<'_> {
    fn write_json(&self, output: &mut Vec<u8>) {
        let Self(request, context) = self;
        write_json!(output, r#"{"id":"msg_mock_"#, context.sequence_number);
        write_json!(output, r#"","type":"message","role":"assistant","model":"#, request.model, ",");
    }
}

/// The fields `stop_reason` and `stop_sequence`.
struct StopFields(StopReason);

impl WriteJson for StopFields {
    fn write_json(&self, output: &mut Vec<u8>) {
        let reason = match self.0 {
            StopReason::End => "end_turn",
            StopReason::ToolCalls => "tool_use",
            StopReason::Length => "max_tokens",
            StopReason::Refusal | StopReason::ContentFilter => "refusal",
        };
        write_json!(output, r#""stop_reason":""#, reason, r#"","stop_sequence":null"#);
    }
}

/// The `usage` object.
struct UsageJson(Usage);

impl WriteJson for UsageJson {
    fn write_json(&self, output: &mut Vec<u8>) {
        let Self(usage) = self;
        let uncached_tokens = usage.input.saturating_sub(usage.cache_read).saturating_sub(usage.cache_write);
        write_json!(output, r#"{"input_tokens":"#, uncached_tokens, r#","output_tokens":"#, usage.output);
        write_json!(output, r#","cache_creation_input_tokens":"#, usage.cache_write);
        write_json!(output, r#","cache_read_input_tokens":"#, usage.cache_read, "}");
    }
}
