//! Runs an installer with a progress indicator.

use std::io::{Read, Seek};
use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use indicatif::{ProgressBar, ProgressStyle};
use keyless_config::print_diagnostic;

use crate::text;

const TICK_INTERVAL: Duration = Duration::from_millis(50);

/// Runs `command` while a spinner displays `message`. If it fails, the error contains the end of its output.
///
/// It starts no thread, because a process with several threads cannot enter a user namespace.
pub fn run_with_progress(message: &str, mut command: Command) -> Result<()> {
    let program = command.get_program().to_string_lossy().into_owned();
    let mut log = tempfile::tempfile()?;
    command.stdin(Stdio::null()).stdout(log.try_clone()?).stderr(log.try_clone()?);
    let mut child = command.spawn().with_context(|| format!("cannot run {program}"))?;
    let spinner = ProgressBar::new_spinner().with_style(ProgressStyle::with_template("{spinner} {msg} ({elapsed})")?);
    spinner.set_message(message.to_owned());
    if spinner.is_hidden() {
        print_diagnostic!("  {message}");
    }
    let status = loop {
        if let Some(status) = child.try_wait()? {
            break status;
        }
        spinner.tick();
        std::thread::sleep(TICK_INTERVAL);
    };
    spinner.finish_and_clear();
    let mut output = Vec::new();
    log.rewind()?;
    log.read_to_end(&mut output)?;
    ensure!(
        status.success(),
        "{program} failed ({status}):\n{}",
        text::format_output_tail(&String::from_utf8_lossy(&output))
    );
    Ok(())
}
