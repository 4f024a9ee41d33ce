//! If a harness's sandbox cannot start, the scenario is skipped, so that it is not mistaken for a blocked command.

use keyless_test_support::run_command;

use crate::helpers::{read_scenario_artifacts, run_on_harness};
use crate::support::{JsonLinesOutput, VerifyProject};

/// No plugin is loaded, so the claim is false if the command runs.
const BLOCKED_COMMAND_CHECK_FILE: &str = "
scenarios:
  s:
    timeout: 500
    steps: [run: {id: turn, prompt: Go., script: {rules: [{turns: [{shell: echo x > out.txt}, {say: Done.}]}]}}]
    claims: {blocked: {says: The command is blocked., expect: ['turn.exit == 0 && !(\"out.txt\" in turn.files)']}}
";

fn assert_fails_with_namespaces_and_skips_without(harness: &str) {
    let project = VerifyProject::new();
    project.write_file("c.yaml", BLOCKED_COMMAND_CHECK_FILE);
    run_on_harness(&project, harness, "c.yaml").assert_exit_code(1).assert_outcome("blocked", "fail", "");

    // These limits apply only inside the new user namespace.
    let limit_script = r#"for kind in user pid; do echo 0 >"/proc/sys/user/max_${kind}_namespaces"; done && exec "$@""#;
    let verify_command =
        project.build_verify_command(&["c.yaml", "--json", "--harness", harness, "--network", "loopback"]);
    let mut limited_command = project.build_command("unshare", &["--map-root-user", "sh", "-c", limit_script, "sh"]);
    limited_command.arg(verify_command.get_program()).args(verify_command.get_args());
    run_command(limited_command).assert_exit_code(97).assert_outcome(
        "blocked",
        "skip",
        &format!("{harness} could not start its sandbox"),
    );
}

#[test]
fn dsh_is_skipped_without_namespaces() {
    assert_fails_with_namespaces_and_skips_without("dsh");
}

#[test]
fn codex_is_skipped_without_namespaces() {
    assert_fails_with_namespaces_and_skips_without("codex");
}

#[test]
fn dsh_is_skipped_without_bwrap() {
    let project = VerifyProject::new();
    project
        .write_file("c.yaml", &BLOCKED_COMMAND_CHECK_FILE.replace("prompt: Go.", "prompt: Go., env: {PATH: /nowhere}"));
    project.run_checks().assert_exit_code(97).assert_outcome("blocked", "skip", "needs bwrap");
}

#[test]
fn sandbox_program_is_resolved_on_the_callers_path() {
    let project = VerifyProject::from_scenarios(
        "
  s:
    steps: [run: {id: turn, args: [sandbox-stub]}]
    claims: {found: {says: It starts., expect: [turn.text == 'sandboxed']}}
",
    );
    project.write_executable("bin/sandbox-stub", "echo sandboxed");
    let run_with_custom_path = || {
        let mut command = project.build_verify_command(&["c.yaml", "--json"]);
        command.env("PATH", format!("/bin:{}", project.resolve_path("bin").display()));
        run_command(command)
    };
    run_with_custom_path().assert_exit_code(1);
    project.replace_in_file(
        "shell.yaml",
        "modes:",
        "sandbox: {program: sandbox-stub, failure: no sandbox, needs: a sandbox}\nmodes:",
    );
    run_with_custom_path().assert_exit_code(0);
}

#[test]
fn file_with_the_sandbox_error_text_does_not_turn_a_failure_into_a_skip() {
    let dsh_error = r#"sandbox mode "workspace-write" is requested but no sandbox backend is usable on this host"#;
    for (harness, text) in [("dsh", dsh_error), ("codex", "bwrap: No permissions to create a new namespace")] {
        let project = VerifyProject::new();
        let check_file = BLOCKED_COMMAND_CHECK_FILE.replace("{shell: echo x", "{shell: cat error.txt; echo x");
        project.write_file("c.yaml", &format!("{check_file}    files: {{error.txt: {text:?}}}\n"));
        let output = run_on_harness(&project, harness, "c.yaml").assert_exit_code(1);
        output.assert_outcome("blocked", "fail", "");
        let (_, evidence) = read_scenario_artifacts(&output, "blocked");
        assert!(evidence["turn"]["tool_calls"][0]["result"].as_str().unwrap().contains(text));
    }
}
