//! Validates a check file before any scenario runs.

use std::collections::HashSet;
use std::sync::LazyLock;

use keyless_config::suggestion::suggest_alternatives;
use keyless_config::yaml::FileError;
use keyless_mock::Script;

use super::format::{Claim, SCENARIO_VARIABLES, Scenario};
use super::located::Located;
use super::step::{MockConfig, ScriptSource, Step, WriteStep};
use super::suite::Suite;
use crate::evidence::{HttpEvidence, ProcessEvidence, RpcEvidence};
use crate::expr::{TypeEnvironment, ValueType};
use crate::files;

const MAX_TIMEOUT_SECONDS: f64 = 86_400.0;

static PROCESS_TYPE: LazyLock<ValueType> = LazyLock::new(ValueType::derive::<ProcessEvidence>);

/// Returns the first error in `suite`, with its source location.
pub(super) fn validate_suite(suite: &Suite) -> Result<(), FileError> {
    if let Some(name) = suite.file.name.as_ref().filter(|name| name.is_empty() || name.contains(['/', '`', '\n'])) {
        return Err(suite.build_error(name, "`name` must be one non-empty line, with no slash or backtick"));
    }
    for (entry, path, _) in suite.iter_copied_files() {
        if !path.exists() {
            return Err(suite.build_error(entry, format!("{} does not exist", files::format_relative_path(&path))));
        }
    }
    let mut claim_names = HashSet::new();
    for scenario in suite.file.scenarios.values() {
        let mut environment = validate_scenario(scenario).map_err(|message| suite.build_error(scenario, message))?;
        let mut started_ids = Vec::new();
        for step in &scenario.steps {
            validate_step(suite, step, &mut environment, &mut started_ids)
                .map_err(|message| suite.build_error(step, message))?;
        }
        for (name, claim) in &scenario.claims {
            if !claim_names.insert(name) {
                return Err(
                    suite.build_error(claim, format!("another scenario has a claim named `{name}`; rename one"))
                );
            }
            validate_claim(suite, claim, environment.clone())?;
        }
        validate_mutants(suite, scenario)?;
    }
    Ok(())
}

fn require_condition(condition: bool, message: impl Into<String>) -> Result<(), String> {
    if condition { Ok(()) } else { Err(message.into()) }
}

/// Validates the top-level fields of `scenario`, and returns the types of its variables.
fn validate_scenario(scenario: &Scenario) -> Result<TypeEnvironment, String> {
    require_condition(!scenario.steps.is_empty(), "`steps` must contain at least one step")?;
    require_condition(!scenario.claims.is_empty(), "`claims` must contain at least one claim")?;
    let is_timeout_valid = scenario.timeout > 0.0 && scenario.timeout <= MAX_TIMEOUT_SECONDS;
    require_condition(
        is_timeout_valid,
        format!("`timeout` must be greater than 0 and at most {MAX_TIMEOUT_SECONDS} seconds"),
    )?;
    for path in scenario.files.keys() {
        require_condition(files::is_contained_path(path), format!("the file `{path}` would be outside the workspace"))?;
    }
    let mut environment = TypeEnvironment::default();
    let harness_type = ValueType::from_fields(["name", "version", "program"].map(|name| (name, ValueType::TEXT)));
    for name in SCENARIO_VARIABLES {
        environment.declare_variable(name, if name == "harness" { harness_type.clone() } else { ValueType::TEXT })?;
    }
    for (name, template) in &scenario.vars {
        let text = template.get_source();
        environment
            .declare_variable(name, if text.contains('{') { ValueType::TEXT } else { ValueType::from_literal(text) })?;
    }
    Ok(environment)
}

