//! On every harness, `tool_calls` contains exactly the input that the model sent and the result that it received.

use keyless_test_support::CommandOutput;
use serde_json::{Value, json};

use crate::helpers::run_on_harness;
use crate::support::{JsonLinesOutput, VerifyProject};

/// Runs one turn whose first reply is `turn`, with a claim for each of `expressions`.
fn run_turn(harness: &str, turn: Value, expressions: &[(&str, &str)]) -> CommandOutput {
    let project = VerifyProject::new();
    let claims: serde_json::Map<_, _> = expressions
        .iter()
        .map(|(name, expression)| (name.to_string(), json!({"says": name, "expect": [expression]})))
        .collect();
    let step =
        json!({"run": {"id": "turn", "prompt": "Go.", "script": {"rules": [{"turns": [turn, {"say": "Done."}]}]}}});
    let files = json!({
        "long.txt": "{% for n in range(300) %}line {{ n }} of a file that is over 8 KB\n{% endfor %}{{ nonce }}\n",
        ".opencode/skills/notes/SKILL.md": "---\nname: notes\ndescription: Write notes.\n---\n{{ nonce }}",
    });
    let scenario = json!({"timeout": 500, "files": files, "steps": [step], "claims": claims});
    project.write_file("c.yaml", &json!({"scenarios": {"s": scenario}}).to_string());
    run_on_harness(&project, harness, "c.yaml")
}

const LACKS_NONCE: (&str, &str) = ("lacks-nonce", "!turn.tool_calls[0].result.contains(nonce)");

#[test]
fn dsh_input_and_result_are_not_truncated() {
    let calls = json!({"call": [
        {"name": "read", "args": {"file_path": "long.txt"}},
        {"name": "write", "args": {"file_path": "copy.txt", "content": "{{ 'x' * 9000 }}{{ nonce }}"}},
    ]});
    let output = run_turn("dsh", calls, &[LACKS_NONCE, ("input", "turn.tool_calls[1].input.content.endsWith(nonce)")]);
    output.assert_outcome("lacks-nonce", "fail", "");
    output.assert_outcome("input", "pass", "");
}

#[test]
fn gemini_result_is_not_the_display_text() {
    let call = json!({"call": {"name": "read_file", "args": {"file_path": "long.txt"}}});
    run_turn("gemini", call, &[LACKS_NONCE]).assert_exit_code(1).assert_outcome("lacks-nonce", "fail", "");
}

#[test]
fn call_to_an_unknown_tool_keeps_its_name_and_is_never_reported_as_a_success() {
    for harness in ["dsh", "dsh@0.1.5-rc.1", "claude-code", "opencode", "pi", "gemini", "codex"] {
        let call = json!({"call": {"name": "no_such_tool", "unoffered": true}});
        let name = ("name", "turn.tool_calls.map(c, c.name) == ['no_such_tool']");
        let output = run_turn(harness, call, &[name, ("succeeds", "!turn.tool_calls.exists(c, c.is_error)")]);
        output.assert_outcome("name", "pass", "");
        if harness == "codex" {
            output.assert_outcome("succeeds", "error", "reported whether the call failed");
        } else {
            output.assert_outcome("succeeds", "fail", "");
        }
    }
}

#[test]
fn opencode_tools_that_run_ripgrep_work() {
    let calls = json!({"call": [
        {"name": "skill", "args": {"name": "notes"}},
        {"name": "grep", "args": {"pattern": "{{ nonce }}"}},
        {"name": "glob", "args": {"pattern": "*.txt"}},
    ]});
    let expression =
        "turn.tool_calls.map(c, c.result.contains(c.name == 'glob' ? 'long.txt' : nonce)) == [true, true, true]";
    run_turn("opencode", calls, &[("found", expression)]).assert_exit_code(0);
}
