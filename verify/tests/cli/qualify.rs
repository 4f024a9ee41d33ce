//! `verify qualify`, which runs each mutant and checks that its claims fail.

use crate::support::{JsonLinesOutput, VerifyProject};

/// A scenario with one claim and two mutants that it catches.
pub const WORD_COUNT_SCENARIO: &str = r#"
  s:
    files: {words.txt: "a b c\n", count.sh: "wc -w <words.txt # counts\n"}
    steps:
      - run: {id: turn, args: [. ./count.sh]}
    claims:
      counts:
        says: It counts | three <words>.
        expect: [int(turn.text) == 3]
        observe: {count: turn.text, where: workspace}
    mutants:
      fewer: {file: words.txt, find: " c", replace: "", breaks: [counts]}
      other-command: {step: turn, set: args.0, to: echo 7, breaks: [counts]}
"#;

#[test]
fn qualify_exits_0_if_all_mutants_are_caught_and_does_not_modify_sources() {
    let project = VerifyProject::from_scenarios(WORD_COUNT_SCENARIO);
    let original_check_file = project.read_file("c.yaml");
    let output = project.run_verify(&["qualify", "c.yaml", "--json"]).assert_exit_code(0);
    assert_eq!(output.parse_records("summary")[0]["caught"], 2);
    assert_eq!(output.find_result("other-command")["claims"][0]["values"][0]["value"], "7");
    assert_eq!(project.read_file("c.yaml"), original_check_file);
}

#[test]
fn qualify_exits_1_unless_all_mutants_are_caught() {
    for (mutant, outcome, reason) in [
        ("file: count.sh, find: counts, replace: words", "missed", "still true: c/counts"),
        ("file: count.sh, find: absent, replace: x", "stale", "matches 0 times"),
        ("file: count.sh, find: w, replace: x", "stale", "matches 3 times"),
        ("file: absent.sh, find: w, replace: x", "stale", "not among the sources"),
        ("step: turn, set: script.rules.0, to: x", "stale", "has no `script.rules.0`"),
        ("step: absent, set: args, to: []", "stale", "no step `absent`"),
        ("step: 0, set: args.0, to: echo many", "unviable", "could not be evaluated"),
        ("step: 0, set: args.0, to: 'echo 1; kill -SEGV $$'", "unviable", "was killed by signal 11"),
        ("step: 0, set: args.0, to: 'echo 1; exit 2'", "unviable", "exited with status 2"),
    ] {
        let project =
            VerifyProject::from_scenarios(&format!("{WORD_COUNT_SCENARIO}      m: {{{mutant}, breaks: [counts]}}"));
        let output = project.run_verify(&["qualify", "c.yaml", "--json"]).assert_exit_code(1);
        output.assert_outcome("m", outcome, reason);
        output.assert_outcome("fewer", "caught", "");
    }
}

#[test]
fn mutant_is_unviable_if_its_claim_fails_without_it() {
    let project = VerifyProject::from_scenarios(&WORD_COUNT_SCENARIO.replace("== 3", "== 4"));
    project.run_verify(&["qualify", "c.yaml", "--json"]).assert_exit_code(1).assert_outcome(
        "fewer",
        "unviable",
        "even without the mutant",
    );
}

#[test]
fn uncovered_claim_is_listed_and_fails_under_strict() {
    let project = VerifyProject::from_scenarios(
        &WORD_COUNT_SCENARIO
            .replace("    mutants:", "      uncovered: {says: It exits., expect: [turn.exit == 0]}\n    mutants:"),
    );
    assert_eq!(
        project.run_verify(&["qualify", "c.yaml", "--json"]).assert_exit_code(0).parse_records("uncovered")[0]["id"],
        "c/uncovered"
    );
    project.run_verify(&["qualify", "c.yaml", "--strict"]).assert_exit_code(1);
    project.run_verify(&["qualify", "c.yaml/uncovered"]).assert_exit_code(1);
}

#[test]
fn step_mutant_preserves_numeric_text() {
    let project = VerifyProject::from_scenarios(
        "
  s:
    steps: [run: {id: turn, args: [echo $VERSION], env: {VERSION: 1.10}}]
    claims: {c: {says: It prints., expect: [turn.text == '1.10']}}
    mutants:
      unused: {step: turn, set: env.UNUSED, to: x, breaks: [c]}
      padded: {step: turn, set: env.VERSION, to: 1.100, breaks: [c]}
",
    );
    let output = project.run_verify(&["qualify", "c.yaml", "--json"]).assert_exit_code(1);
    output.assert_outcome("unused", "missed", "still true");
    assert_eq!(output.find_result("padded")["claims"][0]["values"][0]["value"], "\"1.100\"");
}
