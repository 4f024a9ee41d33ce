//! Prints records as text or as JSON Lines. Both formats escape control characters.

use std::io::{self, Write};

use keyless_config::text::escape_control_chars;
use serde::Serialize;

use super::find::SourceState;
use super::record::Record;
use crate::evidence::Usage;
use crate::session::Role;

const FLUSH_BYTES: usize = 128 << 10;
const MAX_BRIEF_LINE_COUNT: usize = 12;
const MAX_BRIEF_BYTES: usize = 1200;
/// Pads labels and indents continuation lines, so that log content cannot be mistaken for a label.
const INDENT: &str = "           ";

/// The output format.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum TranscriptStyle {
    /// Long texts are truncated.
    Brief,
    Full,
    Json,
}

/// A buffered writer of records to stdout.
pub struct Printer {
    style: TranscriptStyle,
    buffer: Vec<u8>,
    /// The first write error, if any.
    write_result: io::Result<()>,
}

impl Printer {
    pub fn new(style: TranscriptStyle) -> Self {
        Self { style, buffer: Vec::new(), write_result: Ok(()) }
    }

    /// Prints `record`, which belongs to the session with the id `session`, if any.
    pub fn print_record(&mut self, session: Option<&str>, record: &Record) {
        if self.style == TranscriptStyle::Json {
            self.write_json(session, record);
        } else {
            self.write_text(session.unwrap_or_default(), record);
        }
        if self.buffer.len() >= FLUSH_BYTES {
            self.flush();
        }
    }

    /// Returns whether a write to stdout has failed.
    pub fn has_failed(&self) -> bool {
        self.write_result.is_err()
    }

    /// Flushes the buffer and returns the first write error.
    pub fn finish(&mut self) -> io::Result<()> {
        self.flush();
        std::mem::replace(&mut self.write_result, Ok(()))
    }

    fn flush(&mut self) {
        if self.write_result.is_ok() {
            self.write_result = io::stdout().write_all(&self.buffer);
        }
        self.buffer.clear();
    }

    fn write_json(&mut self, session: Option<&str>, record: &Record) {
        #[derive(Serialize)]
        struct Line<'a> {
            #[serde(flatten)]
            record: &'a Record<'a>,
            #[serde(skip_serializing_if = "Option::is_none")]
            session: Option<&'a str>,
        }
        let start = self.buffer.len();
        sonic_rs::to_writer(&mut self.buffer, &Line { record, session }).expect("a record is serializable");
        // JSON does not escape DEL or the C1 controls. These are their first bytes in UTF-8.
        if memchr::memchr2(0x7F, 0xC2, &self.buffer[start..]).is_some() {
            let line = self.buffer.split_off(start);
            for segment in String::from_utf8_lossy(&line).split_inclusive(char::is_control) {
                let text = segment.trim_end_matches(char::is_control);
                self.buffer.extend(text.as_bytes());
                for control in segment[text.len()..].chars() {
                    self.buffer.extend(format!("\\u{:04x}", u32::from(control)).as_bytes());
                }
            }
        }
        self.buffer.push(b'\n');
    }

    fn write_text(&mut self, session: &str, record: &Record) {
        match *record {
            Record::Source { harness, path, state, log_count } => {
                let state = match state {
                    SourceState::Found if log_count == 1 => "1 log".to_owned(),
                    SourceState::Found => format!("{log_count} logs"),
                    SourceState::Missing => "missing".to_owned(),
                    SourceState::Unreadable => "unreadable".to_owned(),
                };
                self.write_item("source", &[&format!("{harness:<12} {state:<11} {path}")], "");
            }
            Record::Unreadable { path, reason } => self.write_item("unreadable", &[path, ": ", reason], ""),
            Record::Session { harness, parent, path } => {
                self.buffer.push(b'\n');
                let parent_suffix = parent.map(|parent| format!(", child of {parent}")).unwrap_or_default();
                self.write_item("session", &[session, " (", harness, &parent_suffix, ")\n", path], "");
            }
            Record::Message { role: Role::System, text } => self.write_item("system", &[], text),
            Record::Message { role: Role::User, text } => self.write_item("user", &[], text),
            Record::Message { role: Role::Assistant, text } => self.write_item("assistant", &[], text),
            Record::Message { role: Role::Reasoning, text } => self.write_item("reasoning", &[], text),
            Record::Call { id, name, input } => self.write_item("call", &["[", id, "] ", name, " "], input),
            Record::Result { id, text, is_error } => {
                self.write_item(if is_error == Some(true) { "failed" } else { "result" }, &["[", id, "] "], text);
            }
            Record::Error { text } => self.write_item("error", &[], text),
            Record::Usage(usage) => self.write_item("usage", &[&format_usage(usage)], ""),
            Record::Inherited => self.write_item("fork", &["the preceding entries are inherited from the parent"], ""),
            Record::End { usage, is_truncated } => {
                self.write_item("total", &[&usage.map_or("no usage was logged".to_owned(), format_usage)], "");
                if is_truncated {
                    self.write_item("torn", &["the log is truncated"], "");
                }
            }
        }
    }

    /// Writes `label`, `heading` and `text`. Only `text` is subject to truncation.
    fn write_item(&mut self, label: &str, heading: &[&str], text: &str) {
        self.buffer.extend(label.as_bytes());
        self.buffer.extend(&INDENT.as_bytes()[label.len()..]);
        let text = text.trim_end_matches(['\n', '\r']);
        let visible_text = if self.style == TranscriptStyle::Brief { truncate_text(text) } else { text };
        heading.iter().chain([&visible_text]).for_each(|segment| self.write_indented(segment));
        if visible_text.len() < text.len() {
            self.write_indented(&format!("\n… {} more bytes; see --full", text.len() - visible_text.len()));
        }
        self.buffer.push(b'\n');
    }

    fn write_indented(&mut self, text: &str) {
        let may_need_escape =
            |byte: u8| (byte < 0x20) & (byte != b'\n') & (byte != b'\t') | (byte == 0x7F) | (byte == 0xC2);
        // With no early exit, the scan is vectorised.
        let needs_escape = text.bytes().fold(false, |has_match, byte| has_match | may_need_escape(byte));
        let escaped = needs_escape.then(|| escape_control_chars(&text.replace("\r\n", "\n")));
        let text = escaped.as_deref().unwrap_or(text).as_bytes();
        let mut start = 0;
        for end in memchr::memchr_iter(b'\n', text) {
            self.buffer.extend(&text[start..=end]);
            self.buffer.extend(INDENT.as_bytes());
            start = end + 1;
        }
        self.buffer.extend(&text[start..]);
    }
}

fn truncate_text(text: &str) -> &str {
    let end = text.floor_char_boundary(MAX_BRIEF_BYTES);
    &text[..memchr::memchr_iter(b'\n', &text.as_bytes()[..end]).nth(MAX_BRIEF_LINE_COUNT - 1).unwrap_or(end)]
}

fn format_usage(usage: Usage) -> String {
    format!("{} tokens in, {} out", usage.input, usage.output)
}
