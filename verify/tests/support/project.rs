//! Temporary projects in which `verify` runs.

use std::ffi::OsStr;
use std::ops::Deref;
use std::path::Path;
use std::process::Command;

use keyless_test_support::{CommandOutput, Project, run_command};
use serde_json::json;

/// The path of the `verify` executable.
pub const VERIFY: &str = env!("CARGO_BIN_EXE_verify");

/// A driver that runs a step's `args` as a shell script.
const SHELL_DRIVER: &str = r#"
name: shell
decoder: text
program: sh
env: {MOCK: "{{ mock }}"}
modes:
  turn: {args: [-c, $args]}
  serve: {args: [-c, $args], ready: 'ready (\S+)\n', stdin: true}
"#;

/// A [`Project`] that contains the driver `shell.yaml`, and a `tmp` directory that its commands use as `TMPDIR`.
pub struct VerifyProject(Project);

impl VerifyProject {
    /// Creates a project with no check file.
    pub fn new() -> Self {
        let project = Project::new();
        project.write_file("shell.yaml", SHELL_DRIVER);
        std::fs::create_dir(project.resolve_path("tmp")).unwrap();
        Self(project)
    }

    /// Creates a project whose `c.yaml` runs `scenarios` with the shell driver.
    pub fn from_scenarios(scenarios: &str) -> Self {
        let project = Self::new();
        project.write_file("c.yaml", &format!("harness: shell.yaml\nscenarios:{scenarios}"));
        project
    }

    /// Creates a project whose `c.yaml` runs `script` as the step `turn`, with a claim `c` that expects `expression`.
    pub fn from_shell_script(script: &str, expression: &str) -> Self {
        let claim = json!({"says": "It passes.", "expect": [expression]});
        let step = json!({"run": {"id": "turn", "args": [script]}});
        Self::from_scenarios(&format!("\n  s:\n    steps: [{step}]\n    claims: {{c: {claim}}}\n"))
    }

    /// Like [`Project::build_command`], but sets `TMPDIR` and unsets `KEYLESS_NETWORK`.
    pub fn build_command(&self, program: impl AsRef<OsStr>, arguments: &[&str]) -> Command {
        let mut command = self.0.build_command(program, arguments);
        command.env("TMPDIR", self.resolve_path("tmp")).env_remove("KEYLESS_NETWORK");
        command
    }

    /// Returns a command that runs `verify` with `arguments`.
    pub fn build_verify_command(&self, arguments: &[&str]) -> Command {
        self.build_command(VERIFY, arguments)
    }

    /// Runs `verify` with `arguments`.
    pub fn run_verify(&self, arguments: &[&str]) -> CommandOutput {
        run_command(self.build_verify_command(arguments))
    }

    /// Runs `verify c.yaml --json`.
    pub fn run_checks(&self) -> CommandOutput {
        self.run_verify(&["c.yaml", "--json"])
    }
}

impl Deref for VerifyProject {
    type Target = Project;

    fn deref(&self) -> &Project {
        &self.0
    }
}

/// Returns the root directory of the Keyless repository.
pub fn get_repository_root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}
