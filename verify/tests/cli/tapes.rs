//! Steps with a `tape`, and `--record`. The upstream provider is an in-process mock.

use keyless_mock::{Mock, Settings, yaml};
use keyless_test_support::{CommandOutput, run_command, run_isolated_with_environment};
use serde_json::{Value, json};
use snapbox::str;

use crate::support::{JsonLinesOutput, VerifyProject};

const API_KEY: &str = "sk-the-users-real-key-0123456789";

/// An upstream mock that accepts only [`API_KEY`].
struct Provider {
    mock: Mock,
    _runtime: tokio::runtime::Runtime,
}

impl Provider {
    fn new(script: &str) -> Self {
        let runtime = tokio::runtime::Runtime::new().unwrap();
        let settings = Settings { api_key: Some(API_KEY.to_owned()), ..Settings::default() };
        let mock = Mock::builder().script(yaml::parse("script", script).unwrap()).settings(settings).start();
        Self { mock: runtime.block_on(mock).unwrap(), _runtime: runtime }
    }

    fn record_tapes(&self, project: &VerifyProject, arguments: &[&str]) -> CommandOutput {
        let mut command = project.build_verify_command(arguments);
        command.args(["--json", "--record", self.mock.url()]).env("KEYLESS_RECORD_KEY", API_KEY);
        run_command(command)
    }
}

/// Replays with a `TMPDIR` whose path differs from the recording's, and is longer.
fn replay_in_other_directory(project: &VerifyProject, arguments: &[&str]) -> CommandOutput {
    let temp_directory = project.resolve_path("another, and rather longer, temporary directory");
    std::fs::create_dir_all(&temp_directory).unwrap();
    let mut command = project.build_verify_command(arguments);
    command.args(["--json", "--strict"]).env("TMPDIR", temp_directory);
    run_command(command)
}

const ECHO_SCRIPT: &str = "rules: [turns: [say: 'You said {{ request.prompt }}']]";
const ECHO_SCENARIOS: &str = r#"
  request:
    files:
      body.json: '{"model": "m", "messages": [{"role": "user", "content": "{{ nonce }} in {{ workspace }} at {{ home }}"}]}'
    steps:
      - run:
          id: turn
          tape: tapes/request
          args: ['curl -s -H "Authorization: Bearer dummy" -d @body.json $MOCK/v1/chat/completions; env']
    claims:
      echoes:
        says: The reply has this run's values.
        expect:
          - turn.stdout.contains("You said " + nonce + " in " + workspace + " at " + home)
          - turn.requests[0].reply.text.startsWith("You said " + nonce + " in " + workspace + " at " + home)
      exits: {says: It exits., expect: [turn.exit == 0]}
    mutants:
      other-prompt: {file: body.json, find: ' in ', replace: ' near ', breaks: [echoes]}
  no-tape:
    steps: [run: {id: turn, args: ['true']}]
    claims: {runs: {says: It runs., expect: [turn.exit == 0]}}
"#;
const TAPE_PATH: &str = "tapes/request/tape.yaml";

#[test]
fn scenario_with_a_missing_tape_is_skipped() {
    let output = VerifyProject::from_scenarios(ECHO_SCENARIOS).run_checks().assert_exit_code(0);
    output.assert_outcome("echoes", "skip", "there is no tape in tapes/request");
    output.assert_outcome("runs", "pass", "");
}

#[test]
fn replay_substitutes_live_values_and_needs_no_provider() {
    let project = VerifyProject::from_scenarios(ECHO_SCENARIOS);
    let output = Provider::new(ECHO_SCRIPT).record_tapes(&project, &["c.yaml"]).assert_exit_code(0);
    let claims: Vec<_> =
        output.parse_records("claim").iter().map(|claim| json!([claim["id"], claim["offline"]])).collect();
    assert_eq!(claims, [json!(["c/echoes", false]), json!(["c/exits", false])], "only scenarios with a tape must run");
    replay_in_other_directory(&project, &["c.yaml"]).assert_exit_code(0).assert_outcome("echoes", "pass", "");

    let recorded_tape = project.read_file(TAPE_PATH);
    Provider::new(ECHO_SCRIPT).record_tapes(&project, &["c.yaml"]).assert_exit_code(0);
    assert_eq!(project.read_file(TAPE_PATH), recorded_tape, "only volatile values changed");
    project.run_verify(&["qualify", "c.yaml/request", "--json"]).assert_outcome("other-prompt", "caught", "");
    assert_eq!(project.read_file(TAPE_PATH), recorded_tape);
}

