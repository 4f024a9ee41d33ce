//! Encodes a Chat Completions response.

use crate::framing::sse;
use crate::json::{Quoted, WriteJson, json_bytes, quote_or_null, write_comma_separated, write_json};
use crate::model::{Block, Call, FrameKind, Frames, ReplyContext, Request, StopReason, Usage};

/// The payload of the last event of a stream.
pub const DONE_DATA: &str = "[DONE]";

/// Encodes a non-streaming response.
pub fn encode_body(request: &Request, context: &ReplyContext) -> Vec<u8> {
    let (mut text, mut reasoning, mut refusal) = (None, None, None);
    let mut calls = Vec::new();
    let append_text = |buffer: &mut Option<String>, fragment| buffer.get_or_insert_default().push_str(fragment);
    for block in &context.reply.blocks {
        match block {
            Block::Text(fragment) => append_text(&mut text, fragment),
            Block::Reasoning(fragment) => append_text(&mut reasoning, fragment),
            Block::Refusal(fragment) => append_text(&mut refusal, fragment),
            Block::Call(call) => calls.push(call),
        }
    }
    if calls.is_empty() && refusal.is_none() {
        text.get_or_insert_default();
    }

    let mut body = encode_header(request, context, "chat.completion");
    let output = &mut body;
    write_json!(output, r#""choices":[{"index":0,"message":{"role":"assistant","content":"#);
    write_json!(output, quote_or_null(text.as_deref()), r#","refusal":"#, quote_or_null(refusal.as_deref()));
    if let Some(reasoning) = reasoning {
        write_json!(output, r#","reasoning_content":"#, Quoted(&reasoning));
    }
    if !calls.is_empty() {
        write_json!(output, r#","tool_calls":["#);
        write_comma_separated(output, calls, |output, call| {
            write_json!(output, "{", CallFields(call, &call.arguments), "}")
        });
        write_json!(output, "]");
    }
    write_json!(output, r#"},"logprobs":null,"finish_reason":"#, get_finish_reason(context.reply.stop));
    write_json!(output, r#"}],"usage":"#, UsageJson(context.usage), "}");
    body
}

/// Encodes a streaming response.
pub fn encode_stream(request: &Request, context: &ReplyContext) -> Frames {
    let header = encode_header(request, context, "chat.completion.chunk");
    let null_usage = if request.stream_usage { r#""usage":null,"# } else { "" };
    let prefix = json_bytes!(header, null_usage, r#""choices":[{"index":0,"delta":{"#);
    let suffix = "},\"finish_reason\":null}]}";

    let mut frames = Frames::default();
    push_event(&mut frames, FrameKind::Open, |output| {
        let starts_with_text = matches!(context.reply.blocks.first(), None | Some(Block::Text(_)));
        write_json!(
            output,
            prefix,
            r#""role":"assistant","content":"#,
            quote_or_null(starts_with_text.then_some("")),
            suffix
        );
    });
    let mut call_index: usize = 0;
    for block in &context.reply.blocks {
        let (field, text) = match block {
            Block::Text(text) => (r#""content":"#, text),
            Block::Reasoning(text) => (r#""reasoning_content":"#, text),
            Block::Refusal(text) => (r#""refusal":"#, text),
            Block::Call(call) => {
                let prefix = json_bytes!(prefix, r#""tool_calls":[{"index":"#, call_index, ",");
                push_event(&mut frames, FrameKind::Open, |output| {
                    write_json!(output, prefix, CallFields(call, ""), "}]", suffix);
                });
                let (call_type, input_field) = get_field_names(call);
                for delta in context.split_arguments(call) {
                    push_event(&mut frames, FrameKind::Arguments, |output| {
                        write_json!(output, prefix, call_type, ":{", input_field, ":", Quoted(delta), "}}]", suffix);
                    });
                }
                call_index += 1;
                continue;
            }
        };
        for delta in context.split_deltas(text) {
            push_event(&mut frames, FrameKind::Delta, |output| {
                write_json!(output, prefix, field, Quoted(delta), suffix)
            });
        }
    }
    push_event(&mut frames, FrameKind::Close, |output| {
        let reason = get_finish_reason(context.reply.stop);
        write_json!(output, prefix, r#"},"finish_reason":"#, reason, "}]}");
    });
    if request.stream_usage {
        push_event(&mut frames, FrameKind::Close, |output| {
            let usage = UsageJson(context.usage);
            write_json!(output, header, r#""choices":[],"usage":"#, usage, "}");
        });
    }
    push_event(&mut frames, FrameKind::Close, |output| write_json!(output, DONE_DATA));
    frames
}

/// Appends an unnamed event whose payload `write_data` writes.
#[inline]
pub fn push_event(frames: &mut Frames, kind: FrameKind, write_data: impl FnOnce(&mut Vec<u8>)) {
    frames.push(kind, |output| sse::write_event(output, None, write_data));
}

/// Encodes the fields that precede `choices`, including the opening brace and a trailing comma.
fn encode_header(request: &Request, context: &ReplyContext, object: &str) -> Vec<u8> {
    let mut output = json_bytes!(r#"{"id":"chatcmpl-mock-"#, context.sequence_number, r#"","object":""#, object);
    write_json!(&mut output, r#"","created":"#, context.created, r#","model":"#, request.model, ",");
    output
}

fn get_finish_reason(stop: StopReason) -> Quoted<'static> {
    Quoted(match stop {
        StopReason::End | StopReason::Refusal => "stop",
        StopReason::ToolCalls => "tool_calls",
        StopReason::Length => "length",
        StopReason::ContentFilter => "content_filter",
    })
}

/// Returns the quoted names of the type and the input field of `call`.
fn get_field_names(call: &Call) -> (&'static str, &'static str) {
    match call.custom {
        true => (r#""custom""#, r#""input""#),
        false => (r#""function""#, r#""arguments""#),
    }
}

/// The fields of a tool call, with the given arguments text.
struct CallFields<'a>(&'a Call, &'a str);

impl WriteJson for CallFields<'_> {
    fn write_json(&self, output: &mut Vec<u8>) {
        let Self(call, arguments) = self;
        let (call_type, input_field) = get_field_names(call);
        write_json!(output, r#""id":"#, Quoted(&call.id), r#","type":"#, call_type, ",", call_type);
        write_json!(output, r#":{"name":"#, Quoted(&call.name), ",", input_field, ":", Quoted(arguments), "}");
    }
}

/// The `usage` object.
struct UsageJson(Usage);

impl WriteJson for UsageJson {
    fn write_json(&self, output: &mut Vec<u8>) {
        let Self(usage) = self;
        write_json!(output, r#"{"prompt_tokens":"#, usage.input, r#","completion_tokens":"#, usage.output);
        write_json!(output, r#","total_tokens":"#, usage.input.saturating_add(usage.output));
        write_json!(output, r#","prompt_tokens_details":{"cached_tokens":"#, usage.cache_read);
        write_json!(output, r#","cache_write_tokens":"#, usage.cache_write, "}}");
    }
}
