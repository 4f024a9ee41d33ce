//! The HTTP server. It executes the engine's actions, and does all waiting and network I/O.

mod auth;
mod certificate;
mod connection;
mod control;
mod error;
mod handler;
mod intercept;
mod journal_guard;
mod mock;
mod proxy;
mod reset;
mod send;
mod tunnel;
mod user_proxy;
mod wait;

pub(crate) use intercept::{Interceptor, ProxyServer};
pub use mock::{Builder, Mock, StartError};
pub(crate) use user_proxy::UserProxy;
