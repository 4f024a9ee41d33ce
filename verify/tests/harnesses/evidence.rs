//! All harnesses produce equivalent evidence and transcripts.

use serde_json::{Value, json};

use crate::helpers::{list_modification_times, read_scenario_artifacts, run_on_harness, run_show};
use crate::support::{JsonLinesOutput, VerifyProject, get_repository_root};

/// Defines a module with one test per harness, each of which calls `$assertion` with the harness's name.
macro_rules! define_harness_tests {
    ($assertion:ident: $($name:ident),*) => {
        mod $assertion {
            $(#[test]
            fn $name() {
                super::$assertion(&stringify!($name).replace('_', "-"));
            })*
        }
    };
}

define_harness_tests!(assert_example_passes: dsh, codex, claude_code, opencode, pi, gemini);
define_harness_tests!(assert_evidence_matches_transcript: dsh, codex, claude_code, opencode, pi, gemini);
define_harness_tests!(assert_subagent_session_follows_parent: dsh, codex, claude_code, opencode, gemini);

fn resolve_check_file(name: &str) -> String {
    get_repository_root().join(name).display().to_string()
}

fn assert_example_passes(harness: &str) {
    let output = run_on_harness(&VerifyProject::new(), harness, &resolve_check_file("examples/shell-round-trip.yaml"))
        .assert_exit_code(0);
    let result = output.find_result("command-runs");
    assert!(result["harness"].as_str().unwrap().starts_with(&format!("{harness}@")));
    assert_eq!(result["offline"], true);
}

fn assert_evidence_matches_transcript(harness: &str) {
    let project = VerifyProject::new();
    let output = run_on_harness(&project, harness, &resolve_check_file("verify/tests/harnesses/evidence.yaml"))
        .assert_exit_code(0);
    let (home, evidence) = read_scenario_artifacts(&output, "answer");

    let modification_times = list_modification_times(&home);
    let transcript = run_show(&project, &home, &["--json"]).assert_exit_code(0);
    assert_eq!(list_modification_times(&home), modification_times, "`show` must not modify any file");
    for source in transcript.parse_records("source") {
        assert_eq!(source["state"], if source["harness"] == harness { "found" } else { "missing" });
    }
    assert_eq!(transcript.parse_records("source").len(), 6);

    let get_session_records = |record_type: &str| -> Vec<Value> {
        transcript
            .parse_records(record_type)
            .into_iter()
            .filter(|record| record["session"] == evidence["first"]["session"])
            .collect()
    };
    let get_message_texts = |role: &str| -> Vec<Value> {
        get_session_records("message")
            .iter()
            .filter(|record| record["role"] == role)
            .map(|record| record["text"].clone())
            .collect()
    };
    assert_eq!(get_message_texts("assistant"), ["Looking.", "Done é🦀.", "Done again."]);
    assert_eq!(get_message_texts("reasoning"), ["Ponder."]);
    assert_eq!(get_message_texts("user").iter().filter(|text| *text == "--help" || *text == "Again.").count(), 2);
    let calls: Vec<_> = get_session_records("call")
        .iter()
        .map(|call| json!({"id": call["id"], "name": call["name"], "input": call["input"]}))
        .collect();
    assert_eq!(json!(calls), evidence["first"]["requests"][0]["reply"]["calls"]);
    assert_eq!(get_session_records("result").len(), 2);
    assert_eq!(get_session_records("end")[0]["usage"], json!({"input": 1110, "output": 321}));

    // The format of a single file is detected from its content.
    let log_path = get_session_records("session")[0]["path"].as_str().unwrap().to_owned();
    let grep_output = run_show(&project, &log_path, &["--json", "--grep", "TWO-4"]).assert_exit_code(0);
    assert_eq!(grep_output.parse_records("session")[0]["harness"], harness);
    assert_eq!(
        grep_output.parse_records("result").iter().map(|result| &result["id"]).collect::<Vec<_>>(),
        [&calls[1]["id"]]
    );
    assert!(grep_output.parse_records("message").is_empty());
    run_show(&project, &log_path, &["--grep", "absent text"]).assert_exit_code(1);
    let text_output = run_show(&project, &log_path, &[]).assert_exit_code(0);
    assert!(text_output.stdout.lines().any(|line| line == "assistant  Done é🦀."));
}

fn assert_subagent_session_follows_parent(harness: &str) {
    let project = VerifyProject::new();
    let output = run_on_harness(&project, harness, &resolve_check_file("verify/tests/harnesses/subagents.yaml"))
        .assert_exit_code(0);
    let (home, evidence) = read_scenario_artifacts(&output, "child");
    let parent = &evidence["turn"]["session"];
    let sessions = run_show(&project, &home, &["--json"]).assert_exit_code(0).parse_records("session");
    assert_eq!(sessions.iter().map(|session| &session["parent"]).collect::<Vec<_>>(), [&Value::Null, parent]);
    let file_output = run_show(&project, sessions[0]["path"].as_str().unwrap(), &["--json"]).assert_exit_code(0);
    assert_eq!(file_output.parse_records("session"), sessions);
}
