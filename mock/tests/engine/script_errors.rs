//! An invalid script fails to load, with a source location and a hint.

use keyless_mock::{Script, Settings, yaml};

/// Returns the error message for the invalid script `text`.
fn get_parse_error(text: &str) -> String {
    yaml::parse::<Script>("s.yaml", text).unwrap_err().to_string()
}

#[test]
fn unknown_key_error_suggests_closest_key() {
    assert_eq!(
        get_parse_error("rules:\n  - turns:\n      - sya: hi\n"),
        "s.yaml:3:9: unknown key `sya`; did you mean `say`?\n 3 |       - sya: hi\n   |         ^"
    );
}

#[test]
fn turn_errors_report_line_and_cause() {
    for (turn, expected) in [
        ("attempts: [rate_limt]", "did you mean `rate_limit`?"),
        ("attempts: [{status: 200}]", "use 400 to 599"),
        ("attempts: [{fault: stall, message: x}]", "sends no error"),
        ("attempts: [{fault: fail, headers: {a b: c}}]", "not a valid HTTP header"),
        ("attempts: [connection_refused]", "--listen-delay-ms"),
        ("fault: {fault: fail, times: 2}", "list it under `attempts`"),
        ("say: '{{ x'", "invalid template"),
        ("say: {{ x }}", "quote a value that starts with `{{`"),
        ("say: Note: this", "quote a value that has `: ` in it"),
        ("say:\u{a0}pasted", "non-breaking space"),
        ("say: #tag", "missing value"),
        ("say: !a && b", "quote the value"),
        ("say: ! a", "quote the value"),
        ("{say: a, say: b}", "duplicate"),
        ("{say: a, blocks: [say: b]}", "`blocks` cannot be combined with"),
        ("optional: yes", "true or false"),
        ("capture: {a: '(x'}", "invalid regex \"(x\": unclosed group"),
        ("call: {name: a, arg: {}}", "did you mean `args`?"),
        ("call: {args: {}}", "`name` is missing"),
        ("call: {name: a, args: text}", "use `raw_args`"),
        ("call: {name: a, args: {b: '{{ c'}}", "invalid template"),
        ("usage: {input: 1, cache_read: 2}", "includes cached tokens"),
    ] {
        let error = get_parse_error(&format!("rules:\n  - turns:\n      - say: fine\n      - {turn}\n"));
        let first_line = error.lines().next().unwrap();
        assert!(first_line.starts_with("s.yaml:4:") && first_line.contains(expected), "{turn}\n{error}");
    }
}

#[test]
fn rule_errors_report_line_and_cause() {
    for (rule, expected) in [
        ("{name: a, turns: [say: x]}", "two rules are named `a`"),
        ("{turns: []}", "at least one turn"),
        ("{when: {promt: x}, turns: [say: x]}", "did you mean `prompt`?"),
        ("{when: {prompt: }, turns: [say: x]}", "missing value"),
        ("{when: {prompt: {regex: '['}}, turns: [say: x]}", "invalid regex"),
    ] {
        let error = get_parse_error(&format!("rules:\n  - {{name: a, turns: [say: x]}}\n  - {rule}\n"));
        let first_line = error.lines().next().unwrap();
        assert!(first_line.starts_with("s.yaml:3:") && first_line.contains(expected), "{rule}\n{error}");
    }
    assert!(get_parse_error("```yaml\nrules: []\n```\n").contains("remove the Markdown fence"));
    assert_eq!(get_parse_error(""), "s.yaml:1:1: the file is empty");
}

#[test]
fn bom_crlf_and_trailing_whitespace_are_ignored_and_utf16_is_rejected() {
    let unix_text = "rules:\n  - turns:\n      - say: |\n          one!\n          two\n      - say: three\n";
    let windows_text = format!("\u{feff}{}\r\n\r\n", unix_text.replace("three", "three  ").replace('\n', "\r\n"));
    let parse_to_debug_string = |text| format!("{:?}", yaml::parse::<Script>("s.yaml", text).unwrap());
    assert_eq!(parse_to_debug_string(&windows_text), parse_to_debug_string(unix_text));

    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, b"\xff\xfer\0").unwrap();
    assert!(Script::from_file(file.path()).unwrap_err().to_string().ends_with("save it as UTF-8"));
}

#[test]
fn settings_errors_report_line_and_cause() {
    for (setting, expected) in [
        ("chunk_sise: 1", "did you mean `chunk_size`?"),
        ("allow: [nothing]", "unknown refusal rule"),
        ("tool_arguments: '{'", "not JSON"),
        ("random_weights: success=0", "above 0"),
        ("random_weights: random=1", "cannot select"),
    ] {
        let error = yaml::parse::<Settings>("s", &format!("seed: 1\n{setting}")).unwrap_err().to_string();
        assert!(error.starts_with("s:2:") && error.contains(expected), "{error}");
    }
}

#[test]
fn published_schema_is_up_to_date() {
    let published: serde_json::Value =
        serde_json::from_str(include_str!("../../../schemas/script.schema.json")).unwrap();
    let current = schemars::schema_for!(Script).to_value();
    assert!(published == current, "run `mock schema > schemas/script.schema.json`");
}
