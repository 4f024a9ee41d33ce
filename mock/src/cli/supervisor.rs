//! A process between `mock` and its command, which ends the command's process tree when `mock` is killed.
//!
//! The command stays in `mock`'s process group, so terminal input and job control work as without a supervisor. The
//! supervisor moves to its own session, so it survives a signal to that group. On Linux it adopts every orphan.

use std::ffi::OsString;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::Path;
use std::process::{Command, ExitCode, ExitStatus};
use std::sync::OnceLock;
use std::time::Duration;
use std::{env, fs, io};

use futures_util::stream::{self, Stream, StreamExt};
use keyless_config::print_diagnostic;
use rustix::process::{Pid, Signal, WaitOptions, getpid, getppid, kill_process, setsid, wait};
use tokio::signal::unix::{self, SignalKind};
use tokio::time::{sleep, timeout};

/// The exit status of a command that could not be started.
pub(super) const NOT_EXECUTABLE: u8 = 126;
const NOT_FOUND: u8 = 127;
const SIGNAL_STATUS_OFFSET: i32 = 128;
/// The first argument of a supervisor. The parent's PID, a temporary directory and the command follow.
const SUPERVISOR_FLAG: &str = "--internal-supervisor";
const PARENT_DEATH_SIGNAL: Signal = Signal::USR1;
/// Each signal for the command, and the signal with which `mock` requests it. The supervisor relays the former to
/// `mock`, so that a command that signals its parent process interrupts the run.
const REQUEST_SIGNALS: [(Signal, Signal); 3] =
    [(Signal::INT, Signal::USR2), (Signal::TERM, Signal::ALARM), (Signal::HUP, Signal::VTALARM)];
/// Applies to systems that have no parent-death signal.
const PARENT_POLL_INTERVAL: Duration = Duration::from_millis(250);
/// How long descendants may run after a signal ended the command.
const GRACE_PERIOD: Duration = Duration::from_secs(2);

/// The arguments that make this executable act as `mock`, such as the wheel's `--as-mock`.
static LAUNCHER_ARGUMENTS: OnceLock<Vec<OsString>> = OnceLock::new();

/// Runs the supervisor if `command_line` is from [`build_command`].
pub(super) fn run_if_requested(command_line: &[OsString]) -> Option<ExitCode> {
    let launcher_count = env::args_os().len().saturating_sub(command_line.len());
    LAUNCHER_ARGUMENTS.get_or_init(|| env::args_os().skip(1).take(launcher_count).collect());
    let [_, flag, parent_pid, temp_directory, program, arguments @ ..] = command_line else { return None };
    if flag != SUPERVISOR_FLAG {
        return None;
    }
    let parent = Pid::from_raw(parent_pid.to_str()?.parse::<u32>().ok()?.try_into().ok()?)?;
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    let status =
        runtime.and_then(|runtime| runtime.block_on(supervise_command(Command::new(program).args(arguments), parent)));
    if getppid() != Some(parent) && !temp_directory.is_empty() {
        // `mock` was killed before it could remove the directory.
        let _ = fs::remove_dir_all(temp_directory);
    }
    Some(ExitCode::from(status.map(get_shell_status).unwrap_or_else(|error| {
        print_diagnostic!("error: cannot run `{}`: {error}", program.display());
        if error.kind() == io::ErrorKind::NotFound { NOT_FOUND } else { NOT_EXECUTABLE }
    })))
}

/// Returns a supervisor for `command`. It removes `temp_directory` if this process is killed.
///
/// Spawn it from the main thread: Linux sends the parent-death signal when the spawning thread ends.
pub(super) fn build_command(command: &[OsString], temp_directory: Option<&Path>) -> Command {
    // `/proc/self/exe` stays valid after the file is replaced.
    let executable = Some("/proc/self/exe".into()).filter(|path: &OsString| Path::new(path).exists());
    let executable = executable.or_else(|| env::current_exe().ok().map(Into::into)).or_else(|| env::args_os().next());
    let mut supervisor = Command::new(executable.unwrap_or_default());
    supervisor.arg0("mock").args(LAUNCHER_ARGUMENTS.get().into_iter().flatten());
    supervisor.arg(SUPERVISOR_FLAG).arg(std::process::id().to_string());
    supervisor.arg(temp_directory.unwrap_or(Path::new(""))).args(command);
    supervisor
}

/// Makes `supervisor` send `signal`, which is SIGINT, SIGTERM or SIGHUP, to its command.
pub(super) fn request_signal(supervisor: Pid, signal: Signal) {
    if let Some((_, request)) = REQUEST_SIGNALS.into_iter().find(|(requested, _)| *requested == signal) {
        // It fails only if the supervisor has just exited.
        let _ = kill_process(supervisor, request);
    }
}

/// Returns the command's exit status as a shell would, given its supervisor's `status`.
pub(super) fn get_command_status(status: ExitStatus) -> u8 {
    // A request kills a supervisor that has not yet installed its handlers or started the command.
    let early_request = REQUEST_SIGNALS.into_iter().find(|(_, request)| status.signal() == Some(request.as_raw()));
    get_shell_status(early_request.map_or(status, |(signal, _)| ExitStatus::from_raw(signal.as_raw())))
}

