//! The timing and chunking of a reply.

use std::num::{NonZeroU32, NonZeroUsize};

use schemars::JsonSchema;
use serde::Deserialize;

/// The timing and chunking of a reply.
#[derive(Clone, Copy, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Pacing {
    /// The number of characters in a delta.
    pub chunk_size: Option<NonZeroUsize>,
    /// The delay between deltas.
    pub chunk_delay_ms: Option<u32>,
    /// The delay before the first delta.
    pub first_token_ms: Option<u32>,
    /// The output rate.
    pub tokens_per_second: Option<NonZeroU32>,
    /// The maximum size of one write of the body.
    pub split_bytes: Option<NonZeroUsize>,
}

impl Pacing {
    /// Takes each unset field from `defaults`.
    pub fn with_defaults(self, defaults: Self) -> Self {
        Self {
            chunk_size: self.chunk_size.or(defaults.chunk_size),
            chunk_delay_ms: self.chunk_delay_ms.or(defaults.chunk_delay_ms),
            first_token_ms: self.first_token_ms.or(defaults.first_token_ms),
            tokens_per_second: self.tokens_per_second.or(defaults.tokens_per_second),
            split_bytes: self.split_bytes.or(defaults.split_bytes),
        }
    }
}
