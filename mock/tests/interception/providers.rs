//! Requests to providers' hosts and base paths.

use std::fs;
use std::process::Command;

use keyless_mock::provider::{self, PROVIDERS};
use keyless_test_support::run_command;
use serde_json::{Value, json};
use snapbox::str;

use crate::fixtures::*;

fn read_response() -> Value {
    serde_json::from_slice(&fs::read("response.json").unwrap()).unwrap()
}

#[test]
fn every_host_and_base_path_is_served() {
    run_isolated(|| {
        let (mut script, mut hosts, mut paths) = (String::new(), Vec::new(), Vec::new());
        for provider in PROVIDERS {
            for host in provider.hosts.iter().map(|pattern| pattern.as_str().replace('*', "us-east-1")) {
                assert_eq!(provider::find_by_host(&host), Some(provider));
                for base_path in provider.base_paths.iter().chain(&[""]) {
                    script += &format!("post https://{host}{base_path}/chat/completions\n");
                    hosts.push(host.clone());
                    paths.push(format!("{base_path}/chat/completions"));
                }
            }
        }
        assert_eq!(PROVIDERS.len(), 16);
        assert_eq!(read_stdout(&mut build_run_command(&[], &script)), vec!["200"; hosts.len()].join(" "));
        assert_eq!(read_journal("/headers/host"), hosts);
        assert_eq!(read_journal("/path"), paths);
    });
}

#[test]
fn similar_host_names_belong_to_no_provider() {
    assert_eq!(provider::find_by_host("API.OpenAI.com.").unwrap().name, "openai");
    for host in ["api.openai.com.example", "myapi.openai.com", "a.b.openai.azure.com", "s3.us-east-1.amazonaws.com"] {
        assert_eq!(provider::find_by_host(host), None, "{host}");
    }
}

#[test]
fn docs_list_every_host_and_variable() {
    let page = include_str!("../../../docs/providers.md");
    for provider in PROVIDERS {
        let row_start = format!("| `{}` |", provider.name);
        let rows: String = page.lines().filter(|line| line.starts_with(&row_start)).collect();
        let lists = [provider.base_paths, provider.key_variables, provider.token_variables, provider.proxy_variables];
        let hosts = provider.hosts.iter().map(|pattern| pattern.as_str());
        for name in lists.concat().into_iter().chain(provider.list_url_variables()).chain(hosts) {
            assert!(rows.contains(&format!("`{name}`")), "{}: {name}", provider.name);
        }
    }
}

#[test]
fn provider_prefix_and_repeated_base_path_are_removed() {
    run_isolated(|| {
        let script = "post $MOCK_URL/scopes/a/providers/groq/openai/v1/chat/completions
            post $GROQ_API_BASE/openai/v1/chat/completions
            post $FIREWORKS_API_BASE/v1/chat/completions
            post $MOCK_URL/providers/unknown/v1/chat/completions";
        assert_eq!(read_stdout(&mut build_run_command(&[], script)), "200 200 200 404");
        assert_eq!(read_journal("/scope"), [json!("a"), Value::Null, Value::Null, Value::Null]);
        let expected_paths = ["/openai/v1", "/openai/v1", "/inference/v1", "/providers/unknown/v1"];
        assert_eq!(read_journal("/path"), expected_paths.map(|base_path| format!("{base_path}/chat/completions")));
    });
}

#[test]
fn missing_endpoint_error_names_provider_and_url() {
    run_isolated(|| {
        let url = "https://us-central1-aiplatform.googleapis.com/v1/projects/p/locations/l/endpoints/e:predict";
        assert_eq!(read_stdout(&mut build_run_command(&[], &format!("post {url}"))), "404");
        let message = read_response()["error"]["message"].as_str().unwrap().to_owned();
        assert!(message.starts_with(&format!("mock: no endpoint for POST {url} of provider `vertex`;")), "{message}");
    });
}

#[test]
fn gemini_compatible_path_lists_models_in_openai_format() {
    run_isolated(|| {
        let script = "curl -so response.json https://generativelanguage.googleapis.com/v1beta/openai/models";
        assert!(build_run_command(&[], script).status().unwrap().success());
        assert_eq!(read_response()["data"][0]["id"], "mock-model");
    });
}

