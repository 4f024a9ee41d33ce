//! Ends a request's journal record exactly once.

use std::sync::Arc;

use crate::engine::Engine;
use crate::journal::{Outcome, Record};

/// A pending journal record. If the guard is dropped before it is finished, the outcome is [`Outcome::HungUp`].
pub(super) struct JournalGuard {
    engine: Arc<Engine>,
    pub record: Arc<Record>,
    is_finished: bool,
}

impl JournalGuard {
    /// Guards `record`, which is in the journal of `engine`.
    pub fn new(engine: Arc<Engine>, record: Arc<Record>) -> Self {
        Self { engine, record, is_finished: false }
    }

    /// Records that the response's headers were sent with `status`.
    pub fn set_status(&self, status: u16) {
        self.engine.journal.set_status(&self.record, status);
    }

    /// Ends the record, unless it has ended. Call it before the last bytes are sent, so that a client that has
    /// received them reads a complete entry.
    pub fn finish_with_outcome(&mut self, outcome: Outcome) {
        if !std::mem::replace(&mut self.is_finished, true) {
            self.engine.journal.finish_record(&self.record, outcome);
        }
    }
}

impl Drop for JournalGuard {
    fn drop(&mut self) {
        self.finish_with_outcome(Outcome::HungUp);
    }
}
