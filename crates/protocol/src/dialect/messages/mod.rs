//! Anthropic Messages.

mod decode_request;
mod decode_response;
mod encode;
mod error;
mod validate;

use http::Method;

use super::head::parse_model_path;
use super::interface::{LISTED_MODEL, route_auxiliary};
use super::{DecodedReply, Dialect, Endpoint, ReplyError, RequestHead, ValidationRules, history};
use crate::framing::{Event, Framing, Sse, sse};
use crate::json::{Quoted, json_bytes, write_json};
use crate::model::{FrameKind, Frames, HttpError, ReplyContext, Request};

pub use validate::VERSION_HEADER;

/// The Messages dialect.
#[derive(Debug)]
pub struct Messages;

impl Dialect for Messages {
    fn get_name(&self) -> &'static str {
        "messages"
    }

    fn has_result_error_flag(&self) -> bool {
        true
    }

    fn get_framing(&self) -> &'static dyn Framing {
        &Sse
    }

    fn find_endpoint(&self, head: &RequestHead, endpoint_path: &str) -> Option<Endpoint> {
        match (head.method, endpoint_path) {
            (&Method::POST, "/messages") => Some(Endpoint::Generate),
            (&Method::POST, "/messages/count_tokens") => route_auxiliary("count_tokens", handle_count_tokens),
            (&Method::GET, "/models") => route_auxiliary("models", handle_list_models),
            (&Method::GET, _) if parse_model_path(endpoint_path).is_some() => {
                route_auxiliary("models", |head, _| Ok(encode_model(head.get_path_model().unwrap_or(LISTED_MODEL))))
            }
            _ => None,
        }
    }

    fn decode_request<'a>(
        &self,
        head: &RequestHead<'a>,
        body: &'a str,
        rules: &ValidationRules,
    ) -> Result<Request<'a>, HttpError> {
        let parsed = decode_request::parse_request(body)?;
        validate::validate_request(head, &parsed, rules)?;
        let mut request = parsed.request;
        history::normalize_messages(&mut request);
        Ok(request)
    }

    fn encode_body(&self, request: &Request, context: &ReplyContext) -> Vec<u8> {
        encode::encode_body(request, context)
    }

    fn encode_stream(&self, request: &Request, context: &ReplyContext) -> Frames {
        encode::encode_stream(request, context)
    }

    fn encode_error(&self, error: &HttpError, request_id: &str) -> (u16, Vec<u8>) {
        let body = json_bytes!("{", error::encode_fields(error), r#","request_id":"#, Quoted(request_id), "}");
        (error::get_status(error), body)
    }

    fn encode_stream_error(&self, error: &HttpError, _: &ReplyContext, frames: &mut Frames) {
        frames.push(FrameKind::Close, |output| {
            sse::write_event(output, Some("error"), |output| {
                write_json!(output, "{", error::encode_fields(error), "}")
            });
        });
    }

    fn encode_malformed_event(&self, frames: &mut Frames) {
        let fields = r#","index":0,"delta":null"#;
        encode::push_event(frames, FrameKind::Close, "content_block_delta", |output| write_json!(output, fields));
    }

    fn get_request_id_header(&self) -> &'static str {
        "request-id"
    }

    fn decode_body(&self, body: &str) -> Result<DecodedReply, ReplyError> {
        decode_response::decode_body(body)
    }

    fn decode_stream(&self, events: &[Event]) -> Result<DecodedReply, ReplyError> {
        decode_response::decode_stream(events)
    }

    fn is_final_event(&self, event: &Event) -> bool {
        event.name.as_deref() == Some("message_stop")
    }
}

fn handle_count_tokens(head: &RequestHead, body: &str) -> Result<Vec<u8>, HttpError> {
    let request = Messages.decode_request(head, body, &ValidationRules::NONE)?;
    Ok(json_bytes!(r#"{"input_tokens":"#, request.count_tokens(), "}"))
}

fn handle_list_models(_: &RequestHead, _: &str) -> Result<Vec<u8>, HttpError> {
    let mut body = json_bytes!(r#"{"data":["#, encode_model(LISTED_MODEL), r#"],"has_more":false"#);
    write_json!(&mut body, r#","first_id":"#, Quoted(LISTED_MODEL), r#","last_id":"#, Quoted(LISTED_MODEL), "}");
    Ok(body)
}

fn encode_model(id: &str) -> Vec<u8> {
    let constant_fields = r#","created_at":"1970-01-01T00:00:00Z","lifecycle":"active"}"#;
    json_bytes!(r#"{"type":"model","id":"#, Quoted(id), r#","display_name":"#, Quoted(id), constant_fields)
}
