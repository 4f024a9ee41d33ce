//! Recording from aimock, an independent implementation of the provider APIs.

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Command, Stdio};

use keyless_test_support::install_node_packages;
use serde_json::json;
use snapbox::str;

use crate::fixtures::*;

/// A running aimock server, which is killed on drop.
struct AimockProcess(Child);

impl Drop for AimockProcess {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

#[test]
fn aimock_recording_replays_with_different_cwd_in_every_dialect() {
    let project = TapeProject::new();
    let fixtures = json!({"fixtures": [
        {"match": {"hasToolResult": true}, "response": {"content": "Read /srv/old/notes.txt."}},
        {"match": {}, "response": {"toolCalls": [{"name": "read", "arguments": r#"{"path":"/srv/old/notes.txt"}"#}]}},
    ]});
    project.write_file("fixtures.json", &fixtures.to_string());
    let install_directory = Path::new(env!("CARGO_TARGET_TMPDIR")).join("sdk-aimock");
    install_node_packages(&install_directory, &Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/tapes/aimock"), &[]);
    let mut command = Command::new("node");
    command.arg(install_directory.join("node_modules/@copilotkit/aimock/dist/cli.js"));
    command.args(["-h", "127.0.0.1", "-p", "0", "-c", "4", "-f"]).arg(project.resolve_path("fixtures.json"));
    let mut aimock = AimockProcess(command.stdout(Stdio::piped()).spawn().unwrap());
    let mut lines = BufReader::new(aimock.0.stdout.take().unwrap()).lines();
    let url = lines.find_map(|line| Some(line.unwrap().split_once("listening on ")?.1.to_owned())).unwrap();

    let build_notes_request = |cwd: &str| build_request(&format!("Read the notes in {cwd}."));
    let recorded_requests = [
        build_notes_request("/srv/old").list_variants(),
        build_notes_request("/srv/old").with_result("hello").list_variants(),
    ]
    .concat();
    project
        .record_requests(&url, &recorded_requests, &["--value", "cwd=/srv/old"])
        .assert_exit_code(0)
        .assert_stderr_matches(str![[r#"
mock: tape: saved, 16 entries

"#]]);
    drop(aimock);

    let player = project.start_player(&["--value", "cwd=/a/longer/path"]);
    for request in build_notes_request("/a/longer/path").list_variants() {
        assert_eq!(
            player.send_request(&request).parse_call_arguments(),
            [json!({"path": "/a/longer/path/notes.txt"})],
            "{request:?}"
        );
        assert_eq!(player.send_request(&request.with_result("hello")).get_text(), "Read /a/longer/path/notes.txt.");
    }
    assert_eq!(player.stop_and_wait().assert_exit_code(0).stderr, "");
}
