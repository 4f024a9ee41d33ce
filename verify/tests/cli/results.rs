//! Sharding, `verify merge` and `verify diff`.

use keyless_test_support::CommandOutput;
use serde_json::Value;
use snapbox::str;

use crate::support::{JsonLinesOutput, VerifyProject};

fn build_five_scenario_project() -> VerifyProject {
    let format_scenario = |number| {
        let claims = format!(
            "a{number}: {{says: A., expect: [turn.exit == 0]}}, b{number}: {{says: B., expect: [turn.text == '1']}}"
        );
        format!("\n  s{number}: {{steps: [run: {{id: turn, args: ['cat ~/src/value']}}], claims: {{{claims}}}}}")
    };
    let project = VerifyProject::from_scenarios(&format!(
        "{}\nsources: [value]",
        (1..=5).map(format_scenario).collect::<String>()
    ));
    project.write_file("value", "1");
    project
}

fn save_results(project: &VerifyProject, name: &str, arguments: &[&str]) {
    project.write_file(name, &project.run_verify(&[&["--json"], arguments].concat()).stdout);
}

fn parse_records_without_durations(output: &CommandOutput) -> Vec<Value> {
    let mut lines = [output.parse_records("claim"), output.parse_records("summary")].concat();
    lines.iter_mut().for_each(|line| line["duration_ms"] = Value::Null);
    lines
}

#[test]
fn merged_shards_equal_an_unsharded_run() {
    let project = build_five_scenario_project();
    (1..=3)
        .for_each(|number| save_results(&project, &number.to_string(), &["c.yaml", "--shard", &format!("{number}/3")]));
    assert_eq!(project.read_file("3").lines().count(), 3);
    let merge_output =
        project.run_verify(&["merge", "3", "1", "2", "--json", "--junit", "all.xml"]).assert_exit_code(0);
    assert_eq!(
        parse_records_without_durations(&merge_output),
        parse_records_without_durations(&project.run_checks().assert_exit_code(0))
    );
    assert_eq!(project.read_file("all.xml").matches("<testcase ").count(), 10);
}

#[test]
fn merge_rejects_incomplete_or_inconsistent_shards() {
    let project = build_five_scenario_project();
    (1..=2)
        .for_each(|number| save_results(&project, &number.to_string(), &["c.yaml", "--shard", &format!("{number}/2")]));
    project.write_file("other.yaml", &project.read_file("shell.yaml").replace("name: shell", "name: other"));
    save_results(&project, "other-harness", &["c.yaml", "--shard", "2/2", "--harness", "other.yaml"]);
    project.write_file("truncated", project.read_file("2").lines().next().unwrap());
    project.write_file("missing-claim", project.read_file("2").split_once('\n').unwrap().1);
    project.run_verify(&["merge", "1", "2"]).assert_exit_code(0);
    for (files, expected_stderr) in [
        (
            &["1"][..],
            str![[r#"
error: shard 2/2 is missing

"#]],
        ),
        (
            &["1", "2", "2"],
            str![[r#"
error: shard 2/2 is duplicated: 2 and 2

"#]],
        ),
        (
            &["1", "other-harness"],
            str![[r#"
error: 1 and other-harness are not shards of the same run: their checks, harness or shard count differ

"#]],
        ),
        (
            &["1", "truncated"],
            str![[r#"
error: truncated has no summary line, so its run did not finish

"#]],
        ),
        (
            &["1", "missing-claim"],
            str![[r#"
error: missing-claim: the summary does not match the claim lines

"#]],
        ),
        (
            &["1", "c.yaml"],
            str![[r#"
error: c.yaml:1: this is not a line of `verify --json`: expected value at line 1 column 1

"#]],
        ),
    ] {
        project.run_verify(&[&["merge"], files].concat()).assert_exit_code(2).assert_stderr_matches(expected_stderr);
    }
}

#[test]
fn diff_lists_changed_outcomes_and_exits_1_on_a_regression() {
    let project = build_five_scenario_project();
    save_results(&project, "passing", &["c.yaml/s1"]);
    save_results(&project, "partial", &["c.yaml/a1"]);
    project.write_file("value", "2");
    save_results(&project, "failing", &["c.yaml/s1"]);
    project.replace_in_file("c.yaml", "== '1'", "== '2'");
    save_results(&project, "rewritten", &["c.yaml/s1"]);
    for (before, after, expected_exit_code, expected_line) in [
        ("passing", "passing", 0, "0 regressed, 0 fixed, 2 unchanged, 0 not comparable"),
        ("passing", "failing", 1, "REGRESSED      c/b1  pass → fail"),
        ("failing", "passing", 0, "fixed          c/b1  fail → pass"),
        ("partial", "passing", 0, "added          c/b1  pass"),
        ("passing", "partial", 2, "not comparable c/b1  only A has it"),
        ("failing", "rewritten", 2, "not comparable c/b1  the claim or its scenario was rewritten (fail → pass)"),
    ] {
        assert_eq!(
            project.run_verify(&["diff", before, after]).assert_exit_code(expected_exit_code).stdout.lines().nth(2),
            Some(expected_line)
        );
    }
}

#[test]
fn definition_covers_allow_unloaded_script_files_and_numeric_text() {
    let project = VerifyProject::from_scenarios(
        "
  s:
    steps: [run: {id: turn, args: ['true', 1.10], script: script.yaml}]
    claims: {c: {says: It exits., expect: [turn.exit == 0]}}
",
    );
    project.write_file("script.yaml", "rules: [{turns: [{say: one, optional: true}]}]");
    let get_definition = || project.run_checks().assert_exit_code(0).find_result("c")["definition"].take();
    let mut previous_definition = get_definition();
    project.replace_in_file("c.yaml", "It exits.", "It ends.");
    assert_eq!(get_definition(), previous_definition);
    for (name, find, replacement) in [
        ("c.yaml", "    steps", "    allow_unloaded: [a]\n    steps"),
        ("script.yaml", "one", "two"),
        ("c.yaml", "1.10", "1.1"),
    ] {
        project.replace_in_file(name, find, replacement);
        assert_ne!(std::mem::replace(&mut previous_definition, get_definition()), previous_definition, "{replacement}");
    }
}
