//! A recorded response with slots for the live values of its placeholders.

use std::borrow::Cow;
use std::time::Duration;

use axum::http::{HeaderName, HeaderValue};
use bytes::Bytes;
use indexmap::IndexSet;
use keyless_protocol::dialect::DecodedReply;
use keyless_protocol::framing::{Framing, iter_frame_ends};
use keyless_protocol::model::Block;
use memchr::memmem;

use crate::response::{JSON, Pause, ResponsePlan};
use crate::tape::format::{Body, Entry, RequestItem, Response, Tape};
use crate::tape::normalize::rewrite::{escape_json, rewrite_texts};
use crate::tape::normalize::{Normalizer, TextSource};

/// Delimits a slot. U+FDD0 is a noncharacter, which Unicode reserves for internal use.
const SLOT_DELIMITER: &str = "\u{fdd0}keyless\u{fdd0}";

/// A response that is ready to be served with other placeholder values.
#[derive(Debug)]
pub(super) struct ResponseTemplate {
    /// The recorded value of each slot.
    pub values: IndexSet<String>,
    framing: &'static dyn Framing,
    recorded_body: Bytes,
    /// Empty if there are no slots.
    template: String,
    decoded: Option<DecodedReply>,
}

impl ResponseTemplate {
    /// Replaces the placeholder values in the response of `entry` with slots.
    pub fn new(tape: &Tape, entry: &Entry, normalizer: &Normalizer) -> Self {
        let (mut body, mut values) = (entry.response.body.clone(), IndexSet::new());
        rewrite_texts(
            body.list_documents_mut(),
            |text| normalizer.find_placeholders(text, TextSource::Model).into_iter().map(|value| value.range).collect(),
            |value, is_json| {
                let index = values.insert_full(value.to_owned()).0;
                format!("{SLOT_DELIMITER}{}{index}{SLOT_DELIMITER}", u8::from(is_json))
            },
        );
        let is_generation = matches!(tape.iter_items(entry).next(), Some(RequestItem::Model(_)));
        let framing = entry.dialect.get_framing();
        Self {
            framing,
            recorded_body: entry.response.body.to_bytes(framing).into(),
            template: if values.is_empty() {
                String::new()
            } else {
                String::from_utf8_lossy_owned(body.to_bytes(framing))
            },
            decoded: is_generation.then(|| body.decode(entry.dialect).ok()).flatten(),
            values,
        }
    }

    /// `live_values` has one value for each of [`Self::values`].
    pub fn build_response(&self, response: &Response, live_values: &[&str], is_paced: bool) -> ResponsePlan {
        let body = match self.values.iter().eq(live_values) {
            true => self.recorded_body.clone(),
            false => {
                substitute_values(&self.template, live_values, |is_json| 1 + usize::from(is_json)).into_owned().into()
            }
        };
        let is_stream = matches!(response.body, Body::Events(_));
        let mut plan = ResponsePlan::new(
            response.status,
            if is_stream { self.framing.get_content_type() } else { JSON },
            Vec::new(),
        );
        let parse_header = |(name, value): (&String, &String)| {
            Some((name.parse::<HeaderName>().ok()?, value.parse::<HeaderValue>().ok()?))
        };
        for (name, value) in response.headers.iter().filter_map(parse_header) {
            plan.headers.insert(name, value);
        }
        let mut delays = response.pace.iter().filter(|_| is_paced).map(|&ms| Duration::from_millis(ms.into()));
        if is_stream && is_paced {
            let event_offsets = std::iter::once(0).chain(iter_frame_ends(self.framing, &body));
            plan.pauses = event_offsets.zip(delays).map(|(offset, duration)| Pause { offset, duration }).collect();
        } else {
            plan.delay = delays.next().unwrap_or_default();
        }
        ResponsePlan { body, ..plan }
    }

    /// Returns the decoded reply for the journal, or `None` if the response is not a model reply.
    pub fn decode_reply(&self, live_values: &[&str]) -> Option<DecodedReply> {
        let mut decoded = self.decoded.clone()?;
        for block in decoded.reply.blocks.iter_mut().filter(|_| !live_values.is_empty()) {
            let (text, escape_count) = match block {
                Block::Text(text) | Block::Reasoning(text) | Block::Refusal(text) => (text, 0),
                Block::Call(call) => (&mut call.arguments, usize::from(!call.custom)),
            };
            if let Cow::Owned(substituted) = substitute_values(text, live_values, |_| escape_count) {
                *text = substituted;
            }
        }
        Some(decoded)
    }
}

/// `count_escapes` returns the number of JSON strings around a slot, given whether it was found in JSON text.
fn substitute_values<'t>(text: &'t str, values: &[&str], count_escapes: impl Fn(bool) -> usize) -> Cow<'t, str> {
    let (mut output, mut offset) = (String::new(), 0);
    let mut delimiters = memmem::find_iter(text.as_bytes(), SLOT_DELIMITER);
    while let (Some(start), Some(end)) = (delimiters.next(), delimiters.next()) {
        let slot = text[start + SLOT_DELIMITER.len()..end].split_at_checked(1);
        let Some((is_json, value)) =
            slot.and_then(|(flag, index)| Some((flag == "1", values.get(index.parse::<usize>().ok()?)?)))
        else {
            continue;
        };
        let value = (0..count_escapes(is_json)).fold((*value).to_owned(), |value, _| escape_json(&value));
        output.extend([&text[offset..start], &value]);
        offset = end + SLOT_DELIMITER.len();
    }
    if offset == 0 { Cow::Borrowed(text) } else { Cow::Owned(output + &text[offset..]) }
}
