//! Runs child processes and asserts on their output.

use std::process::{Child, Command, Output};
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process};
use snapbox::IntoData;

const COMMAND_TIMEOUT: Duration = Duration::from_secs(600);

/// The exit code and output of a process that has exited.
#[derive(Debug)]
pub struct CommandOutput {
    /// `None` if a signal terminated the process.
    pub exit_code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl From<Output> for CommandOutput {
    fn from(output: Output) -> Self {
        let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Self { exit_code: output.status.code(), stdout, stderr }
    }
}

impl CommandOutput {
    /// Asserts that the process exited with the code `expected`.
    #[track_caller]
    pub fn assert_exit_code(self, expected: i32) -> Self {
        assert_eq!(self.exit_code, Some(expected), "\n--- stdout\n{}\n--- stderr\n{}", self.stdout, self.stderr);
        self
    }

    /// Asserts that stdout contains the substring `expected`.
    #[track_caller]
    pub fn assert_stdout_contains(self, expected: &str) -> Self {
        assert!(self.stdout.contains(expected), "stdout does not contain {expected:?}:\n{}", self.stdout);
        self
    }

    /// Asserts that stderr contains the substring `expected`.
    #[track_caller]
    pub fn assert_stderr_contains(self, expected: &str) -> Self {
        assert!(self.stderr.contains(expected), "stderr does not contain {expected:?}:\n{}", self.stderr);
        self
    }

    /// Compares all of stdout with `expected`, using [`assert_snapshot`].
    #[track_caller]
    pub fn assert_stdout_matches(self, expected: impl IntoData) -> Self {
        assert_snapshot(&self.stdout, expected);
        self
    }

    /// Compares all of stderr with `expected`, using [`assert_snapshot`].
    #[track_caller]
    pub fn assert_stderr_matches(self, expected: impl IntoData) -> Self {
        assert_snapshot(&self.stderr, expected);
        self
    }
}

/// Asserts that `actual` matches `expected`, in which `[..]` matches any text within a line and `...` any lines.
///
/// `SNAPSHOTS=overwrite` updates a `snapbox::str!` argument. Unlike `snapbox::assert_data_eq!`, this function does
/// not convert backslashes to slashes.
#[track_caller]
pub fn assert_snapshot(actual: &str, expected: impl IntoData) {
    snapbox::Assert::new().action_env(snapbox::assert::DEFAULT_ACTION_ENV).normalize_paths(false).eq(actual, expected);
}

/// Runs `command` with an empty stdin, and kills it if it has not exited after ten minutes.
#[track_caller]
pub fn run_command(command: Command) -> CommandOutput {
    let mut command = assert_cmd::Command::from_std(command);
    match command.timeout(COMMAND_TIMEOUT).output() {
        Ok(output) => output.into(),
        Err(error) => panic!("cannot run {:?}: {error}", command.get_program()),
    }
}

/// Runs an external tool that must succeed, and returns its stdout. The panic message names `requirement`.
pub fn run_required_tool(command: &mut Command, requirement: &str) -> String {
    let output =
        command.output().unwrap_or_else(|error| panic!("this test requires {requirement}: {command:?}: {error}"));
    let [stdout, stderr] = [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
    assert!(output.status.success(), "{command:?} failed (it requires {requirement}):\n{stdout}{stderr}");
    stdout.into_owned()
}

/// Sends `signal` to `child`.
pub fn send_signal(child: &Child, signal: Signal) {
    kill_process(Pid::from_child(child), signal).unwrap();
}
