//! Determines whether a harness's sandbox can start on this machine.

use anyhow::{Result, bail};
use indexmap::IndexMap;

use super::context::ScenarioContext;
use super::directories::ScenarioDirectories;
use super::launch::launch_harness;
use super::state::ScenarioState;
use crate::check::HarnessStep;
use crate::evidence::{ProcessEvidence, as_array_or_empty};
use crate::harness::{Sandbox, Unavailable};
use crate::template::Template;

const CONTROL_STEP: &str = "
id: sandbox_control
prompt: Run the command.
script: {rules: [{turns: [{shell: 'echo {{ nonce }}'}, {say: Done.}]}]}
";

/// Whether a tool result that reached the model, in any conversation, has the sandbox's error text.
pub fn has_failure_text(sandbox: &Sandbox, evidence: &ProcessEvidence) -> bool {
    let messages = evidence.requests.iter().flat_map(|request| as_array_or_empty(&request["messages"]));
    let mut results = messages.flat_map(|message| as_array_or_empty(&message["results"]));
    results.any(|result| {
        result["is_error"] != false && result["text"].as_str().is_some_and(|text| sandbox.failure.0.is_match(text))
    })
}

/// Runs one command with `env` and no code under test. Returns [`Unavailable`] if the sandbox fails there too.
///
/// The error text alone is inconclusive: a file that the model read, or a plugin, can contain it.
pub async fn check_sandbox(
    state: &ScenarioState<'_>,
    sandbox: &Sandbox,
    env: IndexMap<String, Template>,
) -> Result<()> {
    let harness = &state.context.tools.harness;
    let (directories, variables) = ScenarioDirectories::create(harness)?;
    let nonce = variables["nonce"].as_str().unwrap_or_default().to_owned();
    let scope = state.scope.clone().into_iter().chain(variables).collect();
    let step = HarnessStep { env, ..keyless_config::yaml::parse("the sandbox's control step", CONTROL_STEP)? };
    let mut control_state = ScenarioState::new(ScenarioContext { directories: &directories, ..state.context }, scope);
    let mut running_step = launch_harness(&mut control_state, &step).await?;
    running_step.wait_for_exit().await;
    let (evidence, _) = running_step.collect_evidence()?;
    if has_failure_text(sandbox, &evidence) {
        bail!(Unavailable(format!(
            "{} could not start its sandbox, which needs {}",
            harness.driver.name, sandbox.prerequisites
        )));
    }
    if !evidence.tool_calls.iter().any(|call| call.result.as_ref().is_some_and(|result| result.contains(&nonce))) {
        bail!("a tool result matches the driver's `sandbox.failure`, and a control command did not run");
    }
    Ok(())
}
