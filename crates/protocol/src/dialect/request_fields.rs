//! Extracts the parts of a request body that [`Request`] does not represent, so that tapes can compare them.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::ops::Range;

use memchr::memmem;
use serde_json::Value;

use crate::json::tree::{Children, Node};
use crate::json::{Reader, Result, ValueKind};
use crate::model::{LazyString, Part, Request};

/// Top-level fields that identify the caller. They do not affect the response.
const IDENTITY_FIELDS: &[&str] = &["user", "safety_identifier", "metadata", "prompt_cache_key"];
/// The other top-level fields that do not affect the response. `stream` is part of [`Request`], and the `dsh_`
/// fields are diagnostics that DeepSeek keeps out of the model's input.
const IGNORED_FIELDS: &[&str] =
    &["client_metadata", "prompt_cache_retention", "cache_control", "stream", "dsh_session_log", "dsh_plugin_packages"];
/// Top-level fields whose members [`Request`] represents in part.
const DECODED_FIELDS: &[&str] =
    &["messages", "input", "contents", "system", "instructions", "systemInstruction", "system_instruction", "tools"];
/// Field values inside [`DECODED_FIELDS`] that follow from the kind of the decoded part.
const IMPLIED_VALUES: &[(&str, &[&str])] = &[
    ("role", &["user", "assistant", "system", "tool", "model"]),
    ("is_error", &["true", "false"]),
    ("thought", &["true"]),
    (
        "type",
        &[
            "text",
            "input_text",
            "output_text",
            "summary_text",
            "message",
            "function",
            "function_call",
            "function_call_output",
            "tool_use",
            "tool_result",
            "thinking",
        ],
    ),
];

/// A top-level field or one of its array items, such as `temperature` or `tools[2]`, and its JSON.
pub type Field<'a> = (String, Cow<'a, str>);

/// Returns the fields of `body`, sorted by top-level name, without the values that `request` borrows from it.
pub fn list_undecoded_fields<'a>(body: &'a str, request: &Request) -> Vec<Field<'a>> {
    let mut pruner = Pruner { decoded_ranges: list_decoded_ranges(body, request), decoded_count: 0 };
    let mut fields = Vec::new();
    let result = Reader::parse_document(body, |reader| {
        reader.read_object(|reader, name| {
            if IDENTITY_FIELDS.contains(&name) || IGNORED_FIELDS.contains(&name) || pruner.skip_decoded(reader) {
                return Ok(());
            }
            if !DECODED_FIELDS.contains(&name) {
                let source = reader.read_raw()?.as_raw();
                if (name, source) != ("tool_choice", r#""auto""#) {
                    fields.push((name.to_owned(), source.into()));
                }
                return Ok(());
            }
            let mut index = reader.peek_kind().eq(&ValueKind::Array).then_some(0);
            let is_array = index.is_some();
            let mut output = String::new();
            let mut add_field = |reader: &mut Reader| {
                if pruner.write_value(reader, &mut output, name == "input")? {
                    fields.push((
                        index.map_or(name.to_owned(), |index| format!("{name}[{index}]")),
                        std::mem::take(&mut output).into(),
                    ));
                }
                index = index.map(|index| index + 1);
                Ok(())
            };
            if is_array { reader.read_array(add_field) } else { add_field(reader) }
        })
    });
    if result.is_err() {
        return vec![("body".to_owned(), body.into())];
    }
    fields.sort_by(|(left, _), (right, _)| left.split('[').next().cmp(&right.split('[').next()));
    fields
}

/// Returns the ranges in `body` of the values that `request` borrows, last first.
fn list_decoded_ranges(body: &str, request: &Request) -> Vec<Range<usize>> {
    let mut sources = Vec::with_capacity(8 + 3 * request.tools.len() + 4 * request.messages.len());
    sources.push(request.model.as_raw());
    sources.extend(request.system.iter().map(LazyString::as_raw));
    for tool in &request.tools {
        sources.extend([&tool.name, &tool.description].into_iter().chain(&tool.namespace).map(LazyString::as_raw));
        sources.extend(tool.parameters.map(|schema| schema.as_raw()));
    }
    for part in request.messages.iter().flat_map(|message| &message.parts) {
        match part {
            Part::Text(text) | Part::Reasoning(text) | Part::Media(text) => sources.push(text.as_raw()),
            Part::Call { id, name, input } => sources.extend([id, name, input].map(LazyString::as_raw)),
            Part::Result { id, content, .. } => sources.extend(content.iter().chain([id]).map(LazyString::as_raw)),
        }
    }
    let to_range = |source: &str| {
        let start = source.as_ptr().addr().wrapping_sub(body.as_ptr().addr());
        (start < body.len()).then(|| start..start + source.len())
    };
    let mut ranges: Vec<_> = sources.into_iter().filter_map(to_range).collect();
    ranges.sort_by_key(|range| Reverse(range.start));
    ranges
}

