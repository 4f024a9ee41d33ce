//! OpenAI Responses.

mod decode_request;
mod decode_response;
mod encode;
mod item;
mod storage;
mod validate;

use http::{Method, header};

use super::interface::route_auxiliary;
use super::{DecodedReply, Dialect, Endpoint, ReplyError, RequestHead, ResponseStore, ValidationRules};
use super::{history, openai};
use crate::framing::{Event, Framing, Sse};
use crate::json::{json_bytes, write_json};
use crate::model::{FrameKind, Frames, HttpError, ReplyContext, Request};

/// The Responses dialect.
#[derive(Debug)]
pub struct Responses;

impl Dialect for Responses {
    fn get_name(&self) -> &'static str {
        "responses"
    }

    fn get_framing(&self) -> &'static dyn Framing {
        &Sse
    }

    fn find_endpoint(&self, head: &RequestHead, endpoint_path: &str) -> Option<Endpoint> {
        match (head.method, endpoint_path) {
            (&Method::POST, "/responses") => Some(Endpoint::Generate),
            (&Method::POST, "/responses/input_tokens") => route_auxiliary("count_tokens", handle_count_tokens),
            // Codex falls back to HTTP immediately on 426, and retries on any other status.
            (&Method::GET, "/responses") if head.headers.contains_key(header::UPGRADE) => {
                route_auxiliary("upgrade", |_, _| Err(HttpError::new(426, "this mock has no WebSocket mode: use POST")))
            }
            _ => None,
        }
    }

    fn expand_stored_history(&self, body: &str, store: &ResponseStore) -> Result<Option<String>, HttpError> {
        storage::expand_stored_history(body, store)
    }

    fn decode_request<'a>(
        &self,
        _: &RequestHead<'a>,
        body: &'a str,
        rules: &ValidationRules,
    ) -> Result<Request<'a>, HttpError> {
        let parsed = decode_request::parse_request(body)?;
        validate::validate_request(&parsed, rules)?;
        let mut request = parsed.into_request();
        history::normalize_messages(&mut request);
        Ok(request)
    }

    fn store_response(&self, request: &Request, context: &ReplyContext, store: &ResponseStore) {
        storage::store_response(request, context, store);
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

    fn encode_stream_error(&self, error: &HttpError, context: &ReplyContext, frames: &mut Frames) {
        encode::push_failure_events(error, context, frames);
    }

    fn encode_malformed_event(&self, frames: &mut Frames) {
        encode::push_event(frames, FrameKind::Close, "response.output_item.done", |output| {
            write_json!(output, r#","output_index":null,"item":[]"#);
        });
    }

    fn decode_body(&self, body: &str) -> Result<DecodedReply, ReplyError> {
        decode_response::decode_body(body)
    }

    fn decode_stream(&self, events: &[Event]) -> Result<DecodedReply, ReplyError> {
        decode_response::decode_stream(events)
    }

    fn is_final_event(&self, event: &Event) -> bool {
        decode_response::is_final(event)
    }
}

fn handle_count_tokens(head: &RequestHead, body: &str) -> Result<Vec<u8>, HttpError> {
    let token_count = Responses.decode_request(head, body, &ValidationRules::NONE)?.count_tokens();
    Ok(json_bytes!(r#"{"object":"response.input_tokens","input_tokens":"#, token_count, "}"))
}
