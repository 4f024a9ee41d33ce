//! The recording proxy.

use std::sync::mpsc;
use std::time::{Duration, Instant};

use serde_json::json;
use snapbox::str;

use crate::fixtures::*;

const STREAM_HEAD: &str = "HTTP/1.1 200 OK\r\ncontent-type: text/event-stream\r\nconnection: close\r\n\r\n";
const STOP_EVENT: &str = "data: {\"choices\":[{\"delta\":{},\"finish_reason\":\"stop\"}]}\n\n";
const DONE_EVENT: &str = "data: [DONE]\n\n";

fn format_delta_event(text: &str) -> String {
    format!("data: {}\n\n", json!({"choices": [{"delta": {"content": text}}]}))
}

fn read_until(response: &mut reqwest::Response, suffix: &str) {
    let mut body = Vec::new();
    while !body.ends_with(suffix.as_bytes()) {
        body.extend(RUNTIME.block_on(response.chunk()).unwrap().expect("the stream ended before `suffix`"));
    }
}

#[test]
fn events_are_forwarded_immediately_and_final_event_completes_exchange() {
    let (resume_sender, resume_receiver) = mpsc::channel::<()>();
    let upstream = start_raw_upstream(move |_, socket| {
        write_text(socket, &format!("{STREAM_HEAD}{}", format_delta_event("one")));
        resume_receiver.recv().unwrap();
        write_text(socket, &format!("{STOP_EVENT}{DONE_EVENT}"));
        // Keeps the connection open until the test ends.
        let _ = resume_receiver.recv();
    });
    let project = TapeProject::new();
    let recorder = project.start_recorder(&upstream, &[]);
    let mut response = build_request("hi").start_request(&recorder.server.url);
    read_until(&mut response, &format_delta_event("one"));
    resume_sender.send(()).unwrap();
    read_until(&mut response, DONE_EVENT);
    drop(response);
    let entry = &recorder.fetch_journal()[0];
    assert_eq!([&entry["outcome"], &entry["reply"]["text"]], ["completed", "one"]);
    recorder.stop_and_wait().assert_exit_code(0);
    assert_eq!(project.start_player(&[]).send_request(&build_request("hi")).get_text(), "one");
}

