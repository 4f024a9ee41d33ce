//! An expression that can never be true, or never false, is rejected before any process starts.

use keyless_test_support::assert_snapshot;
use snapbox::str;

use crate::support::{JsonLinesOutput, VerifyProject};

/// Each row is a rejected expression, a part of its error message, and a valid counterpart that is true.
const CASES: &[(&str, &str, &str)] = &[
    ("turn.outcome != 'complted'", "did you mean `completed`?", "!has(turn.outcome) || turn.outcome != 'completed'"),
    (
        "!turn.requests.exists(r, r.messages.exists(m, m.role == 'usr'))",
        "did you mean `user`?",
        "!turn.requests.exists(r, r.messages.exists(m, m.role == 'user'))",
    ),
    (
        "!turn.tool_calls.exists(c, 'is_eror' in c)",
        "did you mean `is_error`?",
        "!turn.tool_calls.exists(c, 'is_error' in c)",
    ),
    (
        "!turn.requests.exists(r, 'X-Debug' in r.headers)",
        "header names are in lower case",
        "!turn.requests.exists(r, 'x-debug' in r.headers)",
    ),
    (
        "!turn.requests.exists(r, ['X-Debug'].exists(name, name in r.headers))",
        "header names are in lower case",
        "!turn.requests.exists(r, ['x-debug'].exists(name, name in r.headers))",
    ),
    (
        "!turn.requests.exists(r, r.headers.exists(name, name.startsWith('X-')))",
        "header names are in lower case",
        "!turn.requests.exists(r, r.headers.exists(name, name.startsWith('x-')))",
    ),
    ("!turn.requests.exists(r, r.method == 'post')", "upper case", "!turn.requests.exists(r, r.method == 'POST')"),
    (
        "!('ratelimit' in turn.requests.map(r, r.fault))",
        "did you mean `rate_limit`?",
        "!('rate_limit' in turn.requests.map(r, r.fault))",
    ),
    (
        "turn.side_requests.map(r, r.side) != ['titel']",
        "did you mean `title`?",
        "turn.side_requests.map(r, r.side) != ['title']",
    ),
    ("!(turn.logs in ['torn', 'unreadible'])", "did you mean `unreadable`?", "!(turn.logs in ['torn', 'unreadable'])"),
    ("!turn.logs.startsWith('Torn')", "matches none of", "!turn.logs.startsWith('torn')"),
    ("!('./out.txt' in turn.files)", "relative to the workspace", "!('.out.txt' in turn.files)"),
    ("turn['exti'] != 1", "did you mean `exit`?", "turn['exit'] != 1"),
    ("!('write' in turn.tool_calls)", "a string never equals a map", "!('write' in turn.tool_calls.map(c, c.name))"),
    ("turn.error != 404", "a string never equals a number", "turn.error != '404'"),
    ("!has(turn.tool_calls.name)", "it is a list", "size(turn.tool_calls) == 0"),
    ("has(turn.error)", "write `turn.error != null`", "turn.error == null"),
    ("has(turn.text)", "never false", "!has(turn.usage)"),
    ("turn.text != null", "never false", "turn.session == null"),
    ("harness.nmae != 'dsh'", "did you mean `name`?", "harness.name != 'dsh'"),
    (
        "!has(turn.usage) || turn.usage != {'input': 1}",
        "only one operand has the field `output`",
        "!has(turn.usage) || turn.usage != {'input': 1, 'output': 2}",
    ),
    ("size(turn.requests) >= 0", "never false", "size(turn.text) > 0"),
    ("0 > size(turn.requests)", "never true", "0 >= size(turn.requests)"),
    ("turn.text == turn.text", "never false", "turn.text + '\\n' == turn.stdout"),
    ("turn.stdout.contains('')", "never false", "turn.stdout.contains('h')"),
    ("turn.exit == 0 || true", "never false", "turn.exit == 0 || false"),
    ("turn.exit != 1 || turn.exit != 2", "never false", "turn.exit != 1 && turn.exit != 2"),
    ("!(turn.text == 'a' && turn.text == 'b')", "never false", "!(turn.text == 'a' && turn.stderr == 'b')"),
    ("turn.facts.ok || !turn.facts.ok", "never false", "has(turn.facts.ok) || !has(turn.facts.other)"),
    ("turn.logs in ['complete', 'torn', 'missing', 'unreadable']", "never false", "turn.logs in ['torn', 'missing']"),
    (
        "!turn.events.exists(e, e.type == 'a' && e.type == 'b')",
        "is never true",
        "!turn.events.exists(e, e.type == 'a' || e.type == 'b')",
    ),
    ("1 == 1", "never false", "turn.exit == 0.0"),
    ("size([1]) == 1", "reads no evidence", "size([turn.exit]) == 1"),
    ("turn.text", "must be a boolean", "turn.text == 'hello'"),
];

