//! The providers' SDKs. `clients.py` and `clients.mjs` print their results as JSON, and the assertions are here.

use std::path::Path;
use std::process::Command;

use keyless_mock::{Mock, ProblemKind, Script, yaml};
use keyless_test_support::run_required_tool;
use serde_json::{Value, json};

use crate::install::{get_source_path, prepare_node_directory, prepare_python_environment};

/// Each fault of `script.yaml`, its status, and the exception that OpenAI's and Anthropic's SDKs raise for it.
const FAULTS: [(&str, u16, &str); 12] = [
    ("400", 400, "BadRequestError"),
    ("401", 401, "AuthenticationError"),
    ("403", 403, "PermissionDeniedError"),
    ("404", 404, "NotFoundError"),
    ("409", 409, "ConflictError"),
    ("422", 422, "UnprocessableEntityError"),
    ("429", 429, "RateLimitError"),
    ("500", 500, "InternalServerError"),
    ("503", 503, "InternalServerError"),
    ("quota", 429, "RateLimitError"),
    ("overflow", 400, "BadRequestError"),
    ("overloaded", 503, "InternalServerError"),
];

/// Runs `interpreter` on `program` with an empty environment and a new mock, and returns the JSON that it prints.
async fn run_clients(interpreter: &Path, program: &Path) -> Value {
    let script: Script = yaml::parse("script.yaml", include_str!("script.yaml")).unwrap();
    let mock = Mock::builder().script(script).start().await.unwrap();
    let mut command = Command::new(interpreter);
    command.env_clear().arg(program).arg(mock.url()).args(FAULTS.map(|(fault, ..)| fault));
    let task = tokio::task::spawn_blocking(move || run_required_tool(&mut command, "the installed SDKs"));
    let report = serde_json::from_str(&task.await.unwrap()).unwrap();
    let problems = mock.problems().into_iter().filter(|problem| problem.kind != ProblemKind::UnusedTurn);
    assert_eq!(problems.map(|problem| problem.message).collect::<Vec<_>>(), [""; 0]);
    report
}

fn assert_tool_loop(client_name: &str, results: &Value) {
    assert_eq!(results["tools"], "The last sum is 34.", "{client_name}");
    assert_eq!(results["add_calls"], json!([[1, 2], [30, 4]]), "{client_name}");
}

fn assert_turns(client_name: &str, results: &Value) {
    assert_eq!(results["text"], json!(["Plain \"text\",\né🦀.", 3, 17]), "{client_name}");
    assert_tool_loop(client_name, results);
    // The AI SDK's OpenAI provider does not read reasoning over Chat, where OpenAI sends none.
    let expected_reasoning = (client_name != "ai_chat").then_some("Let me \"think\", é🦀.");
    assert_eq!(results["reasoning"], json!([expected_reasoning, "Thought.", "Signature accepted."]), "{client_name}");
    assert_eq!(results["structured"], json!({"age": 1, "pets": [{"name": "mock", "kind": "cat"}]}), "{client_name}");
}

fn assert_stream_error(client_name: &str, results: &Value) {
    let error = &results["stream_error"];
    if client_name == "ai_gemini" {
        // Gemini's error is not an event, and this client, unlike Google's, reads only events.
        return assert_eq!(error, "discarded partial response");
    }
    let message = error["message"].as_str().unwrap_or_default();
    assert!(message.contains("failed mid-stream"), "{client_name}: {error}");
}

/// `override_exception` returns the exception name for a status, or `None` for the name in `FAULTS`.
fn assert_faults(client_name: &str, results: &Value, override_exception: impl Fn(u16) -> Option<&'static str>) {
    for (fault, status, default_exception) in FAULTS {
        let status = if fault == "overloaded" && client_name.ends_with("messages") { 529 } else { status };
        let error = &results["faults"][fault];
        let expected = json!([override_exception(status).unwrap_or(default_exception), status]);
        assert_eq!(json!([error["exception"], error["status"]]), expected, "{client_name}, {fault}: {error}");
    }
}

fn get_anthropic_exception(status: u16) -> Option<&'static str> {
    match status {
        503 => Some("ServiceUnavailableError"),
        529 => Some("OverloadedError"),
        _ => None,
    }
}

#[tokio::test]
async fn python_sdks_decode_replies_and_errors() {
    let virtual_environment = prepare_python_environment("python", &get_source_path("requirements.txt"));
    let report = run_clients(&virtual_environment.join("bin/python"), &get_source_path("clients.py")).await;
    for (client_name, expected_stop_reason, expected_auxiliary) in [
        ("chat", "length", json!(["mock-model", 4, 1])),
        ("responses", "max_output_tokens", json!([4])),
        ("messages", "max_tokens", json!(["mock-model", 4])),
        ("gemini", "MAX_TOKENS", json!(["models/mock-model", 4, 4])),
    ] {
        let results = &report[client_name];
        assert_turns(client_name, results);
        assert_stream_error(client_name, results);
        let expected_text = "Sixteen tokens are sixty-four bytes, so this sentence has to sto";
        assert_eq!(results["truncation"], json!([expected_text, expected_stop_reason]), "{client_name}");
        assert_eq!(results["refusal"], "I decline.", "{client_name}");
        assert_eq!(results["retry"], "Third time.", "{client_name}");
        assert_eq!(results["auxiliary"], expected_auxiliary, "{client_name}");
        assert_faults(client_name, results, |status| match (client_name, status) {
            ("gemini", ..500) => Some("ClientError"),
            ("gemini", _) => Some("ServerError"),
            ("messages", _) => get_anthropic_exception(status),
            _ => None,
        });
    }
    for client_name in ["chat", "responses"] {
        assert_tool_loop(&format!("the Agents SDK over {client_name}"), &report["agents"][client_name]);
    }
}

#[tokio::test]
async fn npm_sdks_decode_replies_and_errors() {
    let directory = prepare_node_directory("node", &get_source_path(""), &["clients.mjs"]);
    let report = run_clients(Path::new("node"), &directory.join("clients.mjs")).await;
    for client_name in ["chat", "responses", "messages", "ai_chat", "ai_responses", "ai_messages", "ai_gemini"] {
        let results = &report[client_name];
        assert_turns(client_name, results);
        assert_stream_error(client_name, results);
        assert_faults(client_name, results, |status| match status {
            _ if client_name.starts_with("ai_") => Some("APICallError"),
            _ if client_name == "messages" => get_anthropic_exception(status),
            _ => None,
        });
    }
    assert_eq!(report["chat"]["auxiliary"], json!(["mock-model", 4, 1]));
}
