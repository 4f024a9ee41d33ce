//! The error for a log that cannot be read.

use std::fmt::Display;
use std::path::{Path, PathBuf};

/// An I/O or parse error in the file or directory at `path`.
#[derive(Debug, thiserror::Error)]
#[error("{} is unreadable: {reason}", path.display())]
pub struct LogError {
    pub path: PathBuf,
    pub reason: String,
}

impl LogError {
    pub fn new(path: &Path, reason: impl Display) -> Self {
        Self { path: path.to_owned(), reason: reason.to_string() }
    }
}
