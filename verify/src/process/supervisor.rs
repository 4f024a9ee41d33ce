//! The process between `verify` and a harness, which kills the harness's process tree.
//!
//! A process group is insufficient: children leave it with `setsid`, and `verify` cannot signal it after SIGKILL. On
//! Linux the supervisor is a subreaper, and receives a signal when its parent exits.

use std::ffi::OsString;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use anyhow::{Context, Result};
use keyless_config::print_diagnostic;
use rustix::process::{Pid, Signal, WaitOptions, getpid, getppid, kill_process, kill_process_group, wait};
use tokio::signal::unix::{SignalKind, signal};

use super::procfs::list_processes;

/// The `argv[0]` of a supervisor, by which `check-kit` detects leaked ones.
pub const SUPERVISOR_NAME: &str = "keyless-supervisor";

/// The signal that makes a supervisor kill all its descendants.
pub const KILL_TREE: Signal = Signal::USR1;

const SPAWN_FAILURE_EXIT_CODE: u8 = 127;

/// Runs the supervisor. `arguments` are the parent's pid, the path of the child's pid file, and the command.
pub fn main(arguments: impl Iterator<Item = OsString>) -> ExitCode {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_io().build();
    let status = runtime.map_err(Into::into).and_then(|runtime| runtime.block_on(supervise_child(arguments)));
    ExitCode::from(status.unwrap_or_else(|error| {
        print_diagnostic!("{error:#}");
        SPAWN_FAILURE_EXIT_CODE
    }))
}

/// Returns the file in which the supervisor records the signal that killed its child.
pub fn get_signal_file(pid_file: &Path) -> PathBuf {
    pid_file.with_extension("signal")
}

async fn supervise_child(mut arguments: impl Iterator<Item = OsString>) -> Result<u8> {
    let mut next_argument = || arguments.next().context("too few arguments");
    let (parent_pid, pid_file, program) = (next_argument()?, next_argument()?, next_argument()?);
    let create_listener = |kind: Signal| signal(SignalKind::from_raw(kind.as_raw()));
    let (mut child_exit, mut kill_tree) = (create_listener(Signal::CHILD)?, create_listener(KILL_TREE)?);
    let (mut terminate, mut interrupt) = (create_listener(Signal::TERM)?, create_listener(Signal::INT)?);

    let mut command = Command::new(&program);
    command.args(arguments).process_group(0);
    set_parent_death_signals(&mut command)?;
    anyhow::ensure!(parent_pid == *Pid::as_raw(getppid()).to_string(), "the parent process has already exited");
    let child = Pid::from_child(&command.spawn().with_context(|| format!("cannot start {}", program.display()))?);
    // The child must be supervised even if this write fails; `verify` detects the missing file.
    let _ = std::fs::write(&pid_file, child.as_raw_nonzero().to_string());

    let status = 'running: loop {
        let forwarded_signal = tokio::select! {
            _ = terminate.recv() => Signal::TERM,
            _ = interrupt.recv() => Signal::INT,
            _ = kill_tree.recv() => Signal::KILL,
            _ = child_exit.recv() => {
                while let Some((pid, status)) = wait(WaitOptions::NOHANG)? {
                    if pid == child {
                        break 'running std::process::ExitStatus::from_raw(status.as_raw());
                    }
                }
                continue;
            }
        };
        let _ = kill_process(child, forwarded_signal);
    };
    kill_descendants(child);
    if let Some(number) = status.signal() {
        // The exit code cannot distinguish a signal from `exit(128 + number)`.
        let _ = std::fs::write(get_signal_file(pid_file.as_ref()), number.to_string());
    }
    Ok(status.code().or(status.signal().map(|number| 128 + number)).unwrap_or_default() as u8)
}

#[cfg(target_os = "linux")]
fn set_parent_death_signals(command: &mut Command) -> Result<()> {
    use rustix::process::{set_child_subreaper, set_parent_process_death_signal};
    set_child_subreaper(Some(getpid()))?;
    set_parent_process_death_signal(Some(KILL_TREE))?;
    // SAFETY: the closure makes one system call, and neither allocates nor locks.
    unsafe { command.pre_exec(|| Ok(set_parent_process_death_signal(Some(Signal::KILL))?)) };
    Ok(())
}

#[cfg(not(target_os = "linux"))]
fn set_parent_death_signals(_: &mut Command) -> Result<()> {
    Ok(())
}

/// Kills and reaps children until none remain. The children of a killed process are reparented to this one.
fn kill_descendants(group: Pid) {
    let _ = kill_process_group(group, Signal::KILL);
    while let Ok(reaped) = wait(WaitOptions::NOHANG) {
        if reaped.is_none() {
            for child in iter_children() {
                let _ = kill_process(child, Signal::KILL);
            }
            let _ = wait(WaitOptions::empty());
        }
    }
}

fn iter_children() -> impl Iterator<Item = Pid> {
    let parent_line = format!("\nPPid:\t{}\n", getpid().as_raw_nonzero());
    let is_child = move |status: Vec<u8>| memchr::memmem::find(&status, parent_line.as_bytes()).is_some();
    list_processes()
        .filter(move |(_, directory)| std::fs::read(directory.join("status")).is_ok_and(&is_child))
        .map(|(pid, _)| pid)
}
