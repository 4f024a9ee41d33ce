//! Finds and opens log files, and iterates over their sessions and events.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use serde_json::Value;
use walkdir::WalkDir;

use super::entry::LogParser;
use super::error::LogError;
use super::header::Header;
use super::lines::{EventCallback, LineReader, parse_json};
use super::sqlite::{Database, SqliteQueries, is_database};

/// The location and encoding of one harness's session logs.
pub struct LogFormat {
    pub harness: &'static str,
    /// The directory of the logs, relative to the home.
    pub directory: &'static str,
    /// Returns whether a file with this name is a log.
    pub is_log_name: fn(&str) -> bool,
    pub storage: Storage,
    /// Returns a parser for one session.
    pub create_parser: fn() -> Box<dyn LogParser>,
}

/// How sessions are stored in files.
pub enum Storage {
    /// One JSON Lines file per session. Both functions receive the first line.
    JsonLines { matches_first_line: fn(&Value) -> bool, parse_header: fn(&Path, Value) -> Result<Header, String> },
    /// One SQLite database for all sessions.
    Sqlite(SqliteQueries),
}

/// A log file whose headers have been read.
pub struct Log {
    pub path: PathBuf,
    pub format: &'static LogFormat,
    /// Empty if the file is truncated within its first line.
    pub headers: Vec<Header>,
    database: Option<Database>,
}

impl LogFormat {
    /// Returns the paths of this format's logs under `home`.
    pub fn list_files(&self, home: &Path) -> Result<Vec<PathBuf>, LogError> {
        find_files(&home.join(self.directory), self.is_log_name)
    }

    /// Returns whether the content of the file at `path` has this format.
    pub fn matches_file(&self, path: &Path) -> Result<bool, LogError> {
        match self.storage {
            Storage::Sqlite(_) => Ok(is_database(path)),
            Storage::JsonLines { .. } if is_database(path) => Ok(false),
            Storage::JsonLines { matches_first_line, .. } => {
                let mut reader = LineReader::open(path).map_err(|reason| LogError::new(path, reason))?;
                let first_line = reader.read_line().map_err(|reason| LogError::new(path, reason))?;
                Ok(first_line.and_then(|line| parse_json(line).ok()).is_some_and(|line| matches_first_line(&line)))
            }
        }
    }

    /// Opens the log at `path` and reads its headers.
    pub fn open(&'static self, path: &Path) -> Result<Log, LogError> {
        let result = match self.storage {
            Storage::JsonLines { matches_first_line, parse_header } => LineReader::open(path).and_then(|mut reader| {
                match reader.read_line()?.map(parse_json).transpose().map_err(|reason| format!("line 1: {reason}"))? {
                    Some(line) if matches_first_line(&line) => Ok((vec![parse_header(path, line)?], None)),
                    Some(_) => Err("the first line is not a session header".to_owned()),
                    None => Ok((Vec::new(), None)),
                }
            }),
            Storage::Sqlite(queries) => Database::open(path, queries)
                .and_then(|database| Ok((database.read_headers()?, Some(database))))
                .map_err(|error| error.to_string()),
        };
        let (headers, database) = result.map_err(|reason| LogError::new(path, reason))?;
        Ok(Log { path: path.to_owned(), format: self, headers, database })
    }
}

impl Log {
    /// Returns whether the file ends before the end of its header.
    pub fn is_header_truncated(&self) -> bool {
        self.headers.is_empty() && self.database.is_none()
    }

    /// Passes each event of the session with `header` to `callback`. Returns whether the log is truncated.
    pub fn for_each_event(&self, header: &Header, callback: EventCallback) -> Result<bool, LogError> {
        let result = match &self.database {
            Some(database) => {
                database.read_events(&header.id, callback).map(|()| false).map_err(|error| error.to_string())
            }
            None => LineReader::open_with_read_ahead(&self.path).and_then(|mut reader| {
                if !header.raw.is_null() {
                    reader.read_line()?;
                }
                reader.for_each_line(callback)
            }),
        };
        result.map_err(|reason| LogError::new(&self.path, reason))
    }
}

/// Returns the sessions in `logs`, oldest first.
pub fn list_sessions(logs: &[Log]) -> Vec<(&Log, &Header)> {
    let mut sessions: Vec<_> =
        logs.iter().flat_map(|log| log.headers.iter().map(move |header| (log, header))).collect();
    sessions.sort_by_key(|(_, header)| header.created_ms);
    sessions
}

/// Returns the paths under `root` whose file name satisfies `matches_name`, sorted by name.
pub fn find_files(root: &Path, matches_name: impl Fn(&str) -> bool) -> Result<Vec<PathBuf>, LogError> {
    let mut paths = Vec::new();
    for entry in WalkDir::new(root).sort_by_file_name() {
        match entry {
            Ok(entry) if entry.file_name().to_str().is_some_and(&matches_name) => paths.push(entry.into_path()),
            Ok(_) => {}
            // `root` does not exist yet, or a running harness removed a temporary file.
            Err(error) if error.io_error().is_some_and(|cause| cause.kind() == ErrorKind::NotFound) => {}
            Err(error) => return Err(LogError::new(root, error)),
        }
    }
    Ok(paths)
}
