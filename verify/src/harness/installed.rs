//! Installs a pinned harness into the cache, or locates a user-supplied one.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use keyless_config::print_diagnostic;

use super::driver::Driver;
use super::install::command::run_with_progress;
use super::install::{Unavailable, npm, wheel};
use super::pins::Pin;
use crate::{cache, files};

/// A harness that is ready to start.
#[derive(Debug)]
pub struct Harness {
    pub driver: Driver,
    pub version: String,
    pub program: PathBuf,
    /// The directories to add to its `PATH`.
    pub search_path: Vec<PathBuf>,
    /// The directory that contains the driver's `shared` directories. Only a pinned harness has one.
    pub shared_home: Option<PathBuf>,
}

impl Harness {
    /// Uses the user-supplied `program`, with the driver's `needs` from the user's `PATH` and the tools of `pin`.
    pub(super) fn from_program(driver: &Driver, version: &str, program: PathBuf, pin: Option<&Pin>) -> Result<Self> {
        let find_directory = |name: &String| {
            let path = files::find_on_user_path(name)
                .ok_or_else(|| Unavailable(format!("{} needs {name}, which is not on PATH", driver.name)))?;
            Ok(files::get_parent_directory(&path).to_owned())
        };
        let mut search_path = driver.required_programs.iter().map(find_directory).collect::<Result<Vec<_>>>()?;
        search_path.extend(pin.map(install_tools).transpose()?.flatten());
        Ok(Self { driver: driver.clone(), version: version.to_owned(), program, search_path, shared_home: None })
    }

    /// Installs `pin` into the cache, unless it is already there.
    pub(super) fn install_pinned(driver: &Driver, version: &str, pin: &Pin) -> Result<Self> {
        let directory = cache::get_or_create_entry(&format_cache_name(driver, version, pin)?, |staging_directory| {
            print_diagnostic!(
                "Installing {} {version} into {} (once)",
                driver.name,
                cache::get_root_directory()?.display()
            );
            let home = staging_directory.join("home");
            for shared_directory in &driver.shared_directories {
                std::fs::create_dir_all(home.join(shared_directory))?;
            }
            match pin {
                Pin::Npm(pin) => npm::install_package(pin, staging_directory),
                Pin::Wheel(pin) => {
                    wheel::install_package(pin, staging_directory)?;
                    populate_shared_caches(driver, &wheel::get_executable_path(pin, staging_directory), &home)
                }
            }
        })?;
        let (program, node_directory) = match pin {
            Pin::Wheel(pin) => (Some(wheel::get_executable_path(pin, &directory)).filter(|path| path.is_file()), None),
            Pin::Npm(pin) => {
                (npm::find_executable(pin, &directory), pin.node.as_deref().map(npm::install_node).transpose()?)
            }
        };
        let program = program.with_context(|| {
            format!("the cache entry {} has no executable; delete it to reinstall", directory.display())
        })?;
        Ok(Self {
            driver: driver.clone(),
            version: version.to_owned(),
            program,
            search_path: node_directory.into_iter().chain(install_tools(pin)?).collect(),
            shared_home: Some(directory.join("home")),
        })
    }
}

/// Returns the name of the cache entry for `pin`.
pub fn format_cache_name(driver: &Driver, version: &str, pin: &Pin) -> Result<String> {
    let cache_key = match pin {
        Pin::Wheel(pin) => wheel::get_sha256(pin)?[..12].to_owned(),
        Pin::Npm(pin) => npm::compute_cache_key(pin),
    };
    Ok(format!("{}-{version}-{cache_key}", driver.name))
}

/// Installs the programs that the harness's tools run, and returns their directory.
fn install_tools(pin: &Pin) -> Result<Option<PathBuf>> {
    match pin {
        Pin::Npm(pin) => npm::install_ripgrep(pin),
        Pin::Wheel(_) => Ok(None),
    }
}

/// Runs the driver's `warm_up` command, so that parallel scenarios do not race to populate the shared caches.
fn populate_shared_caches(driver: &Driver, program: &Path, home: &Path) -> Result<()> {
    if driver.warm_up.is_empty() {
        return Ok(());
    }
    let mut command = Command::new(program);
    command.args(&driver.warm_up).current_dir(home).env_clear().env("HOME", home).env("TMPDIR", home);
    // The variables without template syntax include those that disable telemetry.
    let constants = driver.env.iter().filter(|(_, value)| !value.get_source().contains('{'));
    command.envs(constants.map(|(name, value)| (name, value.get_source())));
    run_with_progress(&format!("Unpacking {}", driver.name), command)
}
