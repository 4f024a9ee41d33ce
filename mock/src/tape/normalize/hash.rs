//! Incremental hashing.

use xxhash_rust::xxh3::xxh3_128_with_seed;

/// Extends `hash` with `bytes`.
pub fn chain_hash(hash: u128, bytes: &[u8]) -> u128 {
    xxh3_128_with_seed(bytes, hash as u64) ^ (hash >> 64)
}
