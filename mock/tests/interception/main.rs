//! `mock run` as a command's HTTPS proxy and supervisor. Every test runs in a loopback-only network namespace.

mod environment;
mod fixtures;
mod process_tree;
mod providers;
mod recording;
mod trust;
mod tunnel;
