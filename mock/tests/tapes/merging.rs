//! Recording replaces the conversations that it repeats, and retains the others.

use std::process::Stdio;

use keyless_mock::Mock;
use keyless_mock::tape::{RecordOptions, Recorder, SaveMode};
use keyless_test_support::{send_signal, wait_until};
use rustix::process::Signal;
use snapbox::str;

use crate::fixtures::*;
use crate::support::process::ServerProcess;

const UPPERCASE_SCRIPT: &str = "rules: [{repeat_last: true, turns: [say: '{{ request.prompt | upper }}']}]";

/// Returns the response text of each request, or `miss`.
fn replay_texts(player: &MockProcess, requests: &[TestRequest]) -> Vec<String> {
    let responses = requests.iter().map(|request| player.send_request(request));
    responses.map(|response| if response.status == 200 { response.get_text() } else { "miss" }.to_owned()).collect()
}

#[test]
fn recording_a_subset_retains_other_conversations_unless_pruned() {
    let requests = ["a", "b", "c"].map(build_request);
    let project = TapeProject::from_recording(ECHO_SCRIPT, &requests);
    project
        .record_requests(start_mock_upstream(UPPERCASE_SCRIPT).url(), &requests[1..2], &[])
        .assert_exit_code(0)
        .assert_stderr_matches(str![[r#"
mock: tape: saved, 3 entries; kept 2 conversations that were not recorded again

"#]]);
    assert_eq!(replay_texts(&project.start_player(&[]), &requests), ["a", "B", "c"]);
    project
        .record_requests(start_mock_upstream(UPPERCASE_SCRIPT).url(), &requests[2..], &["--prune"])
        .assert_exit_code(0)
        .assert_stderr_matches(str![[r#"
mock: tape: saved, 1 entry

"#]]);
    assert_eq!(replay_texts(&project.start_player(&[]), &requests), ["miss", "miss", "C"]);
}

#[test]
fn conversations_with_the_same_first_request_are_replaced_separately() {
    let requests = [
        build_request("a"),
        build_request("a").with_result("first"),
        build_request("a"),
        build_request("a").with_result("second"),
    ];
    let project = TapeProject::from_recording(ECHO_SCRIPT, &requests);
    project.record_requests(start_mock_upstream(UPPERCASE_SCRIPT).url(), &requests[2..], &[]).assert_exit_code(0);
    assert_eq!(replay_texts(&project.start_player(&[]), &requests), ["a", "a", "A", "A"]);
}

#[test]
fn retained_conversations_preserve_their_recorded_cwd() {
    let project = TapeProject::new();
    for name in ["one", "two"] {
        let (request, value) = (build_request(&format!("{name} in /srv/{name}")), format!("cwd=/srv/{name}"));
        project
            .record_requests(start_mock_upstream(ECHO_SCRIPT).url(), &[request], &["--value", &value])
            .assert_exit_code(0);
    }
    let prompts = ["one in /srv/live", "two in /srv/live"];
    assert_eq!(
        replay_texts(&project.start_player(&["--value", "cwd=/srv/live"]), &prompts.map(build_request)),
        prompts
    );
}

#[test]
fn final_error_does_not_replace_a_successful_response() {
    let script = "rules: [{when: {prompt: a}, turns: [fault: rate_limit]}, {turns: [say: new]}]";
    let requests = [build_request("a"), build_request("a").with_result("ok"), build_request("b")];
    for flags in [&[][..], &["--prune"]] {
        let project = TapeProject::from_recording(ECHO_SCRIPT, &requests);
        let output = project.record_requests(
            start_mock_upstream(script).url(),
            &[build_request("a"), build_request("a"), build_request("b")],
            flags,
        );
        output.assert_exit_code(1).assert_stderr_matches(str![[r#"
mock: error: the conversation of `a/1` ended in an error (status 429); its stored recording was kept
mock: tape: saved, 3 entries; kept 1 conversation that was not recorded again

"#]]);
        assert_eq!(replay_texts(&project.start_player(&[]), &requests), ["a", "a", "new"]);
    }
}

#[test]
fn stored_matching_options_are_preserved() {
    let project = TapeProject::new();
    let [recorded, other_job, other_id] = [("J-1", 0), ("J-2", 0), ("J-1", 1)]
        .map(|(job, id)| build_request(&format!("{job} {id}b9e6a52-1c0f-4d0e-9a53-6f1d2c3b4a5e")));
    let requests = [recorded];
    project
        .record_requests(
            start_mock_upstream(ECHO_SCRIPT).url(),
            &requests,
            &["--pattern", "job=J-[0-9]", "--exact", "id"],
        )
        .assert_exit_code(0);
    project
        .record_requests(start_mock_upstream(UPPERCASE_SCRIPT).url(), &requests, &["--prune"])
        .assert_exit_code(0)
        .assert_stderr_matches(str![[r#"
mock: tape: saved, 1 entry

"#]]);
    let player = project.start_player(&[]);
    assert_eq!([other_id, other_job].map(|request| player.send_request(&request).status), [400, 200]);
}

#[test]
fn concurrent_recorders_both_save() {
    for flags in [&[][..], &["--prune"]] {
        let (project, upstream, prompts) = (TapeProject::new(), start_mock_upstream(ECHO_SCRIPT), ["a", "b", "c", "d"]);
        let recorders = prompts.map(|_| project.start_recorder(upstream.url(), flags));
        recorders
            .iter()
            .zip(prompts)
            .for_each(|(recorder, prompt)| drop(recorder.send_request(&build_request(prompt))));
        recorders.iter().for_each(|recorder| recorder.send_signal(Signal::TERM));
        recorders.into_iter().for_each(|recorder| drop(recorder.wait_for_exit().assert_exit_code(0)));
        assert_eq!(replay_texts(&project.start_player(&[]), &prompts.map(build_request)), prompts);
    }
}

#[test]
fn invalid_tape_is_replaced_only_with_prune() {
    let project = TapeProject::from_recording(ECHO_SCRIPT, &[build_request("a")]);
    let invalid_tape = project.read_tape() + "<<<<<<< HEAD\n";
    project.write_file("tape/tape.yaml", &invalid_tape);
    project.run_mock(&["record", "--tape", "tape", "--", "true"]).assert_exit_code(2).assert_stderr_matches(str![[
        r#"
error: cannot record to tape: the stored tape is invalid; fix it, or pass --prune to replace it: tape/tape.yaml:[..]
[..] | <<<<<<< HEAD
    | ^

"#
    ]]);
    assert_eq!(project.read_tape(), invalid_tape);
    project
        .record_requests(start_mock_upstream(ECHO_SCRIPT).url(), &[build_request("b")], &["--prune"])
        .assert_exit_code(0)
        .assert_stderr_matches(str![[r#"
mock: tape: saved, 1 entry

"#]]);
}

#[test]
fn format_1_entries_are_retained_until_recorded_again() {
    let project = TapeProject::new();
    let format_entry = |prompt| {
        let body = r#"{"choices":[{"message":{"content":"old"},"finish_reason":"stop"}]}"#;
        format!(
            "---\nname: {prompt}/1\ndialect: chat\nrequest: [model: m, system: s, user: {prompt}]\nbody: '{body}'\n"
        )
    };
    project.write_file(
        "tape/tape.yaml",
        &format!("keyless_tape: 1\nstamp: []\nvalues: {{}}\n{}{}", format_entry("a"), format_entry("b")),
    );
    let requests = ["a", "b"].map(|prompt| TestRequest {
        stream: false,
        tools: Vec::new(),
        ..build_request(prompt).with_system("s").with_header("openai-beta", "x")
    });
    project
        .record_requests(start_mock_upstream(ECHO_SCRIPT).url(), &requests[1..], &[])
        .assert_exit_code(0)
        .assert_stderr_matches(str![[r#"
mock: tape: saved, 2 entries; kept 1 conversation that was not recorded again

"#]]);
    assert_eq!(replay_texts(&project.start_player(&[]), &requests), ["old", "b"]);
}

#[test]
fn closed_stderr_does_not_lose_the_recording() {
    let (project, upstream) = (TapeProject::new(), start_mock_upstream(ECHO_SCRIPT));
    let mut command =
        project.build_mock_command(&["record", "--tape", "tape", "--port", "0", "--upstream", upstream.url()]);
    let (mut server, _) = ServerProcess::start(command.stderr(Stdio::piped()));
    drop(server.child.stderr.take());
    let _ =
        ["0", "1"].map(|id| build_request(&format!("{id}b9e6a52-1c0f-4d0e-9a53-6f1d2c3b4a5e")).send_to(&server.url));
    send_signal(&server.child, Signal::TERM);
    assert_eq!(server.child.wait().unwrap().code(), Some(0));
    assert_eq!(project.read_tape().matches("\nname: ").count(), 2);
}

#[test]
fn side_response_that_ends_after_save_is_dropped() {
    let script = "rules: [{when: {side: title}, turns: [{say: A title, hold: saved}]}, {turns: [say: ok]}]";
    let (project, upstream) = (TapeProject::new(), start_mock_upstream(script));
    let recorder = Recorder::new(RecordOptions {
        upstreams: vec![upstream.url().parse().unwrap()],
        directory: project.resolve_path("tape"),
        values: Default::default(),
        matching: Default::default(),
        client: None,
        key: None,
        pace: false,
        save_mode: SaveMode::Merge,
    })
    .unwrap();
    let mock = RUNTIME.block_on(Mock::builder().record(recorder.clone()).start()).unwrap();
    build_request("hi").send_to(mock.url());
    std::thread::scope(|scope| {
        let title_thread = scope.spawn(|| build_request("hi").into_title_request().send_to(mock.url()));
        wait_until("the upstream has received both requests", || upstream.journal().requests.len() >= 2);
        let summary = recorder.save();
        upstream.release("saved");
        assert_eq!(
            (summary.unwrap().to_string(), title_thread.join().unwrap().get_text()),
            ("saved, 1 entry".to_owned(), "A title")
        );
    });
}

#[test]
fn model_list_alone_does_not_prune_conversations() {
    let (project, upstream) =
        (TapeProject::from_recording(ECHO_SCRIPT, &[build_request("a")]), start_mock_upstream(ECHO_SCRIPT));
    let stored_tape = project.read_tape();
    let recorder = project.start_recorder(upstream.url(), &["--prune"]);
    assert_eq!(send_raw_request(&recorder, "GET /v1/models", &[], "").status, 200);
    recorder.stop_and_wait().assert_exit_code(1).assert_stderr_contains("only model lists or traces were recorded");
    assert_eq!(project.read_tape(), stored_tape);
}
