//! The in-memory form of a tape.

use std::collections::BTreeSet;
use std::ops::Range;

use indexmap::IndexSet;
use jiff::Timestamp;
use jiff::tz::Offset;
use keyless_protocol::dialect::Dialect;
use serde::{Deserialize, Serialize};

use super::item::RequestItem;
use super::matching::{Matching, Values};
use super::response::Response;

/// The format version that is written. All earlier versions are read.
pub(super) const VERSION: u32 = 2;

/// Recorded exchanges, grouped by conversation and ordered within each.
#[derive(Debug, Default)]
pub struct Tape {
    pub(in crate::tape) header: Header,
    /// The distinct items of all requests.
    pub(in crate::tape) items: IndexSet<RequestItem>,
    pub(in crate::tape) entries: Vec<Entry>,
}

/// The first document of a tape file.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(in crate::tape) struct Header {
    pub keyless_tape: u32,
    pub stamp: BTreeSet<String>,
    pub values: Values,
    /// The `values` of earlier recordings whose entries were kept.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub earlier_values: Vec<Values>,
    #[serde(default, skip_serializing_if = "Matching::is_default")]
    pub matching: Matching,
}

/// One request and its response.
#[derive(Clone, Debug)]
pub(in crate::tape) struct Entry {
    /// `CONVERSATION/N`. It is never used as a path.
    pub name: String,
    /// Whether it was recorded in format 1, which has no [`RequestItem::Field`] and no `recorded_at`.
    pub is_format_1: bool,
    /// The provider or gateway that the client addressed, if the request identified one.
    pub provider: Option<String>,
    pub dialect: &'static dyn Dialect,
    pub stream: bool,
    pub side: Option<String>,
    /// Set if the request contains a date.
    pub recorded_at: Option<LocalTime>,
    /// Indexes into [`Tape::items`].
    pub request: Vec<u32>,
    pub dependencies: ReplayDependencies,
    pub response: Response,
}

/// An instant, and the local UTC offset at that instant.
#[derive(Clone, Copy, Debug)]
pub(in crate::tape) struct LocalTime {
    pub timestamp: Timestamp,
    pub offset: Offset,
}

/// The names of the entries that an entry's response waits for.
#[derive(Clone, Debug, Default)]
pub(in crate::tape) struct ReplayDependencies {
    pub after_request: Vec<String>,
    pub after_reply: Vec<String>,
}

impl Header {
    /// Creates a header with the current format version.
    pub fn new(stamp: BTreeSet<String>, values: Values, matching: Matching) -> Self {
        Self { keyless_tape: VERSION, stamp, values, earlier_values: Vec::new(), matching }
    }

    /// Returns `values`, then `earlier_values`.
    pub fn list_values(&self) -> Vec<&Values> {
        [&self.values].into_iter().chain(&self.earlier_values).collect()
    }
}

impl Entry {
    /// Returns the part of `name` before the entry's number.
    pub fn get_conversation_name(&self) -> &str {
        self.name.rsplit_once('/').map_or(&self.name, |(conversation, _)| conversation)
    }
}

impl LocalTime {
    /// Returns the current time in the system's time zone.
    pub fn now() -> Self {
        let now = jiff::ZonedDateTime::now();
        Self { timestamp: now.timestamp(), offset: now.offset() }
    }
}

impl ReplayDependencies {
    /// Returns the names of all dependencies.
    pub fn iter_names(&self) -> impl Iterator<Item = &String> {
        self.after_request.iter().chain(&self.after_reply)
    }
}

impl Tape {
    /// Returns the names and versions of the clients that recorded the tape.
    pub fn format_client_versions(&self) -> String {
        self.header.stamp.iter().map(String::as_str).collect::<Vec<_>>().join(", ")
    }

    /// Returns `1 entry` or `N entries`.
    pub fn format_entry_count(&self) -> String {
        format!("{} {}", self.entries.len(), if self.entries.len() == 1 { "entry" } else { "entries" })
    }

    /// Returns the request items of `entry`.
    pub(in crate::tape) fn iter_items<'t>(
        &'t self,
        entry: &'t Entry,
    ) -> impl DoubleEndedIterator<Item = &'t RequestItem> + Clone {
        entry.request.iter().map(|&index| &self.items[index as usize])
    }

    /// Returns the user's latest text in `entry`. A harness's context beside it is tagged or longer.
    pub(in crate::tape) fn find_prompt<'t>(&'t self, entry: &'t Entry) -> Option<&'t str> {
        let items = self.iter_items(entry).rev().skip_while(|item| !matches!(item, RequestItem::User(_)));
        let texts = items.take_while(|item| !item.is_model_output()).filter_map(|item| match item {
            RequestItem::User(text) => Some(text.trim()).filter(|text| !text.is_empty()),
            _ => None,
        });
        texts.min_by_key(|text| (text.starts_with('<'), text.len()))
    }

    /// Adds `item` to `items` unless it is present, and returns its index.
    pub(in crate::tape) fn intern_item(&mut self, item: RequestItem) -> u32 {
        self.items.insert_full(item).0 as u32
    }

    /// Returns the entry indexes of each conversation. A request with no earlier model output starts a conversation
    /// unless it retries a failed one, so two tests with the same prompt have separate conversations.
    pub(in crate::tape) fn list_conversations(&self) -> Vec<Range<usize>> {
        let is_continuation = |previous: &Entry, entry: &Entry| {
            let is_retry = entry.request == previous.request && previous.response.is_error(previous.dialect);
            let has_history = |item: &RequestItem| item.is_model_output() || matches!(item, RequestItem::Stored(_));
            previous.get_conversation_name() == entry.get_conversation_name()
                && (is_retry || self.iter_items(entry).any(has_history))
        };
        let mut start = 0;
        let to_range = |entries: &[Entry]| {
            start += entries.len();
            start - entries.len()..start
        };
        self.entries.chunk_by(is_continuation).map(to_range).collect()
    }
}
