//! The per-user cache of installed harnesses, tools and lessons.

use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use keyless_config::print_diagnostic;
use sha2::{Digest, Sha256};

/// Returns the cache directory: `$KEYLESS_CACHE`, `$XDG_CACHE_HOME/keyless` or `~/.cache/keyless`.
pub fn get_root_directory() -> Result<PathBuf> {
    let read_path_variable = |name| std::env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
    let root = read_path_variable("KEYLESS_CACHE")
        .or_else(|| Some(read_path_variable("XDG_CACHE_HOME")?.join("keyless")))
        .or_else(|| Some(std::env::home_dir()?.join(".cache/keyless")))
        .context("cannot determine the home directory for the cache; set KEYLESS_CACHE")?;
    Ok(std::path::absolute(root)?)
}

/// Returns the directory of the cache entry `name`, calling `populate` to create it on first use.
///
/// Creation is atomic, and a file lock ensures that only one process calls `populate`.
pub fn get_or_create_entry(name: &str, populate: impl FnOnce(&Path) -> Result<()>) -> Result<PathBuf> {
    let root = get_root_directory()?;
    let entry = root.join(name);
    if entry.is_dir() {
        return Ok(entry);
    }
    let lock = fs::create_dir_all(&root).and_then(|()| File::create(root.join(format!("{name}.lock")))).with_context(
        || format!("cannot write to the cache {}; set KEYLESS_CACHE to another directory", root.display()),
    )?;
    if let Err(TryLockError::WouldBlock) = lock.try_lock() {
        print_diagnostic!("Waiting for another run to install {name}");
    }
    lock.lock()?;
    if !entry.is_dir() {
        let partial_directory = root.join(format!("{name}.partial"));
        // Each attempt has a separate directory, because the installer of an interrupted run may still be writing.
        let _ = fs::remove_dir_all(&partial_directory);
        fs::create_dir_all(&partial_directory)?;
        let staging_directory = tempfile::tempdir_in(&partial_directory)?;
        populate(staging_directory.path())?;
        fs::rename(staging_directory.keep(), &entry)?;
        let _ = fs::remove_dir(partial_directory);
    }
    Ok(entry)
}

/// Returns the first 12 hexadecimal digits of the SHA-256 of the length-prefixed `parts`.
pub fn compute_digest(parts: impl IntoIterator<Item = impl AsRef<[u8]>>) -> String {
    let mut hasher = Sha256::new();
    for part in parts {
        hasher.update((part.as_ref().len() as u64).to_le_bytes());
        hasher.update(part);
    }
    hex::encode(&hasher.finalize()[..6])
}
