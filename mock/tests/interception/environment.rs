//! The key and URL variables that a command receives.

use std::process::Command;

use keyless_mock::provider::PROVIDERS;

use crate::fixtures::*;

fn list_credential_variables() -> impl Iterator<Item = &'static str> {
    PROVIDERS.iter().flat_map(|provider| provider.key_variables.iter().chain(provider.token_variables)).copied()
}

#[test]
fn run_replaces_provider_keys_and_keeps_cloud_credentials() {
    run_isolated(|| {
        let cloud_variables = ["AWS_SECRET_ACCESS_KEY", "GOOGLE_APPLICATION_CREDENTIALS"];
        let inherited = list_credential_variables().chain(cloud_variables).map(|name| (name, "user-key"));
        let variables = read_variables(build_run_command(&[], "env").envs(inherited));
        let mut unchanged: Vec<_> =
            variables.iter().filter(|(_, value)| *value == "user-key").map(|(name, _)| name).collect();
        unchanged.sort();
        assert_eq!(unchanged, cloud_variables);
        for name in ["GROQ_API_KEY", "OPENROUTER_API_KEY", "AZURE_OPENAI_API_KEY", "AWS_BEARER_TOKEN_BEDROCK"] {
            assert_eq!(variables[name], "mock-key");
        }
    });
}

#[test]
fn record_keeps_provider_keys() {
    run_isolated(|| {
        let mut command = Command::new(MOCK_BINARY);
        command.args(["record", "--tape", "tape", "--", "env"]);
        let variables = read_variables(command.envs(list_credential_variables().map(|name| (name, "user-key"))));
        for name in list_credential_variables() {
            assert_eq!(variables[name], "user-key");
        }
        assert!(variables["HTTPS_PROXY"].starts_with("http://127.0.0.1:"));
    });
}

#[test]
fn intercepted_request_is_recorded_and_replayed() {
    run_isolated(|| {
        // An outer `mock run` is the inner recorder's proxy, so it acts as the real providers.
        let script = r#"export BODY
            request='for url in https://openrouter.ai/api/v1 $GROQ_API_BASE; do
                curl -s -o /dev/null -w "%{http_code} " -d "$BODY" $url/chat/completions
            done'
            env -u GROQ_API_BASE -u GROQ_BASE_URL "$MOCK" record --tape tape -- sh -c "$request" &&
            "$MOCK" replay --tape tape -- sh -c "$request" && echo ok"#;
        assert_eq!(read_stdout(build_run_command(&[], script).env("MOCK", MOCK_BINARY)), "200 200 200 200 ok");
        assert_eq!(read_journal("/headers/host"), ["openrouter.ai", "api.groq.com"]);
        assert_eq!(read_journal("/path"), ["/api/v1/chat/completions", "/openai/v1/chat/completions"]);
    });
}

#[test]
fn inherited_base_urls_are_replaced() {
    run_isolated(|| {
        let list_names = || PROVIDERS.iter().flat_map(|provider| provider.list_url_variables());
        let variables =
            read_variables(build_run_command(&[], "env").envs(list_names().map(|name| (name, "https://example.test"))));
        let get_path = |name: &str| variables[name].strip_prefix(&variables["MOCK_URL"]);
        assert_eq!(list_names().find(|name| get_path(name).is_none()), None);
        assert_eq!(get_path("ANTHROPIC_API_URL"), Some(""));
        assert_eq!(get_path("OLLAMA_HOST"), Some("/providers/ollama"));
        assert_eq!(get_path("AZURE_OPENAI_ENDPOINT"), Some("/providers/azure"));
    });
}

#[test]
fn cloud_platform_variables_are_not_added_and_intercepted_urls_are_kept() {
    run_isolated(|| {
        let endpoint = "https://example.openai.azure.com";
        let read_with_options =
            |options| read_variables(build_run_command(options, "env").env("AZURE_OPENAI_ENDPOINT", endpoint));
        let variables = read_with_options(&[]);
        assert_eq!(variables["AZURE_OPENAI_ENDPOINT"], endpoint);
        assert_eq!([variables.get("AZURE_API_BASE"), variables.get("AWS_BEARER_TOKEN_BEDROCK")], [None, None]);
        let variables = read_with_options(&["--no-intercept"]);
        assert_eq!(variables["AZURE_OPENAI_ENDPOINT"], format!("{}/providers/azure", variables["MOCK_URL"]));
    });
}
