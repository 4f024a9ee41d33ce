//! The committed results of the resilience suite, and the Markdown matrix generated from them.

use snapbox::str;

use crate::support::{JsonLinesOutput, VerifyProject, get_repository_root};

const TWO_CLAIM_SCENARIO: &str = "
  one:
    steps: [{run: {id: turn, args: ['echo {{ nonce }}']}}]
    claims:
      passes: {says: It exits., expect: [turn.exit == 0]}
      fails: {says: It says a | b., expect: [turn.text == 'a'], observe: {text: turn.text}}
";

#[test]
fn docs_matrix_matches_the_committed_results() {
    let files = std::fs::read_dir(get_repository_root().join("results")).unwrap();
    let mut files: Vec<_> = files.map(|file| file.unwrap().path().display().to_string()).collect();
    files.sort();
    assert_eq!(files.len(), 6);
    let arguments: Vec<_> = std::iter::once("matrix").chain(files.iter().map(String::as_str)).collect();
    let markdown = VerifyProject::new().run_verify(&arguments).assert_exit_code(0).stdout;
    assert_eq!(
        markdown,
        std::fs::read_to_string(get_repository_root().join("docs/matrix.md")).unwrap(),
        "run scripts/matrix --update"
    );
    assert!(!markdown.contains("**error**") && !markdown.contains("**skip**"));
}

#[test]
fn all_mutants_of_the_resilience_suite_are_caught() {
    // Codex passes every claim, and starts quickly.
    let output = VerifyProject::new().run_verify(&[
        "qualify",
        "resilience",
        "--harness",
        "codex",
        "--network",
        "loopback",
        "--json",
    ]);
    assert!(output.assert_exit_code(0).parse_records("mutant").len() >= 14);
}

#[test]
fn scrubbed_results_are_reproducible_and_render_as_a_matrix() {
    let run_and_scrub = |project: &VerifyProject| {
        project.write_file("run.jsonl", &project.run_checks().assert_exit_code(1).stdout);
        project.run_verify(&["matrix", "--scrub", "run.jsonl"]).assert_exit_code(0).stdout
    };
    let project = VerifyProject::from_scenarios(TWO_CLAIM_SCENARIO);
    let first_results = run_and_scrub(&project);
    assert_eq!(first_results, run_and_scrub(&VerifyProject::from_scenarios(TWO_CLAIM_SCENARIO)));
    project.write_file("first.jsonl", &first_results);
    project.run_verify(&["diff", "first.jsonl", "run.jsonl"]).assert_exit_code(0);

    let markdown = project.run_verify(&["matrix", "first.jsonl"]).assert_exit_code(0).stdout;
    let rows: Vec<_> = markdown.lines().filter(|line| line.starts_with("| It")).collect();
    let failure_row = r#"| It says a \| b. | text: `"<nonce>"` | `verify c.yaml/fails --harness DRIVER` |"#;
    assert_eq!(rows, ["| It exits. | pass |", r"| It says a \| b. | **fail** |", failure_row]);

    project.replace_in_file("c.yaml", "turn.exit == 0", "turn.exit < 1");
    project.write_file("second.jsonl", &run_and_scrub(&project));
    project.run_verify(&["matrix", "first.jsonl", "second.jsonl"]).assert_exit_code(2).assert_stderr_matches(str![[
        r#"
error: first.jsonl and second.jsonl do not have the same claims; run both from the same check file

"#
    ]]);
}
