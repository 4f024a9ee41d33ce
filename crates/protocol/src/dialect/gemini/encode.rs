//! Encodes Gemini responses and errors.

use crate::dialect::signature;
use crate::framing::sse;
use crate::json::{Object, Quoted, WriteJson, json_bytes, write_comma_separated, write_json};
use crate::model::{Block, Call, ErrorKind, FrameKind, Frames, HttpError, ReplyContext, Request, StopReason};

const CHUNK_PREFIX: &str = r#"{"candidates":[{"index":0,"content":{"role":"model","parts":["#;
/// The error detail that distinguishes an exhausted quota from a temporary rate limit.
const DAILY_QUOTA_FAILURE: &str = concat!(
    r#"{"@type":"type.googleapis.com/google.rpc.QuotaFailure","#,
    r#""violations":[{"quotaId":"GenerateRequestsPerDayPerProjectPerModel"}]}"#
);

/// Encodes a non-streaming response.
pub fn encode_body(request: &Request, context: &ReplyContext) -> Vec<u8> {
    let reply = ReplyParts::from_context(context);
    let (prefix, suffix) = if request.dialect_options.is_array_response { ("[", "]") } else { ("", "") };
    let mut body = json_bytes!(prefix, CHUNK_PREFIX);
    let empty_part = reply.parts.is_empty().then_some(Part::Text(""));
    let part_count = reply.parts.len().max(1);
    let signed_index = reply.find_first_call().or(reply.has_thoughts().then_some(part_count - 1));
    let parts = reply.parts.iter().chain(&empty_part).enumerate();
    write_comma_separated(&mut body, parts, |output, (index, part)| {
        part.write_part(output, signed_index == Some(index))
    });
    write_json!(&mut body, FinishFields(&reply, context), encode_trailer(request, context), suffix);
    body
}

/// Encodes a streaming response.
pub fn encode_stream(request: &Request, context: &ReplyContext) -> Frames {
    let reply = ReplyParts::from_context(context);
    let trailer = encode_trailer(request, context);
    let mut frames = Frames::default();
    let mut push_chunk = |kind, part: Part, is_signed| {
        let write_chunk = |output: &mut Vec<u8>| {
            write_json!(output, CHUNK_PREFIX);
            part.write_part(output, is_signed);
            match kind {
                FrameKind::Close => write_json!(output, FinishFields(&reply, context)),
                _ => write_json!(output, "]}}],"),
            }
            write_json!(output, trailer);
        };
        frames.push(kind, |output| sse::write_crlf_event(output, write_chunk));
    };
    let first_call_index = reply.find_first_call();
    for (index, &part) in reply.parts.iter().enumerate() {
        match part {
            Part::Text(text) => {
                context.split_deltas(text).for_each(|delta| push_chunk(FrameKind::Delta, Part::Text(delta), false))
            }
            Part::Thought(text) => {
                context.split_deltas(text).for_each(|delta| push_chunk(FrameKind::Delta, Part::Thought(delta), false))
            }
            Part::Call(..) => push_chunk(FrameKind::Arguments, part, first_call_index == Some(index)),
        }
    }
    push_chunk(FrameKind::Close, Part::Text(""), first_call_index.is_none() && reply.has_thoughts());
    frames
}

