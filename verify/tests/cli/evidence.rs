//! Evidence is complete, or a claim that reads it has the outcome `error`.

use std::process::Command;

use keyless_test_support::run_command;
use serde_json::json;

use crate::support::{JsonLinesOutput, VERIFY, VerifyProject};

const HAS_NO_SECRET: &str = "!to_json(turn.files).contains('SECRET')";

#[test]
fn large_text_file_is_read_completely() {
    let script = "head -c 300000 /dev/zero | tr '\\0' a >big.txt; echo SECRET >>big.txt";
    VerifyProject::from_shell_script(script, HAS_NO_SECRET)
        .run_checks()
        .assert_exit_code(1)
        .assert_outcome("c", "fail", "");
    VerifyProject::from_shell_script(&script.replace("SECRET", "public"), HAS_NO_SECRET)
        .run_checks()
        .assert_exit_code(0);
}

#[test]
fn reading_a_file_that_has_no_text_is_an_error() {
    for (script, reason) in [
        (r"printf 'caf\351 SECRET' >a", "a is not UTF-8 text"),
        ("truncate -s 9M a", "a is over the limit of 8 MB"),
        ("echo SECRET >../b; ln -s ../b a", "a is a symbolic link"),
        ("mkfifo a", "a is not a regular file"),
    ] {
        for expression in [
            HAS_NO_SECRET,
            "!turn.files['a'].contains('SECRET')",
            "turn.files['a'] != 'SECRET'",
            "turn.files != {'a': 'SECRET'}",
            "!turn.files.exists(path, turn.files[path].contains('SECRET'))",
            "!('SECRET' in turn.files.map(path, turn.files[path]))",
            "!string(turn.files['a']).contains('SECRET')",
        ] {
            VerifyProject::from_shell_script(script, expression)
                .run_checks()
                .assert_exit_code(3)
                .assert_outcome("c", "error", reason);
        }
        VerifyProject::from_shell_script(script, "'a' in turn.files && turn.files['a'] == null")
            .run_checks()
            .assert_exit_code(0);
    }
}

#[test]
fn membership_test_for_a_path_that_exists_under_another_key_is_an_error() {
    let script = "mkdir out; echo x >out/a.txt; ln -s out link";
    for (path, reason) in [
        ("'out'", "is a directory"),
        ("workspace + '/out/a.txt'", "keys are relative paths"),
        ("'link/a.txt'", "link is a symbolic link"),
    ] {
        VerifyProject::from_shell_script(script, &format!("!({path} in turn.files)"))
            .run_checks()
            .assert_exit_code(3)
            .assert_outcome("c", "error", reason);
    }
    VerifyProject::from_shell_script(script, "'out/a.txt' in turn.files && !('a.txt' in turn.files)")
        .run_checks()
        .assert_exit_code(0);
}

#[test]
fn unreadable_directory_makes_files_unavailable() {
    let check_expression = |expression| {
        let project =
            VerifyProject::from_shell_script("mkdir private; echo SECRET >private/a; chmod 0 private", expression);
        // In a new user namespace, even root lacks the capability to ignore file permissions.
        let command = project.build_command("unshare", &["--user", VERIFY, "c.yaml", "--json"]);
        let output = run_command(command);
        Command::new("chmod").args(["-R", "u+rwx"]).arg(project.resolve_path("tmp")).status().unwrap();
        output
    };
    for expression in [HAS_NO_SECRET, "!('private/a' in turn.files)", "size(turn.files) == 0", "!has(turn.files.a)"] {
        check_expression(expression).assert_exit_code(3).assert_outcome("c", "error", "cannot list the workspace");
    }
    check_expression("turn.exit == 0").assert_exit_code(0);
}

#[test]
fn unpaired_surrogate_does_not_drop_an_event_or_a_fact() {
    let script = r#"printf '%s\n' '{"text": "a\ud83d"}' | tee "$KEYLESS_FACTS""#;
    let expression =
        "turn.events == [{'text': 'a\\ufffd'}] && turn.facts == turn.events[0] && json(turn.text) == turn.facts";
    VerifyProject::from_shell_script(script, expression).run_checks().assert_exit_code(0);
}

