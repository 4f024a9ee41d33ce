//! The JSON reader, including differential tests against `serde_json`.

use keyless_protocol::model::Part;
use proptest::prelude::*;
use serde::de::IgnoredAny;
use serde_json::json;

use crate::fixtures::{CHAT, PATHS, build_minimal_request, build_request};
use crate::support::{build_seeded_config, decode_request};

/// Fragments whose random concatenations are valid or nearly valid JSON.
const FRAGMENTS: &[&str] = &[
    "{",
    "}",
    "[",
    "]",
    ",",
    ":",
    "\"",
    "\"k\":",
    "\"a\"",
    "\\",
    "\\\\",
    "\\\"",
    "\\u00e9",
    "\\u12",
    "\\x",
    "0",
    "12",
    "-",
    ".",
    "e",
    "+",
    "true",
    "nul",
    "null",
    " ",
    "\n",
    "\u{1}",
    "é",
    "aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa",
];

fn generate_fragments(max_count: usize) -> impl Strategy<Value = String> {
    prop::collection::vec(prop::sample::select(FRAGMENTS), 0..max_count).prop_map(|fragments| fragments.concat())
}

proptest! {
    #![proptest_config(build_seeded_config(4000))]

    #[test]
    fn reader_accepts_same_documents_as_serde_json(value in generate_fragments(6), delimiters in prop::sample::select(&[("", ""), ("\"", "\""), ("[", "]"), ("{", "}")][..])) {
        let prefix = r#"{"model":"m","messages":[{"role":"user","content":"hi"}],"x":"#;
        let body = format!("{prefix}{}{value}{}}}", delimiters.0, delimiters.1);
        prop_assert_eq!(decode_request(CHAT, &body).1.is_ok(), serde_json::from_str::<IgnoredAny>(&body).is_ok());
    }
}

proptest! {
    #![proptest_config(build_seeded_config(500))]

    #[test]
    fn reader_round_trips_any_string(text in r#"[\\"an\n\r\x00é🦀]{0,300}"#) {
        let body = build_request(CHAT, json!({"messages": [{"content": text, "role": "user"}]})).to_string();
        let request = decode_request(CHAT, &body).1.unwrap();
        let [Part::Text(decoded_text)] = &request.messages[0].parts[..] else { panic!("{request:?}") };
        prop_assert_eq!(decoded_text.unescape(), text);
    }
}

#[test]
fn reader_unescapes_keys_and_replaces_unpaired_surrogates() {
    let body = r#"{"\u006dodel":"a\/b","messages":[{"role":"us\u0065r","content":"\ud83e\udd80\ud83e!"}]}"#;
    let request = decode_request(CHAT, body).1.unwrap();
    assert_eq!(request.model.unescape(), "a/b");
    assert!(matches!(&request.messages[0].parts[0], Part::Text(text) if text.unescape() == "🦀\u{fffd}!"));
}

#[test]
fn reader_rejects_every_truncated_body() {
    for path in PATHS {
        let body = serde_json::to_string_pretty(&build_minimal_request(path)).unwrap();
        assert!(decode_request(path, &body).1.is_ok());
        for end in 0..body.len() {
            let error = decode_request(path, &body[..end]).1.unwrap_err();
            assert!(error.message.starts_with("the body is not valid JSON"), "{error:?}");
        }
    }
}

#[test]
fn reader_limits_nesting_depth() {
    let build_nested_body = |depth: usize| {
        let minimal_body = build_minimal_request(CHAT).to_string();
        format!(r#"{{"x":{}{},{}"#, "[".repeat(depth), "]".repeat(depth), &minimal_body[1..])
    };
    assert!(decode_request(CHAT, &build_nested_body(127)).1.is_ok());
    for depth in [128, 1_000_000] {
        let error = decode_request(CHAT, &build_nested_body(depth)).1.unwrap_err();
        assert!(error.message.contains("nesting deeper than the limit of 128"), "{error:?}");
    }
}

#[test]
fn value_limit_excludes_skipped_values() {
    let minimal_body = build_minimal_request(CHAT).to_string();
    let build_large_body =
        |field: &str| format!(r#"{{"{field}":[{}{{}}],{}"#, "{},".repeat(2_000_000), &minimal_body[1..]);
    assert!(decode_request(CHAT, &build_large_body("unknown")).1.is_ok());
    let error = decode_request(CHAT, &build_large_body("tools")).1.unwrap_err();
    assert_eq!(error.message, "tools: exceeds the limit of 2000000 values in a request");
}

#[test]
fn schema_error_reports_json_path() {
    let call = json!({"id": "a", "function": {"name": "f", "arguments": {}}});
    for (message, expected_path) in [
        (json!({"role": "robot", "content": "hi"}), "messages[0].role"),
        (json!({"content": "hi"}), "messages[0].role"),
        (json!({"role": "user", "content": 1}), "messages[0].content"),
        (json!({"role": "tool", "content": "1"}), "messages[0].tool_call_id"),
        (json!({"role": "assistant", "tool_calls": [call]}), "messages[0].tool_calls[0].function.arguments"),
    ] {
        let body = build_request(CHAT, json!({"messages": [message]})).to_string();
        let error = decode_request(CHAT, &body).1.unwrap_err();
        assert_eq!((error.status, error.param.as_deref(), error.rule), (400, Some(expected_path), None));
    }
}
