//! Exit codes, and how results and errors map to them.

use std::process::ExitCode;

use keyless_config::print_diagnostic;
use keyless_config::yaml::FileError;

use crate::error::{Interrupted, UsageError};
use crate::result::OutcomeCounts;
use crate::text::get_stdout_error;

/// The exit code of a command.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    Passed = 0,
    Failed = 1,
    /// The arguments or an input file are invalid.
    UsageError = 2,
    /// An infrastructure error prevented a result.
    InfrastructureError = 3,
    AllSkipped = 97,
    Interrupted = 130,
}

impl Exit {
    /// Returns `Passed` or `Failed`.
    pub fn from_success(is_success: bool) -> Self {
        if is_success { Self::Passed } else { Self::Failed }
    }

    /// Returns the exit code of a run. If `is_strict`, a skip is a failure.
    pub fn from_counts(counts: OutcomeCounts, is_strict: bool) -> Self {
        if counts.errors > 0 {
            Self::InfrastructureError
        } else if counts.failed > 0 || (is_strict && counts.skipped > 0) {
            Self::Failed
        } else if counts.passed == 0 {
            Self::AllSkipped
        } else {
            Self::Passed
        }
    }

    /// Turns `Passed` into `Failed` unless `condition` is true.
    pub fn fail_unless(self, condition: bool) -> Self {
        if self == Self::Passed && !condition { Self::Failed } else { self }
    }
}

/// Prints the error in `result`, or any earlier stdout write error, and returns the exit code of the process.
pub fn report_exit(result: anyhow::Result<Exit>) -> ExitCode {
    let result = result.and_then(|exit| match get_stdout_error() {
        Some(error) => Err(anyhow::anyhow!("cannot write to stdout: {error}")),
        None => Ok(exit),
    });
    let exit = result.unwrap_or_else(|error| {
        let message = format!("{error:#}");
        print_diagnostic!("error: {}", message.strip_prefix("error: ").unwrap_or(&message));
        if error.is::<UsageError>() || error.is::<FileError>() {
            Exit::UsageError
        } else if error.is::<Interrupted>() {
            Exit::Interrupted
        } else {
            Exit::InfrastructureError
        }
    });
    ExitCode::from(exit as u8)
}
