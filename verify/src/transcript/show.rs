//! Filters and prints the sessions under a path.

use std::io::ErrorKind;
use std::path::Path;

use anyhow::Result;
use regex::Regex;

use super::find::{LogSource, SearchResult, find_logs};
use super::order::sort_sessions;
use super::printer::{Printer, TranscriptStyle};
use super::record::Record;
use crate::error::usage_error;
use crate::evidence::Usage;
use crate::session::{Entry, Header, Log, LogError};

/// The result of printing a transcript.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TranscriptStatus {
    Printed,
    /// The filter matched no entry.
    NoMatch,
    /// At least one log could not be read.
    ReadFailure,
}

/// Prints the sessions under `path`. With a `filter`, only matching entries and their sessions are printed.
pub fn print_transcript(path: &Path, style: TranscriptStyle, filter: Option<Regex>) -> Result<TranscriptStatus> {
    let SearchResult { sources, logs, failures, root_ids } = find_logs(path)?;
    let mut transcript = Transcript { printer: Printer::new(style), filter, has_match: false, has_failure: false };
    sources.iter().for_each(|source| transcript.print_source(source));
    failures.iter().for_each(|failure| transcript.print_failure(failure));
    for (log, header) in sort_sessions(&logs, root_ids.as_ref()) {
        transcript.print_session(log, header);
    }
    match transcript.printer.finish() {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => return Ok(TranscriptStatus::Printed),
        result => result?,
    }
    if transcript.has_failure {
        Ok(TranscriptStatus::ReadFailure)
    } else if logs.is_empty() {
        Err(usage_error!("{} contains no session log", path.display()))
    } else if transcript.has_match || transcript.filter.is_none() {
        Ok(TranscriptStatus::Printed)
    } else {
        Ok(TranscriptStatus::NoMatch)
    }
}

struct Transcript {
    printer: Printer,
    filter: Option<Regex>,
    has_match: bool,
    has_failure: bool,
}

impl Transcript {
    fn print_source(&mut self, source: &LogSource) {
        let LogSource { harness, path, state, log_count } = source;
        self.printer.print_record(
            None,
            &Record::Source { harness, path: &path.to_string_lossy(), state: *state, log_count: *log_count },
        );
    }

    fn print_failure(&mut self, failure: &LogError) {
        self.has_failure = true;
        self.printer
            .print_record(None, &Record::Unreadable { path: &failure.path.to_string_lossy(), reason: &failure.reason });
    }

    fn print_session(&mut self, log: &Log, header: &Header) {
        let (session, path) = (Some(header.id.as_str()), log.path.to_string_lossy());
        let session_record =
            Record::Session { harness: log.format.harness, parent: header.parent.as_deref(), path: &path };
        let mut is_session_printed = self.filter.is_none();
        if is_session_printed {
            self.printer.print_record(session, &session_record);
        }
        let (mut parser, mut usage) = ((log.format.create_parser)(), None);
        let result = log.for_each_event(header, &mut |event| {
            parser.parse_event(event, &mut |entry| {
                match entry {
                    Entry::Text(_, "") => return,
                    Entry::Usage(reply_usage) => usage = Usage::sum([usage, Some(reply_usage)]),
                    Entry::Inherited => usage = None,
                    _ => {}
                }
                if self.filter.as_ref().is_none_or(|filter| matches_entry(filter, entry)) {
                    if !std::mem::replace(&mut is_session_printed, true) {
                        self.printer.print_record(session, &session_record);
                    }
                    self.has_match = true;
                    self.printer.print_record(session, &entry.into());
                }
            })?;
            if self.printer.has_failed() { Err("cannot write to stdout".to_owned()) } else { Ok(()) }
        });
        match result {
            Ok(is_truncated) if is_session_printed => {
                self.printer.print_record(session, &Record::End { usage, is_truncated })
            }
            Ok(_) => {}
            Err(failure) => self.print_failure(&failure),
        }
    }
}

fn matches_entry(filter: &Regex, entry: Entry) -> bool {
    match entry {
        Entry::Text(_, text) | Entry::Result { text, .. } | Entry::Error(text) => filter.is_match(text),
        Entry::Call { name, input, .. } => filter.is_match(name) || filter.is_match(input),
        Entry::Usage(_) | Entry::Inherited => false,
    }
}
