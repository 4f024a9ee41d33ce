//! Reads a scenario's workspace as evidence.

use std::io::ErrorKind;
use std::path::Path;

use anyhow::{Result, ensure};
use indexmap::IndexMap;
use walkdir::{DirEntry, WalkDir};

use super::unavailable::MaybeAvailable;

const MAX_FILE_COUNT: usize = 10_000;
const MAX_FILE_BYTES: u64 = 8 << 20;
const MAX_TOTAL_BYTES: u64 = 64 << 20;

/// File contents by relative path.
pub type WorkspaceFiles = IndexMap<String, MaybeAvailable<String>>;

/// Reads every file under `workspace`. The whole map is unavailable if a directory cannot be listed.
pub fn read_workspace(workspace: &Path) -> Result<MaybeAvailable<WorkspaceFiles>> {
    let (mut files, mut remaining_bytes) = (IndexMap::new(), MAX_TOTAL_BYTES);
    for entry in WalkDir::new(workspace).sort_by_file_name() {
        match entry {
            Ok(entry) if entry.file_type().is_dir() => {}
            Ok(entry) => {
                ensure!(files.len() < MAX_FILE_COUNT, "the workspace has over {MAX_FILE_COUNT} files");
                let path = entry.path().strip_prefix(workspace)?.to_string_lossy().into_owned();
                let text = read_text(&entry, &mut remaining_bytes).map_err(|reason| format!("{path} {reason}"));
                files.insert(path, text.into());
            }
            // A running process removed the directory after its parent was listed.
            Err(error) if error.io_error().is_some_and(|cause| cause.kind() == ErrorKind::NotFound) => {}
            Err(error) => return Ok(Err(format!("cannot list the workspace: {error}")).into()),
        }
    }
    Ok(Ok(files).into())
}

fn read_text(entry: &DirEntry, remaining_bytes: &mut u64) -> Result<String, String> {
    let metadata = entry.metadata().map_err(|error| format!("cannot be read: {error}"))?;
    if metadata.is_symlink() {
        return Err("is a symbolic link".to_owned());
    } else if !metadata.is_file() {
        return Err("is not a regular file".to_owned());
    } else if metadata.len() > MAX_FILE_BYTES {
        return Err(format!("is over the limit of {} MB", MAX_FILE_BYTES >> 20));
    }
    let format_total_error = || format!("is past the limit of {} MB for all files", MAX_TOTAL_BYTES >> 20);
    *remaining_bytes = remaining_bytes.checked_sub(metadata.len()).ok_or_else(format_total_error)?;
    std::fs::read_to_string(entry.path()).map_err(|error| match error.kind() {
        ErrorKind::InvalidData => "is not UTF-8 text".to_owned(),
        _ => format!("cannot be read: {error}"),
    })
}
