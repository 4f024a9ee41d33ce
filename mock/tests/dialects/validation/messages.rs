//! Validation cases for Messages.

use axum::http::Method;
use serde_json::{Value, json};

use super::ValidationCase;
use crate::fixtures::{MESSAGES, build_minimal_request, build_request};
use crate::support::{TestServer, send_request};

/// Returns a signed thinking block from a separate mock instance, as a client has after a restart.
pub async fn fetch_thinking_block() -> Value {
    let server = TestServer::with_turns(r#"[{think: "Let me \"see\", é.", say: Done.}]"#).await;
    server.post_expecting_success(MESSAGES, &build_minimal_request(MESSAGES)).await["content"][0].take()
}

fn build_call(id: &str) -> Value {
    json!({"type": "tool_use", "id": id, "name": "f", "input": {}})
}

fn build_result(id: &str) -> Value {
    json!({"type": "tool_result", "tool_use_id": id, "content": "done"})
}

fn build_text(text: &str) -> Value {
    json!({"type": "text", "text": text})
}

/// Returns a user message followed by `contents`, in alternating assistant and user messages.
fn build_history(contents: Value) -> Value {
    let turns = contents.as_array().unwrap().iter().zip(["assistant", "user"].iter().cycle());
    let mut messages = vec![json!({"role": "user", "content": "hi"})];
    messages.extend(turns.map(|(content, role)| json!({"role": role, "content": content})));
    json!({"messages": messages})
}

fn build_model_history(model: &str, contents: Value) -> Value {
    json!({"model": model, "messages": build_history(contents)["messages"]})
}

fn build_budget(budget_tokens: u64) -> Value {
    json!({"thinking": {"type": "enabled", "budget_tokens": budget_tokens}})
}

/// Returns the dialect's validation cases.
pub fn list_cases(thinking: &Value) -> Vec<ValidationCase> {
    let build_exchange = |id| build_history(json!([[build_call(id)], [build_result(id)]]));
    let build_tool = |name: &str| json!({"tools": [{"name": name, "input_schema": {"type": "object"}}]});
    let build_cache_markers = |count: usize| {
        let marker = json!({"type": "ephemeral"});
        let block = json!({"type": "text", "text": "hi", "cache_control": marker});
        let tool = json!({"name": "f", "input_schema": {"properties": {"cache_control": {}}}, "cache_control": marker});
        json!({"tools": [tool], "system": [block], "messages": [{"role": "user", "content": vec![block; count - 2]}]})
    };
    let build_modified_thinking = |field: &str, value: Value| {
        let mut block = thinking.clone();
        block[field] = value;
        build_history(json!([[block, build_text("Done.")], "Go on."]))
    };
    let unmodified = build_modified_thinking("type", json!("thinking"));
    let build_tool_loop = |first_content: Value| {
        let mut fields =
            build_history(json!([first_content, [build_result("a")], [build_call("b")], [build_result("b")]]));
        fields["thinking"] = build_budget(1024)["thinking"].take();
        fields
    };
    let mut unsigned_for_deepseek = build_modified_thinking("signature", Value::Null);
    unsigned_for_deepseek["model"] = json!("deepseek-flash");
    let document = json!([{"type": "document", "source": {"type": "text", "data": "Notes."}}]);
    let cited_text = json!([{"type": "text", "text": "Notes.", "citations": [{"type": "char_location"}]}]);
    vec![
        ValidationCase {
            rule: "unanswered_call",
            json_path: "messages.1",
            substring: "toolu_1",
            invalid_fields: build_history(json!([[build_call("toolu_1")], "Go on."])),
            valid_fields: build_exchange("toolu_1"),
        },
        ValidationCase {
            rule: "orphan_result",
            json_path: "messages.2.content.0",
            substring: "toolu_1",
            invalid_fields: build_history(json!(["Hello.", [build_result("toolu_1")]])),
            valid_fields: build_exchange("toolu_1"),
        },
        ValidationCase {
            rule: "results_first",
            json_path: "messages.2.content.0",
            substring: "tool_result",
            invalid_fields: build_history(json!([[build_call("a")], [build_text("Here:"), build_result("a")]])),
            valid_fields: build_history(json!([[build_call("a")], [build_result("a"), build_text("Go on.")]])),
        },
        ValidationCase {
            rule: "tool_name",
            json_path: "tools.0.name",
            substring: "docs.create",
            invalid_fields: build_tool("docs.create"),
            valid_fields: build_tool("docs_create"),
        },
        ValidationCase {
            rule: "tool_name",
            json_path: "tools.0.name",
            substring: "{1,128}",
            invalid_fields: build_tool(&"a".repeat(129)),
            valid_fields: build_tool(&"a".repeat(128)),
        },
        ValidationCase {
            rule: "duplicate_call_id",
            json_path: "messages.3.content.0",
            substring: "'a'",
            invalid_fields: build_history(json!([
                [build_call("a")],
                [build_result("a")],
                [build_call("a")],
                [build_result("a")]
            ])),
            valid_fields: build_history(json!([
                [build_call("a")],
                [build_result("a")],
                [build_call("b")],
                [build_result("b")]
            ])),
        },
        ValidationCase {
            rule: "call_id",
            json_path: "messages.1.content.0.tool_use.id",
            substring: "a.b:0",
            invalid_fields: build_exchange("a.b:0"),
            valid_fields: build_exchange("a_b-0"),
        },
        ValidationCase {
            rule: "cache_markers",
            json_path: "cache_control",
            substring: "Found 5",
            invalid_fields: build_cache_markers(5),
            valid_fields: build_cache_markers(4),
        },
        ValidationCase {
            rule: "empty_text",
            json_path: "messages.1.content.0",
            substring: "non-empty",
            invalid_fields: build_history(json!([[build_text("")], "Go on."])),
            valid_fields: build_history(json!([""])),
        },
        ValidationCase {
            rule: "empty_text",
            json_path: "system.0",
            substring: "non-empty",
            invalid_fields: json!({"system": [build_text("")]}),
            valid_fields: json!({"system": ""}),
        },
        ValidationCase {
            rule: "altered_reasoning",
            json_path: "messages.1.content.0",
            substring: "signature",
            invalid_fields: build_modified_thinking("thinking", json!("Something else.")),
            valid_fields: unmodified.clone(),
        },
        ValidationCase {
            rule: "foreign_signature",
            json_path: "messages.1.content.0",
            substring: "signature",
            invalid_fields: build_modified_thinking("signature", json!("invented")),
            valid_fields: unmodified,
        },
        ValidationCase {
            rule: "foreign_signature",
            json_path: "messages.1.content.0",
            substring: "signature",
            invalid_fields: build_modified_thinking("signature", Value::Null),
            valid_fields: unsigned_for_deepseek,
        },
        ValidationCase {
            rule: "dropped_reasoning",
            json_path: "messages.1.content.0",
            substring: "thinking",
            invalid_fields: build_tool_loop(json!([build_call("a")])),
            valid_fields: build_tool_loop(json!([thinking, build_call("a")])),
        },
        ValidationCase {
            rule: "thinking_budget",
            json_path: "thinking.budget_tokens",
            substring: "1023",
            invalid_fields: build_budget(1023),
            valid_fields: build_budget(1024),
        },
        ValidationCase {
            rule: "thinking_budget",
            json_path: "thinking.budget_tokens",
            substring: "4096",
            invalid_fields: build_budget(4096),
            valid_fields: build_budget(4095),
        },
        ValidationCase {
            rule: "missing_max_tokens",
            json_path: "max_tokens",
            substring: "required",
            invalid_fields: json!({"max_tokens": null}),
            valid_fields: json!({"max_tokens": 0}),
        },
        ValidationCase {
            rule: "missing_model",
            json_path: "model",
            substring: "required",
            invalid_fields: json!({"model": null}),
            valid_fields: json!({"model": "any"}),
        },
        ValidationCase {
            rule: "empty_messages",
            json_path: "messages",
            substring: "at least one",
            invalid_fields: json!({"messages": []}),
            valid_fields: json!({}),
        },
        ValidationCase {
            rule: "misplaced_content",
            json_path: "messages.1",
            substring: "document",
            invalid_fields: build_history(json!([document, "Go on."])),
            valid_fields: build_history(json!(["Hello.", document])),
        },
        ValidationCase {
            rule: "misplaced_content",
            json_path: "messages.2",
            substring: "citations",
            invalid_fields: build_history(json!(["Hello.", cited_text])),
            valid_fields: build_history(json!([cited_text, "Go on."])),
        },
        ValidationCase {
            rule: "prefill",
            json_path: "messages.1",
            substring: "must end with a user message",
            invalid_fields: build_model_history("claude-sonnet-4-6", json!(["Sure:"])),
            valid_fields: build_model_history("claude-sonnet-4-6", json!(["Sure:", "Go on."])),
        },
        ValidationCase {
            rule: "sampling",
            json_path: "temperature",
            substring: "2026-10-21",
            invalid_fields: json!({"temperature": 0}),
            valid_fields: json!({"temperature": null}),
        },
    ]
}

#[tokio::test]
async fn validation_accepts_valid_edge_cases() {
    let server = TestServer::new().await;
    let build_message = |role, content: Value| json!({"role": role, "content": content});
    let split_turns = json!({"messages": [
        build_message("user", json!("one")), build_message("user", json!("two")), build_message("system", json!("A note.")),
        build_message("assistant", json!([build_call("a")])), build_message("assistant", json!([build_call("b")])),
        build_message("user", json!([build_result("b")])), build_message("user", json!([build_result("a")])), build_message("user", json!("three")),
    ]});
    let mut finished_loop = build_history(json!([[build_call("a")], [build_result("a")], "Done.", "Now think."]));
    finished_loop["thinking"] = build_budget(1024)["thinking"].take();
    let mut no_budget = build_history(json!([[build_call("a")], [build_result("a")]]));
    no_budget["thinking"] = json!({"type": "enabled"});
    for fields in [split_turns, finished_loop, no_budget] {
        server.post_expecting_success(MESSAGES, &build_request(MESSAGES, fields)).await;
    }
    for (header, value, fields) in [
        ("anthropic-version", "2023-06-01", json!({"temperature": 0})),
        ("anthropic-beta", "other,interleaved-thinking-2025-05-14", build_budget(9000)),
    ] {
        let post_request = server.create_request(Method::POST, MESSAGES).header(header, value);
        assert_eq!(send_request(post_request.json(&build_request(MESSAGES, fields))).await.0, 200);
    }
}

#[tokio::test]
async fn tool_call_with_thinking_budget_includes_redacted_thinking() {
    let server = TestServer::with_turns("[{call: {name: f, unoffered: true}}, {say: Done.}]").await;
    let mut next_request = build_request(MESSAGES, build_budget(1024));
    let content = server.post_expecting_success(MESSAGES, &next_request).await["content"].take();
    assert_eq!((&content[0]["type"], &content[1]["type"]), (&json!("redacted_thinking"), &json!("tool_use")));
    let tool_result = build_result(content[1]["id"].as_str().unwrap());
    next_request["messages"] = build_history(json!([content, [tool_result]]))["messages"].take();
    assert_eq!(server.post_expecting_success(MESSAGES, &next_request).await["content"], json!([build_text("Done.")]));
}

#[tokio::test]
async fn prefill_is_rejected_since_claude_4_6() {
    let server = TestServer::new().await;
    let fetch_status = async |model, content: &Value| {
        server.post_json(MESSAGES, &build_request(MESSAGES, build_model_history(model, json!([content])))).await.0
    };
    let prefill = json!("Sure:");
    for model in ["claude-opus-4-6", "claude-opus-5", "us.anthropic.claude-sonnet-4-6-v1:0", "claude-opus-4.7[1m]"] {
        assert_eq!(fetch_status(model, &prefill).await, 400, "{model}");
    }
    for model in ["claude-haiku-4-5-20251001", "claude-sonnet-4-20250514", "claude-3-7-sonnet-latest", "deepseek-v5"] {
        assert_eq!(fetch_status(model, &prefill).await, 200, "{model}");
    }
    let paused_turn =
        json!([build_text("Looking."), {"type": "server_tool_use", "id": "s", "name": "web_search", "input": {}}]);
    assert_eq!(fetch_status("claude-opus-5", &paused_turn).await, 200);
}
