//! The trait that each dialect implements.

use std::fmt::Debug;

use super::decoded_reply::{DecodedReply, ReplyError};
use super::head::RequestHead;
use super::store::ResponseStore;
use super::validation::ValidationRules;
use crate::framing::{Event, Framing};
use crate::model::{Frames, HttpError, ReplyContext, Request};

/// The only model that the model endpoints list. Requests may name any model.
pub(super) const LISTED_MODEL: &str = "mock-model";

/// Returns the JSON response body for a request's head and body.
pub type AuxiliaryHandler = fn(&RequestHead, &str) -> Result<Vec<u8>, HttpError>;

/// The operation that a request is routed to.
#[derive(Clone, Copy, Debug)]
pub enum Endpoint {
    /// Generates a model reply.
    Generate,
    /// An operation that needs no script, such as listing models. The name is the journal entry's `side`.
    Auxiliary(&'static str, AuxiliaryHandler),
}

/// Returns the auxiliary endpoint `name`, as the result of [`Dialect::find_endpoint`].
pub(super) fn route_auxiliary(name: &'static str, handler: AuxiliaryHandler) -> Option<Endpoint> {
    Some(Endpoint::Auxiliary(name, handler))
}

/// Converts between one API's JSON and the types of [`crate::model`].
pub trait Dialect: Debug + Sync {
    /// Returns `chat`, `messages`, `responses` or `gemini`.
    fn get_name(&self) -> &'static str;

    /// Returns the framing of streaming responses.
    fn get_framing(&self) -> &'static dyn Framing;

    /// Whether a tool result in a request can be marked as an error.
    fn has_result_error_flag(&self) -> bool {
        false
    }

    /// Returns the endpoint for `head`. `endpoint_path` is its path without the provider's base path.
    fn find_endpoint(&self, head: &RequestHead, endpoint_path: &str) -> Option<Endpoint>;

    /// If `body` refers to a stored response, returns the same request with that history inlined, to be passed to
    /// the request decoder.
    fn expand_stored_history(&self, _body: &str, _store: &ResponseStore) -> Result<Option<String>, HttpError> {
        Ok(None)
    }

    /// Parses `body` in one pass. Returns an error if it violates an enabled validation rule.
    fn decode_request<'a>(
        &self,
        head: &RequestHead<'a>,
        body: &'a str,
        rules: &ValidationRules,
    ) -> Result<Request<'a>, HttpError>;

    /// Stores the items that a later request can refer to. Called for each reply that is served without truncation.
    fn store_response(&self, _request: &Request, _context: &ReplyContext, _store: &ResponseStore) {}

    /// Encodes the JSON body of a non-streaming response.
    fn encode_body(&self, request: &Request, context: &ReplyContext) -> Vec<u8>;

    /// Encodes the body of a streaming response.
    fn encode_stream(&self, request: &Request, context: &ReplyContext) -> Frames;

    /// Returns the status and JSON body for `error`. A dialect may override `error.status` for an error kind.
    fn encode_error(&self, error: &HttpError, request_id: &str) -> (u16, Vec<u8>);

    /// Appends `error` to the truncated stream `frames`.
    fn encode_stream_error(&self, error: &HttpError, context: &ReplyContext, frames: &mut Frames);

    /// Appends an event that is valid JSON but violates the dialect's schema.
    fn encode_malformed_event(&self, frames: &mut Frames);

    /// Returns the name of the response header that contains the request id.
    fn get_request_id_header(&self) -> &'static str {
        "x-request-id"
    }

    /// Decodes a non-streaming response body. Omits blocks that [`crate::model::Block`] cannot represent, such as
    /// hosted tool calls.
    fn decode_body(&self, body: &str) -> Result<DecodedReply, ReplyError>;

    /// Decodes a streaming response. Returns an error if `events` contains no stop reason.
    fn decode_stream(&self, events: &[Event]) -> Result<DecodedReply, ReplyError>;

    /// Whether `event` is the last event of a successful stream.
    fn is_final_event(&self, event: &Event) -> bool;
}
