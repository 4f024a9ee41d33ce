//! Each validation rule rejects an invalid request in the provider's error format, and accepts its valid counterpart.

mod chat;
mod gemini;
mod messages;
mod responses;

use std::collections::BTreeSet;

use axum::http::Method;
use keyless_mock::Settings;
use keyless_mock::dialect::list_rule_names;
use serde_json::Value;

use crate::fixtures::{CHAT, GEMINI, MESSAGES, RESPONSES, build_request};
use crate::support::{TestServer, send_request};

/// An invalid request and its valid counterpart, as fields to merge into the minimal request.
struct ValidationCase {
    rule: &'static str,
    /// The JSON path at the start of the error message.
    json_path: &'static str,
    /// A substring of the rest of the error message.
    substring: &'static str,
    invalid_fields: Value,
    valid_fields: Value,
}

async fn post_fields(server: &TestServer, endpoint: &str, fields: &Value) -> (u16, Value) {
    let request = server.create_request(Method::POST, endpoint).json(&build_request(endpoint, fields.clone()));
    send_request(request.header("anthropic-version", "2026-10-21")).await
}

async fn assert_cases(endpoint: &str, cases: Vec<ValidationCase>) {
    let strict_server = TestServer::new().await;
    let lenient_server = TestServer::with_settings(Settings { lenient: true, ..Settings::default() }).await;
    for ValidationCase { rule, json_path, substring, invalid_fields, valid_fields } in cases {
        let (status, body) = post_fields(&strict_server, endpoint, &valid_fields).await;
        assert_eq!(status, 200, "valid counterpart of {rule}: {body}");

        let (status, body) = post_fields(&strict_server, endpoint, &invalid_fields).await;
        assert_eq!(status, if rule == "unstored_item" { 404 } else { 400 }, "{rule}: {body}");
        assert_eq!(strict_server.get_last_entry()["outcome"], "refused");
        let error = &body["error"];
        match endpoint {
            GEMINI => assert!(error["status"] == "INVALID_ARGUMENT" && error["code"] == 400),
            MESSAGES => assert!(body["type"] == "error" && error["type"] == "invalid_request_error"),
            _ => assert!(error["type"] == "invalid_request_error" && error["param"] == json_path, "{body}"),
        }
        let message = error["message"].as_str().unwrap();
        let reason = message.strip_prefix(&format!("{json_path}: "));
        let reason = reason.and_then(|rest| rest.strip_suffix(&format!(" (refusal rule: {rule})")));
        assert!(reason.is_some_and(|reason| reason.contains(substring)), "{rule} at {json_path}: {message}");

        let allowing_server =
            TestServer::with_settings(Settings { allow: vec![rule.into()], ..Settings::default() }).await;
        for server in [&allowing_server, &lenient_server] {
            let (status, body) = post_fields(server, endpoint, &invalid_fields).await;
            assert_eq!(status, 200, "with {rule} disabled: {body}");
        }
    }
}

#[tokio::test]
async fn chat_enforces_validation_rules() {
    assert_cases(CHAT, chat::list_cases()).await;
}

#[tokio::test]
async fn messages_enforces_validation_rules() {
    assert_cases(MESSAGES, messages::list_cases(&messages::fetch_thinking_block().await)).await;
}

#[tokio::test]
async fn responses_enforces_validation_rules() {
    assert_cases(RESPONSES, responses::list_cases(&responses::fetch_reasoning_item().await)).await;
}

#[tokio::test]
async fn gemini_enforces_validation_rules() {
    assert_cases(GEMINI, gemini::list_cases(&gemini::fetch_signature().await)).await;
}

#[test]
fn every_rule_is_tested_and_documented() {
    let empty_object = serde_json::json!({});
    let cases = [
        chat::list_cases(),
        messages::list_cases(&empty_object),
        responses::list_cases(&empty_object),
        gemini::list_cases(""),
    ];
    let tested_rules: BTreeSet<_> = cases.iter().flatten().map(|case| case.rule).collect();
    let documentation_lines = include_str!("../../../../docs/refusals.md").lines();
    let documented_rules = documentation_lines.filter_map(|row| row.strip_prefix("| `")?.split('`').next());
    assert_eq!(tested_rules, list_rule_names().collect());
    assert_eq!(tested_rules, documented_rules.collect());
}
