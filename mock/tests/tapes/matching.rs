//! Request matching during replay, and the description of a miss.

use serde_json::{Value, json};

use crate::fixtures::*;

const FIRST_ID: &str = "0b9e6a52-1c0f-4d0e-9a53-6f1d2c3b4a5e";
const SECOND_ID: &str = "7f3d1e88-55aa-4b7c-8d21-90c4e5f6a7b8";
const THIRD_ID: &str = "c3a9cd1e-906a-4398-941c-634dcc46498d";

#[test]
fn miss_summary_names_the_difference_in_every_dialect() {
    let base_request = build_request("hi").with_result("one\ntwo");
    let changes = [
        (base_request.clone(), json!(null)),
        (
            base_request.clone().with_system("Be brief.\nBe rude."),
            json!(["the system text differs", "- Be kind.", "+ Be rude."]),
        ),
        (TestRequest { tools: vec!["read"], ..base_request.clone() }, json!(["tools removed: `write`"])),
        (TestRequest { tools: vec!["read", "write", "rm"], ..base_request.clone() }, json!(["tools added: `rm`"])),
        (
            TestRequest { tools: vec!["write", "read"], ..base_request.clone() },
            json!(["the tools are in another order"]),
        ),
        (TestRequest { model: "n", ..base_request.clone() }, json!(["the model differs", "- m", "+ n"])),
        (
            TestRequest { prompt: "ho".into(), ..base_request.clone() },
            json!(["messages[0] (user text) differs", "- hi", "+ ho"]),
        ),
    ];
    let live_requests: Vec<_> = changes.iter().flat_map(|(request, _)| request.list_variants()).collect();
    let live_requests = [live_requests, build_request("hi").with_result("one\nthree").list_variants()].concat();
    let misses = collect_misses(
        &[build_request("hi").list_variants(), base_request.list_variants()].concat(),
        &live_requests,
        &[],
    );
    let (change_misses, result_misses) = misses.split_at(changes.len() * 8);
    for (miss, (_, summary)) in change_misses.iter().zip(changes.iter().flat_map(|change| [change; 8])) {
        assert_eq!(miss["summary"], *summary);
    }
    for miss in result_misses {
        assert_eq!(miss["summary"][0], "messages[2] (tool result) differs", "{miss}");
        assert!(
            miss["recorded"].as_str().unwrap().contains("two") && miss["received"].as_str().unwrap().contains("three")
        );
    }
}

#[test]
fn different_tool_choice_is_a_miss() {
    let live_requests =
        ["auto", "none", "required"].map(|choice| TestRequest { tool_choice: Some(choice), ..build_request("hi") });
    let summaries: Vec<_> = collect_misses(&[build_request("hi")], &live_requests, &[])
        .iter()
        .map(|miss| miss["summary"].clone())
        .collect();
    let build_summary = |line| json!(["the reply format differs", line]);
    assert_eq!(summaries, [Value::Null, build_summary("+ no call"), build_summary("+ a call")]);
}

#[test]
fn miss_disables_retry_exits_1_and_reports_client_and_unused_entries() {
    let build_versioned_request =
        |prompt, version| build_request(prompt).with_header("user-agent", &format!("agent/{version} (linux; x64)"));
    let project = TapeProject::from_recording(
        ECHO_SCRIPT,
        &[build_versioned_request("hi", "1.0"), build_versioned_request("bye", "1.0").with_result("ok")],
    );
    let player = project.start_player(&[]);
    let response = player.send_request(&build_versioned_request("ho", "2.0"));
    assert_eq!((response.status, response.headers["x-should-retry"].as_bytes()), (400, &b"false"[..]));
    let expected = "\
mock: error: request 1: tape miss (nearest entry `hi/1`): messages[0] (user text) differs
  - hi
  + ho
  the client is agent 2.0, and the tape was recorded with agent 1.0
mock: warning: no request used the tape's entry `bye/1`
mock: warning: no request used the tape's entry `hi/1`
";
    assert_eq!(player.stop_and_wait().assert_exit_code(1).stderr, expected);
}

