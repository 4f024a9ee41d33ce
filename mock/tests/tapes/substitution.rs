//! Substitution of live placeholder values into replayed responses.

use serde_json::json;

use crate::fixtures::*;

const OLD_ID: &str = "0b9e6a52-1c0f-4d0e-9a53-6f1d2c3b4a5e";
const NEW_ID: &str = "c3a9cd1e-906a-4398-941c-634dcc46498d";

#[test]
fn path_and_id_split_across_deltas_are_substituted_in_every_dialect() {
    let script = format!(
        r#"
rules:
  - repeat_last: true
    turns:
      - say: In /srv/old, not /srv/older, for {OLD_ID}.
        call:
          - {{name: read, args: {{path: /srv/old/a.txt, agent: {OLD_ID}}}}}
          - {{name: write, args: {{text: "x\n/srv/old/b", memory: -srv-old}}}}
"#
    );
    let build_variants = |cwd: &str, id: &str| {
        build_request("hi")
            .with_system(&format!("You are in {cwd}."))
            .with_result(&format!("started {id}"))
            .list_variants()
    };
    let project = TapeProject::new();
    project
        .record_requests(
            start_mock_upstream(&script).url(),
            &build_variants("/srv/old", OLD_ID),
            &["--value", "cwd=/srv/old"],
        )
        .assert_exit_code(0);

    let cwd = r#"/a "much" longer\path/é"#;
    let player = project.start_player(&["--value", &format!("cwd={cwd}")]);
    let expected_text = format!("In {cwd}, not /srv/older, for {NEW_ID}.");
    let expected_arguments = [
        json!({"path": format!("{cwd}/a.txt"), "agent": NEW_ID}),
        json!({"text": format!("x\n{cwd}/b"), "memory": "-a--much--longer-path--"}),
    ];
    for request in build_variants(cwd, NEW_ID) {
        let response = player.send_request(&request);
        assert_eq!(
            (response.get_text(), response.parse_call_arguments()),
            (expected_text.as_str(), expected_arguments.to_vec()),
            "{request:?}"
        );
        assert!(
            !response.body.contains(OLD_ID),
            "values must also be substituted in events that repeat the entire reply"
        );
    }
    for entry in player.fetch_journal() {
        assert_eq!(
            [&entry["reply"]["text"], &entry["reply"]["calls"][0]["input"]],
            [&json!(expected_text), &expected_arguments[0]]
        );
    }
    assert_eq!(player.stop_and_wait().assert_exit_code(0).stderr, "");
}

#[test]
fn json_escaped_path_in_arguments_is_substituted() {
    let script = r#"rules: [turns: [call: {name: read, fragments: ['{"path":"\', '/srv\/caf\u0', '0e9\/a"}']}]]"#;
    let project = TapeProject::new();
    project
        .record_requests(start_mock_upstream(script).url(), &[build_request("hi")], &["--value", "cwd=/srv/café"])
        .assert_exit_code(0);
    assert_eq!(
        project.start_player(&["--value", "cwd=/new"]).send_request(&build_request("hi")).parse_call_arguments(),
        [json!({"path": "/new/a"})]
    );
}

#[test]
fn directory_placeholders_default_to_mock_cwd_home_and_tmp() {
    let (project, upstream) = (TapeProject::new(), start_mock_upstream(ECHO_SCRIPT));
    let tape_directory = project.resolve_path("tape");
    let run_in_environment = |name: &str, arguments: &[&str]| {
        let [cwd, home, tmp] = ["work", "home", "tmp"].map(|directory| {
            std::fs::create_dir_all(project.resolve_path(name).join(directory)).unwrap();
            project.resolve_path(name).join(directory).canonicalize().unwrap()
        });
        let prompt = format!("{}/a {}/b {}/c", cwd.display(), home.display(), tmp.display());
        let mut command = project.build_mock_command(arguments);
        let process = MockProcess::start(
            command.arg("--tape").arg(&tape_directory).current_dir(cwd).env("HOME", home).env("TMPDIR", tmp),
        );
        assert_eq!(process.send_request(&build_request(&prompt)).get_text(), prompt);
        process.stop_and_wait().assert_exit_code(0);
    };
    run_in_environment("laptop", &["record", "--upstream", upstream.url()]);
    run_in_environment("continuous integration", &["replay"]);
}

#[test]
fn path_that_matches_two_placeholders_or_literal_text_still_matches() {
    let project = TapeProject::new();
    let flags = ["--value", "cwd=/home/me", "--value", "home=/home/me", "--value", "tmp=/tmp"];
    project
        .record_requests(
            start_mock_upstream(ECHO_SCRIPT).url(),
            &[build_request("in /home/me/a").with_system("Home is /home/me. Avoid /tmp.")],
            &flags,
        )
        .assert_exit_code(0);
    let player = project.start_player(&[
        "--value",
        "cwd=/ci/job",
        "--value",
        "home=/home/ci",
        "--value",
        "tmp=/var/t",
        "--repeat",
    ]);
    assert_eq!(
        player.send_request(&build_request("in /ci/job/a").with_system("Home is /home/ci. Avoid /tmp.")).get_text(),
        "in /ci/job/a"
    );
    assert_eq!(
        player.send_request(&build_request("in /home/me/a").with_system("Home is /home/me. Avoid /tmp.")).get_text(),
        "in /home/me/a",
        "the recorded paths must still match"
    );
}

#[test]
fn custom_patterns_are_stored_in_tape_and_substituted_in_requests_and_replies() {
    let project = TapeProject::new();
    project
        .record_requests(
            start_mock_upstream(ECHO_SCRIPT).url(),
            &[build_request("close T-1, then T-2")],
            &["--pattern", "ticket=T-[0-9]+"],
        )
        .assert_exit_code(0);
    let player = project.start_player(&[]);
    assert_eq!(player.send_request(&build_request("close T-7, then T-7")).status, 400);
    assert_eq!(player.send_request(&build_request("close T-2, then T-900")).get_text(), "close T-2, then T-900");
}
