//! The signals that keep replayed responses in their recorded order.

use std::collections::HashSet;
use std::sync::Arc;

use crate::tape::format::{Entry, Tape};

/// Releases all barriers of a scope. After a miss, their dependencies may never be requested.
pub(crate) const MISS_SIGNAL: &str = "tape missed";

/// The signals of an entry that has dependencies or is one.
#[derive(Debug)]
pub(crate) struct ReplayBarrier {
    /// Raised when the entry is requested.
    pub request_signal: String,
    /// Raised when the entry's response can be sent.
    pub reply_signal: String,
    /// The signals that the response waits for.
    pub awaited_signals: Vec<String>,
    /// Whether `awaited_signals` includes the reply of a subagent.
    pub awaits_reply: bool,
}

/// Returns the barrier of each entry of `tape`.
pub(super) fn build_barriers(tape: &Tape) -> Vec<Option<Arc<ReplayBarrier>>> {
    let awaited_names: HashSet<_> = tape.entries.iter().flat_map(|entry| entry.dependencies.iter_names()).collect();
    let build_barrier = |entry: &Entry| {
        let is_ordered = awaited_names.contains(&entry.name) || entry.dependencies.iter_names().next().is_some();
        is_ordered.then(|| Arc::new(ReplayBarrier::new(entry)))
    };
    tape.entries.iter().map(build_barrier).collect()
}

impl ReplayBarrier {
    fn new(Entry { name, dependencies, .. }: &Entry) -> Self {
        let format_request_signal = |name| format!("tape requested {name}");
        let format_reply_signal = |name| format!("tape replied {name}");
        let request_signals = dependencies.after_request.iter().map(format_request_signal);
        Self {
            request_signal: format_request_signal(name),
            reply_signal: format_reply_signal(name),
            awaited_signals: request_signals.chain(dependencies.after_reply.iter().map(format_reply_signal)).collect(),
            awaits_reply: !dependencies.after_reply.is_empty(),
        }
    }
}
