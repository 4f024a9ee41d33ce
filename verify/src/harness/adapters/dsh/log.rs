//! Parses dsh's session logs, versions 3 and 4.

use std::borrow::Cow;
use std::path::Path;

use keyless_mock::model::replace_unpaired_surrogates;
use serde::Deserialize;
use serde_json::Value;

use crate::evidence::{Usage, to_owned_string};
use crate::harness::adapters::common::{emit_usage, read_session_id};
use crate::session::{Entry, EntrySink, Header, LogFormat, LogParser, Role, Storage};

const SUPPORTED_VERSIONS: [u64; 2] = [3, 4];

/// The format of dsh's session logs.
pub static LOG_FORMAT: LogFormat = LogFormat {
    harness: "dsh",
    directory: ".dsh/sessions",
    is_log_name: |name| name.starts_with("session.") && (name.ends_with(".jsonl") || name.ends_with(".jsonl.zstd")),
    // pi's header has the same type, and a `timestamp`.
    storage: Storage::JsonLines {
        matches_first_line: |first_line| first_line["type"] == "session" && first_line["timestamp"].is_null(),
        parse_header,
    },
    create_parser: || Box::new(DshLogParser),
};

fn parse_header(_: &Path, raw: Value) -> Result<Header, String> {
    if !SUPPORTED_VERSIONS.iter().any(|version| raw["version"] == *version) {
        return Err(format!("unsupported log version {}; expected 3 or 4", raw["version"]));
    }
    let id = read_session_id(&raw, "/id")?;
    let created_ms = raw["createdAt"].as_i64().unwrap_or_default();
    Ok(Header { id, parent: to_owned_string(&raw["parentSession"]), created_ms, raw })
}

/// Deserializes only the events and fields that become entries, because logs reach hundreds of megabytes.
struct DshLogParser;

impl LogParser for DshLogParser {
    fn parse_event(&mut self, event: &[u8], sink: EntrySink) -> Result<(), String> {
        // Fields are parsed before any entry is emitted, so the second attempt cannot emit duplicates.
        Self::emit_entries(event, sink).or_else(|_| Self::emit_entries(&replace_unpaired_surrogates(event), sink))
    }
}

impl DshLogParser {
    fn emit_entries(event: &[u8], sink: EntrySink) -> Result<(), String> {
        let kind = sonic_rs::get(event, ["type"]).map_err(format_parse_error)?;
        match kind.as_raw_str().trim_matches('"') {
            "user/message" => parse_data::<Message>(event)?.emit_text(Role::User, sink),
            "system/message" => parse_data::<MessageEvent>(event)?.message.emit_text(Role::System, sink),
            "assistant/message" => {
                let payload = parse_data::<MessageEvent>(event)?;
                payload.message.emit_text(Role::Assistant, sink);
                emit_usage(payload.usage.and_then(TokenCounts::into_usage), sink);
            }
            "tool/call" => {
                let call = parse_data::<CallEvent>(event)?;
                sink(Entry::Call { id: &call.call_id, name: &call.name, input: &call.arguments });
            }
            "tool/result" => parse_data::<MessageEvent>(event)?.message.emit_results(sink),
            "turn/end" => {
                if let Some(message) = parse_data::<Value>(event)?["reason"]["error"]["message"].as_str() {
                    sink(Entry::Error(message));
                }
            }
            "session/end-seed" if parse_data::<Value>(event)?["inherited"] == true => sink(Entry::Inherited),
            _ => {}
        }
        Ok(())
    }
}

fn parse_data<'a, T: Deserialize<'a> + Default>(event: &'a [u8]) -> Result<T, String> {
    #[derive(Deserialize)]
    struct Event<T> {
        #[serde(default)]
        data: T,
    }
    sonic_rs::from_slice::<Event<T>>(event).map(|event| event.data).map_err(format_parse_error)
}

fn format_parse_error(error: sonic_rs::Error) -> String {
    format!("invalid event ({})", error.to_string().lines().next().unwrap_or_default())
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct MessageEvent<'a> {
    #[serde(borrow)]
    message: Message<'a>,
    usage: Option<TokenCounts>,
}

/// A message, or one of its blocks. Version 3 has a result in a block, and version 4 in the message itself.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Message<'a> {
    #[serde(borrow, rename = "type")]
    kind: Cow<'a, str>,
    #[serde(borrow)]
    text: Cow<'a, str>,
    #[serde(borrow)]
    content: Vec<Message<'a>>,
    #[serde(borrow)]
    tool_call_id: Cow<'a, str>,
    is_error: bool,
}

impl Message<'_> {
    fn emit_text(&self, role: Role, sink: EntrySink) {
        for block in &self.content {
            sink(Entry::Text(if block.kind == "reasoning" { Role::Reasoning } else { role }, &block.text));
        }
    }

    fn emit_results(&self, sink: EntrySink) {
        for result in self.content.iter().chain([self]).filter(|result| !result.tool_call_id.is_empty()) {
            let text = match result.content.as_slice() {
                [block] => Cow::Borrowed(&*block.text),
                blocks => blocks.iter().map(|block| &*block.text).collect::<Vec<_>>().join("\n").into(),
            };
            sink(Entry::Result { id: &result.tool_call_id, text: &text, is_error: Some(result.is_error) });
        }
    }
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct CallEvent<'a> {
    #[serde(borrow)]
    call_id: Cow<'a, str>,
    #[serde(borrow)]
    name: Cow<'a, str>,
    #[serde(borrow)]
    arguments: Cow<'a, str>,
}

