//! Hashes a request item with placeholders in it, and combines the hashes into a request's key.

use std::collections::HashMap;
use std::sync::Arc;

use keyless_protocol::json::tree::{Children, Node};
use xxhash_rust::xxh3::{xxh3_64, xxh3_128};

use super::dates::has_current_date_label;
use super::hash::chain_hash;
use super::normalizer::Normalizer;
use super::patterns::TextSource;
use crate::tape::format::RequestItem;

/// The value that a placeholder replaced, and how it is compared.
#[derive(Clone, Debug)]
pub struct PlaceholderValue {
    pub value: Box<str>,
    pub kind: ValueKind,
}

/// How a placeholder's value is compared.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ValueKind {
    Any,
    /// Compared by order of first appearance. Contains the hash of the label and value.
    Numbered(u64),
    /// Compared literally unless it is the current date.
    Date {
        is_labelled_current: bool,
    },
}

/// The hash of a normalized item, and the values of its placeholders.
#[derive(Debug)]
pub struct Digest {
    pub hash: u128,
    pub values: Box<[PlaceholderValue]>,
}

/// Numbers distinct values in order of first appearance.
#[derive(Default)]
pub struct PlaceholderNumbering(HashMap<u64, usize>);

impl PlaceholderNumbering {
    fn get_number(&mut self, value_hash: u64) -> usize {
        let next_number = self.0.len() + 1;
        *self.0.entry(value_hash).or_insert(next_number)
    }
}

impl Digest {
    /// Normalizes and hashes `item`.
    pub fn new(item: &RequestItem, normalizer: &Normalizer) -> Self {
        let writer = ItemWriter::write_item(item, normalizer, None);
        Self { hash: chain_hash(xxh3_128(writer.text.as_bytes()), &writer.offsets), values: writer.values.into() }
    }

    /// Returns the approximate memory usage of the digest in a cache.
    pub fn estimate_size_bytes(&self) -> usize {
        128 + self.values.iter().map(|value| size_of::<PlaceholderValue>() + value.value.len()).sum::<usize>()
    }
}

/// Formats `item` as it is compared. The first line names its kind.
pub fn format_normalized(item: &RequestItem, normalizer: &Normalizer, numbering: &mut PlaceholderNumbering) -> String {
    ItemWriter::write_item(item, normalizer, Some(numbering)).text
}

/// Returns a key that is equal for requests that differ only in placeholder values.
pub fn compute_key<'d>(dialect: &str, stream: bool, digests: impl Iterator<Item = &'d Arc<Digest>>) -> u128 {
    let mut bytes = Vec::with_capacity(32 * digests.size_hint().1.unwrap_or(0) + 16);
    let mut numbering = PlaceholderNumbering::default();
    bytes.extend(dialect.bytes().chain([u8::from(stream)]));
    for digest in digests {
        bytes.extend(digest.hash.to_le_bytes());
        for value in &digest.values {
            if let ValueKind::Numbered(value_hash) = value.kind {
                bytes.extend(numbering.get_number(value_hash).to_le_bytes());
            }
        }
    }
    xxh3_128(&bytes)
}

/// Writes an item as text, with a placeholder for each volatile value.
struct ItemWriter<'a> {
    normalizer: &'a Normalizer,
    numbering: Option<&'a mut PlaceholderNumbering>,
    source: TextSource,
    text: String,
    values: Vec<PlaceholderValue>,
    /// The offsets of placeholders and string ends, which distinguish them from text that looks the same.
    offsets: Vec<u8>,
}

