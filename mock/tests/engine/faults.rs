//! HTTP-level faults, malformed responses and pacing.

use std::collections::HashSet;
use std::time::{Duration, Instant, SystemTime};

use keyless_mock::Outcome;
use keyless_mock::model::{Block, StopReason};
use serde_json::{Value, json};

use crate::fixtures::*;

const PARTIAL_TEXT: &str = "discarded partial response";
const ARGUMENTS_POINTER: &str = "delta/tool_calls/0/function/arguments";

/// Parses the data of each event of a Chat stream, except `[DONE]`.
fn parse_chunks(response: &TestResponse) -> Vec<Value> {
    let data = response.parse_events().into_iter().map(|event| event.data);
    data.filter(|data| data != "[DONE]").map(|data| serde_json::from_str(&data).unwrap()).collect()
}

/// Returns the string at `pointer` in the first choice of each chunk that has one.
fn collect_deltas(response: &TestResponse, pointer: &str) -> Vec<String> {
    let pointer = format!("/choices/0/{pointer}");
    parse_chunks(response).iter().filter_map(|chunk| Some(chunk.pointer(&pointer)?.as_str()?.to_owned())).collect()
}

#[tokio::test]
async fn each_http_fault_has_its_status_in_every_dialect() {
    for (name, status) in [
        ("fail", 500),
        ("rate_limit", 429),
        ("server_error", 500),
        ("service_unavailable", 503),
        ("overloaded", 503),
        ("auth_error", 401),
        ("invalid_request", 400),
        ("context_overflow", 400),
        ("quota_exceeded", 429),
    ] {
        let server = start_server(name).await;
        for dialect in DIALECTS {
            let response = send_request(server.build_minimal_request(dialect, true)).await;
            let status = if (name, dialect) == ("overloaded", "messages") { 529 } else { status };
            assert_eq!(response.status, status, "{name} {dialect}");
            assert!(!response.get_error_message().is_empty());
            let entry = server.get_last_entry();
            assert_eq!((entry.fault, entry.status, entry.outcome), (Some(name), Some(status), Outcome::Fault));
        }
        assert_eq!(server.mock.problems(), []);
    }
}

#[tokio::test]
async fn quota_overflow_and_fail_have_their_error_code_or_message() {
    let server = start_server("quota_exceeded,context_overflow,fail").await;
    for code in ["insufficient_quota", "context_length_exceeded"] {
        let response = server.send_prompt("hi").await;
        assert_eq!(
            (response.parse_json()["error"]["code"].as_str(), response.get_header("retry-after")),
            (Some(code), None)
        );
    }
    assert_eq!(server.send_prompt("hi").await.get_error_message(), "mock script failed");
}

#[tokio::test]
async fn custom_fault_sets_status_message_code_headers_and_count() {
    let fault = "{status: 418, message: teapot, code: short, headers: {x-reason: tea}, times: 2}";
    let server = start_server_with_settings(
        parse_script(&format!("rules: [turns: [attempts: [{fault}, 403]]]")),
        "request_id: r1",
    )
    .await;
    for _ in 0..2 {
        let response = server.send_prompt("hi").await;
        assert_eq!(
            (response.status, &*response.get_error_message(), response.get_header("x-reason")),
            (418, "teapot", Some("tea"))
        );
        assert_eq!(
            (response.parse_json()["error"]["code"].as_str(), response.get_header("x-request-id")),
            (Some("short"), Some("r1"))
        );
    }
    assert_eq!(server.send_prompt("hi").await.status, 403);
    assert_eq!(server.send_prompt("hi").await.decode_text(), SUCCESS_TEXT);
}

#[tokio::test]
async fn retry_after_supports_seconds_milliseconds_and_date() {
    let script_yaml = "rules:
      - turns:
        - attempts:
          - rate_limit
          - {fault: rate_limit, retry_after: 2}
          - {fault: rate_limit, retry_after_ms: 5}
          - {status: 503, retry_after_date: 30}";
    let server = start_server_with_settings(parse_script(script_yaml), "retry_after_ms: 1500").await;
    for expected in [(Some("2"), Some("1500")), (Some("2"), None), (None, Some("5"))] {
        let response = server.send_prompt("hi").await;
        assert_eq!((response.get_header("retry-after"), response.get_header("retry-after-ms")), expected);
    }
    let request_time = SystemTime::now();
    let date = httpdate::parse_http_date(server.send_prompt("hi").await.get_header("retry-after").unwrap()).unwrap();
    assert!(date >= request_time + Duration::from_secs(30) && date <= SystemTime::now() + Duration::from_secs(31));
}

