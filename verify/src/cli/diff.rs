//! `verify diff`: compares two results files.

use std::path::PathBuf;

use anyhow::Result;

use super::exit::Exit;
use crate::report::diff::print_diff;
use crate::result::ResultsFile;

#[derive(clap::Args)]
pub struct Arguments {
    /// The baseline output of `verify --json`
    #[arg(value_name = "A")]
    before: PathBuf,
    /// The output to compare with the baseline
    #[arg(value_name = "B")]
    after: PathBuf,
}

/// Prints the differences. Fails on a regression, and is a usage error if the files are not comparable.
pub fn run_command(arguments: &Arguments) -> Result<Exit> {
    let (before, after) = (ResultsFile::read(&arguments.before)?, ResultsFile::read(&arguments.after)?);
    let counts = print_diff(&before, &after);
    Ok(if counts.regressed > 0 {
        Exit::Failed
    } else if counts.not_comparable > 0 || before.claims.is_empty() {
        Exit::UsageError
    } else {
        Exit::Passed
    })
}
