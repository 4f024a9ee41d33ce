//! Entry selection and response ordering during replay.

use keyless_mock::{Mock, Script};
use keyless_test_support::wait_until;
use serde_json::{Value, json};
use snapbox::str;

use crate::fixtures::*;

#[test]
fn requests_with_same_prompt_get_their_recorded_responses() {
    let script = "
rules:
  - {when: {system: pirate}, turns: [say: arr]}
  - {when: {offers: write}, turns: [say: first, say: second]}
  - turns: [say: read only]
";
    let requests = [
        build_request("hi").with_system("pirate"),
        build_request("hi"),
        build_request("hi").with_result("ok"),
        TestRequest { tools: vec!["read"], ..build_request("hi") },
    ];
    let project = TapeProject::from_recording(script, &requests);
    let player = project.start_player(&[]);
    let texts: Vec<_> =
        requests.iter().rev().map(|request| player.send_request(request).get_text().to_owned()).collect();
    assert_eq!(texts, ["read only", "second", "first", "arr"]);
}

#[test]
fn equal_requests_replay_in_order_within_their_conversation() {
    let script = Script::from_sequence("rate_limit,server_error,success,service_unavailable,success", false).unwrap();
    let upstream = RUNTIME.block_on(Mock::builder().script(script).start()).unwrap();
    let build_session_request = |session: &str| build_request("hi").with_header("x-session-id", session);
    let build_title_request = |session: &str| build_session_request(session).into_title_request();
    let project = TapeProject::new();
    project
        .record_requests(
            upstream.url(),
            &[
                build_title_request("a"),
                build_session_request("a"),
                build_session_request("a"),
                build_session_request("a"),
                build_session_request("b"),
                build_session_request("b"),
            ],
            &[],
        )
        .assert_exit_code(0);

    let player = project.start_player(&[]);
    let responses = [
        build_session_request("x"),
        build_session_request("y"),
        build_title_request("y"),
        build_session_request("y"),
        build_session_request("x"),
        build_title_request("x"),
        build_session_request("x"),
    ]
    .map(|request| player.send_request(&request));
    assert_eq!(responses.each_ref().map(|response| response.status), [429, 503, 200, 200, 500, 200, 200]);
    assert_eq!(responses[0].headers["retry-after"], "1");
    assert_eq!(player.stop_and_wait().assert_exit_code(0).stderr, "");
}

#[test]
fn concurrent_conversations_replay_independently() {
    let script = "rules: [turns: [{attempts: [rate_limit], say: '{{ request.prompt }}'}]]";
    let requests: Vec<_> = (0..20).map(|index| build_request(&format!("task {index}"))).collect();
    let send_concurrently = |url: &str| {
        std::thread::scope(|scope| {
            for request in &requests {
                scope.spawn(move || {
                    assert_eq!(
                        (request.send_to(url).status, request.send_to(url).get_text()),
                        (429, request.prompt.as_str())
                    )
                });
            }
        });
    };
    let (project, upstream) = (TapeProject::new(), start_mock_upstream(script));
    let recorder = project.start_recorder(upstream.url(), &[]);
    send_concurrently(&recorder.server.url);
    recorder.stop_and_wait().assert_exit_code(0);
    let player = project.start_player(&[]);
    send_concurrently(&player.server.url);
    assert_eq!(player.stop_and_wait().assert_exit_code(0).stderr, "");
}

