//! Reads an existing ledger, and compares it with a generated one.

use std::path::Path;

use anyhow::Result;

use super::render::{DATE_PREFIX, FULL_COVERAGE_LINE, NETWORK_PREFIX, PLATFORM_PREFIX};
use crate::files;

/// The default name of the ledger.
pub const FILE_NAME: &str = "VERIFIED.md";

/// Returns the content of the ledger at `path`, or `None` if there is no such file.
pub fn read_ledger(path: &Path) -> Result<Option<String>> {
    Ok(path.is_file().then(|| keyless_config::yaml::read_text(path)).transpose()?)
}

/// Returns a unified diff from the file at `path` to `generated`, or `None` if they differ only in date, platform and
/// network.
pub fn diff_ledger(path: &Path, generated: &str) -> Result<Option<String>> {
    let existing = remove_volatile_lines(&read_ledger(path)?.unwrap_or_default());
    let generated = remove_volatile_lines(generated);
    Ok((existing != generated).then(|| {
        let diff = similar::TextDiff::from_lines(&existing, &generated);
        diff.unified_diff().context_radius(1).header(&files::format_relative_path(path), "this run").to_string()
    }))
}

fn remove_volatile_lines(ledger: &str) -> String {
    let is_volatile =
        |line: &str| [PLATFORM_PREFIX, DATE_PREFIX, NETWORK_PREFIX].iter().any(|prefix| line.starts_with(prefix));
    ledger.lines().filter(|line| !is_volatile(line)).flat_map(|line| [line, "\n"]).collect()
}

/// Whether `ledger` records a run of every claim.
pub fn has_full_coverage(ledger: &str) -> bool {
    ledger.lines().any(|line| line == FULL_COVERAGE_LINE)
}

/// Returns the names of the suites that have a section in `ledger`.
pub fn iter_suite_names(ledger: &str) -> impl Iterator<Item = &str> {
    ledger.lines().filter_map(|line| Some(line.strip_prefix("## `")?.split_once('`')?.0))
}
