//! The stored form of a request: its bytes, its metadata and the state of its response.

use std::sync::{Arc, OnceLock};

use axum::http::Method;
use keyless_protocol::dialect::{DecodedReply, Dialect, RequestHead};
use keyless_protocol::model::{Block, Reply, Usage};
use parking_lot::Mutex;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::link::ConversationLink;
use crate::redact::{Credentials, Redaction, format_header_lines, redact_query};
use crate::tape::Miss;

/// The allocator's overhead for the parts of one record.
const OVERHEAD_BYTES: usize = 192;

/// One request in the journal.
#[derive(Debug)]
pub(crate) struct Record {
    pub id: u64,
    pub scope: Option<Arc<str>>,
    pub method: Method,
    pub path: String,
    /// Redacted.
    pub query: String,
    /// Redacted `name:value` lines. A `HeaderMap` would keep the connection's read buffer allocated.
    pub headers: Vec<u8>,
    /// As sent. `credentials` are replaced when an entry is built, which keeps the search off the request path.
    pub body: Vec<u8>,
    pub(super) credentials: Credentials,
    pub started_ms: f64,
    pub metadata: RequestMetadata,
    pub response: Mutex<ResponseState>,
    /// While recording, the upstream's reply after it is complete.
    pub upstream_reply: OnceLock<Box<DecodedReply>>,
}

/// The results of routing, matching and serving a request.
#[derive(Debug, Default)]
pub(crate) struct RequestMetadata {
    pub dialect: Option<&'static dyn Dialect>,
    /// The body with its stored history inlined, if the request continues a stored response.
    pub expanded_body: Option<String>,
    pub session: Option<String>,
    pub link: Option<ConversationLink>,
    pub side: Option<&'static str>,
    pub rule: Option<String>,
    pub turn: Option<u64>,
    pub attempt: Option<u64>,
    pub fault: Option<&'static str>,
    pub error: Option<String>,
    pub reply: Option<Reply>,
    /// Whether a fault ends the response before the reply's stop reason.
    pub is_unfinished: bool,
    pub usage: Option<Usage>,
    pub miss: Option<Box<Miss>>,
}

/// The part of a record that changes while the response is sent.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct ResponseState {
    /// `None` until the headers are sent.
    pub status: Option<u16>,
    pub outcome: Outcome,
    pub ended_ms: Option<f64>,
}

/// How a request ended.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    #[default]
    Pending,
    Completed,
    Fault,
    /// The connection closed before the response was complete.
    HungUp,
    Refused,
    Unscripted,
}

impl Record {
    /// Creates a pending record, and applies `redaction` to the headers and query of `head`.
    pub fn new(
        id: u64,
        scope: Option<Arc<str>>,
        head: &RequestHead,
        body: Vec<u8>,
        started_ms: f64,
        metadata: RequestMetadata,
        redaction: Redaction,
    ) -> Self {
        let mut credentials = Credentials::default();
        let headers = format_header_lines(head.headers, redaction, &mut credentials);
        if redaction == Redaction::On {
            credentials.add_query(head.query);
        }
        Self {
            id,
            scope,
            method: head.method.clone(),
            path: head.path.to_owned(),
            query: if redaction == Redaction::Off { head.query.to_owned() } else { redact_query(head.query) },
            headers,
            credentials,
            body,
            started_ms,
            metadata,
            response: Mutex::default(),
            upstream_reply: OnceLock::new(),
        }
    }

    /// Returns the approximate memory usage of the record.
    pub fn estimate_size_bytes(&self) -> usize {
        let RequestMetadata { expanded_body, session, rule, error, reply, .. } = &self.metadata;
        let text_sizes = [expanded_body, session, rule, error].into_iter().flatten().map(String::capacity);
        let block_sizes = reply.iter().flat_map(|reply| &reply.blocks).map(|block| {
            size_of::<Block>()
                + match block {
                    Block::Text(text) | Block::Reasoning(text) | Block::Refusal(text) => text.capacity(),
                    Block::Call(call) => call.name.len() + call.arguments.capacity(),
                }
        });
        let request_bytes = self.path.len()
            + self.query.len()
            + self.headers.capacity()
            + self.body.capacity()
            + self.credentials.count_bytes();
        let miss_bytes = self.metadata.miss.as_deref().map_or(0, Miss::estimate_size_bytes);
        size_of::<Self>() + OVERHEAD_BYTES + request_bytes + miss_bytes + text_sizes.chain(block_sizes).sum::<usize>()
    }
}
