//! Validation cases for Responses.

use serde_json::{Value, json};

use super::ValidationCase;
use crate::fixtures::{RESPONSES, build_minimal_request, build_request};
use crate::support::TestServer;

/// Returns a reasoning item that a mock generated.
pub async fn fetch_reasoning_item() -> Value {
    let server = TestServer::with_turns("[{think: Hmm., say: Done.}]").await;
    server.post_expecting_success(RESPONSES, &build_minimal_request(RESPONSES)).await["output"][0].take()
}

/// Returns the dialect's validation cases.
pub fn list_cases(reasoning: &Value) -> Vec<ValidationCase> {
    let user = json!({"role": "user", "content": "hi"});
    let assistant =
        json!({"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "Done."}]});
    let call = json!({"type": "function_call", "call_id": "call-1", "name": "f", "arguments": "{}"});
    let output = json!({"type": "function_call_output", "call_id": "call-1", "output": "done"});
    let build_tool = |name| json!({"type": "function", "name": name});
    let build_additional_tools = |name| {
        let tools = json!([{"type": "namespace", "name": "space", "tools": [build_tool(name)]}]);
        json!({"input": [{"type": "additional_tools", "role": "developer", "tools": tools}, user]})
    };
    let build_reasoning_history = |content: Value, store: bool| {
        let mut item = reasoning.clone();
        item["encrypted_content"] = content;
        json!({"store": store, "input": [user, item, assistant, user]})
    };
    let encrypted_content = &reasoning["encrypted_content"];
    let unmodified = build_reasoning_history(encrypted_content.clone(), false);
    let build_format = |is_closed: bool| {
        let schema = json!({"type": "object", "additionalProperties": !is_closed});
        json!({"text": {"format": {"type": "json_schema", "name": "n", "strict": true, "schema": schema}}})
    };
    vec![
        ValidationCase {
            rule: "unanswered_call",
            json_path: "input[1]",
            substring: "call-1",
            invalid_fields: json!({"input": [user, call, user]}),
            valid_fields: json!({"input": [user, call, user, output]}),
        },
        ValidationCase {
            rule: "orphan_result",
            json_path: "input[1]",
            substring: "call-1",
            invalid_fields: json!({"input": [user, output]}),
            valid_fields: json!({"input": [output], "conversation": "conv_1"}),
        },
        ValidationCase {
            rule: "lone_reasoning",
            json_path: "input[1]",
            substring: "rs_",
            invalid_fields: json!({"input": [user, reasoning, user]}),
            valid_fields: unmodified.clone(),
        },
        ValidationCase {
            rule: "altered_reasoning",
            json_path: "input[1]",
            substring: "encrypted content",
            invalid_fields: build_reasoning_history(
                json!(format!("{}0", encrypted_content.as_str().unwrap_or_default())),
                false,
            ),
            valid_fields: unmodified.clone(),
        },
        ValidationCase {
            rule: "foreign_signature",
            json_path: "input[1]",
            substring: "encrypted content",
            invalid_fields: build_reasoning_history(json!("invented"), false),
            valid_fields: unmodified,
        },
        ValidationCase {
            rule: "unstored_item",
            json_path: "input[1]",
            substring: "rs_",
            invalid_fields: build_reasoning_history(Value::Null, false),
            valid_fields: build_reasoning_history(Value::Null, true),
        },
        ValidationCase {
            rule: "unstored_item",
            json_path: "input[1]",
            substring: "msg_gone",
            invalid_fields: json!({"input": [user, {"type": "item_reference", "id": "msg_gone"}, user]}),
            valid_fields: json!({"input": [user, assistant, user]}),
        },
        ValidationCase {
            rule: "tool_name",
            json_path: "tools[1].name",
            substring: "docs.create",
            invalid_fields: json!({"tools": [{"type": "web_search"}, build_tool("docs.create")]}),
            valid_fields: json!({"tools": [{"type": "web_search"}, build_tool("docs_create")]}),
        },
        ValidationCase {
            rule: "tool_name",
            json_path: "input[0].tools[0].tools[0].name",
            substring: "docs.create",
            invalid_fields: build_additional_tools("docs.create"),
            valid_fields: build_additional_tools("docs_create"),
        },
        ValidationCase {
            rule: "strict_schema",
            json_path: "text.format.schema",
            substring: "additionalProperties",
            invalid_fields: build_format(false),
            valid_fields: build_format(true),
        },
        ValidationCase {
            rule: "missing_model",
            json_path: "model",
            substring: "required",
            invalid_fields: json!({"model": null}),
            valid_fields: json!({"model": null, "prompt": {"id": "pmpt_1"}}),
        },
    ]
}

#[tokio::test]
async fn reasoning_only_response_is_valid_input() {
    let server = TestServer::with_turns("[{blocks: [{think: Hmm.}]}, {say: Done.}]").await;
    let output = server.post_expecting_success(RESPONSES, &build_minimal_request(RESPONSES)).await["output"].take();
    assert_eq!(output.as_array().unwrap().len(), 1);
    let user = json!({"role": "user", "content": "hi"});
    server
        .post_expecting_success(RESPONSES, &build_request(RESPONSES, json!({"input": [user, output[0], user]})))
        .await;
}
