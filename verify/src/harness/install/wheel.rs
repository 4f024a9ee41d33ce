//! Installs wheels with pip or uv, so that the user's index configuration applies.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Result, bail};

use super::Unavailable;
use super::command::run_with_progress;
use crate::files;
use crate::harness::pins::{Wheel, get_platform};

/// Returns the pinned hash for this platform, or [`Unavailable`] if there is none.
pub fn get_sha256(wheel: &Wheel) -> Result<&str> {
    let hash = wheel.sha256.get(&get_platform());
    Ok(hash.ok_or_else(|| Unavailable(format!("{} has no build for {}", wheel.requirement, get_platform())))?)
}

/// Returns the path of the executable of a wheel that is installed in `directory`.
pub fn get_executable_path(wheel: &Wheel, directory: &Path) -> PathBuf {
    directory.join("packages").join(wheel.program.replace("{platform}", &get_platform()))
}

/// Installs the pinned wheel into `directory`.
pub fn install_package(wheel: &Wheel, directory: &Path) -> Result<()> {
    install_with_hash(&wheel.requirement, get_sha256(wheel)?, directory, files::find_on_user_path("python3").as_deref())
}

/// Installs `requirement` without its dependencies, and verifies its `sha256`.
pub fn install_with_hash(requirement: &str, sha256: &str, directory: &Path, python: Option<&Path>) -> Result<()> {
    let requirements_path = directory.join("requirements.txt");
    std::fs::write(&requirements_path, format!("{requirement} --hash=sha256:{sha256}\n"))?;
    run_pip_install(
        requirement,
        &["--require-hashes", "--no-deps", "-r", &requirements_path.to_string_lossy()],
        directory,
        python,
    )
}

/// Installs into `directory/packages` with the first installer that succeeds. `description` is used in messages.
pub fn run_pip_install(description: &str, arguments: &[&str], directory: &Path, python: Option<&Path>) -> Result<()> {
    let mut failures = Vec::new();
    for mut installer in list_installers(python) {
        installer.args(["--only-binary", ":all:", "--target"]).arg(directory.join("packages")).args(arguments);
        match run_with_progress(&format!("Fetching {description}"), installer) {
            Ok(()) => return Ok(()),
            Err(failure) => failures.push(format!("{failure:#}")),
        }
    }
    if failures.is_empty() {
        bail!(Unavailable(format!("installing {description} needs pip (for python3) or uv")));
    }
    bail!("cannot install {description}: {}", failures.join("\n"))
}

/// Returns the available install commands. uv precedes pip if the environment configures an index for it.
fn list_installers(python: Option<&Path>) -> Vec<Command> {
    let pip = python.filter(|python| has_pip(python)).map(|python| {
        let mut pip = Command::new(python);
        // The harness is a standalone executable, so the Python version is irrelevant.
        pip.args(["-m", "pip", "install", "--no-input", "--no-user", "--ignore-requires-python"]);
        pip.env("PIP_REQUIRE_VIRTUALENV", "0");
        pip
    });
    let uv = files::find_on_user_path("uv").map(|program| {
        let mut uv = Command::new(program);
        uv.args(["pip", "install"]);
        if let Some(python) = python {
            uv.arg("--python").arg(python);
        }
        uv
    });
    let prefers_uv =
        ["UV_INDEX", "UV_INDEX_URL", "UV_DEFAULT_INDEX"].iter().any(|name| std::env::var_os(name).is_some());
    if prefers_uv { [uv, pip] } else { [pip, uv] }.into_iter().flatten().collect()
}

fn has_pip(python: &Path) -> bool {
    Command::new(python)
        .args(["-c", "import pip"])
        .stdin(Stdio::null())
        .output()
        .is_ok_and(|output| output.status.success())
}

/// Returns the path of the preferred installer, if pip or uv is available.
pub fn find_python_installer() -> Option<String> {
    let installer = list_installers(files::find_on_user_path("python3").as_deref()).into_iter().next()?;
    Some(installer.get_program().display().to_string())
}
