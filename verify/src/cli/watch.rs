//! `--watch`. Each run is a child process, so that it can install a harness before it enters a network namespace.

use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use anyhow::Result;
use keyless_config::print_diagnostic;
use rustix::process::{Pid, Signal, kill_process};
use tokio::process::{Child, Command};
use tokio::signal::unix::{SignalKind, signal};
use walkdir::WalkDir;

use super::exit::Exit;
use super::invocation::collect_arguments;
use super::target::TargetArguments;
use crate::check::{ScriptSource, Selection};

const POLL_INTERVAL: Duration = Duration::from_millis(100);

/// Runs `targets`, and again after each change to their input files, until SIGINT or SIGTERM.
pub fn watch_targets(targets: &TargetArguments, selection: &Selection) -> Result<Exit> {
    tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(async {
        let (mut interrupt, mut terminate) = (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
        let mut paths = list_input_paths(selection);
        loop {
            let initial = read_file_states(&paths);
            let mut child = spawn_run()?;
            let should_exit = tokio::select! {
                _ = interrupt.recv() => true,
                _ = terminate.recv() => true,
                () = wait_for_change(&paths, initial) => false,
                () = report_child_exit(&mut child) => false,
            };
            if let Some(pid) = child.id().and_then(|id| Pid::from_raw(id as i32)) {
                kill_process(pid, Signal::TERM)?;
            }
            child.wait().await?;
            if should_exit {
                return Ok(Exit::Interrupted);
            }
            print_diagnostic!("\nA file changed. Checking again.\n");
            // If the check file is now invalid, the next run reports the error, and the previous paths stay watched.
            paths = targets.load_selection().map_or(paths, |selection| list_input_paths(&selection));
        }
    })
}

fn spawn_run() -> Result<Child> {
    let mut command = crate::process::build_self_command("verify")?;
    command.args(collect_arguments().into_iter().skip(1).filter(|argument| argument != "--watch"));
    Ok(Command::from(command).spawn()?)
}

/// Prints a notice when `child` exits. Never returns, so that the caller keeps waiting for a change or a signal.
async fn report_child_exit(child: &mut Child) {
    let _ = child.wait().await;
    print_diagnostic!("\nWatching for changes. Press Ctrl-C to exit.");
    std::future::pending().await
}

/// Returns when the files differ from `initial` and are stable for one interval, since a save may be several writes.
async fn wait_for_change(paths: &[PathBuf], initial: Vec<FileState>) {
    let mut previous = initial.clone();
    loop {
        tokio::time::sleep(POLL_INTERVAL).await;
        let current = read_file_states(paths);
        if current == previous && current != initial {
            return;
        }
        previous = current;
    }
}

fn list_input_paths(selection: &Selection) -> Vec<PathBuf> {
    let mut paths = Vec::new();
    for suite in &selection.suites {
        paths.push(suite.path.clone());
        paths.extend(suite.iter_copied_files().map(|(_, path, _)| path));
        let steps = suite.file.scenarios.values().flat_map(|scenario| &scenario.steps);
        for config in steps.filter_map(|step| step.get_mock_config()) {
            if let Some(ScriptSource::Named(name)) = config.script {
                paths.push(suite.get_directory().join(name));
            }
        }
    }
    paths
}

/// The path, modification time and size of a file.
type FileState = (PathBuf, Option<SystemTime>, u64);

fn read_file_states(paths: &[PathBuf]) -> Vec<FileState> {
    let entries = paths.iter().flat_map(|path| WalkDir::new(path).follow_links(true).sort_by_file_name()).flatten();
    let files = entries
        .filter_map(|entry| Some((entry.metadata().ok().filter(|metadata| metadata.is_file())?, entry.into_path())));
    files.map(|(metadata, path)| (path, metadata.modified().ok(), metadata.len())).collect()
}
