//! Results as JSON lines.

use anyhow::Result;
use indexmap::{IndexMap, IndexSet};
use serde::Serialize;

use crate::result::{self, ClaimResult, MutantSummary, ResultLine, ResultsFile, ScenarioResult, UncoveredClaim};
use crate::text::print_line;

/// The last line of `verify qualify --json`.
#[derive(Serialize)]
#[serde(tag = "type", rename = "summary")]
struct MutantSummaryLine<'a> {
    #[serde(flatten)]
    summary: &'a MutantSummary,
    offline: bool,
    sources: IndexSet<&'a String>,
}

/// Prints `value` as one line.
pub(super) fn print_json(value: &impl Serialize) {
    print_line!("{}", serde_json::to_string(value).expect("results have only string keys"));
}

/// Prints a line for each uncovered claim, then the summary line.
pub(super) fn print_mutant_summary(
    summary: &MutantSummary,
    uncovered: &[UncoveredClaim],
    baselines: &[ScenarioResult],
) {
    uncovered.iter().for_each(print_json);
    let sources = result::iter_claims(baselines).flat_map(|claim| &claim.sources).collect();
    print_json(&MutantSummaryLine { summary, offline: result::is_offline(baselines), sources });
}

/// Formats `results` without the durations, paths and output that differ between runs and machines.
pub fn format_scrubbed_results(results: ResultsFile) -> Result<String> {
    let claims = results.claims.into_iter().map(|claim| {
        ResultLine::Claim(Box::new(ClaimResult {
            location: claim.location.rsplit('/').next().unwrap_or_default().to_owned(),
            sources: Vec::new(),
            values: Vec::new(),
            stderr: IndexMap::new(),
            evidence: None,
            duration_ms: 0,
            ..claim
        }))
    });
    let lines = claims.chain([ResultLine::Summary(results.summary)]).map(|line| serde_json::to_string(&line));
    Ok(lines.collect::<Result<Vec<_>, _>>()?.join("\n"))
}
