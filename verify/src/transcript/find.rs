//! Finds the session logs in a file, a home or any other directory.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::Serialize;
use serde_json::json;

use crate::error::usage_error;
use crate::harness::iter_log_formats;
use crate::session::{self, Log, LogError, LogFormat};

/// The logs under a path, and the errors from opening them.
#[derive(Default)]
pub struct SearchResult {
    /// Empty unless the path was searched as a home.
    pub sources: Vec<LogSource>,
    pub logs: Vec<Log>,
    pub failures: Vec<LogError>,
    /// If the path is a file, the ids of its sessions. `logs` then also contains their possible descendants.
    pub root_ids: Option<HashSet<String>>,
}

/// The log directory of one harness in a home.
pub struct LogSource {
    pub harness: &'static str,
    pub path: PathBuf,
    pub state: SourceState,
    pub log_count: usize,
}

/// The result of searching a [`LogSource`].
#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum SourceState {
    Found,
    Missing,
    /// The directory, or at least one log in it, could not be read.
    Unreadable,
}

/// Opens the logs at or under `path`.
pub fn find_logs(path: &Path) -> Result<SearchResult> {
    let path = path.canonicalize().map_err(|error| usage_error!("cannot read {}: {error}", path.display()))?;
    let mut result = SearchResult::default();
    if !path.is_dir() {
        result.add_file_with_children(&path)?;
        return Ok(result);
    }
    let is_home = std::env::home_dir().and_then(|home| home.canonicalize().ok()).is_some_and(|home| home == path)
        || iter_log_formats().any(|format| path.join(format.directory).exists());
    if !is_home {
        result.add_directory(&path);
    }
    // If no log was found, the sources show where logs were expected.
    if result.logs.is_empty() && result.failures.is_empty() {
        iter_log_formats().for_each(|format| result.add_source(format, &path));
    }
    Ok(result)
}

fn detect_format(path: &Path) -> Result<Option<&'static LogFormat>, LogError> {
    for format in iter_log_formats() {
        if format.matches_file(path)? {
            return Ok(Some(format));
        }
    }
    Ok(None)
}

impl SearchResult {
    fn add_log(&mut self, result: Result<Log, LogError>) {
        match result {
            Ok(log) if log.is_header_truncated() => {
                self.failures.push(LogError::new(&log.path, "the header is truncated"))
            }
            Ok(mut log) => {
                // Raw headers are dropped to save memory: each can contain a system prompt.
                log.headers.iter_mut().filter(|header| !header.raw.is_null()).for_each(|header| header.raw = json!({}));
                self.logs.push(log);
            }
            Err(failure) => self.failures.push(failure),
        }
    }

    fn add_source(&mut self, format: &'static LogFormat, home: &Path) {
        let (previous_log_count, previous_failure_count) = (self.logs.len(), self.failures.len());
        match format.list_files(home) {
            Ok(files) => files.iter().for_each(|file| self.add_log(format.open(file))),
            Err(failure) => self.failures.push(failure),
        }
        let log_count = self.logs.len() - previous_log_count;
        let state = match log_count {
            _ if self.failures.len() > previous_failure_count => SourceState::Unreadable,
            0 => SourceState::Missing,
            _ => SourceState::Found,
        };
        self.sources.push(LogSource { harness: format.harness, path: home.join(format.directory), state, log_count });
    }

    fn add_directory(&mut self, directory: &Path) {
        match session::find_files(directory, |name| iter_log_formats().any(|format| (format.is_log_name)(name))) {
            Ok(files) => {
                for file in files {
                    let format_by_path = iter_log_formats()
                        .find(|format| find_home(&file, format).is_some() && has_log_name(&file, format));
                    if let Some(format) = format_by_path.map(Ok).or_else(|| detect_format(&file).transpose()) {
                        self.add_log(format.and_then(|format| format.open(&file)));
                    }
                }
            }
            Err(failure) => self.failures.push(failure),
        }
    }

    /// Adds `file` and, if it is inside a home, the logs there that have a parent session.
    fn add_file_with_children(&mut self, file: &Path) -> Result<()> {
        let names = iter_log_formats().map(|format| format.harness).collect::<Vec<_>>().join(", ");
        let format =
            detect_format(file)?.ok_or_else(|| usage_error!("{} is not a session log of {names}", file.display()))?;
        self.add_log(format.open(file));
        self.root_ids = Some(self.logs.iter().flat_map(|log| &log.headers).map(|header| header.id.clone()).collect());
        let other_paths = find_home(file, format).and_then(|home| format.list_files(home).ok()).unwrap_or_default();
        for log in other_paths.iter().filter(|other| *other != file).flat_map(|other| format.open(other)) {
            if log.headers.iter().any(|header| header.parent.is_some()) {
                self.add_log(Ok(log));
            }
        }
        Ok(())
    }
}

fn has_log_name(file: &Path, format: &LogFormat) -> bool {
    file.file_name().and_then(|name| name.to_str()).is_some_and(format.is_log_name)
}

fn find_home<'a>(file: &'a Path, format: &LogFormat) -> Option<&'a Path> {
    file.ancestors().find(|home| file.starts_with(home.join(format.directory)))
}