impl<'a> ItemWriter<'a> {
    fn write_item(
        item: &RequestItem,
        normalizer: &'a Normalizer,
        numbering: Option<&'a mut PlaceholderNumbering>,
    ) -> Self {
        use RequestItem as Item;
        let source = match item {
            Item::System(_) | Item::Reminder(_) | Item::Tool { .. } => TextSource::System,
            Item::Field { name, .. } if name.starts_with("tools") => TextSource::System,
            Item::Result { .. } => TextSource::ToolResult,
            _ if item.is_model_output() => TextSource::Model,
            _ => TextSource::User,
        };
        let mut writer =
            Self { normalizer, numbering, source, text: String::new(), values: Vec::new(), offsets: Vec::new() };
        match item {
            Item::Model(name) => writer.text = format!("model\n{name}"),
            Item::Stored(id) => writer.text = format!("stored history\n{id}"),
            Item::Endpoint(path) => writer.text = format!("endpoint\n{path}"),
            Item::Format(text) => writer.write_title("reply format").write_json_or_text(text),
            Item::Body(text) => writer.write_title("body").write_json_or_text(text),
            Item::System(text) => writer.write_title("system text").write_text(text),
            Item::User(text) => writer.write_title("user text").write_text(text),
            Item::Reminder(text) => writer.write_title("system message").write_text(text),
            Item::Assistant(text) => writer.write_title("assistant text").write_text(text),
            Item::Reasoning(text) => writer.write_title("reasoning").write_text(text),
            Item::Media(text) => writer.write_title("media").write_text(text),
            Item::Field { name, value } => {
                writer.write_title(&format!("field `{name}`"));
                match Node::parse(value) {
                    Some(node) => writer.write_json(&node, name),
                    None => writer.write_text(value),
                }
            }
            Item::Tool { name, description, parameters } => {
                writer.write_title(&format!("tool `{name}`")).write_text(description);
                writer.write_title("\nparameters:").write_json_or_text(parameters);
            }
            Item::Call { id, name, input } => {
                writer.write_title(&format!("call of `{name}`")).write_call_id(id);
                writer.write_json_or_text(input);
            }
            Item::Result { id, error, text } => {
                writer.write_title(if *error { "failed tool result" } else { "tool result" }).write_call_id(id);
                // A result of several lines can be a file, whose layout is significant.
                match text.contains('\n') || normalizer.matches_json_syntax(text) {
                    true => writer.write_text(text),
                    false => writer.write_json_or_text(text),
                }
            }
        }
        writer
    }

    fn write_title(&mut self, title: &str) -> &mut Self {
        self.text.extend([title, "\n"]);
        self
    }

    fn write_call_id(&mut self, id: &str) {
        self.write_placeholder("call", id, hash_value("call", id));
        self.text.push('\n');
    }

    fn write_placeholder(&mut self, label: &str, value: &str, kind: ValueKind) {
        self.offsets.extend(self.text.len().to_le_bytes());
        let suffix = match (kind, &mut self.numbering) {
            (ValueKind::Numbered(value_hash), Some(numbering)) => format!(" {}", numbering.get_number(value_hash)),
            _ => String::new(),
        };
        self.text.extend(["<", label, &suffix, ">"]);
        self.values.push(PlaceholderValue { value: value.into(), kind });
    }

    fn write_text(&mut self, text: &str) {
        let mut offset = 0;
        for placeholder in self.normalizer.find_placeholders(text, self.source) {
            self.text.push_str(&text[offset..placeholder.range.start]);
            offset = placeholder.range.end;
            let value = &text[placeholder.range];
            let kind = match (placeholder.is_date, placeholder.is_numbered) {
                (true, _) => ValueKind::Date { is_labelled_current: has_current_date_label(&self.text) },
                (_, true) => hash_value(&placeholder.label, value),
                _ => ValueKind::Any,
            };
            self.write_placeholder(&placeholder.label, value, kind);
        }
        self.text.push_str(&text[offset..]);
    }

    fn write_json_or_text(&mut self, text: &str) {
        match text.trim_start().starts_with(['{', '[']).then(|| Node::parse(text)).flatten() {
            Some(node) => self.write_json(&node, "$"),
            None => self.write_text(text),
        }
    }

    /// Writes a line for each scalar, with keys sorted.
    fn write_json(&mut self, node: &Node, path: &str) {
        let scalar = match &node.children {
            Children::Object(fields) if !fields.is_empty() => {
                let mut fields: Vec<_> = fields.iter().collect();
                fields.sort_by_key(|&(name, _)| name);
                for (name, value) in fields {
                    let is_identifier = name.chars().all(|character| character.is_alphanumeric() || character == '_');
                    let path = if is_identifier { format!("{path}.{name}") } else { format!("{path}[{name:?}]") };
                    self.write_json(value, &path);
                }
                return;
            }
            Children::Array(items) if !items.is_empty() => {
                return items
                    .iter()
                    .enumerate()
                    .for_each(|(index, item)| self.write_json(item, &format!("{path}[{index}]")));
            }
            Children::Object(_) => "{}",
            Children::Array(_) => "[]",
            Children::None => node.source,
        };
        self.write_text(path);
        self.text.push_str(" = ");
        if let Some(text) = node.to_text() {
            self.text.push('"');
            self.write_text(&text);
            self.offsets.extend(self.text.len().to_le_bytes());
            self.text.push('"');
        } else {
            // `0.50` equals `0.5`. An integer keeps its text, since it can exceed the precision of a float.
            let float =
                scalar.parse::<f64>().ok().filter(|float| float.is_finite() && scalar.contains(['.', 'e', 'E']));
            self.text.push_str(&float.map_or(scalar.to_owned(), |float| format!("{float:?}")));
        }
        self.text.push('\n');
    }
}

fn hash_value(label: &str, value: &str) -> ValueKind {
    ValueKind::Numbered(xxh3_64(format!("{label}={value}").as_bytes()))
}
