//! Codex: the stream of `exec --json`, and its rollout files.

use std::path::Path;

use serde_json::Value;

use super::common::{build_header, emit_usage, extract_text, static_regex, sum_token_counts};
use crate::evidence::{DecodedOutput, TurnOutcome, Usage, as_str_or_empty, to_owned_string};
use crate::harness::adapter::HarnessAdapter;
use crate::harness::load_failure::{LoadFailure, StepOutput};
use crate::session::{Entry, EntrySink, Header, LogFormat, Role, Storage};

static LOG_FORMAT: LogFormat = LogFormat {
    harness: "codex",
    directory: ".codex/sessions",
    is_log_name: |name| name.starts_with("rollout-") && (name.ends_with(".jsonl") || name.ends_with(".jsonl.zst")),
    storage: Storage::JsonLines { matches_first_line: |first_line| first_line["type"] == "session_meta", parse_header },
    create_parser: || {
        let mut usage_reader = UsageReader::default();
        Box::new(move |event: &Value, sink: EntrySink| {
            emit_entries(event, sink);
            emit_usage(usage_reader.read_usage(event), sink);
        })
    },
};

/// The adapter for Codex.
pub struct CodexAdapter;

impl HarnessAdapter for CodexAdapter {
    fn get_log_format(&self) -> Option<&'static LogFormat> {
        Some(&LOG_FORMAT)
    }

    fn decode_event(&self, event: &Value, output: &mut DecodedOutput) {
        match (as_str_or_empty(&event["type"]), as_str_or_empty(&event["item"]["type"])) {
            ("thread.started", _) => output.session = to_owned_string(&event["thread_id"]),
            ("item.completed", "agent_message") => output.text = as_str_or_empty(&event["item"]["text"]).to_owned(),
            ("turn.started", _) => output.outcome = TurnOutcome::Unfinished,
            // An `error` event without `turn.failed` indicates a retry.
            ("turn.failed", _) => output.set_failed(to_owned_string(&event["error"]["message"])),
            ("turn.completed", _) => {
                output.outcome = TurnOutcome::Completed;
                (output.usage, output.usage_is_cumulative) = (parse_usage(&event["usage"]), true);
            }
            _ => {}
        }
    }

    fn find_load_failures(&self, output: &StepOutput) -> Vec<LoadFailure> {
        let server_pattern =
            static_regex!(r#"MCP server startup failed server_name="(?<id>[^"]+)" error=(?<reason>.*)"#);
        let skill_pattern = static_regex!(r"failed to load skill .*?(?<id>[^/\n]+)/SKILL\.md: (?<reason>.*)");
        let untrusted_pattern = static_regex!("Untrusted project-local configuration is disabled[^.]*");
        let patterns = [server_pattern, skill_pattern, untrusted_pattern].into_iter();
        let mut failures: Vec<_> = patterns.flat_map(|pattern| output.match_stderr(pattern, ".codex")).collect();
        // Codex skips an untrusted hook with no warning.
        let config = std::fs::read_to_string(output.home.join(".codex/config.toml")).unwrap_or_default();
        let grants_trust = |text: &String| text.contains("trusted_hash") || text.contains("bypass-hook-trust");
        let has_hooks = [output.home, output.cwd].iter().any(|directory| directory.join(".codex/hooks.json").is_file());
        if has_hooks && !output.events.is_empty() && !output.args.iter().chain([&config]).any(grants_trust) {
            failures
                .push(LoadFailure::new("hooks.json", "Codex skips hooks that have no `trusted_hash` in `hooks.state`"));
        }
        failures
    }
}

fn parse_header(_: &Path, raw: Value) -> Result<Header, String> {
    let parent =
        ["parent_thread_id", "forked_from_id"].into_iter().find_map(|key| to_owned_string(&raw["payload"][key]));
    build_header(raw, "/payload/id", "/payload/timestamp", parent)
}

fn emit_entries(event: &Value, sink: EntrySink) {
    let item = &event["payload"];
    let (id, name) = (as_str_or_empty(&item["call_id"]), as_str_or_empty(&item["name"]));
    match (as_str_or_empty(&event["type"]), as_str_or_empty(&item["type"])) {
        ("response_item", "message") => {
            let role = match as_str_or_empty(&item["role"]) {
                "user" => Role::User,
                "assistant" => Role::Assistant,
                _ => Role::System,
            };
            sink(Entry::Text(role, &extract_text(&item["content"])));
        }
        ("response_item", "reasoning") => sink(Entry::Text(Role::Reasoning, &extract_text(&item["summary"]))),
        ("response_item", "function_call") => {
            sink(Entry::Call { id, name, input: as_str_or_empty(&item["arguments"]) })
        }
        ("response_item", "custom_tool_call") => sink(Entry::Call { id, name, input: as_str_or_empty(&item["input"]) }),
        ("response_item", "function_call_output" | "custom_tool_call_output") => {
            sink(Entry::Result { id, text: &extract_text(&item["output"]), is_error: None });
        }
        ("response_item", kind @ ("local_shell_call" | "web_search_call")) => {
            sink(Entry::Call { id, name: kind.trim_end_matches("_call"), input: &item["action"].to_string() });
        }
        ("response_item", "tool_search_call") => {
            sink(Entry::Call { id, name: "tool_search", input: &item["arguments"].to_string() });
        }
        ("compacted", _) => sink(Entry::Text(Role::System, as_str_or_empty(&item["message"]))),
        ("event_msg", "error") => sink(Entry::Error(as_str_or_empty(&item["message"]))),
        ("event_msg", "task_complete") if item["error"].is_object() => {
            sink(Entry::Error(as_str_or_empty(&item["error"]["message"])))
        }
        _ => {}
    }
}

/// Reads each reply's usage once. Newer logs have a `token_usage_record` and then a `token_count` for each reply.
/// Older logs have only `token_count`, and repeat it when rate limits change.
#[derive(Default)]
struct UsageReader {
    has_pending_record: bool,
    last_total: Option<Usage>,
}

impl UsageReader {
    fn read_usage(&mut self, event: &Value) -> Option<Usage> {
        let payload = &event["payload"];
        if event["type"] == "token_usage_record" {
            self.has_pending_record = true;
            return parse_usage(&payload["usage"]);
        }
        let total = parse_usage(&payload["info"]["total_token_usage"]).filter(|_| payload["type"] == "token_count")?;
        let is_new = self.last_total.replace(total) != Some(total) && !std::mem::take(&mut self.has_pending_record);
        parse_usage(&payload["info"]["last_token_usage"]).filter(|_| is_new)
    }
}

fn parse_usage(counts: &Value) -> Option<Usage> {
    sum_token_counts(counts, &["input_tokens"], &["output_tokens"])
}
