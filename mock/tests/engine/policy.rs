//! The exit code of `mock run` and `mock replay`, and the messages that explain it.

use keyless_mock::ProblemKind;
use keyless_test_support::{CommandOutput, Project, run_command};
use serde_json::{Value, json};
use snapbox::str;

use crate::fixtures::*;
use crate::support::process::ServerProcess;

const SCRIPT: &str = "rules:
  - {name: short, when: {prompt: short}, turns: [say: one]}
  - {name: long, when: {prompt: long}, turns: [say: one, say: two]}
  - {name: flaky, when: {prompt: flaky}, turns: [attempts: [{fault: fail, times: 2}]]}
  - {name: optional, when: {prompt: optional}, turns: [{attempts: [fail], optional: true}]}
  - {name: split, when: {prompt: split}, turns: [attempts: [split_bytes]]}
  - {name: call, when: {prompt: call}, turns: [call: {name: absent}]}
";

/// A project with `SCRIPT` in `s.yaml`.
struct ScriptProject(Project);

impl ScriptProject {
    fn new() -> Self {
        let project = Project::new();
        project.write_file("s.yaml", SCRIPT);
        Self(project)
    }

    /// Runs `mock ARGUMENTS -- sh -ec COMMANDS`.
    fn run_mock(&self, arguments: &str, commands: &[&str]) -> CommandOutput {
        let mut command = build_mock_command(&self.0, &arguments.split(' ').collect::<Vec<_>>());
        command.args(["--", "sh", "-ec", &commands.join("\n")]);
        run_command(command)
    }

    /// Asserts that the run exits 0 without an error message.
    #[track_caller]
    fn assert_passes(&self, arguments: &str, commands: &[&str]) -> CommandOutput {
        let output = self.run_mock(arguments, commands);
        assert!(output.exit_code == Some(0) && !output.stderr.contains("error"), "{arguments}: {}", output.stderr);
        output
    }

    /// Asserts that the run fails with one error that contains `expected`, and passes with `--allow KIND`.
    #[track_caller]
    fn assert_fails_unless_allowed(&self, arguments: &str, commands: &[&str], kind: &str, expected: &str) {
        let CommandOutput { exit_code, stderr, .. } = self.run_mock(arguments, commands);
        let errors: Vec<_> = stderr.lines().filter(|line| line.starts_with("mock: error: ")).collect();
        assert_eq!((exit_code, errors.len()), (Some(1), 1), "{arguments}: {stderr}");
        assert!(errors[0].contains(expected), "{stderr}");
        assert_eq!(stderr.ends_with(&format!("--allow {kind}\n")), kind != "unscripted", "{stderr}");
        self.assert_passes(&format!("{arguments} --allow {kind}"), commands);
    }
}

fn format_post_command(path: &str, body: &Value) -> String {
    format!("curl -so /dev/null $MOCK_URL{path} -d '{body}'")
}

fn format_prompt_command(scope_prefix: &str, prompt: &str) -> String {
    format_post_command(&format!("{scope_prefix}{CHAT_PATH}"), &build_prompt_body(prompt))
}

fn format_control_command(path: &str, body: &str) -> String {
    format!("curl -sf $MOCK_URL{path} -d '{body}'")
}

