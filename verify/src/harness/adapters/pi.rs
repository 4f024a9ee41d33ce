//! pi: the stream of `--mode json`, and its session files. Both use the same message format.

use std::path::Path;

use serde_json::Value;

use super::common::{
    build_header, emit_usage, extract_text, get_extension_name, record_tool_entry, static_regex, sum_token_counts,
};
use crate::evidence::{DecodedOutput, TurnOutcome, Usage, as_array_or_empty, as_str_or_empty, to_owned_string};
use crate::harness::adapter::HarnessAdapter;
use crate::harness::load_failure::{LoadFailure, StepOutput};
use crate::session::{Entry, EntrySink, Header, LogFormat, Role, Storage};

static LOG_FORMAT: LogFormat = LogFormat {
    harness: "pi",
    directory: ".pi/agent/sessions",
    is_log_name: |name| name.ends_with(".jsonl"),
    storage: Storage::JsonLines {
        matches_first_line: |first_line| first_line["type"] == "session" && first_line["timestamp"].is_string(),
        parse_header,
    },
    create_parser: || {
        Box::new(|event: &Value, sink: EntrySink| match as_str_or_empty(&event["type"]) {
            "compaction" | "branch_summary" => sink(Entry::Text(Role::System, as_str_or_empty(&event["summary"]))),
            "custom_message" => sink(Entry::Text(Role::User, &extract_text(&event["content"]))),
            _ => emit_entries(&event["message"], sink),
        })
    },
};

/// The adapter for pi.
pub struct PiAdapter;

impl HarnessAdapter for PiAdapter {
    fn get_log_format(&self) -> Option<&'static LogFormat> {
        Some(&LOG_FORMAT)
    }

    fn decode_event(&self, event: &Value, output: &mut DecodedOutput) {
        let message = &event["message"];
        match as_str_or_empty(&event["type"]) {
            "session" => output.session = to_owned_string(&event["id"]),
            "message_end" => emit_entries(message, &mut |entry| record_tool_entry(output, entry)),
            _ => {}
        }
        if event["type"] == "message_end" && message["role"] == "assistant" {
            output.add_usage(parse_usage(message));
            // Each reply overrides the outcome of a preceding failed attempt.
            (output.outcome, output.error, output.text) = match as_str_or_empty(&message["stopReason"]) {
                reason @ ("error" | "aborted") => (
                    TurnOutcome::Failed,
                    to_owned_string(&message["errorMessage"]).or(Some(reason.to_owned())),
                    String::new(),
                ),
                "toolUse" => (TurnOutcome::Unfinished, None, String::new()),
                _ => (TurnOutcome::Completed, None, extract_text(&message["content"])),
            };
        }
    }

    fn find_load_failures(&self, output: &StepOutput) -> Vec<LoadFailure> {
        let exception_pattern = static_regex!(r"(?m)^Extension error \((?<id>.+?)\): (?<reason>.*)");
        let load_error_pattern = static_regex!(r#"Failed to load extension "(?<id>[^"]+)": (?<reason>.*)"#);
        let failures = [exception_pattern, load_error_pattern]
            .into_iter()
            .flat_map(|pattern| output.match_stderr(pattern, "extension"));
        let failures = failures.chain(output.iter_observed_failures());
        failures.map(|failure| LoadFailure::new(get_extension_name(&failure.id), &failure.reason)).collect()
    }
}

/// A fork identifies its parent by file path: `…/TIME_ID.jsonl`.
fn parse_header(_: &Path, raw: Value) -> Result<Header, String> {
    let parent = as_str_or_empty(&raw["parentSession"]).strip_suffix(".jsonl").and_then(|path| path.rsplit_once("Z_"));
    let parent = parent.map(|(_, id)| id.to_owned());
    build_header(raw, "/id", "/timestamp", parent)
}

fn emit_entries(message: &Value, sink: EntrySink) {
    let content = &message["content"];
    match as_str_or_empty(&message["role"]) {
        "user" => sink(Entry::Text(Role::User, &extract_text(content))),
        "system" => {
            let sections = message["sections"].as_object().into_iter().flat_map(|sections| sections.values());
            let texts: Vec<_> = sections.chain([content]).map(extract_text).collect();
            sink(Entry::Text(Role::System, texts.join("\n").trim_end()));
        }
        "bashExecution" => {
            sink(Entry::Text(
                Role::User,
                &format!("!{}\n{}", as_str_or_empty(&message["command"]), as_str_or_empty(&message["output"])),
            ));
        }
        "toolResult" => sink(Entry::Result {
            id: as_str_or_empty(&message["toolCallId"]),
            text: &extract_text(content),
            is_error: Some(message["isError"] == true),
        }),
        "assistant" => {
            as_array_or_empty(content).iter().for_each(|block| emit_block_entries(block, sink));
            emit_usage(parse_usage(message), sink);
            if let Some(error) = message["errorMessage"].as_str() {
                sink(Entry::Error(error));
            }
        }
        _ => {}
    }
}

fn emit_block_entries(block: &Value, sink: EntrySink) {
    match as_str_or_empty(&block["type"]) {
        "text" => sink(Entry::Text(Role::Assistant, as_str_or_empty(&block["text"]))),
        "thinking" => sink(Entry::Text(Role::Reasoning, as_str_or_empty(&block["thinking"]))),
        "toolCall" => {
            sink(Entry::Call {
                id: as_str_or_empty(&block["id"]),
                name: as_str_or_empty(&block["name"]),
                input: &block["arguments"].to_string(),
            });
        }
        _ => {}
    }
}

fn parse_usage(message: &Value) -> Option<Usage> {
    sum_token_counts(&message["usage"], &["input", "cacheRead", "cacheWrite"], &["output"])
}
