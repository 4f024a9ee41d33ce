//! The mutable state of a scenario: its running processes and its evidence so far.

use anyhow::{Context, Result};
use indexmap::IndexMap;
use keyless_mock::{Problem, ProblemKind};

use super::abort::ScenarioAbort;
use super::config_files::ConfigFiles;
use super::context::ScenarioContext;
use super::running::RunningStep;
use crate::evidence::ProcessEvidence;
use crate::harness::{LoadFailure, Unavailable};
use crate::process::StopSignal;
use crate::result::ClaimOutcome;
use crate::template::Scope;

/// The state that steps read and modify.
pub struct ScenarioState<'a> {
    pub context: ScenarioContext<'a>,
    /// The scenario's variables, and each step's evidence under its id.
    pub scope: Scope,
    /// By step id, in the order in which they started.
    pub running_steps: IndexMap<String, RunningStep>,
    /// The ids of the `start` steps so far.
    pub start_step_ids: Vec<String>,
    /// A description of the current operation, for error messages.
    pub current_action: String,
    pub config_files: ConfigFiles,
    problems: Vec<(String, Problem)>,
    load_failures: Vec<(String, LoadFailure)>,
}

/// The output of a scenario after all its processes have exited.
pub struct ScenarioOutput {
    pub evidence: Scope,
    /// Crashes and the mocks' problems, each with the id of its step.
    pub problems: Vec<(String, Problem)>,
    /// Each with the id of its step.
    pub load_failures: Vec<(String, LoadFailure)>,
}

impl<'a> ScenarioState<'a> {
    pub fn new(context: ScenarioContext<'a>, scope: Scope) -> Self {
        let (running_steps, start_step_ids, current_action, config_files, problems, load_failures) = Default::default();
        Self { context, scope, running_steps, start_step_ids, current_action, config_files, problems, load_failures }
    }

    /// Registers `step` under `id`, so that it is killed and its evidence is recorded if the scenario aborts.
    pub fn add_running_step(&mut self, id: &str, step: RunningStep) -> &mut RunningStep {
        self.running_steps.entry(id.to_owned()).or_insert(step)
    }

    /// Returns the step `id`, or an error if it is no longer running.
    pub fn get_running_step(&mut self, id: &str) -> Result<&mut RunningStep> {
        self.running_steps.get_mut(id).with_context(|| format!("`{id}` has been stopped already"))
    }

    /// Updates `scope` with the current evidence of each running step.
    pub fn refresh_evidence(&mut self) -> Result<()> {
        for (id, step) in &self.running_steps {
            self.scope.insert(id.clone(), serde_json::to_value(step.collect_evidence()?.0)?);
        }
        Ok(())
    }

    /// Removes the exited step `id` from `running_steps`, and records its evidence, problems and load failures.
    pub fn record_final_evidence(&mut self, id: &str) -> Result<(ProcessEvidence, RunningStep)> {
        let step = self.running_steps.shift_remove(id).with_context(|| format!("`{id}` is not running"))?;
        let (mut evidence, load_failures) = step.collect_evidence()?;
        self.assign_sessions(&mut evidence);
        let crash = step.detect_crash(&evidence).map(|message| Problem::new(ProblemKind::Crash, message));
        self.problems.extend(crash.into_iter().chain(step.mock.problems()).map(|problem| (id.to_owned(), problem)));
        self.load_failures.extend(load_failures.into_iter().map(|failure| (id.to_owned(), failure)));
        self.scope.insert(id.to_owned(), serde_json::to_value(&evidence)?);
        step.validate_evidence(&evidence).map(|()| (evidence, step))
    }

    /// Restricts `evidence` to its stream's session and that session's descendants, and excludes those from the steps
    /// that are still running. Concurrent steps share a home, so each reads the others' logs.
    fn assign_sessions(&mut self, evidence: &mut ProcessEvidence) {
        let (Some(root_id), Some(sessions), false) =
            (&evidence.session, &mut evidence.sessions, self.running_steps.is_empty())
        else {
            return;
        };
        let mut assigned_ids = vec![root_id.clone()];
        sessions.retain(|session| {
            let is_assigned =
                session.id == *root_id || session.parent.as_ref().is_some_and(|parent| assigned_ids.contains(parent));
            assigned_ids.extend(is_assigned.then(|| session.id.clone()));
            is_assigned
        });
        for step in self.running_steps.values_mut() {
            step.log_baseline.excluded_session_ids.extend(assigned_ids.iter().cloned());
        }
    }

    /// Converts `error` to an abort. Unless it is a skip, it includes `current_action` and the status of each process.
    pub fn build_abort(&self, error: anyhow::Error) -> ScenarioAbort {
        if error.is::<Unavailable>() {
            return error.into();
        }
        let summaries: String =
            self.running_steps.iter().map(|(id, step)| format!("\n`{id}` {}", step.format_exit_summary())).collect();
        ScenarioAbort { outcome: ClaimOutcome::Error, reason: format!("{}: {error:#}{summaries}", self.current_action) }
    }

    /// Kills the processes that are still running after an error or a timeout, and returns the output.
    pub async fn shut_down(mut self) -> ScenarioOutput {
        while let Some(id) = self.running_steps.keys().next().cloned() {
            self.running_steps[&id].stop(StopSignal::Kill).await;
            // The scenario already has an error, so a second one is ignored.
            let _ = self.record_final_evidence(&id);
        }
        ScenarioOutput { evidence: self.scope, problems: self.problems, load_failures: self.load_failures }
    }
}
