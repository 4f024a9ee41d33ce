//! `mock tape script`, and the examples in `docs/tapes.md`.

use serde_json::json;

use crate::fixtures::*;
use crate::support::doc_examples::run_doc_examples;

#[test]
fn exported_script_reproduces_tape_replies() {
    let script = r#"
rules:
  - {when: {side: title}, turns: [say: A title]}
  - {when: {prompt: task of the child}, turns: [{think: Hm., say: "{% raw %}{{ braces }} {%{% endraw %} and\nlines "}]}
  - turns:
      - {attempts: [rate_limit], call: [{name: read, args: {path: a}}, {name: absent, args: {n: [1]}, unoffered: true}]}
      - {capture: {child: 'started (\S+)'}, call: {name: write, args: {to: "agent {{ child }}"}}}
"#;
    let build_requests = |id: &str| {
        let title_request = build_request("task").into_title_request();
        [
            build_request("task"),
            title_request,
            build_request("task"),
            build_request("task of the child"),
            build_request("task").with_result(&format!("started {id}")),
        ]
    };
    let project = TapeProject::from_recording(script, &build_requests("0b9e6a52-1c0f-4d0e-9a53-6f1d2c3b4a5e"));
    let output = project.run_mock(&["tape", "script", "tape"]).assert_exit_code(0);
    assert_eq!(output.stderr, "");

    let (original_mock, exported_mock, id) =
        (start_mock_upstream(script), start_mock_upstream(&output.stdout), "c3a9cd1e-906a-4398-941c-634dcc46498d");
    let [expected, actual] =
        [&original_mock, &exported_mock].map(|mock| build_requests(id).map(|request| request.send_to(mock.url())));
    assert_eq!(actual[4].parse_call_arguments(), [json!({"to": format!("agent {id}")})]);
    assert_eq!(
        actual.map(|response| (response.status, response.blocks)),
        expected.map(|response| (response.status, response.blocks))
    );
    assert_eq!(exported_mock.problems(), []);
}

#[test]
fn doc_examples_print_the_documented_output() {
    run_doc_examples("tapes.md");
}
