//! Builds a [`Response`] from the chunks of an upstream's response.

use std::time::Instant;

use axum::http::{HeaderMap, StatusCode, header};
use keyless_protocol::framing::{Event, EventSplitter, Framing};

use crate::response::JSON;
use crate::tape::format::{Body, Response, STORED_HEADERS};

const MAX_RESPONSE_BYTES: usize = 15 << 20;

/// A response that is being received.
pub(crate) struct ResponseCapture {
    /// Has the events so far if the response is an event stream, and an empty body otherwise.
    pub response: Response,
    bytes: Vec<u8>,
    framing: &'static dyn Framing,
    splitter: EventSplitter,
    /// The time of the request or of the last event. `None` if delays are not recorded.
    last_event_time: Option<Instant>,
}

impl ResponseCapture {
    /// `expects_stream` applies if `headers` has no content type.
    pub fn new(
        status: StatusCode,
        headers: &HeaderMap,
        framing: &'static dyn Framing,
        expects_stream: bool,
        request_time: Option<Instant>,
    ) -> Self {
        let content_type = headers.get(header::CONTENT_TYPE).and_then(|value| value.to_str().ok());
        let is_stream = status.is_success()
            && content_type.map_or(expects_stream, |name| name.starts_with(framing.get_content_type()));
        let is_default_type = is_stream || content_type.is_some_and(|name| name.split(';').next() == Some(JSON));
        let names = STORED_HEADERS.iter().filter(|&&name| name != "content-type" || !is_default_type);
        let headers = names.filter_map(|&name| Some((name.to_owned(), headers.get(name)?.to_str().ok()?.to_owned())));
        let body = if is_stream { Body::Events(Vec::new()) } else { Body::Text(String::new()) };
        let response = Response { status: status.as_u16(), headers: headers.collect(), body, pace: Vec::new() };
        Self {
            response,
            bytes: Vec::new(),
            framing,
            splitter: EventSplitter::new(framing),
            last_event_time: request_time,
        }
    }

    /// Whether the client can process the body before it ends.
    pub fn is_incremental(&self) -> bool {
        let has_other_type = self.response.has_success_status() && self.response.headers.contains_key("content-type");
        has_other_type || matches!(self.response.body, Body::Events(_))
    }

    /// Adds `chunk`, and returns the events that it completes.
    pub fn push_chunk(&mut self, chunk: &[u8]) -> Result<&[Event], String> {
        if self.bytes.len() + chunk.len() > MAX_RESPONSE_BYTES {
            return Err(format!("the response is over the limit of {} MB", MAX_RESPONSE_BYTES >> 20));
        }
        self.bytes.extend_from_slice(chunk);
        let events = if matches!(self.response.body, Body::Events(_)) { self.splitter.push(chunk) } else { Vec::new() };
        Ok(self.append_events(events))
    }

    fn append_events(&mut self, new_events: impl IntoIterator<Item = Event>) -> &[Event] {
        let Body::Events(events) = &mut self.response.body else { return &[] };
        let start = events.len();
        events.extend(new_events.into_iter().filter(|event| !event.data.trim().is_empty()));
        if let Some(last_event_time) = &mut self.last_event_time {
            let delays = (start..events.len()).map(|_| std::mem::replace(last_event_time, Instant::now()).elapsed());
            self.response.pace.extend(delays.map(|delay| delay.as_millis() as u32));
        }
        &events[start..]
    }

    /// Returns the response after its last chunk.
    pub fn finish(mut self) -> Response {
        // Some providers omit the terminator of the last event.
        let last_event = self.splitter.finish();
        self.append_events(last_event);
        match &self.response.body {
            Body::Events(events) if !events.is_empty() && events.iter().all(Body::fits_event_line) => {
                return self.response;
            }
            Body::Events(_) => drop(
                self.response.headers.insert("content-type".to_owned(), self.framing.get_content_type().to_owned()),
            ),
            _ => {}
        }
        let body = String::from_utf8(self.bytes).map_or_else(|error| Body::Binary(error.into_bytes()), Body::Text);
        self.response.pace.extend(self.last_event_time.map(|time| time.elapsed().as_millis() as u32));
        Response { body, ..self.response }
    }
}
