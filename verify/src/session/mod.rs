//! Reads session logs. The adapters in `harness` supply each log's format.
//!
//! A missing log, a truncated log and an unreadable log are three distinct results.

mod delta;
mod entry;
mod error;
mod header;
mod lines;
mod log;
mod read_ahead;
mod sqlite;

pub use delta::LogBaseline;
pub use entry::{Entry, EntrySink, LogParser, Role};
pub use error::LogError;
pub use header::Header;
pub use lines::{EventCallback, read_json_lines};
pub use log::{Log, LogFormat, Storage, find_files, list_sessions};
pub use sqlite::SqliteQueries;
