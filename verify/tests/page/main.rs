//! Runs the `.test.mjs` browser tests in headless Chromium, and starts the mocks that they use.

use std::path::Path;
use std::process::Command;

use keyless_mock::tape::{Player, RecordOptions, Recorder, ReplayOptions, SaveMode, Tape};
use keyless_mock::{Mock, http_client};
use keyless_test_support::{install_node_packages, run_required_tool};
use serde_json::json;

const CONTROL_TOKEN: &str = "a token & more";

#[tokio::test(flavor = "multi_thread")]
async fn live_viewer_passes_browser_tests() {
    let default_mock = Mock::builder().start().await.unwrap();
    let authenticated_mock = Mock::builder().control_token(Some(CONTROL_TOKEN.to_owned())).start().await.unwrap();
    let tape = record_tape("List the files.\nThen sort them.").await;
    let replaying_mock = Mock::builder().replay(Player::new(tape, ReplayOptions::default())).start().await.unwrap();
    let urls = [
        ("MOCK", default_mock.url()),
        ("AUTHENTICATED_MOCK", authenticated_mock.url()),
        ("REPLAYING_MOCK", replaying_mock.url()),
    ];
    run_browser_tests(build_test_command("live.test.mjs").envs(urls).env("TOKEN", CONTROL_TOKEN));
}

#[test]
fn html_report_passes_browser_tests() {
    run_browser_tests(build_test_command("report.test.mjs").env("VERIFY", env!("CARGO_BIN_EXE_verify")));
}

/// Records a tape of one request with `prompt`, with a mock as the upstream.
async fn record_tape(prompt: &str) -> Tape {
    let (upstream, directory) = (Mock::builder().start().await.unwrap(), tempfile::tempdir().unwrap());
    let recorder = Recorder::new(RecordOptions {
        upstreams: vec![upstream.url().parse().unwrap()],
        save_mode: SaveMode::Merge,
        directory: directory.path().join("tape"),
        values: Default::default(),
        matching: Default::default(),
        client: None,
        key: None,
        pace: false,
    });
    let recorder = recorder.unwrap();
    let proxy = Mock::builder().record(recorder.clone()).start().await.unwrap();
    let request = http_client().no_proxy().build().unwrap().post(format!("{}/v1/chat/completions", proxy.url()));
    let request = request.json(&json!({"model": "m", "messages": [{"role": "user", "content": prompt}]}));
    request.send().await.unwrap().error_for_status().unwrap().bytes().await.unwrap();
    recorder.wait_for_pending_responses().await;
    recorder.save().unwrap();
    Tape::load(&directory.path().join("tape")).unwrap()
}

/// Returns a command that runs `test_file` with Node.js. Installs Playwright on first use.
fn build_test_command(test_file: &str) -> Command {
    let source_directory = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/page");
    let install_directory = Path::new(env!("CARGO_TARGET_TMPDIR")).join("page");
    install_node_packages(&install_directory, &source_directory, &["--ignore-scripts"]);
    let mut command = Command::new("node");
    command.arg("--test-reporter=spec").arg(source_directory.join(test_file));
    command.env("NODE_PATH", install_directory.join("node_modules"));
    command
}

fn run_browser_tests(command: &mut Command) {
    print!("{}", run_required_tool(command, "Node.js 26 and Chromium"));
}
