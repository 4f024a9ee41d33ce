//! A crash fails its scenario, unless `allow` permits it or a true `expect` expression reads the step's `exit`.

use crate::support::{JsonLinesOutput, VerifyProject};

#[test]
fn crash_fails_a_claim_that_does_not_read_exit() {
    for (script, exit_code, reason) in
        [("echo hi; kill -ABRT $$", 134, "was killed by signal 6"), ("echo hi; exit 1", 1, "exited with status 1")]
    {
        let project = VerifyProject::from_shell_script(script, "turn.text == 'hi'");
        project.run_checks().assert_exit_code(1).assert_outcome("c", "fail", reason);
        project.replace_in_file("c.yaml", "    steps:", "    allow: [crash]\n    steps:");
        project.run_checks().assert_exit_code(0);
        VerifyProject::from_shell_script(script, &format!("turn.exit == {exit_code}")).run_checks().assert_exit_code(0);
        // `||` short-circuits before `exit` is read.
        VerifyProject::from_shell_script(script, "turn.text == 'hi' || turn.exit == 0")
            .run_checks()
            .assert_exit_code(1)
            .assert_outcome("c", "fail", reason);
    }
}

const TWO_STEP_SCENARIO: &str = "
  s:
    steps:
      - run: {id: first, args: ['true']}
      - run: {id: second, args: ['echo hi; exit 3']}
    claims:
      status: {says: It exits., let: {code: second.exit}, expect: [code == 3]}
      output: {says: It prints., expect: [second.text == 'hi']}
";

#[test]
fn crash_is_accepted_only_by_a_true_expression_on_that_steps_exit() {
    let project = VerifyProject::from_scenarios(TWO_STEP_SCENARIO);
    project.run_checks().assert_exit_code(0);
    project.run_verify(&["c.yaml/output"]).assert_exit_code(0);
    for replacement in ["code == 0", "first.exit == 0"] {
        let project = VerifyProject::from_scenarios(&TWO_STEP_SCENARIO.replace("code == 3", replacement));
        project.run_checks().assert_exit_code(1).assert_outcome(
            "output",
            "fail",
            "step `second`: the process exited with status 3",
        );
    }
}

#[test]
fn stopped_process_is_a_crash_only_if_another_signal_kills_it() {
    let build_project = |trap: &str| {
        VerifyProject::from_scenarios(&format!(
            "
  s:
    steps:
      - start: {{id: server, mode: serve, args: ['{trap} echo ready here; read line']}}
      - stop: {{step: server}}
    claims: {{c: {{says: It serves., expect: [server.url == 'here']}}}}"
        ))
    };
    build_project("").run_checks().assert_exit_code(0);
    build_project("trap \"exit 0\" TERM;").run_checks().assert_exit_code(0);
    build_project("trap \"kill -ABRT $$\" TERM;").run_checks().assert_exit_code(1).assert_outcome(
        "c",
        "fail",
        "was killed by signal 6",
    );
}

#[test]
fn stop_directly_after_start_signals_a_process_with_no_ready_pattern() {
    let steps =
        (0..20).map(|index| format!("start: {{id: s{index}, args: [exec sleep 600]}}, stop: {{step: s{index}}}"));
    let project = VerifyProject::from_scenarios(&format!(
        "\n  s:\n    steps: [{}]\n    claims: {{c: {{says: It stops., expect: [s19.exit == 143 && s19.pid != null]}}}}",
        steps.collect::<Vec<_>>().join(", ")
    ));
    project.run_checks().assert_exit_code(0);
}

#[test]
fn crash_pattern_of_a_driver_fails_the_scenario() {
    let project = VerifyProject::from_shell_script("echo cannot load x >&2", "turn.exit == 0");
    project.run_checks().assert_exit_code(0);
    project.replace_in_file("shell.yaml", "modes:", "crash: 'cannot load (?<id>\\w+)'\nmodes:");
    project.run_checks().assert_exit_code(1).assert_outcome("c", "fail", "`x` did not load");
}
