//! The totals of a run.

use serde::{Deserialize, Serialize};

use super::claim::{ClaimOutcome, ClaimResult};
use super::shard::Shard;

/// The version of the results file format.
pub(super) const FORMAT_VERSION: u32 = 1;

/// The number of claims with each outcome.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct OutcomeCounts {
    pub passed: usize,
    pub failed: usize,
    pub skipped: usize,
    pub errors: usize,
}

impl OutcomeCounts {
    /// Counts the outcomes of `claims`.
    pub fn from_claims<'a>(claims: impl IntoIterator<Item = &'a ClaimResult>) -> Self {
        let mut counts = Self::default();
        claims.into_iter().for_each(|claim| counts.add_outcome(claim.outcome));
        counts
    }

    /// Increments the count of `outcome`.
    pub fn add_outcome(&mut self, outcome: ClaimOutcome) {
        *match outcome {
            ClaimOutcome::Pass => &mut self.passed,
            ClaimOutcome::Fail => &mut self.failed,
            ClaimOutcome::Skip => &mut self.skipped,
            ClaimOutcome::Error => &mut self.errors,
        } += 1;
    }
}

/// The last line of a results file.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Summary {
    #[serde(flatten)]
    pub counts: OutcomeCounts,
    #[serde(rename = "format")]
    pub format_version: u32,
    /// A digest of the claims and harnesses of the whole run, before sharding.
    #[serde(rename = "selection")]
    pub selection_digest: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub shard: Option<Shard>,
}

impl Summary {
    /// Summarizes `claims` in the current format.
    pub fn new(claims: &[&ClaimResult], selection_digest: String, shard: Option<Shard>) -> Self {
        let counts = OutcomeCounts::from_claims(claims.iter().copied());
        Self { counts, format_version: FORMAT_VERSION, selection_digest, shard }
    }
}
