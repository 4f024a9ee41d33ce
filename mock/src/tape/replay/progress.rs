//! Tracks which entries a scope has used, and chooses among entries with equal requests.

use std::collections::HashMap;
use std::ops::Range;

use crate::tape::format::Tape;

const MAX_UNUSED_ENTRY_COUNT: usize = 100;

/// Identifies a live session's requests of one kind: the conversation number and the side kind.
pub(crate) type SessionKey = (u64, Option<&'static str>);

/// One scope's replay state.
#[derive(Debug, Default)]
pub(crate) struct ReplayProgress {
    /// By entry index. Empty until the first request.
    is_used: Vec<bool>,
    /// A recorded conversation is identified by the index of its first entry.
    conversation_by_session: HashMap<SessionKey, usize>,
    session_by_conversation: HashMap<usize, SessionKey>,
}

/// A tape entry that no request matched.
pub(crate) struct UnusedEntry {
    pub message: String,
    /// Whether a request matched another entry of the same conversation.
    pub is_started: bool,
}

impl ReplayProgress {
    /// Whether a request matched the entry at `entry_index`.
    pub(super) fn is_used(&self, entry_index: usize) -> bool {
        self.is_used.get(entry_index) == Some(&true)
    }

    /// Marks and returns the first unused of `candidates`, preferring the conversation that `session` is replaying.
    /// If all are used, returns the last if `can_repeat`. `conversations` maps each entry to its conversation.
    pub(super) fn take_entry(
        &mut self,
        candidates: &[usize],
        conversations: &[Range<usize>],
        session: Option<SessionKey>,
        can_repeat: bool,
    ) -> Option<usize> {
        self.is_used.resize(conversations.len(), false);
        let conversation = session.and_then(|session| self.conversation_by_session.get(&session));
        let session_candidates = conversation.map(|&start| {
            let find_position = |bound: usize| candidates.partition_point(|&index| index < bound);
            &candidates[find_position(start)..find_position(conversations[start].end)]
        });
        let mut candidates =
            session_candidates.filter(|indexes| !indexes.is_empty()).unwrap_or(candidates).iter().copied();
        let mut unused = candidates.clone().filter(|&index| !self.is_used[index]);
        let unclaimed =
            unused.clone().find(|&index| !self.session_by_conversation.contains_key(&conversations[index].start));
        let Some(index) = unclaimed.or_else(|| unused.next()) else {
            return candidates.next_back().filter(|_| can_repeat);
        };
        self.is_used[index] = true;
        if let Some(session) = session {
            self.conversation_by_session.insert(session, conversations[index].start);
            self.session_by_conversation.insert(conversations[index].start, session);
        }
        Some(index)
    }

    /// Returns the unused entries other than side requests, those of started conversations first.
    pub(super) fn list_unused(&self, tape: &Tape, conversations: &[Range<usize>]) -> Vec<UnusedEntry> {
        let mut unused = Vec::new();
        for conversation in conversations.chunk_by(PartialEq::eq).map(|ranges| &ranges[0]) {
            let is_started = conversation.clone().any(|index| self.is_used(index));
            let entries = conversation.clone().filter(|&index| !self.is_used(index)).map(|index| &tape.entries[index]);
            unused.extend(entries.filter(|entry| entry.side.is_none()).map(|entry| UnusedEntry {
                message: format!("no request used the tape's entry `{}`", entry.name),
                is_started,
            }));
        }
        unused.sort_by_key(|entry| !entry.is_started);
        if unused.len() > MAX_UNUSED_ENTRY_COUNT {
            unused[MAX_UNUSED_ENTRY_COUNT].message =
                format!("{} more entries were not used", unused.len() - MAX_UNUSED_ENTRY_COUNT);
            unused.truncate(MAX_UNUSED_ENTRY_COUNT + 1);
        }
        unused
    }
}
