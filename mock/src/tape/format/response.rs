//! A recorded response.

use std::collections::BTreeMap;

use axum::http::HeaderValue;
use keyless_protocol::dialect::{DecodedReply, Dialect, ReplyError};
use keyless_protocol::framing::{Event, Framing};

/// The only response headers that a tape stores: those that change what a client does next.
pub const STORED_HEADERS: &[&str] = &["content-type", "retry-after", "retry-after-ms", "x-should-retry"];

/// A response as the provider sent it, apart from redaction.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Response {
    pub status: u16,
    /// `content-type` is omitted if it is the default for `body`.
    pub headers: BTreeMap<String, String>,
    pub body: Body,
    /// The milliseconds before each event, or before a non-streaming body. Empty if not recorded.
    pub pace: Vec<u32>,
}

/// A response body.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Body {
    Text(String),
    Events(Vec<Event>),
    Binary(Vec<u8>),
}

impl Body {
    /// Formats each event as a line: its name, if it has one, then its data.
    pub fn format_event_lines(events: &[Event]) -> String {
        let format_line = |Event { name, data }: &Event| {
            let name = name.as_ref().map_or(String::new(), |name| format!("{name} "));
            format!("{name}{}\n", data.trim().replace('\n', " "))
        };
        events.iter().map(format_line).collect()
    }

    /// Parses the output of [`Self::format_event_lines`].
    pub fn parse_event_lines(lines: &str) -> Self {
        let parse_line = |line: &str| match line.split_once(' ').filter(|_| !line.starts_with(['{', '['])) {
            Some((name, data)) => Event { name: Some(name.to_owned()), data: data.to_owned() },
            None => Event { name: None, data: line.to_owned() },
        };
        Self::Events(lines.lines().map(str::trim).filter(|line| !line.is_empty()).map(parse_line).collect())
    }

    /// Whether [`Self::format_event_lines`] preserves `event`, apart from white space between JSON tokens.
    pub fn fits_event_line(event: &Event) -> bool {
        let is_word = |text: &str| !text.is_empty() && !text.contains(char::is_whitespace);
        let is_json = || {
            event.data.trim().starts_with(['{', '['])
                && serde_json::from_str::<serde::de::IgnoredAny>(&event.data).is_ok()
        };
        event.name.as_deref().is_none_or(|name| is_word(name) && !name.starts_with(['{', '[']))
            && (is_word(&event.data) || is_json())
    }

    /// Returns the text body, or the data of each event.
    pub fn list_documents_mut(&mut self) -> Vec<&mut String> {
        match self {
            Self::Text(body) => vec![body],
            Self::Events(events) => events.iter_mut().map(|event| &mut event.data).collect(),
            Self::Binary(_) => Vec::new(),
        }
    }

    /// Decodes the body as a model reply in `dialect`.
    pub fn decode(&self, dialect: &dyn Dialect) -> Result<DecodedReply, ReplyError> {
        match self {
            Self::Text(body) => dialect.decode_body(body),
            Self::Events(events) => dialect.decode_stream(events),
            Self::Binary(_) => Err(ReplyError::Malformed("the body is not UTF-8")),
        }
    }

    /// Returns the bytes that are sent to a client. Events are encoded with `framing`.
    pub fn to_bytes(&self, framing: &dyn Framing) -> Vec<u8> {
        match self {
            Self::Text(body) => body.clone().into(),
            Self::Events(events) => {
                let mut output = Vec::new();
                events.iter().for_each(|event| framing.encode_event(event, &mut output));
                output
            }
            Self::Binary(bytes) => bytes.clone(),
        }
    }
}

impl Response {
    /// Whether the status is 2xx.
    pub fn has_success_status(&self) -> bool {
        (200..300).contains(&self.status)
    }

    /// Whether the status is an error, or a 2xx body reports one.
    pub fn is_error(&self, dialect: &dyn Dialect) -> bool {
        !self.has_success_status() || matches!(self.body.decode(dialect), Err(ReplyError::Provider(_)))
    }

    /// Returns an error if a tape cannot store the status or a header.
    pub fn validate(&self) -> Result<(), String> {
        if !self.has_success_status() && !(400..600).contains(&self.status) {
            return Err(format!("a tape cannot contain the status {}", self.status));
        }
        let is_invalid = |(name, value): &(&String, &String)| {
            !STORED_HEADERS.contains(&name.as_str()) || HeaderValue::from_str(value).is_err()
        };
        match self.headers.iter().find(is_invalid) {
            Some((name, value)) => Err(format!("a tape cannot contain the header {name:?} with value {value:?}")),
            None => Ok(()),
        }
    }
}
