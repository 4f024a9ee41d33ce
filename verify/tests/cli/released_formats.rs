//! Files that release 0.1.0 (commit 92c3d80) read or wrote. They are in `tests/released`, and are never regenerated.

use std::process::Command;

use snapbox::str;

use crate::support::{JsonLinesOutput, VerifyProject, get_repository_root};

fn copy_released_files() -> VerifyProject {
    let project = VerifyProject::new();
    let samples = get_repository_root().join("verify/tests/released/.");
    assert!(Command::new("cp").arg("-R").arg(samples).arg(&project.root).status().unwrap().success());
    project
}

#[test]
fn check_driver_script_and_tape_files_still_run() {
    let output = copy_released_files().run_verify(&["checks.yaml", "--json", "--strict"]).assert_exit_code(0);
    assert_eq!(output.parse_records("summary")[0]["passed"], 3);
}

#[test]
fn results_are_comparable_with_a_new_run_unless_they_used_a_script_file() {
    let project = copy_released_files();
    project.run_verify(&["diff", "results.jsonl", "results.jsonl"]).assert_exit_code(0);
    project.write_file("new.jsonl", &project.run_verify(&["checks.yaml", "--json"]).stdout);
    project.run_verify(&["diff", "results.jsonl", "new.jsonl"]).assert_exit_code(2).assert_stdout_matches(str![[r#"
A: 3 claims on curl@local
B: 3 claims on curl@local
not comparable released/file-reply  the claim or its scenario was rewritten (pass → pass)
0 regressed, 0 fixed, 2 unchanged, 1 not comparable

"#]]);
}

#[test]
fn ledger_rejects_a_partial_run_and_keeps_its_rows_after_a_complete_run() {
    let project = copy_released_files();
    let released_ledger = project.read_file("VERIFIED.md");
    project.run_verify(&["ledger", "checks.yaml/inline"]).assert_exit_code(2);
    project.run_verify(&["ledger", "checks.yaml"]).assert_exit_code(0);
    let regenerated_ledger = project.read_file("VERIFIED.md");
    let list_rows =
        |ledger: &str| ledger.lines().filter(|line| line.starts_with("| `")).map(str::to_owned).collect::<Vec<_>>();
    assert_eq!((list_rows(&regenerated_ledger), list_rows(&released_ledger).len()), (list_rows(&released_ledger), 4));
}
