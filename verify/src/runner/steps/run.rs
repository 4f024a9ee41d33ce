//! The `run` step.

use anyhow::Result;

use crate::check::HarnessStep;
use crate::runner::finish::finish_step;
use crate::runner::launch::launch_harness;
use crate::runner::state::ScenarioState;

/// Starts the harness, waits until it exits, and records its evidence.
pub async fn run_harness(state: &mut ScenarioState<'_>, step: &HarnessStep) -> Result<()> {
    let running_step = launch_harness(state, step).await?;
    state.add_running_step(&step.id, running_step).wait_for_exit().await;
    finish_step(state, &step.id).await
}
