//! Runs the user's command against the mock.

use std::ffi::OsString;
use std::io;

use keyless_config::print_diagnostic;
use rustix::process::{Pid, Signal, getpgrp};
use tokio::process::Command;
use tokio::signal::unix::{self, SignalKind, signal};

use super::environment::Environment;
use super::supervisor;

/// Listens for the signals that request termination.
pub(super) struct TerminationSignals {
    interrupt: unix::Signal,
    terminate: unix::Signal,
    hangup: Option<unix::Signal>,
    pub was_received: bool,
}

impl TerminationSignals {
    /// Handles SIGINT and SIGTERM, and SIGHUP if `handles_hangup`. A standalone server must not, so that `nohup` works.
    pub fn listen(handles_hangup: bool) -> io::Result<Self> {
        Ok(Self {
            interrupt: signal(SignalKind::interrupt())?,
            terminate: signal(SignalKind::terminate())?,
            hangup: handles_hangup.then(|| signal(SignalKind::hangup())).transpose()?,
            was_received: false,
        })
    }

    /// Waits for the next signal.
    pub async fn receive_signal(&mut self) -> Signal {
        let signal = tokio::select! {
            _ = self.interrupt.recv() => Signal::INT,
            _ = self.terminate.recv() => Signal::TERM,
            Some(()) = async { self.hangup.as_mut()?.recv().await } => Signal::HUP,
        };
        self.was_received = true;
        signal
    }
}

/// Runs `command` under a supervisor, and returns its exit status as a shell would.
pub(super) async fn run_command(
    command: &[OsString],
    environment: &Environment,
    signals: &mut TerminationSignals,
) -> u8 {
    let mut supervisor = supervisor::build_command(command, environment.get_temp_directory());
    environment.apply_to(&mut supervisor);
    let status = async {
        let mut child = Command::from(supervisor).spawn()?;
        loop {
            tokio::select! {
                status = child.wait() => return status,
                signal = signals.receive_signal() => forward_signal(signal, child.id()),
            }
        }
    };
    status.await.map(supervisor::get_command_status).unwrap_or_else(|error| {
        print_diagnostic!("error: cannot start the supervisor of `{}`: {error}", command[0].display());
        supervisor::NOT_EXECUTABLE
    })
}

fn forward_signal(signal: Signal, child_pid: Option<u32>) {
    // The terminal sends SIGINT to the child too, and a second one would interrupt its cleanup.
    let is_in_foreground = || rustix::termios::tcgetpgrp(io::stdin()).is_ok_and(|group| group == getpgrp());
    if signal == Signal::INT && is_in_foreground() {
        return;
    }
    if let Some(pid) = child_pid.and_then(|id| Pid::from_raw(id as i32)) {
        supervisor::request_signal(pid, signal);
    }
}
