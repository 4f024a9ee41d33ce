//! Parses and formats a tape's text: a YAML document for the header, then one for each entry.

use std::collections::{BTreeMap, HashMap};

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD as BASE64;
use jiff::fmt::temporal::Pieces;
use keyless_config::yaml::{self, FileError};
use keyless_protocol::dialect;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::emit;
use super::item::RequestItem;
use super::model::{Entry, LocalTime, ReplayDependencies, Tape, VERSION};
use super::response::{Body, Response};

const MAX_ENTRY_COUNT: usize = 100_000;
/// Over all requests, with `same` references expanded.
const MAX_ITEM_COUNT: usize = 20_000_000;
const DOCUMENT_SEPARATOR: &str = "---";

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct SerializedEntry {
    name: String,
    /// Set if the entry was recorded in an earlier format than the header's.
    #[serde(skip_serializing_if = "Option::is_none")]
    format: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    provider: Option<String>,
    dialect: String,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    stream: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    side: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    recorded_at: Option<String>,
    request: Vec<SerializedItem>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    after_request: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    after_reply: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    status: Option<u16>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    headers: BTreeMap<String, String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    body: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    body_base64: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    events: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pace: Vec<u32>,
}

#[derive(Serialize, Deserialize)]
#[serde(untagged, deny_unknown_fields, expecting = "expected `same: [ENTRY, FIRST, LAST]` or a request item")]
enum SerializedItem {
    /// An earlier entry's name, and an inclusive 1-based range of its items.
    Same {
        same: (String, usize, usize),
    },
    Item(RequestItem),
}

impl Tape {
    /// Parses a tape's `text`. `name` identifies the file in errors.
    pub fn parse(name: &str, text: &str) -> Result<Self, FileError> {
        #[derive(Deserialize)]
        struct Version {
            keyless_tape: u32,
        }

        let mut documents = split_documents(name, text);
        let header = documents.next().ok_or_else(|| FileError::without_location(name, "the tape is empty"))?;
        let Version { keyless_tape: version } = header.parse()?;
        if !(1..=VERSION).contains(&version) {
            let message = format!("the tape has format {version}, and this mock reads formats 1 to {VERSION}");
            return Err(header.build_error(message));
        }
        let mut tape = Self { header: header.parse()?, ..Self::default() };
        let (mut index_by_name, mut remaining_items) = (HashMap::new(), MAX_ITEM_COUNT);
        for document in documents {
            if tape.entries.len() == MAX_ENTRY_COUNT {
                return Err(document.build_error(format!("the tape is over the limit of {MAX_ENTRY_COUNT} entries")));
            }
            let entry = tape.resolve_entry(document.parse()?, &index_by_name, remaining_items);
            let entry = entry.map_err(|reason| document.build_error(reason))?;
            remaining_items -= entry.request.len();
            if index_by_name.insert(entry.name.clone(), tape.entries.len()).is_some() {
                return Err(document.build_error(format!("two entries are named `{}`", entry.name)));
            }
            tape.entries.push(entry);
        }
        for entry in &tape.entries {
            if let Some(missing) = entry.dependencies.iter_names().find(|name| !index_by_name.contains_key(*name)) {
                let message = format!("`{}` waits for {missing:?}, but no entry has that name", entry.name);
                return Err(FileError::without_location(name, message));
            }
        }
        match tape.entries.is_empty() {
            true => Err(FileError::without_location(name, "the tape has no entries")),
            false => Ok(tape),
        }
    }

    fn resolve_entry(
        &mut self,
        entry: SerializedEntry,
        index_by_name: &HashMap<String, usize>,
        remaining_items: usize,
    ) -> Result<Entry, String> {
        let SerializedEntry { name, provider, stream, side, after_request, after_reply, headers, pace, .. } = entry;
        if name.contains(char::is_control) {
            return Err("an entry's name cannot have control characters".to_owned());
        }
        let dialect =
            dialect::find_by_name(&entry.dialect).ok_or_else(|| format!("unknown dialect {:?}", entry.dialect))?;
        let mut request = Vec::new();
        for item in entry.request {
            match item {
                SerializedItem::Item(item) => request.push(self.intern_item(item)),
                SerializedItem::Same { same: (source, first, last) } => {
                    let index =
                        index_by_name.get(&source).ok_or_else(|| format!("no earlier entry is named {source:?}"))?;
                    let items = self.entries[*index].request.get(first.wrapping_sub(1)..last);
                    request.extend(items.ok_or_else(|| format!("`{source}` has no items {first} to {last}"))?);
                }
            }
            if request.len() > remaining_items {
                return Err(format!("the tape's requests are over the limit of {MAX_ITEM_COUNT} items in total"));
            }
        }
        let body = match (entry.body, entry.events, entry.body_base64) {
            (Some(body), None, None) => Body::Text(body),
            (None, Some(lines), None) => Body::parse_event_lines(&lines),
            (None, None, Some(text)) => {
                Body::Binary(BASE64.decode(text).map_err(|error| format!("`body_base64` is invalid: {error}"))?)
            }
            _ => return Err("an entry needs exactly one of `body`, `events` and `body_base64`".to_owned()),
        };
        let response = Response { status: entry.status.unwrap_or(200), headers, body, pace };
        response.validate()?;
        Ok(Entry {
            name,
            is_format_1: entry.format.unwrap_or(self.header.keyless_tape) == 1,
            provider,
            dialect,
            stream,
            side,
            recorded_at: entry.recorded_at.as_deref().map(parse_local_time).transpose()?,
            request,
            dependencies: ReplayDependencies { after_request, after_reply },
            response,
        })
    }

