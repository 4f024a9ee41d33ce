//! opencode: the stream of `run --format json`, and its database. Both use the same part format.

use anyhow::{Result, anyhow};
use rusqlite::Connection;
use serde_json::{Value, json};

use super::common::{emit_usage, get_extension_name, record_tool_entry, static_regex, sum_token_counts};
use crate::evidence::{DecodedOutput, TurnOutcome, Usage, as_array_or_empty, as_str_or_empty, to_owned_string};
use crate::harness::adapter::HarnessAdapter;
use crate::harness::load_failure::{LoadFailure, StepOutput};
use crate::session::{Entry, EntrySink, EventCallback, Header, LogFormat, Role, SqliteQueries, Storage};

static LOG_FORMAT: LogFormat = LogFormat {
    harness: "opencode",
    directory: ".local/share/opencode",
    is_log_name: |name| name == "opencode.db",
    storage: Storage::Sqlite(SqliteQueries { read_headers, read_events }),
    create_parser: || Box::new(emit_entries),
};

/// The adapter for opencode.
pub struct OpencodeAdapter;

impl HarnessAdapter for OpencodeAdapter {
    fn get_log_format(&self) -> Option<&'static LogFormat> {
        Some(&LOG_FORMAT)
    }

    fn decode_event(&self, event: &Value, output: &mut DecodedOutput) {
        output.session = output.session.take().or_else(|| to_owned_string(&event["sessionID"]));
        let part = &event["part"];
        match as_str_or_empty(&event["type"]) {
            "step_start" => {
                (output.outcome, output.error, output.text) = (TurnOutcome::Unfinished, None, String::new())
            }
            "text" => output.text.push_str(as_str_or_empty(&part["text"])),
            "tool_use" => emit_part_entries(part, Role::Assistant, &mut |entry| record_tool_entry(output, entry)),
            "error" => output.set_failed(Some(get_error_message(&event["error"]).to_owned())),
            "step_finish" => {
                output.add_usage(parse_usage(part));
                // After either of these reasons, opencode sends another request.
                if !["tool-calls", "unknown"].contains(&as_str_or_empty(&part["reason"]))
                    && output.outcome != TurnOutcome::Failed
                {
                    output.outcome = TurnOutcome::Completed;
                }
            }
            _ => {}
        }
    }

    fn find_load_failures(&self, output: &StepOutput) -> Vec<LoadFailure> {
        let plugin_pattern =
            static_regex!(r#"message="failed to load plugin" path="?(?<id>.+?)"? error=(?<reason>.*)"#);
        let hook_pattern = static_regex!(r#"message="(?<reason>plugin \w+ hook failed.*)"#);
        let server_pattern = static_regex!(r#"message="(?<reason>server unavailable)" key="?(?<id>.+?)"? type="#);
        let failures = [plugin_pattern, hook_pattern, server_pattern]
            .into_iter()
            .flat_map(|pattern| output.match_stderr(pattern, "plugin"));
        let failures = failures.chain(output.iter_observed_failures());
        failures.map(|failure| LoadFailure::new(get_extension_name(&failure.id), &failure.reason)).collect()
    }

    /// The driver sends the log to stderr, because opencode exits without flushing its log file.
    fn filter_stderr(&self, stderr: String, args: &[String]) -> String {
        if args.iter().any(|arg| arg == "--print-logs") {
            return stderr;
        }
        static_regex!(r"timestamp=\S+ level=[A-Z]+ run=.*\n").replace_all(&stderr, "").into_owned()
    }
}

fn read_headers(connection: &Connection) -> Result<Vec<Header>> {
    let mut query = connection.prepare("SELECT id, parent_id, time_created, title, directory FROM session")?;
    let headers = query.query_map([], |row| {
        let (id, parent, created_ms): (String, Option<String>, i64) = (row.get(0)?, row.get(1)?, row.get(2)?);
        let (title, directory): (String, String) = (row.get(3)?, row.get(4)?);
        let raw =
            json!({"id": id, "parent_id": parent, "time_created": created_ms, "title": title, "directory": directory});
        Ok(Header { id, parent, created_ms, raw })
    })?;
    Ok(headers.collect::<Result<_, _>>()?)
}

/// Passes each message with its parts to `callback`, as `{"info": …, "parts": […]}`.
fn read_events(connection: &Connection, session_id: &str, callback: EventCallback) -> Result<()> {
    let mut message_query =
        connection.prepare("SELECT id, data FROM message WHERE session_id = ? ORDER BY time_created, id")?;
    let mut part_query = connection.prepare("SELECT data FROM part WHERE message_id = ? ORDER BY id")?;
    for message in message_query.query_map([session_id], |row| Ok((row.get(0)?, row.get(1)?)))? {
        let (id, info): (String, String) = message?;
        let parts = part_query.query_map([&id], |row| row.get(0))?.collect::<Result<Vec<String>, _>>()?;
        let event = format!(r#"{{"info":{info},"parts":[{}]}}"#, parts.join(","));
        callback(event.as_bytes()).map_err(|reason| anyhow!("message {id}: {reason}"))?;
    }
    Ok(())
}

fn emit_entries(message: &Value, sink: EntrySink) {
    let role = if message["info"]["role"] == "user" { Role::User } else { Role::Assistant };
    for part in as_array_or_empty(&message["parts"]) {
        emit_part_entries(part, role, sink);
    }
    if message["info"]["error"].is_object() {
        sink(Entry::Error(get_error_message(&message["info"]["error"])));
    }
}

fn emit_part_entries(part: &Value, role: Role, sink: EntrySink) {
    match as_str_or_empty(&part["type"]) {
        "text" => sink(Entry::Text(role, as_str_or_empty(&part["text"]))),
        "reasoning" => sink(Entry::Text(Role::Reasoning, as_str_or_empty(&part["text"]))),
        "step-finish" => emit_usage(parse_usage(part), sink),
        "tool" => {
            let (id, state) = (as_str_or_empty(&part["callID"]), &part["state"]);
            sink(Entry::Call { id, name: as_str_or_empty(&part["tool"]), input: &state["input"].to_string() });
            match as_str_or_empty(&state["status"]) {
                // A call to an unknown tool, or with unparsable arguments, completes as a call to `invalid`.
                "completed" => sink(Entry::Result {
                    id,
                    text: as_str_or_empty(&state["output"]),
                    is_error: Some(part["tool"] == "invalid"),
                }),
                "error" => sink(Entry::Result { id, text: as_str_or_empty(&state["error"]), is_error: Some(true) }),
                _ => {}
            }
        }
        _ => {}
    }
}

fn get_error_message(error: &Value) -> &str {
    error["data"]["message"].as_str().unwrap_or_else(|| as_str_or_empty(&error["name"]))
}

fn parse_usage(step: &Value) -> Option<Usage> {
    sum_token_counts(&step["tokens"], &["input", "cache.read", "cache.write"], &["output", "reasoning"])
}
