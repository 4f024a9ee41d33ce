//! Validation cases for Chat Completions.

use serde_json::{Value, json};

use super::ValidationCase;

fn build_calls(ids: &[&str]) -> Value {
    let build_call = |id| json!({"id": id, "type": "function", "function": {"name": "f", "arguments": "{}"}});
    json!({"role": "assistant", "content": null, "tool_calls": ids.iter().map(build_call).collect::<Vec<_>>()})
}

fn build_result(id: &str) -> Value {
    json!({"role": "tool", "tool_call_id": id, "content": "done"})
}

fn build_tools(names: impl IntoIterator<Item = impl AsRef<str>>) -> Value {
    let tools = names.into_iter().map(|name| json!({"type": "function", "function": {"name": name.as_ref()}}));
    json!({"tools": tools.collect::<Vec<_>>()})
}

/// Returns the dialect's validation cases.
pub fn list_cases() -> Vec<ValidationCase> {
    let user = json!({"role": "user", "content": "hi"});
    let system = json!({"role": "system", "content": "Be brief."});
    let build_exchange = |id: &str| json!({"messages": [user, build_calls(&[id]), build_result(id)]});
    let build_numbered_tools = |count| build_tools((0..count).map(|index| format!("t{index}")));
    let open_schema = json!({"type": "object", "properties": {"a": {"type": "object"}}, "required": ["a"], "additionalProperties": false});
    let build_tool = |strict| json!({"tools": [{"type": "function", "function": {"name": "f", "strict": strict, "parameters": open_schema}}]});
    let build_format = |required: Value| {
        let schema = json!({"type": "object", "properties": {"a": {"type": "string"}}, "required": required, "additionalProperties": false});
        json!({"response_format": {"type": "json_schema", "json_schema": {"name": "n", "strict": true, "schema": schema}}})
    };
    vec![
        ValidationCase {
            rule: "orphan_result",
            json_path: "messages[1]",
            substring: "call-1",
            invalid_fields: json!({"messages": [system, build_result("call-1")]}),
            valid_fields: json!({"messages": [system, build_calls(&["call-1"]), build_result("call-1")]}),
        },
        ValidationCase {
            rule: "unanswered_call",
            json_path: "messages[1]",
            substring: "call-1",
            invalid_fields: json!({"messages": [user, build_calls(&["call-1", "call-2"]), build_result("call-2"), user]}),
            valid_fields: json!({"messages": [user, build_calls(&["call-1", "call-2"]), build_result("call-2"), build_result("call-1"), user]}),
        },
        ValidationCase {
            rule: "tool_name",
            json_path: "tools[0].function.name",
            substring: "docs.create",
            invalid_fields: build_tools(["docs.create"]),
            valid_fields: build_tools(["docs_create"]),
        },
        ValidationCase {
            rule: "tool_name",
            json_path: "tools[0].function.name",
            substring: "{1,64}",
            invalid_fields: build_tools(["a".repeat(65)]),
            valid_fields: build_tools(["a".repeat(64)]),
        },
        ValidationCase {
            rule: "too_many_tools",
            json_path: "tools",
            substring: "129",
            invalid_fields: build_numbered_tools(129),
            valid_fields: build_numbered_tools(128),
        },
        ValidationCase {
            rule: "call_id",
            json_path: "messages[1].tool_calls[0].id",
            substring: "64",
            invalid_fields: build_exchange(&"a".repeat(65)),
            valid_fields: build_exchange(&"a".repeat(64)),
        },
        ValidationCase {
            rule: "strict_schema",
            json_path: "tools[0].function.parameters",
            substring: "properties.a: 'additionalProperties'",
            invalid_fields: build_tool(true),
            valid_fields: build_tool(false),
        },
        ValidationCase {
            rule: "strict_schema",
            json_path: "response_format.json_schema.schema",
            substring: "Missing 'a'",
            invalid_fields: build_format(json!([])),
            valid_fields: build_format(json!(["a"])),
        },
        ValidationCase {
            rule: "empty_messages",
            json_path: "messages",
            substring: "at least one",
            invalid_fields: json!({"messages": []}),
            valid_fields: json!({"messages": [user]}),
        },
        ValidationCase {
            rule: "missing_model",
            json_path: "model",
            substring: "required",
            invalid_fields: json!({"model": null}),
            valid_fields: json!({"model": "any"}),
        },
        ValidationCase {
            rule: "stream_options",
            json_path: "stream_options",
            substring: "'stream'",
            invalid_fields: json!({"stream_options": {"include_usage": true}}),
            valid_fields: json!({"stream_options": null}),
        },
    ]
}
