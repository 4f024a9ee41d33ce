//! Encodes a Responses response.

use super::item::{OutputItem, format_response_id};
use crate::dialect::openai::ErrorFields;
use crate::framing::sse;
use crate::json::{Quoted, json_bytes, write_comma_separated, write_json};
use crate::model::{Block, Call, FrameKind, Frames, HttpError, ReplyContext, Request, StopReason};

/// Encodes a non-streaming response.
pub fn encode_body(request: &Request, context: &ReplyContext) -> Vec<u8> {
    let items: Vec<OutputItem> = OutputItem::iter_from_reply(request, context).collect();
    let mut body = encode_header(request, context);
    write_final_fields(&mut body, context, &items);
    body
}

/// Encodes a streaming response.
pub fn encode_stream(request: &Request, context: &ReplyContext) -> Frames {
    let items: Vec<OutputItem> = OutputItem::iter_from_reply(request, context).collect();
    let header = encode_header(request, context);
    let mut frames = Frames::default();
    for name in ["response.created", "response.in_progress"] {
        push_event(&mut frames, FrameKind::Open, name, |output| {
            let status_fields = r#""status":"in_progress","incomplete_details":null,"output":[],"usage":null}"#;
            write_json!(output, r#","response":"#, header, status_fields);
        });
    }
    for (index, item) in items.iter().enumerate() {
        push_event(&mut frames, FrameKind::Open, "response.output_item.added", |output| {
            write_json!(output, r#","output_index":"#, index, r#","item":"#);
            item.write_initial_state(output);
        });
        let item_fields = json_bytes!(r#","item_id":"#, Quoted(&item.id), r#","output_index":"#, index);
        match item.block {
            Block::Text(text) => TEXT_EVENTS.push_events(&mut frames, context, item, &item_fields, text),
            Block::Refusal(text) => REFUSAL_EVENTS.push_events(&mut frames, context, item, &item_fields, text),
            Block::Reasoning(text) => SUMMARY_EVENTS.push_events(&mut frames, context, item, &item_fields, text),
            Block::Call(call) => push_call_events(&mut frames, context, &item_fields, call),
        }
        push_event(&mut frames, FrameKind::Close, "response.output_item.done", |output| {
            write_json!(output, r#","output_index":"#, index, r#","item":"#, item);
        });
    }
    let name = match get_incomplete_reason(context.reply.stop) {
        Some(_) => "response.incomplete",
        None => "response.completed",
    };
    push_event(&mut frames, FrameKind::Close, name, |output| {
        write_json!(output, r#","response":"#, header);
        write_final_fields(output, context, &items);
    });
    frames
}

/// Appends both `error` and `response.failed`, because clients differ in which event they handle.
pub fn push_failure_events(error: &HttpError, context: &ReplyContext, frames: &mut Frames) {
    let error = ErrorFields::from(error).with_default_code();
    push_event(frames, FrameKind::Close, "error", |output| write_json!(output, ",", error));
    push_event(frames, FrameKind::Close, "response.failed", |output| {
        write_json!(output, r#","response":"#, encode_id_fields(context));
        write_json!(output, r#""status":"failed","output":[],"error":{"#, error, "}}");
    });
}

/// Appends the event `name`. `write_fields` writes the fields after `sequence_number`, each preceded by a comma.
pub fn push_event(frames: &mut Frames, kind: FrameKind, name: &str, write_fields: impl FnOnce(&mut Vec<u8>)) {
    let sequence_number = frames.get_ends().len();
    frames.push(kind, |output| {
        sse::write_event(output, Some(name), |output| {
            write_json!(output, r#"{"type":""#, name, r#"","sequence_number":"#, sequence_number);
            write_fields(output);
            write_json!(output, "}");
        });
    });
}

/// The event names and fields for streaming one type of part.
struct PartEvents {
    added: &'static str,
    delta: &'static str,
    text_done: &'static str,
    part_done: &'static str,
    index_field: &'static str,
    /// Fields that only the delta and `text_done` events have.
    extra_fields: &'static str,
    text_field: &'static str,
}

const REFUSAL_EVENTS: PartEvents = PartEvents {
    added: "response.content_part.added",
    delta: "response.refusal.delta",
    text_done: "response.refusal.done",
    part_done: "response.content_part.done",
    index_field: r#","content_index":0"#,
    extra_fields: "",
    text_field: r#","refusal":"#,
};

const TEXT_EVENTS: PartEvents = PartEvents {
    delta: "response.output_text.delta",
    text_done: "response.output_text.done",
    extra_fields: r#","logprobs":[]"#,
    text_field: r#","text":"#,
    ..REFUSAL_EVENTS
};

const SUMMARY_EVENTS: PartEvents = PartEvents {
    added: "response.reasoning_summary_part.added",
    delta: "response.reasoning_summary_text.delta",
    text_done: "response.reasoning_summary_text.done",
    part_done: "response.reasoning_summary_part.done",
    index_field: r#","summary_index":0"#,
    extra_fields: "",
    ..TEXT_EVENTS
};

impl PartEvents {
    fn push_events(
        &self,
        frames: &mut Frames,
        context: &ReplyContext,
        item: &OutputItem,
        item_fields: &[u8],
        text: &str,
    ) {
        let write_part_fields = |output: &mut Vec<u8>, text| {
            write_json!(output, item_fields, self.index_field, r#","part":"#);
            item.write_part(output, text);
        };
        push_event(frames, FrameKind::Open, self.added, |output| write_part_fields(output, ""));
        for delta in context.split_deltas(text) {
            push_event(frames, FrameKind::Delta, self.delta, |output| {
                write_json!(output, item_fields, self.index_field, self.extra_fields, r#","delta":"#, Quoted(delta));
            });
        }
        push_event(frames, FrameKind::Close, self.text_done, |output| {
            write_json!(output, item_fields, self.index_field, self.extra_fields, self.text_field, Quoted(text));
        });
        push_event(frames, FrameKind::Close, self.part_done, |output| write_part_fields(output, text));
    }
}

fn push_call_events(frames: &mut Frames, context: &ReplyContext, item_fields: &[u8], call: &Call) {
    let (delta_event, done_event, field) = match call.custom {
        true => ("response.custom_tool_call_input.delta", "response.custom_tool_call_input.done", r#","input":"#),
        false => {
            ("response.function_call_arguments.delta", "response.function_call_arguments.done", r#","arguments":"#)
        }
    };
    for delta in context.split_arguments(call) {
        push_event(frames, FrameKind::Arguments, delta_event, |output| {
            write_json!(output, item_fields, r#","delta":"#, Quoted(delta));
        });
    }
    push_event(frames, FrameKind::Close, done_event, |output| {
        write_json!(output, item_fields, field, Quoted(&call.arguments));
    });
}

/// Encodes the fields that every response object starts with.
fn encode_id_fields(context: &ReplyContext) -> Vec<u8> {
    let id = format_response_id(context);
    json_bytes!(r#"{"id":"#, Quoted(&id), r#","object":"response","created_at":"#, context.created, ",")
}

/// Encodes the fields that a response has in every state except `failed`.
fn encode_header(request: &Request, context: &ReplyContext) -> Vec<u8> {
    let mut output = encode_id_fields(context);
    write_json!(&mut output, r#""model":"#, request.model, r#","error":null,"#);
    write_json!(&mut output, r#""parallel_tool_calls":true,"tool_choice":"auto","tools":[],"#);
    output
}

fn write_final_fields(output: &mut Vec<u8>, context: &ReplyContext, items: &[OutputItem]) {
    match get_incomplete_reason(context.reply.stop) {
        Some(reason) => {
            write_json!(output, r#""status":"incomplete","incomplete_details":{"reason":"#, Quoted(reason), "}")
        }
        None => write_json!(output, r#""status":"completed","incomplete_details":null"#),
    }
    write_json!(output, r#","output":["#);
    write_comma_separated(output, items, |output, item| write_json!(output, item));
    let usage = context.usage;
    write_json!(output, r#"],"usage":{"input_tokens":"#, usage.input, r#","output_tokens":"#, usage.output);
    write_json!(output, r#","total_tokens":"#, usage.input.saturating_add(usage.output));
    write_json!(output, r#","input_tokens_details":{"cached_tokens":"#, usage.cache_read);
    write_json!(output, r#","cache_write_tokens":"#, usage.cache_write);
    write_json!(output, r#"},"output_tokens_details":{"reasoning_tokens":0}}}"#);
}

fn get_incomplete_reason(stop: StopReason) -> Option<&'static str> {
    match stop {
        StopReason::Length => Some("max_output_tokens"),
        StopReason::ContentFilter => Some("content_filter"),
        StopReason::End | StopReason::ToolCalls | StopReason::Refusal => None,
    }
}
