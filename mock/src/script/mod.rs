//! The script language. Values are validated during deserialization, so that errors have a line number.

mod behaviour;
mod definition;
mod fault;
mod pacing;
mod pattern;
mod rule;
mod shorthand;
mod turn;

pub use behaviour::Behaviour;
pub use definition::{Script, ScriptError};
pub(crate) use fault::{Fault, RETRY_AFTER_MS};
pub(crate) use pacing::Pacing;
pub(crate) use pattern::{Capture, Pattern};
pub(crate) use rule::{Rule, Side, When};
pub(crate) use turn::{Arguments, BlockSpec, CallSpec, Turn};
