//! Runs scenarios in parallel.

use std::collections::{BTreeMap, HashMap};
use std::num::NonZeroUsize;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use futures_util::StreamExt;
use indicatif::{ProgressBar, ProgressStyle};
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::watch;

use super::context::ScenarioConfig;
use super::job::Job;
use super::options::RunOptions;
use super::scenario::run_job;
use super::setup::configure_scenarios;
use crate::check::SelectedScenario;
use crate::error::Interrupted;
use crate::result::ScenarioResult;

/// Runs the scenarios for which it was prepared.
pub struct Runner {
    /// By scenario id.
    configs: HashMap<String, Arc<ScenarioConfig>>,
    max_parallel_jobs: usize,
    runtime: tokio::runtime::Runtime,
    interrupted: watch::Receiver<bool>,
}

impl Runner {
    /// Installs the harnesses of `scenarios`, then enters a loopback-only network namespace.
    ///
    /// Call it once, before the process starts a second thread.
    pub fn prepare(scenarios: &[SelectedScenario], options: &RunOptions) -> Result<Self> {
        let configs = configure_scenarios(scenarios, options)?;
        let runtime = tokio::runtime::Runtime::new()?;
        let interrupted = runtime.block_on(async { watch_signals() })?;
        let max_parallel_jobs =
            options.jobs.or_else(|| std::thread::available_parallelism().ok()).map_or(1, NonZeroUsize::get);
        Ok(Self { configs, max_parallel_jobs, runtime, interrupted })
    }

    /// Runs `scenarios` without mutations, and passes each result to `on_result`.
    pub fn run_scenarios(
        &self,
        scenarios: &[SelectedScenario],
        on_result: impl FnMut(&ScenarioResult),
    ) -> Result<Vec<ScenarioResult>> {
        self.run_jobs(Job::from_scenarios(scenarios, false), on_result)
    }

    /// Runs `scenarios` that are expected to fail, without persisting their evidence.
    pub fn run_failing_scenarios(&self, scenarios: &[SelectedScenario]) -> Result<Vec<ScenarioResult>> {
        self.run_jobs(Job::from_scenarios(scenarios, true), |_| {})
    }

    /// Runs `jobs` in parallel. Results are passed to `on_result`, and returned, in the order of `jobs`.
    pub fn run_jobs(&self, jobs: Vec<Job>, mut on_result: impl FnMut(&ScenarioResult)) -> Result<Vec<ScenarioResult>> {
        let progress = ProgressBar::new(jobs.len() as u64);
        progress.set_style(ProgressStyle::with_template("{spinner} {pos}/{len} scenarios, {elapsed}  {wide_msg}")?);
        progress.enable_steady_tick(Duration::from_millis(120));
        let spawn_job = |(index, job): (usize, Job)| {
            progress.set_message(job.selected.format_id());
            let config = self.configs[&job.selected.format_id()].clone();
            let task = tokio::spawn(run_job(job, config, self.interrupted.clone()));
            async move { (index, task.await) }
        };

        let mut results = Vec::new();
        self.runtime.block_on(async {
            let mut completions =
                futures_util::stream::iter(jobs).enumerate().map(spawn_job).buffer_unordered(self.max_parallel_jobs);
            let mut reorder_buffer = BTreeMap::new();
            while let Some((index, result)) = completions.next().await {
                progress.inc(1);
                reorder_buffer.extend(result?.map(|result| (index, result)));
                while let Some(result) = reorder_buffer.remove(&results.len()) {
                    progress.suspend(|| on_result(&result));
                    results.push(result);
                }
            }
            anyhow::Ok(())
        })?;
        progress.finish_and_clear();
        if *self.interrupted.borrow() { Err(Interrupted.into()) } else { Ok(results) }
    }
}

/// Returns a flag that is set on SIGINT, SIGTERM or SIGHUP.
fn watch_signals() -> Result<watch::Receiver<bool>> {
    let (sender, interrupted) = watch::channel(false);
    for kind in [SignalKind::interrupt(), SignalKind::terminate(), SignalKind::hangup()] {
        let (mut listener, sender) = (signal(kind)?, sender.clone());
        tokio::spawn(async move {
            listener.recv().await;
            sender.send_replace(true);
        });
    }
    Ok(interrupted)
}
