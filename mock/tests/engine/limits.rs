//! Inputs over a limit are rejected with an error, within bounded memory and CPU time.

use std::process::Command;

use keyless_test_support::{Project, run_command};
use serde_json::json;
use snapbox::str;
use tokio::io::{AsyncReadExt, AsyncWriteExt};

use crate::fixtures::*;
use crate::support::process::{MOCK_BINARY, ServerProcess};

/// Returns a `mock` command that is limited to a 1 GiB data segment and 60 s of CPU time.
fn build_limited_command(arguments: &[&str]) -> Command {
    let mut command = Command::new("sh");
    command.args(["-c", r#"ulimit -d 1048576; ulimit -t 60; exec "$@""#, "sh", MOCK_BINARY]).args(arguments);
    // By default, mimalloc reserves 1 GiB at startup.
    command.env("MIMALLOC_ARENA_RESERVE", "64MiB");
    command
}

#[test]
fn script_over_size_depth_alias_or_regex_limit_is_rejected() {
    let format_script = |args: &str| format!("rules:\n- turns:\n  - call:\n      name: f\n      args:\n{args}");
    let format_alias_level =
        |depth: usize| format!("        k{depth}: &k{depth} [{}]\n", format!("*k{},", depth - 1).repeat(10));
    let nested_aliases: String = (1..12).map(format_alias_level).collect();
    let repeated_aliases = format!("        a: &a {}\n        b: [{}]\n", "x".repeat(1 << 20), "*a,".repeat(5000));
    let assert_rejected = |script_yaml: &str| {
        let project = Project::new();
        project.write_file("s.yaml", script_yaml);
        let mut command = build_limited_command(&["check", "s.yaml"]);
        command.current_dir(&project.root);
        let output = run_command(command).assert_exit_code(2);
        assert!(output.stderr.len() < 1000, "{}", output.stderr);
        output
    };
    assert_rejected(&"#".repeat(17 << 20)).assert_stderr_matches(str![[r#"
error: s.yaml: the file is over the limit of 16 MB

"#]]);
    assert_rejected(&format_script(&format!("        a: {}", "[".repeat(100_000)))).assert_stderr_matches(str![[r#"
error: s.yaml:6:267: recursion limit exceeded
 6 | [[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[..]
   |                                                                                 ^

"#]]);
    assert_rejected(&format_script(&format!("        k0: &k0 x\n{nested_aliases}"))).assert_stderr_matches(str![[r#"
error: s.yaml:12:46: YAML document too large or too complex: event count 1000001 exceeds the limit of 1000000
 12 |         k6: &k6 [*k5,*k5,*k5,*k5,*k5,*k5,*k5,*k5,*k5,*k5,]
    |                                              ^

"#]]);
    assert_rejected(&format_script(&repeated_aliases)).assert_stderr_matches(str![[r#"
error: s.yaml:7:199: the text exceeds the limit of 64 MB once aliases are expanded
 7 | a,*a,*a,*a,*a,*a,*a,*a,*a,*a,*[..]
   |                                                                                 ^

"#]]);
    assert_rejected(&format!("rules: [turns: [say: '{{{{ {} }}}}']]", "(".repeat(100_000)))
        .assert_stderr_matches(str![[r#"
error: s.yaml:1:22: invalid template: syntax error: template exceeds maximum recursion limits; for literal braces write {% raw %}…{% endraw %}
 1 | rules: [turns: [say: '{{ ((((([..]
   |                      ^

"#]]);
    assert_rejected("rules: [turns: [capture: {a: '(x{1000}){1000}'}]]").assert_stderr_matches(str![[r#"
error: s.yaml:1:30: invalid regex "(x{1000}){1000}": Compiled regex exceeds size limit of 10485760 bytes.
 1 | rules: [turns: [capture: {a: '(x{1000}){1000}'}]]
   |                              ^

"#]]);
}

#[tokio::test]
async fn large_request_is_served_and_oversized_or_deeply_nested_request_is_rejected() {
    let (server, _) = ServerProcess::start(&mut build_limited_command(&["--port", "0", "--quiet"]));
    let post_body =
        |body: String| send_request(build_http_client().post(format!("{}{CHAT_PATH}", server.url)).body(body));
    let format_body = |text: &str| format!(r#"{{"model":"m","messages":[{{"role":"user","content":"{text}"}}]}}"#);
    assert_eq!(post_body(format_body(&"x".repeat(31 << 20))).await.decode_text(), SUCCESS_TEXT);
    assert_eq!(post_body(format!(r#"{{"model":"m","extra":{}"#, "[".repeat(1 << 20))).await.status, 400);

    let mut stream = connect_tcp(&server.url).await.unwrap();
    let head = format!("POST {CHAT_PATH} HTTP/1.1\r\nhost: x\r\ncontent-length: {}\r\n\r\n", 65 << 20);
    stream.write_all(head.as_bytes()).await.unwrap();
    let mut status = [0; 12];
    stream.read_exact(&mut status).await.unwrap();
    assert_eq!(&status, b"HTTP/1.1 413");
}

#[tokio::test]
async fn template_over_work_limit_is_a_script_error() {
    let (server, _) = ServerProcess::start(&mut build_limited_command(&["--port", "0", "--quiet"]));
    for template in [
        "{% for a in range(9999) %}{% for b in range(9999) %}{% endfor %}{% endfor %}",
        "{% for a in range(9999) %}{{ 'x' * 90000000 }}{% endfor %}",
    ] {
        let script = json!({"rules": [{"turns": [{"say": template}]}]});
        assert_eq!(
            send_request(build_http_client().put(format!("{}/_mock/script", server.url)).json(&script)).await.status,
            204
        );
        let error = send_request(build_chat_request(&server.url)).await.get_error_message();
        assert!(error.ends_with("exceeded the instruction limit"), "{error}");
    }
}
