//! Assigns requests to conversations and counts attempts, in bounded memory.

use std::sync::Arc;

use axum::http::HeaderMap;
use keyless_protocol::bounded::BoundedMap;
use keyless_protocol::model::{Request, Role};

use crate::engine::fingerprint::{Fingerprint, combine_hashes, hash_text};
use crate::journal::ConversationLink;

/// The headers that identify a conversation, in order of precedence.
const SESSION_HEADERS: &[&str] = &[
    "x-deepseek-harness-session-id",
    // Subagents of Claude Code and Codex share their parent's session.
    "x-claude-code-agent-id",
    "thread-id",
    "x-claude-code-session-id",
    "x-opencode-session-id",
    "x-session-id",
    "session-id",
    "session_id",
];

const MAX_KEY_COUNT: usize = 400_000;
const MAX_ATTEMPT_COUNTER_COUNT: usize = 200_000;
const MAX_LATEST_REQUESTS_BYTES: usize = 16 << 20;
const LATEST_REQUEST_OVERHEAD_BYTES: usize = 160;

/// Returns the value of the session header with the highest precedence.
pub(crate) fn find_session_id(headers: &HeaderMap) -> Option<&str> {
    let sessions = headers.iter().filter_map(|(name, value)| {
        let rank = SESSION_HEADERS.iter().position(|&header| header == name.as_str())?;
        Some((rank, value.to_str().ok().filter(|value| !value.is_empty())?))
    });
    sessions.min_by_key(|&(rank, _)| rank).map(|(_, session)| session)
}

/// The conversations of all scopes.
#[derive(Debug)]
pub(crate) struct Conversations {
    conversation_count: u64,
    /// Keyed by the hash of a session id or of a request's history.
    conversation_by_key: BoundedMap<u64, u64>,
    /// The id and fingerprint of each conversation's latest request.
    latest_requests: BoundedMap<u64, (u64, Arc<Fingerprint>)>,
    attempt_counts: BoundedMap<u64, u64>,
}

impl Default for Conversations {
    fn default() -> Self {
        Self {
            conversation_count: 0,
            conversation_by_key: BoundedMap::new(MAX_KEY_COUNT),
            latest_requests: BoundedMap::new(MAX_LATEST_REQUESTS_BYTES),
            attempt_counts: BoundedMap::new(MAX_ATTEMPT_COUNTER_COUNT),
        }
    }
}

impl Conversations {
    /// Returns the conversation of `session` in the scope with `namespace_id`.
    pub fn resolve_by_session(&mut self, namespace_id: u64, session: &str) -> u64 {
        let key = hash_text(namespace_id, session);
        let conversation = self.conversation_by_key.get(&key).copied().unwrap_or_else(|| self.allocate_conversation());
        self.conversation_by_key.insert(key, conversation, 1);
        conversation
    }

    /// Returns the conversation of the request that `request` repeats or extends, or a new one.
    pub fn resolve_by_history(&mut self, namespace_id: u64, request: &Request, fingerprint: &Fingerprint) -> u64 {
        let message_count = fingerprint.count_messages();
        let hash_exact = |count| combine_hashes(&[namespace_id, fingerprint.hash_prefix(count)]);
        // A harness may change its system text or tools mid-conversation.
        let hash_messages_only = |count: usize| combine_hashes(&[namespace_id, fingerprint.prefix_hashes[count]]);
        // Each model reply follows the last message of an earlier request.
        let iter_reply_indexes =
            || (1..message_count).rev().filter(|&index| request.messages[index].role == Role::Assistant);
        let keys = std::iter::once(hash_exact(message_count))
            .chain(iter_reply_indexes().map(hash_exact))
            .chain(iter_reply_indexes().map(hash_messages_only));
        let existing = keys.into_iter().find_map(|key| self.conversation_by_key.get(&key).copied());
        let conversation = existing.unwrap_or_else(|| self.allocate_conversation());
        self.conversation_by_key.insert(hash_exact(message_count), conversation, 1);
        self.conversation_by_key.insert(hash_messages_only(message_count), conversation, 1);
        conversation
    }

    /// Makes `request_id` the latest request of `conversation`, and links it to the previous one.
    pub fn append_request(
        &mut self,
        conversation: u64,
        request_id: u64,
        fingerprint: Arc<Fingerprint>,
    ) -> ConversationLink {
        let previous = self.latest_requests.get(&conversation);
        let link = ConversationLink {
            conversation,
            previous_id: previous.map(|&(id, _)| id),
            divergence: previous.and_then(|(_, previous)| fingerprint.find_divergence(previous)),
        };
        let size_bytes = LATEST_REQUEST_OVERHEAD_BYTES + size_of_val(fingerprint.prefix_hashes.as_slice());
        self.latest_requests.insert(conversation, (request_id, fingerprint), size_bytes);
        link
    }

    /// Increments the counter of `key`, and returns the 1-based attempt number.
    pub fn count_attempt(&mut self, key: u64) -> u64 {
        let attempt = self.attempt_counts.get(&key).map_or(1, |count| count + 1);
        self.attempt_counts.insert(key, attempt, 1);
        attempt
    }

    fn allocate_conversation(&mut self) -> u64 {
        self.conversation_count += 1;
        self.conversation_count
    }
}
