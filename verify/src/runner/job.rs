//! The unit of work of the runner.

use crate::check::{Mutation, SelectedScenario};

/// One run of a scenario, optionally with a mutation.
#[derive(Clone, Debug)]
pub struct Job {
    pub selected: SelectedScenario,
    pub mutation: Option<Mutation>,
    /// Whether a failure is expected. The directories of an expected failure are not persisted.
    pub should_fail: bool,
}

impl Job {
    /// Returns a job with no mutation for each of `scenarios`.
    pub(super) fn from_scenarios(scenarios: &[SelectedScenario], should_fail: bool) -> Vec<Self> {
        scenarios.iter().map(|selected| Self { selected: selected.clone(), mutation: None, should_fail }).collect()
    }
}