#[test]
fn agents_sdk_traces_are_accepted() {
    run_isolated(|| {
        let script = "post https://api.openai.com/v1/chat/completions; post https://api.openai.com/v1/traces/ingest";
        let output = build_run_command(&[], script).output().unwrap();
        assert_eq!((output.status.code(), &*output.stdout, &*output.stderr), (Some(0), &b"200 200 "[..], &b""[..]));
        assert_eq!(read_journal("/side"), [Value::Null, json!("telemetry")]);
    });
}

#[test]
fn intercepted_request_cannot_reach_control_api() {
    run_isolated(|| {
        let script = r#"for url in $MOCK_URL https://api.openai.com https://api.openai.com/scopes/a $GROQ_BASE_URL; do
            curl -so /dev/null -w '%{http_code} ' -H 'Host: localhost' $url/_mock/requests
        done"#;
        assert_eq!(read_stdout(&mut build_run_command(&[], script)), "200 404 404 404");
    });
}

#[test]
fn intercept_adds_a_gateway_and_no_intercept_disables_the_proxy() {
    run_isolated(|| {
        let script = "post https://api.openai.com/v1/chat/completions
            post https://llm.example.test:8443/v1/chat/completions
            post $OPENAI_BASE_URL/chat/completions";
        assert_eq!(read_stdout(&mut build_run_command(&[], script)), "200 000 200");
        assert_eq!(read_stdout(&mut build_run_command(&["--intercept", "LLM.example.test"], script)), "200 200 200");
        assert_eq!(read_stdout(&mut build_run_command(&["--no-intercept"], script)), "000 000 200");
    });
}

#[test]
fn invalid_intercept_arguments_exit_2() {
    run_isolated(|| {
        let assert_usage_error = |arguments: &[&str]| {
            let mut command = Command::new(MOCK_BINARY);
            command.args(arguments);
            run_command(command).assert_exit_code(2)
        };
        assert_usage_error(&["run", "--intercept", "https://example.test", "--", "true"])
            .assert_stderr_matches(str![[r#"
error: invalid value 'https://example.test' for '--intercept <HOST>': expected a host name such as `llm.example.com`, with no scheme, port or path and at most one `*`

For more information, try '--help'.

"#]]);
        assert_usage_error(&["run", "--intercept", "example.test", "--no-intercept", "--", "true"])
            .assert_stderr_matches(str![[r#"
error: the argument '--intercept <HOST>' cannot be used with '--no-intercept'

Usage: mock run --intercept <HOST> -- <COMMAND>...

For more information, try '--help'.

"#]]);
        assert_usage_error(&["run", "--intercept", "127.0.0.1", "--", "true"]).assert_stderr_matches(str![[r#"
error: `--intercept 127.0.0.1` matches the mock's address, which is exempt from every proxy; use a host name

"#]]);
        assert_usage_error(&["--intercept", "example.test"]).assert_stderr_matches(str![[r#"
error: `--intercept` requires a command, because only the command trusts the mock's CA

"#]]);
    });
}

#[test]
fn connection_faults_apply_to_intercepted_requests() {
    run_isolated(|| {
        let script = "for attempt in 1 2 3; do
            post https://api.groq.com/openai/v1/chat/completions -S 2>&1 | grep -o 'reset by peer\\|^200'
        done";
        let stdout =
            read_stdout(&mut build_run_command(&["--script", "connection_reset,partial_disconnect,success"], script));
        assert_eq!(stdout, "reset by peer\nreset by peer\n200\n200");

        let options = ["--script", "connection_refused,success", "--listen-delay-ms", "600000"];
        let script = "curl -s -w '%{http_connect}' https://api.groq.com/openai/v1/models";
        assert_eq!(read_stdout(&mut build_run_command(&options, script)), "502");
        assert!(read_stdout(&mut build_run_command(&[], script)).ends_with("200"));
    });
}

#[test]
fn absolute_url_without_connect_is_intercepted() {
    run_isolated(|| {
        let script = "post $HTTPS_PROXY --request-target https://api.x.ai/v1/chat/completions; post $HTTPS_PROXY";
        assert_eq!(read_stdout(&mut build_run_command(&[], script)), "200 400");
        assert_eq!(read_journal("/path"), ["/v1/chat/completions"]);
    });
}
