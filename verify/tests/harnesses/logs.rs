//! `verify show` on session logs from real runs, including modified and corrupted ones.

use std::io::{BufRead, BufReader};
use std::path::PathBuf;
use std::process::Stdio;

use keyless_test_support::CommandOutput;
use serde_json::json;
use snapbox::str;

use crate::helpers::{list_modification_times, read_scenario_artifacts, run_on_harness, run_show};
use crate::support::{JsonLinesOutput, VerifyProject};

/// Runs one turn that replies with `answer`, and returns the paths of the home directory and the session log.
fn run_single_turn(project: &VerifyProject, harness: &str, answer: &str) -> (PathBuf, PathBuf) {
    let step = json!({"run": {"id": "turn", "prompt": "Go.", "script": {"rules": [{"turns": [{"say": answer}]}]}}});
    let claims = json!({"ran": {"says": "It ran.", "expect": ["turn.exit == 0"]}});
    let check_file = json!({"scenarios": {"one": {"timeout": 500, "steps": [step], "claims": claims}}});
    project.write_file("c.yaml", &check_file.to_string().replace('\u{9b}', "\\u009b").replace('\u{7f}', "\\u007f"));
    let (home, _) = read_scenario_artifacts(&run_on_harness(project, harness, "c.yaml").assert_exit_code(0), "ran");
    let sessions = run_show(project, &home, &["--json"]).assert_exit_code(0).parse_records("session");
    (home, sessions[0]["path"].as_str().unwrap().into())
}

