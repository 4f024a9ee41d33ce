//! Redaction of a request's credentials in the journal.

use keyless_mock::Mock;
use keyless_mock::journal::redact_entry;
use keyless_test_support::send_signal;
use rustix::process::Signal;
use serde_json::{Value, json};

use crate::fixtures::*;
use crate::support::process::{MOCK_BINARY, ServerProcess};

const KEY: &str = "sk-dummy-Zq7Lw2Xv9Rt4Bn6Km1Hs8Jd3";
const ECHO_SCRIPT: &str = "rules: [{repeat_last: true, turns: [{say: '{{ request.prompt }}', call: {name: read, args: {path: '{{ request.prompt }}'}}}]}]";

/// Returns a Chat request with `text` in every kind of field.
fn build_body(text: &str) -> Value {
    let mut call_message = build_call_message("1");
    call_message["tool_calls"][0]["function"]["arguments"] = json!({text: text}).to_string().into();
    let messages = [
        build_system_message(text),
        build_user_message(&format!("Use {text}.")),
        call_message,
        build_result_message("1", text),
    ];
    add_tools(json!({"model": text, "messages": messages, "metadata": {text: [text]}}), &["read"])
}

#[tokio::test]
async fn credential_is_redacted_in_body_and_derived_fields() {
    let expected = "[redacted]";
    for (key, header, value, query) in [
        (KEY, "authorization", format!("Bearer {KEY}"), ""),
        (KEY, "cookie", format!("theme=dark; id={KEY}"), ""),
        ("a1b2c3d4e5", "x-api-key", "a1b2c3d4e5".to_owned(), ""),
        ("dummy/Zq7Lw2Xv9Rt4Bn6Km1", "accept", "*/*".to_owned(), "?key=dummy%2FZq7Lw2Xv9Rt4Bn6Km1"),
    ] {
        let server = start_server(ECHO_SCRIPT).await;
        let request = server.build_post(&format!("{CHAT_PATH}{query}"), &build_body(key)).header(header, value);
        let response = send_request(request.header("session-id", key)).await;
        assert!(response.status == 200 && response.body.contains(key), "{response:?}");
        let entry = server.get_last_entry();
        assert_eq!(entry.body, build_body(expected));
        assert_eq!(entry.reply.unwrap().calls[0].input, json!({"path": "Use [redacted]."}));
        for path in ["/_mock/requests", "/_mock/page/rows/1"] {
            let body = server.send_get(path).await.body;
            assert!(body.contains("Use [redacted].") && !body.contains(key), "{body}");
        }
    }
}

#[tokio::test]
async fn credential_is_redacted_in_journal_file_and_stdout() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let mut command = std::process::Command::new(MOCK_BINARY);
    let (mut server, _) = ServerProcess::start(command.args(["--port", "0", "--journal"]).arg(file.path()).env_clear());
    let escaped_body = build_body(KEY).to_string().replace("sk-", r"sk\u002d");
    let request =
        build_http_client().post(format!("{}{CHAT_PATH}", server.url)).bearer_auth(KEY).header("session-id", KEY);
    send_request(request.body(escaped_body)).await;
    assert_eq!(server.read_event().unwrap()["session"], "[redacted]");
    send_signal(&server.child, Signal::TERM);
    assert!(server.child.wait().unwrap().success());
    let line = std::fs::read_to_string(&file).unwrap();
    assert_eq!(serde_json::from_str::<Value>(&line).unwrap()["body"], build_body("[redacted]"));
    assert!(!line.contains(KEY), "{line}");
}

#[tokio::test]
async fn truncated_credential_is_redacted_in_error_and_problem() {
    let server = start_server("rules: [{when: {prompt: other}, turns: [say: x]}]").await;
    let prompt = format!("{} {KEY}", "x".repeat(94));
    let response = send_request(server.build_post(CHAT_PATH, &build_prompt_body(&prompt)).bearer_auth(KEY)).await;
    assert!(response.get_error_message().contains(&KEY[..25]) && !response.get_error_message().contains(KEY));
    for message in [server.get_last_entry().error.clone().unwrap(), server.mock.problems().remove(0).message] {
        assert!(message.contains("x [redacted]\"…"), "{message}");
    }
}

#[tokio::test]
async fn short_or_word_like_key_is_not_redacted_in_body() {
    let server = start_server(ECHO_SCRIPT).await;
    let keys = ["test", "ollama", "lm-studio", "not-needed", "EMPTY", "12345678"].map(|key| (key, key));
    for (key, text) in keys.into_iter().chain([("test1234", "latest12345")]) {
        send_request(server.build_post(CHAT_PATH, &build_body(text)).bearer_auth(key)).await;
        let entry = server.get_last_entry();
        assert_eq!((entry.headers["authorization"].as_str(), &entry.body), ("[redacted]", &build_body(text)));
    }
}

#[tokio::test]
async fn unredacted_journal_keeps_credential_until_redact_entry() {
    let server = TestServer::from_builder(Mock::builder().without_journal_redaction()).await;
    send_request(server.build_post(CHAT_PATH, &build_body(KEY)).bearer_auth(KEY)).await;
    let mut entry = json!(server.get_last_entry());
    assert_eq!(entry["body"], build_body(KEY));
    redact_entry(&mut entry);
    assert_eq!(entry["body"], build_body("[redacted]"));
}
