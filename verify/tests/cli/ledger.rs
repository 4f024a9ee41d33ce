//! `verify ledger`, which writes and checks `VERIFIED.md`.

use keyless_test_support::{send_signal, wait_until};
use rustix::process::Signal;
use snapbox::str;

use crate::qualify::WORD_COUNT_SCENARIO;
use crate::support::{JsonLinesOutput, VerifyProject};

/// Creates a project, runs `verify ledger`, and returns the project and the text of its ledger.
fn build_project_with_ledger() -> (VerifyProject, String) {
    let project = VerifyProject::from_scenarios(
        &WORD_COUNT_SCENARIO
            .replace("    mutants:", "      ends: {says: It ends., expect: [turn.exit == 0]}\n    mutants:"),
    );
    project.run_verify(&["ledger", "c.yaml"]).assert_exit_code(0);
    let ledger = project.read_file("VERIFIED.md");
    (project, ledger)
}

/// Returns the cells of the table row that starts with `first_cell`.
fn find_row<'a>(ledger: &'a str, first_cell: &str) -> Vec<&'a str> {
    let row = ledger.lines().find(|line| line.starts_with(&format!("| `{first_cell}` |"))).unwrap();
    row.trim_matches('|').split(" | ").map(str::trim).collect()
}

#[test]
fn ledger_is_reproducible() {
    let (project, first_ledger) = build_project_with_ledger();
    assert_eq!(find_row(&first_ledger, "c"), ["`c`", "", "Partly executed", "2 of 2", "1 of 2"]);
    assert_eq!(
        find_row(&first_ledger, "c/counts")[1..],
        [
            r"It counts \| three &lt;words>.",
            "Executed",
            "shell@local",
            r#"count: `"3"`<br>where: `"<workspace>"`"#,
            "`fewer` caught<br>`other-command` caught"
        ]
    );
    project.run_verify(&["ledger", "c.yaml"]).assert_exit_code(0);
    let remove_date = |ledger: &str| ledger.lines().filter(|line| !line.starts_with("- Captured")).collect::<String>();
    assert_eq!(remove_date(&project.read_file("VERIFIED.md")), remove_date(&first_ledger));
}

#[test]
fn check_ignores_date_and_platform_and_detects_a_failed_claim() {
    let (project, _) = build_project_with_ledger();
    project.replace_in_file("VERIFIED.md", "- Captured: 2", "- Captured: 1");
    project.replace_in_file("VERIFIED.md", "- Platform: ", "- Platform: other-");
    project.run_verify(&["ledger", "c.yaml", "--check"]).assert_exit_code(0);

    let previous_ledger = project.read_file("VERIFIED.md");
    project.replace_in_file("c.yaml", "a b c", "a b c d");
    let output = project.run_verify(&["ledger", "c.yaml", "--check"]).assert_exit_code(1);
    assert!(output.stdout.lines().any(|line| line.starts_with("+| `c` |  | Failed |")), "{}", output.stdout);
    assert_eq!(project.read_file("VERIFIED.md"), previous_ledger);
    project.run_verify(&["ledger", "c.yaml"]).assert_exit_code(1);
    assert_eq!(find_row(&project.read_file("VERIFIED.md"), "c/counts")[2], "Failed");
}

