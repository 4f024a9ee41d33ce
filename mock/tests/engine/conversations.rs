//! Conversation identification, and attempt counting per conversation.

use std::collections::HashSet;

use futures_util::future::join_all;
use keyless_mock::{ProblemKind, Script};
use serde_json::{Value, json};

use crate::fixtures::*;

#[tokio::test(flavor = "multi_thread")]
async fn concurrent_conversations_without_session_header_get_separate_rules_and_faults() {
    let build_rule = |index| {
        json!({"when": {"prompt": format!("task {index}.")}, "turns": [
            {"attempts": ["rate_limit", "server_error"], "call": {"name": "read", "args": {"n": index}}},
            {"attempts": ["service_unavailable"], "say": format!("done {index}")},
        ]})
    };
    let server = &start_server(&json!({"rules": (0..200).map(build_rule).collect::<Value>()}).to_string()).await;
    join_all((0..200).map(|index| async move {
        let history = [
            build_user_message(&format!("task {index}.")),
            build_call_message("mock-call-1"),
            build_result_message("mock-call-1", "ok"),
        ];
        let send_history = |message_count| server.send_chat_with_tools(&["read"], &history[..message_count]);
        assert_eq!([send_history(1).await.status, send_history(1).await.status], [429, 500]);
        assert_eq!(send_history(1).await.decode_calls()[0].arguments, json!({"n": index}).to_string());
        assert_eq!(send_history(3).await.status, 503);
        assert_eq!(send_history(3).await.decode_text(), format!("done {index}"));
    }))
    .await;
    let entries = server.get_entries();
    let conversation_rule_pairs: HashSet<_> = entries.iter().map(|entry| (&entry.conversation, &entry.rule)).collect();
    let conversation_ids: HashSet<_> = entries.iter().map(|entry| &entry.conversation).collect();
    assert_eq!((entries.len(), conversation_rule_pairs.len(), conversation_ids.len()), (1000, 200, 200));
    assert_eq!(server.mock.problems(), []);
}

#[tokio::test(flavor = "multi_thread")]
async fn conversations_with_same_rule_and_first_prompt_each_get_its_faults() {
    let server = &start_server("rules: [turns: [say: hello, attempts: [rate_limit]]]").await;
    server.send_prompt("example").await;
    join_all((0..200).map(|index| async move {
        let history = [
            build_user_message("example"),
            build_assistant_message("hello"),
            build_user_message(&format!("question {index}")),
        ];
        assert_eq!([server.send_chat(&history).await.status, server.send_chat(&history).await.status], [429, 200]);
    }))
    .await;
}

#[tokio::test]
async fn session_header_overrides_history_matching() {
    let server = start_server("rate_limit,success").await;
    let send_in_session = |session, prompt| {
        send_request(server.build_post(CHAT_PATH, &build_prompt_body(prompt)).header("x-session-id", session))
    };
    assert_eq!([send_in_session("a", "hi").await.status, send_in_session("b", "hi").await.status], [429, 429]);
    assert_eq!(send_in_session("a", "hi, reworded").await.status, 200);
    let (first, retry) = (&server.get_entries()[0], server.get_last_entry());
    assert_eq!((&retry.conversation, retry.session.as_deref()), (&first.conversation, Some("a")));
    assert_eq!((retry.attempt, retry.previous), (Some(2), Some(1)));
}

#[tokio::test]
async fn subagent_with_parent_session_id_is_a_separate_conversation() {
    for (session_header, agent_header) in
        [("x-claude-code-session-id", "x-claude-code-agent-id"), ("session-id", "thread-id")]
    {
        let server = start_server("success").await;
        let build_request = || server.build_post(CHAT_PATH, &build_prompt_body("hi")).header(session_header, "parent");
        for request in [build_request(), build_request().header(agent_header, "child"), build_request()] {
            send_request(request).await;
        }
        assert_eq!(server.get_entries().iter().map(|entry| entry.previous).collect::<Vec<_>>(), [None, None, Some(1)]);
    }
}

