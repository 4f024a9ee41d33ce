//! The `wait` step.

use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use futures_util::FutureExt;
use serde_json::Value;

use crate::expr::{Evaluator, Expression};
use crate::process::StopSignal;
use crate::runner::running::RunningStep;
use crate::runner::state::ScenarioState;
use crate::template::Scope;

/// The interval between revision checks. Logs and facts are files that another process writes, so they are polled.
const POLL_INTERVAL: Duration = Duration::from_millis(10);
/// The interval between evaluations while no revision changes. Revisions do not cover workspace files.
const REFRESH_INTERVAL: Duration = Duration::from_millis(200);

/// Waits until `condition` is true, and returns the evidence of each `start` step at that time.
pub async fn wait_until(state: &mut ScenarioState<'_>, condition: &Expression) -> Result<Value> {
    let action = state.current_action.clone();
    let mut last_evaluation = None;
    loop {
        // Both are read before the evidence, so that the last change before an exit is never missed.
        let all_exited = state.running_steps.values().all(RunningStep::has_exited);
        let revisions: Vec<_> = state.running_steps.values().map(RunningStep::compute_revision).collect();
        let is_current = |(last_revisions, time): &(Vec<_>, Instant)| {
            *last_revisions == revisions && time.elapsed() < REFRESH_INTERVAL
        };
        if all_exited || !last_evaluation.as_ref().is_some_and(is_current) {
            state.refresh_evidence()?;
            let Err(reason) = check_condition(&state.scope, condition) else {
                return Ok(state.start_step_ids.iter().map(|id| (id.clone(), state.scope[id].clone())).collect());
            };
            state.current_action = format!("{action}, waiting until `{}` ({reason})", condition.get_source());
            if all_exited {
                bail!("every started process has exited");
            }
            last_evaluation = Some((revisions, Instant::now()));
        }
        for step in state.running_steps.values_mut() {
            if step.mock.wait_for_request_limit().now_or_never().is_some() {
                step.stop(StopSignal::Kill).await;
            }
        }
        tokio::time::sleep(POLL_INTERVAL).await;
    }
}

/// Returns the operands of `condition` as an error if it is false, or the reason if it cannot be evaluated.
fn check_condition(scope: &Scope, condition: &Expression) -> Result<(), String> {
    let evaluator = Evaluator::new(scope, [condition]);
    if evaluator.evaluate_condition(condition)? {
        return Ok(());
    }
    Err(evaluator.explain_false(condition).iter().map(ToString::to_string).collect::<Vec<_>>().join("; "))
}
