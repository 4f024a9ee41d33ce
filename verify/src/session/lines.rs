//! Reads JSON Lines files, uncompressed or as concatenated zstd frames.

use std::fs::File;
use std::io::{self, BufRead, BufReader, ErrorKind, Read};
use std::path::Path;

use serde_json::Value;

use super::error::LogError;
use super::read_ahead::ReadAhead;

const MAX_LINE_BYTES: u64 = 64 << 20;
/// Limits a log that is loaded into memory as evidence.
const MAX_EVIDENCE_BYTES: usize = 256 << 20;
/// Limits the memory of parsed values, which far exceeds their text. The count is estimated from commas.
const MAX_EVIDENCE_VALUE_COUNT: usize = 8_000_000;
/// For a smaller file, starting a thread costs more time than it saves.
const MIN_READ_AHEAD_BYTES: u64 = 64 << 10;
const BYTE_ORDER_MARK: &[u8] = b"\xEF\xBB\xBF";

/// Receives the JSON text of one event. An error stops the iteration.
pub type EventCallback<'a> = &'a mut dyn FnMut(&[u8]) -> Result<(), String>;

/// Returns every complete line of a file, and whether the file ends in a truncated line.
pub fn read_json_lines(path: &Path) -> Result<(Vec<Value>, bool), LogError> {
    let (mut events, mut budget) = (Vec::new(), MemoryBudget::default());
    let result = LineReader::open_with_read_ahead(path).and_then(|lines| {
        lines.for_each_line(&mut |line| {
            budget.add_event(line)?;
            parse_json(line).map(|event| events.push(event))
        })
    });
    result.map(|is_truncated| (events, is_truncated)).map_err(|reason| LogError::new(path, reason))
}

/// Parses `line`, replacing invalid UTF-8 and unpaired surrogates.
pub fn parse_json(line: &[u8]) -> Result<Value, String> {
    keyless_mock::model::parse_json_lossy(line).map_err(|error| format!("not JSON ({error})"))
}

/// Tracks how much of one log has been loaded into memory.
#[derive(Default)]
pub struct MemoryBudget {
    byte_count: usize,
    value_count: usize,
}

impl MemoryBudget {
    /// Counts `event`. Returns an error once the log exceeds a limit.
    pub fn add_event(&mut self, event: &[u8]) -> Result<(), String> {
        self.byte_count += event.len();
        self.value_count += memchr::memchr_iter(b',', event).count() + 1;
        if self.byte_count > MAX_EVIDENCE_BYTES || self.value_count > MAX_EVIDENCE_VALUE_COUNT {
            return Err(format!(
                "the log exceeds {} MiB or {MAX_EVIDENCE_VALUE_COUNT} values",
                MAX_EVIDENCE_BYTES >> 20
            ));
        }
        Ok(())
    }
}

/// Reads the complete lines of a file, buffering one at a time.
pub struct LineReader {
    source: Box<dyn BufRead>,
    line: Vec<u8>,
    line_number: u64,
    is_truncated: bool,
}

impl LineReader {
    /// Opens `path` with a small buffer, for reading its first lines.
    pub fn open(path: &Path) -> Result<Self, String> {
        Ok(Self::new(Box::new(BufReader::new(open_file(path).map_err(|error| error.to_string())?))))
    }

    /// Opens `path` for reading to the end. A large file is read on a second thread.
    pub fn open_with_read_ahead(path: &Path) -> Result<Self, String> {
        if path.metadata().is_ok_and(|metadata| metadata.len() >= MIN_READ_AHEAD_BYTES) {
            Ok(Self::new(Box::new(ReadAhead::new(open_file(path).map_err(|error| error.to_string())?))))
        } else {
            Self::open(path)
        }
    }

    fn new(source: Box<dyn BufRead>) -> Self {
        Self { source, line: Vec::new(), line_number: 0, is_truncated: false }
    }

    /// Returns the next non-blank line, or `None` at the end of the file or at a truncated line.
    pub fn read_line(&mut self) -> Result<Option<&[u8]>, String> {
        // Blank lines count towards the next line's limit, which bounds this loop.
        let mut remaining_bytes = MAX_LINE_BYTES;
        loop {
            self.line_number += 1;
            self.line.clear();
            match self.source.by_ref().take(remaining_bytes).read_until(b'\n', &mut self.line) {
                Ok(0) => return Ok(None),
                Ok(length) => remaining_bytes -= length as u64,
                Err(error) if error.kind() == ErrorKind::UnexpectedEof => break,
                Err(error) => return Err(error.to_string()),
            }
            if remaining_bytes == 0 {
                return Err(format!("line {} exceeds {} MiB", self.line_number, MAX_LINE_BYTES >> 20));
            }
            if self.line_number == 1 && self.line.starts_with(BYTE_ORDER_MARK) {
                self.line.drain(..BYTE_ORDER_MARK.len());
            }
            if self.line.trim_ascii().is_empty() {
                continue;
            }
            if !self.line.ends_with(b"\n") && serde_json::from_slice::<serde::de::IgnoredAny>(&self.line).is_err() {
                break;
            }
            return Ok(Some(&self.line));
        }
        self.is_truncated = true;
        Ok(None)
    }

    /// Passes each remaining line to `callback`. Returns whether the file is truncated.
    pub fn for_each_line(mut self, callback: EventCallback) -> Result<bool, String> {
        while let Some(line) = self.read_line()? {
            callback(line).map_err(|reason| format!("line {}: {reason}", self.line_number))?;
        }
        Ok(self.is_truncated)
    }
}

fn open_file(path: &Path) -> io::Result<Box<dyn Read + Send>> {
    // Opening a FIFO would block indefinitely.
    if !path.metadata()?.is_file() {
        return Err(io::Error::other("the path is not a regular file"));
    }
    let file = File::open(path)?;
    let is_compressed = path.extension().is_some_and(|extension| extension == "zstd" || extension == "zst");
    Ok(if is_compressed { Box::new(zstd::Decoder::new(file)?) } else { Box::new(file) })
}
