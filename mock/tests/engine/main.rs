//! The script engine, the server and the command line, through their public interfaces.

#[path = "../support/mod.rs"]
mod support;

mod cli;
mod control;
mod conversations;
mod docs;
mod faults;
mod fixtures;
mod journal;
mod limits;
mod numbers;
mod policy;
mod redaction;
mod script_errors;
mod scripts;
mod sockets;
mod usage;
