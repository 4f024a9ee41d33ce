//! Installs packages with `npm`, so that the user's registry configuration applies.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

use super::Unavailable;
use super::command::run_with_progress;
use crate::harness::pins::{Npm, get_platform};
use crate::{cache, files};

/// Returns npm's name for this platform.
fn get_npm_platform() -> String {
    get_platform().replace("macos", "darwin")
}

/// Returns a hash of the package, its version and the platform.
pub fn compute_cache_key(npm: &Npm) -> String {
    cache::compute_digest([&npm.package, &get_npm_platform()])
}

/// Returns the first of `npm.programs` that is an executable under `directory`.
pub fn find_executable(npm: &Npm, directory: &Path) -> Option<PathBuf> {
    let resolve_path =
        |program: &String| directory.join("node_modules").join(program.replace("{platform}", &get_npm_platform()));
    npm.programs.iter().map(resolve_path).find(|path| files::is_executable(path))
}

/// Installs the pinned package into `directory`.
pub fn install_package(npm: &Npm, directory: &Path) -> Result<()> {
    run_npm_install(&npm.package, directory)?;
    // The platform's build is an optional dependency, so npm exits with 0 even if it cannot be downloaded.
    ensure!(
        find_executable(npm, directory).is_some(),
        "npm installed {} without a build for {}",
        npm.package,
        get_npm_platform()
    );
    Ok(())
}

/// Installs Node.js `version` from the `node` package's platform build, and returns the executable's directory.
pub fn install_node(version: &str) -> Result<PathBuf> {
    let package = match get_npm_platform() {
        platform if platform == "darwin-arm64" => format!("node-bin-{platform}"),
        platform => format!("node-{platform}"),
    };
    install_tool(&package, version)
}

/// Returns the directory of the pinned `rg`, if the harness needs one.
pub fn install_ripgrep(npm: &Npm) -> Result<Option<PathBuf>> {
    let package = format!("@vscode/ripgrep-{}", get_npm_platform());
    npm.ripgrep.as_deref().map(|version| install_tool(&package, version)).transpose()
}

/// Installs a package that has an executable in `bin`, and returns that directory.
fn install_tool(package: &str, version: &str) -> Result<PathBuf> {
    let name = format!("{}-{version}", package.rsplit('/').next().unwrap_or(package));
    let directory = cache::get_or_create_entry(&name, |staging_directory| {
        run_npm_install(&format!("{package}@{version}"), staging_directory)
    })?;
    Ok(directory.join("node_modules").join(package).join("bin"))
}

fn run_npm_install(package: &str, directory: &Path) -> Result<()> {
    let npm = files::find_on_user_path("npm").ok_or_else(|| Unavailable(format!("installing {package} needs npm")))?;
    let mut command = Command::new(npm);
    // `--ignore-scripts` prevents the harness's code from running with network access.
    command.args(["install", "--ignore-scripts", "--include=optional", "--global=false", "--no-audit", "--no-fund"]);
    command.arg("--prefix").arg(directory).arg(package);
    run_with_progress(&format!("Fetching {package}"), command).with_context(|| format!("cannot install {package}"))
}
