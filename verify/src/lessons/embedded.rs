//! The copy of `verify/kit` that is embedded in the executable.

use std::path::PathBuf;

use anyhow::Result;
use include_dir::{Dir, DirEntry, File, include_dir};

use crate::cache;

static EMBEDDED_ROOT: Dir = include_dir!("$CARGO_MANIFEST_DIR/kit");

/// Extracts the embedded files into the cache on first use, and returns their directory.
pub fn extract_embedded_files() -> Result<PathBuf> {
    let files = list_files(&EMBEDDED_ROOT).into_iter();
    let digest =
        cache::compute_digest(files.flat_map(|file| [file.path().as_os_str().as_encoded_bytes(), file.contents()]));
    cache::get_or_create_entry(&format!("kit-{digest}"), |staging_directory| {
        Ok(EMBEDDED_ROOT.extract(staging_directory)?)
    })
}

fn list_files(directory: &'static Dir) -> Vec<&'static File<'static>> {
    let files = directory.entries().iter().flat_map(|entry| match entry {
        DirEntry::Dir(subdirectory) => list_files(subdirectory),
        DirEntry::File(file) => vec![file],
    });
    files.collect()
}
