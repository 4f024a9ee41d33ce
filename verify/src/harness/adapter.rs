//! The interface between the runner and harness-specific code.

use std::ffi::OsString;
use std::path::PathBuf;

use anyhow::Result;
use serde_json::Value;

use super::load_failure::{LoadFailure, StepOutput};
use super::pins::Pin;
use crate::evidence::DecodedOutput;
use crate::session::LogFormat;

/// The harness-specific behaviour that a driver file cannot express. The defaults suit a harness that only prints text.
pub trait HarnessAdapter: Sync {
    /// Returns the format of the harness's session logs.
    fn get_log_format(&self) -> Option<&'static LogFormat> {
        None
    }

    /// Applies one event of the JSON stream to `output`.
    fn decode_event(&self, _event: &Value, _output: &mut DecodedOutput) {}

    /// Returns the extensions and configuration that the harness skipped or could not run.
    fn find_load_failures(&self, _output: &StepOutput) -> Vec<LoadFailure> {
        Vec::new()
    }

    /// Removes from `stderr` the diagnostics that only the driver enabled. `args` is the harness's command line.
    fn filter_stderr(&self, stderr: String, _args: &[String]) -> String {
        stderr
    }

    /// Installs the dependency `name`, from an `exec` step's `needs`. Returns `None` if the harness does not have it.
    fn install_dependency(&self, _name: &str, _pin: &Pin) -> Result<Option<InstalledDependency>> {
        Ok(None)
    }
}

/// The additions to the environment of an `exec` step that make a dependency available.
#[derive(Debug)]
pub struct InstalledDependency {
    /// Prepended to `PATH`.
    pub bin_directory: PathBuf,
    pub env: Vec<(String, OsString)>,
}
