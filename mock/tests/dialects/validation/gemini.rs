//! Validation cases for Gemini.

use serde_json::{Value, json};

use super::ValidationCase;
use crate::fixtures::{GEMINI, build_minimal_request};
use crate::support::TestServer;

/// Returns a thought signature that a mock generated.
pub async fn fetch_signature() -> String {
    let server = TestServer::with_turns("[{call: {name: f, unoffered: true}}]").await;
    let reply = server.post_expecting_success(GEMINI, &build_minimal_request(GEMINI)).await;
    let signature = &reply["candidates"][0]["content"]["parts"][0]["thoughtSignature"];
    signature.as_str().unwrap().to_owned()
}

/// Returns a history with `call_count` parallel calls, the first with `signature`, and `response_count` responses.
fn build_exchange(signature: Option<&str>, call_count: usize, response_count: usize) -> Value {
    let mut calls = vec![json!({"functionCall": {"name": "f", "args": {}}}); call_count];
    calls[0]["thoughtSignature"] = json!(signature);
    let responses = vec![json!({"functionResponse": {"name": "f", "response": {"output": "done"}}}); response_count];
    json!({"contents": [
        {"role": "user", "parts": [{"text": "hi"}]},
        {"role": "model", "parts": calls},
        {"role": "user", "parts": responses},
    ]})
}

/// Returns the dialect's validation cases.
pub fn list_cases(valid_signature: &str) -> Vec<ValidationCase> {
    let build_signed_exchange = |signature| build_exchange(Some(signature), 1, 1);
    let build_tools = |name| json!({"tools": [{"googleSearch": {}}, {"functionDeclarations": [{"name": name}]}]});
    let mut earlier_turn = build_exchange(None, 1, 1);
    earlier_turn["contents"].as_array_mut().unwrap().extend([
        json!({"role": "model", "parts": [{"text": "Done."}]}),
        json!({"role": "user", "parts": [{"text": "Thanks."}]}),
    ]);
    vec![
        ValidationCase {
            rule: "unanswered_call",
            json_path: "contents[1]",
            substring: "response parts (1)",
            invalid_fields: build_exchange(Some(valid_signature), 2, 1),
            valid_fields: build_exchange(Some(valid_signature), 2, 2),
        },
        ValidationCase {
            rule: "orphan_result",
            json_path: "contents[1]",
            substring: "response parts (2)",
            invalid_fields: build_exchange(Some(valid_signature), 1, 2),
            valid_fields: build_signed_exchange(valid_signature),
        },
        ValidationCase {
            rule: "dropped_reasoning",
            json_path: "contents[1].parts[0]",
            substring: "thought_signature",
            invalid_fields: build_exchange(None, 1, 1),
            valid_fields: earlier_turn,
        },
        ValidationCase {
            rule: "foreign_signature",
            json_path: "contents[1].parts[0].thoughtSignature",
            substring: "signature",
            invalid_fields: build_signed_exchange("invented"),
            valid_fields: build_signed_exchange("skip_thought_signature_validator"),
        },
        ValidationCase {
            rule: "altered_reasoning",
            json_path: "contents[1].parts[0].thoughtSignature",
            substring: "signature",
            invalid_fields: build_signed_exchange(&format!("{valid_signature}0")),
            valid_fields: build_signed_exchange("c2tpcF90aG91Z2h0X3NpZ25hdHVyZV92YWxpZGF0b3I="),
        },
        ValidationCase {
            rule: "tool_name",
            json_path: "tools[1].functionDeclarations[0].name",
            substring: "docs/create",
            invalid_fields: build_tools("docs/create"),
            valid_fields: build_tools("docs.create"),
        },
        ValidationCase {
            rule: "empty_messages",
            json_path: "contents",
            substring: "at least one",
            invalid_fields: json!({"contents": []}),
            valid_fields: json!({}),
        },
    ]
}

#[tokio::test]
async fn signature_is_optional_before_gemini_3() {
    let path = "/v1beta/models/gemini-2.5-flash:generateContent";
    TestServer::new().await.post_expecting_success(path, &build_exchange(None, 1, 1)).await;
}
