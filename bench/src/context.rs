//! The binaries under test and the temporary directory of a benchmark run.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context as _, Result};
use tempfile::TempDir;

use crate::corpus::Corpus;

/// The state that all sections share.
pub struct BenchContext {
    pub corpus: Corpus,
    binary_directory: PathBuf,
    temp_directory: TempDir,
}

impl BenchContext {
    /// Reads the corpus and creates the temporary directory.
    pub fn new() -> Result<Self> {
        Ok(Self {
            corpus: Corpus::from_repository(get_repository_root())?,
            binary_directory: std::env::current_exe()?.with_file_name(""),
            temp_directory: tempfile::Builder::new().prefix("keyless-bench-").tempdir()?,
        })
    }

    /// Returns a command that runs this workspace's binary `program` in the temporary directory.
    pub fn build_command(&self, program: &str, args: &[&str]) -> Command {
        let mut command = Command::new(self.binary_directory.join(program));
        command.args(args).current_dir(&self.temp_directory);
        command
    }

    /// Returns the path of `name` in the temporary directory.
    pub fn resolve_path(&self, name: &str) -> PathBuf {
        self.temp_directory.path().join(name)
    }

    /// Writes the file `name` in the temporary directory, and returns its path.
    pub fn write_file(&self, name: &str, content: impl AsRef<[u8]>) -> Result<PathBuf> {
        let path = self.resolve_path(name);
        fs::write(&path, content).with_context(|| format!("cannot write {}", path.display()))?;
        Ok(path)
    }
}

/// Returns the root directory of the workspace.
pub fn get_repository_root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("the package is in a workspace")
}
