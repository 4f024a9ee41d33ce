//! The ledger, `VERIFIED.md`: a generated record of which claims and mutants ran.

mod file;
mod render;

pub use file::{FILE_NAME, diff_ledger, has_full_coverage, iter_suite_names, read_ledger};
pub use render::{LedgerInput, render_ledger};
