//! Runs commands and tests in a new network namespace whose only interface is loopback.

use std::ffi::OsStr;
use std::path::Path;
use std::process::{Command, Stdio};
use std::{env, fs, thread};

use snapbox::assert::DEFAULT_ACTION_ENV as SNAPSHOT_ACTION_VARIABLE;

use crate::command::run_command;

/// Set only in the re-executed test. Its value identifies the network namespace of the parent process.
const PARENT_NAMESPACE_VARIABLE: &str = "KEYLESS_TEST_PARENT_NAMESPACE";

/// Returns a command that runs `program` in a new namespace and in `home`, with only `PATH` and `HOME` set.
pub fn build_isolated_command(program: impl AsRef<OsStr>, home: &Path) -> Command {
    let mut command = build_unshare_command(program);
    command.env_clear().env("PATH", env::var_os("PATH").unwrap()).env("HOME", home);
    command.current_dir(home).stdin(Stdio::null());
    command
}

/// Re-executes the calling test in a new namespace, and calls `test` there.
///
/// The working directory, `HOME` and `TMPDIR` are one empty directory. Only `PATH` and `SNAPSHOTS` are inherited.
pub fn run_isolated(test: impl FnOnce()) {
    if is_isolated() {
        return test();
    }
    let home = tempfile::tempdir().unwrap();
    let mut command = build_isolated_command(env::current_exe().unwrap(), home.path());
    command.env("TMPDIR", home.path());
    command.envs(env::var_os(SNAPSHOT_ACTION_VARIABLE).map(|action| (SNAPSHOT_ACTION_VARIABLE, action)));
    rerun_current_test(command);
}

/// Like [`run_isolated`], but inherits the environment and working directory, and first calls `prepare` in the
/// parent process, which has network access.
pub fn run_isolated_with_environment(prepare: impl FnOnce(), test: impl FnOnce()) {
    if is_isolated() {
        return test();
    }
    prepare();
    rerun_current_test(build_unshare_command(env::current_exe().unwrap()));
}

fn build_unshare_command(program: impl AsRef<OsStr>) -> Command {
    let mut command = Command::new("unshare");
    let script = r#"PATH=$PATH:/usr/sbin:/sbin ip link set lo up && exec "$@""#;
    command.args(["--user", "--map-root-user", "--net", "sh", "-c", script, "sh"]).arg(program);
    command
}

fn rerun_current_test(mut command: Command) {
    command.args(["--exact", thread::current().name().unwrap()]).env(PARENT_NAMESPACE_VARIABLE, read_namespace_id());
    run_command(command).assert_exit_code(0).assert_stdout_contains("test result: ok. 1 passed;");
}

fn is_isolated() -> bool {
    let Ok(parent_namespace_id) = env::var(PARENT_NAMESPACE_VARIABLE) else { return false };
    assert_ne!(read_namespace_id(), parent_namespace_id, "the test is still in its parent's network namespace");
    true
}

fn read_namespace_id() -> String {
    fs::read_link("/proc/self/ns/net").expect("this test requires Linux").display().to_string()
}
