//! Claim evaluation and selection, and the problems that fail a scenario.

use keyless_test_support::run_command;
use serde_json::{Value, json};
use snapbox::str;

use crate::support::{JsonLinesOutput, VerifyProject};

fn build_project(expression: &str) -> VerifyProject {
    VerifyProject::from_scenarios(&format!(
        r#"
  s:
    steps:
      - run: {{id: turn, args: ['echo hello; echo "{{\"a\": []}}" >$KEYLESS_FACTS']}}
    claims:
      c:
        says: It greets.
        hint: Say hello.
        expect:
          - {expression}
"#
    ))
}

#[test]
fn true_claim_passes_and_scratch_directory_is_removed() {
    let project = build_project("turn.text == 'hello'");
    let output = project.run_checks().assert_exit_code(0);
    assert_eq!(output.find_result("c")["id"], "c/c");
    let summary = &output.parse_records("summary")[0];
    assert_eq!([&summary["passed"], &summary["failed"], &summary["skipped"], &summary["errors"]], [1, 0, 0, 0]);
    assert_eq!(std::fs::read_dir(project.resolve_path("tmp")).unwrap().count(), 0);
}

#[test]
fn failed_claim_prints_location_values_hint_and_evidence_path() {
    let project = build_project("turn.exit == 0 && turn.text == turn.stderr");
    let output = project.run_verify(&["c.yaml"]).assert_exit_code(1);
    let output = output.assert_stdout_matches(str![[r#"
FAIL   c/c  It greets.
       at c.yaml:11:13
       false: turn.exit == 0 && turn.text == turn.stderr
         turn.text = "hello"
         turn.stderr = ""
       hint: Say hello.
       evidence: [..]/tmp/keyless-[..]/evidence.json

On shell@local, [..]
0 passed, 1 failed, 0 skipped

"#]]);
    let evidence_path = output.stdout.lines().find_map(|line| line.trim().strip_prefix("evidence: ")).unwrap();
    let evidence: Value = serde_json::from_str(&project.read_file(evidence_path)).unwrap();
    assert_eq!(evidence["turn"]["stdout"], "hello\n");
}

#[test]
fn expression_that_cannot_be_evaluated_is_an_error() {
    for (expression, reason) in [
        ("turn.facts.b == 1 || turn.exit == 0", "has no field `b`"),
        ("turn.facts.a", "must be true or false"),
        ("turn.facts.a.all(x, x == 1)", "empty list or map"),
        ("size(turn.sessions) == 0", "session logs are missing"),
        ("turn.usage.input == 0", "none was reported"),
    ] {
        build_project(expression).run_checks().assert_exit_code(3).assert_outcome("c", "error", reason);
    }
}

#[test]
fn binding_error_is_reported_only_when_the_binding_is_used() {
    let project =
        build_project("size(turn.facts.a) == 1\n          - first == 1\n        let: {first: 'turn.facts.a[0]'}");
    assert_eq!(project.run_checks().assert_exit_code(1).find_result("c")["expression"], "size(turn.facts.a) == 1");
    project.replace_in_file("c.yaml", "a) == 1", "a) == 0");
    project.run_checks().assert_exit_code(3).assert_outcome("c", "error", "there is no `turn.facts.a[0]`");
}

const REQUEST_SCENARIO: &str = r#"
  s:
    allow: []
    steps:
      - start: {id: model, mode: serve, args: ['echo ready $MOCK; read line'], script: {rules: [{when: {prompt: hi}, turns: [{say: one}]}]}}
      - http: {id: response, url: "{{ model.url }}/v1/chat/completions", body: '{"model": "m", "messages": [{"role": "user", "content": "hi"}]}'}
    claims:
      c: {says: It sends one request., expect: [size(model.requests) == 1]}
"#;

#[test]
fn unused_turns_and_unscripted_requests_fail_the_scenario_unless_allowed() {
    VerifyProject::from_scenarios(REQUEST_SCENARIO).run_checks().assert_exit_code(0);
    for (find, replacement, allow) in [
        ("{say: one}", "{say: one}, {say: two}", "[unused_turn]"),
        ("{say: one}", "{attempts: [rate_limit], say: one}", "[unused_turn]"),
        ("{say: one}]}", "{say: one}]}, {when: {prompt: other}, turns: [say: two]}", "[unused_turn]"),
        (r#""model": "m", "#, "", "[missing_model]"),
        (r#""model": "m", "#, "", "[refused, unused_turn]"),
        ("prompt: hi}", "prompt: other}", "[unused_turn, unscripted]"),
        (", script: {rules: [{when: {prompt: hi}, turns: [{say: one}]}]}", "", "[unscripted]"),
    ] {
        let project = VerifyProject::from_scenarios(REQUEST_SCENARIO);
        project.replace_in_file("c.yaml", find, replacement);
        project.run_checks().assert_exit_code(1).assert_outcome("c", "fail", "step `model`: ");
        project.replace_in_file("c.yaml", "allow: []", &format!("allow: {allow}"));
        project.run_checks().assert_exit_code(0);
    }
}

#[test]
fn script_without_model_request_fails_the_scenario_unless_allowed() {
    let project = VerifyProject::from_scenarios(REQUEST_SCENARIO);
    project.replace_in_file("c.yaml", "/v1/chat/completions\"", "/v1/models\", method: GET");
    project.replace_in_file("c.yaml", "size(model.requests) == 1", "response.status == 200");
    project.replace_in_file("c.yaml", "allow: []", "allow: [unused_turn]");
    project.run_checks().assert_exit_code(1).assert_outcome("c", "fail", "step `model`: no model request arrived");
    project.replace_in_file("c.yaml", "[unused_turn]", "[unused_turn, no_requests]");
    project.run_checks().assert_exit_code(0);
}

#[test]
fn missing_harness_is_skipped_and_fails_under_strict() {
    let project = build_project("turn.exit == 0");
    project.replace_in_file("shell.yaml", "program: sh", "program: no-such-harness");
    project.run_checks().assert_exit_code(97).assert_outcome("c", "skip", "no-such-harness is not installed");
    project.run_verify(&["c.yaml", "--strict", "--junit", "j.xml"]).assert_exit_code(1);
    assert!(project.read_file("j.xml").contains(r#"tests="1" skipped="0" failures="1""#));
}

#[test]
fn environment_is_not_inherited_and_each_scenario_has_its_own_home() {
    let project = VerifyProject::from_scenarios(
        r#"
  one:
    steps: &steps [run: {id: turn, args: ['env; ls -A "$HOME"; touch "$HOME/marker"']}]
    claims:
      a: &clean
        says: Clean.
        expect: ["('HOME=' + home) in lines(turn.stdout)", "!turn.stdout.contains('SECRET')", "!('marker' in lines(turn.stdout))"]
        observe: {home_lines: "lines(turn.stdout).filter(l, l.startsWith('HOME='))"}
  two: {steps: *steps, claims: {b: *clean}}
"#,
    );
    let mut command = project.build_verify_command(&["c.yaml", "--json", "--jobs", "1"]);
    command.env("SECRET_KEY", "x");
    assert_eq!(
        run_command(command).assert_exit_code(0).find_result("b")["observed"],
        json!({"home_lines": ["HOME=<home>"]})
    );
}

#[test]
fn target_selects_claims_and_an_empty_selection_is_rejected() {
    let project = build_project("turn.exit == 0\n      d: {says: False., expect: [turn.exit == 1]}");
    project.run_checks().assert_exit_code(1);
    assert_eq!(project.run_verify(&["c.yaml/c", "--json"]).assert_exit_code(0).parse_records("claim").len(), 1);
    for target in ["c.yaml/e", "absent.yaml", "l10", "l7/no-such-claim"] {
        assert!(project.run_verify(&[target]).assert_exit_code(2).stdout.is_empty(), "{target}");
    }
}
