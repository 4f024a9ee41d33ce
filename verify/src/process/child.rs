//! Starts a supervised process and captures its output.

use std::ffi::OsString;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::PathBuf;
use std::process::Stdio;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use indexmap::IndexMap;
use rustix::process::{Pid, Signal, kill_process};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWriteExt};
use tokio::process::{Child, ChildStdin};
use tokio::sync::{mpsc, watch};

use super::self_command::build_self_command;
use super::signal::StopSignal;
use super::supervisor::{KILL_TREE, SUPERVISOR_NAME, get_signal_file};

const MAX_OUTPUT_BYTES: usize = 32 << 20;
/// Bounds the wait for EOF, because a process that escaped the supervisor may keep the pipes open.
const PIPE_DRAIN_TIMEOUT: Duration = Duration::from_secs(2);

const POLL_INTERVAL: Duration = Duration::from_millis(2);

/// The command and environment of a process.
pub struct ProcessSpec {
    pub program: PathBuf,
    pub args: Vec<String>,
    /// The complete environment; nothing is inherited.
    pub env: IndexMap<String, OsString>,
    pub cwd: PathBuf,
    pub keep_stdin: bool,
    pub pid_file: PathBuf,
}

/// The output and exit code of a process so far.
#[derive(Default)]
pub struct ProcessOutput {
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
    /// Set once the process tree has exited and its output has been read.
    pub exit: Option<i32>,
    exceeded_output_limit: bool,
}

/// A handle to a supervised process. Dropping it kills the process tree.
pub struct Process {
    output: watch::Receiver<ProcessOutput>,
    signal_sender: mpsc::UnboundedSender<Signal>,
    stdin: Option<ChildStdin>,
    pid_file: PathBuf,
}

impl Process {
    /// Starts the process under a supervisor.
    pub fn spawn(spec: ProcessSpec) -> Result<Self> {
        let mut command = build_self_command(SUPERVISOR_NAME)?;
        command.arg(std::process::id().to_string()).arg(&spec.pid_file).arg(&spec.program).args(&spec.args);
        // A separate process group does not receive the terminal's SIGINT, so only the runner initiates shutdown.
        command.env_clear().envs(&spec.env).current_dir(&spec.cwd).process_group(0);
        command.stdin(if spec.keep_stdin { Stdio::piped() } else { Stdio::null() });
        command.stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = tokio::process::Command::from(command)
            .spawn()
            .with_context(|| format!("cannot start {}", spec.program.display()))?;

        let stdin = child.stdin.take();
        let (output_sender, output) = watch::channel(ProcessOutput::default());
        let (signal_sender, signal_receiver) = mpsc::unbounded_channel();
        tokio::spawn(monitor_child(child, output_sender, signal_receiver));
        Ok(Self { output, signal_sender, stdin, pid_file: spec.pid_file })
    }

    /// Borrows the output so far. Capturing is blocked until the borrow is dropped.
    pub fn borrow_output(&self) -> watch::Ref<'_, ProcessOutput> {
        self.output.borrow()
    }

    /// Returns the program's pid, or `None` if it has not started.
    pub fn read_pid(&self) -> Option<u32> {
        std::fs::read_to_string(&self.pid_file).ok()?.parse().ok()
    }

    /// Returns the number of the signal that killed the program, if one did.
    pub fn get_fatal_signal(&self) -> Option<i32> {
        std::fs::read_to_string(get_signal_file(&self.pid_file)).ok()?.parse().ok()
    }

    /// Polls `is_done` until it is true or the process has exited.
    pub async fn poll_until(&self, is_done: impl Fn() -> bool) {
        while !is_done() && self.borrow_output().exit.is_none() {
            tokio::time::sleep(POLL_INTERVAL).await;
        }
    }

    /// Waits until `find` returns a value. Returns `None` if the process exits first.
    pub async fn wait_until<T>(&self, mut find: impl FnMut(&ProcessOutput) -> Option<T>) -> Option<T> {
        let mut value = None;
        let is_done = |output: &ProcessOutput| {
            value = find(output);
            value.is_some() || output.exit.is_some()
        };
        drop(self.output.clone().wait_for(is_done).await);
        value
    }

    /// Waits until the process tree has exited.
    pub async fn wait_for_exit(&self) {
        self.wait_until(|output| output.exit).await;
    }

    /// Sends `signal` to the program. `Kill` also kills its descendants.
    pub fn send_signal(&self, signal: StopSignal) {
        let _ = self.signal_sender.send(match signal {
            StopSignal::Term => Signal::TERM,
            StopSignal::Int => Signal::INT,
            StopSignal::Kill => KILL_TREE,
        });
    }

    /// Writes `line` and a line feed to the process's stdin.
    pub async fn send_line(&mut self, line: &str) -> Result<()> {
        let stdin = self.stdin.as_mut().context("the step's mode does not set `stdin: true`")?;
        stdin.write_all(format!("{line}\n").as_bytes()).await.context("cannot write to the process's stdin")
    }

    /// Returns an error if the process was killed for exceeding the output limit.
    pub fn check_output_limit(&self) -> Result<()> {
        ensure!(
            !self.borrow_output().exceeded_output_limit,
            "the process was killed because its output exceeded {} MiB",
            MAX_OUTPUT_BYTES >> 20
        );
        Ok(())
    }
}

/// Captures output and forwards signals until `child` exits. Only this task signals it, so its pid cannot be stale.
async fn monitor_child(
    mut child: Child,
    output_sender: watch::Sender<ProcessOutput>,
    mut signal_receiver: mpsc::UnboundedReceiver<Signal>,
) {
    let stdout = capture_pipe(child.stdout.take(), &output_sender, |output| &mut output.stdout);
    let stderr = capture_pipe(child.stderr.take(), &output_sender, |output| &mut output.stderr);
    let mut capture = std::pin::pin!(futures_util::future::try_join(stdout, stderr));
    let (mut is_reading, mut has_handle) = (true, true);
    let status = loop {
        let signal = tokio::select! {
            status = child.wait() => break status.ok(),
            request = signal_receiver.recv(), if has_handle => {
                has_handle = request.is_some();
                request.unwrap_or(KILL_TREE)
            }
            result = &mut capture, if is_reading => {
                is_reading = false;
                if result.is_ok() { continue } else { KILL_TREE }
            }
        };
        if let Some(pid) = child.id().and_then(|id| Pid::from_raw(id as i32)) {
            let _ = kill_process(pid, signal);
        }
    };
    if is_reading {
        let _ = tokio::time::timeout(PIPE_DRAIN_TIMEOUT, capture).await;
    }
    let exit = status.and_then(|status| status.code().or(status.signal().map(|number| 128 + number)));
    output_sender.send_modify(|output| output.exit = Some(exit.unwrap_or(-1)));
}

struct OutputLimitExceeded;

async fn capture_pipe(
    pipe: Option<impl AsyncRead + Unpin>,
    output_sender: &watch::Sender<ProcessOutput>,
    select_buffer: fn(&mut ProcessOutput) -> &mut Vec<u8>,
) -> Result<(), OutputLimitExceeded> {
    let Some(mut pipe) = pipe else { return Ok(()) };
    let mut chunk = vec![0; 64 << 10];
    while let Ok(length @ 1..) = pipe.read(&mut chunk).await {
        output_sender.send_modify(|output| {
            select_buffer(output).extend_from_slice(&chunk[..length]);
            output.exceeded_output_limit |= select_buffer(output).len() > MAX_OUTPUT_BYTES;
        });
        if output_sender.borrow().exceeded_output_limit {
            return Err(OutputLimitExceeded);
        }
    }
    Ok(())
}
