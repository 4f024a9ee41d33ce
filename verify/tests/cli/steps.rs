//! The `start`, `stop`, `wait`, `rpc`, `http`, `write` and `exec` steps.

use crate::support::{JsonLinesOutput, VerifyProject};

#[test]
fn wait_step_polls_live_evidence_and_stores_a_snapshot() {
    let project = VerifyProject::from_scenarios(
        r#"
  s:
    steps:
      - start:
          id: server
          mode: serve
          args:
            - |
              echo ready here
              read call
              echo '{"method": "note", "id": 2}'
              echo "{\"id\": 2, \"result\": $call}"
              echo received >received.txt
              read unused
      - wait: {id: before, until: server.url == "here"}
      - rpc: {id: response, step: server, method: greet, params: {word: "{{ nonce }}", zip: 01234}}
      - wait: {until: 'server.files["received.txt"] == "received\n"'}
      - stop: {step: server, signal: KILL}
    claims:
      c:
        says: Each step has its own snapshot.
        expect:
          - size(before.server.events) == 0 && before.server.exit == null
          - response.error == null && response.result.method == "greet" && response.result.params.word == nonce
          - response.result.params.zip == "01234"
          - size(server.events) == 2 && server.exit == 137
"#,
    );
    project.run_checks().assert_exit_code(0);
}

#[test]
fn step_fails_immediately_if_its_process_has_exited() {
    for (script, step, reason) in [
        ("echo ready x", "wait: {until: server.text == 'never'}", "every started process has exited"),
        ("echo ready x; read call", "rpc: {step: server, method: m}", "exited without responding to `m`"),
        ("true", "stop: {step: server}", "exited before stdout matched the `ready` pattern"),
    ] {
        let project = VerifyProject::from_scenarios(&format!(
            "
  s:
    timeout: 80000
    steps:
      - start: {{id: server, mode: serve, args: ['{script}; echo fatal error >&2; exit 9']}}
      - {step}
    claims: {{c: {{says: It is never evaluated., expect: [server.exit == 9]}}}}"
        ));
        let output = project.run_checks().assert_exit_code(3);
        output.assert_outcome("c", "error", reason);
        output.assert_outcome("c", "error", "exited with status 9; its stderr ends:\nfatal error");
    }
}

#[test]
fn http_step_signs_its_body_and_requests_are_journaled_per_step() {
    let project = VerifyProject::from_scenarios(
        r#"
  s:
    allow: [refused]
    steps:
      - start: {id: echo, mode: serve, args: ['echo ready $MOCK; read line']}
      - start: {id: other, mode: serve, args: ['echo ready $MOCK; read line']}
      - http: {id: signed, url: "{{ echo.url }}/v1/messages", body: "Hello, World!", github: {event: push, delivery: d1, secret: "It's a Secret to Everybody"}}
      - http: {url: "{{ echo.url }}/v1/messages", body: "Hello, World!", github: {event: push, delivery: d2}}
    claims:
      c:
        says: The first is signed, and the second is not.
        let: {first: 'echo.requests[0].headers', second: 'echo.requests[1].headers'}
        expect:
          - signed.status == 400 && json(signed.body).type == "error"
          - echo.requests.map(r, r.body) == ["Hello, World!", "Hello, World!"] && size(other.requests) == 0
          - first["x-hub-signature-256"] == "sha256=757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17"
          - first["x-github-event"] == "push" && second["x-github-delivery"] == "d2"
          - '!("x-hub-signature-256" in second)'
"#,
    );
    project.run_checks().assert_exit_code(0);
}

#[test]
fn write_step_edits_copies_and_links_and_exec_step_uses_no_shell() {
    let project = VerifyProject::from_scenarios(
        r#"
  s:
    vars: {shell_syntax: "$(touch injected) 'a b'"}
    steps:
      - write: {path: original/a.txt, text: one}
      - write: {path: copy, copy: original}
      - write: {path: link, link: original}
      - write: {path: original/a.txt, find: one, replace: two}
      - exec: {id: read, command: [cat, copy/a.txt, link/a.txt]}
      - exec: {id: echo, command: [echo, "{{ shell_syntax }}", "{{ read.text }}"]}
    claims:
      c: {says: Only the link reflects the edit., expect: ['echo.text == shell_syntax + " onetwo"', '"copy/a.txt" in echo.files && !("injected" in echo.files)']}
"#,
    );
    project.run_checks().assert_exit_code(0);
    project.replace_in_file("c.yaml", "[cat,", "[./absent,");
    project.run_checks().assert_exit_code(3).assert_outcome("c", "error", "cannot start ./absent");
}
