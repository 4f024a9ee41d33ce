//! OpenRouter's variant of Chat Completions, whose replies have two more fields that its clients require.

use super::chat::Chat;
use super::{DecodedReply, Dialect, Endpoint, ReplyError, RequestHead, ValidationRules};
use crate::framing::{Event, Framing};
use crate::model::{Frames, HttpError, ReplyContext, Request};

const EXTRA_FIELDS: &[u8] = br#""provider":"mock","system_fingerprint":null,"#;

/// Delegates to [`Chat`], and adds [`EXTRA_FIELDS`] to each completion and chunk.
#[derive(Debug)]
pub struct OpenRouterChat;

impl Dialect for OpenRouterChat {
    fn get_name(&self) -> &'static str {
        Chat.get_name()
    }

    fn get_framing(&self) -> &'static dyn Framing {
        Chat.get_framing()
    }

    fn find_endpoint(&self, head: &RequestHead, endpoint_path: &str) -> Option<Endpoint> {
        Chat.find_endpoint(head, endpoint_path)
    }

    fn decode_request<'a>(
        &self,
        head: &RequestHead<'a>,
        body: &'a str,
        rules: &ValidationRules,
    ) -> Result<Request<'a>, HttpError> {
        Chat.decode_request(head, body, rules)
    }

    fn encode_body(&self, request: &Request, context: &ReplyContext) -> Vec<u8> {
        let mut body = Vec::new();
        write_with_extra_fields(&mut body, &Chat.encode_body(request, context));
        body
    }

    fn encode_stream(&self, request: &Request, context: &ReplyContext) -> Frames {
        let chat_frames = Chat.encode_stream(request, context);
        let (ends, bytes) = (chat_frames.get_ends().to_vec(), chat_frames.into_bytes());
        let (mut frames, mut start) = (Frames::default(), 0);
        for (end, kind) in ends {
            frames.push(kind, |output| write_with_extra_fields(output, &bytes[start..end]));
            start = end;
        }
        frames
    }

    fn encode_error(&self, error: &HttpError, request_id: &str) -> (u16, Vec<u8>) {
        Chat.encode_error(error, request_id)
    }

    fn encode_stream_error(&self, error: &HttpError, context: &ReplyContext, frames: &mut Frames) {
        Chat.encode_stream_error(error, context, frames);
    }

    fn encode_malformed_event(&self, frames: &mut Frames) {
        Chat.encode_malformed_event(frames);
    }

    fn decode_body(&self, body: &str) -> Result<DecodedReply, ReplyError> {
        Chat.decode_body(body)
    }

    fn decode_stream(&self, events: &[Event]) -> Result<DecodedReply, ReplyError> {
        Chat.decode_stream(events)
    }

    fn is_final_event(&self, event: &Event) -> bool {
        Chat.is_final_event(event)
    }
}

/// Appends `bytes` to `output`, with [`EXTRA_FIELDS`] at the start of its JSON object if it has one.
fn write_with_extra_fields(output: &mut Vec<u8>, bytes: &[u8]) {
    match memchr::memchr(b'{', bytes) {
        Some(index) => output.extend([&bytes[..=index], EXTRA_FIELDS, &bytes[index + 1..]].concat()),
        None => output.extend(bytes),
    }
}
