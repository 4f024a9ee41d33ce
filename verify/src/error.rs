//! Error types that determine the exit code.

/// The arguments or an input file are invalid. Any other error is an infrastructure error.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct UsageError(pub String);

/// The process received SIGINT, SIGTERM or SIGHUP.
#[derive(Debug, thiserror::Error)]
#[error("interrupted")]
pub struct Interrupted;

/// Creates an `anyhow::Error` that wraps a [`UsageError`], from `format!` arguments.
macro_rules! usage_error {
    ($($arguments:tt)*) => {
        anyhow::Error::new($crate::error::UsageError(format!($($arguments)*)))
    };
}
pub(crate) use usage_error;
