//! Gemini CLI: `--output-format stream-json`, and its chat logs.

use std::collections::HashSet;
use std::hash::{BuildHasher, RandomState};
use std::path::Path;

use serde_json::Value;

use super::common::{build_header, emit_usage, extract_text, record_tool_entry, static_regex, sum_token_counts};
use crate::evidence::{DecodedOutput, TurnOutcome, as_array_or_empty, as_str_or_empty, to_owned_string};
use crate::harness::adapter::HarnessAdapter;
use crate::harness::load_failure::{LoadFailure, StepOutput};
use crate::session::{Entry, EntrySink, Header, LogFormat, Role, Storage};

static LOG_FORMAT: LogFormat = LogFormat {
    harness: "gemini",
    directory: ".gemini/tmp",
    // A subagent's log is named by its id, with no prefix.
    is_log_name: |name| name.strip_suffix(".jsonl").is_some_and(|stem| stem.starts_with("session-") || is_uuid(stem)),
    storage: Storage::JsonLines {
        matches_first_line: |first_line| first_line["projectHash"].is_string(),
        parse_header,
    },
    create_parser: || {
        let mut seen_parts = SeenParts::default();
        Box::new(move |event: &Value, sink: EntrySink| {
            for message in as_array_or_empty(&event["$set"]["messages"]).iter().chain([event]) {
                emit_entries(message, &mut seen_parts, sink);
            }
        })
    },
};

/// The adapter for Gemini CLI.
pub struct GeminiAdapter;

impl HarnessAdapter for GeminiAdapter {
    fn get_log_format(&self) -> Option<&'static LogFormat> {
        Some(&LOG_FORMAT)
    }

    fn decode_event(&self, event: &Value, output: &mut DecodedOutput) {
        let id = parse_call_id(&event["tool_id"]);
        match as_str_or_empty(&event["type"]) {
            "init" => output.session = to_owned_string(&event["session_id"]),
            "message" if event["role"] == "assistant" => output.text.push_str(as_str_or_empty(&event["content"])),
            "tool_use" => {
                record_tool_entry(
                    output,
                    Entry::Call {
                        id,
                        name: as_str_or_empty(&event["tool_name"]),
                        input: &event["parameters"].to_string(),
                    },
                );
            }
            "tool_result" => {
                output.text.clear();
                output.set_call_status(id, Some(event["status"] == "error"));
            }
            "error" if event["severity"] == "error" => output.error = to_owned_string(&event["message"]),
            "result" => {
                output.usage = sum_token_counts(&event["stats"], &["input_tokens"], &["output_tokens"]);
                if event["status"] == "success" {
                    output.outcome = TurnOutcome::Completed;
                } else {
                    output.set_failed(to_owned_string(&event["error"]["message"]));
                }
            }
            _ => {}
        }
    }

    fn find_load_failures(&self, output: &StepOutput) -> Vec<LoadFailure> {
        let extension_pattern =
            static_regex!(r"(?m)^Warning: Skipping extension in [^:\n]*?(?<id>[^/:\n]+): (?<reason>.*)");
        let hook_pattern = static_regex!(r"(?m)^Hook\(s\) \[.*\] failed for event (?<id>\w+)");
        let server_pattern = static_regex!("MCP issues detected");
        [extension_pattern, hook_pattern, server_pattern]
            .into_iter()
            .flat_map(|pattern| output.match_stderr(pattern, "mcp"))
            .collect()
    }
}

/// Returns the provider's call id, without the `TOOL__` prefix that Gemini CLI adds.
fn parse_call_id(id: &Value) -> &str {
    as_str_or_empty(id).rsplit("__").next().unwrap_or_default()
}

fn is_uuid(name: &str) -> bool {
    name.len() == 36 && name.chars().all(|character| character == '-' || character.is_ascii_hexdigit())
}

/// A subagent's log is in a directory whose name is the parent's id.
fn parse_header(path: &Path, raw: Value) -> Result<Header, String> {
    let directory = path.parent().and_then(Path::file_name).and_then(|name| name.to_str());
    let parent = directory.filter(|name| raw["kind"] == "subagent" && is_uuid(name)).map(str::to_owned);
    build_header(raw, "/sessionId", "/startTime", parent)
}

/// Hashes of the parts already emitted. The log repeats a message whenever a part is added to it.
#[derive(Default)]
struct SeenParts {
    hashes: HashSet<u64>,
    hasher: RandomState,
}

fn emit_entries(message: &Value, seen_parts: &mut SeenParts, sink: EntrySink) {
    let mut is_new = |part: &str, id: &str| {
        seen_parts.hashes.insert(seen_parts.hasher.hash_one((as_str_or_empty(&message["id"]), part, id)))
    };
    let text = extract_text(&message["content"]);
    match as_str_or_empty(&message["type"]) {
        "user" if is_new("text", "") => sink(Entry::Text(Role::User, &text)),
        "error" if is_new("text", "") => sink(Entry::Error(&text)),
        "gemini" => {
            if is_new("text", "") {
                let thoughts: String = as_array_or_empty(&message["thoughts"]).iter().map(format_thought).collect();
                sink(Entry::Text(Role::Reasoning, &thoughts));
                sink(Entry::Text(Role::Assistant, &text));
            }
            let usage = sum_token_counts(&message["tokens"], &["input"], &["output", "thoughts"]);
            emit_usage(usage.filter(|_| is_new("usage", "")), sink);
            for call in as_array_or_empty(&message["toolCalls"]) {
                let id = parse_call_id(&call["id"]);
                if is_new("call", id) {
                    sink(Entry::Call { id, name: as_str_or_empty(&call["name"]), input: &call["args"].to_string() });
                }
                let response = &call["result"][0]["functionResponse"]["response"];
                if response.is_object() && is_new("result", id) {
                    let text = response["output"].as_str().unwrap_or_else(|| as_str_or_empty(&response["error"]));
                    sink(Entry::Result { id, text, is_error: Some(call["status"] != "success") });
                }
            }
        }
        _ => {}
    }
}

fn format_thought(thought: &Value) -> String {
    match (as_str_or_empty(&thought["subject"]), as_str_or_empty(&thought["description"])) {
        ("", description) => description.to_owned(),
        (subject, description) => format!("{subject}: {description}\n"),
    }
}
