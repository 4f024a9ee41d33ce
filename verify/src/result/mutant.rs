//! The results of mutation testing.

use serde::Serialize;

use super::claim::ClaimResult;

/// Whether the claims in a mutant's `breaks` detected it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum MutantVerdict {
    /// Every claim in `breaks` evaluated to false.
    Caught,
    /// A claim in `breaks` did not evaluate to false.
    Missed,
    /// The text or field that the mutant changes does not exist.
    Stale,
    /// The mutant caused a crash or an error, or a claim in `breaks` does not pass without it.
    Unviable,
}

impl MutantVerdict {
    /// Returns the serialized name.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Caught => "caught",
            Self::Missed => "missed",
            Self::Stale => "stale",
            Self::Unviable => "unviable",
        }
    }
}

/// The result of one mutant, as one line of `verify qualify --json`.
#[derive(Clone, Debug, Serialize)]
#[serde(tag = "type", rename = "mutant")]
pub struct MutantResult {
    /// `SUITE/SCENARIO/NAME`.
    pub id: String,
    #[serde(rename = "outcome")]
    pub verdict: MutantVerdict,
    /// The ids of the claims that must evaluate to false.
    pub breaks: Vec<String>,
    /// The source location of the mutant: `FILE:LINE:COLUMN`.
    #[serde(rename = "place")]
    pub location: String,
    /// Why the mutant was not caught.
    pub reason: Option<String>,
    /// The results of the claims in `breaks` with the mutant applied.
    pub claims: Vec<ClaimResult>,
}

impl MutantResult {
    /// Returns the last component of `id`.
    pub fn get_name(&self) -> &str {
        self.id.rsplit('/').next().unwrap_or(&self.id)
    }

    /// Whether the verdict is [`MutantVerdict::Caught`].
    pub fn is_caught(&self) -> bool {
        self.verdict == MutantVerdict::Caught
    }
}

/// A claim that is in no mutant's `breaks`.
#[derive(Debug, Serialize)]
#[serde(tag = "type", rename = "uncovered")]
pub struct UncoveredClaim {
    pub id: String,
    #[serde(skip)]
    pub is_lesson: bool,
}

/// The number of mutants with each verdict, and of uncovered claims.
#[derive(Debug, Serialize)]
pub struct MutantSummary {
    pub caught: usize,
    pub missed: usize,
    pub stale: usize,
    pub unviable: usize,
    pub uncovered: usize,
}

impl MutantSummary {
    /// Counts `mutants` by verdict.
    pub fn new(mutants: &[MutantResult], uncovered: &[UncoveredClaim]) -> Self {
        let count_verdict = |verdict| mutants.iter().filter(|mutant| mutant.verdict == verdict).count();
        Self {
            caught: count_verdict(MutantVerdict::Caught),
            missed: count_verdict(MutantVerdict::Missed),
            stale: count_verdict(MutantVerdict::Stale),
            unviable: count_verdict(MutantVerdict::Unviable),
            uncovered: uncovered.len(),
        }
    }
}
