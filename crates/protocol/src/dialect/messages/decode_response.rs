//! Decodes a Messages response.

use serde_json::Value;

use crate::dialect::decoded_reply::{
    DecodedReply, ReplyError, as_array_or_empty, as_owned_string, as_u64_or_zero, parse_payload,
};
use crate::framing::Event;
use crate::model::{Block, Call, Reply, StopReason, Usage};

/// Decodes a non-streaming response.
pub fn decode_body(body: &str) -> Result<DecodedReply, ReplyError> {
    let message = parse_payload(body)?;
    let blocks = as_array_or_empty(&message["content"]).iter().filter_map(decode_block).collect();
    build_decoded_reply(blocks, &message["stop_reason"], &message["usage"])
}

/// Decodes a streaming response.
pub fn decode_stream(events: &[Event]) -> Result<DecodedReply, ReplyError> {
    // Each block's initial value and concatenated deltas. A block of an unsupported type is `None`.
    let mut partial_blocks: Vec<(Option<Block>, String)> = Vec::new();
    let (mut stop_reason, mut usage) = (Value::Null, Value::Null);
    for event in events {
        let event = parse_payload(&event.data)?;
        match event["type"].as_str().unwrap_or_default() {
            "message_start" => usage = event["message"]["usage"].clone(),
            "content_block_start" => partial_blocks.push((decode_block(&event["content_block"]), String::new())),
            "content_block_delta" => {
                let partial_block = partial_blocks.get_mut(as_u64_or_zero(&event["index"]) as usize);
                let (_, delta_text) = partial_block
                    .ok_or(ReplyError::Malformed("`content_block_delta` precedes its `content_block_start`"))?;
                for field in ["text", "thinking", "partial_json"] {
                    delta_text.push_str(&as_owned_string(&event["delta"][field]));
                }
            }
            "message_delta" => {
                stop_reason = event["delta"]["stop_reason"].clone();
                if let (Some(usage), Some(usage_update)) = (usage.as_object_mut(), event["usage"].as_object()) {
                    usage.extend(usage_update.clone().into_iter().filter(|(_, value)| !value.is_null()));
                }
            }
            _ => {}
        }
    }
    let blocks = partial_blocks.into_iter().filter_map(|(block, delta_text)| {
        let mut block = block?;
        match &mut block {
            Block::Call(_) if delta_text.is_empty() => {}
            Block::Call(call) => call.arguments = delta_text,
            Block::Text(text) | Block::Reasoning(text) | Block::Refusal(text) => *text += &delta_text,
        }
        Some(block)
    });
    build_decoded_reply(blocks.collect(), &stop_reason, &usage)
}

fn decode_block(block: &Value) -> Option<Block> {
    Some(match block["type"].as_str()? {
        "text" => Block::Text(as_owned_string(&block["text"])),
        "thinking" => Block::Reasoning(as_owned_string(&block["thinking"])),
        "tool_use" => Block::Call(Call {
            id: as_owned_string(&block["id"]),
            name: as_owned_string(&block["name"]),
            arguments: block["input"].to_string(),
            ..Call::default()
        }),
        _ => return None,
    })
}

fn build_decoded_reply(blocks: Vec<Block>, stop_reason: &Value, usage: &Value) -> Result<DecodedReply, ReplyError> {
    let stop = match stop_reason.as_str().ok_or(ReplyError::Incomplete)? {
        "tool_use" => StopReason::ToolCalls,
        "max_tokens" | "model_context_window_exceeded" => StopReason::Length,
        "refusal" => StopReason::Refusal,
        _ => StopReason::End,
    };
    let cache_read = as_u64_or_zero(&usage["cache_read_input_tokens"]);
    let cache_write = as_u64_or_zero(&usage["cache_creation_input_tokens"]);
    let usage = usage.is_object().then(|| Usage {
        input: as_u64_or_zero(&usage["input_tokens"]).saturating_add(cache_read).saturating_add(cache_write),
        output: as_u64_or_zero(&usage["output_tokens"]),
        cache_read,
        cache_write,
    });
    let reply = Reply { blocks, stop };
    Ok(DecodedReply { reply, usage })
}
