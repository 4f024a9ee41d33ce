//! A server under test.

use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use rustix::process::{Pid, Signal, kill_process};

use crate::context::BenchContext;
use crate::process::{self, ChildGuard, TIMEOUT};
use crate::workload::{DELTA_CHARACTERS, REPLY};

const CONNECT_RETRY_INTERVAL: Duration = Duration::from_micros(100);

/// A server process on a free port, which is killed on drop.
pub struct Server {
    pub name: String,
    pub port: u16,
    pub start_time: Instant,
    child: ChildGuard,
}

/// Returns a `mock` command with `args` that returns `REPLY`. The caller appends the port.
pub fn build_mock_command(context: &BenchContext, args: &[&str]) -> Command {
    let mut command = context.build_command("mock", args);
    command.args(["--success-text", REPLY, "--chunk-size", &DELTA_CHARACTERS.to_string(), "--port"]);
    command
}

impl Server {
    /// Appends a free port to `command`, spawns it, and waits until the port accepts connections.
    pub fn start(name: &str, command: Command) -> Result<Self> {
        Self::start_with_stdout(name, command, Stdio::null())
    }

    /// Like [`Self::start`], but redirects the output to `stdout`.
    pub fn start_with_stdout(name: &str, mut command: Command, stdout: Stdio) -> Result<Self> {
        let port = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?.local_addr()?.port();
        let start_time = Instant::now();
        let mut child = ChildGuard::spawn(command.arg(port.to_string()).stdout(stdout))?;
        while TcpStream::connect((Ipv4Addr::LOCALHOST, port)).is_err() {
            ensure!(child.0.try_wait()?.is_none() && start_time.elapsed() < TIMEOUT, "{name} did not start");
            std::thread::sleep(CONNECT_RETRY_INTERVAL);
        }
        Ok(Self { name: name.to_owned(), port, start_time, child })
    }

    /// Returns the base URL.
    pub fn format_url(&self) -> String {
        format!("http://127.0.0.1:{}", self.port)
    }

    /// Returns the CPU time used so far.
    pub fn read_cpu_time(&self) -> Result<Duration> {
        process::read_cpu_time(self.child.0.id())
    }

    /// Returns the current resident memory.
    pub fn read_resident_mb(&self) -> Result<f64> {
        process::read_memory_mb(self.child.0.id(), "VmRSS")
    }

    /// Returns the peak resident memory.
    pub fn read_peak_mb(&self) -> Result<f64> {
        process::read_memory_mb(self.child.0.id(), "VmHWM")
    }

    /// Sends SIGTERM, which makes a recorder save its tape. Returns an error unless the exit code is 0.
    pub fn stop_and_wait(mut self) -> Result<()> {
        kill_process(Pid::from_child(&self.child.0), Signal::TERM)?;
        let status = self.child.0.wait()?;
        ensure!(status.success(), "{} exited with {status}", self.name);
        Ok(())
    }
}
