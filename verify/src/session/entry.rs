//! A harness-independent representation of a log's content.

use serde::Serialize;
use serde_json::Value;

use super::lines::parse_json;
use crate::evidence::Usage;

/// One item of a conversation.
#[derive(Clone, Copy, Debug)]
pub enum Entry<'a> {
    Text(Role, &'a str),
    /// `input` is the text that the model sent, which may be invalid JSON.
    Call {
        id: &'a str,
        name: &'a str,
        input: &'a str,
    },
    Result {
        id: &'a str,
        text: &'a str,
        /// `None` if the log does not record whether the call failed.
        is_error: Option<bool>,
    },
    Error(&'a str),
    /// The usage of one reply.
    Usage(Usage),
    /// All preceding entries were copied from the parent session.
    Inherited,
}

/// The author of a text entry.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    System,
    User,
    Assistant,
    Reasoning,
}

/// Receives the entries that a [`LogParser`] produces.
pub type EntrySink<'a> = &'a mut dyn FnMut(Entry);

/// Converts the events of one session to entries. It may keep state, because some logs repeat content.
pub trait LogParser {
    /// Parses the JSON text `event` and passes its entries to `sink`.
    fn parse_event(&mut self, event: &[u8], sink: EntrySink) -> Result<(), String>;
}

/// A closure is a parser that takes each event as a [`Value`].
impl<F: FnMut(&Value, EntrySink)> LogParser for F {
    fn parse_event(&mut self, event: &[u8], sink: EntrySink) -> Result<(), String> {
        self(&parse_json(event)?, sink);
        Ok(())
    }
}
