//! Decodes a Responses response.

use std::collections::BTreeMap;

use serde_json::Value;

use crate::dialect::decoded_reply::{
    DecodedReply, ReplyError, as_array_or_empty, as_owned_string, as_u64_or_zero, has_calls, has_refusal, parse_payload,
};
use crate::framing::Event;
use crate::model::{Block, Call, Reply, StopReason, Usage};

const FINAL_EVENT_NAMES: [&str; 2] = ["response.completed", "response.incomplete"];

/// Whether `event` ends a successful stream.
pub fn is_final(event: &Event) -> bool {
    match &event.name {
        Some(name) => FINAL_EVENT_NAMES.contains(&name.as_str()),
        None => parse_payload(&event.data).is_ok_and(|data| FINAL_EVENT_NAMES.iter().any(|name| data["type"] == *name)),
    }
}

/// Decodes a non-streaming response.
pub fn decode_body(body: &str) -> Result<DecodedReply, ReplyError> {
    let response = parse_payload(body)?;
    if response["status"] != "completed" && response["status"] != "incomplete" {
        return Err(ReplyError::Incomplete);
    }
    let blocks = as_array_or_empty(&response["output"]).iter().filter_map(decode_block);
    Ok(build_decoded_reply(blocks.collect(), &response))
}

/// Decodes a streaming response from its `response.output_item.done` events, as harnesses do. Uses the final event's
/// `output` only if there are none.
pub fn decode_stream(events: &[Event]) -> Result<DecodedReply, ReplyError> {
    let mut done_blocks = BTreeMap::new();
    for event in events {
        let event = parse_payload(&event.data)?;
        let response = &event["response"];
        match event["type"].as_str().unwrap_or_default() {
            "response.output_item.done" => {
                let index = event["output_index"].as_u64().unwrap_or(done_blocks.len() as u64);
                done_blocks.insert(index, decode_block(&event["item"]));
            }
            "error" => return Err(ReplyError::Provider(as_owned_string(&event["message"]))),
            "response.failed" => {
                return Err(ReplyError::Provider(as_owned_string(&response["error"]["message"])));
            }
            name if FINAL_EVENT_NAMES.contains(&name) => {
                let blocks = match done_blocks.is_empty() {
                    true => as_array_or_empty(&response["output"]).iter().filter_map(decode_block).collect(),
                    false => done_blocks.into_values().flatten().collect(),
                };
                return Ok(build_decoded_reply(blocks, response));
            }
            _ => {}
        }
    }
    Err(ReplyError::Incomplete)
}

fn decode_block(item: &Value) -> Option<Block> {
    let join_parts = |array_field: &str, field: &str| -> String {
        as_array_or_empty(&item[array_field]).iter().map(|part| as_owned_string(&part[field])).collect()
    };
    let decode_call = |input_field: &str, custom| {
        Block::Call(Call {
            id: as_owned_string(&item["call_id"]),
            name: as_owned_string(&item["name"]),
            arguments: as_owned_string(&item[input_field]),
            fragments: None,
            custom,
        })
    };
    Some(match item["type"].as_str()? {
        "message" if item["content"][0]["type"] == "refusal" => Block::Refusal(join_parts("content", "refusal")),
        "message" => Block::Text(join_parts("content", "text")),
        "reasoning" => Block::Reasoning(join_parts("summary", "text") + &join_parts("content", "text")),
        "function_call" => decode_call("arguments", false),
        "custom_tool_call" => decode_call("input", true),
        _ => return None,
    })
}

fn build_decoded_reply(blocks: Vec<Block>, response: &Value) -> DecodedReply {
    let stop = match response["incomplete_details"]["reason"].as_str() {
        Some("content_filter") => StopReason::ContentFilter,
        Some(_) => StopReason::Length,
        None if has_calls(&blocks) => StopReason::ToolCalls,
        None if has_refusal(&blocks) => StopReason::Refusal,
        None => StopReason::End,
    };
    let usage = &response["usage"];
    let usage = usage.is_object().then(|| Usage {
        input: as_u64_or_zero(&usage["input_tokens"]),
        output: as_u64_or_zero(&usage["output_tokens"]),
        cache_read: as_u64_or_zero(&usage["input_tokens_details"]["cached_tokens"]),
        cache_write: as_u64_or_zero(&usage["input_tokens_details"]["cache_write_tokens"]),
    });
    let reply = Reply { blocks, stop };
    DecodedReply { reply, usage }
}
