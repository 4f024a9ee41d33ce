//! Prints results to stdout as they become available.

use super::{json, terminal};
use crate::result::{
    ClaimOutcome, ClaimResult, MutantResult, MutantSummary, ResultLine, ScenarioResult, Summary, UncoveredClaim,
};
use crate::text::print_line;

/// The format of results on stdout.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Console {
    Text,
    Json,
}

impl Console {
    /// Selects the format from the `--json` flag.
    pub fn new(is_json: bool) -> Self {
        if is_json { Self::Json } else { Self::Text }
    }

    /// Prints the claims of one scenario.
    pub fn print_claims(self, claims: &[ClaimResult]) {
        match self {
            Self::Text => print_line!("{}", terminal::format_claims(claims).trim_end()),
            Self::Json => claims.iter().for_each(|claim| json::print_json(&ResultLine::Claim(Box::new(claim.clone())))),
        }
    }

    /// Prints the claims of `scenario`, unless all of them passed.
    pub fn print_unless_passed(self, scenario: &ScenarioResult) {
        if scenario.claims.iter().any(|claim| claim.outcome != ClaimOutcome::Pass) {
            self.print_claims(&scenario.claims);
        }
    }

    /// Prints the `summary` of a run that produced `claims`.
    pub fn print_summary(self, summary: &Summary, claims: &[&ClaimResult]) {
        match self {
            Self::Text => print_line!("{}", terminal::format_summary(summary.counts, claims)),
            Self::Json => json::print_json(&ResultLine::Summary(summary.clone())),
        }
    }

    /// Prints the result of one mutant.
    pub fn print_mutant(self, mutant: &MutantResult) {
        match self {
            Self::Text => print_line!("{}", terminal::format_mutant(mutant).trim_end()),
            Self::Json => json::print_json(mutant),
        }
    }

    /// Prints the `uncovered` claims, then the totals of a mutation run.
    pub fn print_mutant_summary(
        self,
        mutants: &[MutantResult],
        uncovered: &[UncoveredClaim],
        baselines: &[ScenarioResult],
    ) {
        let summary = MutantSummary::new(mutants, uncovered);
        match self {
            Self::Text => print_line!("{}", terminal::format_mutant_summary(&summary, uncovered, baselines)),
            Self::Json => json::print_mutant_summary(&summary, uncovered, baselines),
        }
    }
}
