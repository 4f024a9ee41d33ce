//! Builds the results of a scenario's claims from its status and evidence.

use std::time::Duration;

use indexmap::IndexMap;
use serde_json::Map;

use super::abort::ScenarioAbort;
use super::context::ScenarioConfig;
use super::redact::redact_volatile_values;
use crate::check::{Claim, ClaimVerdict, Located, SelectedScenario, evaluate_claim};
use crate::expr::{Evaluator, Expression};
use crate::result::{ClaimOutcome, ClaimResult};
use crate::template::Scope;
use crate::text::format_output_tail;

/// If every step ran, the problems that the scenario does not allow. Otherwise, why the scenario was aborted.
pub type ScenarioStatus = Result<Vec<String>, ScenarioAbort>;

/// Returns the result of each selected claim. `duration` is that of the whole scenario.
pub fn evaluate_claims(
    selected: &SelectedScenario,
    config: &ScenarioConfig,
    status: &ScenarioStatus,
    evidence: Option<&Scope>,
    duration: Duration,
) -> Vec<ClaimResult> {
    let empty_evidence = Scope::new();
    let evidence = evidence.unwrap_or(&empty_evidence);
    let evaluator = Evaluator::new(evidence, selected.iter_claims().flat_map(|(_, claim)| claim.iter_expressions()));

    let build_result = |(name, claim): (&String, &Located<Claim>)| {
        let mut result = ClaimResult {
            id: selected.suite.format_id(name),
            outcome: ClaimOutcome::Pass,
            description: claim.description.clone(),
            scenario: selected.format_id(),
            harness: config.harness_label.clone(),
            offline: config.is_offline,
            definition: selected.hash_definition(name),
            location: selected.suite.format_location(claim),
            sources: selected.suite.list_source_paths(),
            solutions: selected.suite.runs_solutions,
            expression: None,
            values: Vec::new(),
            reason: None,
            hint: None,
            stderr: IndexMap::new(),
            observed: Map::new(),
            evidence: None,
            duration_ms: duration.as_millis() as u64,
        };
        let problems = match status {
            Ok(problems) => problems,
            Err(abort) => {
                return ClaimResult { outcome: abort.outcome, reason: Some(abort.reason.clone()), ..result };
            }
        };
        let evaluation = evaluate_claim(claim, &evaluator);
        result.observed = evaluation
            .observed
            .into_iter()
            .map(|(label, value)| (label, redact_volatile_values(value, evidence)))
            .collect();
        let mut reasons = problems.clone();
        let failed_expression = match evaluation.verdict {
            ClaimVerdict::True => None,
            ClaimVerdict::False { expression, operands } => {
                (result.outcome, result.values) = (ClaimOutcome::Fail, operands);
                Some(expression)
            }
            ClaimVerdict::Error { expression, reason } => {
                result.outcome = ClaimOutcome::Error;
                reasons.insert(0, reason);
                Some(expression)
            }
        };
        if let Some(expression) = failed_expression {
            result.location = selected.suite.format_location(expression);
            result.expression = Some(expression.get_source().to_owned());
            result.hint.clone_from(&claim.hint);
            result.stderr = collect_stderr_tails(claim.bindings.values().chain([expression]), evidence);
        } else if !problems.is_empty() {
            result.outcome = ClaimOutcome::Fail;
        }
        ClaimResult { reason: Some(reasons.join("\n")).filter(|reason| !reason.is_empty()), ..result }
    };
    selected.iter_claims().map(build_result).collect()
}

/// Returns the last lines of stderr, by step id, for each step that `expressions` refer to.
fn collect_stderr_tails<'a>(
    expressions: impl Iterator<Item = &'a Located<Expression>>,
    evidence: &Scope,
) -> IndexMap<String, String> {
    let identifiers = expressions.flat_map(|expression| {
        expression.get_source().split(|character: char| !character.is_alphanumeric() && character != '_')
    });
    let tails = identifiers.filter_map(|identifier| {
        Some((identifier.to_owned(), format_output_tail(evidence.get(identifier)?["stderr"].as_str()?)))
    });
    tails.filter(|(_, lines)| !lines.is_empty()).collect()
}
