//! Code under test that does not load, or that crashes, fails its scenario on every harness.

use std::collections::BTreeSet;

use keyless_test_support::CommandOutput;

use crate::helpers::run_on_harness;
use crate::support::{JsonLinesOutput, VerifyProject, get_repository_root};

fn run_scenario(name: &str, harness: &str) -> CommandOutput {
    let target = get_repository_root().join("verify/tests/harnesses/loading.yaml").join(name);
    run_on_harness(&VerifyProject::new(), harness, target.to_str().unwrap())
}

/// Asserts that the claim `name` is true, and fails only because exactly `expected_ids` did not load.
#[track_caller]
fn assert_unloaded(name: &str, harness: &str, expected_ids: &[&str]) {
    let claim = run_scenario(name, harness).assert_exit_code(1).find_result(name);
    let reasons = claim["reason"].as_str().unwrap().lines();
    let ids: BTreeSet<_> =
        reasons.map(|line| line.split_once("` did not load").unwrap().0.rsplit('`').next().unwrap()).collect();
    assert_eq!((ids, claim.get("expression")), (expected_ids.iter().copied().collect(), None), "{claim:#}");
}

#[test]
fn dsh_reports_disabled_plugins_misspelled_packages_ignored_patches_and_mcp_servers() {
    assert_unloaded(
        "dsh-plugins",
        "dsh",
        &["peer", "query", "sesion-title-llm", "late", "llm-deepseek", "unavailable"],
    );
}

#[test]
fn older_dsh_reports_an_ignored_patch() {
    assert_unloaded("dsh-patch", "dsh@0.1.5-rc.1", &["sesion-title-llm"]);
}

#[test]
fn dsh_crashes_fail_claims_that_do_not_read_exit() {
    run_scenario("dsh-abort", "dsh").assert_exit_code(1).assert_outcome("dsh-abort", "fail", "was killed by signal 6");
    run_scenario("dsh-unparsable", "dsh").assert_exit_code(1).assert_outcome(
        "dsh-unparsable",
        "fail",
        "exited with status 1",
    );
}

#[test]
fn dsh_loads_its_plugins_before_a_start_step_returns() {
    run_scenario("dsh-start-stop", "dsh").assert_exit_code(0);
}

#[test]
fn claude_code_reports_plugins_servers_hooks_and_settings() {
    assert_unloaded(
        "claude",
        "claude-code",
        &["broken", "absent", "unavailable", "PreToolUse:Bash", ".claude/settings.local.json"],
    );
}

#[test]
fn claude_code_applies_a_deny_rule_from_home_and_gets_no_empty_argument() {
    run_scenario("claude-settings", "claude-code").assert_exit_code(0);
}

#[test]
fn opencode_reports_plugins_and_servers() {
    assert_unloaded("opencode", "opencode", &["syntax.js", "throws.js", "absent-package", "unavailable"]);
}

#[test]
fn codex_reports_servers_skills_hooks_and_untrusted_configuration() {
    assert_unloaded("codex", "codex", &["unavailable", "bad", "hooks.json", ".codex"]);
}

#[test]
fn pi_reports_extensions_servers_and_untrusted_projects() {
    assert_unloaded("pi", "pi", &["throws.mjs", "unavailable", ".pi"]);
}

#[test]
fn gemini_reports_extensions_servers_and_hooks() {
    assert_unloaded("gemini", "gemini", &["broken", "mcp", "BeforeTool"]);
}