/// Validates `step`, and declares its id in `environment`. `started_ids` are the ids of the earlier `start` steps.
fn validate_step<'a>(
    suite: &Suite,
    step: &'a Step,
    environment: &mut TypeEnvironment,
    started_ids: &mut Vec<&'a str>,
) -> Result<(), String> {
    let require_started = |id: &str| {
        let hint = suggest_alternatives(id, started_ids.iter().copied());
        require_condition(started_ids.contains(&id), format!("no earlier `start` step has the id `{id}`; {hint}"))
    };
    let value_type = match step {
        Step::Run(_) => PROCESS_TYPE.clone(),
        Step::Start(start) => {
            started_ids.push(&start.id);
            PROCESS_TYPE.clone()
        }
        Step::Exec(exec) => {
            require_condition(!exec.command.is_empty(), "`command` must not be empty").map(|()| PROCESS_TYPE.clone())?
        }
        Step::Stop(stop) => return require_started(&stop.step),
        Step::Write(write) => return validate_write_step(write),
        Step::Http(_) => ValueType::derive::<HttpEvidence>(),
        Step::Rpc(rpc) => require_started(&rpc.step).map(|()| ValueType::derive::<RpcEvidence>())?,
        Step::Wait(wait) => {
            require_condition(!started_ids.is_empty(), "`wait` requires an earlier `start` step")?;
            environment.check_condition(&wait.until)?;
            ValueType::from_fields(started_ids.iter().map(|&id| (id, PROCESS_TYPE.clone())))
        }
    };
    if let Some(config) = step.get_mock_config() {
        validate_mock_config(suite, config)?;
    }
    step.get_id().map_or(Ok(()), |id| environment.declare_variable(id, value_type))
}

fn validate_mock_config(suite: &Suite, config: MockConfig) -> Result<(), String> {
    require_condition(config.script.is_none() || config.tape.is_none(), "`script` and `tape` are mutually exclusive")?;
    let is_tape_contained = config.tape.is_none_or(|tape| files::is_contained_path(tape.get_source()));
    require_condition(is_tape_contained, "`tape` must be inside the check file's directory")?;
    if let Some(ScriptSource::Named(name)) = config.script {
        let directory = if suite.is_source(name) { &suite.source_directory } else { suite.get_directory() };
        Script::from_argument(name, directory).map_err(|error| error.to_string())?;
    }
    Ok(())
}

fn validate_write_step(write: &WriteStep) -> Result<(), String> {
    let operation_count = [&write.text, &write.find, &write.copy, &write.link].into_iter().flatten().count();
    require_condition(
        operation_count == 1 && write.find.is_some() == write.replace.is_some(),
        "`write` requires exactly one of `text`, `copy`, `link`, or `find` with `replace`",
    )
}

fn validate_claim(suite: &Suite, claim: &Located<Claim>, mut environment: TypeEnvironment) -> Result<(), FileError> {
    if claim.expect.is_empty() {
        return Err(suite.build_error(claim, "`expect` must contain at least one expression"));
    }
    for (name, expression) in &claim.bindings {
        environment.declare_binding(name, expression).map_err(|message| suite.build_error(expression, message))?;
    }
    for expression in &claim.expect {
        environment.check_condition(expression).map_err(|message| suite.build_error(expression, message))?;
    }
    for expression in claim.observe.values() {
        environment.check_value(expression).map_err(|message| suite.build_error(expression, message))?;
    }
    Ok(())
}

fn validate_mutants(suite: &Suite, scenario: &Scenario) -> Result<(), FileError> {
    for mutant in scenario.mutants.values() {
        let unknown_claim = mutant.breaks.iter().find(|name| !scenario.claims.contains_key(*name));
        let message = if !mutant.has_single_change() {
            "a mutant requires either `file`, `find` and `replace`, or `step`, `set` and `to`".to_owned()
        } else if mutant.breaks.is_empty() {
            "`breaks` must name at least one claim".to_owned()
        } else if let Some(name) = unknown_claim {
            let hint = suggest_alternatives(name, scenario.claims.keys().map(String::as_str));
            format!("this scenario has no claim `{name}`; {hint}")
        } else {
            continue;
        };
        return Err(suite.build_error(mutant, message));
    }
    Ok(())
}
