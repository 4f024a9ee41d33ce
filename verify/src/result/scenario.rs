//! The result of one scenario.

use super::claim::ClaimResult;
use crate::template::Scope;

/// The claim results and the evidence of one scenario.
#[derive(Debug)]
pub struct ScenarioResult {
    pub claims: Vec<ClaimResult>,
    /// The scenario's variables and each step's evidence. `None` if the scenario did not start.
    pub evidence: Option<Scope>,
    /// A description of each step that crashed, or whose code under test did not load.
    pub crashes: Vec<String>,
    /// The error, if the mutant's `find` did not match.
    pub stale_reason: Option<String>,
}

/// Returns the claim results of all `scenarios`.
pub fn iter_claims(scenarios: &[ScenarioResult]) -> impl Iterator<Item = &ClaimResult> {
    scenarios.iter().flat_map(|scenario| &scenario.claims)
}

/// Whether every scenario ran in a network namespace with only loopback.
pub fn is_offline(scenarios: &[ScenarioResult]) -> bool {
    iter_claims(scenarios).all(|claim| claim.offline)
}
