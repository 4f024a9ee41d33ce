//! Resolves and installs the harnesses of a run, and isolates its network.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result};

use super::abort::ScenarioAbort;
use super::context::{InstalledTools, ScenarioConfig};
use super::launch::select_mode;
use super::options::{NetworkMode, RunOptions};
use super::steps::iter_dependency_names;
use crate::cache;
use crate::check::{SelectedScenario, Step};
use crate::error::usage_error;
use crate::harness::{HarnessSpec, InstalledDependency};
use crate::process::network;

/// Installs the harnesses of `scenarios`, then enters the network namespace. Returns the settings by scenario id.
pub fn configure_scenarios(
    scenarios: &[SelectedScenario],
    options: &RunOptions,
) -> Result<HashMap<String, Arc<ScenarioConfig>>> {
    let specs = resolve_harnesses(scenarios, options)?;
    let mut harnesses = HashMap::new();
    let install_tools = |(selected, spec): (&SelectedScenario, &Arc<HarnessSpec>)| {
        let install_harness = || spec.install().map(Arc::new).map_err(ScenarioAbort::from);
        let harness = harnesses.entry(Arc::as_ptr(spec)).or_insert_with(install_harness).clone()?;
        Ok(InstalledTools { harness, dependencies: install_dependencies(selected, spec)? })
    };
    let tools: Vec<_> = scenarios.iter().zip(&specs).map(install_tools).collect();
    if options.record.is_some() && options.network == Some(NetworkMode::Loopback) {
        return Err(usage_error!("--record requires network access, so it conflicts with --network loopback"));
    }
    let is_offline = options.record.is_none() && enter_network_namespace(options.network)?;
    let configs = scenarios.iter().zip(&specs).zip(tools).map(|((selected, spec), tools)| {
        let config = ScenarioConfig {
            harness_label: spec.format_label(),
            tools,
            is_offline,
            keep_evidence: options.keep,
            record_upstream: options.record.clone(),
        };
        (selected.format_id(), Arc::new(config))
    });
    Ok(configs.collect())
}

/// Returns a hash that is equal for two runs of the same claims on the same harnesses.
pub fn compute_run_digest(scenarios: &[SelectedScenario], options: &RunOptions) -> Result<String> {
    let mut parts = Vec::new();
    for (selected, spec) in scenarios.iter().zip(resolve_harnesses(scenarios, options)?) {
        parts.extend([selected.format_id(), spec.format_label()]);
        parts.extend(selected.iter_claims().flat_map(|(name, _)| [name.clone(), selected.hash_definition(name)]));
    }
    Ok(cache::compute_digest(parts))
}

/// Returns the harness of each scenario, and validates its steps against the driver. Equal harnesses share an `Arc`.
fn resolve_harnesses(scenarios: &[SelectedScenario], options: &RunOptions) -> Result<Vec<Arc<HarnessSpec>>> {
    let mut specs_by_name: HashMap<(&str, &Path), Arc<HarnessSpec>> = HashMap::new();
    let mut specs = Vec::new();
    for selected in scenarios {
        let (suite, scenario) = (&selected.suite, selected.get_scenario());
        let (name, directory) = match (&scenario.harness, &options.harness) {
            (None, Some(name)) => (name, Path::new(".")),
            (name, _) => (name.as_ref().unwrap_or(&suite.file.harness), suite.get_directory()),
        };
        let key = (name.as_str(), directory);
        let spec = match specs_by_name.get(&key) {
            Some(spec) => spec.clone(),
            None => Arc::new(HarnessSpec::resolve(name, directory, options.harness_bin.as_deref())?),
        };
        for (step, harness_step) in scenario.steps.iter().filter_map(|step| Some((step, step.as_harness_step()?))) {
            select_mode(&spec.driver, &spec.version, harness_step)
                .map_err(|message| suite.build_error(step, message))?;
        }
        specs_by_name.insert(key, spec.clone());
        specs.push(spec);
    }
    Ok(specs)
}

fn install_dependencies(
    selected: &SelectedScenario,
    spec: &HarnessSpec,
) -> Result<HashMap<&'static str, InstalledDependency>> {
    let mut dependencies = HashMap::new();
    for step in &selected.get_scenario().steps {
        let Step::Exec(step) = &step.value else { continue };
        for name in iter_dependency_names(step) {
            if !dependencies.contains_key(name) {
                dependencies.insert(name, spec.install_dependency(name)?);
            }
        }
    }
    Ok(dependencies)
}

/// Returns whether the process entered a loopback-only namespace. If `mode` is `None`, the namespace is optional.
fn enter_network_namespace(mode: Option<NetworkMode>) -> Result<bool> {
    if mode == Some(NetworkMode::Host) {
        return Ok(false);
    }
    match network::check_available() {
        Ok(()) => network::enter_namespace().map(|()| true),
        Err(_) if mode.is_none() => Ok(false),
        Err(error) => Err(error).context("--network loopback needs a network namespace"),
    }
}
