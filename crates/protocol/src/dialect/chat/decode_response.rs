//! Decodes a Chat Completions response.

use std::collections::HashMap;

use serde_json::Value;

use crate::dialect::decoded_reply::{
    DecodedReply, ReplyError, append_delta, as_array_or_empty, as_owned_string, as_u64_or_zero, has_calls, has_refusal,
    parse_payload,
};
use crate::model::{Block, Call, Reply, StopReason, Usage};

/// Merges the `field` objects of `chunks`: `delta` for a stream, or `message` for a non-streaming body. If
/// `has_done_event` is set, `finish_reason` is optional, because some compatible providers omit it.
pub fn decode_chunks<'a>(
    chunks: impl IntoIterator<Item = &'a str>,
    field: &str,
    has_done_event: bool,
) -> Result<DecodedReply, ReplyError> {
    let (mut blocks, mut finish_reason, mut usage) = (Vec::new(), None, None);
    let mut block_index_by_call = HashMap::new();
    for chunk in chunks {
        let chunk = parse_payload(chunk)?;
        usage = read_usage(&chunk["usage"]).or(usage);
        let is_first_choice = |choice: &&Value| as_u64_or_zero(&choice["index"]) == 0;
        let Some(choice) = as_array_or_empty(&chunk["choices"]).iter().find(is_first_choice) else {
            continue;
        };
        let delta = &choice[field];
        append_delta(&mut blocks, Block::Reasoning(as_owned_string(&delta["reasoning_content"])));
        append_delta(&mut blocks, Block::Text(as_owned_string(&delta["content"])));
        append_delta(&mut blocks, Block::Refusal(as_owned_string(&delta["refusal"])));
        for (position, call_delta) in as_array_or_empty(&delta["tool_calls"]).iter().enumerate() {
            let index = call_delta["index"].as_u64().unwrap_or(position as u64);
            let block_index = *block_index_by_call.entry(index).or_insert_with(|| {
                blocks.push(Block::Call(Call::default()));
                blocks.len() - 1
            });
            if let Block::Call(call) = &mut blocks[block_index] {
                extend_call(call, call_delta);
            }
        }
        finish_reason = choice["finish_reason"].as_str().map(str::to_owned).or(finish_reason);
    }
    let implied_reason = if has_calls(&blocks) { "tool_calls" } else { "stop" };
    let finish_reason = finish_reason.or_else(|| has_done_event.then(|| implied_reason.to_owned()));
    let stop = match finish_reason.ok_or(ReplyError::Incomplete)?.as_str() {
        "tool_calls" => StopReason::ToolCalls,
        "length" => StopReason::Length,
        "content_filter" => StopReason::ContentFilter,
        _ if has_refusal(&blocks) => StopReason::Refusal,
        _ => StopReason::End,
    };
    let reply = Reply { blocks, stop };
    Ok(DecodedReply { reply, usage })
}

fn extend_call(call: &mut Call, call_delta: &Value) {
    call.custom |= call_delta["custom"].is_object();
    let (body, input_field) = match call.custom {
        true => (&call_delta["custom"], "input"),
        false => (&call_delta["function"], "arguments"),
    };
    if call.id.is_empty() {
        call.id = as_owned_string(&call_delta["id"]);
    }
    call.name += &as_owned_string(&body["name"]);
    call.arguments += &as_owned_string(&body[input_field]);
}

fn read_usage(usage: &Value) -> Option<Usage> {
    let details = &usage["prompt_tokens_details"];
    usage.is_object().then(|| Usage {
        input: as_u64_or_zero(&usage["prompt_tokens"]),
        output: as_u64_or_zero(&usage["completion_tokens"]),
        cache_read: as_u64_or_zero(&details["cached_tokens"]),
        cache_write: as_u64_or_zero(&details["cache_write_tokens"]),
    })
}
