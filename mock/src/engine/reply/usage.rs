//! Computes token usage, and simulates a provider's prompt cache.

use keyless_protocol::bounded::BoundedMap;
use keyless_protocol::model::{Block, Caching, Reply, Request, Usage, count_tokens};
use parking_lot::Mutex;

use crate::engine::fingerprint::{Fingerprint, combine_hashes, hash_text};

const CONSTANT_INPUT_TOKENS: u64 = 3;
const CONSTANT_TOKENS_PER_CALL: u64 = 2;
/// Providers do not cache a shorter prefix.
const MIN_CACHED_TOKENS: u64 = 1024;
/// The granularity of an automatic cache's hits.
const CACHE_BLOCK_TOKENS: u64 = 128;
const MAX_PREFIX_COUNT: usize = 200_000;

/// Returns the usage of `reply` under `--usage constant`.
pub(crate) fn compute_constant_usage(reply: &Reply) -> Usage {
    let output = reply.blocks.iter().map(|block| match block {
        Block::Text(text) | Block::Refusal(text) => text.chars().count() as u64,
        Block::Reasoning(_) => 0,
        Block::Call(_) => CONSTANT_TOKENS_PER_CALL,
    });
    Usage { input: CONSTANT_INPUT_TOKENS, output: output.sum(), ..Usage::default() }
}

/// Returns the generated text of `block`. For a call, that is its arguments.
pub(crate) fn get_output_text(block: &Block) -> &str {
    match block {
        Block::Text(text) | Block::Reasoning(text) | Block::Refusal(text) => text,
        Block::Call(call) => &call.arguments,
    }
}

/// The hashes of recent prompt prefixes.
#[derive(Debug)]
pub(crate) struct PromptCache(Mutex<BoundedMap<u64, ()>>);

impl Default for PromptCache {
    fn default() -> Self {
        Self(Mutex::new(BoundedMap::new(MAX_PREFIX_COUNT)))
    }
}

impl PromptCache {
    /// Counts the tokens of `request` and `reply`, and updates the cache entries of `namespace_id`.
    pub fn compute_usage(
        &self,
        namespace_id: u64,
        request: &Request,
        fingerprint: &Fingerprint,
        reply: &Reply,
    ) -> Usage {
        // Element `n` is the token count up to the end of the first `n` messages.
        let mut prefix_tokens = vec![request.count_tool_tokens() + request.count_system_tokens()];
        for message in &request.messages {
            prefix_tokens.push(prefix_tokens[prefix_tokens.len() - 1] + message.count_tokens());
        }
        let message_count = request.messages.len();
        let output = reply.blocks.iter().map(|block| count_tokens(get_output_text(block))).sum();
        let uncached = Usage { input: prefix_tokens[message_count], output, ..Usage::default() };
        let namespace_id = hash_text(namespace_id, request.model.as_raw());
        let compute_key = |count: usize| combine_hashes(&[namespace_id, fingerprint.hash_prefix(count)]);
        match request.caching {
            Caching::Unmarked => uncached,
            Caching::Automatic => {
                let hit_tokens = self.lookup_and_insert(&prefix_tokens, compute_key);
                Usage { cache_read: hit_tokens - hit_tokens % CACHE_BLOCK_TOKENS, ..uncached }
            }
            Caching::Marked { messages } => {
                let prefix_tokens = &prefix_tokens[..=messages.min(message_count)];
                let marked_tokens = prefix_tokens[prefix_tokens.len() - 1];
                let cache_read = self.lookup_and_insert(prefix_tokens, compute_key);
                let cache_write = if marked_tokens < MIN_CACHED_TOKENS { 0 } else { marked_tokens - cache_read };
                Usage { cache_read, cache_write, ..uncached }
            }
        }
    }

    /// Returns the token count of the longest cached prefix, and inserts the longer prefixes.
    fn lookup_and_insert(&self, prefix_tokens: &[u64], compute_key: impl Fn(usize) -> u64) -> u64 {
        let mut cache = self.0.lock();
        let cacheable_prefixes =
            prefix_tokens.iter().enumerate().rev().take_while(|&(_, &token_count)| token_count >= MIN_CACHED_TOKENS);
        for (count, &token_count) in cacheable_prefixes {
            let key = compute_key(count);
            let is_hit = cache.get(&key).is_some();
            cache.insert(key, (), 1);
            if is_hit {
                return token_count;
            }
        }
        0
    }
}
