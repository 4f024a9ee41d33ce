//! The inputs that stay constant while a scenario runs.

use std::collections::HashMap;
use std::sync::Arc;

use keyless_mock::AllowList;

use super::abort::ScenarioAbort;
use super::directories::ScenarioDirectories;
use super::tapes::{RecordUpstream, Tapes};
use crate::check::Suite;
use crate::harness::{Harness, InstalledDependency};

/// The programs that were installed for a scenario.
#[derive(Debug)]
pub struct InstalledTools {
    pub harness: Arc<Harness>,
    /// What its `exec` steps list under `needs`, by name.
    pub dependencies: HashMap<&'static str, InstalledDependency>,
}

/// The settings of one scenario, which all its jobs share.
#[derive(Debug)]
pub struct ScenarioConfig {
    /// `NAME@VERSION`.
    pub harness_label: String,
    pub tools: Result<InstalledTools, ScenarioAbort>,
    /// Whether the run is in a loopback-only network namespace.
    pub is_offline: bool,
    /// Whether the directories are persisted even if every claim passes.
    pub keep_evidence: bool,
    pub record_upstream: Option<RecordUpstream>,
}

/// The read-only inputs of a scenario's steps.
#[derive(Clone, Copy)]
pub struct ScenarioContext<'a> {
    pub suite: &'a Suite,
    pub allow_list: &'a AllowList,
    pub tools: &'a InstalledTools,
    pub directories: &'a ScenarioDirectories,
    pub tapes: &'a Tapes,
}