/// The `usage` object of a log event or a stream event.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct TokenCounts {
    input_tokens: Option<u64>,
    output_tokens: Option<u64>,
    cache_read_tokens: Option<u64>,
    cache_write_tokens: Option<u64>,
}

impl TokenCounts {
    /// Returns `None` if the input or output count is missing.
    pub fn into_usage(self) -> Option<Usage> {
        let cached_counts = [self.cache_read_tokens, self.cache_write_tokens].into_iter().flatten();
        Some(Usage { input: cached_counts.fold(self.input_tokens?, u64::saturating_add), output: self.output_tokens? })
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::evidence::LogState;
    use crate::session::LogBaseline;

    const REPLY_EVENT: &str =
        "{\"type\":\"assistant/message\",\"data\":{\"usage\":{\"inputTokens\":3,\"outputTokens\":23}}}\n";

    fn format_header(version: u32) -> String {
        format!("{}\n", json!({"type": "session", "version": version, "id": "s", "parentSession": "p"}))
    }

    fn compress_frames(texts: &[&str]) -> Vec<u8> {
        texts.iter().flat_map(|text| zstd::encode_all(text.as_bytes(), 0).unwrap()).collect()
    }

    fn write_log(home: &Path, name: &str, bytes: &[u8]) {
        crate::files::write_atomically(&home.join(".dsh/sessions/work/s").join(name), bytes).unwrap();
    }

    fn read_log(name: &str, bytes: &[u8]) -> Result<(LogState, Value), String> {
        let home = tempfile::tempdir().unwrap();
        let baseline = LogBaseline::capture(Some(&LOG_FORMAT), home.path());
        assert!(baseline.read_new_sessions().unwrap().is_none(), "a home with no log is missing, not empty");
        write_log(home.path(), name, bytes);
        let (state, sessions) = baseline.read_new_sessions().map_err(|error| error.reason)?.unwrap();
        Ok((state, json!(sessions)))
    }

    #[test]
    fn reads_versions_3_and_4_uncompressed_and_as_zstd_frames() {
        for version in [3, 4] {
            let compressed = read_log(
                "session.v.jsonl.zstd",
                &compress_frames(&[&format_header(version), REPLY_EVENT, REPLY_EVENT]),
            )
            .unwrap();
            assert_eq!(compressed.0, LogState::Complete);
            assert_eq!(compressed.1[0]["parent"], "p");
            assert_eq!(compressed.1[0]["usage"], json!({"input": 6, "output": 46}));
            assert_eq!(
                read_log("session.v.jsonl", format!("{}{REPLY_EVENT}{REPLY_EVENT}", format_header(version)).as_bytes())
                    .unwrap(),
                compressed
            );
        }
    }

    #[test]
    fn truncated_log_retains_complete_events() {
        let compressed = compress_frames(&[&format_header(4), REPLY_EVENT, REPLY_EVENT]);
        let plain = format!("{}{REPLY_EVENT}{REPLY_EVENT}", format_header(4)).into_bytes();
        for (name, bytes) in [("session.v4.jsonl.zstd", compressed), ("session.v4.jsonl", plain)] {
            let (state, sessions) = read_log(name, &bytes[..bytes.len() - 9]).unwrap();
            assert_eq!(state, LogState::Truncated);
            assert_eq!(sessions[0]["events"].as_array().unwrap().len(), 1);
        }
    }

    #[test]
    fn corrupt_log_and_unsupported_version_are_unreadable() {
        assert!(read_log("session.v4.jsonl.zstd", b"this is not zstd at all").is_err());
        let corrupt = format!("{}{{oops\n{REPLY_EVENT}", format_header(4));
        assert!(read_log("session.v4.jsonl", corrupt.as_bytes()).unwrap_err().starts_with("line 2: not JSON"));
        assert!(
            read_log("session.v5.jsonl", format_header(5).as_bytes())
                .unwrap_err()
                .starts_with("unsupported log version 5")
        );
    }

    #[test]
    fn events_exclude_those_before_the_baseline() {
        let home = tempfile::tempdir().unwrap();
        write_log(home.path(), "session.v4.jsonl.zstd", &compress_frames(&[&format_header(4), REPLY_EVENT]));
        let baseline = LogBaseline::capture(Some(&LOG_FORMAT), home.path());
        assert!(baseline.read_new_sessions().unwrap().unwrap().1.is_empty());
        write_log(
            home.path(),
            "session.v4.jsonl.zstd",
            &compress_frames(&[&format_header(4), REPLY_EVENT, "{\"type\":\"turn/end\"}\n"]),
        );
        let sessions = json!(baseline.read_new_sessions().unwrap().unwrap().1);
        assert_eq!(sessions[0]["events"], json!([{"type": "turn/end"}]));
        assert_eq!(sessions[0]["earlier"][0]["type"], "assistant/message");
        assert!(sessions[0].get("usage").is_none(), "missing usage is absent, never 0");
    }
}