#[test]
fn api_key_is_sent_only_to_the_provider() {
    let project = VerifyProject::from_scenarios(ECHO_SCENARIOS);
    let provider = Provider::new(&ECHO_SCRIPT.replace("}}'", &format!("}}}} with {API_KEY}'")));
    let output = provider.record_tapes(&project, &["c.yaml", "--keep"]).assert_exit_code(0);
    assert_eq!(provider.mock.journal().requests[0].status, Some(200));
    let evidence = std::fs::read_to_string(output.find_result("echoes")["evidence"].as_str().unwrap()).unwrap();
    for text in [&evidence, &project.read_file(TAPE_PATH)] {
        assert!(text.contains("with [redacted]"), "the key in the provider's reply must be redacted");
    }
    for text in [evidence, project.read_file(TAPE_PATH), output.stdout, output.stderr] {
        assert!(!text.contains(API_KEY), "{text}");
    }
}

#[test]
fn tape_is_saved_only_if_all_claims_of_its_scenario_pass() {
    let project = VerifyProject::from_scenarios(ECHO_SCENARIOS);
    let mismatching_provider = Provider::new("rules: [turns: [say: Something else.]]");
    mismatching_provider
        .record_tapes(&project, &["c.yaml/exits"])
        .assert_exit_code(1)
        .assert_outcome("echoes", "fail", "");
    assert!(!project.resolve_path("tapes").exists());

    Provider::new(ECHO_SCRIPT).record_tapes(&project, &["c.yaml"]).assert_exit_code(0);
    let recorded_tape = project.read_file(TAPE_PATH);
    mismatching_provider.record_tapes(&project, &["c.yaml"]).assert_exit_code(1);
    assert_eq!(project.read_file(TAPE_PATH), recorded_tape);
}

#[test]
fn miss_or_unused_entry_fails_the_scenario_unless_a_pattern_matches() {
    let project =
        VerifyProject::from_scenarios(&ECHO_SCENARIOS.replace("at {{ home }}\"", "at {{ home }}, build 17\""));
    Provider::new(ECHO_SCRIPT).record_tapes(&project, &["c.yaml"]).assert_exit_code(0);
    project.replace_in_file("c.yaml", "build 17", "build 18");
    let output = project.run_checks().assert_exit_code(1);
    output.assert_outcome(
        "exits",
        "fail",
        "messages[0] (user text) differs\n  - <nonce> in <cwd> at <home>, build 17\n",
    );
    output.assert_outcome("exits", "fail", "no request used the tape's entry `nonce-in-cwd-at/1`");

    project.replace_in_file(
        "c.yaml",
        "tape: tapes/request",
        "tape: tapes/request\n          matching: {patterns: ['build=build [0-9]+']}",
    );
    project.run_checks().assert_exit_code(0);
}

