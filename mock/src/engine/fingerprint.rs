//! Hashes of a request's system text, tools and messages. They ignore dialect-specific wrapping, so they do not change
//! when a cache marker moves or content changes from a list to a string.

use keyless_protocol::model::{LazyString, Message, Part, Request};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::journal::Divergence;

/// The hashes of one request.
#[derive(Debug)]
pub(super) struct Fingerprint {
    system_hash: u64,
    tools_hash: u64,
    /// Element `n` is the hash of the first `n` messages.
    pub prefix_hashes: Vec<u64>,
}

impl Fingerprint {
    /// Hashes `request`.
    pub fn new(request: &Request) -> Self {
        let tools_hash = request.tools.iter().fold(0, |hash, tool| {
            let schema = tool.parameters.map_or("", |schema| schema.as_raw());
            hash_text(hash_texts(hash, [&tool.name, &tool.description]), schema)
        });
        let mut prefix_hashes = Vec::with_capacity(request.messages.len() + 1);
        prefix_hashes.push(0);
        for message in &request.messages {
            prefix_hashes.push(hash_message(prefix_hashes[prefix_hashes.len() - 1], message));
        }
        Self { system_hash: hash_texts(0, &request.system), tools_hash, prefix_hashes }
    }

    /// Returns the hash of the system text, the tools and the first `message_count` messages.
    pub fn hash_prefix(&self, message_count: usize) -> u64 {
        combine_hashes(&[self.system_hash, self.tools_hash, self.prefix_hashes[message_count]])
    }

    /// Returns the number of messages in the request.
    pub fn count_messages(&self) -> usize {
        self.prefix_hashes.len() - 1
    }

    /// Returns the first part in which this request does not extend `previous`.
    pub fn find_divergence(&self, previous: &Self) -> Option<Divergence> {
        if self.system_hash != previous.system_hash {
            return Some(Divergence::System);
        }
        if self.tools_hash != previous.tools_hash {
            return Some(Divergence::Tools);
        }
        (0..previous.count_messages())
            .find(|&index| self.prefix_hashes.get(index + 1) != Some(&previous.prefix_hashes[index + 1]))
            .map(Divergence::Message)
    }
}

/// Returns an order-dependent hash of `values`.
pub(super) fn combine_hashes(values: &[u64]) -> u64 {
    values.iter().fold(0, |hash, value| xxh3_64_with_seed(&value.to_le_bytes(), hash))
}

/// Extends `hash` with `text`.
pub(super) fn hash_text(hash: u64, text: &str) -> u64 {
    xxh3_64_with_seed(text.as_bytes(), hash)
}

fn hash_texts<'t, 'a: 't>(hash: u64, texts: impl IntoIterator<Item = &'t LazyString<'a>>) -> u64 {
    texts.into_iter().fold(hash, |hash, text| hash_text(hash, text.as_raw()))
}

fn hash_message(hash: u64, message: &Message) -> u64 {
    message.parts.iter().fold(combine_hashes(&[hash, message.role as u64]), |hash, part| match part {
        Part::Text(text) => hash_text(hash, text.as_raw()),
        Part::Reasoning(text) => hash_text(hash ^ 1, text.as_raw()),
        Part::Media(data) => hash_text(hash ^ 2, data.as_raw()),
        Part::Call { id, name, input } => hash_texts(hash ^ 3, [id, name, input]),
        Part::Result { id, content, is_error } => {
            hash_texts(hash_text(hash ^ (4 + u64::from(*is_error)), id.as_raw()), content)
        }
    })
}