/// Copies JSON without its decoded, implied and ignored values.
struct Pruner {
    /// The ranges that the reader has not passed, last first. That of a string excludes its quotes.
    decoded_ranges: Vec<Range<usize>>,
    /// The number of decoded values skipped so far.
    decoded_count: usize,
}

impl Pruner {
    /// If the next value is decoded, skips it without scanning it again, and returns true.
    fn skip_decoded(&mut self, reader: &mut Reader) -> bool {
        let offset = reader.get_offset();
        while self.decoded_ranges.pop_if(|range| range.start < offset).is_some() {}
        let end = match self.decoded_ranges.last() {
            Some(range) if range.start == offset => range.end,
            Some(range) if range.start == offset + 1 && reader.peek_kind() == ValueKind::String => range.end + 1,
            _ => return false,
        };
        reader.skip_to(end);
        self.decoded_count += 1;
        true
    }

    /// Appends the remainder of the next value to `output`. Returns false, with `output` unchanged, if nothing remains.
    fn write_value(&mut self, reader: &mut Reader, output: &mut String, is_input_item: bool) -> Result<bool> {
        if self.skip_decoded(reader) {
            return Ok(false);
        }
        let (start, initial_decoded_count) = (output.len(), self.decoded_count);
        let mut end = start;
        let closing_bracket = match reader.peek_kind() {
            ValueKind::Array => {
                output.push('[');
                reader.read_array(|reader| {
                    match self.write_value(reader, output, false)? {
                        true => end = output.len(),
                        false => output.push_str("{}"),
                    }
                    output.push(',');
                    Ok(())
                })?;
                ']'
            }
            ValueKind::Object => {
                output.push('{');
                let (mut item_id, mut is_empty) = (None, true);
                reader.read_object(|reader, name| {
                    is_empty = false;
                    if is_input_item && name == "id" {
                        item_id = Some(reader.read_raw()?.as_raw().to_owned());
                    } else if self.write_field(reader, name, output)? {
                        end = output.len();
                        output.push(',');
                    }
                    Ok(())
                })?;
                // The id of an item is ignored if its content is inline, and otherwise refers to stored content.
                if let Some(id) = item_id.filter(|_| self.decoded_count == initial_decoded_count) {
                    output.extend([r#""id":"#, &id]);
                    end = output.len();
                }
                if is_empty {
                    end = output.len();
                }
                '}'
            }
            _ => return reader.read_raw().map(|source| output.push_str(source.as_raw())).map(|()| true),
        };
        output.truncate(end);
        output.extend((end > start).then_some(closing_bracket));
        Ok(end > start)
    }

    fn write_field(&mut self, reader: &mut Reader, name: &str, output: &mut String) -> Result<bool> {
        if name == "cache_control" || self.skip_decoded(reader) {
            return Ok(false);
        }
        let mut container = String::new();
        let value = if matches!(reader.peek_kind(), ValueKind::Array | ValueKind::Object) {
            self.write_value(reader, &mut container, false)?.then_some(container.as_str())
        } else {
            let is_implied = |source: &str| {
                IMPLIED_VALUES
                    .iter()
                    .any(|(field, values)| *field == name && values.contains(&source.trim_matches('"')))
            };
            Some(reader.read_raw()?.as_raw()).filter(|source| !is_implied(source))
        };
        if let Some(value) = value {
            output.extend([&Value::from(name).to_string(), ":", value]);
        }
        Ok(value.is_some())
    }
}

/// Returns a JSON object `body` without the fields that identify the caller, and any other `body` unchanged.
pub fn remove_identity_fields(body: &str) -> String {
    let Some(Children::Object(fields)) = Node::parse(body).map(|node| node.children) else { return body.to_owned() };
    let fields = fields.iter().filter(|(name, _)| !IDENTITY_FIELDS.contains(&name.as_str()));
    let fields: Vec<_> = fields.map(|(name, node)| format!("{}:{}", Value::from(name.as_str()), node.source)).collect();
    format!("{{{}}}", fields.join(","))
}

/// Returns the ids by which a Responses request refers to history that the provider has stored.
pub fn list_stored_ids(dialect: &str, body: &str) -> Vec<String> {
    let markers = [r#""previous_response_id""#, r#""item_reference""#, r#""conversation""#];
    if dialect != "responses"
        || !markers.iter().any(|marker| memmem::find(body.as_bytes(), marker.as_bytes()).is_some())
    {
        return Vec::new();
    }
    let body: Value = serde_json::from_str(body).unwrap_or_default();
    let references =
        super::decoded_reply::as_array_or_empty(&body["input"]).iter().filter(|item| item["type"] == "item_reference");
    let ids = [&body["previous_response_id"], &body["conversation"], &body["conversation"]["id"]];
    ids.into_iter().chain(references.map(|item| &item["id"])).filter_map(Value::as_str).map(str::to_owned).collect()
}
