//! Input that exceeds a limit produces a specific error, within bounded memory and CPU time.

use std::io::Write;

use keyless_test_support::{CommandOutput, run_command};

use crate::support::{JsonLinesOutput, VERIFY, VerifyProject};

/// Runs `verify` with a data segment limit of 2 GiB and a CPU time limit of 120 s.
fn run_with_resource_limits(project: &VerifyProject, arguments: &[&str]) -> CommandOutput {
    let mut command =
        project.build_command("sh", &["-c", r#"ulimit -d 2097152; ulimit -t 120; exec "$@""#, "sh", VERIFY]);
    // By default mimalloc reserves 1 GiB per arena.
    command.env("MIMALLOC_ARENA_RESERVE", "64MiB").args(arguments);
    run_command(command)
}

fn format_scenario(step: &str, expression: &str) -> String {
    format!("\n  s:\n    steps: [{step}]\n    claims: {{c: {{says: It passes., expect: [\"{expression}\"]}}}}\n")
}

#[test]
fn expression_or_template_over_its_evaluation_budget_is_an_error() {
    let seq_step = "run: {id: turn, args: ['seq 3000']}";
    let build_exponential_expression =
        |transform: &str| format!("size([nonce]{}) == 1", format!(".map(a, {transform})").repeat(20));
    for (step, expression, reason) in [
        (seq_step, "[lines(turn.text)].all(list, list.all(a, list.all(b, b != nonce)))".to_owned(), "iteration budget"),
        (seq_step, build_exponential_expression("a + a + a + a"), "string size exceeds"),
        (seq_step, build_exponential_expression("[a, a, a, a]"), "element count exceeds"),
        (seq_step, build_exponential_expression("{1: a, 2: a, 3: a, 4: a}"), "element count exceeds"),
        (seq_step, build_exponential_expression("to_json(to_json(a))"), "string size exceeds"),
        (
            "write: {path: a, text: \"{% for a in range(9999) %}{{ 'x' * 90000000 }}{% endfor %}\"}",
            "nonce != ''".to_owned(),
            "exceeded the instruction limit",
        ),
    ] {
        let project = VerifyProject::from_scenarios(&format_scenario(step, &expression));
        run_with_resource_limits(&project, &["c.yaml", "--json"])
            .assert_exit_code(3)
            .assert_outcome("c", "error", reason);
    }
}

#[test]
fn log_over_the_decompression_limit_is_unreadable() {
    let project = VerifyProject::from_scenarios(&format_scenario(
        "run: {id: turn, args: ['mkdir -p ~/.dsh/sessions/w/s && cp ~/src/*.zstd ~/.dsh/sessions/w/s']}",
        "turn.logs == 'unreadable' && turn.logs_error.contains(' exceeds ') && !has(turn.sessions)",
    ));
    project.replace_in_file("shell.yaml", "decoder: text", "decoder: dsh");
    project.replace_in_file("c.yaml", "scenarios:", "sources: [session.v4.jsonl.zstd]\nscenarios:");
    let compress_frame = |text: &str| zstd::encode_all(text.as_bytes(), 0).unwrap();
    let whitespace = " ".repeat(1 << 20);
    let many_values_line = format!("{{\"type\":\"x\",\"data\":[{}0]}}\n", "0,".repeat(1 << 19));
    for repeated_text in [whitespace.clone(), format!("{{\"type\":\"x\"}}{whitespace}\n"), many_values_line] {
        let mut log = std::fs::File::create(project.resolve_path("session.v4.jsonl.zstd")).unwrap();
        log.write_all(&compress_frame("{\"type\":\"session\",\"version\":4,\"id\":\"s\"}\n")).unwrap();
        log.write_all(&compress_frame(&repeated_text).repeat(20_000)).unwrap();
        run_with_resource_limits(&project, &["c.yaml", "--json"]).assert_exit_code(0);
    }
}

#[test]
fn claim_is_an_error_if_the_journal_dropped_a_request() {
    let body = r#"'{"model": "m", "input": "{{ "x" * 700000 }}"}'"#;
    let http_step = format!("http: {{url: '{{{{ model.url }}}}/v1/responses', body: {body}}}");
    let start_step =
        "start: {id: model, mode: serve, args: ['echo ready $MOCK; read line'], script: success, mock: {seed: 1}}";
    let project = VerifyProject::from_scenarios(&format_scenario(
        &format!("{start_step}, {http_step}, {http_step}, {http_step}"),
        "size(model.requests) == 3",
    ));
    project.run_checks().assert_exit_code(0);
    project.replace_in_file("c.yaml", "seed: 1", "journal_mb: 1");
    project.run_checks().assert_exit_code(3).assert_outcome("c", "error", "journal dropped");
}
