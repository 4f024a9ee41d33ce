//! Token counts.

use schemars::JsonSchema;
use serde::Serialize;

/// The token counts of one or more replies.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Usage {
    /// All prompt tokens, including cached ones.
    pub input: u64,
    pub output: u64,
}

impl Usage {
    /// Adds up `parts`. Returns `None` if all are `None`, so that unreported usage is never 0.
    pub fn sum(parts: impl IntoIterator<Item = Option<Self>>) -> Option<Self> {
        parts.into_iter().flatten().reduce(|total, part| Self {
            input: total.input.saturating_add(part.input),
            output: total.output.saturating_add(part.output),
        })
    }
}
