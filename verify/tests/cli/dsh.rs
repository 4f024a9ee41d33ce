//! Scenarios on the real, pinned dsh harness.

use serde_json::{Value, json};

use crate::support::{JsonLinesOutput, VerifyProject, get_repository_root};

/// Creates a project whose `c.yaml` is the first YAML example in `docs/checks.md`.
fn build_docs_example() -> VerifyProject {
    let markdown = std::fs::read_to_string(get_repository_root().join("docs/checks.md")).unwrap();
    let project = VerifyProject::new();
    project.write_file("c.yaml", markdown.split_once("```yaml\n").unwrap().1.split_once("```").unwrap().0);
    project
}

#[test]
fn docs_example_passes_and_its_mutant_is_caught() {
    build_docs_example().run_verify(&["qualify", "c.yaml", "--json", "--strict"]).assert_exit_code(0).assert_outcome(
        "other-text",
        "caught",
        "",
    );
}

#[test]
fn failed_claim_reports_values_location_and_harness() {
    let project = build_docs_example();
    project.replace_in_file("c.yaml", "- say: Done.", "- say: Not done.");
    let claim = project.run_checks().assert_exit_code(1).find_result("file-is-read");
    assert_eq!(claim["values"], json!([{"expression": "turn.text", "value": "\"Not done.\""}]));
    assert_eq!([&claim["place"], &claim["harness"]], ["c.yaml:18:13", "dsh@0.2.1-rc.2"]);
}

#[test]
fn docs_example_passes_on_the_older_pin() {
    let output =
        build_docs_example().run_verify(&["c.yaml", "--json", "--harness", "dsh@0.1.5rc1"]).assert_exit_code(0);
    assert_eq!(output.find_result("file-is-read")["harness"], "dsh@0.1.5-rc.1");
}

#[test]
fn docs_example_passes_on_chat_and_responses_dialects_with_a_title_request() {
    for (api, dialect) in [("openai-completions", "chat"), ("openai-responses", "responses")] {
        let project = build_docs_example();
        let provider =
            format!("{{api: {api}, baseURL: '{{{{ mock }}}}/v1', apiKeyEnv: DEEPSEEK_API_KEY, models: [{{id: m}}]}}");
        let patch_entries = format!(
            "{{id: llm-pi-ai, config: {{providers: {{mock: {provider}}}}}}}, {{id: agent-default-model, config: {{provider: mock, model: m}}}}"
        );
        project.replace_in_file(
            "c.yaml",
            "prompt: Read",
            &format!("patches: [[{patch_entries}]]\n          prompt: --Read"),
        );
        let claims = format!(
            "- turn.requests.map(r, r.dialect) == ['{dialect}', '{dialect}'] && turn.side_requests.map(r, r.side) == ['title']"
        );
        project.replace_in_file("c.yaml", "- size(turn.tool_calls) == 1", &claims);
        project.run_checks().assert_exit_code(0);
    }
}

