//! The test suites in `examples/`, run with their documented commands.

use std::path::{Path, PathBuf};
use std::process::Command;

use keyless_test_support::run_required_tool;
use serde_json::Value;

use crate::install::{prepare_node_directory, prepare_python_environment};

fn get_example_path(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../examples").join(name)
}

/// Returns a command for `program` whose `PATH` starts with the directory of `mock`, then `bin_directory`.
fn build_command(program: &str, bin_directory: &Path) -> Command {
    let mock_directory = Path::new(env!("CARGO_BIN_EXE_mock")).parent().unwrap();
    let inherited_path = std::env::var("PATH").unwrap();
    let mut command = Command::new(program);
    command.env("PATH", format!("{}:{}:{inherited_path}", mock_directory.display(), bin_directory.display()));
    command
}

#[test]
fn pytest_example_passes() {
    let virtual_environment = prepare_python_environment("pytest", &get_example_path("pytest/requirements.txt"));
    let mut command = build_command("mock", &virtual_environment.join("bin"));
    command.args(["run", "--", "pytest", "-q", "-p", "no:cacheprovider"]).env("PYTHONDONTWRITEBYTECODE", "1");
    let stdout = run_required_tool(command.current_dir(get_example_path("pytest")), "pytest");
    assert!(stdout.lines().any(|line| line.starts_with("3 passed in ")), "{stdout}");
}

#[test]
fn vitest_example_passes() {
    let file_names = ["script.yaml", "summarize.mjs", "summarize.test.mjs"];
    let directory = prepare_node_directory("vitest", &get_example_path("vitest"), &file_names);
    let mut command = build_command("npm", &directory.join("node_modules/.bin"));
    command.args(["test", "--", "--reporter=json", "--outputFile=report.json"]).current_dir(&directory);
    run_required_tool(&mut command, "npm");
    let report: Value = serde_json::from_slice(&std::fs::read(directory.join("report.json")).unwrap()).unwrap();
    assert_eq!([&report["numPassedTests"], &report["numTotalTests"]], [2, 2]);
}