#[tokio::test]
async fn malformed_responses_fail_to_decode() {
    let names = [
        "empty_body",
        "stream_eof",
        "partial_eof",
        "cut_arguments",
        "stream_error",
        "malformed_json",
        "malformed_event",
    ];
    for name in names {
        let server = start_server(name).await;
        for dialect in DIALECTS {
            let response = send_request(server.build_minimal_request(dialect, true)).await;
            assert_eq!(response.status, 200);
            assert!(response.decode_reply(dialect).is_err(), "{name} {dialect}: {}", response.body);
            assert_eq!(
                (server.get_last_entry().outcome, server.get_last_entry().reply.unwrap().stop),
                (Outcome::Fault, None)
            );
            let non_streaming_response = send_request(server.build_minimal_request(dialect, false)).await;
            assert!(
                non_streaming_response.decode_reply(dialect).is_err(),
                "{name} {dialect}, non-streaming: {}",
                non_streaming_response.body
            );
        }
    }
}

#[tokio::test]
async fn stream_error_follows_one_delta_with_status_200() {
    let server = start_server("rules: [turns: [fault: {fault: stream_error, text: Half, message: boom}]]").await;
    let response = send_request(server.build_minimal_request("chat", true)).await;
    assert_eq!((response.status, collect_deltas(&response, "delta/content").concat()), (200, "Half".into()));
    assert_eq!(parse_chunks(&response).last().unwrap()["error"]["message"], "boom");
    let events = send_request(server.build_minimal_request("messages", true)).await.parse_events();
    let names: Vec<_> = events.iter().rev().take(2).map(|event| event.name.as_deref().unwrap()).collect();
    assert_eq!(names, ["error", "content_block_delta"]);
}

#[tokio::test]
async fn partial_eof_sends_text_without_finish_reason() {
    let server = start_server("partial_eof").await;
    let response = send_request(server.build_minimal_request("chat", true)).await;
    assert_eq!(collect_deltas(&response, "delta/content").concat(), PARTIAL_TEXT);
    assert_eq!((collect_deltas(&response, "finish_reason").len(), response.body.contains("[DONE]")), (0, false));
}