#[test]
fn nearest_entry_has_same_dialect_and_side_kind() {
    let title_request = build_request("ho").into_title_request();
    let live_requests = [
        build_request("ho"),
        TestRequest { dialect: "messages", ..build_request("hi") },
        TestRequest { stream: false, ..build_request("hi") },
    ];
    let misses = collect_misses(&[build_request("hi"), title_request], &live_requests, &[]);
    assert_eq!(
        misses.iter().map(|miss| miss["nearest"].as_str()).collect::<Vec<_>>(),
        [Some("hi/1"), None, Some("hi/1")]
    );
    assert_eq!(misses[1]["summary"], json!(["the tape has no request in the messages dialect"]));
    assert_eq!(misses[2]["summary"], json!(["the request is non-streaming, and the recorded one is streaming"]));
}

#[test]
fn machine_and_process_details_from_a_harness_are_placeholders() {
    let prompts = [
        (" - Platform: linux\n - OS Version: Linux 6.1", " - Platform: darwin\n - OS Version: Darwin 25.0"),
        ("<shell>bash</shell><timezone>UTC</timezone>", "<shell>zsh</shell><timezone>Asia/Tokyo</timezone>"),
        ("cc_version=2.1.358.a1b;", "cc_version=2.1.358.f00;"),
        ("/opt/a/node_modules/@google/gemini-cli", "/usr/lib/node_modules/@google/gemini-cli"),
        (
            "Current branch: main\n\nStatus:\n(clean)\n\nRecent commits:\n1234567 One",
            "Current branch: fix\n\nStatus:\nM a\n\nRecent commits:\nabcdef0 Two\n1234567 One",
        ),
    ];
    let results = [
        (
            "Chunk ID: 0a1b2c\nWall time: 0.0021 seconds\nOutput:\nhi",
            "Chunk ID: ffee00\nWall time: 1.5 seconds\nOutput:\nhi",
        ),
        ("Output: hi\nProcess Group PGID: 41", "Output: hi\nProcess Group PGID: 90210"),
        ("started background job bash-943971e0decb4293", "started background job bash-db7be4a2f4614237"),
        (
            "agentId: a15acee780e74729f\n<usage>tool_uses: 0\nduration_ms: 57</usage>",
            "agentId: a60b5559707efa0bd\n<usage>tool_uses: 0\nduration_ms: 812</usage>",
        ),
        (
            "Command running in background with ID: bxozdj6rh. Output: /t/tasks/bxozdj6rh.output",
            "Command running in background with ID: b01234567. Output: /t/tasks/b01234567.output",
        ),
        (
            r#"{"agent_id":"01a2e2e6-521b-7ac0-b92b-5ff95171344a","nickname":"Mencius"}"#,
            r#"{"agent_id":"0b9e6a52-1c0f-4d0e-9a53-6f1d2c3b4a5e","nickname":"Kepler"}"#,
        ),
        (r#"{"a":1,"b":{"c":2,"d":3}}"#, r#"{"b": {"d": 3, "c": 2}, "a": 1}"#),
    ];
    let prompts = prompts.map(|(old, new)| [old, new].map(|text| build_request("hi").with_system(text)));
    let results = results.map(|(old, new)| [old, new].map(|text| build_request("hi").with_result(text)));
    let (recorded_requests, mut live_requests): (Vec<_>, Vec<_>) =
        prompts.into_iter().chain(results).map(|[old, new]| (old, new)).unzip();
    let (id, arguments, _) = &mut live_requests.last_mut().unwrap().tool_rounds[0];
    (*id, *arguments) = ("another-id".to_owned(), json!({"all": true, "path": "a"}));
    assert_eq!(collect_misses(&recorded_requests, &live_requests, &[]), vec![Value::Null; live_requests.len()]);
}

#[test]
fn placeholders_do_not_hide_semantic_changes() {
    let pairs = [
        (format!("started {FIRST_ID}, stopped {FIRST_ID}"), format!("started {SECOND_ID}, stopped {THIRD_ID}")),
        (format!("kept {FIRST_ID}, lost {SECOND_ID}"), format!("kept {THIRD_ID}, lost {THIRD_ID}")),
        ("in /srv/old/a".to_owned(), "in /srv/new/b".to_owned()),
        ("under /srv/old".to_owned(), "under <cwd>".to_owned()),
        ("beside /srv/old-2".to_owned(), "beside /srv/new-2".to_owned()),
        ("Platform: linux".to_owned(), "Platform: darwin".to_owned()),
        (r#"{"id":7,"nickname":"Al"}"#.to_owned(), r#"{"id":7,"nickname":"Bo"}"#.to_owned()),
        ("duration_ms: 57".to_owned(), "duration_ms: 812".to_owned()),
        ("3 passed on 2027-01-02".to_owned(), "4 passed on 2027-01-02".to_owned()),
        ("{\n \"a\": 1\n}".to_owned(), "{\n    \"a\": 1\n}".to_owned()),
    ];
    let project = TapeProject::new();
    let recorded_requests: Vec<_> = pairs.iter().map(|(old, _)| build_request("hi").with_result(old)).collect();
    project
        .record_requests(start_mock_upstream(ECHO_SCRIPT).url(), &recorded_requests, &["--value", "cwd=/srv/old"])
        .assert_exit_code(0);
    let player = project.start_player(&["--value", "cwd=/srv/new"]);
    for (old, new) in &pairs {
        assert_eq!(
            [new, old].map(|text| player.send_request(&build_request("hi").with_result(text)).status),
            [400, 200],
            "{new}"
        );
    }
}

#[test]
fn matching_options_apply_at_load_time() {
    let (recorded_requests, live_requests) = (
        [build_request(&format!("job J-1 of {FIRST_ID}"))],
        [build_request(&format!("job J-22 of {FIRST_ID}")), build_request(&format!("job J-1 of {SECOND_ID}"))],
    );
    let list_hits = |flags: &[&str]| {
        collect_misses(&recorded_requests, &live_requests, flags).iter().map(Value::is_null).collect::<Vec<_>>()
    };
    assert_eq!(list_hits(&[]), [false, true]);
    assert_eq!(list_hits(&["--pattern", "job=J-[0-9]+", "--exact", "id"]), [true, false]);
}

#[test]
fn pattern_can_match_field_of_json_result() {
    let [recorded, slower, other] = [(5, 2), (80, 2), (5, 3)].map(|(duration, hit_count)| {
        build_request("hi").with_result(&json!({"took": duration, "hits": hit_count}).to_string())
    });
    let misses = collect_misses(&[recorded], &[slower, other], &["--pattern", r#"took="took":([0-9]+)"#]);
    assert_eq!(misses.iter().map(Value::is_null).collect::<Vec<_>>(), [true, false]);
}

#[test]
fn warning_is_printed_when_placeholders_make_requests_equal() {
    let project = TapeProject::new();
    let requests = [FIRST_ID, SECOND_ID].map(|id| build_request(&format!("due {id}")));
    let warning = format!(r#"`due-id-1/1` and `due-id-1.2/1` equal ("{FIRST_ID}" against "{SECOND_ID}")"#);
    project
        .record_requests(start_mock_upstream(ECHO_SCRIPT).url(), &requests, &[])
        .assert_exit_code(0)
        .assert_stderr_contains(&warning);
    project
        .start_player(&["--allow", "no_requests"])
        .stop_and_wait()
        .assert_exit_code(0)
        .assert_stderr_contains(&warning);
    assert!(
        !project
            .start_player(&["--allow", "no_requests", "--exact", "id"])
            .stop_and_wait()
            .assert_exit_code(0)
            .stderr
            .contains("equal")
    );
}
