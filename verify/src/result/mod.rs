//! The result model that every reporter reads. Serialized as JSON lines, it is the results file.

mod claim;
mod file;
mod mutant;
mod scenario;
mod shard;
mod summary;

pub use claim::{ClaimOutcome, ClaimResult, Operand, group_by_scenario};
pub use file::{ResultLine, ResultsFile};
pub use mutant::{MutantResult, MutantSummary, MutantVerdict, UncoveredClaim};
pub use scenario::{ScenarioResult, is_offline, iter_claims};
pub use shard::Shard;
pub use summary::{OutcomeCounts, Summary};
