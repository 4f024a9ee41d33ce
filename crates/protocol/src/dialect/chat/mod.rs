//! OpenAI Chat Completions.

mod decode_request;
mod decode_response;
mod encode;
mod validate;

use http::Method;

use super::{DecodedReply, Dialect, Endpoint, ReplyError, RequestHead, ValidationRules, history, openai};
use crate::framing::{Event, Framing, Sse};
use crate::json::write_json;
use crate::model::{FrameKind, Frames, HttpError, ReplyContext, Request};

/// The Chat Completions dialect.
#[derive(Debug)]
pub struct Chat;

impl Dialect for Chat {
    fn get_name(&self) -> &'static str {
        "chat"
    }

    fn get_framing(&self) -> &'static dyn Framing {
        &Sse
    }

    fn find_endpoint(&self, head: &RequestHead, endpoint_path: &str) -> Option<Endpoint> {
        match (head.method, endpoint_path) {
            (&Method::POST, "/chat/completions") => Some(Endpoint::Generate),
            _ => openai::find_endpoint(head, endpoint_path),
        }
    }

    fn decode_request<'a>(
        &self,
        _: &RequestHead<'a>,
        body: &'a str,
        rules: &ValidationRules,
    ) -> Result<Request<'a>, HttpError> {
        let parsed = decode_request::parse_request(body)?;
        validate::validate_request(&parsed, rules)?;
        let mut request = parsed.request;
        request.tools = parsed.tools.into_iter().map(|tool| tool.into_tool(None)).collect();
        history::normalize_messages(&mut request);
        Ok(request)
    }

    fn encode_body(&self, request: &Request, context: &ReplyContext) -> Vec<u8> {
        encode::encode_body(request, context)
    }

    fn encode_stream(&self, request: &Request, context: &ReplyContext) -> Frames {
        encode::encode_stream(request, context)
    }

    fn encode_error(&self, error: &HttpError, _: &str) -> (u16, Vec<u8>) {
        openai::encode_error(error)
    }

    fn encode_stream_error(&self, error: &HttpError, _: &ReplyContext, frames: &mut Frames) {
        let (_, envelope) = openai::encode_error(error);
        encode::push_event(frames, FrameKind::Close, |output| write_json!(output, envelope));
    }

    fn encode_malformed_event(&self, frames: &mut Frames) {
        let chunk = r#"{"object":"chat.completion.chunk","choices":[null]}"#;
        encode::push_event(frames, FrameKind::Close, |output| write_json!(output, chunk));
    }

    fn decode_body(&self, body: &str) -> Result<DecodedReply, ReplyError> {
        decode_response::decode_chunks([body], "message", false)
    }

    fn decode_stream(&self, events: &[Event]) -> Result<DecodedReply, ReplyError> {
        let chunks = events.iter().take_while(|event| !self.is_final_event(event));
        decode_response::decode_chunks(
            chunks.map(|event| event.data.as_str()),
            "delta",
            events.iter().any(|event| self.is_final_event(event)),
        )
    }

    fn is_final_event(&self, event: &Event) -> bool {
        event.data == encode::DONE_DATA
    }
}
