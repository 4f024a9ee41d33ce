//! A ring buffer of journal records with a limit in bytes.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use parking_lot::Mutex;
use serde::Serialize;

use super::clock::get_unix_time_ms;
use super::entry::Entry;
use super::record::{Outcome, Record};

/// The requests received so far, oldest first, including pending ones.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Journal {
    pub requests: Vec<Entry>,
    /// The number of older requests that were evicted by the size limit.
    pub dropped: u64,
}

/// A callback that receives each record when its response ends.
pub(crate) type Observer = Box<dyn Fn(&Arc<Record>) + Send + Sync>;

/// The records of one server.
pub(crate) struct JournalStore {
    buffer: Mutex<JournalBuffer>,
    max_bytes: usize,
    revision: AtomicU64,
    observer: Option<Observer>,
}

#[derive(Default)]
struct JournalBuffer {
    /// Each record with its size in bytes.
    records: VecDeque<(Arc<Record>, usize)>,
    total_bytes: usize,
    dropped_count: u64,
    dropped_count_by_scope: HashMap<Arc<str>, u64>,
}

impl JournalStore {
    /// Creates an empty store that retains about `max_bytes` of records.
    pub fn new(max_bytes: usize, observer: Option<Observer>) -> Self {
        Self { buffer: Mutex::default(), max_bytes, revision: AtomicU64::new(0), observer }
    }

    /// Adds `record`, and evicts the oldest records that exceed the limit. The newest is always retained.
    pub fn insert_record(&self, record: Record) -> Arc<Record> {
        let size_bytes = record.estimate_size_bytes();
        let record = Arc::new(record);
        let mut buffer = self.buffer.lock();
        buffer.total_bytes += size_bytes;
        while buffer.total_bytes > self.max_bytes
            && let Some((oldest, size_bytes)) = buffer.records.pop_front()
        {
            buffer.total_bytes -= size_bytes;
            buffer.dropped_count += 1;
            if let Some(scope) = &oldest.scope {
                *buffer.dropped_count_by_scope.entry(scope.clone()).or_default() += 1;
            }
        }
        buffer.records.push_back((record.clone(), size_bytes));
        self.increment_revision();
        record
    }

    /// Records that the response's headers were sent with `status`.
    pub fn set_status(&self, record: &Record, status: u16) {
        record.response.lock().status = Some(status);
        self.increment_revision();
    }

    /// Records the `outcome` and end time of the response, and calls the observer.
    pub fn finish_record(&self, record: &Arc<Record>, outcome: Outcome) {
        {
            let mut response = record.response.lock();
            response.outcome = outcome;
            response.ended_ms = Some(get_unix_time_ms());
        }
        self.increment_revision();
        if let Some(observer) = &self.observer {
            observer(record);
        }
    }

    /// Returns the records of `scope`, or of all scopes, sorted by id, and the number that were evicted.
    pub fn list_records(&self, scope: Option<&str>) -> (Vec<Arc<Record>>, u64) {
        let buffer = self.buffer.lock();
        let records = buffer.records.iter().map(|(record, _)| record);
        let mut records: Vec<_> = records.filter(|record| is_in_scope(record, scope)).cloned().collect();
        let dropped =
            scope.map_or(buffer.dropped_count, |scope| buffer.dropped_count_by_scope.get(scope).copied().unwrap_or(0));
        drop(buffer);
        records.sort_by_key(|record| record.id);
        (records, dropped)
    }

    /// Removes the records of `scope`, or of all scopes.
    pub fn clear(&self, scope: Option<&str>) {
        let mut buffer = self.buffer.lock();
        buffer.records.retain(|(record, _)| !is_in_scope(record, scope));
        buffer.total_bytes = buffer.records.iter().map(|(_, size_bytes)| size_bytes).sum();
        match scope {
            Some(scope) => buffer.dropped_count -= buffer.dropped_count_by_scope.remove(scope).unwrap_or(0),
            None => *buffer = JournalBuffer::default(),
        }
        self.increment_revision();
    }

    /// Returns a counter that increases with every change.
    pub fn get_revision(&self) -> u64 {
        self.revision.load(Ordering::Acquire)
    }

    fn increment_revision(&self) {
        self.revision.fetch_add(1, Ordering::Release);
    }
}

fn is_in_scope(record: &Record, scope: Option<&str>) -> bool {
    scope.is_none() || record.scope.as_deref() == scope
}
