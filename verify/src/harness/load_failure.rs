//! Code under test that a harness did not load, and the output in which adapters detect it.

use std::path::Path;

use regex::Regex;
use serde_json::Value;

use crate::evidence::{SessionEvidence, to_owned_string};

/// An extension or a configuration file that was not loaded, or that threw.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LoadFailure {
    /// The name that `allow_unloaded` matches.
    pub id: String,
    pub reason: String,
}

impl LoadFailure {
    pub fn new(id: &str, reason: &str) -> Self {
        Self { id: id.to_owned(), reason: reason.trim().to_owned() }
    }
}

/// The inputs and outputs of a process that has exited.
pub struct StepOutput<'a> {
    pub args: &'a [String],
    pub cwd: &'a Path,
    pub home: &'a Path,
    /// The text before `HarnessAdapter::filter_stderr` is applied.
    pub stderr: &'a str,
    pub events: &'a [Value],
    pub sessions: &'a [SessionEvidence],
    /// The lines that the driver's observer extension wrote.
    pub diagnostics: &'a [Value],
}

impl StepOutput<'_> {
    /// Returns a failure for each match of `pattern` in stderr. Its groups are `id` and `reason`; `default_id` is used
    /// if `id` does not match, and the whole match if `reason` does not.
    pub fn match_stderr(&self, pattern: &Regex, default_id: &str) -> Vec<LoadFailure> {
        let failures = pattern.captures_iter(self.stderr).map(|groups| {
            let reason = groups.name("reason").unwrap_or(groups.get_match());
            LoadFailure::new(groups.name("id").map_or(default_id, |id| id.as_str()), reason.as_str())
        });
        failures.collect()
    }

    /// Returns the failures that the observer extension reported as `{"unloaded": ID, "reason": TEXT}`.
    pub fn iter_observed_failures(&self) -> impl Iterator<Item = LoadFailure> {
        let parse_failure = |line: &Value| {
            Some(LoadFailure::new(&to_owned_string(&line["unloaded"])?, &to_owned_string(&line["reason"])?))
        };
        self.diagnostics.iter().filter_map(parse_failure)
    }
}