#[test]
fn partial_run_does_not_overwrite_a_complete_ledger() {
    let (project, complete_ledger) = build_project_with_ledger();
    project.run_verify(&["ledger", "c.yaml/ends"]).assert_exit_code(2);
    project.write_file("d.yaml", &project.read_file("c.yaml"));
    project.run_verify(&["ledger", "d.yaml"]).assert_exit_code(2).assert_stderr_matches(str![[r#"
error: VERIFIED.md also covers `c`, which this run omits; add it as a target, specify another file with --out, or delete the ledger if `c` was renamed or removed

"#]]);
    project.run_verify(&["ledger", "d.yaml", "--check"]).assert_exit_code(1);
    project.replace_in_file("shell.yaml", "program: sh", "program: no-such-harness");
    project.run_verify(&["ledger", "c.yaml"]).assert_exit_code(3);
    assert_eq!(project.read_file("VERIFIED.md"), complete_ledger);
    project.run_verify(&["ledger", "c.yaml", "--out", "other.md"]).assert_exit_code(97);
    assert_eq!(find_row(&project.read_file("other.md"), "c")[2], "Unrun");
}

#[test]
fn interrupted_run_does_not_overwrite_the_ledger() {
    let (project, complete_ledger) = build_project_with_ledger();
    project.replace_in_file(
        "c.yaml",
        "to: echo 7",
        &format!("to: 'touch \"{}\"; sleep 600'", project.resolve_path("started").display()),
    );
    let mut child =
        project.build_verify_command(&["ledger", "c.yaml"]).stderr(std::process::Stdio::null()).spawn().unwrap();
    wait_until("the mutant starts", || project.resolve_path("started").exists());
    send_signal(&child, Signal::INT);
    assert_eq!(child.wait().unwrap().code(), Some(130));
    assert_eq!(project.read_file("VERIFIED.md"), complete_ledger);
}

#[test]
fn check_exits_1_when_the_current_ledger_records_a_failure() {
    for (find, replacement) in [("a b c", "a b c d"), ("to: echo 7", "to: echo 3")] {
        let (project, _) = build_project_with_ledger();
        project.replace_in_file("c.yaml", find, replacement);
        project.run_verify(&["ledger", "c.yaml"]).assert_exit_code(1);
        let output = project.run_verify(&["ledger", "c.yaml", "--check"]).assert_exit_code(1);
        assert_eq!(output.stdout.lines().last(), Some("VERIFIED.md is current, and records a run that did not pass."));
    }
}

#[test]
fn check_detects_edits_that_change_no_result() {
    for (name, find, replacement) in [
        ("plugin/index.mjs", "one", "two"),
        ("probe.mjs", "one", "two"),
        ("script.yaml", "one", "two"),
        ("c.yaml", "== 3]", ">= 3 && int(turn.text) < 4]"),
    ] {
        let scenarios = WORD_COUNT_SCENARIO.replace("id: turn,", "id: turn, script: script.yaml,");
        let project = VerifyProject::from_scenarios(&format!("{scenarios}sources: [plugin]\nfixtures: [probe.mjs]"));
        project.write_file("plugin/index.mjs", "// one\n");
        project.write_file("probe.mjs", "// one\n");
        project.write_file("script.yaml", "rules: [{turns: [{say: one, optional: true}]}]");
        project.run_verify(&["ledger", "c.yaml", "--out", "plugin/VERIFIED.md"]).assert_exit_code(0);
        project.write_file("plugin/index.mjs", "// one\r\n");
        project.write_file("plugin/node_modules/cache", "generated");
        let arguments = ["ledger", "c.yaml", "--out", "plugin/VERIFIED.md", "--check"];
        project.run_verify(&arguments).assert_exit_code(0);
        project.replace_in_file(name, find, replacement);
        let output = project.run_verify(&arguments).assert_exit_code(1);
        assert!(output.stdout.lines().any(|line| line.starts_with("+Digest of the sources")), "{name}: {output:?}");
    }
}

#[test]
fn ledger_and_qualify_report_the_network_mode() {
    let project = VerifyProject::from_scenarios(WORD_COUNT_SCENARIO);
    for (network, terminal_text, ledger_line) in [
        ("loopback", "On shell@local, with only loopback.", "- Network: only loopback"),
        ("host", "On shell@local, on this machine's network.", "- Network: this machine's, with no network namespace"),
    ] {
        for command in ["qualify", "ledger"] {
            let output = project.run_verify(&[command, "c.yaml", "--network", network]).assert_exit_code(0);
            assert!(output.stdout.lines().any(|line| line == terminal_text), "{output:?}");
        }
        assert!(project.read_file("VERIFIED.md").lines().any(|line| line == ledger_line));
        let output = project.run_verify(&["qualify", "c.yaml", "--network", network, "--json"]).assert_exit_code(0);
        assert_eq!(output.parse_records("summary")[0]["offline"], network == "loopback");
    }
}
