//! Merging of a `write` step's file with a configuration file that the driver also writes.

use crate::support::{JsonLinesOutput, VerifyProject};

fn build_project(name: &str, driver_text: &str, step_text: &str, expression: &str) -> VerifyProject {
    let project = VerifyProject::from_scenarios(&format!(
        "
  s:
    steps:
      - write: {{path: '{{{{ home }}}}/{name}', text: {step_text:?}}}
      - run: {{id: first, args: ['cat ~/{name}']}}
      - run: {{id: second, args: ['cat ~/{name}; echo $MOCK >&2']}}
    claims: {{c: {{says: The files are merged., expect: [{expression:?}]}}}}"
    ));
    project.replace_in_file("shell.yaml", "modes:", &format!("files: {{{name}: {driver_text:?}}}\nmodes:"));
    project
}

#[test]
fn json_is_merged_and_each_step_gets_its_own_mock_url() {
    let driver_text = r#"{"urls": ["{{ mock }}"], "rules": {"allow": ["a"], "mode": "driver"} }"#;
    let step_text = r#"{"rules": {"allow": ["b"], "deny": ["c"], "mode": "step"} }"#;
    let rules = "{'allow': ['a', 'b'], 'mode': 'step', 'deny': ['c']}";
    let expression = format!("json(second.stdout) == {{'urls': lines(second.stderr), 'rules': {rules}}}");
    build_project("config.json", driver_text, step_text, &expression).run_checks().assert_exit_code(0);
}

#[test]
fn toml_is_merged() {
    let expression = "lines(second.stdout) == ['a = 1', 'b = 2', '', '[table]', 'c = 3', 'd = 4']";
    build_project("config.toml", "a = 1\n[table]\nc = 3", "b = 2\n[table]\nd = 4", expression)
        .run_checks()
        .assert_exit_code(0);
}

#[test]
fn merged_yaml_keeps_text_that_resembles_a_number() {
    let expression = "json(second.stdout) == {'zip': '01234', 'id': '0x1F', 'count': 2}";
    build_project("config.yaml", "zip: 01234", "id: 0x1F\ncount: 2", expression).run_checks().assert_exit_code(0);
}

#[test]
fn file_that_cannot_be_merged_is_an_error() {
    let project = build_project("config.ini", "a=1", "b=2", "second.exit == 0");
    project.run_checks().assert_exit_code(3).assert_outcome("c", "error", "only JSON, TOML and YAML can be merged");
    let project = build_project("config.json", "{}", "{invalid", "second.exit == 0");
    project.run_checks().assert_exit_code(3).assert_outcome("c", "error", "the file is not valid JSON");
}
