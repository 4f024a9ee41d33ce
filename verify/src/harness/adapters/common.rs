//! Parsing utilities that several adapters use.

use serde_json::Value;

use crate::evidence::{DecodedOutput, ToolCall, Usage, as_array_or_empty, to_owned_string};
use crate::session::{Entry, EntrySink, Header};

/// Adds a tool call or its status to `output`. Other kinds of `entry` are ignored.
pub fn record_tool_entry(output: &mut DecodedOutput, entry: Entry) {
    match entry {
        Entry::Call { id, name, input } => {
            let input = serde_json::from_str(input).unwrap_or_else(|_| input.into());
            output.tool_calls.push(ToolCall::new(id, name, input));
        }
        Entry::Result { id, is_error, .. } => output.set_call_status(id, is_error),
        _ => {}
    }
}

/// Returns the text of `content`, which is a string or a list of blocks.
pub fn extract_text(content: &Value) -> String {
    match content.as_str() {
        Some(text) => text.to_owned(),
        None => {
            as_array_or_empty(content).iter().filter_map(|block| block["text"].as_str()).collect::<Vec<_>>().join("\n")
        }
    }
}

/// Sums the fields of `counts` at the dotted `input_paths` and `output_paths`.
///
/// Returns `None` if both sums are 0, which is what harnesses write when the provider reports no usage.
pub fn sum_token_counts(counts: &Value, input_paths: &[&str], output_paths: &[&str]) -> Option<Usage> {
    let get_count = |path: &&str| path.split('.').fold(counts, |value, key| &value[key]).as_u64();
    let sum_counts = |paths: &[&str]| paths.iter().filter_map(get_count).fold(0, u64::saturating_add);
    let usage = Usage { input: sum_counts(input_paths), output: sum_counts(output_paths) };
    (usage != Usage::default()).then_some(usage)
}

/// Passes `usage`, if there is any, to `sink`.
pub fn emit_usage(usage: Option<Usage>, sink: EntrySink) {
    if let Some(usage) = usage {
        sink(Entry::Usage(usage));
    }
}

/// Builds a header from the session id and the RFC 3339 creation time at two JSON pointers into `raw`.
pub fn build_header(
    raw: Value,
    id_pointer: &str,
    time_pointer: &str,
    parent: Option<String>,
) -> Result<Header, String> {
    let id = read_session_id(&raw, id_pointer)?;
    let created = raw.pointer(time_pointer).and_then(|time| time.as_str()?.parse::<jiff::Timestamp>().ok());
    Ok(Header { id, parent, created_ms: created.map_or(0, |time| time.as_millisecond()), raw })
}

/// Returns the session id at the JSON pointer `pointer` into `header`.
pub fn read_session_id(header: &Value, pointer: &str) -> Result<String, String> {
    header
        .pointer(pointer)
        .and_then(to_owned_string)
        .ok_or_else(|| format!("the header has no session id at {pointer}"))
}

/// Returns the last component of `path` or, for a file with a conventional name, of its directory.
pub fn get_extension_name(path: &str) -> &str {
    let is_conventional = |name: &&str| *name == "SKILL.md" || name.starts_with("index.");
    path.trim_end_matches('/').rsplit('/').find(|name| !is_conventional(name)).unwrap_or(path)
}

/// Compiles a regular expression on first use.
macro_rules! static_regex {
    ($pattern:expr) => {{
        static REGEX: std::sync::LazyLock<regex::Regex> =
            std::sync::LazyLock::new(|| regex::Regex::new($pattern).expect("the pattern is valid"));
        &*REGEX
    }};
}
pub(super) use static_regex;
