//! Fixtures for running the `verify` executable, shared by the `cli` and `harnesses` tests.

mod output;
mod project;

pub use output::JsonLinesOutput;
pub use project::{VERIFY, VerifyProject, get_repository_root};
