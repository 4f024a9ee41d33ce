//! Copies the starters or the example plugin to a user's directory.

use std::path::Path;

use anyhow::Result;
use walkdir::WalkDir;

use super::embedded::extract_embedded_files;
use super::kit::{Kit, LESSONS};
use crate::check::load_suite;
use crate::error::usage_error;
use crate::files;

/// The numbers of files that were written, and that were skipped because they exist.
#[derive(Default)]
pub struct CopyCounts {
    pub written: usize,
    pub skipped: usize,
}

/// Writes each lesson's README and starters under `destination`.
pub fn write_starters(destination: &Path) -> Result<CopyCounts> {
    let kit = Kit::locate()?;
    let mut copier = Copier::new(destination)?;
    for lesson in LESSONS {
        let suite = load_suite(&kit.get_check_file(lesson), None, true)?;
        for name in suite.file.sources.iter().map(|source| source.as_str()).chain(["README.md"]) {
            copier.copy_tree(&kit.root.join("lessons"), &Path::new(lesson).join(name))?;
        }
    }
    Ok(copier.counts)
}

/// Writes the example plugin under `destination`.
pub fn write_example_plugin(destination: &Path) -> Result<CopyCounts> {
    let mut copier = Copier::new(destination)?;
    copier.copy_tree(&extract_embedded_files()?.join("plugin"), Path::new(""))?;
    Ok(copier.counts)
}

/// Copies files. It overwrites only empty files, because any other may contain the user's work.
struct Copier<'a> {
    destination: &'a Path,
    counts: CopyCounts,
}

impl<'a> Copier<'a> {
    fn new(destination: &'a Path) -> Result<Self> {
        if destination.exists() && !destination.is_dir() {
            return Err(usage_error!("{} is not a directory", destination.display()));
        }
        Ok(Self { destination, counts: CopyCounts::default() })
    }

    /// Copies the file or directory at `path` under `root` to the same path under the destination.
    fn copy_tree(&mut self, root: &Path, path: &Path) -> Result<()> {
        for entry in WalkDir::new(root.join(path)) {
            let entry = entry?;
            let target = self.destination.join(entry.path().strip_prefix(root)?);
            if entry.file_type().is_dir() {
                continue;
            } else if target.symlink_metadata().is_ok_and(|metadata| !metadata.is_file() || metadata.len() > 0) {
                self.counts.skipped += 1;
            } else {
                files::write_atomically(&target, std::fs::read(entry.path())?)?;
                self.counts.written += 1;
            }
        }
        Ok(())
    }
}
