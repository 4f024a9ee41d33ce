//! Claude Code: `--output-format stream-json`, and its project logs.

use std::collections::HashMap;
use std::path::Path;

use serde_json::Value;

use super::common::{emit_usage, extract_text, get_extension_name, record_tool_entry, sum_token_counts};
use crate::evidence::{DecodedOutput, TurnOutcome, Usage, as_array_or_empty, as_str_or_empty, to_owned_string};
use crate::harness::adapter::HarnessAdapter;
use crate::harness::load_failure::{LoadFailure, StepOutput};
use crate::session::{Entry, EntrySink, Header, LogFormat, Role, Storage};

/// The types of the first lines that have no session id.
const PREAMBLE_TYPES: [&str; 2] = ["summary", "file-history-snapshot"];

/// With `--print`, Claude Code silently ignores any of these that does not parse.
const PROJECT_CONFIG_FILES: [&str; 3] = [".claude/settings.json", ".claude/settings.local.json", ".mcp.json"];

static LOG_FORMAT: LogFormat = LogFormat {
    harness: "claude-code",
    directory: ".claude/projects",
    is_log_name: |name| name.ends_with(".jsonl"),
    storage: Storage::JsonLines { matches_first_line, parse_header },
    create_parser: || {
        let mut usage_by_reply = HashMap::<String, Usage>::new();
        Box::new(move |event: &Value, sink: EntrySink| {
            emit_entries(event, sink);
            // Each block of a reply is a separate event, with the reply's usage so far. Only the increase is new.
            if let (true, Some(usage)) = (event["type"] == "assistant", parse_usage(&event["message"]["usage"])) {
                let counted_usage =
                    usage_by_reply.entry(as_str_or_empty(&event["message"]["id"]).to_owned()).or_default();
                let input = usage.input.saturating_sub(counted_usage.input);
                let increase = Usage { input, output: usage.output.saturating_sub(counted_usage.output) };
                *counted_usage = Usage {
                    input: counted_usage.input + increase.input,
                    output: counted_usage.output + increase.output,
                };
                emit_usage(Some(increase).filter(|increase| *increase != Usage::default()), sink);
            }
            // Message ids of the mock restart in each step, so a user message ends the previous reply.
            if event["type"] == "user"
                && !as_array_or_empty(&event["message"]["content"]).iter().any(|block| block["type"] == "tool_result")
            {
                usage_by_reply.clear();
            }
        })
    },
};

/// The adapter for Claude Code.
pub struct ClaudeCodeAdapter;

impl HarnessAdapter for ClaudeCodeAdapter {
    fn get_log_format(&self) -> Option<&'static LogFormat> {
        Some(&LOG_FORMAT)
    }

    fn decode_event(&self, event: &Value, output: &mut DecodedOutput) {
        match as_str_or_empty(&event["type"]) {
            "system" if event["subtype"] == "init" => output.session = to_owned_string(&event["session_id"]),
            "assistant" | "user" if event["parent_tool_use_id"].is_null() => {
                emit_entries(event, &mut |entry| record_tool_entry(output, entry));
            }
            "result" => {
                output.add_usage(parse_usage(&event["usage"]));
                // A failure has `subtype: success` too.
                if event["is_error"] == true {
                    output.set_failed(
                        [&event["result"], &event["errors"][0], &event["subtype"]]
                            .into_iter()
                            .find_map(to_owned_string),
                    );
                } else {
                    (output.outcome, output.text) =
                        (TurnOutcome::Completed, as_str_or_empty(&event["result"]).to_owned());
                }
            }
            _ => {}
        }
    }

    fn find_load_failures(&self, output: &StepOutput) -> Vec<LoadFailure> {
        let mut failures = Vec::new();
        for init in output.events.iter().filter(|event| event["type"] == "system" && event["subtype"] == "init") {
            failures.extend(as_array_or_empty(&init["plugin_errors"]).iter().map(|error| {
                let name = error["path"].as_str().map_or(as_str_or_empty(&error["plugin"]), get_extension_name);
                LoadFailure::new(name.trim_end_matches("@inline"), as_str_or_empty(&error["message"]))
            }));
            let servers = as_array_or_empty(&init["mcp_servers"]).iter();
            let failed_servers =
                servers.filter(|server| !["connected", "disabled"].contains(&as_str_or_empty(&server["status"])));
            failures.extend(failed_servers.map(|server| {
                LoadFailure::new(
                    as_str_or_empty(&server["name"]),
                    &format!("the MCP server's status is {}", server["status"]),
                )
            }));
        }
        let attachments = output.sessions.iter().flat_map(|session| &session.events).map(|event| &event["attachment"]);
        let hook_errors = attachments.filter(|attachment| attachment["type"] == "hook_non_blocking_error");
        failures.extend(
            hook_errors
                .map(|error| LoadFailure::new(as_str_or_empty(&error["hookName"]), as_str_or_empty(&error["stderr"]))),
        );
        failures.extend(PROJECT_CONFIG_FILES.iter().filter_map(|name| {
            let text =
                keyless_config::yaml::read_text(&output.cwd.join(name)).ok().filter(|text| !text.trim().is_empty())?;
            let error = serde_json::from_str::<Value>(&text).err()?;
            Some(LoadFailure::new(name, &format!("the file is not valid JSON ({error})")))
        }));
        failures
    }
}

fn matches_first_line(first_line: &Value) -> bool {
    first_line["type"].is_string()
        && (first_line["sessionId"].is_string() || PREAMBLE_TYPES.contains(&as_str_or_empty(&first_line["type"])))
}

/// The log has no header. A subagent's events contain its parent's session id.
fn parse_header(path: &Path, first_line: Value) -> Result<Header, String> {
    let session = to_owned_string(&first_line["sessionId"]);
    let (id, parent) = match to_owned_string(&first_line["agentId"]) {
        Some(agent) => (agent, session),
        None => (session.unwrap_or_else(|| path.file_stem().unwrap_or_default().display().to_string()), None),
    };
    let created = path.metadata().and_then(|metadata| metadata.created().or_else(|_| metadata.modified())).ok();
    let created_ms =
        created.and_then(|time| jiff::Timestamp::try_from(time).ok()).map_or(0, |time| time.as_millisecond());
    Ok(Header { id, parent, created_ms, raw: Value::Null })
}

fn emit_entries(event: &Value, sink: EntrySink) {
    let content = &event["message"]["content"];
    let role = match as_str_or_empty(&event["type"]) {
        "assistant" if event["isApiErrorMessage"] == true => return sink(Entry::Error(&extract_text(content))),
        "assistant" => Role::Assistant,
        "user" => Role::User,
        _ => return,
    };
    sink(Entry::Text(role, as_str_or_empty(content)));
    for block in as_array_or_empty(content) {
        match as_str_or_empty(&block["type"]) {
            "text" => sink(Entry::Text(role, as_str_or_empty(&block["text"]))),
            "thinking" => sink(Entry::Text(Role::Reasoning, as_str_or_empty(&block["thinking"]))),
            "tool_use" => {
                sink(Entry::Call {
                    id: as_str_or_empty(&block["id"]),
                    name: as_str_or_empty(&block["name"]),
                    input: &block["input"].to_string(),
                });
            }
            "tool_result" => sink(Entry::Result {
                id: as_str_or_empty(&block["tool_use_id"]),
                text: &extract_text(&block["content"]),
                is_error: Some(block["is_error"] == true),
            }),
            _ => {}
        }
    }
}

fn parse_usage(counts: &Value) -> Option<Usage> {
    sum_token_counts(
        counts,
        &["input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens"],
        &["output_tokens"],
    )
}
