//! The effect of `tool_choice` on scripted and unscripted turns.

use serde_json::{Value, json};

use crate::fixtures::{CHAT, GEMINI, MESSAGES, RESPONSES, build_request};
use crate::support::TestServer;

fn build_tool_choice_request(path: &str, tool_names: &[&str], choice: &Value) -> Value {
    let schema = json!({"type": "object", "properties": {"age": {"type": "integer", "minimum": 18}}});
    let tools = tool_names.iter().map(|name| match path {
        CHAT => json!({"type": "function", "function": {"name": name, "parameters": schema}}),
        RESPONSES => json!({"type": "function", "name": name, "parameters": schema}),
        MESSAGES => json!({"name": name, "input_schema": schema}),
        _ => json!({"functionDeclarations": [{"name": name, "parameters": schema}]}),
    });
    let field = if path == GEMINI { "toolConfig" } else { "tool_choice" };
    build_request(path, json!({"tools": tools.collect::<Value>(), field: choice}))
}

async fn fetch_tool_calls(server: &TestServer, path: &str, tool_names: &[&str], choice: &Value) -> Value {
    server.post_expecting_success(path, &build_tool_choice_request(path, tool_names, choice)).await;
    let calls = server.get_last_entry()["reply"]["calls"].take();
    calls.as_array().unwrap().iter().map(|call| json!([call["name"], call["input"]])).collect()
}

#[tokio::test]
async fn single_required_tool_is_called_with_schema_valid_arguments() {
    let server = TestServer::new().await;
    let (nested, flat) =
        (json!({"type": "function", "function": {"name": "b"}}), json!({"type": "function", "name": "b"}));
    let build_nested_allow_list =
        |mode| json!({"type": "allowed_tools", "allowed_tools": {"mode": mode, "tools": [nested]}});
    let build_flat_allow_list = |mode| json!({"type": "allowed_tools", "mode": mode, "tools": [flat]});
    let build_gemini_config = |mode, tool_names: &[&str]| json!({"functionCallingConfig": {"mode": mode, "allowedFunctionNames": tool_names}});
    let build_numeric_config = |mode| json!({"function_calling_config": {"mode": mode}});
    for (path, named_choice, required_choice, optional_choice) in [
        (CHAT, nested.clone(), json!("required"), json!("auto")),
        (CHAT, build_nested_allow_list("required"), json!("required"), build_nested_allow_list("auto")),
        (RESPONSES, flat.clone(), json!("required"), json!("none")),
        (RESPONSES, build_flat_allow_list("required"), json!("required"), build_flat_allow_list("auto")),
        (MESSAGES, json!({"type": "tool", "name": "b"}), json!({"type": "any"}), json!({"type": "auto"})),
        (
            GEMINI,
            build_gemini_config("ANY", &["b"]),
            build_gemini_config("ANY", &[]),
            build_gemini_config("VALIDATED", &["b"]),
        ),
        (GEMINI, build_gemini_config("ANY", &["b"]), build_numeric_config(2), build_numeric_config(1)),
    ] {
        let expected_calls = json!([["b", {"age": 18}]]);
        assert_eq!(fetch_tool_calls(&server, path, &["a", "b"], &named_choice).await, expected_calls, "{named_choice}");
        assert_eq!(
            fetch_tool_calls(&server, path, &["b"], &required_choice).await,
            expected_calls,
            "{required_choice}"
        );
        assert_eq!(
            fetch_tool_calls(&server, path, &["a", "b"], &required_choice).await,
            json!([]),
            "{required_choice}"
        );
        assert_eq!(fetch_tool_calls(&server, path, &["b"], &optional_choice).await, json!([]), "{optional_choice}");
    }
}

#[tokio::test]
async fn scripted_reply_overrides_tool_choice() {
    let server = TestServer::with_turns("[{call: {name: a}}]").await;
    let named_choice = json!({"type": "tool", "name": "b"});
    assert_eq!(fetch_tool_calls(&server, MESSAGES, &["a", "b"], &named_choice).await, json!([["a", {}]]));
}
