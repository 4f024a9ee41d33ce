//! Decodes a Gemini response.

use serde_json::Value;

use crate::dialect::decoded_reply::{
    DecodedReply, ReplyError, append_delta, as_array_or_empty, as_owned_string, as_u64_or_zero, has_calls,
    parse_payload,
};
use crate::model::{Block, Call, Reply, StopReason, Usage};

/// Enum names by number, from 1. Number 0 is "unspecified".
const FINISH_REASONS: &[&str] =
    &["STOP", "MAX_TOKENS", "SAFETY", "RECITATION", "OTHER", "LANGUAGE", "BLOCKLIST", "PROHIBITED_CONTENT", "SPII"];
const BLOCK_REASONS: &[&str] = &["SAFETY", "OTHER", "BLOCKLIST", "PROHIBITED_CONTENT"];

/// Merges the chunks in `documents`, each of which is one chunk or an array of chunks.
pub fn decode_chunks<'a>(documents: impl IntoIterator<Item = &'a str>) -> Result<DecodedReply, ReplyError> {
    let (mut blocks, mut finish_reason, mut usage) = (Vec::new(), None, None);
    for document in documents {
        let value = parse_payload(document)?;
        for chunk in value.as_array().map_or(std::slice::from_ref(&value), Vec::as_slice) {
            let candidate = &chunk["candidates"][0];
            for part in as_array_or_empty(&candidate["content"]["parts"]) {
                append_delta(&mut blocks, decode_block(part));
            }
            let reason = get_enum_name(&candidate["finishReason"], FINISH_REASONS);
            let reason = reason.or(get_enum_name(&chunk["promptFeedback"]["blockReason"], BLOCK_REASONS));
            finish_reason = reason.map(str::to_owned).or(finish_reason);
            usage = read_usage(&chunk["usageMetadata"]).or(usage);
        }
    }
    let stop = match finish_reason.ok_or(ReplyError::Incomplete)?.as_str() {
        "MAX_TOKENS" => StopReason::Length,
        "SAFETY" | "RECITATION" | "BLOCKLIST" | "PROHIBITED_CONTENT" | "SPII" => StopReason::ContentFilter,
        _ if has_calls(&blocks) => StopReason::ToolCalls,
        _ => StopReason::End,
    };
    let reply = Reply { blocks, stop };
    Ok(DecodedReply { reply, usage })
}

/// Returns the name of a protobuf enum value, which is a number under `$alt=json;enum-encoding=int`.
fn get_enum_name<'a>(value: &'a Value, names: &[&'a str]) -> Option<&'a str> {
    let index = value.as_u64().and_then(|number| number.checked_sub(1));
    value.as_str().or(index.map(|index| names.get(index as usize).copied().unwrap_or("OTHER")))
}

fn decode_block(part: &Value) -> Block {
    match part.get("functionCall") {
        Some(call) => Block::Call(Call {
            id: as_owned_string(&call["id"]),
            name: as_owned_string(&call["name"]),
            arguments: call.get("args").map_or("{}".to_owned(), Value::to_string),
            ..Call::default()
        }),
        None if part["thought"] == true => Block::Reasoning(as_owned_string(&part["text"])),
        None => Block::Text(as_owned_string(&part["text"])),
    }
}

fn read_usage(usage: &Value) -> Option<Usage> {
    usage.is_object().then(|| Usage {
        input: as_u64_or_zero(&usage["promptTokenCount"]),
        output: as_u64_or_zero(&usage["candidatesTokenCount"])
            .saturating_add(as_u64_or_zero(&usage["thoughtsTokenCount"])),
        cache_read: as_u64_or_zero(&usage["cachedContentTokenCount"]),
        cache_write: 0,
    })
}
