//! Describes how a request differs from the nearest entry of the tape.

use std::sync::Arc;
use std::time::Duration;

use indexmap::IndexMap;
use serde::Serialize;
use similar::{DiffOp, TextDiff};

use crate::tape::format::{Entry, RequestItem, Tape};
use crate::tape::normalize::digest::{self, Digest, PlaceholderNumbering};
use crate::tape::normalize::{LiveRequest, Normalizer, RequestItemRef, TapeIndex};

const MAX_DIFF_LINES_PER_SIDE: usize = 3;
const MAX_LINE_CHARS: usize = 200;
const CONTEXT_CHARS: usize = 60;
const DIFF_TIMEOUT: Duration = Duration::from_secs(1);
const MAX_STORED_CHARS: usize = 100_000;

/// A request that matches no entry of the tape.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, schemars::JsonSchema)]
pub struct Miss {
    /// The name of the most similar entry, if the tape has one of the same kind.
    pub nearest: Option<String>,
    /// The differences. Lines that start with `-` are from the tape, and lines with `+` from the request.
    pub summary: Vec<String>,
    /// The first item that differs, as recorded and as received, with placeholders.
    pub recorded: String,
    pub received: String,
}

/// A tape, and a request that missed with its redacted items and their digests.
#[derive(Clone, Copy)]
pub(super) struct Comparison<'a> {
    pub tape: &'a Tape,
    pub index: &'a TapeIndex,
    pub request: &'a LiveRequest<'a>,
    pub items: &'a [RequestItem],
    pub digests: &'a [Arc<Digest>],
}

/// An item with its normalized text.
struct FormattedItem<'a> {
    item: &'a RequestItem,
    text: String,
    message_index: Option<usize>,
}

impl FormattedItem<'_> {
    fn get_title(&self) -> &str {
        self.text.lines().next().unwrap_or_default()
    }

    fn get_content(&self) -> &str {
        self.text.split_once('\n').unwrap_or_default().1
    }
}

impl Miss {
    /// Describes how the request in `comparison` differs from the entry `nearest`.
    pub(super) fn new(
        comparison: &Comparison,
        nearest: Option<&Entry>,
        live_normalizer: &Normalizer,
        client: &str,
    ) -> Self {
        let Comparison { tape, request, .. } = comparison;
        let mut miss = Self { nearest: nearest.map(|entry| entry.name.clone()), ..Self::default() };
        match nearest {
            Some(entry) => miss.compare_with_entry(comparison, entry, live_normalizer),
            None => {
                let side = request.side.map_or(String::new(), |side| format!(" {side}"));
                miss.summary.push(match comparison.items.first() {
                    Some(RequestItem::Endpoint(line)) => format!("the tape has no request `{line}`"),
                    _ => format!("the tape has no{side} request in the {} dialect", request.dialect.get_name()),
                });
            }
        }
        if !tape.header.stamp.contains(client) {
            let versions = tape.format_client_versions();
            miss.summary.push(format!("the client is {client}, and the tape was recorded with {versions}"));
        }
        // The lines contain request text, which must not send control sequences to a terminal.
        miss.summary.iter_mut().for_each(|line| *line = line.replace(char::is_control, " "));
        miss
    }

    /// Describes a request whose matching entries, the last of which is `name`, are all used.
    pub(super) fn from_exhausted_entry(name: &str) -> Self {
        let line = "the request is on the tape, but was sent more often than it was recorded (--repeat allows that)";
        Self { nearest: Some(name.to_owned()), summary: vec![line.to_owned()], ..Self::default() }
    }

    /// Returns the error message for the client.
    pub(crate) fn format_message(&self) -> String {
        let nearest = self.nearest.as_ref().map_or(String::new(), |name| format!(" (nearest entry `{name}`)"));
        format!("mock: tape miss{nearest}: {}", self.summary.join("\n  "))
    }

    /// Returns the approximate memory usage of the miss.
    pub(crate) fn estimate_size_bytes(&self) -> usize {
        self.recorded.len() + self.received.len() + self.summary.iter().map(String::len).sum::<usize>()
    }

