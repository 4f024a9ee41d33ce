//! Finds a request's own credentials in other text: its body, its reply, and messages about it.

use std::collections::HashSet;
use std::ops::Range;

use serde_json::Value;

use super::extract::{REDACTED, iter_header_credentials, iter_query_credentials};

/// A shorter value is ordinary text.
const MIN_CREDENTIAL_BYTES: usize = 8;
/// A value of this length is a credential whatever its characters, and wherever it occurs.
const MIN_UNAMBIGUOUS_BYTES: usize = 20;
/// The shortest part of a credential that is recognised in a truncated quotation.
const MIN_FRAGMENT_BYTES: usize = 12;

/// The values of a request's credential headers and query parameters that cannot be ordinary text, longest first.
#[derive(Debug, Default)]
pub(crate) struct Credentials(Vec<String>);

impl Credentials {
    /// Adds the credentials in the value of a header for which `is_credential_name` is true.
    pub fn add_header(&mut self, name: &str, value: &[u8]) {
        if value.len() < MIN_CREDENTIAL_BYTES {
            return;
        }
        let value = std::str::from_utf8(value).unwrap_or_default();
        iter_header_credentials(name, value).for_each(|credential| self.add_credential(credential));
    }

    /// Adds the credentials in `query`, both as sent and percent-decoded.
    pub fn add_query(&mut self, query: &str) {
        for (encoded, decoded) in iter_query_credentials(query) {
            self.add_credential(encoded);
            self.add_credential(&decoded);
        }
    }

    fn add_credential(&mut self, value: &str) {
        if !is_ordinary_text(value) && !self.0.iter().any(|credential| credential == value) {
            self.0.insert(self.0.partition_point(|credential| credential.len() > value.len()), value.to_owned());
        }
    }

    /// Whether no credential was found.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Returns the heap size of the credentials.
    pub fn count_bytes(&self) -> usize {
        self.0.iter().map(|credential| size_of::<String>() + credential.len()).sum()
    }

    /// Replaces each credential in `text`. A short one is not replaced inside a longer word.
    pub fn redact_text(&self, text: &mut String) {
        for credential in &self.0 {
            if !text.contains(credential.as_str()) {
                continue;
            }
            let is_delimited = |range: &Range<usize>| {
                let is_word_character = |character: char| character.is_ascii_alphanumeric();
                let prefix = &text[..range.start];
                // In JSON source, the letter of an escape is not part of a word.
                let follows_escape = [r"\n", r"\r", r"\t"].iter().any(|escape| prefix.ends_with(escape));
                (follows_escape || !prefix.ends_with(is_word_character))
                    && !text[range.end..].starts_with(is_word_character)
            };
            let ranges = text.match_indices(credential.as_str()).map(|(start, _)| start..start + credential.len());
            let ranges = ranges.filter(|range| credential.len() >= MIN_UNAMBIGUOUS_BYTES || is_delimited(range));
            *text = replace_ranges(text, ranges);
        }
    }

    /// Applies [`Self::redact_text`] to every key and string in `value`.
    pub fn redact_json(&self, value: &mut Value) {
        match value {
            Value::String(text) => self.redact_text(text),
            Value::Array(items) => items.iter_mut().for_each(|item| self.redact_json(item)),
            Value::Object(fields) => {
                for (mut key, mut field) in std::mem::take(fields) {
                    self.redact_text(&mut key);
                    self.redact_json(&mut field);
                    fields.insert(key, field);
                }
            }
            _ => {}
        }
    }

    /// Like [`Self::redact_text`], for a message whose quotations may be truncated in the middle of a credential.
    pub fn redact_message(&self, message: &mut String) {
        if self.is_empty() {
            return;
        }
        self.redact_text(message);
        let credentials = self.0.iter().filter(|credential| credential.is_ascii());
        let fragments: HashSet<_> =
            credentials.flat_map(|credential| credential.as_bytes().windows(MIN_FRAGMENT_BYTES)).collect();
        let mut ranges: Vec<Range<usize>> = Vec::new();
        let windows = message.as_bytes().windows(MIN_FRAGMENT_BYTES).enumerate();
        for (start, _) in windows.filter(|(_, window)| fragments.contains(window)) {
            match ranges.last_mut() {
                Some(range) if start <= range.end => range.end = start + MIN_FRAGMENT_BYTES,
                _ => ranges.push(start..start + MIN_FRAGMENT_BYTES),
            }
        }
        *message = replace_ranges(message, ranges);
    }
}

/// Whether `value` is short, a number, or words such as `lm-studio`, so that a body may contain it by coincidence.
fn is_ordinary_text(value: &str) -> bool {
    let contains = |is_in_class: fn(&u8) -> bool| value.as_bytes().iter().any(is_in_class);
    let mixes_letters_and_digits = || contains(u8::is_ascii_digit) && contains(u8::is_ascii_alphabetic);
    let has_inner_capital = || {
        value.as_bytes().array_windows().any(|[left, right]| left.is_ascii_lowercase() && right.is_ascii_uppercase())
    };
    match value.len() {
        ..MIN_CREDENTIAL_BYTES => true,
        MIN_UNAMBIGUOUS_BYTES.. => false,
        _ => !(value.starts_with("sk-") || mixes_letters_and_digits() || has_inner_capital()),
    }
}

/// Replaces `ranges`, which are ascending and disjoint, with [`REDACTED`].
fn replace_ranges(text: &str, ranges: impl IntoIterator<Item = Range<usize>>) -> String {
    let (mut redacted, mut offset) = (String::with_capacity(text.len()), 0);
    for range in ranges {
        redacted.extend([&text[offset..range.start], REDACTED]);
        offset = range.end;
    }
    redacted + &text[offset..]
}