#[test]
fn record_rejects_invalid_options_and_unsafe_tape_directories() {
    let (project, provider) = (VerifyProject::from_scenarios(ECHO_SCENARIOS), Provider::new(ECHO_SCRIPT));
    let mut command_without_key = project.build_verify_command(&["c.yaml", "--record", provider.mock.url()]);
    command_without_key.env_remove("KEYLESS_RECORD_KEY");
    run_command(command_without_key).assert_exit_code(2).assert_stderr_matches(str![[r#"
error: --record requires the provider's API key in KEYLESS_RECORD_KEY; use any value if it needs none

"#]]);
    provider.record_tapes(&project, &["c.yaml/runs"]).assert_exit_code(2).assert_stderr_matches(str![[r#"
error: there is nothing to record: no step of the targets has a `tape`

"#]]);
    provider.record_tapes(&project, &["c.yaml", "--network", "loopback"]).assert_exit_code(2).assert_stderr_matches(
        str![[r#"
error: --record requires network access, so it conflicts with --network loopback

"#]],
    );

    project.write_file("tapes/request/unrelated.txt", "user data");
    provider.record_tapes(&project, &["c.yaml"]).assert_exit_code(3).assert_outcome("echoes", "error", "is not a tape");
    std::fs::remove_dir_all(project.resolve_path("tapes")).unwrap();
    std::os::unix::fs::symlink(project.root.parent().unwrap(), project.resolve_path("tapes")).unwrap();
    provider.record_tapes(&project, &["c.yaml"]).assert_exit_code(3).assert_outcome("echoes", "error", "is outside");
    assert_eq!(provider.mock.journal().requests.len(), 0);
}

#[test]
fn dsh_tape_with_file_reads_and_a_subagent_replays_in_another_directory() {
    let project = VerifyProject::new();
    project.write_file(
        "c.yaml",
        r#"
scenarios:
  delegates:
    files: {notes.txt: "{{ nonce }}", more.txt: "more {{ nonce }}"}
    steps: [run: {id: turn, prompt: PARENT-TASK, tape: tape}]
    claims:
      works:
        says: Both agents read their files, and the parent names its child.
        expect:
          - turn.exit == 0 && size(turn.sessions) == 2 && turn.tool_calls[0].result.contains(nonce)
          - turn.text == turn.sessions[1].id + " read more " + nonce
"#,
    );
    let script = r#"
rules:
  - when: {prompt: CHILD-TASK}
    turns:
      - capture: {cwd: 'working directory: "([^"]+)"'}
        call: {name: read, args: {file_path: "{{ cwd }}/more.txt"}}
      - {capture: {line: '1: (more \w+)'}, say: "read {{ line }}"}
  - when: {prompt: PARENT-TASK}
    turns:
      - capture: {cwd: 'working directory: "([^"]+)"'}
        call: {name: read, args: {file_path: "{{ cwd }}/notes.txt"}}
      - call: {name: subagent, args: {description: audit, prompt: CHILD-TASK}}
      - say: Waiting.
      - capture: {child: 'started subagent (\S+)', report: 'read more \w+'}
        say: "{{ child }} {{ report }}"
"#;
    Provider::new(script).record_tapes(&project, &["c.yaml"]).assert_exit_code(0);
    replay_in_other_directory(&project, &["c.yaml"]).assert_exit_code(0);

    project.replace_in_file("c.yaml", "\"more {{", "\"less {{");
    let output = replay_in_other_directory(&project, &["c.yaml"]).assert_exit_code(1);
    let expected_reason =
        "(nearest entry `child-task/2`): messages[2] (tool result) differs\n  - 1: more <nonce>\n  + 1: less <nonce>";
    output.assert_outcome("works", "fail", expected_reason);
}

#[test]
fn replay_preserves_parent_and_subagent_order() {
    let project = VerifyProject::new();
    project.write_file(
        "c.yaml",
        r#"
scenarios:
  overlaps:
    files: {notes.txt: "{{ nonce }}"}
    steps: [run: {id: turn, prompt: PARENT-TASK, tape: tape}]
    claims:
      works:
        says: The child's result first appears in the parent's seventh request.
        let:
          has_result: turn.requests.filter(r, r.session == turn.session).map(r, r.messages.exists(m, m.text.contains("Audited.")))
        expect:
          - turn.exit == 0 && turn.text == "Done."
          - has_result == [false, false, false, false, false, false, true, true]
"#,
    );
    // The child finishes while the provider delays the parent's sixth reply.
    let script = r#"
rules:
  - when: {prompt: CHILD-TASK}
    turns: [{hold: parent-busy, signal: child-requested, say: Audited.}]
  - when: {prompt: PARENT-TASK}
    turns:
      - call: {name: subagent, args: {description: audit, prompt: CHILD-TASK}}
      - &read {call: {name: read, args: {file_path: notes.txt}}}
      - call: {name: read, args: {file_path: notes.txt, limit: 2}}
      - call: {name: read, args: {file_path: notes.txt, limit: 3}}
      - call: {name: read, args: {file_path: notes.txt, limit: 4}}
      - {<<: *read, hold: child-requested, signal: parent-busy, pace: {first_token_ms: 2000}}
      - call: {name: read, args: {file_path: notes.txt, limit: 5}}
      - say: Done.
"#;
    Provider::new(script).record_tapes(&project, &["c.yaml"]).assert_exit_code(0);
    replay_in_other_directory(&project, &["c.yaml"]).assert_exit_code(0).assert_outcome("works", "pass", "");
}

const COPY_CHECK_FILE: &str = r#"
scenarios:
  shell:
    files: {notes.txt: "{{ nonce }}"}
    steps:
      - exec:
          id: git
          command: [sh, -c, 'git init -qb "b$$" && git add . && git -c user.name=a -c user.email=a@b commit -qm "c$$"']
      - run:
          id: turn
          prompt: Copy the notes.
          env: {TZ: Etc/GMT+12}
          tape: tapes/{{ harness.name }}
    claims:
      copies:
        says: A command with the workspace's absolute path runs in this run's workspace.
        expect:
          - git.exit == 0 && turn.exit == 0 && turn.files["copy.txt"] == nonce
          - turn.text == "It says " + nonce
"#;
const COPY_SCRIPT: &str = r#"
rules:
  - turns:
      - shell: pwd
      - capture: {cwd: '(/[^\n"\\]+/workspace)'}
        shell: cp '{{ cwd }}/notes.txt' '{{ cwd }}/copy.txt' && echo "<$PWD>" && cat copy.txt
      - capture: {notes: '>(?:\n|\\n)(\w+)'}
        say: It says {{ notes }}
"#;

/// Installs `harness`, then runs the provider, `verify` and the harness in one loopback-only network namespace.
fn run_isolated_replay_test(harness: &str) {
    let install_harness = || {
        VerifyProject::new().run_verify(&["install", harness]).assert_exit_code(0);
    };
    run_isolated_with_environment(install_harness, || assert_tapes_replay(harness));
}

/// Records and replays a shell command on `harness`, and a subagent if it supports them.
fn assert_tapes_replay(harness: &str) {
    let project = VerifyProject::new();
    project.write_file("c.yaml", COPY_CHECK_FILE);
    Provider::new(COPY_SCRIPT).record_tapes(&project, &["c.yaml", "--harness", harness]).assert_exit_code(0);
    // The two time zones are 26 hours apart, so their dates always differ.
    project.replace_in_file("c.yaml", "GMT+12", "GMT-14");
    replay_in_other_directory(&project, &["c.yaml", "--harness", harness])
        .assert_exit_code(0)
        .assert_outcome("copies", "pass", "");

    if harness != "pi" {
        let mut check_file: Value = yaml::parse("subagents", include_str!("../harnesses/subagents.yaml")).unwrap();
        let step = check_file["scenarios"]["delegates"]["steps"][0]["run"].as_object_mut().unwrap();
        let provider = Provider::new(&step.remove("script").unwrap().to_string());
        step.insert("tape".to_owned(), "tapes/subagent".into());
        project.write_file("subagents.yaml", &check_file.to_string());
        provider.record_tapes(&project, &["subagents.yaml", "--harness", harness]).assert_exit_code(0);
        replay_in_other_directory(&project, &["subagents.yaml", "--harness", harness])
            .assert_exit_code(0)
            .assert_outcome("child", "pass", "");
    }
}

/// Defines one record-and-replay test per harness.
macro_rules! define_replay_tests {
    ($($test:ident: $harness:literal,)+) => {
        $(#[test]
        fn $test() {
            run_isolated_replay_test($harness);
        })+
    };
}

define_replay_tests! {
    dsh_tape_replays_in_another_directory: "dsh",
    codex_tape_replays_in_another_directory: "codex",
    claude_code_tape_replays_in_another_directory: "claude-code",
    opencode_tape_replays_in_another_directory: "opencode",
    pi_tape_replays_in_another_directory: "pi",
    gemini_tape_replays_in_another_directory: "gemini",
}