    fn compare_with_entry(&mut self, comparison: &Comparison, entry: &Entry, live_normalizer: &Normalizer) {
        let Comparison { tape, index, request, items, digests } = comparison;
        if entry.stream != request.stream {
            let [recorded, live] =
                [entry.stream, request.stream].map(|stream| if stream { "streaming" } else { "non-streaming" });
            self.summary.push(format!("the request is {live}, and the recorded one is {recorded}"));
        }
        if let Some((recorded, live)) =
            entry.provider.as_deref().zip(request.get_provider_name()).filter(|(left, right)| left != right)
        {
            self.add_difference("the provider differs".to_owned(), recorded, live);
        }
        let is_compared = |&index: &usize| !(entry.is_format_1 && items[index].is_field());
        let live_indexes = (0..items.len()).filter(is_compared);
        let live_items = live_indexes.clone().map(|index| match request.items[index] {
            RequestItemRef::Part { message_index, .. } => (&items[index], Some(message_index)),
            _ => (&items[index], None),
        });
        let recorded_items = format_items(tape.iter_items(entry).map(|item| (item, None)), &index.normalizer);
        self.compare_items(&recorded_items, &format_items(live_items, live_normalizer));
        if self.summary.is_empty() {
            match index.find_date_mismatch(entry, live_indexes.flat_map(|index| &digests[index].values)) {
                Some((recorded, live)) => {
                    self.add_difference("a date differs, and is not the current date".to_owned(), recorded, live)
                }
                None => self
                    .summary
                    .push("the request has a placeholder's name where the tape has a value, or the reverse".to_owned()),
            }
        }
    }

    fn compare_items(&mut self, old: &[FormattedItem], new: &[FormattedItem]) {
        let select = |predicate: fn(&RequestItem) -> bool| {
            [old, new].map(|items| items.iter().filter(|formatted| predicate(formatted.item)).collect::<Vec<_>>())
        };
        let initial_line_count = self.summary.len();
        // Tools come first, since a harness often adapts its system text to its tools.
        let [old, new] = select(|item| matches!(item, RequestItem::Tool { .. }));
        self.compare_tools(&old, &new);
        let texts = [
            ("model", select(|item| matches!(item, RequestItem::Model(_)))),
            ("reply format", select(|item| matches!(item, RequestItem::Format(_)))),
            ("system text", select(|item| matches!(item, RequestItem::System(_)))),
        ];
        for (title, sides) in texts {
            let [old, new] = sides.map(|items| items.into_iter().map(FormattedItem::get_content).collect::<Vec<_>>());
            if old != new {
                self.add_difference(format!("the {title} differs"), &old.join("\n"), &new.join("\n"));
            }
        }
        let [old, new] = select(RequestItem::is_history);
        self.compare_history(&old, &new);
        // Fields such as `tools[2]` change with the items above, so they are reported only if those are equal.
        if self.summary.len() == initial_line_count {
            let [old, new] = select(RequestItem::is_field);
            self.compare_fields(&old, &new);
        }
    }

    fn compare_tools(&mut self, old: &[&FormattedItem], new: &[&FormattedItem]) {
        let get_name = |tool: &&FormattedItem| tool.get_title().trim_start_matches("tool ").to_owned();
        let [old_names, new_names] = [old, new].map(|tools| tools.iter().map(get_name).collect::<Vec<_>>());
        let initial_line_count = self.summary.len();
        for (change, names, other_names) in [("removed", &old_names, &new_names), ("added", &new_names, &old_names)] {
            let names: Vec<_> = names.iter().filter(|name| !other_names.contains(name)).map(String::as_str).collect();
            self.summary.extend((!names.is_empty()).then(|| format!("tools {change}: {}", names.join(", "))));
        }
        if old_names != new_names {
            self.store_texts(&old_names.join("\n"), &new_names.join("\n"));
            let is_reordered = self.summary.len() == initial_line_count;
            self.summary.extend(is_reordered.then(|| "the tools are in another order".to_owned()));
        }
        let mut pairs =
            old.iter().filter_map(|old| Some((old, new.iter().find(|new| new.get_title() == old.get_title())?)));
        if let Some((old, new)) = pairs.find(|(old, new)| old.text != new.text) {
            self.add_difference(format!("the {} differs", old.get_title()), old.get_content(), new.get_content());
        }
    }

