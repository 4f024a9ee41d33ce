//! Formats the problems, crashes and load failures of a scenario.

use indexmap::IndexSet;
use keyless_mock::{Coverage, Problem, ProblemKind, Severity};

use super::crash::is_exit_expected;
use super::redact::redact_volatile_text;
use super::state::ScenarioOutput;
use crate::check::Scenario;
use crate::text::{format_output_tail, truncate_middle};

const MAX_REASON_CHARS: usize = 300;

/// Returns the problems that `scenario` does not allow, each with the id of its step.
fn iter_errors<'a>(output: &'a ScenarioOutput, scenario: &Scenario) -> impl Iterator<Item = &'a (String, Problem)> {
    output
        .problems
        .iter()
        .filter(|(_, problem)| scenario.allow.get_severity(problem, Coverage::Full) == Severity::Error)
}

/// Returns the problems that fail every claim: those that `scenario` neither allows nor expects.
pub fn list_unexpected_problems(output: &ScenarioOutput, scenario: &Scenario) -> Vec<String> {
    let mut messages = IndexSet::new();
    for (step_id, failure) in
        output.load_failures.iter().filter(|(_, failure)| !scenario.allow_unloaded.contains(&failure.id))
    {
        let (id, reason) = (&failure.id, truncate_middle(&failure.reason, MAX_REASON_CHARS));
        let advice = "if that is intended, list it under `allow_unloaded`";
        messages.insert(format!("step `{step_id}`: `{id}` did not load ({advice}): {reason}"));
    }
    for (step_id, problem) in iter_errors(output, scenario) {
        if problem.kind != ProblemKind::Crash {
            messages.insert(format!("step `{step_id}`: {}", problem.message));
        } else if !is_exit_expected(scenario, &output.evidence, step_id) {
            let advice = format!("if that is intended, expect its `{step_id}.exit` or list `crash` under `allow`");
            let stderr = format_output_tail(output.evidence[step_id]["stderr"].as_str().unwrap_or_default());
            let stderr = if stderr.is_empty() { stderr } else { format!("; its stderr ends:\n{stderr}") };
            messages.insert(format!("step `{step_id}`: the process {} ({advice}){stderr}", problem.message));
        }
    }
    messages.into_iter().collect()
}

/// Returns the load failures and crashes, in text that is the same in every run. A mutant that adds one is unviable.
pub fn list_crashes(output: &ScenarioOutput, scenario: &Scenario) -> Vec<String> {
    let load_failures = output.load_failures.iter().map(|(step_id, failure)| {
        let reason = redact_volatile_text(&failure.reason, &output.evidence);
        format!("step `{step_id}`: `{}` did not load: {}", failure.id, truncate_middle(&reason, MAX_REASON_CHARS))
    });
    let crashes = iter_errors(output, scenario).filter(|(_, problem)| problem.kind == ProblemKind::Crash);
    load_failures
        .chain(crashes.map(|(step_id, crash)| format!("step `{step_id}`: the process {}", crash.message)))
        .collect()
}
