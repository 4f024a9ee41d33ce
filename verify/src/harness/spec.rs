//! Resolves a harness's name, version or driver file.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::adapter::InstalledDependency;
use super::driver::Driver;
use super::install::Unavailable;
use super::installed::{Harness, format_cache_name};
use super::pins::{self, Pin};
use crate::error::usage_error;
use crate::{cache, files};

/// The version of a harness that is not pinned.
const LOCAL_VERSION: &str = "local";

/// A harness that has been selected and may not be installed yet.
#[derive(Debug)]
pub struct HarnessSpec {
    pub driver: Driver,
    pub pin: Option<&'static Pin>,
    pub version: String,
    /// The executable from `--harness-bin`, which replaces the pinned one.
    program_override: Option<PathBuf>,
}

impl HarnessSpec {
    /// Resolves `spec`: `NAME`, `NAME@VERSION`, or the path of a driver file relative to `directory`.
    pub fn resolve(spec: &str, directory: &Path, program_override: Option<&Path>) -> Result<Self> {
        let is_path = spec.contains('/') || spec.ends_with(".yaml") || spec.ends_with(".yml");
        let (name, version) = spec.split_once('@').map_or((spec, None), |(name, version)| (name, Some(version)));
        let (driver, pinned_version) = if is_path {
            (Driver::from_file(&directory.join(spec))?, None)
        } else {
            (Driver::load_built_in(name)?, Some(pins::find_pin(name, version)?))
        };
        Ok(Self {
            driver,
            pin: pinned_version.map(|(_, pin)| pin),
            version: pinned_version.map_or(LOCAL_VERSION, |(version, _)| version).to_owned(),
            program_override: program_override.map(resolve_program_override).transpose()?,
        })
    }

    /// Returns `NAME@VERSION` for results. The version of a user-supplied executable is always `local`.
    pub fn format_label(&self) -> String {
        let version = if self.program_override.is_some() { LOCAL_VERSION } else { &self.version };
        format!("{}@{version}", self.driver.name)
    }

    /// Installs the harness if necessary. Returns [`Unavailable`] if this machine lacks a prerequisite.
    pub fn install(&self) -> Result<Harness> {
        let (driver, version) = (&self.driver, &self.version);
        match (&self.program_override, self.pin) {
            (Some(program), pin) => Harness::from_program(driver, version, program.clone(), pin),
            (None, Some(pin)) => Harness::install_pinned(driver, version, pin),
            (None, None) => Harness::from_program(driver, version, driver.locate_program()?, None),
        }
    }

    /// Installs the dependency `name` of an `exec` step. Returns [`Unavailable`] if the harness does not have it.
    pub fn install_dependency(&self, name: &str) -> Result<InstalledDependency> {
        let adapter = self.driver.adapter_name.get_adapter();
        let dependency = self.pin.map(|pin| adapter.install_dependency(name, pin)).transpose()?.flatten();
        dependency.ok_or_else(|| Unavailable(format!("{} does not provide `{name}`", self.format_label())).into())
    }

    /// Returns the cache directory of the pinned version, if it is installed.
    pub fn find_cache_directory(&self) -> Option<PathBuf> {
        let name = format_cache_name(&self.driver, &self.version, self.pin?).ok()?;
        Some(cache::get_root_directory().ok()?.join(name)).filter(|directory| directory.is_dir())
    }
}

fn resolve_program_override(program: &Path) -> Result<PathBuf> {
    let path = Some(program.to_owned())
        .filter(|path| files::is_executable(path))
        .or_else(|| files::find_on_user_path(program.to_str().filter(|name| !name.contains('/'))?))
        .ok_or_else(|| usage_error!("--harness-bin {} is not an executable file", program.display()))?;
    Ok(std::path::absolute(path)?)
}
