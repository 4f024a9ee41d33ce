//! Google's Gemini API.

mod auxiliary;
mod decode_request;
mod decode_response;
mod encode;
mod validate;

use http::Method;

use super::head::parse_model_path;
use super::interface::route_auxiliary;
use super::{DecodedReply, Dialect, Endpoint, ReplyError, RequestHead, ValidationRules, history};
use crate::framing::{Event, Framing, Sse, sse};
use crate::json::{json_bytes, write_json};
use crate::model::{FrameKind, Frames, HttpError, ReplyContext, Request};

const STREAM_ACTION: &str = "streamGenerateContent";

/// The Gemini dialect.
#[derive(Debug)]
pub struct Gemini;

impl Dialect for Gemini {
    fn get_name(&self) -> &'static str {
        "gemini"
    }

    fn has_result_error_flag(&self) -> bool {
        true
    }

    fn get_framing(&self) -> &'static dyn Framing {
        &Sse
    }

    fn find_endpoint(&self, head: &RequestHead, endpoint_path: &str) -> Option<Endpoint> {
        if head.method == Method::GET {
            let is_model_endpoint = endpoint_path == "/models" || parse_model_path(endpoint_path).is_some();
            return is_model_endpoint.then_some(Endpoint::Auxiliary("models", auxiliary::handle_models));
        }
        match (head.method, parse_model_path(endpoint_path)?.rsplit_once(':')?.1) {
            (&Method::POST, "generateContent" | STREAM_ACTION) => Some(Endpoint::Generate),
            (&Method::POST, "countTokens") => route_auxiliary("count_tokens", handle_count_tokens),
            (&Method::POST, "embedContent") => route_auxiliary("embeddings", auxiliary::handle_embed_content),
            (&Method::POST, "batchEmbedContents") => {
                route_auxiliary("embeddings", auxiliary::handle_batch_embed_contents)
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
        let (model, action) = parse_model_and_action(head).unwrap_or_default();
        let mut parsed = decode_request::parse_request(body)?;
        parsed.request.model = model.into();
        validate::validate_request(&parsed, rules)?;
        let mut request = parsed.request;
        if action == STREAM_ACTION {
            request.stream = head.query.split('&').any(|pair| pair == "alt=sse");
            request.dialect_options.is_array_response = !request.stream;
        }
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
        (error.status, encode::encode_error(error))
    }

    fn encode_stream_error(&self, error: &HttpError, _: &ReplyContext, frames: &mut Frames) {
        // Gemini ends a failed stream with an unframed error body.
        frames.push(FrameKind::Close, |output| write_json!(output, encode::encode_error(error), "\n"));
    }

    fn encode_malformed_event(&self, frames: &mut Frames) {
        frames.push(FrameKind::Close, |output| {
            sse::write_crlf_event(output, |output| write_json!(output, r#"{"candidates":[null]}"#))
        });
    }

    fn decode_body(&self, body: &str) -> Result<DecodedReply, ReplyError> {
        decode_response::decode_chunks([body])
    }

    fn decode_stream(&self, events: &[Event]) -> Result<DecodedReply, ReplyError> {
        decode_response::decode_chunks(events.iter().map(|event| event.data.as_str()))
    }

    fn is_final_event(&self, event: &Event) -> bool {
        self.decode_body(&event.data).is_ok()
    }
}

fn handle_count_tokens(head: &RequestHead, body: &str) -> Result<Vec<u8>, HttpError> {
    let request = Gemini.decode_request(head, body, &ValidationRules::NONE)?;
    Ok(json_bytes!(r#"{"totalTokens":"#, request.count_tokens(), "}"))
}

/// Returns `MODEL` and `ACTION` from a path that ends in `/models/MODEL:ACTION`.
fn parse_model_and_action<'a>(head: &RequestHead<'a>) -> Option<(&'a str, &'a str)> {
    head.get_path_model()?.rsplit_once(':')
}
