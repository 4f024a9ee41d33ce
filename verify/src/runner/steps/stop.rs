//! The `stop` step.

use anyhow::Result;

use crate::process::StopSignal;
use crate::runner::finish::finish_step;
use crate::runner::state::ScenarioState;

/// Sends `signal` to the process of the step `id`, waits until it exits, and records its evidence.
pub async fn stop_process(state: &mut ScenarioState<'_>, id: &str, signal: StopSignal) -> Result<()> {
    state.get_running_step(id)?.stop(signal).await;
    finish_step(state, id).await
}
