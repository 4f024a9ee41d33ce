//! Installs packages from npm and the Python package index.

pub mod command;
pub mod npm;
pub mod wheel;

/// A prerequisite that this machine lacks. A scenario that fails with this error is skipped.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Unavailable(pub String);