/// Returns the exit code, or 128 plus the number of the fatal signal.
fn get_shell_status(status: ExitStatus) -> u8 {
    status.code().or(status.signal().map(|signal| SIGNAL_STATUS_OFFSET + signal)).unwrap_or(1) as u8
}

async fn supervise_command(command: &mut Command, parent: Pid) -> io::Result<ExitStatus> {
    let listen = |signal: Signal| unix::signal(SignalKind::from_raw(signal.as_raw()));
    let (mut child_exits, mut parent_death) = (listen(Signal::CHILD)?, listen(PARENT_DEATH_SIGNAL)?);
    let mut direct_signals = listen_to_signals(REQUEST_SIGNALS.map(|(signal, _)| (signal, signal)))?;
    let mut requested_signals = listen_to_signals(REQUEST_SIGNALS)?;
    set_parent_death_signals(command)?;
    let child = Pid::from_child(&command.spawn()?);
    // It fails only for a process group leader, which a supervisor never is.
    let _ = setsid();

    let mut was_signalled = false;
    let status = 'running: loop {
        if getppid() != Some(parent) {
            let _ = kill_process(child, Signal::KILL);
            kill_descendants();
            return Ok(ExitStatus::from_raw(Signal::KILL.as_raw()));
        }
        let signal = tokio::select! {
            Some(signal) = requested_signals.next() => signal,
            Some(signal) = direct_signals.next() => {
                let _ = kill_process(parent, signal);
                continue;
            }
            _ = parent_death.recv() => continue,
            () = sleep(PARENT_POLL_INTERVAL), if !cfg!(target_os = "linux") => continue,
            _ = child_exits.recv() => {
                while let Some((pid, status)) = wait(WaitOptions::NOHANG)? {
                    if pid == child {
                        break 'running ExitStatus::from_raw(status.as_raw());
                    }
                }
                continue;
            }
        };
        was_signalled = true;
        let _ = kill_process(child, signal);
    };
    // A command that exits normally may leave a daemon running, as it could without the mock.
    if was_signalled || status.signal().is_some() || getppid() != Some(parent) {
        // Ctrl-C reached the descendants too, and SIGTERM would interrupt their cleanup.
        if was_signalled || status.signal() != Some(Signal::INT.as_raw()) {
            signal_children(Signal::TERM);
        }
        let _ = timeout(GRACE_PERIOD, wait_for_children(&mut child_exits)).await;
        kill_descendants();
    }
    Ok(status)
}

/// Returns a stream that yields the first signal of a pair whenever this process receives the second.
fn listen_to_signals(pairs: [(Signal, Signal); 3]) -> io::Result<impl Stream<Item = Signal>> {
    let streams = pairs.into_iter().map(|(yielded, received)| {
        let mut listener = unix::signal(SignalKind::from_raw(received.as_raw()))?;
        Ok(stream::poll_fn(move |context| listener.poll_recv(context).map(|event| event.map(|()| yielded))))
    });
    streams.collect::<io::Result<Vec<_>>>().map(stream::select_all)
}

async fn wait_for_children(child_exits: &mut unix::Signal) {
    while let Ok(reaped) = wait(WaitOptions::NOHANG) {
        if reaped.is_none() {
            child_exits.recv().await;
        }
    }
}

#[cfg(target_os = "linux")]
fn set_parent_death_signals(command: &mut Command) -> io::Result<()> {
    use rustix::process::{set_child_subreaper, set_parent_process_death_signal};

    set_child_subreaper(Some(getpid()))?;
    set_parent_process_death_signal(Some(PARENT_DEATH_SIGNAL))?;
    // SAFETY: the closure makes one system call, and neither allocates nor locks.
    unsafe { command.pre_exec(|| Ok(set_parent_process_death_signal(Some(Signal::KILL))?)) };
    Ok(())
}

#[cfg(not(target_os = "linux"))]
fn set_parent_death_signals(_: &mut Command) -> io::Result<()> {
    Ok(())
}

/// Kills children until none that can be signalled remains. The supervisor adopts the children of each one.
fn kill_descendants() {
    while let killed_count @ 1.. = signal_children(Signal::KILL) {
        for _ in 0..killed_count {
            let _ = wait(WaitOptions::empty());
        }
    }
}

/// Sends `signal` to each child that `/proc` lists, and returns the number of signals sent.
fn signal_children(signal: Signal) -> usize {
    let parent_line = format!("\nPPid:\t{}\n", getpid().as_raw_nonzero());
    let children = fs::read_dir("/proc").into_iter().flatten().flatten().filter_map(|entry| {
        let pid = Pid::from_raw(entry.file_name().to_str()?.parse().ok()?)?;
        memchr::memmem::find(&fs::read(entry.path().join("status")).ok()?, parent_line.as_bytes()).map(|_| pid)
    });
    children.filter(|&pid| kill_process(pid, signal).is_ok()).count()
}
