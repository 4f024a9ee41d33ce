//! Reads a SQLite session database without creating files in its directory.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow};
use rusqlite::{Connection, OpenFlags};
use tempfile::TempDir;

use super::header::Header;
use super::lines::EventCallback;

const MAGIC: &[u8; 16] = b"SQLite format 3\0";

/// The queries for one harness's database schema.
#[derive(Clone, Copy)]
pub struct SqliteQueries {
    /// Returns the header of every session.
    pub read_headers: fn(&Connection) -> Result<Vec<Header>>,
    /// Passes each event of the session with the given id to the callback, in order.
    pub read_events: fn(&Connection, &str, EventCallback) -> Result<()>,
}

/// An open session database.
pub struct Database {
    connection: Connection,
    queries: SqliteQueries,
    _copy_directory: Option<TempDir>,
}

impl Database {
    /// Opens the database at `path`, or a temporary copy if it has a write-ahead log.
    ///
    /// A read-only connection creates `-shm` and `-wal` files. An immutable one does not, but ignores that log.
    pub fn open(path: &Path, queries: SqliteQueries) -> Result<Self> {
        let path = path.canonicalize()?;
        if get_wal_path(&path).metadata().is_ok_and(|metadata| metadata.len() > 0) {
            let directory = tempfile::tempdir()?;
            let copy_path = directory.path().join("copy.db");
            std::fs::copy(get_wal_path(&path), get_wal_path(&copy_path))?;
            std::fs::copy(&path, &copy_path)?;
            return Ok(Self { connection: Connection::open(copy_path)?, queries, _copy_directory: Some(directory) });
        }
        let url = reqwest::Url::from_file_path(&path).map_err(|()| anyhow!("the path is not absolute"))?;
        let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI;
        let connection = Connection::open_with_flags(format!("{url}?immutable=1"), flags)?;
        Ok(Self { connection, queries, _copy_directory: None })
    }

    /// Returns the header of every session.
    pub fn read_headers(&self) -> Result<Vec<Header>> {
        (self.queries.read_headers)(&self.connection)
    }

    /// Passes each event of the session `session_id` to `callback`.
    pub fn read_events(&self, session_id: &str, callback: EventCallback) -> Result<()> {
        (self.queries.read_events)(&self.connection, session_id, callback)
    }
}

/// Returns whether the file at `path` starts with SQLite's magic number.
pub fn is_database(path: &Path) -> bool {
    let mut prefix = [0; MAGIC.len()];
    path.is_file() && File::open(path).and_then(|mut file| file.read_exact(&mut prefix)).is_ok() && prefix == *MAGIC
}

/// Returns the path of the write-ahead log, which contains the changes since the last checkpoint.
pub fn get_wal_path(database_path: &Path) -> PathBuf {
    let mut path = database_path.as_os_str().to_owned();
    path.push("-wal");
    path.into()
}