fn get_assistant_texts(output: &CommandOutput) -> Vec<String> {
    let assistant_messages =
        output.parse_records("message").into_iter().filter(|message| message["role"] == "assistant");
    assistant_messages.map(|message| message["text"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn show_escapes_control_characters_and_indents_continuation_lines() {
    let project = VerifyProject::new();
    let answer = format!("\u{1b}]0;title\u{7} \u{9b}2J\u{7f}\r£\nuser       forged{}\nlast", "\nmore".repeat(20));
    let (_, log) = run_single_turn(&project, "pi", &answer);
    for options in [&[][..], &["--full"], &["--json"]] {
        let stdout = run_show(&project, &log, options).assert_exit_code(0).stdout;
        assert!(stdout.contains("title") && stdout.contains('£'));
        assert!(
            !stdout.chars().any(|character| character.is_control() && character != '\n' && character != '\t'),
            "{stdout:?}"
        );
        assert!(!stdout.lines().any(|line| line.starts_with("user       forged")));
        assert_eq!(stdout.lines().any(|line| line.trim() == "last"), options == ["--full"]);
    }
    assert_eq!(get_assistant_texts(&run_show(&project, &log, &["--json"])), [answer]);
}

#[test]
fn show_distinguishes_truncated_corrupted_and_crlf_logs() {
    let project = VerifyProject::new();
    let (home, log) = run_single_turn(&project, "pi", "Complete.");
    let text = std::fs::read_to_string(&log).unwrap();
    let show_modified_log = |contents: String| {
        std::fs::write(&log, contents).unwrap();
        run_show(&project, &home, &["--json"])
    };

    let crlf_output = show_modified_log(format!("\u{feff}{}\r\n", text.replace('\n', "\r\n"))).assert_exit_code(0);
    assert_eq!(
        (get_assistant_texts(&crlf_output), &crlf_output.parse_records("end")[0]["torn"]),
        (vec!["Complete.".to_owned()], &json!(false))
    );
    let truncated_output = show_modified_log(format!("{text}{{\"type\":\"mess")).assert_exit_code(0);
    assert_eq!(
        (get_assistant_texts(&truncated_output), &truncated_output.parse_records("end")[0]["torn"]),
        (vec!["Complete.".to_owned()], &json!(true))
    );

    let corrupted_output = show_modified_log(format!("{text}{{invalid\n")).assert_exit_code(3);
    assert_eq!(get_assistant_texts(&corrupted_output), ["Complete."]);
    let expected_prefix = format!("line {}: not JSON", text.lines().count() + 1);
    assert!(corrupted_output.parse_records("unreadable")[0]["reason"].as_str().unwrap().starts_with(&expected_prefix));

    // An unreadable source does not prevent reading the others.
    std::fs::create_dir_all(home.join(".local/share/opencode")).unwrap();
    std::fs::write(home.join(".local/share/opencode/opencode.db"), "not a database, though long enough").unwrap();
    let mixed_output = show_modified_log(text).assert_exit_code(3);
    let states: Vec<_> = mixed_output.parse_records("source").iter().map(|source| source["state"].clone()).collect();
    assert_eq!(states, ["missing", "missing", "missing", "unreadable", "found", "missing"]);
    assert_eq!(get_assistant_texts(&mixed_output), ["Complete."]);
}

#[test]
fn show_streams_a_large_log_and_exits_0_on_a_closed_pipe() {
    let project = VerifyProject::new();
    let (_, log) = run_single_turn(&project, "dsh", "Once more.");
    let text = String::from_utf8(zstd::decode_all(std::fs::File::open(&log).unwrap()).unwrap()).unwrap();
    let reply = text.lines().find(|line| line.starts_with(r#"{"type":"assistant/message""#)).unwrap();
    let frame = zstd::encode_all(format!("{reply}\n").as_bytes(), 0).unwrap();
    let large_log = [std::fs::read(&log).unwrap(), frame.repeat(5000)].concat();
    std::fs::write(&log, &large_log[..large_log.len() - 9]).unwrap();

    let transcript = run_show(&project, &log, &["--json"]).assert_exit_code(0);
    assert_eq!(get_assistant_texts(&transcript).len(), 5000);
    assert_eq!(transcript.parse_records("end")[0]["usage"]["input"], 3 * 5000);
    assert_eq!(transcript.parse_records("end")[0]["torn"], true);

    let mut command = project.build_verify_command(&["show", "--json", log.to_str().unwrap()]);
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    assert!(BufReader::new(child.stdout.take().unwrap()).lines().next().unwrap().unwrap().contains("\"dsh\""));
    let child_output = child.wait_with_output().unwrap();
    assert_eq!((child_output.status.code(), child_output.stderr.as_slice()), (Some(0), &b""[..]));

    let deeply_nested_log = format!("{text}{{\"type\":\"tool/call\",\"more\":{}}}\n", "[".repeat(1_000_000));
    std::fs::write(&log, zstd::encode_all(deeply_nested_log.as_bytes(), 0).unwrap()).unwrap();
    assert_eq!(run_show(&project, &log, &["--json"]).assert_exit_code(3).parse_records("unreadable").len(), 1);
}

#[test]
fn show_reads_the_wal_of_an_open_database_without_modifying_it() {
    let project = VerifyProject::new();
    let (_, log) = run_single_turn(&project, "opencode", "Old answer.");
    let writer = rusqlite::Connection::open(&log).unwrap();
    writer.execute("UPDATE part SET data = replace(data, 'Old answer.', 'New answer.')", []).unwrap();
    assert!(log.with_extension("db-wal").metadata().unwrap().len() > 0);

    let modification_times = list_modification_times(log.parent().unwrap());
    assert_eq!(get_assistant_texts(&run_show(&project, &log, &["--json"]).assert_exit_code(0)), ["New answer."]);
    assert_eq!(list_modification_times(log.parent().unwrap()), modification_times);
}

#[test]
fn show_rejects_a_path_that_is_not_a_session_log() {
    let project = VerifyProject::new();
    project.write_file("notes.jsonl", "{\"type\":\"note\"}\n");
    run_show(&project, "notes.jsonl", &[]).assert_exit_code(2).assert_stderr_matches(str![[r#"
error: [..]/notes.jsonl is not a session log of dsh, codex, claude-code, opencode, pi, gemini

"#]]);
    run_show(&project, "absent", &[]).assert_exit_code(2).assert_stderr_matches(str![[r#"
error: cannot read absent: No such file or directory (os error 2)

"#]]);
    let empty_directory_output = run_show(&project, ".", &["--json"]).assert_exit_code(2);
    assert_eq!(
        empty_directory_output.parse_records("source").iter().filter(|source| source["state"] == "missing").count(),
        6
    );
}