#[tokio::test]
async fn journal_reports_where_request_diverged_from_previous() {
    let server = start_server("success").await;
    let mut history = vec![build_system_message("one"), build_user_message("go")];
    let mut tools = vec!["read"];
    server.send_chat_with_tools(&tools, &history).await;
    for change in [None, Some("system"), Some("tools"), Some("messages[3]"), None] {
        match change {
            Some("system") => history[0] = build_system_message("two"),
            Some("tools") => tools.push("write"),
            Some(_) => history[4] = build_assistant_message("edited"),
            // The same text, as a content array instead of a string.
            None => history[1] = json!({"role": "user", "content": [{"type": "text", "text": "go"}]}),
        }
        history.extend([build_assistant_message("ok"), build_user_message("next")]);
        server.send_chat_with_tools(&tools, &history).await;
        let entry = server.get_last_entry();
        assert_eq!((entry.diverged.as_deref(), entry.previous), (change, Some(entry.id - 1)));
        assert_eq!(entry.conversation.as_deref(), Some("c1"));
    }
}

#[tokio::test]
async fn behaviour_list_treats_faults_as_attempts_and_repeats_last_turn() {
    let server = start_server("server_error, tool_call_success, rate_limit, success").await;
    let history = [
        build_user_message("go"),
        build_call_message("1"),
        build_result_message("1", ""),
        build_assistant_message("x"),
        build_user_message("more"),
    ];
    assert_eq!(server.send_chat(&history[..1]).await.status, 500);
    assert_eq!(server.send_chat(&history[..1]).await.decode_calls()[0].arguments, r#"{"value":"mock"}"#);
    assert_eq!(server.get_last_entry().usage.unwrap().output, 2);
    for message_count in [3, 5] {
        assert_eq!(server.send_chat(&history[..message_count]).await.status, 429);
        assert_eq!(server.send_chat(&history[..message_count]).await.decode_text(), SUCCESS_TEXT);
    }
}

#[tokio::test]
async fn sequence_advances_in_arrival_order_and_skips_invalid_requests() {
    let build_sequence = |repeat_last| Script::from_sequence("rate_limit,success", repeat_last).unwrap();
    let server = start_server_with_settings(build_sequence(false), "{}").await;
    assert_eq!(send_request(server.build_post(CHAT_PATH, &json!([]))).await.status, 400);
    assert_eq!(send_request(server.build_post("/v1/nothing", &json!({}))).await.status, 404);
    assert_eq!([server.send_prompt("a").await.status, server.send_prompt("b").await.status], [429, 200]);
    let exhausted_response = server.send_prompt("c").await;
    assert_eq!((exhausted_response.status, &*exhausted_response.get_error_message()), (500, "mock script exhausted"));
    assert_eq!(server.get_problem_kinds(), [ProblemKind::Refused, ProblemKind::Refused, ProblemKind::Unscripted]);

    let server = start_server_with_settings(build_sequence(true), "{}").await;
    for status in [429, 200, 200] {
        assert_eq!(server.send_prompt("a").await.status, status);
    }
}

#[tokio::test]
async fn api_key_is_accepted_in_each_location_and_wrong_key_does_not_advance_script() {
    let server = start_server_with_settings(parse_script("rate_limit,success"), "api_key: sesame").await;
    let send_with_header = |name, value| send_request(server.build_minimal_request("chat", false).header(name, value));
    assert_eq!(send_request(server.build_minimal_request("chat", false)).await.status, 401);
    assert_eq!(send_with_header("authorization", "Bearer wrong").await.status, 401);
    assert_eq!(send_with_header("authorization", "Bearer sesame").await.status, 429);
    assert_eq!(send_with_header("x-api-key", "sesame").await.status, 200);
    assert_eq!(send_with_header("x-goog-api-key", "sesame").await.status, 200);
    assert_eq!(
        send_request(server.build_post("/v1/chat/completions?key=sesame", &build_prompt_body("hi"))).await.status,
        200
    );
}

#[tokio::test]
async fn requests_over_max_requests_are_rejected_without_retry() {
    let server = start_server_with_settings(Script::default(), "max_requests: 2").await;
    for _ in 0..2 {
        assert_eq!(server.send_prompt("hi").await.status, 200);
    }
    assert!(futures_util::poll!(Box::pin(server.mock.wait_for_request_limit())).is_pending());
    for _ in 0..2 {
        assert_eq!(server.send_prompt("hi").await.get_header("x-should-retry"), Some("false"));
    }
    server.mock.wait_for_request_limit().await;
    assert_eq!(server.get_problem_kinds(), [ProblemKind::RequestCap]);
}
