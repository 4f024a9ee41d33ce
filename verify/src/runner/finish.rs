//! Completes a step whose process has exited.

use anyhow::Result;

use super::sandbox::{check_sandbox, has_failure_text};
use super::state::ScenarioState;

/// Records the evidence of the exited step `id`, and checks the sandbox if that evidence shows it failing.
pub async fn finish_step(state: &mut ScenarioState<'_>, id: &str) -> Result<()> {
    let (evidence, step) = state.record_final_evidence(id)?;
    // Without this check, a claim that a command was blocked would also pass if the sandbox could not start.
    match &state.context.tools.harness.driver.sandbox {
        Some(sandbox) if has_failure_text(sandbox, &evidence) => check_sandbox(state, sandbox, step.step_env).await,
        _ => Ok(()),
    }
}
