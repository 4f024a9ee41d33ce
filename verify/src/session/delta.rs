//! Determines what one step appended to the session logs of a home.

use std::collections::{HashMap, HashSet};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};

use super::entry::Entry;
use super::error::LogError;
use super::header::Header;
use super::lines::{MemoryBudget, parse_json};
use super::log::{Log, LogFormat, list_sessions};
use super::sqlite::get_wal_path;
use crate::evidence::{LogState, SessionEvidence, Usage};

/// The number of events in each session of a home before a step.
pub struct LogBaseline {
    format: Option<&'static LogFormat>,
    home: PathBuf,
    event_counts: HashMap<String, usize>,
    /// The sessions that belong to a concurrent step.
    pub excluded_session_ids: HashSet<String>,
}

impl LogBaseline {
    /// Counts the events under `home`. `format` is `None` for a harness that writes no logs.
    pub fn capture(format: Option<&'static LogFormat>, home: &Path) -> Self {
        let mut baseline =
            Self { format, home: home.to_owned(), event_counts: HashMap::new(), excluded_session_ids: HashSet::new() };
        // Errors are ignored here, because `read_new_sessions` reports them after the step.
        for log in baseline.open_logs().unwrap_or_default().iter().flatten() {
            for header in &log.headers {
                let event_count = baseline.event_counts.entry(header.id.clone()).or_default();
                let _ = log.for_each_event(header, &mut |_| {
                    *event_count += 1;
                    Ok(())
                });
            }
        }
        baseline
    }

    fn open_logs(&self) -> Result<Vec<Result<Log, LogError>>, LogError> {
        let Some(format) = self.format else { return Ok(Vec::new()) };
        Ok(format.list_files(&self.home)?.iter().map(|path| format.open(path)).collect())
    }

    /// Returns a hash of the current size and modification time of every log.
    pub fn compute_revision(&self) -> u64 {
        let paths = self.format.and_then(|format| format.list_files(&self.home).ok()).unwrap_or_default();
        let mut hasher = DefaultHasher::new();
        for metadata in paths.into_iter().flat_map(|path| [get_wal_path(&path), path]).flat_map(std::fs::metadata) {
            (metadata.len(), metadata.modified().ok()).hash(&mut hasher);
        }
        hasher.finish()
    }

    /// Returns the sessions that are new or have new events, or `None` if the home has no logs.
    pub fn read_new_sessions(&self) -> Result<Option<(LogState, Vec<SessionEvidence>)>, LogError> {
        let logs = self.open_logs()?.into_iter().collect::<Result<Vec<_>, _>>()?;
        if logs.is_empty() {
            return Ok(None);
        }
        let sessions = list_sessions(&logs).into_iter().map(|(log, header)| self.read_session(log, header));
        let mut sessions = sessions.collect::<Result<Vec<_>, _>>()?;
        let is_truncated =
            logs.iter().any(Log::is_header_truncated) || sessions.iter().any(|session| session.is_truncated);
        sessions.retain(|session| {
            let is_new = !self.event_counts.contains_key(&session.id);
            (is_new || !session.events.is_empty()) && !self.excluded_session_ids.contains(&session.id)
        });
        Ok(Some((if is_truncated { LogState::Truncated } else { LogState::Complete }, sessions)))
    }

    fn read_session(&self, log: &Log, header: &Header) -> Result<SessionEvidence, LogError> {
        let previous_count = self.event_counts.get(&header.id).copied().unwrap_or(0);
        let (mut previous_events, mut events, mut usage) = (Vec::new(), Vec::new(), None);
        let (mut parser, mut budget) = ((log.format.create_parser)(), MemoryBudget::default());
        let mut error_flags = HashMap::new();
        let is_truncated = log.for_each_event(header, &mut |event| {
            budget.add_event(event)?;
            let is_new = previous_events.len() == previous_count;
            if is_new { &mut events } else { &mut previous_events }.push(parse_json(event)?);
            parser.parse_event(event, &mut |entry| match entry {
                Entry::Usage(reply_usage) if is_new => usage = Usage::sum([usage, Some(reply_usage)]),
                Entry::Result { id, is_error: Some(is_error), .. } => drop(error_flags.insert(id.to_owned(), is_error)),
                Entry::Inherited => usage = None,
                _ => {}
            })
        })?;
        Ok(SessionEvidence {
            id: header.id.clone(),
            parent: header.parent.clone(),
            header: header.raw.clone(),
            events,
            previous_events,
            usage,
            is_truncated,
            error_flags,
        })
    }
}