#[test]
fn response_waits_for_its_dependencies_until_a_miss() {
    let (parent_session, child_session) = ("the-session-of-the-parent", "the-session-of-the-child");
    let set_session = |session, request: TestRequest| request.with_header("x-session-id", session);
    let start_result_request =
        set_session(parent_session, build_request("lead").with_result(&format!("started {child_session}")));
    let requests = [
        set_session(parent_session, build_request("lead")),
        set_session("an-unrelated-session", build_request("other")),
        start_result_request.clone(),
        set_session(child_session, build_request("help")),
    ];
    let project = TapeProject::from_recording(ECHO_SCRIPT, &requests);
    let tape = project.read_tape();
    assert_eq!(tape.lines().filter(|line| line.starts_with("after_")).collect::<Vec<_>>(), ["after_request: [lead/2]"]);

    for (next_request, status) in [(start_result_request, 200), (build_request("not recorded"), 400)] {
        let player = project.start_player(&[]);
        let url = &player.server.url;
        std::thread::scope(|scope| {
            let blocked_thread = scope.spawn(|| requests[3].send_to(url).status);
            wait_until("the player has received the subagent's request", || !player.fetch_journal().is_empty());
            assert_eq!(
                [player.send_request(&requests[0]).status, player.send_request(&requests[1]).status],
                [200, 200]
            );
            assert_eq!(player.fetch_journal()[0]["status"], Value::Null);
            assert_eq!((player.send_request(&next_request).status, blocked_thread.join().unwrap()), (status, 200));
        });
    }
    project.write_file("tape/tape.yaml", &tape.replace("after_request: [lead/2]", "after_request: [lead/9]"));
    project.run_mock(&["tape", "check", "tape"]).assert_exit_code(2).assert_stderr_matches(str![[r#"
error: tape/tape.yaml: `help/1` waits for "lead/9", but no entry has that name

"#]]);
}

#[test]
fn response_that_starts_subagent_mid_stream_does_not_depend_on_it() {
    let child_session = "the-session-of-the-child";
    let set_parent_session = |request: TestRequest| request.with_header("x-session-id", "the-session-of-the-parent");
    let script = "
rules:
  - {when: {prompt: help}, turns: [signal: started]}
  - turns: [hold: started, say: Waiting.]
";
    let (project, upstream) = (TapeProject::new(), start_mock_upstream(script));
    let recorder = project.start_recorder(upstream.url(), &[]);
    let url = &recorder.server.url;
    std::thread::scope(|scope| {
        scope.spawn(|| set_parent_session(build_request("lead")).send_to(url));
        wait_until("the upstream has received the parent's request", || !upstream.journal().requests.is_empty());
        recorder.send_request(&build_request("help").with_header("x-session-id", child_session));
    });
    recorder.send_request(&set_parent_session(build_request("lead").with_result(child_session)));
    recorder.stop_and_wait().assert_exit_code(0);
    let tape = project.read_tape();
    let order_lines: Vec<_> =
        tape.lines().filter(|line| line.starts_with("name:") || line.starts_with("after_")).collect();
    assert_eq!(order_lines, ["name: help/1", "name: lead/1", "name: lead/2", "after_request: [help/1]"]);
}

#[test]
fn extra_request_is_a_miss_except_with_repeat_or_in_another_scope() {
    let project = TapeProject::from_recording(ECHO_SCRIPT, &[build_request("hi")]);
    let player = project.start_player(&[]);
    assert_eq!([(); 2].map(|()| player.send_request(&build_request("hi")).status), [200, 400]);
    assert_eq!(build_request("hi").send_to(&format!("{}/scopes/second", player.server.url)).status, 200);
    player
        .stop_and_wait()
        .assert_exit_code(1)
        .assert_stderr_matches(str![[r#"
mock: error: request 2: tape miss (nearest entry `hi/1`): the request is on the tape, but was sent more often than it was recorded (--repeat allows that)

"#]]);
    let player = project.start_player(&["--repeat"]);
    assert_eq!([(); 2].map(|()| player.send_request(&build_request("hi")).status), [200, 200]);
}

#[test]
fn stored_responses_and_embeddings_are_matched() {
    let post_body = |url: &str, path: &str, body: Value| -> Value {
        let request = get_http_client().post(format!("{url}/v1/{path}")).json(&body);
        RUNTIME.block_on(async { request.send().await.unwrap().json().await.unwrap() })
    };
    let continue_response = |url: &str, id: &Value| {
        post_body(url, "responses", json!({"model": "m", "input": "more", "previous_response_id": id}))
    };
    let request_embedding =
        |url: &str, text: &str| post_body(url, "embeddings", json!({"model": "e", "input": text, "dimensions": 2}));
    let send_requests = |url: &str| {
        let first_response = post_body(url, "responses", json!({"model": "m", "input": "hi"}));
        json!([
            continue_response(url, &first_response["id"])["output"][0]["content"][0]["text"],
            request_embedding(url, "a")["data"][0]["embedding"]
        ])
    };
    let (project, upstream) = (TapeProject::new(), start_mock_upstream("rules: [turns: [say: one, say: two]]"));
    let recorder = project.start_recorder(upstream.url(), &[]);
    let recorded = send_requests(&recorder.server.url);
    assert_eq!((&recorded[0], recorded[1].as_array().unwrap().len()), (&json!("two"), 2));
    recorder.stop_and_wait().assert_exit_code(0);

    let player = project.start_player(&[]);
    for error_body in
        [continue_response(&player.server.url, &json!("resp_other")), request_embedding(&player.server.url, "b")]
    {
        assert!(error_body["error"]["message"].as_str().unwrap().contains("tape miss"), "{error_body}");
    }
    assert_eq!(send_requests(&player.server.url), recorded);
}