    fn compare_history(&mut self, old: &[&FormattedItem], new: &[&FormattedItem]) {
        let common_count = old.iter().zip(new).take_while(|(old, new)| old.text == new.text).count();
        let format_location = |new: &FormattedItem| {
            let path = new.message_index.map_or("the request".to_owned(), |index| format!("messages[{index}]"));
            format!("{path} ({})", new.get_title())
        };
        let (old, new) = (old.get(common_count), new.get(common_count));
        let headline = match (old, new) {
            (None, None) => return,
            (Some(old), None) => format!("the history ends where the tape continues ({})", old.get_title()),
            (None, Some(new)) => format!("{} comes after the end of the recorded history", format_location(new)),
            (Some(old), Some(new)) if old.get_title() == new.get_title() => format!("{} differs", format_location(new)),
            (Some(old), Some(new)) => format!("{} is where the tape has: {}", format_location(new), old.get_title()),
        };
        self.add_difference(headline, old.map_or("", |old| old.get_content()), new.map_or("", |new| new.get_content()));
    }

    fn compare_fields(&mut self, old: &[&FormattedItem], new: &[&FormattedItem]) {
        let mut contents_by_title = IndexMap::<_, [String; 2]>::new();
        for (side, fields) in [old, new].into_iter().enumerate() {
            for field in fields {
                contents_by_title.entry(field.get_title()).or_default()[side] +=
                    field.get_content().trim_end_matches('\n');
            }
        }
        if let Some((title, [old, new])) = contents_by_title.iter().find(|(_, [old, new])| old != new) {
            self.add_difference(format!("the {title} differs"), old, new);
        }
    }

    fn add_difference(&mut self, headline: String, recorded: &str, received: &str) {
        self.summary.push(headline);
        self.summary.extend(format_changed_lines(recorded, received));
        self.store_texts(recorded, received);
    }

    fn store_texts(&mut self, recorded: &str, received: &str) {
        if self.recorded.is_empty() && self.received.is_empty() {
            [self.recorded, self.received] =
                [recorded, received].map(|text| text.chars().take(MAX_STORED_CHARS).collect());
        }
    }
}

fn format_items<'a>(
    items: impl Iterator<Item = (&'a RequestItem, Option<usize>)>,
    normalizer: &Normalizer,
) -> Vec<FormattedItem<'a>> {
    let mut numbering = PlaceholderNumbering::default();
    let format_item = |(item, message_index)| FormattedItem {
        item,
        text: digest::format_normalized(item, normalizer, &mut numbering),
        message_index,
    };
    items.map(format_item).collect()
}

/// Returns the first lines that differ, truncated around the first difference.
fn format_changed_lines(recorded: &str, received: &str) -> Vec<String> {
    let [old, new] = [recorded, received].map(|text| text.split('\n').filter(|_| !text.is_empty()).collect::<Vec<_>>());
    let diff = TextDiff::configure().timeout(DIFF_TIMEOUT).diff_slices(&old, &new);
    let Some(change) = diff.ops().iter().find(|op| !matches!(op, DiffOp::Equal { .. })) else { return Vec::new() };
    let (old, new) = (&old[change.old_range()], &new[change.new_range()]);
    let count_common_chars =
        |(old, new): (&&str, &&str)| old.chars().zip(new.chars()).take_while(|(old, new)| old == new).count();
    let common_chars = old.first().zip(new.first()).map_or(0, count_common_chars);
    let format_lines = |sign: char, lines: &[&str]| -> Vec<String> {
        let format_line = |(index, line): (usize, &&str)| {
            let skipped_chars = if index == 0 { common_chars.saturating_sub(CONTEXT_CHARS) } else { 0 };
            let text: String = line.chars().skip(skipped_chars).take(MAX_LINE_CHARS).collect();
            let is_truncated = line.chars().nth(skipped_chars + MAX_LINE_CHARS).is_some();
            let [prefix, suffix] =
                [skipped_chars > 0, is_truncated].map(|is_omitted| if is_omitted { "…" } else { "" });
            format!("{sign} {prefix}{}{suffix}", text.replace('\r', "\\r"))
        };
        lines.iter().take(MAX_DIFF_LINES_PER_SIDE).enumerate().map(format_line).collect()
    };
    [format_lines('-', old), format_lines('+', new)].concat()
}
