//! The `exec` step.

use std::ffi::OsStr;
use std::path::PathBuf;

use anyhow::{Context, Result};

use crate::check::{ExecStep, Retries};
use crate::files;
use crate::process::ProcessSpec;
use crate::runner::finish::finish_step;
use crate::runner::launch::Launcher;
use crate::runner::state::ScenarioState;
use crate::runner::step_mock::start_mock;
use crate::template::render_all;

/// Runs the step's `command` in the harness's environment, waits until it exits, and records its evidence.
pub async fn run_command(state: &mut ScenarioState<'_>, step: &ExecStep) -> Result<()> {
    let context = state.context;
    let mock = start_mock(context, &state.scope, step.get_mock_config(), false).await?;
    let launcher = Launcher::new(state, &step.id, &step.env, mock, Retries::default());
    let dependencies: Vec<_> =
        iter_dependency_names(step).filter_map(|name| context.tools.dependencies.get(name)).collect();
    let spec = launcher.build_process_spec(state, step.cwd.as_ref(), &dependencies)?;

    let command = render_all(&step.command, &launcher.step_scope)?;
    let (name, args) = command.split_first().context("`command` must not be empty")?;
    let program = resolve_program(name, &spec.env["PATH"]).with_context(|| format!("`{name}` is not on PATH"))?;
    let running_step = launcher.spawn(state, ProcessSpec { program, args: args.to_vec(), ..spec })?;
    state.add_running_step(&step.id, running_step).wait_for_exit().await;
    finish_step(state, &step.id).await
}

/// Returns the items of the step's `needs`, as they are spelled in the check file.
pub fn iter_dependency_names(step: &ExecStep) -> impl Iterator<Item = &'static str> {
    step.needs.iter().map(|requirement| requirement.as_str())
}

/// Returns `name` if it is a path. Otherwise searches `search_path`, then the user's `PATH`.
fn resolve_program(name: &str, search_path: &OsStr) -> Option<PathBuf> {
    if name.contains('/') {
        return Some(name.into());
    }
    files::find_program(name, search_path).or_else(|| files::find_on_user_path(name))
}