#[test]
fn constant_expressions_are_rejected_and_their_valid_counterparts_pass() {
    let mut all_errors = String::new();
    for (rejected, message, valid) in CASES {
        let output = VerifyProject::from_shell_script("echo hello", rejected).run_checks().assert_exit_code(2);
        all_errors += &output.assert_stderr_contains(message).stderr;
        let output = VerifyProject::from_shell_script("echo hello", valid).run_checks();
        assert_eq!(output.exit_code, Some(0), "{valid}: {output:?}");
    }
    assert_snapshot(
        &all_errors,
        str![[r#"
error: c.yaml:5:48: `turn.outcome != "complted"` is vacuous: the value is never "complted"; did you mean `completed`?
 5 |     claims: {c: {"says":"It passes.","expect":["turn.outcome != 'complted'"]}}
   |                                                ^
error: c.yaml:5:48: `m.role == "usr"` is vacuous: the value is never "usr"; did you mean `user`?
 5 |     claims: {c: {"says":"It passes.","expect":["!turn.requests.exists(r, r.messages.exists(m, m.role == 'usr'))"]}}
   |                                                ^
error: c.yaml:5:48: `"is_eror" in c` is vacuous: `c` has no field `is_eror`; did you mean `is_error`?
 5 |     claims: {c: {"says":"It passes.","expect":["!turn.tool_calls.exists(c, 'is_eror' in c)"]}}
   |                                                ^
error: c.yaml:5:48: `"X-Debug" in r.headers` is vacuous: the value is never "X-Debug", because header names are in lower case
 5 |     claims: {c: {"says":"It passes.","expect":["!turn.requests.exists(r, 'X-Debug' in r.headers)"]}}
   |                                                ^
error: c.yaml:5:48: `name in r.headers` is vacuous: the value is never "X-Debug", because header names are in lower case
 5 |     claims: {c: {"says":"It passes.","expect":["!turn.requests.exists(r, ['X-Debug'].exists(name, name in r.headers))"]}}
   |                                                ^
error: c.yaml:5:48: `name.startsWith("X-")` is vacuous: header names are in lower case
 5 |     claims: {c: {"says":"It passes.","expect":["!turn.requests.exists(r, r.headers.exists(name, name.startsWith('X-')))"]}}
   |                                                ^
error: c.yaml:5:48: `r.method == "post"` is vacuous: the value is never "post", because methods are in upper case
 5 |     claims: {c: {"says":"It passes.","expect":["!turn.requests.exists(r, r.method == 'post')"]}}
   |                                                ^
error: c.yaml:5:48: `"ratelimit" in turn.requests.map(r, r.fault)` is vacuous: the value is never "ratelimit"; did you mean `rate_limit`?
 5 |     claims: {c: {"says":"It passes.","expect":["!('ratelimit' in turn.requests.map(r, r.fault))"]}}
   |                                                ^
error: c.yaml:5:48: `turn.side_requests.map(r, r.side) != ["titel"]` is vacuous: the value is never "titel"; did you mean `title`?
 5 |     claims: {c: {"says":"It passes.","expect":["turn.side_requests.map(r, r.side) != ['titel']"]}}
   |                                                ^
error: c.yaml:5:48: `turn.logs in ["torn", "unreadible"]` is vacuous: the value is never "unreadible"; did you mean `unreadable`?
 5 |     claims: {c: {"says":"It passes.","expect":["!(turn.logs in ['torn', 'unreadible'])"]}}
   |                                                ^
error: c.yaml:5:48: `turn.logs.startsWith("Torn")` is vacuous: the argument matches none of complete, torn, missing, unreadable
 5 |     claims: {c: {"says":"It passes.","expect":["!turn.logs.startsWith('Torn')"]}}
   |                                                ^
error: c.yaml:5:48: `"./out.txt" in turn.files` is vacuous: the value is never "./out.txt", because keys are file paths relative to the workspace, such as "src/a.txt"
 5 |     claims: {c: {"says":"It passes.","expect":["!('./out.txt' in turn.files)"]}}
   |                                                ^
error: c.yaml:5:48: `turn` has no field `exti`; did you mean `exit`?
 5 |     claims: {c: {"says":"It passes.","expect":["turn['exti'] != 1"]}}
   |                                                ^
error: c.yaml:5:48: `"write" in turn.tool_calls` is vacuous: a string never equals a map
 5 |     claims: {c: {"says":"It passes.","expect":["!('write' in turn.tool_calls)"]}}
   |                                                ^
error: c.yaml:5:48: `turn.error != 404` is vacuous: a string never equals a number
 5 |     claims: {c: {"says":"It passes.","expect":["turn.error != 404"]}}
   |                                                ^
error: c.yaml:5:48: `turn.tool_calls` has no field `name`; it is a list
 5 |     claims: {c: {"says":"It passes.","expect":["!has(turn.tool_calls.name)"]}}
   |                                                ^
error: c.yaml:5:48: `turn` always has the field `error`, which may be null; write `turn.error != null`
 5 |     claims: {c: {"says":"It passes.","expect":["has(turn.error)"]}}
   |                                                ^
error: c.yaml:5:48: this expression is never false
 5 |     claims: {c: {"says":"It passes.","expect":["has(turn.text)"]}}
   |                                                ^
error: c.yaml:5:48: this expression is never false
 5 |     claims: {c: {"says":"It passes.","expect":["turn.text != null"]}}
   |                                                ^
error: c.yaml:5:48: `harness` has no field `nmae`; did you mean `name`?
 5 |     claims: {c: {"says":"It passes.","expect":["harness.nmae != 'dsh'"]}}
   |                                                ^
error: c.yaml:5:48: `turn.usage != {…}` is vacuous: only one operand has the field `output`
 5 |     claims: {c: {"says":"It passes.","expect":["!has(turn.usage) || turn.usage != {'input': 1}"]}}
   |                                                ^
error: c.yaml:5:48: this expression is never false
 5 |     claims: {c: {"says":"It passes.","expect":["size(turn.requests) >= 0"]}}
   |                                                ^
error: c.yaml:5:48: this expression is never true
 5 |     claims: {c: {"says":"It passes.","expect":["0 > size(turn.requests)"]}}
   |                                                ^
error: c.yaml:5:48: this expression is never false
 5 |     claims: {c: {"says":"It passes.","expect":["turn.text == turn.text"]}}
   |                                                ^
error: c.yaml:5:48: this expression is never false
 5 |     claims: {c: {"says":"It passes.","expect":["turn.stdout.contains('')"]}}
   |                                                ^
error: c.yaml:5:48: this expression is never false
 5 |     claims: {c: {"says":"It passes.","expect":["turn.exit == 0 || true"]}}
   |                                                ^
error: c.yaml:5:48: this expression is never false
 5 |     claims: {c: {"says":"It passes.","expect":["turn.exit != 1 || turn.exit != 2"]}}
   |                                                ^
error: c.yaml:5:48: this expression is never false
 5 |     claims: {c: {"says":"It passes.","expect":["!(turn.text == 'a' && turn.text == 'b')"]}}
   |                                                ^
error: c.yaml:5:48: this expression is never false
 5 |     claims: {c: {"says":"It passes.","expect":["turn.facts.ok || !turn.facts.ok"]}}
   |                                                ^
error: c.yaml:5:48: this expression is never false
 5 |     claims: {c: {"says":"It passes.","expect":["turn.logs in ['complete', 'torn', 'missing', 'unreadable']"]}}
   |                                                ^
error: c.yaml:5:48: `(e.type == "a") && (e.type == "b")` is never true
 5 |     claims: {c: {"says":"It passes.","expect":["!turn.events.exists(e, e.type == 'a' && e.type == 'b')"]}}
   |                                                ^
error: c.yaml:5:48: this expression is never false
 5 |     claims: {c: {"says":"It passes.","expect":["1 == 1"]}}
   |                                                ^
error: c.yaml:5:48: this expression reads no evidence
 5 |     claims: {c: {"says":"It passes.","expect":["size([1]) == 1"]}}
   |                                                ^
error: c.yaml:5:48: a condition must be a boolean, but this is a string
 5 |     claims: {c: {"says":"It passes.","expect":["turn.text"]}}
   |                                                ^

"#]],
    );
}

#[test]
fn types_propagate_through_bindings_variables_and_macros() {
    let project = VerifyProject::from_scenarios(
        "
  s:
    vars: {header: x-debug}
    steps: [run: {id: turn, args: ['true']}]
    claims:
      c:
        says: Nothing is sent.
        let: {messages: 'flatten((turn.requests + turn.side_requests).map(r, r.stream, r.messages))', expected: \"'user'\"}
        expect: ['!messages.filter(m, m.text != \"\").exists(m, m.role == expected)', '!turn.requests.exists(r, header in r.headers)']
",
    );
    project.run_checks().assert_exit_code(0);
    let valid_file = project.read_file("c.yaml");
    for (find, replacement, expected_stderr) in [
        (
            "'user'",
            "'usr'",
            str![[r#"
error: c.yaml:10:18: `m.role == expected` is vacuous: the value is never "usr"; did you mean `user`?
 10 |         expect: ['!messages.filter(m, m.text != "").exists(m, m.role == expected)', '!turn.requests.exists(r, header in r.headers)']
    |                  ^

"#]],
        ),
        (
            "x-debug",
            "X-Debug",
            str![[r#"
error: c.yaml:10:85: `header in r.headers` is vacuous: the value is never "X-Debug", because header names are in lower case
 10 |     expect: ['!messages.filter(m, m.text != "").exists(m, m.role == expected)', '!turn.requests.exists(r, header in r.headers)']
    |                                                                                 ^

"#]],
        ),
        (
            "m.text",
            "m.txet",
            str![[r#"
error: c.yaml:10:18: `m` has no field `txet`; did you mean `text`?
 10 |         expect: ['!messages.filter(m, m.txet != "").exists(m, m.role == expected)', '!turn.requests.exists(r, header in r.headers)']
    |                  ^

"#]],
        ),
    ] {
        project.write_file("c.yaml", &valid_file.replace(find, replacement));
        project.run_checks().assert_exit_code(2).assert_stderr_matches(expected_stderr);
    }
}

#[test]
fn has_with_a_misspelled_field_of_raw_data_is_an_error() {
    let script = r#"echo '{"data": {"error": 1, "sessionId": 2, "messages": []}}'"#;
    for (field, suggestion) in [("eror", "error"), ("erorr", "error"), ("session_id", "sessionId")] {
        let project = VerifyProject::from_shell_script(script, &format!("!turn.events.exists(e, has(e.data.{field}))"));
        project.run_checks().assert_exit_code(3).assert_outcome("c", "error", &format!("did you mean `{suggestion}`?"));
    }
    let absence_checks = "!turn.events.exists(e, has(e.data.message) || has(e.data.other) || 'eror' in e.data)";
    VerifyProject::from_shell_script(script, absence_checks).run_checks().assert_exit_code(0);
}

#[test]
fn error_names_the_failing_binding_that_the_expression_reads() {
    let project = VerifyProject::from_scenarios(
        "
  s:
    steps: [run: {id: turn, args: ['true']}]
    claims:
      c:
        says: It fails on `used`.
        let: {unused: 'turn.requests[0]', used: 'turn.events[0]', derived: used.type}
        expect: [derived == 'x']
",
    );
    assert_eq!(project.run_checks().assert_exit_code(3).find_result("c")["expression"], "turn.events[0]");
}
