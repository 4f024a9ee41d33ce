//! Harness installation with npm, and user-defined drivers.

use keyless_test_support::{CommandOutput, run_command};
use snapbox::str;

use crate::helpers::run_on_harness;
use crate::support::{JsonLinesOutput, VerifyProject};

const SINGLE_TURN_SCENARIO: &str = "
  one:
    timeout: 500
    steps: [{run: {id: turn, prompt: --help}}]
    claims: {ran: {says: It answers., expect: [turn.text == 'mock response recovered']}}
";

/// Runs `verify` with an empty cache, and with only the project's `bin` directory on `PATH`.
fn run_with_minimal_path(project: &VerifyProject, arguments: &[&str]) -> CommandOutput {
    let mut command = project.build_verify_command(arguments);
    command.env("PATH", project.resolve_path("bin")).env("KEYLESS_CACHE", project.resolve_path("cache"));
    command.env("KEYLESS_NETWORK", "loopback");
    run_command(command)
}

#[test]
fn missing_npm_skips_the_claim() {
    let output = run_with_minimal_path(
        &VerifyProject::from_scenarios(SINGLE_TURN_SCENARIO),
        &["c.yaml", "--json", "--harness", "codex"],
    )
    .assert_exit_code(97);
    output.assert_outcome("ran", "skip", "needs npm");
}

#[test]
fn failed_or_incomplete_install_is_not_cached() {
    let project = VerifyProject::from_scenarios(SINGLE_TURN_SCENARIO);
    for (npm_script, expected_error) in
        [("echo \"no such package: $*\"; exit 1", "--ignore-scripts"), ("exit 0", "without a build for")]
    {
        project.write_executable("bin/npm", npm_script);
        run_with_minimal_path(&project, &["install", "claude-code"])
            .assert_exit_code(3)
            .assert_stderr_contains(expected_error);
        let doctor_stdout = run_with_minimal_path(&project, &["doctor"]).stdout;
        assert!(
            doctor_stdout.lines().any(|line| line.contains("claude-code@") && line.ends_with("on first use")),
            "{doctor_stdout}"
        );
    }
}

#[test]
fn driver_is_skipped_unless_its_required_programs_are_on_path() {
    let project = VerifyProject::from_scenarios(SINGLE_TURN_SCENARIO);
    let driver = "{name: custom, decoder: text, program: ./custom, needs: [helper], modes: {turn: {args: [$prompt]}}}";
    project.write_file("custom.yaml", driver);
    project.write_executable("custom", "helper; exit 1");
    let arguments = ["c.yaml", "--json", "--harness", "custom.yaml"];
    run_with_minimal_path(&project, &arguments).assert_exit_code(97).assert_outcome(
        "ran",
        "skip",
        "custom needs helper",
    );
    project.replace_in_file("c.yaml", "--help}", "--help, script: {rules: [{turns: [{optional: true}]}]}}");
    project.replace_in_file("c.yaml", "    timeout", "    allow: [crash]\n    timeout");
    project.write_executable("bin/helper", "echo mock response recovered");
    run_with_minimal_path(&project, &arguments).assert_exit_code(0);
}

#[test]
fn text_decoder_rejects_a_streaming_mode() {
    let project = VerifyProject::from_scenarios(SINGLE_TURN_SCENARIO);
    project.replace_in_file("shell.yaml", "turn: {", "turn: {stream: true, ");
    project.run_checks().assert_exit_code(2).assert_stderr_matches(str![[r#"
error: shell.yaml: the mode `turn` has `stream: true`, but the `text` decoder reads no stream; remove that line, or name another decoder

"#]]);
}

#[test]
fn older_dsh_does_not_parse_the_prompt_as_a_flag() {
    run_on_harness(&VerifyProject::from_scenarios(SINGLE_TURN_SCENARIO), "dsh@0.1.5-rc.1", "c.yaml")
        .assert_exit_code(0);
}