#[tokio::test]
async fn cut_arguments_truncates_with_eof_or_length_finish_reason() {
    let server = start_server(
        "rules: [turns: [{attempts: [cut_arguments, cut_arguments_length], call: {name: read, args: {path: a}, unoffered: true}}]]",
    )
    .await;
    for (arguments, finish_reason) in
        [(r#"{"path":"a"#, ""), (r#"{"path":"a"#, "length"), (r#"{"path":"a"}"#, "tool_calls")]
    {
        let response = send_request(server.build_minimal_request("chat", true)).await;
        assert_eq!(collect_deltas(&response, ARGUMENTS_POINTER).concat(), arguments);
        assert_eq!(collect_deltas(&response, "finish_reason").concat(), finish_reason);
    }
}

#[tokio::test]
async fn arguments_stream_in_scripted_fragments_and_usage_chunk_has_no_choices() {
    let server =
        start_server(r#"rules: [turns: [call: {name: f, unoffered: true, fragments: ["", '{"a', '":1}']}]]"#).await;
    let body = json!({"model": "m", "stream": true, "stream_options": {"include_usage": true}, "messages": [build_user_message("hi")]});
    let response = send_request(server.build_post(CHAT_PATH, &body)).await;
    assert!(
        collect_deltas(&response, ARGUMENTS_POINTER).ends_with(&["", r#"{"a"#, r#"":1}"#].map(String::from)),
        "{}",
        response.body
    );
    let last_chunk = parse_chunks(&response).pop().unwrap();
    assert_eq!((&last_chunk["choices"], &last_chunk["usage"]["completion_tokens"]), (&json!([]), &json!(2)));
}

#[tokio::test]
async fn split_bytes_sends_one_byte_per_chunk() {
    let server = start_server(
        "rules: [turns: [{fault: split_bytes, say: é🦀, call: {name: f, args: {a: é🦀}, unoffered: true}}]]",
    )
    .await;
    let mut response = server.build_minimal_request("chat", true).send().await.unwrap();
    let mut bytes = Vec::new();
    while let Some(chunk) = response.chunk().await.unwrap() {
        assert_eq!(chunk.len(), 1);
        bytes.extend(chunk);
    }
    let collected_response =
        TestResponse { status: 200, headers: response.headers().clone(), body: String::from_utf8(bytes).unwrap() };
    assert_eq!(collect_deltas(&collected_response, "delta/content").concat(), "é🦀");
    assert_eq!(collect_deltas(&collected_response, ARGUMENTS_POINTER).concat(), r#"{"a":"é🦀"}"#);
    assert_eq!(server.get_last_entry().outcome, Outcome::Completed);
}

#[tokio::test]
async fn built_in_behaviours_use_settings() {
    let settings = "{success_text: abcdefg, reasoning_text: hm, chunk_size: 3, tool_name: t, tool_arguments: {k: 1}}";
    let request_behaviour = async |name| {
        let server = start_server_with_settings(parse_script(name), settings).await;
        send_request(server.build_minimal_request("chat", true)).await
    };
    let mut text_deltas = collect_deltas(&request_behaviour("success").await, "delta/content");
    text_deltas.retain(|delta| !delta.is_empty());
    assert_eq!(text_deltas, ["abc", "def", "g"]);
    assert_eq!(
        request_behaviour("reasoning_success").await.decode_blocks("chat"),
        [Block::Reasoning("hm".into()), Block::Text("abcdefg".into())]
    );
    assert_eq!(request_behaviour("max_tokens").await.decode_reply("chat").unwrap().reply.stop, StopReason::Length);
    assert_eq!(request_behaviour("empty").await.decode_blocks("chat"), []);
    let call = request_behaviour("tool_call_success").await.decode_calls().remove(0);
    assert_eq!((&*call.name, &*call.arguments), ("t", r#"{"k":1}"#));
    let mislabelled = request_behaviour("wrong_content_type").await;
    assert_eq!(mislabelled.get_header("content-type"), Some("application/json"));
    assert_eq!(collect_deltas(&mislabelled, "delta/content").concat(), "abcdefg");
}

/// Asserts only lower bounds, which do not depend on system load.
#[tokio::test]
async fn pacing_delays_response_by_at_least_configured_time() {
    for (name, settings, min_duration_ms) in [
        ("slow_success", "{}", 50),
        ("success", "first_token_ms: 80", 80),
        ("success", "chunk_delay_ms: 40", 80),
        ("success", "tokens_per_second: 60", 99),
    ] {
        let server = start_server_with_settings(parse_script(name), settings).await;
        for stream in [true, false] {
            let start_time = Instant::now();
            assert_eq!(send_request(server.build_minimal_request("chat", stream)).await.decode_text(), SUCCESS_TEXT);
            assert!(start_time.elapsed() >= Duration::from_millis(min_duration_ms), "{settings} {stream}");
        }
    }
}

#[tokio::test]
async fn paced_stream_flushes_each_delta_before_its_delay() {
    let server =
        start_server("rules: [turns: [{say: first second, pace: {chunk_size: 5, chunk_delay_ms: 3600000}}]]").await;
    let mut response = server.build_minimal_request("chat", true).send().await.unwrap();
    let mut received_text = String::new();
    while !received_text.contains("first") {
        received_text.push_str(std::str::from_utf8(&response.chunk().await.unwrap().unwrap()).unwrap());
    }
    assert_eq!((server.get_last_entry().outcome, server.get_last_entry().status), (Outcome::Pending, Some(200)));
    drop(response);
    server.wait_until(|entries| entries[0].outcome == Outcome::HungUp).await;
}

#[tokio::test]
async fn same_seed_produces_identical_responses() {
    let collect_bodies = async |seed: u64| {
        let weights = "success=3,tool_call_success=1,reasoning_success=1,rate_limit=1,partial_eof=1,stall=0";
        let server = start_server_with_settings(
            parse_script("random"),
            &format!("{{seed: {seed}, random_weights: '{weights}'}}"),
        )
        .await;
        let mut bodies = Vec::new();
        for dialect in DIALECTS.repeat(10) {
            bodies.push(send_request(server.build_minimal_request(dialect, true)).await.body);
        }
        let faults: HashSet<_> = server.get_entries().iter().map(|entry| entry.fault).collect();
        assert_eq!(faults, HashSet::from([None, Some("rate_limit"), Some("partial_eof")]));
        bodies
    };
    let first_bodies = collect_bodies(7).await;
    assert_eq!(first_bodies, collect_bodies(7).await);
    assert_ne!(first_bodies, collect_bodies(8).await);
}
