//! Encoding and then decoding a reply preserves it, for any delta size and any chunk boundaries.

use keyless_protocol::dialect::ReplyError;
use keyless_protocol::framing::{Event, EventSplitter};
use keyless_protocol::model::{Block, Call, FrameKind, HttpError, Reply, ReplyContext, StopReason, Usage};
use proptest::prelude::*;
use serde_json::json;

use crate::fixtures::{CHAT, GEMINI, MESSAGES, PATHS, RESPONSES, build_minimal_request};
use crate::support::{build_seeded_config, decode_request};

const TEXT_PATTERN: &str = r#"[a-c \\"\n\r\x00é🦀\u{2028}]{1,24}"#;

fn generate_block() -> impl Strategy<Value = Block> {
    prop_oneof![
        TEXT_PATTERN.prop_map(Block::Text),
        TEXT_PATTERN.prop_map(Block::Reasoning),
        TEXT_PATTERN.prop_map(Block::Refusal),
        ("[a-z]{1,8}", TEXT_PATTERN, any::<bool>()).prop_map(|(name, text, custom)| Block::Call(Call {
            id: format!("id-{name}"),
            name,
            arguments: json!({"text": text, "n": [1, 2.5, null]}).to_string(),
            fragments: None,
            custom,
        })),
    ]
}

fn generate_reply() -> impl Strategy<Value = Reply> {
    let forced_stop =
        prop::sample::select(&[None, None, Some(StopReason::Length), Some(StopReason::ContentFilter)][..]);
    (prop::collection::vec(generate_block(), 0..6), forced_stop).prop_map(|(blocks, forced_stop)| {
        let default_stop = if blocks.iter().any(|block| matches!(block, Block::Call(_))) {
            StopReason::ToolCalls
        } else if blocks.iter().any(|block| matches!(block, Block::Refusal(_))) {
            StopReason::Refusal
        } else {
            StopReason::End
        };
        Reply { blocks, stop: forced_stop.unwrap_or(default_stop) }
    })
}

fn generate_usage() -> impl Strategy<Value = Usage> {
    [0..999u64, 0..999, 0..999, 0..999].prop_map(|[uncached, output, cache_read, cache_write]| Usage {
        input: uncached + cache_read + cache_write,
        output,
        cache_read,
        cache_write,
    })
}

/// Returns `reply` without the information that the dialect at `path` cannot represent.
fn reduce_to_dialect(path: &str, reply: &Reply, is_streamed: bool) -> Reply {
    let Reply { mut blocks, mut stop } = reply.clone();
    if let MESSAGES | GEMINI = path {
        for block in &mut blocks {
            match block {
                Block::Refusal(text) => *block = Block::Text(text.clone()),
                Block::Call(call) => call.custom = false,
                _ => {}
            }
        }
        if let StopReason::Refusal | StopReason::ContentFilter = stop {
            stop = if path == MESSAGES { StopReason::Refusal } else { StopReason::ContentFilter };
        }
    }
    if path == CHAT && !is_streamed {
        blocks.sort_by_key(|block| match block {
            Block::Reasoning(_) => 0,
            Block::Text(_) => 1,
            Block::Refusal(_) => 2,
            Block::Call(_) => 3,
        });
    }
    if let CHAT | GEMINI = path {
        blocks.dedup_by(|next, last| match (last, next) {
            (Block::Text(last), Block::Text(next))
            | (Block::Reasoning(last), Block::Reasoning(next))
            | (Block::Refusal(last), Block::Refusal(next)) => {
                last.push_str(next);
                true
            }
            _ => false,
        });
    }
    Reply { blocks, stop }
}

fn split_events(bytes: &[u8], chunk_bytes: usize) -> Vec<Event> {
    let mut splitter = EventSplitter::default();
    bytes.chunks(chunk_bytes).flat_map(|chunk| splitter.push(chunk)).collect()
}

