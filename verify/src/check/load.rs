//! Loads check files.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::suite::Suite;
use super::validate::validate_suite;

/// Parses and validates the check file at `path`. `source_directory` defaults to the directory of that file.
pub fn load_suite(path: &Path, source_directory: Option<PathBuf>, is_lesson: bool) -> Result<Suite> {
    let suite = Suite::parse_file(path, source_directory, is_lesson)?;
    validate_suite(&suite)?;
    Ok(suite)
}
