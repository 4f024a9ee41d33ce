//! Every endpoint and every complete response is recorded, and replays unchanged.

use serde_json::json;

use crate::fixtures::*;

const JSON: &str = "application/json";
const SSE: &str = "text/event-stream";

#[test]
fn undecoded_endpoint_replays_its_response_and_misses_on_different_request() {
    for (request_line, request_body, content_type, response_body) in [
        ("POST /v1/moderations", r#"{"input":"a"}"#, JSON, &br#"{"created":5,"metadata":{"a":1},"score":1.10}"#[..]),
        ("POST /v1/responses/compact", r#"{"input":"a"}"#, JSON, b"{}"),
        ("POST /v1/audio/speech", r#"{"input":"a"}"#, "audio/mpeg", b"\xff\xfb\x00\n"),
        ("POST /api/chat", r#"{"input":"a"}"#, "application/x-ndjson", b"{\"a\":1}\n{\"a\":2}\n"),
        ("POST /v1/completions", r#"{"input":"a"}"#, SSE, b"data: two words\n\ndata: one\ndata: two\n\n"),
        ("POST /v1/chat/completions", r#"{"messages":"a"}"#, JSON, b"{}"),
        ("GET /v1/files/a", "", "text/plain", b"text"),
        ("DELETE /v1/files/a", "", JSON, b"{}"),
    ] {
        let (project, (upstream, heads)) =
            (TapeProject::new(), start_fixed_upstream(&format!("content-type: {content_type}"), response_body));
        let recorder = project.start_recorder(&upstream, &[]);
        let recorded = send_raw_request(&recorder, request_line, &[], request_body);
        assert_eq!((recorded.status, &*recorded.content_type, &*recorded.body), (200, content_type, response_body));
        assert_eq!(heads.recv().unwrap().lines().next().unwrap(), format!("{request_line} HTTP/1.1"));
        recorder.stop_and_wait().assert_exit_code(0);

        let player = project.start_player(&[]);
        assert_eq!(send_raw_request(&player, request_line, &[], request_body), recorded);
        let changed_response = send_raw_request(
            &player,
            &request_line.replace("s/a", "s/b"),
            &[],
            request_body.replace(r#""a""#, r#""b""#),
        );
        assert_eq!(changed_response.status, 400, "{request_line}");
        player.stop_and_wait().assert_exit_code(1).assert_stderr_contains("tape miss");
    }
}

#[test]
fn upload_matches_with_different_boundary_and_misses_with_different_content() {
    let upload_file = |mock: &MockProcess, boundary: &str, content: &[u8]| {
        let body =
            [format!("--{boundary}\r\n\r\n").as_bytes(), content, format!("\r\n--{boundary}--").as_bytes()].concat();
        send_raw_request(
            mock,
            "POST /v1/files",
            &[("content-type", &format!("multipart/form-data; boundary={boundary}"))],
            body,
        )
        .status
    };
    let project = TapeProject::new();
    let recorder = project.start_recorder(&start_json_upstream("{}").0, &[]);
    assert_eq!(upload_file(&recorder, "a1", b"\xff\x01"), 200);
    recorder.stop_and_wait().assert_exit_code(0);
    let player = project.start_player(&[]);
    assert_eq!(
        [b"\xff\x02", b"\xff\x01", b"\xff\x01"].map(|content| upload_file(&player, "b2", content)),
        [400, 200, 400]
    );
}

#[test]
fn unusual_complete_responses_are_saved_and_replay_byte_for_byte() {
    let delta = r#"data: {"choices":[{"delta":{"content":"hi"}}]}"#;
    for (dialect, content_type, body) in [
        ("gemini", JSON, r#"{"candidates":[{"content":{"parts":[{"text":"hi"}]},"finishReason":1}]}"#.to_owned()),
        ("gemini", SSE, "data: {\"candidates\":[{\"finishReason\":2}]}\n\ndata: {\"usageMetadata\":{}}\n\n".to_owned()),
        ("chat", SSE, format!("{delta}\n\ndata: [DONE]\n\n")),
        ("chat", SSE, format!("{delta}\n\ndata: {{\"error\":{{\"message\":\"overloaded\"}}}}\n\n")),
        (
            "messages",
            SSE,
            "event: error\ndata: {\"type\":\"error\",\"error\":{\"message\":\"overloaded\"}}\n\n".to_owned(),
        ),
        ("responses", JSON, r#"{"id":"resp_1","status":"queued","output":[]}"#.to_owned()),
    ] {
        let request = TestRequest { dialect, stream: content_type == SSE, ..build_request("hi") };
        let (project, (upstream, _)) =
            (TapeProject::new(), start_fixed_upstream(&format!("content-type: {content_type}"), &*body));
        project.record_requests(&upstream, std::slice::from_ref(&request), &[]).assert_exit_code(0);
        assert_eq!(project.start_player(&[]).send_request(&request).body, body);
    }
}

#[test]
fn number_literals_and_whitespace_are_preserved_by_scrubbing_and_substitution() {
    let format_body = |created, directory| {
        let choices = format!(r#"[{{"message":{{"content":"{directory}/a"}},"finish_reason":"stop"}}]"#);
        format!(
            r#"{{"created": {created}, "cost": [0.011991149999999999, 1.10, 1e3, 123456789012345678901], "choices":{choices}}}"#
        )
    };
    let (project, request) = (TapeProject::new(), TestRequest { stream: false, ..build_request("hi") });
    let (upstream, _) = start_json_upstream(&format_body(99, "/srv/old"));
    project
        .record_requests(&upstream, std::slice::from_ref(&request), &["--value", "cwd=/srv/old"])
        .assert_exit_code(0);
    assert_eq!(
        project.start_player(&["--value", "cwd=/srv/new"]).send_request(&request).body,
        format_body(0, "/srv/new")
    );
}

#[test]
fn compressed_response_is_decompressed() {
    let project = TapeProject::new();
    project.write_file("body", CHAT_BODY);
    let compressed =
        std::process::Command::new("gzip").arg("-c").arg(project.resolve_path("body")).output().unwrap().stdout;
    let (upstream, _) = start_fixed_upstream("content-type: application/json\r\ncontent-encoding: gzip", compressed);
    let body = json!({"model": "m", "messages": [{"role": "user", "content": "hi"}]});
    let recorder = project.start_recorder(&upstream, &[]);
    assert_eq!(post_json(&recorder, "/v1/chat/completions", &body).body, CHAT_BODY.as_bytes());
    recorder.stop_and_wait().assert_exit_code(0);
    assert_eq!(post_json(&project.start_player(&[]), "/v1/chat/completions", &body).body, CHAT_BODY.as_bytes());
}

#[test]
fn trace_is_forwarded_and_replays_for_any_body() {
    let post_trace = |mock: &MockProcess, body: &str| send_raw_request(mock, "POST /v1/traces/ingest", &[], body);
    let (project, (upstream, heads)) = (TapeProject::new(), start_json_upstream(r#"{"accepted":1}"#));
    let recorder = project.start_recorder(&upstream, &[]);
    let recorded = post_trace(&recorder, r#"{"id":"trace_1"}"#);
    recorder.stop_and_wait().assert_exit_code(0);
    assert!(heads.recv().unwrap().contains("content-length: 16"));
    assert_eq!(["/v1/traces/ingest", "trace_1"].map(|text| project.read_tape().contains(text)), [true, false]);
    assert_eq!(post_trace(&project.start_player(&[]), r#"{"id":"trace_2"}"#), recorded);

    let other_project = TapeProject::from_recording(ECHO_SCRIPT, &[build_request("hi")]);
    assert_eq!(post_trace(&other_project.start_player(&[]), "{}").body, b"{}");
}