    /// Formats the tape. Each item is written once; a later request refers to the last entry that contained it.
    pub(in crate::tape) fn to_text(&self) -> String {
        let mut text = emit::format_document(&self.header);
        let mut last_positions: Vec<Option<(usize, usize)>> = vec![None; self.items.len()];
        for (entry_index, entry) in self.entries.iter().enumerate() {
            let (mut request, mut remaining) = (Vec::new(), entry.request.as_slice());
            while let Some(&item_index) = remaining.first() {
                let (item, count) = match last_positions[item_index as usize] {
                    Some((source_index, start)) => {
                        let source = &self.entries[source_index];
                        let pairs = source.request[start..].iter().zip(remaining);
                        let count = pairs.take_while(|(old, new)| old == new).count();
                        (SerializedItem::Same { same: (source.name.clone(), start + 1, start + count) }, count)
                    }
                    None => (SerializedItem::Item(self.items[item_index as usize].clone()), 1),
                };
                request.push(item);
                remaining = &remaining[count..];
            }
            for (position, &item_index) in entry.request.iter().enumerate().rev() {
                last_positions[item_index as usize] = Some((entry_index, position));
            }
            text.extend([DOCUMENT_SEPARATOR, "\n", &emit::format_document(&SerializedEntry::new(entry, request))]);
        }
        text
    }
}

fn parse_local_time(text: &str) -> Result<LocalTime, String> {
    let offset = Pieces::parse(text).ok().and_then(|parsed| parsed.to_numeric_offset());
    let time = text.parse().ok().zip(offset).map(|(timestamp, offset)| LocalTime { timestamp, offset });
    time.ok_or_else(|| format!("`recorded_at` must be an RFC 3339 timestamp, found {text:?}"))
}

impl SerializedEntry {
    fn new(entry: &Entry, request: Vec<SerializedItem>) -> Self {
        let Response { status, headers, body, pace } = &entry.response;
        let (body, events, body_base64) = match body {
            Body::Text(body) => (Some(body.clone()), None, None),
            Body::Events(events) => (None, Some(Body::format_event_lines(events)), None),
            Body::Binary(bytes) => (None, None, Some(BASE64.encode(bytes))),
        };
        let format_time = |time: LocalTime| format!("{:.0}", time.timestamp.display_with_offset(time.offset));
        Self {
            name: entry.name.clone(),
            format: entry.is_format_1.then_some(1),
            provider: entry.provider.clone(),
            dialect: entry.dialect.get_name().to_owned(),
            stream: entry.stream,
            side: entry.side.clone(),
            recorded_at: entry.recorded_at.map(format_time),
            request,
            after_request: entry.dependencies.after_request.clone(),
            after_reply: entry.dependencies.after_reply.clone(),
            status: Some(*status).filter(|&status| status != 200),
            headers: headers.clone(),
            body,
            body_base64,
            events,
            pace: pace.clone(),
        }
    }
}

/// One YAML document of a file. Documents are parsed separately, so the YAML limits apply to each.
struct Document<'a> {
    file_name: &'a str,
    file_text: &'a str,
    line_offset: usize,
    text: &'a str,
}

impl Document<'_> {
    fn parse<T: DeserializeOwned>(&self) -> Result<T, FileError> {
        // The second parse only corrects the error's line number.
        yaml::parse(self.file_name, self.text)
            .or_else(|_| yaml::parse(self.file_name, &("\n".repeat(self.line_offset) + self.text)))
    }

    fn build_error(&self, message: String) -> FileError {
        FileError::with_location(self.file_name, self.file_text, self.line_offset as u64 + 1, 1, message)
    }
}

fn split_documents<'a>(file_name: &'a str, file_text: &'a str) -> impl Iterator<Item = Document<'a>> {
    let file_text = file_text.trim_start_matches('\u{feff}');
    let (mut lines, mut offset) = (file_text.split_inclusive('\n').enumerate().peekable(), 0);
    let documents = std::iter::from_fn(move || {
        let (start, line_offset) = (offset, lines.peek()?.0);
        let mut end = start;
        for (_, line) in lines.by_ref() {
            offset += line.len();
            if line.trim_end() == DOCUMENT_SEPARATOR {
                break;
            }
            end = offset;
        }
        Some(Document { file_name, file_text, line_offset, text: &file_text[start..end] })
    });
    documents.filter(|document| !document.text.trim().is_empty())
}
