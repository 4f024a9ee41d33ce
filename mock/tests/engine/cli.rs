//! The `mock` binary.

use std::collections::HashMap;
use std::io::{BufRead, BufReader};
use std::process::Stdio;

use keyless_test_support::{CommandOutput, Project, run_command, send_signal};
use rustix::process::Signal;
use serde_json::{Value, json};
use snapbox::str;

use crate::fixtures::*;
use crate::support::process::ServerProcess;

const CURL_COMMAND: &str =
    r#"curl -s "$OPENAI_BASE_URL/chat/completions" -d '{"model":"m","messages":[{"role":"user","content":"hi"}]}'"#;

fn run_mock(project: &Project, arguments: &[&str]) -> CommandOutput {
    run_command(build_mock_command(project, arguments))
}

fn spawn_server(project: &Project, arguments: &[&str]) -> ServerProcess {
    ServerProcess::start(build_mock_command(project, arguments).args(["--port", "0"])).0
}

#[tokio::test]
async fn stdout_has_ready_event_then_one_event_per_request() {
    let project = Project::new();
    let (mut server, ready_event) =
        ServerProcess::start(&mut build_mock_command(&project, &["--port", "0", "--script", "fail"]));
    assert_eq!(ready_event, json!({"type": "ready", "url": server.url}));
    assert!(server.url.starts_with("http://127.0.0.1:"));
    assert_eq!(send_request(build_chat_request(&server.url)).await.get_error_message(), "mock script failed");
    let event = server.read_event().unwrap();
    assert_eq!((&event["type"], &event["status"], &event["fault"]), (&json!("request"), &json!(500), &json!("fail")));
}

#[tokio::test]
async fn sigint_and_sigterm_exit_0_and_flush_journal_file() {
    for signal in [Signal::INT, Signal::TERM] {
        let project = Project::new();
        project.write_file("journal.jsonl", "an older run\n");
        let mut server =
            spawn_server(&project, &["--quiet", "--sequence", "success,stall", "--journal", "journal.jsonl"]);
        send_request(build_chat_request(&server.url)).await;
        let _stalled_response = build_chat_request(&server.url).send().await.unwrap();
        send_signal(&server.child, signal);
        assert_eq!(server.read_event(), None);
        assert!(server.child.wait().unwrap().success());
        let journal = project.read_file("journal.jsonl");
        let outcomes: Vec<_> =
            journal.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()["outcome"].take()).collect();
        assert_eq!(outcomes, ["completed", "hung_up"]);
    }
}

#[tokio::test]
async fn unread_stdout_drops_events_without_blocking_requests() {
    let project = Project::new();
    let mut server = spawn_server(&project, &[]);
    let client = build_http_client();
    for _ in 0..6000 {
        assert_eq!(send_request(client.get(format!("{}/v1/models", server.url))).await.status, 200);
    }
    let (mut printed_count, mut skipped_count) = (0, 0);
    while printed_count + skipped_count < 6000 {
        match server.read_event().unwrap()["lines"].as_u64() {
            Some(line_count) => skipped_count += line_count,
            None => printed_count += 1,
        }
    }
    assert!(skipped_count > 0 && printed_count + skipped_count == 6000);
}

#[tokio::test]
async fn script_file_is_reloaded_on_change_unless_invalid() {
    let project = Project::new();
    let save_script = |text| {
        project.write_file("new", text);
        std::fs::rename(project.resolve_path("new"), project.resolve_path("s.yaml")).unwrap();
    };
    save_script("rules: [turns: [say: one]]");
    let mut command = build_mock_command(&project, &["--port", "0", "--script", "s.yaml"]);
    let (mut server, _) = ServerProcess::start(command.stderr(Stdio::piped()));
    let mut errors = BufReader::new(server.child.stderr.take().unwrap()).lines();

    save_script("rules: [turns: [sya: two]]");
    assert_eq!(errors.next().unwrap().unwrap(), "error: s.yaml:1:17: unknown key `sya`; did you mean `say`?");
    assert_eq!(send_request(build_chat_request(&server.url)).await.decode_text(), "one");
    server.read_event();

    save_script("rules: [turns: [say: two]]");
    assert_eq!(server.read_event().unwrap(), json!({"type": "reloaded", "file": "s.yaml"}));
    assert_eq!(send_request(build_chat_request(&server.url)).await.decode_text(), "two");
}

