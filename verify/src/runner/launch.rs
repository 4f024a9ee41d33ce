//! Builds the environment of a step's process and spawns it.

use std::ffi::OsString;
use std::path::PathBuf;

use anyhow::Result;
use indexmap::IndexMap;
use keyless_mock::Mock;
use serde_json::json;

use super::running::RunningStep;
use super::state::ScenarioState;
use super::step_mock::start_mock;
use crate::check::{HarnessStep, Patch, Retries, SCENARIO_VARIABLES};
use crate::files;
use crate::harness::{Driver, InstalledDependency, Mode, RenderedPatch, StepArguments};
use crate::process::{Process, ProcessSpec};
use crate::session::LogBaseline;
use crate::template::{Scope, Template, render_all, render_json};

const SYSTEM_PATH: [&str; 3] = ["/usr/local/bin", "/usr/bin", "/bin"];
const DUMMY_API_KEY: &str = "keyless";

/// Returns the driver's mode for `step`, or an error if the mode has no placeholder for a key that `step` sets.
pub fn select_mode<'a>(driver: &'a Driver, version: &str, step: &HarnessStep) -> Result<&'a Mode, String> {
    let mode = driver.find_mode(&step.mode, version)?;
    let keys = [
        ("prompt", step.prompt.is_some()),
        ("patches", !step.patches.is_empty()),
        ("resume", step.resume.is_some()),
        ("args", !step.args.is_empty()),
    ];
    match keys.into_iter().find(|(key, is_set)| *is_set && !mode.has_placeholder(&format!("${key}"))) {
        Some((key, _)) => Err(format!("{}'s mode `{}` takes no `{key}`", driver.name, step.mode)),
        None => Ok(mode),
    }
}

/// Starts the mock and the harness for a `run` or `start` step.
pub async fn launch_harness(state: &mut ScenarioState<'_>, step: &HarnessStep) -> Result<RunningStep> {
    let context = state.context;
    let harness = &context.tools.harness;
    let mode = select_mode(&harness.driver, &harness.version, step).map_err(anyhow::Error::msg)?;
    let mock = start_mock(context, &state.scope, step.get_mock_config(), step.prompt.is_some()).await?;
    let launcher = Launcher::new(state, &step.id, &step.env, mock, step.retries);
    let args = render_arguments(state, step, &launcher.step_scope)?.expand_arguments(
        &harness.driver,
        mode,
        &launcher.driver_scope,
    )?;
    let spec = launcher.build_process_spec(state, step.cwd.as_ref(), &[])?;
    let running_step = launcher.spawn(state, ProcessSpec { args, keep_stdin: mode.stdin, ..spec })?;
    Ok(RunningStep { mode: Some(mode.clone()), has_prompt: step.prompt.is_some(), ..running_step })
}

fn render_arguments<'a>(state: &ScenarioState<'a>, step: &'a HarnessStep, scope: &Scope) -> Result<StepArguments<'a>> {
    let render_optional = |template: Option<&Template>| template.map(|template| template.render(scope)).transpose();
    let render_patch = |patch: &Patch| match patch {
        Patch::File(path) => path.render(scope).map(RenderedPatch::File),
        Patch::Rows(rows) => Ok(RenderedPatch::Inline(format!("{:#}", render_json(&json!(rows), scope)?))),
    };
    // A template that renders as an empty string is omitted, but a literal "" is an argument.
    let args = step.args.iter().zip(render_all(&step.args, scope)?);
    let args = args.filter(|(template, text)| template.get_source().is_empty() || !text.is_empty());
    Ok(StepArguments {
        step_id: &step.id,
        source_directory: &state.context.directories.src,
        prompt: render_optional(step.prompt.as_ref())?,
        resume: render_optional(step.resume.as_ref())?,
        args: args.map(|(_, text)| text).collect(),
        patches: step.patches.iter().map(render_patch).collect::<Result<_>>()?,
    })
}

/// A step whose mock has started and whose process has not.
pub struct Launcher<'a> {
    step_id: &'a str,
    step_env: &'a IndexMap<String, Template>,
    mock: Mock,
    facts_file: PathBuf,
    /// The variables of the step's templates.
    pub step_scope: Scope,
    /// The variables of the driver's templates. It excludes evidence, so that a step id cannot shadow a variable.
    driver_scope: Scope,
}