#[test]
fn refused_request_fails_unless_its_kind_or_rule_is_allowed() {
    let project = ScriptProject::new();
    let request = format_post_command(
        CHAT_PATH,
        &build_chat_body(&[build_user_message("go"), build_result_message("1", "text")]),
    );
    project.assert_fails_unless_allowed("run", &[&request], "refused", "(refusal rule: orphan_result)");
    let stderr = project.run_mock("run", &[&request]).stderr;
    assert_eq!(stderr.matches("orphan_result").count(), 1, "{stderr}");
    assert_eq!(project.assert_passes("run --allow unused_turn,orphan_result", &[&request]).stderr, "");
    project.run_mock("run --allow unscripted", &[&request]).assert_exit_code(1);
    project
        .run_mock("run --allow refuse", &["true"])
        .assert_exit_code(2)
        .assert_stderr_matches(str![[r#"
error: invalid value 'refuse' for '--allow <KIND|RULE>': unknown problem kind or refusal rule `refuse`; did you mean `refused`?

For more information, try '--help'.

"#]]);
}

#[test]
fn script_without_model_request_fails() {
    let project = ScriptProject::new();
    let title = format_post_command(
        CHAT_PATH,
        &build_chat_body(&[build_system_message("You are a title generator"), build_user_message("hi")]),
    );
    let side_requests = ["curl -s $MOCK_URL/v1/models $MOCK_URL/api/hello", &title];
    let expected = "no model request arrived";
    for arguments in ["run --script s.yaml", "run --script success", "run --quiet --sequence success"] {
        project.assert_fails_unless_allowed(arguments, &["true"], "no_requests", expected);
        project.assert_fails_unless_allowed(arguments, &side_requests, "no_requests", expected);
        project.assert_passes(arguments, &[&format_prompt_command("/scopes/a", "short")]);
    }
    project.assert_passes("run", &["true"]);
    let set_script = format_control_command("/scopes/a/_mock/script", "success");
    project.assert_fails_unless_allowed("run", &[&set_script], "no_requests", expected);
    project.assert_passes("run", &[&set_script, &format_prompt_command("/scopes/b", "hi")]);
}

#[test]
fn tape_without_request_fails_and_embeddings_count_as_a_request() {
    let project = ScriptProject::new();
    let (upstream, _) = ServerProcess::start(&mut build_mock_command(&project.0, &["--port", "0", "--quiet"]));
    let embeddings = format_post_command("/v1/embeddings", &json!({"model": "m", "input": "hi"}));
    for (tape, request) in [("chat", format_prompt_command("", "hi")), ("embeddings", embeddings)] {
        project.assert_passes(&format!("record --tape {tape} --upstream {}", upstream.url), &[&request]);
        let arguments = format!("replay --tape {tape}");
        project.assert_passes(&arguments, &[&request]);
        project.assert_fails_unless_allowed(&arguments, &["true"], "no_requests", "no model request arrived");
    }
}

#[test]
fn client_that_does_not_retry_fails() {
    let project = ScriptProject::new();
    let [first, second, flaky] = ["a", "b", "flaky"].map(|prompt| format_prompt_command("", prompt));
    let arguments = "run --script rate_limit,success";
    project.assert_fails_unless_allowed(arguments, &[&first], "unused_turn", "1 of 1 conversations stopped retrying");
    project.assert_passes(arguments, &[&first, &first]);
    project.assert_fails_unless_allowed(arguments, &[&first, &first, &first, &second], "unused_turn", "1 of 2");

    let arguments = "run --sequence rate_limit,success";
    project.assert_fails_unless_allowed(arguments, &[&first], "unused_turn", "turn 2 of rule `sequence`");
    project.assert_passes(arguments, &[&first, &first]);

    project.assert_fails_unless_allowed("run --script s.yaml", &[&flaky, &flaky], "unused_turn", "at attempt 3");
    project.assert_passes("run --script s.yaml", &[&flaky, &flaky, &flaky]);
    project.assert_passes(
        "run --script s.yaml",
        &[&format_prompt_command("", "optional"), &format_prompt_command("", "split")],
    );
    project.assert_passes("run --script fail", &[&first]);
}

#[test]
fn unused_turn_fails_only_in_a_started_rule() {
    let project = ScriptProject::new();
    project.assert_passes("run --script s.yaml", &[&format_prompt_command("", "short")]).assert_stderr_matches(str![[
        r#"
mock: warning: no request reached turn 1 of rule `long`
mock: warning: no request reached turn 2 of rule `long`
mock: warning: no request reached turn 1 of rule `flaky`
mock: warning: no request reached turn 1 of rule `split`
mock: warning: no request reached turn 1 of rule `call`

"#
    ]]);
    let request = format_prompt_command("", "long");
    project.assert_fails_unless_allowed("run --script s.yaml", &[&request], "unused_turn", "turn 2 of rule `long`");
}

#[test]
fn shared_rule_is_reported_once_and_only_if_no_scope_started_it() {
    let commands = [
        &format_prompt_command("/scopes/a", "short"),
        &format_control_command("/scopes/a/_mock/reset", ""),
        &format_prompt_command("/scopes/b", "split"),
    ];
    let stderr = ScriptProject::new().assert_passes("run --script s.yaml", &commands.map(String::as_str)).stderr;
    let counts = ["`short`", "`split`", "`flaky`"].map(|rule| stderr.matches(rule).count());
    assert_eq!(counts, [0, 0, 1], "{stderr}");
}

#[test]
fn reset_and_script_change_do_not_hide_problems_from_exit_code() {
    let project = ScriptProject::new();
    for (path, body) in [("/scopes/a/_mock/reset", ""), ("/_mock/reset", ""), ("/_mock/script", "success")] {
        let format_commands =
            |prompt| [format_prompt_command("/scopes/a", prompt), format_control_command(path, body)].join("\n");
        for (prompt, kind, expected) in [
            ("other", "unscripted", "scope `a`: request 1: no rule matches"),
            ("long", "unused_turn", "scope `a`: no request reached turn 2"),
        ] {
            project.assert_fails_unless_allowed("run --script s.yaml", &[&format_commands(prompt)], kind, expected);
        }
        project.assert_passes("run --script s.yaml", &[&format_commands("short")]);
    }
}

#[tokio::test]
async fn reset_clears_problems_of_scope_and_page_but_not_of_run() {
    let server = start_server("rules: [{when: {prompt: other}, turns: [optional: true]}]").await;
    send_request(server.build_post(&format!("/scopes/a{CHAT_PATH}"), &build_prompt_body("hi"))).await;
    for expected_count in [1, 0] {
        for path in ["/scopes/a/_mock/problems", "/_mock/page/index"] {
            let problems = server.send_get(path).await.parse_json()["problems"].take();
            assert_eq!(problems.as_array().unwrap().len(), expected_count, "{path}");
        }
        assert_eq!(server.get_problem_kinds(), [ProblemKind::Unscripted]);
        send_request(server.client.post(server.format_url("/_mock/reset"))).await;
    }
}

#[test]
fn request_text_is_escaped_in_messages() {
    let name = "a\u{1b}[2J\r\u{9b}\u{202e}\n::error::one\n  ::error::two ##[error]three\nmock: four";
    let request = format_post_command(CHAT_PATH, &add_tools(build_prompt_body("call"), &[name]));
    // Without `--lenient` a refusal quotes the name, and with it a script error does.
    for arguments in ["run --quiet --script s.yaml", "run --quiet --script s.yaml --lenient"] {
        let output = ScriptProject::new().run_mock(arguments, &[&request]);
        let expected =
            "a\\u{1b}[2J\\r\\u{9b}\\u{202e}\n  \\::error::one\n  \\::error::two ##\\[error]three\n  mock: four";
        output.assert_exit_code(1).assert_stderr_contains(expected);
    }
}
