//! An HTTP response as plain data: its bytes, its delays and how it terminates.

use std::num::NonZeroUsize;
use std::time::Duration;

use axum::http::{HeaderMap, HeaderValue, header};
use bytes::Bytes;

/// The content type of JSON.
pub(crate) const JSON: &str = "application/json";

/// A response for the server to send.
#[derive(Debug)]
pub(crate) struct ResponsePlan {
    pub status: u16,
    pub headers: HeaderMap,
    pub body: Bytes,
    /// The delay before the headers.
    pub delay: Duration,
    /// Sorted by offset.
    pub pauses: Vec<Pause>,
    /// The maximum size of one write.
    pub split_bytes: Option<NonZeroUsize>,
    pub termination: Termination,
}

/// A delay before the byte at `offset` in the body.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Pause {
    pub offset: usize,
    pub duration: Duration,
}

/// How a response ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Termination {
    /// The body ends normally.
    Finish,
    /// A TCP reset, with this delay after the body has been sent.
    Reset(Duration),
    /// A TCP reset instead of the response.
    ResetBeforeHeaders,
    /// The body never ends.
    Stall,
}

impl ResponsePlan {
    /// Creates a response with no delay that is sent in one write.
    pub fn new(status: u16, content_type: &'static str, body: Vec<u8>) -> Self {
        let mut headers = HeaderMap::with_capacity(4);
        headers.insert(header::CONTENT_TYPE, HeaderValue::from_static(content_type));
        Self {
            status,
            headers,
            body: body.into(),
            delay: Duration::ZERO,
            pauses: Vec::new(),
            split_bytes: None,
            termination: Termination::Finish,
        }
    }
}
