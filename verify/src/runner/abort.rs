//! The result of a scenario that ends before its claims are evaluated.

use crate::harness::Unavailable;
use crate::result::ClaimOutcome;

/// A skip or an error that applies to every claim of a scenario.
#[derive(Clone, Debug)]
pub struct ScenarioAbort {
    pub outcome: ClaimOutcome,
    pub reason: String,
}

impl From<anyhow::Error> for ScenarioAbort {
    fn from(error: anyhow::Error) -> Self {
        let outcome = if error.is::<Unavailable>() { ClaimOutcome::Skip } else { ClaimOutcome::Error };
        Self { outcome, reason: format!("{error:#}") }
    }
}
