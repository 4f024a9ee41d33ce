//! Validation and loading of check files.

use snapbox::str;

use crate::support::{JsonLinesOutput, VerifyProject};

const VALID_SCENARIO: &str = r#"
  s:
    files: {a.txt: "one\n"}
    steps:
      - run: {id: turn, args: [cat a.txt]}
    claims:
      c:
        says: It reads.
        expect:
          - turn.text == "one"
    mutants:
      m: {file: a.txt, find: one, replace: two, breaks: [c]}
"#;

#[test]
fn invalid_check_file_is_rejected_with_location_and_hint() {
    for (find, replacement, expected_stderr) in [
        (
            "expect:",
            "expct:",
            str![[r#"
error: c.yaml:10:9: unknown key `expct`; did you mean `expect`?
 10 |         expct:
    |         ^

"#]],
        ),
        (
            "turn.text",
            "turn.txet",
            str![[r#"
error: c.yaml:11:13: `turn` has no field `txet`; did you mean `text`?
 11 |           - turn.txet == "one"
    |             ^

"#]],
        ),
        (
            "turn.text",
            "trun.text",
            str![[r#"
error: c.yaml:11:13: unknown name `trun`; did you mean `turn`?
 11 |           - trun.text == "one"
    |             ^

"#]],
        ),
        (
            "turn.text == \"one\"",
            "turn.text ==",
            str![[r#"
error: c.yaml:11:13: invalid expression at column 13: Syntax error: mismatched input '<EOF>' expecting expression
 11 |           - turn.text ==
    |             ^

"#]],
        ),
        (
            "turn.text == \"one\"",
            "!has(turn.text) && true",
            str![[r#"
error: c.yaml:11:13: YAML reads a leading `!` as a tag, and tags are not allowed; quote the value
 11 |           - !has(turn.text) && true
    |             ^

"#]],
        ),
        (
            "- run:",
            "- rnu:",
            str![[r#"
error: c.yaml:6:9: unknown name `rnu`; did you mean `run`?
 6 |       - rnu: {id: turn, args: [cat a.txt]}
   |         ^

"#]],
        ),
        (
            "id: turn",
            "id: my-turn",
            str![[r#"
error: c.yaml:6:9: `my-turn` is not an identifier; use letters, digits and `_`, and no CEL keyword
 6 |       - run: {id: my-turn, args: [cat a.txt]}
   |         ^

"#]],
        ),
        (
            "id: turn",
            "id: turn, mode: tunr",
            str![[r#"
error: c.yaml:6:9: shell has no mode `tunr`; did you mean `turn`?
 6 |       - run: {id: turn, mode: tunr, args: [cat a.txt]}
   |         ^

"#]],
        ),
        (
            "id: turn",
            "id: turn, prompt: hi",
            str![[r#"
error: c.yaml:6:9: shell's mode `turn` takes no `prompt`
 6 |       - run: {id: turn, prompt: hi, args: [cat a.txt]}
   |         ^

"#]],
        ),
        (
            "id: turn",
            "id: turn, script: {rules: [{turns: [{sya: x}]}]}",
            str![[r#"
error: c.yaml:6:52: unknown key `sya`; did you mean `say`?
 6 |       - run: {id: turn, script: {rules: [{turns: [{sya: x}]}]}, args: [cat a.txt]}
   |                                                    ^

"#]],
        ),
        (
            "id: turn",
            "id: turn, script: sucess",
            str![[r#"
error: c.yaml:6:9: unknown behaviour `sucess`; did you mean `success`?
 6 |       - run: {id: turn, script: sucess, args: [cat a.txt]}
   |         ^

"#]],
        ),
        (
            "cat a.txt",
            "'{{ name'",
            str![[r#"
error: c.yaml:6:32: invalid template: syntax error: unexpected end of input, expected end of variable block; for literal braces write {% raw %}…{% endraw %}
 6 |       - run: {id: turn, args: ['{{ name']}
   |                                ^

"#]],
        ),
        (
            "{a.txt:",
            "{../a.txt:",
            str![[r#"
error: c.yaml:4:5: the file `../a.txt` would be outside the workspace
 4 |     files: {../a.txt: "one\n"}
   |     ^

"#]],
        ),
        (
            "breaks: [c]",
            "breaks: [d]",
            str![[r#"
error: c.yaml:13:10: this scenario has no claim `d`; expected one of: c
 13 |       m: {file: a.txt, find: one, replace: two, breaks: [d]}
    |          ^

"#]],
        ),
        (
            "find: one, ",
            "",
            str![[r#"
error: c.yaml:13:10: a mutant requires either `file`, `find` and `replace`, or `step`, `set` and `to`
 13 |       m: {file: a.txt, replace: two, breaks: [c]}
    |          ^

"#]],
        ),
        (
            "\n          - turn.text == \"one\"",
            " []",
            str![[r#"
error: c.yaml:9:9: `expect` must contain at least one expression
 9 |         says: It reads.
   |         ^

"#]],
        ),
    ] {
        let project = VerifyProject::from_scenarios(VALID_SCENARIO);
        project.replace_in_file("c.yaml", find, replacement);
        project.run_checks().assert_exit_code(2).assert_stderr_matches(expected_stderr);
    }
}

#[test]
fn bom_and_crlf_do_not_change_the_definition_or_location() {
    let project = VerifyProject::from_scenarios(VALID_SCENARIO);
    let unix_result = project.run_checks().assert_exit_code(0).find_result("c");
    project.write_file("c.yaml", &format!("\u{feff}{}", project.read_file("c.yaml").replace('\n', " \r\n")));
    let windows_result = project.run_checks().assert_exit_code(0).find_result("c");
    assert_eq!(
        [&windows_result["definition"], &windows_result["place"]],
        [&unix_result["definition"], &unix_result["place"]]
    );
}

#[test]
fn write_step_rejects_paths_outside_the_scratch_directory() {
    let project = VerifyProject::from_scenarios(VALID_SCENARIO);
    let outside_path = project.resolve_path("outside.txt");
    for path in [outside_path.display().to_string(), "../../../outside.txt".to_owned(), "out/outside.txt".to_owned()] {
        let steps = format!(
            "- run: {{id: link, args: ['ln -s ../../.. out']}}\n      - write: {{path: '{path}', text: x}}\n      - run:"
        );
        project.write_file(
            "c.yaml",
            &format!("harness: shell.yaml\nscenarios:{}", VALID_SCENARIO.replace("- run:", &steps)),
        );
        project.run_checks().assert_exit_code(3).assert_outcome("c", "error", "is outside");
        assert!(!outside_path.exists());
    }
    project.replace_in_file("c.yaml", "out/outside.txt", "in/inside.txt");
    project.run_checks().assert_exit_code(0);
}

#[test]
fn unknown_template_variable_is_an_error() {
    let project = VerifyProject::from_scenarios(VALID_SCENARIO);
    project.replace_in_file("c.yaml", "cat a.txt", "'cat {{ nonse }}'");
    project.run_checks().assert_exit_code(3).assert_outcome("c", "error", "cannot render \"cat {{ nonse }}\"");
}
