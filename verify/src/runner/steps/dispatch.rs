//! Executes a scenario's steps in order.

use anyhow::Result;
use serde_json::Value;

use super::{exec, http, rpc, run, start, stop, wait, write};
use crate::check::Step;
use crate::process::StopSignal;
use crate::runner::state::ScenarioState;

/// Executes `steps`, then stops the processes that are still running, most recent first.
pub async fn execute_steps(state: &mut ScenarioState<'_>, steps: &[&Step]) -> Result<()> {
    for (index, step) in steps.iter().enumerate() {
        state.current_action =
            step.get_id().map_or(format!("step {index} ({})", step.get_kind()), |id| format!("step `{id}`"));
        state.refresh_evidence()?;
        if let (Some(evidence), Some(id)) = (dispatch_step(state, index, step).await?, step.get_id()) {
            state.scope.insert(id.to_owned(), evidence);
        }
    }
    while let Some(id) = state.running_steps.keys().next_back().cloned() {
        state.current_action = format!("stopping `{id}` with SIGTERM after the last step");
        stop::stop_process(state, &id, StopSignal::Term).await?;
    }
    Ok(())
}

/// Executes `step` and returns its evidence, if any. The evidence of a process is recorded in `state` instead.
async fn dispatch_step(state: &mut ScenarioState<'_>, index: usize, step: &Step) -> Result<Option<Value>> {
    match step {
        Step::Run(step) => run::run_harness(state, step).await.map(|()| None),
        Step::Start(step) => start::start_harness(state, step).await.map(|()| None),
        Step::Exec(step) => exec::run_command(state, step).await.map(|()| None),
        Step::Stop(step) => stop::stop_process(state, &step.step, step.signal).await.map(|()| None),
        Step::Write(step) => write::write_file(state, step).map(|()| None),
        Step::Wait(step) => wait::wait_until(state, &step.until).await.map(Some),
        Step::Http(step) => http::send_request(step, &state.scope).await.map(Some),
        Step::Rpc(step) => rpc::call_method(state, step, index).await.map(Some),
    }
}
