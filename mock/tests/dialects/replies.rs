//! Dialect-specific encoding of replies and errors.

use axum::http::Method;
use keyless_protocol::framing::EventSplitter;
use serde_json::{Value, json};

use crate::fixtures::{CHAT, GEMINI, MESSAGES, PATHS, RESPONSES, build_minimal_request, build_request};
use crate::support::TestServer;

async fn fetch_event_payloads(server: &TestServer, path: &str, body: &Value) -> Vec<Value> {
    let response = server.create_request(Method::POST, path).json(body).send().await.unwrap();
    let events = EventSplitter::default().push(&response.bytes().await.unwrap());
    let data = events.into_iter().map(|event| serde_json::from_str(&event.data).unwrap_or(json!(event.data)));
    data.collect()
}

#[tokio::test]
async fn chat_streams_usage_only_with_include_usage() {
    let server = TestServer::new().await;
    let default_chunks = fetch_event_payloads(&server, CHAT, &build_request(CHAT, json!({"stream": true}))).await;
    assert_eq!(default_chunks.last().unwrap(), "[DONE]");
    assert!(default_chunks.iter().all(|chunk| chunk.get("usage").is_none()));

    let usage_request = build_request(CHAT, json!({"stream": true, "stream_options": {"include_usage": true}}));
    let chunks = fetch_event_payloads(&server, CHAT, &usage_request).await;
    let [first, .., usage_chunk, _done] = &chunks[..] else { panic!("{chunks:?}") };
    assert_eq!(first.get("usage"), Some(&Value::Null));
    assert_eq!((&usage_chunk["choices"], &usage_chunk["usage"]["total_tokens"]), (&json!([]), &json!(26)));
}

#[tokio::test]
async fn invalid_arguments_keep_response_valid_json() {
    let server = TestServer::with_turns(r#"[{call: {name: f, raw_args: '{"path":"a', unoffered: true}}]"#).await;
    for (path, pointer, expected) in [
        (CHAT, "/choices/0/message/tool_calls/0/function/arguments", json!(r#"{"path":"a"#)),
        (RESPONSES, "/output/0/arguments", json!(r#"{"path":"a"#)),
        (MESSAGES, "/content/0/input", json!({})),
        (GEMINI, "/candidates/0/finishReason", json!("MALFORMED_FUNCTION_CALL")),
    ] {
        assert_eq!(
            server.post_expecting_success(path, &build_minimal_request(path)).await.pointer(pointer),
            Some(&expected),
            "{path}"
        );
    }
}

#[tokio::test]
async fn gemini_streams_as_sse_or_json_array() {
    let server = TestServer::with_turns(r#"[{call: {name: f, raw_args: "{\r\n\"a\": 1\n}", unoffered: true}}]"#).await;
    let path = "/v1beta/models/m:streamGenerateContent";
    let events = json!(fetch_event_payloads(&server, &format!("{path}?alt=sse"), &build_minimal_request(GEMINI)).await);
    for chunks in [events, server.post_expecting_success(path, &build_minimal_request(GEMINI)).await] {
        assert_eq!(chunks[0]["candidates"][0]["content"]["parts"][0]["functionCall"]["args"], json!({"a": 1}));
    }
}

#[tokio::test]
async fn gemini_distinguishes_exhausted_quota_from_rate_limit() {
    let server = TestServer::with_turns("[{attempts: [quota_exceeded, rate_limit]}]").await;
    let (_, quota_error) = server.post_json(GEMINI, &build_minimal_request(GEMINI)).await;
    assert!(quota_error["error"]["details"][0]["violations"][0]["quotaId"].as_str().unwrap().contains("PerDay"));
    let (status, rate_limit_error) = server.post_json(GEMINI, &build_minimal_request(GEMINI)).await;
    assert_eq!((status, rate_limit_error["error"].get("details")), (429, None));
}

#[tokio::test]
async fn errors_use_provider_specific_status_and_code() {
    for (fault, openai, anthropic, google) in [
        ("auth_error", (401, "invalid_api_key"), (401, "authentication_error"), (401, "UNAUTHENTICATED")),
        ("rate_limit", (429, "rate_limit_exceeded"), (429, "rate_limit_error"), (429, "RESOURCE_EXHAUSTED")),
        ("quota_exceeded", (429, "insufficient_quota"), (429, "billing_error"), (429, "RESOURCE_EXHAUSTED")),
        ("overloaded", (503, "server_is_overloaded"), (529, "overloaded_error"), (503, "UNAVAILABLE")),
        (
            "context_overflow",
            (400, "context_length_exceeded"),
            (400, "invalid_request_error"),
            (400, "INVALID_ARGUMENT"),
        ),
    ] {
        let server = TestServer::with_turns(&format!("[{{fault: {fault}}}]")).await;
        let expected = [("code", openai), ("type", anthropic), ("code", openai), ("status", google)];
        for (path, (field, expected)) in PATHS.into_iter().zip(expected) {
            let (status, body) = server.post_json(path, &build_minimal_request(path)).await;
            assert_eq!((status, body["error"][field].as_str().unwrap()), expected, "{path}");
        }
    }
}

#[tokio::test]
async fn namespaced_tools_are_offered_and_called_with_namespace() {
    let server = TestServer::with_turns(r#"[{call: [{name: exec, raw_args: "text(1)"}, {name: wait}]}]"#).await;
    let tools = json!([{"type": "custom", "name": "exec"}, {"type": "function", "name": "wait"}]);
    let additional_tools = json!({"type": "additional_tools", "role": "developer", "tools": [{"type": "namespace", "name": "space", "tools": tools}]});
    let input = json!({"input": [additional_tools, {"role": "developer", "content": "Be brief."}, {"role": "user", "content": "hi"}]});
    let output = server.post_expecting_success(RESPONSES, &build_request(RESPONSES, input)).await["output"].take();
    let select_fields =
        |item: &Value, input_field: &str| json!([item["type"], item["namespace"], item["name"], item[input_field]]);
    assert_eq!(select_fields(&output[0], "input"), json!(["custom_tool_call", "space", "exec", "text(1)"]));
    assert_eq!(select_fields(&output[1], "arguments"), json!(["function_call", "space", "wait", "{}"]));
    let entry = server.get_last_entry();
    assert_eq!((&entry["tools"], &entry["system"]), (&json!(["exec", "wait"]), &json!("Be brief.")));
}
