//! Secrets are redacted from tapes, and other text is unchanged.

use keyless_test_support::CommandOutput;
use serde_json::json;
use snapbox::str;

use crate::fixtures::*;

const ECHO_RESULT_SCRIPT: &str =
    "rules: [{repeat_last: true, turns: [{capture: {text: '(?s)BEGIN (.*) END'}, say: '{{ text }}'}]}]";

fn build_result_request(text: &str) -> TestRequest {
    build_request("hi").with_result(&format!("BEGIN {text} END"))
}

fn record_with_environment(project: &TapeProject, text: &str, variables: &[(&str, &str)]) -> CommandOutput {
    let upstream = start_mock_upstream(ECHO_RESULT_SCRIPT);
    let mut command = project.build_mock_command(&["record", "--tape", "tape", "--upstream", upstream.url()]);
    let recorder = MockProcess::start(command.envs(variables.iter().copied()));
    assert_eq!(recorder.send_request(&build_result_request(text)).get_text(), text);
    recorder.stop_and_wait().assert_exit_code(0)
}

#[test]
fn environment_secrets_are_redacted_and_match_the_replaying_environment() {
    let names = ["ANTHROPIC_API_KEY", "GITHUB_TOKEN", "DB_PASSWORD", "MY_SECRET_2"];
    let (old, new) = (
        ["k3y-of-anthropic", "t0ken\"of/github", "swordfish", "s3cr3t-value"],
        ["other-k3y-1", "other-t0ken", "tuna", "other-s3cr3t"],
    );
    let format_text =
        |[key, token, password, secret]: [&str; 4]| format!("{key} {token} DB_PASSWORD={password} {secret}");
    let project = TapeProject::new();
    record_with_environment(&project, &format_text(old), &names.into_iter().zip(old).collect::<Vec<_>>());
    assert_eq!(
        ["anthropic", "github", "swordfish", "s3cr3t"].map(|part| project.read_tape().contains(part)),
        [false; 4]
    );
    assert_eq!(names.map(|name| project.read_tape().matches(&format!("[redacted:{name}]")).count()), [2; 4]);

    let player =
        MockProcess::start(project.build_mock_command(&["replay", "--tape", "tape"]).envs(names.into_iter().zip(new)));
    assert_eq!(
        player.send_request(&build_result_request(&format_text(["plain text", new[1], new[2], new[3]]))).status,
        400
    );
    assert_eq!(player.send_request(&build_result_request(&format_text(new))).get_text(), format_text(new));
}

#[test]
fn well_known_tokens_are_redacted_and_match_any_token() {
    let format_tokens = |character: &str| {
        let tokens = [("ghp_", 36), ("sk-ant-api03-", 40), ("sk-proj-", 40), ("AKIA", 16), ("AIza", 35), ("xoxb-", 30)];
        let tokens = tokens.map(|(prefix, length)| format!("{prefix}{}", character.repeat(length))).join("\n");
        format!("{tokens}\n-----BEGIN {0} KEY-----\n{1}\n-----END {0} KEY-----", "PRIVATE", character.repeat(64))
    };
    let project = TapeProject::new();
    record_with_environment(&project, &format_tokens("A"), &[]);
    assert_eq!(
        (project.read_tape().contains("AAA"), project.read_tape().matches("[redacted:token-").count()),
        (false, 14)
    );
    assert_eq!(
        project.start_player(&[]).send_request(&build_result_request(&format_tokens("B"))).get_text(),
        format_tokens("B")
    );
}

#[test]
fn word_like_password_outside_an_assignment_is_saved_with_a_warning() {
    let project = TapeProject::new();
    record_with_environment(&project, "use postgres", &[("DB_PASSWORD", "postgres")]).assert_stderr_matches(str![[
        r#"
mock: warning: the tape contains the value of DB_PASSWORD, which was not redacted because it can be an ordinary word
mock: tape: saved, 1 entry

"#
    ]]);
    assert_eq!(
        project.start_player(&[]).send_request(&build_result_request("use postgres")).get_text(),
        "use postgres"
    );
}

#[test]
fn organization_name_and_word_like_key_are_not_redacted() {
    let text = "github.com/acme-corp/app runs on lm-studio";
    let body = json!({"choices": [{"message": {"content": text}, "finish_reason": "stop"}]});
    let (upstream, _) = start_fixed_upstream("openai-organization: acme-corp", body.to_string());
    let (project, request) = (TapeProject::new(), TestRequest { stream: false, ..build_request(text) });
    project
        .record_requests(&upstream, &[request.clone().with_header("authorization", "Bearer lm-studio")], &[])
        .assert_exit_code(0);
    assert_eq!(project.start_player(&[]).send_request(&request).get_text(), text);
}
