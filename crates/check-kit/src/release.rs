//! The checks and the tag of `check-kit --release`.

use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use keyless_verify::internal::pins;

/// Returns the lines of `git status --porcelain` in `root`.
pub fn list_uncommitted_changes(root: &Path) -> Result<Vec<String>> {
    let output =
        Command::new("git").args(["status", "--porcelain"]).current_dir(root).output().context("cannot run git")?;
    ensure!(output.status.success(), "git status failed: {}", String::from_utf8_lossy(&output.stderr));
    Ok(String::from_utf8_lossy(&output.stdout).lines().map(str::to_owned).collect())
}

/// Returns the tag of this version. It has the hash of the Linux x64 wheel on every platform, so that it is unique.
pub fn format_release_tag() -> Result<String> {
    let (version, pin) = pins::find_pin("dsh", None)?;
    let hash = pin.as_wheel().and_then(|wheel| wheel.sha256.get("linux-x64")).context("dsh has no Linux x64 wheel")?;
    Ok(format!("v{}+dsh.{version}.{}", env!("CARGO_PKG_VERSION"), &hash[..8]))
}
