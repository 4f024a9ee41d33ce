//! Runs child processes and reads their resource usage from `/proc`.

use std::fs;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};

/// The timeout for a server start or a small number of requests.
pub const TIMEOUT: Duration = Duration::from_secs(30);
const COMMAND_TIMEOUT: Duration = Duration::from_secs(240);
/// The unit of the CPU times in `/proc/PID/stat`.
const CLOCK_TICK: Duration = Duration::from_millis(10);

/// A child process that is killed on drop.
pub struct ChildGuard(pub Child);

impl ChildGuard {
    /// Spawns `command` with a null stdin.
    pub fn spawn(command: &mut Command) -> Result<Self> {
        let child = command.stdin(Stdio::null()).spawn();
        Ok(Self(child.with_context(|| format!("cannot run {}", command.get_program().display()))?))
    }
}

impl Drop for ChildGuard {
    fn drop(&mut self) {
        // These calls fail only if the process has already exited.
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

/// Runs `command` and returns its stdout, or an error if it fails.
pub fn capture_stdout(command: &mut Command) -> Result<String> {
    let output = command.stderr(Stdio::inherit()).output();
    let output = output.with_context(|| format!("cannot run {}", command.get_program().display()))?;
    let stdout = String::from_utf8(output.stdout)?;
    ensure!(output.status.success(), "{command:?} exited with {}: {stdout:.600}", output.status);
    Ok(stdout)
}

/// The measurements of one command.
#[derive(Default)]
pub struct CommandMeasurement {
    pub wall_time: Duration,
    /// The sum of the lifetimes of the other executables that the command started.
    pub subprocess_time: Duration,
    pub peak_mb: f64,
}

/// Runs `command` and samples its process tree every `interval`. Returns an error if it fails.
pub fn measure_command(command: &mut Command, interval: Duration) -> Result<CommandMeasurement> {
    let program = Path::new(command.get_program()).canonicalize().unwrap_or_default();
    let start_time = Instant::now();
    let mut child = ChildGuard::spawn(command)?;
    let mut measurement = CommandMeasurement::default();
    loop {
        std::thread::sleep(interval);
        let exit_status = child.0.try_wait()?;
        let sample_duration = start_time.elapsed() - measurement.wall_time;
        measurement.wall_time += sample_duration;
        if let Some(status) = exit_status {
            ensure!(status.success(), "{command:?} exited with {status}");
            return Ok(measurement);
        }
        ensure!(measurement.wall_time < COMMAND_TIMEOUT, "{command:?} did not exit within {COMMAND_TIMEOUT:?}");
        measurement.subprocess_time += sample_duration * count_subprocesses(child.0.id(), &program, 0);
        measurement.peak_mb = read_memory_mb(child.0.id(), "VmHWM").unwrap_or(measurement.peak_mb);
    }
}

/// Counts the processes under `pid` that are direct children of `program` and run a different executable.
fn count_subprocesses(pid: u32, program: &Path, depth: u32) -> u32 {
    match fs::read_link(format!("/proc/{pid}/exe")) {
        Ok(executable) if executable == program => {
            list_children(pid).into_iter().map(|pid| count_subprocesses(pid, program, depth + 1)).sum()
        }
        Ok(_) => 1,
        // The link is unreadable while a process exits. Below the supervisor (depth 1), that is still harness time.
        Err(_) => u32::from(depth > 1),
    }
}

fn list_children(pid: u32) -> Vec<u32> {
    let threads = fs::read_dir(format!("/proc/{pid}/task")).into_iter().flatten().flatten();
    let child_pids: String =
        threads.filter_map(|thread| fs::read_to_string(thread.path().join("children")).ok()).collect();
    child_pids.split_whitespace().filter_map(|pid| pid.parse().ok()).collect()
}

/// Returns a `field` of `/proc/PID/status`: `VmRSS` for resident memory, or `VmHWM` for its peak.
pub fn read_memory_mb(pid: u32, field: &str) -> Result<f64> {
    let status = fs::read_to_string(format!("/proc/{pid}/status"))?;
    let value = status.lines().find_map(|line| line.strip_prefix(field)?.split_whitespace().nth(1));
    Ok(value.context("the process has exited")?.parse::<f64>()? / 1024.0)
}

/// Returns the sum of the user and system CPU time of `pid`.
pub fn read_cpu_time(pid: u32) -> Result<Duration> {
    let stat = fs::read_to_string(format!("/proc/{pid}/stat"))?;
    let (_, after_name) = stat.rsplit_once(") ").context("no process name in /proc/PID/stat")?;
    let ticks = after_name.split(' ').skip(11).take(2).map(str::parse::<u32>);
    Ok(CLOCK_TICK * ticks.sum::<Result<u32, _>>()?)
}

/// Returns the median of `durations`, which must not be empty.
pub fn compute_median(mut durations: Vec<Duration>) -> Duration {
    durations.sort();
    durations[durations.len() / 2]
}
