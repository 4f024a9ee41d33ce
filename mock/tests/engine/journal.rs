//! The contents and size limit of the journal.

use keyless_mock::{Outcome, ProblemKind, Script};
use serde_json::{Value, json};

use crate::fixtures::*;

#[tokio::test]
async fn entry_contains_request_and_reply_without_credentials() {
    let server = start_server("rules: [{name: only, repeat_last: true, turns: [{think: hm, say: Done.}]}]").await;
    let body = add_tools(
        build_chat_body(&[
            build_system_message("Be brief."),
            build_user_message("é\n"),
            build_call_message("1"),
            build_result_message("1", "text"),
        ]),
        &["read"],
    );
    let revision = server.mock.revision();
    let request = server.build_post("/v1/chat/completions?key=sesame&a=1", &body).bearer_auth("sesame");
    send_request(request.header("x-api-key", "sesame").header("cookie", "sesame").header("session-id", "s1")).await;
    assert_ne!(server.mock.revision(), revision);

    let journal = serde_json::to_value(server.mock.journal()).unwrap();
    assert_eq!(journal.to_string(), server.send_get("/_mock/requests").await.body);
    assert!(!journal.to_string().contains("sesame"));
    let mut entry = journal["requests"][0].as_object().unwrap().clone();
    let mut take_field = |key| entry.remove(key).unwrap();
    assert_eq!(take_field("headers")["authorization"], "[redacted]");
    assert!(take_field("started_ms").as_f64().unwrap() <= take_field("ended_ms").as_f64().unwrap());
    let expected = json!({
        "id": 1, "scope": null, "conversation": "c1", "session": "s1", "dialect": "chat",
        "method": "POST", "path": CHAT_PATH, "query": "key=[redacted]&a=1",
        "body": body, "bytes": body.to_string().len(),
        "model": "m", "stream": false, "system": "Be brief.", "tools": ["read"],
        "messages": [
            {"role": "user", "text": "é\n", "calls": [], "results": []},
            {"role": "assistant", "text": "", "calls": [{"id": "1", "name": "read", "input": {"path": "a"}}], "results": []},
            {"role": "tool", "text": "", "calls": [], "results": [{"id": "1", "text": "text"}]},
        ],
        "side": null, "rule": "only", "turn": 2, "attempt": 1, "fault": null,
        "status": 200, "error": null, "outcome": "completed",
        "reply": {"text": "Done.", "reasoning": "hm", "calls": [], "stop": "end"},
        "usage": {"input": 3, "output": 5, "cache_read": 0, "cache_write": 0},
        "previous": null, "diverged": null, "miss": null,
    });
    assert_eq!(Value::from(entry), expected);
}

#[tokio::test]
async fn refused_request_is_journaled_and_its_validation_rule_can_be_disabled() {
    let orphan_messages = [build_user_message("go"), build_result_message("1", "text")];
    let server = start_server("success").await;
    assert_eq!(server.send_chat(&orphan_messages).await.status, 400);
    let entry = server.get_last_entry();
    assert_eq!((entry.outcome, entry.messages.len()), (Outcome::Refused, 2));
    assert_eq!(server.get_problem_kinds(), [ProblemKind::Refused, ProblemKind::UnusedTurn]);

    let rule = "orphan_result";
    assert_eq!(entry.error.as_ref().unwrap().matches(rule).count(), 1);
    for settings in [&format!("allow: [{rule}]"), "lenient: true"] {
        assert_eq!(
            start_server_with_settings(Script::default(), settings).await.send_chat(&orphan_messages).await.status,
            200
        );
    }
}

#[tokio::test]
async fn non_json_body_is_journaled_as_text() {
    let server = start_server("success").await;
    for (body, expected) in [(&b"{oops"[..], "{oops"), (b"\xff", "\u{fffd}")] {
        assert_eq!(send_request(server.client.post(server.format_url(CHAT_PATH)).body(body)).await.status, 400);
        assert_eq!((server.get_last_entry().body, server.get_last_entry().model), (json!(expected), None));
    }
}

#[tokio::test]
async fn get_on_model_list_or_unknown_path_is_journaled_as_side_request() {
    let server = start_server_with_settings(Script::empty(), "{}").await;
    for (path, status) in [("/v1/models", 200), ("/api/hello", 404)] {
        assert_eq!(server.send_get(path).await.status, status);
        assert!(server.get_last_entry().side.is_some());
    }
    assert_eq!(server.mock.problems(), []);
    assert_eq!(server.send_prompt("hi").await.status, 400);
    assert_eq!(server.get_problem_kinds(), [ProblemKind::Unscripted]);
}

#[tokio::test]
async fn oldest_entries_are_dropped_and_counted_over_size_limit() {
    let server = start_server_with_settings(Script::default(), "journal_mb: 1").await;
    for _ in 0..10 {
        server.send_prompt(&"x".repeat(300_000)).await;
    }
    let journal = server.mock.journal();
    assert_eq!(journal.requests.iter().map(|entry| entry.id).collect::<Vec<_>>(), [8, 9, 10]);
    assert_eq!(journal.dropped, 7);
}

#[tokio::test]
async fn previous_response_id_continues_conversation() {
    let server = start_server("rules: [{when: {prompt: go}, turns: [say: one, say: two]}]").await;
    let first_response =
        send_request(server.build_post("/v1/responses", &json!({"model": "m", "input": "go"}))).await.parse_json();
    send_request(server.build_post(
        "/v1/responses",
        &json!({"model": "m", "input": "more", "previous_response_id": first_response["id"]}),
    ))
    .await;
    let entry = server.get_last_entry();
    assert_eq!((entry.turn, entry.previous, entry.messages.len()), (Some(2), Some(1), 3));
    assert_eq!(entry.body["input"], "more");
}
