//! Maps a request to an [`Action`]. The engine is synchronous: the server does all waiting and I/O.

mod action;
mod api_key;
mod context;
mod dispatch;
mod fingerprint;
mod instance;
mod matching;
mod reply;
mod script_dispatch;
mod state;
mod tape_dispatch;

pub(crate) use action::{Action, WaitCondition};
pub(crate) use dispatch::IncomingRequest;
pub(crate) use instance::Engine;
pub(crate) use state::Scope;
