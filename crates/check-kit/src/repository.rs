//! The text files of the checkout.

use std::path::{Path, PathBuf};

use anyhow::Result;
use walkdir::WalkDir;

/// The content of every UTF-8 file that is not generated or hidden.
pub struct RepositoryFiles {
    pub root: PathBuf,
    /// Paths relative to `root`, with their content.
    files: Vec<(PathBuf, String)>,
}

impl RepositoryFiles {
    /// Reads the files under `root`.
    pub fn read(root: &Path) -> Result<Self> {
        let is_ignored = |name: &str| {
            ["target", "node_modules", "__pycache__"].contains(&name)
                || (name.starts_with('.') && ![".github", ".ci"].contains(&name))
        };
        let entries = WalkDir::new(root).min_depth(1).sort_by_file_name().into_iter();
        let mut files = Vec::new();
        for entry in entries.filter_entry(|entry| !is_ignored(&entry.file_name().to_string_lossy())) {
            let entry = entry?;
            if entry.file_type().is_file()
                && let Ok(text) = std::fs::read_to_string(entry.path())
            {
                files.push((entry.path().strip_prefix(root)?.to_owned(), text));
            }
        }
        Ok(Self { root: root.to_owned(), files })
    }

    /// Returns the relative path and the content of each file.
    pub fn iter(&self) -> impl Iterator<Item = &(PathBuf, String)> {
        self.files.iter()
    }

    /// Returns the files whose names have this `extension`.
    pub fn filter_by_extension(&self, extension: &str) -> impl Iterator<Item = &(PathBuf, String)> {
        self.iter().filter(move |(path, _)| path.extension().is_some_and(|actual| actual == extension))
    }

    /// Returns the content of the file at `relative_path`.
    pub fn get_content(&self, relative_path: &Path) -> Option<&str> {
        self.iter().find(|(path, _)| path == relative_path).map(|(_, text)| text.as_str())
    }
}
