//! A parsed check file, with its paths and source text.

use std::path::{Path, PathBuf};

use anyhow::Result;
use keyless_config::yaml::{self, FileError, Node};

use super::format::CheckFile;
use super::located::Located;
use crate::files;

/// A check file and the location of its files under test.
#[derive(Debug)]
pub struct Suite {
    pub name: String,
    pub path: PathBuf,
    pub file: CheckFile,
    /// The directory that contains the files under test.
    pub source_directory: PathBuf,
    pub is_lesson: bool,
    /// Whether the files under test are in a lesson's solution directory.
    pub runs_solutions: bool,
    text: String,
    /// The file as untyped YAML.
    root_node: Node,
}

impl Suite {
    /// Parses the check file at `path`, without validating it.
    pub(super) fn parse_file(path: &Path, source_directory: Option<PathBuf>, is_lesson: bool) -> Result<Self> {
        let text = yaml::read_text(path)?;
        let path = std::path::absolute(path)?;
        let directory = files::get_parent_directory(&path).canonicalize()?;
        let stem = path.file_stem().unwrap_or_default();
        let default_name = if stem == "checks" { directory.file_name().unwrap_or(stem) } else { stem };
        let file: CheckFile = yaml::parse(&files::format_relative_path(&path), &text)?;
        Ok(Self {
            name: file
                .name
                .as_ref()
                .map_or_else(|| default_name.to_string_lossy().into_owned(), |name| name.value.clone()),
            file,
            source_directory: source_directory.unwrap_or(directory),
            root_node: Node::parse(&files::format_relative_path(&path), &text)?,
            path,
            is_lesson,
            runs_solutions: false,
            text,
        })
    }

    /// Returns the directory of the check file.
    pub fn get_directory(&self) -> &Path {
        files::get_parent_directory(&self.path)
    }

    /// Returns the id of the claim or scenario `name`.
    pub fn format_id(&self, name: &str) -> String {
        format!("{}/{name}", self.name)
    }

    /// Returns the source location of `item` as `FILE:LINE:COLUMN`.
    pub fn format_location<T>(&self, item: &Located<T>) -> String {
        format!("{}:{}:{}", files::format_relative_path(&self.path), item.line, item.column)
    }

    /// Returns an error with the source location of `item`.
    pub fn build_error<T>(&self, item: &Located<T>, message: impl std::fmt::Display) -> FileError {
        FileError::with_location(&files::format_relative_path(&self.path), &self.text, item.line, item.column, message)
    }

    /// Returns, for each source and fixture, its entry in the check file, its path, and its destination under `src`.
    pub fn iter_copied_files(&self) -> impl Iterator<Item = (&Located<String>, PathBuf, &Path)> {
        let sources = self.file.sources.iter().map(|name| (name, self.source_directory.as_path()));
        let fixtures = self.file.fixtures.iter().map(|name| (name, self.get_directory()));
        sources.chain(fixtures).map(|(entry, directory)| {
            let path = Path::new(&entry.value);
            let destination =
                if files::is_contained_path(path) { path } else { Path::new(path.file_name().unwrap_or_default()) };
            (entry, directory.join(path), destination)
        })
    }

    /// Whether the relative path `name` is one of the `sources`, or is inside one.
    pub fn is_source(&self, name: &str) -> bool {
        let normalize = |path: &str| Path::new(".").join(path);
        self.file.sources.iter().any(|source| normalize(name).starts_with(normalize(source)))
    }

    /// Returns the paths of the `sources`, for display.
    pub fn list_source_paths(&self) -> Vec<String> {
        self.file
            .sources
            .iter()
            .map(|source| files::format_relative_path(&self.source_directory.join(&source.value)))
            .collect()
    }

    /// Returns the untyped YAML at `keys` under `scenarios`.
    pub fn get_scenario_node(&self, keys: &[&str]) -> Option<&Node> {
        keys.iter().try_fold(self.root_node.get("scenarios")?, |node, key| node.get(key))
    }
}
