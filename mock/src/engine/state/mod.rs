//! The state that persists between requests.

mod conversations;
mod progress;
mod report;
mod scope;
mod scopes;

pub(super) use conversations::{Conversations, find_session_id};
pub(super) use progress::ScriptState;
pub(super) use report::{RunReport, list_current_problems};
pub(crate) use scope::Scope;
pub(super) use scopes::Scopes;
