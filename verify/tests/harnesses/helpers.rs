//! Runs check files on real harnesses and inspects the files that they write.

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use keyless_test_support::CommandOutput;
use serde_json::Value;

use crate::support::{JsonLinesOutput, VerifyProject};

/// Runs `target` on `harness` in a loopback-only network namespace, and keeps the scratch directories.
pub fn run_on_harness(project: &VerifyProject, harness: &str, target: &str) -> CommandOutput {
    let options = ["--network", "loopback", "--strict", "--json", "--keep", "--jobs", "1"];
    project.run_verify(&[&[target, "--harness", harness], &options[..]].concat())
}

/// Returns the home directory and the evidence of the scenario of `claim`.
pub fn read_scenario_artifacts(output: &CommandOutput, claim: &str) -> (PathBuf, Value) {
    let path = PathBuf::from(output.find_result(claim)["evidence"].as_str().unwrap());
    (path.with_file_name("home"), serde_json::from_slice(&std::fs::read(&path).unwrap()).unwrap())
}

/// Runs `verify show` on `path` with `options`.
pub fn run_show(project: &VerifyProject, path: impl AsRef<Path>, options: &[&str]) -> CommandOutput {
    project.run_verify(&[&["show", path.as_ref().to_str().unwrap()], options].concat())
}

/// Returns every path under `directory` with its modification time.
pub fn list_modification_times(directory: &Path) -> Vec<(PathBuf, SystemTime)> {
    let entries = walkdir::WalkDir::new(directory).sort_by_file_name().into_iter().map(Result::unwrap);
    entries.map(|entry| (entry.path().to_owned(), entry.metadata().unwrap().modified().unwrap())).collect()
}
