//! The items that `check-kit` uses. This is not a public API.

pub use crate::check::{Selection, Suite, load_suite};
pub use crate::cli::{Exit, report_exit, select_targets};
pub use crate::error::UsageError;
pub use crate::files::{get_parent_directory, write_atomically};
pub use crate::harness::{Driver, pins};
pub use crate::lessons::Kit;
pub use crate::mutation::{find_uncovered_claims, run_mutants};
pub use crate::process::{SUPERVISOR_NAME, list_processes, run_as_helper};
pub use crate::report::{ledger, terminal};
pub use crate::result::{ClaimOutcome, OutcomeCounts, ScenarioResult, iter_claims};
pub use crate::runner::{RunOptions, Runner};
pub use crate::schema::SchemaKind;
pub use crate::text::write_stdout_line;