#[test]
fn run_sets_base_urls_and_replaces_api_keys() {
    let project = Project::new();
    let mut command = build_mock_command(&project, &["run", "--api-key", "k", "--", "env"]);
    command.env("OPENAI_API_KEY", "real");
    let stdout = run_command(command).assert_exit_code(0).stdout;
    let variables: HashMap<_, _> = stdout.lines().map(|line| line.split_once('=').unwrap()).collect();
    let url = variables["MOCK_URL"];
    for (key_prefix, url_prefix, path) in [
        ("OPENAI", "OPENAI", "/v1"),
        ("ANTHROPIC", "ANTHROPIC", ""),
        ("GEMINI", "GOOGLE_GEMINI", ""),
        ("DEEPSEEK", "DEEPSEEK", "/providers/deepseek/v1"),
    ] {
        assert_eq!(variables[&*format!("{url_prefix}_BASE_URL")], format!("{url}{path}"));
        assert_eq!(variables[&*format!("{key_prefix}_API_KEY")], "k");
    }
}

#[test]
fn run_exits_with_command_exit_code_unless_a_request_was_unscripted() {
    let project = Project::new();
    project.write_file("s.yaml", "rules: [{when: {prompt: other}, turns: [say: x]}]");
    let run_shell = |script, command: &str| run_mock(&project, &["run", "--script", script, "--", "sh", "-c", command]);
    let output = run_shell("success", CURL_COMMAND).assert_exit_code(0);
    assert_eq!(output.stderr, "");
    let reply: Value = serde_json::from_str(&output.stdout).unwrap();
    assert_eq!(reply["choices"][0]["message"]["content"], SUCCESS_TEXT);
    run_shell("success", "exit 7").assert_exit_code(7);
    run_shell("success", "kill -9 $$").assert_exit_code(137);
    run_shell("s.yaml", CURL_COMMAND)
        .assert_exit_code(1)
        .assert_stderr_matches(str![[r#"
mock: error: request 1: no rule matches this request (prompt "hi"). The nearest rule is `rules[0]`: `when.prompt`: expected a user message containing "other", found none.
mock: warning: no request reached turn 1 of rule `rules[0]`

"#]]);
    run_shell("s.yaml", &format!("{CURL_COMMAND}; exit 7")).assert_exit_code(7);
    run_mock(&project, &["run", "--", "./absent"]).assert_exit_code(127).assert_stderr_matches(str![[r#"
error: cannot run `./absent`: No such file or directory (os error [..])

"#]]);
}

#[test]
fn run_forwards_signals_to_command() {
    let project = Project::new();
    for (signal, name) in [(Signal::TERM, "TERM"), (Signal::INT, "INT"), (Signal::HUP, "HUP")] {
        let shell_script = format!("trap 'exit 42' {name}; echo ready; while :; do sleep 0.05; done");
        let mut command = build_mock_command(&project, &["run", "--quiet", "--", "sh", "-c", &shell_script]);
        let mut child = command.stdout(Stdio::piped()).spawn().unwrap();
        BufReader::new(child.stdout.take().unwrap()).read_line(&mut String::new()).unwrap();
        send_signal(&child, signal);
        assert_eq!(child.wait().unwrap().code(), Some(42));
    }
}

#[test]
fn check_reports_every_file() {
    let project = Project::new();
    project.write_file("good.yaml", "rules: [turns: [say: x]]");
    project.write_file("bad.yaml", "rule: []");
    run_mock(&project, &["check", "good.yaml"]).assert_exit_code(0);
    let output = run_mock(&project, &["check", "bad.yaml", "absent.yaml", "good.yaml"]).assert_exit_code(2);
    assert_eq!(output.stdout, "good.yaml: ok\n");
    output.assert_stderr_matches(str![[r#"
error: bad.yaml:1:1: unknown key `rule`; did you mean `rules`?
 1 | rule: []
   | ^
error: absent.yaml: cannot read the file: No such file or directory (os error [..])

"#]]);
}

#[test]
fn invalid_arguments_exit_2_with_error_message() {
    let assert_usage_error = |arguments: &[&str]| {
        run_mock(&Project::new(), &[arguments, &["--port", "0"]].concat()).assert_exit_code(2).assert_stdout_matches("")
    };
    assert_usage_error(&["--script", "sucess"]).assert_stderr_matches(str![[r#"
error: unknown behaviour `sucess`; did you mean `success`?

"#]]);
    assert_usage_error(&["--script", "absent.yaml"]).assert_stderr_matches(str![[r#"
error: absent.yaml: cannot read the file: No such file or directory (os error [..])

"#]]);
    assert_usage_error(&["--script", "success,connection_refused"])
        .assert_stderr_matches(str![[r#"
error: `connection_refused` can only be the first of several names, as in `connection_refused,success`; a script file uses --listen-delay-ms instead

"#]]);
    assert_usage_error(&["--script", "fail", "--sequence", "fail"]).assert_stderr_matches(str![[r#"
error: the argument '--script <NAMES|FILE>' cannot be used with '--sequence <NAMES>'

Usage: mock --script <NAMES|FILE> --port <PORT>

For more information, try '--help'.

"#]]);
    assert_usage_error(&["--chunk-size", "0"]).assert_stderr_matches(str![[r#"
error: invalid value '0' for '--chunk-size <N>': number would be zero for non-zero type

For more information, try '--help'.

"#]]);
    assert_usage_error(&["--tool-arguments", "{"]).assert_stderr_matches(str![[r#"
error: invalid value '{' for '--tool-arguments <JSON>': the tool's arguments are not JSON: EOF while parsing an object at line 1 column 1

For more information, try '--help'.

"#]]);
    assert_usage_error(&["--journal", "absent/j.jsonl"]).assert_stderr_matches(str![[r#"
error: cannot write the journal to absent/j.jsonl: No such file or directory (os error [..])

"#]]);
}

#[test]
fn port_in_use_is_reported_and_does_not_truncate_journal_file() {
    let project = Project::new();
    let server = spawn_server(&project, &[]);
    let port = server.url.rsplit(':').next().unwrap();
    project.write_file("journal.jsonl", "previous contents");
    let stderr = run_mock(&project, &["--port", port, "--journal", "journal.jsonl"]).assert_exit_code(2).stderr;
    assert!(stderr.starts_with(&format!("error: cannot listen on 127.0.0.1:{port}")), "{stderr}");
    assert_eq!(project.read_file("journal.jsonl"), "previous contents");
}

#[test]
fn schema_and_completions_are_printed() {
    let project = Project::new();
    let schema: Value = serde_json::from_str(&run_mock(&project, &["schema"]).assert_exit_code(0).stdout).unwrap();
    assert_eq!(schema["required"], json!(["rules"]));
    run_mock(&project, &["completions", "bash"]).assert_exit_code(0).assert_stdout_contains("--context-window");
}

#[test]
fn generated_seed_is_printed_and_reproduces_run() {
    let shell_script = format!("for n in $(seq 20); do {CURL_COMMAND} -o /dev/null -w '%{{http_code}} '; done");
    let run_random_script = |seed_flags: &[&str]| {
        let flags = ["run", "--script", "random", "--random-weights", "success=1,fail=1"];
        run_mock(&Project::new(), &[&flags, seed_flags, &["--", "sh", "-c", &shell_script]].concat())
    };
    let first_output = run_random_script(&[]);
    let seed = first_output.stderr.split_whitespace().last().unwrap();
    assert_eq!(first_output.stdout.len(), 80);
    assert_eq!(run_random_script(&["--seed", seed]).stdout, first_output.stdout);
}
