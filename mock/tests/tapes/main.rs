//! End-to-end tests of `mock record`, `mock replay` and `mock tape`.

#[path = "../support/mod.rs"]
mod support;

mod aimock;
mod commands;
mod dates;
mod endpoints;
mod fields;
mod files;
mod fixtures;
mod matching;
mod merging;
mod order;
mod recording;
mod saving;
mod scopes;
mod secrets;
mod substitution;
mod upstreams;
