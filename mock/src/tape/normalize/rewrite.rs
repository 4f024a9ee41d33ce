//! Replaces values in a response, including values that a stream splits across deltas.

use std::ops::Range;
use std::sync::LazyLock;

use indexmap::IndexMap;
use keyless_protocol::dialect::response_fields::list_text_fields;
use keyless_protocol::json::tree::Node;
use regex::Regex;
use serde_json::Value;

/// A byte range and its replacement.
pub type Edit = (Range<usize>, String);

/// One string of a document.
struct Delta {
    document_index: usize,
    range: Range<usize>,
    text: String,
    is_json: bool,
}

/// Rewrites the text fields of JSON `documents`, and leaves all other bytes unchanged.
///
/// `find` returns the ordered ranges to replace in a text. `replace` receives each value, and whether it is inside
/// JSON text. A replacement goes into the delta in which its value starts.
pub fn rewrite_texts(
    mut documents: Vec<&mut String>,
    find: impl Fn(&str) -> Vec<Range<usize>>,
    mut replace: impl FnMut(&str, bool) -> String,
) {
    let mut texts: IndexMap<Result<String, usize>, Vec<Delta>> = IndexMap::new();
    for (document_index, document) in documents.iter().enumerate() {
        let Some(root) = Node::parse(document) else { continue };
        for field in list_text_fields(&root) {
            let (range, text) = (field.node.get_range(document), field.node.to_text().unwrap_or_default());
            let delta = Delta { document_index, range, text, is_json: field.is_json };
            texts.entry(field.stream_key.ok_or(texts.len())).or_default().push(delta);
        }
    }

    let mut edits_by_document = vec![Vec::new(); documents.len()];
    for deltas in texts.into_values() {
        let is_json = deltas[0].is_json;
        let joined: String = deltas.iter().map(|delta| delta.text.as_str()).collect();
        let unescaped = is_json.then(|| unescape_json(&joined));
        let plain = unescaped.as_ref().map_or(&joined, |(plain, _)| plain);
        let map_offset = |offset: usize| unescaped.as_ref().map_or(offset, |(_, offsets)| offsets[offset]);
        let to_edit =
            |range: Range<usize>| (map_offset(range.start)..map_offset(range.end), replace(&plain[range], is_json));
        let mut edits = find(plain).into_iter().map(to_edit).peekable();
        let (mut start, mut copied_end) = (0, 0);
        for delta in deltas {
            let (end, mut text) = (start + delta.text.len(), String::new());
            while let Some((range, replacement)) = edits.next_if(|(range, _)| range.start < end) {
                text.extend([&joined[copied_end..range.start], &replacement]);
                copied_end = range.end;
            }
            text.push_str(&joined[copied_end.min(end)..end]);
            (start, copied_end) = (end, copied_end.max(end));
            if text != delta.text {
                edits_by_document[delta.document_index].push((delta.range, Value::String(text).to_string()));
            }
        }
    }
    documents.iter_mut().zip(edits_by_document).for_each(|(document, edits)| apply_edits(document, edits));
}

/// Applies `edits`, whose ranges do not overlap, to `text`.
pub fn apply_edits(text: &mut String, mut edits: Vec<Edit>) {
    if edits.is_empty() {
        return;
    }
    edits.sort_by_key(|(range, _)| range.start);
    let (mut output, mut offset) = (String::with_capacity(text.len()), 0);
    for (range, replacement) in edits {
        output.extend([&text[offset..range.start], &replacement]);
        offset = range.end;
    }
    *text = output + &text[offset..];
}

/// Returns `text` escaped for a JSON string, without the quotes.
pub fn escape_json(text: &str) -> String {
    let literal = Value::from(text).to_string();
    literal[1..literal.len() - 1].to_owned()
}

/// Returns `json` with its escapes resolved, and the offset in `json` of each byte of that text and of its end.
fn unescape_json(json: &str) -> (String, Vec<usize>) {
    static ESCAPE: LazyLock<Regex> = LazyLock::new(|| {
        let pattern = r"\\u[dD][89abAB][0-9a-fA-F]{2}\\u[0-9a-fA-F]{4}|\\u[0-9a-fA-F]{4}|\\[ -~]";
        Regex::new(pattern).expect("the pattern is valid")
    });
    let (mut plain, mut offsets, mut offset) = (String::new(), Vec::new(), 0);
    for escape in ESCAPE.find_iter(json) {
        let Ok(character) = serde_json::from_str::<String>(&format!("\"{}\"", escape.as_str())) else { continue };
        plain.extend([&json[offset..escape.start()], &character]);
        offsets.extend((offset..escape.start()).chain(std::iter::repeat_n(escape.start(), character.len())));
        offset = escape.end();
    }
    plain.push_str(&json[offset..]);
    offsets.extend(offset..=json.len());
    (plain, offsets)
}
