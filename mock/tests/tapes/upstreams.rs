//! Each key is forwarded only to its own provider's upstream.

use std::sync::mpsc::Receiver;

use snapbox::str;

use crate::fixtures::*;

const KEYS: [(&str, &str); 3] =
    [("OPENAI_API_KEY", "openai-key"), ("ANTHROPIC_API_KEY", "anthropic-key"), ("GEMINI_API_KEY", "gemini-key")];

/// Anthropic's request is first, so that arrival order alone does not select OpenAI.
fn build_requests() -> [TestRequest; 3] {
    let build_authenticated_request =
        |dialect, header, key| TestRequest { dialect, stream: false, ..build_request("hi").with_header(header, key) };
    [
        build_authenticated_request("messages", "x-api-key", "anthropic-key"),
        build_authenticated_request("gemini", "x-goog-api-key", "gemini-key"),
        build_authenticated_request("chat", "authorization", "Bearer openai-key"),
    ]
}

fn start_recorder_with_environment(project: &TapeProject, flags: &[&str], variables: &[(&str, &str)]) -> MockProcess {
    MockProcess::start(
        project
            .build_mock_command(&["record", "--tape", "tape"])
            .args(flags)
            .env_clear()
            .envs(variables.iter().copied()),
    )
}

/// Returns the path and the keys of each request that an upstream received.
fn list_received_requests(heads: &Receiver<String>) -> Vec<String> {
    let summarize_head = |head: String| {
        let keys = KEYS.iter().map(|(_, key)| *key).filter(|key| head.contains(key));
        head.split(' ').skip(1).take(1).chain(keys).collect::<Vec<_>>().join(" ")
    };
    heads.try_iter().map(summarize_head).collect()
}

#[test]
fn unnamed_upstream_receives_one_providers_key() {
    for (base_path, variables, statuses, expected) in [
        ("/v1", &KEYS[..], [400, 400, 200], "/v1/chat/completions openai-key"),
        ("", &[], [200, 400, 400], "/v1/messages anthropic-key"),
    ] {
        let (project, (upstream, heads)) = (TapeProject::new(), start_json_upstream(CHAT_BODY));
        let recorder =
            start_recorder_with_environment(&project, &["--upstream", &format!("{upstream}{base_path}")], variables);
        assert_eq!(build_requests().map(|request| recorder.send_request(&request).status), statuses);
        assert_eq!(list_received_requests(&heads), [expected]);
        recorder.stop_and_wait().assert_exit_code(1).assert_stderr_contains("pass --upstream gemini=URL");
    }
}

#[test]
fn gateway_with_one_key_receives_every_dialect() {
    let (project, (upstream, heads)) = (TapeProject::new(), start_json_upstream(CHAT_BODY));
    let recorder = start_recorder_with_environment(&project, &["--upstream", &upstream], &[]);
    for request in build_request("hi")
        .with_header("x-api-key", "gateway-key")
        .list_variants()
        .iter()
        .filter(|request| !request.stream)
    {
        assert_eq!(recorder.send_request(request).status, 200);
    }
    assert_eq!(list_received_requests(&heads).len(), 4);
}

#[test]
fn named_and_inherited_upstreams_record_several_providers_in_one_tape() {
    let (project, [openai, anthropic, gemini]) = (TapeProject::new(), [(); 3].map(|()| start_json_upstream(CHAT_BODY)));
    let flags = ["--upstream", &format!("anthropic={}", anthropic.0), "--upstream", &format!("gemini={}", gemini.0)];
    let base_url = format!("{}/gateway", openai.0);
    let recorder =
        start_recorder_with_environment(&project, &flags, &[&KEYS[..], &[("OPENAI_BASE_URL", &base_url)]].concat());
    assert_eq!(build_requests().map(|request| recorder.send_request(&request).status), [200; 3]);
    recorder.stop_and_wait().assert_exit_code(0).assert_stderr_matches(str![[r#"
mock: tape: saved, 3 entries

"#]]);
    let expected = [
        "/gateway/chat/completions openai-key",
        "/v1/messages anthropic-key",
        "/v1beta/models/m:generateContent gemini-key",
    ];
    assert_eq!([openai, anthropic, gemini].map(|(_, heads)| list_received_requests(&heads).concat()), expected);
    let player = project.start_player(&[]);
    assert_eq!(build_requests().map(|request| player.send_request(&request).status), [200; 3]);
}

#[test]
fn api_version_in_upstream_path_is_not_duplicated() {
    for (base_path, path, expected) in [
        ("/api/paas/v4", "/v1/chat/completions", "/api/paas/v4/chat/completions"),
        ("/v1beta/openai/", "/v1/chat/completions", "/v1beta/openai/chat/completions"),
        ("/openai", "/v1/chat/completions", "/openai/v1/chat/completions"),
        ("/v1/account/anthropic", "/v1/messages", "/v1/account/anthropic/v1/messages"),
        ("/v1beta", "/upload/v1beta/files", "/upload/v1beta/files"),
    ] {
        let (project, (upstream, heads)) = (TapeProject::new(), start_json_upstream(CHAT_BODY));
        send_raw_request(
            &project.start_recorder(&format!("{upstream}{base_path}"), &[]),
            &format!("POST {path}"),
            &[],
            "{}",
        );
        assert_eq!(list_received_requests(&heads), [expected]);
    }
}

#[test]
fn unknown_provider_and_duplicate_upstream_are_usage_errors() {
    let assert_usage_error = |flags: &[&str]| {
        TapeProject::new()
            .run_mock(&[&["record", "--tape", "tape"], flags, &["--", "true"]].concat())
            .assert_exit_code(2)
    };
    assert_usage_error(&["--upstream", "opnai=http://127.0.0.1:1"])
        .assert_stderr_matches(str![[r#"
error: invalid value 'opnai=http://127.0.0.1:1' for '--upstream <[PROVIDER=]URL>': unknown provider "opnai"; expected one of openai, [..]

For more information, try '--help'.

"#]]);
    assert_usage_error(&["--upstream", "http://127.0.0.1:1", "--upstream", "http://127.0.0.1:2"])
        .assert_stderr_matches(str![[r#"
error: cannot record to tape: two upstreams are given for one provider; name each as --upstream PROVIDER=URL

"#]]);
}
