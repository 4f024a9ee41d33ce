//! The `start` step.

use anyhow::Result;

use crate::check::HarnessStep;
use crate::runner::launch::launch_harness;
use crate::runner::state::ScenarioState;

/// Starts the harness and waits until it is ready. The process keeps running.
pub async fn start_harness(state: &mut ScenarioState<'_>, step: &HarnessStep) -> Result<()> {
    let running_step = launch_harness(state, step).await?;
    state.start_step_ids.push(step.id.clone());
    state.add_running_step(&step.id, running_step).wait_until_ready().await
}
