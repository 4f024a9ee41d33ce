//! LangChain, pydantic-ai, LiteLLM and the AI SDK under `mock run`, with no base URL set by the test.
//!
//! The programs in `frameworks/` send the prompt "ROUTE FRAMEWORK PROVIDER". The route `default` has the environment
//! that `mock run` sets. The route `proxy` has no base URL variables, so only interception reaches the mock.

use std::fs;
use std::path::Path;

use keyless_mock::provider;
use keyless_test_support::build_isolated_command;
use serde_json::{Map, Value, json};

use crate::install::{get_source_path, prepare_node_directory, prepare_python_environment};

const ENVIRONMENT: &[(&str, &str)] = &[
    ("AWS_EC2_METADATA_DISABLED", "true"),
    ("NO_GCE_CHECK", "true"),
    ("DO_NOT_TRACK", "1"),
    ("LANGSMITH_TRACING", "false"),
    ("OTEL_SDK_DISABLED", "true"),
    ("LITELLM_LOCAL_MODEL_COST_MAP", "True"),
    ("LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS", "True"),
    // Azure and Bedrock have no default account.
    ("AZURE_OPENAI_ENDPOINT", "https://example.openai.azure.com"),
    ("AZURE_API_BASE", "https://example.openai.azure.com"),
    ("AZURE_RESOURCE_NAME", "example"),
    ("OPENAI_API_VERSION", "2024-10-21"),
    ("AZURE_API_KEY", "user-key"),
    ("AZURE_OPENAI_API_KEY", "user-key"),
    ("AWS_BEARER_TOKEN_BEDROCK", "user-key"),
    // Inherited settings that would bypass the mock.
    ("ANTHROPIC_API_URL", "http://127.0.0.1:9"),
    ("ANTHROPIC_API_BASE", "http://127.0.0.1:9"),
    ("GEMINI_API_BASE", "http://127.0.0.1:9"),
    ("OPENAI_PROXY", "http://127.0.0.1:9"),
    ("NO_PROXY", "*"),
    ("GROQ_API_KEY", "user-key"),
];

/// Runs `command` and checks each call. `missing_endpoints` maps "FRAMEWORK PROVIDER" to a path that the mock lacks.
fn assert_calls_reach_mock(command: [&Path; 2], expected_call_count: usize, missing_endpoints: &[(&str, &str)]) {
    let home = tempfile::tempdir().unwrap();
    let mut mock = build_isolated_command(env!("CARGO_BIN_EXE_mock"), home.path());
    // With `--api-key`, a request with the user's key would get a 401.
    mock.args(["run", "--api-key", "dummy-key", "--journal", "journal.jsonl", "--"]).args(command);
    let output = mock.envs(ENVIRONMENT.iter().copied()).output().unwrap();
    let stderr = String::from_utf8_lossy(&output.stderr);
    let results: Map<String, Value> = serde_json::from_slice(&output.stdout).expect(&stderr);
    let journal = fs::read_to_string(home.path().join("journal.jsonl")).unwrap();
    let entries: Vec<Value> = journal.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert_eq!([results.len(), entries.len()], [expected_call_count; 2], "{results:#?}\n{stderr}");

    for (prompt, result) in &results {
        let entry = entries.iter().find(|entry| entry["body"].to_string().contains(prompt));
        let entry = entry.unwrap_or_else(|| panic!("`{prompt}` did not reach the mock: {result}"));
        let provider_name = prompt.rsplit(' ').next().unwrap();
        if prompt.starts_with("proxy ") {
            let host = entry["headers"]["host"].as_str().unwrap();
            assert_eq!(provider::find_by_host(host).map(|provider| provider.name), Some(provider_name), "{prompt}");
        }
        match missing_endpoints.iter().find(|(client, _)| prompt.ends_with(client)) {
            None => assert_eq!(result, &json!({"text": "mock response recovered"}), "{prompt}"),
            Some((_, path)) => {
                assert_eq!((&entry["status"], &entry["path"]), (&json!(404), &json!(path)), "{prompt}");
                assert!(stderr.contains(&format!("{path} of provider `{provider_name}`")), "{prompt}: {stderr}");
            }
        }
    }
}

#[test]
fn python_frameworks_reach_the_mock() {
    let virtual_environment =
        prepare_python_environment("frameworks-python", &get_source_path("frameworks/requirements.txt"));
    let missing_endpoints = [
        ("langchain ollama", "/api/chat"),
        ("litellm ollama", "/api/chat"),
        ("azure", "/openai/deployments/m/chat/completions"),
        ("boto3 bedrock", "/model/m/converse"),
    ];
    let command = [&*virtual_environment.join("bin/python"), &get_source_path("frameworks/clients.py")];
    assert_calls_reach_mock(command, 79, &missing_endpoints);
}

#[test]
fn ai_sdk_reaches_the_mock() {
    let script =
        prepare_node_directory("frameworks-node", &get_source_path("frameworks"), &["clients.mjs"]).join("clients.mjs");
    assert_calls_reach_mock([Path::new("node"), &script], 26, &[("ai-sdk perplexity", "/v1/agent")]);
}