/// Checks the deltas separately, because the Responses decoder reads only completed items.
fn assert_deltas_equal_blocks(events: &[Event], reply: &Reply) {
    let mut delta_texts = vec![String::new(); reply.blocks.len()];
    for (sequence_number, event) in events.iter().enumerate() {
        let data: serde_json::Value = serde_json::from_str(&event.data).unwrap();
        assert_eq!((&data["sequence_number"], data["type"].as_str()), (&json!(sequence_number), event.name.as_deref()));
        if let Some(delta) = data["delta"].as_str() {
            delta_texts[data["output_index"].as_u64().unwrap() as usize] += delta;
        }
    }
    for (block, delta_text) in reply.blocks.iter().zip(&delta_texts) {
        let (Block::Text(text)
        | Block::Reasoning(text)
        | Block::Refusal(text)
        | Block::Call(Call { arguments: text, .. })) = block;
        assert_eq!(text, delta_text);
    }
}

fn assert_round_trip(path: &str, context: &ReplyContext, chunk_bytes: usize) {
    let body = build_minimal_request(path).to_string();
    let (dialect, request) = decode_request(path, &body);
    let mut request = request.unwrap();
    request.stream_usage = true;

    let response_body = String::from_utf8(dialect.encode_body(&request, context)).unwrap();
    let non_streamed = dialect.decode_body(&response_body).unwrap();
    let events = split_events(&dialect.encode_stream(&request, context).into_bytes(), chunk_bytes);
    let streamed = dialect.decode_stream(&events).unwrap();

    assert_eq!(non_streamed.reply, reduce_to_dialect(path, context.reply, false));
    assert_eq!(streamed.reply, reduce_to_dialect(path, context.reply, true));
    assert_eq!(non_streamed.reply, reduce_to_dialect(path, &streamed.reply, false));
    let cache_write = if path == GEMINI { 0 } else { context.usage.cache_write };
    let usage = Some(Usage { cache_write, ..context.usage });
    assert_eq!((non_streamed.usage, streamed.usage), (usage, usage));
    assert_eq!(events.iter().position(|event| dialect.is_final_event(event)), Some(events.len() - 1));
    if path == RESPONSES {
        assert_deltas_equal_blocks(&events, context.reply);
    }
}

macro_rules! declare_round_trip_tests {
    ($($name:ident: $path:expr),+) => {
        proptest! {
            #![proptest_config(build_seeded_config(128))]
            $(#[test]
            fn $name(reply in generate_reply(), usage in generate_usage(), chunk_size in 1..40usize, chunk_bytes in 1..200usize) {
                assert_round_trip($path, &ReplyContext { reply: &reply, usage, sequence_number: 7, created: 1, chunk_size }, chunk_bytes);
            })+
        }
    };
}
declare_round_trip_tests!(chat_reply_round_trips: CHAT, messages_reply_round_trips: MESSAGES, responses_reply_round_trips: RESPONSES, gemini_reply_round_trips: GEMINI);

#[test]
fn truncated_stream_decodes_as_incomplete_or_provider_error() {
    let reply = Reply { blocks: vec![Block::Text("some text".into())], stop: StopReason::End };
    let context =
        ReplyContext { reply: &reply, usage: Usage::default(), sequence_number: 1, created: 1, chunk_size: 4 };
    for path in PATHS {
        let body = build_minimal_request(path).to_string();
        let (dialect, request) = decode_request(path, &body);
        let mut frames = dialect.encode_stream(&request.unwrap(), &context);
        let last_delta_index = frames.get_ends().iter().rposition(|(_, kind)| *kind == FrameKind::Delta);
        frames.truncate(last_delta_index.unwrap() + 1);
        let result = dialect.decode_stream(&split_events(&frames.clone().into_bytes(), 9));
        assert!(matches!(result, Err(ReplyError::Incomplete)), "{path}: {result:?}");

        dialect.encode_stream_error(&HttpError::new(500, "server error"), &context, &mut frames);
        match dialect.decode_stream(&split_events(&frames.into_bytes(), 9)) {
            Err(ReplyError::Provider(message)) => assert_eq!(message, "server error"),
            // Gemini's stream error is unframed, so the splitter does not return it.
            Err(ReplyError::Incomplete) if path == GEMINI => {}
            other => panic!("{path}: {other:?}"),
        }
    }
}