#[test]
fn malformed_event_makes_events_unavailable() {
    let expression = "!turn.events.exists(e, e.type == 'error')";
    let output =
        VerifyProject::from_shell_script(r#"echo '{"type": "ok"}'; echo '{"type": "error", "n": 1e999}'"#, expression)
            .run_checks();
    output.assert_exit_code(3).assert_outcome("c", "error", "line 2 of stdout is not valid JSON");
    VerifyProject::from_shell_script(r#"echo '{"type": "ok"}'; echo '{ logged: 1 }'"#, expression)
        .run_checks()
        .assert_exit_code(0);
}

#[test]
fn truncated_fact_is_an_error() {
    let project =
        VerifyProject::from_shell_script(r#"printf '{"leaked": tr' >$KEYLESS_FACTS"#, "!has(turn.facts.leaked)");
    project.run_checks().assert_exit_code(3).assert_outcome("c", "error", "truncated");
}

const REQUEST_SCENARIO: &str = r#"
  s:
    allow: [refused, unused_turn]
    steps:
      - start: {id: model, mode: serve, args: ['echo ready $MOCK; read line'], script: success}
      - http:
          url: "{{ model.url }}/v1/chat/completions?token=SECRET-2"
          headers: {x-auth-token: SECRET-1}
          body: '{"model": "m", "messages": [{"role": "user", "content": "hi"}]}'
      - wait: {id: snapshot, until: size(model.requests) == 1}
    claims:
      c: {says: It leaks nothing., expect: ["EXPRESSION"]}
"#;

#[test]
fn claims_see_credential_headers_and_the_html_report_does_not() {
    for secret in ["SECRET-1", "SECRET-2"] {
        let expression = format!("!to_json(model.requests).contains('{}' + '{}')", &secret[..3], &secret[3..]);
        let project = VerifyProject::from_scenarios(&REQUEST_SCENARIO.replace("EXPRESSION", &expression));
        project.run_checks().assert_exit_code(1).assert_outcome("c", "fail", "");
        project.replace_in_file("c.yaml", "\"!to_json", "\"to_json");
        project.run_verify(&["c.yaml", "--html", "report.html"]).assert_exit_code(0);
        let report = project.read_file("report.html");
        assert!(report.contains("x-auth-token") && !report.contains(secret));
    }
}

#[test]
fn messages_of_an_undecodable_request_are_unavailable() {
    let expression = "!model.requests[0].messages.exists(m, m.text == 'hi')";
    let project = VerifyProject::from_scenarios(&REQUEST_SCENARIO.replace("EXPRESSION", expression));
    project.run_checks().assert_exit_code(1);
    project.replace_in_file("c.yaml", r#""role": "user""#, r#""role": 7"#);
    project.run_checks().assert_exit_code(3).assert_outcome("c", "error", "could not be decoded");
}

#[test]
fn show_counts_each_reply_once_in_old_and_new_codex_logs() {
    let build_token_count = |total: u64, last: u64| {
        let build_usage = |tokens| json!({"input_tokens": tokens, "output_tokens": tokens / 10});
        let info = json!({"total_token_usage": build_usage(total), "last_token_usage": build_usage(last)});
        json!({"type": "event_msg", "payload": {"type": "token_count", "info": info}})
    };
    let record =
        json!({"type": "token_usage_record", "payload": {"usage": {"input_tokens": 400, "output_tokens": 40}}});
    let header = json!({"type": "session_meta", "payload": {"id": "s"}});
    let rate_limits_only = json!({"type": "event_msg", "payload": {"type": "token_count", "info": null}});
    let lines = [
        header,
        rate_limits_only,
        build_token_count(100, 100),
        build_token_count(100, 100),
        build_token_count(300, 200),
        record,
        build_token_count(700, 400),
    ];
    let project = VerifyProject::new();
    project.write_file("rollout-1.jsonl", &lines.map(|line| format!("{line}\n")).concat());
    let output = project.run_verify(&["show", "rollout-1.jsonl", "--json"]).assert_exit_code(0);
    assert_eq!(output.parse_records("usage").iter().map(|usage| &usage["input"]).collect::<Vec<_>>(), [100, 200, 400]);
    assert_eq!(output.parse_records("end")[0]["usage"], json!({"input": 700, "output": 70}));
}

#[test]
fn show_uses_the_final_usage_of_a_claude_code_reply() {
    let build_log_line = |output_tokens: u64| {
        let message = json!({"id": "m1", "content": [], "usage": {"input_tokens": 10, "output_tokens": output_tokens}});
        format!("{}\n", json!({"type": "assistant", "sessionId": "s", "message": message}))
    };
    let project = VerifyProject::new();
    project.write_file("s.jsonl", &[build_log_line(1), build_log_line(1), build_log_line(50)].concat());
    let output = project.run_verify(&["show", "s.jsonl", "--json"]).assert_exit_code(0);
    assert_eq!(output.parse_records("end")[0]["usage"], json!({"input": 10, "output": 50}));
}
