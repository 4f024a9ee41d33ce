//! The position of a request in its conversation.

use std::fmt;

/// Links a request to its conversation and to the previous request in it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct ConversationLink {
    /// The conversation's 1-based number.
    pub conversation: u64,
    pub previous_id: Option<u64>,
    pub divergence: Option<Divergence>,
}

/// The first part in which a request does not extend the previous one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Divergence {
    System,
    Tools,
    Message(usize),
}

impl fmt::Display for Divergence {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::System => formatter.write_str("system"),
            Self::Tools => formatter.write_str("tools"),
            Self::Message(index) => write!(formatter, "messages[{index}]"),
        }
    }
}
