//! Mutation testing: each mutant must make the claims in its `breaks` evaluate to false.

use anyhow::Result;

use crate::check::{Mutation, SelectedScenario};
use crate::result::{ClaimOutcome, MutantResult, MutantVerdict, ScenarioResult, UncoveredClaim};
use crate::runner::{Job, Runner};

/// Runs every mutant whose `breaks` contains a selected claim, and calls `on_result` as each result becomes available.
/// `baselines` are the results of `scenarios` without mutants.
pub fn run_mutants(
    runner: &Runner,
    scenarios: &[SelectedScenario],
    baselines: &[ScenarioResult],
    mut on_result: impl FnMut(&MutantResult),
) -> Result<Vec<MutantResult>> {
    let mut results = Vec::new();
    let (mut jobs, mut pending) = (Vec::new(), Vec::new());
    for (selected, baseline) in scenarios.iter().zip(baselines) {
        for (name, mutant) in &selected.get_scenario().mutants {
            let selected = selected.filter_claims(&mutant.breaks);
            let breaks: Vec<_> = selected.iter_claims().map(|(claim, _)| selected.suite.format_id(claim)).collect();
            if breaks.is_empty() {
                continue;
            }
            let baseline_failure =
                baseline.claims.iter().find(|claim| breaks.contains(&claim.id) && claim.outcome != ClaimOutcome::Pass);
            let mut result = MutantResult {
                id: format!("{}/{name}", selected.format_id()),
                verdict: MutantVerdict::Unviable,
                breaks,
                location: selected.suite.format_location(mutant),
                reason: None,
                claims: Vec::new(),
            };
            match (baseline_failure, Mutation::from_mutant(&selected.suite, &selected.name, name)) {
                (_, Err(error)) => (result.verdict, result.reason) = (MutantVerdict::Stale, Some(format!("{error:#}"))),
                (Some(claim), _) => result.reason = Some(format!("{} does not pass even without the mutant", claim.id)),
                (None, Ok(mutation)) => {
                    pending.push((results.len(), baseline));
                    jobs.push(Job { selected, mutation: Some(mutation), should_fail: true });
                }
            }
            results.push(result);
        }
    }

    results.iter().filter(|result| result.reason.is_some()).for_each(&mut on_result);
    let mut pending = pending.into_iter();
    runner.run_jobs(jobs, |mutated| {
        let (index, baseline) = pending.next().expect("each job is reported once, in order");
        let result = &mut results[index];
        (result.verdict, result.reason) = classify_mutant(baseline, mutated);
        result.claims.clone_from(&mutated.claims);
        on_result(result);
    })?;
    Ok(results)
}

/// Returns the verdict and, unless the mutant was caught, the reason.
fn classify_mutant(baseline: &ScenarioResult, mutated: &ScenarioResult) -> (MutantVerdict, Option<String>) {
    let unevaluated =
        mutated.claims.iter().find(|claim| matches!(claim.outcome, ClaimOutcome::Error | ClaimOutcome::Skip));
    let new_crash = mutated.crashes.iter().find(|crash| !baseline.crashes.contains(crash));
    let true_claim_ids: Vec<_> =
        mutated.claims.iter().filter(|claim| !claim.is_false()).map(|claim| claim.id.as_str()).collect();
    let (verdict, reason) = if let Some(reason) = &mutated.stale_reason {
        (MutantVerdict::Stale, reason.clone())
    } else if let Some(crash) = new_crash {
        (MutantVerdict::Unviable, format!("{crash}\na mutant that crashes or does not load is not caught"))
    } else if let Some(claim) = unevaluated {
        let cause = claim.reason.as_deref().unwrap_or_default();
        (MutantVerdict::Unviable, format!("{} ({}) could not be evaluated: {cause}", claim.id, claim.location))
    } else if !true_claim_ids.is_empty() {
        (MutantVerdict::Missed, format!("still true: {}", true_claim_ids.join(", ")))
    } else {
        return (MutantVerdict::Caught, None);
    };
    (verdict, Some(reason))
}

/// Returns the selected claims that are in no mutant's `breaks`.
pub fn find_uncovered_claims(scenarios: &[SelectedScenario]) -> Vec<UncoveredClaim> {
    let mut uncovered = Vec::new();
    for selected in scenarios {
        let (suite, mutants) = (&selected.suite, &selected.get_scenario().mutants);
        for (name, _) in selected.iter_claims() {
            if !mutants.values().any(|mutant| mutant.breaks.contains(name)) {
                uncovered.push(UncoveredClaim { id: suite.format_id(name), is_lesson: suite.is_lesson });
            }
        }
    }
    uncovered
}