#[test]
fn response_is_not_recorded_after_disconnect_except_for_side_request() {
    let script = "
rules:
  - {when: {prompt: slow}, turns: [{say: a long reply, pace: {chunk_delay_ms: 600000}}]}
  - {when: {side: title}, turns: [{say: A title, pace: {chunk_delay_ms: 100}}]}
  - turns: [say: quick]
";
    let (project, upstream) = (TapeProject::new(), start_mock_upstream(script));
    let title_request = build_request("hi").into_title_request();
    let recorder = project.start_recorder(upstream.url(), &[]);
    recorder.send_request(&build_request("hi"));
    drop([build_request("slow"), title_request.clone()].map(|request| request.start_request(&recorder.server.url)));
    recorder.stop_and_wait().assert_exit_code(0).assert_stderr_matches(str![[r#"
mock: warning: request 2 is not on the tape: the client disconnected before the response ended
mock: tape: saved, 2 entries

"#]]);
    let player = project.start_player(&[]);
    assert_eq!(
        (player.send_request(&title_request).get_text(), player.send_request(&build_request("slow")).status),
        ("A title", 400)
    );
}

#[test]
fn keys_cookies_and_account_ids_are_not_saved() {
    let secrets @ [key, cookie, team, new_cookie, org, project_id, user] = [
        "sk-live-0123456789",
        "cookie-from-client",
        "team-0Fq3kZ81mWx7",
        "cookie-from-server",
        "org-AbCdEfGhIjKlMnOpQrStUvWx",
        "5f0c2e1a-77aa-4b1c-9d10-3e5a7c9b1d2f",
        "user-in-the-body",
    ];
    let (head_sender, head_receiver) = mpsc::channel();
    let upstream = start_raw_upstream(move |head, socket| {
        head_sender.send(head).unwrap();
        let headers = format!("set-cookie: s={new_cookie}; Path=/\r\nopenai-project: {project_id}\r\nconnection:");
        let (key_prefix, key_suffix) = key.split_at(6);
        let echo_event = format!("data: {}\n\n", json!({"choices": [], "user": user}));
        let text = format_delta_event(&format!("{key_suffix} {cookie} {team} {new_cookie} {org} {project_id}"));
        write_text(
            socket,
            &format!(
                "{}{echo_event}{}{text}{STOP_EVENT}{DONE_EVENT}",
                STREAM_HEAD.replace("connection:", &headers),
                format_delta_event(key_prefix)
            ),
        );
    });
    let request =
        build_request("hi").with_result(&format!("KEY={key}")).with_header("authorization", &format!("Bearer {key}"));
    let request = request.with_header("cookie", &format!("c={cookie}")).with_header("openai-organization", team);
    let project = TapeProject::new();
    project.record_requests(&format!("{upstream}/base/v1/"), &[request], &[]).assert_exit_code(0);

    let head = head_receiver.recv().unwrap();
    assert_eq!(head.lines().next(), Some("POST /base/v1/chat/completions HTTP/1.1"));
    assert!(head.lines().any(|line| line == format!("authorization: Bearer {key}")), "{head}");
    assert_eq!(secrets.map(|secret| project.read_tape().contains(secret)), [false; 7], "{}", project.read_tape());
    let player = project.start_player(&[]);
    let send_with_key = |key: &str| {
        player
            .send_request(&build_request("hi").with_result(&format!("KEY={key}")).with_header("x-api-key", "mock-key"))
    };
    assert_eq!(send_with_key("something else").status, 400);
    assert_eq!(send_with_key("mock-key").get_text(), ["[redacted]"; 6].join(" "));
}

#[test]
fn redirect_is_not_followed() {
    let redirect_target = start_mock_upstream(ECHO_SCRIPT);
    let response = format!(
        "HTTP/1.1 307 Moved\r\nlocation: {}/v1/chat/completions\r\ncontent-length: 0\r\n\r\n",
        redirect_target.url()
    );
    let project = TapeProject::new();
    let recorder = project.start_recorder(&start_raw_upstream(move |_, socket| write_text(socket, &response)), &[]);
    assert_eq!(recorder.send_request(&build_request("hi")).status, 502);
    recorder
        .stop_and_wait()
        .assert_exit_code(1)
        .assert_stderr_matches(str![[r#"
mock: error: cannot record to tape: request 1: the upstream redirects (307 Temporary Redirect), and a key is sent only to the configured URL; nothing was saved

"#]]);
    assert_eq!(redirect_target.journal().requests.len(), 0);
}

#[test]
fn record_ignores_failed_response_when_retry_succeeds() {
    let script = "rules: [turns: [{attempts: [partial_disconnect, partial_disconnect], say: complete}]]";
    let project = TapeProject::from_recording(script, &[build_request("hi"), build_request("hi"), build_request("hi")]);
    let player = project.start_player(&[]);
    assert_eq!(player.send_request(&build_request("hi")).get_text(), "complete");
    assert_eq!(player.stop_and_wait().assert_exit_code(0).stderr, "");
}

#[test]
fn pacing_is_recorded_and_replayed_only_with_pace_flag() {
    let (project, upstream) =
        (TapeProject::new(), start_mock_upstream("rules: [turns: [{say: hi, pace: {first_token_ms: 300}}]]"));
    let requests = [build_request("hi"), TestRequest { stream: false, ..build_request("hi") }];
    project.record_requests(upstream.url(), &requests, &[]).assert_exit_code(0);
    project.run_mock(&["replay", "--tape", "tape", "--pace", "--", "true"]).assert_stderr_matches(str![[r#"
mock: warning: the tape has no pacing to replay; record it with --pace
mock: error: no model request arrived; check that the client uses the mock's base URL
mock: warning: no request used the tape's entry `hi/1`
mock: warning: no request used the tape's entry `hi.2/1`
mock: if that is intended, pass --allow no_requests

"#]]);

    project.record_requests(upstream.url(), &requests, &["--pace"]).assert_exit_code(0);
    let player = project.start_player(&["--pace"]);
    for request in &requests {
        let start_time = Instant::now();
        assert_eq!(player.send_request(request).get_text(), "hi");
        // Each recorded delay is rounded down to a millisecond.
        assert!(start_time.elapsed() >= Duration::from_millis(290));
    }
    project.write_file("tape/tape.yaml", &project.read_tape().replace("pace: [", "pace: [9999"));
    assert_eq!(project.start_player(&[]).send_request(&build_request("hi")).get_text(), "hi");
}
