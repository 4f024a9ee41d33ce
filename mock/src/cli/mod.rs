//! The command-line interface of `mock`.

mod args;
mod child;
mod console;
mod dispatch;
mod environment;
mod exit_policy;
mod journal_file;
mod memory;
mod output;
mod proxy_environment;
mod reload;
mod serve;
mod supervisor;
mod tape;
mod trust;

pub use dispatch::main;
