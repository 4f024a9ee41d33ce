//! Maps a request's method, path and headers to a dialect and an endpoint.

use http::Method;

use super::lookup::strip_base_path;
use super::table::GOOGLE_KEY_HEADER;
use crate::dialect::chat::Chat;
use crate::dialect::gemini::Gemini;
use crate::dialect::messages::{self, Messages};
use crate::dialect::openrouter::OpenRouterChat;
use crate::dialect::responses::Responses;
use crate::dialect::{Dialect, Endpoint, RequestHead};

/// A dialect that may serve a request.
struct Candidate {
    dialect: &'static dyn Dialect,
    /// Whether a request comes from this dialect's clients, regardless of its endpoint. If set, the dialect serves
    /// only those clients' GET requests, because several dialects have `GET /models`.
    is_client_request: Option<fn(&RequestHead) -> bool>,
}

const MESSAGES: Candidate = Candidate {
    dialect: &Messages,
    is_client_request: Some(|head| {
        head.headers.contains_key(messages::VERSION_HEADER) || head.path.contains("/messages")
    }),
};
const GEMINI: Candidate = Candidate {
    dialect: &Gemini,
    is_client_request: Some(|head| head.path.starts_with("/v1beta") || head.headers.contains_key(GOOGLE_KEY_HEADER)),
};
const RESPONSES: Candidate = Candidate { dialect: &Responses, is_client_request: None };
const CHAT: Candidate = Candidate { dialect: &Chat, is_client_request: None };
const OPENROUTER_CHAT: Candidate = Candidate { dialect: &OpenRouterChat, is_client_request: None };

/// Returns the dialects that may serve `path`, in order of precedence.
fn list_candidates(path: &str) -> &'static [Candidate] {
    match path {
        "/api/v1/chat/completions" => &[OPENROUTER_CHAT],
        // Gemini's OpenAI-compatible API.
        _ if path.starts_with("/v1beta/openai/") => &[RESPONSES, CHAT],
        _ => &[MESSAGES, GEMINI, RESPONSES, CHAT],
    }
}

/// Returns the dialect and endpoint that serve `head`.
pub fn route_request(head: &RequestHead) -> Option<(&'static dyn Dialect, Endpoint)> {
    let endpoint_path = strip_base_path(head.path);
    list_candidates(head.path)
        .iter()
        .filter(|candidate| head.method != Method::GET || candidate.is_client_request.is_none_or(|test| test(head)))
        .find_map(|candidate| Some((candidate.dialect, candidate.dialect.find_endpoint(head, endpoint_path)?)))
        .or_else(|| route_telemetry(head).map(|endpoint| (detect_dialect(head), endpoint)))
}

/// Returns the dialect whose error format the client expects, for a request that has no route.
pub fn detect_dialect(head: &RequestHead) -> &'static dyn Dialect {
    let is_match = |candidate: &&Candidate| candidate.is_client_request.is_some_and(|test| test(head));
    list_candidates(head.path).iter().find(is_match).map_or(&Chat, |candidate| candidate.dialect)
}

/// Accepts and discards the traces that the OpenAI Agents SDK posts to a hard-coded URL by default.
fn route_telemetry(head: &RequestHead) -> Option<Endpoint> {
    let is_telemetry = head.method == Method::POST && head.path == "/v1/traces/ingest";
    is_telemetry.then_some(Endpoint::Auxiliary("telemetry", |_, _| Ok(b"{}".to_vec())))
}