/// Encodes the JSON body for `error`.
pub fn encode_error(error: &HttpError) -> Vec<u8> {
    let status = match error.status {
        401 => "UNAUTHENTICATED",
        403 => "PERMISSION_DENIED",
        404 => "NOT_FOUND",
        408 | 504 => "DEADLINE_EXCEEDED",
        409 => "ABORTED",
        429 => "RESOURCE_EXHAUSTED",
        499 => "CANCELLED",
        501 => "UNIMPLEMENTED",
        502 | 503 => "UNAVAILABLE",
        500.. => "INTERNAL",
        _ => "INVALID_ARGUMENT",
    };
    let message = match error.kind {
        ErrorKind::ContextOverflow { tokens, window } => {
            &format!("The input token count ({tokens}) exceeds the maximum number of tokens allowed ({window}).")
        }
        _ => &error.message,
    };
    let mut body = json_bytes!(r#"{"error":{"code":"#, error.status, r#","message":"#, Quoted(message));
    write_json!(&mut body, r#","status":"#, Quoted(error.code.as_deref().unwrap_or(status)));
    if error.kind == ErrorKind::Quota {
        write_json!(&mut body, r#","details":["#, DAILY_QUOTA_FAILURE, "]");
    }
    write_json!(&mut body, "}}");
    body
}

#[derive(Clone, Copy)]
enum Part<'a> {
    Text(&'a str),
    Thought(&'a str),
    Call(&'a Call, Object<'a>),
}

impl Part<'_> {
    fn write_part(&self, output: &mut Vec<u8>, is_signed: bool) {
        match self {
            Self::Text(text) => write_json!(output, r#"{"text":"#, Quoted(text)),
            Self::Thought(text) => write_json!(output, r#"{"thought":true,"text":"#, Quoted(text)),
            Self::Call(call, arguments) => {
                write_json!(output, r#"{"functionCall":{"id":"#, Quoted(&call.id));
                write_json!(output, r#","name":"#, Quoted(&call.name), r#","args":"#, arguments, "}");
            }
        }
        if is_signed {
            write_json!(output, r#","thoughtSignature":"#, Quoted(&signature::create_opaque_signature()));
        }
        write_json!(output, "}");
    }
}

/// The parts of a reply. Gemini's arguments are a JSON object, so a call with invalid arguments is omitted, and the
/// finish reason reports that.
struct ReplyParts<'a> {
    parts: Vec<Part<'a>>,
    has_malformed_call: bool,
}

impl<'a> ReplyParts<'a> {
    fn from_context(context: &ReplyContext<'a>) -> Self {
        let blocks = &context.reply.blocks;
        let parts = blocks.iter().filter_map(|block| match block {
            Block::Text(text) | Block::Refusal(text) => Some(Part::Text(text)),
            Block::Reasoning(text) => Some(Part::Thought(text)),
            Block::Call(call) => Some(Part::Call(call, Object::parse(&call.arguments)?)),
        });
        let parts: Vec<Part> = parts.collect();
        let has_malformed_call = parts.len() < blocks.len();
        Self { parts, has_malformed_call }
    }

    fn find_first_call(&self) -> Option<usize> {
        self.parts.iter().position(|part| matches!(part, Part::Call(..)))
    }

    fn has_thoughts(&self) -> bool {
        self.parts.iter().any(|part| matches!(part, Part::Thought(_)))
    }
}

/// The finish reason and usage, which follow the parts of the last chunk.
struct FinishFields<'a>(&'a ReplyParts<'a>, &'a ReplyContext<'a>);

impl WriteJson for FinishFields<'_> {
    fn write_json(&self, output: &mut Vec<u8>) {
        let Self(parts, ReplyContext { reply, usage, .. }) = self;
        let reason = match reply.stop {
            StopReason::Length => "MAX_TOKENS",
            StopReason::Refusal | StopReason::ContentFilter => "SAFETY",
            _ if parts.has_malformed_call => "MALFORMED_FUNCTION_CALL",
            StopReason::End | StopReason::ToolCalls => "STOP",
        };
        write_json!(output, r#"]},"finishReason":""#, reason, r#""}],"usageMetadata":{"promptTokenCount":"#);
        write_json!(output, usage.input, r#","candidatesTokenCount":"#, usage.output);
        if usage.cache_read > 0 {
            write_json!(output, r#","cachedContentTokenCount":"#, usage.cache_read);
        }
        write_json!(output, r#","totalTokenCount":"#, usage.input.saturating_add(usage.output), "},");
    }
}

/// Encodes the last fields of a chunk, including the closing brace.
fn encode_trailer(request: &Request, context: &ReplyContext) -> Vec<u8> {
    json_bytes!(r#""modelVersion":"#, request.model, r#","responseId":"mock-"#, context.sequence_number, "\"}")
}