impl<'a> Launcher<'a> {
    pub fn new(
        state: &ScenarioState,
        step_id: &'a str,
        step_env: &'a IndexMap<String, Template>,
        mock: Mock,
        retries: Retries,
    ) -> Self {
        let mut step_scope = state.scope.clone();
        step_scope.entry("mock").or_insert(mock.url().into());
        let scenario_variables = SCENARIO_VARIABLES.map(|name| (name, state.scope[name].clone()));
        let driver_variables =
            [("mock", json!(mock.url())), ("key", json!(DUMMY_API_KEY)), ("retries", json!(retries))];
        let variables = scenario_variables.into_iter().chain(driver_variables);
        let driver_scope = variables.map(|(name, value)| (name.to_owned(), value)).collect();
        let facts_file = state.context.directories.steps.join(format!("{step_id}.facts.jsonl"));
        Self { step_id, step_env, mock, facts_file, step_scope, driver_scope }
    }

    /// Writes the driver's configuration files, and returns a spec that runs the harness with no arguments.
    pub fn build_process_spec(
        &self,
        state: &mut ScenarioState,
        cwd: Option<&Template>,
        dependencies: &[&InstalledDependency],
    ) -> Result<ProcessSpec> {
        let (harness, directories) = (&state.context.tools.harness, state.context.directories);
        let env = self.build_env(state, dependencies)?;
        for (path, template) in &harness.driver.files {
            let path = files::resolve_within_root(&directories.root, &directories.home.join(path))?;
            state.config_files.write(&path, template.render(&self.driver_scope)?)?;
        }
        let mut working_directory = directories.workspace.clone();
        if let Some(cwd) = cwd {
            working_directory = directories.resolve_path(&cwd.render(&self.step_scope)?)?;
            std::fs::create_dir_all(&working_directory)?;
        }
        Ok(ProcessSpec {
            program: harness.program.clone(),
            args: Vec::new(),
            env,
            cwd: working_directory,
            keep_stdin: false,
            pid_file: directories.steps.join(format!("{}.pid", self.step_id)),
        })
    }

    /// Returns the base variables, overridden in order by those of the driver, `dependencies` and the step.
    fn build_env(
        &self,
        state: &ScenarioState,
        dependencies: &[&InstalledDependency],
    ) -> Result<IndexMap<String, OsString>> {
        let (harness, directories) = (&state.context.tools.harness, state.context.directories);
        let system_path = SYSTEM_PATH.map(PathBuf::from);
        let sandbox_directory = harness.driver.find_sandbox_directory().filter(|path| !system_path.contains(path));
        let dependency_path = dependencies.iter().map(|dependency| &dependency.bin_directory);
        let search_path = dependency_path.chain(&harness.search_path).chain(&system_path).chain(&sandbox_directory);
        let base_env: [(&str, OsString); 6] = [
            ("PATH", std::env::join_paths(search_path)?),
            ("HOME", directories.home.clone().into()),
            ("TMPDIR", directories.temporary.clone().into()),
            ("LANG", "C.UTF-8".into()),
            ("TZ", "UTC".into()),
            ("KEYLESS_FACTS", self.facts_file.clone().into()),
        ];
        let mut env: IndexMap<_, _> = base_env.into_iter().map(|(name, value)| (name.to_owned(), value)).collect();
        for (name, template) in &harness.driver.env {
            let value = Some(template.render(&self.driver_scope)?).filter(|value| !value.is_empty());
            env.extend(value.map(|value| (name.clone(), value.into())));
        }
        env.extend(dependencies.iter().flat_map(|dependency| dependency.env.iter().cloned()));
        for (name, template) in self.step_env {
            env.insert(name.clone(), template.render(&self.step_scope)?.into());
        }
        Ok(env)
    }

    /// Captures the baseline of the session logs, then spawns `spec`.
    pub fn spawn(self, state: &ScenarioState, spec: ProcessSpec) -> Result<RunningStep> {
        let (driver, directories) = (&state.context.tools.harness.driver, state.context.directories);
        let adapter = driver.adapter_name.get_adapter();
        Ok(RunningStep {
            log_baseline: LogBaseline::capture(adapter.get_log_format(), &directories.home),
            args: spec.args.clone(),
            cwd: spec.cwd.clone(),
            process: Process::spawn(spec)?,
            step_env: self.step_env.clone(),
            facts_file: self.facts_file,
            home: directories.home.clone(),
            workspace: directories.workspace.clone(),
            adapter,
            load_failure_pattern: driver.load_failure_pattern.clone(),
            mock: self.mock,
            mode: None,
            has_prompt: false,
            sent_signal: None,
        })
    }
}
