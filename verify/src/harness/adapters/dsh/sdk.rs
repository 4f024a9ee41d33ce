//! Installs dsh's Python SDK.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::Result;

use crate::cache;
use crate::harness::adapter::InstalledDependency;
use crate::harness::install::{Unavailable, wheel};
use crate::harness::pins::Wheel;

/// The SDK's name in an `exec` step's `needs`.
pub const DEPENDENCY_NAME: &str = "python-sdk";

/// An installed SDK and the interpreter that it was installed for.
#[derive(Debug)]
pub struct PythonSdk {
    /// Contains a `python3` symbolic link to the interpreter.
    bin_directory: PathBuf,
    /// The directory for `PYTHONPATH`.
    pub packages_directory: PathBuf,
}

impl From<PythonSdk> for InstalledDependency {
    fn from(sdk: PythonSdk) -> Self {
        Self { bin_directory: sdk.bin_directory, env: vec![("PYTHONPATH".to_owned(), sdk.packages_directory.into())] }
    }
}

/// Installs the SDK of `pin` into the cache, unless it is already there.
pub fn install_python_sdk(pin: &Wheel) -> Result<PythonSdk> {
    let (python, version) =
        resolve_python().ok_or_else(|| Unavailable("the Python SDK requires python3, 3.10 or newer".to_owned()))?;
    let sdk = &pin.sdk;
    let dependencies: Vec<&str> = sdk.dependencies.iter().map(String::as_str).collect();
    let cache_key = cache::compute_digest([python.as_str(), &version, &sdk.sha256].iter().chain(&dependencies));
    let directory = cache::get_or_create_entry(&format!("{DEPENDENCY_NAME}-{cache_key}"), |staging_directory| {
        let python = Path::new(&python);
        wheel::install_with_hash(&sdk.requirement, &sdk.sha256, staging_directory, Some(python))?;
        wheel::run_pip_install(&dependencies.join(" "), &dependencies, staging_directory, Some(python))?;
        std::fs::create_dir(staging_directory.join("bin"))?;
        Ok(std::os::unix::fs::symlink(python, staging_directory.join("bin/python3"))?)
    })?;
    Ok(PythonSdk { bin_directory: directory.join("bin"), packages_directory: directory.join("packages") })
}

/// Returns the real path and the version of `python3`, which is often a shim that depends on the user's `HOME`.
fn resolve_python() -> Option<(String, String)> {
    let code = "import os, sys; assert sys.version_info >= (3, 10); print(os.path.realpath(sys.executable)); print(sys.version)";
    let output = Command::new("python3").args(["-I", "-S", "-c", code]).stdin(Stdio::null()).output().ok()?;
    let (path, version) = str::from_utf8(&output.stdout).ok()?.split_once('\n')?;
    Some((path.to_owned(), version.to_owned()))
}
