//! The scenarios and claims that a run includes.

use std::sync::Arc;

use anyhow::Result;
use keyless_config::suggestion::suggest_alternatives;

use super::format::{Claim, Scenario};
use super::located::Located;
use super::suite::Suite;
use crate::error::usage_error;
use crate::files;
use crate::result::Shard;

/// One scenario and the names of its selected claims.
#[derive(Clone, Debug)]
pub struct SelectedScenario {
    pub suite: Arc<Suite>,
    pub name: String,
    claim_names: Vec<String>,
}

impl SelectedScenario {
    /// Returns `SUITE/SCENARIO`.
    pub fn format_id(&self) -> String {
        self.suite.format_id(&self.name)
    }

    /// Returns the definition of the scenario.
    pub fn get_scenario(&self) -> &Located<Scenario> {
        &self.suite.file.scenarios[&self.name]
    }

    /// Returns the selected claims with their names, in file order.
    pub fn iter_claims(&self) -> impl Iterator<Item = (&String, &Located<Claim>)> {
        self.get_scenario().claims.iter().filter(|(name, _)| self.claim_names.contains(name))
    }

    /// Returns a copy in which every claim is selected.
    pub fn with_all_claims(&self) -> Self {
        Self { claim_names: self.get_scenario().claims.keys().cloned().collect(), ..self.clone() }
    }

    /// Returns a copy with only the selected claims that are in `names`.
    pub fn filter_claims(&self, names: &[String]) -> Self {
        let claim_names = self.claim_names.iter().filter(|name| names.contains(name)).cloned().collect();
        Self { claim_names, ..self.clone() }
    }
}

/// The loaded suites and their selected scenarios, in the order of the targets.
#[derive(Debug, Default)]
pub struct Selection {
    pub suites: Vec<Arc<Suite>>,
    pub scenarios: Vec<SelectedScenario>,
}

impl Selection {
    /// Adds `suite` without selecting any claim. Returns a usage error if another suite has the same name.
    pub fn add_suite(&mut self, suite: Suite) -> Result<Arc<Suite>> {
        if let Some(duplicate) = self.suites.iter().find(|other| other.name == suite.name) {
            let (first, second) =
                (files::format_relative_path(&duplicate.path), files::format_relative_path(&suite.path));
            return Err(usage_error!(
                "{first} and {second} have the same suite name `{}`; set `name` in one",
                suite.name
            ));
        }
        Ok(self.suites.push_mut(Arc::new(suite)).clone())
    }

    /// Selects the claim named `filter`, or else the claims of the scenario named `filter`. Without `filter`, selects
    /// every claim of `suite`.
    pub fn select_claims(&mut self, suite: &Arc<Suite>, filter: Option<&str>) -> Result<()> {
        let scenarios = &suite.file.scenarios;
        let iter_claim_names = || scenarios.values().flat_map(|scenario| scenario.claims.keys().map(String::as_str));
        let claim_filter = filter.filter(|filter| iter_claim_names().any(|name| name == *filter));
        if let Some(name) = filter.filter(|name| claim_filter.is_none() && !scenarios.contains_key(*name)) {
            let hint = suggest_alternatives(name, iter_claim_names());
            return Err(usage_error!("{} has no claim or scenario `{name}`; {hint}", suite.name));
        }
        for (name, scenario) in scenarios {
            let is_selected = |claim_name: &&String| match claim_filter {
                Some(claim_filter) => *claim_name == claim_filter,
                None => filter.is_none_or(|filter| filter == name),
            };
            let claim_names: Vec<String> = scenario.claims.keys().filter(is_selected).cloned().collect();
            match self.scenarios.iter_mut().find(|other| other.suite.name == suite.name && other.name == *name) {
                Some(existing) => existing.claim_names.extend(claim_names),
                None if claim_names.is_empty() => {}
                None => self.scenarios.push(SelectedScenario { suite: suite.clone(), name: name.clone(), claim_names }),
            }
        }
        Ok(())
    }

    /// Whether every claim of every suite is selected.
    pub fn selects_all_claims(&self) -> bool {
        let scenarios = self.suites.iter().flat_map(|suite| suite.file.scenarios.values());
        self.scenarios.iter().flat_map(SelectedScenario::iter_claims).count()
            == scenarios.map(|scenario| scenario.claims.len()).sum::<usize>()
    }

    /// Removes the scenarios that are not in `shard`. Scenarios are assigned to shards round-robin.
    pub fn retain_shard(&mut self, shard: Shard) {
        let scenarios = std::mem::take(&mut self.scenarios).into_iter();
        self.scenarios = scenarios.skip(shard.index - 1).step_by(shard.count).collect();
    }
}
