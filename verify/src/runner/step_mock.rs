//! Starts the mock provider of one step.

use std::num::NonZeroU32;
use std::path::Path;

use anyhow::Result;
use keyless_mock::{Mock, Script};

use super::context::ScenarioContext;
use super::tapes::collect_placeholder_values;
use crate::check::{MockConfig, ScriptSource};
use crate::template::Scope;

/// The default of `max_requests`, which terminates a harness that loops.
const MAX_REQUEST_COUNT: u64 = 200;
/// The default of `journal_mb`. It is large because claims cannot be evaluated if a request is dropped.
const JOURNAL_MB: u32 = 1024;

/// Starts the mock for a step with `config`. `scope` contains the variables of its script or tape.
pub async fn start_mock(
    context: ScenarioContext<'_>,
    scope: &Scope,
    config: MockConfig<'_>,
    has_prompt: bool,
) -> Result<Mock> {
    let directory = context.suite.get_directory();
    let builder = match config.tape {
        Some(tape) => {
            let values = collect_placeholder_values(context.directories, scope);
            context.tapes.create_mock_builder(directory, &tape.render(scope)?, config.matching, values)?
        }
        None => Mock::builder().script(load_script(config, has_prompt, directory, scope)?).variables(scope.clone()),
    };
    let mut settings = config.settings.clone();
    settings.allow.extend(context.allow_list.iter_refusal_rules().cloned());
    settings.max_requests.get_or_insert(MAX_REQUEST_COUNT);
    settings.journal_mb = settings.journal_mb.or(NonZeroU32::new(JOURNAL_MB));
    Ok(builder.settings(settings).without_journal_redaction().start().await?)
}

/// Returns the step's script. Without one, it is the default script if `has_prompt`, and otherwise an empty one.
fn load_script(config: MockConfig, has_prompt: bool, directory: &Path, scope: &Scope) -> Result<Script> {
    Ok(match config.script {
        Some(ScriptSource::Inline(script)) => script.clone(),
        Some(ScriptSource::Named(name)) => {
            // The copy under `src` takes precedence, so that `--from` and mutants apply to it.
            let src = scope["src"].as_str().map(Path::new).filter(|src| src.join(name).is_file());
            Script::from_argument(name, src.unwrap_or(directory))?
        }
        None if has_prompt => Script::default(),
        None => Script::empty(),
    })
}
