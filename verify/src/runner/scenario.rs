//! Runs one scenario, from creating its directories to evaluating its claims.

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::anyhow;
use tokio::sync::watch;

use super::abort::ScenarioAbort;
use super::claims::{ScenarioStatus, evaluate_claims};
use super::context::{InstalledTools, ScenarioConfig, ScenarioContext};
use super::directories::ScenarioDirectories;
use super::job::Job;
use super::problems::{list_crashes, list_unexpected_problems};
use super::state::ScenarioState;
use super::steps::execute_steps;
use super::tapes::Tapes;
use crate::check::Mutation;
use crate::result::{ClaimOutcome, ScenarioResult};

/// Runs `job`. Returns `None` if `interrupted` is set before its steps finish.
pub async fn run_job(
    job: Job,
    config: Arc<ScenarioConfig>,
    interrupted: watch::Receiver<bool>,
) -> Option<ScenarioResult> {
    if *interrupted.borrow() {
        return None;
    }
    let start_time = Instant::now();
    let mut result = ScenarioResult { claims: Vec::new(), evidence: None, crashes: Vec::new(), stale_reason: None };
    let tapes = Tapes::new(config.record_upstream.clone().filter(|_| job.mutation.is_none()), &config.harness_label);
    let (status, directories) = match &config.tools {
        Ok(tools) => execute_job(&job, tools, &tapes, interrupted, &mut result).await?,
        Err(abort) => (Err(abort.clone()), None),
    };
    result.claims = evaluate_claims(&job.selected, &config, &status, result.evidence.as_ref(), start_time.elapsed());
    if let Err(error) =
        tapes.save_recordings(result.claims.iter().all(|claim| claim.outcome == ClaimOutcome::Pass)).await
    {
        result.claims = evaluate_claims(&job.selected, &config, &Err(error.into()), None, start_time.elapsed());
    }

    let has_failed =
        result.claims.iter().any(|claim| matches!(claim.outcome, ClaimOutcome::Fail | ClaimOutcome::Error));
    let should_persist = config.keep_evidence || (has_failed && !job.should_fail);
    if let (Some(directories), Some(evidence), true) = (directories, &result.evidence, should_persist) {
        let evidence_path = directories.persist_with_evidence(evidence).ok();
        result.claims.iter_mut().for_each(|claim| claim.evidence.clone_from(&evidence_path));
    }
    if job.mutation.is_some() {
        result.evidence = None;
    }
    Some(result)
}

/// Applies the mutation, executes the steps and stores their evidence in `result`. Returns `None` if interrupted.
async fn execute_job(
    job: &Job,
    tools: &InstalledTools,
    tapes: &Tapes,
    mut interrupted: watch::Receiver<bool>,
    result: &mut ScenarioResult,
) -> Option<(ScenarioStatus, Option<ScenarioDirectories>)> {
    let (directories, scope) = match ScenarioDirectories::create_with_files(&job.selected, &tools.harness) {
        Ok(created) => created,
        Err(error) => return Some((Err(error.into()), None)),
    };
    let scenario = job.selected.get_scenario();
    let mut steps: Vec<_> = scenario.steps.iter().map(|step| &step.value).collect();
    match &job.mutation {
        Some(Mutation::Step { index, step }) => steps[*index] = step,
        Some(Mutation::File(edit)) => {
            if let Err(error) = directories.apply_edit(edit) {
                result.stale_reason = Some(format!("{error:#}"));
                return Some((Err(error.into()), None));
            }
        }
        None => {}
    }

    let (suite, allow_list) = (&job.selected.suite, &scenario.allow);
    let mut state =
        ScenarioState::new(ScenarioContext { suite, allow_list, tools, directories: &directories, tapes }, scope);
    let execution = tokio::time::timeout(Duration::from_secs_f64(scenario.timeout), execute_steps(&mut state, &steps));
    let steps_result = tokio::select! {
        steps_result = execution => Some(steps_result),
        _ = interrupted.wait_for(|&is_set| is_set) => None,
    };
    let steps_result = steps_result.map(|steps_result| {
        steps_result
            .unwrap_or_else(|_| Err(anyhow!("scenario exceeded `timeout` ({} s)", scenario.timeout)))
            .map_err(|error| state.build_abort(error))
    });
    let output = state.shut_down().await;
    let steps_result = steps_result?;

    let problems = list_unexpected_problems(&output, scenario);
    result.crashes = list_crashes(&output, scenario);
    result.evidence = Some(output.evidence);
    let status = match steps_result {
        Ok(()) => Ok(problems),
        // The mock's problems often explain why a step timed out.
        Err(abort) => Err(ScenarioAbort { reason: [vec![abort.reason], problems].concat().join("\n"), ..abort }),
    };
    Some((status, Some(directories)))
}
