//! The conditions under which a recording replaces the existing tape.

use std::process::Command;

use keyless_mock::tape::Tape;
use keyless_mock::{Mock, Settings};
use keyless_test_support::run_command;
use snapbox::str;

use crate::fixtures::*;
use crate::support::process::MOCK_BINARY;

const CURL_COMMAND: &str = r#"curl -s -o /dev/null -H "Authorization: Bearer $OPENAI_API_KEY" $OPENAI_BASE_URL/chat/completions \
    -d '{"model": "m", "messages": [{"role": "user", "content": "new"}]}'"#;

/// Returns a project with a recorded tape, and the contents of that tape.
fn create_recorded_project() -> (TapeProject, String) {
    let project = TapeProject::from_recording(ECHO_SCRIPT, &[build_request("old")]);
    let old_tape = project.read_tape();
    (project, old_tape)
}

#[test]
fn prune_replaces_entire_tape_and_command_inherits_api_key() {
    let (project, _) = create_recorded_project();
    project.write_file("tape/.keyless-left", "by a killed recorder");
    let settings = Settings { api_key: Some("user-key".into()), ..Default::default() };
    let upstream = RUNTIME.block_on(Mock::builder().settings(settings).start()).unwrap();
    let mut command = project.build_mock_command(&[
        "record",
        "--prune",
        "--tape",
        "tape",
        "--upstream",
        upstream.url(),
        "--",
        "sh",
        "-c",
        CURL_COMMAND,
    ]);
    command.env("OPENAI_API_KEY", "user-key");
    run_command(command).assert_exit_code(0).assert_stderr_matches(str![[r#"
mock: tape: saved, 1 entry

"#]]);
    assert_eq!(
        project.read_tape().lines().filter(|line| line.starts_with("name:")).collect::<Vec<_>>(),
        ["name: new/1"]
    );
    assert_eq!(std::fs::read_dir(project.resolve_path("tape")).unwrap().count(), 1);

    assert_eq!(
        project.run_mock(&["replay", "--tape", "tape", "--", "sh", "-c", CURL_COMMAND]).assert_exit_code(0).stderr,
        ""
    );
    project
        .run_mock(&["replay", "--tape", "tape", "--", "sh", "-c", &CURL_COMMAND.replace("new", "newer")])
        .assert_exit_code(1)
        .assert_stderr_matches(str![[r#"
mock: error: request 1: tape miss (nearest entry `new/1`): messages[0] (user text) differs
  - new
  + newer
mock: warning: no request used the tape's entry `new/1`

"#]]);
}

#[test]
fn failed_or_interrupted_recording_preserves_existing_tape() {
    let (project, old_tape) = create_recorded_project();
    let record_command = |upstream: &str, script: &str| {
        let output = project.run_mock(&["record", "--tape", "tape", "--upstream", upstream, "--", "sh", "-c", script]);
        assert_eq!(project.read_tape(), old_tape);
        output.assert_stderr_contains("nothing was saved")
    };
    let start_faulty_upstream = |fault: &str| start_mock_upstream(&format!("rules: [turns: [fault: {fault}]]"));
    record_command(start_mock_upstream(ECHO_SCRIPT).url(), &format!("{CURL_COMMAND}; exit 7")).assert_exit_code(7);
    record_command(start_mock_upstream(ECHO_SCRIPT).url(), "true")
        .assert_exit_code(1)
        .assert_stderr_matches(str![[r#"
mock: error: cannot record to tape: no requests were recorded; check that the client uses the mock's URL; nothing was saved

"#]]);
    let interrupting_script =
        format!("{CURL_COMMAND}; trap 'exit 0' TERM; kill -TERM $PPID; while :; do sleep 0.05; done");
    record_command(start_mock_upstream(ECHO_SCRIPT).url(), &interrupting_script)
        .assert_exit_code(1)
        .assert_stderr_matches(str![[r#"
mock: error: the command was interrupted; nothing was saved

"#]]);
    record_command(start_faulty_upstream("auth_error").url(), CURL_COMMAND).assert_exit_code(1).assert_stderr_matches(
        str![[r#"
mock: error: cannot record to tape: request 1: the upstream refused the key (status 401); nothing was saved

"#]],
    );
    record_command(start_faulty_upstream("server_error").url(), CURL_COMMAND)
        .assert_exit_code(1)
        .assert_stderr_matches(str![[r#"
mock: error: cannot record to tape: the upstream completed no response (status 500); nothing was saved

"#]]);
    record_command(start_faulty_upstream("partial_disconnect").url(), CURL_COMMAND)
        .assert_exit_code(1)
        .assert_stderr_matches(str![[r#"
mock: error: cannot record to tape: request 1: the upstream's response was truncated: [..]; nothing was saved

"#]]);
    record_command(&start_raw_upstream(|_, _| {}), CURL_COMMAND).assert_exit_code(1).assert_stderr_matches(str![[r#"
mock: error: cannot record to tape: request 1: cannot reach the upstream: [..]; nothing was saved

"#]]);
}

#[test]
fn failed_or_killed_write_preserves_existing_tape() {
    let ((project, old_tape), upstream) = (create_recorded_project(), start_mock_upstream(ECHO_SCRIPT));
    let record_with_size_limit = |shell_setup: &str, block_count: u32| {
        let mut command = Command::new("sh");
        command.args([
            "-c",
            &format!(r#"{shell_setup}; ulimit -f {block_count}; exec "$@""#),
            "sh",
            MOCK_BINARY,
            "record",
        ]);
        let recorder = MockProcess::start(
            command.args(["--upstream", upstream.url(), "--tape"]).arg(project.resolve_path("tape")),
        );
        recorder.send_request(&build_request("new").with_system(&"long ".repeat(9999)));
        recorder.stop_and_wait()
    };
    record_with_size_limit("trap '' XFSZ", 4).assert_exit_code(1).assert_stderr_matches(str![[r#"
mock: error: cannot record to [..]/tape: File too large [..]; nothing was saved

"#]]);
    assert_eq!(
        (project.read_tape(), std::fs::read_dir(project.resolve_path("tape")).unwrap().count()),
        (old_tape.clone(), 1)
    );
    // SIGXFSZ kills the recorder when its write reaches the limit.
    for block_count in [1, 2, 16, 64] {
        assert_eq!(record_with_size_limit("ulimit -c 0", block_count).exit_code, None);
        assert_eq!(project.read_tape(), old_tape);
    }
    record_with_size_limit("true", 9999).assert_exit_code(0);
    assert_ne!(project.read_tape(), old_tape);
}

#[test]
fn non_tape_path_is_rejected_before_command_runs() {
    let upstream = start_mock_upstream(ECHO_SCRIPT);
    for name in ["tape/thesis.txt", "tape/tape.yaml", "tape"] {
        let project = TapeProject::new();
        project.write_file(name, "mine: true\n");
        project
            .run_mock(&["record", "--tape", "tape", "--upstream", upstream.url(), "--", "sh", "-c", CURL_COMMAND])
            .assert_exit_code(2);
        assert_eq!(project.read_file(name), "mine: true\n");
    }
    assert_eq!(upstream.journal().requests.len(), 0);
}

#[test]
fn recording_same_requests_twice_produces_identical_tape() {
    let build_id_request = |id: &str| build_request(&format!("a {id}-1c0f-4d0e-9a53-6f1d2c3b4a5e"));
    let requests = [build_request("b"), build_id_request("0b9e6a52"), build_id_request("0b9e6a52").with_result("ok")];
    let project = TapeProject::from_recording(ECHO_SCRIPT, &requests);
    let first_tape = project.read_tape();
    std::fs::remove_dir_all(project.resolve_path("tape")).unwrap();
    project.record_requests(start_mock_upstream(ECHO_SCRIPT).url(), &requests, &[]).assert_exit_code(0);
    assert_eq!(project.read_tape(), first_tape);

    let equivalent_requests =
        [build_id_request("7f3d1e88"), build_request("b"), build_id_request("7f3d1e88").with_result("ok")];
    project
        .record_requests(start_mock_upstream(ECHO_SCRIPT).url(), &equivalent_requests, &[])
        .assert_exit_code(0)
        .assert_stderr_matches(str![[r#"
mock: tape: unchanged, 3 entries

"#]]);
    assert_eq!(project.read_tape(), first_tape);
    project
        .record_requests(start_mock_upstream(&ECHO_SCRIPT.replace("}}'", "}}!'")).url(), &requests, &[])
        .assert_exit_code(0)
        .assert_stderr_matches(str![[r#"
mock: tape: saved, 3 entries

"#]]);
    assert_ne!(project.read_tape(), first_tape);
}

#[test]
fn tape_size_is_linear_in_conversation_length() {
    // Short messages are the worst case, because the per-entry overhead dominates.
    let upstream = start_raw_upstream(|_, socket| {
        write_text(socket, &format!("HTTP/1.1 200 OK\r\nconnection: close\r\n\r\n{CHAT_BODY}"))
    });
    let post_chat = |process: &MockProcess, body: &str| {
        let request =
            get_http_client().post(format!("{}/v1/chat/completions", process.server.url)).body(body.to_owned());
        assert_eq!(RUNTIME.block_on(async { request.send().await.unwrap().text().await.unwrap() }), CHAT_BODY);
    };
    let project = TapeProject::new();
    let recorder = project.start_recorder(&upstream, &["--quiet"]);
    let (mut messages, mut last_body) = (String::new(), String::new());
    for turn in 0..500 {
        messages += &format!(r#"{{"role":"user","content":"question {turn}"}}"#);
        last_body = format!(r#"{{"model":"m","messages":[{messages}]}}"#);
        post_chat(&recorder, &last_body);
        messages += r#",{"role":"assistant","content":"ok"},"#;
    }
    recorder.stop_and_wait().assert_exit_code(0);
    let (tape_bytes, reply_bytes) = (project.read_tape().len(), 500 * CHAT_BODY.len());
    assert!(
        tape_bytes < 3 * last_body.len() + reply_bytes,
        "tape {tape_bytes}, last request {}, replies {reply_bytes}",
        last_body.len()
    );
    assert_eq!(Tape::load(&project.resolve_path("tape")).unwrap().format_entry_count(), "500 entries");
    post_chat(&project.start_player(&[]), &last_body);
}