#[test]
fn mutant_that_only_breaks_loading_is_unviable() {
    let project = VerifyProject::new();
    project.write_file("hello.mjs", "export function apply() { console.error('hello') }");
    project.write_file(
        "c.yaml",
        "
sources: [hello.mjs]
scenarios:
  s:
    steps: [run: {id: turn, prompt: Hi, patches: [[{insert: [{id: hello, name: ./hello.mjs}]}]]}]
    claims: {greets: {says: It greets., expect: [\"'hello' in lines(turn.stderr)\"]}}
    mutants:
      syntax: {file: hello.mjs, find: 'apply()', replace: 'apply(', breaks: [greets]}
      import: {file: hello.mjs, find: export, replace: \"import './absent.mjs'; export\", breaks: [greets]}
      throw: {file: hello.mjs, find: console, replace: \"throw new Error('boom'); console\", breaks: [greets]}
      service: {file: hello.mjs, find: export, replace: \"export const inject = ['absent']; export\", breaks: [greets]}
      text: {file: hello.mjs, find: hello, replace: bye, breaks: [greets]}
",
    );
    let output = project.run_verify(&["qualify", "c.yaml", "--json"]).assert_exit_code(1);
    for (mutant, reason) in
        [("syntax", "SyntaxError"), ("import", "absent.mjs"), ("throw", "boom"), ("service", "pending")]
    {
        output.assert_outcome(mutant, "unviable", reason);
    }
    output.assert_outcome("text", "caught", "");
}

#[test]
fn plugin_template_has_a_current_ledger_and_fails_without_inject() {
    let project = VerifyProject::new();
    project.run_verify(&["init", "--plugin", "plugin"]).assert_exit_code(0);
    assert!(project.resolve_path("plugin/.github/workflows/verify.yml").is_file());
    project.run_verify(&["ledger", "plugin", "--check"]).assert_exit_code(0);
    assert!(
        project.read_file("plugin/VERIFIED.md").lines().any(|line| line.ends_with("| Executed | 2 of 2 | 2 of 2 |"))
    );
    project.replace_in_file("plugin/index.mjs", "export const inject = ['tools']", "");
    let output = project.run_verify(&["plugin", "--json"]).assert_exit_code(1);
    output.assert_outcome("protected-file-refused", "fail", "did not load");
    let stderr = output.find_result("protected-file-refused")["stderr"]["turn"].to_string();
    assert!(stderr.contains("without inject"), "{stderr}");
    // This claim's expressions are also true without the plugin.
    output.assert_outcome("other-file-written", "fail", "did not load");
    assert_eq!(output.find_result("other-file-written").get("expression"), None);
}

#[test]
fn unloaded_plugin_fails_the_scenario_unless_in_allow_unloaded() {
    let project = build_docs_example();
    let patch_entries = "patches: [[{insert: [{id: file, name: ./missing.mjs}, {id: package, name: '@me/missing'}]}]]";
    project.replace_in_file("c.yaml", "prompt: Read", &format!("{patch_entries}\n          prompt: Read"));
    project.replace_in_file("c.yaml", "    steps:", "    allow_unloaded: [file]\n    steps:");
    let reason = project.run_checks().assert_exit_code(1).find_result("file-is-read")["reason"].take();
    let reasons: Vec<_> = reason.as_str().unwrap().lines().map(|line| line.split(" (").next()).collect();
    assert_eq!(reasons, [Some("step `turn`: `package` did not load")]);
    project.replace_in_file("c.yaml", "[file]", "[file, package]");
    project.run_checks().assert_exit_code(0);
}

#[test]
fn type_checker_accepts_every_field_path_of_real_evidence() {
    /// Lists the leaf paths under `path`. Skips raw data, whose keys need not be identifiers.
    fn list_leaf_paths(path: String, value: &Value) -> Vec<String> {
        let is_raw = ["events", "header", "headers", "body", "files"].iter().any(|field| path.ends_with(field));
        match value {
            Value::Object(fields) if !is_raw => {
                fields.iter().flat_map(|(name, value)| list_leaf_paths(format!("{path}.{name}"), value)).collect()
            }
            Value::Array(items) if !is_raw => items
                .iter()
                .enumerate()
                .flat_map(|(index, item)| list_leaf_paths(format!("{path}[{index}]"), item))
                .collect(),
            _ => vec![path],
        }
    }
    let project = build_docs_example();
    let evidence_path =
        project.run_verify(&["c.yaml", "--json", "--keep"]).assert_exit_code(0).find_result("file-is-read")["evidence"]
            .take();
    let evidence: Value = serde_json::from_str(&project.read_file(evidence_path.as_str().unwrap())).unwrap();
    let leaf_paths = list_leaf_paths("turn".to_owned(), &evidence["turn"]);
    assert!(leaf_paths.contains(&"turn.requests[1].messages[2].results[0].is_error".to_owned()), "{leaf_paths:?}");
    let expressions: Vec<_> =
        leaf_paths.iter().map(|path| format!("- turn.exit == 0 || to_json({path}) == nonce")).collect();
    project.replace_in_file("c.yaml", "- size(turn.tool_calls) == 1", &expressions.join("\n          "));
    project.run_checks().assert_exit_code(0);
}
