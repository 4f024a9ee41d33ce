//! Each scope records and replays a separate tape.

use snapbox::str;

use crate::fixtures::*;

fn select_tape(mock: &MockProcess, scope: &str, name: &str) -> u16 {
    send_raw_request(mock, &format!("PUT /scopes/{scope}/_mock/tape"), &[], name).status
}

fn send_prompt(mock: &MockProcess, scope: &str, prompt: &str) -> TestResponse {
    build_request(prompt).send_to(&format!("{}/scopes/{scope}", mock.server.url))
}

#[test]
fn each_scope_saves_and_replays_a_separate_tape() {
    let (project, upstream) = (TapeProject::new(), start_mock_upstream(ECHO_SCRIPT));
    let recorder = project.start_recorder(upstream.url(), &[]);
    for name in ["saved", "at-exit", "discarded"] {
        assert_eq!(select_tape(&recorder, name, &format!("suite/{name}")), 204);
        send_prompt(&recorder, name, name);
    }
    assert_eq!(send_raw_request(&recorder, "POST /scopes/saved/_mock/tape/save", &[], "").status, 200);
    assert_eq!(send_raw_request(&recorder, "DELETE /scopes/discarded/_mock/tape", &[], "").status, 204);
    let list_tapes = || {
        ["saved", "at-exit", "discarded"]
            .map(|name| project.resolve_path(&format!("tape/suite/{name}/tape.yaml")).exists())
    };
    assert_eq!(list_tapes(), [true, false, false]);
    recorder.stop_and_wait().assert_exit_code(0);
    assert_eq!(list_tapes(), [true, true, false]);

    let player = project.start_player(&[]);
    assert_eq!(
        ["saved", "at-exit", "discarded"].map(|name| select_tape(&player, name, &format!("suite/{name}"))),
        [204, 204, 400]
    );
    assert_eq!(send_prompt(&player, "saved", "saved").get_text(), "saved");
    assert_eq!(
        [send_prompt(&player, "at-exit", "saved").status, send_prompt(&player, "other", "saved").status],
        [400, 400]
    );
    player.stop_and_wait().assert_exit_code(1).assert_stderr_matches(str![[r#"
mock: error: scope `at-exit`: request 2: tape miss (nearest entry `at-exit/1`): messages[0] (user text) differs
  - at-exit
  + saved
mock: error: scope `other`: request 3: tape miss: the scope has no tape; select one with PUT /_mock/tape
mock: warning: scope `at-exit`: no request used the tape's entry `at-exit/1`

"#]]);
    project.record_requests(upstream.url(), &[build_request("root")], &[]).assert_exit_code(0).assert_stderr_matches(
        str![[r#"
mock: tape: saved, 1 entry

"#]],
    );
}

#[test]
fn tape_name_cannot_escape_tape_directory() {
    let project = TapeProject::from_recording(ECHO_SCRIPT, &[build_request("a")]);
    std::os::unix::fs::symlink(project.resolve_path(""), project.resolve_path("tape/link")).unwrap();
    let recorder = project.start_recorder(start_mock_upstream(ECHO_SCRIPT).url(), &[]);
    let absolute_path = project.resolve_path("other");
    let statuses = ["../other", absolute_path.to_str().unwrap(), "link/other", "", "valid"]
        .map(|name| select_tape(&recorder, "s", name));
    assert_eq!(statuses, [400, 400, 400, 400, 204]);
}
